"""The shape that users see."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias, overload

from tensorgraph.errors import ShapeError
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import TensorShapeProto
from tensorgraph.values import shapes
from tensorgraph.values.dims import Dim, SymbolicDim, parse_dim, visible
from tensorgraph.values.shapes import Shape

ShapeLike: TypeAlias = "TensorShape | TensorShapeProto | Iterable[Dim | str] | int | None"


class TensorShape:
    """What is known of a tensor's shape: `TensorShape(["batch", None, 3])`.

    Each dimension is an int, a symbolic dimension or None. `TensorShape(None)` has unknown rank.
    """

    __slots__ = ("dims",)
    dims: Shape

    def __init__(self, dims: ShapeLike) -> None:
        self.dims = _read_shape(dims)

    @classmethod
    def of_sizes(cls, sizes: Shape) -> TensorShape:
        """The shape of inferred dimensions, which need no checking."""
        shape = cls.__new__(cls)
        shape.dims = sizes
        for size in sizes or ():
            if type(size) is not int:
                shape.dims = tuple(map(visible, sizes or ()))
                break
        return shape

    @property
    def rank(self) -> int | None:
        """The number of dimensions, or None if that is unknown."""
        return None if self.dims is None else len(self.dims)

    ndims = rank

    def as_list(self) -> list[int | None]:
        """The dimensions, with None for each that is not a number."""
        return [dim if isinstance(dim, int) else None for dim in self]

    def is_fully_defined(self) -> bool:
        """Whether every dimension is a number."""
        return self.dims is not None and all(isinstance(dim, int) for dim in self.dims)

    def num_elements(self) -> int | None:
        """The product of the dimensions, if they are all numbers."""
        numbers = [dim for dim in self.dims or () if isinstance(dim, int)]
        return math.prod(numbers) if len(numbers) == self.rank else None

    def is_compatible_with(self, other: ShapeLike) -> bool:
        """Whether one tensor could have both shapes."""
        return shapes.compatible(self.dims, _read_shape(other))

    def merge_with(self, other: ShapeLike) -> TensorShape:
        """The combined information of two compatible shapes."""
        return TensorShape(shapes.merge(self.dims, _read_shape(other)))

    def with_rank(self, rank: int) -> TensorShape:
        """This shape with `rank` dimensions. Raises if it is known to have another rank."""
        if self.rank not in (None, rank):
            raise ShapeError(f"Expected rank {rank}, but got the shape {self}.")
        return self if self else TensorShape([None] * rank)

    def with_rank_at_least(self, rank: int) -> TensorShape:
        """This shape, which must not be known to have fewer than `rank` dimensions."""
        if self.dims is not None and len(self.dims) < rank:
            raise ShapeError(f"Expected a rank of at least {rank}, but got the shape {self}.")
        return self

    def assert_has_rank(self, rank: int) -> None:
        """Raise if the rank is known to be another."""
        self.with_rank(rank)

    def assert_is_compatible_with(self, other: ShapeLike) -> None:
        """Raise unless one tensor could have both shapes."""
        self.merge_with(other)

    def assert_is_fully_defined(self) -> None:
        """Raise unless every dimension is a number."""
        if not self.is_fully_defined():
            raise ShapeError(f"Expected a shape of numbers alone, but got {self}.")

    def concatenate(self, other: ShapeLike) -> TensorShape:
        """These dimensions, then those of `other`."""
        tail = _read_shape(other)
        return TensorShape(None if self.dims is None or tail is None else self.dims + tail)

    __add__ = concatenate

    def __radd__(self, other: ShapeLike) -> TensorShape:
        return TensorShape(other).concatenate(self)

    def as_proto(self) -> TensorShapeProto:
        """The message. A symbolic dimension is an unknown size with the expression as its name."""
        proto = TensorShapeProto(unknown_rank=self.dims is None)
        for dim in self.dims or ():
            if isinstance(dim, int):
                proto.dim.add(size=dim)
            else:
                proto.dim.add(size=-1, name="" if dim is None else str(dim))
        return proto

    def _known(self) -> tuple[Dim, ...]:
        if self.dims is None:
            raise ShapeError("This shape's rank is unknown. Declare it with `set_shape`.")
        return self.dims

    def __len__(self) -> int:
        return len(self._known())

    def __iter__(self) -> Iterator[Dim]:
        return iter(self._known())

    def __bool__(self) -> bool:
        return self.dims is not None

    @overload
    def __getitem__(self, key: int) -> Dim: ...
    @overload
    def __getitem__(self, key: slice) -> TensorShape: ...
    def __getitem__(self, key: int | slice) -> Dim | TensorShape:
        if isinstance(key, slice):
            return self if self.dims is None else TensorShape(self.dims[key])
        return None if self.dims is None else self.dims[key]

    def __eq__(self, other: object) -> bool:
        try:
            return self.dims == _read_shape(other)
        except ShapeError:
            return False

    def __hash__(self) -> int:
        return hash(self.dims)

    def __str__(self) -> str:
        return shapes.format_shape(self.dims)

    def __repr__(self) -> str:
        if self.dims is None:
            return "TensorShape(None)"
        return f"TensorShape({[str(d) if isinstance(d, SymbolicDim) else d for d in self.dims]})"


def _read_shape(value: Any) -> Shape:
    if value is None:
        return None
    if isinstance(value, TensorShape):
        return value.dims
    if type(value) not in (tuple, list):
        if hasattr(value, "as_proto"):
            value = value.as_proto()
        if wire.is_message(value, "TensorShapeProto"):
            return None if value.unknown_rank else tuple(map(_stored_dim, value.dim))
        if isinstance(value, str | bytes):
            raise ShapeError(f"A shape is a list of dimensions, such as [{value!r}].")
        if not isinstance(value, Iterable) or getattr(value, "ndim", None) == 0:
            value = [value]
    return tuple(map(_read_dim, value))


def _stored_dim(dim: TensorShapeProto.Dim) -> Dim:
    if dim.size >= 0:
        return dim.size
    named = parse_dim(dim.name)
    return visible(named) if isinstance(named, SymbolicDim) else None


def _read_dim(value: Any) -> Dim:
    if isinstance(value, str):
        value = parse_dim(value)
    elif type(value) is not int:
        value = getattr(value, "value", value)  # A `Dimension` of TF1.
    if value is None or isinstance(value, SymbolicDim):
        return visible(value)
    try:
        size = operator.index(value)
    except TypeError:
        raise ShapeError(f"A dimension is an int, a name or None, but got {value!r}.") from None
    if not -1 <= size <= shapes.MAX_SIZE:
        raise ShapeError(f"{size} is no size of a dimension. Use None for an unknown one.")
    return None if size == -1 else size
