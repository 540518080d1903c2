"""Replacing calls by the bodies of their functions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from tensorgraph.errors import GraphError, LimitError
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.call_graph import callee, instantiated
from tensorgraph.graph.devices import merge_devices
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.op_types import ENTERS
from tensorgraph.graph.traversal import called_functions, topological_order
from tensorgraph.registry.schema import with_defaults
from tensorgraph.rewrite.calls import differentiated_functions, loose_writes
from tensorgraph.rewrite.control_dependence import Flow
from tensorgraph.rewrite.edits import (
    Report,
    add_identity,
    copy_of,
    copy_operations,
    forward,
    free_name,
    fresh_name,
    prune_functions,
    twin_of,
)
from tensorgraph.values.attrs import STORED_SHAPES, Attrs

# Calls within calls can double the size at each level. No file could hold more than this.
_MOST_INLINED = 20_000_000


@collector_paused()
def inline_functions(graph: Graph, *, report: Report = None) -> Graph:
    """Replace each call by the function's body, also in branches and loops.

    A call's node stays as an identity, so its outputs keep their names. Unused functions go.
    """
    graph = copy_of(graph)
    count = inline_everywhere(graph, report)
    if report and count:
        report(f"Calls inlined: {count:,}")
    return graph


def inline_everywhere(graph: Graph, report: Report = None) -> int:
    """In place: inline in the graph and in the functions that it still needs, and drop the rest."""
    bodies, seen, count = [graph], differentiated_functions(graph), 0
    inliner = _Inliner(Effects(), report)
    for body in bodies:
        count += inliner.run(body, body)
        for function in (function for op in body for function in called_functions(op)):
            if function not in seen:
                seen.add(function)
                bodies.append(function.graph)
    prune_functions(graph)
    return count


def inline_calls(graph: Graph, ops: Iterable[Operation], effects: Effects) -> None:
    """In place: inline these calls of one graph or body, and the calls within them."""
    _Inliner(effects, None).run(graph, ops)


def _callees(ops: Iterable[Operation]) -> Counter[Function]:
    return Counter(found[0] for found in map(callee, ops) if found)


class _Inliner:
    def __init__(self, effects: Effects, report: Report) -> None:
        self._report = report
        self._effects = effects
        self._sizes: dict[Function, float] = {}
        self._frames: set[bytes] = set()

    def run(self, graph: Graph, ops: Iterable[Operation]) -> int:
        calls = [op for op in ops if callee(op)]
        if not calls:
            return 0
        self._check_size(calls)
        self._frames.update(op.attrs.get("frame_name") for op in graph if op.type in ENTERS)
        flow = Flow(graph, self._effects)
        count = 0
        for call in calls:
            found = callee(call)
            assert found is not None
            obstacle = self._obstacle(call, found[0])
            if obstacle is None:
                calls += filter(callee, self._inline(flow, call, *found))
                count += 1
            elif self._report:
                self._report(f"Not inlined: {call.name!r}, as {obstacle}")
        if count:
            graph.reorder(topological_order(graph))
        return count

    def _check_size(self, calls: list[Operation]) -> None:
        """Find each function's size once inlined, which is infinite if it leads to a recursion."""
        sizes, outermost = self._sizes, _callees(calls)
        stack = [(function, False) for function in outermost]
        while stack:
            function, is_ready = stack.pop()
            if is_ready:
                inner = sum(sizes[f] * times for f, times in _callees(function.graph).items())
                sizes[function] = len(function.graph) + inner
            elif function not in sizes:
                sizes[function] = float("inf")
                stack += [(function, True), *((f, False) for f in _callees(function.graph))]
                continue
            if _MOST_INLINED < sizes[function] < float("inf"):
                raise LimitError(
                    f"Inlining {function.name!r} would give more than {_MOST_INLINED:,} operations."
                )

    def _obstacle(self, call: Operation, function: Function) -> str | None:
        body = function.graph
        if function not in self._sizes:
            return f"{function.name!r} is given as an attr of another call"
        if self._sizes[function] == float("inf"):
            return f"{function.name!r} leads to a recursion"
        counts = len(call.inputs), len(call.resolved.dtypes or ())
        if counts != (len(function.inputs), len(function.outputs)):
            return f"it does not fit the signature of {function.name!r}"
        if len({op.name for op in body}) < len(body):
            return f"{function.name!r} has two nodes of one name"
        for op in body:
            if any(other.is_missing for other in op.dependencies()):
                return f"{op.name!r} in {function.name!r} has a dangling input"
            for tensor in op.inputs:
                if not _has_position(tensor, call.graph):
                    return f"the outputs of {tensor.op.type!r} are unknown. See `register_ops`"
        if call.type == function.name and loose_writes(function, self._effects):
            return f"{function.name!r} has a write that none of its results waits for"
        must_compile = call.attrs.get("_XlaMustCompile") or function.attrs.get("_XlaMustCompile")
        if must_compile and any(op.type.startswith("Xla") for op in body):
            return f"{function.name!r} runs only when compiled by XLA"
        return None

    def _inline(
        self, flow: Flow, call: Operation, function: Function, given: Attrs
    ) -> list[Operation]:
        graph, ops = call.graph, function.operations
        gate, arguments = _enter(flow, call, function)
        values, frames = with_defaults(function.schema, given), dict[bytes, bytes]()
        names = {op.name: graph.unique_name(f"{call.name}/{op.name}") for op in ops}

        def attrs_of(op: Operation) -> Attrs:
            attrs = instantiated(op.attrs, values)
            if op.type in ENTERS:
                frame = attrs.get("frame_name", b"")
                if frame not in frames:
                    frames[frame] = fresh_name(call.name.encode() + b"/" + frame, self._frames)
                return attrs.updated({"frame_name": frames[frame]})
            if attrs.get("use_node_name_sharing") and not attrs.get("shared_name"):
                return attrs.updated({"shared_name": op.name})
            return attrs

        # Waiting for an argument is waiting for the call to start.
        controls = {tensor.op: gate for tensor in function.inputs}
        twins = copy_operations(ops, graph, names, arguments, controls, attrs_of)
        for op, twin in twins.items():
            if gate and not twin.dependencies():
                graph.update(twin, control_inputs=gate)
            if call.device:
                with suppress(GraphError):
                    graph.set_device(twin, merge_devices(call.device, op.device))
        results = [twin_of(tensor, twins, arguments) for tensor in function.outputs]
        waits = [twins[op] for op in function.control_outputs if op in twins]
        forward(call, results, [*gate, *waits])
        flow.trace(topological_order(twins.values()))
        return list(twins.values())


def _enter(
    flow: Flow, call: Operation, function: Function
) -> tuple[list[Operation], dict[Tensor, Tensor]]:
    """The operation, if any, that the body must wait for; and what stands for each argument.

    A call starts only once all its inputs are there, and not at all if one of them is dead.
    """
    graph, gate = call.graph, []
    has_effects = flow.effects.any(call)
    waited_for = {other for op in function.graph for other in op.control_inputs}
    awaited = [
        tensor
        for argument, tensor in zip(function.inputs, call.inputs)
        if has_effects
        or flow.is_guarded(tensor)
        or argument.op in waited_for
        or not argument.op.users()
    ]
    if waits := [*call.control_inputs, *flow.waits(awaited)]:
        name = free_name(graph, f"{call.name}/start")
        gate = [graph.add("NoOp", name=name, device=call.device, control_inputs=waits)]
        flow.trace(gate)
    arguments = {}
    for argument, tensor in zip(function.inputs, call.inputs):
        if argument.op.users() and (gate or tensor.is_ref):
            tensor = add_identity(tensor, f"{call.name}/{argument.op.name}", gate).output()
            flow.trace([tensor.op])
        arguments[argument] = tensor
    return gate, arguments


def _has_position(tensor: Tensor, target: Graph) -> bool:
    """A function names an op's outputs, where a graph numbers them. Only a signature has both."""
    declared = tensor.op.resolved.dtypes
    if declared is not None:
        return tensor.value_index < len(declared)
    return target.function is None and len(tensor.op.attrs.get(STORED_SHAPES, ())) == 1
