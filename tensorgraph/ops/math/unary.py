"""Elementwise functions of one tensor."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Operation, Tensor, TensorLike
from tensorgraph.ops.math.gradient_helpers import conjugate, derivatives
from tensorgraph.ops.math.partial_evaluation import fold
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.ops.rules.shape_tables import first_input_itself, like_first_input
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.values.facts import Fact


def abs(x: Any, name: str | None = None) -> Tensor:
    """The magnitude, which is real also for a complex `x`."""
    with op_scope(name, "Abs", x) as scope:
        x = convert_to_tensor(x, name="x")
        if x.dtype.is_complex:
            return build("ComplexAbs", x, Tout=x.dtype.real_dtype, name=scope)
        return build("Abs", x, name=scope)


def sign(x: Any, name: str | None = None) -> Tensor:
    """-1, 0 or 1; for a complex `x`, the number of magnitude 1 in its direction, or 0."""
    with op_scope(name, "Sign", x) as scope:
        x = convert_to_tensor(x, name="x")
        if x.dtype.is_complex:
            return build("DivNoNan", x, build("Cast", abs(x), DstT=x.dtype), name=scope)
        return build("Sign", x, name=scope)


def round(x: Any, name: str | None = None) -> Tensor:
    """The nearest whole number, and of two the even one. Integers stay as they are."""
    if isinstance(x, TensorLike) and x.dtype.is_integer:
        return x.as_tensor()
    return build("Round", x, name=name)


def negative(x: Any, name: str | None = None) -> Tensor:
    """`-x`."""
    return build("Neg", x, name=name)


def floor(x: Any, name: str | None = None) -> Tensor:
    """The largest whole number that is not above `x`, as a float."""
    return build("Floor", x, name=name)


def ceil(x: Any, name: str | None = None) -> Tensor:
    """The smallest whole number that is not below `x`, as a float."""
    return build("Ceil", x, name=name)


def square(x: Any, name: str | None = None) -> Tensor:
    """`x * x`."""
    return build("Square", x, name=name)


def sqrt(x: Any, name: str | None = None) -> Tensor:
    """The square root, which is NaN for a negative real number."""
    return build("Sqrt", x, name=name)


def rsqrt(x: Any, name: str | None = None) -> Tensor:
    """`1 / sqrt(x)`."""
    return build("Rsqrt", x, name=name)


def reciprocal(x: Any, name: str | None = None) -> Tensor:
    """`1 / x`."""
    return build("Reciprocal", x, name=name)


def exp(x: Any, name: str | None = None) -> Tensor:
    """`e ** x`."""
    return build("Exp", x, name=name)


def expm1(x: Any, name: str | None = None) -> Tensor:
    """`exp(x) - 1`, accurate near zero."""
    return build("Expm1", x, name=name)


def log(x: Any, name: str | None = None) -> Tensor:
    """The natural logarithm."""
    return build("Log", x, name=name)


def log1p(x: Any, name: str | None = None) -> Tensor:
    """`log(1 + x)`, accurate near zero."""
    return build("Log1p", x, name=name)


def sigmoid(x: Any, name: str | None = None) -> Tensor:
    """The logistic function, `1 / (1 + exp(-x))`."""
    return build("Sigmoid", x, name=name)


def sin(x: Any, name: str | None = None) -> Tensor:
    """The sine of an angle in radians."""
    return build("Sin", x, name=name)


def cos(x: Any, name: str | None = None) -> Tensor:
    """The cosine of an angle in radians."""
    return build("Cos", x, name=name)


def tan(x: Any, name: str | None = None) -> Tensor:
    """The tangent of an angle in radians."""
    return build("Tan", x, name=name)


def asin(x: Any, name: str | None = None) -> Tensor:
    """The inverse sine, between -pi/2 and pi/2."""
    return build("Asin", x, name=name)


def acos(x: Any, name: str | None = None) -> Tensor:
    """The inverse cosine, between 0 and pi."""
    return build("Acos", x, name=name)


def atan(x: Any, name: str | None = None) -> Tensor:
    """The inverse tangent, between -pi/2 and pi/2."""
    return build("Atan", x, name=name)


def sinh(x: Any, name: str | None = None) -> Tensor:
    """The hyperbolic sine."""
    return build("Sinh", x, name=name)


def cosh(x: Any, name: str | None = None) -> Tensor:
    """The hyperbolic cosine."""
    return build("Cosh", x, name=name)


def tanh(x: Any, name: str | None = None) -> Tensor:
    """The hyperbolic tangent."""
    return build("Tanh", x, name=name)


def asinh(x: Any, name: str | None = None) -> Tensor:
    """The inverse hyperbolic sine."""
    return build("Asinh", x, name=name)


def acosh(x: Any, name: str | None = None) -> Tensor:
    """The inverse hyperbolic cosine, for `x` of 1 or more."""
    return build("Acosh", x, name=name)


def atanh(x: Any, name: str | None = None) -> Tensor:
    """The inverse hyperbolic tangent, for `x` between -1 and 1."""
    return build("Atanh", x, name=name)


def is_nan(x: Any, name: str | None = None) -> Tensor:
    """Which entries are NaN."""
    return build("IsNan", x, name=name)


def is_inf(x: Any, name: str | None = None) -> Tensor:
    """Which entries are infinite, of either sign."""
    return build("IsInf", x, name=name)


def is_finite(x: Any, name: str | None = None) -> Tensor:
    """Which entries are neither infinite nor NaN."""
    return build("IsFinite", x, name=name)


@shape_rule("Neg Abs Sign Square Sqrt Floor Ceil Round Rint LogicalNot")
def _with_value(node: Node) -> Fact:
    return fold(node.type, node.inputs, node.dtypes[0], node.inputs[0].shape)


shape_rule("CheckNumerics CheckNumericsV2")(first_input_itself)
shape_rule(
    """Acos Acosh Asin Asinh Atan Atanh Cos Cosh Sin Sinh Tan Tanh Sigmoid Exp Expm1 Log Log1p Inv
    Reciprocal Rsqrt InvGrad ReciprocalGrad RsqrtGrad SigmoidGrad SqrtGrad TanhGrad IsFinite IsInf
    IsNan Invert PopulationCount _UnaryOpsComposition _MklTanh _MklTanhGrad"""
)(like_first_input)


derivatives(
    {
        "Neg": lambda x, y, g: -g,
        "Abs": lambda x, y, g: g * sign(x),
        "Sign": lambda x, y, g: build("ZerosLike", x),
        "Square": lambda x, y, g: g * (x * 2),
        "Exp": lambda x, y, g: g * y,
        "Expm1": lambda x, y, g: g * exp(x),
        "Log": lambda x, y, g: g / x,
        "Log1p": lambda x, y, g: g / (1 + x),
        "Sigmoid": lambda x, y, g: build("SigmoidGrad", y, g),
        "Sin": lambda x, y, g: g * cos(x),
        "Cos": lambda x, y, g: -g * sin(x),
        "Tan": lambda x, y, g: g / square(cos(x)),
        "Asin": lambda x, y, g: g / sqrt(1 - square(x)),
        "Acos": lambda x, y, g: -g / sqrt(1 - square(x)),
        "Atan": lambda x, y, g: g / (1 + square(x)),
        "Sinh": lambda x, y, g: g * cosh(x),
        "Cosh": lambda x, y, g: g * sinh(x),
        "Tanh": lambda x, y, g: build("TanhGrad", y, g),
        "Asinh": lambda x, y, g: g / cosh(y),
        "Acosh": lambda x, y, g: g / sinh(y),
        "Atanh": lambda x, y, g: g / (1 - square(x)),
        "TanhGrad": lambda y, dy, z, g: (g * -2 * dy * y, build("TanhGrad", y, g)),
        "SigmoidGrad": lambda y, dy, z, g: (g * dy * (1 - 2 * y), build("SigmoidGrad", y, g)),
    }
)

# These ops conjugate `y` themselves. With each is its own derivative in that conjugate.
_CONJUGATING: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "SqrtGrad": lambda y, dy, z: -z / y,
    "RsqrtGrad": lambda y, dy, z: -1.5 * dy * square(y),
    "ReciprocalGrad": lambda y, dy, z: -2 * dy * y,
    "InvGrad": lambda y, dy, z: -2 * dy * y,
}


@gradient_rule("Sqrt Rsqrt Reciprocal Inv")
def _from_output(op: Operation, gradient: Tensor) -> Gradients:
    return build(f"{op.type.replace('Inv', 'Reciprocal')}Grad", op.output(), gradient)


@gradient_rule(*_CONJUGATING)
def _from_output_again(op: Operation, gradient: Tensor) -> Gradients:
    y, dy = conjugate(op.inputs[0]), op.inputs[1]
    slope = _CONJUGATING[op.type](y, dy, op.output())
    return conjugate(gradient) * slope, build(op.type, y, gradient)


@gradient_rule("CheckNumerics CheckNumericsV2")
def _checked_too(op: Operation, gradient: Tensor) -> Gradients:
    return build(op.type, gradient, message=b"In the gradient: " + op.get_attr("message"))


no_gradient("Floor Ceil Round Rint IsFinite IsInf IsNan LogicalNot Invert PopulationCount")
