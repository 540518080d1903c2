"""Convolutions and pooling for any number of spatial dimensions, and their relatives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from tensorgraph.builder import build, build_all, convert_alike, convert_to_tensor
from tensorgraph.builder.scopes import control_dependencies, op_scope
from tensorgraph.debugging import assert_equal
from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.math.elementwise import named
from tensorgraph.ops.nn import convolution as convolutions
from tensorgraph.ops.nn import pooling
from tensorgraph.ops.nn.convolution import convolution_attrs, dilated
from tensorgraph.ops.nn.windows import Padding, PerAxis, either, per_axis
from tensorgraph.values.dtypes import DTypeLike

_LAYOUTS = {3: ("NWC", "NCW"), 4: ("NHWC", "NCHW"), 5: ("NDHWC", "NCDHW")}


class MaxPoolWithArgmax(NamedTuple):
    """The result of `max_pool_with_argmax`."""

    output: Tensor
    argmax: Tensor


def _layout(data_format: str | None, *ranks: int | None) -> str:
    """The data format for the first of `ranks` that is known, with channels last by default."""
    rank = next((rank for rank in ranks if rank is not None), len(data_format or ""))
    if rank not in _LAYOUTS:
        raise ShapeError("The input must be known to have a batch, channels and 1 to 3 other axes.")
    if rank == 3 and data_format in _LAYOUTS[4]:
        data_format = data_format.replace("H", "")
    if data_format not in (None, *_LAYOUTS[rank]):
        raise GraphError(f"`data_format` must be one of {_LAYOUTS[rank]}, but is {data_format!r}.")
    return data_format or _LAYOUTS[rank][0]


def _as_image(layout: str) -> tuple[str, int]:
    """The data format of a sequence as an image of one row, and the axis of that row."""
    return layout.replace("W", "HW"), layout.index("W")


def _with_row(numbers: PerAxis, layout: str, what: str) -> list[int]:
    return [int(n) for n in np.insert(per_axis(numbers, layout, what), layout.index("W"), 1)]


def convolution(
    input: TensorInput,
    filter: TensorInput | None = None,
    padding: Padding = "VALID",
    strides: PerAxis = None,
    dilation_rate: PerAxis = None,
    name: str | None = None,
    data_format: str | None = None,
    filters: TensorInput | None = None,
    dilations: PerAxis = None,
) -> Tensor:
    """`conv1d`, `conv2d` or `conv3d`, by the rank of the filter. Dilations need strides of 1."""
    rates = dilation_rate if dilations is None else dilations
    with op_scope(name, "convolution", input, filter, filters) as scope:
        x, kernel = convert_alike(input, either(filter=filter, filters=filters))
        layout = _layout(data_format, kernel.shape.rank, x.shape.rank)
        if len(layout) > 3:
            attrs = convolution_attrs(strides, padding, layout, rates)
            return convolutions.convolve_dilated(f"Conv{len(layout) - 2}D", x, kernel, attrs, scope)
        steps, gaps = _with_row(strides, layout, "strides"), _with_row(rates, layout, "dilations")
        layout, axis = _as_image(layout)
        x, kernel = arrays.expand_dims(x, axis - 4), arrays.expand_dims(kernel, 0)
        images = convolution(x, kernel, padding, steps, gaps, scope, layout)
        return arrays.squeeze(images, [axis - 4])


def conv1d_transpose(
    input: TensorInput,
    filters: TensorInput,
    output_shape: TensorInput,
    strides: PerAxis,
    padding: str = "SAME",
    data_format: str = "NWC",
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """`conv2d_transpose` for sequences, with a `[width, out_channels, in_channels]` filter."""
    layout = _layout(data_format, 3)
    steps, gaps = _with_row(strides, layout, "strides"), _with_row(dilations, layout, "dilations")
    layout, axis = _as_image(layout)
    with op_scope(name, "conv1d_transpose", input, filters, output_shape) as scope:
        x, kernel = convert_alike(input, filters)
        x, kernel = arrays.expand_dims(x, axis), arrays.expand_dims(kernel, 0)
        sizes = convert_to_tensor(output_shape)
        sizes = arrays.concat([sizes[:axis], [1], sizes[axis:]], 0)
        images = convolutions.conv2d_transpose(
            x, kernel, sizes, steps, padding, layout, scope, dilations=gaps
        )
        return arrays.squeeze(images, [axis])


def conv_transpose(
    input: TensorInput,
    filters: TensorInput,
    output_shape: TensorInput,
    strides: PerAxis,
    padding: str = "SAME",
    data_format: str | None = None,
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """The transposed convolution in 1 to 3 dimensions, by the length of `output_shape`."""
    with op_scope(name, "conv_transpose", input, filters, output_shape) as scope:
        sizes = convert_to_tensor(output_shape)
        layout = _layout(data_format, sizes.shape.num_elements())
        transposes: dict[int, Callable[..., Tensor]] = {
            3: conv1d_transpose,
            4: convolutions.conv2d_transpose,
            5: convolutions.conv3d_transpose,
        }
        return transposes[len(layout)](
            input, filters, sizes, strides, padding, layout, dilations=dilations, name=scope
        )


def atrous_conv2d_transpose(
    value: TensorInput,
    filters: TensorInput,
    output_shape: TensorInput,
    rate: int,
    padding: str,
    name: str | None = None,
) -> Tensor:
    """The transpose of the `atrous_conv2d` that takes `output_shape` to the shape of `value`."""
    if padding not in ("SAME", "VALID"):
        raise GraphError(f"`padding` must be 'SAME' or 'VALID', but got {padding!r}.")
    with op_scope(name, "atrous_conv2d_transpose", value, filters, output_shape):
        # With strides of 1, this is the convolution with the mirrored filter and padding.
        x, kernel = convert_alike(value, filters)
        spans = [(dimension(kernel, axis) - 1) * rate for axis in (0, 1)]
        amounts = [[n, n] if padding == "VALID" else [n - n // 2, n // 2] for n in spans]
        mirrored = arrays.transpose(arrays.reverse(kernel, [0, 1]), [0, 1, 3, 2])
        y = convolutions.atrous_conv2d(
            arrays.pad(x, [[0, 0], *amounts, [0, 0]]), mirrored, rate, "VALID"
        )
        with control_dependencies(
            [assert_equal(arrays.shape(y), output_shape, message="Wrong `output_shape`")]
        ):
            return arrays.reshape(y, output_shape)


def conv2d_backprop_input(
    input_sizes: TensorInput,
    filter: TensorInput,
    out_backprop: TensorInput,
    strides: PerAxis,
    padding: Padding,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """The gradient of `conv2d` with respect to its input."""
    attrs = convolution_attrs(strides, padding, data_format, dilations)
    operands = input_sizes, filter, out_backprop
    return build(
        "Conv2DBackpropInput", *operands, use_cudnn_on_gpu=use_cudnn_on_gpu, name=name, **attrs
    )


def conv2d_backprop_filter(
    input: TensorInput,
    filter_sizes: TensorInput,
    out_backprop: TensorInput,
    strides: PerAxis,
    padding: Padding,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """The gradient of `conv2d` with respect to its filter."""
    attrs = convolution_attrs(strides, padding, data_format, dilations)
    operands = input, filter_sizes, out_backprop
    return build(
        "Conv2DBackpropFilter", *operands, use_cudnn_on_gpu=use_cudnn_on_gpu, name=name, **attrs
    )


def depthwise_conv2d_native(
    input: TensorInput,
    filter: TensorInput,
    strides: PerAxis,
    padding: Padding,
    data_format: str = "NHWC",
    dilations: PerAxis = None,
    name: str | None = None,
) -> Tensor:
    """`depthwise_conv2d`, with its arguments in the order of the op's."""
    name = name or "DepthwiseConv2dNative"
    return convolutions.depthwise_conv2d(
        input, filter, strides, padding, dilations, name, data_format
    )


class _Pooling(Protocol):
    def __call__(
        self,
        input: TensorInput,
        ksize: PerAxis,
        strides: PerAxis,
        padding: Padding,
        data_format: str | None = None,
        name: str | None = None,
    ) -> Tensor: ...


def _pooling(public_name: str, kind: str, rank: int | None, what: str) -> _Pooling:
    def function(
        input: TensorInput,
        ksize: PerAxis,
        strides: PerAxis,
        padding: Padding,
        data_format: str | None = None,
        name: str | None = None,
    ) -> Tensor:
        with op_scope(name, f"{kind}Pool", input) as scope:
            x = convert_to_tensor(input)
            return _pool(
                kind, x, ksize, strides, padding, _layout(data_format, rank, x.shape.rank), scope
            )

    return named(function, public_name, f"`{kind.lower()}_pool` for {what}.", __name__)


def _pool(
    kind: str, x: Tensor, ksize: PerAxis, strides: PerAxis, padding: Padding, layout: str, name: str
) -> Tensor:
    if len(layout) > 3:
        op_type = f"{kind}Pool3D" if len(layout) == 5 else f"{kind}Pool"
        return pooling.build_pool(op_type, x, ksize, strides, padding, layout, name)
    window, steps = _with_row(ksize, layout, "ksize"), _with_row(strides, layout, "strides")
    layout, axis = _as_image(layout)
    padding = padding if isinstance(padding, str) else [*padding[:axis], [0, 0], *padding[axis:]]
    return arrays.squeeze(
        _pool(kind, arrays.expand_dims(x, axis), window, steps, padding, layout, name), [axis]
    )


max_pool1d = _pooling("max_pool1d", "Max", 3, "sequences")
avg_pool1d = _pooling("avg_pool1d", "Avg", 3, "sequences")
max_pool2d = _pooling("max_pool2d", "Max", 4, "images")
avg_pool2d = _pooling("avg_pool2d", "Avg", 4, "images")
max_pool_v2 = _pooling("max_pool_v2", "Max", None, "1 to 3 spatial dimensions")
avg_pool_v2 = _pooling("avg_pool_v2", "Avg", None, "1 to 3 spatial dimensions")


def pool(
    input: TensorInput,
    window_shape: Sequence[int],
    pooling_type: str,
    padding: str,
    dilation_rate: PerAxis = None,
    strides: PerAxis = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: PerAxis = None,
) -> Tensor:
    """Pool by "MAX" or "AVG" in 1 to 3 dimensions. Dilations need "VALID" and strides of 1."""
    layout = _layout(data_format, len(window_shape) + 2)
    rates = dilation_rate if dilations is None else dilations
    attrs = convolution_attrs(strides, padding, layout, rates)
    if pooling_type not in ("MAX", "AVG"):
        raise GraphError(f"`pooling_type` must be 'MAX' or 'AVG', but is {pooling_type!r}.")
    if padding != "VALID" and set(attrs["dilations"]) != {1}:
        raise GraphError("Dilated pooling needs 'VALID' padding.")
    with op_scope(name, f"{pooling_type.lower()}_pool", input) as scope:

        def apply(x: TensorInput, attrs: dict[str, object]) -> Tensor:
            kind = pooling_type.title()
            return _pool(kind, convert_to_tensor(x), window_shape, strides, padding, layout, scope)

        return dilated(apply, input, window_shape.__getitem__, attrs)


def max_pool_with_argmax(
    input: TensorInput,
    ksize: PerAxis,
    strides: PerAxis,
    padding: str,
    data_format: str = "NHWC",
    Targmax: DTypeLike | None = None,
    name: str | None = None,
    output_dtype: DTypeLike | None = None,
    include_batch_in_index: bool = False,
) -> MaxPoolWithArgmax:
    """`max_pool` of NHWC images, and where each maximum is in its flattened image."""
    if data_format != "NHWC":
        raise GraphError(f"`max_pool_with_argmax` takes only 'NHWC', not {data_format!r}.")
    outputs = build_all(
        "MaxPoolWithArgmax",
        input,
        ksize=per_axis(ksize, "NHWC", "ksize"),
        strides=per_axis(strides, "NHWC", "strides"),
        padding=padding,
        Targmax=output_dtype or Targmax,
        include_batch_in_index=include_batch_in_index,
        name=name,
    )
    return MaxPoolWithArgmax(*outputs)


def dilation2d(
    input: TensorInput,
    filter: TensorInput,
    strides: Sequence[int],
    rates: Sequence[int],
    padding: str,
    name: str | None = None,
) -> Tensor:
    """Grayscale dilation: in each window and channel, the largest sum of a pixel and its tap."""
    return build(
        "Dilation2D", input, filter, strides=strides, rates=rates, padding=padding, name=name
    )


def erosion2d(
    value: TensorInput,
    kernel: TensorInput,
    strides: Sequence[int],
    rates: Sequence[int],
    padding: str,
    name: str | None = None,
) -> Tensor:
    """Grayscale erosion, which is `dilation2d` of the negated image with the mirrored kernel."""
    with op_scope(name, "erosion2d", value, kernel) as scope:
        x, taps = convert_alike(value, kernel)
        return math.negative(
            dilation2d(-x, arrays.reverse(taps, [0, 1]), strides, rates, padding), scope
        )


class FractionalPool(NamedTuple):
    """Pooled images, and the rows and columns at which their windows start."""

    output: Tensor
    row_pooling_sequence: Tensor
    col_pooling_sequence: Tensor


def _fractional(kind: str) -> Callable[..., FractionalPool]:
    def function(
        value: TensorInput,
        pooling_ratio: Sequence[float],
        pseudo_random: bool = False,
        overlapping: bool = False,
        deterministic: bool = False,
        seed: int = 0,
        seed2: int = 0,
        name: str | None = None,
    ) -> FractionalPool:
        attrs = {
            "pooling_ratio": pooling_ratio,
            "pseudo_random": pseudo_random,
            "overlapping": overlapping,
        }
        seeds = {"deterministic": deterministic, "seed": seed, "seed2": seed2}
        return FractionalPool(
            *build_all(f"Fractional{kind.title()}Pool", value, name=name, **attrs, **seeds)
        )

    doc = f"`{kind}_pool` over random windows, which shrinks each axis by its `pooling_ratio`."
    return named(function, f"fractional_{kind}_pool", doc, __name__)


fractional_max_pool = _fractional("max")
fractional_avg_pool = _fractional("avg")
