"""Sums, products, extremes and the like over axes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.ops.basics import cast
from tensorgraph.ops.math.gradient_helpers import conjugate, masked, product_of_others
from tensorgraph.ops.math.partial_evaluation import fold, integer_fact, is_small, operand
from tensorgraph.ops.rules.cotangents import shape_of
from tensorgraph.ops.rules.flops import per_input
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dims import Dim
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape, Sizes

_REDUCTIONS = "Sum Prod Mean Max Min All Any EuclideanNorm"
# The elementwise op that each reduction repeats.
_REDUCERS = {"Sum": "Add", "Prod": "Mul", "Max": "Maximum", "Min": "Minimum"}


def build_reduction(
    op_type: str,
    x: TensorInput,
    axis: TensorInput | None,
    keepdims: bool | None,
    name: str | None,
    **attrs: object,
) -> Tensor:
    """Build a reduction op along `axis`, or along all axes for None."""
    if axis is None:
        rank = x.shape.rank if isinstance(x, TensorLike) else None
        if rank is None:
            with op_scope(name, op_type, x) as scope:
                x = convert_to_tensor(x, name="input")
                if x.shape.rank is not None:
                    axis = range(x.shape.rank)
                elif keepdims:
                    axis = build("Range", 0, build("Rank", x), 1)
                else:
                    # Any reader can then tell that the result is a scalar.
                    x, axis = build("Reshape", x, [-1]), 0
                return build_reduction(op_type, x, axis, keepdims, scope, **attrs)
        axis = range(rank)
    axis = list(axis) if isinstance(axis, range) else axis
    return build(op_type, x, axis, keep_dims=bool(keepdims), name=name, **attrs)


def reduce_sum(
    input_tensor: TensorInput,
    axis: TensorInput | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The sum over `axis`: one axis, a list of them, or None for all."""
    return build_reduction("Sum", input_tensor, axis, keepdims, name)


def reduce_prod(
    input_tensor: TensorInput,
    axis: TensorInput | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The product over `axis`: one axis, a list of them, or None for all."""
    return build_reduction("Prod", input_tensor, axis, keepdims, name)


def reduce_mean(
    input_tensor: TensorInput,
    axis: TensorInput | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The mean over `axis`, or over all axes. That of integers is truncated towards zero."""
    return build_reduction("Mean", input_tensor, axis, keepdims, name)


def reduce_max(
    input_tensor: TensorInput,
    axis: TensorInput | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The largest entry over `axis`, or over all axes. Ties share the gradient equally."""
    return build_reduction("Max", input_tensor, axis, keepdims, name)


def reduce_min(
    input_tensor: TensorInput,
    axis: TensorInput | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The smallest entry over `axis`, or over all axes. Ties share the gradient equally."""
    return build_reduction("Min", input_tensor, axis, keepdims, name)


def reduce_all(
    input_tensor: TensorInput,
    axis: TensorInput | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """Whether all entries are true, over `axis` or over all axes."""
    return build_reduction("All", input_tensor, axis, keepdims, name)


def reduce_any(
    input_tensor: TensorInput,
    axis: TensorInput | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """Whether any entry is true, over `axis` or over all axes."""
    return build_reduction("Any", input_tensor, axis, keepdims, name)


def reduce_logsumexp(
    input_tensor: TensorInput,
    axis: TensorInput | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """`log(reduce_sum(exp(x)))`, computed so that large and small entries do not overflow."""
    with op_scope(name, "ReduceLogSumExp", input_tensor) as scope:
        x = convert_to_tensor(input_tensor)
        largest = build("StopGradient", reduce_max(x, axis, keepdims=True))
        shift = masked(build("IsFinite", largest), largest)
        total = reduce_sum(build("Exp", x - shift), axis, keepdims)
        # A sum over axes of length 1 only drops them.
        shift = shift if keepdims else reduce_sum(shift, axis)
        return build("AddV2", build("Log", total), shift, name=scope)


def argmax(
    input: TensorInput,
    axis: TensorInput | None = None,
    name: str | None = None,
    *,
    output_type: DTypeLike = dtypes.int64,
) -> Tensor:
    """The position of the first largest entry along `axis`, which is 0 by default."""
    return build("ArgMax", input, 0 if axis is None else axis, output_type=output_type, name=name)


def argmin(
    input: TensorInput,
    axis: TensorInput | None = None,
    name: str | None = None,
    *,
    output_type: DTypeLike = dtypes.int64,
) -> Tensor:
    """The position of the first smallest entry along `axis`, which is 0 by default."""
    return build("ArgMin", input, 0 if axis is None else axis, output_type=output_type, name=name)


@shape_rule(_REDUCTIONS)
def _reduction(node: Node) -> Inferred:
    x, axes = node.inputs
    shape, given = reduced_shape(x, axes, node.attrs["keep_dims"]), axes.ints()
    if x.shape is None or shape is None or given is None:
        return shape
    reduced = sorted({axis % len(x.shape) for axis in given})
    return _reduced_value(node.type, x, reduced, shapes.tracked(shape)) or shape


def _axes_fault(attrs: Mapping[str, object], inputs: Sequence[Fact]) -> str | None:
    x, axes = inputs
    given = list(axes.ints() or ())
    distinct = {axis % x.rank if x.rank else axis for axis in given}
    return f"its axes {given} name one axis twice" if len(distinct) < len(given) else None


def reduced_shape(x: Fact, axes: Fact, keep_dims: bool) -> Shape:
    """The shape of any reduction, whether or not its axes are known."""
    if x.shape is None:
        return None
    given = axes.ints()
    if given is not None:
        return shapes.reduced(x.shape, given, keep_dims)
    if keep_dims:
        return tuple([1 if size == 1 else None for size in x.shape])
    return _without_unknown_axes(x.shape, axes)


def _without_unknown_axes(shape: Sizes, axes: Fact) -> Shape:
    """What is left of a shape if it is not known which axes go."""
    count = None if axes.shape is None else shapes.product(axes.shape)
    if not shape or count == 0:
        return shape
    if not isinstance(count, int) or count > len(shape):
        return None
    return (shape[0] if len(set(shape)) == 1 else None,) * (len(shape) - count)


def _reduced_value(op_type: str, x: Fact, axes: list[int], shape: Sizes) -> Fact | None:
    value = operand(x) if x.dtype.is_integer or x.dtype.is_bool else None
    # An empty constant may have a vast dimension, which the result then fills.
    if value is None or not is_small(shape):
        return None
    sizes = [size for size in shape if isinstance(size, int)]
    if x.dtype.is_bool:
        truth = (np.all if op_type == "All" else np.any)(value, tuple(axes))
        return Fact.of_value(x.dtype, np.reshape(truth, sizes))
    if op_type not in _REDUCERS:
        return None
    count = math.prod(value.shape[axis] for axis in axes)
    if not count:
        neutral = {"Sum": 0, "Prod": 1}.get(op_type)
        return integer_fact(x.dtype, np.full(sizes, neutral, object))
    rows = np.moveaxis(value, axes, range(len(axes))).reshape((count, *sizes))
    return reduce(
        lambda total, row: fold(_REDUCERS[op_type], (total, row), x.dtype, shape),
        [Fact.of_value(x.dtype, row) for row in rows],
    )


@shape_rule("ArgMax ArgMin")
def _arg_extreme(node: Node) -> Shape:
    x, axis = node.inputs
    if x.shape is None:
        return None
    if not x.shape:
        raise ShapeError("a scalar has no axis to search")
    given = axis.scalar()
    if not isinstance(given, int):
        return _without_unknown_axes(x.shape, Fact(axis.dtype, ()))
    return shapes.reduced(x.shape, [given], keep_dims=False)


def _static_axes(op: Operation) -> list[int] | None:
    """The axes that a reduction removes, in order and counted from the front."""
    rank, given = op.inputs[0].fact.rank, op.inputs[1].fact.ints()
    return None if rank is None or given is None else sorted({axis % rank for axis in given})


def kept_shape(shape: Tensor, axes: Tensor) -> Tensor:
    """A shape with 1 in the place of each of these axes."""
    rank = build("Size", shape)
    positions = cast(axes, dtypes.int32) % rank
    ones = cast(build("OnesLike", positions), shape.dtype)
    return build("DynamicStitch", [build("Range", 0, rank, 1), positions], [shape, ones])


def _aligned(op: Operation, reduced: Tensor) -> Tensor:
    """A tensor in the shape of a reduction's output, reshaped to broadcast against its input."""
    x, given = op.inputs
    axes = _static_axes(op)
    if op.get_attr("keep_dims") or op.output().fact.shape == ():
        return reduced
    if axes is None:
        return build("Reshape", reduced, kept_shape(build("Shape", x), given))
    # Broadcasting supplies leading axes by itself.
    leading = sum(axis == place for place, axis in enumerate(axes))
    for axis in axes[leading:]:
        reduced = build("ExpandDims", reduced, axis - leading)
    return reduced


@gradient_rule("Sum")
def _sum_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build("BroadcastTo", _aligned(op, gradient), shape_of(op.inputs[0]))


@gradient_rule("Mean")
def _mean_gradient(op: Operation, gradient: Tensor) -> Gradients:
    x, axes = op.inputs[0], _static_axes(op)
    # A float16 cannot count past 65,504.
    wide = dtypes.float32 if gradient.dtype is dtypes.float16 else gradient.dtype
    count: Dim | Tensor = None if axes is None else shapes.product(map(x.fact.dim, axes))
    if not isinstance(count, int):
        before, after = (build("Size", t, out_type=dtypes.int64) for t in (x, op.output()))
        count = cast(before // build("Maximum", after, 1), wide)
    return _sum_gradient(op, cast(cast(gradient, wide) / count, gradient.dtype))


@gradient_rule("Max Min")
def _extreme_gradient(op: Operation, gradient: Tensor) -> Gradients:
    x, axes = op.inputs
    chosen = cast(build("Equal", x, _aligned(op, op.output())), gradient.dtype)
    return chosen * (_aligned(op, gradient) / reduce_sum(chosen, axes, keepdims=True))


@gradient_rule("Prod")
def _prod_gradient(op: Operation, gradient: Tensor) -> Gradients:
    x, axes, result = conjugate(op.inputs[0]), _static_axes(op), _aligned(op, gradient)
    if axes is None:
        given = op.inputs[1]
        return result * product_of_others(x, lambda kind, t: build(kind, t, given, keep_dims=True))
    for axis in axes:
        before = build("Cumprod", x, axis, exclusive=True)
        result = result * (before * build("Cumprod", x, axis, exclusive=True, reverse=True))
        x = reduce_prod(x, axis, keepdims=True)
    return result


@gradient_rule("EuclideanNorm")
def _euclidean_norm_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return op.inputs[0] * _aligned(op, build("DivNoNan", gradient, op.output()))


op_traits(
    "Sum Prod Mean Max Min All Any EuclideanNorm", input_ranks={"reduction_indices": range(2)}
)
op_traits(_REDUCTIONS, kernel_fault=_axes_fault)
op_traits("ArgMax ArgMin", input_ranks={"dimension": 0})
op_traits("Sum Prod Mean Max Min ArgMax ArgMin", flops=per_input(1))
no_gradient("All Any ArgMax ArgMin")
