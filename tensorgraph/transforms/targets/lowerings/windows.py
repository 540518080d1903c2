"""Lowerings of convolutions, poolings and batch norms."""

from __future__ import annotations

from functools import partial

import numpy as np

from tensorgraph.builder import build, build_all
from tensorgraph.graph import Tensor
from tensorgraph.rewrite.patterns import constant, op, tensor
from tensorgraph.transforms.targets.building import (
    group_count,
    is_channels_last,
    product,
    rebuild,
    reshape,
    sizes,
)
from tensorgraph.transforms.targets.lowerings.registry import FLOAT, X, lowering
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array


@lowering(op("FusedBatchNormV2", "FusedBatchNormV3"))
def fused_batch_norm_v1(y: Tensor) -> tuple[Tensor, ...] | None:
    if y.dtype is not dtypes.float32 or y.shape.rank != 4 or not y.op.get_attr("is_training"):
        return None
    # The later outputs are reserved for the gradient of the same version.
    return tuple(rebuild(y.op, "FusedBatchNorm", *y.op.inputs).op.outputs[:3])


@lowering(op("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")(is_training=False))
def batch_norm_as_arithmetic(y: Tensor) -> Tensor | None:
    x, scale, offset, mean, variance = y.op.inputs
    if x.dtype is not scale.dtype:
        return None
    factor = scale * build("Rsqrt", variance + y.op.get_attr("epsilon"))
    shift = offset - mean * factor
    if not is_channels_last(y.op):
        shape = [None] + [1] * (len(y.op.get_attr("data_format")) - 2)
        factor, shift = reshape(factor, shape), reshape(shift, shape)
    return x * factor + shift


@lowering(op("Conv2D", "DepthwiseConv2dNative", "MaxPool")(X, ..., padding="EXPLICIT"))
def padding_as_an_op(x: Tensor, y: Tensor) -> Tensor | None:
    amounts = np.reshape(y.op.get_attr("explicit_paddings"), (4, 2)).astype("int32")
    if y.op.type != "MaxPool":
        padded = build("Pad", x, amounts)
    elif x.dtype.is_floating:
        padded = build("PadV2", x, amounts, np.array(-np.inf, x.dtype.numpy))
    else:
        return None
    rest = y.op.inputs[1:]
    return rebuild(y.op, y.op.type, padded, *rest, padding="VALID", explicit_paddings=None)


@lowering(op("Conv2D", "Conv3D")(X, tensor("kernel")))
def convolution_for_each_group(x: Tensor, kernel: Tensor, y: Tensor) -> Tensor | None:
    if (groups := group_count(y.op)) == 1:
        return None
    last = len(sizes(x)) - 1
    axis = last if is_channels_last(y.op) else 1
    parts = build_all("Split", axis, x, num_split=groups)
    kernels = build_all("Split", last, kernel, num_split=groups)
    return build("ConcatV2", [rebuild(y.op, y.op.type, *p) for p in zip(parts, kernels)], axis)


@lowering(op("Conv2D", "Conv3D", "DepthwiseConv2dNative")(X, constant("kernel")))
def dilation_as_zeros(x: Tensor, kernel: Array, y: Tensor) -> Tensor | None:
    rates = y.op.get_attr("dilations")[1:-1]
    if {*rates} == {1} or not is_channels_last(y.op):
        return None
    window = [(size - 1) * rate + 1 for size, rate in zip(kernel.shape, rates)]
    spread = np.zeros((*window, *kernel.shape[-2:]), kernel.dtype)
    spread[tuple(slice(None, None, rate) for rate in rates)] = kernel
    return rebuild(y.op, y.op.type, x, spread, dilations=None)


@lowering(op.ExtractImagePatches(FLOAT, rates=[1, 1, 1, 1]))
def patches_as_convolution(x: Tensor, y: Tensor) -> Tensor | None:
    if not (sizes(y) and (depth := sizes(y)[3])):
        return None
    picks = np.eye(depth, dtype=x.dtype.numpy).reshape([*y.op.get_attr("ksizes")[1:3], -1, depth])
    return rebuild(y.op, "Conv2D", x, picks)


@lowering(op.Conv2DBackpropInput(tensor(), constant("kernel"), X, data_format="NHWC"))
def transposed_convolution_then_crop(x: Tensor, kernel: Array, y: Tensor) -> Tensor | None:
    """With no padding and no dilation, and a window that zeros make as large as a stride."""
    given, wanted = sizes(x), sizes(y)
    if None in (*given[1:], *wanted[1:]) or not (given and wanted):
        return None
    strides, rates = (np.array(y.op.get_attr(name)[1:3]) for name in ("strides", "dilations"))
    window = (np.array(kernel.shape[:2]) - 1) * rates + 1
    spread = np.zeros((*np.maximum(window, strides), *kernel.shape[2:]), kernel.dtype)
    spread[: window[0] : rates[0], : window[1] : rates[1]] = kernel
    steps = (np.array(given[1:3]) - 1) * strides
    start = np.maximum(steps + window - wanted[1:3], 0) // 2
    if y.op.get_attr("padding") == b"EXPLICIT":
        start = np.array(y.op.get_attr("explicit_paddings")[2:6:2])
    elif y.op.get_attr("padding") == b"VALID" and spread.shape == kernel.shape:
        return None
    area = np.maximum(steps + spread.shape[:2], start + wanted[1:3])
    if (area >= steps + spread.shape[:2] + strides).any():
        return None
    batch = wanted[0] or build("Shape", x)[0]
    shape, attrs = [batch, *area.tolist(), wanted[3]], {"strides": y.op.get_attr("strides")}
    found = build(y.op.type, shape, spread, x, padding="VALID", **attrs)
    return build("Slice", found, [0, *start.tolist(), 0], [wanted[0] or -1, *wanted[1:]])


@lowering(op("MaxPool3D", "AvgPool3D")(X, data_format="NDHWC"))
def pooling_in_two_steps(x: Tensor, y: Tensor) -> Tensor | None:
    given, wanted = sizes(x), sizes(y)
    window, strides = y.op.get_attr("ksize"), y.op.get_attr("strides")
    if not given or None in given[1:] or {*window[::4], *strides[::4]} != {1}:
        return None
    pool = partial(build, y.op.type.removesuffix("3D"), padding=y.op.get_attr("padding"))
    planes = pool(reshape(x, [None, *given[2:]]), ksize=[1, *window[2:]], strides=[1, *strides[2:]])
    columns = reshape(planes, [None, given[1], product(wanted[2:4]), given[4]])
    return reshape(pool(columns, ksize=[*window[:2], 1, 1], strides=[*strides[:2], 1, 1]), wanted)


@lowering(op.MaxPoolV2(X, constant("ksize"), constant("strides")))
def max_pool_v1(x: Tensor, ksize: Array, strides: Array, y: Tensor) -> Tensor:
    return rebuild(y.op, "MaxPool", x, ksize=ksize.tolist(), strides=strides.tolist())
