"""Checking fed values. The library would silently accept a wrong shape."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np

from tensorgraph.errors import DTypeError, GraphError, InvalidArgumentError, ShapeError
from tensorgraph.graph import Tensor
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array, to_array
from tensorgraph.values.dims import SymbolicDim
from tensorgraph.values.shapes import compatible

_EXACT_IN_FLOAT64 = 2**53


class MissingFeedError(InvalidArgumentError):
    """A run needs placeholders that were not fed."""

    tensors: Sequence[Tensor] = ()

    @classmethod
    def of(cls, tensors: Sequence[Tensor], names: Mapping[Tensor, str]) -> MissingFeedError:
        """`names` has what the user knows a tensor as, if that is not its name."""
        lines = [f"\n  {names.get(t, t.op.name)}: {t.dtype} {t.shape}" for t in tensors]
        error = cls(f"You must feed a value for each of these:{''.join(lines)}")
        error.tensors = tensors
        return error

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self.args


class FileContents(bytes):
    """A file's bytes, as the one string of a tensor of any rank."""

    def fitted_to(self, tensor: Tensor) -> Array:
        if tensor.dtype is not dtypes.string:
            raise DTypeError(
                f"{tensor.name!r} takes {tensor.dtype} of shape {tensor.shape}, and not a file's "
                "bytes. Decode an image to pixels yourself, resize and scale them as the model "
                "expects, write them with `numpy.save`, and give that .npy file."
            )
        return np.array(bytes(self), object).reshape([1] * (tensor.shape.rank or 0))


class Feeds:
    """The tensors that one kind of run is fed."""

    def __init__(self, tensors: Sequence[Tensor]) -> None:
        self.tensors = tensors
        self._shapes = [tensor.shape for tensor in tensors]
        self._numpy = []
        for tensor in tensors:
            if not tensor.dtype.is_numpy_compatible:
                raise DTypeError(f"Cannot feed {tensor.name!r}, which is of dtype {tensor.dtype}.")
            # An array of objects may hold anything, so it never passes unchecked.
            self._numpy.append(None if tensor.dtype is dtypes.string else tensor.dtype.numpy)
        if len(set(tensors)) < len(tensors):
            twice = next(tensor for tensor in tensors if tensors.count(tensor) > 1)
            raise GraphError(f"{twice.name!r} is fed twice.")
        self._accepted: list[tuple[int, ...]] = []

    def arrays(self, values: Iterable[object]) -> list[Array]:
        """The values as arrays of the right dtypes and shapes."""
        arrays, found = [], []
        for index, value in enumerate(values):
            if type(value) is not np.ndarray or value.dtype is not self._numpy[index]:
                value = _converted(self.tensors[index], value)
            arrays.append(value)
            found.append(value.shape)
        if found != self._accepted:
            self._check(found)
            self._accepted = found
        return arrays

    def _check(self, found: list[tuple[int, ...]]) -> None:
        sizes: dict[SymbolicDim, tuple[int, Tensor]] = {}
        for tensor, shape, actual in zip(self.tensors, self._shapes, found):
            if not compatible(shape.dims, actual):
                raise ShapeError(
                    f"Cannot feed {tensor.name!r}, of shape {shape}, a value of shape {actual}."
                )
            for dim, size in zip(shape.dims or (), actual):
                if isinstance(dim, SymbolicDim):
                    earlier, other = sizes.setdefault(dim, (size, tensor))
                    if earlier != size:
                        raise ShapeError(
                            f"The feeds disagree on {dim}: it is {earlier} in {other.name!r}, "
                            f"but {size} in {tensor.name!r}."
                        )
        named = {str(dim): size for dim, (size, _) in sizes.items()}
        for dim, (size, tensor) in sizes.items():
            implied = dim.substitute(named)
            if isinstance(implied, int) and implied != size:
                raise ShapeError(
                    f"The feeds disagree on {dim}: it is {size} in {tensor.name!r}, "
                    f"but the other dimensions make it {implied}."
                )


def _converted(tensor: Tensor, value: object) -> Array:
    if isinstance(value, FileContents):
        return value.fitted_to(tensor)
    if isinstance(value, bytearray) and tensor.dtype is dtypes.string:
        value = bytes(value)
    if tensor.dtype is dtypes.bool_:
        with suppress(GraphError):  # Flags and masks are often written as 0 and 1.
            numbers = to_array(value, dtypes.uint8)[0]
            value = numbers.astype(bool) if numbers.max(initial=0) <= 1 else value
    try:
        return to_array(value, tensor.dtype)[0]
    except GraphError as error:
        if tensor.dtype.is_integer:
            with suppress(GraphError):  # Labels are often written as whole floats.
                floats = to_array(value, dtypes.float64)[0]
                if np.abs(floats).max(initial=0) < _EXACT_IN_FLOAT64:
                    return to_array(floats, tensor.dtype)[0]
        raise type(error)(f"Cannot feed {tensor.name!r}. {error}") from None
