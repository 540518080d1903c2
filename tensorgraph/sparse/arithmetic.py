"""Sums, products and reductions with sparse operands."""

from __future__ import annotations

from collections.abc import Callable

from tensorgraph.builder import build, build_all
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import constant
from tensorgraph.ops.sparse_tensor import SparseInput, SparseTensor


def add(
    a: SparseInput | TensorInput, b: SparseInput | TensorInput, threshold: float = 0
) -> SparseTensor | Tensor:
    """`a + b`, which is sparse if both are. Then sums smaller than `threshold` are left out."""
    if not isinstance(a, SparseInput):
        a, b = b, a
    first = SparseTensor.from_value(a)  # type: ignore[arg-type]
    if not isinstance(b, SparseInput):
        return build("SparseTensorDenseAdd", *first._parts(), b)
    second = SparseTensor.from_value(b)
    with op_scope(None, "SparseAdd", first.values) as scope:
        shape = first.shape.merge_with(second.shape)
        least = constant(threshold, first.dtype.real_dtype)
        outputs = build_all("SparseAdd", *first._parts(), *second._parts(), least, name=scope)
        total = SparseTensor(*outputs)
    total.set_shape(shape)
    return total


def _extreme(op_type: str, a: SparseInput, b: SparseInput, name: str | None) -> SparseTensor:
    first, second = SparseTensor.from_value(a), SparseTensor.from_value(b)
    indices, values = build_all(op_type, *first._parts(), *second._parts(), name=name)
    return SparseTensor(indices, values, first.dense_shape)


def maximum(sp_a: SparseInput, sp_b: SparseInput, name: str | None = None) -> SparseTensor:
    """The larger at each position, of two tensors of one shape."""
    return _extreme("SparseSparseMaximum", sp_a, sp_b, name)


def minimum(sp_a: SparseInput, sp_b: SparseInput, name: str | None = None) -> SparseTensor:
    """The smaller at each position, of two tensors of one shape."""
    return _extreme("SparseSparseMinimum", sp_a, sp_b, name)


def sparse_dense_matmul(
    sp_a: SparseInput | TensorInput,
    b: SparseInput | TensorInput,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    name: str | None = None,
) -> Tensor:
    """The dense product of two matrices, one of which is sparse."""
    if isinstance(b, SparseInput) and not isinstance(sp_a, SparseInput):
        with op_scope(name, "SparseTensorDenseMatMul", sp_a) as scope:
            product = sparse_dense_matmul(b, sp_a, not adjoint_b, not adjoint_a)
            return math.conj(arrays.transpose(product, name=scope))
    sparse = SparseTensor.from_value(sp_a)  # type: ignore[arg-type]
    flags = {"adjoint_a": adjoint_a, "adjoint_b": adjoint_b}
    product = build("SparseTensorDenseMatMul", *sparse._parts(), b, name=name, **flags)
    product.set_shape([sparse.shape.with_rank(2)[adjoint_a], None])
    return product


def softmax(sp_input: SparseInput, name: str | None = None) -> SparseTensor:
    """The softmax along the last axis, of the entries that are present."""
    sparse = SparseTensor.from_value(sp_input)
    return sparse.with_values(build("SparseSoftmax", *sparse._parts(), name=name))


def _reduce(
    op_type: str, sp_input: SparseInput, axis: TensorInput | None, keepdims: bool | None
) -> Tensor:
    sparse = SparseTensor.from_value(sp_input)
    axes = arrays.range(arrays.size(sparse.dense_shape)) if axis is None else axis
    return build(op_type, *sparse._parts(), axes, keep_dims=bool(keepdims))


def reduce_sum(
    sp_input: SparseInput, axis: TensorInput | None = None, keepdims: bool | None = None
) -> Tensor:
    """The dense sums along some axes, by default all."""
    return _reduce("SparseReduceSum", sp_input, axis, keepdims)


def reduce_max(
    sp_input: SparseInput, axis: TensorInput | None = None, keepdims: bool | None = None
) -> Tensor:
    """The largest of the entries that are present along some axes, or 0 where there is none."""
    return _reduce("SparseReduceMax", sp_input, axis, keepdims)


def _segment_reduction(op_type: str, result: str) -> Callable[..., Tensor]:
    def reduce(
        data: TensorInput,
        indices: TensorInput,
        segment_ids: TensorInput,
        name: str | None = None,
        num_segments: TensorInput | None = None,
    ) -> Tensor:
        if num_segments is None:
            return build(op_type, data, indices, segment_ids, name=name)
        inputs = data, indices, segment_ids, num_segments
        return build(f"{op_type}WithNumSegments", *inputs, name=name)

    reduce.__doc__ = f"For each of the sorted ids, {result} of the rows `data[indices]` with it."
    return reduce


segment_sum = _segment_reduction("SparseSegmentSum", "the sum")
segment_mean = _segment_reduction("SparseSegmentMean", "the mean")
segment_sqrt_n = _segment_reduction("SparseSegmentSqrtN", "the sum over the root of the number")
