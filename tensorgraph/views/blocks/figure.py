"""Making the boxes, frames and edges for a tree of blocks."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from tensorgraph.drawing import labels, style
from tensorgraph.drawing.overlays import Overlay
from tensorgraph.graph import Operation
from tensorgraph.layout import text
from tensorgraph.layout.scene import Box, Edge, Group, Item, Look, Scene
from tensorgraph.layout.text import printable, shortened
from tensorgraph.views.blocks import texts
from tensorgraph.views.blocks.block import Block, layers_of
from tensorgraph.views.blocks.grouping import BlockTree
from tensorgraph.views.layers.layer import Layer

_WIDEST_SHARED = 190  # Boxes with weights are as wide as the widest of them, up to this.
_MOST_OUTPUTS = 8  # With more, the layers themselves are marked as outputs.


class LayerFigure:
    """A scene of some blocks, and the block that each of its boxes stands for."""

    def __init__(self, tree: BlockTree, blocks: Sequence[Block], overlay: Overlay) -> None:
        self._tree, self._overlay = tree, overlay
        self.scene = Scene(Group(None, "", style.SCOPE_LOOKS[1]))
        self.scene.wraps = True
        self.blocks: dict[Box, Block] = {}
        self._boxes: dict[Layer, Box] = {}
        # For a layer in a later copy, the open repeat that hides it.
        self._hidden: dict[Layer, set[Layer]] = {}
        self._has_several_inputs = sum(e.family == "input" for e in tree.root.layers) > 1
        for block in blocks:
            self._add(block, self.scene.root)
        self._add_edges()
        self._line_up()

    def _operations(self, layers: Sequence[Layer]) -> list[Operation]:
        return [op for layer in self._tree.with_copies(layers) for op in layer.operations]

    def _add(self, block: Block, parent: Group) -> None:
        if not block.is_open:
            self._add_box(block, parent)
            return
        if block.kind != "run":
            look = style.SCOPE_LOOKS[parent.depth % 2]
            look = style.REPEAT_LOOK if block.kind in ("repeat", "loop") else look
            note = self._overlay.note(self._operations(block.layers))
            parent = Group(parent, " · ".join(filter(None, [texts.title(block), note])), look)
            self._describe(parent, block)
        for member in block.members:
            self._add(member, parent)
        if block.kind == "repeat":
            inside = set(block.layers)
            for layer in layers_of(block.members):
                for copy in inside.intersection(self._tree.copies[layer]) - self._boxes.keys():
                    self._boxes[copy], self._hidden[copy] = self._boxes[layer], inside

    def _add_box(self, block: Block, parent: Group) -> None:
        main, ops = block.main, self._operations(block.layers)
        look, title, lines = style.FAMILIES[main.family], texts.title(block), texts.caption(block)
        if block.members:
            look = style.FAMILIES["op"] if block.kind == "ops" else look
            look = look._replace(shape="roundrectangle", border_width=2)
        elif main.family == "input":
            lines = [labels.type_text(main.output)]
            if self._has_several_inputs:
                title = shortened(main.name.removeprefix("serving_default_"), texts.LONGEST)
        if (found := self._overlay.class_of(ops)) is not None:
            look = self._overlay.recolored(look, found)
        caption = "\n".join(filter(None, [*lines, self._overlay.note(ops)]))
        box = Box(parent, title, caption, look)
        self._describe(box, block)
        self.blocks[box] = block
        self._boxes.update(dict.fromkeys(block.layers, box))

    def _describe(self, item: Item, block: Block) -> None:
        item.subjects = self._tree.with_copies(block.layers)
        properties = {
            "name": texts.name(block),
            "kind": block.main.kind if block.kind == "unit" else block.kind,
            "shape": str(block.layers[-1].shape),
            "parameters": f"{sum(layer.parameters for layer in block.layers):,}",
            "FLOPs": f"{block.flops:,}",
        }
        item.properties.update({key: printable(value) for key, value in properties.items()})

    def _add_edges(self) -> None:
        carried: dict[tuple[Box, Box], dict[str, Layer]] = defaultdict(dict)
        for layer, target in self._boxes.items():
            for given in self._tree.network.inputs[layer]:
                source = self._boxes.get(given)
                is_in_repeat = given in self._hidden.get(layer, ()) or layer in self._hidden.get(
                    given, ()
                )
                if source and source is not target and not is_in_repeat:
                    carried[source, target][texts.shape(given)] = given
        leaving: dict[Box, set[str]] = defaultdict(set)
        arriving: dict[Box, set[str]] = defaultdict(set)
        order = {box: i for i, box in enumerate(self.blocks)}
        nearest: dict[Box, int] = {}
        for (source, target), shapes in carried.items():
            leaving[source].update(shapes)
            arriving[target].update(shapes)
            nearest[target] = max(nearest.get(target, 0), order[source])
        users = Counter(source for source, _ in carried)
        for source, target in carried:
            edge = Edge(source, target, color=style.DATA_COLOR)
            if len(leaving[source]) == 1:
                shape = min(leaving[source])
                edge.label = shape if _is_news(shape, arriving[source], self.blocks[source]) else ""
            edge.is_skip = order[source] < nearest[target] and users[source] > 1
            self.scene.edges.append(edge)

    def add_outputs(self) -> None:
        """A box after each layer that gives a result."""
        ends = self._tree.network.ends
        results = [each for each in self._boxes if each.is_output]
        by_box: dict[Box, list[Layer]] = defaultdict(list)
        for layer in results:
            by_box[self._boxes[layer]].append(layer)
        for box, layers in by_box.items():
            if len(by_box) > _MOST_OUTPUTS:
                box.caption = f"{box.caption}\noutput".strip()
                continue
            title = f"{len(layers):,} outputs" if layers[1:] else "Output"
            lines = [] if layers[1:] else [labels.type_text(layers[0].output)]
            if len(results) > 1 and not layers[1:]:
                title = shortened(layers[0].name, texts.LONGEST)
            look = style.OUTPUT_LOOK
            if (plain := self._overlay.class_of([])) is not None:
                look = self._overlay.recolored(look, plain)
            output = Box(self.scene.root, title, "\n".join(lines), look)
            output.properties["name"] = printable(", ".join(layer.name for layer in layers))
            for source in dict.fromkeys(
                self._boxes.get(e, box) for each in layers for e in ends[each]
            ):
                self.scene.edges.append(Edge(source, output, color=style.DATA_COLOR))

    def _line_up(self) -> None:
        weighted = [box for box, block in self.blocks.items() if texts.costs(block)]
        widths = [text.width(box.title, text.TITLE) for box in weighted]
        widths += [text.width(box.caption, text.CAPTION) for box in weighted]
        shared = max((width for width in widths if width <= _WIDEST_SHARED), default=0)
        for box in weighted:
            box.least_width = shared

    def add_legend(self) -> None:
        """The colours that the scene uses."""
        entries: dict[str, Look] = {}
        if self._overlay.colors:
            plain = style.FAMILIES["op"]
            entries = {name: self._overlay.recolored(plain, name) for name in self._overlay.colors}
        else:
            fills = {box.look.fill for box in self.blocks}
            entries = {name: look for name, look in style.FAMILIES.items() if look.fill in fills}
            entries.pop("input", None)
        if entries:
            self.scene.legend = Group(None, "", style.LEGEND_LOOK)
            for name, look in entries.items():
                Box(self.scene.legend, name, "", look).properties["legend"] = name


def _is_news(shape: str, arriving: set[str], block: Block) -> bool:
    """A shape is told where it changes, unless the box says so itself, as by its width."""
    if block.kind == "unit" and block.main.family == "input":
        return False
    if block.kind == "unit" and block.main.family in ("convolution", "dense"):
        return {each.rpartition("×")[0] for each in arriving} != {shape.rpartition("×")[0]}
    return arriving != {shape}
