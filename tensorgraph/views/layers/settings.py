"""A matched layer's kind and settings, as a figure would give them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.traversal import reachable
from tensorgraph.ops.nn.windows import has_channels_first
from tensorgraph.rewrite.constants import known_value
from tensorgraph.rewrite.patterns import Match

Description: TypeAlias = tuple[str, str] | None
"""A kind and its settings; or None, which declines the match."""


def sizes(tensor: Tensor) -> list[int | None]:
    """The dimensions, of which there are none if the rank is unknown."""
    return tensor.shape.as_list() if tensor.shape.rank else []


def _joined(*parts: object) -> str:
    return ", ".join(str(part) for part in parts if part)


def _grid(numbers: Sequence[int | None]) -> str:
    return "×".join("?" if number is None else str(number) for number in numbers)


def _factor(numbers: Sequence[int | None]) -> str:
    """One number if all are the same, and nothing if that is 1."""
    return "" if set(numbers) <= {1} else _grid(numbers[:1] if len(set(numbers)) == 1 else numbers)


def _spatial(op: Operation, attr: str) -> list[int | None]:
    values = op.resolved.values
    numbers = list(values.get(attr, ()))
    return numbers[2:] if has_channels_first(values) else numbers[1:-1]


def _window(match: Match, op: Operation, window: list[int | None]) -> tuple[int, str]:
    """How many dimensions a window slides in, and its text, such as `3×3 /2`."""
    strides = _spatial(op, "strides")
    is_1d = len(window) == 2 and 1 in window and match.root.shape.rank == 3
    if is_1d:
        window, strides = (
            [max(window, key=lambda size: size or 0)],
            [max(strides, key=lambda s: s or 0, default=1)],
        )
    stride = _factor(strides)
    return len(window) or len(strides), _grid(window) + f" /{stride}" * bool(stride)


def _has_own_bias(match: Match, channels: int | None) -> bool:
    """A table of positions that is added to the result is no bias."""
    if "bias" not in match.bindings:
        return True
    count = match["bias"].shape.num_elements()
    return bool(match["bias"].shape.rank != 0 and (None in (count, channels) or count == channels))


def convolution(match: Match) -> Description:
    op, kernel = match["head"].op, sizes(match["kernel"])
    count, window = _window(match, op, kernel[:-2])
    inputs, outputs = kernel[-2:] if len(kernel) > 2 else (None, None)
    kind, groups = f"Conv{count}D", None
    if "Backprop" in op.type:
        kind, outputs = f"{kind}Transpose", inputs
    elif "Depthwise" in op.type:
        kind, outputs = f"Depthwise{kind}", inputs and outputs and inputs * outputs
    elif channels := sizes(op.inputs[0]):
        given = channels[1 if has_channels_first(op.resolved.values) else -1]
        groups = given // inputs if given and inputs and given > inputs else None
    rates = _spatial(op, "dilations")
    for node in match.operations:
        if node.type == "BatchToSpaceND":
            rates = [*(node.inputs[1].fact.ints() or ())]
    rate = _factor(rates)
    settings = _joined(window, outputs, rate and f"dilation {rate}", groups and f"{groups} groups")
    return (kind, settings) if _has_own_bias(match, outputs) else None


def dense(match: Match) -> Description:
    op, result = match["head"].op, sizes(match["head"])
    units = result[-1] if result else None
    if op.type == "Einsum" and "bias" in match.bindings:
        return "Dense", _grid(sizes(match["bias"]))
    if units is None and (kernel := sizes(match["kernel"])):
        units = kernel[-2 if op.attrs.get("transpose_b") or op.attrs.get("adj_y") else -1]
    return ("Dense", _joined(units)) if _has_own_bias(match, units) else None


def dense_by_rows(match: Match) -> Description:
    before, after = sizes(match["x"]), sizes(match.root)
    return dense(match) if len(before) > 2 and before[1:-1] == after[1:-1] else None


def pooling(match: Match) -> Description:
    op = match["head"].op
    count, window = _window(match, op, _spatial(op, "ksize"))
    return f"{'Max' if 'Max' in op.type else 'Average'}Pooling{count or 2}D", window


def _axes(reduction: Operation) -> set[int] | None:
    rank, axes = reduction.inputs[0].shape.rank, reduction.inputs[1].fact.ints()
    return None if axes is None else {axis % rank if rank else axis for axis in axes}


def global_pooling(match: Match) -> Description:
    op = match.root.op
    rank = op.inputs[0].shape.rank or 0
    if rank < 3 or _axes(op) not in (set(range(1, rank - 1)), {2, 3} if rank == 4 else set()):
        return None
    return f"Global{'Max' if op.type == 'Max' else 'Average'}Pooling{rank - 2}D", ""


def normalization(match: Match) -> Description:
    """By the axes that its statistics are taken over."""
    reduction = match["variance"].op
    axes, rank = _axes(reduction) or set(), reduction.inputs[0].shape.rank
    is_centered = sum(op.type in ("Mean", "Sum") for op in set(match.operations)) > 1
    if not is_centered:
        return "UnitNormalization" if reduction.type == "Sum" else "RMSNormalization", ""
    if 0 in axes:
        return "BatchNormalization", ""
    return "InstanceNormalization" if rank == 4 and axes == {1, 2} else "LayerNormalization", ""


def group_normalization(match: Match) -> Description:
    is_split = match["x"].op.type == "Reshape" and len(_axes(match["variance"].op) or ()) > 1
    return ("GroupNormalization", "") if is_split else None


def frozen_statistics(match: Match) -> Description:
    """A scale and a shift are batch norm if the scale comes from a square root."""
    above = reachable(
        [match["scale"].op], lambda op: [t.op for t in op.inputs if op.type != "Shape"]
    )
    is_root = any(op.type in ("Rsqrt", "Sqrt") for op in above) and match["scale"].shape.rank != 0
    return ("BatchNormalization", "") if is_root else None


def affine(match: Match) -> Description:
    operands = [t for op in match.operations for t in op.inputs if t.shape.rank != 0]
    if len(operands) == len(match.operations):
        return ("Rescaling", "") if len(match.operations) > 1 else None
    if [op.type for op in match.operations] == ["RealDiv", "Sub"]:
        return "Normalization", ""
    is_shift = all(op.type in ("Add", "AddV2", "BiasAdd", "Sub") for op in match.operations)
    return "Bias" if is_shift else "Scale", ""


def leaky(match: Match) -> Description:
    slopes = [t for op in match.operations if op.type == "Mul" for t in op.inputs]
    is_learned = any(t.shape.rank and t.shape != match.root.shape for t in slopes)
    return "PReLU" if is_learned else "LeakyReLU", ""


def embedding(match: Match) -> Description:
    table = match["table"].fact
    shape = table.handle[0].shape if table.handle else table.shape
    if shape is not None and len(shape) < 2:
        return None
    return "Embedding", _grid([size if isinstance(size, int) else None for size in shape or ()])


def position_embedding(match: Match) -> Description:
    """A table with a row for each element of a sequence, which is added to it."""
    table, given = sizes(match["table"]), sizes(match["x"])
    is_table = len(given) == 3 and len(table) > 1 and 1 not in table[-2:] and table[-1] is not None
    return ("PositionEmbedding", _grid(table[-2:])) if is_table else None


def attention(match: Match) -> Description:
    scores = sizes(match["scores"])
    heads = scores[1] if len(scores) >= 4 else None
    return ("MultiHeadAttention", f"{heads} heads") if heads and heads > 1 else ("Attention", "")


def units(match: Match) -> str:
    return _joined(*sizes(match.root)[-1:])


def lstm(match: Match) -> Description:
    return "ConvLSTM" if (match.root.shape.rank or 0) > 2 else "LSTM", units(match)


def dropout_rate(match: Match) -> str:
    scaling = match["scaled"].op
    factor = next(
        (v for v in map(known_value, scaling.inputs) if v is not None and v.size == 1), None
    )
    if factor is None or not factor.item():
        return ""
    return f"{1 - (1 / factor.item() if scaling.type == 'Mul' else factor.item()):.2g}"


def scale_factor(match: Match) -> Description:
    before, after = sizes(match["x"]), sizes(match.root)
    pairs = [(old, new) for old, new in zip(before, after) if old != new]
    if len(before) != len(after) or len(before) < 3:
        return None
    if len(before) == 3 and before[1] == 1 and len(pairs) == 1 and after[1] != 1:
        return "RepeatVector", _joined(after[1])
    if pairs and all(old and new and not new % old for old, new in pairs):
        factor = _factor([new // old for old, new in pairs if old and new])
        return f"UpSampling{len(before) - 2}D", f"×{factor}"
    return "Resizing", _grid(after[1:-1]) if all(after[1:-1]) else ""


def reshaping(match: Match) -> Description:
    before, after = sizes(match.root.op.inputs[0]), sizes(match.root)
    is_whole = None in (*before[1:], *after[1:]) or math.prod(filter(None, before[1:])) in after[1:]
    return "Flatten" if len(after) == 2 and len(before) != 2 and is_whole else "Reshape", ""
