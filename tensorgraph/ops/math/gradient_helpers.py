"""What the gradients of this family have in common."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from tensorgraph.builder import build
from tensorgraph.graph import Operation, Tensor
from tensorgraph.ops.basics import cast
from tensorgraph.ops.rules.cotangents import unbroadcast
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule


def conjugate(x: Tensor) -> Tensor:
    """The complex conjugate, which for a real tensor costs no op."""
    return build("Conj", x) if x.dtype.is_complex else x


def derivatives(table: Mapping[str, Callable[..., Gradients]]) -> None:
    """Register the gradients of elementwise ops from formulas for real numbers.

    A formula takes the op's inputs, its output and the output's gradient. Complex inputs and
    outputs come conjugated, which is all that a holomorphic function needs. Each result is summed
    to its input's shape.
    """

    def rule_for(formula: Callable[..., Gradients]) -> Callable[[Operation, Tensor], Gradients]:
        return lambda op, gradient: formula(*map(conjugate, [*op.inputs, op.output()]), gradient)

    for op_types, formula in table.items():
        gradient_rule(op_types, broadcasts=True)(rule_for(formula))


def masked(condition: Tensor, x: Tensor) -> Tensor:
    """`x` where the condition holds and zero elsewhere, even if `x` is not finite there."""
    return build("SelectV2", condition, x, 0)


def summed_to(gradient: Tensor, operand: Tensor) -> Tensor:
    """The gradient of an operand, from that of the operand broadcast."""
    return unbroadcast(gradient, operand, gradient)


# Reduces a tensor in the way that an op's name says, and gives each entry the result of its group.
Pooled = Callable[[str, Tensor], Tensor]


def product_of_others(x: Tensor, pooled: Pooled) -> Tensor:
    """For each entry, the product of the others in its group, without dividing by zero."""
    is_zero = build("Equal", x, 0)
    zeros, nonzero = cast(is_zero, x.dtype), build("SelectV2", is_zero, 1, x)
    return masked(build("Equal", pooled("Sum", zeros), zeros), pooled("Prod", nonzero) / nonzero)
