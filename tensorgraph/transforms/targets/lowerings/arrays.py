"""Lowerings of the ops that move, select or repeat values."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np

from tensorgraph.builder import build
from tensorgraph.graph import Tensor
from tensorgraph.rewrite.constants import stored_value
from tensorgraph.rewrite.patterns import constant, op, tensor
from tensorgraph.transforms.targets.building import (
    broadcast,
    can_reshape,
    integers,
    reshape,
    sizes,
    slice_axis,
    take,
)
from tensorgraph.transforms.targets.lowerings.registry import FLOAT, X, lowering
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array


@lowering(op("Snapshot", "StopGradient", "PreventGradient", "EnsureShape", "CheckNumerics")(X))
def as_identity(x: Tensor) -> Tensor:
    return x


@lowering(op("ZerosLike", "OnesLike"))
def fill_of_shape(y: Tensor) -> Tensor | None:
    if not y.dtype.is_numpy_compatible or y.dtype is dtypes.string:
        return None
    value = np.array(y.op.type == "OnesLike", y.dtype.numpy)
    return build("Fill", build("Shape", y.op.inputs[0]), value)


@lowering(op.BroadcastTo(X, ...))
def broadcast_as_tile(x: Tensor, y: Tensor) -> Tensor | None:
    return broadcast(x, y.fact.shape)


@lowering(op.SelectV2)
def select_v1(y: Tensor) -> Tensor | None:
    operands = [broadcast(each, y.fact.shape) for each in y.op.inputs]
    return None if any(each is None for each in operands) else build("Select", *operands)


@lowering(op.Select(tensor("rows"), X, tensor("z")))
def select_rows(rows: Tensor, x: Tensor, z: Tensor) -> Tensor | None:
    if rows.shape.rank != 1 or len(sizes(x)) < 2:
        return None
    return build("SelectV2", reshape(rows, [None, *[1] * (len(sizes(x)) - 1)]), x, z)


@lowering(op.OneHot(X, constant("depth"), tensor("on"), tensor("off")))
def one_hot_as_comparison(
    x: Tensor, depth: Array, on: Tensor, off: Tensor, y: Tensor
) -> Tensor | None:
    if not (rank := y.shape.rank) or x.dtype is dtypes.uint8:
        return None
    axis = y.op.get_attr("axis") % rank
    places = np.arange(int(depth), dtype=x.dtype.numpy).reshape([-1, *[1] * (rank - 1 - axis)])
    return build("SelectV2", build("Equal", build("ExpandDims", x, axis), places), on, off)


@lowering(op.GatherV2(X, tensor("indices"), 0, batch_dims=0))
def gather_v1(x: Tensor, indices: Tensor) -> Tensor:
    return build("Gather", x, indices)


@lowering(op.GatherV2(FLOAT, constant("indices"), constant("axis"), batch_dims=0))
def gather_as_slices(x: Tensor, indices: Array, axis: Array, y: Tensor) -> Tensor | None:
    if not (sizes(x) and (size := sizes(x)[int(axis)]) and can_reshape(sizes(y))):
        return None
    if not 0 <= indices.min() <= indices.max() < size:
        return None
    found = take(x, int(axis) % len(sizes(x)), indices.flat)
    return found if indices.ndim == 1 else reshape(found, sizes(y))


@lowering(op("ExpandDims", "Squeeze")(X, ...))
def as_reshape(x: Tensor, y: Tensor) -> Tensor | None:
    return reshape(x, sizes(y)) if y.shape.rank is not None and can_reshape(sizes(y)) else None


@lowering(op("Split", "SplitV", "Unpack"))
def split_as_slices(y: Tensor) -> tuple[Tensor, ...] | None:
    node = y.op
    is_unpack = node.type == "Unpack"
    x = node.inputs[node.type == "Split"]
    axes = (
        [node.get_attr("axis")] if is_unpack else integers(node.inputs[2 * (node.type != "Split")])
    )
    if not axes or not (rank := x.shape.rank):
        return None
    axis, start, parts = axes[0] % rank, 0, []
    for part in node.outputs:
        length = 1 if is_unpack else (sizes(part) or [None] * rank)[axis]
        if length is None:
            return None
        piece = slice_axis(x, axis, start, length)
        parts.append(build("Squeeze", piece, squeeze_dims=[axis]) if is_unpack else piece)
        start += length
    return tuple(parts)


def _rearranged(
    x: Tensor, axes: Iterable[int], order: Callable[[int, Array], Array]
) -> Tensor | None:
    """`order` gives the new indices along an axis, from its place in `axes` and the old ones."""
    for place, axis in enumerate(axes):
        if not sizes(x) or not (size := sizes(x)[axis]):
            return None
        x = take(x, axis % len(sizes(x)), order(place, np.arange(size)))
    return x


@lowering(op.ReverseV2(X, constant("axes")))
def reversal_as_slices(x: Tensor, axes: Array) -> Tensor | None:
    return _rearranged(x, axes.tolist(), lambda _, indices: indices[::-1])


@lowering(op.Roll(X, constant("shifts"), constant("axes")))
def roll_as_slices(x: Tensor, shifts: Array, axes: Array) -> Tensor | None:
    return _rearranged(
        x, axes.ravel().tolist(), lambda i, indices: np.roll(indices, shifts.flat[i])
    )


@lowering(op.MirrorPad(X, constant("amounts")))
def mirroring_as_slices(x: Tensor, amounts: Array, y: Tensor) -> Tensor | None:
    axes = np.flatnonzero(amounts.any(1)).tolist()
    mode = y.op.get_attr("mode").decode().lower()
    return _rearranged(x, axes, lambda i, indices: np.pad(indices, amounts[axes[i]], mode))


@lowering(op("DepthToSpace", "SpaceToDepth")(X, data_format="NHWC"))
def blocks_by_transposing(x: Tensor, y: Tensor) -> Tensor | None:
    is_deep = y.op.type == "DepthToSpace"
    block, deep = y.op.get_attr("block_size"), sizes(x if is_deep else y)
    if not (deep and deep[2] and deep[3] and can_reshape(sizes(y))):
        return None
    swapped = [deep[2], block] if is_deep else [block, deep[2]]
    # The last axis is for OpenCV, which takes four axes for an image.
    rows = reshape(x, [None, *swapped, deep[3] // block, 1])
    return reshape(build("Transpose", rows, [0, 2, 1, 3, 4]), sizes(y))


@lowering(op.StridedSlice(X, *map(constant, ("begin", "end", "strides"))))
def plain_slices(x: Tensor, begin: Array, end: Array, strides: Array, y: Tensor) -> Tensor | None:
    def has(mask: str, place: int) -> bool:
        return bool(y.op.get_attr(f"{mask}_mask") >> place & 1)

    if x.shape.rank is None or not can_reshape(sizes(y)) or not y.dtype.is_floating:
        return None
    places = [i for i in range(len(begin)) if has("ellipsis", i) or not has("new_axis", i)]
    shape, axis = sizes(x), 0
    for i in places:
        first, last = None if has("begin", i) else begin[i], None if has("end", i) else end[i]
        is_whole = first is None and last is None and strides[i] == 1
        if has("ellipsis", i):
            axis += len(shape) - len(places)
        elif has("shrink_axis", i) or not is_whole:
            if (size := shape[axis]) is None:
                return None
            kept = range(size)[first : last : strides[i]]
            x = take(x, axis, [begin[i] % size] if has("shrink_axis", i) else kept)
        axis += 1
    return x if sizes(x) == sizes(y) else reshape(x, sizes(y))


@lowering(op.Const)
def slice_bounds_clamped(y: Tensor) -> Array | None:
    """A bound past the end of an axis stands for that end."""
    value, users = stored_value(y.op), y.consumers()
    is_bound = all(user.type == "StridedSlice" and user.inputs[0] is not y for user in users)
    if value is None or not users or not is_bound:
        return None
    clamped = value.clip(-(2**31), 2**31 - 1)
    return None if np.array_equal(clamped, value) else clamped


@lowering(op.Pack)
def pack_as_concat(y: Tensor) -> Tensor:
    axis = y.op.get_attr("axis")
    parts = [build("ExpandDims", each, axis) for each in y.op.inputs]
    return build("ConcatV2", parts, axis) if len(parts) > 1 else parts[0]
