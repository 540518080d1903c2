"""Joining tensors, and taking one apart."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np

from tensorgraph.builder import build, build_all, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.ops.arrays import sizes
from tensorgraph.ops.basics import cast
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.ops.rules.partial_values import divided, number, propagate, replaced, vector
from tensorgraph.ops.rules.shape_tables import stated_shape
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import at_least, op_traits
from tensorgraph.values import shapes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dims import Size, is_signed, unknown_integer, unnamed, visible
from tensorgraph.values.facts import Fact, IfVector
from tensorgraph.values.shapes import Sizes, format_shape


def stack(values: Iterable[TensorInput], axis: int = 0, name: str = "stack") -> Tensor:
    """Tensors of one shape side by side, along a new dimension that is at `axis` in the result."""
    if axis == 0:
        return convert_to_tensor(values, name=name)
    return build("Pack", list(values), axis=axis, name=name)


@shape_rule("Pack")
def _pack(node: Node) -> Inferred:
    shape = shapes.merge(*[fact.shape for fact in node.inputs])
    if shape is None:
        return Fact(node.dtypes[0], None, IfVector(len(node.inputs)))
    axis = shapes.normalize_axis(node.attrs["axis"], len(shape) + 1)
    # An input of unknown rank takes its shape from the others, so that it has entries.
    parts = [fact if fact.shape == shape else fact.reshaped(shape) for fact in node.inputs]
    shape = (*shape[:axis], len(parts), *shape[axis:])
    return propagate(node, shape, lambda *values: np.stack(values, axis), *parts)


@gradient_rule("Pack")
def _pack_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return unstack(gradient, len(op.inputs), op.get_attr("axis"))


def unstack(
    value: TensorInput, num: int | None = None, axis: int = 0, name: str = "unstack"
) -> list[Tensor]:
    """The slices along `axis`. `num`, their number, is needed only if that size is unknown."""
    with op_scope(name, "unstack", value) as scope:
        value = convert_to_tensor(value, name="value")
        count = value.fact.dim(axis) if num is None else num
        if not isinstance(count, Integral):
            raise ShapeError(f"The size of axis {axis} of {value!r} is not known. Give `num`.")
        return build_all("Unpack", value, num=count, axis=axis, name=scope)


@shape_rule("Unpack")
def _unpack(node: Node) -> Inferred:
    (source,), count = node.inputs, len(node.dtypes)
    if source.shape is None:
        return [None] * count
    axis = shapes.normalize_axis(node.attrs["axis"], len(source.shape))
    shapes.merge_dims(source.shape[axis], count, f"the size of axis {axis} and `num`")
    shape = replaced(source.shape, axis)
    return [
        propagate(node, shape, operator.methodcaller("take", index, axis), source)
        for index in range(count)
    ]


@gradient_rule("Unpack")
def _unpack_gradient(op: Operation, *gradients: Tensor) -> Gradients:
    return build("Pack", gradients, axis=op.get_attr("axis"))


def concat(values: TensorInput, axis: TensorInput, name: str = "concat") -> Tensor:
    """The tensors end to end along `axis`. Their other dimensions must be equal."""
    parts = list(values) if isinstance(values, list | tuple) else [values]
    if isinstance(values, int):
        raise ShapeError("`concat` takes the list of tensors first, and then the axis.")
    if len(parts) == 1:
        return build("Identity", parts[0], name=name)
    with op_scope(name, "concat", parts) as scope:
        if any(isinstance(part, TensorLike) and part.shape.rank == 0 for part in parts):
            raise ShapeError("Scalars have no axis to join along. Use `tg.stack`.")
        return build("ConcatV2", parts, axis, name=scope)


@shape_rule("Concat", "ConcatV2")
def _concat(node: Node) -> Inferred:
    parts = node.input_list("values")
    axis = number(node.input("concat_dim" if node.type == "Concat" else "axis"))
    known = [fact.shape for fact in parts if fact.shape is not None]
    if not known:
        lengths = [fact.if_vector.length for fact in parts if fact.if_vector]
        is_known = len(lengths) == len(parts) and sum(lengths) <= shapes.MAX_RANK
        return Fact(node.dtypes[0], None, IfVector(sum(lengths)) if is_known else None)
    if axis == 0 and not any(known):
        # Old files join scalars into a vector, and the kernel still does.
        return propagate(node, (len(parts),), lambda *values: np.stack(values), *parts)
    rank = len(known[0])
    if rank == 1 and len(known) < len(parts):
        parts = [fact.as_vector() for fact in parts]
    if axis is None and rank != 1:
        return shapes.of_rank(max(rank, 1))
    axis = shapes.normalize_axis(axis or 0, rank)
    other_dims = [replaced(shape, axis, 0) if len(shape) == rank else shape for shape in known]
    try:
        merged = shapes.merge(*other_dims) or ()
    except ShapeError:
        listed = ", ".join(map(format_shape, dict.fromkeys(known)))
        raise ShapeError(f"shapes may differ only on axis {axis}, but are {listed}") from None
    shape = replaced(merged, axis, sum(fact.dim(axis) for fact in parts))
    return propagate(node, shape, lambda *values: np.concatenate(values, axis), *parts)


@gradient_rule("Concat ConcatV2")
def _concat_gradient(op: Operation, gradient: Tensor) -> Gradients:
    axis_first = op.type == "Concat"
    axis, parts = (op.inputs[0], op.inputs[1:]) if axis_first else (op.inputs[-1], op.inputs[:-1])
    index = number(axis.fact)
    lengths = [sizes.dimension(part, axis if index is None else index) for part in parts]
    pieces = split(gradient, lengths, cast(axis, "int32") if index is None else index)
    return [None, *pieces] if axis_first else pieces


@shape_rule("ConcatOffset")
def _concat_offset(node: Node) -> Inferred:
    axis, parts = number(node.inputs[0]), node.inputs[1:]
    shape = shapes.merge((None,), *[fact.shape for fact in parts])
    entries = [vector(fact.reshaped(shape)) for fact in parts]
    if axis is None or not entries[0]:
        return [shape] * len(parts)
    axis = shapes.normalize_axis(axis, len(entries[0]))
    starts = itertools.accumulate([part[axis] for part in entries if part], initial=0)
    zeros: Sizes = (0,) * len(entries[0])
    return [
        Fact.of_value(dtype, replaced(zeros, axis, start))
        for dtype, start in zip(node.dtypes, starts)
    ]


def split(
    value: TensorInput,
    num_or_size_splits: TensorInput,
    axis: TensorInput = 0,
    num: int | None = None,
    name: str = "split",
) -> list[Tensor]:
    """Pieces along `axis`: so many equal ones, or ones of these sizes, of which one may be -1.

    `num`, the number of pieces, is needed only if the sizes are a tensor of unknown length.
    """
    if isinstance(num_or_size_splits, Integral):
        return build_all("Split", axis, value, num_split=num_or_size_splits, name=name)
    with op_scope(name, "split", value, num_or_size_splits, axis) as scope:
        lengths = convert_to_tensor(num_or_size_splits, name="size_splits")
        if lengths.shape.rank == 0:
            raise ShapeError("`split` takes the number of pieces as an int, or a vector of sizes.")
        count = lengths.fact.dim(0) if num is None else num
        if not isinstance(count, Integral):
            raise ShapeError(f"The length of {lengths!r} is not known. Give `num`.")
        return build_all("SplitV", value, lengths, axis, num_split=count, name=scope)


@shape_rule("Split", "SplitV")
def _split(node: Node) -> Inferred:
    source, axis, count = node.input("value"), number(node.input("split_dim")), len(node.dtypes)
    if count == 1:
        return source
    if source.shape is None:
        return [None] * count
    if axis is None and source.rank != 1:
        return [(None,) * len(source.shape)] * count
    axis = shapes.normalize_axis(axis or 0, len(source.shape))
    whole = source.shape[axis]
    if node.type == "Split":
        lengths = [divided(whole, count, f"the size of axis {axis}")] * count
    else:
        lengths = _piece_lengths(whole, node.input("size_splits"), count)
    if not all(isinstance(length, int) for length in lengths):
        return [replaced(source.shape, axis, length) for length in lengths]
    stops = list(itertools.accumulate(lengths))
    return [
        propagate(
            node,
            replaced(source.shape, axis, length),
            operator.itemgetter((*[slice(None)] * axis, slice(stop - length, stop))),
            source,
        )
        for length, stop in zip(lengths, stops)
    ]


def _piece_lengths(whole: Size, given: Fact, count: int) -> list[Size]:
    lengths = list(vector(given) or [unknown_integer() for _ in range(count)])
    shown = format_shape(lengths)
    if len(lengths) != count:
        raise ShapeError(f"{count} pieces need as many sizes, but got {shown}")
    free = [index for index, length in enumerate(lengths) if length == -1]
    free = free or [index for index, length in enumerate(lengths) if is_signed(length)]
    if len(free) == 1:
        lengths[free[0]] = whole - sum(replaced(tuple(lengths), free[0]))
    elif -1 not in lengths:
        lengths = [unnamed() if is_signed(length) else length for length in lengths]
    total = sum(lengths)
    if not shapes.compatible((total,), (whole,)) or any(
        isinstance(length, int) and length < 0 for length in lengths
    ):
        raise ShapeError(f"the sizes {shown} do not add up to {visible(whole)}")
    return lengths


@gradient_rule("Split")
def _split_gradient(op: Operation, *gradients: Tensor) -> Gradients:
    return None, concat(gradients, op.inputs[0])


@gradient_rule("SplitV")
def _split_v_gradient(op: Operation, *gradients: Tensor) -> Gradients:
    return concat(gradients, op.inputs[2])


def dynamic_partition(
    data: TensorInput, partitions: TensorInput, num_partitions: int, name: str | None = None
) -> list[Tensor]:
    """The slices of `data`, each sent to the output that `partitions` gives for it."""
    return build_all("DynamicPartition", data, partitions, num_partitions=num_partitions, name=name)


@shape_rule("DynamicPartition")
def _dynamic_partition(node: Node) -> Inferred:
    data, partitions = node.inputs
    row, chosen = _row_shape(partitions, data), partitions.constant
    if row is None or chosen is None:
        return [None if row is None else (None, *row)] * len(node.dtypes)
    masks = [chosen == index for index in range(len(node.dtypes))]
    return [propagate(node, (int(m.sum()), *row), operator.itemgetter(m), data) for m in masks]


def _row_shape(indices: Fact, data: Fact) -> Sizes | None:
    """The shape of what `data` holds for each index."""
    if indices.shape is None or data.shape is None:
        return None
    if not shapes.compatible(indices.shape, data.shape[: len(indices.shape)]):
        raise ShapeError(
            f"the data's shape {data.describe_shape()} must start with that of its indices, "
            f"{indices.describe_shape()}"
        )
    return data.shape[len(indices.shape) :]


@gradient_rule("DynamicPartition")
def _dynamic_partition_gradient(op: Operation, *gradients: Tensor) -> Gradients:
    data, partitions = op.inputs
    flat = build("Reshape", partitions, [-1])
    origins = dynamic_partition(build("Range", 0, sizes.size(flat), 1), flat, len(gradients))
    return build("Reshape", dynamic_stitch(origins, gradients), sizes.shape(data))


def dynamic_stitch(
    indices: Iterable[TensorInput], data: Iterable[TensorInput], name: str | None = None
) -> Tensor:
    """The tensor whose row `indices[k][i]` is `data[k][i]`. Of equal indices, the last wins."""
    return build("DynamicStitch", indices, data, name=name)


@shape_rule("DynamicStitch", "ParallelDynamicStitch")
def _dynamic_stitch(node: Node) -> Inferred:
    indices, data = node.input_list("indices"), node.input_list("data")
    row = shapes.merge(*map(_row_shape, indices, data))
    listed = [fact.ints() for fact in indices]
    if row is None or None in listed:
        return None if row is None else (None, *row)
    rows = [index for part in listed for index in part or ()]
    shape = (max([-1, *rows]) + 1, *row)
    # A row that no index names is left unset, and the parallel op has no order among equal ones.
    named_once = len(rows) == shape[0] or node.type == "DynamicStitch"
    if min(rows, default=0) < 0 or len(set(rows)) != shape[0] or not named_once:
        return shape
    return propagate(node, shape, lambda *values: _stitched(rows, values, shape), *data)


def _stitched(rows: list[int], values: Sequence[Array], shape: Sizes) -> Array:
    flat = np.concatenate([value.reshape(-1) for value in values]).reshape(len(rows), *shape[1:])
    last = {row: place for place, row in enumerate(rows)}
    return flat[[last[row] for row in sorted(last)]]


@gradient_rule("DynamicStitch ParallelDynamicStitch")
def _dynamic_stitch_gradient(op: Operation, gradient: Tensor) -> Gradients:
    indices = op.inputs[: len(op.inputs) // 2]
    return [None] * len(indices) + [build("GatherV2", gradient, rows, 0) for rows in indices]


shape_rule("ParallelConcat _ParallelConcatStart")(stated_shape)
op_traits("Concat ConcatV2", input_ranks={"values": at_least(1), "axis concat_dim": 0})
op_traits("SplitV", input_ranks={"value": at_least(1)})
no_gradient("ConcatOffset")
