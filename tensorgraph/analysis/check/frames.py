"""Faults of v1 loops. Each node runs in one frame, which all its inputs share."""

from __future__ import annotations

from collections.abc import Iterator

from tensorgraph.analysis.check.findings import Finding
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.inference.engine import Inference
from tensorgraph.graph.op_types import ENTERS, EXITS, MERGES, NEXT_ITERATIONS
from tensorgraph.graph.operation import is_well_formed
from tensorgraph.graph.traversal import is_back_edge, is_loop_header, topological_order
from tensorgraph.values import dtypes
from tensorgraph.values.facts import Fact

_ROOT = b""
_FRAME_OPS = ENTERS | EXITS | NEXT_ITERATIONS


def frame_faults(graph: Graph) -> Iterator[Finding]:
    """Edges that cross a frame's border without an `Enter` or `Exit`, and frames that clash."""
    if not any(op.type in _FRAME_OPS for op in graph):
        return
    frames = _Frames()
    for op in topological_order(graph):
        yield from frames.place(op)
    for op in graph:
        yield from frames.back_edge_faults(op)
        yield from _iteration_faults(op)
    yield from _condition_faults(graph)
    for op in graph.function.exits if graph.function else ():
        if frames.outputs.get(op, _ROOT) != _ROOT:
            problem = f"the function ends {_where(frames.outputs[op])}"
            yield Finding.at(op, "frame", problem, "Return the value through an Exit")


def _iteration_faults(op: Operation) -> Iterator[Finding]:
    """Inputs that do not arrive exactly once in each iteration."""
    sources = dict.fromkeys(op.dependencies())
    for other in sources:
        is_constant = other.resolved.values.get("is_constant") if other.type in ENTERS else None
        if op.type in MERGES:
            if is_constant is True and is_loop_header(op):
                problem = "it starts a loop variable, but gives its value in every iteration"
                yield Finding.at(other, "frame", problem, "Set its is_constant to false")
        elif other.type in NEXT_ITERATIONS:
            problem = f"it waits for {other.name!r}, which gives nothing in the first iteration"
            yield Finding.at(op, "frame", problem, "Only a Merge can follow a NextIteration")
        elif is_constant is False and any(each.type not in ENTERS for each in sources):
            problem = f"{op.name!r} needs it in every iteration, but gets it only in the first"
            yield Finding.at(other, "frame", problem, "Set its is_constant to true")


def _condition_faults(graph: Graph) -> Iterator[Finding]:
    """Predicates that are no scalar in the first or second iteration. Widening hides those."""
    conditions = [op for op in graph if op.type == "LoopCond" and len(op.inputs) == 1]
    conditions = [op for op in conditions if op.inputs[0].fact.shape is None]
    headers = [op for op in graph if is_loop_header(op)] if conditions else []
    facts = graph._inference
    for is_second in False, True:
        previous, facts = facts, Inference(graph)
        facts.given = previous.given
        for op in headers:
            inputs = [t for t in op.inputs if is_back_edge(t.op, op) == is_second] or op.inputs
            facts.facts[op] = previous.fact(inputs[0]).tensor_type().fact(), Fact(dtypes.int32, ())
        for op in [op for op in conditions if facts.fact(op.inputs[0]).shape]:
            conditions.remove(op)
            shape = facts.fact(op.inputs[0]).describe_shape()
            problem = f"its predicate must be a scalar, but comes to have shape {shape}"
            yield Finding.at(op, "shape", problem, "Keep the shapes of the loop's variables")


class _Frames:
    def __init__(self) -> None:
        self.outputs: dict[Operation, bytes] = {}
        """The frame of each node's outputs. Nodes downstream of a fault have none."""
        self._parents: dict[bytes, bytes] = {}
        self._conditions: dict[bytes, Operation] = {}

    def place(self, op: Operation) -> Iterator[Finding]:
        """Find the frame of a node whose inputs have been placed."""
        sources = [other for other in op.dependencies() if not is_back_edge(other, op)]
        if not sources and op.type in MERGES and op.inputs:
            yield Finding.at(op, "frame", "no value enters its loop", "Give it an Enter as input")
            return
        if any(other not in self.outputs for other in sources):
            return
        frame = self.outputs[sources[0]] if sources else _ROOT
        if stray := next((other for other in sources if self.outputs[other] != frame), None):
            yield self._crossing(op, sources[0], stray)
        elif op.type in ENTERS:
            yield from self._enter(op, frame)
        elif frame == _ROOT and op.type in _FRAME_OPS:
            problem = f"{op.type} belongs in a loop, but no Enter leads to it"
            yield Finding.at(op, "frame", problem, "Take its input from a loop, or remove it")
        else:
            self.outputs[op] = self._parents[frame] if op.type in EXITS else frame
            # TensorFlow makes this exception by name.
            if op.type == "LoopCond" and frame != _ROOT and "LoopCounter" not in op.name:
                first = self._conditions.setdefault(frame, op)
                if first is not op:
                    problem = f"its loop already has the LoopCond {first.name!r}"
                    yield Finding.at(op, "frame", problem, "Give each loop its own frame_name")

    def back_edge_faults(self, op: Operation) -> Iterator[Finding]:
        """Check the edges that `place` leaves out."""
        for other in op.dependencies() if op.type in MERGES and op in self.outputs else ():
            if self.outputs.get(other, self.outputs[op]) != self.outputs[op]:
                first = next(each for each in op.dependencies() if not is_back_edge(each, op))
                yield self._crossing(op, first, other)

    def _enter(self, op: Operation, parent: bytes) -> Iterator[Finding]:
        if not is_well_formed(op):
            return
        frame = op.resolved.values["frame_name"]
        if frame == _ROOT:
            yield Finding.at(op, "frame", "its frame_name is empty", "Name its loop")
        elif (known := self._parents.setdefault(frame, parent)) != parent:
            problem = f"it enters its loop from {_where(parent)}, but others from {_where(known)}"
            yield Finding.at(op, "frame", problem, "Correct its input or its frame_name")
        else:
            self.outputs[op] = frame

    def _crossing(self, op: Operation, one: Operation, other: Operation) -> Finding:
        first, second = (f"{each.name!r} is {_where(self.outputs[each])}" for each in (one, other))
        cure = "Bring values into a loop through an Enter, and out of it through an Exit"
        return Finding.at(op, "frame", f"its input {first}, but {second}", cure)


def _where(frame: bytes) -> str:
    return f"inside the loop {frame.decode(errors='replace')!r}" if frame else "outside all loops"
