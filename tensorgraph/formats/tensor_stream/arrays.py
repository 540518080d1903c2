"""Translations of tensor_stream's ops that make, arrange and pick apart arrays."""

from __future__ import annotations

import math

from tensorgraph.errors import GraphError
from tensorgraph.formats.plain.checks import integer, real
from tensorgraph.formats.tensor_stream.context import Step, rule
from tensorgraph.formats.tensor_stream.nodes import (
    integers,
    read_constant,
    read_dtype,
    sizes,
    symbol,
)
from tensorgraph.formats.tensor_stream.usage import declared_shape
from tensorgraph.graph import Operation, Tensor
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DType
from tensorgraph.values.tensor_shape import TensorShape

# Ops that take an array, and then indexes.
_INDEXED = {"pad": "Pad", "reshape": "Reshape", "tile": "Tile"}
_UNARY = {"identity": "Identity", "rank": "Rank", "stop_gradient": "StopGradient"}
_MOST_REMADE = 1024


def _definite(shape: list[int | None] | None) -> list[int] | None:
    known = [size for size in shape or () if size is not None]
    return known if known == shape else None


@rule("const")
def _const(step: Step) -> Operation:
    node = step.node
    shape, declared = _definite(declared_shape(node)), node.dtype
    found = node.attr("value", lambda value: read_constant(value, declared, shape))
    if found is None:
        raise node.error("it has no ':value'.")
    array, dtype = found
    if shape and not array.ndim:
        return step.last("Fill", step.constant(shape), step.constant(array, dtype))
    constant = step.constant(array, dtype, step.name)
    if array.size <= _MOST_REMADE:
        step.progress.literals[constant] = array
    return constant.op


@rule("placeholder")
def _placeholder(step: Step) -> Operation:
    dtype = step.node.dtype or dtypes.float32
    return step.last("Placeholder", dtype=dtype, shape=TensorShape(declared_shape(step.node)))


@rule(*_UNARY)
def _unary(step: Step) -> Operation:
    return step.last(_UNARY[step.node.op], step[0])


@rule(*_INDEXED)
def _indexed(step: Step) -> Operation:
    return step.last(_INDEXED[step.node.op], step[0], step.vector(1))


def _index_dtype(step: Step, attr: str) -> DType:
    """Some gradients ask for a shape in floats, which only Ruby can use as one."""
    return dtypes.int64 if step.node.attr(attr, read_dtype) is dtypes.int64 else dtypes.int32


@rule("shape", "size")
def _measure(step: Step) -> Operation:
    return step.last(step.node.op.capitalize(), step[0], out_type=_index_dtype(step, "out_type"))


@rule("shape_n")
def _shape_n(step: Step) -> list[Tensor]:
    dtype = _index_dtype(step, "out_type")
    return step.group([step.op("Shape", tensor, out_type=dtype) for tensor in step.tensors()])


@rule("index")
def _index(step: Step) -> Operation:
    results, index = step.results(0), step.known(1)
    if results is not None and index is not None and index.ndim == 0 and index.dtype.kind == "i":
        if not -len(results) <= index < len(results):
            raise GraphError(f"It asks for result {index} of an op that has {len(results)}.")
        return step.last("Identity", results[int(index)])
    one = step.constant([1])
    begin = step.op("Reshape", step.cast(step[1], dtypes.int32), one)
    end = step.op("AddV2", begin, one)
    return step.last("StridedSlice", step[0], begin, end, one, shrink_axis_mask=1)


@rule("concat", "concat_v2")
def _concat(step: Step) -> Operation:
    values = step.alike(step.tensors()[1:])
    if len(values) == 1:
        return step.last("Identity", values[0])
    return step.last("ConcatV2", values, step.indexes(0))


@rule("stack")
def _stack(step: Step) -> Operation:
    return step.last("Pack", step.alike(step.tensors()), axis=step.node.attr("axis", integer, 0))


@rule("unstack")
def _unstack(step: Step) -> list[Tensor]:
    axis, shape = step.node.attr("axis", integer, 0), step[0].shape
    size = shape.as_list()[axis] if shape.rank and -shape.rank <= axis < shape.rank else None
    count = step.count(size or step.node.attr("num", integer))
    return list(step.last("Unpack", step[0], num=count, axis=axis).outputs)


@rule("split")
def _split(step: Step) -> list[Tensor]:
    parts, known = step.cast(step[1], dtypes.int32), step.known_sizes(1)
    axis = step.cast(step[2], dtypes.int32) if step.has(2) else step.constant(0)
    if parts.shape.rank == 0:
        count = step.count(known[0] if known else None)
        return list(step.last("Split", axis, step[0], num_split=count).outputs)
    count = step.count(parts.shape.num_elements())
    return list(step.last("SplitV", step[0], parts, axis, num_split=count).outputs)


@rule("squeeze")
def _squeeze(step: Step) -> Operation:
    return step.last("Squeeze", step[0], squeeze_dims=step.node.attr("axis", integers, []))


@rule("expand_dims")
def _expand_dims(step: Step) -> Operation:
    return step.last("ExpandDims", step[0], step.indexes(1) if step.has(1) else step.constant(0))


@rule("transpose")
def _transpose(step: Step) -> Operation:
    if step.has(1):
        return step.last("Transpose", step[0], step.indexes(1))
    backwards = step.op("ReverseV2", step.all_axes(step[0]), step.constant([0]))
    return step.last("Transpose", step[0], backwards)


@rule("invert_permutation")
def _invert_permutation(step: Step) -> Operation:
    return step.last("InvertPermutation", step.indexes(0))


@rule("slice")
def _slice(step: Step) -> Operation:
    begin, size = step.cast(step[1], dtypes.int32), step.node.attr("size", integers, [])
    missing = (step[0].shape.rank or 0) - len(size)
    if missing > 0:
        begin = step.op("Pad", begin, step.constant([[0, missing]]))
    return step.last("Slice", step[0], begin, step.constant(size + [-1] * missing))


@rule("truncate")
def _truncate(step: Step) -> Operation:
    if step[0].shape.rank == 0:
        return step.last("Identity", step[0])
    size = step.vector(1)
    return step.last("Slice", step[0], step.op("ZerosLike", size), size)


@rule("strided_slice", "strided_slice_grad")
def _strided_slice(step: Step) -> Operation:
    """Going up, an end of -1 is the very end. Going down, an end from 0 up is included."""
    begin, end = (step.cast(step[index], dtypes.int32) for index in (1, 2))
    strides = step.cast(step[3], dtypes.int32) if step.has(3) else step.op("OnesLike", begin)
    zero, forward = step.constant(0), step.op("Sign", strides)
    is_moved = step.op("Equal", step.op("Less", end, zero), step.op("Greater", strides, zero))
    moved = step.op("AddV2", end, forward)
    # A step across zero would change which side the end counts from.
    crosses = step.op("NotEqual", step.op("Less", moved, zero), step.op("Less", end, zero))
    moved = step.op("SelectV2", crosses, step.op("Mul", forward, step.constant(2**30)), moved)
    end = step.op("SelectV2", is_moved, moved, end)
    if step.node.op == "strided_slice":
        return step.last("StridedSlice", step[0], begin, end, strides)
    shape = step.cast(step[0], dtypes.int32)
    return step.last("StridedSliceGrad", shape, begin, end, strides, step[4])


@rule("gather")
def _gather(step: Step) -> Operation:
    axis = step.constant(step.node.attr("axis", integer, 0))
    return step.last("GatherV2", step[0], step.indexes(1), axis)


@rule("gather_grad")
def _gather_grad(step: Step) -> Operation:
    rows = step.op("GatherV2", step.indexes(2), step.constant(0), step.constant(0))
    return step.last("UnsortedSegmentSum", step[0], step.indexes(1), rows)


@rule("dynamic_partition")
def _dynamic_partition(step: Step) -> list[Tensor]:
    count = step.count(step.node.attr("num_partitions", integer))
    partitions = step.cast(step[1], dtypes.int32)
    return list(step.last("DynamicPartition", step[0], partitions, num_partitions=count).outputs)


@rule("dynamic_stitch", "flow_dynamic_stitch")
def _dynamic_stitch(step: Step) -> Operation:
    tensors = step.tensors()
    count = step.node.attr("n", integer, len(tensors) // 2)
    indexes = [step.cast(tensor, dtypes.int32) for tensor in tensors[:count]]
    return step.last("DynamicStitch", indexes, step.alike(tensors[count:]))


@rule("setdiff1d")
def _setdiff1d(step: Step) -> list[Tensor]:
    dtype = _index_dtype(step, "index_dtype")
    return list(step.last("ListDiff", *step.alike(step.tensors()), out_idx=dtype).outputs)


@rule("where", "select")
def _where(step: Step) -> Operation:
    """A condition of lower rank picks whole rows, and a scalar stands for any shape."""
    condition, (x, y) = step.cast(step[0], dtypes.bool_), step.alike([step[1], step[2]])
    rank, picked_rank = condition.shape.rank, x.shape.rank
    if rank is None or picked_rank is None:
        is_scalar = 0 in (picked_rank, y.shape.rank)
        return step.last("SelectV2" if is_scalar else "Select", condition, x, y)
    for _ in range(picked_rank - rank if rank else 0):
        condition = step.op("ExpandDims", condition, step.constant(-1))
    return step.last("SelectV2", condition, x, y)


@rule("broadcast_gradient_args")
def _broadcast_gradient_args(step: Step) -> list[Tensor]:
    shapes = step.alike([step.indexes(0), step.indexes(1)])
    return list(step.last("BroadcastGradientArgs", *shapes).outputs)


@rule("broadcast_transform")
def _broadcast_transform(step: Step) -> list[Tensor]:
    pair = [step[0], step[1]]
    shape = step.op("BroadcastArgs", *(step.op("Shape", tensor) for tensor in pair))
    return step.group([step.op("BroadcastTo", tensor, shape) for tensor in pair])


@rule("range")
def _range(step: Step) -> Operation:
    start, limit, delta = step.alike([step[0], step[1], step[2]])
    given_limit, given_delta = step.known(1), step.known(2)
    counts_down = given_delta is not None and (given_delta < 0).any()
    if given_limit is not None and not given_limit.any() and not counts_down:
        start, limit = limit, start  # A limit of 0 is how `range(5)` is saved.
    return step.last("Range", start, limit, delta)


@rule("fill")
def _fill(step: Step) -> Operation:
    if step[1].shape.rank == 0:
        return step.last("Fill", step.vector(0), step[1])
    # Ruby puts the whole value in each place. Gradients do this in a branch that is never taken.
    dims = step.cast(step.vector(0), dtypes.int32)
    shape = step.op("ConcatV2", [dims, step.op("Shape", step[1])], step.constant(0))
    return step.lazy(step.last("BroadcastTo", step[1], shape))


def _made_shape(step: Step) -> tuple[Tensor, list[int] | None]:
    """The shape of a new array. An initializer has none of its own, and takes its variable's."""
    if step.has(0):
        return step.vector(0), None
    of_variable = _definite(step.survey.initialized_shapes.get(step.node.name))
    shape = step.node.attr("shape", sizes, of_variable)
    if shape is None:
        raise GraphError("The file does not record its shape.")
    return step.constant(shape), shape


@rule("zeros", "ones")
def _uniform_array(step: Step) -> Operation:
    value = step.constant(step.node.op == "ones", step.node.dtype or dtypes.float32)
    return step.last("Fill", _made_shape(step)[0], value)


@rule("zeros_like", "ones_like")
def _uniform_like(step: Step) -> Operation:
    dtype = step.node.attr("data_type", read_dtype)
    like = step.cast(step[0], dtype or step[0].dtype)
    return step.last("OnesLike" if step.node.op == "ones_like" else "ZerosLike", like)


@rule("eye")
def _eye(step: Step) -> Operation:
    rows, columns = (step.cast(step[index], dtypes.int32) for index in (0, int(step.has(1))))
    places = step.op("Range", step.constant(0), rows, step.constant(1))
    one, zero = (step.constant(value, step.node.dtype or dtypes.float32) for value in (1, 0))
    return step.last("OneHot", places, columns, one, zero)


@rule("random_uniform", "glorot_uniform", "random_standard_normal", "truncated_normal")
def _random(step: Step) -> Operation:
    node, (shape, known) = step.node, _made_shape(step)
    dtype = node.dtype if node.dtype and node.dtype.is_floating else dtypes.float32
    if node.op == "glorot_uniform":
        fans = [1, 1, *(known or step.known_sizes(0))]
        bound = math.sqrt(6 / max((fans[2] if len(fans) > 3 else 1) + fans[-1], 1))
        op_type, offset, scale = "RandomUniform", -bound, 2 * bound
    elif node.op == "random_uniform":
        offset = node.attr("minval", real, 0.0)
        op_type, scale = "RandomUniform", node.attr("maxval", real, 1.0) - offset
    else:
        op_type = "TruncatedNormal" if node.op == "truncated_normal" else "RandomStandardNormal"
        offset, scale = node.attr("mean", real, 0.0), node.attr("stddev", real, 1.0)
    seed = node.attr("seed", integer)
    # Two zeros would ask for a random seed.
    seeds = {} if seed is None else {"seed": seed, "seed2": node.position + 1}
    unit = step.op(op_type, shape, dtype=dtype, **seeds)
    scaled = step.op("Mul", unit, step.constant(scale, dtype))
    return step.last("AddV2", scaled, step.constant(offset, dtype))


def _resized(step: Step, image: Tensor) -> Tensor:
    size = step.node.attr("new_shape", sizes)
    if size is None:
        return image
    is_nearest = step.node.attr("resample_method", symbol) == "nearest_neighbor"
    op_type = "ResizeNearestNeighbor" if is_nearest else "ResizeBilinear"
    batch = step.op("ExpandDims", step.cast(image, dtypes.float32), step.constant(0))
    batch = step.op(op_type, batch, step.constant(size), half_pixel_centers=True)
    return step.op("Round", step.op("Squeeze", batch, squeeze_dims=[0]))


@rule("decode_png", "decode_jpg")
def _decode_image(step: Step) -> Operation:
    op_type, usual = ("DecodePng", 4) if step.node.op == "decode_png" else ("DecodeJpeg", 3)
    channels = step.node.attr("channels", integer) or usual
    image = _resized(step, step.op(op_type, step[0], channels=channels))
    dtype = step.node.dtype
    return step.last("Cast", image, DstT=dtypes.uint8 if dtype in (None, dtypes.string) else dtype)


@rule("encode_png")
def _encode_png(step: Step) -> Operation:
    return step.last("EncodePng", step.cast(_resized(step, step[0]), dtypes.uint8))
