"""Making the boxes, groups and edges for a tree of scopes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from tensorgraph.analysis.roles import Role
from tensorgraph.drawing import labels, style
from tensorgraph.drawing.formula import to_math
from tensorgraph.drawing.overlays import Overlay
from tensorgraph.drawing.scope_roles import RoleIndex
from tensorgraph.drawing.scope_tree import Scope, short_name
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.inference.engine import infer_all
from tensorgraph.graph.traversal import called_functions, is_back_edge
from tensorgraph.layout import scene
from tensorgraph.layout.scene import Box, Edge, Group, Look, Scene
from tensorgraph.layout.text import printable, shortened
from tensorgraph.values.arrays import Array

_FORMULA_DEPTH = 3
_LONGEST_FORMULA = 240
_LONGEST_CAPTION = 30
_LONGEST_TITLE = 56
_MOST_ARROWS = 8  # Into a collapsed scope; with more, those from parameters become one.
_MOST_BUNDLES = 3  # Out of a collapsed scope; more become one.
_MOST_VARIABLE_EDGES = 2  # Into one internal box of an overview; more are left out.
# The `output` of an edge that is no one output of its box. Further bundles count downward.
_TO_INTERNAL, _FIRST_BUNDLE = -1, -2
_TITLES = {"_Arg": "argument", "_Retval": "result", "": "missing"}


class _Use(NamedTuple):
    """One input of an operation. A control input has no tensor."""

    producer: Operation
    tensor: Tensor | None
    consumer: Operation
    position: int


class Figure:
    """A scene, and which of its parts stands for each operation, input and open scope."""

    def __init__(
        self,
        root: Scope,
        roles: RoleIndex,
        values: Mapping[Tensor, Array] | None = None,
        overlay: Overlay | None = None,
        highlights: Collection[Operation] = (),
        *,
        is_overview: bool = False,
    ) -> None:
        self._index = roles
        self._values = values or {}
        self._overlay = overlay or Overlay()
        self._highlights = highlights
        self._is_overview = is_overview
        self._roles: dict[Box, Role] = {}
        self._collapsed: set[Box] = set()
        self._output_count = cache(lambda op: len(op.outputs))
        self._edge_labels: dict[Tensor, str] = {}
        self.boxes: dict[Operation, Box] = {}
        self.groups: dict[Scope, Group] = {root: Group(None, "", style.SCOPE_LOOKS[1])}
        self.edges: dict[tuple[Operation, int], Edge] = {}
        """By consumer and position, in which control inputs follow the others."""
        self.scene = Scene(self.groups[root])
        infer_once = cache(infer_all)
        scopes = [root]
        for scope in scopes:
            for member in scope.members:
                if isinstance(member, Operation):
                    infer_once(member.graph)
                    self._add_op(member, scope)
                elif member.is_open:
                    self._add_group(member, scope)
                    scopes.append(member)
                else:
                    self._add_collapsed(member, scope)
        self._add_edges()
        self._add_legend()

    def _look(self, role: Role, ops: Iterable[Operation]) -> Look:
        name = self._overlay.class_of(ops)
        look = style.LOOKS[role]
        return look if name is None else self._overlay.recolored(look, name)

    def _add_op(self, op: Operation, scope: Scope) -> None:
        role = self._index.role(op)
        name = shortened(short_name(op, scope), _LONGEST_CAPTION)
        value = labels.constant_text(op)
        lines = [f"{name} = {value}" if value else name or '""']
        called = [function for function in called_functions(op) if function.name != op.type]
        lines += [f"→ {shortened(function.name, _LONGEST_TITLE)}" for function in called[:3]]
        # What no edge carries is shown in the box.
        if role is Role.OUTPUT and op.type != "_Retval" and not op.users():
            lines.append(self._label(op.output()))
        elif op.output() in self._values and not op.output().consumers():
            lines.append(labels.value_text(self._values[op.output()]))
        lines.append(self._overlay.note([op]))
        look = self._look(role, [op])
        box = self.boxes[op] = Box(
            self.groups[scope],
            shortened(_TITLES.get(op.type, op.type), _LONGEST_TITLE) or "?",
            "\n".join(filter(None, lines)),
            look._replace(border_width=3) if op in self._highlights else look,
        )
        self._roles[box], box.subjects = role, (op,)
        box.properties.update(
            name=printable(op.name),
            op=printable(op.type),
            device=printable(op.device),
            formula=shortened(to_math(op.output(), _FORMULA_DEPTH), _LONGEST_FORMULA),
        )

    def _add_group(self, scope: Scope, parent: Scope) -> None:
        outer = self.groups[parent]
        look = style.FUNCTION_LOOK if scope.function else style.SCOPE_LOOKS[outer.depth % 2]
        title = ("function " if scope.function else "") + shortened(scope.title, _LONGEST_TITLE)
        note = self._overlay.note(scope.operations())
        group = self.groups[scope] = Group(outer, f"{title} · {note}" if note else title, look)
        group.properties["scope"] = printable(scope.path) or "/"

    def _add_collapsed(self, scope: Scope, parent: Scope) -> None:
        ops = list(scope.operations())
        role = self._index.role(scope)
        count = f"{'function, ' if scope.function else ''}{len(ops):,} op{'s' * (len(ops) != 1)}"
        caption = "\n".join(filter(None, [count, self._overlay.note(ops)]))
        title = shortened(scope.title, _LONGEST_TITLE)
        look = self._look(role, ops)._replace(border_width=2)
        box = Box(self.groups[parent], title, caption, look)
        counts = Counter(op.type for op in ops).most_common(8)
        box.properties.update(
            scope=printable(scope.path or scope.title),
            contents=printable(", ".join(f"{count} {op_type}" for op_type, count in counts)),
        )
        self._roles[box], box.subjects = role, ops
        self._collapsed.add(box)
        self.boxes.update(dict.fromkeys(ops, box))

    def _label(self, tensor: Tensor) -> str:
        if tensor not in self._values:
            return labels.type_text(tensor)
        value = self._values[tensor]
        return f"{labels.type_text(tensor, value.shape)}\n{labels.value_text(value)}"

    def _edge_label(self, tensor: Tensor) -> str:
        """With the output's number, as in `split:1`, if the box that it leaves has several."""
        op = tensor.op
        if tensor not in self._edge_labels:
            is_one_of_several = tensor.value_index or self._output_count(op) > 1
            is_numbered = is_one_of_several and self.boxes[op] not in self._collapsed
            number = f":{tensor.value_index} " if is_numbered else ""
            self._edge_labels[tensor] = number + self._label(tensor)
        return self._edge_labels[tensor]

    def _add_edges(self) -> None:
        merged: dict[tuple[Box, Box], list[_Use]] = defaultdict(list)
        for op, target in self.boxes.items():
            uses = [(t.op, t) for t in op.inputs] + [(other, None) for other in op.control_inputs]
            for index, (producer, tensor) in enumerate(uses):
                source, use = self.boxes.get(producer), _Use(producer, tensor, op, index)
                if source is None:
                    continue
                if source in self._collapsed or target in self._collapsed:
                    if source is not target and not self._is_hidden_constant(producer):
                        merged[source, target].append(use)
                    continue
                edge = self.edges[op, index] = self._add_edge(source, target, [use])
                if tensor is not None:
                    edge.output, edge.label = tensor.value_index, self._edge_label(tensor)
        if self._is_overview:
            self._drop_hub_edges(merged)
        self._add_merged_edges(merged)

    def _is_hidden_constant(self, op: Operation) -> bool:
        """In an overview, a constant inside a closed scope gives that scope no edge."""
        box = self.boxes[op]
        is_inside = box in self._collapsed and self._roles[box] is not Role.CONSTANT
        return self._is_overview and is_inside and self._index.is_constant(op)

    def _drop_hub_edges(self, merged: dict[tuple[Box, Box], list[_Use]]) -> None:
        """Drop the edges from every variable to a saver or optimizer: they cross the model."""
        hubs: dict[Box, list[Box]] = defaultdict(list)
        for source, target in merged:
            if (self._roles[source], self._roles[target]) == (Role.VARIABLE, Role.INTERNAL):
                hubs[target].append(source)
        focused = {self.boxes.get(op) for op in self._highlights}
        for hub, sources in hubs.items():
            if len(sources) > _MOST_VARIABLE_EDGES and hub not in focused:
                hub.caption += "\nuses variables"
                for source in sources:
                    del merged[source, hub]

    def _add_merged_edges(self, merged: dict[tuple[Box, Box], list[_Use]]) -> None:
        """One edge for all uses between two boxes, of which at least one is collapsed."""
        outgoing: dict[Box, dict[frozenset[Tensor], list[Edge]]] = defaultdict(dict)
        fan_in = Counter(target for _, target in merged)
        fed = {edge.target for edge in self.scene.edges if not edge.control}
        data = {ends: [u for u in uses if u.tensor is not None] for ends, uses in merged.items()}
        fed |= {target for (_, target), uses in data.items() if uses}
        for (source, target), uses in data.items():
            if self._is_overview and target in fed and not uses:
                continue
            edge = self._add_edge(source, target, uses or merged[source, target])
            tensors = frozenset(use.tensor for use in uses if use.tensor is not None)
            from_model = self._roles[source] is not Role.INTERNAL
            leaves_model = from_model and self._roles[target] is Role.INTERNAL
            is_one_of_many = edge.weight == scene.SIDE_WEIGHT and fan_in[target] > _MOST_ARROWS
            edge.is_fan_in = (leaves_model or is_one_of_many) and target in self._collapsed
            if tensors and leaves_model and source in self._collapsed:
                edge.output = _TO_INTERNAL
            elif tensors:
                outgoing[source].setdefault(tensors, []).append(edge)
        self._label_bundles(outgoing)

    def _label_bundles(self, outgoing: dict[Box, dict[frozenset[Tensor], list[Edge]]]) -> None:
        """Edges that carry the same tensors out of a box form a bundle, with one label."""
        for source, bundles in outgoing.items():
            if source in self._collapsed and len(bundles) > _MOST_BUNDLES:
                every = [edge for edges in bundles.values() for edge in edges]
                bundles = {frozenset[Tensor]().union(*bundles): every}
            for i, (tensors, edges) in enumerate(bundles.items()):
                tensor, *others = tensors
                is_own = not others and source not in self._collapsed
                label = f"{len(tensors):,} tensors" if others else self._edge_label(tensor)
                for edge in edges:
                    edge.output = tensor.value_index if is_own else _FIRST_BUNDLE - i
                    edge.label = label

    def _add_edge(self, source: Box, target: Box, uses: list[_Use]) -> Edge:
        first = uses[0]
        edge = Edge(source, target, control=first.tensor is None)
        edge.is_back_edge = all(is_back_edge(use.producer, use.consumer) for use in uses)
        is_internal = self._roles[source] is Role.INTERNAL, self._roles[target] is Role.INTERNAL
        if edge.control:
            edge.weight, edge.color = scene.CONTROL_WEIGHT, style.CONTROL_COLOR
        elif is_internal[0] != is_internal[1]:
            edge.weight, edge.color = scene.SIDE_WEIGHT * 0.75, style.INTERNAL_COLOR
        else:
            is_side = all(self._index.is_parameter(use.producer) for use in uses)
            edge.weight = scene.SIDE_WEIGHT if is_side else scene.MAIN_WEIGHT
            edge.color = style.INTERNAL_COLOR if is_internal[0] else style.DATA_COLOR
        if edge.control:
            edge.properties["input"] = "control"
        elif target not in self._collapsed:
            ports = [str(use.position) for use in uses]
            edge.properties["input"] = ",".join(ports)
            if len(first.consumer.inputs) > 1:
                edge.port = ",".join(ports) if len(ports) <= 3 else f"{ports[0]}…{ports[-1]}"
        self.scene.edges.append(edge)
        return edge

    def _add_legend(self) -> None:
        present = {*self._roles.values(), *([Role.MIXED] if self._collapsed else [])}
        entries = {name: look for role, (name, look) in style.ROLES.items() if role in present}
        if self._overlay.colors:
            plain = style.LOOKS[Role.COMPUTATION]
            entries = {name: self._overlay.recolored(plain, name) for name in self._overlay.colors}
        if entries:
            legend = self.scene.legend = Group(None, "Legend", style.LEGEND_LOOK)
            for name, look in entries.items():
                Box(legend, name, "", look).properties["legend"] = name
