"""A scene as GraphML with yEd's graphics, in the forms that yEd itself saves.

A box with contents is a closed folder. yEd's coordinates are absolute at every depth, and it opens
a folder from its top left corner, so that is where the contents are put.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import chain

from tensorgraph.drawing import style
from tensorgraph.drawing.markup import Element, element, escaped, template
from tensorgraph.layout import outlines, text
from tensorgraph.layout.scene import Box, Edge, Group, Item, Look, Point, Scene
from tensorgraph.layout.text import Font

GRAPHML = "http://graphml.graphdrawing.org/xmlns"
YWORKS = "http://www.yworks.com/xml/graphml"

_LABEL_MARGIN = 2  # What yEd adds on each side of a label's text.
_GROUP_TITLE_HEIGHT = 17
_FOLDER_HEIGHT = 34
_INSET = 4
_ID = re.compile(r"[\w.]+", re.ASCII)
_SIDES = ("top", "left", "bottom", "right")
_FOLDER_HEADER = outlines.GROUP_HEADER - outlines.GROUP_PADDING  # A scene has no room for a title.
_FOLDER_FONT = text.CAPTION._replace(color=text.TITLE.color)

_number = lru_cache(maxsize=16384)(text.number)


def to_graphml(scene: Scene, properties: Mapping[str, str]) -> Iterator[str]:
    """The pieces of the document, for a scene that has been laid out."""
    return _Writer(scene, properties).pieces()


class _Writer:
    """Numbers the items and the keys of one document, and writes its levels."""

    def __init__(self, scene: Scene, properties: Mapping[str, str]) -> None:
        self._scene, self._properties = scene, properties
        levels = scene.levels()
        items = [item for level in levels for item, entering in _walk(level) if entering]
        self._ids = {item: f"n{index}" for index, item in enumerate(items)}
        edges = (each for level in levels for e in level.edges for each in e.members or [e])
        self._keys = {
            "graph": _key_ids("g", properties),
            "node": _key_ids("n", chain(["name"], *(item.properties for item in items))),
            "edge": _key_ids("e", chain(*(edge.properties for edge in edges))),
        }
        self._tags = {
            domain: {name: f'<data key="{id}">' for name, id in ids.items()}
            for domain, ids in self._keys.items()
        }
        self._edge_count = 0

    def pieces(self) -> Iterator[str]:
        keys = [
            {"id": id, "for": domain, "attr.name": name, "attr.type": "string"}
            for domain, ids in self._keys.items()
            for name, id in ids.items()
        ]
        keys += [
            {"id": domain[0], "for": domain, "yfiles.type": f"{domain}graphics"}
            for domain in ("node", "edge")
        ]
        yield '<?xml version="1.0" encoding="UTF-8"?>\n'
        yield f'<graphml xmlns="{GRAPHML}" xmlns:y="{YWORKS}">\n'
        yield from (_template(Element("key", key), "\n") for key in keys)
        yield f'<graph id="G" edgedefault="directed">\n{self._data("graph", self._properties)}'
        # Each entry writes one level, and yields the levels inside it where they belong.
        stack = [self._level(self._scene, (0, 0))]
        while stack:
            piece = next(stack[-1], None)
            if piece is None:
                stack.pop()
            elif isinstance(piece, str):
                yield piece
            else:
                stack.append(self._level(*piece))
        yield "</graph>\n</graphml>\n"

    def _data(self, domain: str, properties: Mapping[str, str]) -> str:
        tags = self._tags[domain]
        return "".join([f"{tags[k]}{escaped(value)}</data>\n" for k, value in properties.items()])

    def _level(self, scene: Scene, origin: Point) -> Iterator[str | tuple[Scene, Point]]:
        """The nodes of a scene, and then its edges, which yEd keeps in the nearest folder."""
        end = "</graph>\n</node>\n"
        for item, entering in _walk(scene):
            x, y = origin[0] + item.x, origin[1] + item.y
            if isinstance(item, Group):
                yield self._start(item, "group", _group(item, x, y)) if entering else end
            elif isinstance(item, Box) and item.contents:
                yield self._start(item, "folder", _folder(item, item.contents, x, y))
                yield item.contents, (x, y + _FOLDER_HEADER)
                yield end
            elif isinstance(item, Box):
                data = self._data("node", item.properties)
                yield f'<node id="{self._ids[item]}">\n{data}{_box(item, x, y)}</node>\n'
        for edge in scene.edges:
            yield from self._edges(edge, origin)

    def _start(self, item: Item, kind: str, graphics: str) -> str:
        id, data = self._ids[item], self._data("node", item.properties)
        node = f'<node id="{id}" yfiles.foldertype="{kind}">\n{data}{graphics}'
        return f'{node}<graph id="{id}:" edgedefault="directed">\n'

    def _edges(self, edge: Edge, origin: Point) -> Iterator[str]:
        """An edge into a folder ends on the inner node, but has the path of the closed view."""
        path = _path(edge, origin)
        for each in edge.members or [edge]:
            port = "" if edge.is_fan_in else each.port
            start, end = _line(each.color, each.control, each.label, port, len(edge.points) - 2)
            ends = f'source="{self._ids[each.source]}" target="{self._ids[each.target]}"'
            data = self._data("edge", each.properties)
            yield f'<edge id="e{self._edge_count}" {ends}>\n{data}{start}{path}{end}</edge>\n'
            self._edge_count += 1


def _walk(scene: Scene) -> Iterator[tuple[Item, bool]]:
    yield from scene.root.walk()
    if scene.legend:
        yield from ((scene.legend, True), *scene.legend.walk(), (scene.legend, False))


def _key_ids(prefix: str, names: Iterable[str]) -> dict[str, str]:
    """An id cannot hold every character that a name can."""
    return {
        name: f"{prefix}.{name}" if _ID.fullmatch(name) else f"{prefix}-{index}"
        for index, name in enumerate(dict.fromkeys(names))
    }


def _template(*children: Element | str) -> str:
    return template({"y": YWORKS}, *children)


def _y(tag: str, /, *children: Element | str, **attributes: str | float) -> Element:
    return element(f"{{{YWORKS}}}{tag}", *children, **attributes)


def _label(tag: str, font: Font, *models: Element, **place: str | float) -> Element:
    weight = "bold" if font.bold else "plain"
    look = {"fontFamily": text.FAMILY, "fontStyle": weight, "textColor": font.color}
    return _y(tag, "{text}", *models, fontSize=font.size, **look, **place)


def _label_text(content: str) -> str:
    # yEd would take a label that starts with "<html>" as markup, however it is escaped.
    return escaped("\u200b" + content if content.lstrip().startswith("<") else content)


@cache
def _frame_template(look: Look) -> str:
    return _template(
        _y("Geometry", x="{}", y="{}", width="{}", height="{}"),
        _y("Fill", color=look.fill, transparent="false"),
        _y("BorderStyle", color=look.border, type="line", width=look.border_width),
    )


def _frame(look: Look, *bounds: float) -> str:
    return _frame_template(look).format(*map(_number, bounds))


@cache
def _node_label_template(font: Font, position: str) -> str:
    model = {"modelName": "internal", "modelPosition": position, "borderDistance": "1.0"}
    bounds = {"x": "0", "y": "{}", "width": "{}", "height": "{}"}
    return _template(_label("NodeLabel", font, alignment="center", **model, **bounds))


@lru_cache(maxsize=1024)
def _node_label(content: str, font: Font, position: str, width: float, height: float) -> str:
    """A label at the top, centre or bottom of a box. Other readers than yEd go by its bounds."""
    own = text.height(content, font) + 2 * _LABEL_MARGIN
    y = {"t": 1, "c": (height - own) / 2, "b": height - own - 1}[position]
    bounds = map(_number, (y, width, own))
    return _node_label_template(font, position).format(*bounds, text=_label_text(content))


@cache
def _box_template(shape: str) -> str:
    return _template(element("data", _y("ShapeNode", "{}", _y("Shape", type=shape)), key="n"), "\n")


def _box(box: Box, x: float, y: float) -> str:
    font = outlines.title_font(box)
    start, middle, end = _box_parts(box.title, box.caption, font, box.look, box.width, box.height)
    return f"{start}{_number(x)}{middle}{_number(y)}{end}"


@lru_cache(maxsize=1024)
def _box_parts(title: str, caption: str, font: Font, look: Look, *size: float) -> list[str]:
    """A box's graphics around its x and y. Most boxes recur in other scopes."""
    labels = _node_label(title, font, "t" if caption else "c", *size)
    labels += _node_label(caption, text.CAPTION, "b", *size) if caption else ""
    frame = _frame_template(look).format("\0", "\0", *map(_number, size))
    return _box_template(look.shape).format(frame + labels).split("\0")


@cache
def _realizers_template(open_shape: str, closed_shape: str, is_closed: bool) -> str:
    """The two looks of a group or a folder, of which one is active."""
    opened = _y(
        "GroupNode",
        "{opened}",
        _y("Shape", type=open_shape),
        _y("State", closed="false"),
        _y("Insets", **dict.fromkeys(_SIDES, _INSET)),
        _y("BorderInsets", **dict.fromkeys(_SIDES, "{}")),
    )
    state = _y("State", closed="true", closedWidth="{width}", closedHeight="{height}")
    closed = _y("GroupNode", "{closed}", _y("Shape", type=closed_shape), state)
    realizers = _y("Realizers", opened, closed, active=int(is_closed))
    return _template(element("data", _y("ProxyAutoBoundsNode", realizers), key="n"), "\n")


def _insets(items: list[Item], left: float, top: float, width: float, height: float) -> list[int]:
    """yEd sizes an open group from its content, its title and its insets, whatever its geometry."""
    rooms = (
        min((item.y for item in items), default=top) - top - _GROUP_TITLE_HEIGHT,
        min((item.x for item in items), default=left) - left,
        top + height - max((item.y + item.height for item in items), default=top + height),
        left + width - max((item.x + item.width for item in items), default=left + width),
    )
    return [max(round(room) - _INSET, 0) for room in rooms]


def _titled_width(title: str) -> int:
    return round(text.width(title, text.GROUP_TITLE)) + 48


def _group(group: Group, x: float, y: float) -> str:
    look, size = group.look, (_titled_width(group.title), _FOLDER_HEIGHT)
    title = _group_title(group.title, group.title_on_left, group.width)
    return _realizers_template(look.shape, look.shape, False).format(
        *_insets(group.children, group.x, group.y, group.width, group.height),
        opened=_frame(look, x, y, group.width, group.height) + title,
        closed=_frame(look, x, y, *size) + _node_label(group.title, text.GROUP_TITLE, "c", *size),
        width=size[0],
        height=size[1],
    )


def _folder(box: Box, contents: Scene, x: float, y: float) -> str:
    """A closed folder has one label, so its title and its caption share a font."""
    size, label = (box.width, box.height), f"{box.title}\n{box.caption}".rstrip("\n")
    look = style.SCOPE_LOOKS[1]._replace(border=box.look.border)
    opened = max(contents.width, _titled_width(box.title)), contents.height + _FOLDER_HEADER
    return _realizers_template(look.shape, box.look.shape, True).format(
        *_insets(contents.root.children, 0, -_FOLDER_HEADER, *opened),
        opened=_frame(look, x, y, *opened) + _group_title(box.title, True, opened[0]),
        closed=_frame(box.look, x, y, *size) + _node_label(label, _FOLDER_FONT, "c", *size),
        width=_number(box.width),
        height=_number(box.height),
    )


@cache
def _group_title_template(side: str) -> str:
    model = {"modelName": "internal", "modelPosition": "t", "borderDistance": "0.0"}
    sizing = {"alignment": side, "autoSizePolicy": "node_width"}
    bounds = {"x": "0", "y": "2", "width": "{}", "height": str(_GROUP_TITLE_HEIGHT)}
    return _template(_label("NodeLabel", text.GROUP_TITLE, **sizing, **model, **bounds))


def _group_title(title: str, is_on_left: bool, width: float) -> str:
    # A title on the left would lie under yEd's button for closing the group, but for the spaces.
    side, title = ("left", "\u00a0" * 4 + title) if is_on_left else ("right", title)
    return _group_title_template(side).format(_number(width - 6), text=_label_text(title))


@cache
def _edge_label_template(font: Font, ratio: int) -> str:
    model = _y(
        "SmartEdgeLabelModel",
        autoRotationEnabled="false",
        defaultAngle="0.0",
        defaultDistance="10.0",
    )
    offset = {"angle": "0.0", "distance": "4.0", "distanceToCenter": "false", "position": "left"}
    parameter = _y("SmartEdgeLabelModelParameter", **offset, ratio=f"{ratio}.0", segment="{}")
    models = _y("LabelModel", model), _y("ModelParameter", parameter)
    side = {"alignment": "left", "verticalTextPosition": "bottom" if ratio else "top"}
    return _template(_label("EdgeLabel", font, *models, modelName="custom", **side))


def _edge_label(content: str, font: Font, segment: int, ratio: int) -> str:
    """A label at the start (0) or end (1) of a segment: right of a downward, above a rightward."""
    return _edge_label_template(font, ratio).format(segment, text=_label_text(content))


@cache
def _path_templates() -> tuple[str, str]:
    path = _y("Path", "{bends}", sx="{}", sy="{}", tx="{}", ty="{}")
    return _template(path), _template(_y("Point", x="{}", y="{}"))


def _path(edge: Edge, origin: Point) -> str:
    """The bends, and the ends as offsets from the centres of their boxes."""
    (sx, sy), *bends, (tx, ty) = edge.points
    source, target = edge.source, edge.target
    path, point = _path_templates()
    return path.format(
        _number(sx - source.x - source.width / 2),
        _number(sy - source.y - source.height / 2),
        _number(tx - target.x - target.width / 2),
        _number(ty - target.y - target.height / 2),
        bends="".join(
            [point.format(_number(origin[0] + x), _number(origin[1] + y)) for x, y in bends]
        ),
    )


@cache
def _line_template(color: str, is_dashed: bool) -> str:
    line = _y(
        "PolyLineEdge",
        "{path}",
        _y("LineStyle", color=color, type="dashed" if is_dashed else "line", width="1.0"),
        _y("Arrows", source="none", target="standard"),
        "{labels}",
        _y("BendStyle", smoothed="true"),
    )
    return _template(element("data", line, key="e"), "\n")


@lru_cache(maxsize=1024)
def _line(color: str, is_dashed: bool, label: str, port: str, last_segment: int) -> tuple[str, str]:
    """An edge's graphics before and after its path."""
    labels = _edge_label(label, text.LABEL, 0, 0) if label else ""
    labels += _edge_label(port, text.PORT, last_segment, 1) if port else ""
    start, end = _line_template(color, is_dashed).split("{path}")
    return start, end.format(labels=labels)
