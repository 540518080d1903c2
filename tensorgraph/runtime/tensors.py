"""Between numpy arrays and TF_Tensors. Neither side ever sees memory that the other may write."""

from __future__ import annotations

import ctypes
import struct
import sys
import weakref
from functools import lru_cache
from typing import Any

import numpy as np

from tensorgraph.errors import DTypeError, LimitError, OpError, ResourceExhaustedError
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import TensorProto
from tensorgraph.runtime.library import Api, c_buffer
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType

# Below this, a copy costs less than arranging to do without it.
LARGE_BYTES = 2**16
_ALIGNMENT = 64
_STRING_BYTES = 24

# One ctypes type serves for memory of any size, as making a type for each size is slow.
_memory_at: Any = (ctypes.c_char * sys.maxsize).from_address


@lru_cache(maxsize=256)
def _packed(shape: tuple[int, ...]) -> bytes:
    return struct.pack(f"{len(shape)}q", *shape)


def new_tensor(api: Api, array: Array, dtype: DType, may_borrow: bool = False) -> int:
    """A TF_Tensor, for the caller to delete, of an array that has the given dtype.

    With `may_borrow`, the caller keeps the array alive, and no op may keep or write the tensor.
    """
    if dtype not in api.dtypes:
        raise DTypeError(f"libtensorflow {api.TF_Version().decode()} has no dtype {dtype}.")
    if dtype is dtypes.string and array.size:
        return _new_strings(api, array)
    shape, number, size = array.shape, dtype.as_datatype_enum, array.nbytes
    if may_borrow and size >= LARGE_BYTES and array.flags.c_contiguous:
        address = array.ctypes.data
        if address % _ALIGNMENT == 0:
            # The deallocator must be a C function, and one that does nothing.
            borrowed: int = api.TF_NewTensor(
                number, _packed(shape), len(shape), address, size, api.TF_Version, None
            )
            return borrowed
    tensor: int = api.TF_AllocateTensor(number, _packed(shape), len(shape), size)
    address = tensor and api.TF_TensorData(tensor)
    if not tensor or (size and not address):
        raise ResourceExhaustedError(f"There is no memory for a tensor of shape {shape}.")
    if size:
        np.ndarray(shape, array.dtype, _memory_at(address))[...] = array
    return tensor


@lru_cache(maxsize=256)
def _empty_strings(shape: tuple[int, ...]) -> object:
    """A TF_Buffer of a TensorProto that has this shape and no values."""
    proto = TensorProto(dtype="DT_STRING", tensor_shape={"dim": [{"size": n} for n in shape]})
    return c_buffer(wire.serialize(proto))


def _new_strings(api: Api, array: Array) -> int:
    """A tensor that frees its strings with its last reference, wherever that is.

    The buffer of `TF_AllocateTensor` is untyped, and leaks them if an op has kept it.
    """
    tensor: int = api.TF_AllocateTensor(dtypes.string.as_datatype_enum, _packed((0,)), 1, 0)
    try:
        api.checked(api.TF_TensorFromProto, _empty_strings(array.shape), tensor)
    except OpError:
        api.TF_DeleteTensor(tensor)
        raise ResourceExhaustedError(f"There is no memory for {array.size:,} strings.") from None
    address, copy = api.TF_TensorData(tensor), api.TF_StringCopy
    for index, text in enumerate(array.flat):
        copy(address + index * _STRING_BYTES, text, len(text))
    return tensor


def _read_strings(api: Api, address: int, shape: list[int]) -> Array:
    array = np.empty(shape, object)
    flat, data, size = array.reshape(-1), api.TF_StringGetDataPointer, api.TF_StringGetSize
    for index in range(array.size):
        element = address + index * _STRING_BYTES
        flat[index] = ctypes.string_at(data(element), size(element))
    return array


def take_value(api: Api, tensor: int) -> Any:
    """The value of a TF_Tensor, which this deletes: an array, or for rank 0 a scalar or bytes."""
    try:
        dtype = dtypes.from_enum(api.TF_TensorType(tensor))
        shape = [api.TF_Dim(tensor, axis) for axis in range(api.TF_NumDims(tensor))]
        address = api.TF_TensorData(tensor)
        if 0 in shape:
            return np.empty(shape, dtype.numpy)
        if dtype is dtypes.string:
            strings = _read_strings(api, address, shape)
            return strings if shape else strings[()]
        memory = _memory_at(address)
        array = np.ndarray(shape, dtype.numpy, memory)
        # A move succeeds only if nothing else, such as a variable or a constant, has the buffer.
        if array.nbytes >= LARGE_BYTES and api.TF_TensorMaybeMove(tensor):
            owned, tensor = tensor, 0
            weakref.finalize(memory, api.TF_DeleteTensor, owned).atexit = False
            return array
        copy = array.copy()
        return copy if shape else copy[()]
    except DTypeError:
        raise
    except ValueError as error:
        raise LimitError(f"numpy cannot hold a result of this shape: {error}") from None
    finally:
        if tensor:
            api.TF_DeleteTensor(tensor)
