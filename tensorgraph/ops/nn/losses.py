"""Cross entropies and other losses."""

from __future__ import annotations

from tensorgraph.builder import build, convert_alike, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.arrays.reshapes import with_axes_last
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.basics import stop_gradient
from tensorgraph.ops.nn.activations import log_softmax, softmax, softmax_backprop, softplus
from tensorgraph.ops.nn.normalization import upcast
from tensorgraph.ops.rules.flops import per_input
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.ops.rules.shape_tables import scalars, signatures
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import shapes

signatures({"[b, c], [b] -> [b], [b, c]": "SparseSoftmaxCrossEntropyWithLogits"})
shape_rule("L2Loss")(scalars)
op_traits("L2Loss", flops=per_input(1))


def l2_loss(t: TensorInput, name: str | None = None) -> Tensor:
    """Half the sum of the squares."""
    return build("L2Loss", t, name=name)


@gradient_rule("L2Loss")
def _l2_loss_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return op.inputs[0] * gradient


def sigmoid_cross_entropy_with_logits(
    labels: TensorInput, logits: TensorInput, name: str | None = None
) -> Tensor:
    """The cross entropy of each probability in `labels` and the sigmoid of its logit."""
    with op_scope(name, "logistic_loss", logits, labels) as scope:
        logits, labels = _convert_same_shape(logits, labels)
        # Selecting, where `relu` and `abs` would do, gives the true derivative at 0.
        is_positive = logits >= 0
        positive_part = build("SelectV2", is_positive, logits, 0)
        tail = math.log1p(math.exp(build("SelectV2", is_positive, -logits, logits)))
        return build("AddV2", positive_part - logits * labels, tail, name=scope)


def weighted_cross_entropy_with_logits(
    labels: TensorInput, logits: TensorInput, pos_weight: TensorInput, name: str | None = None
) -> Tensor:
    """`sigmoid_cross_entropy_with_logits`, with the term of the positive class weighted."""
    with op_scope(name, "logistic_loss", logits, labels, pos_weight) as scope:
        logits, labels = _convert_same_shape(logits, labels)
        weight = 1 + labels * pos_weight - labels
        return build("AddV2", (1 - labels) * logits, weight * softplus(-logits), name=scope)


def _convert_same_shape(logits: TensorInput, labels: TensorInput) -> list[Tensor]:
    logits, labels = pair = convert_alike(logits, labels)
    if not logits.shape.is_compatible_with(labels.shape):
        raise ShapeError(f"The logits {logits!r} and the labels {labels!r} must have one shape.")
    return pair


def softmax_cross_entropy_with_logits(
    labels: TensorInput,
    logits: TensorInput,
    dim: int = -1,
    name: str | None = None,
    axis: int | None = None,
) -> Tensor:
    """`softmax_cross_entropy_with_logits_v2`, with no gradient for the labels.

    `dim` and `axis` are two names for the axis of the classes.
    """
    axis = dim if axis is None else axis
    with op_scope(name, "softmax_cross_entropy_with_logits_sg", logits, labels) as scope:
        labels = stop_gradient(labels, "labels_stop_gradient")
        return softmax_cross_entropy_with_logits_v2(labels, logits, axis, scope)


def softmax_cross_entropy_with_logits_v2(
    labels: TensorInput, logits: TensorInput, axis: int | None = None, name: str | None = None
) -> Tensor:
    """The cross entropy of the distributions in `labels` and the softmax of `logits`.

    The classes are along `axis`, the last by default, which the result lacks.
    """
    with op_scope(name, "softmax_cross_entropy_with_logits", logits, labels) as scope:
        logits = convert_to_tensor(logits, name="logits")
        scores = upcast(logits)
        labels = convert_to_tensor(labels, name="labels", preferred_dtype=scores.dtype)
        labels = math.cast(labels, scores.dtype)
        if axis not in (None, -1):
            scores, labels = (with_axes_last(x, [axis]) for x in (scores, labels))
        rows, labels = _as_rows(scores), _as_rows(labels)
        # Only the labels may broadcast, so their known sizes apply to the logits' gradient too.
        known = [None if size == 1 else size for size in labels.shape.as_list()]
        if any(size and not own for size, own in zip(known, rows.shape.as_list())):
            rows = arrays.ensure_shape(rows, known)
        loss = build("SoftmaxCrossEntropyWithLogits", rows, labels, name=scope)
        return math.cast(arrays.reshape(loss, arrays.shape(scores)[:-1]), logits.dtype)


def sparse_softmax_cross_entropy_with_logits(
    labels: TensorInput, logits: TensorInput, name: str | None = None
) -> Tensor:
    """The cross entropy of the class indices in `labels` and the softmax of `logits`' last axis."""
    op_type = "SparseSoftmaxCrossEntropyWithLogits"
    with op_scope(name, op_type, logits, labels):
        logits, labels = convert_to_tensor(logits), convert_to_tensor(labels)
        if logits.shape.rank == 0 or not labels.shape.is_compatible_with(logits.shape[:-1]):
            raise ShapeError(
                f"The labels {labels!r} must have the shape of the logits {logits!r} without its "
                "last dimension. For one-hot labels, use `softmax_cross_entropy_with_logits_v2`."
            )
        if logits.shape.rank == 2:
            loss = build(op_type, upcast(logits), labels, name=name)
        else:
            rows = _as_rows(upcast(logits))
            loss = build(op_type, rows, arrays.reshape(labels, [-1]), name=name)
            loss = arrays.reshape(loss, arrays.shape(labels))
        return math.cast(loss, logits.dtype)


def _as_rows(x: Tensor) -> Tensor:
    return x if x.shape.rank == 2 else arrays.reshape(x, [-1, dimension(x, -1)])


@shape_rule("SoftmaxCrossEntropyWithLogits")
def _softmax_cross_entropy(node: Node) -> Inferred:
    logits, labels = (
        fact.with_rank(2) if fact.rank is None else fact.shape for fact in node.inputs
    )
    shape = shapes.broadcast(logits, labels) or ()
    if len(shape) != 2:
        raise ShapeError(
            f"the logits and labels must make a matrix, not {shapes.format_shape(shape)}"
        )
    return [shape[:1], shape]


@gradient_rule("SoftmaxCrossEntropyWithLogits", broadcasts=True, takes_none=True)
def _softmax_cross_entropy_gradient(
    op: Operation, d_loss: Tensor | None, d_backprop: Tensor | None
) -> Gradients:
    terms = []
    if d_loss is not None:
        terms.append(arrays.expand_dims(d_loss, -1) * -log_softmax(op.inputs[0]))
    if d_backprop is not None:
        terms.append(-d_backprop)
    return _logits_gradient(op, d_loss, d_backprop), sum(terms[1:], terms[0])


@gradient_rule("SparseSoftmaxCrossEntropyWithLogits", takes_none=True)
def _logits_gradient(op: Operation, d_loss: Tensor | None, d_backprop: Tensor | None) -> Tensor:
    """The second output is the derivative of the loss, `softmax(logits) - labels`."""
    terms = []
    if d_loss is not None:
        terms.append(arrays.expand_dims(d_loss, -1) * op.output(1))
    if d_backprop is not None:
        terms.append(softmax_backprop(softmax(op.inputs[0]), d_backprop))
    return sum(terms[1:], terms[0])
