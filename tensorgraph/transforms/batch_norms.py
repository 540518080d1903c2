"""Folding batch norm, and any other scale and shift by channel, into the weights before it."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from tensorgraph.builder import build
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.inference.engine import is_sound
from tensorgraph.graph.lookup import Names
from tensorgraph.graph.traversal import reachable
from tensorgraph.ops.basics import constant
from tensorgraph.ops.nn.windows import has_channels_first
from tensorgraph.rewrite import patterns
from tensorgraph.rewrite.compressed_weights import decoding_ops
from tensorgraph.rewrite.constants import float_value
from tensorgraph.rewrite.pass_manager import Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.rewrite.rewriter import Rewriter
from tensorgraph.transforms.constant_folding import decoded_value
from tensorgraph.transforms.identities import bypass_identities
from tensorgraph.transforms.subgraph import Inputs, simplify
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType

# For each linear op: the least rank of its output, and the weights' axes that make its channels.
_LINEAR = {
    "Conv2D": (4, [-1]),
    "Conv3D": (5, [-1]),
    "DepthwiseConv2dNative": (4, [-2, -1]),
    "Conv2DBackpropInput": (4, [-2]),
    "Conv3DBackpropInputV2": (5, [-2]),
    "MatMul": (2, [-1]),
    "BatchMatMul": (2, [-1]),
    "BatchMatMulV2": (2, [-1]),
}
_FUSED = frozenset({"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"})
_GLOBAL = "BatchNormWithGlobalNormalization"
# These state the axis of their channels, and take vectors. The others broadcast.
_BY_FORMAT = frozenset({*_FUSED, _GLOBAL, "BiasAdd"})
_AFFINE = _BY_FORMAT | {"Add", "AddV2", "Sub", "Mul", "RealDiv"}
_MOVING = frozenset(
    "BatchToSpaceND EnsureShape Identity IdentityN Reshape Squeeze StopGradient Transpose".split()
)
_SCALED = patterns.op.Mul(
    patterns.tensor("decoded"), patterns.constant("scale").where(lambda t: not decoding_ops(t))
)

# A shift may be this many times the size of the result, or more if the error stays this small.
_CANCELLATION, _TOLERANCE = 4.0, 1e-3
# Values that are scaled this far and back may overflow or underflow on the way.
_FLOAT16_DETOUR = 256


class _Channels(NamedTuple):
    """Where a tensor has its channels: `axis` counts back from the end.

    `rank` is only the least one if not `has_rank`.
    """

    size: int
    axis: int
    rank: int
    has_rank: bool = True


class _Step(NamedTuple):
    """`op` gives `source * scale + shift`."""

    op: Operation
    source: Tensor
    channels: _Channels
    scale: Array | float
    shift: Array | float


@transform
def fold_batch_norms(
    graph: Subject, outputs: Names | None = None, inputs: Inputs = (), *, report: Report = None
) -> Subject:
    """Fold batch norm, fused or decomposed, into the convolution or matmul before it.

    The weights and statistics must be constants, and nothing else may use what lies between.
    """
    return simplify(graph, outputs, inputs, report, fold_scales, bypass_identities)


def fold_scales(rewriter: Rewriter) -> None:
    chains = []
    for op in rewriter.find(*_LINEAR):
        weights, axes = op.inputs[1], channel_axes(op)
        if (sizes := weights.shape).is_fully_defined() and len(sizes) >= 2:
            size = math.prod(sizes.as_list()[axis] or 0 for axis in axes)
            chains.append((op, axes, _steps(rewriter, op, size)))
    for chain in chains:
        rewriter.count("Batch norms and scales folded", _fold(rewriter, *chain))


def channel_axes(op: Operation) -> list[int]:
    """The axes of a linear op's weights that make its channels; none for another op."""
    if op.type not in _LINEAR:
        return []
    return [-2] if op.attrs.get("transpose_b") or op.attrs.get("adj_y") else _LINEAR[op.type][1]


def _steps(rewriter: Rewriter, op: Operation, size: int) -> list[_Step]:
    """The scales and shifts that the result of a linear op goes through, with no other use."""
    shape = op.output().shape
    rank = shape.rank or _LINEAR[op.type][0]
    has_rank = shape.rank is not None or not op.type.startswith("BatchMatMul")
    channels, steps = _Channels(size, _channel_axis(op, rank), rank, has_rank), list[_Step]()
    # The weights of a grouped transposed convolution have the channels of only one group.
    if shape.rank and shape.as_list()[channels.axis] not in (None, size):
        return steps
    while not rewriter.is_preserved(op) and len(users := op.users()) == 1:
        source, op = op.output(), users[0]
        if op.inputs.count(source) != 1 or not is_sound(op):
            break
        moved = _moved(op, channels) if op.inputs[0] is source else None
        if moved is not None:
            channels = moved
            continue
        affine = _affine(op, source, channels)
        if affine is None or rewriter.needs_outputs_from(op, 1):
            break
        steps.append(_Step(op, source, channels, *affine))
    return steps


def _channel_axis(op: Operation, rank: int) -> int:
    return 1 - rank if has_channels_first(op.attrs) else -1


def _moved(op: Operation, channels: _Channels) -> _Channels | None:
    """Where the channels are after an op that only rearranges, as around a 1-D or dilated conv."""
    size, axis, rank, has_rank = channels
    if op.type == "Identity":
        return channels
    if op.type == "Reshape" and axis == -1 and (new_rank := op.output().shape.rank):
        return _Channels(size, -1, new_rank) if op.output().shape[-1] == size else None
    if not has_rank:
        return None
    if op.type == "Transpose" and (order := op.inputs[1].fact.ints()) and rank + axis in order:
        return _Channels(size, order.index(rank + axis) - rank, rank)
    if op.type == "BatchToSpaceND" and (blocks := op.inputs[1].fact.ints()):
        return channels if rank + axis > len(blocks) else None
    if op.type == "Squeeze" and (gone := {i % rank - rank for i in op.get_attr("squeeze_dims")}):
        after = sum(index > axis for index in gone)
        return None if axis in gone else _Channels(size, axis + after, rank - len(gone))
    return None


def _affine(
    op: Operation, source: Tensor, channels: _Channels
) -> tuple[Array | float, Array | float] | None:
    """The scale and shift that `op` applies to each channel of `source`."""
    if op.type not in _AFFINE:
        return None
    is_first, values = op.inputs[0] is source, []
    for tensor in op.inputs:
        if tensor is not source:
            value = float_value(tensor)
            if value is None or value.size not in (1, channels.size):
                return None
            values.append(value.astype(np.float64))
    if op.type in _BY_FORMAT:
        # Of an unknown rank, only the last axis is known to be the last.
        rank = channels.rank if channels.has_rank else channels.rank + 1
        if not is_first or _channel_axis(op, rank) != channels.axis:
            return None
        return (1.0, values[0]) if op.type == "BiasAdd" else _normalization(op, values)
    (value,) = values
    is_along = value.ndim >= -channels.axis and value.shape[channels.axis] == value.size
    if value.ndim > channels.rank or not (is_along or value.size == 1):
        return None
    value = value.reshape(-1)
    if op.type == "RealDiv":
        return (1 / value, 0.0) if is_first and value.all() else None
    if op.type == "Sub":
        return (1.0, -value) if is_first else (-1.0, value)
    return (value, 0.0) if op.type == "Mul" else (1.0, value)


def _normalization(op: Operation, values: list[Array]) -> tuple[Array, Array] | None:
    if op.type == _GLOBAL:
        mean, variance, offset, scale = values
        scale = scale if op.get_attr("scale_after_normalization") else np.ones(1)
        epsilon = op.get_attr("variance_epsilon")
    elif op.get_attr("is_training"):
        return None
    else:
        (scale, offset, mean, variance), epsilon = values, op.get_attr("epsilon")
    with np.errstate(all="ignore"):
        scale = scale / np.sqrt(variance + epsilon)
        return scale, offset - mean * scale


def _fold(rewriter: Rewriter, op: Operation, axes: list[int], steps: list[_Step]) -> bool:
    is_scaled = any(np.any(step.scale != 1) for step in steps)
    if not is_scaled and len(steps) < 2 and not any(step.op.type in _FUSED for step in steps):
        return False
    # One number is not worth another copy of shared weights, as in an unrolled loop.
    is_uniform = all(np.size(step.scale) == 1 for step in steps)
    if is_scaled and is_uniform and rewriter.dependence.uses[op.inputs[1]] > 1:
        return False
    weights = float_value(op.inputs[1])
    weights = decoded_value(op.inputs[1]) if weights is None else weights
    if weights is None or not op.output().dtype.is_floating:
        return False
    last = steps[-1]
    scale, shift = np.ones(last.channels.size), np.zeros(last.channels.size)
    with np.errstate(all="ignore"):
        for step in steps:
            scale, shift = scale * step.scale, shift * step.scale + step.shift
        sizes = [weights.shape[axis] if axis in axes else 1 for axis in (-2, -1)]
        exact = weights * scale.reshape(sizes)
        scaled, bias = exact.astype(weights.dtype), shift.astype(weights.dtype)
        if not (np.isfinite(scaled).all() and np.isfinite(bias).all()):
            return False
        dtype = op.output().dtype
        others = tuple(axis for axis in range(-exact.ndim, 0) if axis not in axes)
        if _underflows(exact, dtype, others) or _rounds_differently(steps, exact, dtype, others):
            rewriter.manager.remark(f"Not folded into {op.name!r}, as {dtype} would lose precision")
            return False
    if is_scaled and decoding_ops(op.inputs[1]):
        rewriter.set_input(op, 1, partial(_rescaled, op.inputs[1], scale.reshape(sizes)))
    elif is_scaled:
        rewriter.set_input(op, 1, lambda: constant(scaled, name="folded_weights"))
    for step in steps[:-1]:
        rewriter.replace(step.op, step.source)
    return rewriter.replace(last.op, partial(_add_bias, last, bias) if bias.any() else last.source)


def _rescaled(weights: Tensor, scale: Array) -> Tensor:
    """Compressed weights keep their bits, and are scaled as they are decoded."""
    if match := _SCALED.match(weights):
        weights, scale = match["decoded"], match["scale"] * scale
    return weights * constant(scale.astype(weights.dtype.numpy), name="folded_scale")


def _underflows(weights: Array, dtype: DType, axes: tuple[int, ...]) -> bool:
    """Whether a weight that counts in its channel is too small to keep its precision in `dtype`."""
    info, sizes = dtypes.numeric_limits(dtype), np.abs(weights)
    tiny, eps = float(info.tiny), float(info.eps)
    if dtype is not dtypes.float16:
        # Kernels flush subnormal numbers to zero. Those too small to affect any result may go.
        return bool(0 < sizes.max(initial=0) < tiny / eps)
    errors = np.abs(weights.astype(dtype.numpy) - weights)
    return bool((errors > eps * (sizes + eps * sizes.max(axes, keepdims=True, initial=0))).any())


def _rounds_differently(
    steps: list[_Step], weights: Array, dtype: DType, axes: tuple[int, ...]
) -> bool:
    """Whether the steps pass through values so far from the result's that rounding would show.

    A large shift cancels most digits of what it is added to. The result is taken to be as large as
    a batch norm makes it; or else as the weights make an input of size 1, and at most 1.
    """
    scale, shift, peak = np.ones(1), np.zeros(1), np.zeros(1)
    size, gains = None, []
    for step in steps:
        scale, shift = scale * step.scale, shift * step.scale + step.shift
        peak = np.maximum(peak * np.abs(step.scale), np.abs(shift))
        gains.append(np.abs(scale).max(initial=0))
        if step.op.type in _FUSED or step.op.type == _GLOBAL:
            learned = step.op.inputs[1:3] if step.op.type in _FUSED else step.op.inputs[3:]
            size = sum(np.abs(np.asarray(float_value(t), np.float64)) for t in learned)
        elif size is not None:
            size = size * np.abs(step.scale)
    if size is None:
        size = np.minimum(np.sqrt(np.square(weights).sum(axes)), 1)
    allowed = max(_CANCELLATION, _TOLERANCE / float(dtypes.numeric_limits(dtype).eps))
    if peak.max(initial=0) > allowed * np.max(size, initial=0):
        return True
    low, high = sorted([1, gains[-1]])
    is_direct = all(low / _FLOAT16_DETOUR <= gain <= high * _FLOAT16_DETOUR for gain in gains)
    return dtype is dtypes.float16 and not is_direct


def rescaled_by_a_fold(a: Operation, b: Operation) -> list[Operation]:
    """Of two versions of a linear op, the ops whose values a fold may have changed.

    They keep their names, though their weights have absorbed the scales that came after them.
    """
    if a.type not in _LINEAR:
        return []

    def after(op: Operation, types: frozenset[str]) -> dict[Operation, None]:
        return reachable([op], lambda each: (u for u in each.users() if u.type in types))

    first, second = (
        sorted(op.type for op in after(each, _AFFINE | _MOVING) if op.type in _AFFINE)
        for each in (a, b)
    )
    return [] if first == second else [*after(a, _MOVING), *after(b, _MOVING)]


def _add_bias(step: _Step, bias: Array) -> Tensor:
    _, axis, rank, _ = step.channels
    if 2 <= rank <= 5 and axis in (-1, 1 - rank):
        data_format = "NHWC" if axis == -1 else "NCHW"
        return build(
            "BiasAdd", step.source, constant(bias, name="folded_bias"), data_format=data_format
        )
    return step.source + constant(bias.reshape(-1, *[1] * (-1 - axis)), name="folded_bias")
