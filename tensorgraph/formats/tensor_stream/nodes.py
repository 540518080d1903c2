"""The nodes of a tensor_stream graph file, and the Ruby values in them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np

from tensorgraph.errors import suggest
from tensorgraph.formats.plain import Plain, PlainError
from tensorgraph.formats.plain.blobs import read_string
from tensorgraph.formats.plain.checks import (
    at,
    boolean,
    each,
    flattened,
    integer,
    mapping,
    real,
    resolved,
    text,
)
from tensorgraph.formats.weights import NO_WEIGHTS
from tensorgraph.formats.yaml.parser import parse
from tensorgraph.proto.wire import Buffer
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType

T = TypeVar("T")
D = TypeVar("D")

_NAMES = "float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 string"
_DTYPES: dict[str, DType | None] = {name: dtypes.as_dtype(name) for name in _NAMES.split()} | {
    "float": dtypes.float32,
    "int": dtypes.int32,
    "boolean": dtypes.bool_,
    "unknown": None,
}
_DTYPE_OF_TYPE = {bool: dtypes.bool_, int: dtypes.int32, float: dtypes.float32}
_SIZES = range(2**31)


class Node(NamedTuple):
    """One item of the file's list. `fields` is that item, unparsed."""

    position: int
    op: str
    name: str
    inputs: list[str | None]
    fields: dict[str, Plain]

    @overload
    def attr(self, name: str, read: Callable[[Plain], T]) -> T | None: ...

    @overload
    def attr(self, name: str, read: Callable[[Plain], T], default: D) -> T | D: ...

    def attr(self, name: str, read: Callable[[Plain], Any], default: Any = None) -> Any:
        """An attr's value, or `default` where it is absent or nil."""
        return at(self.position, field, self.fields, "attrs", _attr, name, read, default)

    @property
    def attrs(self) -> dict[str, Plain]:
        """All attrs unparsed, by their bare names."""
        return {symbol(key): value for key, value in field(self.fields, "attrs", mapping).items()}

    @property
    def dtype(self) -> DType | None:
        """The dtype that the attrs ask for, or else the one that the node claims to have."""
        asked = self.attr("data_type", read_dtype) or self.attr("dtype", read_dtype)
        return asked or at(self.position, field, self.fields, "data_type", read_dtype)

    def error(self, reason: str) -> PlainError:
        """An error that points at this node."""
        return PlainError(f"Node {self.name!r} ({self.op}): {reason}", self.position)


def field(holder: Plain, name: str, read: Callable[..., T], *arguments: Any) -> T:
    """Read what a mapping has under a Ruby symbol, or under plain text as older files have it."""
    key = name if name in mapping(holder) else f":{name}"
    return at(key, read, mapping(holder).get(key), *arguments)


def _attr(attrs: Plain, name: str, read: Callable[[Plain], T], default: T) -> T:
    return field(attrs, name, lambda value: default if resolved(value) is None else read(value))


def symbol(value: Plain) -> str:
    """A Ruby symbol's name, or plain text."""
    return text(value).removeprefix(":")


def read_dtype(value: Plain) -> DType | None:
    """The dtype that a symbol names, or None where tensor_stream itself did not know."""
    if resolved(value) is None:
        return None
    name = symbol(value)
    if name not in _DTYPES:
        raise PlainError(f"{name[:60]!r} is not a dtype of tensor_stream.{suggest(name, _DTYPES)}")
    return _DTYPES[name]


def integers(value: Plain) -> list[int]:
    """A list of whole numbers, of which a single one may stand alone."""
    return each(value, integer) if isinstance(value, list) else [integer(value)]


def sizes(value: Plain) -> list[int]:
    """A shape in which every size is known."""
    return each(value, integer, _SIZES)


def partial_shape(value: Plain) -> list[int | None]:
    """A shape in which nil stands for any size."""
    return each(value, lambda size: None if resolved(size) in (None, -1) else integer(size, _SIZES))


def read_nodes(document: Plain) -> dict[str, Node]:
    """The nodes by name, each after its inputs."""
    nodes: dict[str, Node] = {}
    for position, fields in enumerate(each(document, mapping)):
        node = at(position, _node, position, fields)
        for name in node.inputs:
            if name is not None and name not in nodes:
                raise node.error(f"no node before it is called {name!r}.{suggest(name, nodes)}")
        if nodes.setdefault(node.name, node).fields != fields:
            raise node.error("an earlier node has the same name.")
    return nodes


def _node(position: int, fields: dict[str, Plain]) -> Node:
    for key in "op", "name":
        if key not in fields and f":{key}" not in fields:
            raise PlainError(f"A tensor_stream node needs its ':{key}'.")
    field(fields, "attrs", mapping)
    inputs = field(fields, "inputs", each, _input_name)
    return Node(position, field(fields, "op", symbol), field(fields, "name", text), inputs, fields)


def _input_name(value: Plain) -> str | None:
    return None if resolved(value) is None else text(value)


def unpacked(data: Buffer, dtype: DType, shape: list[int]) -> Array:
    """The array in the bytes that Ruby's `pack` made. It has no float16, and packs float32."""
    stored = packed_dtype(dtype)
    if len(data) != math.prod(shape) * stored.itemsize or len(shape) > 32:
        raise PlainError(f"{len(data):,} bytes do not make a {dtype} tensor of shape {shape[:40]}.")
    try:
        return np.frombuffer(data, stored).reshape(shape)
    except ValueError:
        raise PlainError(f"The shape {shape} is too large.") from None


def packed_dtype(dtype: DType) -> np.dtype[Any]:
    """What one packed element is."""
    if dtype is dtypes.string:
        raise PlainError("tensor_stream does not pack strings.")
    return np.dtype("<f4") if dtype is dtypes.float16 else dtype.numpy.newbyteorder("<")


def read_constant(
    value: Plain, dtype: DType | None, shape: list[int] | None
) -> tuple[Array, DType]:
    """A constant's elements and its dtype. The elements keep Ruby's precision."""
    is_text = type(value) is str or isinstance(value, dict)
    if is_text and dtype is not None and dtype is not dtypes.string:
        return unpacked(read_string(value, NO_WEIGHTS), dtype, shape or []), dtype
    if shape and type(value) is str and value.startswith("---\n"):
        value = parse(value.encode())
    found, items = flattened(value)
    if dtype is None:
        dtype = _DTYPE_OF_TYPE.get(type(resolved(items[0] if items else 0)), dtypes.string)
    if dtype is dtypes.string:
        array = np.array([read_string(item, NO_WEIGHTS) for item in items], object)
    elif dtype.is_bool:
        array = np.array([boolean(item) for item in items], bool)
    elif dtype.is_floating:
        array = np.array([real(item) for item in items], np.float64)
    else:
        array = np.array([_truncated(item) for item in items], np.int64)
        if not np.array_equal(array, array.astype(dtype.numpy)):
            dtype = dtypes.int64  # Ruby's integers have no bounds.
    fits = shape and len(shape) <= 32 and math.prod(shape) == len(items) > 0
    return array.reshape(shape if shape and fits else found), dtype


def _truncated(value: Plain) -> int:
    number = resolved(value)
    return integer(int(number) if type(number) is float and math.isfinite(number) else value)
