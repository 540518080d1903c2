"""What the boxes and edges of the layer view say."""

from __future__ import annotations

from collections import Counter

from tensorgraph.layout.text import shortened
from tensorgraph.views.blocks.block import Block, is_padding
from tensorgraph.views.layers.layer import Layer

LONGEST = 40
_MOST_KINDS = 2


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
    if not any(layer.weights or layer.family == "attention" for layer in deciding):
        return ""
    parameters, flops = sum(e.parameters for e in layers), sum(e.flops for e in layers)
    parts = [f"{amount(parameters)} parameter{'s' * (parameters != 1)}"] if parameters else []
    if flops:
        text = amount(flops)
        digits = text.rstrip("kMGTP")
        parts.append(f"{digits} {text.removeprefix(digits)}FLOPs")
    return " · ".join(parts)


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
        return shortened(block.main.title, LONGEST)
    if block.kind == "ops":
        return f"{len(block.layers):,} ops"
    first, _, last = (block.name or "").partition(" … ")
    words = " … ".join(
        shortened(end, LONGEST // (2 if last else 1)) for end in (first, last) if end
    )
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
        kinds = Counter(layer.kind for layer in block.layers)
    some = [f"{count:,} {kind}" for kind, count in kinds.most_common(_MOST_KINDS)]
    summary = ", ".join(some) + ", …" * (len(kinds) > _MOST_KINDS)
    return [shortened(summary, LONGEST), costs(block)]
