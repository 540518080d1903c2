"""`Layer` and `Layers`: what `find_layers` returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from tensorgraph.graph import Operation, Tensor
from tensorgraph.layout.text import printable
from tensorgraph.values.tensor_shape import TensorShape

Family: TypeAlias = Literal[
    "input",
    "convolution",
    "dense",
    "normalization",
    "activation",
    "pooling",
    "embedding",
    "attention",
    "recurrent",
    "dropout",
    "resizing",
    "merge",
    "reshaping",
    "control flow",
    "op",
]


@dataclass(frozen=True, eq=False, repr=False)
class Layer:
    """One layer of a network, or one op that is part of none."""

    name: str
    kind: str
    """Such as `Conv2D` or `LSTM`; for an op that is not recognized, its type."""
    family: Family
    config: str
    """Its settings in short, such as `7×7 /2, 64`."""
    activation: str
    inputs: tuple[str, ...]
    """The names of the layers that feed it."""
    output: Tensor
    parameters: int
    """Weights that several layers share count for the first."""
    flops: int
    operations: tuple[Operation, ...]
    """Where calls had to be inlined, these are of a copy of the graph."""
    weights: tuple[Operation, ...]
    is_output: bool
    parent: Layer | None = field(default=None)
    """The loop or branch that it is in."""
    is_shared: bool = False
    """Whether its weights are those of an earlier layer."""

    @property
    def shape(self) -> TensorShape:
        """The shape of its output."""
        return self.output.shape

    @property
    def title(self) -> str:
        """As in `Conv2D 7×7 /2, 64, ReLU`."""
        return ", ".join(filter(None, [f"{self.kind} {self.config}".strip(), self.activation]))

    def __repr__(self) -> str:
        return f"<layer {self.name!r}: {self.title}>"


class Layers(tuple[Layer, ...]):
    """Each layer after those that feed it, and a loop before its own. It prints as a table."""

    __slots__ = ()

    def __str__(self) -> str:
        rows = [("Layer", "Kind", "Output shape", "Parameters", "FLOPs", "Inputs")]
        for layer, before in zip(self, (None, *self)):
            depth, outer = 0, layer.parent
            while outer is not None:
                depth, outer = depth + 1, outer.parent
            is_next = before is not None and layer.inputs == (before.name,)
            numbers = (f"{count:,}" if count else "" for count in (layer.parameters, layer.flops))
            cells = "  " * depth + layer.name, layer.title, str(layer.shape), *numbers
            rows.append((*cells, "" if is_next else ", ".join(layer.inputs)))  # type: ignore[arg-type]
        totals = (sum(layer.parameters for layer in self), sum(layer.flops for layer in self))
        rows.append(("(all)", "", "", f"{totals[0]:,}", f"{totals[1]:,}", ""))
        cells_by_row = [[printable(cell) for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells_by_row)]
        return "\n".join(
            "  ".join(
                f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<<>><", widths)
            ).rstrip()
            for row in cells_by_row
        )

    __repr__ = __str__
