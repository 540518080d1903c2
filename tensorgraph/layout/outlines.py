"""The sizes and outlines of boxes and groups."""

from __future__ import annotations

import math

from tensorgraph.layout import text
from tensorgraph.layout.scene import Box, Edge, Point

GROUP_HEADER = 22.0
GROUP_PADDING = 10.0
LABEL_GAP = 3.0  # Between a label and its box, and between it and its line.
_BOX_PADDING = 9
_SLANT = 0.1  # Of a box's width, as yEd draws hexagons and parallelograms.
_STRETCH = {"ellipse": 1.35, "hexagon": 1.2, "parallelogram": 1.15, "octagon": 1.1}


def title_font(box: Box) -> text.Font:
    """A box with only a title, which stands for nothing, is a legend's sample and is lighter."""
    return text.TITLE if box.caption or box.subjects else text.CAPTION


def fit(box: Box) -> None:
    """Size a box to its text, and to its `least_width`."""
    font = title_font(box)
    widest = max(text.width(box.title, font), text.width(box.caption, text.CAPTION))
    widest = max(widest * _STRETCH.get(box.look.shape, 1), box.least_width)
    box.width = 2 * math.ceil(widest / 2 + _BOX_PADDING)
    box.height = 2 * math.ceil((font.line_height + text.height(box.caption, text.CAPTION)) / 2 + 3)


def corner_width(box: Box) -> float:
    """The least distance between a port and the side of its box."""
    return 10 if box.look.shape.endswith("rectangle") else math.ceil(box.width * _SLANT) + 8


def outline_depth(box: Box, offset: float) -> float:
    """How far inside its bounds a box's top and bottom are, at an offset from the centre."""
    if box.look.shape != "ellipse":
        return 0
    return round(box.height / 2 * (1 - math.sqrt(1 - (2 * offset / box.width) ** 2)), 1)


def corners(box: Box) -> list[Point]:
    """The outline of a box that is neither a rectangle nor an ellipse, from its top left."""
    w, h, slant, cut = box.width, box.height, box.width * _SLANT, box.height * 0.29
    if box.look.shape == "parallelogram":
        return [(slant, 0), (w, 0), (w - slant, h), (0, h)]
    if box.look.shape == "hexagon":
        return [(slant, 0), (w - slant, 0), (w, h / 2), (w - slant, h), (slant, h), (0, h / 2)]
    right = [(w - cut, 0), (w, cut), (w, h - cut), (w - cut, h)]
    return right + [(w - x, h - y) for x, y in right]


def place_texts(edge: Edge, is_sideways: bool) -> None:
    """The label goes beside the start of an edge, and the port beside its arrowhead."""
    (x, y), (end_x, end_y), source, target = (
        edge.points[0],
        edge.points[-1],
        edge.source,
        edge.target,
    )
    if is_sideways:
        edge.label_at = source.x + source.width + LABEL_GAP, y + 2
        edge.port_at = target.x - text.width(edge.port, text.PORT) - 2, end_y + 2
    else:
        edge.label_at = x + 4, source.y + source.height + LABEL_GAP
        edge.port_at = end_x + 4, target.y - text.PORT.line_height
