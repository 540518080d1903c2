"""Wire bytes, written in protobuf's text format and laid out as TensorFlow does it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import TypeAlias

from google.protobuf.message import Message

from tensorgraph.errors import Notice
from tensorgraph.formats.pbtxt.scalars import Scalar
from tensorgraph.formats.pbtxt.schema import Schema, schema_of
from tensorgraph.formats.pbtxt.strings import UNESCAPED, escape, escape_text
from tensorgraph.proto import wire
from tensorgraph.proto.wire import Buffer

# A field's sort key (its number, then its key in a map), and its text.
_Entry: TypeAlias = tuple[tuple[int, bytes | int], bytes]
_Writer: TypeAlias = Callable[[bytes], _Entry]
_SORT_KEY, _TEXT = itemgetter(0), itemgetter(1)

_SHORT_DELIMITED_TAGS = frozenset(range(wire.DELIMITED, 128, 8))
_SHORT_VARINT_TAGS = frozenset(range(wire.VARINT, 128, 8))
_MAX_CACHED_FIELDS = 5000
_PIECE_BYTES = 2**14


def print_text(data: Buffer, message_class: type[Message]) -> Iterator[bytes]:
    """The text of a message, piece by piece, and then a notice of what text cannot hold."""
    schema = schema_of(message_class.DESCRIPTOR)
    losses: set[str] = set()
    printer = _Printer(schema, b"", losses)
    yield from map(printer.text, schema.normalized(_top_level_fields(data, schema)))
    if losses:
        lost = ", and ".join(sorted(losses))
        warnings.warn(f"pbtxt leaves out {lost}. The other formats keep them.", Notice, 2)


def _top_level_fields(data: Buffer, schema: Schema) -> Iterable[Buffer]:
    """The fields in order of number, those of a singular one together, for protobuf to merge."""
    view = memoryview(data)
    by_number: dict[int, list[Buffer]] = {}
    # Neighbours of one number go as one piece, since a graph has its nodes in a row.
    current = first = 0
    for number, _, start, _, _ in wire.fields(data):
        if number != current or start - first > _PIECE_BYTES:
            by_number.setdefault(current, []).append(view[first:start])
            current, first = number, start
    by_number.setdefault(current, []).append(view[first:])
    for number, occurrences in sorted(by_number.items()):
        field = schema.by_number.get(number)
        yield from occurrences if field and field.is_repeated else [b"".join(occurrences)]


class _Printer:
    """Prints the messages at one place in the tree, such as the attrs of the graph's nodes."""

    def __init__(self, schema: Schema, indent: bytes, losses: set[str]) -> None:
        self._schema = schema
        self._indent = indent
        self._losses = losses
        self._writers: dict[int, _Writer] = {}
        # The text of short fields, most of which are attrs that a graph has many times.
        self._cache: dict[bytes, _Entry] = {}

    def text(self, data: bytes) -> bytes:
        """The fields of a message that protobuf has just written, so a well-formed one."""
        cache, writers = self._cache, self._writers
        if len(cache) > _MAX_CACHED_FIELDS:
            cache.clear()
        entries = []
        end, size = 0, len(data)
        while end < size:
            start, tag, length = end, data[end], data[end + 1]
            if length < 128 and tag in _SHORT_DELIMITED_TAGS:
                payload = start + 2
                end = payload + length
            elif length < 128 and tag in _SHORT_VARINT_TAGS:
                payload, end = start + 1, start + 2
            else:
                tag, payload, end = _field_at(data, start)
                entries.append((writers.get(tag) or self._writer(tag))(data[payload:end]))
                continue
            whole = data[start:end]
            entry = cache.get(whole)
            if entry is None:
                entry = cache[whole] = (writers.get(tag) or self._writer(tag))(data[payload:end])
            entries.append(entry)
        if self._schema.has_maps:
            entries.sort(key=_SORT_KEY)
        return b"".join(map(_TEXT, entries))

    def _writer(self, tag: int) -> _Writer:
        field = self._schema.by_number.get(tag >> 3)
        if field is None or not field.takes(tag & 7):
            return self._leave_out
        label = self._indent + field.name.encode()
        if field.message:
            writer = self._block_writer(field.number, label, field.message)
        elif field.scalar:
            writer = self._scalar_writer(field.number, label, field.scalar)
        else:
            place, line = (field.number, 0), label + b': "%b"\n'
            escaped = escape_text if field.is_utf8 else escape

            def writer(payload: bytes) -> _Entry:
                needs_escaping = len(payload) > _PIECE_BYTES or payload.translate(None, UNESCAPED)
                return place, line % (escaped(payload) if needs_escaping else payload)

        self._writers[tag] = writer
        return writer

    def _block_writer(self, number: int, label: bytes, schema: Schema) -> _Writer:
        inner = _Printer(schema, self._indent + b"  ", self._losses).text
        block = label + b" {\n%b" + self._indent + b"}\n"
        if schema.is_map_entry:
            return lambda payload: ((number, _map_key(payload, schema)), block % inner(payload))
        return lambda payload: ((number, 0), block % inner(payload))

    def _scalar_writer(self, number: int, label: bytes, scalar: Scalar) -> _Writer:
        lead = f"{label.decode()}: "

        def write(payload: bytes) -> _Entry:
            words, inexact = scalar.words(payload)
            if inexact:
                self._losses.add("the payloads of NaN values")
            return (number, 0), "".join([f"{lead}{word}\n" for word in words]).encode()

        return write

    def _leave_out(self, payload: bytes) -> _Entry:
        self._losses.add(f"unknown fields of {self._schema.name}")
        return (0, 0), b""


def _field_at(data: bytes, start: int) -> tuple[int, int, int]:
    """The tag of a field of any kind, and where its payload starts and ends."""
    tag, payload = wire.read_varint(data, start)
    if tag & 7 == wire.VARINT:
        return tag, payload, wire.read_varint(data, payload)[1]
    if tag & 7 == wire.DELIMITED:
        length, payload = wire.read_varint(data, payload)
        return tag, payload, payload + length
    return tag, payload, start + next(wire.fields(memoryview(data)[start:]))[-1]


def _map_key(entry: bytes, schema: Schema) -> bytes | int:
    key = schema.by_number[1]
    if key.is_string and entry[:1] == key.tag and entry[1] < 128:
        return entry[2 : 2 + entry[1]]
    if not entry.startswith(key.tag):
        return b"" if key.is_string else 0
    if key.wire_type == wire.VARINT:
        return wire.read_varint(entry, 1)[0]
    _, payload, end = _field_at(entry, 0)
    return entry[payload:end] if key.is_string else int.from_bytes(entry[payload:end], "little")
