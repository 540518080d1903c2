"""Running sums and products."""

from __future__ import annotations

import numpy as np

from tensorgraph.builder import build
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.math.gradient_helpers import conjugate, masked
from tensorgraph.ops.math.partial_evaluation import integer_fact, operand
from tensorgraph.ops.rules.flops import per_input
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes


def cumsum(
    x: TensorInput,
    axis: TensorInput = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The running sum: without each entry itself if `exclusive`, and from the end if `reverse`."""
    return build("Cumsum", x, axis, exclusive=exclusive, reverse=reverse, name=name)


def cumprod(
    x: TensorInput,
    axis: TensorInput = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The running product, with the options of `cumsum`. An entry of 0 gets a gradient of 0."""
    return build("Cumprod", x, axis, exclusive=exclusive, reverse=reverse, name=name)


@shape_rule("Cumsum Cumprod CumulativeLogsumexp")
def _cumulative(node: Node) -> Inferred:
    x, axis = node.inputs[0], node.inputs[1].scalar()
    if x.shape is None or not isinstance(axis, int):
        return x.shape
    shapes.normalize_axis(axis, len(x.shape))
    value = operand(x) if x.dtype.is_integer and len(x.shape) == 1 else None
    if value is None:
        return x.shape
    step, neutral = (np.add, 0) if node.type == "Cumsum" else (np.multiply, 1)
    order = -1 if node.attrs["reverse"] else 1
    totals = step.accumulate(np.array([neutral, *value[::order]], object))
    return integer_fact(x.dtype, (totals[:-1] if node.attrs["exclusive"] else totals[1:])[::order])


op_traits("Cumsum", flops=per_input(1))


def _reverse_scan(op: Operation, op_type: str, x: Tensor) -> Tensor:
    """A running total in the direction opposite to that of `op`."""
    exclusive, reverse = op.get_attr("exclusive"), not op.get_attr("reverse")
    return build(op_type, x, op.inputs[1], exclusive=exclusive, reverse=reverse)


@gradient_rule("Cumsum")
def _cumsum_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return _reverse_scan(op, "Cumsum", gradient)


@gradient_rule("Cumprod")
def _cumprod_gradient(op: Operation, gradient: Tensor) -> Gradients:
    x, axis = conjugate(op.inputs[0]), op.inputs[1]
    flags = {name: op.get_attr(name) for name in ("exclusive", "reverse")}
    # A product depends on a zero factor only if that is its one zero, and then by the others.
    is_zero = build("Equal", x, 0)
    zeros = build("Cumsum", build("Cast", is_zero, DstT=dtypes.int32), axis, **flags)
    others = build("Cumprod", build("SelectV2", is_zero, 1, x), axis, **flags)
    at_zero = _reverse_scan(op, "Cumsum", masked(build("Equal", zeros, 1), gradient * others))
    totals = _reverse_scan(op, "Cumsum", gradient * conjugate(op.output()))
    return build("SelectV2", is_zero, at_zero, build("DivNoNan", totals, x))


@gradient_rule("CumulativeLogsumexp")
def _cumulative_logsumexp_gradient(op: Operation, gradient: Tensor) -> Gradients:
    def positive_part(g: Tensor) -> Tensor:
        terms = build("SelectV2", g > 0, build("Log", g) - op.output(), g.dtype.min)
        return build("Exp", _reverse_scan(op, op.type, terms) + op.inputs[0])

    return positive_part(gradient) - positive_part(-gradient)
