"""Numbers, booleans and enums, between their text tokens and their wire encoding."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.descriptor import FieldDescriptor

from tensorgraph.errors import suggest
from tensorgraph.proto import wire

_OCTAL = re.compile(r"-?0[0-9]+")
_FLOAT, _DOUBLE = struct.Struct("<f"), struct.Struct("<d")
_BOOLEANS = {"true": 1, "True": 1, "t": 1, "false": 0, "False": 0, "f": 0}


class Scalar(NamedTuple):
    """How one type is read and written. `encode` raises ValueError with what it expected."""

    wire_type: int
    encode: Callable[[str], bytes]
    # The words for a run of encoded values, and how many of them lose something as text.
    words: Callable[[bytes], tuple[list[str], int]]


def scalar_type(field: Any) -> Scalar:
    """The codec of a field that is neither a message nor a string."""
    if field.type != FieldDescriptor.TYPE_ENUM:
        return _SCALARS[field.type]
    numbers = {value.name: wire.varint(value.number) for value in field.enum_type.values}
    names = {value.number: value.name for value in reversed(field.enum_type.values)}

    def encode(word: str) -> bytes:
        if word in numbers:
            return numbers[word]
        if word.lstrip("+-")[:1].isdigit():
            return wire.varint(_integer(word, -(2**31), 2**31))
        raise ValueError(f"a {field.enum_type.name}", suggest(word, numbers))

    return Scalar(wire.VARINT, encode, _varint_words(lambda n: names.get(n) or str(_signed(n))))


def _integer(word: str, lowest: int, limit: int) -> int:
    try:
        number = int(word, 8 if _OCTAL.fullmatch(word) else 0)
    except ValueError:
        raise ValueError("an integer") from None
    if not lowest <= number < limit:
        raise ValueError(f"an integer from {lowest} to {limit - 1}")
    return number


def _encode_boolean(word: str) -> bytes:
    try:
        return wire.varint(_BOOLEANS[word] if word in _BOOLEANS else _integer(word, 0, 2))
    except ValueError:
        raise ValueError("true or false", suggest(word, ("true", "false"))) from None


def _encode_float(layout: struct.Struct, word: str) -> bytes:
    if _OCTAL.match(word):
        raise ValueError("a number with no leading zero")
    try:
        number = float(word)
    except ValueError:
        # One `f` may be part of `inf`, and more are a suffix.
        is_infinite = word.lower().lstrip("-") == "inff"
        try:
            number = float(word[:-1] if is_infinite else word.rstrip("fF"))
        except ValueError:
            raise ValueError("a number") from None
    try:
        return layout.pack(number)
    except OverflowError:
        return layout.pack(math.copysign(math.inf, number))


def _float_words(layout: struct.Struct, data: bytes) -> tuple[list[str], int]:
    words, inexact = [], 0
    for index, (number,) in enumerate(layout.iter_unpack(data)):
        if math.isnan(number):
            bits = data[index * layout.size : (index + 1) * layout.size]
            words.append("-nan" if bits[-1] & 128 else "nan")
            inexact += _encode_float(layout, words[-1]) != bits
        else:
            words.append(repr(_with_fewest_digits(number) if layout is _FLOAT else number))
    return words, inexact


def _with_fewest_digits(number: float) -> float:
    """A short double that a parser rounds to the same float32."""
    short = float(np.format_float_scientific(np.float32(number)))
    return short if _FLOAT.pack(short) == _FLOAT.pack(number) else number


def _signed(number: int) -> int:
    return number - 2**64 if number >> 63 else number


def _varint_words(word: Callable[[int], str]) -> Callable[[bytes], tuple[list[str], int]]:
    def words(data: bytes) -> tuple[list[str], int]:
        found, position = [], 0
        while position < len(data):
            number, position = wire.read_varint(data, position)
            found.append(word(number))
        return found, 0

    return words


def _varint(lowest: int, limit: int) -> Scalar:
    words = _varint_words((lambda number: str(_signed(number))) if lowest else str)
    return Scalar(wire.VARINT, lambda word: wire.varint(_integer(word, lowest, limit)), words)


def _encode_zigzag(word: str) -> bytes:
    number = _integer(word, -(2**63), 2**63)
    return wire.varint(number << 1 ^ number >> 63)


def _fixed(wire_type: int, code: str, limit: int) -> Scalar:
    return Scalar(
        wire_type,
        lambda word: struct.pack(code, _integer(word, 0, limit)),
        lambda data: ([str(number) for (number,) in struct.iter_unpack(code, data)], 0),
    )


def _floating(wire_type: int, layout: struct.Struct) -> Scalar:
    return Scalar(wire_type, partial(_encode_float, layout), partial(_float_words, layout))


# The types that the messages in protos/ and protobuf's own wrappers use.
_SCALARS = {
    FieldDescriptor.TYPE_BOOL: Scalar(
        wire.VARINT, _encode_boolean, _varint_words(lambda number: "true" if number else "false")
    ),
    FieldDescriptor.TYPE_FLOAT: _floating(wire.FIXED32, _FLOAT),
    FieldDescriptor.TYPE_DOUBLE: _floating(wire.FIXED64, _DOUBLE),
    FieldDescriptor.TYPE_INT32: _varint(-(2**31), 2**31),
    FieldDescriptor.TYPE_INT64: _varint(-(2**63), 2**63),
    FieldDescriptor.TYPE_UINT32: _varint(0, 2**32),
    FieldDescriptor.TYPE_UINT64: _varint(0, 2**64),
    FieldDescriptor.TYPE_SINT64: Scalar(
        wire.VARINT, _encode_zigzag, _varint_words(lambda n: str(n >> 1 ^ -(n & 1)))
    ),
    FieldDescriptor.TYPE_FIXED32: _fixed(wire.FIXED32, "<I", 2**32),
    FieldDescriptor.TYPE_FIXED64: _fixed(wire.FIXED64, "<Q", 2**64),
}
