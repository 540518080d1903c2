"""A scene as GraphML with yEd's graphics, in the forms that yEd itself saves."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from tensorgraph.drawing.markup import Element, element, lines, serialize
from tensorgraph.layout import outlines, text
from tensorgraph.layout.scene import Box, Edge, Group, Item, Scene
from tensorgraph.layout.text import Font

GRAPHML = "http://graphml.graphdrawing.org/xmlns"
YWORKS = "http://www.yworks.com/xml/graphml"

_LABEL_MARGIN = 2  # What yEd adds on each side of a label's text.
_GROUP_TITLE_HEIGHT = 17
_FOLDER_HEIGHT = 34


def to_graphml(scene: Scene, properties: Mapping[str, str]) -> Iterator[str]:
    """The pieces of the document, for a scene that has been laid out."""
    top = [*scene.root.children, scene.legend] if scene.legend else scene.root.children
    items = [item for item, entering in scene.root.walk() if entering]
    if scene.legend:
        items += scene.legend, *scene.legend.children
    ids = {item: f"n{index}" for index, item in enumerate(items)}
    keys = [
        *_keys("graph", properties),
        *_keys("node", chain(["name"], *(item.properties for item in items))),
        *_keys("edge", chain(*(edge.properties for edge in scene.edges))),
        Element("key", {"id": "n", "for": "node", "yfiles.type": "nodegraphics"}),
        Element("key", {"id": "e", "for": "edge", "yfiles.type": "edgegraphics"}),
    ]
    nodes = (_node(item, ids) for item in top)
    edges = (_edge(edge, f"e{index}", ids) for index, edge in enumerate(scene.edges))
    graph = _graph("G", chain(_data("g", properties), nodes, edges))
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield from serialize(
        Element("graphml", {}, lines([*keys, graph]), {None: GRAPHML, "y": YWORKS})
    )


def _y(tag: str, /, *children: Element | str, **attributes: str | float) -> Element:
    return element(f"{{{YWORKS}}}{tag}", *children, **attributes)


def _keys(domain: str, names: Iterable[str]) -> Iterator[Element]:
    for name in dict.fromkeys(names):
        key = {"id": f"{domain[0]}.{name}", "for": domain, "attr.name": name, "attr.type": "string"}
        yield Element("key", key, None)


def _data(domain: str, properties: Mapping[str, str]) -> list[Element]:
    return [element("data", value, key=f"{domain}.{name}") for name, value in properties.items()]


def _graph(id: str, children: Iterable[Element]) -> Element:
    return Element("graph", {"id": id, "edgedefault": "directed"}, lines(children))


def _node(item: Item, ids: Mapping[Item, str]) -> Element:
    attributes, children = {"id": ids[item]}, _data("n", item.properties)
    if isinstance(item, Box):
        children.append(element("data", _box(item), key="n"))
    elif isinstance(item, Group):
        attributes["yfiles.foldertype"] = "group"
        inside = _graph(f"{ids[item]}:", (_node(child, ids) for child in item.children))
        children += element("data", _group(item), key="n"), inside
    return Element("node", attributes, lines(children))


def _label(tag: str, content: str, font: Font, *models: Element, **place: str | float) -> Element:
    # yEd would take a label that starts with "<html>" as markup, however it is escaped.
    content = "\u200b" + content if content.lstrip().startswith("<") else content
    style = "bold" if font.bold else "plain"
    look = {"fontFamily": text.FAMILY, "fontStyle": style, "textColor": font.color}
    return _y(tag, content, *models, fontSize=font.size, **look, **place)


def _frame(item: Item, width: float, height: float) -> list[Element]:
    return [
        _y("Geometry", x=item.x, y=item.y, width=width, height=height),
        _y("Fill", color=item.look.fill, transparent="false"),
        _y("BorderStyle", color=item.look.border, type="line", width=item.look.border_width),
    ]


def _node_label(content: str, font: Font, position: str, width: float, height: float) -> Element:
    """A label at the top, centre or bottom of a box. Other readers than yEd go by its bounds."""
    own = text.height(content, font) + 2 * _LABEL_MARGIN
    y = {"t": 1, "c": (height - own) / 2, "b": height - own - 1}[position]
    model = {"modelName": "internal", "modelPosition": position, "borderDistance": "1.0"}
    bounds = {"x": 0, "y": y, "width": width, "height": own}
    return _label("NodeLabel", content, font, alignment="center", **model, **bounds)


def _box(box: Box) -> Element:
    size = box.width, box.height
    labels = [_node_label(box.title, outlines.title_font(box), "t" if box.caption else "c", *size)]
    if box.caption:
        labels.append(_node_label(box.caption, text.CAPTION, "b", *size))
    return _y("ShapeNode", *_frame(box, *size), *labels, _y("Shape", type=box.look.shape))


def _group(group: Group) -> Element:
    """yEd sizes an open group from its content, its title and its insets, whatever its geometry."""
    children = group.children or [group]
    insets = {
        "top": min(child.y for child in children) - group.y - _GROUP_TITLE_HEIGHT,
        "left": min(child.x for child in children) - group.x,
        "bottom": group.y + group.height - max(child.y + child.height for child in children),
        "right": group.x + group.width - max(child.x + child.width for child in children),
    }
    shape = _y("Shape", type=group.look.shape)
    opened = _y(
        "GroupNode",
        *_frame(group, group.width, group.height),
        _group_title(group),
        shape,
        _y("State", closed="false"),
        _y("Insets", **dict.fromkeys(insets, 4)),
        _y("BorderInsets", **{side: max(round(room) - 4, 0) for side, room in insets.items()}),
    )
    size = round(text.width(group.title, text.GROUP_TITLE)) + 48, _FOLDER_HEIGHT
    title = _node_label(group.title, text.GROUP_TITLE, "c", *size)
    closed = _y("GroupNode", *_frame(group, *size), title, shape, _y("State", closed="true"))
    return _y("ProxyAutoBoundsNode", _y("Realizers", opened, closed, active=0))


def _group_title(group: Group) -> Element:
    # A title on the left would lie under yEd's button for closing the group, but for the spaces.
    side, title = (
        ("left", "\u00a0" * 4 + group.title) if group.title_on_left else ("right", group.title)
    )
    model = {"modelName": "internal", "modelPosition": "t", "borderDistance": "0.0"}
    sizing = {"alignment": side, "autoSizePolicy": "node_width"}
    bounds = {"x": 0, "y": 2, "width": group.width - 6, "height": _GROUP_TITLE_HEIGHT}
    return _label("NodeLabel", title, text.GROUP_TITLE, **sizing, **model, **bounds)


def _edge_label(content: str, font: Font, segment: int, ratio: int) -> Element:
    """A label on the right of a downward segment, at its start (0) or its end (1)."""
    model = _y(
        "SmartEdgeLabelModel",
        autoRotationEnabled="false",
        defaultAngle="0.0",
        defaultDistance="10.0",
    )
    offset = {"angle": "0.0", "distance": "4.0", "distanceToCenter": "false", "position": "left"}
    parameter = _y("SmartEdgeLabelModelParameter", **offset, ratio=f"{ratio}.0", segment=segment)
    models = _y("LabelModel", model), _y("ModelParameter", parameter)
    side = {"alignment": "left", "verticalTextPosition": "bottom" if ratio else "top"}
    return _label("EdgeLabel", content, font, *models, modelName="custom", **side)


def _edge(edge: Edge, id: str, ids: Mapping[Item, str]) -> Element:
    (sx, sy), *bends, (tx, ty) = edge.points
    source, target = edge.source, edge.target
    labels = [_edge_label(edge.label, text.LABEL, 0, 0)] if edge.label else []
    if edge.port and not edge.is_fan_in:
        labels.append(_edge_label(edge.port, text.PORT, len(bends), 1))
    path = _y(
        "Path",
        *(_y("Point", x=x, y=y) for x, y in bends),
        sx=sx - source.x - source.width / 2,
        sy=sy - source.y - source.height / 2,
        tx=tx - target.x - target.width / 2,
        ty=ty - target.y - target.height / 2,
    )
    style = _y(
        "LineStyle", color=edge.color, type="dashed" if edge.control else "line", width="1.0"
    )
    arrows = _y("Arrows", source="none", target="standard")
    line = _y("PolyLineEdge", path, style, arrows, *labels, _y("BendStyle", smoothed="true"))
    children = lines([*_data("e", edge.properties), element("data", line, key="e")])
    return Element("edge", {"id": id, "source": ids[source], "target": ids[target]}, children)
