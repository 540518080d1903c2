"""Activations, statistics and losses that are a few ops each."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tensorgraph.builder import convert_alike, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.basics import cast
from tensorgraph.ops.nn.activations import relu, xw_plus_b
from tensorgraph.ops.nn.normalization import batch_normalization, upcast


def crelu(features: TensorInput, name: str | None = None, axis: int = -1) -> Tensor:
    """`relu(x)` and `relu(-x)`, joined along `axis`."""
    with op_scope(name, "CRelu", features):
        x = convert_to_tensor(features)
        return relu(arrays.concat([x, -x], axis))


def relu_layer(
    x: TensorInput, weights: TensorInput, biases: TensorInput, name: str | None = None
) -> Tensor:
    """`relu(x @ weights + biases)`."""
    with op_scope(name, "relu_layer", x, weights, biases) as scope:
        return relu(xw_plus_b(x, weights, biases), scope)


def weighted_moments(
    x: TensorInput,
    axes: TensorInput,
    frequency_weights: TensorInput,
    name: str | None = None,
    keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance along `axes`, with weights that broadcast to `x`."""
    with op_scope(name, "weighted_moments", x, axes, frequency_weights):
        given = convert_to_tensor(x)
        x = upcast(given)
        weights = cast(frequency_weights, x.dtype) + arrays.zeros_like(x)

        def average(values: Tensor, keeps: bool | None) -> Tensor:
            total = math.reduce_sum(values * weights, axes, keeps)
            return math.div_no_nan(total, math.reduce_sum(weights, axes, keeps))

        squares = math.squared_difference(x, average(x, True))
        mean, variance = (
            cast(average(v, keep_dims or keepdims), given.dtype) for v in (x, squares)
        )
        return mean, variance


def sufficient_statistics(
    x: TensorInput,
    axes: Sequence[int],
    shift: TensorInput | None = None,
    keep_dims: bool | None = None,
    name: str | None = None,
    keepdims: bool | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
    """The count, the sum and the sum of squares of `x - shift` along `axes`, and `shift`."""
    with op_scope(name, "sufficient_statistics", x, shift):
        x, axes = convert_to_tensor(x), list(dict.fromkeys(axes))
        count = cast(math.reduce_prod([dimension(x, axis) for axis in axes]), x.dtype)
        shift = None if shift is None else convert_to_tensor(shift, x.dtype)
        x = x if shift is None else x - shift
        total, squares = (
            math.reduce_sum(v, axes, keep_dims or keepdims) for v in (x, math.square(x))
        )
        return count, total, squares, shift


def normalize_moments(
    counts: TensorInput,
    mean_ss: TensorInput,
    variance_ss: TensorInput,
    shift: TensorInput | None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance, from the results of `sufficient_statistics`."""
    with op_scope(name, "normalize", counts, mean_ss, variance_ss, shift):
        mean = math.truediv(mean_ss, counts)
        variance = math.truediv(variance_ss, counts) - math.square(mean)
        return mean if shift is None else mean + shift, variance


def batch_norm_with_global_normalization(
    t: TensorInput,
    m: TensorInput,
    v: TensorInput,
    beta: TensorInput,
    gamma: TensorInput,
    variance_epsilon: float,
    scale_after_normalization: bool,
    name: str | None = None,
) -> Tensor:
    """`batch_normalization`, which uses `gamma` only with `scale_after_normalization`."""
    return batch_normalization(
        t, m, v, beta, gamma if scale_after_normalization else None, variance_epsilon, name
    )


def log_poisson_loss(
    targets: TensorInput,
    log_input: TensorInput,
    compute_full_loss: bool = False,
    name: str | None = None,
) -> Tensor:
    """The negative log-likelihood of counts, given the logarithm of their Poisson mean.

    `compute_full_loss` adds the constant term `log(targets!)`, by Stirling's formula.
    """
    with op_scope(name, "log_poisson_loss", targets, log_input):
        logs, counts = convert_alike(log_input, targets)
        counts.shape.assert_is_compatible_with(logs.shape)
        loss = math.exp(logs) - logs * counts
        if not compute_full_loss:
            return loss
        n = math.maximum(counts, 1)
        stirling = (n + 0.5) * math.log(n) - n + 0.5 * float(np.log(2 * np.pi))
        return loss + arrays.where_v2(counts > 1, stirling, 0)
