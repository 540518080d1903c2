"""Embeddings of bags of ids."""

from __future__ import annotations

from tensorgraph import sparse
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import cast
from tensorgraph.ops.nn.selection import embedding_lookup
from tensorgraph.ops.sparse_tensor import SparseInput, SparseTensor
from tensorgraph.values import dtypes


def embedding_lookup_sparse(
    params: TensorInput,
    sp_ids: SparseInput,
    sp_weights: SparseInput | None,
    partition_strategy: str = "mod",
    name: str | None = None,
    combiner: str | None = None,
    max_norm: TensorInput | None = None,
) -> Tensor:
    """For each row of ids, the weighted "sum" of their embeddings, their "mean" or "sqrtn".

    "mean", the default, divides by the sum of the weights, and "sqrtn" by their L2 norm. The result
    ends with the last row that has an id.
    """
    if combiner not in (None, "sum", "mean", "sqrtn"):
        raise GraphError(f"`combiner` must be 'sum', 'mean' or 'sqrtn', but is {combiner!r}.")
    ids = SparseTensor.from_value(sp_ids)
    with op_scope(name, "embedding_lookup_sparse", params, ids.values) as scope:
        rows, bags = (
            embedding_lookup(params, ids.values, partition_strategy, max_norm=max_norm),
            ids.indices[:, 0],
        )
        given = arrays.ones_like(ids.values) if sp_weights is None else sp_weights.values
        weights = _per_row(cast(given, rows.dtype), rows)
        if combiner == "sum":
            return math.segment_sum(rows * weights, bags, scope)
        if combiner == "sqrtn":
            divisor = math.sqrt(math.segment_sum(math.square(weights), bags))
        else:
            divisor = math.segment_sum(weights, bags)
        return math.div_no_nan(math.segment_sum(rows * weights, bags), divisor, scope)


def safe_embedding_lookup_sparse(
    embedding_weights: TensorInput,
    sparse_ids: SparseInput,
    sparse_weights: SparseInput | None = None,
    combiner: str = "mean",
    default_id: int | None = None,
    name: str | None = None,
    partition_strategy: str = "div",
    max_norm: TensorInput | None = None,
) -> Tensor:
    """`embedding_lookup_sparse` along the last axis of ids of any rank, with a result for each bag.

    Negative ids are dropped, as are weights up to 0 unless they are summed. An empty bag gives the
    embedding of `default_id`, or zeros.
    """
    ids = SparseTensor.from_value(sparse_ids)
    with op_scope(name, "embedding_lookup", embedding_weights, ids.values) as scope:
        outer, is_kept = ids.dense_shape[:-1], ids.values >= 0
        given = arrays.ones_like(ids.values) if sparse_weights is None else sparse_weights.values
        weights = ids.with_values(given)
        if combiner != "sum":
            is_kept &= weights.values > 0
        shape = [math.reduce_prod(outer), ids.dense_shape[-1]]
        (ids, is_empty), (weights, _) = (
            sparse.fill_empty_rows(sparse.retain(sparse.reshape(x, shape), is_kept), filler)
            for x, filler in ((ids, default_id or 0), (weights, 1))
        )
        rows = embedding_lookup_sparse(
            embedding_weights, ids, weights, partition_strategy, None, combiner, max_norm
        )
        if default_id is None:
            rows = arrays.where_v2(_per_row(is_empty, rows), 0, rows)
        return arrays.reshape(
            rows, arrays.concat([outer, arrays.shape(rows, out_type=outer.dtype)[1:]], 0), scope
        )


def _per_row(vector: Tensor, rows: Tensor) -> Tensor:
    """A vector with an entry for each of `rows`, in a shape that broadcasts against them."""
    return arrays.reshape(
        vector, arrays.concat([[-1], arrays.ones([arrays.rank(rows) - 1], dtypes.int32)], 0)
    )
