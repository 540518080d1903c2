"""What inference knows of one tensor."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from tensorgraph.errors import Error, ShapeError
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dims import Dim, Size, SymbolicDim, is_signed, unknown_integer, unnamed
from tensorgraph.values.dtypes import DType
from tensorgraph.values.shapes import Shape, Sizes
from tensorgraph.values.tensors import TensorValue

# Values are tracked for the sake of shapes, so only small ones are.
MAX_VALUE_SIZE = 1024


class TensorType(NamedTuple):
    """A dtype and shape that many tensors may fit, such as each value that a variable takes.

    Unlike in a `Fact`, an unknown dimension stays None, since it need not be the same each time.
    """

    dtype: DType
    shape: Shape = None
    handle: tuple[TensorType, ...] | None = None

    def fact(self) -> Fact:
        """One tensor that fits."""
        return Fact(self.dtype, self.shape, None, self.handle)

    def join(self, other: TensorType) -> TensorType:
        """The most specific type that covers both.

        A handle entry that only one side has means "nothing stored yet" on the other, and stays.
        """
        handle = None
        if self.handle is not None and other.handle is not None:
            shared = tuple(map(TensorType.join, self.handle, other.handle))
            handle = shared + max(self.handle, other.handle, key=len)[len(shared) :]
        return TensorType(self.dtype, shapes.join(self.shape, other.shape), handle)

    def restricted(self, symbols: frozenset[str]) -> TensorType:
        """The type without the dimensions that depend on other symbols than these."""
        shape = self.shape and tuple(
            None if isinstance(dim, SymbolicDim) and not dim.symbols <= symbols else dim
            for dim in self.shape
        )
        handle = self.handle and tuple(entry.restricted(symbols) for entry in self.handle)
        return TensorType(self.dtype, shape, handle)

    def dims(self) -> Iterator[Dim]:
        """Every dimension, those behind the handle included."""
        yield from self.shape or ()
        for entry in self.handle or ():
            yield from entry.dims()


class IfVector(NamedTuple):
    """Stored as the value of a tensor of unknown rank: its length, if it is a vector."""

    length: int


class Changing:
    """Stored as the value of a ref tensor, which may differ each time that it is read."""


class Fact:
    """A tensor's dtype and shape, perhaps its value, and what a resource or variant refers to.

    Each unknown dimension becomes a new symbol, so rules can do arithmetic on any shape of known
    rank. A value that has symbols in it is an array of objects: ints and `SymbolicDim`s.
    """

    __slots__ = ("_value", "dtype", "handle", "shape")

    def __init__(
        self,
        dtype: DType,
        shape: Shape = None,
        value: Array | TensorValue | IfVector | Changing | None = None,
        handle: tuple[TensorType, ...] | None = None,
    ) -> None:
        self.dtype = dtype
        self.shape: Sizes | None = shapes.tracked(shape) if shape else shape  # type: ignore[assignment]
        self._value = value
        self.handle = handle

    @classmethod
    def of_value(cls, dtype: DType, value: object) -> Fact:
        """The fact of an array or nested list, whose entries may be symbolic."""
        array = np.asarray(value, object if dtype is dtypes.string else None)
        if array.size > MAX_VALUE_SIZE or not dtype.is_numpy_compatible:
            return cls(dtype, array.shape)
        if array.dtype.hasobject and any(isinstance(item, SymbolicDim) for item in array.flat):
            return cls(dtype, array.shape, array)
        try:
            with np.errstate(all="ignore"):
                return cls(dtype, array.shape, array.astype(dtype.numpy, copy=False))
        except OverflowError:
            return cls(dtype, array.shape)

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def value(self) -> Array | None:
        """The value if it is small and known, at least symbolically."""
        if isinstance(self._value, TensorValue):
            try:
                self._value = self._value.array() if self._value.size <= MAX_VALUE_SIZE else None
            except Error:
                self._value = None
        return self._value if isinstance(self._value, np.ndarray) else None

    @property
    def if_vector(self) -> IfVector | None:
        """What is known of a tensor of unknown rank for the case that it is a vector."""
        return self._value if isinstance(self._value, IfVector) else None

    def as_vector(self) -> Fact:
        """The fact for a consumer that takes only vectors, such as shapes."""
        return self if self.if_vector is None else Fact(self.dtype, tuple(self.if_vector))

    @property
    def constant(self) -> Array | None:
        """The value if every entry of it is known."""
        value = self.value
        symbolic = value is not None and value.dtype.hasobject and self.dtype is not dtypes.string
        return None if symbolic else value

    def entries(self) -> Array | None:
        """An integer tensor of small, known shape as an array of ints and symbols."""
        if not self.dtype.is_integer:
            return None
        value = self.value
        if value is not None:
            return value.astype(object)
        sizes = [size for size in self.shape or () if isinstance(size, int)]
        count = math.prod(sizes)
        if len(sizes) != self.rank or max([count, *sizes]) > shapes.MAX_RANK:
            return None
        entries = np.array([unknown_integer() for _ in range(count)], object).reshape(sizes)
        if not isinstance(self._value, Changing):
            # Kept, so that each consumer sees the same symbols.
            self._value = entries.copy() if count else entries.astype(self.dtype.numpy)
        return entries

    def ints(self) -> list[int] | None:
        """All entries of a constant integer tensor, flattened."""
        value = self.constant if self.dtype.is_integer else None
        return None if value is None else value.reshape(-1).tolist()

    def scalar(self) -> Size:
        """The one entry of an integer tensor: an int, or a symbol."""
        entries = self.entries()
        if entries is None:
            return unknown_integer()
        if entries.size != 1:
            raise ShapeError(f"expected one number, but got shape {self.describe_shape()}")
        size: Size = entries.flat[0]
        return size

    def as_shape(self) -> Sizes | None:
        """The shape that this vector holds, in which every entry must be a size."""
        self.with_rank(1)
        entries = self.as_vector().entries()
        if entries is None:
            return None
        if any(isinstance(size, int) and size < 0 for size in entries):
            raise ShapeError(f"the shape {shapes.format_shape(tuple(entries))} has a negative size")
        return tuple(entries)

    def as_partial_shape(self) -> Shape:
        """The shape that this tensor holds, in which -1 is an unknown size or rank."""
        entries = self.as_vector().entries()
        if entries is None or entries.ndim != 1:
            return None
        return tuple(
            None if is_signed(size) or (isinstance(size, int) and size < 0) else size
            for size in entries
        )

    def with_rank(self, rank: int) -> Sizes:
        """The shape, which must have this rank."""
        if self.shape is None:
            return shapes.of_rank(rank)
        if len(self.shape) != rank:
            raise ShapeError(f"expected rank {rank}, but got shape {self.describe_shape()}")
        return self.shape

    def with_rank_at_least(self, rank: int) -> Sizes | None:
        """The shape, which must have this rank or more."""
        if self.shape is not None and len(self.shape) < rank:
            raise ShapeError(f"expected rank {rank} or more, but got shape {self.describe_shape()}")
        return self.shape

    def dim(self, axis: int) -> Size:
        """One dimension, which is a new symbol if the rank is unknown."""
        if self.shape is None:
            return unnamed()
        return self.shape[shapes.normalize_axis(axis, len(self.shape))]

    def tensor_type(self) -> TensorType:
        """The fact without its value."""
        return TensorType(self.dtype, self.shape, self.handle)

    def retyped(self, dtype: DType) -> Fact:
        """The same shape and handle under another dtype."""
        return self if dtype is self.dtype else Fact(dtype, self.shape, None, self.handle)

    def reshaped(self, shape: Shape) -> Fact:
        """The same tensor, with a better known shape."""
        value = None if shape is not None and self.if_vector else self._value
        return Fact(self.dtype, shape, value, self.handle)

    def join(self, other: Fact) -> Fact:
        """What holds of a tensor that is either this one or the other."""
        if self.value is not None and self.key() == other.key():
            return self
        return self.tensor_type().join(other.tensor_type()).fact()

    def symbols(self) -> frozenset[str]:
        """The symbols in the shape, the handle and the value."""
        symbolic = isinstance(self._value, np.ndarray) and self._value.dtype.hasobject
        items = [*self.tensor_type().dims(), *(np.ravel(self._value) if symbolic else ())]  # type: ignore[arg-type]
        return frozenset().union(*(item.symbols for item in items if isinstance(item, SymbolicDim)))

    def key(self) -> Hashable:
        """A hashable key, equal for equal facts."""
        value = self.value
        content = value is not None and (
            tuple(value.flat) if value.dtype.hasobject else value.tobytes()
        )
        return self.dtype, self.shape, self.handle, content or self.if_vector

    def describe_shape(self) -> str:
        return shapes.format_shape(self.shape)

    def __repr__(self) -> str:
        return f"{self.dtype} {self.describe_shape()}"
