"""Elementwise functions that have no top-level name."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial, reduce

import numpy as np

from tensorgraph.builder import build, convert_alike, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import cast
from tensorgraph.ops.math.elementwise import binary, unary
from tensorgraph.ops.rules.gradients import IndexedSlices
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.values.tensor_shape import ShapeLike

_unary, _binary = partial(unary, module=__name__), partial(binary, module=__name__)

rint = _unary("rint", "Rint", "The nearest whole number, with ties going to the even one.")
erfinv = _unary("erfinv", "Erfinv", "The inverse of `erf`.")
ndtri = _unary("ndtri", "Ndtri", "The quantile of the standard normal distribution.")
bessel_i0 = _unary("bessel_i0", "BesselI0", "The modified Bessel function of order 0.")
bessel_i1 = _unary("bessel_i1", "BesselI1", "The modified Bessel function of order 1.")
bessel_i0e = _unary("bessel_i0e", "BesselI0e", "`bessel_i0(x) * exp(-abs(x))`.")
bessel_i1e = _unary("bessel_i1e", "BesselI1e", "`bessel_i1(x) * exp(-abs(x))`.")
multiply_no_nan = _binary("multiply_no_nan", "MulNoNan", "`x * y`, but 0 where `y` is 0.")
xdivy = _binary("xdivy", "Xdivy", "`x / y`, but 0 where `x` is 0.")
xlogy = _binary("xlogy", "Xlogy", "`x * log(y)`, but 0 where `x` is 0.")
xlog1py = _binary("xlog1py", "Xlog1py", "`x * log1p(y)`, but 0 where `x` is 0.")


def igamma(a: TensorInput, x: TensorInput, name: str | None = None) -> Tensor:
    """The lower regularized incomplete gamma function."""
    return build("Igamma", a, x, name=name)


def igammac(a: TensorInput, x: TensorInput, name: str | None = None) -> Tensor:
    """`1 - igamma(a, x)`, accurate for large `x`."""
    return build("Igammac", a, x, name=name)


def polygamma(a: TensorInput, x: TensorInput, name: str | None = None) -> Tensor:
    """The derivative of order `a` of `digamma`."""
    return build("Polygamma", a, x, name=name)


def zeta(x: TensorInput, q: TensorInput, name: str | None = None) -> Tensor:
    """The Hurwitz zeta function."""
    return build("Zeta", x, q, name=name)


def betainc(a: TensorInput, b: TensorInput, x: TensorInput, name: str | None = None) -> Tensor:
    """The regularized incomplete beta function."""
    return build("Betainc", a, b, x, name=name)


def nextafter(x1: TensorInput, x2: TensorInput, name: str | None = None) -> Tensor:
    """The float next to `x1` in the direction of `x2`."""
    return build("NextAfter", x1, x2, name=name)


def erfcinv(x: TensorInput, name: str | None = None) -> Tensor:
    """The inverse of `erfc`."""
    with op_scope(name, "erfcinv", x) as scope:
        return math.multiply(ndtri(math.multiply(x, 0.5)), -(0.5**0.5), scope)


def log_sigmoid(x: TensorInput, name: str | None = None) -> Tensor:
    """`log(sigmoid(x))`, which stays finite for a very negative `x`."""
    with op_scope(name, "LogSigmoid", x) as scope:
        return math.negative(build("Softplus", math.negative(x)), scope)


def reciprocal_no_nan(x: TensorInput, name: str | None = None) -> Tensor:
    """`1 / x`, but 0 where `x` is 0."""
    x, one = convert_alike(x, 1)
    return math.div_no_nan(one, x, name or "reciprocal_no_nan")


def angle(input: TensorInput, name: str | None = None) -> Tensor:
    """The argument of a complex number, between -pi and pi. That of a negative real one is pi."""
    with op_scope(name, "Angle", input) as scope:
        x = convert_to_tensor(input)
        if x.dtype.is_complex:
            return build("Angle", x, Tout=x.dtype.real_dtype, name=scope)
        return math.multiply(cast(x < 0, x.dtype), np.pi, scope)


def scalar_mul(
    scalar: TensorInput, x: TensorInput, name: str | None = None
) -> Tensor | IndexedSlices:
    """`scalar * x`, which keeps a sparse gradient sparse."""
    with op_scope(name, "Mul", scalar, x) as scope:
        values, factor = convert_alike(x.values if isinstance(x, IndexedSlices) else x, scalar)
        factor.shape.assert_has_rank(0)
        scaled = math.multiply(factor, values, scope)
    return (
        IndexedSlices(scaled, x.indices, x.dense_shape) if isinstance(x, IndexedSlices) else scaled
    )


def accumulate_n(
    inputs: Iterable[TensorInput],
    shape: ShapeLike = None,
    tensor_dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """`add_n`, whose result must have this shape and dtype, where they are given."""
    total = convert_to_tensor(math.add_n(inputs, name), tensor_dtype)
    return total if shape is None else arrays.ensure_shape(total, shape)


def polyval(coeffs: Sequence[TensorInput], x: TensorInput, name: str | None = None) -> Tensor:
    """A polynomial at `x`, from a list of its coefficients with the highest power first."""
    with op_scope(name, "polyval", coeffs, x):
        point, *terms = convert_alike(x, *coeffs)
        if not terms:
            return arrays.zeros_like(point)
        return reduce(lambda total, term: term + total * point, terms)
