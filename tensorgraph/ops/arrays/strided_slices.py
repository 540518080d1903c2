"""The shape of a `StridedSlice`."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

from tensorgraph.errors import ShapeError
from tensorgraph.ops.rules.partial_values import counts, propagate, vector
from tensorgraph.ops.rules.shape_tables import like_first_input
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import shapes
from tensorgraph.values.dims import Dim, Size, SymbolicDim, is_nonnegative
from tensorgraph.values.shapes import Shape, Sizes

MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


class _Span(NamedTuple):
    """A Python slice whose parts may be symbolic."""

    start: Dim = None
    stop: Dim = None
    step: Size = 1

    def as_slice(self) -> slice:
        return slice(self.start, self.stop, self.step)


# What to take of one axis. None is a new axis.
_Index = _Span | int | SymbolicDim | None


@shape_rule("StridedSlice")
def _strided_slice(node: Node) -> Inferred:
    source, *bounds = node.inputs
    if bounds[0].rank != 1 or len({fact.shape for fact in bounds}) > 1:
        length = shapes.merge((None,), *[fact.shape for fact in bounds])
        bounds = [fact if fact.shape == length else fact.reshaped(length) for fact in bounds]
    begin, end, strides = map(vector, bounds)
    if source.shape is None:
        return None
    if begin is None or end is None or strides is None:
        keeps_rank = not (node.attrs["new_axis_mask"] or node.attrs["shrink_axis_mask"])
        return shapes.of_rank(len(source.shape)) if keeps_rank else None
    indices = _indices(node.attrs, begin, end, strides, len(source.shape))
    shape = _sliced(source.shape, indices)
    parts = [part for index in indices for part in (index if type(index) is _Span else [index])]
    if any(isinstance(part, SymbolicDim) for part in parts):
        return shape
    key = tuple([index.as_slice() if isinstance(index, _Span) else index for index in indices])
    return propagate(node, shape, operator.itemgetter(key), source)


def _indices(
    attrs: Mapping[str, Any], begin: Sizes, end: Sizes, strides: Sizes, rank: int
) -> list[_Index]:
    """The subscript as Python indices, with the ellipsis expanded."""
    open_start, open_stop, ellipsis, new_axis, shrink = (attrs[mask] for mask in MASKS)
    indices: list[_Index] = []
    gaps = []
    for place, (start, stop, step) in enumerate(zip(begin, end, strides)):
        bit = 1 << place
        if ellipsis & bit:
            gaps.append(len(indices))
        elif new_axis & bit:
            indices.append(None)
        elif step == 0:
            raise ShapeError("the step of a slice cannot be 0")
        elif shrink & bit:
            indices.append(start)
        else:
            first, last = None if open_start & bit else start, None if open_stop & bit else stop
            indices.append(_Span(first, last, step))
    if len(gaps) > 1:
        raise ShapeError("a subscript can have only one ellipsis")
    used = len(indices) - indices.count(None)
    if used > rank:
        raise ShapeError(f"{used} indices are too many for rank {rank}")
    gap = gaps[0] if gaps else len(indices)
    return [*indices[:gap], *[_Span()] * (rank - used), *indices[gap:]]


def _sliced(source: Sizes, indices: list[_Index]) -> Shape:
    shape: list[Dim] = []
    remaining = iter(enumerate(source))
    for index in indices:
        if index is None:
            shape.append(1)
            continue
        axis, size = next(remaining)
        if isinstance(index, _Span):
            shape.append(_span_length(index, size))
        elif isinstance(index, int) and isinstance(size, int) and not -size <= index < size:
            raise ShapeError(f"index {index} is out of range for axis {axis}, of size {size}")
    return tuple(shape)


def _span_length(span: _Span, size: Size) -> Dim:
    """How many elements a slice takes, unless that depends on whether a bound is clamped."""
    if span == (None, None, 1) or size == 0:
        return size
    if isinstance(size, int) and not any(isinstance(part, SymbolicDim) for part in span):
        return len(range(size)[span.as_slice()])
    slack = (0, size, size - size // 2)

    def holds(difference: Size) -> bool:
        """Whether this is zero or more, given that `size` and its larger half are."""
        return any(is_nonnegative(difference - amount) for amount in slack)

    def place(bound: Dim, default: Size) -> Dim:
        """How far along the slice's own direction a bound lies."""
        if bound is None:
            return default
        if not holds(bound) and not holds(-bound - 1):
            return None
        index = bound if holds(bound) else bound + size
        return index if forward else size - 1 - index

    if not isinstance(span.step, int):
        return None
    forward, step = span.step > 0, abs(span.step)
    start, stop = place(span.start, 0), place(span.stop, size)
    if start is None or stop is None:
        return None
    if holds(start - stop):
        return 0
    # A start past the end, or a stop before the front, leaves nothing with or without clamping.
    start = start if holds(start) else 0 if holds(-start) else None
    stop = stop if holds(size - stop) else size if holds(stop - size) else None
    if start is None or stop is None:
        return None
    rounded_up = stop - start + step - 1
    return rounded_up // step if holds(rounded_up) else 0 if holds(start - stop) else None


@shape_rule("StridedSliceGrad")
def _strided_slice_grad(node: Node) -> Shape:
    return counts(node.inputs[0], "a dimension")


op_traits("StridedSliceGrad", input_ranks={"shape": range(2)})
shape_rule("TensorStridedSliceUpdate")(like_first_input)
