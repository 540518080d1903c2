"""Metrics that count true and false positives and negatives, or pairs of classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tensorgraph.errors import GraphError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.metrics.streaming import (
    Keys,
    Metric,
    Result,
    accumulate,
    matched,
    ratio,
    weights_for,
)
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import cast, identity
from tensorgraph.ops.debugging import asserting
from tensorgraph.values import dtypes
from tensorgraph.variables.variable_scope import variable_scope

# The label and the prediction of each outcome.
_OUTCOMES = {
    "true_positives": (True, True),
    "false_negatives": (True, False),
    "true_negatives": (False, False),
    "false_positives": (False, True),
}
_TP, _FN, _TN, _FP = _OUTCOMES
# TensorFlow's: one moves the outer thresholds past 0 and 1, and both keep 0 / 0 away.
_MARGIN, _SMOOTHING = 1e-7, 1e-6
_HEIGHTS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "trapezoidal": lambda left, right: (left + right) / 2,
    "careful_interpolation": lambda left, right: (left + right) / 2,
    "minoring": math.minimum,
    "majoring": math.maximum,
}


def _counts(
    outcomes: Sequence[str],
    labels: TensorInput,
    predictions: TensorInput,
    weights: TensorInput | None,
    thresholds: Sequence[float] | None = None,
) -> dict[str, Tensor]:
    """The weight of each outcome in a batch: one number, or one for each threshold."""
    truth, scores = matched(cast(labels, dtypes.bool_), predictions)
    each, truth, scores = (
        arrays.reshape(x, [-1]) for x in (weights_for(scores, weights), truth, scores)
    )
    if thresholds is None:
        guess = cast(scores, dtypes.bool_)
    else:
        scores = cast(scores, dtypes.float32)
        in_range = math.reduce_all((scores >= 0) & (scores <= 1))
        with asserting(in_range, "The predictions must be between 0 and 1:", scores):
            guess = scores > [[float(threshold)] for threshold in thresholds]

    def count(label: bool, prediction: bool) -> Tensor:
        is_case = (truth if label else ~truth) & (guess if prediction else ~guess)
        return math.reduce_sum(cast(is_case, dtypes.float32) * each, -1)

    return {outcome: count(*_OUTCOMES[outcome]) for outcome in outcomes}


def _of_counts(default_name: str, doc: str, *outcomes: str) -> Metric:
    """The count of one outcome, or of two, the share that the first has."""

    def metric(
        labels: TensorInput,
        predictions: TensorInput,
        weights: TensorInput | None = None,
        metrics_collections: Keys = None,
        updates_collections: Keys = None,
        name: str | None = None,
    ) -> Result:
        keys = metrics_collections, updates_collections
        with variable_scope(name, default_name, [labels, predictions, weights]):
            counts = _counts(outcomes, labels, predictions, weights)
            if len(outcomes) == 1:
                return accumulate({"count": counts[outcomes[0]]}, identity, *keys)
            amounts = {f"{outcome}/count": count for outcome, count in counts.items()}
            return accumulate(amounts, _share, *keys)

    metric.__name__, metric.__doc__ = default_name, doc
    return metric


def _share(hits: Tensor, misses: Tensor) -> Tensor:
    return ratio(hits, hits + misses)


true_positives = _of_counts(_TP, "How often the label and the prediction are both true.", _TP)
true_negatives = _of_counts(_TN, "How often the label and the prediction are both false.", _TN)
false_positives = _of_counts(_FP, "How often only the prediction is true.", _FP)
false_negatives = _of_counts(_FN, "How often only the label is true.", _FN)
precision = _of_counts("precision", "The share of true predictions that are right.", _TP, _FP)
recall = _of_counts("recall", "The share of true labels that are predicted.", _TP, _FN)


def _at_thresholds(kind: str, miss: str) -> Callable[..., Result]:
    def metric(
        labels: TensorInput,
        predictions: TensorInput,
        thresholds: Sequence[float],
        weights: TensorInput | None = None,
        metrics_collections: Keys = None,
        updates_collections: Keys = None,
        name: str | None = None,
    ) -> Result:
        with variable_scope(name, f"{kind}_at_thresholds", [labels, predictions, weights]):
            counts = _counts([_TP, miss], labels, predictions, weights, thresholds)
            return accumulate(counts, _share, metrics_collections, updates_collections)

    metric.__doc__ = f"For each threshold, the `{kind}` if scores above it count as true."
    return metric


precision_at_thresholds = _at_thresholds("precision", _FP)
recall_at_thresholds = _at_thresholds("recall", _FN)


def auc(
    labels: TensorInput,
    predictions: TensorInput,
    weights: TensorInput | None = None,
    num_thresholds: int = 200,
    metrics_collections: Keys = None,
    updates_collections: Keys = None,
    curve: str = "ROC",
    name: str | None = None,
    summation_method: str = "trapezoidal",
    thresholds: Sequence[float] | None = None,
) -> Result:
    """The area under the "ROC" or "PR" curve, from its points at evenly spaced thresholds."""
    if curve not in ("ROC", "PR") or summation_method not in _HEIGHTS:
        raise GraphError(
            f'`curve` is "ROC" or "PR", and `summation_method` one of {", ".join(_HEIGHTS)}; '
            f"not {curve!r} and {summation_method!r}."
        )
    if thresholds is None:
        thresholds = [index / (num_thresholds - 1) for index in range(1, num_thresholds - 1)]

    def area(tp: Tensor, fn: Tensor, tn: Tensor, fp: Tensor) -> Tensor:
        if (curve, summation_method) == ("PR", "careful_interpolation"):
            return _interpolated_pr_area(tp, fp, fn)
        recalled = (tp + _SMOOTHING) / (tp + fn + _SMOOTHING)
        if curve == "ROC":
            x, y = fp / (fp + tn + _SMOOTHING), recalled
        else:
            x, y = recalled, (tp + _SMOOTHING) / (tp + fp + _SMOOTHING)
        return math.reduce_sum((x[:-1] - x[1:]) * _HEIGHTS[summation_method](y[:-1], y[1:]))

    with variable_scope(name, "auc", [labels, predictions, weights]):
        cuts = [-_MARGIN, *sorted(thresholds), 1 + _MARGIN]
        counts = _counts(list(_OUTCOMES), labels, predictions, weights, cuts)
        return accumulate(counts, area, metrics_collections, updates_collections)


def _interpolated_pr_area(tp: Tensor, fp: Tensor, fn: Tensor) -> Tensor:
    """After Davis and Goadrich (2006): between thresholds, hits are linear in predictions."""
    predicted, gained = tp + fp, tp[:-1] - tp[1:]
    slope = ratio(gained, predicted[:-1] - predicted[1:])
    growth = ratio(predicted[:-1], predicted[1:])
    logarithm = math.log(arrays.where_v2(growth > 0, growth, 1.0))
    integral = slope * (gained + (tp[1:] - slope * predicted[1:]) * logarithm)
    return math.reduce_sum(ratio(integral, tp[1:] + fn[1:]))


def _confusion(
    labels: TensorInput, predictions: TensorInput, classes: int, weights: TensorInput | None
) -> Tensor:
    """The weight of each pair of a label and a prediction. A run fails on one out of range."""
    flat = [arrays.reshape(cast(x, dtypes.int64), [-1]) for x in (labels, predictions)]
    each = weights_for(flat[0], None if weights is None else arrays.reshape(weights, [-1]))
    return arrays.scatter_nd(arrays.stack(flat, 1), cast(each, dtypes.float64), [classes, classes])


def mean_iou(
    labels: TensorInput,
    predictions: TensorInput,
    num_classes: int,
    weights: TensorInput | None = None,
    metrics_collections: Keys = None,
    updates_collections: Keys = None,
    name: str | None = None,
) -> Result:
    """The mean intersection over union of the classes that occur. An update gives all counts."""

    def measure(matrix: Tensor) -> Tensor:
        counts = cast(matrix, dtypes.float32)
        both = arrays.diag_part(counts)
        either = math.reduce_sum(counts, 0) + math.reduce_sum(counts, 1) - both
        occurring = math.reduce_sum(cast(either > 0, dtypes.float32))
        return ratio(math.reduce_sum(ratio(both, either)), occurring)

    with variable_scope(name, "mean_iou", [labels, predictions, weights]):
        amounts = {"total_confusion_matrix": _confusion(labels, predictions, num_classes, weights)}
        return accumulate(amounts, measure, metrics_collections, updates_collections, identity)


def mean_per_class_accuracy(
    labels: TensorInput,
    predictions: TensorInput,
    num_classes: int,
    weights: TensorInput | None = None,
    metrics_collections: Keys = None,
    updates_collections: Keys = None,
    name: str | None = None,
) -> Result:
    """The mean of the classes' accuracies. An update gives that of each class."""
    with variable_scope(name, "mean_accuracy", [labels, predictions, weights]):
        counts = cast(_confusion(labels, predictions, num_classes, weights), dtypes.float32)
        return accumulate(
            {"total": math.reduce_sum(counts, 1), "count": arrays.diag_part(counts)},
            lambda total, right: math.reduce_mean(ratio(right, total)),
            metrics_collections,
            updates_collections,
            lambda total, right: ratio(right, total),
        )
