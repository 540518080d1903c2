"""Comparisons, boolean algebra and selection."""

from __future__ import annotations

import numpy as np

from tensorgraph.builder import build
from tensorgraph.errors import ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.math.binary import broadcasting
from tensorgraph.ops.math.elementwise import binary, unary
from tensorgraph.ops.math.gradient_helpers import masked
from tensorgraph.ops.math.partial_evaluation import is_small, operand
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.ops.rules.shape_tables import like_first_input
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Sizes

equal = binary(
    "equal",
    "Equal",
    "Whether the entries are equal. `==` on tensors compares the Python objects instead.",
)
not_equal = binary(
    "not_equal",
    "NotEqual",
    "Whether the entries differ. `!=` on tensors compares the Python objects instead.",
)
less = binary("less", "Less", "`x < y`.")
less_equal = binary("less_equal", "LessEqual", "`x <= y`.")
greater = binary("greater", "Greater", "`x > y`.")
greater_equal = binary("greater_equal", "GreaterEqual", "`x >= y`.")
logical_and = binary("logical_and", "LogicalAnd", "`x & y`, for booleans.")
logical_or = binary("logical_or", "LogicalOr", "`x | y`, for booleans.")
logical_not = unary("logical_not", "LogicalNot", "`~x`, for booleans.")


def logical_xor(x: TensorInput, y: TensorInput, name: str | None = "LogicalXor") -> Tensor:
    """`x ^ y`, for booleans."""
    return build("NotEqual", x, y, T=dtypes.bool_, name=name or "LogicalXor")


_BROADCASTING = "Less LessEqual Greater GreaterEqual LogicalAnd LogicalOr"

shape_rule(_BROADCASTING)(broadcasting)
op_traits(_BROADCASTING, "Equal NotEqual SelectV2", elementwise=True)
op_traits("Equal NotEqual LogicalAnd LogicalOr", commutative=True)
shape_rule("ApproximateEqual")(like_first_input)


@shape_rule("Equal NotEqual")
def _equality(node: Node) -> Inferred:
    x, y = node.inputs
    if not node.attrs["incompatible_shape_error"]:
        # Shapes that do not broadcast give one boolean.
        pairs = zip(reversed(x.shape or ()), reversed(y.shape or ()))
        mismatched = [(a, b) for a, b in pairs if a != b and 1 not in (a, b)]
        if any(isinstance(a, int) and isinstance(b, int) for a, b in mismatched):
            return ()
        if mismatched:
            return None
    return broadcasting(node)


@shape_rule("Select")
def _select(node: Node) -> Fact:
    condition, x, y = node.inputs
    shape = shapes.merge(x.shape, y.shape)
    if condition.shape is not None and len(condition.shape) > 1:
        shape = shapes.merge(shape, condition.shape)
    elif condition.shape and shape is not None:
        if not shape:
            raise ShapeError("a vector of conditions cannot choose between scalars")
        what = "the numbers of conditions and of rows"
        shape = (shapes.merge_dims(shape[0], condition.shape[0], what), *shape[1:])
    return _selected(node, shape)


@shape_rule("SelectV2")
def _select_v2(node: Node) -> Fact:
    condition, x, y = node.inputs
    return _selected(node, shapes.broadcast(condition.shape, shapes.broadcast(x.shape, y.shape)))


def _selected(node: Node, shape: Sizes | None) -> Fact:
    condition, x, y = node.inputs
    dtype, mask = node.dtypes[0], condition.constant if is_small(shape) else None
    if mask is not None and shape is not None:
        if node.type == "Select":
            mask = mask.reshape(mask.shape + (1,) * (len(shape) - mask.ndim))
        first, second = operand(x), operand(y)
        if first is not None and second is not None:
            return Fact.of_value(dtype, np.where(mask, first, second))
    return Fact(
        dtype, shape, None, x.tensor_type().join(y.tensor_type()).handle if x.handle else None
    )


@gradient_rule("Select")
def _select_gradient(op: Operation, gradient: Tensor) -> Gradients:
    condition, zeros = op.inputs[0], build("ZerosLike", gradient)
    first = build("Select", condition, gradient, zeros)
    return None, first, build("Select", condition, zeros, gradient)


@gradient_rule("SelectV2", broadcasts=True)
def _select_v2_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return None, masked(op.inputs[0], gradient), build("SelectV2", op.inputs[0], 0, gradient)


no_gradient(
    "Equal NotEqual Less LessEqual Greater GreaterEqual ApproximateEqual LogicalAnd LogicalOr"
)
