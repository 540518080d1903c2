"""Making the variables that a graph writes into inputs and outputs.

This is conversion to SSA form for straight-line code: each write computes a new value, and each
read takes that of the last write that it depends on.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NoReturn

from tensorgraph.builder import build
from tensorgraph.builder.scopes import name_scope
from tensorgraph.errors import GraphError
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.call_graph import is_call
from tensorgraph.graph.context import Context, using
from tensorgraph.graph.handles import takes_ref
from tensorgraph.graph.op_types import LOOPS, VARIABLE_OPS
from tensorgraph.graph.traversal import all_operations, descendants, topological_order
from tensorgraph.graph.variables import declared, sharing, variable_ops
from tensorgraph.model.signature import Signature
from tensorgraph.registry.traits import traits
from tensorgraph.rewrite.control_dependence import ControlDependence
from tensorgraph.rewrite.edits import forward, free_name
from tensorgraph.transforms.variables_to_constants import holders, only_reads
from tensorgraph.values import dtypes

STRAIGHT_LINE_ONLY = (
    "State is exposed only for assignments and scatters outside branches and loops. "
    "Compute the new value there, and assign it afterwards."
)
_WRITE = re.compile(
    r"(?:Resource)?(Assign|ScatterNd|Scatter|StridedSliceAssign)"
    r"(Update|Add|Sub|Mul|Div|Min|Max|)(?:VariableOp)?"
)
_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


class State:
    """A written variable. Its node becomes the placeholder of its value before the run."""

    def __init__(self, nodes: list[Operation], writes: list[Operation]) -> None:
        self.op, self.writes = nodes[0], writes
        self.nodes = nodes
        """All that stand for the variable, by a shared name."""
        self.values = [self.op.output()]
        """At the start, and after each write."""
        self.is_ref = self.op.type != "VarHandleOp"
        self._type, (dtype, shape) = self.op.type, declared(self.op)
        self.attrs = {"dtype": dtype, "shape": shape}
        self._after = [descendants(op.users()) for op in writes]
        for later, write, after in zip(writes[1:], writes, self._after):
            if later not in after:
                self.refuse(
                    f"nothing orders its writes {write.name!r} and {later.name!r}. "
                    "Give one a control input on the other."
                )

    def version(self, op: Operation) -> int:
        """How many writes `op` comes after."""
        return sum(op in after for after in self._after)

    def variable_for(self, op: Operation) -> Tensor:
        """A variable whose input is the value that `op` sees, for `replace_variables` to remove."""
        graph, value = op.graph, self.values[self.version(op)]
        name = free_name(graph, f"{self.op.name}/value")
        return graph.add(self._type, [value], self.attrs, name=name).output()

    def refuse(self, reason: str) -> NoReturn:
        raise GraphError(f"Cannot expose the variable {self.op.name!r}, as {reason}")


def expose_writes(graph: Graph, outputs: Iterable[Tensor | Operation]) -> list[State]:
    """In place: replace each write by the computation of the new value."""
    order = topological_order(graph)
    states = _written(graph, order)
    aliases, uses = _uses(order, states)
    for tensor in (t for t in outputs if isinstance(t, Tensor) and t in aliases):
        state = aliases[tensor]
        if state.version(tensor.op) + (tensor.op in state.writes) < len(state.writes):
            state.refuse(f"the output {tensor.name!r} shares its memory, which is written later.")
    for state in states:
        graph.update(state.op, type="Placeholder", inputs=[], attrs=state.attrs)
        for other in state.nodes[1:]:
            graph.update(
                other, type="Identity", inputs=state.values, attrs={"T": state.attrs["dtype"]}
            )
    for op, taken in uses.items():
        inputs = list(op.inputs)
        for index, state in taken.items():
            is_value = state.is_ref and not takes_ref(op, index)
            if is_value or (index == 0 and op in state.writes):
                inputs[index] = state.values[state.version(op)]
            else:
                inputs[index] = state.variable_for(op)
        if 0 in taken and op in (state := taken[0]).writes:
            with using(Context(graph)), name_scope(f"{op.name}/"):
                state.values.append(_new_value(op, *inputs))
            forward(op, state.values[-1:] * state.is_ref)
        else:
            graph.update(op, inputs=inputs)
    return states


def _written(graph: Graph, order: list[Operation]) -> list[State]:
    groups: dict[object, list[Operation]] = {}
    for op in variable_ops(graph):
        groups.setdefault(sharing(op) or op, []).append(op)
    users, position = holders(graph, variable_ops(graph)), {op: n for n, op in enumerate(order)}
    inner = {
        sharing(op) for op in all_operations(graph) if op.type in VARIABLE_OPS and op not in graph
    }
    dependence, states = ControlDependence(graph), []
    for key, nodes in groups.items():
        found = {op for node in nodes for op in users[node] if _WRITE.fullmatch(op.type)}
        if not found:
            continue
        states.append(state := State(nodes, sorted(found, key=position.__getitem__)))
        if key in inner:
            state.refuse("a function has a node of its own for it.")
        for op in state.writes:
            if not dependence.runs_with(op, state.op):
                state.refuse(f"{op.name!r} writes it in a branch or a loop. {STRAIGHT_LINE_ONLY}")
    return states


def _uses(
    order: list[Operation], states: list[State]
) -> tuple[dict[Tensor, State], dict[Operation, dict[int, State]]]:
    """The tensors that stand for each variable, and the inputs at which ops take those.

    An `Identity` of a ref is one of them, as it shares the memory that a write changes.
    """
    aliases = {op.output(): state for state in states for op in state.nodes}
    uses = {}
    for op in order:
        if taken := {i: aliases[t] for i, t in enumerate(op.inputs) if t in aliases}:
            uses[op] = taken
        for index, state in taken.items():
            is_write = index == 0 and op in state.writes
            if (
                traits(op.type).passes_input
                or op.type == "RefIdentity"
                or (is_write and state.is_ref)
            ):
                aliases[op.output(index)] = state
            elif is_write or only_reads(op) or (state.is_ref and not takes_ref(op, index)):
                continue
            elif op.type in LOOPS:
                aliases[op.output(index)] = state
            elif not is_call(op) or any(
                t.dtype is dtypes.resource and t.consumers() for t in op.outputs
            ):
                state.refuse(f"{op.type} {op.name!r} takes it. {STRAIGHT_LINE_ONLY}")
    return aliases, uses


def _new_value(write: Operation, old: Tensor, *operands: Tensor) -> Tensor:
    match = _WRITE.fullmatch(write.type)
    assert match is not None
    kind, how = match.groups()
    if kind == "Assign":
        return build({"": "Identity", "Add": "AddV2"}.get(how, how), *[old] * bool(how), *operands)
    if kind == "StridedSliceAssign":
        masks = {name: write.get_attr(name) for name in _MASKS}
        return build("TensorStridedSliceUpdate", old, *operands, **masks)
    indices, updates = operands
    if kind == "Scatter":
        # One scalar may stand for all the updates.
        updates = build("BroadcastTo", updates, build("Shape", build("GatherV2", old, indices, 0)))
        if how in ("Mul", "Div"):
            rows = build("GatherV2", build("Shape", old), 0, 0)
            return build(how, old, build("UnsortedSegmentProd", updates, indices, rows))
        indices = build("ExpandDims", indices, -1)
    return build(f"TensorScatter{how}", old, indices, updates)


def with_state(signature: Signature, states: list[State]) -> Signature:
    """With the input `v` and the output `v_next` for each variable `v`."""
    inputs, outputs = dict(signature.inputs), dict(signature.outputs)
    for state in states:
        name, first = state.op.name, state.values[0]
        if inputs.setdefault(name, first) is not first or f"{name}_next" in outputs:
            state.refuse(
                f"the signature has the key {name!r} or '{name}_next'. Rename the variable."
            )
        outputs[f"{name}_next"] = state.values[-1]
    return signature._replace(inputs=inputs, outputs=outputs)
