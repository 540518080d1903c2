"""Protobuf's wire format, for splitting and joining messages without parsing or copying them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias, TypeVar

from google.protobuf.message import DecodeError, Message

from tensorgraph.errors import DTypeError, FormatError

Buffer: TypeAlias = bytes | memoryview
M = TypeVar("M", bound=Message)

VARINT, FIXED64, DELIMITED, GROUP_START, GROUP_END, FIXED32 = range(6)
MAX_MESSAGE_BYTES = 2**31 - 1
# Messages above this size are split and joined by hand, since protobuf would copy their weights.
LARGE_BYTES = 1024

_FIXED_SIZES = {FIXED64: 8, FIXED32: 4}
_SMALL_VARINTS = [bytes([number]) for number in range(128)]
_MAX_TAG = 2**32 - 1


class TruncatedError(FormatError):
    """The data ends inside a field."""


def varint(number: int) -> bytes:
    """The encoding of an integer; a negative one takes ten bytes."""
    if 0 <= number < 128:
        return _SMALL_VARINTS[number]
    number &= 2**64 - 1
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def read_varint(data: Buffer, position: int) -> tuple[int, int]:
    """The unsigned integer at `position`, and the position after it."""
    number = shift = 0
    try:
        while shift < 70:
            byte = data[position]
            position += 1
            number |= (byte & 127) << shift
            if byte < 128:
                return number & (2**64 - 1), position
            shift += 7
    except IndexError:
        raise TruncatedError("the data ends inside a number") from None
    raise FormatError(f"the number before byte {position} is too long")


def header(number: int, size: int) -> bytes:
    """The tag and length that precede `size` bytes in a length-delimited field."""
    return varint(number << 3 | DELIMITED) + varint(size)


def delimited(number: int, payload: Buffer) -> bytes:
    """A whole length-delimited field."""
    return varint(number << 3 | DELIMITED) + varint(len(payload)) + payload


def framed(number: int, chunks: list[Buffer]) -> list[Buffer]:
    """The chunks as one length-delimited field. Small ones are joined; large ones stay apart."""
    size = sum(map(len, chunks))
    pieces = [header(number, size), *chunks]
    return pieces if size > LARGE_BYTES else [b"".join(pieces)]


def fields(data: Buffer, position: int = 0) -> Iterator[tuple[int, int, int, int, int]]:
    """Each field's number, wire type, and the offsets of its tag, its payload and its end."""
    size = len(data)
    groups: list[tuple[int, int, int]] = []
    while position < size:
        start = position
        tag = data[position]
        position += 1
        if tag > 127:
            tag, position = read_varint(data, start)
        number, kind, payload = tag >> 3, tag & 7, position
        if not number or tag > _MAX_TAG:
            raise FormatError(f"byte {start} does not start a protobuf field")
        if kind == DELIMITED:
            if position < size and data[position] < 128:
                payload = position + 1
                position = payload + data[position]
            else:
                length, payload = read_varint(data, position)
                position = payload + length
        elif kind == VARINT:
            position = read_varint(data, position)[1]
        elif kind in _FIXED_SIZES:
            position += _FIXED_SIZES[kind]
        elif kind == GROUP_START:
            groups.append((number, start, payload))
        elif kind == GROUP_END and groups and groups[-1][0] == number:
            kind, (_, start, payload) = GROUP_START, groups.pop()
        else:
            raise FormatError(f"byte {start} does not start a protobuf field")
        if position > size:
            raise TruncatedError(f"the data ends {position - size:,} bytes before its last field")
        if not groups:
            yield number, kind, start, payload, position
    if groups:
        raise TruncatedError("the data ends inside a group")


def each_payload(data: Buffer, number: int, others: list[Buffer]) -> Iterator[Buffer]:
    """The payloads of a field with a one-byte tag: small ones as bytes, and large ones as views.

    All other fields are appended to `others`. This is `split` for fields that occur by the million.
    """
    view, wanted = memoryview(data), number << 3 | DELIMITED
    copied = data if isinstance(data, bytes) else None
    position, size = 0, len(data)
    while position < size:
        if data[position] == wanted and position + 3 < size:
            length, start = data[position + 1], position + 2
            if length > 127:
                length, start = length & 127 | data[start] << 7, start + 1
            end = start + length
            if length <= LARGE_BYTES and end <= size:
                yield copied[start:end] if copied else bytes(view[start:end])
                position = end
                continue
        found, kind, _, start, end = next(fields(data, position))
        if found == number and kind == DELIMITED:
            yield view[start:end] if end - start > LARGE_BYTES else bytes(view[start:end])
        else:
            others.append(view[position:end])
        position = end


def split(data: Buffer, number: int) -> tuple[list[memoryview], bytes]:
    """Views of the payloads of one length-delimited field, and a copy of all other fields."""
    view = memoryview(data)
    payloads, others = [], []
    for found, kind, start, payload, end in fields(data):
        if found == number and kind == DELIMITED:
            payloads.append(view[payload:end])
        else:
            others.append(view[start:end])
    return payloads, b"".join(others)


def merged(payloads: Sequence[Buffer]) -> Buffer:
    """One message out of its pieces, or of a singular field's occurrences; one is not copied."""
    return payloads[0] if len(payloads) == 1 else b"".join(payloads)


def parse(message_class: type[M], data: Buffer) -> M:
    """Parse with protobuf, raising our error in place of its own."""
    message = message_class()
    try:
        message.ParseFromString(bytes(data))
    except (DecodeError, UnicodeDecodeError, RecursionError):
        name = message.DESCRIPTOR.name
        raise FormatError(f"a {name} is corrupt, or nested more than 100 deep") from None
    return message


def serialize(message: Message) -> bytes:
    """The bytes of a message, the same in every process."""
    return message.SerializeToString(deterministic=True)


def is_message(value: object, name: str) -> bool:
    """Whether `value` is our message of that name, or TensorFlow's."""
    return isinstance(value, Message) and value.DESCRIPTOR.name == name


def message_bytes(value: object, name: str) -> bytes:
    """The bytes of a message that is given as ours, as TensorFlow's or as bytes."""
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, Message) and is_message(value, name):
        return serialize(value)
    raise DTypeError(f"Expected a {name} or its bytes, but got {type(value).__name__}.")


def coerce(message_class: type[M], value: object) -> M:
    """A new message of our class, from ours, TensorFlow's of the same name, or bytes."""
    return parse(message_class, message_bytes(value, message_class.__name__))
