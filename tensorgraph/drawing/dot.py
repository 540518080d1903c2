"""A scene in Graphviz's DOT language. It holds no coordinates: Graphviz makes its own."""

from __future__ import annotations

import html
from collections.abc import Iterator

from tensorgraph.layout import text
from tensorgraph.layout.scene import Box, Edge, Group, Item, Scene

# Graphviz reads no string over 16 KB, and an escaped character takes up to six bytes.
_LONGEST_TOOLTIP = 2500
_LONGEST_LINE = 400


def to_dot(scene: Scene) -> Iterator[str]:
    """The lines of the document."""
    font = f'fontname="{text.FAMILY}"'
    yield (
        "digraph {\n"
        f"graph [{font} fontsize={text.GROUP_TITLE.size} labeljust=l nodesep=0.22 ranksep=0.3];\n"
        # The older ranking fails on some graphs with clusters.
        f"graph [newrank=true{' rankdir=LR' * (scene.direction == 'right')}];\n"
        f'node [{font} fontsize={text.TITLE.size} margin="0.11,0.04" width=0 height=0];\n'
        f'edge [{font} fontsize={text.LABEL.size} fontcolor="{text.LABEL.color}" '
        f"labelfontsize={text.PORT.size} arrowsize=0.6];\n"
    )
    numbers: dict[Item, int] = {}
    for item, entering in scene.root.walk():
        number = numbers.setdefault(item, len(numbers))
        if isinstance(item, Box):
            yield f"n{number} [{_box(item)}];\n"
        else:
            yield f"subgraph cluster_{number} {{\ngraph [{_group(item)}];\n" if entering else "}\n"
    for edge in scene.edges:
        yield f"n{numbers[edge.source]} -> n{numbers[edge.target]} [{_edge(edge)}];\n"
    if scene.legend:
        yield _legend(scene.legend)
    yield "}\n"


def _literal(content: str) -> str:
    """Text in which Graphviz finds no entity, tag or backslash escape."""
    return html.escape(content, quote=False).replace("\\", "\\\\").replace('"', "&quot;")


def _quoted(content: str) -> str:
    return '"' + _literal(content).replace("\n", "\\n") + '"'


def _tooltip(box: Box) -> str:
    """Graphviz undoes the escapes in a tooltip twice."""
    lines = (text.shortened(line, _LONGEST_LINE) for line in box.tooltip().split("\n"))
    content = "\n".join(lines)[:_LONGEST_TOOLTIP]
    return _quoted(content.replace("\\", "\\\\"))


def _paint(item: Item) -> str:
    shape, fill, border, width = item.look
    rounded = "rounded," if shape == "roundrectangle" else ""
    return f'style="{rounded}filled" fillcolor="{fill}" color="{border}" penwidth={width}'


def _group(group: Item) -> str:
    return f"label={_quoted(group.title)} {_paint(group)}"


def _box(box: Box) -> str:
    label = f"<b>{_literal(box.title) or ' '}</b>"
    for line in filter(None, box.caption.split("\n")):
        label += f'<br/><font point-size="{text.CAPTION.size}">{_literal(line)}</font>'
    shape = "box" if box.look.shape.endswith("rectangle") else box.look.shape
    return f"label=<{label}> shape={shape} {_paint(box)} tooltip={_tooltip(box)}"


def _edge(edge: Edge) -> str:
    settings = [f'color="{edge.color}"', *(["style=dashed"] if edge.control else [])]
    settings += [f"label={_quoted(' ' + edge.label)}"] if edge.label else []
    settings += [f"headlabel={_quoted(edge.port)}"] if edge.port else []
    return " ".join(settings)


def _legend(legend: Group) -> str:
    """A row of coloured cells as the graph's caption, where it does not disturb the layout."""
    cells = "".join(
        f'<td bgcolor="{box.look.fill}" color="{box.look.border}">{_literal(box.title)}</td>'
        for box in legend.children
    )
    table = f'<table border="0" cellborder="1" cellspacing="6" cellpadding="3"><tr>{cells}</tr>'
    return f"graph [label=<{table}</table>>];\n"
