"""Constant propagation in shape rules: small, partly known values, through data-movement ops."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from tensorgraph.errors import ShapeError
from tensorgraph.registry.rules import Node
from tensorgraph.values import shapes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dims import Dim, Size, is_nonnegative, visible
from tensorgraph.values.dtypes import DType
from tensorgraph.values.facts import MAX_VALUE_SIZE, Fact
from tensorgraph.values.shapes import Shape, Sizes

_MAX_VALUE_RANK = 8
# Floats reach a shape only as a few scale factors.
_MAX_FLOATS = 16


def propagate(node: Node, shape: Shape, move: Callable[..., object], *sources: Fact) -> Fact:
    """An output of this shape, with the value `move(*values)` if that is small and known."""
    dtype = node.dtypes[0]
    values = _values(sources) if _is_small(dtype, shape) else None
    return Fact(dtype, shape) if values is None else Fact.of_value(dtype, move(*values))


def _is_small(dtype: DType, shape: Shape) -> bool:
    if shape is None or len(shape) > _MAX_VALUE_RANK:
        return False
    # An empty result may have a vast dimension, which numpy would still work through.
    count = math.prod([max(size, 1) if isinstance(size, int) else math.inf for size in shape])
    if dtype.is_integer or dtype.is_bool:
        return count <= MAX_VALUE_SIZE
    return dtype.is_floating and count <= _MAX_FLOATS


def _values(sources: Sequence[Fact]) -> list[Array] | None:
    # Making symbols for an unknown tensor pays only if another source has a value.
    if sources and all(fact.value is None and fact.shape != () for fact in sources):
        return None
    values = []
    for fact in sources:
        value = fact.entries() if fact.value is None else fact.value
        if value is None:
            return None
        values.append(value)
    return values


def vector(fact: Fact) -> Sizes | None:
    """The entries of an integer vector of known length. Kernels take a scalar for one of one."""
    if len(fact.shape or ()) > 1:
        raise ShapeError(f"expected a vector, but got shape {fact.describe_shape()}")
    entries = fact.value if fact.dtype.is_integer else None
    entries = fact.as_vector().entries() if entries is None else entries
    return None if entries is None else tuple(entries.ravel().tolist())


def counts(fact: Fact, what: str) -> Sizes | None:
    """The entries of a vector in which none may be negative."""
    entries = vector(fact)
    if any(isinstance(entry, int) and entry < 0 for entry in entries or ()):
        raise ShapeError(f"{what} must not be negative, but got {shapes.format_shape(entries)}")
    return entries


def number(fact: Fact) -> int | None:
    """The one entry of an integer tensor, if it is a known number."""
    entry = fact.scalar()
    return entry if isinstance(entry, int) else None


def size_in(fact: Fact, what: str) -> Size:
    """The number in a scalar that gives the size of a dimension."""
    size = fact.scalar()
    if isinstance(size, int) and size < 0:
        raise ShapeError(f"{what} must not be negative, but is {size}")
    return size


def spelled_shape(fact: Fact, rank: int) -> Sizes:
    """The shape that a vector holds, which must have this rank."""
    sizes = fact.as_shape()
    if sizes is not None and len(sizes) != rank:
        raise ShapeError(f"expected {rank} sizes, but got {shapes.format_shape(sizes)}")
    return sizes or shapes.of_rank(rank)


def pairs(fact: Fact, what: str) -> list[tuple[Size, Size]] | None:
    """The rows of a matrix that has an amount before and after each dimension."""
    shapes.merge_dims(fact.with_rank(2)[1], 2, f"the width of the {what} and 2")
    rows = fact.shape and fact.shape[0]
    entries = fact.entries()
    if entries is None:
        # The width may be unknown where the number of rows is not.
        known = isinstance(rows, int) and rows <= shapes.MAX_RANK
        entries = Fact(fact.dtype, (rows, 2)).entries() if known else None  # type: ignore[arg-type]
    if entries is None:
        return None
    if any(isinstance(entry, int) and entry < 0 for entry in entries.flat):
        raise ShapeError(f"the {what} must not be negative, but are {entries.tolist()}")
    return [(before, after) for before, after in entries]


def replaced(shape: Sizes, axis: int, *sizes: Size) -> Sizes:
    """The shape with any number of dimensions in place of one."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def with_rows(rows: Dim, fact: Fact) -> Shape:
    """A tensor's shape with another first dimension."""
    shape = fact.with_rank_at_least(1)
    return None if shape is None else (rows, *shape[1:])


def smaller(first: Size, second: Size) -> Size | None:
    """The smaller of two sizes, if it is the same one for all values of their symbols."""
    if is_nonnegative(second - first):
        return first
    return second if is_nonnegative(first - second) else None


def divided(size: Size, parts: Size, what: str) -> Size:
    """`size // parts`, where the division must be exact."""
    if isinstance(parts, int) and (parts < 1 or (isinstance(size, int) and size % parts)):
        raise ShapeError(f"{what} is {visible(size)}, which {parts} does not divide")
    return size // parts
