"""Elementwise functions of one tensor."""

from __future__ import annotations

from collections.abc import Callable

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.ops.math.elementwise import unary
from tensorgraph.ops.math.gradient_helpers import conjugate, derivatives
from tensorgraph.ops.math.partial_evaluation import fold
from tensorgraph.ops.rules.flops import per_output
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.ops.rules.shape_tables import first_input_itself, like_first_input
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values.facts import Fact

negative = unary("negative", "Neg", "`-x`.")
floor = unary("floor", "Floor", "The largest whole number that is not above `x`, as a float.")
ceil = unary("ceil", "Ceil", "The smallest whole number that is not below `x`, as a float.")
square = unary("square", "Square", "`x * x`.")
sqrt = unary("sqrt", "Sqrt", "The square root, which is NaN for a negative real number.")
rsqrt = unary("rsqrt", "Rsqrt", "`1 / sqrt(x)`.")
reciprocal = unary("reciprocal", "Reciprocal", "`1 / x`.")
exp = unary("exp", "Exp", "`e ** x`.")
expm1 = unary("expm1", "Expm1", "`exp(x) - 1`, accurate near zero.")
log = unary("log", "Log", "The natural logarithm.")
log1p = unary("log1p", "Log1p", "`log(1 + x)`, accurate near zero.")
sigmoid = unary("sigmoid", "Sigmoid", "The logistic function, `1 / (1 + exp(-x))`.")
sin = unary("sin", "Sin", "The sine of an angle in radians.")
cos = unary("cos", "Cos", "The cosine of an angle in radians.")
tan = unary("tan", "Tan", "The tangent of an angle in radians.")
asin = unary("asin", "Asin", "The inverse sine, between -pi/2 and pi/2.")
acos = unary("acos", "Acos", "The inverse cosine, between 0 and pi.")
atan = unary("atan", "Atan", "The inverse tangent, between -pi/2 and pi/2.")
sinh = unary("sinh", "Sinh", "The hyperbolic sine.")
cosh = unary("cosh", "Cosh", "The hyperbolic cosine.")
tanh = unary("tanh", "Tanh", "The hyperbolic tangent.")
asinh = unary("asinh", "Asinh", "The inverse hyperbolic sine.")
acosh = unary("acosh", "Acosh", "The inverse hyperbolic cosine, for `x` of 1 or more.")
atanh = unary("atanh", "Atanh", "The inverse hyperbolic tangent, for `x` between -1 and 1.")
is_nan = unary("is_nan", "IsNan", "Which entries are NaN.")
is_inf = unary("is_inf", "IsInf", "Which entries are infinite, of either sign.")
is_finite = unary("is_finite", "IsFinite", "Which entries are neither infinite nor NaN.")


def abs(x: TensorInput, name: str | None = None) -> Tensor:
    """The magnitude, which is real also for a complex `x`."""
    with op_scope(name, "Abs", x) as scope:
        x = convert_to_tensor(x, name="x")
        if x.dtype.is_complex:
            return build("ComplexAbs", x, Tout=x.dtype.real_dtype, name=scope)
        return build("Abs", x, name=scope)


def sign(x: TensorInput, name: str | None = None) -> Tensor:
    """-1, 0 or 1; for a complex `x`, the number of magnitude 1 in its direction, or 0."""
    with op_scope(name, "Sign", x) as scope:
        x = convert_to_tensor(x, name="x")
        if x.dtype.is_complex:
            return build("DivNoNan", x, build("Cast", abs(x), DstT=x.dtype), name=scope)
        return build("Sign", x, name=scope)


def round(x: TensorInput, name: str | None = None) -> Tensor:
    """The nearest whole number, with ties going to the even one. Integers stay as they are."""
    if isinstance(x, TensorLike) and x.dtype.is_integer:
        return x.as_tensor()
    return build("Round", x, name=name)


_WITH_VALUE = "Neg Abs Sign Square Sqrt Floor Ceil Round Rint LogicalNot"
_SHAPE_ONLY = """Acos Acosh Asin Asinh Atan Atanh Cos Cosh Sin Sinh Tan Tanh Sigmoid Exp Expm1 Log
Log1p Inv Reciprocal Rsqrt InvGrad ReciprocalGrad RsqrtGrad SigmoidGrad SqrtGrad TanhGrad IsFinite
IsInf IsNan Invert PopulationCount _UnaryOpsComposition _MklTanh _MklTanhGrad"""


@shape_rule(_WITH_VALUE)
def _with_value(node: Node) -> Fact:
    return fold(node.type, node.inputs, node.dtypes[0], node.inputs[0].shape)


shape_rule("CheckNumerics CheckNumericsV2")(first_input_itself)
shape_rule(_SHAPE_ONLY)(like_first_input)
op_traits("CheckNumerics CheckNumericsV2", effect="check", elementwise=True)
op_traits(_WITH_VALUE, _SHAPE_ONLY, elementwise=True)
op_traits(
    "Abs Neg Square Sqrt Rsqrt Reciprocal Exp Log Log1p Sigmoid Sin Cos Tanh", flops=per_output(1)
)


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

# These ops conjugate `y` themselves. Each maps to its derivative with respect to that conjugate.
_CONJUGATING: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "SqrtGrad": lambda y, dy, z: -z / y,
    "RsqrtGrad": lambda y, dy, z: -1.5 * dy * square(y),
    "ReciprocalGrad": lambda y, dy, z: -2 * dy * y,
    "InvGrad": lambda y, dy, z: -2 * dy * y,
}


@gradient_rule("Sqrt Rsqrt Reciprocal Inv")
def _kernel_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build(f"{op.type.replace('Inv', 'Reciprocal')}Grad", op.output(), gradient)


@gradient_rule(*_CONJUGATING)
def _second_order_gradient(op: Operation, gradient: Tensor) -> Gradients:
    y, dy = conjugate(op.inputs[0]), op.inputs[1]
    slope = _CONJUGATING[op.type](y, dy, op.output())
    return conjugate(gradient) * slope, build(op.type, y, gradient)


@gradient_rule("CheckNumerics CheckNumericsV2")
def _check_numerics_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build(op.type, gradient, message=b"In the gradient: " + op.get_attr("message"))


no_gradient("Floor Ceil Round Rint IsFinite IsInf IsNan LogicalNot Invert PopulationCount")
