"""Giving the same elements another shape or another order."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.arrays import sizes
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.ops.rules.partial_values import number, propagate, replaced, vector
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import at_least, op_traits
from tensorgraph.values import shapes
from tensorgraph.values.dims import Size, SymbolicDim, divide_exactly, is_signed, unnamed
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape, Sizes, format_shape


def reshape(tensor: TensorInput, shape: TensorInput, name: str | None = None) -> Tensor:
    """The same elements in another shape, in which one -1 stands for the remaining size."""
    return build("Reshape", tensor, sizes.as_vector(shape), name=name)


@shape_rule("Reshape")
def _reshape(node: Node) -> Inferred:
    wanted = vector(node.inputs[1])
    return None if wanted is None else _in_shape(node, _reshaped(node.inputs[0].shape, wanted))


def _in_shape(node: Node, shape: Sizes) -> Fact:
    return propagate(node, shape, lambda value: value.reshape(shape), node.inputs[0])


def _reshaped(source: Sizes | None, wanted: Sizes) -> Sizes:
    negative = [size for size in wanted if isinstance(size, int) and size < 0]
    if negative not in ([], [-1]):
        raise ShapeError(
            f"a shape may have one -1 and no other negative, not {format_shape(wanted)}"
        )
    if negative:
        free = wanted.index(-1)
        result = [*wanted[:free], _wildcard_size(source, wanted), *wanted[free + 1 :]]
    else:
        # An unknown integer may be the -1, unless it is known to be a size.
        result = [unnamed() if is_signed(n) and n not in (source or ()) else n for n in wanted]
    if source is None:
        return tuple(result)
    total, count = shapes.product(source), shapes.product(result)
    if total == count:
        return tuple(result)
    factor = shapes.product(size for size in result if isinstance(size, int))
    if isinstance(total, int) and isinstance(factor, int):
        fits = isinstance(count, SymbolicDim) and total % factor == 0
        if not fits:
            raise ShapeError(
                f"the {total:,} elements of shape {format_shape(source)} do not fit the shape "
                f"{format_shape(wanted)}"
            )
    return tuple([_refined(size, total, count) for size in result])


def _wildcard_size(source: Sizes | None, wanted: Sizes) -> Size:
    if source is None:
        return unnamed()
    if 0 in wanted:
        # The kernel leaves the zeros of both sides out, and any symbol may be one.
        if not all(isinstance(size, int) for size in source):
            return unnamed()
        source = tuple([size for size in source if size != 0])
    return shapes.product(source) // shapes.product(n for n in wanted if n not in (0, -1))


def _refined(size: Size, total: Size, count: Size) -> Size:
    """One dimension of the result, refined by the number of elements."""
    others = divide_exactly(count, size) if isinstance(size, SymbolicDim) else None
    if others is None or (total == 0 and isinstance(others, SymbolicDim)):
        return size
    return shapes.merge_dims(size, divide_exactly(total, others))


def expand_dims(input: TensorInput, axis: TensorInput, name: str | None = None) -> Tensor:
    """The tensor with a new dimension of size 1, which is at `axis` in the result."""
    return build("ExpandDims", input, axis, name=name)


@shape_rule("ExpandDims")
def _expand_dims(node: Node) -> Inferred:
    shape, axis = node.inputs[0].shape, number(node.inputs[1])
    if shape is None:
        return None
    if axis is None:
        return _in_shape(node, (1,)) if not shape else shapes.of_rank(len(shape) + 1)
    axis = shapes.normalize_axis(axis, len(shape) + 1)
    return _in_shape(node, (*shape[:axis], 1, *shape[axis:]))


def squeeze(
    input: TensorInput, axis: int | Sequence[int] | None = None, name: str | None = None
) -> Tensor:
    """The tensor without these dimensions of size 1, or by default without any."""
    axes = [] if axis is None else np.ravel(axis).tolist()
    return build("Squeeze", input, squeeze_dims=axes, name=name)


@shape_rule("Squeeze")
def _squeeze(node: Node) -> Inferred:
    shape = node.inputs[0].shape
    if shape is None:
        return None
    axes = {shapes.normalize_axis(axis, len(shape)) for axis in node.attrs["squeeze_dims"]}
    if not axes:
        if not all(isinstance(size, int) for size in shape):
            return None
        axes = {axis for axis, size in enumerate(shape) if size == 1}
    for axis in axes:
        if isinstance(shape[axis], int) and shape[axis] != 1:
            raise ShapeError(f"axis {axis} of shape {format_shape(shape)} does not have size 1")
    return _in_shape(node, tuple([size for axis, size in enumerate(shape) if axis not in axes]))


@gradient_rule("Reshape ExpandDims Squeeze")
def _reshape_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return reshape(gradient, sizes.shape(op.inputs[0]))


def transpose(
    a: TensorInput,
    perm: TensorInput | None = None,
    name: str = "transpose",
    conjugate: bool = False,
) -> Tensor:
    """The tensor whose axis `i` is axis `perm[i]` of `a`. By default, the axes are reversed."""
    with op_scope(name, "transpose", a, perm) as scope:
        a = convert_to_tensor(a, name="a")
        if perm is None and a.shape.rank is not None:
            perm = list(reversed(range(a.shape.rank)))
        elif perm is None:
            perm = build("Range", build("Sub", sizes.rank(a), 1), -1, -1)
        op_type = "ConjugateTranspose" if conjugate and a.dtype.is_complex else "Transpose"
        return build(op_type, a, perm, name=scope)


def with_axes_last(x: Tensor, axes: Sequence[int | Tensor]) -> Tensor:
    """The tensor with these axes, which are ints or scalar tensors, moved behind the others."""
    rank = x.shape.rank
    static = [axis for axis in axes if isinstance(axis, int)]
    if rank is not None and len(static) == len(axes):
        last = [shapes.normalize_axis(axis, rank) for axis in static]
        return transpose(x, [axis for axis in range(rank) if axis not in last] + last)
    count = sizes.rank(x)
    moved = build("FloorMod", axes, count)
    others = build("ListDiff", build("Range", 0, count, 1), moved)
    return transpose(x, build("ConcatV2", [others, moved], 0))


@shape_rule("Transpose", "ConjugateTranspose")
def _transpose(node: Node) -> Inferred:
    source, order = node.inputs[0], vector(node.inputs[1])
    if order is None and source.shape is None:
        return None
    shape = source.with_rank(len(source.shape or ()) if order is None else len(order))
    listed = node.inputs[1].ints()
    if listed is None:
        return shape if len(set(shape)) <= 1 else shapes.of_rank(len(shape))
    axes = _permutation([shapes.normalize_axis(axis, len(shape)) for axis in listed])
    return propagate(node, tuple([shape[a] for a in axes]), lambda v: v.transpose(axes), source)


def _permutation(entries: list[int]) -> list[int]:
    if sorted(entries) != list(range(len(entries))):
        raise ShapeError(f"{entries} must have each number from 0 to {len(entries) - 1} once")
    return entries


@gradient_rule("Transpose ConjugateTranspose")
def _transpose_gradient(op: Operation, gradient: Tensor) -> Gradients:
    order = op.inputs[1]
    axes = order.fact.constant
    if axes is not None:
        return build(op.type, gradient, np.argsort(axes % max(axes.size, 1)).tolist())
    from_front = build("FloorMod", order, sizes.size(order, out_type=order.dtype))
    return build(op.type, gradient, invert_permutation(from_front))


def invert_permutation(x: TensorInput, name: str | None = None) -> Tensor:
    """The permutation `y` for which `y[x[i]]` is `i`."""
    return build("InvertPermutation", x, name=name)


@shape_rule("InvertPermutation")
def _invert_permutation(node: Node) -> Inferred:
    shape, entries = node.inputs[0].with_rank(1), node.inputs[0].ints()
    if entries is None:
        return shape
    return propagate(node, shape, lambda: np.argsort(_permutation(entries)))


def reverse(tensor: TensorInput, axis: TensorInput, name: str | None = None) -> Tensor:
    """The tensor reversed along each of the axes that the vector `axis` lists."""
    return build("ReverseV2", tensor, sizes.as_vector(axis), name=name)


@shape_rule("Reverse")
def _reverse_by_flags(node: Node) -> Shape:
    (rank,) = node.inputs[1].with_rank(1)
    return node.inputs[0].with_rank(rank) if isinstance(rank, int) else node.inputs[0].shape


@shape_rule("ReverseV2")
def _reverse(node: Node) -> Inferred:
    source, listed = node.inputs[0], node.inputs[1].ints()
    if source.shape is None or listed is None or not source.shape:
        return source.shape
    node.inputs[1].with_rank(1)
    axes = [shapes.normalize_axis(axis, len(source.shape)) for axis in listed]
    if len(set(axes)) < len(axes):
        raise ShapeError(f"the axes {listed} name one dimension twice")
    return propagate(node, source.shape, lambda value: np.flip(value, tuple(axes)), source)


def reverse_sequence(
    input: TensorInput,
    seq_lengths: TensorInput,
    seq_axis: int,
    batch_axis: int | None = None,
    name: str | None = None,
) -> Tensor:
    """The tensor with the first `seq_lengths[i]` steps of each example `i` reversed."""
    return build(
        "ReverseSequence", input, seq_lengths, seq_dim=seq_axis, batch_dim=batch_axis, name=name
    )


@shape_rule("ReverseSequence")
def _reverse_sequence(node: Node) -> Shape:
    shape, (examples,) = node.inputs[0].shape, node.inputs[1].with_rank(1)
    if shape is None:
        return None
    shapes.normalize_axis(node.attrs["seq_dim"], len(shape))
    axis = shapes.normalize_axis(node.attrs["batch_dim"], len(shape))
    batch = shapes.merge_dims(shape[axis], examples, "the batch size and the number of lengths")
    return replaced(shape, axis, batch)


@gradient_rule("Reverse ReverseV2")
def _reverse_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build(op.type, gradient, op.inputs[1])


@gradient_rule("ReverseSequence")
def _reverse_sequence_gradient(op: Operation, gradient: Tensor) -> Gradients:
    axes = op.get_attr("seq_dim"), op.get_attr("batch_dim")
    return reverse_sequence(gradient, op.inputs[1], *axes)


def roll(
    input: TensorInput, shift: TensorInput, axis: TensorInput, name: str | None = None
) -> Tensor:
    """The elements moved `shift` places along `axis`, wrapping round. Both may be vectors."""
    return build("Roll", input, shift, axis, name=name)


op_traits("Roll", input_ranks={"input": at_least(1), "shift axis": range(2)})
signatures({"[*s], [*axes], [*axes] -> [*s]": "Roll"})


@gradient_rule("Roll")
def _roll_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return roll(gradient, sizes.folded(-op.inputs[1]), op.inputs[2])


def bitcast(input: TensorInput, type: DTypeLike, name: str | None = None) -> Tensor:
    """The same bytes as another dtype. A last dimension comes or goes if their widths differ."""
    return build("Bitcast", input, type=type, name=name)


@shape_rule("Bitcast")
def _bitcast(node: Node) -> Shape:
    shape, before, after = node.inputs[0].shape, node.attrs["T"].size, node.dtypes[0].size
    if shape is None or before == after:
        return shape
    if before > after:
        return (*shape, before // after)
    what = f"the last dimension and the number of {node.attrs['T']} in one {node.dtypes[0]}"
    shapes.merge_dims(node.inputs[0].dim(-1), after // before, what)
    return shape[:-1]


op_traits("Reshape ExpandDims Squeeze", input_ranks={"shape": 1}, aliases_input=True)
op_traits("ReverseV2", input_ranks={"axis": 1})
no_gradient("InvertPermutation Bitcast")
