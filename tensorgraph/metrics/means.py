"""Metrics that are weighted means."""

from __future__ import annotations

from collections.abc import Callable

from tensorgraph.builder import convert_to_tensor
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
from tensorgraph.ops import math
from tensorgraph.ops.basics import cast
from tensorgraph.values.dtypes import float32
from tensorgraph.variables.variable_scope import variable_scope


def _weighted(values: TensorInput, weights: TensorInput | None) -> dict[str, Tensor]:
    numbers = cast(values, float32)
    each = weights_for(numbers, weights)
    return {"total": numbers * each, "count": each}


def _sums(values: TensorInput, weights: TensorInput | None) -> dict[str, Tensor]:
    return {key: math.reduce_sum(each) for key, each in _weighted(values, weights).items()}


def mean(
    values: TensorInput,
    weights: TensorInput | None = None,
    metrics_collections: Keys = None,
    updates_collections: Keys = None,
    name: str | None = None,
) -> Result:
    """The mean of all values."""
    with variable_scope(name, "mean", [values, weights]):
        return accumulate(_sums(values, weights), ratio, metrics_collections, updates_collections)


def mean_tensor(
    values: TensorInput,
    weights: TensorInput | None = None,
    metrics_collections: Keys = None,
    updates_collections: Keys = None,
    name: str | None = None,
) -> Result:
    """The mean of each entry, over the runs. The shape must be fully known."""
    with variable_scope(name, "mean", [values, weights]):
        amounts = {f"{key}_tensor": each for key, each in _weighted(values, weights).items()}
        return accumulate(amounts, ratio, metrics_collections, updates_collections)


def percentage_below(
    values: TensorInput,
    threshold: TensorInput,
    weights: TensorInput | None = None,
    metrics_collections: Keys = None,
    updates_collections: Keys = None,
    name: str | None = None,
) -> Result:
    """The share of the values that are less than `threshold`, from 0 to 1."""
    keys = metrics_collections, updates_collections
    below = convert_to_tensor(values) < threshold
    return mean(below, weights, *keys, name or "percentage_below_threshold")


def _mean_of(
    default_name: str,
    doc: str,
    compare: Callable[[Tensor, Tensor], Tensor],
    measure: Callable[[Tensor, Tensor], Tensor] = ratio,
) -> Metric:
    def metric(
        labels: TensorInput,
        predictions: TensorInput,
        weights: TensorInput | None = None,
        metrics_collections: Keys = None,
        updates_collections: Keys = None,
        name: str | None = None,
    ) -> Result:
        with variable_scope(name or default_name, values=[labels, predictions, weights]):
            amounts = _sums(compare(*matched(labels, predictions)), weights)
            return accumulate(amounts, measure, metrics_collections, updates_collections)

    metric.__name__, metric.__doc__ = default_name, doc
    return metric


accuracy = _mean_of(
    "accuracy",
    "How often a prediction equals its label.",
    lambda labels, predictions: math.equal(labels, cast(predictions, labels.dtype)),
)
mean_absolute_error = _mean_of(
    "mean_absolute_error",
    "The mean of `abs(predictions - labels)`.",
    lambda labels, predictions: abs(predictions - labels),
)
mean_squared_error = _mean_of(
    "mean_squared_error", "The mean of `(predictions - labels) ** 2`.", math.squared_difference
)
root_mean_squared_error = _mean_of(
    "root_mean_squared_error",
    "The square root of `mean_squared_error`.",
    math.squared_difference,
    lambda total, count: math.sqrt(ratio(total, count)),
)
