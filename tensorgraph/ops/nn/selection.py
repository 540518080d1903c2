"""Top-k selection, candidate sampling and embedding lookup."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tensorgraph.builder import build, build_all, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import identity
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.values.facts import Fact

_SAMPLERS = """AllCandidateSampler FixedUnigramCandidateSampler LearnedUnigramCandidateSampler
    LogUniformCandidateSampler ThreadUnsafeUnigramCandidateSampler UniformCandidateSampler"""

signatures(
    {
        "[b, ?], [b] -> [b]": "InTopK InTopKV2",
        "[*b, ?], [] -> [*b]": "NthElement",
        "[b, ?] -> [b]": "KthOrderStatistic",
        "[b, ?] -> [b, @k], [b, @k]": "TopKUnique TopKWithUnique",
        "[*s] -> [*s], [*s]": "IsotonicRegression",
        "[*s] -> [*s]": "DataFormatDimMap DataFormatVecPermute",
        "[b, @num_true] -> [@num_sampled], [b, @num_true], [@num_sampled]": _SAMPLERS,
        "[?, @num_true], [?] -> [n], [n], [n]": "ComputeAccidentalHits",
    }
)
no_gradient(
    _SAMPLERS, "ComputeAccidentalHits InTopK InTopKV2 DataFormatDimMap DataFormatVecPermute"
)


class TopK(NamedTuple):
    """The result of `top_k`."""

    values: Tensor
    indices: Tensor


def top_k(
    input: TensorInput,
    k: TensorInput = 1,
    sorted: bool = True,
    index_type: DTypeLike = dtypes.int32,
    name: str | None = None,
) -> TopK:
    """The `k` largest values along the last axis, and their indices. Ties go to the first."""
    return TopK(*build_all("TopKV2", input, k, sorted=sorted, index_type=index_type, name=name))


def in_top_k(
    predictions: TensorInput, targets: TensorInput, k: TensorInput, name: str | None = None
) -> Tensor:
    """For each row of scores, whether its target class is among the best `k`, ties included."""
    with op_scope(name, "in_top_k", predictions, targets, k):
        return build("InTopKV2", predictions, targets, k, name=name)


@shape_rule("TopK TopKV2 ApproxTopK")
def _top_k(node: Node) -> Inferred:
    shape = node.inputs[0].with_rank_at_least(1)
    k = node.inputs[1].scalar() if node.type == "TopKV2" else node.attrs["k"]
    if shape is None:
        return [None, None]
    axis = shapes.normalize_axis(node.attrs.get("reduction_dimension", -1), len(shape))
    size = shape[axis]
    if isinstance(k, int) and (k < 0 or (isinstance(size, int) and size < k)):
        raise ShapeError(f"cannot take the top {k} of shape {shapes.format_shape(shape)}")
    kept = k if node.attrs.get("aggregate_to_topk", True) else None
    # This op is also how TensorFlow sorts a list of axes.
    entries = node.inputs[0].ints() if len(shape) == 1 and node.attrs.get("sorted") else None
    if entries is None or not isinstance(k, int):
        return [shapes.tracked((*shape[:axis], kept, *shape[axis + 1 :]))] * 2
    order = sorted(range(len(entries)), key=lambda index: -entries[index])[:k]
    return list(map(Fact.of_value, node.dtypes, [[entries[index] for index in order], order]))


@gradient_rule("TopK TopKV2")
def _top_k_gradient(op: Operation, gradient: Tensor, _: None) -> Gradients:
    shape = arrays.shape(op.inputs[0])
    rows = math.reduce_prod(shape[:-1])
    starts = arrays.reshape(arrays.range(rows) * shape[-1], arrays.concat([shape[:-1], [1]], 0))
    offsets = starts + math.cast(op.output(1), dtypes.int32)
    return arrays.reshape(build("UnsortedSegmentSum", gradient, offsets, rows * shape[-1]), shape)


@gradient_rule("NthElement")
def _nth_element_gradient(op: Operation, gradient: Tensor) -> Gradients:
    ties = math.cast(math.equal(op.inputs[0], arrays.expand_dims(op.output(), -1)), gradient.dtype)
    return ties * arrays.expand_dims(gradient / math.reduce_sum(ties, -1), -1)


def embedding_lookup(
    params: TensorInput,
    ids: TensorInput,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: TensorInput | None = None,
) -> Tensor:
    """The rows `ids` of a table, each clipped to an L2 norm of `max_norm` if that is given.

    A list is a sharded table, with rows assigned round-robin ("mod") or in blocks ("div").
    `validate_indices` has no effect.
    """
    shards = list(params) if isinstance(params, list | tuple) else [params]
    if params is None or not shards:
        raise GraphError("`embedding_lookup` needs a table, or a list of at least one shard.")
    if partition_strategy not in ("mod", "div"):
        raise GraphError(f"`partition_strategy` is 'mod' or 'div', not {partition_strategy!r}.")
    with op_scope(name, "embedding_lookup", shards, ids) as scope:
        ids = convert_to_tensor(ids, name="ids")
        if len(shards) == 1:
            rows = arrays.gather(shards[0], ids, name=scope)
        else:
            rows = _gather_sharded(shards, ids, partition_strategy, scope)
        if max_norm is not None:
            rows = math.clip_by_norm(
                rows, max_norm, arrays.range(arrays.rank(ids), arrays.rank(rows))
            )
        return identity(rows)


def _gather_sharded(shards: Sequence[TensorInput], ids: Tensor, strategy: str, name: str) -> Tensor:
    flat, count = arrays.reshape(ids, [-1]), len(shards)
    if strategy == "mod":
        shard_ids, offsets = flat % count, flat // count
    else:
        total = math.cast(math.add_n([arrays.shape(shard)[0] for shard in shards]), flat.dtype)
        # The first `longer` shards have one row more than the others.
        size, longer = total // count, total % count
        shard_ids = math.maximum(flat // (size + 1), (flat - longer) // math.maximum(size, 1))
        offsets = flat - shard_ids * size - math.minimum(shard_ids, longer)
    shard_ids = math.cast(shard_ids, dtypes.int32)
    positions = arrays.dynamic_partition(arrays.range(arrays.size(flat)), shard_ids, count)
    parts = list(map(arrays.gather, shards, arrays.dynamic_partition(offsets, shard_ids, count)))
    rows = build("ParallelDynamicStitch", positions, parts, name=name)
    return arrays.reshape(rows, arrays.concat([arrays.shape(ids), arrays.shape(rows)[1:]], 0))
