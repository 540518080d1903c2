"""Which inputs and weights each tensor comes from: forward dataflow analysis over bit sets."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from tensorgraph.analysis.roles import READS, SHAPE_READERS, Role, Roles
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.op_types import (
    BRANCHES,
    EXAMPLE_PARSERS,
    EXITS,
    NEXT_ITERATIONS,
    PLACEHOLDERS,
    SWITCHES,
)
from tensorgraph.graph.traversal import topological_order

# The ops that take data out of an iterator or a queue.
PIPELINE_READS = frozenset(
    """IteratorGetNext IteratorGetNextSync MultiDeviceIteratorGetNextFromShard QueueDequeue
    QueueDequeueV2 QueueDequeueMany QueueDequeueManyV2 QueueDequeueUpTo
    QueueDequeueUpToV2""".split()
)
# One record holds both features and labels, so its fields count as separate inputs.
_PARSERS = EXAMPLE_PARSERS | {"DecodeCSV"}
IGNORE_VALUES = SHAPE_READERS | {"ZerosLike", "OnesLike"}
_MOST_BITS = 2048  # Beyond this, `Lineage` lets sources share a bit, to bound its memory.


def value_inputs(op: Operation) -> Sequence[Tensor]:
    """The inputs whose values go into the result: not a predicate, or one read for its shape."""
    if op.type in IGNORE_VALUES:
        return ()
    if op.type in BRANCHES:
        return op.inputs[1:]
    return op.inputs[:1] if op.type in SWITCHES else op.inputs


def _is_source(op: Operation) -> bool:
    return op.type in PLACEHOLDERS or op.type in PIPELINE_READS or op.type == "_Arg"


def _propagate(order: list[Operation], transfer: Callable[[Operation], bool]) -> None:
    """Apply `transfer`, which says whether it changed anything, until v1 loops are stable."""
    while [op for op in order if transfer(op) and op.type in NEXT_ITERATIONS]:
        pass


class Lineage:
    """For the ops of a model, the graph's inputs and weights that their values come from.

    `ops` leaves out the internal ones, and is in topological order. `users` has those of them that
    use an op's values. A v1 loop counts as a weight, as it is a stage of the model too.
    """

    def __init__(self, roles: Roles) -> None:
        self.roles = roles
        self.ops = [op for op in roles.order if roles.of[op] is not Role.INTERNAL]
        self.users: dict[Operation, list[Operation]] = {op: [] for op in self.ops}
        self.weights = dict.fromkeys(self.ops, 0)
        self.inputs = dict.fromkeys(self.ops, 0)
        self._bits: dict[Tensor, int] = {}
        self._fed: set[Operation] = set()
        stages: dict[Operation, int] = {}
        for op in self.ops:
            if _is_source(op) or any(tensor.op in self._fed for tensor in op.inputs):
                self._fed.add(op)
            for tensor in value_inputs(op):
                self.users.get(tensor.op, []).append(op)
            if self._is_weight(op) or op.type in EXITS:
                stage = loop_of(op) if op.type in EXITS else op
                self.weights[op] = stages.setdefault(stage, 1 << len(stages) % _MOST_BITS)
            elif _is_source(op) or op.type in _PARSERS:
                for tensor in op.outputs:
                    self._bits[tensor] = 1 << len(self._bits) % _MOST_BITS
                    self.inputs[op] |= self._bits[tensor]
        _propagate(self.ops, self._transfer)

    def inputs_of(self, tensor: Tensor) -> int:
        """One bit for each input. Each output of an iterator or queue is an input of its own."""
        return self._bits.get(tensor) or self.inputs.get(tensor.op, 0)

    def is_fed(self, op: Operation) -> bool:
        """Whether it depends on an input at all, if only through a shape or a predicate."""
        return op in self._fed or bool(self.inputs[op])

    def is_learned(self, tensor: Tensor) -> bool:
        """Whether it comes from both inputs and weights, as an activation does."""
        return bool(self.weights.get(tensor.op) and self.inputs_of(tensor))

    def is_data(self, tensor: Tensor) -> bool:
        """Whether it comes from inputs and no weights, as features and labels do."""
        return bool(self.inputs_of(tensor)) and not self.weights.get(tensor.op)

    def is_parameter(self, tensor: Tensor) -> bool:
        """Whether it comes from weights and no inputs."""
        return bool(self.weights.get(tensor.op)) and not self.inputs_of(tensor)

    def _is_weight(self, op: Operation) -> bool:
        role = self.roles.of[op]
        if role is Role.CONSTANT and op.outputs:
            dtype, shape = op.output().dtype, op.output().shape
            # A frozen scalar variable still has its read.
            is_real = dtype.is_floating or dtype.is_quantized
            return is_real and (op.type in READS or shape != ())
        return role is Role.VARIABLE and op.type not in READS

    def _transfer(self, op: Operation) -> bool:
        before = inputs, weights = self.inputs[op], self.weights[op]
        for tensor in () if _is_source(op) or op.type in _PARSERS else value_inputs(op):
            inputs |= self.inputs_of(tensor)
            weights |= self.weights.get(tensor.op, 0)
        self.inputs[op], self.weights[op] = inputs, weights
        return (inputs, weights) != before


def loop_of(exit_op: Operation) -> Operation:
    """The LoopCond that stands for the v1 loop of an Exit; the Exit itself if it has none."""
    switch = exit_op.inputs[0].op if exit_op.inputs else exit_op
    return switch.inputs[1].op if switch.type in SWITCHES and len(switch.inputs) > 1 else exit_op


def needed_inputs(outputs: Iterable[Tensor]) -> dict[Tensor, list[Tensor]]:
    """For each output, the placeholders and the tensors of iterators and queues that it reads."""
    outputs = list(outputs)
    order = topological_order(outputs[0].graph) if outputs else []
    sources = [tensor for op in order if _is_source(op) for tensor in op.outputs]
    bits = {tensor: 1 << index for index, tensor in enumerate(sources)}
    reach: dict[Operation, int] = {}

    def of(tensor: Tensor) -> int:
        return bits.get(tensor, 0) | reach.get(tensor.op, 0)

    def transfer(op: Operation) -> bool:
        before = found = reach.get(op, 0)
        if op.type not in PIPELINE_READS:
            for tensor in op.inputs:
                found |= of(tensor)
            for other in op.control_inputs:
                found |= reach.get(other, 0)
        reach[op] = found
        return found != before

    _propagate(order, transfer)
    return {output: [t for t in sources if bits[t] & of(output)] for output in outputs}
