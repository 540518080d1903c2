"""A scene as SVG, with no script, style sheet or outside reference."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tensorgraph.layout import outlines, text
from tensorgraph.layout.scene import Box, Edge, Group, Item, Point, Scene
from tensorgraph.layout.text import escaped, number

_BEND_RADIUS = 6.0
_ARROW_LENGTH = 7.0
_ARROW_HALF_WIDTH = 3.0


def to_svg(scene: Scene) -> Iterator[str]:
    """The lines of the document, for a scene that has been laid out."""
    width, height = number(scene.width), number(scene.height)
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="-0.5 -0.5 {width} {height}" font-family="{text.FAMILY}, sans-serif">\n'
        f'<rect x="-0.5" y="-0.5" width="{width}" height="{height}" fill="#FFFFFF"/>\n'
    )
    items = [item for item, entering in scene.root.walk() if entering]
    if scene.legend:
        items += scene.legend, *scene.legend.children
    yield from (_group(item) for item in items if isinstance(item, Group))
    yield from _trunks(sorted(scene.edges, key=lambda edge: edge.weight))
    yield from (_box(item) for item in items if isinstance(item, Box))
    # Edges that share a trunk share the label or the arrowhead at its end.
    yield from dict.fromkeys(mark for edge in scene.edges for mark in _marks(edge))
    yield "</svg>\n"


def _point(x: float, y: float) -> str:
    return f"{number(x)},{number(y)}"


def _text(content: str, font: text.Font, x: float, top: float, anchor: str = "start") -> str:
    look = f'font-size="{font.size}" fill="{font.color}"'
    look += ' font-weight="bold"' if font.bold else ""
    look += "" if anchor == "start" else f' text-anchor="{anchor}"'
    return "".join(
        f'<text x="{number(x)}" y="{number(top + font.size + i * font.line_height)}" {look}>'
        f"{escaped(line)}</text>"
        for i, line in enumerate(content.splitlines())
    )


def _tooltip(item: Item) -> str:
    lines = item.tooltip()
    return f"<title>{escaped(lines)}</title>" if lines else ""


def _outline(item: Item) -> str:
    shape, fill, border, border_width = item.look
    x, y, width, height = item.x, item.y, item.width, item.height
    paint = f'fill="{fill}" stroke="{border}"'
    paint += f' stroke-width="{border_width}"' if border_width > 1 else ""
    if shape == "ellipse":
        return (
            f'<ellipse cx="{number(x + width / 2)}" cy="{number(y + height / 2)}" '
            f'rx="{number(width / 2)}" ry="{number(height / 2)}" {paint}/>'
        )
    if isinstance(item, Box) and not shape.endswith("rectangle"):
        points = " ".join(_point(x + dx, y + dy) for dx, dy in outlines.corners(item))
        return f'<polygon points="{points}" {paint}/>'
    size = f'width="{number(width)}" height="{number(height)}"'
    radius = 6 if shape == "roundrectangle" else 0
    return f'<rect x="{number(x)}" y="{number(y)}" {size} rx="{radius}" {paint}/>'


def _group(group: Group) -> str:
    x, anchor = group.x + outlines.GROUP_PADDING, "start"
    if not group.title_on_left:
        x, anchor = group.x + group.width - outlines.GROUP_PADDING, "end"
    title = _text(group.title, text.GROUP_TITLE, x, group.y + 4, anchor)
    return f"<g>{_tooltip(group)}{_outline(group)}{title}</g>\n"


def _box(box: Box) -> str:
    font, middle = outlines.title_font(box), box.x + box.width / 2
    top = box.y + (box.height - font.line_height - text.height(box.caption, text.CAPTION)) / 2
    title = _text(box.title, font, middle, top, "middle")
    caption = _text(box.caption, text.CAPTION, middle, top + font.line_height, "middle")
    return f"<g>{_tooltip(box)}{_outline(box)}{title}{caption}</g>\n"


def _trunks(edges: Iterable[Edge]) -> Iterator[str]:
    """One path for the edges that share a trunk, which would grow darker if painted for each."""
    trunks: dict[tuple[Point, str, bool], list[str]] = defaultdict(list)
    for edge in edges:
        trunks[edge.points[-1 if edge.gathered else 0], edge.color, edge.control].append(
            _line(edge)
        )
    for (_, color, control), lines in trunks.items():
        dashes = ' stroke-dasharray="4 3"' if control else ""
        yield f'<path d="{"".join(lines)}" fill="none" stroke="{color}"{dashes}/>\n'


def _line(edge: Edge) -> str:
    x, y = edge.points[-1]
    points = [*edge.points[:-1], (x, y - _ARROW_LENGTH + 1)]
    if edge.gathered:
        points.reverse()  # Dashes on a shared trunk coincide only if they start at its shared end.
    path = [f"M{_point(*points[0])}"]
    for before, corner, after in zip(points, points[1:], points[2:]):
        radius = min(_BEND_RADIUS, _distance(before, corner) / 2, _distance(corner, after) / 2)
        enter, leave = _towards(corner, before, radius), _towards(corner, after, radius)
        path.append(f"L{enter}Q{_point(*corner)} {leave}")
    return f"{''.join(path)}L{_point(*points[-1])}"


def _distance(a: Point, b: Point) -> float:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def _towards(start: Point, end: Point, length: float) -> str:
    share = length / (_distance(start, end) or 1)
    return _point(start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share)


def _marks(edge: Edge) -> Iterator[str]:
    x, y = edge.points[-1]
    wing = f"l{-_ARROW_HALF_WIDTH:g},{-_ARROW_LENGTH:g}h{2 * _ARROW_HALF_WIDTH:g}z"
    yield f'<path d="M{_point(x, y)}{wing}" fill="{edge.color}"/>\n'
    if edge.port and not edge.gathered:
        yield _text(edge.port, text.PORT, x + 4, edge.target.y - text.PORT.line_height) + "\n"
    if edge.label:
        left, top = edge.points[0][0] + 4, edge.source.y + edge.source.height + outlines.LABEL_GAP
        yield _text(edge.label, text.LABEL, left, top) + "\n"
