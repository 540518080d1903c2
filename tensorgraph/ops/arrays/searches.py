"""Finding elements: those that are true, distinct, missing from a set, or next in order."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tensorgraph.builder import build, build_all
from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.arrays import sizes
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.ops.rules.partial_values import replaced, smaller, vector
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dims import unnamed
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape


class Unique(NamedTuple):
    y: Tensor
    idx: Tensor


class UniqueWithCounts(NamedTuple):
    y: Tensor
    idx: Tensor
    count: Tensor  # type: ignore[assignment]


class ListDiff(NamedTuple):
    out: Tensor
    idx: Tensor


def where(
    condition: TensorInput,
    x: TensorInput | None = None,
    y: TensorInput | None = None,
    name: str | None = None,
) -> Tensor:
    """`x` where `condition` is true and `y` elsewhere; without them, the true coordinates.

    `x` and `y` have one shape, and a condition that is a vector picks whole rows of them. For
    broadcasting, use `where_v2`.
    """
    return _where("Select", condition, x, y, name)


def where_v2(
    condition: TensorInput,
    x: TensorInput | None = None,
    y: TensorInput | None = None,
    name: str | None = None,
) -> Tensor:
    """As `where`, but the three broadcast together, as in numpy."""
    return _where("SelectV2", condition, x, y, name)


def _where(
    op_type: str,
    condition: TensorInput,
    x: TensorInput | None,
    y: TensorInput | None,
    name: str | None,
) -> Tensor:
    if x is None and y is None:
        return build("Where", condition, name=name)
    if x is None or y is None:
        raise GraphError("`where` needs both `x` and `y` to choose between, or neither.")
    return build(op_type, condition, x, y, name=name)


@shape_rule("Where")
def _true_coordinates(node: Node) -> Inferred:
    (condition,) = node.inputs
    if condition.constant is not None:
        return Fact.of_value(node.dtypes[0], np.argwhere(condition.constant))
    return (None, condition.rank)


def unique(x: TensorInput, out_idx: DTypeLike = dtypes.int32, name: str | None = None) -> Unique:
    """A vector's distinct values `y` as they first appear, and `idx` such that `y[idx]` is `x`."""
    return Unique(*build_all("Unique", x, out_idx=out_idx, name=name))


def unique_with_counts(
    x: TensorInput, out_idx: DTypeLike = dtypes.int32, name: str | None = None
) -> UniqueWithCounts:
    """As `unique`, and how often each distinct value appears."""
    return UniqueWithCounts(*build_all("UniqueWithCounts", x, out_idx=out_idx, name=name))


@gradient_rule("Unique UniqueWithCounts")
def _unique_gradient(op: Operation, gradient: Tensor, *_: None) -> Gradients:
    """Equal entries share the gradient of their value, as those of a maximum do."""
    places, ones = op.output(1), build("OnesLike", op.inputs[0])
    counts = build("UnsortedSegmentSum", ones, places, sizes.size(gradient))
    return build("GatherV2", gradient / counts, places, 0)


@shape_rule("UniqueV2 UniqueWithCountsV2")
def _unique_along(node: Node) -> Inferred:
    source, axes, count = node.inputs[0], vector(node.inputs[1]), unnamed()
    if axes is not None and len(axes) > 1:
        raise ShapeError(f"at most one axis may be given, not {len(axes)}")
    if axes == () or source.rank == 1:
        return [(count,), source.with_rank(1), (count,)]
    if source.shape is None or axes is None or not isinstance(axes[0], int):
        return [source.shape and shapes.of_rank(len(source.shape)), (None,), (count,)]
    axis = shapes.normalize_axis(axes[0], len(source.shape))
    return [replaced(source.shape, axis, count), (source.shape[axis],), (count,)]


def setdiff1d(
    x: TensorInput, y: TensorInput, index_dtype: DTypeLike = dtypes.int32, name: str | None = None
) -> ListDiff:
    """The values `out` of the vector `x` that are not in `y`, in order, and their indices `idx`."""
    return ListDiff(*build_all("ListDiff", x, y, out_idx=index_dtype, name=name))


@shape_rule("ListDiff")
def _list_diff(node: Node) -> Inferred:
    for fact in node.inputs:
        fact.with_rank(1)
    values, unwanted = (fact.ints() for fact in node.inputs)
    if values is None or unwanted is None:
        return [(unnamed(),)] * 2
    places = np.flatnonzero(~np.isin(values, unwanted))
    kept = [values[place] for place in places]
    return [Fact.of_value(node.dtypes[0], kept), Fact.of_value(node.dtypes[1], places)]


@gradient_rule("ListDiff")
def _list_diff_gradient(op: Operation, gradient: Tensor, _: None) -> Gradients:
    return build("UnsortedSegmentSum", gradient, op.output(1), sizes.size(op.inputs[0]))


@shape_rule("UnravelIndex")
def _unravel_index(node: Node) -> Shape:
    indices, (rank,) = node.inputs[0].shape, node.inputs[1].with_rank(1)
    if indices is None:
        return None
    return (rank, shapes.product(indices)) if indices else (rank,)


@shape_rule("EditDistance")
def _edit_distance(node: Node) -> Shape:
    first, second = vector(node.input("hypothesis_shape")), vector(node.input("truth_shape"))
    if first is None or second is None:
        known = first or second
        return known and shapes.of_rank(len(known) - 1)
    if len(first) != len(second):
        raise ShapeError(f"the two ranks must be equal, but are {len(first)} and {len(second)}")
    lesser = map(smaller, first[:-1], second[:-1])
    return tuple([None if low is None else a + b - low for a, b, low in zip(first, second, lesser)])


signatures(
    {
        "[n] -> [m], [n]": "Unique",
        "[n] -> [m], [n], [m]": "UniqueWithCounts",
        "[b, ?], [b, n] -> [b, n]": "LowerBound UpperBound",
        "[b, *], [] -> [b, 8]": "Fingerprint",
    }
)
op_traits(
    "EditDistance",
    input_ranks={
        "hypothesis_indices truth_indices": 2,
        "hypothesis_values hypothesis_shape truth_values truth_shape": 1,
    },
)
no_gradient("Where UnravelIndex EditDistance LowerBound UpperBound Fingerprint")
