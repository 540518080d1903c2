"""What the boxes and edges of the layer view say."""

from __future__ import annotations

import re
from collections import Counter
from string import digits

from tensorgraph.graph import Operation
from tensorgraph.layout.text import shortened
from tensorgraph.views.blocks.block import Block, is_padding
from tensorgraph.views.layers.layer import Layer

LONGEST = 40
_MOST_KINDS = 2
# These say little of what a box of ops is for.
_EVERYDAY = frozenset(
    """Add AddV2 Sub Mul RealDiv Maximum Minimum Cast Shape Reshape ExpandDims Squeeze Transpose
    Slice StridedSlice Pack Unpack ConcatV2 Split Tile Fill Range Gather GatherV2 Select SelectV2
    Where Equal Greater GreaterEqual Less Prod ZerosLike Neg Sum Max Min
    Switch Merge Enter""".split()
)


def amount(number: float) -> str:
    """Such as `864`, `9.5k` or `237M`."""
    for prefix in "", "k", "M", "G", "T":
        if number < 999.5:
            return f"{number:.{int(bool(prefix) and number < 99.95)}f}".removesuffix(".0") + prefix
        number /= 1000
    return f"{number:.3g}P"


def costs(block: Block) -> str:
    """Such as `9.5k parameters · 237 MFLOPs`. A few FLOPs without weights are not worth a word."""
    layers, deciding = block.layers, block.layers if block.members else [block.main]
    if not any(e.weights or e.is_shared or e.family == "attention" for e in deciding):
        return ""
    parameters, flops = sum(e.parameters for e in layers), sum(e.flops for e in layers)
    parts = [f"{amount(parameters)} parameter{'s' * (parameters != 1)}"] if parameters else []
    if not parts and any(layer.is_shared for layer in deciding):
        parts = ["shared weights"]
    if flops and _has_known_flops(block):
        text = amount(flops)
        number = text.rstrip("kMGTP")
        parts.append(f"{number} {text.removeprefix(number)}FLOPs")
    return " · ".join(parts)


def _has_known_flops(block: Block) -> bool:
    """Not so for a convolution of images of any size, or a product of unknown shapes."""
    main = block.main
    if main.family == "convolution":
        return all(isinstance(dim, int) for dim in (main.shape.dims or [0, None])[1:])
    return main.family != "dense" or main.flops >= main.parameters


def _computing(block: Block) -> list[Operation]:
    ops = [op for layer in block.layers for op in layer.operations]
    return [op for op in ops if op.inputs and op.type != "Identity"]


def shape(layer: Layer) -> str:
    """Such as `56×56×64`: the output's shape, without a batch of any size."""
    dims = list(layer.shape.dims or ())
    dims = dims[1:] if len(dims) > 1 and not isinstance(dims[0], int) else dims
    is_known = any(dim is not None for dim in dims)
    return shortened("×".join("?" if dim is None else str(dim) for dim in dims), 28) * is_known


def name(block: Block) -> str:
    """What users call a block. One without a name goes by its first and last layers."""
    ends = dict.fromkeys([block.layers[0].name, block.layers[-1].name])
    return block.name or " … ".join(ends)


def title(block: Block) -> str:
    """The first line of a box, or the title of a frame."""
    if block.kind == "unit":
        return shortened(block.main.title.removeprefix("Ops "), LONGEST)
    if block.kind == "ops":
        return f"{len(_computing(block)):,} ops"
    ends = block.name.split(" … ")
    if len(ends) == 2 and len(block.name) > LONGEST:
        ends = [re.sub(r".*[/_](?=[^/_]+[/_][^/_]+$)", "", end) for end in ends]
    if len(ends) == 2 and (stem := ends[0].rstrip(digits)) == ends[1].rstrip(digits) != ends[1]:
        ends[1] = ends[1].removeprefix(stem)
    words = shortened(" … ".join(dict.fromkeys(ends)), LONGEST)
    if not words and not block.is_open:
        words = f"{len(block.layers):,} layers" if not block.count else "Block"
    return " · ".join(filter(None, [block.count, words]))


def caption(block: Block) -> list[str]:
    """The other lines of a box."""
    if block.kind == "unit":
        followers = [e for e in block.layers if e is not block.main and not is_padding(e)]
        titles = (layer.title.replace("Normalization", "Norm") for layer in followers)
        return [shortened(", ".join(titles), LONGEST), costs(block)]
    weighted = [e for e in block.layers if e.weights and e.family != "normalization"]
    kinds = Counter(layer.kind for layer in weighted or block.layers)
    if block.kind == "ops":
        types = [op.type for op in _computing(block)]
        kinds = Counter(
            dict.fromkeys([each for each in types if each not in _EVERYDAY] or types, 1)
        )
    some = [
        kind if count == 1 else f"{count:,} {kind}"
        for kind, count in kinds.most_common(_MOST_KINDS)
    ]
    some = some if len(", ".join(some)) < LONGEST - 3 else some[:1]
    summary = ", ".join(some) + ", …" * (len(kinds) > len(some))
    return [shortened(summary, LONGEST), costs(block)]
