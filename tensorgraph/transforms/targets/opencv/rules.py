"""Rules that bring an op into a form that OpenCV reads. `y` is the op's output."""

from __future__ import annotations

import numpy as np

from tensorgraph.builder import build
from tensorgraph.graph import Tensor
from tensorgraph.rewrite.patterns import constant, op, tensor
from tensorgraph.rewrite.rules import Rule, rule
from tensorgraph.transforms.targets.building import (
    can_reshape,
    integers,
    is_channels_last,
    product,
    rebuild,
    reshape,
    sizes,
    slice_axis,
)
from tensorgraph.transforms.targets.opencv.layouts import (
    IMAGE,
    VOLUME,
    absorbs,
    is_constant,
    layout_of_result,
)
from tensorgraph.transforms.targets.opencv.limits import CONVOLUTIONS, misses_border
from tensorgraph.values.arrays import Array

X = tensor("x").where(lambda x: x.dtype.is_floating and x.shape.rank is not None)
ARITHMETIC = op("AddV2", "BiasAdd", "Sub", "Mul", "RealDiv")
_ONES = [1, 1, 1, 1]


def _as_image(x: Tensor) -> Tensor:
    """A pooling over one pixel changes nothing, but states the layout and keeps ops from fusing."""
    return build("MaxPool", x, ksize=_ONES, strides=_ONES, padding="VALID")


def _as_plain(x: Tensor) -> Tensor:
    """OpenCV believes nothing of the layout of what it has transposed."""
    order = list(range(len(sizes(x))))[::-1]
    return build("Transpose", build("Transpose", x, order), order)


def _enlarged(x: Tensor, height: int, width: int) -> Tensor:
    """By whole factors. Half-pixel centres keep rounding from picking the wrong pixel."""
    size = [height, width]
    return build("ResizeNearestNeighbor", x, size, half_pixel_centers=True)


@rule(op.Reshape(op.Tile(op.ExpandDims(X, constant("axis")), constant("times")), ...).named("y"))
def upsampling_as_resize(x: Tensor, axis: Array, times: Array, y: Tensor) -> Tensor | None:
    """Keras repeats rows and columns by tiling a new axis."""
    before, after, place = sizes(x), sizes(y), int(axis.item()) % len(times)
    if len(before) != 4 or place not in (2, 3) or times.prod() != times[place]:
        return None
    before[place - 1] = product([before[place - 1], int(times[place])])
    if before != after or not (after[1] and after[2] and after[3]) or x.dtype.name != "float32":
        return None
    return _enlarged(x, after[1], after[2])


_ON_ROW = op(*CONVOLUTIONS, "MaxPool", "AvgPool")(op.ExpandDims(X, constant("axis")), ...)


@rule(op.Squeeze(_ON_ROW.named("window")).named("y"))
def row_as_column(x: Tensor, axis: Array, window: Tensor, y: Tensor) -> Tensor | None:
    """A 1-D layer works on an image of one row, whose channels OpenCV would misplace."""
    node, attrs = window.op, window.op.resolved.values
    is_row = x.shape.rank == 3 and axis.item() % 4 == 1 and sizes(window)[1] == 1
    is_plain = is_channels_last(node) and attrs["padding"] != b"EXPLICIT"
    if not (is_row and is_plain and sizes(y) and can_reshape(sizes(y))):
        return None
    swap = [0, 2, 1, 3]
    names = attrs.keys() & {"strides", "dilations", "ksize"}
    changes = {name: [attrs[name][i] for i in swap] for name in names}
    kernels = [build("Transpose", kernel, [1, 0, 2, 3]) for kernel in node.inputs[1:]]
    column = rebuild(node, node.type, build("ExpandDims", x, 2), *kernels, **changes)
    return reshape(column, sizes(y))


@rule(op.Reshape(X, tensor("shape")).named("y"))
def reshape_in_steps(x: Tensor, shape: Tensor, y: Tensor) -> Tensor | None:
    rank, layout, wanted = x.shape.rank, layout_of_result(x.op), sizes(y)
    if layout == VOLUME:
        return None
    if (rank == 4) != (layout == IMAGE):
        return build("Reshape", _as_image(x) if rank == 4 else _as_plain(x), shape)
    if len(wanted) != 4 or not (size := product(wanted[1:])):
        return None
    if wanted[1:3] == [1, 1]:
        is_done = integers(shape) in ([1, 1, 1, size], [-1, 1, 1, size])
        return None if is_done else reshape(x, [None, 1, 1, size])
    if wanted[1] == 1:  # Only an image of several rows has its channels moved.
        twice = build("ConcatV2", [reshape(x, [None, size])] * 2, -1)
        return slice_axis(reshape(twice, [wanted[0], 2, *wanted[2:]]), 1, 0, 1)
    pixel = x if rank == 4 else _as_image(reshape(x, [None, 1, 1, size]))
    return reshape(pixel, [wanted[0], *wanted[1:]])


@rule(op("ConcatV2", "Slice").named("y"))
def with_known_layout(y: Tensor) -> Tensor | None:
    count = len(y.op.inputs) - 1 if y.op.type == "ConcatV2" else 1
    data, rest = y.op.inputs[:count], y.op.inputs[count:]
    if y.shape.rank == 2 and integers(rest[0]) == [1]:
        return build("ConcatV2", data, -1)
    if y.shape.rank != 4 or all(layout_of_result(x.op) == IMAGE for x in data):
        return None
    if any(map(is_constant, data)):
        return None
    images = [x if layout_of_result(x.op) == IMAGE else _as_image(x) for x in data]
    return build(y.op.type, images if y.op.type == "ConcatV2" else images[0], *rest)


@rule(op.ConcatV2.named("y"))
def concat_of_matrices(y: Tensor) -> Tensor | None:
    *parts, axis = y.op.inputs
    if y.shape.rank in (None, 4) or not (axes := integers(axis)):
        return None
    place = axes[0] % len(sizes(y))
    shapes = [[product(sizes(x)[:place]), product(sizes(x)[place:])] for x in parts]
    if not can_reshape(*shapes, sizes(y)):
        return None
    return reshape(build("ConcatV2", list(map(reshape, parts, shapes)), -1), sizes(y))


@rule(op.Tile(X, constant("times")))
def tile_as_concat(x: Tensor, times: Array) -> Tensor | None:
    if not all(0 < count <= 64 for count in times):
        return None
    for axis in np.flatnonzero(times > 1).tolist():
        x = build("ConcatV2", [x] * int(times[axis]), axis)
    return x


@rule(op.Concat.named("y"))
def concat_v2(y: Tensor) -> Tensor:
    return build("ConcatV2", y.op.inputs[1:], y.op.inputs[0])


@rule(op.Pad(X, tensor("amounts")))
def padding_apart(x: Tensor, amounts: Tensor) -> Tensor | None:
    return _as_image(build("Pad", x, amounts)) if x.shape.rank == 4 else None


@rule(op(*CONVOLUTIONS)(X, tensor("kernel"), padding="SAME", dilations=_ONES).named("y"))
def same_padding_apart(x: Tensor, kernel: Tensor, y: Tensor) -> Tensor | None:
    if not (misses_border(y.op, x) and is_channels_last(y.op)) or None in sizes(x)[1:3]:
        return None
    covered = (np.array(sizes(y)[1:3]) - 1) * y.op.get_attr("strides")[1:3] + sizes(kernel)[:2]
    totals = np.maximum(covered - sizes(x)[1:3], 0).tolist()
    amounts = [[0, 0], *([total // 2, total - total // 2] for total in totals), [0, 0]]
    return rebuild(y.op, y.op.type, _as_image(build("Pad", x, amounts)), kernel, padding="VALID")


@rule(op("AddV2", "BiasAdd", "Sub")(X, constant("value")).named("y"))
def bias_of_a_scaling(x: Tensor, value: Array, y: Tensor) -> Tensor | None:
    """The one form of a bias that holds for any batch. The two factors cancel."""
    if not is_channels_last(y.op) or x.fact.shape != y.fact.shape:
        return None
    if value.size == 1:
        return x * -1 * -1 + value.reshape(()) if y.op.type != "Sub" else None
    if value.size != value.shape[-1] or x.shape.rank not in (2, 4):
        return None
    bias = value.reshape(-1) * (-1 if y.op.type == "Sub" else 1)
    return x * -1 * -np.ones_like(bias) + bias


@rule(op.AddV2(X, tensor("z")).named("y"))
def unfused_addition(x: Tensor, z: Tensor, y: Tensor) -> Tensor | None:
    is_fused = absorbs(x.op, y.op) or absorbs(z.op, y.op)
    return x - z * -1 if is_fused and not (is_constant(x) or is_constant(z)) else None


@rule(op("Sub", "RealDiv")(tensor("value").where(is_constant), X).named("y"))
def constant_last(value: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return x * -1 + value if y.op.type == "Sub" else build("Reciprocal", x) * value


def _tiled(x: Tensor, y: Tensor) -> Tensor | None:
    """`x`, broadcast to the shape of `y`."""
    have, want = x.fact.shape, y.fact.shape
    if have is None or want is None or len(have) != len(want):
        return None
    axes = [axis for axis in range(len(want)) if have[axis] != want[axis]]
    shape = sizes(y)
    if any(have[axis] != 1 or not shape[axis] for axis in axes):
        return None
    for axis in axes:
        times, now = shape[axis] or 1, sizes(x)
        if len(shape) == 4 and axis in (1, 2) and now[1] and now[2]:
            x = _enlarged(x, *((times, now[2]) if axis == 1 else (now[1], times)))
        elif len(shape) == 4 and axis == 3:
            ones = np.ones((1, 1, 1, times), "float32")
            x = build("Conv2D", x, ones, strides=_ONES, padding="VALID")
        else:
            x = build("ConcatV2", [x] * times, axis)
    return x


@rule(ARITHMETIC(X, tensor("z")).named("y"))
def explicit_broadcast(y: Tensor) -> Tensor | None:
    operands = [x if is_constant(x) else _tiled(x, y) for x in y.op.inputs]
    if any(x is None for x in operands) or tuple(operands) == y.op.inputs:
        return None
    return rebuild(y.op, y.op.type, *operands)


@rule(op("AddV2", "Sub", "Mul", "RealDiv")(X, constant("value")).named("y"))
def arithmetic_on_rows(x: Tensor, value: Array, y: Tensor) -> Tensor | None:
    """A constant that varies over other axes than the last is applied to flattened rows."""
    shape = sizes(y)
    row = shape[len(shape) - value.ndim :]
    while row[:1] == [None] and value.shape[0] == 1:
        row, value = row[1:], value[0]
    if sizes(x) != shape or not (size := product(row)) or not can_reshape(shape):
        return None
    flat = np.broadcast_to(value, [each or 0 for each in row]).reshape(-1)
    is_flat = len(shape) == 2 and len(row) == 1
    return None if is_flat else reshape(build(y.op.type, reshape(x, [None, size]), flat), shape)


@rule(op.Maximum(X, op.Mul(tensor("x"), constant("alpha"))))
def maximum_as_leaky_relu(x: Tensor, alpha: Array) -> Tensor | None:
    return build("LeakyRelu", x, alpha=float(alpha)) if not alpha.ndim and alpha <= 1 else None


@rule(op("Maximum", "Minimum")(X, constant("bound")).named("y"))
def bound_as_clip(x: Tensor, bound: Array, y: Tensor) -> Tensor | None:
    if bound.ndim:
        return None
    bounds = (bound, np.inf) if y.op.type == "Maximum" else (-np.inf, bound)
    return build("ClipByValue", x, *bounds)


@rule(op("Maximum", "Minimum")(X, tensor("z")).named("y"))
def maximum_as_reduction(x: Tensor, z: Tensor, y: Tensor) -> Tensor | None:
    if x.fact.shape != z.fact.shape or not can_reshape(sizes(y)):
        return None
    if y.op.type == "Minimum":
        return -build("Maximum", -x, -z)
    pairs = build("ConcatV2", [reshape(x, [None, 1]), reshape(z, [None, 1])], -1)
    return reshape(build("Max", pairs, [1]), sizes(y))


@rule(op("Mean", "Sum", "Max", "Min")(X, constant("axes")).named("y"))
def reduction_as_pooling(x: Tensor, axes: Array, y: Tensor) -> Tensor | None:
    shape = sizes(x)
    if y.op.type == "Min":
        return -rebuild(y.op, "Max", -x, axes)
    reduced = sorted({int(axis) % len(shape) for axis in axes.flat})
    if not reduced or None in shape[reduced[0] :] or not can_reshape(sizes(y)):
        return None
    for axis in reversed(reduced):
        if shape[axis] != 1:
            column = reshape(x, [None, shape[axis], 1, product(shape[axis + 1 :])])
            x, shape[axis] = build(y.op.type, column, [1, 2]), 1
    return reshape(x, sizes(y))


@rule(op.Softmax(X))
def softmax_of_rows(x: Tensor) -> Tensor | None:
    if not (sizes(x) and sizes(x)[-1] and can_reshape(sizes(x))):
        return None
    return reshape(build("Softmax", reshape(x, [None, sizes(x)[-1]])), sizes(x))


@rule(op.Transpose(X, constant("order")).named("y"))
def transpose_of_five_axes(x: Tensor, order: Array, y: Tensor) -> Tensor | None:
    if len(order) != 4 or not can_reshape(sizes(x)):
        return None
    return reshape(build("Transpose", reshape(x, [*sizes(x), 1]), [*order.tolist(), 4]), sizes(y))


@rule(op("MatMul", "BatchMatMul")(X, tensor("z")).named("y"))
def plain_product(x: Tensor, z: Tensor, y: Tensor) -> Tensor | None:
    flags = ("transpose_a", "transpose_b") if y.op.type == "MatMul" else ("adj_x", "adj_y")
    if not (x.shape.rank or 0) > 3 and not any(map(y.op.get_attr, flags)):
        return None
    shapes = [[product(sizes(t)[:-2]), *sizes(t)[-2:]][-len(sizes(t)) :] for t in (x, z)]
    if not can_reshape(*shapes, sizes(y)):
        return None
    swap = [1, 0] if x.shape.rank == 2 else [0, 2, 1]
    operands = [
        build("Transpose", each, swap) if y.op.get_attr(flag) else each
        for each, flag in zip(map(reshape, (x, z), shapes), flags)
    ]
    return reshape(build(y.op.type, *operands), sizes(y))


_ELU = op.Elu(X).named("elu")


@rule(op("Select", "SelectV2")(op.Greater(X, 0.0), _ELU, op.Mul(_ELU, constant("alpha"))))
def scaled_elu(elu: Tensor, alpha: Array) -> Tensor | None:
    """Keras's `ELU` with an `alpha` other than 1."""
    return None if alpha.ndim else build("LeakyRelu", elu, alpha=float(alpha))


@rule(op("Select", "SelectV2")(op.Greater(X, constant("bound")).named("test"), X, constant("low")))
def thresholded_relu(x: Tensor, bound: Array, test: Tensor, low: Array) -> Tensor | None:
    if bound.ndim or low.any() or (low.ndim and list(low.shape) != sizes(x)):
        return None
    return build("Maximum", x, bound) * build("Cast", test, DstT=x.dtype)


@rule(op.Cast(op("Greater", "Less")(X, constant("bound")).named("test"), DstT="float32"))
def step_as_sign(x: Tensor, bound: Array, test: Tensor) -> Tensor | None:
    if x.dtype.name != "float32" or not np.isfinite(bound).all():
        return None
    return build("Relu", build("Sign", x - bound if test.op.type == "Greater" else bound - x))


def _dilated(
    x: Tensor, kernel: Tensor, op_type: str, rates: list[int], pads: Array
) -> Tensor | None:
    """In the one form that OpenCV takes: padded apart, and then between the two batch ops."""
    height, width = sizes(x)[1:3]
    if not (height and width):
        return None
    padded = build("Pad", x, np.pad(pads, [[1, 1], [0, 0]]).astype("int32"))
    spare = [[0, int(-(size + sum(p)) % r)] for size, p, r in zip((height, width), pads, rates)]
    blocks = build("SpaceToBatchND", padded, rates, spare)
    found = build(op_type, blocks, kernel, strides=_ONES, padding="VALID")
    return build("BatchToSpaceND", found, rates, spare)


_BLOCKS = op.SpaceToBatchND(X, constant("rates"), constant("pads"))
_OF_BLOCKS = op(*CONVOLUTIONS)(_BLOCKS, tensor("kernel"), padding="VALID", strides=_ONES)


@rule(op.BatchToSpaceND(_OF_BLOCKS.named("conv"), constant("rates"), constant("crops")))
def dilation_padded_apart(
    x: Tensor, kernel: Tensor, conv: Tensor, rates: Array, pads: Array, crops: Array
) -> Tensor | None:
    if len(rates) != 2 or (pads < crops).any() or {*conv.op.get_attr("dilations")} != {1}:
        return None
    return _dilated(x, kernel, conv.op.type, rates.tolist(), pads - crops)


@rule(op(*CONVOLUTIONS)(X, tensor("kernel"), strides=_ONES, data_format="NHWC").named("y"))
def dilation_as_blocks(x: Tensor, kernel: Tensor, y: Tensor) -> Tensor | None:
    rates, padding = list(y.op.get_attr("dilations")[1:3]), y.op.get_attr("padding")
    if rates == [1, 1] or padding == b"EXPLICIT" or not kernel.shape.is_fully_defined():
        return None
    spans = (np.array(sizes(kernel)[:2]) - 1) * rates * (padding == b"SAME")
    return _dilated(x, kernel, y.op.type, rates, np.stack([spans // 2, spans - spans // 2], 1))


def _is_curable(y: Tensor) -> bool:
    """Otherwise the replacement would be refused too, and be rewritten again in each round."""
    return y.dtype.name == "float32" and not y.op.control_inputs


_RULES = [value for value in list(vars().values()) if isinstance(value, Rule)]
# These span several ops, and must see them before any is lowered.
IDIOMS = [upsampling_as_resize, row_as_column]
LOWERINGS = [each.where(_is_curable) for each in _RULES if each not in IDIOMS]
