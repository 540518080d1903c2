"""Rules that express an op by older or plainer ones, with the same meaning.

In each, `y` is the first output of the op that a target refuses.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from tensorgraph.builder import build, build_all
from tensorgraph.graph import Tensor
from tensorgraph.rewrite.constants import stored_value
from tensorgraph.rewrite.patterns import Pattern, constant, op, tensor
from tensorgraph.rewrite.rules import Replacement, Rule, rule
from tensorgraph.transforms.targets.building import (
    can_reshape,
    group_count,
    integers,
    is_channels_last,
    product,
    rebuild,
    reshape,
    sizes,
)
from tensorgraph.transforms.targets.einsum import einsum_as_matmul
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array

X = tensor("x")
FLOAT = tensor("x").where(lambda x: x.dtype.is_floating)
LOWERINGS: list[Rule] = [einsum_as_matmul]


def _lowering(pattern: Pattern) -> Callable[[Replacement], Rule]:
    def register(replacement: Replacement) -> Rule:
        LOWERINGS.append(rule(pattern.named("y"))(replacement))
        return LOWERINGS[-1]

    return register


@_lowering(op("Snapshot", "StopGradient", "PreventGradient", "EnsureShape", "CheckNumerics")(X))
def as_identity(x: Tensor) -> Tensor:
    return x


@_lowering(op.AddV2(X, tensor("z")))
def add_v1(x: Tensor, z: Tensor, y: Tensor) -> Tensor | None:
    is_taken = y.dtype not in (dtypes.uint16, dtypes.uint32, dtypes.uint64)
    return build("Add", x, z) if y.op.type == "AddV2" and is_taken else None


@_lowering(op("AddN", "AccumulateNV2"))
def sum_in_pairs(y: Tensor) -> Tensor | None:
    first, *rest = y.op.inputs
    return sum(rest, first) if y.dtype.is_numpy_compatible else None


@_lowering(op("BiasAdd", "BiasAddV1")(X, tensor("bias")))
def bias_as_addition(x: Tensor, bias: Tensor, y: Tensor) -> Tensor | None:
    return x + bias if is_channels_last(y.op) else None


@_lowering(op.Erfc(X))
def erfc_as_erf(x: Tensor) -> Tensor:
    return -build("Erf", x) + 1


@_lowering(op.Expm1(X))
def exp_minus_one(x: Tensor) -> Tensor:
    return build("Exp", x) - 1


@_lowering(op.Log1p(X))
def log_of_successor(x: Tensor) -> Tensor:
    return build("Log", x + 1)


@_lowering(op.Pow(X, constant("power")))
def power_as_product(x: Tensor, power: Array) -> Tensor | None:
    is_small = not power.ndim and power in (1, 2, 3, 4)
    return reduce(operator.mul, [x] * int(power)) if is_small else None


@_lowering(op.Neg(FLOAT))
def negation_as_product(x: Tensor) -> Tensor:
    return x * -1


@_lowering(op.Square(X))
def square_as_product(x: Tensor) -> Tensor:
    return x * x


@_lowering(op.SquaredDifference(FLOAT, tensor("z")))
def difference_then_square(x: Tensor, z: Tensor) -> Tensor:
    return build("Square", x - z)


@_lowering(op.Rsqrt(X))
def reciprocal_of_root(x: Tensor) -> Tensor:
    return build("Reciprocal", build("Sqrt", x))


@_lowering(op("Inv", "Reciprocal")(FLOAT))
def reciprocal_as_division(x: Tensor) -> Tensor:
    return 1 / x


@_lowering(op.Div(FLOAT, tensor("z")))
def real_division(x: Tensor, z: Tensor) -> Tensor:
    return x / z


@_lowering(op("DivNoNan", "MulNoNan")(FLOAT, tensor("z")))
def zero_by_selection(y: Tensor) -> Tensor:
    x, z = y.op.inputs
    plain, zero = x / z if y.op.type == "DivNoNan" else x * z, np.zeros((), y.dtype.numpy)
    return build("SelectV2", build("Equal", z, zero), zero, plain)


@_lowering(op.LeakyRelu(FLOAT))
def leaky_relu_as_maximum(x: Tensor, y: Tensor) -> Tensor:
    alpha = y.op.get_attr("alpha")
    if alpha == 0:
        return build("Relu", x)
    return build("Maximum" if alpha <= 1 else "Minimum", x * alpha, x)


@_lowering(op.Softsign(X))
def softsign_as_division(x: Tensor) -> Tensor:
    return x / (abs(x) + 1)


@_lowering(op.ClipByValue(X, tensor("low"), tensor("high")))
def clip_in_two_steps(x: Tensor, low: Tensor, high: Tensor) -> Tensor:
    return build("Maximum", build("Minimum", x, high), low)


@_lowering(op.LogSoftmax(X))
def log_softmax_by_its_formula(x: Tensor) -> Tensor:
    shifted = x - build("Max", x, [-1], keep_dims=True)
    return shifted - build("Log", build("Sum", build("Exp", shifted), [-1], keep_dims=True))


@_lowering(op("ZerosLike", "OnesLike"))
def fill_of_shape(y: Tensor) -> Tensor | None:
    if not y.dtype.is_numpy_compatible or y.dtype is dtypes.string:
        return None
    value = np.array(y.op.type == "OnesLike", y.dtype.numpy)
    return build("Fill", build("Shape", y.op.inputs[0]), value)


def _broadcast(x: Tensor, like: Tensor) -> Tensor | None:
    """With `Tile`, where the sizes that differ are known."""
    have, want = x.fact.shape, like.fact.shape
    if have is None or want is None:
        return None
    added = len(want) - len(have)
    pairs = list(zip((1,) * added + have, want))
    if not all(a == b or (a == 1 and isinstance(b, int)) for a, b in pairs):
        return None
    for _ in range(added):
        x = build("ExpandDims", x, 0)
    multiples = [1 if a == b else b for a, b in pairs]
    return x if set(multiples) <= {1} else build("Tile", x, multiples)


@_lowering(op.BroadcastTo(X, ...))
def broadcast_as_tile(x: Tensor, y: Tensor) -> Tensor | None:
    return _broadcast(x, y)


@_lowering(op.SelectV2)
def select_v1(y: Tensor) -> Tensor | None:
    operands = [_broadcast(each, y) for each in y.op.inputs]
    return None if any(each is None for each in operands) else build("Select", *operands)


@_lowering(op("BatchMatMulV2", "BatchMatMulV3")(X, tensor("z")))
def older_batch_matmul(x: Tensor, z: Tensor, y: Tensor) -> Tensor | None:
    if y.op.type == "BatchMatMulV3":
        return rebuild(y.op, "BatchMatMulV2", x, z) if x.dtype is z.dtype is y.dtype else None
    left, right, values = x.fact.shape, z.fact.shape, y.op.resolved.values
    if left is None or right is None:
        return None
    if len(right) == 2 and not values["adj_x"] and not y.dtype.is_complex:
        rows = [product(sizes(x)[:-1]), sizes(x)[-1]]
        if can_reshape(rows, sizes(y)):
            flat = build("MatMul", reshape(x, rows), z, transpose_b=values["adj_y"])
            return reshape(flat, sizes(y))
    return rebuild(y.op, "BatchMatMul", x, z) if left[:-2] == right[:-2] else None


@_lowering(op("FusedBatchNormV2", "FusedBatchNormV3"))
def fused_batch_norm_v1(y: Tensor) -> tuple[Tensor, ...] | None:
    if y.dtype is not dtypes.float32 or y.shape.rank != 4 or not y.op.get_attr("is_training"):
        return None
    # The later outputs are reserved for the gradient of the same version.
    return tuple(rebuild(y.op, "FusedBatchNorm", *y.op.inputs).op.outputs[:3])


@_lowering(op("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")(is_training=False))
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


@_lowering(op("Conv2D", "DepthwiseConv2dNative", "MaxPool")(X, ..., padding="EXPLICIT"))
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


@_lowering(op("Conv2D", "Conv3D")(X, tensor("kernel")))
def convolution_for_each_group(x: Tensor, kernel: Tensor, y: Tensor) -> Tensor | None:
    if (groups := group_count(y.op)) == 1:
        return None
    last = len(sizes(x)) - 1
    axis = last if is_channels_last(y.op) else 1
    parts = build_all("Split", axis, x, num_split=groups)
    kernels = build_all("Split", last, kernel, num_split=groups)
    return build("ConcatV2", [rebuild(y.op, y.op.type, *p) for p in zip(parts, kernels)], axis)


@_lowering(op.Conv2DBackpropInput(tensor(), constant("kernel"), X, data_format="NHWC"))
def transposed_convolution_then_crop(x: Tensor, kernel: Array, y: Tensor) -> Tensor | None:
    """With no padding and no dilation, and a window that zeros make as large as a stride."""
    given, wanted = sizes(x), sizes(y)
    if None in (*given, *wanted) or not given:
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
    shape, attrs = [wanted[0], *area.tolist(), wanted[3]], {"strides": y.op.get_attr("strides")}
    found = build(y.op.type, shape, spread, x, padding="VALID", **attrs)
    return build("Slice", found, [0, *start.tolist(), 0], wanted)


@_lowering(op("MaxPool3D", "AvgPool3D")(X, data_format="NDHWC"))
def pooling_in_two_steps(x: Tensor, y: Tensor) -> Tensor | None:
    given, wanted = sizes(x), sizes(y)
    window, strides = y.op.get_attr("ksize"), y.op.get_attr("strides")
    if not given or None in given[1:] or {*window[::4], *strides[::4]} != {1}:
        return None
    pool = partial(build, y.op.type.removesuffix("3D"), padding=y.op.get_attr("padding"))
    planes = pool(reshape(x, [None, *given[2:]]), ksize=[1, *window[2:]], strides=[1, *strides[2:]])
    columns = reshape(planes, [None, given[1], product(wanted[2:4]), given[4]])
    return reshape(pool(columns, ksize=[*window[:2], 1, 1], strides=[*strides[:2], 1, 1]), wanted)


@_lowering(op.MaxPoolV2(X, constant("ksize"), constant("strides")))
def max_pool_v1(x: Tensor, ksize: Array, strides: Array, y: Tensor) -> Tensor:
    return rebuild(y.op, "MaxPool", x, ksize=ksize.tolist(), strides=strides.tolist())


@_lowering(op.GatherV2(X, tensor("indices"), 0, batch_dims=0))
def gather_v1(x: Tensor, indices: Tensor) -> Tensor:
    return build("Gather", x, indices)


@_lowering(op("ExpandDims", "Squeeze")(X, ...))
def as_reshape(x: Tensor, y: Tensor) -> Tensor | None:
    return reshape(x, sizes(y)) if y.shape.rank is not None and can_reshape(sizes(y)) else None


@_lowering(op("Split", "SplitV", "Unpack"))
def split_as_slices(y: Tensor) -> tuple[Tensor, ...] | None:
    node = y.op
    is_unpack = node.type == "Unpack"
    x = node.inputs[node.type == "Split"]
    axes = (
        [node.get_attr("axis")] if is_unpack else integers(node.inputs[2 * (node.type != "Split")])
    )
    if not axes or not (rank := x.shape.rank):
        return None
    axis, start, parts = axes[0] % rank, 0, []
    for part in node.outputs:
        length = 1 if is_unpack else (sizes(part) or [None] * rank)[axis]
        if length is None:
            return None
        begin = [start if each == axis else 0 for each in range(rank)]
        piece = build("Slice", x, begin, [length if each == axis else -1 for each in range(rank)])
        parts.append(build("Squeeze", piece, squeeze_dims=[axis]) if is_unpack else piece)
        start += length
    return tuple(parts)


@_lowering(op.Const)
def slice_bounds_clamped(y: Tensor) -> Array | None:
    """A bound past the end of an axis stands for that end."""
    value, users = stored_value(y.op), y.consumers()
    is_bound = all(user.type == "StridedSlice" and user.inputs[0] is not y for user in users)
    if value is None or not users or not is_bound:
        return None
    clamped = value.clip(-(2**31), 2**31 - 1)
    return None if np.array_equal(clamped, value) else clamped


@_lowering(op.Pack)
def pack_as_concat(y: Tensor) -> Tensor:
    axis = y.op.get_attr("axis")
    parts = [build("ExpandDims", each, axis) for each in y.op.inputs]
    return build("ConcatV2", parts, axis) if len(parts) > 1 else parts[0]


@_lowering(op("StatelessWhile", "StatelessIf", "StatelessCase"))
def stateful_control_flow(y: Tensor) -> tuple[Tensor, ...]:
    node = y.op
    older = node.type.removeprefix("Stateless")
    name = node.graph.unique_name(f"{node.name}/{older}")
    return tuple(node.graph.add(older, node.inputs, node.attrs, name=name).outputs)
