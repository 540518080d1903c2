"""The TensorProto codec."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorgraph.errors import FormatError, LimitError, ShapeError
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import TensorProto
from tensorgraph.proto.wire import LARGE_BYTES, Buffer
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array, to_array
from tensorgraph.values.dtypes import DType, DTypeLike, as_dtype
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape

MAX_EXPANDED_BYTES = 2**31

_CONTENT = TensorProto.TENSOR_CONTENT_FIELD_NUMBER
_LISTS = {
    dtypes.float32: ("float_val", "float32"),
    dtypes.float64: ("double_val", "float64"),
    dtypes.float16: ("half_val", "uint16"),
    dtypes.bfloat16: ("half_val", "uint16"),
    dtypes.complex64: ("scomplex_val", "float32"),
    dtypes.complex128: ("dcomplex_val", "float64"),
    dtypes.int64: ("int64_val", "int64"),
    dtypes.uint32: ("uint32_val", "uint32"),
    dtypes.uint64: ("uint64_val", "uint64"),
    dtypes.bool_: ("bool_val", "bool"),
    dtypes.string: ("string_val", "object"),
}


def value_list(dtype: DType) -> tuple[str, np.dtype[Any]]:
    """The TensorProto field that lists values of `dtype`, and the type to view them as there."""
    if dtype in _LISTS:
        field, stored = _LISTS[dtype]
        return field, np.dtype(stored)
    if dtype.is_floating:
        return "float8_val", np.dtype("uint8")
    return "int_val", dtype.numpy[0] if dtype.is_quantized else dtype.numpy


class TensorValue:
    """An immutable constant. Its array is decoded on first use; its dtype and shape need none."""

    __slots__ = ("_array", "_encoded", "dtype", "shape")

    def __init__(
        self, dtype: DType, shape: tuple[int, ...], array: Array | None, encoded: Buffer | None
    ) -> None:
        self.dtype = dtype
        self.shape = shape
        self._array = array
        self._encoded = encoded

    @classmethod
    def of(cls, value: object, dtype: DType | None = None, *, copy: bool = True) -> TensorValue:
        """A constant from a Python value. Without `copy`, nobody may write to an array again."""
        array, dtype = to_array(value, dtype)
        array = array.copy() if copy else array.view()
        array.setflags(write=False)
        return cls(dtype, array.shape, array, None)

    @classmethod
    def decode(cls, encoded: Buffer) -> TensorValue:
        """A constant over the bytes of a TensorProto. A negative size marks a malformed shape."""
        proto, _ = _parse(encoded)
        shape = proto.tensor_shape
        sizes = (-1,) if shape.unknown_rank else tuple([dim.size for dim in shape.dim])
        return cls(dtypes.from_enum(proto.dtype).base_dtype, sizes, None, encoded)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    def array(self) -> Array:
        """The read-only array: if possible a view of the file's bytes, or of one repeated value."""
        if self._array is None:
            try:
                array = self._read()
            except (ValueError, OverflowError) as error:
                if isinstance(error, FormatError):
                    raise
                raise FormatError(f"{self} is malformed: {error}") from None
            array.setflags(write=False)
            if any(array.strides) and array.nbytes > LARGE_BYTES + 8 * len(self._encoded or b""):
                # A short list's expansion is not kept: a cache may hold its small attr for long.
                return array
            self._array = array
        return self._array

    def _read(self) -> Array:
        assert self._encoded is not None
        proto, content = _parse(self._encoded)
        if min(self.shape, default=0) < 0:
            raise FormatError(f"{self} has no definite shape.")
        if not len(content):
            return self._expand(listed_values(proto, self.dtype))
        if self.dtype is dtypes.string:
            return _packed_strings(content, self.size).reshape(self.shape)
        expected = self.size * self.dtype.numpy.itemsize
        if len(content) != expected:
            raise FormatError(f"{self} needs {expected:,} bytes, but holds {len(content):,}.")
        return np.frombuffer(content, self.dtype.numpy).reshape(self.shape)

    def _expand(self, values: Array) -> Array:
        """A short list stands for itself with its last value repeated; an empty one for zeros."""
        if len(values) >= self.size:
            return values[: self.size].reshape(self.shape)
        if not len(values):
            is_text = self.dtype is dtypes.string
            values = np.array([b""], object) if is_text else np.zeros(1, values.dtype)
        if len(values) == 1:
            return np.broadcast_to(values.reshape(()), self.shape)
        self.check_expansion()
        array = np.full(self.size, values[-1:], values.dtype)
        array[: len(values)] = values
        return array.reshape(self.shape)

    def verify(self) -> None:
        """Raise what `array` would, without expanding a short list."""
        if self._array is None and self._encoded is not None:
            proto, content = _parse(self._encoded)
            if len(content) or min(self.shape, default=0) < 0:
                self.array()
            elif 1 < len(getattr(proto, value_list(self.dtype)[0])) < self.size:
                self.check_expansion()

    def check_expansion(self) -> None:
        """Refuse a constant that is far smaller in its file than it would be in memory."""
        needed = self.size * self.dtype.numpy.itemsize
        stored = needed if self._encoded is None else len(self._encoded)
        if needed > max(MAX_EXPANDED_BYTES, stored):
            raise LimitError(
                f"{self} would expand from {stored:,} bytes to {needed:,}, past the limit of 2 GiB."
            )

    def chunks(self) -> list[Buffer]:
        """The bytes of the TensorProto in pieces, with the weights not copied."""
        if self._encoded is not None:
            return [self._encoded]
        array = self.array()
        proto = TensorProto(tensor_shape=TensorShape(self.shape).as_proto())
        proto.dtype = self.dtype.as_datatype_enum  # type: ignore[assignment]
        if array.size and not any(array.strides):
            array = array.flat[:1]
        flat = np.ascontiguousarray(array).reshape(-1)
        if self.dtype is dtypes.string or flat.size <= 1:
            _list_values(proto, flat, self.dtype)
            return [wire.serialize(proto)]
        return [wire.serialize(proto) + wire.header(_CONTENT, flat.nbytes), flat.view("uint8").data]

    def __repr__(self) -> str:
        return f"A constant of {self.dtype} {self.shape}"


def _parse(encoded: Buffer) -> tuple[TensorProto, Buffer]:
    if len(encoded) <= LARGE_BYTES:
        proto = wire.parse(TensorProto, encoded)
        return proto, proto.tensor_content
    contents, rest = wire.split(encoded, _CONTENT)
    return wire.parse(TensorProto, rest), contents[-1] if contents else b""


def listed_values(proto: TensorProto, dtype: DType) -> Array:
    """The values in the field that `value_list` names, as a flat array."""
    field, stored = value_list(dtype)
    values = getattr(proto, field)
    if isinstance(values, bytes):
        return np.frombuffer(values, dtype.numpy)
    if dtype is dtypes.string:
        return np.array(list(values), object)
    # Narrow integers are listed as int32, and wrap around as they do in TensorFlow.
    wide = np.dtype("int32") if field in ("int_val", "half_val") else stored
    return np.fromiter(values, wide, len(values)).astype(stored, copy=False).view(dtype.numpy)


def _list_values(proto: TensorProto, flat: Array, dtype: DType) -> None:
    field, stored = value_list(dtype)
    if field == "float8_val":
        proto.float8_val = flat.tobytes()
    else:
        getattr(proto, field).extend((flat if stored.hasobject else flat.view(stored)).tolist())


def _packed_strings(content: Buffer, count: int) -> Array:
    """Strings in `tensor_content`: all their lengths, then all their bytes."""
    lengths, position = [], 0
    for _ in range(count):
        length, position = wire.read_varint(content, position)
        lengths.append(length)
    if position + sum(lengths) != len(content):
        raise FormatError("The lengths of a string constant do not add up to its content.")
    strings = np.empty(count, object)
    for index, length in enumerate(lengths):
        strings[index] = bytes(content[position : position + length])
        position += length
    return strings


def fit_to_shape(value: TensorValue, shape: ShapeLike) -> TensorValue:
    """The values arranged in `shape`, with the last one repeated if there are too few."""
    wanted = TensorShape(shape)
    size = wanted.num_elements()
    if size is None:
        raise ShapeError(f"A constant needs a shape of numbers alone, but got {wanted}.")
    if value.size > max(size, 1):
        raise ShapeError(f"{value.size} values are too many for the shape {wanted}.")
    sizes: Sequence[Any] = wanted.as_list()
    fitted = TensorValue(value.dtype, tuple(sizes), None, None)
    return TensorValue.of(fitted._expand(value.array().reshape(-1)), value.dtype, copy=False)


def make_tensor_proto(
    values: object,
    dtype: DTypeLike | None = None,
    shape: ShapeLike = None,
    verify_shape: bool = False,
) -> TensorProto:
    """The TensorProto of a Python value or an array.

    With `shape`, the values are arranged in it, and the last is repeated if there are too few;
    with `verify_shape` too, they must have that shape already.
    """
    if wire.is_message(values, "TensorProto"):
        return wire.coerce(TensorProto, values)
    return wire.parse(
        TensorProto, b"".join(make_value(values, dtype, shape, verify_shape).chunks())
    )


def make_value(
    values: object,
    dtype: DTypeLike | None = None,
    shape: ShapeLike = None,
    verify_shape: bool = False,
) -> TensorValue:
    """The constant that `make_tensor_proto` encodes."""
    wanted = None if dtype is None else as_dtype(dtype).base_dtype
    if wanted and wanted.is_integer and isinstance(values, np.ndarray) and values.dtype.kind == "f":
        # Stating a dtype for an array asks for a cast, as it does in numpy.
        values = np.trunc(values)
    value = TensorValue.of(values, wanted)
    if shape is None:
        return value
    if verify_shape and TensorShape(shape) != value.shape:
        raise ShapeError(f"Expected the shape {TensorShape(shape)}, but got {value.shape}.")
    return fit_to_shape(value, shape)


def make_ndarray(tensor: TensorProto | bytes) -> Array:
    """A new array with the value of a TensorProto, given as ours, as TensorFlow's or as bytes."""
    value = TensorValue.decode(wire.message_bytes(tensor, "TensorProto"))
    value.check_expansion()
    return value.array().copy()
