"""Shelf packing of a group's connected components, which gives the group its size."""

from __future__ import annotations

import math
from itertools import accumulate

from tensorgraph.layout import text
from tensorgraph.layout.layered_graph import LayeredGraph, Vertex
from tensorgraph.layout.outlines import GROUP_HEADER, GROUP_PADDING
from tensorgraph.layout.scene import Group

_GAP = 24.0
_ASPECT = 1.5
_FEW = 12


def pack(group: Group, graphs: list[LayeredGraph], outer: Vertex, is_sideways: bool) -> None:
    """Place the components within the group, and set its size and the offsets of its ports."""
    bordered = graphs[:1] if outer.inputs or outer.outputs else []
    # Nothing may lie above or below the component whose edges run to the borders.
    _fill_shelves(graphs[len(bordered) :], sum(graph.width + _GAP for graph in bordered))
    width = max((graph.x + graph.width for graph in graphs), default=0)
    height = max((graph.y + graph.height for graph in graphs), default=0)
    entries = [port.inner.x for port in outer.inputs if port.inner]
    title = math.ceil(text.width(group.title, text.GROUP_TITLE)) + (14 if entries else 4)
    lacking_left = max(title - min(entries, default=width), 0)
    lacking_right = max(title - (width - max(entries, default=0)), 0)
    group.title_on_left = lacking_left <= lacking_right + 12
    extra = lacking_left if group.title_on_left else lacking_right
    left = GROUP_PADDING + (extra // 2 if not entries else extra if group.title_on_left else 0)
    group.width = 2 * math.ceil((width + extra) / 2 + GROUP_PADDING)
    group.height = GROUP_HEADER + height + (2 if outer.outputs else GROUP_PADDING)
    top = GROUP_HEADER
    if is_sideways and group.parent:  # The left side will be the top, which has the title.
        group.title_on_left, left, top = True, GROUP_HEADER + 2, GROUP_PADDING
        group.width = 2 * math.ceil((left + width + GROUP_PADDING) / 2)
        group.height = max(height, title) + 2 * GROUP_PADDING
    for graph in graphs:
        graph.x += left
        graph.y += top
    outer.left = outer.right = group.width / 2
    outer.height = group.height
    for port in (*outer.inputs, *outer.outputs):
        assert port.inner
        port.offset = left + port.inner.x - group.width / 2


def _fill_shelves(graphs: list[LayeredGraph], left: float) -> None:
    """Fill columns from left to right, and start a new shelf of columns when one is full."""
    if not graphs:
        return
    # Groups that stand alone, as functions do, follow the rest; in their own order if they are few.
    lone = [g for g in graphs if len(g.vertices) == 1 and isinstance(g.vertices[0].item, Group)]
    skipped = set(lone)
    graphs = [graph for graph in graphs if graph not in skipped]
    graphs.sort(key=lambda graph: (-len(graph.vertices), -graph.height))
    graphs += lone if len(lone) <= _FEW else sorted(lone, key=lambda graph: -graph.height)
    tallest = list(accumulate((graph.height for graph in reversed(graphs)), max))[::-1]
    area = sum((graph.width + _GAP) * (graph.height + _GAP) for graph in graphs)
    widest = max(graph.width for graph in graphs)
    limit = max(math.sqrt(area * _ASPECT), widest, tallest[0] * _ASPECT)
    x = y = top = bottom = column = 0.0
    for graph, height in zip(graphs, tallest):
        is_full = y + graph.height > top + max(height, bottom - top) or x + graph.width > limit
        is_wide = column > max(limit / 2, 3 * graph.width)  # Most of the room below would be lost.
        if is_full or is_wide:
            x, y, column = x + column + _GAP, top, 0
            if x + graph.width > limit:
                x = 0
                y = top = bottom + _GAP
        graph.x, graph.y = left + x, y
        bottom, column = max(bottom, y + graph.height), max(column, graph.width)
        y += graph.height + _GAP
