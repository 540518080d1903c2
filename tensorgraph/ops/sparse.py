"""Sparse tensors, which are three tensors: indices, values and a dense shape."""

from __future__ import annotations

from tensorgraph.builder import build, build_all
from tensorgraph.graph import Operation, Tensor
from tensorgraph.ops import arrays, math
from tensorgraph.ops.math.gradient_helpers import conjugate, summed_to
from tensorgraph.ops.math.reductions import kept_shape
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import at_least, op_traits
from tensorgraph.values import shapes
from tensorgraph.values.dims import Dim, Size, unnamed
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape

signatures(
    {
        "[*], [*], [r] -> [n, r], [n], [r]": "SparseAdd SparseSlice",
        "[*], [*], [r] -> [n, r], [n]": "SparseSparseMaximum SparseSparseMinimum",
        "[n, r], [n], [r] -> [n, r], [n]": "SparseReorder",
        "[n, r], [n], [r] -> [n]": """SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul
            SparseSoftmax""",
        "[*], [a, ?], [b, ?] -> [a], [b]": "SparseAddGrad",
        "[*], [n, ?] -> [n]": "SparseSliceGrad",
        "[n] -> [n], []": "SparseFillEmptyRowsGrad RaggedFillEmptyRowsGrad",
        "[*], [*], [*], [*s] -> [*s]": "SparseTensorDenseAdd",
        "[?, r] -> [n, r], [n], [r]": "SparseCountSparseOutput",
        "[?, r], [*], [r], [?, r], [*], [r] -> [n, r], [n], [r]": "SparseToSparseSetOperation",
        "-> [n, r], [n], [r]": """SparseReduceMaxSparse SparseReduceSumSparse DeserializeSparse
            DeserializeManySparse TakeManySparseFromTensorsMap CSRSparseMatrixToSparseTensor""",
        "-> [n, 2], [n], [2]": "SparseCross SparseCrossV2 SparseCrossHashed",
        "-> [3]": "SerializeSparse",
        "-> [?, 3]": "SerializeManySparse",
        "-> [?]": "AddManySparseToTensorsMap",
        "-> [?], [n], [n]": "CSRSparseMatrixComponents",
        "-> []": """AddSparseToTensorsMap DenseToCSRSparseMatrix SparseTensorToCSRSparseMatrix
            SparseMatrixAdd SparseMatrixMul SparseMatrixSoftmax SparseMatrixSoftmaxGrad
            SparseMatrixSparseCholesky SparseMatrixSparseMatMul SparseMatrixTranspose
            SparseMatrixZeros""",
    }
)
op_traits("SparseToDense", expands=True)
op_traits("DeserializeSparse", input_ranks={"serialized_sparse": at_least(1)})
op_traits("DeserializeManySparse", input_ranks={"serialized_sparse": 2})
op_traits(
    """AddManySparseToTensorsMap AddSparseToTensorsMap TakeManySparseFromTensorsMap SerializeSparse
    SerializeManySparse SparseSparseMaximum SparseSparseMinimum SparseReshape SparseFillEmptyRows
    SparseFillEmptyRowsGrad RaggedFillEmptyRowsGrad DenseToDenseSetOperation
    DenseToSparseSetOperation SparseToSparseSetOperation""",
    input_ranks={
        "default_value": 0,
        "sparse_values a_values b_values set1_values set2_values grad_values": 1,
        "sparse_shape b_shape set2_shape input_shape sparse_handles": 1,
        "sparse_indices a_indices b_indices set2_indices": 2,
        "set1 set2": at_least(2),
    },
)


def sparse_of_rank(rank: Dim, count: int = 1) -> list[Shape]:
    """The shapes of `count` sparse tensors: all indices, all values, then all dense shapes."""
    entries, rank = [unnamed() for _ in range(count)], unnamed() if rank is None else rank
    return [*[(n, rank) for n in entries], *[(n,) for n in entries], *[(rank,)] * count]


@shape_rule("SparseToDense")
def _to_dense(node: Node) -> Shape:
    return node.inputs[1].as_shape()


@gradient_rule("SparseToDense")
def _to_dense_gradient(op: Operation, gradient: Tensor) -> Gradients:
    indices, shape, values, _ = op.inputs
    # For a vector, the indices may lack their last axis, and be one scalar.
    rows = indices if indices.shape.rank == 2 else arrays.reshape(indices, [-1, arrays.size(shape)])
    given = arrays.gather_nd(gradient, rows)
    d_default = math.reduce_sum(gradient) - math.reduce_sum(given)
    return None, None, summed_to(given, values), d_default


@gradient_rule("SparseTensorDenseAdd")
def _dense_sum_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return None, arrays.gather_nd(gradient, op.inputs[0]), None, gradient


@gradient_rule("SparseAdd")
def _sum_gradient(op: Operation, _: None, gradient: Tensor, __: None) -> Gradients:
    first, second = build_all("SparseAddGrad", gradient, op.inputs[0], op.inputs[3], op.output())
    return None, first, None, None, second


@gradient_rule("SparseDenseCwiseAdd SparseDenseCwiseMul SparseDenseCwiseDiv")
def _elementwise_gradient(op: Operation, gradient: Tensor) -> Gradients:
    indices, values, shape, dense = op.inputs
    d_values = per_entry = gradient
    if op.type != "SparseDenseCwiseAdd":
        d_values = build(op.type, indices, gradient, shape, conjugate(dense))
        is_product = op.type == "SparseDenseCwiseMul"
        per_entry = (
            gradient * conjugate(values) if is_product else -d_values * conjugate(op.output())
        )
    # The dense operand is broadcast along its axes of size 1, and along those that it lacks.
    lacking = arrays.ones([arrays.size(shape) - arrays.rank(dense)], shape.dtype)
    sizes = arrays.concat([lacking, arrays.shape(dense, out_type=shape.dtype)], 0)
    d_dense = arrays.scatter_nd(indices % sizes, per_entry, sizes)
    return None, d_values, None, arrays.reshape(d_dense, arrays.shape(dense))


@gradient_rule("SparseSoftmax")
def _softmax_gradient(op: Operation, gradient: Tensor) -> Gradients:
    (indices, _, shape), probabilities = op.inputs, op.output()
    totals = build("SparseReduceSum", indices, gradient * probabilities, shape, -1, keep_dims=True)
    return None, build("SparseDenseCwiseAdd", indices, gradient, shape, -totals) * probabilities


@gradient_rule("SparseReorder")
def _reorder_gradient(op: Operation, _: None, gradient: Tensor) -> Gradients:
    indices, values, shape = op.inputs
    count = arrays.size(values)
    sources = build_all(op.type, indices, arrays.range(count), shape)[1]
    return None, math.unsorted_segment_sum(gradient, sources, count)


@gradient_rule("SparseSlice")
def _slice_gradient(op: Operation, _: None, gradient: Tensor, __: None) -> Gradients:
    return None, build("SparseSliceGrad", gradient, op.inputs[0], op.inputs[3], op.output())


@shape_rule("SparseReshape")
def _reshape(node: Node) -> Inferred:
    indices, _, target = node.inputs
    (rank,), wanted = target.with_rank(1), target.as_partial_shape()
    indices_shape = (indices.with_rank(2)[0], rank)
    if wanted is None:
        return [indices_shape, (rank,)]
    return [indices_shape, Fact.of_value(node.dtypes[1], shapes.tracked(wanted))]


@shape_rule("SparseFillEmptyRows")
def _fill_empty_rows(node: Node) -> Inferred:
    (entries, rank), dense, filled = node.inputs[0].with_rank(2), node.inputs[2], unnamed()
    rank = shapes.merge_dims(rank, dense.with_rank(1)[0], "the ranks of indices and dense shape")
    entries = shapes.merge_dims(entries, node.inputs[1].with_rank(1)[0], "the numbers of entries")
    rows = (dense.as_partial_shape() or (None,))[:1]
    return [(filled, rank), (filled,), rows, (entries,)]


@gradient_rule("SparseFillEmptyRows RaggedFillEmptyRows")
def _fill_empty_rows_gradient(op: Operation, _: None, gradient: Tensor, *__: None) -> Gradients:
    d_values, d_default = build_all(f"{op.type}Grad", op.output(3), gradient)
    return None, d_values, None, d_default


@shape_rule("SparseConcat")
def _concat(node: Node) -> Inferred:
    entries: Size = sum(fact.with_rank(2)[0] for fact in node.input_list("indices"))
    ranks = [fact.with_rank(2)[1:] for fact in node.input_list("indices")]
    rank = shapes.merge(*ranks, *(fact.shape for fact in node.input_list("shapes"))) or ()
    counted: Size = sum(fact.with_rank(1)[0] for fact in node.input_list("values"))
    entries = shapes.merge_dims(entries, counted, "the numbers of indices and values")
    return [(entries, *rank), (entries,), rank]


@shape_rule("SparseSplit")
def _split(node: Node) -> Inferred:
    return sparse_of_rank(node.inputs[3].with_rank(1)[0], len(node.dtypes) // 3)


@shape_rule("SparseReduceMax SparseReduceSum")
def _reduce(node: Node) -> Shape:
    dense, axes = node.inputs[2].as_partial_shape(), node.inputs[3].ints()
    if dense is None or axes is None:
        return None
    return shapes.reduced(dense, axes, node.attrs["keep_dims"])


@gradient_rule("SparseReduceSum")
def _reduce_sum_gradient(op: Operation, gradient: Tensor) -> Gradients:
    indices, _, shape, axes = op.inputs
    kept = kept_shape(shape, axes)
    return None, arrays.gather_nd(arrays.reshape(gradient, kept), indices % kept)


@shape_rule("DenseToDenseSetOperation DenseToSparseSetOperation")
def _dense_sets(node: Node) -> Inferred:
    first, second = node.inputs[0], node.inputs[-1]
    other = second.with_rank(1)[0] if "ToSparse" in node.type else second.rank
    rank = unnamed() if first.rank is None else first.rank
    return sparse_of_rank(shapes.merge_dims(rank, other, "the ranks of the two sets"))


@shape_rule("SetSize")
def _set_size(node: Node) -> Shape:
    dense = node.inputs[2].as_partial_shape()
    return dense and dense[:-1]


@shape_rule("DenseCountSparseOutput")
def _count_dense(node: Node) -> Inferred:
    return sparse_of_rank(node.inputs[0].rank)
