"""`Block`, a node of the tree that the layer view draws, and the edges between blocks."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

from tensorgraph.views.layers.layer import Layer

_WORD = re.compile(r"[^/_]+[/_]*")


@dataclass(eq=False, repr=False)
class Block:
    """Layers that share a box, or when it is open, a frame around its `members`.

    | Kind | Is |
    |---|---|
    | `unit` | One layer, with the padding before it and the normalization and activation after it |
    | `ops` | Connected ops that are part of no layer |
    | `module` | A residual block, a stage or the like |
    | `run` | Consecutive blocks, grouped only to save room. Open, it has no frame |
    | `repeat` | Copies of one structure. Its members are those of the first |
    | `loop` | A loop or a branch, and the layers in it |
    """

    kind: Literal["unit", "ops", "module", "run", "repeat", "loop"]
    layers: list[Layer]
    members: list[Block] = field(default_factory=list)
    name: str = ""
    count: str = ""
    """Of a repeat: `× 6`, or `28 steps`."""
    is_open: bool = False

    @property
    def main(self) -> Layer:
        """The layer that does most of its work; of a unit, the one that it is named after."""
        if self.kind == "unit":
            return next((each for each in self.layers if not is_padding(each)), self.layers[0])
        return max(
            self.layers, key=lambda e: (e.family not in ("op", "merge"), e.flops, e.parameters)
        )

    @property
    def flops(self) -> int:
        """Those of all of its layers."""
        return sum(layer.flops for layer in self.layers)

    def walk(self) -> list[Block]:
        """This block and its members at every depth, outer ones first."""
        blocks = [self]
        for block in blocks:
            blocks += block.members
        return blocks


def is_padding(layer: Layer) -> bool:
    """Whether a layer only pads."""
    return layer.kind.endswith("Padding")


def layers_of(blocks: Iterable[Block]) -> list[Layer]:
    """The layers of these blocks, in order."""
    return [layer for block in blocks for layer in block.layers]


def shared_name(layers: Sequence[Layer]) -> str:
    """The words that the names of these layers start with, going by those that have weights."""
    named = [layer for layer in layers if layer.weights] or layers
    columns = zip(*(_WORD.findall(f"{layer.name}/") for layer in named))
    shared = takewhile(lambda words: len({word.rstrip("/_") for word in words}) == 1, columns)
    name = "".join(words[0] for words in shared)
    scope, _, start = name.rpartition("/")
    # Of `Mixed_1/Branch_0` and `Mixed_1/Branch_1`, the word `Branch` names nothing.
    is_stem = start.endswith("_") and start.rstrip("_").isalpha()
    return scope if scope and is_stem else name.rstrip("/_")


class Network:
    """The edges between layers. Those of a loop lead through the layers in it."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        by_name = {layer.name: layer for layer in layers}
        self.children: dict[Layer | None, list[Layer]] = defaultdict(list)
        for layer in layers:
            self.children[layer.parent].append(layer)
        taken = {name for layer in layers for name in layer.inputs}
        self.ends: dict[Layer, list[Layer]] = {}
        """The layers that the results of each come from: itself, or the last ones in a loop."""
        for layer in reversed(layers):
            last = [child for child in self.children.get(layer, ()) if child.name not in taken]
            self.ends[layer] = [end for child in last for end in self.ends[child]] or [layer]
        self.inputs: dict[Layer, list[Layer]] = {}
        for layer in layers:
            given = [end for name in layer.inputs for end in self.ends.get(by_name.get(name), ())]  # type: ignore[arg-type]
            self.inputs[layer] = given or ([layer.parent] if layer.parent else [])

    def sources(self, blocks: Sequence[Block]) -> list[list[int]]:
        """For each block, the positions of the others that feed it; negative for outside layers."""
        position = {layer: i for i, block in enumerate(blocks) for layer in block.layers}
        found = []
        for i, block in enumerate(blocks):
            given = (source for layer in block.layers for source in self.inputs[layer])
            places = [position.setdefault(source, -1 - len(position)) for source in given]
            found.append([place for place in dict.fromkeys(places) if place != i])
        return found
