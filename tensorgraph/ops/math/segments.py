"""Reductions over the rows that share a segment id."""

from __future__ import annotations

import re

from tensorgraph.builder import build, build_all, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.basics import cast
from tensorgraph.ops.math.binary import truediv
from tensorgraph.ops.math.gradient_helpers import conjugate, masked, product_of_others
from tensorgraph.ops.rules.cotangents import shape_of
from tensorgraph.ops.rules.gradients import Gradients, IndexedSlices, gradient_rule
from tensorgraph.ops.rules.partial_values import size_in, with_rows
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import shapes
from tensorgraph.values.dims import Dim, unnamed
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape

_COUNTED = """UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMax UnsortedSegmentMin
    SegmentSumV2 SegmentProdV2 SegmentMaxV2 SegmentMinV2 UnsortedSegmentJoin"""
_SPARSE = """SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN SparseSegmentSumWithNumSegments
    SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments"""
_SPARSE_GRADS = "SparseSegmentSumGrad SparseSegmentMeanGrad SparseSegmentSqrtNGrad"
_SPARSE_GRADS_V2 = "SparseSegmentSumGradV2 SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2"


def segment_sum(data: TensorInput, segment_ids: TensorInput, name: str | None = None) -> Tensor:
    """The sum of the rows with each id. The ids must be sorted; an unused one gives 0."""
    return build("SegmentSum", data, segment_ids, name=name)


def segment_prod(data: TensorInput, segment_ids: TensorInput, name: str | None = None) -> Tensor:
    """The product of the rows with each id. The ids must be sorted; an unused one gives 1."""
    return build("SegmentProd", data, segment_ids, name=name)


def segment_mean(data: TensorInput, segment_ids: TensorInput, name: str | None = None) -> Tensor:
    """The mean of the rows with each id. The ids must be sorted; an unused one gives 0."""
    return build("SegmentMean", data, segment_ids, name=name)


def segment_max(data: TensorInput, segment_ids: TensorInput, name: str | None = None) -> Tensor:
    """The largest of the rows with each id. The ids must be sorted; an unused one gives 0."""
    return build("SegmentMax", data, segment_ids, name=name)


def segment_min(data: TensorInput, segment_ids: TensorInput, name: str | None = None) -> Tensor:
    """The smallest of the rows with each id. The ids must be sorted; an unused one gives 0."""
    return build("SegmentMin", data, segment_ids, name=name)


def unsorted_segment_sum(
    data: TensorInput, segment_ids: TensorInput, num_segments: TensorInput, name: str | None = None
) -> Tensor:
    """The sum of the rows with each id, in any order. Rows with a negative id are left out."""
    return build("UnsortedSegmentSum", data, segment_ids, num_segments, name=name)


def unsorted_segment_prod(
    data: TensorInput, segment_ids: TensorInput, num_segments: TensorInput, name: str | None = None
) -> Tensor:
    """Like `unsorted_segment_sum`, for products. An unused id gives 1."""
    return build("UnsortedSegmentProd", data, segment_ids, num_segments, name=name)


def unsorted_segment_max(
    data: TensorInput, segment_ids: TensorInput, num_segments: TensorInput, name: str | None = None
) -> Tensor:
    """Like `unsorted_segment_sum`, for the largest. An unused id gives the dtype's minimum."""
    return build("UnsortedSegmentMax", data, segment_ids, num_segments, name=name)


def unsorted_segment_min(
    data: TensorInput, segment_ids: TensorInput, num_segments: TensorInput, name: str | None = None
) -> Tensor:
    """Like `unsorted_segment_sum`, for the smallest. An unused id gives the dtype's maximum."""
    return build("UnsortedSegmentMin", data, segment_ids, num_segments, name=name)


def unsorted_segment_mean(
    data: TensorInput, segment_ids: TensorInput, num_segments: TensorInput, name: str | None = None
) -> Tensor:
    """Like `unsorted_segment_sum`, for means. An unused id gives 0."""
    with op_scope(name, "UnsortedSegmentMean", data, segment_ids, num_segments) as scope:
        data, ids = convert_to_tensor(data, name="data"), convert_to_tensor(segment_ids)
        counts = unsorted_segment_sum(build("OnesLike", data), ids, num_segments)
        totals = unsorted_segment_sum(data, ids, num_segments)
        return truediv(totals, build("Maximum", counts, 1), scope)


def _sorted_count(segment_ids: Fact) -> Dim:
    ids = segment_ids.ints()
    return None if ids is None else max([-1, *ids]) + 1


@shape_rule("SegmentSum SegmentProd SegmentMean SegmentMax SegmentMin")
def _sorted_segments(node: Node) -> Shape:
    data, ids = node.inputs
    shapes.merge_dims(data.dim(0), ids.with_rank(1)[0], "the numbers of rows and of segment ids")
    return with_rows(_sorted_count(ids), data)


@shape_rule(_COUNTED)
def _counted_segments(node: Node) -> Shape:
    data, ids, count = node.inputs
    rows = size_in(count, "the number of segments")
    if data.shape is None or ids.shape is None:
        return None
    if not shapes.compatible(data.shape[: len(ids.shape)], ids.shape):
        raise ShapeError(
            f"the data's shape {data.describe_shape()} must start with the segment ids' shape "
            f"{ids.describe_shape()}"
        )
    return (rows, *data.shape[len(ids.shape) :])


@shape_rule(_SPARSE, _SPARSE_GRADS)
def _sparse_segments(node: Node) -> Shape:
    data, indices, ids, *count = node.inputs
    shapes.merge(indices.with_rank(1), ids.with_rank(1))
    return with_rows(size_in(count[0], "the number of rows") if count else _sorted_count(ids), data)


@shape_rule(_SPARSE_GRADS_V2)
def _sparse_segments_as_slices(node: Node) -> Inferred:
    rows = unnamed()
    return [with_rows(rows, node.inputs[0]), (rows,)]


op_traits(_COUNTED, _SPARSE, _SPARSE_GRADS, input_ranks={"num_segments output_dim0": 0})
op_traits(_SPARSE_GRADS_V2, input_ranks={"indices segment_ids": 1, "dense_output_dim0": 0})
op_traits("SegmentSum UnsortedSegmentSum", expands=True)


def _gather_segments(op: Operation, results: Tensor) -> Tensor:
    """For each row of an op's data, its segment's row of `results`; zeros if it is in none."""
    ids = op.inputs[1]
    if op.type.startswith("Unsorted") and min(ids.fact.ints() or [-1]) < 0:
        zeros = build("ZerosLike", build("Sum", results, 0, keep_dims=True))
        results, ids = build("ConcatV2", [zeros, results], 0), build("Maximum", ids, -1) + 1
    return build("GatherV2", results, ids, 0)


def _reduce_segments(op: Operation, kind: str, data: Tensor) -> Tensor:
    """Another reduction over the segments of `op`."""
    return build(re.sub("Sum|Prod|Mean|Max|Min", kind, op.type), data, *op.inputs[1:])


@gradient_rule("SegmentSum SegmentSumV2 UnsortedSegmentSum")
def _sum_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return _gather_segments(op, gradient)


def _split_evenly(op: Operation, gradient: Tensor, mask: Tensor) -> Tensor:
    """For each row, its segment's gradient divided by the segment's sum of `mask`."""
    return _gather_segments(op, build("DivNoNan", gradient, _reduce_segments(op, "Sum", mask)))


@gradient_rule("SegmentMean")
def _mean_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return _split_evenly(op, gradient, build("OnesLike", op.inputs[0]))


@gradient_rule(
    "SegmentMax SegmentMin SegmentMaxV2 SegmentMinV2 UnsortedSegmentMax UnsortedSegmentMin"
)
def _extreme_gradient(op: Operation, gradient: Tensor) -> Gradients:
    is_chosen = build("Equal", op.inputs[0], _gather_segments(op, op.output()))
    return masked(is_chosen, _split_evenly(op, gradient, cast(is_chosen, gradient.dtype)))


@gradient_rule("SegmentProd SegmentProdV2 UnsortedSegmentProd")
def _prod_gradient(op: Operation, gradient: Tensor) -> Gradients:
    x = conjugate(op.inputs[0])
    others = product_of_others(
        x, lambda kind, data: _gather_segments(op, _reduce_segments(op, kind, data))
    )
    return _gather_segments(op, gradient) * others


@gradient_rule(_SPARSE)
def _sparse_gradient(op: Operation, gradient: Tensor) -> Gradients:
    data, indices, ids = op.inputs[:3]
    shape, op_type = shape_of(data), op.type.removesuffix("WithNumSegments") + "Grad"
    operands = gradient, indices, ids, build("GatherV2", shape, 0, 0)
    if op.get_attr("sparse_gradient"):
        values, rows = build_all(f"{op_type}V2", *operands)
        return IndexedSlices(values, rows, shape)
    return build(op_type, *operands)
