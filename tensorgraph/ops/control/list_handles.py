"""The inferred type of a list of tensors, and its encoding as a fact's handle data."""

from __future__ import annotations

from typing import NamedTuple

from tensorgraph.errors import ShapeError
from tensorgraph.ops.rules.partial_values import with_rows
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dims import Dim
from tensorgraph.values.dtypes import DType
from tensorgraph.values.facts import Fact, TensorType
from tensorgraph.values.shapes import Shape


class Contents(NamedTuple):
    """A `TensorList` or a `TensorArray`.

    Its handle data is two or three tensor types, so that joining handles joins each field, and a
    list that is filled in a loop takes the shape of the elements that the loop stores.
    """

    length: Dim = None
    declared: TensorType = TensorType(dtypes.unknown)
    """The declared element type, which also applies to unset elements."""
    stored: TensorType | None = TensorType(dtypes.unknown)
    """The join of the types of the elements set so far; None if there are none."""

    @classmethod
    def empty(cls, length: Dim, dtype: DType, shape: Shape) -> Contents:
        """A list in which no element is set."""
        if isinstance(length, int) and length < 0:
            raise ShapeError(f"a list cannot have {length} elements")
        return cls(length, TensorType(dtype, shape), None)

    @classmethod
    def of(cls, fact: Fact) -> Contents:
        """Decode a fact's handle data. Everything is unknown if it is not that of a list."""
        handle = fact.handle or ()
        if len(handle) not in (2, 3) or handle[0].dtype is not dtypes.unknown:
            return cls()
        length = handle[0].shape[0] if handle[0].shape else None
        return cls(length, handle[1], handle[2] if len(handle) == 3 else None)

    def fact(self, dtype: DType = dtypes.variant, shape: Shape = ()) -> Fact:
        """A tensor that refers to this list."""
        handle = (TensorType(dtypes.unknown, (self.length,)), self.declared)
        return Fact(dtype, shape, None, handle if self.stored is None else (*handle, self.stored))

    def grown(self, count: Dim) -> Contents:
        """The list with `count` more elements, which may be negative."""
        length = self.length
        return self._replace(length=None if length is None or count is None else length + count)

    def storing(self, element: TensorType) -> Contents:
        """The list after an element of this type is set."""
        if not shapes.compatible(element.shape, self.declared.shape):
            raise ShapeError(
                f"an element of shape {shapes.format_shape(element.shape)} does not fit a list "
                f"of {shapes.format_shape(self.declared.shape)}"
            )
        return self._replace(stored=element if self.stored is None else self.stored.join(element))

    def element(self, dtype: DType, requested: Shape = None) -> TensorType:
        """The type of an element read by an op that gives zeros of shape `requested` if unset."""
        stored = self.stored or TensorType(dtype)
        known = _merge_partial(stored.shape, self.declared.shape)
        if not shapes.compatible(known, requested):
            return TensorType(dtype, shapes.join(known, requested), stored.handle)
        if requested is not None and None not in requested:
            # The zeros then ignore the shapes of the elements that were set.
            return TensorType(dtype, _merge_partial(requested, self.declared.shape), stored.handle)
        return TensorType(dtype, _merge_partial(known, requested), stored.handle)


def _merge_partial(first: Shape, second: Shape) -> Shape:
    """Like `shapes.merge`, but an unknown dimension stays None."""
    if first is None or second is None or first == second:
        return second if first is None else first
    if not shapes.compatible(first, second):
        return shapes.join(first, second)
    return tuple(b if a is None else shapes.merge_dims(a, b) for a, b in zip(first, second))


def row_of(tensor: Fact) -> TensorType:
    """The type of one slice of a tensor along its first axis."""
    shape = tensor.with_rank_at_least(1)
    return TensorType(tensor.dtype, None if shape is None else shape[1:])


def piece_of(tensor: Fact) -> TensorType:
    """The type of any number of a tensor's rows."""
    return TensorType(tensor.dtype, with_rows(None, tensor))


def stacked(count: Dim, element: TensorType) -> Shape:
    """The shape of `count` elements along a new first axis."""
    return None if element.shape is None else (count, *element.shape)


def concatenated(count: Dim, element: TensorType) -> Shape:
    """The shape of `count` elements along their own first axis."""
    if element.shape == ():
        raise ShapeError("scalar elements cannot be concatenated")
    if element.shape is None:
        return None
    rows = element.shape[0]
    return (None if rows is None or count is None else count * rows, *element.shape[1:])


def length_fact(length: Dim) -> Fact:
    """The fact of a scalar that holds a list's length."""
    return Fact(dtypes.int32, ()) if length is None else Fact.of_value(dtypes.int32, length)
