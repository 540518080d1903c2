"""Error, gamma and Bessel functions, and other special functions."""

from __future__ import annotations

import math

from tensorgraph.builder import build
from tensorgraph.graph import Tensor
from tensorgraph.ops.math.binary import broadcasting
from tensorgraph.ops.math.elementwise import unary
from tensorgraph.ops.math.gradient_helpers import derivatives
from tensorgraph.ops.math.unary import cos, exp, log, sign, sin, square
from tensorgraph.ops.rules.flops import per_output
from tensorgraph.ops.rules.shape_tables import like_first_input, like_inputs_but_scalars
from tensorgraph.registry.rules import shape_rule
from tensorgraph.registry.traits import op_traits

erf = unary("erf", "Erf", "The Gauss error function.")
erfc = unary("erfc", "Erfc", "`1 - erf(x)`, accurate for large `x`.")
lgamma = unary("lgamma", "Lgamma", "The logarithm of the gamma function's magnitude.")
digamma = unary("digamma", "Digamma", "The derivative of `lgamma`.")


shape_rule(
    """Erf Erfc Erfinv Ndtri Lgamma Digamma Dawsn Expint FresnelCos FresnelSin Spence BesselI0
    BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e BesselY0
    BesselY1"""
)(like_first_input)
op_traits("Erf Erfc", flops=per_output(1), elementwise=True)
shape_rule("Igamma Igammac IgammaGradA Polygamma Zeta")(broadcasting)
shape_rule("Betainc")(like_inputs_but_scalars)


def _at_zero(x: Tensor, limit: float, formula: Tensor) -> Tensor:
    """A formula that divides by `x`, with its limit where that is zero."""
    return build("SelectV2", build("Equal", x, 0), limit, formula)


def _gamma_density(a: Tensor, x: Tensor) -> Tensor:
    return exp((a - 1) * log(x) - x - lgamma(a))


def _beta_density(a: Tensor, b: Tensor, x: Tensor) -> Tensor:
    powers = build("Xlogy", a - 1, x) + build("Xlog1py", b - 1, -x)
    return exp(powers + lgamma(a + b) - lgamma(a) - lgamma(b))


def _bessel(kind: str, x: Tensor) -> Tensor:
    return build(f"Bessel{kind}", x)


_ERF_SLOPE = 2 / math.sqrt(math.pi)

derivatives(
    {
        "Erf": lambda x, y, g: g * _ERF_SLOPE * exp(-square(x)),
        "Erfc": lambda x, y, g: g * -_ERF_SLOPE * exp(-square(x)),
        "Erfinv": lambda x, y, g: g / _ERF_SLOPE * exp(square(y)),
        "Ndtri": lambda x, y, g: g * math.sqrt(2 * math.pi) * exp(square(y) / 2),
        "Lgamma": lambda x, y, g: g * digamma(x),
        "Digamma": lambda x, y, g: g * build("Polygamma", 1, x),
        "Dawsn": lambda x, y, g: g * (1 - 2 * x * y),
        "Expint": lambda x, y, g: g * exp(x) / x,
        "FresnelCos": lambda x, y, g: g * cos(math.pi / 2 * square(x)),
        "FresnelSin": lambda x, y, g: g * sin(math.pi / 2 * square(x)),
        "Spence": lambda x, y, g: g * _at_zero(1 - x, -1, log(x) / (1 - x)),
        "BesselI0": lambda x, y, g: g * _bessel("I1", x),
        "BesselI0e": lambda x, y, g: g * (_bessel("I1e", x) - sign(x) * y),
        "BesselI1": lambda x, y, g: g * _at_zero(x, 0.5, _bessel("I0", x) - y / x),
        "BesselI1e": lambda x, y, g: g * _at_zero(x, 0.5, _bessel("I0e", x) - y * sign(x) - y / x),
        "BesselJ0": lambda x, y, g: -g * _bessel("J1", x),
        "BesselJ1": lambda x, y, g: g * _at_zero(x, 0.5, _bessel("J0", x) - y / x),
        "BesselK0": lambda x, y, g: -g * _bessel("K1", x),
        "BesselK0e": lambda x, y, g: g * (y - _bessel("K1e", x)),
        "BesselK1": lambda x, y, g: -g * (_bessel("K0", x) + y / x),
        "BesselK1e": lambda x, y, g: g * (y - y / x - _bessel("K0e", x)),
        "BesselY0": lambda x, y, g: -g * _bessel("Y1", x),
        "BesselY1": lambda x, y, g: g * (_bessel("Y0", x) - y / x),
        "Igamma": lambda a, x, y, g: (g * build("IgammaGradA", a, x), g * _gamma_density(a, x)),
        "Igammac": lambda a, x, y, g: (-g * build("IgammaGradA", a, x), -g * _gamma_density(a, x)),
        "Polygamma": lambda n, x, y, g: (None, g * build("Polygamma", n + 1, x)),
        "Zeta": lambda x, q, y, g: (None, g * -x * build("Zeta", x + 1, q)),
        "Betainc": lambda a, b, x, y, g: (None, None, g * _beta_density(a, b, x)),
    }
)
