"""Shapes as plain tuples, and the small functions from which shape rules are made."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import TypeAlias

from tensorgraph.errors import ShapeError
from tensorgraph.values.dims import Dim, Size, SymbolicDim, is_named, unnamed, visible

# None in place of a shape is an unknown rank. In `Sizes`, each unknown dimension is a symbol.
Shape: TypeAlias = "tuple[Dim, ...] | None"
Sizes: TypeAlias = "tuple[Size, ...]"

# No tensor is past these, and without them a short chain of ops could double either without end.
MAX_RANK = 254
MAX_SIZE = 2**63 - 1


def format_shape(shape: Sequence[Dim] | None) -> str:
    """A shape as users read it, such as `(batch, None, 3)`."""
    return "<unknown>" if shape is None else str(tuple(map(visible, shape)))


def tracked(shape: Sequence[Dim]) -> Sizes:
    """The shape with a new symbol for each unknown dimension."""
    for dim in shape:
        if dim is None:
            return tracked([unnamed() if dim is None else dim for dim in shape])
        if type(dim) is int and not 0 <= dim <= MAX_SIZE:
            raise ShapeError(f"a dimension would be {dim if dim < 0 else 'past 64 bits'}")
    if len(shape) > MAX_RANK:
        raise ShapeError(f"a rank of {len(shape)} is past TensorFlow's limit of {MAX_RANK}")
    return tuple(shape)  # type: ignore[arg-type]


def of_rank(rank: int) -> Sizes:
    """A shape of which only the rank is known."""
    if not 0 <= rank <= MAX_RANK:
        raise ShapeError(f"a rank of {rank} is not between 0 and {MAX_RANK}")
    return tuple([unnamed() for _ in range(rank)])


def product(sizes: Iterable[Size]) -> Size:
    """The number of elements."""
    total: Size = 1
    for size in sizes:
        total = total * size
    return total


def merge_dims(first: Size, second: Dim, what: str = "dimensions") -> Size:
    """The more specific of two dimensions that must be equal."""
    if second is None or first == second:
        return first
    if isinstance(second, SymbolicDim):
        better = isinstance(first, SymbolicDim) and is_named(second) and not is_named(first)
        return second if better else first
    if isinstance(first, SymbolicDim):
        return second
    raise ShapeError(f"{what} must be equal, but are {first} and {second}")


def merge(*shapes: Shape) -> Sizes | None:
    """The combined information of shapes that must be equal."""
    known = [shape for shape in shapes if shape is not None]
    if not known:
        return None
    result = tracked(known[0])
    for shape in known[1:]:
        if shape == result:
            continue
        if not compatible(result, shape):
            raise ShapeError(
                f"shapes must be equal, but are {format_shape(result)} and {format_shape(shape)}"
            )
        result = tuple(map(merge_dims, result, shape))
    return result


def compatible(first: Shape, second: Shape) -> bool:
    """Whether one tensor could have both shapes."""
    if first is None or second is None or first == second:
        return True
    return len(first) == len(second) and not any(
        isinstance(a, int) and isinstance(b, int) and a != b for a, b in zip(first, second)
    )


def join(first: Shape, second: Shape) -> Shape:
    """The most specific shape that covers both."""
    if first is None or second is None or len(first) != len(second):
        return None
    return tuple([a if a == b else None for a, b in zip(first, second)])


def broadcast(first: Sizes | None, second: Sizes | None) -> Sizes | None:
    """The shape of an elementwise result."""
    if first is None or second is None:
        return None
    if first == second or not second:
        return first
    result: list[Size] = []
    for a, b in zip_longest(reversed(first), reversed(second), fillvalue=1):
        if b == 1 or a == b:
            result.append(a)
        elif a == 1:
            result.append(b)
        elif isinstance(a, SymbolicDim):
            # Either of two symbols may be the 1 that stretches.
            result.append(unnamed() if isinstance(b, SymbolicDim) else b)
        elif isinstance(b, SymbolicDim):
            result.append(a)
        else:
            raise ShapeError(
                f"shapes {format_shape(first)} and {format_shape(second)} do not broadcast"
            )
    return tuple(reversed(result))


def reduced(shape: Sequence[Dim], axes: Iterable[int], keep_dims: bool) -> tuple[Dim, ...]:
    """The shape without these axes, or with 1 in their place."""
    gone = {normalize_axis(axis, len(shape)) for axis in axes}
    return tuple([1 if a in gone else n for a, n in enumerate(shape) if keep_dims or a not in gone])


def normalize_axis(axis: int, rank: int) -> int:
    """An axis counted from the front."""
    if not -rank <= axis < rank:
        raise ShapeError(f"axis {axis} is out of range for rank {rank}")
    return axis % rank
