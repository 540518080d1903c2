"""Evenly spaced numbers, grids of coordinates, and repeated elements."""

from __future__ import annotations

import builtins

from tensorgraph.builder import convert_alike, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops.arrays import (
    broadcast_dynamic_shape,
    broadcast_to,
    expand_dims,
    gather,
    range,
    reshape,
    shape,
    size,
    where_v2,
)
from tensorgraph.ops.arrays.sorting import searchsorted
from tensorgraph.ops.math import cast, cumsum, equal, maximum, reduce_sum
from tensorgraph.values.dtypes import int32


def linspace(
    start: TensorInput, stop: TensorInput, num: TensorInput, name: str | None = None, axis: int = 0
) -> Tensor:
    """`num` evenly spaced values from `start` to `stop`, both included, along a new axis."""
    with op_scope(name, "linspace", start, stop, num) as scope:
        first, last = convert_alike(start, stop)
        count = cast(num, int32)
        steps, intervals = range(count), maximum(count - 1, 1)
        if first.shape.rank != 0 or last.shape.rank != 0:
            both = broadcast_dynamic_shape(shape(first), shape(last))
            first, last = (expand_dims(broadcast_to(x, both), axis) for x in (first, last))
            axes = range(size(both) + 1)
            steps = reshape(steps, where_v2(equal(axes, axis % size(axes)), count, 1))
        stride = (last - first) / cast(intervals, first.dtype)
        values = cast(first, stride.dtype) + stride * cast(steps, stride.dtype)
        return where_v2(equal(steps, intervals), cast(last, stride.dtype), values, name=scope)


def meshgrid(*args: TensorInput, indexing: str = "xy", name: str | None = None) -> list[Tensor]:
    """Each vector, repeated along the axes of all the others. "xy" swaps the first two axes."""
    if indexing not in ("xy", "ij"):
        raise GraphError(f"`indexing` is 'xy' or 'ij', not {indexing!r}.")
    with op_scope(name, "meshgrid", *args):
        vectors = list(map(convert_to_tensor, args))
        axes = list(builtins.range(len(args)))
        axes[:2] = axes[1::-1] if indexing == "xy" else axes[:2]
        sizes = [size(vectors[axis]) for axis in axes]
        return [
            broadcast_to(reshape(vector, [-1 if axis == own else 1 for axis in axes]), sizes)
            for own, vector in enumerate(vectors)
        ]


def repeat(
    input: TensorInput, repeats: TensorInput, axis: int | None = None, name: str | None = None
) -> Tensor:
    """Each slice along `axis`, as many times as `repeats` says. With no axis, each element."""
    with op_scope(name, "Repeat", input, repeats) as scope:
        source, counts = convert_to_tensor(input), cast(repeats, int32)
        if axis is None or source.shape.rank == 0:
            source, axis = reshape(source, [-1]), 0
        length = shape(source)[axis]
        if counts.shape.num_elements() == 1:
            count = reshape(counts, [])
            places = range(length * count) // maximum(count, 1)
        else:
            counts = broadcast_to(counts, [length])
            places = searchsorted(cumsum(counts), range(reduce_sum(counts)), "right")
        return gather(source, places, axis=axis, name=scope)
