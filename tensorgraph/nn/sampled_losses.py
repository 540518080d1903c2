"""Losses over many classes that look at only the true ones and a sample of the rest."""

from __future__ import annotations

from collections.abc import Sequence

from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import cast, stop_gradient
from tensorgraph.ops.nn import losses
from tensorgraph.ops.nn.selection import embedding_lookup
from tensorgraph.random import log_uniform_candidate_sampler
from tensorgraph.values import dtypes


def nce_loss(
    weights: TensorInput,
    biases: TensorInput,
    labels: TensorInput,
    inputs: TensorInput,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Sequence[TensorInput] | None = None,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str = "nce_loss",
) -> Tensor:
    """The noise-contrastive loss of each row of `inputs`, with `[batch, num_true]` labels.

    `weights` has a row for each class. `sampled_values` is the result of a candidate sampler, by
    default the log-uniform one, which expects the most frequent classes first.
    """
    with op_scope(name, "nce_loss", weights, biases, labels, inputs):
        labels = cast(labels, dtypes.int64)
        sample = sampled_values or log_uniform_candidate_sampler(
            labels, num_true, num_sampled, True, num_classes
        )
        pair = _targets_and_logits(
            weights,
            biases,
            labels,
            inputs,
            num_true,
            sample,
            remove_accidental_hits,
            partition_strategy,
        )
        return math.reduce_sum(losses.sigmoid_cross_entropy_with_logits(*pair), 1)


def sampled_softmax_loss(
    weights: TensorInput,
    biases: TensorInput,
    labels: TensorInput,
    inputs: TensorInput,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Sequence[TensorInput] | None = None,
    remove_accidental_hits: bool = True,
    partition_strategy: str = "mod",
    name: str = "sampled_softmax_loss",
    seed: int | None = None,
) -> Tensor:
    """An estimate of the softmax cross-entropy for training, with the arguments of `nce_loss`."""
    with op_scope(name, "sampled_softmax_loss", weights, biases, labels, inputs):
        labels = cast(labels, dtypes.int64)
        sample = sampled_values or log_uniform_candidate_sampler(
            labels, num_true, num_sampled, True, num_classes, seed
        )
        pair = _targets_and_logits(
            weights,
            biases,
            labels,
            inputs,
            num_true,
            sample,
            remove_accidental_hits,
            partition_strategy,
        )
        return losses.softmax_cross_entropy_with_logits(*pair)


def _targets_and_logits(
    weights: TensorInput,
    biases: TensorInput,
    labels: Tensor,
    inputs: TensorInput,
    num_true: int,
    sample: Sequence[TensorInput],
    removes_hits: bool,
    strategy: str,
) -> tuple[Tensor, Tensor]:
    """Each with a column for each true class, and then for each sampled one."""
    x, labels = convert_to_tensor(inputs), arrays.reshape(labels, [-1, num_true])
    classes = stop_gradient(cast(sample[0], dtypes.int64))

    def rows(table: TensorInput, ids: Tensor) -> Tensor:
        return cast(embedding_lookup(table, ids, strategy), x.dtype)

    def offsets(ids: Tensor, expected_count: TensorInput) -> Tensor:
        return rows(biases, ids) - math.log(stop_gradient(cast(expected_count, x.dtype)))

    true = math.reduce_sum(arrays.expand_dims(x, 1) * rows(weights, labels), 2)
    true += offsets(labels, sample[1])
    sampled = math.matmul(x, rows(weights, classes), transpose_b=True) + offsets(classes, sample[2])
    if removes_hits:
        is_hit = math.reduce_any(math.equal(arrays.expand_dims(labels, 2), classes), 1)
        sampled = arrays.where_v2(is_hit, x.dtype.min, sampled)
    targets = [arrays.ones_like(true) / num_true, arrays.zeros_like(sampled)]
    return arrays.concat(targets, 1), arrays.concat([true, sampled], 1)
