"""Initializers that keep the scale of a signal as it passes through a layer."""

from __future__ import annotations

from math import prod, sqrt

from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Tensor
from tensorgraph.linalg import qr
from tensorgraph.ops import arrays, math
from tensorgraph.ops.random import random_normal, random_uniform, truncated_normal
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.variables.initializers import Initializer, fans

# The standard deviation that is left of a standard normal when it is cut off at 2.
_TRUNCATED_STDDEV = 0.8796256610342398
_MODES = ("fan_in", "fan_out", "fan_avg")
_DISTRIBUTIONS = ("truncated_normal", "normal", "untruncated_normal", "uniform")


def variance_scaling(
    scale: float = 1.0,
    mode: str = "fan_in",
    distribution: str = "truncated_normal",
    seed: int | None = None,
    dtype: DTypeLike = dtypes.float32,
) -> Initializer:
    """Random, with a variance of `scale` over the "fan_in", the "fan_out" or their "fan_avg".

    `distribution` is "uniform", "untruncated_normal" or "truncated_normal", also called "normal".
    """
    kind = distribution.lower()
    if scale <= 0 or mode not in _MODES or kind not in _DISTRIBUTIONS:
        raise GraphError(
            f"`variance_scaling` takes a positive scale, a mode in {_MODES} and a distribution in "
            f"{_DISTRIBUTIONS}, but got {scale}, {mode!r} and {distribution!r}."
        )

    def make(shape: list[int], dtype: DTypeLike) -> Tensor:
        counts = (*fans(shape), sum(fans(shape)) / 2)
        stddev = sqrt(scale / max(1, counts[_MODES.index(mode)]))
        if kind == "uniform":
            return random_uniform(shape, -sqrt(3) * stddev, sqrt(3) * stddev, dtype, seed)
        if kind == "untruncated_normal":
            return random_normal(shape, 0.0, stddev, dtype, seed)
        return truncated_normal(shape, 0.0, stddev / _TRUNCATED_STDDEV, dtype, seed)

    return Initializer(make, dtype)


def glorot_normal(seed: int | None = None, dtype: DTypeLike = dtypes.float32) -> Initializer:
    """Truncated normal, with a variance of `2 / (fan_in + fan_out)`."""
    return variance_scaling(1.0, "fan_avg", seed=seed, dtype=dtype)


def he_normal(seed: int | None = None) -> Initializer:
    """Truncated normal, with a variance of `2 / fan_in`."""
    return variance_scaling(2.0, seed=seed)


def he_uniform(seed: int | None = None) -> Initializer:
    """Uniform, with a variance of `2 / fan_in`."""
    return variance_scaling(2.0, distribution="uniform", seed=seed)


def lecun_normal(seed: int | None = None) -> Initializer:
    """Truncated normal, with a variance of `1 / fan_in`."""
    return variance_scaling(seed=seed)


def lecun_uniform(seed: int | None = None) -> Initializer:
    """Uniform, with a variance of `1 / fan_in`."""
    return variance_scaling(distribution="uniform", seed=seed)


def uniform_unit_scaling(
    factor: float = 1.0, seed: int | None = None, dtype: DTypeLike = dtypes.float32
) -> Initializer:
    """Uniform, with a variance of `factor ** 2` over the product of all dimensions but the last."""

    def make(shape: list[int], dtype: DTypeLike) -> Tensor:
        limit = factor * sqrt(3 / max(1, prod(shape[:-1])))
        return random_uniform(shape, -limit, limit, dtype, seed)

    return Initializer(make, dtype)


def orthogonal(
    gain: float = 1.0, seed: int | None = None, dtype: DTypeLike = dtypes.float32
) -> Initializer:
    """`gain` times a random orthogonal matrix, whose columns run along the last axis."""

    def make(shape: list[int], dtype: DTypeLike) -> Tensor:
        if len(shape) < 2:
            raise ShapeError(f"`orthogonal` needs two dimensions or more, but got {shape}.")
        sides = [prod(shape[:-1]), shape[-1]]
        q, r = qr(random_normal([max(sides), min(sides)], dtype=dtype, seed=seed))
        # With these signs, all orthogonal matrices are equally likely (Mezzadri, 2007).
        tall = q * math.sign(arrays.diag_part(r))
        return arrays.reshape(arrays.transpose(tall) if sides[0] < sides[1] else tall, shape) * gain

    return Initializer(make, dtype)


def identity(gain: float = 1.0, dtype: DTypeLike = dtypes.float32) -> Initializer:
    """A matrix with `gain` on its diagonal, and zeros elsewhere."""

    def make(shape: list[int], dtype: DTypeLike) -> Tensor:
        if len(shape) != 2:
            raise ShapeError(f"`identity` needs two dimensions, but got {shape}.")
        return arrays.eye(shape[0], shape[1], dtype=dtype) * gain

    return Initializer(make, dtype)
