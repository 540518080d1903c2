"""Convolutions in one to three dimensions, and their transposes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any

from tensorgraph.builder import build, convert_alike, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.ops import arrays
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.nn.windows import (
    Padding,
    PerAxis,
    channel_axis,
    check_window_fits,
    either,
    has_channels_first,
    padding_attrs,
    per_axis,
    window_output_shape,
    window_rank,
)
from tensorgraph.ops.rules.backprop_kernels import build_like
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.ops.rules.partial_values import spelled_shape
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import shapes
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape, Sizes

# Each convolution, with the ops for the gradients of its input and of its filter.
_TRIPLES = [
    (name, f"{name}BackpropInput{version}", f"{name}BackpropFilter{version}")
    for name, version in (("Conv2D", ""), ("Conv3D", "V2"), ("DepthwiseConv2dNative", ""))
]
_TRIPLE_OF = {op_type: triple for triple in _TRIPLES for op_type in triple}
_FORWARD, _FOR_INPUT, _FOR_FILTER = zip(*_TRIPLES)


def conv2d(
    input: TensorInput,
    filter: TensorInput | None = None,
    strides: PerAxis = None,
    padding: Padding | None = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: PerAxis = None,
    name: str | None = None,
    filters: TensorInput | None = None,
) -> Tensor:
    """Correlate images with a `[height, width, in_channels, out_channels]` filter.

    An input with a multiple of `in_channels` is convolved in groups. `strides` and `dilations` are
    one number, two or four. `padding` is "SAME", "VALID" or a pair of amounts for each dimension.
    """
    attrs = convolution_attrs(strides, padding, data_format or "NHWC", dilations)
    attrs["use_cudnn_on_gpu"] = use_cudnn_on_gpu
    return _convolve("Conv2D", input, either(filter=filter, filters=filters), attrs, name)


def conv3d(
    input: TensorInput,
    filter: TensorInput | None = None,
    strides: PerAxis = None,
    padding: str | None = None,
    data_format: str = "NDHWC",
    dilations: PerAxis = None,
    name: str | None = None,
    filters: TensorInput | None = None,
) -> Tensor:
    """`conv2d` for volumes, with a `[depth, height, width, in_channels, out_channels]` filter."""
    attrs = convolution_attrs(strides, padding, data_format or "NDHWC", dilations)
    return _convolve("Conv3D", input, either(filter=filter, filters=filters), attrs, name)


def conv1d(
    value: TensorInput | None = None,
    filters: TensorInput | None = None,
    stride: PerAxis = None,
    padding: str | None = None,
    use_cudnn_on_gpu: bool | None = None,
    data_format: str | None = None,
    name: str | None = None,
    input: TensorInput | None = None,
    dilations: PerAxis = None,
) -> Tensor:
    """`conv2d` for sequences, with a `[width, in_channels, out_channels]` filter."""
    value = either(value=value, input=input)
    if data_format not in (None, "NWC", "NHWC", "NCW", "NCHW"):
        raise GraphError(f"`data_format` must be 'NWC' or 'NCW', but is {data_format!r}.")
    layout, axis = ("NCHW", -2) if data_format in ("NCW", "NCHW") else ("NHWC", -3)
    steps, gaps = (
        [1, per_axis(numbers, layout.replace("H", ""), what)[axis + 1]]
        for numbers, what in ((stride, "stride"), (dilations, "dilations"))
    )
    with op_scope(name, "conv1d", value, filters) as scope:
        value, filters = convert_alike(value, filters)
        attrs = convolution_attrs(steps, padding, layout, gaps) | {
            "use_cudnn_on_gpu": use_cudnn_on_gpu
        }
        images, filters = arrays.expand_dims(value, axis), arrays.expand_dims(filters, 0)
        return arrays.squeeze(_convolve("Conv2D", images, filters, attrs, scope), [axis])


def atrous_conv2d(
    value: TensorInput, filters: TensorInput, rate: int, padding: Padding, name: str | None = None
) -> Tensor:
    """`conv2d` with a filter whose taps are `rate` apart."""
    attrs = convolution_attrs(1, padding, "NHWC", rate)
    return convolve_dilated("Conv2D", value, filters, attrs, name or "convolution")


def depthwise_conv2d(
    input: TensorInput,
    filter: TensorInput,
    strides: PerAxis,
    padding: Padding,
    rate: PerAxis = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: PerAxis = None,
) -> Tensor:
    """Correlate each channel on its own with a `[height, width, channels, multiplier]` filter.

    With `dilations`, which is also called `rate`, the strides must be 1.
    """
    attrs = convolution_attrs(
        strides, padding, data_format or "NHWC", rate if dilations is None else dilations
    )
    return convolve_dilated("DepthwiseConv2dNative", input, filter, attrs, name or "depthwise")


def separable_conv2d(
    input: TensorInput,
    depthwise_filter: TensorInput,
    pointwise_filter: TensorInput,
    strides: PerAxis,
    padding: Padding,
    rate: PerAxis = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: PerAxis = None,
) -> Tensor:
    """`depthwise_conv2d`, and then a 1 by 1 convolution that mixes the channels."""
    with op_scope(name, "separable_conv2d", input, depthwise_filter, pointwise_filter) as scope:
        layout = data_format or "NHWC"
        depthwise = depthwise_conv2d(
            input, depthwise_filter, strides, padding, rate, None, layout, dilations
        )
        return conv2d(depthwise, pointwise_filter, 1, "VALID", data_format=layout, name=scope)


def conv2d_transpose(
    value: TensorInput | None = None,
    filter: TensorInput | None = None,
    output_shape: TensorInput | None = None,
    strides: PerAxis = None,
    padding: Padding = "SAME",
    data_format: str = "NHWC",
    name: str | None = None,
    input: TensorInput | None = None,
    filters: TensorInput | None = None,
    dilations: PerAxis = None,
) -> Tensor:
    """The transpose of the `conv2d` that takes `output_shape` to the shape of `value`.

    So the filter is `[height, width, out_channels, in_channels]`.
    """
    operands = either(filter=filter, filters=filters), either(value=value, input=input)
    attrs = convolution_attrs(strides, padding, data_format or "NHWC", dilations)
    name = name or "conv2d_transpose"
    return build("Conv2DBackpropInput", output_shape, *operands, name=name, **attrs)


def conv3d_transpose(
    value: TensorInput | None = None,
    filter: TensorInput | None = None,
    output_shape: TensorInput | None = None,
    strides: PerAxis = None,
    padding: str = "SAME",
    data_format: str = "NDHWC",
    name: str | None = None,
    input: TensorInput | None = None,
    filters: TensorInput | None = None,
    dilations: PerAxis = None,
) -> Tensor:
    """`conv2d_transpose` for volumes."""
    operands = either(filter=filter, filters=filters), either(value=value, input=input)
    attrs = convolution_attrs(strides, padding, data_format or "NDHWC", dilations)
    name = name or "conv3d_transpose"
    return build("Conv3DBackpropInputV2", output_shape, *operands, name=name, **attrs)


def convolution_attrs(
    strides: PerAxis, padding: Padding | None, data_format: str, dilations: PerAxis
) -> dict[str, Any]:
    """The attrs that all convolutions have, from any of their spellings."""
    return {
        "strides": per_axis(strides, data_format, "strides"),
        "dilations": per_axis(dilations, data_format, "dilations"),
        "data_format": data_format,
        **padding_attrs(padding, data_format),
    }


def _build_plain(
    op_type: str, input: TensorInput, filter: TensorInput, attrs: dict[str, Any], scope: str
) -> Tensor:
    return check_window_fits(build(op_type, input, filter, name=scope, **attrs))


def _convolve(
    op_type: str,
    input: TensorInput,
    filter: TensorInput,
    attrs: dict[str, Any],
    name: str | None,
    convolve: Callable[..., Tensor] = _build_plain,
) -> Tensor:
    """Build a convolution. Several batch dimensions are flattened into one for `convolve`."""
    with op_scope(name, op_type, input, filter) as scope:
        inner = len(attrs["strides"]) - 1
        if not isinstance(input, TensorLike) or (input.shape.rank or 0) <= inner + 1:
            return convolve(op_type, input, filter, attrs, scope)
        input = input.as_tensor()
        sizes = [dimension(input, axis) for axis in range(len(input.shape))]
        flat = arrays.reshape(input, [-1, *sizes[-inner:]])
        output = convolve(op_type, flat, filter, attrs, scope)
        tail = [dimension(output, axis) for axis in range(-inner, 0)]
        return arrays.reshape(output, sizes[:-inner] + tail)


def convolve_dilated(
    op_type: str, input: TensorInput, filter: TensorInput, attrs: dict[str, Any], name: str
) -> Tensor:
    """Build a convolution that does not leave its dilations to the kernel."""
    return _convolve(op_type, input, filter, attrs, name, _build_dilated)


def _build_dilated(
    op_type: str, input: TensorInput, filter: TensorInput, attrs: dict[str, Any], scope: str
) -> Tensor:
    if set(attrs["dilations"]) == {1}:
        return _build_plain(op_type, input, filter, attrs, scope)
    input, taps = convert_alike(input, filter)
    return dilated(
        lambda x, attrs: _build_plain(op_type, x, taps, attrs, scope),
        input,
        lambda axis: dimension(taps, axis),
        attrs,
    )


def dilated(
    apply: Callable[[TensorInput, dict[str, Any]], Tensor],
    input: TensorInput,
    extent: Callable[[int], int | Tensor],
    attrs: dict[str, Any],
) -> Tensor:
    """Dilate with `SpaceToBatchND` and `BatchToSpaceND`, as some kernels ignore `dilations`.

    `apply` builds the undilated op, and `extent` gives its window's size along a spatial axis.
    """
    rates = attrs.pop("dilations")
    if set(rates) == {1}:
        return apply(input, attrs)
    if set(attrs["strides"]) != {1} or min(rates) < 1:
        raise GraphError(f"Dilations must be positive and need strides of 1, but got {rates}.")
    input, rank = convert_to_tensor(input), len(rates)
    explicit, paddings, crops = attrs.pop("explicit_paddings", [0, 0] * rank), [], []
    first, channels = (2, 1) if attrs["data_format"].startswith("NC") else (1, rank - 1)
    if any(rates[axis] > 1 or any(explicit[2 * axis : 2 * axis + 2]) for axis in (0, channels)):
        raise GraphError("The batch and the channels can be neither dilated nor padded.")
    for axis in range(1, first + rank - 2):
        before, after = explicit[2 * axis : 2 * axis + 2]
        if axis >= first and attrs["padding"] == "SAME":
            overhang = (extent(axis - first) - 1) * rates[axis]
            before, after = overhang // 2, overhang - overhang // 2
        filler = -(dimension(input, axis) + before + after) % rates[axis] if rates[axis] > 1 else 0
        paddings.append([before, after + filler])
        crops.append([0, filler])
    block = rates[1 : first + rank - 2]
    phases = build("SpaceToBatchND", input, block, paddings)
    output = apply(phases, attrs | {"padding": "VALID"})
    return build("BatchToSpaceND", output, block, crops)


def conv_output_shape(node: Node, input: Sizes, filter: Sizes) -> Sizes:
    """The shape of a convolution under the node's attrs, depthwise if its op's name says so."""
    channels, (depth, count) = input[1 if has_channels_first(node.attrs) else -1], filter[-2:]
    if "Depthwise" in node.type:
        count *= shapes.merge_dims(depth, channels, "the filter's and the input's channels")
    elif channels != depth and isinstance(channels, int) and isinstance(depth, int):
        groups = channels // depth if depth else 0
        if not groups or channels % depth or (isinstance(count, int) and count % groups):
            raise ShapeError(
                f"the input has {channels} channels, but the filter takes {depth} and gives "
                f"{count}, which does not make equal groups either"
            )
    return window_output_shape(node.attrs, input, filter[:-2], count)


@shape_rule(
    *_FORWARD,
    """_FusedConv3D _FusedDepthwiseConv2dNative _FusedQuantizedConv2D
    _FusedQuantizedDepthwiseConv2D""",
)
def _convolution(node: Node) -> Shape:
    rank = window_rank(node.type)
    if len(node.inputs) < 2:
        raise ShapeError("a convolution needs an input and a filter")
    return conv_output_shape(node, node.inputs[0].with_rank(rank), node.inputs[1].with_rank(rank))


@shape_rule("_FusedConv2D")
def _fused_convolution(node: Node) -> Shape:
    input, filter = node.inputs[:2]
    if node.attrs["data_format"] == b"NCHW_VECT_C":
        *shape, lanes = input.with_rank(5)
        count, _, *window, _ = filter.with_rank(5)
        if lanes == 0:
            raise ShapeError("the last dimension of an NCHW_VECT_C input must not be empty")
        return (*window_output_shape(node.attrs, tuple(shape), window, count // lanes), lanes)
    sizes = filter.with_rank(4)
    if node.attrs["filter_format"] == b"OIHW":
        sizes = (*sizes[2:], sizes[1], sizes[0])
    return conv_output_shape(node, input.with_rank(4), sizes)


@shape_rule("Conv")
def _nd_convolution(node: Node) -> Shape:
    input, filter = node.inputs
    rank, batch_rank = len(node.attrs["strides"]), node.attrs["batch_dims"]
    if rank < 2 or batch_rank < 0:
        raise ShapeError("`strides` needs two entries or more, and `batch_dims` cannot be negative")
    shape = input.with_rank(batch_rank + rank - 1)
    output = conv_output_shape(node, (1, *shape[batch_rank:]), filter.with_rank(rank))
    return shape[:batch_rank] + output[1:]


@shape_rule("FusedPadConv2D FusedResizeAndPadConv2D")
def _padded_convolution(node: Node) -> Shape:
    input, *resized, paddings, filter = node.inputs
    shape, amounts = input.with_rank(4), paddings.entries()
    if resized:
        shape = (shape[0], *spelled_shape(resized[0], 2), shape[3])
    shapes.merge(paddings.shape, (4, 2))
    # The kernel pads neither the batch nor the channels.
    sizes = shapes.of_rank(2) if amounts is None else amounts[1:3].sum(1) + shape[1:3]
    return conv_output_shape(node, (shape[0], *sizes, shape[3]), filter.with_rank(4))


@shape_rule(*_FOR_INPUT)
def _transposed_convolution(node: Node) -> Shape:
    sizes, filter, gradient = node.inputs
    rank = window_rank(node.type)
    window, output = filter.with_rank(rank), gradient.with_rank(rank)
    if node.type == "Conv2DBackpropInput" and sizes.shape == (2,):
        area, depth = spelled_shape(sizes, 2), window[2]
        rest = (depth, *area) if has_channels_first(node.attrs) else (*area, depth)
        shape = (output[0], *rest)
    else:
        shape = spelled_shape(sizes, rank)
    forward = conv_output_shape(node, shape, window)
    if not shapes.compatible(forward, output):
        raise ShapeError(
            f"convolving the result's shape {shapes.format_shape(shape)} must give the shape "
            f"{shapes.format_shape(output)}, but gives {shapes.format_shape(forward)}"
        )
    return (shapes.merge_dims(shape[0], output[0]), *shape[1:])


@shape_rule(*_FOR_FILTER)
def _filter_gradient(node: Node) -> Shape:
    return spelled_shape(node.inputs[1], window_rank(node.type))


signatures(
    {
        "[a, b, c, d] -> [a, b, c, d]": "Conv2DBackpropInputV2",
        "[*], [a, b, c, d] -> [a, b, c, d]": "Conv2DBackpropFilterV2",
        "[a, b, c, d, e] -> [a, b, c, d, e]": "Conv3DBackpropInput",
        "[*], [a, b, c, d, e] -> [a, b, c, d, e]": "Conv3DBackpropFilter",
    }
)


def _step_fault(attrs: Mapping[str, Any], inputs: Sequence[Fact]) -> str | None:
    for name in "strides", "dilations":
        steps = list(attrs.get(name, ()))
        if len(steps) > 1 and (steps[0], steps[channel_axis(attrs, len(steps))]) != (1, 1):
            return f"its attr {name!r} must be 1 for the batch and the channels, but is {steps}"
    return None


op_traits(*_TRIPLE_OF, kernel_fault=_step_fault)
op_traits("Conv2D DepthwiseConv2dNative", input_ranks={"input": 4})
# Each output element takes a multiplication and an addition for each filter tap that reaches it.
op_traits(
    "Conv2D Conv3D QuantizedConv2D _FusedConv2D",
    flops=lambda node: 2 * prod(node.outputs[0]) * prod(node.inputs[1][:-1]),
)
op_traits(
    "DepthwiseConv2dNative", flops=lambda node: 2 * prod(node.outputs[0]) * prod(node.inputs[1][:2])
)
op_traits(
    "Conv2DBackpropInput Conv3DBackpropInputV2",
    flops=lambda node: 2 * prod(node.inputs[2]) * prod(node.inputs[1][:-1]),
)


@gradient_rule(*_TRIPLE_OF)
def _convolution_gradient(op: Operation, gradient: Tensor) -> Gradients:
    """The three ops are the partial derivatives of one trilinear form in input, filter, output."""
    forward, for_input, for_filter = _TRIPLE_OF[op.type]
    input = gradient if op.type == for_input else op.inputs[0]
    filter = gradient if op.type == for_filter else op.inputs[1]
    output = gradient if op.type == forward else op.inputs[2]
    gradients: list[Tensor | None] = [None, None]
    if op.type != for_input:
        (gradients[0],) = build_like(op, for_input, arrays.shape(input), filter, output)
    if op.type != for_filter:
        (gradients[1],) = build_like(op, for_filter, input, arrays.shape(filter), output)
    if op.type != forward:
        gradients += build_like(op, forward, input, filter)
    return gradients
