"""A TensorProto as a plain mapping that keeps its encoding."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tensorgraph.formats.plain import elements
from tensorgraph.formats.plain.blobs import plain_blob, read_blob
from tensorgraph.formats.plain.checks import (
    Plain,
    PlainError,
    at,
    flattened,
    mapping,
    resolved,
    unexpected,
)
from tensorgraph.formats.plain.elements import Layout, layout_of
from tensorgraph.formats.plain.shapes import (
    DTYPE_NUMBERS,
    INT32,
    plain_dtype,
    plain_shape,
    read_dtype,
    read_shape,
)
from tensorgraph.formats.weights import LARGE_BYTES, NO_WEIGHTS, WeightsReader, WeightsWriter
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import TensorProto, TensorShapeProto
from tensorgraph.proto.wire import Buffer
from tensorgraph.values.arrays import Array

BODY_KEYS = ("values", "fill", "data")
KEYS = ("dtype", "shape", "encoding", *BODY_KEYS)

_MAX_VALUES = 100
_MAX_NESTING = 6
_MAX_DIMS = 256
_CONTENT = TensorProto.TENSOR_CONTENT_FIELD_NUMBER
_HEAD_FIELDS = {(1, wire.VARINT), (2, wire.DELIMITED)}
_ALWAYS_LISTED = ("bool_val", "string_val", "scomplex_val", "dcomplex_val")


def _default_encoding(layout: Layout, count: int) -> str:
    """The encoding that TensorFlow's Python chooses, which a file need not state."""
    return "content" if count > 1 and layout.field not in _ALWAYS_LISTED else "list"


def _count(shape: TensorShapeProto) -> int | None:
    sizes = [dim.size for dim in shape.dim]
    known = not shape.unknown_rank and len(sizes) <= _MAX_DIMS and min(sizes, default=0) >= 0
    return math.prod(sizes) if known else None


@lru_cache(maxsize=1024)
def _head(encoded: bytes) -> tuple[int, Plain, list[int], int | None]:
    """A tensor's dtype, its plain shape, its sizes and the number of its elements."""
    tensor = wire.parse(TensorProto, encoded)
    shape = tensor.tensor_shape
    plain = plain_shape(shape) if tensor.HasField("tensor_shape") else "absent"
    return tensor.dtype, plain, [dim.size for dim in shape.dim], _count(shape)


def plain_tensor(data: Buffer, dtype: int | None, weights: WeightsWriter | None) -> Plain:
    """The mapping for a serialized tensor. Its dtype is left out if it is `dtype`."""
    view = memoryview(data)
    head, body, content = [], [], None
    for number, kind, start, payload, end in wire.fields(data):
        if (number, kind) in _HEAD_FIELDS:
            head.append(view[start:end])
        else:
            body.append(view[start:end])
            is_content = (number, kind) == (_CONTENT, wire.DELIMITED) and end > payload
            content = view[payload:end] if is_content and len(body) == 1 else None
    own_dtype, shape, sizes, count = _head(b"".join(head))
    plain: dict[str, Plain] = {} if own_dtype == dtype else {"dtype": plain_dtype(own_dtype)}
    plain["shape"], layout = shape, layout_of(own_dtype)
    if content is not None and not _fits(content, layout, count):
        content = None
    stored = wire.merged(body) if content is None else content
    encoding = "list" if content is None else "content"
    values = None if layout is None else _exact_values(layout, stored, encoding)

    if not body and count != 0:
        return plain | {"fill": []}
    if layout is None or values is None or count is None or len(values) > count:
        marked = {"encoding": "list"} if content is None else {}
        return plain | marked | {"data": plain_blob(stored, weights)}
    if len(values) != count:
        return plain | {"fill": values[0] if len(values) == 1 else values}
    if encoding != _default_encoding(layout, count):
        plain["encoding"] = encoding
    if len(sizes) > _MAX_NESTING or (not count and sizes != [0]):
        return plain | {"values": values}
    if plain["shape"] == sizes:
        del plain["shape"]
    return plain | {"values": _nested(values, sizes)}


def _nested(values: list[Plain], sizes: Sequence[int]) -> Plain:
    for size in reversed(sizes[1:]):
        values = [values[start : start + size] for start in range(0, len(values), size)]
    return values if sizes else values[0]


def _fits(content: Buffer, layout: Layout | None, count: int | None) -> bool:
    if layout is None or layout.element.hasobject:
        return True
    return count is not None and len(content) == count * layout.element.itemsize


def _exact_values(layout: Layout, stored: Buffer, encoding: str) -> list[Plain] | None:
    """The elements, if they are few and give the very same bytes when they are read back."""
    if len(stored) > 4 * LARGE_BYTES:
        return None
    try:
        if encoding == "content":
            array = np.frombuffer(stored, layout.element)
        else:
            listed = wire.parse(TensorProto, stored)
            array, stored = elements.from_list(layout, listed), wire.serialize(listed)
        if len(array) > _MAX_VALUES:
            return None
        values = elements.plain_elements(array, None)
        if encoding == "content" and array.dtype.kind in "iuf":
            return values if np.array(values, array.dtype).tobytes() == bytes(stored) else None
        back = _body(layout, elements.read_elements(values, layout, NO_WEIGHTS), encoding)
    except (ValueError, OverflowError):
        return None
    expected = wire.delimited(_CONTENT, stored) if encoding == "content" else stored
    return values if back == expected else None


def _body(layout: Layout, array: Array, encoding: str) -> bytes:
    if encoding == "content" and len(array):
        return wire.delimited(_CONTENT, array.tobytes())
    return elements.to_list(layout, array)


def read_tensor(value: Plain, dtype: int | None, weights: WeightsReader) -> bytes:
    """The inverse of `plain_tensor`. Bare values stand for a mapping with only `values`."""
    if not isinstance(value, dict) or "bytes" in value:
        try:
            return read_tensor({"values": value}, dtype, weights)
        except PlainError as error:
            del error.path[:1]
            raise
    mapping(value, KEYS)
    keys = [key for key in BODY_KEYS if key in value]
    if len(keys) != 1:
        raise PlainError("A tensor takes exactly one of 'values', 'fill' and 'data'.")
    if "dtype" in value:
        dtype = at("dtype", read_dtype, value["dtype"])
    encoding = at("encoding", _read_encoding, value["encoding"]) if "encoding" in value else None
    absent = value.get("shape") == "absent"
    shape = None
    if "shape" in value:
        shape = TensorShapeProto() if absent else at("shape", read_shape, value["shape"])
    elif keys != ["values"]:
        raise PlainError(f"A tensor with {keys[0]!r} needs a 'shape'.")

    if keys == ["data"]:
        assert shape is not None
        if dtype is None:
            raise PlainError("A tensor with 'data' needs a 'dtype'.")
        body = at("data", _read_data, value["data"], dtype, shape, encoding, weights)
    else:
        dtype, shape, array = at(keys[0], _read_values, value, dtype, shape, weights)
        body = []
        if array is not None and (layout := layout_of(dtype)):
            if encoding == "content" and (keys == ["fill"] or layout.element.hasobject):
                raise PlainError("These values can only be stored as a list.", "encoding")
            usual = "list" if keys == ["fill"] else _default_encoding(layout, len(array))
            body = [_body(layout, array, encoding or usual)]
    head = TensorProto(dtype=dtype, tensor_shape=None if absent else shape)  # type: ignore[arg-type]
    return b"".join([wire.serialize(head), *body])


def _read_encoding(value: Plain) -> str:
    if value not in ("content", "list"):
        raise unexpected("'content' or 'list'", value)
    return str(value)


def _read_data(
    value: Plain, dtype: int, shape: TensorShapeProto, encoding: str | None, weights: WeightsReader
) -> list[Buffer]:
    data = read_blob(value, weights)
    if encoding == "list":
        return [data]
    if not _fits(data, layout_of(dtype), _count(shape)):
        raise PlainError(
            f"{len(data):,} bytes do not make a {plain_dtype(dtype)} tensor of shape "
            f"{plain_shape(shape)}. Only a tensor that is given by 'values' can change its dtype "
            "or its number of elements."
        )
    return [wire.header(_CONTENT, len(data)), data]


def _read_values(
    plain: dict[str, Plain],
    dtype: int | None,
    shape: TensorShapeProto | None,
    weights: WeightsReader,
) -> tuple[int, TensorShapeProto, Array | None]:
    """The dtype, shape and elements of a tensor that has `values` or `fill`."""
    is_fill = "fill" in plain
    sizes, values = flattened(plain["fill" if is_fill else "values"])
    if shape is None:
        shape = read_shape(sizes)
    elif values or not is_fill:
        count = _count(shape)
        if count is None or len(values) > count or (len(values) < count and not is_fill):
            raise PlainError(
                f"{len(values)} values do not fit the shape {plain_shape(shape)}. "
                "Change the shape, or use 'fill' to repeat the last value."
            )
    if dtype is None:
        dtype = DTYPE_NUMBERS[_guessed_dtype(values)]
    if not values:
        return dtype, shape, None
    layout = layout_of(dtype)
    if layout is None:
        raise PlainError(f"The elements of a {plain_dtype(dtype)} tensor must be given as 'data'.")
    try:
        return dtype, shape, elements.read_elements(values, layout, weights)
    except PlainError as error:
        error.path[:1] = map(int, np.unravel_index(int(error.path[0]), sizes[:32]))
        raise


def _guessed_dtype(values: list[Plain]) -> str:
    """The dtype that the same values would get in Python."""
    found = [resolved(value) for value in values]
    types = set(map(type, found))
    if types == {bool}:
        return "bool"
    if types == {int}:
        return "int32" if all(number in INT32 for number in found) else "int64"
    return "float32" if float in types or not types else "string"
