"""Products of matrices."""

from __future__ import annotations

from functools import partial
from typing import Any

from tensorgraph.builder import build, build_all, convert_alike
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.ops.basics import cast
from tensorgraph.ops.math.gradient_helpers import conjugate, summed_to
from tensorgraph.ops.rules.flops import matmul_flops
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dtypes import DTypeLike, as_dtype
from tensorgraph.values.shapes import Shape, Sizes


def matmul(
    a: TensorInput,
    b: TensorInput,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: DTypeLike | None = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: str | None = None,
) -> Tensor:
    """`a @ b`: the matrix product over the last two axes. Any axes before them broadcast.

    Either matrix may first be transposed, or transposed and conjugated (`adjoint`). `output_type`
    widens the product of 8-bit integers. `a_is_sparse` and `b_is_sparse` choose a kernel for
    mostly zero float32 matrices. `grad_a` and `grad_b` have no effect.
    """
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise GraphError("A matrix can be transposed or made adjoint, but not both at once.")
    with op_scope(name, "MatMul", a, b) as scope:
        if not (isinstance(a, TensorLike) and isinstance(b, TensorLike)):
            a, b = convert_alike(a, b)
        a, b = a.as_tensor(), b.as_tensor()
        ranks = [a.fact.rank, b.fact.rank]
        is_batch = any(rank is not None and rank > 2 for rank in ranks)
        attrs: dict[str, Any]
        if output_type is not None and {a.dtype, b.dtype} != {as_dtype(output_type)}:
            op_type, attrs = "BatchMatMulV3", {"Tout": output_type}
        elif (a_is_sparse or b_is_sparse) and a.dtype is b.dtype is dtypes.float32 and not is_batch:
            op_type, attrs = (
                "SparseMatMul",
                {"a_is_sparse": a_is_sparse, "b_is_sparse": b_is_sparse},
            )
        else:
            op_type, attrs = "BatchMatMulV2" if is_batch or None in ranks else "MatMul", {}
        # A batch product conjugates what it transposes, and the others do not.
        conjugates = (transpose_a, transpose_b) if "Batch" in op_type else (adjoint_a, adjoint_b)
        a, b = (conjugate(x) if wanted else x for x, wanted in zip((a, b), conjugates))
        return _multiply(
            op_type, a, b, transpose_a or adjoint_a, transpose_b or adjoint_b, name=scope, **attrs
        )


def _transpose_attrs(op_type: str) -> tuple[str, str]:
    return ("adj_x", "adj_y") if "Batch" in op_type else ("transpose_a", "transpose_b")


def _multiply(
    op_type: str, a: Tensor, b: Tensor, *transposes: bool, name: str | None = None, **attrs: object
) -> Tensor:
    attrs.update(zip(_transpose_attrs(op_type), map(bool, transposes)))
    return build(op_type, a, b, name=name, **attrs)


def _product(a: Sizes, b: Sizes, transpose_a: bool, transpose_b: bool) -> Sizes:
    """The last two dimensions of a product."""
    rows, inner = (a[-1], a[-2]) if transpose_a else a[-2:]
    other, columns = (b[-1], b[-2]) if transpose_b else b[-2:]
    if inner != other:
        shapes.merge_dims(inner, other, "the inner dimensions of a matrix product")
    return rows, columns


@shape_rule("MatMul SparseMatMul _FusedMatMul _MklMatMul _MklFusedMatMul _MklNativeFusedMatMul")
def _matmul(node: Node) -> Shape:
    a, b, attrs = node.inputs[0].with_rank(2), node.inputs[1].with_rank(2), node.attrs
    return _product(a, b, attrs["transpose_a"], attrs["transpose_b"])


@shape_rule("BatchMatMulV2 BatchMatMulV3 _MklBatchMatMulV2 _MklFusedBatchMatMulV2")
def _batch_matmul(node: Node) -> Shape:
    a, b = node.inputs[0].with_rank_at_least(2), node.inputs[1].with_rank_at_least(2)
    if a is None or b is None:
        return None
    batch = shapes.broadcast(a[:-2], b[:-2]) or ()
    return batch + _product(a, b, node.attrs["adj_x"], node.attrs["adj_y"])


@shape_rule("BatchMatMul _MklBatchMatMul")
def _batch_matmul_without_broadcasting(node: Node) -> Shape:
    a, b = (fact.with_rank_at_least(2) for fact in node.inputs)
    batch = shapes.merge(a and a[:-2], b and b[:-2])
    if batch is None:
        return None
    a, b = a or shapes.of_rank(2), b or shapes.of_rank(2)
    return batch + _product(a, b, node.attrs["adj_x"], node.attrs["adj_y"])


@shape_rule("SparseTensorDenseMatMul")
def _sparse_dense_matmul(node: Node) -> Shape:
    a = shapes.merge(node.inputs[2].as_shape(), (None, None)) or ()
    b = node.inputs[3].with_rank(2)
    return _product(a, b, node.attrs["adjoint_a"], node.attrs["adjoint_b"])


@shape_rule("SparseMatrixMatMul")
def _compressed_dense_matmul(node: Node) -> Shape:
    b, attrs = node.inputs[1].with_rank_at_least(2), node.attrs
    if b is None:
        return None
    # The sparse operand is a variant, whose number of rows is not tracked.
    sides = (None, b[-2] if attrs["transpose_b"] or attrs["adjoint_b"] else b[-1])
    return b[:-2] + (sides[::-1] if attrs["transpose_output"] else sides)


op_traits(
    "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 _FusedMatMul QuantizedMatMul",
    flops=matmul_flops,
)
op_traits("MatMul", input_ranks={"a b": 2})
op_traits("SparseTensorDenseMatMul", input_ranks={"a_indices": 2, "a_values": 1})
signatures({"[*b, 3], [*b, 3] -> [*b, 3]": "Cross"})


@gradient_rule("MatMul SparseMatMul BatchMatMul BatchMatMulV2 BatchMatMulV3")
def _product_gradient(op: Operation, gradient: Tensor) -> Gradients:
    is_batch = op.type.startswith("Batch")
    transpose_a, transpose_b = map(op.get_attr, _transpose_attrs(op.type))
    a, b = (cast(operand, gradient.dtype) for operand in op.inputs)
    if not is_batch:
        a, b = conjugate(a), conjugate(b)
    product = partial(_multiply, "BatchMatMulV2" if is_batch else "MatMul")
    results = [
        product(b, gradient, transpose_b, True)
        if transpose_a
        else product(gradient, b, False, not transpose_b),
        product(gradient, a, True, transpose_a)
        if transpose_b
        else product(a, gradient, not transpose_a, False),
    ]
    batch_a, batch_b = (t.fact.shape and t.fact.shape[:-2] for t in op.inputs)
    if op.type[-2:] in ("V2", "V3") and (batch_a is None or batch_a != batch_b):
        results = list(map(summed_to, results, op.inputs))
    return [cast(result, operand.dtype) for result, operand in zip(results, op.inputs)]


@gradient_rule("SparseTensorDenseMatMul")
def _sparse_dense_gradient(op: Operation, gradient: Tensor) -> Gradients:
    indices, values, shape, b = op.inputs
    transpose_a, transpose_b = op.get_attr("adjoint_a"), op.get_attr("adjoint_b")
    of_b = build(op.type, indices, values, shape, gradient, adjoint_a=not transpose_a)
    if transpose_b:
        b, of_b = (conjugate(build("Transpose", t, [1, 0])) for t in (b, of_b))
    rows, columns = build_all("Unpack", indices, num=2, axis=1)[:: -1 if transpose_a else 1]
    terms = build("GatherV2", gradient, rows, 0) * conjugate(build("GatherV2", b, columns, 0))
    of_values = build("Sum", terms, 1)
    return None, conjugate(of_values) if transpose_a else of_values, None, of_b


@gradient_rule("Cross")
def _cross_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build("Cross", op.inputs[1], gradient), build("Cross", gradient, op.inputs[0])
