"""Translations of tensor_stream's math and neural-network ops."""

from __future__ import annotations

from functools import partial, reduce
from typing import Any

from tensorgraph.formats.plain.checks import boolean, integer
from tensorgraph.formats.tensor_stream.context import Step, rule
from tensorgraph.formats.tensor_stream.nodes import integers, read_dtype, symbol
from tensorgraph.graph import Operation, Tensor
from tensorgraph.values import dtypes

_ELEMENTWISE = {
    "abs": "Abs",
    "add": "AddV2",
    "bias_add": "BiasAdd",
    "bias_add_grad": "BiasAddGrad",
    "equal": "Equal",
    "floor_mod": "FloorMod",
    "greater": "Greater",
    "greater_equal": "GreaterEqual",
    "less": "Less",
    "less_equal": "LessEqual",
    "logical_and": "LogicalAnd",
    "max": "Maximum",
    "maximum": "Maximum",
    "min": "Minimum",
    "minimum": "Minimum",
    "mod": "FloorMod",
    "mul": "Mul",
    "neg": "Neg",
    "negate": "Neg",
    "not_equal": "NotEqual",
    "pow": "Pow",
    "sign": "Sign",
    "square": "Square",
    "squared_difference": "SquaredDifference",
    "sub": "Sub",
}
_OF_FLOATS = {
    name: name.capitalize()
    for name in (
        "acos asin atan cos exp log log1p reciprocal relu6 rsqrt sigmoid sin softmax sqrt tan tanh"
    ).split()
} | {"log_softmax": "LogSoftmax"}
# The op for floats, and the op for integers, whose division Ruby rounds down.
_BY_DTYPE = {
    "ceil": ("Ceil", "Identity"),
    "div": ("RealDiv", "FloorDiv"),
    "floor": ("Floor", "Identity"),
    "floor_div": ("TruncateDiv", "FloorDiv"),
    "real_div": ("RealDiv", "FloorDiv"),
}


@rule(*_ELEMENTWISE)
def _elementwise(step: Step) -> Operation:
    return step.last(_ELEMENTWISE[step.node.op], *step.alike(step.tensors()))


@rule(*_OF_FLOATS)
def _of_floats(step: Step) -> Operation:
    return step.last(_OF_FLOATS[step.node.op], *step.floats(1))


@rule(*_BY_DTYPE)
def _by_dtype(step: Step) -> Operation:
    first, *others = step.alike(step.tensors())
    return step.last(_BY_DTYPE[step.node.op][not first.dtype.is_floating], first, *others)


@rule("round")
def _round(step: Step) -> Operation:
    """Ruby rounds halves away from zero, and TensorFlow to the even number."""
    x = step[0]
    if not x.dtype.is_floating:
        return step.last("Identity", x)
    even, half = step.op("Round", x), step.constant(0.5, x.dtype)
    is_tie = step.op("Equal", step.op("Abs", step.op("Sub", x, even)), half)
    away = step.op("AddV2", x, step.op("Mul", step.op("Sign", x), half))
    return step.last("SelectV2", is_tie, away, even)


@rule("add_n")
def _add_n(step: Step) -> Operation:
    terms = step.alike(step.tensors())
    shape = terms[0].shape
    if len(terms) == 1 or (shape.is_fully_defined() and all(t.shape == shape for t in terms)):
        return step.last("AddN", terms)
    # Unlike AddN, this broadcasts.
    return step.last("AddV2", reduce(partial(step.op, "AddV2"), terms[:-1]), terms[-1])


@rule("cast")
def _cast(step: Step) -> Operation:
    return step.last("Cast", step[0], DstT=step.node.dtype or step[0].dtype)


@rule("mat_mul")
def _mat_mul(step: Step) -> Operation:
    flags = {name: step.node.attr(name, boolean, False) for name in ("transpose_a", "transpose_b")}
    return step.last("MatMul", *step.alike(step.tensors()), **flags)


@rule("sum", "mean", "prod")
def _reduction(step: Step) -> Operation:
    axes = step.indexes(1) if step.has(1) else step.all_axes(step[0])
    keep_dims = step.node.attr("keepdims", boolean, False)
    return step.last(step.node.op.capitalize(), step[0], axes, keep_dims=keep_dims)


@rule("cumprod")
def _cumprod(step: Step) -> Operation:
    axis = step.indexes(1) if step.has(1) else step.constant(step.node.attr("axis", integer, 0))
    flags = {name: step.node.attr(name, boolean, False) for name in ("exclusive", "reverse")}
    return step.last("Cumprod", step[0], axis, **flags)


@rule("argmax", "arg_max", "argmin", "arg_min")
def _arg_extreme(step: Step) -> Operation:
    op_type = "ArgMax" if step.node.op.endswith("max") else "ArgMin"
    axis = step.indexes(1) if step.has(1) else step.constant(0)
    wanted = step.node.attr("output_type", read_dtype) or dtypes.int32
    if wanted in (dtypes.int32, dtypes.int64):
        return step.last(op_type, step[0], axis, output_type=wanted)
    return step.last("Cast", step.op(op_type, step[0], axis), DstT=wanted)


@rule("top_k")
def _top_k(step: Step) -> list[Tensor]:
    k = step.cast(step[1], dtypes.int32) if step.has(1) else step.constant(1)
    if step.node.attr("sorted", boolean, True):
        return list(step.last("TopKV2", step[0], k).outputs)
    # "Unsorted" results come in ascending order.
    results = step.op("TopKV2", step[0], k).op.outputs
    return step.group([step.op("ReverseV2", item, step.constant([-1])) for item in results])


# These three take the op's input where TensorFlow's of the same name take its output.


@rule("tanh_grad")
def _tanh_grad(step: Step) -> Operation:
    y = step.op("Tanh", *step.floats(1))
    return step.last("Sub", step.constant(1, y.dtype), step.op("Square", y))


@rule("sigmoid_grad")
def _sigmoid_grad(step: Step) -> Operation:
    x, gradient = step.floats(2)
    y = step.op("Sigmoid", x)
    return step.last("Mul", step.op("SigmoidGrad", y, step.op("OnesLike", y)), gradient)


@rule("softmax_grad")
def _softmax_grad(step: Step) -> Operation:
    x, gradient = step.floats(2)
    y = step.op("Softmax", x)
    mean = step.op("Sum", step.op("Mul", gradient, y), step.constant(-1), keep_dims=True)
    return step.last("Mul", step.op("Sub", gradient, mean), y)


@rule("rsqrt_grad")
def _rsqrt_grad(step: Step) -> Operation:
    """tensor_stream's result has the opposite sign of the derivative, and this keeps it."""
    y, gradient = step.floats(2)
    slope = step.op("RsqrtGrad", y, step.op("OnesLike", y))
    return step.last("Mul", step.op("Neg", slope), gradient)


@rule(
    "softmax_cross_entropy_with_logits",
    "softmax_cross_entropy_with_logits_v2",
    "sparse_softmax_cross_entropy_with_logits",
)
def _cross_entropy(step: Step) -> list[Tensor]:
    is_sparse = step.node.op.startswith("sparse")
    op_type = "Sparse" * is_sparse + "SoftmaxCrossEntropyWithLogits"
    logits, labels = [*step.floats(1), step.indexes(1)] if is_sparse else step.floats(2)
    if logits.shape.rank == 2:
        return list(step.last(op_type, logits, labels).outputs)
    shape, last = step.op("Shape", logits), step.constant([-1])
    outer = step.op("StridedSlice", shape, step.constant([0]), last, step.constant([1]))
    classes = step.op("StridedSlice", shape, last, last, step.constant([1]), end_mask=1)
    rows = step.op("ConcatV2", [last, classes], step.constant(0))
    labels = step.op("Reshape", labels, last if is_sparse else rows)
    loss, backprop = step.op(op_type, step.op("Reshape", logits, rows), labels).op.outputs
    return step.group([step.op("Reshape", loss, outer), step.op("Reshape", backprop, shape)])


def _convolution(step: Step, images: Any, filters: Any) -> tuple[dict[str, Any], list[list[int]]]:
    """A convolution's attrs, and the margins to give its images if SAME would mean others.

    tensor_stream's SAME rounds the output size down, and crops where the stride skips pixels.
    """
    strides = step.node.attr("strides", integers, [1, 1, 1, 1])
    padding = step.node.attr("padding", symbol, "SAME")
    attrs = {"strides": strides, "padding": padding}
    if padding != "SAME" or not len(images) == len(filters) == len(strides) == 4:
        return attrs, []
    axes = list(zip(images[1:3], filters[:2], strides[1:3]))
    if any(None in axis or axis[2] < 1 for axis in axes) or all(
        size % stride == 0 and window >= stride for size, window, stride in axes
    ):
        return attrs, []
    totals = [window - stride - size % stride for size, window, stride in axes]
    margins = [[total // 2, total - total // 2] for total in totals]
    return attrs | {"padding": "VALID"}, [[0, 0], *margins, [0, 0]]


def _with_margins(step: Step, images: Tensor, margins: list[list[int]], sign: int = 1) -> Tensor:
    if not margins:
        return images
    added = [[max(sign * margin, 0) for margin in pair] for pair in margins]
    begin = [max(-sign * before, 0) for before, _ in margins]
    end = [sign * after if sign * after < 0 else 2**31 - 1 for _, after in margins]
    padded = step.op("Pad", images, step.constant(added))
    return step.op("StridedSlice", padded, *map(step.constant, (begin, end, [1] * 4)))


def _sizes(tensor: Tensor) -> list[int | None]:
    return [] if tensor.shape.rank is None else tensor.shape.as_list()


@rule("conv2d")
def _conv2d(step: Step) -> Operation:
    images, filters = step.floats(2)
    attrs, margins = _convolution(step, _sizes(images), _sizes(filters))
    return step.last("Conv2D", _with_margins(step, images, margins), filters, **attrs)


@rule("conv2d_backprop_filter")
def _conv2d_backprop_filter(step: Step) -> Operation:
    images, gradient = step.alike([step[0], step[2]], floating=True)
    shape = step.cast(step[1], dtypes.int32)
    attrs, margins = _convolution(step, _sizes(images), step.known_sizes(1))
    images = _with_margins(step, images, margins)
    return step.last("Conv2DBackpropFilter", images, shape, gradient, **attrs)


@rule("conv2d_backprop_input")
def _conv2d_backprop_input(step: Step) -> Operation:
    filters, gradient = step.alike([step[1], step[2]], floating=True)
    shape = step.cast(step[0], dtypes.int32)
    attrs, margins = _convolution(step, step.known_sizes(0), _sizes(filters))
    if not margins:
        return step.last("Conv2DBackpropInput", shape, filters, gradient, **attrs)
    shape = step.op("AddV2", shape, step.constant(list(map(sum, margins))))
    padded = step.op("Conv2DBackpropInput", shape, filters, gradient, **attrs)
    return step.last("Identity", _with_margins(step, padded, margins, sign=-1))
