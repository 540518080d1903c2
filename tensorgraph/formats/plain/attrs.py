"""An AttrValue as a plain value.

A bare value's kind comes from a hint, which the attr's name gives, or else from the value itself.
Where that would be the wrong kind, the value is wrapped: `{string: float32}`, `{shapes: [[2]]}`.
"""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.unknown_fields import UnknownFieldSet

from tensorgraph.errors import FormatError
from tensorgraph.formats.plain import elements, tensors
from tensorgraph.formats.plain.blobs import plain_blob, plain_string, read_blob, read_string
from tensorgraph.formats.plain.checks import (
    NoPlainForm,
    Plain,
    PlainError,
    at,
    boolean,
    each,
    integer,
    mapping,
    real,
    resolved,
    text,
    unexpected,
)
from tensorgraph.formats.plain.shapes import (
    DTYPE_NUMBERS,
    plain_dtype,
    plain_shape,
    read_dtype,
    read_shape,
)
from tensorgraph.formats.weights import WeightsReader, WeightsWriter
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import AttrValue, NameAttrList, TensorProto
from tensorgraph.proto.wire import Buffer

# Deeper messages are written as raw bytes, so that a saved file stays within the nesting limit.
MAX_PLAIN_DEPTH = 12

# Part of the format: a change here would change what saved files mean.
_HINTS = {
    "type": re.compile(r"T.*|SrcT|DstT|(.*_)?dtypes?|out(put)?_types?"),
    "shape": re.compile(r"(.*_)?shape"),
    "list(shape)": re.compile(r"(.*_)?shapes"),
    "func": re.compile(r"f|body|cond|branches|.*_branch|.*_func"),
}
_TENSOR = AttrValue.TENSOR_FIELD_NUMBER
_FLOAT32_OVERFLOW = 2.0**128 - 2.0**103


@lru_cache(maxsize=4096)
def hint_of(name: str) -> str | None:
    """The kind that a bare value has under this name."""
    return next((kind for kind, names in _HINTS.items() if names.fullmatch(name)), None)


def _plain_float(number: float) -> Plain:
    if math.isnan(number) and struct.pack("d", number) != struct.pack("d", math.nan):
        raise NoPlainForm
    short = elements.plain_elements(np.array([number], np.float32), None)[0]
    # Read by way of a float64, the shortest digits of a few numbers round to their neighbour.
    return short if isinstance(short, str) or float(np.float32(short)) == number else number


def _read_float(value: Plain) -> float:
    number = real(value)
    if _FLOAT32_OVERFLOW <= abs(number) < math.inf:
        raise PlainError(f"{number} is too large for float32.")
    return number


def _plain_func(func: NameAttrList, weights: WeightsWriter | None, depth: int) -> Plain:
    if depth > MAX_PLAIN_DEPTH or len(UnknownFieldSet(func)):
        raise NoPlainForm
    attrs = {
        name: plain_attr(wire.serialize(func.attr[name]), hint_of(name), weights, depth=depth + 1)
        for name in sorted(func.attr)
    }
    return {"func": func.name, "attrs": attrs} if attrs else func.name


def _read_func(value: Plain, weights: WeightsReader) -> NameAttrList:
    if not isinstance(value, dict):
        return NameAttrList(name=text(value))
    mapping(value, ["func", "attrs"])
    func = NameAttrList(name=at("func", text, value.get("func")))
    for name, attr in at("attrs", mapping, value.get("attrs")).items():
        data = at("attrs", at, name, read_attr, attr, hint_of(name), weights)
        func.attr[text(name)].CopyFrom(wire.parse(AttrValue, data))
    return func


class _Kind(NamedTuple):
    field: str
    write: Callable[[Any, WeightsWriter | None, int], Plain]
    read: Callable[[Plain, WeightsReader], Any]


def _simple(field: str, write: Callable[[Any], Plain], read: Callable[[Plain], Any]) -> _Kind:
    return _Kind(field, lambda item, *_: write(item), lambda value, _: read(value))


_KINDS = {
    "string": _Kind("s", lambda item, weights, _: plain_string(item, weights), read_string),
    "int": _simple("i", int, integer),
    "float": _simple("f", _plain_float, _read_float),
    "bool": _simple("b", bool, boolean),
    "type": _simple("type", plain_dtype, read_dtype),
    "shape": _simple("shape", plain_shape, read_shape),
    "tensor": _Kind(
        "tensor",
        lambda item, weights, _: tensors.plain_tensor(wire.serialize(item), None, weights),
        lambda value, weights: wire.parse(TensorProto, tensors.read_tensor(value, None, weights)),
    ),
    "func": _Kind("func", _plain_func, _read_func),
    "placeholder": _simple("placeholder", str, text),
}
_KIND_OF_FIELD = {kind.field: name for name, kind in _KINDS.items()}
_LIST_KEYS = {f"{name}s": name for name in _KINDS if name != "placeholder"}
_KEYS = dict.fromkeys([*_KINDS, *_LIST_KEYS, *tensors.KEYS, "bytes", "attrs", "raw"])
_KIND_OF_TYPE = {bool: "bool", int: "int", float: "float"}


def _item_kind(value: Plain) -> str | None:
    """The kind of one value, judged without a hint."""
    if isinstance(value, dict):
        if not value.keys().isdisjoint(tensors.BODY_KEYS):
            return "tensor"
        return "func" if "func" in value else "string" if "bytes" in value else None
    found = resolved(value)
    if isinstance(found, str):
        return "type" if found in DTYPE_NUMBERS else "string"
    return _KIND_OF_TYPE.get(type(found))


def _bare_kind(value: Plain, hint: str | None) -> tuple[str | None, bool]:
    """The kind of a value that is not wrapped, and whether it is a list of that kind."""
    if isinstance(value, dict):
        return _item_kind(value), False
    if hint in _HINTS and isinstance(resolved(value), bool):
        return "bool", False  # As in `validate_shape` and `Truncate`.
    is_list = isinstance(value, list) and hint not in ("shape", "tensor")
    if hint is not None:
        return hint.removeprefix("list(").removesuffix(")"), is_list
    if not is_list:
        return _item_kind(value), False
    kinds = set(map(_item_kind, value)) or {"int"}
    if kinds == {"int", "float"}:
        return "float", True
    return kinds.pop() if len(kinds) == 1 else None, True


def plain_attr(
    data: Buffer,
    hint: str | None,
    weights: WeightsWriter | None,
    *,
    dtype: int | None = None,
    depth: int = 0,
) -> Plain:
    """The plain form of a serialized attr. `dtype` is the one that a bare tensor would get."""
    try:
        found, others = wire.split(data, _TENSOR)
        if len(found) != 1 or others:
            return _plain_message(wire.parse(AttrValue, data), hint, weights, depth)
        plain = tensors.plain_tensor(found[0], dtype, weights)
    except (NoPlainForm, FormatError):
        return {"raw": plain_blob(data, weights)}
    is_bare = hint == "tensor" and len(plain) == 1 and not isinstance(plain["values"], dict)
    return plain["values"] if is_bare else plain


def _plain_message(
    attr: AttrValue, hint: str | None, weights: WeightsWriter | None, depth: int
) -> Plain:
    is_list = attr.HasField("list")
    holder = attr.list if is_list else attr
    present = holder.ListFields()
    if len(present) > 1 or len(UnknownFieldSet(attr)) or len(UnknownFieldSet(holder)):
        raise NoPlainForm
    if not present:
        return ({"ints": []} if hint in ("shape", "tensor") else []) if is_list else {}
    field, content = present[0]
    kind = _KIND_OF_FIELD[field.name]
    write = _KINDS[kind].write
    if is_list:
        plain = [write(item, weights, depth) for item in content]
    else:
        plain = write(content, weights, depth)
    if _bare_kind(plain, hint) == (kind, is_list):
        return plain
    return {f"{kind}s" if is_list else kind: plain}


def read_attr(
    value: Plain, hint: str | None, weights: WeightsReader, dtype: int | None = None
) -> Buffer:
    """The inverse of `plain_attr`."""
    if hint != "shape" and type(value) is not str and resolved(value) is None:
        raise unexpected("the attr's value", value)
    kind, is_list = _bare_kind(value, hint)
    if kind is not None:
        return _encoded(value, kind, is_list, weights, dtype)
    if not isinstance(value, dict):
        raise PlainError(
            "The items of a list must be of one kind. Say which: {shape: [batch, 3]}, "
            "{shapes: [[2], [3]]}, {strings: [a, int32]} or {values: [[1, 2], [3, 4]]}."
        )
    if not mapping(value, _KEYS):
        return b""
    key = next(iter(value))
    if len(value) > 1 or not (key == "raw" or key in _KINDS or key in _LIST_KEYS):
        raise PlainError("A tensor needs one of 'values', 'fill' and 'data', and a call a 'func'.")
    if key == "raw":
        return at(key, read_blob, value[key], weights)
    return at(
        key, _encoded, value[key], _LIST_KEYS.get(key, key), key in _LIST_KEYS, weights, dtype
    )


def _encoded(
    value: Plain, kind: str, is_list: bool, weights: WeightsReader, dtype: int | None
) -> bytes:
    field, _, read = _KINDS[kind]
    if is_list:
        items = AttrValue.ListValue(**{field: each(value, read, weights)})
        return wire.serialize(AttrValue(list=items))
    if kind == "tensor":
        return wire.delimited(_TENSOR, tensors.read_tensor(value, dtype, weights))
    return wire.serialize(AttrValue(**{field: read(value, weights)}))
