"""Tensors that repeat one value, or another tensor."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tensorgraph.builder import build
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import DTypeError, ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.arrays import sizes
from tensorgraph.ops.basics import constant
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.ops.rules.partial_values import counts, divided, propagate
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType, DTypeLike, as_dtype
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape, format_shape
from tensorgraph.values.tensor_shape import TensorShape

# From this size on a `Fill` is used, so that no tool that reads the graph expands a constant.
_LARGE = 1000


def fill(dims: TensorInput, value: TensorInput, name: str | None = None) -> Tensor:
    """A tensor of shape `dims` in which each element is the scalar `value`."""
    return build("Fill", sizes.as_vector(dims), value, name=name)


@shape_rule("Fill")
def _fill(node: Node) -> Inferred:
    shape: Any = counts(node.inputs[0], "a dimension")
    value = node.inputs[1]
    # Old files have a vector of one in place of the scalar.
    if value.shape and not shapes.compatible(value.shape, (1,)):
        raise ShapeError(f"the value must be a scalar, but has shape {value.describe_shape()}")
    return propagate(node, shape, lambda entry: np.broadcast_to(entry.reshape(()), shape), value)


@gradient_rule("Fill")
def _fill_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return None, sum_of_all(gradient)


def sum_of_all(tensor: Tensor) -> Tensor:
    """The sum of the elements, whatever the rank."""
    return build("Sum", tensor, sizes.folded(build("Range", 0, sizes.rank(tensor), 1)))


@shape_rule("Empty")
def _empty(node: Node) -> Shape:
    return counts(node.inputs[0], "a dimension")


def zeros(shape: TensorInput, dtype: DTypeLike = dtypes.float32, name: str | None = None) -> Tensor:
    """A tensor of zeros, which for strings are empty and for bools are false."""
    return _full(0, shape, as_dtype(dtype), name, "zeros")


def ones(shape: TensorInput, dtype: DTypeLike = dtypes.float32, name: str | None = None) -> Tensor:
    """A tensor of ones."""
    return _full(1, shape, as_dtype(dtype), name, "ones")


def scalar_of(number: int, dtype: DType) -> Array:
    """Zero or one in any dtype that has it."""
    if dtype is dtypes.string and number == 0:
        return np.array(b"", object)
    if dtype is dtypes.string or not dtype.is_numpy_compatible:
        raise DTypeError(f"The dtype {dtype} has no {number}.")
    return np.full((), number, dtype.numpy)


def _full(number: int, shape: TensorInput, dtype: DType, name: str | None, default: str) -> Tensor:
    with op_scope(name, default, shape) as scope:
        value = scalar_of(number, dtype.base_dtype)
        dims = sizes.as_vector(shape)
        if isinstance(dims, list | tuple | np.ndarray | TensorShape):
            known = [int(size) for size in dims if isinstance(size, int | np.integer) and size >= 0]
            if len(known) == len(dims) and math.prod(known) < _LARGE:
                return constant(value, dtype, known, name=scope)
        return fill(dims, value, scope)


def zeros_like(
    tensor: TensorInput,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    optimize: bool = True,
) -> Tensor:
    """Zeros in the shape of `tensor`. With `optimize`, a static shape gives a constant."""
    return _full_like(0, tensor, dtype, name, optimize)


def ones_like(
    tensor: TensorInput,
    dtype: DTypeLike | None = None,
    name: str | None = None,
    optimize: bool = True,
) -> Tensor:
    """Ones in the shape of `tensor`. With `optimize`, a static shape gives a constant."""
    return _full_like(1, tensor, dtype, name, optimize)


def _full_like(
    number: int, tensor: TensorInput, dtype: DTypeLike | None, name: str | None, optimize: bool
) -> Tensor:
    with op_scope(name, "ones_like" if number else "zeros_like", tensor) as scope:
        tensor = sizes.tensor_like(tensor)
        wanted = tensor.dtype if dtype is None else as_dtype(dtype).base_dtype
        if optimize and tensor.shape.is_fully_defined() and wanted.is_numpy_compatible:
            return _full(number, tensor.shape, wanted, scope, "")
        if number == 0 and wanted is tensor.dtype:
            return build("ZerosLike", tensor, name=scope)
        return fill(build("Shape", tensor), scalar_of(number, wanted), scope)


op_traits("ZerosLike OnesLike", elementwise=True)


@shape_rule("ZerosLike", "OnesLike")
def _like(node: Node) -> Fact:
    (source,) = node.inputs
    if source.handle is not None:
        return source.tensor_type().fact()
    shape: Any = source.shape
    return propagate(node, shape, lambda: np.full(shape, int(node.type == "OnesLike")))


def tile(input: TensorInput, multiples: TensorInput, name: str | None = None) -> Tensor:
    """The tensor repeated `multiples[i]` times along each axis `i`."""
    return build("Tile", input, sizes.as_vector(multiples), name=name)


@shape_rule("Tile")
def _tile(node: Node) -> Inferred:
    source, multiples = node.inputs[0], counts(node.inputs[1], "a multiple")
    if multiples is None:
        return source.shape and tuple([0 if size == 0 else None for size in source.shape])
    if source.rank not in (None, len(multiples)):
        raise ShapeError(f"rank {source.rank} needs as many multiples, not {len(multiples)}")
    shape = tuple([n * times for n, times in zip(source.with_rank(len(multiples)), multiples)])
    times: Any = node.inputs[1].ints()
    return shape if times is None else propagate(node, shape, lambda v: np.tile(v, times), source)


@shape_rule("TileGrad")
def _tile_grad(node: Node) -> Shape:
    multiples = counts(node.inputs[1], "a multiple")
    if multiples is None:
        return None
    shape = node.inputs[0].with_rank(len(multiples))
    return tuple([divided(size, times, "a dimension") for size, times in zip(shape, multiples)])


@gradient_rule("Tile")
def _tile_gradient(op: Operation, gradient: Tensor) -> Gradients:
    source, multiples = op.inputs
    # Each axis is split in two: which copy, and where in it.
    halves = build("Pack", [multiples, sizes.shape(source, out_type=multiples.dtype)], axis=1)
    split = build("Reshape", halves, [-1])
    copies = build("Range", 0, sizes.size(split), 2)
    return build("Sum", build("Reshape", gradient, sizes.folded(split)), sizes.folded(copies))


def broadcast_to(input: TensorInput, shape: TensorInput, name: str | None = None) -> Tensor:
    """The tensor broadcast to `shape`, as an elementwise op would broadcast it."""
    return build("BroadcastTo", input, sizes.as_vector(shape), name=name)


@shape_rule("BroadcastTo")
def _broadcast_to(node: Node) -> Inferred:
    source, wanted = node.inputs[0], counts(node.inputs[1], "a dimension")
    if wanted is None or source.shape is None:
        return wanted
    # Only a size that is known not to be 1 tells anything of the result.
    fixed = [size if isinstance(size, int) and size != 1 else None for size in source.shape]
    padded = (*[None] * (len(wanted) - len(fixed)), *fixed)
    if not shapes.compatible(wanted, padded):
        raise ShapeError(f"{source.describe_shape()} does not broadcast to {format_shape(wanted)}")
    shape: Any = shapes.merge(wanted, padded)
    return propagate(node, shape, lambda value: np.broadcast_to(value, shape), source)


@gradient_rule("BroadcastTo", broadcasts=True)
def _broadcast_to_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return gradient, None


op_traits("Fill", input_ranks={"dims": 1, "value": 0}, expands=True)
op_traits("Tile BroadcastTo", input_ranks={"multiples shape": 1}, expands=True)
op_traits("Empty", input_ranks={"shape": 1})
no_gradient("Empty ZerosLike OnesLike")
