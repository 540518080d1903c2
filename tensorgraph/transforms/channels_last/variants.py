"""For each op, the variant that computes the same from tensors with their channels last.

An image is a tensor of a batch, channels and one or more spatial axes.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tensorgraph.graph import Operation
from tensorgraph.registry.traits import traits
from tensorgraph.rewrite.constants import known_value
from tensorgraph.values.arrays import Array
from tensorgraph.values.tensor_shape import TensorShape


class Variant(NamedTuple):
    """How an op changes when its images, which have this rank, come with their channels last."""

    rank: int
    images: Sequence[int] = (0,)
    """The inputs that are images, or are broadcast to one."""
    vectors: Sequence[int] = ()
    """The inputs that have an entry for each axis."""
    constants: Mapping[int, Sequence[int] | int | Array] = {}
    """New values for other inputs."""
    attrs: Mapping[str, object] = {}
    results: int = 1
    """How many of the first outputs have their channels last. The others are as before."""
    result_rank: int | None = None
    """Their rank, if it is another."""


def to_last(rank: int) -> list[int]:
    """The permutation from NCHW to NHWC."""
    return [0, *range(2, rank), 1]


def to_first(rank: int) -> list[int]:
    """The permutation from NHWC to NCHW. It also tells where `to_last` moves each axis."""
    return [0, rank - 1, *range(1, rank - 1)]


def _table(rows: Mapping[str, Variant]) -> dict[str, Variant]:
    return {op_type: row for op_types, row in rows.items() for op_type in op_types.split()}


# Ops with a `data_format`, which tells their rank.
_FORMATTED = _table(
    {
        """Conv2D Conv3D DepthwiseConv2dNative AvgPool AvgPool3D MaxPool MaxPool3D BiasAdd
        FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 DepthToSpace SpaceToDepth""": Variant(0),
        """Conv2DBackpropInput Conv3DBackpropInputV2
        DepthwiseConv2dNativeBackpropInput""": Variant(0, [2], [0]),
        """Conv2DBackpropFilter Conv3DBackpropFilterV2
        DepthwiseConv2dNativeBackpropFilter""": Variant(0, [0, 2], results=0),
        "MaxPoolV2": Variant(0, [0], [1, 2]),
        "MaxPoolGrad MaxPool3DGrad MaxPoolGradGrad MaxPool3DGradGrad": Variant(0, [0, 1, 2]),
        "MaxPoolGradV2 MaxPoolGradGradV2": Variant(0, [0, 1, 2], [3, 4]),
        "AvgPoolGrad AvgPool3DGrad": Variant(0, [1], [0]),
        "FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3": Variant(0, [0, 1]),
        "BiasAddGrad": Variant(0, results=0),
    }
)
_FORMATS = {b"NCHW": "NHWC", b"NCDHW": "NDHWC"}
_AXIS_ATTRS = ("strides", "ksize", "dilations", "explicit_paddings")


def is_channels_first(op: Operation) -> bool:
    """Whether the `data_format` of `op` puts the channels before the spatial axes."""
    stated = op.attrs.get("data_format")
    return isinstance(stated, bytes) and stated.startswith((b"NC", b"CHANNELS_FIRST"))


def formatted_variant(op: Operation) -> Variant | None:
    """The variant of a sound op that `is_channels_first`, if it has one."""
    stated, row = op.attrs["data_format"], _FORMATTED.get(op.type)
    if row is None or stated not in _FORMATS:
        return None
    rank = op.inputs[row.images[0]].shape.rank
    attrs: dict[str, object] = {"data_format": _FORMATS[stated]}
    if op.type.startswith("BiasAdd"):  # It takes any rank.
        if rank is None:
            return None
        if rank < 3:
            return Variant(rank, (), attrs=attrs, results=0)
    elif rank in (None, len(stated)):
        rank = len(stated)
    else:
        return None
    for name in _AXIS_ATTRS:
        if values := op.attrs.get(name):
            if len(values) % rank:
                return None
            attrs[name] = np.reshape(values, (rank, -1))[to_last(rank)].ravel().tolist()
    lengths = [op.inputs[index].shape.num_elements() for index in row.vectors]
    if op.type == "Conv2DBackpropInput" and lengths != [rank]:
        # Its sizes may also be the spatial ones alone.
        return row._replace(rank=rank, vectors=(), attrs=attrs) if lengths == [2] else None
    return row._replace(rank=rank, attrs=attrs)


def following_variant(op: Operation, rank: int) -> Variant | None:
    """The variant of a sound op that has no `data_format`, and takes an image of this rank."""
    find = _elementwise if traits(op.type).elementwise else _FOLLOWING.get(op.type)
    return find(op, rank) if find else None


def _integers(op: Operation, index: int) -> Array | None:
    value = known_value(op.inputs[index])
    return None if value is None else np.asarray(value, np.int64)


def _moved_axes(op: Operation, index: int, rank: int) -> Array | None:
    axes = _integers(op, index)
    if axes is None or not np.all((-rank <= axes) & (axes < rank)):
        return None
    return np.asarray(np.take(to_first(rank), axes))


def _elementwise(op: Operation, rank: int) -> Variant | None:
    ranks = [tensor.shape.rank for tensor in op.inputs]
    if any(each is None or each > rank for each in ranks):
        return None
    return Variant(rank, [index for index, each in enumerate(ranks) if each])


def _along_axes(axis: int, images: slice, op: Operation, rank: int) -> Variant | None:
    places, axes = range(len(op.inputs)), _moved_axes(op, axis, rank)
    if axes is None:
        return None
    return Variant(rank, places[images], constants={places[axis]: axes}, results=len(op.outputs))


def _without_axes(variant: Variant, axes: Sequence[int]) -> Variant | None:
    """The variant of an op whose result lacks these axes of its image."""
    rank = variant.rank
    gone = {axis % rank for axis in axes}
    left = [axis for axis in to_last(rank) if axis not in gone]
    if left == sorted(left):
        return variant._replace(results=0)
    return None if 0 in gone else variant._replace(result_rank=len(left))


def _reduction(op: Operation, rank: int) -> Variant | None:
    variant, axes = _along_axes(1, slice(1), op, rank), _integers(op, 1)
    if variant is None or axes is None or op.attrs.get("keep_dims"):
        return variant
    return _without_axes(variant, axes.ravel().tolist())


def _squeeze(op: Operation, rank: int) -> Variant | None:
    axes, sizes = op.get_attr("squeeze_dims"), op.inputs[0].shape.as_list()
    if not axes and None in sizes:
        return None
    axes = axes or [axis for axis, size in enumerate(sizes) if size == 1]
    moved = [to_first(rank)[axis] for axis in axes]
    return _without_axes(Variant(rank, attrs={"squeeze_dims": moved}), axes)


def _expand_dims(op: Operation, rank: int) -> Variant | None:
    axis = _integers(op, 1)
    if axis is None or (place := axis.item() % (rank + 1)) < 2:
        return None
    return Variant(rank, constants={1: place - 1}, result_rank=rank + 1)


def _reshape(op: Operation, rank: int) -> Variant | None:
    """With one channel or one pixel, both layouts have the values in the same order."""
    _, channels, *spatial = op.inputs[0].shape.as_list()
    return Variant(rank, results=0) if channels == 1 or set(spatial) == {1} else None


def _transpose(op: Operation, rank: int) -> Variant | None:
    axes = _moved_axes(op, 1, rank)
    return None if axes is None else Variant(rank, constants={1: axes}, results=0)


def _strided_slice(op: Operation, rank: int) -> Variant | None:
    changes_axes = any(op.get_attr(f"{k}_mask") for k in ("ellipsis", "new_axis", "shrink_axis"))
    if changes_axes or op.inputs[1].shape.num_elements() != rank:
        return None
    masks = {
        name: sum((op.get_attr(name) >> old & 1) << new for new, old in enumerate(to_last(rank)))
        for name in ("begin_mask", "end_mask")
    }
    return Variant(rank, vectors=[1, 2, 3], attrs=masks)


def _ensure_shape(op: Operation, rank: int) -> Variant | None:
    shape = op.get_attr("shape")
    if shape.rank != rank:
        return None
    return Variant(rank, attrs={"shape": TensorShape([shape[axis] for axis in to_last(rank)])})


_FOLLOWING: dict[str, Callable[[Operation, int], Variant | None]] = {
    **dict.fromkeys("All Any ArgMax ArgMin Max Mean Min Prod Sum".split(), _reduction),
    **dict.fromkeys(("Cumprod", "Cumsum", "ReverseV2"), partial(_along_axes, 1, slice(1))),
    **dict.fromkeys(("MirrorPad", "Pad", "PadV2", "Tile"), lambda _, r: Variant(r, vectors=[1])),
    **dict.fromkeys(("Rank", "Shape", "Size"), lambda _, rank: Variant(rank, results=0)),
    "Concat": partial(_along_axes, 0, slice(1, None)),
    "ConcatV2": partial(_along_axes, -1, slice(-1)),
    "Split": partial(_along_axes, 0, slice(1, 2)),
    "SplitV": partial(_along_axes, 2, slice(1)),
    "Slice": lambda _, rank: Variant(rank, vectors=[1, 2]),
    "StridedSlice": _strided_slice,
    "EnsureShape": _ensure_shape,
    "ExpandDims": _expand_dims,
    "Reshape": _reshape,
    "Squeeze": _squeeze,
    "Transpose": _transpose,
}
