"""Weighing and reducing losses, and the collections that hold them."""

from __future__ import annotations

from collections.abc import Callable

from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.collections import GraphKeys, add_to_collection, get_collection
from tensorgraph.builder.scopes import control_dependencies, op_scope
from tensorgraph.debugging import assert_rank_in
from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import cast
from tensorgraph.values import dtypes


class Reduction:
    """How weighted losses become one: their sum, or that over a count or the sum of the weights."""

    NONE = "none"
    SUM = "weighted_sum"
    MEAN = "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"


# What each loss adds to the divisor, from its weight.
_SHARES: dict[str, Callable[[Tensor], Tensor]] = {
    Reduction.MEAN: lambda weights: weights,
    Reduction.SUM_OVER_BATCH_SIZE: arrays.ones_like,
    Reduction.SUM_BY_NONZERO_WEIGHTS: lambda w: cast(math.not_equal(w, 0), dtypes.float32),
}


def broadcast_weights(weights: TensorInput, values: Tensor) -> Tensor:
    """Float32 weights in the shape of `values`. They must be a scalar, or have the same rank."""
    weights, checks = cast(weights, dtypes.float32), []
    if weights.shape.rank != 0 and None in (weights.shape.rank, values.shape.rank):
        checks.append(assert_rank_in(weights, [0, arrays.rank(values)]))
    elif weights.shape.rank not in (0, values.shape.rank):
        raise ShapeError(
            f"Weights of shape {weights.shape} do not fit values of shape {values.shape}. Give a "
            "scalar, or the same rank with a size of 1 along each axis that shares a weight."
        )
    with control_dependencies(checks):
        return arrays.broadcast_to(weights, arrays.shape(values))


def compute_weighted_loss(
    losses: TensorInput,
    weights: TensorInput = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """Weigh and reduce losses, and add the result to `loss_collection`.

    `weights` is a scalar, or has the rank of `losses`. By default, the weighted sum is divided by
    the number of losses whose weight is not 0.
    """
    reductions = (Reduction.NONE, Reduction.SUM, *_SHARES)
    if reduction not in reductions:
        raise GraphError(f"`reduction` must be one of {reductions}, but is {reduction!r}.")
    with op_scope(scope, "weighted_loss", losses, weights):
        losses = convert_to_tensor(losses)
        weights = broadcast_weights(weights, losses)
        loss = cast(losses, dtypes.float32) * weights
        if reduction != Reduction.NONE:
            loss = math.reduce_sum(loss)
        if reduction in _SHARES:
            loss = math.div_no_nan(loss, math.reduce_sum(_SHARES[reduction](weights)), "value")
        loss = cast(loss, losses.dtype)
        add_loss(loss, loss_collection)
        return loss


def add_loss(loss: Tensor, loss_collection: str | None = GraphKeys.LOSSES) -> None:
    """Add a loss of your own to those of `get_total_loss`."""
    if loss_collection:
        add_to_collection(loss_collection, loss)


def get_losses(scope: str | None = None, loss_collection: str = GraphKeys.LOSSES) -> list[Tensor]:
    """The losses that have been added; with `scope`, those named within it."""
    return get_collection(loss_collection, scope)


def get_regularization_losses(scope: str | None = None) -> list[Tensor]:
    """What the variables' regularizers gave."""
    return get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)


def get_regularization_loss(
    scope: str | None = None, name: str = "total_regularization_loss"
) -> Tensor:
    """The sum of the regularization losses, or 0."""
    return math.add_n(get_regularization_losses(scope) or [0.0], name)


def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss", scope: str | None = None
) -> Tensor:
    """The sum of the losses and, by default, the regularization losses."""
    terms = get_losses(scope) + (
        get_regularization_losses(scope) if add_regularization_losses else []
    )
    if not terms:
        raise GraphError("There are no losses. Build one with `tg.losses`, or call `add_loss`.")
    return math.add_n(terms, name)
