"""Arithmetic on two tensors that broadcast, and sums of several."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

from tensorgraph.builder import build, convert_alike, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import DTypeError, GraphError
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.ops.basics import cast, dtype_of
from tensorgraph.ops.math.elementwise import binary
from tensorgraph.ops.math.gradient_helpers import conjugate, derivatives, masked
from tensorgraph.ops.math.partial_evaluation import fold
from tensorgraph.ops.rules.flops import per_output
from tensorgraph.ops.rules.gradients import Gradient, Gradients, gradient_rule, no_gradient
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.facts import Fact, TensorType

subtract = binary("subtract", "Sub", "`x - y`.")
multiply = binary("multiply", "Mul", "`x * y`.")
mod = binary("mod", "FloorMod", "`x % y`, which has the sign of `y`.")
floormod = binary("floormod", "FloorMod", "`x % y`, the same as `mod`.")
pow = binary("pow", "Pow", "`x ** y`.")
maximum = binary(
    "maximum", "Maximum", "The larger of each pair. In a tie, the gradient goes to `x`."
)
minimum = binary(
    "minimum", "Minimum", "The smaller of each pair. In a tie, the gradient goes to `x`."
)
squared_difference = binary(
    "squared_difference", "SquaredDifference", "`(x - y) ** 2`; for complex numbers, its magnitude."
)


def add(x: TensorInput, y: TensorInput, name: str | None = None) -> Tensor:
    """`x + y`. Strings are joined."""
    is_text = dtype_of(x, y) is dtypes.string
    return build("Add" if is_text else "AddV2", x, y, name=name or "Add")


def truediv(x: TensorInput, y: TensorInput, name: str | None = None) -> Tensor:
    """`x / y`. Integers give float64, or float32 if they have 16 bits or fewer."""
    if not dtype_of(x, y).is_integer:
        return build("RealDiv", x, y, name=name or "truediv")
    with op_scope(name, "truediv", x, y) as scope:
        x, y = convert_alike(x, y)
        if x.dtype is not y.dtype:
            raise DTypeError(f"Cannot divide {x!r} by {y!r}. Give them one dtype with `tg.cast`.")
        dtype = dtypes.float32 if x.dtype.size <= 2 else dtypes.float64
        return build("RealDiv", cast(x, dtype), cast(y, dtype), name=scope)


def divide(x: TensorInput, y: TensorInput, name: str | None = None) -> Tensor:
    """`x / y`, the same as `truediv`."""
    return truediv(x, y, name)


def floordiv(x: TensorInput, y: TensorInput, name: str | None = None) -> Tensor:
    """`x // y`, which rounds towards minus infinity."""
    return build("FloorDiv", x, y, name=name or "floordiv")


def div_no_nan(x: TensorInput, y: TensorInput, name: str | None = None) -> Tensor:
    """`x / y`, but 0 where `y` is 0."""
    return build("DivNoNan", x, y, name=name or "div_no_nan")


def atan2(y: TensorInput, x: TensorInput, name: str | None = None) -> Tensor:
    """The angle of the point (x, y), between -pi and pi."""
    return build("Atan2", y, x, name=name)


def add_n(inputs: Iterable[TensorInput], name: str | None = None) -> Tensor:
    """The sum of tensors that all have one shape."""
    is_list = isinstance(inputs, Iterable) and not isinstance(inputs, TensorLike)
    terms = list(inputs) if is_list else []
    if not terms:
        raise GraphError(f"`add_n` takes a list of one or more tensors, but got {inputs!r}.")
    if len(terms) > 1:
        return build("AddN", terms, name=name)
    return build("Identity", terms[0], name=name) if name else convert_to_tensor(terms[0])


_BINARY = """Add AddV2 Sub Mul MulNoNan Div RealDiv DivNoNan FloorDiv TruncateDiv Mod FloorMod
TruncateMod Pow Maximum Minimum SquaredDifference Atan2 Xdivy Xlogy Xlog1py NextAfter BitwiseAnd
BitwiseOr BitwiseXor LeftShift RightShift"""


@shape_rule(_BINARY)
def broadcasting(node: Node) -> Fact:
    """The shape rule of an elementwise op with two inputs."""
    x, y = inputs = node.inputs
    return fold(node.type, inputs, node.dtypes[0], shapes.broadcast(x.shape, y.shape))


@shape_rule("AddN AccumulateNV2")
def _add_n(node: Node) -> Fact:
    stated = [node.attrs["shape"].dims] if node.type == "AccumulateNV2" else []
    dtype, shape = node.dtypes[0], shapes.merge(*[fact.shape for fact in node.inputs], *stated)
    if dtype is dtypes.variant:
        return Fact(
            dtype, shape, None, reduce(TensorType.join, map(Fact.tensor_type, node.inputs)).handle
        )
    if not dtype.is_integer:
        return Fact(dtype, shape)
    total = node.inputs[0].reshaped(shape)
    for fact in node.inputs[1:]:
        total = fold("Add", (total, fact), dtype, shape)
    return total


@gradient_rule("AddN AccumulateNV2", takes_sparse=True)
def _add_n_gradient(op: Operation, gradient: Gradient) -> Gradients:
    return [gradient] * len(op.inputs)


def _pow_gradient(x: Tensor, y: Tensor, z: Tensor, g: Tensor) -> Gradients:
    has_logarithm = build("NotEqual" if x.dtype.is_complex else "Greater", x, 0)
    return g * y * x ** (y - 1), g * z * build("Log", build("SelectV2", has_logarithm, x, 1))


def _route_gradient(is_first: Tensor, g: Tensor) -> Gradients:
    return masked(is_first, g), build("SelectV2", is_first, 0, g)


def _with_negation(g: Tensor) -> Gradients:
    return g, -g


def _atan2_gradient(y: Tensor, x: Tensor, z: Tensor, g: Tensor) -> Gradients:
    scale = g / (x * x + y * y)
    return x * scale, -y * scale


def _unless_zero(op_type: str, x: Tensor, y: Tensor) -> Tensor:
    """The derivative in `x` of an op that is linear in it, but that is 0 wherever `x` is."""
    return build(op_type, cast(build("NotEqual", x, 0), x.dtype), y)


derivatives(
    {
        "Add AddV2": lambda x, y, z, g: (g, g),
        "Sub": lambda x, y, z, g: _with_negation(g),
        "Mul": lambda x, y, z, g: (g * y, g * x),
        "MulNoNan": lambda x, y, z, g: (build("MulNoNan", g, y), build("MulNoNan", x, g)),
        "Div RealDiv": lambda x, y, z, g: (g / y, g * (-z / y)),
        "DivNoNan": lambda x, y, z, g: (div_no_nan(g, y), g * div_no_nan(-z, y)),
        "FloorMod": lambda x, y, z, g: (g, g * -(x // y)),
        "Mod TruncateMod": lambda x, y, z, g: (g, g * build("Round", (z - x) / y)),
        "Pow": _pow_gradient,
        "Maximum": lambda x, y, z, g: _route_gradient(x >= y, g),
        "Minimum": lambda x, y, z, g: _route_gradient(x <= y, g),
        "SquaredDifference": lambda x, y, z, g: _with_negation(g * 2 * conjugate(x - y)),
        "Atan2": _atan2_gradient,
        "Xdivy": lambda x, y, z, g: (g * _unless_zero("Xdivy", x, y), g * build("Xdivy", -z, y)),
        "Xlogy": lambda x, y, z, g: (g * build("Log", y), g * build("Xdivy", x, y)),
        "Xlog1py": lambda x, y, z, g: (g * build("Log1p", y), g * build("Xdivy", x, y + 1)),
        "NextAfter": lambda x, y, z, g: (g, build("ZerosLike", g)),
    }
)
op_traits(_BINARY, "AddN", elementwise=True)
op_traits("AddV2 Mul Maximum Minimum SquaredDifference", commutative=True)
op_traits("Add AddV2 Sub Mul Div RealDiv DivNoNan Pow Maximum Minimum", flops=per_output(1))
op_traits("SquaredDifference", flops=per_output(2))
op_traits("AddN", flops=lambda sizes: per_output(len(sizes.inputs) - 1)(sizes))
no_gradient("FloorDiv TruncateDiv BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift")
