"""A scene as GraphML with yEd's graphics, in the forms that yEd itself saves."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from tensorgraph.layout import outlines, text
from tensorgraph.layout.scene import Box, Edge, Group, Item, Scene
from tensorgraph.layout.text import Font, escaped
from tensorgraph.layout.text import number as _n

_START = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns" '
    'xmlns:y="http://www.yworks.com/xml/graphml">\n'
)
_LABEL_MARGIN = 2  # What yEd adds on each side of a label's text.
_GROUP_TITLE_HEIGHT = 17
_FOLDER_HEIGHT = 34


def to_graphml(scene: Scene, properties: Mapping[str, str]) -> Iterator[str]:
    """The pieces of the document, for a scene that has been laid out."""
    steps = list(scene.root.walk())
    if scene.legend:
        steps += (scene.legend, True), *scene.legend.walk(), (scene.legend, False)
    yield _START
    domains: dict[str, Iterable[str]] = {
        "graph": properties,
        "node": (name for item, _ in steps for name in item.properties),
        "edge": (name for edge in scene.edges for name in edge.properties),
    }
    for domain, names in domains.items():
        for name in dict.fromkeys(("name", *names) if domain == "node" else names):
            yield (
                f'<key id="{domain[0]}.{name}" for="{domain}" '
                f'attr.name="{name}" attr.type="string"/>\n'
            )
    yield (
        '<key id="n" for="node" yfiles.type="nodegraphics"/>\n'
        '<key id="e" for="edge" yfiles.type="edgegraphics"/>\n'
        f'<graph id="G" edgedefault="directed">\n{_data("g", properties)}'
    )
    ids: dict[Item, str] = {}
    for item, entering in steps:
        own = ids.setdefault(item, f"n{len(ids)}")
        if isinstance(item, Box):
            yield f'<node id="{own}">\n{_data("n", item.properties)}{_box(item)}</node>\n'
        elif entering and isinstance(item, Group):
            yield (
                f'<node id="{own}" yfiles.foldertype="group">\n{_data("n", item.properties)}'
                f'{_group(item)}<graph id="{own}:" edgedefault="directed">\n'
            )
        else:
            yield "</graph>\n</node>\n"
    for i, edge in enumerate(scene.edges):
        yield (
            f'<edge id="e{i}" source="{ids[edge.source]}" target="{ids[edge.target]}">\n'
            f"{_data('e', edge.properties)}{_edge(edge)}</edge>\n"
        )
    yield "</graph>\n</graphml>\n"


def _data(domain: str, properties: Mapping[str, str]) -> str:
    return "".join(
        [f'<data key="{domain}.{k}">{escaped(value)}</data>\n' for k, value in properties.items()]
    )


def _label_text(content: str) -> str:
    # yEd would take a label that starts with "<html>" as markup, however it is escaped.
    return escaped("\u200b" + content if content.lstrip().startswith("<") else content)


@lru_cache
def _font(font: Font) -> str:
    weight = "bold" if font.bold else "plain"
    return (
        f'fontFamily="{text.FAMILY}" fontSize="{font.size}" fontStyle="{weight}" '
        f'textColor="{font.color}"'
    )


def _frame(item: Item, width: float, height: float) -> str:
    return (
        f'<y:Geometry x="{_n(item.x)}" y="{_n(item.y)}" width="{_n(width)}" height="{_n(height)}"/>'
        f'<y:Fill color="{item.look.fill}" transparent="false"/>'
        f'<y:BorderStyle color="{item.look.border}" type="line" width="{item.look.border_width}"/>'
    )


@lru_cache(maxsize=4096)
def _node_label(content: str, font: Font, position: str, width: float, height: float) -> str:
    """A label at the top, centre or bottom of a box. Other readers than yEd go by its bounds."""
    own = text.height(content, font) + 2 * _LABEL_MARGIN
    y = {"t": 1, "c": (height - own) / 2, "b": height - own - 1}[position]
    return (
        f'<y:NodeLabel alignment="center" {_font(font)} modelName="internal" '
        f'modelPosition="{position}" borderDistance="1.0" '
        f'x="0" y="{_n(y)}" width="{_n(width)}" height="{own}">{_label_text(content)}</y:NodeLabel>'
    )


def _box(box: Box) -> str:
    size = box.width, box.height
    labels = _node_label(box.title, outlines.title_font(box), "t" if box.caption else "c", *size)
    if box.caption:
        labels += _node_label(box.caption, text.CAPTION, "b", *size)
    return (
        f'<data key="n"><y:ShapeNode>{_frame(box, *size)}{labels}'
        f'<y:Shape type="{box.look.shape}"/></y:ShapeNode></data>\n'
    )


def _group(group: Group) -> str:
    """yEd sizes an open group from its content, its title and its insets, whatever its geometry."""
    children = group.children or [group]
    insets = {
        "top": min(child.y for child in children) - group.y - _GROUP_TITLE_HEIGHT,
        "left": min(child.x for child in children) - group.x,
        "bottom": group.y + group.height - max(child.y + child.height for child in children),
        "right": group.x + group.width - max(child.x + child.width for child in children),
    }
    extra = " ".join(f'{side}="{max(round(room) - 4, 0)}"' for side, room in insets.items())
    closed_width = round(text.width(group.title, text.GROUP_TITLE)) + 48
    closed_title = _node_label(group.title, text.GROUP_TITLE, "c", closed_width, _FOLDER_HEIGHT)
    shape = f'<y:Shape type="{group.look.shape}"/>'
    # A title on the left would lie under yEd's button for closing the group, but for the spaces.
    title = f"\u00a0\u00a0\u00a0\u00a0{group.title}" if group.title_on_left else group.title
    return (
        '<data key="n"><y:ProxyAutoBoundsNode><y:Realizers active="0">'
        f"<y:GroupNode>{_frame(group, group.width, group.height)}"
        f'<y:NodeLabel alignment="{"left" if group.title_on_left else "right"}" '
        f'{_font(text.GROUP_TITLE)} autoSizePolicy="node_width" modelName="internal" '
        f'modelPosition="t" borderDistance="0.0" x="0" y="2" width="{_n(group.width - 6)}" '
        f'height="{_GROUP_TITLE_HEIGHT}">{_label_text(title)}</y:NodeLabel>'
        f'{shape}<y:State closed="false"/><y:Insets top="4" left="4" bottom="4" right="4"/>'
        f"<y:BorderInsets {extra}/></y:GroupNode>"
        f"<y:GroupNode>{_frame(group, closed_width, _FOLDER_HEIGHT)}{closed_title}"
        f'{shape}<y:State closed="true"/></y:GroupNode>'
        "</y:Realizers></y:ProxyAutoBoundsNode></data>\n"
    )


@lru_cache(maxsize=4096)
def _edge_label(content: str, font: Font, segment: int, ratio: int) -> str:
    """A label on the right of a downward segment, at its start (0) or its end (1)."""
    return (
        f'<y:EdgeLabel alignment="left" {_font(font)} modelName="custom" '
        f'verticalTextPosition="{"bottom" if ratio else "top"}">{_label_text(content)}'
        '<y:LabelModel><y:SmartEdgeLabelModel autoRotationEnabled="false" defaultAngle="0.0" '
        'defaultDistance="10.0"/></y:LabelModel><y:ModelParameter>'
        '<y:SmartEdgeLabelModelParameter angle="0.0" distance="4.0" distanceToCenter="false" '
        f'position="left" ratio="{ratio}.0" segment="{segment}"/></y:ModelParameter></y:EdgeLabel>'
    )


def _edge(edge: Edge) -> str:
    (sx, sy), *bends, (tx, ty) = edge.points
    source, target = edge.source, edge.target
    points = "".join([f'<y:Point x="{_n(x)}" y="{_n(y)}"/>' for x, y in bends])
    line = "dashed" if edge.control else "line"
    labels = _edge_label(edge.label, text.LABEL, 0, 0) if edge.label else ""
    if edge.port and not edge.gathered:
        labels += _edge_label(edge.port, text.PORT, len(bends), 1)
    return (
        '<data key="e"><y:PolyLineEdge><y:Path '
        f'sx="{_n(sx - source.x - source.width / 2)}" sy="{_n(sy - source.y - source.height / 2)}" '
        f'tx="{_n(tx - target.x - target.width / 2)}" ty="{_n(ty - target.y - target.height / 2)}">'
        f'{points}</y:Path><y:LineStyle color="{edge.color}" type="{line}" width="1.0"/>'
        f'<y:Arrows source="none" target="standard"/>{labels}<y:BendStyle smoothed="true"/>'
        "</y:PolyLineEdge></data>\n"
    )
