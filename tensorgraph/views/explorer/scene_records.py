"""The explorer's records of nested scenes: a tree of nodes, and the shapes of each level.

A node is what can be selected: a view, a block, a layer, a scope or an op. It comes after its
parent. It has a `box` in some `level` unless it is not drawn, and `contents` if it opens.
"""

from __future__ import annotations

from collections.abc import Sequence

from tensorgraph.drawing import labels, svg
from tensorgraph.drawing.markup import Element
from tensorgraph.drawing.scope_tree import path_of
from tensorgraph.graph import Operation
from tensorgraph.graph.traversal import ancestors
from tensorgraph.layout import lay_out
from tensorgraph.layout.scene import Box, Group, Item, Scene
from tensorgraph.layout.text import printable
from tensorgraph.views.explorer.op_records import OpTable, Record, compact
from tensorgraph.views.layers.layer import Layer


def layers_in(scene: Scene) -> list[Layer]:
    """The layers that a scene stands for; none if it is of ops."""
    return _layers([subject for item in scene.root.children for subject in item.subjects])


def _layers(subjects: Sequence[object]) -> list[Layer]:
    return list(dict.fromkeys(subject for subject in subjects if isinstance(subject, Layer)))


def operations_of(subjects: Sequence[object]) -> list[Operation]:
    """Those that are operations, and those of the layers."""
    found = (each.operations if isinstance(each, Layer) else [each] for each in subjects)
    return list(dict.fromkeys(op for ops in found for op in ops if isinstance(op, Operation)))


class NodeTable:
    """The `nodes` and `levels` of all views."""

    def __init__(self, ops: OpTable) -> None:
        self._ops = ops
        self.nodes: list[Record] = []
        self.levels: list[Record] = []
        # For the view that is being added: the innermost node around each subject, and the
        # subjects that have a node of their own.
        self._around: dict[object, int] = {}
        self._shown: set[object] = set()

    def add_view(self, name: str, scene: Scene) -> None:
        """Lay out a scene, and add it with the contents of its folders."""
        keys = scene.legend.children if scene.legend else []
        legend = [(key.title, key.look.fill, key.look.border) for key in keys]
        scene.legend = None
        lay_out(scene)
        self._around, self._shown = {}, set()
        layers = layers_in(scene)
        ops = operations_of([subject for item in scene.root.children for subject in item.subjects])
        totals = self._layer_totals(layers) if layers else self._ops.totals(ops)
        count = {"layers": len(layers)} if layers else {"size": len(ops)}
        view = self._add({"name": name, "category": "view", "legend": legend} | count | totals)
        folders = [(view, scene)]
        for owner, level in folders:
            self.nodes[owner]["contents"] = len(self.levels)
            folders += self._add_level(level, owner)
        self._add_undrawn(layers, view)

    def _add(self, record: Record) -> int:
        self.nodes.append(record)
        return len(self.nodes) - 1

    def _add_level(self, scene: Scene, owner: int) -> list[tuple[int, Scene]]:
        """Returns the folders in it."""
        numbers: dict[object, int] = {scene.root: owner}
        folders = []
        for item in (item for item, entering in scene.root.walk() if entering):
            box = [round(length, 1) for length in (item.x, item.y, item.width, item.height)]
            place = {"parent": numbers[item.parent], "level": len(self.levels), "box": box}
            number = numbers[item] = self._add(self._describe(item) | place)
            self._around.update(
                dict.fromkeys([*item.subjects, *operations_of(item.subjects)], number)
            )
            if isinstance(item, Box) and item.contents:
                folders.append((number, item.contents))
        for edge in scene.edges:
            if not edge.target.subjects:  # The box of an output, which traces start and end at.
                layers = _layers(edge.source.subjects)
                ends = [layer for layer in layers if layer.is_output] or layers[-1:]
                results = [self._ops.number(layer.output.op) for layer in ends]
                self.nodes[numbers[edge.target]]["ops"] = results
        positions: dict[object, int] = {edge: i for i, edge in enumerate(scene.edges)}
        shapes = [
            compact(element=_plain(element), node=numbers.get(part), edge=positions.get(part))
            for part, element in svg.painted(scene)
        ]
        edges = [
            (numbers[edge.source], numbers[edge.target], svg.edge_path(edge), edge.control)
            for edge in scene.edges
        ]
        size = {"width": scene.width, "height": scene.height}
        self.levels.append({"shapes": shapes, "edges": edges} | size)
        return folders

    def _describe(self, item: Item) -> Record:
        layers = _layers(item.subjects)
        ops, is_group = operations_of(item.subjects), isinstance(item, Group)
        if len(layers) == 1:
            return self._layer(layers[0]) | compact(isGroup=is_group)
        if "op" in item.properties and len(ops) == 1:
            self._shown.add(ops[0])
            return {"op": self._ops.number(ops[0])}
        name = item.properties.get("name") or item.properties.get("scope", "/")
        record = compact(
            name=item.title if name == "/" else name,
            kind=item.title,
            category="block" if layers else "scope" if ops else "output",
            ops=list(map(self._ops.number, ops)),
            isGroup=is_group,
        )
        if not layers:
            caption = item.caption if isinstance(item, Box) and not ops else ""
            facts = [("Ops", f"{len(ops):,}")] if ops else []
            return record | self._ops.totals(ops) | compact(facts=facts, shape=caption)
        shape, facts = labels.type_text(layers[-1].output), [("Layers", f"{len(layers):,}")]
        weights = [op for layer in layers for op in layer.weights]
        is_unit = item.properties.get("kind") == layers[0].kind
        inside = item.contents.root.children if isinstance(item, Box) and item.contents else []
        copies = len(inside) if is_unit and inside and _layers(inside[0].subjects) else None
        weighted = compact(weights=is_unit and list(map(self._ops.number, weights)), copies=copies)
        return record | self._layer_totals(layers) | weighted | {"shape": shape, "facts": facts}

    def _layer_totals(self, layers: Sequence[Layer]) -> Record:
        return compact(
            flops=sum(layer.flops for layer in layers) or None,
            parameters=sum(layer.parameters for layer in layers) or None,
            profile=self._ops.heat(operations_of(layers)),
        )

    def _layer(self, layer: Layer) -> Record:
        self._shown.add(layer)
        # A layer with no scope of its own goes by the end of an op's name, which others may share.
        namesakes = [op for op in layer.operations if op.name.endswith(f"/{layer.name}")]
        facts = [("Settings", printable(layer.config)), ("Activation", printable(layer.activation))]
        return self._layer_totals([layer]) | compact(
            name=printable(layer.name),
            path=printable(path_of(namesakes[0])) if namesakes else None,
            kind=printable(layer.kind),
            category="layer",
            shape=labels.type_text(layer.output),
            facts=[fact for fact in facts if fact[1]],
            ops=list(map(self._ops.number, layer.operations)),
            weights=list(map(self._ops.number, layer.weights)),
        )

    def _add_undrawn(self, layers: Sequence[Layer], view: int) -> None:
        """Such as a normalization that shares a box with its convolution, or a hidden constant."""
        for layer in layers:
            if layer not in self._shown:
                self._add(self._layer(layer) | {"parent": self._around[layer]})
        held = [op for op in self._around if isinstance(op, Operation)]
        for op in ancestors([*held, *(op for e in layers for op in (e.output.op, *e.weights))]):
            if op not in self._shown:
                self._add({"op": self._ops.number(op), "parent": self._around.get(op, view)})


def _plain(element: Element) -> list[object]:
    """As `[tag, attributes, *children]`. The panel takes the place of tooltips."""
    children = (c for c in element.children if isinstance(c, str) or c.tag != "title")
    inner = [child if isinstance(child, str) else _plain(child) for child in children]
    return [element.tag, element.attributes, *inner]
