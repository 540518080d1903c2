"""Translations of tensor_stream's ops that make, arrange and pick apart arrays."""

from __future__ import annotations

import math

from tensorgraph.errors import GraphError
from tensorgraph.formats.plain.checks import integer, real
from tensorgraph.formats.tensor_stream.context import NodeContext, rule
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
_MAX_LITERAL_SIZE = 1024


def _fully_defined(shape: list[int | None] | None) -> list[int] | None:
    known = [size for size in shape or () if size is not None]
    return known if known == shape else None


@rule("const")
def _const(ctx: NodeContext) -> Operation:
    node = ctx.node
    shape, declared = _fully_defined(declared_shape(node)), node.dtype
    found = node.attr("value", lambda value: read_constant(value, declared, shape))
    if found is None:
        raise node.error("it has no ':value'.")
    array, dtype = found
    if shape and not array.ndim:
        return ctx.finish("Fill", ctx.constant(shape), ctx.constant(array, dtype))
    constant = ctx.constant(array, dtype, ctx.name)
    if array.size <= _MAX_LITERAL_SIZE:
        ctx.translation.literals[constant] = array
    return constant.op


@rule("placeholder")
def _placeholder(ctx: NodeContext) -> Operation:
    dtype = ctx.node.dtype or dtypes.float32
    return ctx.finish("Placeholder", dtype=dtype, shape=TensorShape(declared_shape(ctx.node)))


@rule(*_UNARY)
def _unary(ctx: NodeContext) -> Operation:
    return ctx.finish(_UNARY[ctx.node.op], ctx[0])


@rule(*_INDEXED)
def _indexed(ctx: NodeContext) -> Operation:
    return ctx.finish(_INDEXED[ctx.node.op], ctx[0], ctx.vector(1))


def _index_dtype(ctx: NodeContext, attr: str) -> DType:
    """Some gradients ask for a shape in floats, which only Ruby can use as one."""
    return dtypes.int64 if ctx.node.attr(attr, read_dtype) is dtypes.int64 else dtypes.int32


@rule("shape", "size")
def _shape_or_size(ctx: NodeContext) -> Operation:
    return ctx.finish(ctx.node.op.capitalize(), ctx[0], out_type=_index_dtype(ctx, "out_type"))


@rule("shape_n")
def _shape_n(ctx: NodeContext) -> list[Tensor]:
    dtype = _index_dtype(ctx, "out_type")
    return ctx.group([ctx.op("Shape", tensor, out_type=dtype) for tensor in ctx.tensors()])


@rule("index")
def _index(ctx: NodeContext) -> Operation:
    results, index = ctx.results(0), ctx.static(1)
    if results is not None and index is not None and index.ndim == 0 and index.dtype.kind == "i":
        if not -len(results) <= index < len(results):
            raise GraphError(f"It asks for result {index} of an op that has {len(results)}.")
        return ctx.finish("Identity", results[int(index)])
    one = ctx.constant([1])
    begin = ctx.op("Reshape", ctx.cast(ctx[1], dtypes.int32), one)
    end = ctx.op("AddV2", begin, one)
    return ctx.finish("StridedSlice", ctx[0], begin, end, one, shrink_axis_mask=1)


@rule("concat", "concat_v2")
def _concat(ctx: NodeContext) -> Operation:
    values = ctx.promote(ctx.tensors()[1:])
    if len(values) == 1:
        return ctx.finish("Identity", values[0])
    return ctx.finish("ConcatV2", values, ctx.indexes(0))


@rule("stack")
def _stack(ctx: NodeContext) -> Operation:
    return ctx.finish("Pack", ctx.promote(ctx.tensors()), axis=ctx.node.attr("axis", integer, 0))


@rule("unstack")
def _unstack(ctx: NodeContext) -> list[Tensor]:
    axis, shape = ctx.node.attr("axis", integer, 0), ctx[0].shape
    size = shape.as_list()[axis] if shape.rank and -shape.rank <= axis < shape.rank else None
    count = ctx.count(size or ctx.node.attr("num", integer))
    return list(ctx.finish("Unpack", ctx[0], num=count, axis=axis).outputs)


@rule("split")
def _split(ctx: NodeContext) -> list[Tensor]:
    parts, known = ctx.cast(ctx[1], dtypes.int32), ctx.static_sizes(1)
    axis = ctx.cast(ctx[2], dtypes.int32) if ctx.has(2) else ctx.constant(0)
    if parts.shape.rank == 0:
        count = ctx.count(known[0] if known else None)
        return list(ctx.finish("Split", axis, ctx[0], num_split=count).outputs)
    count = ctx.count(parts.shape.num_elements())
    return list(ctx.finish("SplitV", ctx[0], parts, axis, num_split=count).outputs)


@rule("squeeze")
def _squeeze(ctx: NodeContext) -> Operation:
    return ctx.finish("Squeeze", ctx[0], squeeze_dims=ctx.node.attr("axis", integers, []))


@rule("expand_dims")
def _expand_dims(ctx: NodeContext) -> Operation:
    return ctx.finish("ExpandDims", ctx[0], ctx.indexes(1) if ctx.has(1) else ctx.constant(0))


@rule("transpose")
def _transpose(ctx: NodeContext) -> Operation:
    if ctx.has(1):
        return ctx.finish("Transpose", ctx[0], ctx.indexes(1))
    backwards = ctx.op("ReverseV2", ctx.all_axes(ctx[0]), ctx.constant([0]))
    return ctx.finish("Transpose", ctx[0], backwards)


@rule("invert_permutation")
def _invert_permutation(ctx: NodeContext) -> Operation:
    return ctx.finish("InvertPermutation", ctx.indexes(0))


@rule("slice")
def _slice(ctx: NodeContext) -> Operation:
    begin, size = ctx.cast(ctx[1], dtypes.int32), ctx.node.attr("size", integers, [])
    missing = (ctx[0].shape.rank or 0) - len(size)
    if missing > 0:
        begin = ctx.op("Pad", begin, ctx.constant([[0, missing]]))
    return ctx.finish("Slice", ctx[0], begin, ctx.constant(size + [-1] * missing))


@rule("truncate")
def _truncate(ctx: NodeContext) -> Operation:
    if ctx[0].shape.rank == 0:
        return ctx.finish("Identity", ctx[0])
    size = ctx.vector(1)
    return ctx.finish("Slice", ctx[0], ctx.op("ZerosLike", size), size)


@rule("strided_slice", "strided_slice_grad")
def _strided_slice(ctx: NodeContext) -> Operation:
    """Going up, an end of -1 is the very end. Going down, an end from 0 up is included."""
    begin, end = (ctx.cast(ctx[index], dtypes.int32) for index in (1, 2))
    strides = ctx.cast(ctx[3], dtypes.int32) if ctx.has(3) else ctx.op("OnesLike", begin)
    zero, forward = ctx.constant(0), ctx.op("Sign", strides)
    is_moved = ctx.op("Equal", ctx.op("Less", end, zero), ctx.op("Greater", strides, zero))
    moved = ctx.op("AddV2", end, forward)
    # A step across zero would change which side the end counts from.
    crosses = ctx.op("NotEqual", ctx.op("Less", moved, zero), ctx.op("Less", end, zero))
    moved = ctx.op("SelectV2", crosses, ctx.op("Mul", forward, ctx.constant(2**30)), moved)
    end = ctx.op("SelectV2", is_moved, moved, end)
    if ctx.node.op == "strided_slice":
        return ctx.finish("StridedSlice", ctx[0], begin, end, strides)
    shape = ctx.cast(ctx[0], dtypes.int32)
    return ctx.finish("StridedSliceGrad", shape, begin, end, strides, ctx[4])


@rule("gather")
def _gather(ctx: NodeContext) -> Operation:
    axis = ctx.constant(ctx.node.attr("axis", integer, 0))
    return ctx.finish("GatherV2", ctx[0], ctx.indexes(1), axis)


@rule("gather_grad")
def _gather_grad(ctx: NodeContext) -> Operation:
    rows = ctx.op("GatherV2", ctx.indexes(2), ctx.constant(0), ctx.constant(0))
    return ctx.finish("UnsortedSegmentSum", ctx[0], ctx.indexes(1), rows)


@rule("dynamic_partition")
def _dynamic_partition(ctx: NodeContext) -> list[Tensor]:
    count = ctx.count(ctx.node.attr("num_partitions", integer))
    partitions = ctx.cast(ctx[1], dtypes.int32)
    return list(ctx.finish("DynamicPartition", ctx[0], partitions, num_partitions=count).outputs)


@rule("dynamic_stitch", "flow_dynamic_stitch")
def _dynamic_stitch(ctx: NodeContext) -> Operation:
    tensors = ctx.tensors()
    count = ctx.node.attr("n", integer, len(tensors) // 2)
    indexes = [ctx.cast(tensor, dtypes.int32) for tensor in tensors[:count]]
    return ctx.finish("DynamicStitch", indexes, ctx.promote(tensors[count:]))


@rule("setdiff1d")
def _setdiff1d(ctx: NodeContext) -> list[Tensor]:
    dtype = _index_dtype(ctx, "index_dtype")
    return list(ctx.finish("ListDiff", *ctx.promote(ctx.tensors()), out_idx=dtype).outputs)


@rule("where", "select")
def _where(ctx: NodeContext) -> Operation:
    """A condition of lower rank picks whole rows, and a scalar stands for any shape."""
    condition, (x, y) = ctx.cast(ctx[0], dtypes.bool_), ctx.promote([ctx[1], ctx[2]])
    rank, picked_rank = condition.shape.rank, x.shape.rank
    if rank is None or picked_rank is None:
        is_scalar = 0 in (picked_rank, y.shape.rank)
        return ctx.finish("SelectV2" if is_scalar else "Select", condition, x, y)
    for _ in range(picked_rank - rank if rank else 0):
        condition = ctx.op("ExpandDims", condition, ctx.constant(-1))
    return ctx.finish("SelectV2", condition, x, y)


@rule("broadcast_gradient_args")
def _broadcast_gradient_args(ctx: NodeContext) -> list[Tensor]:
    shapes = ctx.promote([ctx.indexes(0), ctx.indexes(1)])
    return list(ctx.finish("BroadcastGradientArgs", *shapes).outputs)


@rule("broadcast_transform")
def _broadcast_transform(ctx: NodeContext) -> list[Tensor]:
    pair = [ctx[0], ctx[1]]
    shape = ctx.op("BroadcastArgs", *(ctx.op("Shape", tensor) for tensor in pair))
    return ctx.group([ctx.op("BroadcastTo", tensor, shape) for tensor in pair])


@rule("range")
def _range(ctx: NodeContext) -> Operation:
    start, limit, delta = ctx.promote([ctx[0], ctx[1], ctx[2]])
    given_limit, given_delta = ctx.static(1), ctx.static(2)
    counts_down = given_delta is not None and (given_delta < 0).any()
    if given_limit is not None and not given_limit.any() and not counts_down:
        start, limit = limit, start  # A limit of 0 is how `range(5)` is saved.
    return ctx.finish("Range", start, limit, delta)


@rule("fill")
def _fill(ctx: NodeContext) -> Operation:
    if ctx[1].shape.rank == 0:
        return ctx.finish("Fill", ctx.vector(0), ctx[1])
    # Ruby puts the whole value in each place. Gradients do this in a branch that is never taken.
    dims = ctx.cast(ctx.vector(0), dtypes.int32)
    shape = ctx.op("ConcatV2", [dims, ctx.op("Shape", ctx[1])], ctx.constant(0))
    return ctx.gated(ctx.finish("BroadcastTo", ctx[1], shape))


def _output_shape(ctx: NodeContext) -> tuple[Tensor, list[int] | None]:
    """The shape of a new array. An initializer has none of its own, and takes its variable's."""
    if ctx.has(0):
        return ctx.vector(0), None
    of_variable = _fully_defined(ctx.usage.initialized_shapes.get(ctx.node.name))
    shape = ctx.node.attr("shape", sizes, of_variable)
    if shape is None:
        raise GraphError("The file does not record its shape.")
    return ctx.constant(shape), shape


@rule("zeros", "ones")
def _filled(ctx: NodeContext) -> Operation:
    value = ctx.constant(ctx.node.op == "ones", ctx.node.dtype or dtypes.float32)
    return ctx.finish("Fill", _output_shape(ctx)[0], value)


@rule("zeros_like", "ones_like")
def _filled_like(ctx: NodeContext) -> Operation:
    dtype = ctx.node.attr("data_type", read_dtype)
    like = ctx.cast(ctx[0], dtype or ctx[0].dtype)
    return ctx.finish("OnesLike" if ctx.node.op == "ones_like" else "ZerosLike", like)


@rule("eye")
def _eye(ctx: NodeContext) -> Operation:
    rows, columns = (ctx.cast(ctx[index], dtypes.int32) for index in (0, int(ctx.has(1))))
    places = ctx.op("Range", ctx.constant(0), rows, ctx.constant(1))
    one, zero = (ctx.constant(value, ctx.node.dtype or dtypes.float32) for value in (1, 0))
    return ctx.finish("OneHot", places, columns, one, zero)


@rule("random_uniform", "glorot_uniform", "random_standard_normal", "truncated_normal")
def _random(ctx: NodeContext) -> Operation:
    node, (shape, known) = ctx.node, _output_shape(ctx)
    dtype = node.dtype if node.dtype and node.dtype.is_floating else dtypes.float32
    if node.op == "glorot_uniform":
        fans = [1, 1, *(known or ctx.static_sizes(0))]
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
    unit = ctx.op(op_type, shape, dtype=dtype, **seeds)
    scaled = ctx.op("Mul", unit, ctx.constant(scale, dtype))
    return ctx.finish("AddV2", scaled, ctx.constant(offset, dtype))


def _resized(ctx: NodeContext, image: Tensor) -> Tensor:
    size = ctx.node.attr("new_shape", sizes)
    if size is None:
        return image
    is_nearest = ctx.node.attr("resample_method", symbol) == "nearest_neighbor"
    op_type = "ResizeNearestNeighbor" if is_nearest else "ResizeBilinear"
    batch = ctx.op("ExpandDims", ctx.cast(image, dtypes.float32), ctx.constant(0))
    batch = ctx.op(op_type, batch, ctx.constant(size), half_pixel_centers=True)
    return ctx.op("Round", ctx.op("Squeeze", batch, squeeze_dims=[0]))


@rule("decode_png", "decode_jpg")
def _decode_image(ctx: NodeContext) -> Operation:
    op_type, usual = ("DecodePng", 4) if ctx.node.op == "decode_png" else ("DecodeJpeg", 3)
    channels = ctx.node.attr("channels", integer) or usual
    image = _resized(ctx, ctx.op(op_type, ctx[0], channels=channels))
    dtype = ctx.node.dtype
    return ctx.finish("Cast", image, DstT=dtypes.uint8 if dtype in (None, dtypes.string) else dtype)


@rule("encode_png")
def _encode_png(ctx: NodeContext) -> Operation:
    return ctx.finish("EncodePng", ctx.cast(_resized(ctx, ctx[0]), dtypes.uint8))
