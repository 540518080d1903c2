"""Where a batch lies in each tensor, and so into which axis a `Reshape` puts it.

An axis of size `3 * batch` may hold three blocks of a batch each, as after a transpose to time
first, or three rows for each example. Its size does not tell which, so the blocks are counted.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate
from operator import mul

from tensorgraph.graph import Operation, Tensor
from tensorgraph.values.dims import Dim, Size, SymbolicDim, divide_exactly, substitute
from tensorgraph.values.shapes import Shape

# These join whole blocks along an axis, or take them apart.
_BY_BLOCKS = frozenset(
    "Concat ConcatV2 Tile Split SpaceToBatch SpaceToBatchND BatchToSpace BatchToSpaceND".split()
)


class BatchLayout:
    """Follows symbols that stand for batch sizes. `batches` has the number that each one was."""

    def __init__(self, batches: Mapping[str, Size]) -> None:
        self._batches = batches
        self.symbols, self.former_batches = frozenset(batches), list(batches.values())
        self._blocks: dict[Tensor, Size] = {}

    def is_batch(self, size: Dim) -> bool:
        """Whether a size depends on a batch size."""
        return isinstance(size, SymbolicDim) and not size.symbols.isdisjoint(self.symbols)

    def axes(self, shape: Shape) -> list[int]:
        """Those that depend on a batch size."""
        return [axis for axis, size in enumerate(shape or ()) if self.is_batch(size)]

    def former(self, tensor: Tensor) -> list[Size]:
        """The shape that a tensor had."""
        return list(map(self.former_size, tensor.fact.shape or ()))

    def former_size(self, size: Size) -> Size:
        """What a size was."""
        return substitute(size, self._batches)

    def was(self, size: Dim, number: Dim) -> bool:
        """Whether `size` depends on a batch size, and was this number."""
        if size is None or not self.is_batch(size) or not isinstance(number, int):
            return False
        return self.former_size(size) == number

    def loosened(self, stated: Shape, found: Shape) -> Shape:
        """A stated shape, unknown where the shape that is found has the batch in its place."""
        if stated is None or found is None or len(stated) != len(found):
            return stated
        return tuple(None if self.was(size, n) else n for size, n in zip(found, stated))

    def follow(self, op: Operation) -> None:
        """Count the blocks in the outputs of `op`, after those of all that it needs."""
        may_merge = op.type == "Reshape" or op.type in _BY_BLOCKS
        if not may_merge and self._blocks.keys().isdisjoint(op.inputs):
            return
        sources = op.inputs[:1] if op.type == "Reshape" else op.inputs
        for tensor in op.outputs:
            counts = {self._count(op, source, tensor) for source in sources} - {None}
            if len(counts) == 1 and (count := counts.pop()) is not None:
                self._blocks[tensor] = count

    def _count(self, op: Operation, source: Tensor, result: Tensor) -> Size | None:
        old, new = self.axes(source.fact.shape), self.axes(result.fact.shape)
        blocks = self._blocks_in(source, old[0]) if len(old) == len(new) == 1 else None
        if blocks is None:
            return None
        before, after = self.former(source), self.former(result)
        if op.type == "Reshape":
            return _quotient(math.prod(before[: old[0]]) * blocks, math.prod(after[: new[0]]))
        if op.type in _BY_BLOCKS:
            return _quotient(blocks * after[new[0]], before[old[0]])
        return blocks if source.fact.dim(old[0]) == result.fact.dim(new[0]) else None

    def _symbol(self, size: Size) -> str:
        assert isinstance(size, SymbolicDim)
        return min(size.symbols & self.symbols)

    def _blocks_in(self, tensor: Tensor, axis: int) -> Size | None:
        size = tensor.fact.dim(axis)
        return 1 if str(size) == self._symbol(size) else self._blocks.get(tensor)

    def places(self, data: Tensor, after: Sequence[Size], free: int | None) -> list[int]:
        """The axes of the former shape `after` that the batch may go into, the likeliest first.

        `free` is the axis that the target gives as -1.
        """
        before, (axis, *others) = self.former(data), self.axes(data.fact.shape)
        if others:
            return []
        ahead, starts = math.prod(before[:axis]), [1, *accumulate(after, mul)]
        batch = self._batches[self._symbol(data.fact.dim(axis))]
        # Axes of size 1 just before the batch come before it in the result too.
        units = next((n for n, size in enumerate(reversed(before[:axis])) if size != 1), axis)

        def places_after(blocks: Size) -> list[int]:
            start = ahead * blocks
            around = [
                i
                for i in range(len(after))
                if _quotient(start, starts[i]) and _quotient(starts[i + 1], start * batch)
            ]
            own = [i for i in around if after[i] == batch]
            if free in around and (free in own or not own):
                return [free]
            return own[min(units, len(own) - 1) :][:1] if own else around

        blocks = self._blocks_in(data, axis)
        if blocks is not None:
            return places_after(blocks)
        same = [i for i, size in enumerate(after) if starts[i] == ahead and size == before[axis]]
        most = _quotient(before[axis], batch)
        found = places_after(1) + places_after(most) if most else []
        return list(dict.fromkeys(found or same[:1]))


def _quotient(whole: Size, part: Size) -> Size | None:
    return None if part == 0 else divide_exactly(whole, part)
