"""Pooling, morphological dilation and patches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, cast

import numpy as np

from tensorgraph.builder import build
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.nn.windows import (
    Padding,
    PerAxis,
    channel_axis,
    check_window_fits,
    either,
    padding_attrs,
    per_axis,
    spatial_axes,
    window_output_shape,
    window_rank,
)
from tensorgraph.ops.rules.backprop_kernels import build_like
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.ops.rules.partial_values import spelled_shape
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dims import Dim, Size
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape, Sizes


def max_pool(
    value: TensorInput | None = None,
    ksize: PerAxis = None,
    strides: PerAxis = None,
    padding: Padding | None = None,
    data_format: str = "NHWC",
    name: str | None = None,
    input: TensorInput | None = None,
) -> Tensor:
    """The largest value in each window. `ksize` and `strides` are one number, two or four."""
    value = either(value=value, input=input)
    return build_pool("MaxPool", value, ksize, strides, padding, data_format or "NHWC", name)


def avg_pool(
    value: TensorInput | None = None,
    ksize: PerAxis = None,
    strides: PerAxis = None,
    padding: str | None = None,
    data_format: str = "NHWC",
    name: str | None = None,
    input: TensorInput | None = None,
) -> Tensor:
    """The mean of each window, in which padding does not count."""
    value = either(value=value, input=input)
    return build_pool("AvgPool", value, ksize, strides, padding, data_format or "NHWC", name)


def max_pool3d(
    input: TensorInput,
    ksize: PerAxis,
    strides: PerAxis,
    padding: str,
    data_format: str = "NDHWC",
    name: str | None = None,
) -> Tensor:
    """`max_pool` for volumes."""
    return build_pool("MaxPool3D", input, ksize, strides, padding, data_format or "NDHWC", name)


def avg_pool3d(
    input: TensorInput,
    ksize: PerAxis,
    strides: PerAxis,
    padding: str,
    data_format: str = "NDHWC",
    name: str | None = None,
) -> Tensor:
    """`avg_pool` for volumes."""
    return build_pool("AvgPool3D", input, ksize, strides, padding, data_format or "NDHWC", name)


def build_pool(
    op_type: str,
    value: TensorInput,
    ksize: PerAxis,
    strides: PerAxis,
    padding: Padding | None,
    data_format: str,
    name: str | None,
) -> Tensor:
    """Build a pooling op, from any spelling of its window."""
    layout = data_format.removesuffix("_VECT_C")
    attrs = padding_attrs(padding, layout)
    if ksize is None:
        raise GraphError(f"{op_type} needs `ksize`, the size of its window.")
    attrs["ksize"] = per_axis(ksize, layout, "ksize")
    attrs["strides"] = per_axis(strides, layout, "strides")
    with op_scope(name, op_type, value) as scope:
        return check_window_fits(
            build(op_type, value, data_format=data_format, name=scope, **attrs)
        )


def _input_shape(node: Node) -> Sizes:
    """NCHW_VECT_C keeps a part of the channels in one more dimension."""
    return node.inputs[0].with_rank(
        window_rank(node.type) + (node.attrs.get("data_format") == b"NCHW_VECT_C")
    )


@shape_rule("AvgPool AvgPool3D MaxPool MaxPoolV2 MaxPool3D")
def _pool_shape(node: Node) -> Sizes:
    attrs, rank, shape = node.attrs, window_rank(node.type), _input_shape(node)
    if node.type.endswith("V2"):
        ksize, strides = (spelled_shape(fact, rank) for fact in node.inputs[-2:])
        if not all(isinstance(stride, int) for stride in strides):
            return (shape[0], *shapes.of_rank(rank - 1), *shape[rank:])
        attrs = {**attrs, "ksize": ksize, "strides": strides}
    window = attrs["ksize"]
    if len(window) != rank or any(isinstance(size, int) and size < 1 for size in window):
        raise ShapeError(f"the window must have {rank} positive sizes, but is {list(window)}")
    if len(attrs["strides"]) != rank:
        raise ShapeError(f"there must be {rank} strides, but they are {list(attrs['strides'])}")
    axis = channel_axis(attrs, rank)
    # A window may span channels instead, if it is as wide as its stride.
    channels = shape[axis] if attrs["strides"][axis] == 1 else shape[axis] // window[axis]
    extents = [window[axis] for axis in spatial_axes(attrs, rank)]
    return window_output_shape(attrs, shape[:rank], extents, channels) + shape[rank:]


def _window_fault(attrs: Mapping[str, Any], inputs: Sequence[Fact]) -> str | None:
    window, strides = list(attrs["ksize"]), list(attrs["strides"])
    axis = channel_axis(attrs, len(window))
    if (window[0], strides[0]) != (1, 1):
        return f"its window {window} and its strides {strides} must be 1 for the batch"
    if window[axis] > 1 and (prod(window) != window[axis] or strides[axis] != window[axis]):
        return f"its window {window} spans channels, so it must span only those, and be its stride"
    channels = inputs[0].dim(axis)
    if isinstance(channels, int) and channels % window[axis]:
        return f"its window of {window[axis]} channels does not divide the input's {channels}"
    return None


op_traits("AvgPool AvgPool3D MaxPool MaxPool3D MaxPoolWithArgmax", kernel_fault=_window_fault)


@shape_rule("MaxPoolWithArgmax")
def _pool_with_argmax(node: Node) -> Inferred:
    return [_pool_shape(node)] * 2


shape_rule(
    """MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax MaxPool3DGrad FractionalMaxPoolGrad
    Dilation2DBackpropInput"""
)(_input_shape)
signatures({"[*], [h, w, c] -> [h, w, c]": "Dilation2DBackpropFilter"})
op_traits("AvgPool3DGrad", input_ranks={"grad": 5})
op_traits(
    "AvgPool MaxPool AvgPool3D MaxPool3D",
    flops=lambda node: prod(node.outputs[0]) * prod(cast("tuple[int, ...]", node.attrs["ksize"])),
)


@shape_rule("MaxPoolGradGrad MaxPoolGradGradV2 MaxPool3DGradGrad MaxPoolGradGradWithArgmax")
def _max_pool_grad_grad(node: Node) -> Shape:
    pooled = node.inputs[2 if node.type.endswith("Argmax") else 1]
    return shapes.merge(_pool_shape(node), pooled.shape)


@shape_rule("AvgPoolGrad AvgPool3DGrad FractionalAvgPoolGrad")
def _avg_pool_grad(node: Node) -> Shape:
    return spelled_shape(node.inputs[0], window_rank(node.type))


@gradient_rule("MaxPool MaxPoolV2 MaxPool3D")
def _max_pool_gradient(op: Operation, gradient: Tensor) -> Gradients:
    x, *window = op.inputs
    op_type = "MaxPoolGradV2" if window else f"{op.type}Grad"
    return build_like(op, op_type, x, op.output(), gradient, *window)


@gradient_rule(
    "MaxPoolGrad MaxPoolGradV2 MaxPool3DGrad MaxPoolGradGrad MaxPoolGradGradV2 MaxPool3DGradGrad"
)
def _max_pool_grad_gradient(op: Operation, gradient: Tensor) -> Gradients:
    """Scattering to the maxima and gathering from them are each other's transposes."""
    x, pooled, _, *window = op.inputs
    old, new = ("GradGrad", "Grad") if "GradGrad" in op.type else ("Grad", "GradGrad")
    routed = build_like(op, op.type.replace(old, new), x, pooled, gradient, *window)
    return build("ZerosLike", x), build("ZerosLike", pooled), *routed


@gradient_rule("MaxPoolWithArgmax")
def _argmax_pool_gradient(op: Operation, gradient: Tensor, _: None) -> Gradients:
    return build_like(op, "MaxPoolGradWithArgmax", op.inputs[0], gradient, op.output(1))


@gradient_rule("AvgPool AvgPool3D")
def _avg_pool_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build_like(op, f"{op.type}Grad", arrays.shape(op.inputs[0]), gradient)


@gradient_rule("AvgPoolGrad AvgPool3DGrad")
def _avg_pool_grad_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return None, *build_like(op, op.type.removesuffix("Grad"), gradient)


@shape_rule("FractionalAvgPool FractionalMaxPool")
def _fractional_pool(node: Node) -> Inferred:
    def shrunk(size: Size, ratio: float) -> Dim:
        if not ratio >= 1:
            raise ShapeError(f"a pooling ratio must be at least 1, but is {ratio}")
        if ratio == 1:
            return size
        return int(np.float32(size) / np.float32(ratio)) if isinstance(size, int) else None

    sizes = map(shrunk, node.inputs[0].with_rank(4), node.attrs["pooling_ratio"])
    # The kernel's pooling sequences are one longer than TensorFlow infers, so leave them unknown.
    return [tuple(sizes), (None,), (None,)]


@gradient_rule("FractionalMaxPool")
def _fractional_max_gradient(op: Operation, gradient: Tensor, *_: None) -> Gradients:
    pooled, *sequences = op.outputs
    return build_like(op, "FractionalMaxPoolGrad", op.inputs[0], pooled, gradient, *sequences)


@gradient_rule("FractionalAvgPool")
def _fractional_avg_gradient(op: Operation, gradient: Tensor, *_: None) -> Gradients:
    shape = arrays.shape(op.inputs[0], out_type=dtypes.int64)
    return build_like(op, "FractionalAvgPoolGrad", shape, gradient, *op.outputs[1:])


@shape_rule("Dilation2D")
def _dilation(node: Node) -> Shape:
    shape, (*window, depth) = node.inputs[0].with_rank(4), node.inputs[1].with_rank(3)
    channels = shapes.merge_dims(shape[3], depth, "the input's and the filter's channels")
    return window_output_shape(node.attrs, shape, window, channels)


@gradient_rule("Dilation2D")
def _dilation_gradient(op: Operation, gradient: Tensor) -> Gradients:
    kernels = ("Dilation2DBackpropInput", "Dilation2DBackpropFilter")
    return [build_like(op, op_type, *op.inputs, gradient)[0] for op_type in kernels]


@shape_rule("ExtractImagePatches ExtractVolumePatches")
def _patches(node: Node) -> Shape:
    shape = node.inputs[0].with_rank(5 if "Volume" in node.type else 4)
    window = node.attrs["ksizes"][1:-1]
    if len(window) != len(shape) - 2 or min(window) < 1:
        raise ShapeError(f"`ksizes` must have {len(shape)} positive entries")
    return window_output_shape(node.attrs, shape, window, shapes.product(window) * shape[-1])


@gradient_rule("ExtractImagePatches ExtractVolumePatches")
def _patches_gradient(op: Operation, gradient: Tensor) -> Gradients:
    """Extracting patches from an image of pixel indices gives each value's source."""
    shape = arrays.shape(op.inputs[0])
    area = shape[1:-1]
    count = math.reduce_prod(area)
    numbers = arrays.reshape(arrays.range(1, count + 1), arrays.concat([[1], area, [1]], 0))
    # Padding reads as 0, and so becomes the -1 that a segment sum leaves out.
    sources = arrays.reshape(build_like(op, op.type, numbers)[0] - 1, [-1])
    taps = arrays.reshape(gradient, [shape[0], arrays.size(sources), shape[-1]])
    sums = build("UnsortedSegmentSum", arrays.transpose(taps, [1, 0, 2]), sources, count)
    return arrays.reshape(arrays.transpose(sums, [1, 0, 2]), shape)
