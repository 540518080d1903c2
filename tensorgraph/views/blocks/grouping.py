"""Grouping a network's layers into a tree of blocks, none with more members than a page holds."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise

from tensorgraph.views.blocks.block import Block, Network, layers_of, shared_name
from tensorgraph.views.blocks.repeats import RepeatFinder
from tensorgraph.views.blocks.units import units
from tensorgraph.views.layers.layer import Layer

_FEW = 16  # Blocks that need no grouping.
_MOST_MEMBERS = 40
_RUN_LENGTH = 12
_LONGEST_SKIP = 32  # A longer edge, as from a mask or across a U-Net, holds no module together.
# A name's first scope, or else its words up to a number: `conv2` of `conv2_block1_1_conv`.
_MODULE_NAME = re.compile(r"/?[^/]+(?=/)|\D*(?!(?<=conv)\dd)\d+[a-z]?(?=_.*[A-Za-z])")
_NUMBERED = re.compile(r"(?!(?<=conv)\dd)\d")  # The 2 of `conv2d` numbers nothing.


class BlockTree:
    """The `root` block of a network, and the `copies` that repeats hide behind a layer."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.network = Network(layers)
        self.copies: dict[Layer, list[Layer]] = defaultdict(list)
        self.root = Block("run", list(layers), self._inside(None), is_open=True)

    def with_copies(self, layers: Sequence[Layer]) -> list[Layer]:
        """These layers, and all that they stand for."""
        found = dict.fromkeys(layers)
        return list(found | {copy: None for each in layers for copy in self.copies.get(each, ())})

    def _inside(self, parent: Layer | None) -> list[Block]:
        blocks = units(self.network, parent)
        for block in blocks:
            if block.kind == "loop":
                own = Block("unit", block.layers[:1], name=block.name)
                block.members = [own, *self._inside(block.layers[0])]
                block.name = shared_name(block.layers) or block.name
            elif block.kind == "ops":
                block.members = self._runs(block.members, _MOST_MEMBERS)
        return self._grouped(self._folded(blocks), _FEW if parent else _MOST_MEMBERS)

    def _folded(self, blocks: list[Block]) -> list[Block]:
        result: list[Block] = []
        done = 0
        for repeat in RepeatFinder(blocks, self.network.sources(blocks)).repeats():
            starts = range(repeat.start, repeat.end, repeat.period)
            copies = [layers_of(blocks[start : start + repeat.period]) for start in starts]
            for layer, *others in zip(*copies):
                self.copies[layer] = self.with_copies([layer, *others])[1:]
            weights = [sum(layer.parameters for layer in copy) for copy in copies]
            count = f"× {len(copies):,}" + " in parallel" * repeat.is_parallel
            if weights[0] and not any(weights[1:]) and not repeat.is_parallel:
                count = f"{len(copies):,} steps"
            first = self._folded(blocks[repeat.start :][: repeat.period])
            members = self._grouped(first, _FEW)
            name = _range_name(shared_name(copies[0]), shared_name(copies[-1]))
            layers = [layer for copy in copies for layer in copy]
            result += *blocks[done : repeat.start], Block("repeat", layers, members, name, count)
            done = repeat.end
        return result + blocks[done:]

    def _grouped(self, blocks: list[Block], most: int) -> list[Block]:
        if len(blocks) > _FEW:
            blocks = self._by_structure(self._by_name(blocks))
        return self._runs(blocks, most)

    def _by_name(self, blocks: list[Block]) -> list[Block]:
        """Modules of blocks whose names start alike. One without weights may lie between them."""
        outer = len(shared_name(layers_of(blocks)))
        keys = [_module_name(block, outer) for block in blocks]
        named = [i for i, key in enumerate(keys) if key or _has_weights(blocks[i])]
        for first, second in pairwise([*named, len(keys)]):
            is_same = second < len(keys) and keys[first] == keys[second]
            for i in range(first + 1, second):
                if not is_same and (blocks[i].kind, blocks[i].main.family) != ("unit", "merge"):
                    break
                keys[i] = keys[first]
        result: list[Block] = []
        for key, group in groupby(zip(keys, blocks), key=lambda pair: pair[0]):
            members = [block for _, block in group]
            if key and 2 < len(members) < len(blocks):
                members = [Block("module", layers_of(members), self._grouped(members, _FEW), key)]
            result += members
        return result

    def _by_structure(self, blocks: list[Block]) -> list[Block]:
        """Modules of the blocks from a fork to the join that ends it."""
        crossing = self._crossing(blocks, _LONGEST_SKIP)
        cuts = [i for i, (_, skips) in enumerate(crossing) if not skips]
        result: list[Block] = []
        for start, end in pairwise(cuts):
            members = blocks[start:end]
            is_plain = sum(m.kind == "unit" for m in members) > max(2, len(members) / 2)
            if is_plain and len(members) < len(blocks) / 2:
                layers = layers_of(members)
                name = shared_name(layers)
                is_named = _NUMBERED.search(name) and sum(map(_has_weights, members)) > 1
                name = name if is_named else ""
                members = [Block("module", layers, self._runs(members, 2 * _FEW), name)]
            result += members
        return result

    def _runs(self, blocks: list[Block], most: int) -> list[Block]:
        """Too many blocks, cut where the fewest edges cross. Inputs stay apart if they are few."""
        while len(blocks) > most:
            inputs = [b for b in blocks if b.kind == "unit" and b.main.family == "input"]
            runs = inputs if len(inputs) <= most // 4 else []
            blocks = [block for block in blocks if block not in runs]
            crossing, start = self._crossing(blocks, len(blocks)), 0
            while start < len(blocks):
                latest = min(start + _RUN_LENGTH, len(blocks))
                ends = range(latest, min(start + _RUN_LENGTH // 3, latest) - 1, -1)
                end = min(ends, key=crossing.__getitem__)
                members, start = blocks[start:end], end
                runs.append(
                    Block("run", layers_of(members), members) if members[1:] else members[0]
                )
            blocks = runs
        return blocks

    def _crossing(self, blocks: list[Block], longest: int) -> list[tuple[int, int]]:
        """At each gap, the outputs that cross it; and of those, the ones that skip a block."""
        last_use = {s: i for i, given in enumerate(self.network.sources(blocks)) for s in given}
        every, skipping = [0] * (len(blocks) + 2), [0] * (len(blocks) + 2)
        for source, user in last_use.items():
            if 0 <= source < user <= source + longest:
                for changes, first in (every, source + 1), (skipping, source + 2):
                    changes[first] += 1
                    changes[user + 1] -= 1
        return list(zip(accumulate(every), accumulate(skipping)))[:-1]


def _range_name(first: str, last: str) -> str:
    """Such as `block0 … block5`, without the inner scopes that both end in."""
    if not (first and last) or first == last:
        return ""
    ends = first.split("/"), last.split("/")
    while min(map(len, ends)) > 1 and ends[0][-1] == ends[1][-1]:
        del ends[0][-1], ends[1][-1]
    return " … ".join(map("/".join, ends))


def _weighted(block: Block) -> list[Layer]:
    """The sum that ends a block belongs to it, whatever the normalization after it is named."""
    is_merge = block.kind == "unit" and block.main.family == "merge"
    return [layer for layer in ([block.main] if is_merge else block.layers) if layer.weights]


def _has_weights(block: Block) -> bool:
    return bool(_weighted(block))


def _module_name(block: Block, outer: int) -> str:
    """What all of its weighted layers are named after, beyond the first `outer` characters."""
    names = [layer.name for layer in _weighted(block)]
    found = {
        match and name[: match.end()]
        for name in names
        for match in [_MODULE_NAME.match(name, outer)]
    }
    return (found.pop() or "") if len(found) == 1 else ""
