"""Finding the copies of a structure that follow each other in a sequence of blocks."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from tensorgraph.views.blocks.block import Block

_LONGEST_PERIOD = 96
_FEWEST_PARALLEL = 4  # Fewer, such as a query, a key and a value, read better apart.


class Repeat(NamedTuple):
    """So many `copies` of `period` blocks each. Parallel copies do not feed each other."""

    start: int
    period: int
    copies: int
    is_parallel: bool

    @property
    def end(self) -> int:
        """The position after its last block."""
        return self.start + self.period * self.copies


def _label(block: Block) -> Hashable:
    return tuple([(each.title, str(each.shape)) for each in block.layers])


class RepeatFinder:
    """Copies have the same layers, with the same settings and shapes, wired the same way."""

    def __init__(self, blocks: Sequence[Block], sources: list[list[int]]) -> None:
        numbers: dict[Hashable, int] = {}
        self._labels = [numbers.setdefault(_label(block), len(numbers)) for block in blocks]
        self._flops = [block.flops for block in blocks]
        self._sources = list(map(sorted, sources))

    def repeats(self) -> Iterator[Repeat]:
        """From first to last, at each place the one that hides most. They do not overlap."""
        start, count = 0, len(self._labels)
        while start < count:
            found: list[Repeat] = []
            for period in range(1, min(_LONGEST_PERIOD, (count - start) // 2) + 1):
                if self._labels[start] != self._labels[start + period] or any(
                    period % each.period == 0 and start + 2 * period <= each.end for each in found
                ):
                    continue
                found += self._at(start, period)
            if best := max(found, key=lambda r: r.period * (r.copies - 1), default=None):
                yield best
            start = best.end if best else start + 1

    def _at(self, start: int, period: int) -> list[Repeat]:
        """The repeat that begins within a period of `start`, where the fewest edges cross."""
        end = start + period
        while end < len(self._labels) and self._is_copy(end, period, start):
            end += 1
        choices = []
        for first in range(start, min(start + period, end - 2 * period + 1)):
            second = first + period
            given = {s for i in range(second, second + period) for s in self._sources[i]}
            links = sum(first <= source < second for source in given)
            choices.append((links, Repeat(first, period, (end - first) // period, not links)))
        if not choices:
            return []
        _, best = min(choices, key=lambda choice: (choice[0], -choice[1].copies))
        fewest = _FEWEST_PARALLEL if best.is_parallel else 3 if period == 1 else 2
        return [best] if best.copies >= fewest else []

    def _is_copy(self, i: int, period: int, start: int) -> bool:
        """Whether a block is to its surroundings what the one a period before it is to its own."""
        before = i - period
        if (self._labels[i], self._flops[i]) != (self._labels[before], self._flops[before]):
            return False
        given, earlier = self._sources[i], self._sources[before]
        return len(given) == len(earlier) and all(
            b < start if a < start else a == b + period or (b < start and a == start + period - 1)
            for a, b in zip(given, earlier)
        )
