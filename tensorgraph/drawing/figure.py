"""Making the boxes, groups and edges for a tree of scopes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from tensorgraph.analysis.roles import Role
from tensorgraph.drawing import labels, style
from tensorgraph.drawing.formula import to_math
from tensorgraph.drawing.overlays import Overlay
from tensorgraph.drawing.scope_roles import RoleIndex
from tensorgraph.drawing.scope_tree import Scope
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.traversal import called_functions, is_back_edge
from tensorgraph.layout import scene
from tensorgraph.layout.scene import Box, Edge, Group, Item, Scene
from tensorgraph.layout.text import printable, shortened
from tensorgraph.values.arrays import Array

_FORMULA_DEPTH = 3
_LONGEST_FORMULA = 240
_MOST_ARROWS = 8  # Into a collapsed scope; with more, those from parameters become one.
_MOST_BUNDLES = 3  # Out of a collapsed scope; more become one.
_MOST_VARIABLE_EDGES = 2  # Into one internal box of an overview; more are left out.
# The `output` of an edge that is no one output of its box. Further bundles count downward.
_TO_INTERNAL, _FIRST_BUNDLE = -1, -2


class _Use(NamedTuple):
    """One input of an operation. A control input has no tensor."""

    producer: Operation
    tensor: Tensor | None
    consumer: Operation
    position: int


def _frameless() -> Group:
    """The root of a scene."""
    return Group(None, "", style.SCOPE_LOOKS[1])


class Figure:
    """A scene, and which of its parts stands for each operation, input and scope.

    If it is `nested`, each closed scope is a folder with contents. `nest` prepares a tree for that.
    """

    def __init__(
        self,
        root: Scope,
        roles: RoleIndex,
        values: Mapping[Tensor, Array] | None = None,
        overlay: Overlay | None = None,
        highlights: Collection[Operation] = (),
        *,
        is_overview: bool = False,
        nested: bool = False,
        with_attrs: bool = True,
    ) -> None:
        self._index = roles
        self._values = values or {}
        self._overlay = overlay or Overlay()
        self._highlights = highlights
        self._is_overview = is_overview
        self._is_nested = nested
        self._with_attrs = with_attrs
        self._roles: dict[Box, Role] = {}
        self._collapsed: set[Box] = set()
        self._output_count = cache(lambda op: len(op.outputs))
        self._label = cache(self._tensor_text)
        self._groups = {root: _frameless()}
        self.scene = Scene(self._groups[root])
        # The folders around each group, outermost first; for an operation, then its own box.
        self._folders: dict[Scope, tuple[Box, ...]] = {root: ()}
        self._paths: dict[Operation, tuple[Box, ...]] = {}
        self._scenes: dict[Box, Scene] = {}
        self.items: dict[Scope, Item] = {}
        self.boxes: dict[Operation, Box] = {}
        """The innermost box that stands for each operation."""
        self.edges: dict[tuple[Operation, int], Edge] = {}
        """Between those boxes, by consumer and position. Control inputs follow the others."""
        scopes = [root]
        for scope in scopes:
            for member in scope.members:
                if isinstance(member, Operation):
                    self._add_op(member, scope)
                elif member.is_open:
                    self._add_group(member, scope)
                    scopes.append(member)
                else:
                    self._add_collapsed(member, scope)
                    scopes += [member] if nested else []
        self._add_edges()
        self._add_legend()

    def _add_box(
        self, scope: Scope, title: str, lines: list[str], role: Role, ops: Sequence[Operation]
    ) -> Box:
        name = self._overlay.class_of(ops)
        look = style.LOOKS[role]
        look = look if name is None else self._overlay.recolored(look, name)
        caption = "\n".join(filter(None, [*lines, self._overlay.note(ops)]))
        box = Box(self._groups[scope], title, caption, look)
        folders = self._folders[scope]
        self._scenes[box] = (folders and folders[-1].contents) or self.scene
        self._roles[box], box.subjects = role, ops
        path = (*folders, box)
        for op in ops:
            self.boxes[op], self._paths[op] = box, path
        return box

    def _op_text(self, op: Operation, scope: Scope) -> tuple[str, list[str]]:
        """The title and the lines of the caption."""
        name, value = labels.op_caption(op, scope), labels.constant_text(op)
        lines = [f"{name} = {value}".lstrip() if value else name]
        called = [function for function in called_functions(op) if function.name != op.type]
        lines += [f"→ {labels.title_text(function.name)}" for function in called[:3]]
        # What no edge carries is shown in the box.
        if self._index.role(op) is Role.OUTPUT and op.type != "_Retval" and not op.users():
            lines.append(self._label(op.output()))
        elif self._values and op.output() in self._values and not op.output().consumers():
            lines.append(labels.value_text(self._values[op.output()]))
        return labels.op_title(op), lines

    def _add_op(self, op: Operation, scope: Scope) -> None:
        box = self._add_box(scope, *self._op_text(op, scope), self._index.role(op), (op,))
        if op in self._highlights:
            box.look = box.look._replace(border_width=3)
        box.properties.update(
            name=printable(op.name),
            op=printable(op.type),
            device=printable(op.device),
            formula=shortened(to_math(op.output(), _FORMULA_DEPTH), _LONGEST_FORMULA),
        )
        if self._with_attrs:
            box.properties.update(labels.attr_texts(op))

    def _add_group(self, scope: Scope, parent: Scope) -> None:
        outer, ops = self._groups[parent], scope.operations()
        look = style.FUNCTION_LOOK if scope.function else style.SCOPE_LOOKS[outer.depth % 2]
        title = ("function " if scope.function else "") + labels.title_text(scope.title)
        note = self._overlay.note(ops)
        group = Group(outer, f"{title} · {note}" if note else title, look)
        group.properties["scope"], group.subjects = printable(scope.path) or "/", ops
        self.items[scope] = self._groups[scope] = group
        self._folders[scope] = self._folders[parent]

    def _add_collapsed(self, scope: Scope, parent: Scope) -> None:
        ops = scope.operations()
        count = f"{'function, ' if scope.function else ''}{len(ops):,} op{'s' * (len(ops) != 1)}"
        title, lines = labels.title_text(scope.title), [count]
        if scope.op:
            title, lines = self._op_text(scope.op, parent)
        box = self.items[scope] = self._add_box(parent, title, lines, self._index.role(scope), ops)
        box.look = box.look._replace(border_width=3 if scope.op in self._highlights else 2)
        counts = Counter(op.type for op in ops).most_common(8)
        box.properties.update(
            scope=printable(scope.path or scope.title),
            contents=printable(", ".join(f"{count} {op_type}" for op_type, count in counts)),
        )
        self._collapsed.add(box)
        if self._is_nested:
            self._groups[scope] = _frameless()
            self._folders[scope] = (*self._folders[parent], box)
            box.contents = Scene(self._groups[scope])

    def _tensor_text(self, tensor: Tensor) -> str:
        if tensor not in self._values:
            return labels.type_text(tensor)
        value = self._values[tensor]
        return f"{labels.type_text(tensor, value.shape)}\n{labels.value_text(value)}"

    def _edge_label(self, tensor: Tensor, source: Box) -> str:
        """With the output's number, as in `split:1`, if the box that it leaves has several."""
        is_one_of_several = tensor.value_index or self._output_count(tensor.op) > 1
        is_numbered = is_one_of_several and source not in self._collapsed
        return (
            f":{tensor.value_index} {self._label(tensor)}" if is_numbered else self._label(tensor)
        )

    def _add_edges(self) -> None:
        merged: dict[tuple[Box, Box], list[_Use]] = defaultdict(list)
        for op, inward in self._paths.items():
            uses = [(t.op, t) for t in op.inputs] + [(other, None) for other in op.control_inputs]
            for index, (producer, tensor) in enumerate(uses):
                # The edge is drawn at the level where the paths to its ends part.
                for source, target in zip(self._paths.get(producer, ()), inward):
                    if source is not target:
                        break
                else:
                    if producer is not op:
                        continue
                use = _Use(producer, tensor, op, index)
                if source in self._collapsed or target in self._collapsed:
                    if source is not target and not self._is_hidden_constant(producer, source):
                        merged[source, target].append(use)
                    continue
                edge = self.edges[op, index] = self._add_edge(source, target, [use])
                if tensor is not None:
                    edge.output, edge.label = tensor.value_index, self._edge_label(tensor, source)
        self._drop_hub_edges(merged)
        self._add_merged_edges(merged)

    def _is_in_overview(self, box: Box) -> bool:
        return self._is_overview and self._scenes[box] is self.scene

    def _is_hidden_constant(self, op: Operation, box: Box) -> bool:
        """In an overview, a constant inside a closed scope gives that scope no edge."""
        is_inside = box in self._collapsed and self._roles[box] is not Role.CONSTANT
        return self._is_in_overview(box) and is_inside and self._index.is_constant(op)

    def _drop_hub_edges(self, merged: dict[tuple[Box, Box], list[_Use]]) -> None:
        """Drop the edges from every variable to a saver or optimizer: they cross the model."""
        hubs: dict[Box, list[Box]] = defaultdict(list)
        for source, target in merged:
            roles = self._roles[source], self._roles[target]
            if roles == (Role.VARIABLE, Role.INTERNAL) and self._is_in_overview(target):
                hubs[target].append(source)
        focused = {box for op in self._highlights for box in self._paths.get(op, ())}
        for hub, sources in hubs.items():
            if len(sources) > _MOST_VARIABLE_EDGES and hub not in focused:
                hub.caption += "\nuses variables"
                for source in sources:
                    del merged[source, hub]

    def _add_merged_edges(self, merged: dict[tuple[Box, Box], list[_Use]]) -> None:
        """One edge for all uses between two boxes, of which at least one is collapsed."""
        outgoing: dict[Box, dict[frozenset[Tensor], list[Edge]]] = defaultdict(dict)
        fan_in = Counter(target for _, target in merged)
        fed = {edge.target for edge in self.edges.values() if not edge.control}
        data = {ends: [u for u in uses if u.tensor is not None] for ends, uses in merged.items()}
        fed |= {target for (_, target), uses in data.items() if uses}
        added: dict[Edge, list[_Use]] = {}
        for (source, target), uses in data.items():
            if self._is_in_overview(target) and target in fed and not uses:
                continue
            edge = self._add_edge(source, target, uses or merged[source, target])
            added[edge] = merged[source, target]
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
        if self._is_nested:
            for edge, uses in added.items():
                self._add_members(edge, uses)

    def _add_members(self, edge: Edge, uses: list[_Use]) -> None:
        """The edges between operations that a merged edge stands for. They share its path."""
        members = edge.members = []
        for producer, tensor, consumer, position in uses:
            member = Edge(self.boxes[producer], self.boxes[consumer], tensor is None)
            member.color = edge.color
            member.properties["input"] = "control" if tensor is None else str(position)
            # A label that counts tensors would be wrong once the folder is open.
            if tensor is not None and edge.label.endswith(self._label(tensor)):
                member.label = edge.label
            member.port = edge.port if len(uses) == 1 else ""
            members.append(self.edges.setdefault((consumer, position), member))

    def _label_bundles(self, outgoing: dict[Box, dict[frozenset[Tensor], list[Edge]]]) -> None:
        """Edges that carry the same tensors out of a box form a bundle, with one label."""
        for source, bundles in outgoing.items():
            if source in self._collapsed and len(bundles) > _MOST_BUNDLES:
                every = [edge for edges in bundles.values() for edge in edges]
                bundles = {frozenset[Tensor]().union(*bundles): every}
            for i, (tensors, edges) in enumerate(bundles.items()):
                tensor, *others = tensors
                is_own = not others and source not in self._collapsed
                label = f"{len(tensors):,} tensors" if others else self._edge_label(tensor, source)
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
        self._scenes[source].edges.append(edge)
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
