"""Initializers: functions from a shape and a dtype to a variable's first value."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from tensorgraph.errors import ShapeError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops.arrays import ones, zeros
from tensorgraph.ops.basics import constant
from tensorgraph.ops.random import random_normal, random_uniform, truncated_normal
from tensorgraph.values.dtypes import DTypeLike, float32
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape


class Initializer:
    """What `get_variable` calls to make an initial value."""

    def __init__(self, make: Callable[[list[int], DTypeLike], Tensor], dtype: DTypeLike) -> None:
        self._make = make
        self.dtype = dtype

    def __call__(
        self, shape: ShapeLike, dtype: DTypeLike | None = None, partition_info: object = None
    ) -> Tensor:
        known = TensorShape(shape)
        if not known.is_fully_defined():
            raise ShapeError(f"An initializer needs a shape of numbers alone, but got {known}.")
        sizes = [size for size in known if isinstance(size, int)]
        return self._make(sizes, self.dtype if dtype is None else dtype)


def zeros_initializer(dtype: DTypeLike = float32) -> Initializer:
    """All zeros."""
    return Initializer(zeros, dtype)


def ones_initializer(dtype: DTypeLike = float32) -> Initializer:
    """All ones."""
    return Initializer(ones, dtype)


def constant_initializer(
    value: TensorInput = 0, dtype: DTypeLike = float32, verify_shape: bool = False
) -> Initializer:
    """The given values, arranged in the shape, with the last repeated if there are too few."""
    return Initializer(lambda s, d: constant(value, d, s, verify_shape=verify_shape), dtype)


def random_uniform_initializer(
    minval: TensorInput = 0.0,
    maxval: TensorInput | None = None,
    seed: int | None = None,
    dtype: DTypeLike = float32,
) -> Initializer:
    """Uniform from `minval` up to `maxval`, which for floats is 1 unless given."""
    return Initializer(lambda s, d: random_uniform(s, minval, maxval, d, seed), dtype)


def random_normal_initializer(
    mean: TensorInput = 0.0,
    stddev: TensorInput = 1.0,
    seed: int | None = None,
    dtype: DTypeLike = float32,
) -> Initializer:
    """Normally distributed."""
    return Initializer(lambda s, d: random_normal(s, mean, stddev, d, seed), dtype)


def truncated_normal_initializer(
    mean: TensorInput = 0.0,
    stddev: TensorInput = 1.0,
    seed: int | None = None,
    dtype: DTypeLike = float32,
) -> Initializer:
    """Normally distributed, but never more than two deviations from the mean."""
    return Initializer(lambda s, d: truncated_normal(s, mean, stddev, d, seed), dtype)


def glorot_uniform_initializer(seed: int | None = None, dtype: DTypeLike = float32) -> Initializer:
    """Uniform within `sqrt(6 / (fan_in + fan_out))` of zero, after Glorot and Bengio."""

    def make(shape: list[int], dtype: DTypeLike) -> Tensor:
        limit = math.sqrt(3 / max(1, sum(fans(shape)) / 2))
        return random_uniform(shape, -limit, limit, dtype, seed)

    return Initializer(make, dtype)


def fans(shape: Sequence[int]) -> tuple[int, int]:
    """A kernel's fan-in and fan-out: each of its last two dimensions, times its window."""
    if len(shape) < 2:
        return math.prod(shape), math.prod(shape)
    window = math.prod(shape[:-2])
    return window * shape[-2], window * shape[-1]
