"""Translations of tensor_stream's math and neural-network ops."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from tensorgraph.formats.plain.checks import boolean, integer
from tensorgraph.formats.tensor_stream.context import NodeContext, rule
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
_FLOAT_OPS = {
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
def _elementwise(ctx: NodeContext) -> Operation:
    return ctx.finish(_ELEMENTWISE[ctx.node.op], *ctx.promote(ctx.tensors()))


@rule(*_FLOAT_OPS)
def _float_op(ctx: NodeContext) -> Operation:
    return ctx.finish(_FLOAT_OPS[ctx.node.op], *ctx.floats(1))


@rule(*_BY_DTYPE)
def _by_dtype(ctx: NodeContext) -> Operation:
    first, *others = ctx.promote(ctx.tensors())
    return ctx.finish(_BY_DTYPE[ctx.node.op][not first.dtype.is_floating], first, *others)


@rule("round")
def _round(ctx: NodeContext) -> Operation:
    """Ruby rounds halves away from zero, and TensorFlow to the even number."""
    x = ctx[0]
    if not x.dtype.is_floating:
        return ctx.finish("Identity", x)
    even, half = ctx.op("Round", x), ctx.constant(0.5, x.dtype)
    is_tie = ctx.op("Equal", ctx.op("Abs", ctx.op("Sub", x, even)), half)
    away = ctx.op("AddV2", x, ctx.op("Mul", ctx.op("Sign", x), half))
    return ctx.finish("SelectV2", is_tie, away, even)


@rule("add_n")
def _add_n(ctx: NodeContext) -> Operation:
    terms = ctx.promote(ctx.tensors())
    shape = terms[0].shape
    if len(terms) == 1 or (shape.is_fully_defined() and all(t.shape == shape for t in terms)):
        return ctx.finish("AddN", terms)
    # Unlike AddN, this broadcasts.
    return ctx.finish("AddV2", reduce(partial(ctx.op, "AddV2"), terms[:-1]), terms[-1])


@rule("cast")
def _cast(ctx: NodeContext) -> Operation:
    return ctx.finish("Cast", ctx[0], DstT=ctx.node.dtype or ctx[0].dtype)


@rule("mat_mul")
def _mat_mul(ctx: NodeContext) -> Operation:
    flags = {name: ctx.node.attr(name, boolean, False) for name in ("transpose_a", "transpose_b")}
    return ctx.finish("MatMul", *ctx.promote(ctx.tensors()), **flags)


@rule("sum", "mean", "prod")
def _reduction(ctx: NodeContext) -> Operation:
    axes = ctx.indexes(1) if ctx.has(1) else ctx.all_axes(ctx[0])
    keep_dims = ctx.node.attr("keepdims", boolean, False)
    return ctx.finish(ctx.node.op.capitalize(), ctx[0], axes, keep_dims=keep_dims)


@rule("cumprod")
def _cumprod(ctx: NodeContext) -> Operation:
    axis = ctx.indexes(1) if ctx.has(1) else ctx.constant(ctx.node.attr("axis", integer, 0))
    flags = {name: ctx.node.attr(name, boolean, False) for name in ("exclusive", "reverse")}
    return ctx.finish("Cumprod", ctx[0], axis, **flags)


@rule("argmax", "arg_max", "argmin", "arg_min")
def _arg_extreme(ctx: NodeContext) -> Operation:
    op_type = "ArgMax" if ctx.node.op.endswith("max") else "ArgMin"
    axis = ctx.indexes(1) if ctx.has(1) else ctx.constant(0)
    wanted = ctx.node.attr("output_type", read_dtype) or dtypes.int32
    if wanted in (dtypes.int32, dtypes.int64):
        return ctx.finish(op_type, ctx[0], axis, output_type=wanted)
    return ctx.finish("Cast", ctx.op(op_type, ctx[0], axis), DstT=wanted)


@rule("top_k")
def _top_k(ctx: NodeContext) -> list[Tensor]:
    k = ctx.cast(ctx[1], dtypes.int32) if ctx.has(1) else ctx.constant(1)
    if ctx.node.attr("sorted", boolean, True):
        return list(ctx.finish("TopKV2", ctx[0], k).outputs)
    # "Unsorted" results come in ascending order.
    results = ctx.op("TopKV2", ctx[0], k).op.outputs
    return ctx.group([ctx.op("ReverseV2", item, ctx.constant([-1])) for item in results])


# These three take the op's input where TensorFlow's of the same name take its output.


@rule("tanh_grad")
def _tanh_grad(ctx: NodeContext) -> Operation:
    y = ctx.op("Tanh", *ctx.floats(1))
    return ctx.finish("Sub", ctx.constant(1, y.dtype), ctx.op("Square", y))


@rule("sigmoid_grad")
def _sigmoid_grad(ctx: NodeContext) -> Operation:
    x, gradient = ctx.floats(2)
    y = ctx.op("Sigmoid", x)
    return ctx.finish("Mul", ctx.op("SigmoidGrad", y, ctx.op("OnesLike", y)), gradient)


@rule("softmax_grad")
def _softmax_grad(ctx: NodeContext) -> Operation:
    x, gradient = ctx.floats(2)
    y = ctx.op("Softmax", x)
    mean = ctx.op("Sum", ctx.op("Mul", gradient, y), ctx.constant(-1), keep_dims=True)
    return ctx.finish("Mul", ctx.op("Sub", gradient, mean), y)


@rule("rsqrt_grad")
def _rsqrt_grad(ctx: NodeContext) -> Operation:
    """tensor_stream's result has the opposite sign of the derivative, and this keeps it."""
    y, gradient = ctx.floats(2)
    slope = ctx.op("RsqrtGrad", y, ctx.op("OnesLike", y))
    return ctx.finish("Mul", ctx.op("Neg", slope), gradient)


@rule(
    "softmax_cross_entropy_with_logits",
    "softmax_cross_entropy_with_logits_v2",
    "sparse_softmax_cross_entropy_with_logits",
)
def _cross_entropy(ctx: NodeContext) -> list[Tensor]:
    is_sparse = ctx.node.op.startswith("sparse")
    op_type = "Sparse" * is_sparse + "SoftmaxCrossEntropyWithLogits"
    logits, labels = [*ctx.floats(1), ctx.indexes(1)] if is_sparse else ctx.floats(2)
    if logits.shape.rank == 2:
        return list(ctx.finish(op_type, logits, labels).outputs)
    shape, last = ctx.op("Shape", logits), ctx.constant([-1])
    outer = ctx.op("StridedSlice", shape, ctx.constant([0]), last, ctx.constant([1]))
    classes = ctx.op("StridedSlice", shape, last, last, ctx.constant([1]), end_mask=1)
    rows = ctx.op("ConcatV2", [last, classes], ctx.constant(0))
    labels = ctx.op("Reshape", labels, last if is_sparse else rows)
    loss, backprop = ctx.op(op_type, ctx.op("Reshape", logits, rows), labels).op.outputs
    return ctx.group([ctx.op("Reshape", loss, outer), ctx.op("Reshape", backprop, shape)])


def _convolution(
    ctx: NodeContext, images: Sequence[int | None], filters: Sequence[int | None]
) -> tuple[dict[str, Any], list[list[int]]]:
    """A convolution's attrs, and explicit paddings where TensorFlow's SAME would pad differently.

    tensor_stream's SAME rounds the output size down, and crops where the stride skips pixels.
    """
    strides = ctx.node.attr("strides", integers, [1, 1, 1, 1])
    padding = ctx.node.attr("padding", symbol, "SAME")
    attrs = {"strides": strides, "padding": padding}
    if padding != "SAME" or not len(images) == len(filters) == len(strides) == 4:
        return attrs, []
    # An unknown size counts as -1.
    sizes, windows = ([-1 if n is None else n for n in dims] for dims in (images[1:3], filters[:2]))
    axes = list(zip(sizes, windows, strides[1:3]))
    if any(min(size, window) < 0 or stride < 1 for size, window, stride in axes) or all(
        size % stride == 0 and window >= stride for size, window, stride in axes
    ):
        return attrs, []
    totals = [window - stride - size % stride for size, window, stride in axes]
    paddings = [[total // 2, total - total // 2] for total in totals]
    return attrs | {"padding": "VALID"}, [[0, 0], *paddings, [0, 0]]


def _padded(ctx: NodeContext, images: Tensor, paddings: list[list[int]], sign: int = 1) -> Tensor:
    if not paddings:
        return images
    added = [[max(sign * pad, 0) for pad in pair] for pair in paddings]
    begin = [max(-sign * before, 0) for before, _ in paddings]
    end = [sign * after if sign * after < 0 else 2**31 - 1 for _, after in paddings]
    padded = ctx.op("Pad", images, ctx.constant(added))
    return ctx.op("StridedSlice", padded, *map(ctx.constant, (begin, end, [1] * 4)))


def _sizes(tensor: Tensor) -> list[int | None]:
    return [] if tensor.shape.rank is None else tensor.shape.as_list()


@rule("conv2d")
def _conv2d(ctx: NodeContext) -> Operation:
    images, filters = ctx.floats(2)
    attrs, paddings = _convolution(ctx, _sizes(images), _sizes(filters))
    return ctx.finish("Conv2D", _padded(ctx, images, paddings), filters, **attrs)


@rule("conv2d_backprop_filter")
def _conv2d_backprop_filter(ctx: NodeContext) -> Operation:
    images, gradient = ctx.promote([ctx[0], ctx[2]], floating=True)
    shape = ctx.cast(ctx[1], dtypes.int32)
    attrs, paddings = _convolution(ctx, _sizes(images), ctx.static_sizes(1))
    images = _padded(ctx, images, paddings)
    return ctx.finish("Conv2DBackpropFilter", images, shape, gradient, **attrs)


@rule("conv2d_backprop_input")
def _conv2d_backprop_input(ctx: NodeContext) -> Operation:
    filters, gradient = ctx.promote([ctx[1], ctx[2]], floating=True)
    shape = ctx.cast(ctx[0], dtypes.int32)
    attrs, paddings = _convolution(ctx, ctx.static_sizes(0), _sizes(filters))
    if not paddings:
        return ctx.finish("Conv2DBackpropInput", shape, filters, gradient, **attrs)
    shape = ctx.op("AddV2", shape, ctx.constant(list(map(sum, paddings))))
    padded = ctx.op("Conv2DBackpropInput", shape, filters, gradient, **attrs)
    return ctx.finish("Identity", _padded(ctx, padded, paddings, sign=-1))
