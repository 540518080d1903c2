"""Packing the sheets of a group side by side, and drawing the group round them."""

from __future__ import annotations

import math
from itertools import accumulate

from tensorgraph.layout import text
from tensorgraph.layout.layered_graph import Sheet, Vertex
from tensorgraph.layout.outlines import GROUP_HEADER, GROUP_PADDING
from tensorgraph.layout.scene import Group

_SHEET_GAP = 24.0
_ASPECT = 1.5
_FEW = 12


def pack(group: Group, sheets: list[Sheet], outer: Vertex) -> None:
    """Place the sheets within the group, and set its size and the offsets of its pins."""
    bordered = sheets[:1] if outer.inputs or outer.outputs else []
    # Nothing may lie above or below the sheet whose lines run to the borders.
    _shelve(sheets[len(bordered) :], sum(sheet.width + _SHEET_GAP for sheet in bordered))
    width = max((sheet.x + sheet.width for sheet in sheets), default=0)
    height = max((sheet.y + sheet.height for sheet in sheets), default=0)
    inlets = [pin.inner.x for pin in outer.inputs if pin.inner]
    title = math.ceil(text.width(group.title, text.GROUP_TITLE)) + (14 if inlets else 4)
    lacking_left = max(title - min(inlets, default=width), 0)
    lacking_right = max(title - (width - max(inlets, default=0)), 0)
    group.title_on_left = lacking_left <= lacking_right + 12
    extra = lacking_left if group.title_on_left else lacking_right
    left = GROUP_PADDING + (extra // 2 if not inlets else extra if group.title_on_left else 0)
    group.width = 2 * math.ceil((width + extra) / 2 + GROUP_PADDING)
    group.height = GROUP_HEADER + height + (2 if outer.outputs else GROUP_PADDING)
    for sheet in sheets:
        sheet.x += left
        sheet.y += GROUP_HEADER
    outer.left = outer.right = group.width / 2
    outer.height = group.height
    for pin in (*outer.inputs, *outer.outputs):
        assert pin.inner
        pin.offset = left + pin.inner.x - group.width / 2


def _shelve(sheets: list[Sheet], left: float) -> None:
    """Fill columns from left to right, and start a new shelf of columns when one is full."""
    if not sheets:
        return
    # Groups that stand alone, as functions do, follow the rest; in their own order if they are few.
    lone = [s for s in sheets if len(s.vertices) == 1 and isinstance(s.vertices[0].item, Group)]
    skipped = set(lone)
    sheets = sorted(
        (s for s in sheets if s not in skipped), key=lambda s: (-len(s.vertices), -s.height)
    )
    sheets += lone if len(lone) <= _FEW else sorted(lone, key=lambda sheet: -sheet.height)
    tallest = list(accumulate((sheet.height for sheet in reversed(sheets)), max))[::-1]
    area = sum((sheet.width + _SHEET_GAP) * (sheet.height + _SHEET_GAP) for sheet in sheets)
    widest = max(sheet.width for sheet in sheets)
    limit = max(math.sqrt(area * _ASPECT), widest, tallest[0] * _ASPECT)
    x = y = top = bottom = column = 0.0
    for sheet, height in zip(sheets, tallest):
        is_full = y + sheet.height > top + max(height, bottom - top) or x + sheet.width > limit
        is_wide = column > max(limit / 2, 3 * sheet.width)  # Most of the room below would be lost.
        if is_full or is_wide:
            x, y, column = x + column + _SHEET_GAP, top, 0
            if x + sheet.width > limit:
                x = 0
                y = top = bottom + _SHEET_GAP
        sheet.x, sheet.y = left + x, y
        bottom, column = max(bottom, y + sheet.height), max(column, sheet.width)
        y += sheet.height + _SHEET_GAP
