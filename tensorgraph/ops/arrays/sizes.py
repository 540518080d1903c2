"""Shapes, sizes and ranks as tensors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from tensorgraph.builder import build, build_all, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput, TensorLike
from tensorgraph.ops.basics import cast, constant
from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.partial_values import vector
from tensorgraph.ops.sparse_tensor import SparseTensor
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dims import Size, unnamed
from tensorgraph.values.dtypes import DType, DTypeLike, as_dtype
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape


def tensor_like(value: TensorInput) -> TensorLike:
    """Something with a dtype and a shape. A variable is not read for that."""
    return value if isinstance(value, TensorLike) else convert_to_tensor(value)


def as_vector(value: TensorInput) -> TensorInput:
    """A scalar as a list of one, since TensorFlow's inference needs a shape to be a vector."""
    is_scalar = value.shape == () if hasattr(value, "shape") else isinstance(value, int)
    return [value] if is_scalar else value


def folded(tensor: Tensor) -> Tensor | Array:
    """The tensor's constant value, if inference knows it. A gradient then needs fewer ops."""
    value = tensor.fact.constant
    return tensor if value is None else value


def shape(
    input: TensorInput | SparseTensor, name: str | None = None, out_type: DTypeLike | None = None
) -> Tensor:
    """The dimensions as a vector, by default of int32. It is a constant if all are known."""
    if isinstance(input, SparseTensor):
        return cast(input.dense_shape, out_type or dtypes.int32, name)
    with op_scope(name, "Shape", input) as scope:
        input, dtype = tensor_like(input), out_type or dtypes.int32
        if input.shape.is_fully_defined():
            return constant(input.shape.as_list(), dtype, name=scope)
        return build("Shape", input, out_type=dtype, name=scope)


def dimension(tensor: Tensor, axis: int | Tensor) -> int | Tensor:
    """The size of one axis: an int if it is known, and else a tensor."""
    known = tensor.fact.dim(axis) if isinstance(axis, int) else None
    return known if isinstance(known, int) else shape(tensor)[axis]


def shape_n(
    input: Iterable[TensorInput], out_type: DTypeLike = dtypes.int32, name: str | None = None
) -> list[Tensor]:
    """The shape of each of several tensors of one dtype."""
    return build_all("ShapeN", list(input), out_type=out_type, name=name)


@shape_rule("Shape", "ShapeN")
def _shape(node: Node) -> Inferred:
    return [
        Fact(dtype, (None,)) if fact.shape is None else _of_entries(dtype, fact.shape)
        for dtype, fact in zip(node.dtypes, node.inputs)
    ]


def _of_entries(dtype: DType, entries: Size | Sequence[Size]) -> Fact:
    return Fact.of_value(dtype, np.array(entries, object))


def size(input: TensorInput, name: str | None = None, out_type: DTypeLike | None = None) -> Tensor:
    """The number of elements, by default as an int32. It is a constant if it is known."""
    with op_scope(name, "Size", input) as scope:
        input, dtype = tensor_like(input), as_dtype(out_type or dtypes.int32)
        count = input.shape.num_elements()
        if count is not None:
            return constant(count, dtype, name=scope)
        return build("Size", input, out_type=dtype, name=scope)


@shape_rule("Size")
def _size(node: Node) -> Fact:
    sizes = node.inputs[0].shape
    return _of_entries(node.dtypes[0], unnamed() if sizes is None else shapes.product(sizes))


def rank(input: TensorInput, name: str | None = None) -> Tensor:
    """The number of dimensions. It is a constant if it is known."""
    with op_scope(name, "Rank", input) as scope:
        input = tensor_like(input)
        if input.shape.rank is not None:
            return constant(input.shape.rank, name=scope)
        return build("Rank", input, name=scope)


@shape_rule("Rank")
def _rank(node: Node) -> Fact:
    known = node.inputs[0].rank
    return _of_entries(node.dtypes[0], unnamed() if known is None else known)


def ensure_shape(x: TensorInput, shape: ShapeLike, name: str | None = None) -> Tensor:
    """The same value, with a shape that inference relies on and that each run checks."""
    return build("EnsureShape", x, shape=TensorShape(shape), name=name)


def broadcast_dynamic_shape(shape_x: TensorInput, shape_y: TensorInput) -> Tensor:
    """The shape of an elementwise result of tensors with these two shapes."""
    return build("BroadcastArgs", shape_x, shape_y)


@shape_rule("BroadcastArgs")
def _broadcast_args(node: Node) -> Inferred:
    result = shapes.broadcast(*map(vector, node.inputs))
    return (None,) if result is None else _of_entries(node.dtypes[0], result)


@shape_rule("BroadcastGradientArgs")
def _broadcast_gradient_args(node: Node) -> Inferred:
    first, second = map(vector, node.inputs)
    if first is None or second is None:
        return [(None,), (None,)]
    if first == second:
        return [_of_entries(node.dtypes[0], [])] * 2
    result = shapes.broadcast(first, second) or ()
    # The kernel lists every axis of size 1, unless the two shapes are the same.
    differ = not shapes.compatible(first, second)
    outputs: list[Fact | Shape] = []
    for sizes in (first, second):
        padded = (1,) * (len(result) - len(sizes)) + sizes
        axes = [axis for axis, size in enumerate(padded) if size == 1]
        known = all(isinstance(size, int) for size in sizes) and (differ or not axes)
        outputs.append(_of_entries(node.dtypes[0], axes) if known else (None,))
    return outputs


op_traits("BroadcastArgs BroadcastGradientArgs", input_ranks={"s0 s1": 1})
no_gradient("Shape ShapeN Size Rank BroadcastArgs BroadcastGradientArgs")
