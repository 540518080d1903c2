"""The forms in which OpenCV's importer reads an op rightly. It gets many others silently wrong."""

from __future__ import annotations

from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.operation import constant_value
from tensorgraph.transforms.targets.building import integers, sizes
from tensorgraph.transforms.targets.limits import channels_last, scalar_bounds
from tensorgraph.transforms.targets.opencv.layouts import (
    IMAGE,
    REDUCTIONS,
    TAKES_BIAS,
    VOLUME,
    absorbs,
    is_constant,
    is_reshaped_in_place,
    layout_of_result,
    layout_on_entry,
)
from tensorgraph.transforms.targets.target import PIN, limit
from tensorgraph.values import dtypes
from tensorgraph.values.tensors import TensorValue

CONVOLUTIONS = ("Conv2D", "DepthwiseConv2dNative")


def is_short(value: TensorValue) -> bool:
    """Whether the file lists fewer values than the constant has."""
    if value.size < 2 or value.dtype not in (dtypes.float32, dtypes.int32):
        return False
    return sum(map(len, value.chunks())) < 4 * value.size or not any(value.array().strides)


def is_believed_rightly(tensor: Tensor, layout: str) -> bool:
    return layout != VOLUME and (layout == IMAGE) == (tensor.shape.rank == 4)


@limit(cure=PIN)
def _plain_tensors(op: Operation) -> str | None:
    if op.type == "Const" or not op.outputs:
        return None
    if op.output().dtype is not dtypes.float32 and op.type not in ("ArgMax", "ArgMin", "Identity"):
        return f"computes only in float32, and not in {op.output().dtype.name}"
    if op.output().shape.rank is None:
        return "is known to be right only where the rank is known"
    if op.inputs and all(map(is_constant, op.inputs)):
        return "does not compute on constants alone"
    return None


@limit(cure="Remove the control inputs, and the effects that they order")
def _no_control_inputs(op: Operation) -> str | None:
    return "does not read control inputs" if op.control_inputs else None


@limit("Const", cure="")
def _constants_in_full(op: Operation) -> str | None:
    value = constant_value(op)
    if value is None:
        return None
    if value.dtype not in (dtypes.float32, dtypes.int32):
        return f"reads constants of float32 and int32, and not of {value.dtype.name}"
    if is_short(value):
        return "needs every value of a constant written out"
    kinds = {user.type for user in op.users()}
    return "frees a kernel that another op needs" if len(kinds) > 1 and is_kernel(op) else None


def is_kernel(op: Operation) -> bool:
    return any(
        user.type in TAKES_BIAS and user.inputs[1:2] == (op.output(),) for user in op.users()
    )


@limit("Placeholder", cure="Use the input in a convolution or a pooling")
def _input_layout(op: Operation) -> str | None:
    rank, layout = op.output().shape.rank, layout_of_result(op)
    if op.users() and layout != {4: IMAGE, 5: VOLUME}.get(rank or 0, layout):
        return "does not find out that this input has its channels last"
    return None


@limit("Pack Split Squeeze StridedSlice AddN Concat FusedBatchNorm FusedBatchNormV3", cure=PIN)
def _plainer_form(op: Operation) -> str | None:
    if op.type.startswith("Fused") and not op.get_attr("is_training"):
        is_plain = len(sizes(op.output())) == 4 and sizes(op.output())[3] != 1
        return None if is_plain else "misreads this batch norm"
    return f"reads {op.type} rightly only in some layouts"


@limit("Add AddV2 BiasAdd Sub Mul RealDiv", cure=PIN)
def _arithmetic(op: Operation) -> str | None:
    first, second = op.inputs
    result = op.output().fact.shape
    fused = [x for x in op.inputs if absorbs(x.op, op)]
    is_bias = fused == [first] and is_constant(second) and second.shape.rank == 1
    if fused and not (is_bias and len(first.consumers()) == 1):
        return f"would wrongly fuse this {op.type} into {fused[0].op.name!r}"
    if not (is_constant(first) or is_constant(second)):
        small = [t for t in op.inputs if t.fact.shape != result]
        is_gate = op.type == "Mul" and len(small) == 1 and _is_one_pixel(small[0], op.output())
        return None if is_gate or not small else f"does not broadcast the operands of {op.type}"
    x, value = (second, first) if is_constant(first) else (first, second)
    if value is first and op.type in ("Sub", "RealDiv"):
        return f"misreads a {op.type} whose first operand is a constant"
    if x.fact.shape == result and (count := value.shape.num_elements()):
        has_channels = x.shape.rank in (2, 4) or layout_of_result(x.op) == VOLUME
        if count == 1:
            return None
        if has_channels and count == sizes(value)[-1]:
            is_right = fused or op.type in ("Mul", "RealDiv") or sizes(x)[0] == 1
            return None if is_right else "adds a constant by channel only to a batch of one"
    return f"takes a constant operand of {op.type} only if it has one value, or one by channel"


def _is_one_pixel(x: Tensor, image: Tensor) -> bool:
    shape = sizes(image)
    return len(shape) == 4 and sizes(x) == [shape[0], 1, 1, shape[3]]


@limit("Reshape", cure=PIN)
def _reshape(op: Operation) -> str | None:
    x, shape = op.inputs[0], sizes(op.output())
    if not is_believed_rightly(x, layout_of_result(x.op)):
        return "mistakes the layout of what is reshaped"
    if len(shape) != 4:
        return None
    is_right = shape[1:3] == [1, 1] if is_reshaped_in_place(op) else x.shape.rank == 4
    return None if is_right else "misplaces the channels in this reshape to an image"


@limit("ConcatV2 Slice", cure=PIN)
def _named_axes(op: Operation) -> str | None:
    y, layout = op.output(), layout_on_entry(op)
    if op.type == "ConcatV2":
        if any(map(is_constant, op.inputs[:-1])) and y.shape.rank != 2:
            return "is known to concatenate constants rightly only in matrices"
        if (y.shape.rank == 2 and integers(op.inputs[-1]) == [-1]) or layout == VOLUME:
            return None
    elif y.shape.rank != 4 and layout != VOLUME:
        return None
    return None if is_believed_rightly(y, layout) else f"mistakes the layout at this {op.type}"


@limit(" ".join(REDUCTIONS), cure=PIN)
def _reduction(op: Operation) -> str | None:
    x, axes = op.inputs
    if x.shape.rank == 4 and integers(axes) == [1, 2]:
        return None
    return f"is known to be right only for a {op.type} over the height and width of images"


@limit("Softmax ArgMax ArgMin", cure=PIN)
def _matrices_only(op: Operation) -> str | None:
    is_right = op.inputs[0].shape.rank == 2
    is_right &= op.type == "Softmax" or layout_on_entry(op) != IMAGE
    return None if is_right else f"is known to be right only for the {op.type} of a matrix"


@limit("Transpose", cure=PIN)
def _transpose(op: Operation) -> str | None:
    x = op.inputs[0]
    is_image = x.shape.rank == 4 or layout_of_result(x.op) == VOLUME
    return "does not transpose images" if is_image else None


@limit("MatMul BatchMatMul")
def _product(op: Operation) -> str | None:
    a, b = op.inputs
    flags = ("transpose_a", "transpose_b", "adj_x", "adj_y")
    if any(map(op.resolved.values.get, flags)):
        return "ignores that an operand of a product is transposed"
    is_right = op.type == "MatMul" or (a.shape.rank == 3 and not is_constant(b))
    return None if is_right and not is_constant(a) else "misreads the operands of this product"


@limit("Pad MirrorPad")
def _padding(op: Operation) -> str | None:
    amounts, users = integers(op.inputs[1]) or [], op.users()
    if len(amounts) != 8 or (op.type == "MirrorPad" and op.get_attr("mode") != b"REFLECT"):
        return "pads only images, with zeros or by reflection"
    if op.type == "MirrorPad":
        return "reflects only the height and the width" if any(amounts[:2] + amounts[6:]) else None
    fused = [user for user in users if user.type in CONVOLUTIONS]
    if not fused or amounts[2] != amounts[3] or amounts[4] != amounts[5]:
        return None
    is_right = len(users) == 1 and fused[0].get_attr("padding") == b"VALID"
    if (
        is_right
        and not any(amounts[:2] + amounts[6:])
        and not misses_border(fused[0], op.inputs[0])
    ):
        return None
    return f"would wrongly fuse this Pad into {fused[0].name!r}"


def dilated_convolution(start: Operation) -> tuple[Operation, Operation] | None:
    """The convolution and the `BatchToSpaceND` that alone follow a `SpaceToBatchND`."""
    chain = [start]
    for types in CONVOLUTIONS, ("BatchToSpaceND",):
        users = chain[-1].users()
        if len(users) != 1 or users[0].type not in types:
            return None
        chain += users
    is_plain = chain[1].get_attr("padding") == b"VALID" and {*chain[1].get_attr("strides")} == {1}
    is_undone = integers(start.inputs[1]) == integers(chain[2].inputs[1])
    return (chain[1], chain[2]) if is_plain and is_undone else None


@limit("SpaceToBatchND BatchToSpaceND")
def _dilation(op: Operation) -> str | None:
    middle = op.inputs[0].op
    start = op if op.type == "SpaceToBatchND" or not middle.inputs else middle.inputs[0].op
    if start.type == "SpaceToBatchND" and (found := dilated_convolution(start)):
        pads, crops = integers(start.inputs[2]) or [], integers(found[1].inputs[2]) or []
        is_even = len(pads) == len(crops) == 4 and not any(crops[::2])
        if is_even and [pads[1] - crops[1], pads[3] - crops[3]] == pads[::2]:
            return None
    return f"takes {op.type} only around a convolution that is padded evenly"


def misses_border(convolution: Operation, x: Tensor) -> bool:
    """Whether OpenCV's own kernel for 3 by 3 depthwise windows would read outside a padded `x`."""
    if convolution.type not in CONVOLUTIONS or 1 not in sizes(x)[1:3]:
        return False
    kernel = sizes(convolution.inputs[1])
    return kernel[:2] == [3, 3] and (convolution.type != "Conv2D" or kernel[2] == 1)


@limit("Conv2D DepthwiseConv2dNative Conv3D Conv2DBackpropInput")
def _convolution(op: Operation) -> str | None:
    if {*op.get_attr("dilations")} != {1}:
        return "ignores the attr 'dilations'"
    if op.get_attr("padding") != b"VALID" and misses_border(op, op.inputs[0]):
        return "misreads the border of an image of one row or column, in a depthwise convolution"
    if op.type == "Conv2DBackpropInput":
        kernel, strides = sizes(op.inputs[1])[:2], op.get_attr("strides")[1:3]
        if op.get_attr("padding") != b"VALID" or any((k or 0) < s for k, s in zip(kernel, strides)):
            return "misplaces the padding of some transposed convolutions"
    return None


LIMITS = [
    channels_last(),
    scalar_bounds,
    _plain_tensors,
    _no_control_inputs,
    _constants_in_full,
    _input_layout,
    _plainer_form,
    _arithmetic,
    _reshape,
    _named_axes,
    _reduction,
    _matrices_only,
    _transpose,
    _product,
    _padding,
    _dilation,
    _convolution,
]
