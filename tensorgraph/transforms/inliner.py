"""Replacing calls by the bodies of their functions."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from tensorgraph.errors import GraphError, LimitError
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.call_graph import callee, instantiated
from tensorgraph.graph.clone import CloneMap, clone
from tensorgraph.graph.devices import merge_devices
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.op_types import ENTERS
from tensorgraph.graph.traversal import called_functions, needed_functions, topological_order
from tensorgraph.registry.schema import with_defaults
from tensorgraph.rewrite.calls import differentiated_functions, unordered_writes
from tensorgraph.rewrite.control_dependence import ControlDependence
from tensorgraph.rewrite.edits import add_identity, forward, free_name, reserve_name
from tensorgraph.rewrite.pass_manager import PassManager, Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.values.attrs import STORED_SHAPES, Attrs

# Calls within calls can double the size at each level. See docs/limits.md.
_MOST_ADDED = 1_000_000


@transform
def inline_functions(graph: Subject, *, report: Report = None) -> Subject:
    """Replace each call by the function's body, also in branches and loops.

    A call's node stays as an identity, so its outputs keep their names. Unused functions go.
    """
    manager = PassManager(graph, report)
    for obstacle in inline_everywhere(manager):
        manager.remark(obstacle)
    return manager.finish(graph)


def inline_everywhere(manager: PassManager) -> list[str]:
    """Inline in the graph and in the functions that it still needs. Returns what is in the way."""
    bodies, seen = [manager.graph], differentiated_functions(manager.graph)
    inliner = _Inliner(Effects())
    # Branches and loop bodies stay functions, and each grows by the calls in it.
    every = [manager.graph, *(function.graph for function in needed_functions(manager.graph))]
    staying = {f.graph for b in every for op in b if not callee(op) for f in called_functions(op)}
    inliner.check_size(op for body in (manager.graph, *staying) for op in body)
    for body in bodies:
        manager.changes["Calls inlined"] += inliner.run(body, body)
        for function in (function for op in body for function in called_functions(op)):
            if function not in seen:
                seen.add(function)
                bodies.append(function.graph)
    manager.prune_functions()
    return inliner.obstacles


def inline_calls(graph: Graph, ops: Iterable[Operation], effects: Effects) -> None:
    """In place: inline these calls of one graph or body, and the calls within them."""
    _Inliner(effects).run(graph, ops)


def _callees(ops: Iterable[Operation]) -> Counter[Function]:
    return Counter(found[0] for found in map(callee, ops) if found)


class _Inliner:
    def __init__(self, effects: Effects) -> None:
        self.obstacles: list[str] = []
        self._effects = effects
        self._sizes: dict[Function, float] = {}
        self._frames: set[bytes] = set()

    def run(self, graph: Graph, ops: Iterable[Operation]) -> int:
        calls = [op for op in ops if callee(op)]
        if not calls:
            return 0
        self.check_size(calls)
        self._frames.update(op.attrs.get("frame_name") for op in graph if op.type in ENTERS)
        dependence = ControlDependence(graph, self._effects)
        count = 0
        for call in calls:
            found = callee(call)
            assert found is not None
            obstacle = self._obstacle(call, found[0])
            if obstacle is None:
                calls += filter(callee, self._inline(dependence, call, *found))
                count += 1
            else:
                self.obstacles.append(f"Not inlined: {call.name!r}, as {obstacle}")
        if count:
            graph.reorder(topological_order(graph))
        return count

    def check_size(self, ops: Iterable[Operation]) -> None:
        """Find each function's size once inlined, which is infinite if it leads to a recursion."""
        sizes, outermost = self._sizes, _callees(ops)
        stack = [(function, False) for function in outermost]
        while stack:
            function, is_ready = stack.pop()
            if is_ready:
                inner = sum(sizes[f] * times for f, times in _callees(function.graph).items())
                size = len(function.graph) + inner
                sizes[function] = size if size == float("inf") else min(size, sys.maxsize)
            elif function not in sizes:
                sizes[function] = float("inf")
                stack += [(function, True), *((f, False) for f in _callees(function.graph))]
        added = {f: sizes[f] * times for f, times in outermost.items() if sizes[f] < float("inf")}
        if sum(added.values()) > _MOST_ADDED + sum(len(function.graph) for function in sizes):
            largest = max(added, key=added.__getitem__)
            raise LimitError(
                f"Inlining would add more than {_MOST_ADDED:,} operations, which is the limit. "
                f"Most come from {largest.name!r}. Extract a part that does not call it, or use "
                "transforms that keep calls, such as `fold_constants`."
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
        if call.type == function.name and unordered_writes(function, self._effects):
            return f"{function.name!r} has a write that none of its results waits for"
        must_compile = call.attrs.get("_XlaMustCompile") or function.attrs.get("_XlaMustCompile")
        if must_compile and any(op.type.startswith("Xla") for op in body):
            return f"{function.name!r} runs only when compiled by XLA"
        return None

    def _inline(
        self, dependence: ControlDependence, call: Operation, function: Function, given: Attrs
    ) -> list[Operation]:
        graph, ops = call.graph, function.operations
        gate, arguments = _enter(dependence, call, function)
        values, frames = with_defaults(function.schema, given), dict[bytes, bytes]()

        def scoped(op: Operation) -> str:
            return graph.unique_name(f"{call.name}/{op.name}")

        def attrs_of(op: Operation) -> Attrs:
            attrs = instantiated(op.attrs, values)
            if op.type in ENTERS:
                frame = attrs.get("frame_name", b"")
                if frame not in frames:
                    frames[frame] = reserve_name(call.name.encode() + b"/" + frame, self._frames)
                return attrs.updated({"frame_name": frames[frame]})
            if attrs.get("use_node_name_sharing") and not attrs.get("shared_name"):
                return attrs.updated({"shared_name": op.name})
            return attrs

        # A control edge from an argument is one from the start of the call.
        mapping = CloneMap(arguments, {tensor.op: gate for tensor in function.inputs})
        clones = clone(ops, graph, mapping, name=scoped, attrs=attrs_of).ops
        for op, new in clones.items():
            if gate and not new.dependencies():
                graph.update(new, control_inputs=gate)
            if call.device:
                with suppress(GraphError):
                    graph.set_device(new, merge_devices(call.device, op.device))
        controls = [clones[op] for op in function.control_outputs if op in clones]
        forward(call, [mapping[tensor] for tensor in function.outputs], [*gate, *controls])
        dependence.trace(topological_order(clones.values()))
        return list(clones.values())


def _enter(
    dependence: ControlDependence, call: Operation, function: Function
) -> tuple[list[Operation], dict[Tensor, Tensor]]:
    """The operation, if any, that the body must wait for; and what stands for each argument.

    A call starts only once all its inputs are there, and not at all if one of them is dead.
    """
    graph, gate = call.graph, []
    has_effects = dependence.effects.any(call)
    control_sources = {other for op in function.graph for other in op.control_inputs}
    ordering = [
        tensor
        for argument, tensor in zip(function.inputs, call.inputs)
        if has_effects
        or dependence.is_predicated(tensor)
        or argument.op in control_sources
        or not argument.op.users()
    ]
    if controls := [*call.control_inputs, *dependence.control_inputs_for(ordering)]:
        name = free_name(graph, f"{call.name}/start")
        gate = [graph.add("NoOp", name=name, device=call.device, control_inputs=controls)]
        dependence.trace(gate)
    arguments = {}
    for argument, tensor in zip(function.inputs, call.inputs):
        if argument.op.users() and (gate or tensor.is_ref):
            tensor = add_identity(tensor, f"{call.name}/{argument.op.name}", gate).output()
            dependence.trace([tensor.op])
        arguments[argument] = tensor
    return gate, arguments


def _has_position(tensor: Tensor, target: Graph) -> bool:
    """A function names an op's outputs, where a graph numbers them. Only a signature has both."""
    declared = tensor.op.resolved.dtypes
    if declared is not None:
        return tensor.value_index < len(declared)
    return target.function is None and len(tensor.op.attrs.get(STORED_SHAPES, ())) == 1
