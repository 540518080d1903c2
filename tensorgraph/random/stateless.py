"""Random numbers that depend only on a `seed` of two integers."""

from __future__ import annotations

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import dtype_of
from tensorgraph.ops.random.sampling import shape_tensor
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike, as_dtype


def stateless_uniform(
    shape: TensorInput,
    seed: TensorInput,
    minval: TensorInput | None = 0,
    maxval: TensorInput | None = None,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """Uniform samples in `[minval, maxval)`. Integers need both bounds, or None for both."""
    with op_scope(name, "stateless_random_uniform", shape, seed, minval, maxval) as scope:
        shape, dtype = shape_tensor(shape), as_dtype(dtype)
        if dtype.is_integer and (minval is None) != (maxval is None):
            raise GraphError(f"For {dtype}, give both `minval` and `maxval`, or None for both.")
        if dtype.is_integer and maxval is None:
            return build("StatelessRandomUniformFullInt", shape, seed, dtype=dtype, name=scope)
        low = convert_to_tensor(minval, dtype)
        high = convert_to_tensor(1 if maxval is None else maxval, dtype)
        if dtype.is_integer:
            return build("StatelessRandomUniformInt", shape, seed, low, high, name=scope)
        unit = build("StatelessRandomUniform", shape, seed, dtype=dtype)
        return math.add(unit * (high - low), low, scope)


def stateless_normal(
    shape: TensorInput,
    seed: TensorInput,
    mean: TensorInput = 0.0,
    stddev: TensorInput = 1.0,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """Samples of a normal distribution."""
    with op_scope(name, "stateless_random_normal", shape, seed, mean, stddev) as scope:
        standard = build("StatelessRandomNormal", shape_tensor(shape), seed, dtype=dtype)
        return math.add(standard * stddev, mean, scope)


def stateless_truncated_normal(
    shape: TensorInput,
    seed: TensorInput,
    mean: TensorInput = 0.0,
    stddev: TensorInput = 1.0,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """Normal samples within two standard deviations of the mean."""
    with op_scope(name, "stateless_truncated_normal", shape, seed, mean, stddev) as scope:
        standard = build("StatelessTruncatedNormal", shape_tensor(shape), seed, dtype=dtype)
        return math.add(standard * stddev, mean, scope)


def stateless_categorical(
    logits: TensorInput,
    num_samples: TensorInput,
    seed: TensorInput,
    dtype: DTypeLike = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """For each row of `logits`, class indices drawn with the probabilities of its softmax."""
    return build("StatelessMultinomial", logits, num_samples, seed, output_dtype=dtype, name=name)


def split(seed: TensorInput, num: TensorInput = 2) -> Tensor:
    """`num` new seeds, one in each row."""
    return stateless_uniform([num, 2], seed, None, None, dtype_of(seed))


def fold_in(seed: TensorInput, data: TensorInput) -> Tensor:
    """A new seed from a seed and an integer."""
    return arrays.stack([stateless_uniform([], seed, None, None, dtype_of(data)), data])
