"""A scene as SVG, with no script, style sheet or outside reference."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tensorgraph.drawing.markup import Element, element, lines, serialize
from tensorgraph.layout import outlines, text
from tensorgraph.layout.scene import Box, Edge, Group, Item, Point, Scene
from tensorgraph.layout.text import number

_NAMESPACE = "http://www.w3.org/2000/svg"
_BEND_RADIUS = 6.0
_ARROW_LENGTH = 7.0
_ARROW_HALF_WIDTH = 3.0


def to_svg(scene: Scene) -> Iterator[str]:
    """The pieces of the document, for a scene that has been laid out."""
    width, height = number(scene.width), number(scene.height)
    size = {"width": width, "height": height, "viewBox": f"-0.5 -0.5 {width} {height}"}
    attributes = size | {"font-family": f"{text.FAMILY}, sans-serif"}
    return serialize(Element("svg", attributes, lines(_shapes(scene)), {None: _NAMESPACE}))


def _shapes(scene: Scene) -> Iterator[Element]:
    yield element("rect", x=-0.5, y=-0.5, width=scene.width, height=scene.height, fill="#FFFFFF")
    yield from (shape for _, shape in painted(scene))


def painted(scene: Scene) -> Iterator[tuple[Item | Edge | None, Element]]:
    """All but the background, from back to front, each with the item or edge that it is of."""
    items = [item for item, entering in scene.root.walk() if entering]
    if scene.legend:
        items += scene.legend, *scene.legend.children
    yield from ((item, _group(item)) for item in items if isinstance(item, Group))
    yield from ((None, path) for path in _bundles(sorted(scene.edges, key=lambda e: e.weight)))
    yield from ((item, _box(item)) for item in items if isinstance(item, Box))
    # Edges that share a bundle share the label or the arrowhead at its end.
    yield from {repr(mark): (edge, mark) for edge in scene.edges for mark in _marks(edge)}.values()


def _point(x: float, y: float) -> str:
    return f"{number(x)},{number(y)}"


def _text(content: str, font: text.Font, x: float, top: float, anchor: str = "") -> list[Element]:
    look = {"fill": font.color} | ({"font_weight": "bold"} if font.bold else {})
    look |= {"text_anchor": anchor} if anchor else {}
    baseline = top + font.size
    return [
        element("text", line, x=x, y=baseline + i * font.line_height, font_size=font.size, **look)
        for i, line in enumerate(content.splitlines())
    ]


def _item(item: Item, labels: list[Element]) -> Element:
    tooltip = [element("title", content)] if (content := item.tooltip()) else []
    return element("g", *tooltip, _outline(item), *labels)


def _outline(item: Item) -> Element:
    shape, fill, border, border_width = item.look
    x, y, width, height = item.x, item.y, item.width, item.height
    paint = {"fill": fill, "stroke": border}
    paint |= {"stroke_width": str(border_width)} if border_width > 1 else {}
    if shape == "ellipse":
        rx, ry = width / 2, height / 2
        return element("ellipse", cx=x + rx, cy=y + ry, rx=rx, ry=ry, **paint)
    if isinstance(item, Box) and not shape.endswith("rectangle"):
        points = " ".join(_point(x + dx, y + dy) for dx, dy in outlines.corners(item))
        return element("polygon", points=points, **paint)
    radius = 6 if shape == "roundrectangle" else 0
    return element("rect", x=x, y=y, width=width, height=height, rx=radius, **paint)


def _group(group: Group) -> Element:
    x, anchor = group.x + outlines.GROUP_PADDING, ""
    if not group.title_on_left:
        x, anchor = group.x + group.width - outlines.GROUP_PADDING, "end"
    return _item(group, _text(group.title, text.GROUP_TITLE, x, group.y + 4, anchor))


def _box(box: Box) -> Element:
    font, middle = outlines.title_font(box), box.x + box.width / 2
    top = box.y + (box.height - font.line_height - text.height(box.caption, text.CAPTION)) / 2
    title = _text(box.title, font, middle, top, "middle")
    caption = _text(box.caption, text.CAPTION, middle, top + font.line_height, "middle")
    return _item(box, title + caption)


def _bundles(edges: Iterable[Edge]) -> Iterator[Element]:
    """One path for the edges that share a bundle, which would grow darker if painted for each."""
    bundles: dict[tuple[Point, str, bool], list[str]] = defaultdict(list)
    for edge in edges:
        bundles[edge.points[-1 if edge.is_fan_in else 0], edge.color, edge.control].append(
            edge_path(edge)
        )
    for (_, color, control), paths in bundles.items():
        dashes = {"stroke_dasharray": "4 3"} if control else {}
        yield element("path", d="".join(paths), fill="none", stroke=color, **dashes)


def edge_path(edge: Edge) -> str:
    """The path data of an edge, up to its arrowhead."""
    (x, y), (dx, dy) = edge.points[-1], _heading(edge)
    points = [*edge.points[:-1], (x - dx * (_ARROW_LENGTH - 1), y - dy * (_ARROW_LENGTH - 1))]
    if edge.is_fan_in:
        points.reverse()  # Dashes on a shared bundle coincide only if they start at its shared end.
    path = [f"M{_point(*points[0])}"]
    for before, corner, after in zip(points, points[1:], points[2:]):
        radius = min(_BEND_RADIUS, _distance(before, corner) / 2, _distance(corner, after) / 2)
        enter, leave = _towards(corner, before, radius), _towards(corner, after, radius)
        path.append(f"L{enter}Q{_point(*corner)} {leave}")
    return f"{''.join(path)}L{_point(*points[-1])}"


def _heading(edge: Edge) -> Point:
    """The direction of the arrowhead: right or down."""
    (x, y), (end_x, end_y) = edge.points[-2:]
    return (1, 0) if end_x - x > end_y - y else (0, 1)


def _distance(a: Point, b: Point) -> float:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def _towards(start: Point, end: Point, length: float) -> str:
    share = length / (_distance(start, end) or 1)
    return _point(start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share)


def _marks(edge: Edge) -> Iterator[Element]:
    x, y = edge.points[-1]
    wing = f"l{-_ARROW_HALF_WIDTH:g},{-_ARROW_LENGTH:g}h{2 * _ARROW_HALF_WIDTH:g}z"
    if _heading(edge)[0]:
        wing = f"l{-_ARROW_LENGTH:g},{-_ARROW_HALF_WIDTH:g}v{2 * _ARROW_HALF_WIDTH:g}z"
    yield element("path", d=f"M{_point(x, y)}{wing}", fill=edge.color)
    if edge.port and not edge.is_fan_in:
        yield from _text(edge.port, text.PORT, *edge.port_at)
    if edge.label:
        yield from _text(edge.label, text.LABEL, *edge.label_at)
