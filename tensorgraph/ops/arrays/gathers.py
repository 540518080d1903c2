"""Reading the slices that indices or a mask pick."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.arrays import ranges, sizes
from tensorgraph.ops.arrays.joins import concat
from tensorgraph.ops.arrays.reshapes import reshape, transpose
from tensorgraph.ops.arrays.sizes import folded
from tensorgraph.ops.basics import cast
from tensorgraph.ops.rules.cotangents import shape_of
from tensorgraph.ops.rules.gradients import Gradients, IndexedSlices, gradient_rule
from tensorgraph.ops.rules.partial_values import number, propagate
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dims import Size, SymbolicDim
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape


def gather(
    params: TensorInput,
    indices: TensorInput,
    validate_indices: bool | None = None,
    name: str | None = None,
    axis: TensorInput | None = None,
    batch_dims: int = 0,
) -> Tensor:
    """The slices of `params` at `indices` along `axis`, which the indices' dimensions replace.

    The first `batch_dims` dimensions of both are a batch, and the axis is by default the next one.
    `validate_indices` is ignored: a run on the CPU always checks them.
    """
    axis = batch_dims if axis is None else axis
    if hasattr(params, "sparse_read") and isinstance(axis, int) and axis == batch_dims == 0:
        rows: Tensor = params.sparse_read(indices, name=name)
        return rows
    return build("GatherV2", params, indices, axis, batch_dims=batch_dims, name=name)


@shape_rule("Gather", "GatherV2")
def _gather(node: Node) -> Inferred:
    (params, indices), batch = node.inputs[:2], node.attrs.get("batch_dims", 0)
    axis = node.inputs[2].scalar() if node.type == "GatherV2" else 0
    shape = gathered(params, indices, batch, axis)
    if shape is None or batch or not isinstance(axis, int):
        return shape
    length, chosen = params.dim(axis), indices.constant
    if chosen is None or not isinstance(length, int) or ((chosen < 0) | (chosen >= length)).any():
        return shape
    return propagate(node, shape, lambda value: value.take(chosen, axis), params)


def _index_fault(attrs: Mapping[str, object], inputs: Sequence[Fact]) -> str | None:
    params, chosen = inputs[0], inputs[1].constant
    axis = inputs[2].scalar() if len(inputs) > 2 else 0
    if chosen is None or not isinstance(axis, int) or 0 in (params.shape or ()):
        return None
    length = params.dim(axis)
    if not isinstance(length, int):
        return None
    outside = chosen[(chosen < 0) | (chosen >= length)]
    return f"its index {outside[0]} is not in [0, {length})" if len(outside) else None


op_traits("Gather GatherV2", kernel_fault=_index_fault)


def gathered(params: Fact, indices: Fact, batch: int, axis: Size | None = None) -> Shape:
    """The shape of the slices along `axis`, which is by default the first after the batch."""
    source, picks = params.with_rank_at_least(1), indices.shape
    if source is None or picks is None:
        return None
    if not -len(picks) <= batch <= len(picks):
        raise ShapeError(f"batch_dims is {batch}, but the indices have rank {len(picks)}")
    batch += len(picks) if batch < 0 else 0
    if isinstance(axis, SymbolicDim) and len(source) > batch + 1:
        return shapes.of_rank(len(source) + len(picks) - batch - 1)
    axis = shapes.normalize_axis(axis if isinstance(axis, int) else batch, len(source))
    if axis < batch:
        raise ShapeError(f"axis {axis} must come after the {batch} batch dimensions")
    shared = shapes.merge(source[:batch], picks[:batch]) or ()
    return (*shared, *source[batch:axis], *picks[batch:], *source[axis + 1 :])


@gradient_rule("Gather GatherV2 ResourceGather")
def _gather_gradient(op: Operation, gradient: Tensor) -> Gradients:
    params, indices, *given_axis = op.inputs
    shape, batch = shape_of(params), op.attrs.get("batch_dims", 0)
    batch = _as_static(sizes.rank(indices) + batch) if batch < 0 else batch
    axis = _as_static(cast(given_axis[0], dtypes.int32)) if given_axis else batch
    if axis != 0:
        axis = _as_static(axis % sizes.size(shape))
    if axis != 0:
        return _dense_gradient(gradient, indices, shape, axis, batch)
    if indices.shape.rank != 1:
        gradient = reshape(gradient, folded(concat([[sizes.size(indices)], shape[1:]], 0)))
        indices = reshape(indices, [-1])
    return IndexedSlices(gradient, indices, shape)


def _as_static(scalar: Tensor) -> int | Tensor:
    known = number(scalar.fact)
    return scalar if known is None else known


def _dense_gradient(
    gradient: Tensor, indices: Tensor, shape: Tensor, axis: int | Tensor, batch: int | Tensor
) -> Tensor:
    """The dense gradient of any gather, seen as one from `[examples, outer, length, inner]`."""
    parts = shape[:batch], shape[batch:axis], shape[axis + 1 :], sizes.shape(indices)[batch:]
    examples, outer, inner, picks = (_as_static(build("Prod", part, 0)) for part in parts)
    length, rows = _as_static(shape[axis]), reshape(indices, [examples, picks])
    if examples != 1:
        starts = reshape(ranges.range(examples) * length, [-1, 1])
        rows = cast(rows, dtypes.int32) + folded(starts)
    swap = [0, 2, 1, 3]
    picked = transpose(reshape(gradient, [examples, outer, picks, inner]), swap)
    sums = build("UnsortedSegmentSum", picked, rows, examples * length)
    return reshape(transpose(reshape(sums, [examples, length, outer, inner]), swap), shape)


def gather_nd(
    params: TensorInput, indices: TensorInput, name: str | None = None, batch_dims: int = 0
) -> Tensor:
    """The slices of `params` whose leading coordinates the last axis of `indices` lists.

    The first `batch_dims` dimensions of both are a batch, which the coordinates leave out.
    """
    if not batch_dims:
        return build("GatherNd", params, indices, name=name)
    with op_scope(name, "BatchGatherND", params, indices) as scope:
        params, indices = convert_to_tensor(params), convert_to_tensor(indices)
        known = [t.fact.shape for t in (params, indices) if t.fact.shape is not None]
        if batch_dims < 0 or any(len(shape) <= batch_dims for shape in known):
            raise ShapeError(
                f"`batch_dims` must be from 0 to below the ranks of {params!r} and {indices!r}, "
                f"but is {batch_dims}."
            )
        shapes.merge(*[shape[:batch_dims] for shape in known])
        column = concat([sizes.shape(indices)[:-1], [1]], 0)
        units = build("OnesLike", column)
        coordinates = []
        for axis in range(batch_dims):
            along = concat([units[:axis], column[axis : axis + 1], units[axis + 1 :]], 0)
            positions = reshape(ranges.range(column[axis], dtype=indices.dtype), along)
            coordinates.append(build("BroadcastTo", positions, column))
        return build("GatherNd", params, concat([*coordinates, indices], -1), name=scope)


@shape_rule("GatherNd")
def _gather_nd(node: Node) -> Shape:
    return gathered_nd(*node.inputs)


def gathered_nd(params: Fact, indices: Fact) -> Shape:
    """The shape of the slices whose leading coordinates the last axis of `indices` lists."""
    source, picks = params.shape, indices.with_rank_at_least(1)
    if source is None or picks is None or not isinstance(depth := picks[-1], int):
        return None
    if depth > len(source):
        raise ShapeError(f"{depth} coordinates are too many for rank {len(source)}")
    return picks[:-1] + source[depth:]


@gradient_rule("GatherNd ResourceGatherNd")
def _gather_nd_gradient(op: Operation, gradient: Tensor) -> Gradients:
    params, indices = op.inputs
    if indices.shape.rank == 2 and indices.shape[1] == 1:
        return IndexedSlices(gradient, reshape(indices, [-1]), shape_of(params))
    if (indices.shape.rank or 0) < 2:
        # `ScatterNd` would read a vector as many indices of one coordinate each.
        indices, gradient = build("ExpandDims", indices, 0), build("ExpandDims", gradient, 0)
    return build("ScatterNd", indices, gradient, folded(cast(shape_of(params), indices.dtype)))


def boolean_mask(
    tensor: TensorInput, mask: TensorInput, name: str = "boolean_mask", axis: int | None = None
) -> Tensor:
    """The slices where `mask` is true. Its dimensions are those of `tensor` from `axis` on."""
    with op_scope(name, "boolean_mask", tensor, mask):
        tensor, mask = (
            convert_to_tensor(tensor, name="tensor"),
            convert_to_tensor(mask, name="mask"),
        )
        depth, shape = mask.shape.rank, tensor.fact.shape
        if not depth:
            raise ShapeError(f"A mask needs a known rank of 1 or more, but got {mask!r}.")
        start = axis or 0
        if shape is not None:
            start = shapes.normalize_axis(start, len(shape))
            if not shapes.compatible(shape[start : start + depth], mask.fact.shape):
                raise ShapeError(f"The mask {mask!r} does not fit {tensor!r} from axis {start}.")
        if depth > 1:
            dims, mask = sizes.shape(tensor), reshape(mask, [-1])
            after = [dims[start + depth :]] if start + depth else []
            tensor = reshape(tensor, concat([dims[:start], sizes.shape(mask), *after], 0))
            start += depth - 1 if start < 0 else 0
        return gather(tensor, build("Squeeze", build("Where", mask), squeeze_dims=[1]), axis=start)


op_traits("GatherV2", input_ranks={"axis": 0})
