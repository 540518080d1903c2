"""Distributions that have no top-level name."""

from __future__ import annotations

import numpy as np

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.random.sampling import multinomial, shape_tensor
from tensorgraph.ops.random.seeds import seed_attrs
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike


def categorical(
    logits: TensorInput,
    num_samples: TensorInput,
    dtype: DTypeLike | None = None,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """For each row of `logits`, class indices drawn with the probabilities of its softmax."""
    return multinomial(logits, num_samples, seed, name or "categorical", dtype)


def gamma(
    shape: TensorInput,
    alpha: TensorInput,
    beta: TensorInput | None = None,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Gamma samples with the rate `beta`. The parameters' dimensions come after `shape`."""
    with op_scope(name, "random_gamma", shape, alpha, beta):
        rate = convert_to_tensor(1 if beta is None else beta, dtype)
        alpha = convert_to_tensor(alpha, dtype) + arrays.zeros_like(rate)
        samples = build("RandomGamma", shape_tensor(shape), alpha, **seed_attrs(seed)) / rate
        return math.maximum(np.finfo(rate.dtype.numpy).tiny, samples)


def poisson(
    lam: TensorInput,
    shape: TensorInput,
    dtype: DTypeLike = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Poisson samples with the mean `lam`, whose dimensions come after `shape`."""
    with op_scope(name, "random_poisson", lam, shape):
        return build("RandomPoissonV2", shape_tensor(shape), lam, dtype=dtype, **seed_attrs(seed))
