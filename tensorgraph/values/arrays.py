"""Python values to numpy arrays, by TensorFlow's rules."""

from __future__ import annotations

import reprlib
import sys
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from tensorgraph.errors import DTypeError, Error, ShapeError
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DType

Array: TypeAlias = npt.NDArray[Any]


def to_array(value: object, dtype: DType | None = None) -> tuple[Array, DType]:
    """`value` as an array, which may share its memory, and its dtype.

    Without `dtype`, an array keeps its own, and Python's int and float become int32 and float32.
    With it, the value must fit: no fraction is cut off, and no integer wraps around.
    """
    from_python = not isinstance(value, np.ndarray | np.generic)
    try:
        array = np.asarray(value)
    except UnicodeError:  # numpy reads bytes among strings as ASCII.
        array = np.asarray(value, object)
    except ValueError as error:
        if isinstance(error, Error):
            raise
        raise ShapeError(
            f"The rows of {reprlib.repr(value)} differ in length, so it is no tensor."
        ) from None
    if array.dtype.kind in "OSUT":
        # numpy's own strings would drop trailing NULs, and turn numbers beside them into text.
        array = np.asarray(value, object)
        if not array.size or any(isinstance(item, str | bytes) for item in array.flat):
            return _strings(array, dtype), dtypes.string
        array = _numbers(array, dtype)
    found = dtypes.from_numpy(array.dtype)
    if dtype is None:
        dtype = _python_default(value, array, found) if from_python else found
    if found is dtype and array.dtype.isnative:
        return array, dtype
    return _cast(array, found, dtype, from_python), dtype


def _python_default(value: object, array: Array, found: DType) -> DType:
    first = value
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if hasattr(first, "__array__") and not isinstance(first, np.generic):
        return found
    if found is dtypes.int64:
        fits = not array.size or (array.min() >= -(2**31) and array.max() < 2**31)
        return dtypes.int32 if fits else found
    return dtypes.float32 if found is dtypes.float64 else found


def _numbers(objects: Array, dtype: DType | None) -> Array:
    array = np.array(objects.tolist())
    if dtype is not None and dtype.is_floating and all(map(_fits_a_float, objects.flat)):
        return objects.astype(float)
    if array.dtype.kind == "O":
        raise DTypeError(
            f"Cannot make a tensor of {reprlib.repr(objects.tolist())}. "
            "Give numbers of at most 64 bits, strings, or lists or arrays of them."
        )
    return array


def _fits_a_float(number: object) -> bool:
    return isinstance(number, int | float) and abs(number) <= sys.float_info.max


def _strings(array: Array, dtype: DType | None) -> Array:
    if dtype not in (None, dtypes.string):
        raise DTypeError(f"Expected {dtype}, but got the text {reprlib.repr(array.tolist())}.")
    encoded = np.empty(array.size, object)
    for index, item in enumerate(array.flat):
        if not isinstance(item, str | bytes):
            raise DTypeError(f"A tensor holds one type, but {item!r} stands among strings.")
        encoded[index] = encode_text(item)
    return encoded.reshape(array.shape)


def encode_text(text: str | bytes) -> bytes:
    """Text as TensorFlow holds it: UTF-8 bytes."""
    try:
        return text.encode(errors="surrogateescape") if isinstance(text, str) else bytes(text)
    except UnicodeEncodeError:
        raise DTypeError(f"{text!r} is not valid Unicode. Give bytes instead.") from None


def _cast(array: Array, found: DType, dtype: DType, from_python: bool) -> Array:
    if found.is_quantized:
        array = array.view(array.dtype[0])
    target = dtype.numpy[0] if dtype.is_quantized else dtype.numpy
    if not array.size:
        return np.empty(array.shape, dtype.numpy)
    exact = not (dtype.is_floating or dtype.is_complex)
    fits = dtype is not dtypes.string and (dtype.is_complex or not found.is_complex)
    if from_python:
        fits = fits and (found.is_bool or not dtype.is_bool) and not (exact and found.is_floating)
    if fits:
        with np.errstate(all="ignore"):
            result = array.astype(target)
            if not exact or np.array_equal(result, array):
                return result.view(dtype.numpy)
    shown = reprlib.repr(array.tolist()) if array.size < 100 else f"an array of {found}"
    raise DTypeError(f"Expected {dtype}, but {shown} does not fit it. Cast one of them first.")
