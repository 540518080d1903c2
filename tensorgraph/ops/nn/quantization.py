"""Quantized ops, and the fake quantization with which models are trained for them."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Sequence

from tensorgraph.errors import FormatError, ShapeError
from tensorgraph.graph import Operation, Tensor
from tensorgraph.ops.nn.convolution import conv_output_shape
from tensorgraph.ops.nn.windows import window_output_size
from tensorgraph.ops.rules.backprop_kernels import build_like
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, identity_gradient, no_gradient
from tensorgraph.ops.rules.shape_tables import like_first_input, signatures
from tensorgraph.proto import wire
from tensorgraph.registry.rules import SHAPE_RULES, Inferred, Node, shape_rule
from tensorgraph.registry.traits import at_least, op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dims import Size
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape

_STRAIGHT_THROUGH = "QuantizeAndDequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3"
_ELEMENTWISE = """QuantizeDownAndShrinkRange Requantize RequantizePerChannel QuantizedRelu
    QuantizedRelu6 QuantizedReluX"""
_CONVOLUTIONS = """QuantizedConv2D QuantizedConv2DAndRelu QuantizedConv2DAndReluAndRequantize
    QuantizedConv2DAndRequantize QuantizedConv2DPerChannel QuantizedConv2DWithBias
    QuantizedConv2DWithBiasAndRelu QuantizedConv2DWithBiasAndReluAndRequantize
    QuantizedConv2DWithBiasAndRequantize QuantizedConv2DWithBiasSignedSumAndReluAndRequantize
    QuantizedConv2DWithBiasSumAndRelu QuantizedConv2DWithBiasSumAndReluAndRequantize"""
_DEPTHWISE = """QuantizedDepthwiseConv2D QuantizedDepthwiseConv2DWithBias
    QuantizedDepthwiseConv2DWithBiasAndRelu QuantizedDepthwiseConv2DWithBiasAndReluAndRequantize"""
_UNIFORM_CONVOLUTIONS = "UniformQuantizedConvolution UniformQuantizedConvolutionHybrid"
_MATMULS = """QuantizedMatMul QuantizedMatMulWithBias QuantizedMatMulWithBiasAndDequantize
    QuantizedMatMulWithBiasAndRelu QuantizedMatMulWithBiasAndReluAndRequantize
    QuantizedMatMulWithBiasAndRequantize"""
# The float op whose shape each of these has, and how many inputs come before the ranges.
_FLOAT_OPS = {
    "QuantizedAdd": ("AddV2", 2),
    "QuantizedMul": ("Mul", 2),
    "QuantizedBiasAdd": ("BiasAddV1", 2),
    "QuantizedAvgPool": ("AvgPool", 1),
    "QuantizedMaxPool": ("MaxPool", 1),
    "_QuantizedMaxPool3D": ("MaxPool3D", 1),
    "QuantizedReshape": ("Reshape", 2),
    "QuantizedResizeBilinear": ("ResizeBilinear", 2),
    "QuantizedConcat": ("Concat", 1),
    "QuantizedConcatV2": ("ConcatV2", 1),
    **dict.fromkeys(_MATMULS.split(), ("MatMul", 2)),
}

shape_rule(
    _STRAIGHT_THROUGH,
    """QuantizeAndDequantizeV4 Dequantize FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars
    UniformQuantize UniformDequantize UniformRequantize UniformQuantizedClipByValue""",
)(like_first_input)
signatures(
    {
        "[*s] -> [*s], [], []": _ELEMENTWISE,
        "[b, h, w, c] -> [b, h, w, c], [], []": "QuantizedInstanceNorm",
        "[b, h, w, c], [*], [*], [c] -> [b, h, w, c], [], []": (
            "QuantizedBatchNormWithGlobalNormalization"
        ),
        "-> [], []": "RequantizationRange RequantizationRangePerChannel",
        "[*s], [*s] -> [*s]": "FakeQuantWithMinMaxArgsGradient",
        "[*s], [*s] -> [*s], [], []": "FakeQuantWithMinMaxVarsGradient",
        "[*s, c], [c], [c] -> [*s, c]": "FakeQuantWithMinMaxVarsPerChannel",
        "[*s, c], [*s, c], [c], [c] -> [*s, c], [c], [c]": (
            "FakeQuantWithMinMaxVarsPerChannelGradient"
        ),
        "[m, k], [k, n] -> [m, n]": "UniformQuantizedDot UniformQuantizedDotHybrid",
    }
)
no_gradient(
    _ELEMENTWISE,
    _CONVOLUTIONS,
    _DEPTHWISE,
    *_FLOAT_OPS,
    """QuantizeV2 Dequantize RequantizationRange RequantizationRangePerChannel
    QuantizedInstanceNorm QuantizedBatchNormWithGlobalNormalization UniformQuantize
    UniformDequantize UniformRequantize UniformQuantizedAdd UniformQuantizedClipByValue
    UniformQuantizedDot UniformQuantizedConvolution""",
)
op_traits(
    _CONVOLUTIONS,
    _MATMULS,
    input_ranks={
        "min_input max_input min_a max_a min_b max_b min_freezed_output max_freezed_output": 0,
        "min_filter max_filter": range(2),
        "bias": 1,
    },
)
op_traits("QuantizedConv2D QuantizedConv2DAndRequantize", input_ranks={"min_filter max_filter": 0})
op_traits(
    _ELEMENTWISE,
    """RequantizationRange QuantizedAdd QuantizedBiasAdd QuantizedAvgPool QuantizedMaxPool
    QuantizedReshape QuantizedResizeBilinear QuantizedConcat QuantizedConcatV2 QuantizedInstanceNorm
    QuantizedBatchNormWithGlobalNormalization FakeQuantWithMinMaxVars
    FakeQuantWithMinMaxVarsGradient""",
    input_ranks={
        "min max input_min input_max input_mins input_maxes x_min x_max min_input max_input": 0,
        "min_x max_x min_y max_y min_bias max_bias min_features max_features max_value": 0,
        "requested_output_min requested_output_max axis concat_dim": 0,
        "shape v beta gamma": 1,
        "values": at_least(1),
    },
)
op_traits(
    "RequantizePerChannel RequantizationRangePerChannel", input_ranks={"input_min input_max": 1}
)
op_traits("QuantizeAndDequantizeV3", input_ranks={"num_bits": 0})
op_traits(_UNIFORM_CONVOLUTIONS, input_ranks={"lhs rhs": at_least(2)})
op_traits(
    _UNIFORM_CONVOLUTIONS,
    "UniformQuantizedDot UniformQuantizedDotHybrid",
    input_ranks={
        "lhs_scales lhs_zero_points": 0,
        "rhs_scales rhs_zero_points output_scales output_zero_points": range(2),
    },
)


def _range_shape(node: Node, values: Fact, bounds: Sequence[Fact]) -> Shape:
    """There is one range in all, or one for each slice along the node's `axis`."""
    axis = node.attrs["axis"]
    if axis == -1:
        return ()
    return shapes.merge((values.dim(axis),), *(bound.shape for bound in bounds))


@shape_rule("QuantizeV2")
def _quantize(node: Node) -> Inferred:
    values, *bounds = node.inputs
    return [values.shape, *[_range_shape(node, values, bounds)] * 2]


@shape_rule("QuantizeAndDequantizeV4Grad")
def _quantize_and_dequantize_grad(node: Node) -> Inferred:
    gradient, values, *bounds = node.inputs
    return [shapes.merge(values.shape, gradient.shape), *[_range_shape(node, values, bounds)] * 2]


@shape_rule(*_FLOAT_OPS)
def _like_float_op(node: Node) -> Inferred:
    float_node = copy.copy(node)
    float_node.type, count = _FLOAT_OPS[node.type]
    float_node.inputs = node.inputs[: count + node.attrs.get("N", 0)]
    result = SHAPE_RULES[float_node.type](float_node)
    result = result[0] if isinstance(result, list) else result
    return [result.shape if isinstance(result, Fact) else result, (), ()]


@shape_rule(_CONVOLUTIONS, _DEPTHWISE)
def _quantized_convolution(node: Node) -> Inferred:
    shape = conv_output_shape(node, node.inputs[0].with_rank(4), node.inputs[1].with_rank(4))
    # A 32-bit result has a range for each channel if the filter has; the plain op's never does.
    follows_filter = node.dtypes[0] is dtypes.qint32 and node.type != "QuantizedConv2D"
    return [shape, *[node.input("min_filter").shape if follows_filter else ()] * 2]


@shape_rule("UniformQuantizedAdd")
def _uniform_add(node: Node) -> Shape:
    return shapes.broadcast(node.inputs[0].shape, node.inputs[1].shape)


@shape_rule(_UNIFORM_CONVOLUTIONS)
def _uniform_convolution(node: Node) -> Shape:
    attrs, rank = node.attrs, node.inputs[0].rank or node.inputs[1].rank
    if rank is None:
        return None
    if rank < 2:
        raise ShapeError(f"the input and the filter must have rank 2 or more, not {rank}")
    source, kernel, target = _dimension_numbers(attrs["dimension_numbers"], rank)
    input, filter = (fact.with_rank(rank) for fact in node.inputs[:2])
    strides, input_dilations, dilations = (
        attrs[name] or (1,) * rank for name in ("window_strides", "lhs_dilation", "rhs_dilation")
    )
    if min(map(len, (strides, input_dilations, dilations))) < rank - 2:
        raise ShapeError(f"the strides and dilations must have {rank - 2} entries each")
    if attrs["batch_group_count"] < 1:
        raise ShapeError("`batch_group_count` must be positive")
    amounts = attrs["explicit_padding"] if attrs["padding"] == b"EXPLICIT" else ()
    sizes: list[Size] = [input[source[0]] // attrs["batch_group_count"], filter[kernel[1]]]
    for index, (axis, kernel_axis) in enumerate(zip(source[2:], kernel[2:])):
        size = (input[axis] - 1) * input_dilations[index] + 1 if input[axis] != 0 else 0
        size += sum(amounts[2 * index : 2 * index + 2])
        is_same = attrs["padding"] == b"SAME"
        sizes.append(
            window_output_size(size, filter[kernel_axis], strides[index], dilations[index], is_same)
        )
    return tuple(sizes[target.index(axis)] for axis in range(rank))


def _dimension_numbers(message: bytes, rank: int) -> list[list[int]]:
    """For input, kernel and output: the two non-spatial axes, then the spatial ones."""
    if not message:
        return [list(range(rank)), [1, 0, *range(2, rank)], list(range(rank))]
    # Fields 1 to 9 are these three parts of each of the three; one that is left out is 0.
    parts: dict[int, list[int]] = defaultdict(list)
    try:
        for number, _, _, position, end in wire.fields(message):
            while position < end:
                axis, position = wire.read_varint(message, position)
                parts[number].append(axis)
    except FormatError as error:
        raise ShapeError(f"`dimension_numbers` cannot be read: {error}") from None
    orders = [[*(parts[n] or [0]), *(parts[n + 1] or [0]), *parts[n + 2]] for n in (1, 4, 7)]
    if any(sorted(order) != list(range(rank)) for order in orders):
        raise ShapeError(f"`dimension_numbers` must name each of {rank} axes once, not {orders}")
    return orders


identity_gradient(_STRAIGHT_THROUGH)


@gradient_rule("QuantizeAndDequantizeV4")
def _quantize_and_dequantize_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build_like(op, "QuantizeAndDequantizeV4Grad", gradient, *op.inputs)


op_traits("FakeQuantWithMinMaxArgs", elementwise=True)


@gradient_rule("FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel")
def _fake_quant_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build_like(op, f"{op.type}Gradient", gradient, *op.inputs)
