"""The losses. Each takes the last arguments of `compute_weighted_loss`."""

from __future__ import annotations

from functools import partial

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.collections import GraphKeys
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.losses.weighting import (
    Reduction,
    add_loss,
    broadcast_weights,
    compute_weighted_loss,
)
from tensorgraph.ops import arrays, math
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.basics import cast
from tensorgraph.ops.nn import losses as entropies
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DType


def _pair(
    labels: TensorInput, outputs: TensorInput, dtype: DType | None = dtypes.float32
) -> tuple[Tensor, Tensor]:
    """Both in one dtype, that of `outputs` for None. Their shapes must not need to broadcast."""
    outputs = convert_to_tensor(outputs) if dtype is None else cast(outputs, dtype)
    labels = cast(labels, outputs.dtype)
    if not labels.shape.is_compatible_with(outputs.shape):
        raise ShapeError(f"The labels have the shape {labels.shape}, but must match {outputs!r}.")
    return labels, outputs


def absolute_difference(
    labels: TensorInput,
    predictions: TensorInput,
    weights: TensorInput = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The mean of `abs(predictions - labels)`."""
    with op_scope(scope, "absolute_difference", labels, predictions, weights) as scope:
        labels, predictions = _pair(labels, predictions)
        losses = math.abs(predictions - labels)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def mean_squared_error(
    labels: TensorInput,
    predictions: TensorInput,
    weights: TensorInput = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The mean of `(predictions - labels) ** 2`."""
    with op_scope(scope, "mean_squared_error", labels, predictions, weights) as scope:
        losses = math.squared_difference(*_pair(labels, predictions))
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def huber_loss(
    labels: TensorInput,
    predictions: TensorInput,
    weights: TensorInput = 1.0,
    delta: TensorInput = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """Half the squared error up to an error of `delta`, and linear beyond."""
    with op_scope(scope, "huber_loss", labels, predictions, weights) as scope:
        error = math.abs(math.subtract(*_pair(labels, predictions)))
        capped = math.minimum(error, delta)
        losses = capped * (error - capped / 2)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def log_loss(
    labels: TensorInput,
    predictions: TensorInput,
    weights: TensorInput = 1.0,
    epsilon: float = 1e-7,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The binary cross-entropy of probabilities, with `epsilon` added within each logarithm."""
    with op_scope(scope, "log_loss", labels, predictions, weights) as scope:
        truth, p = _pair(labels, predictions)
        losses = (truth - 1) * math.log(1 - p + epsilon) - truth * math.log(p + epsilon)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def hinge_loss(
    labels: TensorInput,
    logits: TensorInput,
    weights: TensorInput = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """How far each logit falls short of 1 for a label of 1, or of -1 for a label of 0."""
    with op_scope(scope, "hinge_loss", labels, logits, weights) as scope:
        labels, logits = _pair(labels, logits)
        losses = build("Relu", 1 - (2 * labels - 1) * logits)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def cosine_distance(
    labels: TensorInput,
    predictions: TensorInput,
    axis: int | None = None,
    weights: TensorInput = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """1 less the dot product along `axis`, of vectors that already have a length of 1."""
    if axis is None:
        raise GraphError("`cosine_distance` needs the `axis` along which the vectors lie.")
    with op_scope(scope, "cosine_distance_loss", labels, predictions, weights) as scope:
        losses = 1 - math.reduce_sum(math.multiply(*_pair(labels, predictions)), axis, True)
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def sigmoid_cross_entropy(
    multi_class_labels: TensorInput,
    logits: TensorInput,
    weights: TensorInput = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The cross-entropy of independent classes. `label_smoothing` moves labels towards 1/2."""
    with op_scope(
        scope, "sigmoid_cross_entropy_loss", multi_class_labels, logits, weights
    ) as scope:
        labels, logits = _pair(multi_class_labels, logits, None)
        if label_smoothing > 0:
            labels += (0.5 - labels) * label_smoothing
        losses = entropies.sigmoid_cross_entropy_with_logits(labels, logits, "xentropy")
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def softmax_cross_entropy(
    onehot_labels: TensorInput,
    logits: TensorInput,
    weights: TensorInput = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """The cross-entropy of exclusive classes. `label_smoothing` moves labels towards uniform."""
    with op_scope(scope, "softmax_cross_entropy_loss", onehot_labels, logits, weights) as scope:
        labels, logits = _pair(onehot_labels, logits, None)
        if label_smoothing > 0:
            labels += (1 / cast(dimension(labels, -1), labels.dtype) - labels) * label_smoothing
        losses = entropies.softmax_cross_entropy_with_logits(labels, logits, name="xentropy")
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def sparse_softmax_cross_entropy(
    labels: TensorInput,
    logits: TensorInput,
    weights: TensorInput = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
    reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
) -> Tensor:
    """`softmax_cross_entropy` for class indices. They and the weights may end in an axis of 1."""
    with op_scope(scope, "sparse_softmax_cross_entropy_loss", labels, logits, weights) as scope:
        logits = convert_to_tensor(logits)
        labels, weights = (_without_class_axis(x, logits) for x in (labels, weights))
        losses = entropies.sparse_softmax_cross_entropy_with_logits(labels, logits, "xentropy")
        return compute_weighted_loss(losses, weights, scope, loss_collection, reduction)


def _without_class_axis(value: TensorInput, logits: Tensor) -> Tensor:
    x = convert_to_tensor(value)
    if x.shape.rank != 0 and None in (x.shape.rank, logits.shape.rank):
        return arrays.reshape(x, arrays.shape(x)[: arrays.rank(logits) - 1])
    return arrays.squeeze(x, [-1]) if x.shape.rank == logits.shape.rank else x


def mean_pairwise_squared_error(
    labels: TensorInput,
    predictions: TensorInput,
    weights: TensorInput = 1.0,
    scope: str | None = None,
    loss_collection: str | None = GraphKeys.LOSSES,
) -> Tensor:
    """The mean squared error of the differences within each example, summed over the batch."""
    with op_scope(scope, "mean_pairwise_squared_error", labels, predictions, weights):
        errors = math.subtract(*_pair(labels, predictions))
        per_example = partial(
            math.reduce_sum, axis=arrays.range(1, arrays.rank(errors)), keepdims=True
        )
        weights = cast(weights, dtypes.float32)
        count = per_example(
            cast(math.not_equal(broadcast_weights(weights, errors), 0), errors.dtype)
        )
        spread = count * per_example(math.square(errors)) - math.square(per_example(errors))
        loss = math.reduce_sum(
            math.div_no_nan(2 * spread, count * (count - 1)) * weights, name="value"
        )
        add_loss(loss, loss_collection)
        return loss
