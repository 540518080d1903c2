"""Ragged tensors, which are flat values and a vector of row splits for each ragged dimension."""

from __future__ import annotations

from tensorgraph.graph import Operation, Tensor
from tensorgraph.ops import arrays, math
from tensorgraph.ops.math.gradient_helpers import masked, summed_to
from tensorgraph.ops.rules.backprop_kernels import build_like
from tensorgraph.ops.rules.gradients import Gradients, IndexedSlices, gradient_rule
from tensorgraph.ops.rules.partial_values import with_rows
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.ops.sparse import sparse_of_rank
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import at_least, op_traits
from tensorgraph.values import shapes
from tensorgraph.values.shapes import Shape

signatures(
    {
        "-> [?], [?]": "RaggedCross",
        "-> [n, 2], [n], [2]": "RaggedCountSparseOutput",
        "[n], [n] -> [m], [m], [?], [n]": "RaggedFillEmptyRows",
    }
)
op_traits("RaggedCross", input_ranks={"ragged_row_splits": 1, "dense_inputs": 2})
op_traits("RaggedFillEmptyRows", input_ranks={"nrows default_value": 0})
op_traits("RaggedRange", input_ranks={"starts limits deltas": range(2)})
op_traits("RaggedTensorToSparse RaggedTensorToVariant", input_ranks={"rt_nested_splits": 1})
op_traits("RaggedTensorToVariant", input_ranks={"rt_dense_values": at_least(1)})
op_traits("RaggedTensorToVariantGradient", input_ranks={"dense_values_shape": range(2)})


@shape_rule("RaggedRange")
def _range(node: Node) -> Inferred:
    vectors = [fact.shape for fact in node.inputs if fact.shape != ()]
    rows = shapes.merge(*vectors) if vectors else (1,)
    return [(rows[0] + 1 if rows else None,), (None,)]


@shape_rule("RaggedGather")
def _gather(node: Node) -> Inferred:
    values = with_rows(None, node.input("params_dense_values"))
    return [*[(None,)] * (len(node.dtypes) - 1), values]


@gradient_rule("RaggedGather")
def _gather_gradient(op: Operation, *gradients: Tensor) -> Gradients:
    """Gathering the row indices in the same way gives each row's source."""
    *splits, values, indices = op.inputs
    shape = arrays.shape(values)
    sources = build_like(op, op.type, splits, arrays.range(shape[0]), indices)[-1]
    return *[None] * len(splits), IndexedSlices(gradients[-1], sources, shape)


@shape_rule("RaggedTensorToSparse")
def _to_sparse(node: Node) -> Inferred:
    values = node.input("rt_dense_values").with_rank_at_least(1)
    if values is None:
        return sparse_of_rank(None)
    entries, rank = shapes.product(values), len(values) + node.attrs["RAGGED_RANK"]
    return [(entries, rank), (entries,), (rank,)]


@gradient_rule("RaggedTensorToSparse")
def _to_sparse_gradient(op: Operation, _: None, gradient: Tensor, __: None) -> Gradients:
    *splits, values = op.inputs
    return *[None] * len(splits), arrays.reshape(gradient, arrays.shape(values))


@shape_rule("RaggedTensorToTensor")
def _to_tensor(node: Node) -> Shape:
    wanted, values = node.inputs[0].as_partial_shape(), node.inputs[1].shape
    if not values:
        return wanted
    ragged_rank = sum(kind != b"FIRST_DIM_SIZE" for kind in node.attrs["row_partition_types"])
    return shapes.merge(wanted, (*[None] * (ragged_rank + 1), *values[1:]))


@gradient_rule("RaggedTensorToTensor")
def _to_tensor_gradient(op: Operation, gradient: Tensor) -> Gradients:
    """Densifying the values' indices gives each element's source, with -1 for the default."""
    wanted, values, default, *partitions = op.inputs
    shape, count = arrays.shape(values), arrays.size(values)
    numbers = arrays.reshape(arrays.range(count), shape)
    (sources,) = build_like(op, op.type, wanted, numbers, -1, partitions)
    d_values = arrays.reshape(math.unsorted_segment_sum(gradient, sources, count), shape)
    return None, d_values, summed_to(masked(sources < 0, gradient), default)


@shape_rule("RaggedTensorToVariant")
def _to_variant(node: Node) -> Shape:
    if not node.attrs["batched_input"]:
        return ()
    return (node.inputs[0].dim(0) - (1 if node.attrs["RAGGED_RANK"] else 0),)


@shape_rule("RaggedTensorFromVariant")
def _from_variant(node: Node) -> Inferred:
    return [(None,)] * (len(node.dtypes) - 1)


@shape_rule("RaggedTensorToVariantGradient")
def _to_variant_gradient(node: Node) -> Shape:
    return node.inputs[2].as_partial_shape()
