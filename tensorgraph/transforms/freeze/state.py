"""Making the variables that a graph writes into inputs and outputs.

This is conversion to SSA form: each write computes a new value, and each read takes that of the
last write that it depends on. A branch that writes gains a result, and a loop carries the value.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import NoReturn

from tensorgraph.builder import build
from tensorgraph.builder.scopes import name_scope
from tensorgraph.errors import GraphError
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.call_graph import is_call, redirect_calls, runs_functions
from tensorgraph.graph.context import Context, using
from tensorgraph.graph.handles import source_of, takes_ref
from tensorgraph.graph.op_types import BRANCHES, LOOPS, VARIABLE_OPS
from tensorgraph.graph.traversal import (
    all_operations,
    ancestors,
    called_functions,
    descendants,
    reachable,
    topological_order,
)
from tensorgraph.graph.variable_writes import WRITE, Writes
from tensorgraph.graph.variables import declared, sharing, variable_ops
from tensorgraph.model.signature import Signature, producers
from tensorgraph.registry.traits import traits
from tensorgraph.rewrite.control_dependence import ControlDependence
from tensorgraph.rewrite.edits import add_constant, forward, free_name
from tensorgraph.rewrite.specialization import Specializer
from tensorgraph.transforms.variables_to_constants import STALE_ATTRS, holders, only_reads
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import Attrs
from tensorgraph.values.facts import TensorType
from tensorgraph.values.tensor_shape import TensorShape

WHAT_IS_EXPOSED = "Only assignments and scatters are exposed, outside v1 branches and loops."
_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


class State:
    """A written variable within one graph or body, and the values that it has there."""

    def __init__(self, nodes: list[Operation], outer: State | None = None) -> None:
        self.op, self.nodes = nodes[0], nodes
        """The variable's nodes, which share a name; or in a body, its argument."""
        self.name: str = outer.name if outer else self.op.name
        self._type: str = outer._type if outer else self.op.type
        dtype, shape = (outer.dtype, outer.shape) if outer else declared(self.op)
        self.dtype: dtypes.DType = dtype
        self.shape: TensorShape = shape
        self.is_ref = self._type != "VarHandleOp"
        self.values = [self.op.output()]
        """At the start, and after each write."""
        self.writes: list[Operation] = []
        self._after: list[dict[Operation, None]] = []

    def add_write(self, op: Operation) -> None:
        if self.writes and op not in self._after[-1]:
            self.refuse(
                f"nothing orders its writes {self.writes[-1].name!r} and {op.name!r}. "
                "Give one a control input on the other."
            )
        self.writes.append(op)
        self._after.append(descendants(op.users()))

    def version(self, op: Operation) -> int:
        """How many writes `op` comes after."""
        return sum(op in after for after in self._after)

    def variable_for(self, op: Operation) -> Tensor:
        """A variable whose input is the value that `op` sees, for `replace_variables` to remove."""
        graph, value = op.graph, self.values[self.version(op)]
        name, attrs = (
            free_name(graph, f"{self.op.name}/value"),
            {"dtype": self.dtype, "shape": self.shape},
        )
        return graph.add(self._type, [value], attrs, name=name).output()

    def refuse(self, reason: str) -> NoReturn:
        raise GraphError(f"Cannot expose the variable {self.name!r}, as {reason}")


def expose_writes(graph: Graph, outputs: Iterable[Tensor | Operation]) -> list[State]:
    """In place: compute each write's new value, and make placeholders of the written variables."""
    groups: dict[object, list[Operation]] = {}
    for op in variable_ops(graph):
        groups.setdefault(sharing(op) or op, []).append(op)
    converter, states = _Converter(), [State(nodes) for nodes in groups.values()]
    converter.find_writes(graph, states)
    states = [state for state in states if state.writes]
    inner = (op for op in all_operations(graph) if op.type in VARIABLE_OPS and op not in graph)
    shared = set(map(sharing, inner)) - {()}
    aliases, uses = _uses(graph, states)
    for tensor in (t for t in outputs if isinstance(t, Tensor) and t in aliases):
        state = aliases[tensor]
        if state.version(tensor.op) + (tensor.op in state.writes) < len(state.writes):
            state.refuse(f"the output {tensor.name!r} shares its memory, which is written later.")
    for state in states:
        if sharing(state.op) in shared:
            state.refuse("a function has a node of its own for it.")
        attrs = {"dtype": state.dtype, "shape": state.shape}
        graph.update(state.op, type="Placeholder", inputs=[], attrs=attrs)
        for other in state.nodes[1:]:
            graph.update(other, type="Identity", inputs=state.values, attrs={"T": state.dtype})
    converter.convert(graph, uses)
    return states


class _Converter:
    def __init__(self) -> None:
        self._specializer = Specializer("_stateless")
        self._writes = Writes(lambda op: op.type in BRANCHES | LOOPS and runs_functions(op))

    def find_writes(self, graph: Graph, states: list[State]) -> None:
        users = holders(graph, (op for state in states for op in state.nodes))
        dependence = ControlDependence(graph)
        position = {op: number for number, op in enumerate(topological_order(graph))}
        for state in states:
            found = {op for node in state.nodes for op in users[node] if self._writes(op, node)}
            for op in sorted(found, key=position.__getitem__):
                if not dependence.runs_with(op, state.op):
                    state.refuse(f"{op.name!r} writes it in a v1 branch or loop. {WHAT_IS_EXPOSED}")
                state.add_write(op)

    def convert(self, graph: Graph, uses: Mapping[Operation, Mapping[int, State]]) -> None:
        """Give each use its value, in topological order."""
        for op, taken in uses.items():
            written = {i: s for i, s in taken.items() if op in s.writes and (is_call(op) or not i)}
            inputs = list(op.inputs)
            for index, state in taken.items():
                is_value = index in written or (state.is_ref and not takes_ref(op, index))
                inputs[index] = (
                    state.values[state.version(op)] if is_value else state.variable_for(op)
                )
            if not written:
                graph.update(op, inputs=inputs)
            elif is_call(op):
                self._convert_call(op, inputs, written)
            else:
                with using(Context(graph)), name_scope(f"{op.name}/"):
                    written[0].values.append(_new_value(op, *inputs))
                forward(op, written[0].values[-1:] * written[0].is_ref)

    def _convert_call(self, op: Operation, inputs: list[Tensor], written: dict[int, State]) -> None:
        is_loop = op.type in LOOPS
        given = {index - (not is_loop): state for index, state in written.items()}
        states = list(given.values())
        if twice := [state for state in states if states.count(state) > 1]:
            twice[0].refuse(f"{op.type} {op.name!r} takes it twice.")
        key = is_loop, tuple((index, s.dtype, s.shape.dims) for index, s in given.items())
        names = {}
        for function in called_functions(op):
            is_test = is_loop and function.name == op.get_attr("cond").name
            edit = partial(self._convert_body, given, is_loop, is_test)
            names[function.name] = self._specializer.get(function, key, edit).name
        taken = list(op.get_attr("T" if is_loop else "Tin"))
        for index, state in given.items():
            taken[index] = state.dtype
        changes, results = {"T": taken}, list(given)
        if not is_loop:
            changes = {"Tin": taken, "Tout": [*op.get_attr("Tout"), *(s.dtype for s in states)]}
            results = list(range(len(op.outputs), len(changes["Tout"])))
        stale = (*STALE_ATTRS, "output_shapes")
        kept = {name: attr for name, attr in op.attrs.entries.items() if name not in stale}
        op.graph.update(op, inputs=inputs, attrs=Attrs.of({**kept, **changes}))
        redirect_calls(op, names)
        for index, state in zip(results, states):
            state.values.append(op.output(index))

    def _convert_body(
        self, given: Mapping[int, State], is_loop: bool, is_test: bool, function: Function
    ) -> bool:
        """Make a function take these arguments as values, and return their last values."""
        body, is_carried = function.graph, is_loop and not is_test
        states = {i: State([function.inputs[i].op], outer) for i, outer in given.items()}
        self.find_writes(body, list(states.values()))
        needed = ancestors(function.exits)
        for index, state in states.items():
            if state.writes and (is_test or state.writes[-1] not in needed):
                state.refuse(f"a loop's test, or an op that may not run, writes it in {function}.")
            if is_carried and source_of(function.outputs[index]) is not state.values[0]:
                state.refuse(f"{function} does not return it in its place.")
        # Meanwhile, so that returning a handle is no use of it.
        blanks = {index: add_constant(body, 0, "blank") for index in states if is_carried}
        for index, blank in blanks.items():
            function.set_output(index, blank)
        uses = _uses(body, list(states.values()))[1]
        for index, state in states.items():
            function.set_input(index, TensorType(state.dtype, state.shape.dims).fact())
        self.convert(body, uses)
        for index, state in states.items():
            if is_carried:
                function.set_output(index, state.values[-1])
            elif not is_loop:
                function.add_output(state.values[-1])
        body.remove([blank.op for blank in blanks.values()])
        return True


def _uses(
    graph: Graph, states: list[State]
) -> tuple[dict[Tensor, State], dict[Operation, dict[int, State]]]:
    """The tensors that stand for each variable, and the inputs at which ops take those.

    An `Identity` of a ref is one of them, as it shares the memory that a write changes.
    """
    aliases = {op.output(): state for state in states for op in state.nodes}
    uses = {}
    for op in topological_order(graph):
        if taken := {i: aliases[t] for i, t in enumerate(op.inputs) if t in aliases}:
            uses[op] = taken
        for index, state in taken.items():
            is_write = index == 0 and op in state.writes and not is_call(op)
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
                state.refuse(f"{op.type} {op.name!r} takes it. {WHAT_IS_EXPOSED}")
    return aliases, uses


def _new_value(write: Operation, old: Tensor, *operands: Tensor) -> Tensor:
    match = WRITE.fullmatch(write.type)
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


def used_by(signature: Signature, states: list[State]) -> list[State]:
    """Those that the outputs read or write, or that the next value of such a one needs."""
    following = {op: [s.values[-1].op] for s in states for op in (s.op, *s.writes)}
    needed = reachable(
        producers(signature.outputs), lambda op: [*op.dependencies(), *following.get(op, ())]
    )
    return [state for state in states if state.values[-1].op in needed]


def resized_states(graph: Graph, states: list[State]) -> dict[Tensor, TensorShape]:
    """The shape that each state must take, where its next value follows an input's new batch."""
    kept = (s for s in states if s.op in graph and s.values[-1].op in graph and s.shape.rank)
    return {
        state.values[0]: state.values[-1].shape[:1] + state.shape[1:]
        for state in kept
        if state.values[-1].shape.rank == state.shape.rank
    }


def with_state(signature: Signature, states: list[State]) -> Signature:
    """With the input `v` and the output `v_next` for each variable `v`."""
    inputs, outputs = dict(signature.inputs), dict(signature.outputs)
    for state in states:
        name, first = state.name, state.values[0]
        if inputs.setdefault(name, first) is not first or f"{name}_next" in outputs:
            state.refuse(
                f"the signature has the key {name!r} or '{name}_next'. Rename the variable."
            )
        outputs[f"{name}_next"] = state.values[-1]
    return signature._replace(inputs=inputs, outputs=outputs)
