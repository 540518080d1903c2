"""Whether a variable may be written after an operation has read it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from tensorgraph.control_flow.tracing import origin
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.effects import Effect, Effects
from tensorgraph.graph.handles import source_of
from tensorgraph.graph.traversal import reachable, topological_order
from tensorgraph.values import dtypes


class Writes:
    """The writes among some operations. A set of them is an int with one bit for each."""

    def __init__(self, ops: Iterable[Operation], effects: Effects) -> None:
        writers = [op for op in ops if _handles(op) and Effect.WRITE in effects.of(op)]
        self._bits = {op: 1 << index for index, op in enumerate(writers)}
        self._by_handle: defaultdict[Tensor, int] = defaultdict(int)
        for op, bit in self._bits.items():
            for handle in _handles(op):
                self._by_handle[handle] |= bit
        self._before: dict[Operation, int] = {}

    def may_follow(self, op: Operation) -> bool:
        """Whether `op` takes a resource without depending on all the writes to it."""
        wanted = [self._by_handle[handle] for handle in _handles(op)]
        return any(writes and writes & ~self._writes_before(op) for writes in wanted)

    def _writes_before(self, root: Operation) -> int:
        known = self._before
        new = reachable([root], lambda op: (o for o in op.dependencies() if o not in known))
        for op in topological_order(new):
            before = self._bits.get(op, 0)
            for other in op.dependencies():
                before |= known.get(other, 0)
            known[op] = before
        return known[root]


def _handles(op: Operation) -> list[Tensor]:
    """The resources that an operation is given, as they were before any op passed them on."""
    return [source_of(t, origin) for t in op.inputs if t.dtype is dtypes.resource]
