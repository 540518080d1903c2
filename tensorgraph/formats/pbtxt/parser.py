"""Protobuf's text format, read straight into wire bytes.

One pattern takes a whole `name: value` at a time. Graphs are repetitive, so the bytes of each short
block are cached by its text, and a block that was seen before is not parsed again.
"""

from __future__ import annotations

import re
from typing import NoReturn

from google.protobuf.message import Message

from tensorgraph.errors import FormatError, LimitError, listed, suggest
from tensorgraph.formats.limits import MAX_DEPTH, check_message_size
from tensorgraph.formats.pbtxt.scalars import Scalar
from tensorgraph.formats.pbtxt.schema import Field, Schema, schema_named, schema_of
from tensorgraph.formats.pbtxt.strings import closing_quote, unescape
from tensorgraph.proto.wire import delimited

_SPACES = rb"[\s\x1c-\x1f]*+"
_UNICODE_SPACE = (
    rb"\xc2[\x85\xa0]|\xe1\x9a\x80|\xe2\x80[\x80-\x8a\xa8\xa9\xaf]|\xe2\x81\x9f|\xe3\x80\x80"
)
_GAP = rb"%s(?>(?![#\xc2\xe1-\xe3])|(?:(?:#[^\n]*|%s)%s)*)" % (_SPACES, _UNICODE_SPACE, _SPACES)
_NAME = rb"[A-Za-z_][\w+-]*+"
_WORD = rb"%s|(?:[0-9]|[+-](?=[\w.])|\.[0-9])[\w.+-]*+" % _NAME
_PLAIN_STRING = rb""""([ !#-\[\]-\x7e]{0,127}+)"(?=\s*+[\w}])"""


def _pattern(source: bytes) -> re.Pattern[bytes]:
    """A pattern in which `~` stands for any whitespace and comments."""
    return re.compile(source.replace(b"~", _GAP))


# The groups are the gap, a separator, a name, a colon, and then an opening bracket, a string with
# nothing to unescape or a word; or else a closing bracket. What it leaves is read step by step.
_STATEMENT = _pattern(
    rb"(~)(?:([,;])~|)(?:(%s)(?: (?=\{)|~(:?)) ?+(?:([{<])|%s|(%s)|)|([}>])|)"
    % (_NAME, _PLAIN_STRING, _WORD)
)
_SKIP = _pattern(b"~")
_SIGNED_WORD = _pattern(rb"(?:(-)~(?![+-]))?(%s|[\xc2-\xf4][\x80-\xbf]+)" % _WORD)
_TYPE_URL = _pattern(rb"\[((?:~[\w./!$&()*+,;=%\x7e-]){1,999}+)~\]~(?::~)?")
_MORE_IN_LIST = re.compile(rb"(?:\s*+,\s*+[\w.+-]++){1,4096}")
_MORE_LINES = re.compile(rb"\s++(\w++): [\w.+-]++(?:\s++\1: [\w.+-]++){3,4096}(?=\s*+[\w}])")
_CLOSERS = {b"{": b"}", b"<": b">"}

_MAX_CACHED_BLOCK_BYTES = 1000
_MAX_CACHED_BLOCKS = 20_000


def parse_text(text: bytes, message_class: type[Message]) -> bytes:
    """The wire bytes of a message in text format, the same however the text spells it."""
    schema = schema_of(message_class.DESCRIPTOR)
    fields, _ = _Parser(text).message(schema, 0, None, 0)
    check_message_size(sum(map(len, fields)))
    fields.sort(key=lambda field: field[:1])  # By number, as far as a tag's first byte tells.
    return b"".join(schema.normalized(fields))


def _skip_gap(text: bytes, position: int) -> int:
    """The next position that is neither whitespace nor in a comment."""
    match = _SKIP.match(text, position)
    assert match
    return match.end()


class _Parser:
    def __init__(self, text: bytes) -> None:
        self._text = text
        self._blocks: dict[tuple[Field, int, bytes], bytes] = {}
        self._reads_runs = True

    def message(
        self, schema: Schema, position: int, closer: bytes | None, depth: int
    ) -> tuple[list[bytes], int]:
        """The encoded fields of the message whose body starts at `position`, and where it ends."""
        if depth > MAX_DEPTH:
            self._fail(position - 1, f"messages nest more than {MAX_DEPTH} deep.", LimitError)
        text, fields, body = self._text, schema.by_name, position
        encoded: list[bytes] = []
        filled: dict[str, tuple[Field, bytes]] = {}
        while True:
            match = _STATEMENT.match(text, position)
            assert match
            gap, separator, name, colon, opener, string, word, closing = match.groups()
            if separator and position == body:
                self._expected(match.start(2), "a field's name")
            position = match.end()
            field = fields.get(name)
            if field is None:
                if name:
                    self._unknown_field(schema, name.decode(), match.start(3))
                if closing == closer and (closing or position == len(text)):
                    return encoded, position
                if not (schema.is_any and text.startswith(b"[", position)):
                    self._unexpected_end(match, closer, body)
                expanded, position = self._expanded_any(position, depth)
                encoded, filled = [expanded], {"type_url": (fields[b"type_url"], expanded)}
                continue

            if opener and field.message:
                value, position = self._block(field, position, opener, gap, depth)
            elif not (colon or field.message):
                self._expected(_skip_gap(text, match.end(3)), f"':' after {field.name!r}")
            elif string is not None and field.is_string:
                value = field.short_headers[len(string)] + string
            elif word and field.scalar:
                value = field.tag + self._scalar(field, field.scalar, word, match.start(7))
                if field.is_repeated and self._reads_runs:
                    value, position = self._more_lines(field, field.scalar, value, position)
            else:
                start = _skip_gap(text, match.end(4 if colon else 3))
                value, position = self._values(field, start, depth)

            if not field.is_repeated:
                if field.slot in filled:
                    self._check_repeat(schema, field, *filled[field.slot], match.start(3))
                filled[field.slot] = field, value
            encoded.append(value)

    def _block(
        self, field: Field, start: int, opener: bytes, gap: bytes, depth: int
    ) -> tuple[bytes, int]:
        text, closer = self._text, _CLOSERS[opener]
        # A block usually closes at the indentation at which it opened. A wrong guess is only a
        # cache miss, since only whole blocks are cached.
        guess = text.find(gap + closer, start, start + _MAX_CACHED_BLOCK_BYTES) if depth else -1
        if guess >= 0:
            end = guess + len(gap) + 1
            if known := self._blocks.get((field, depth, text[start:end])):
                return known, end
        fields, end = self.message(field.message, start, closer, depth + 1)
        value = field.framed(b"".join(fields))
        if guess >= 0 and end - start <= _MAX_CACHED_BLOCK_BYTES:
            if len(self._blocks) > _MAX_CACHED_BLOCKS:
                self._blocks.clear()
            self._blocks[field, depth, text[start:end]] = value
        return value, end

    def _values(self, field: Field, position: int, depth: int) -> tuple[bytes, int]:
        """One value, or a list of them in square brackets."""
        text = self._text
        if not (field.is_repeated and text.startswith(b"[", position)):
            return self._value(field, position, depth)
        position = _skip_gap(text, position + 1)
        if text.startswith(b"]", position):
            return b"", position + 1
        values = bytearray()
        while True:
            value, position = self._value(field, position, depth)
            values += value
            if field.scalar and self._reads_runs and (run := _MORE_IN_LIST.match(text, position)):
                words = run[0].decode().replace(",", " ").split()
                if packed := self._packed(field, field.scalar, words):
                    values += packed
                    position = run.end()
            position = _skip_gap(text, position)
            if text.startswith(b"]", position):
                return bytes(values), position + 1
            if not text.startswith(b",", position):
                self._expected(position, "',' or ']'")
            position = _skip_gap(text, position + 1)

    def _value(self, field: Field, position: int, depth: int) -> tuple[bytes, int]:
        if field.message:
            return self._block(field, position + 1, self._opener(position), b"", depth)
        if not field.scalar:
            return self._strings(field, position)
        match = _SIGNED_WORD.match(self._text, position)
        word = b"".join(match.groups(b"")) if match else b""
        value = field.tag + self._scalar(field, field.scalar, word, position)
        return value, match.end() if match else position

    def _opener(self, position: int) -> bytes:
        opener = self._text[position : position + 1]
        if opener not in _CLOSERS:
            self._expected(position, "'{'")
        return opener

    def _scalar(self, field: Field, scalar: Scalar, word: bytes, position: int) -> bytes:
        try:
            return scalar.encode(word.decode(errors="replace"))
        except ValueError as error:
            wanted, *hints = error.args
            if self._text.startswith((b'"', b"'"), position):
                hints = [" It takes no quotes."]
            self._expected(position, f"{wanted} for {field.name!r}", "".join(hints))

    def _more_lines(
        self, field: Field, scalar: Scalar, first: bytes, position: int
    ) -> tuple[bytes, int]:
        """The values on the following lines too, where they go on with the same field."""
        run = _MORE_LINES.match(self._text, position)
        if not run or run[1].decode() != field.name:
            return first, position
        packed = self._packed(field, scalar, run[0].decode().split()[1::2])
        return (first + packed, run.end()) if packed else (first, position)

    def _packed(self, field: Field, scalar: Scalar, words: list[str]) -> bytes | None:
        try:
            return delimited(field.number, b"".join(map(scalar.encode, words)))
        except ValueError:
            self._reads_runs = False  # One at a time, the error is found with its position.
            return None

    def _strings(self, field: Field, start: int) -> tuple[bytes, int]:
        """Adjacent strings, as one."""
        text, position = self._text, start
        pieces, end = [], -1
        while text.startswith((b'"', b"'"), position):
            end = closing_quote(text, position)
            if end < 0:
                self._fail(position, "this string has no closing quote on its line.")
            try:
                pieces.append(unescape(text[position + 1 : end]))
            except ValueError:
                self._fail(position, r"this string has a bad escape. Write a backslash as \\.")
            position = _skip_gap(text, end + 1)
        if not pieces:
            self._expected(start, f"a string in straight quotes for {field.name!r}")
        content = b"".join(pieces)
        if field.is_utf8:
            try:
                content.decode()
            except UnicodeDecodeError:
                self._fail(start, f"{field.name!r} is not valid UTF-8. Save the file as UTF-8.")
        return field.framed(content), end + 1

    def _expanded_any(self, position: int, depth: int) -> tuple[bytes, int]:
        match = _TYPE_URL.match(self._text, position)
        url = _SKIP.sub(b"", match[1]) if match else b""
        prefix, _, name = url.decode().rpartition("/")
        if not match or not prefix:
            self._fail(position, "expected a type like [type.googleapis.com/tensorflow.NodeDef].")
        schema = schema_named(name)
        if not schema:
            self._fail(position, f"the type {name!r} is unknown. Use the model's binary form.")
        closer = _CLOSERS[self._opener(match.end())]
        fields, end = self.message(schema, match.end() + 1, closer, depth + 1)
        return delimited(1, url) + delimited(2, b"".join(schema.normalized(fields))), end

    def _unknown_field(self, schema: Schema, name: str, position: int) -> NoReturn:
        names = [field.name for field in schema.by_number.values()]
        hint = suggest(name, names) or f" Its fields are {listed(names, 20)}."
        if name in ("node", "attr") and name not in names:
            hint = " Is a '}' missing before it?"
        self._fail(position, f"{schema.name} has no field {name[:60]!r}.{hint}")

    def _check_repeat(
        self, schema: Schema, field: Field, earlier: Field, value: bytes, position: int
    ) -> None:
        if not earlier.has_presence and not any(value[len(earlier.tag) :]):
            return  # A default is as good as nothing.
        if earlier is field:
            self._fail(position, f"{field.name!r} is given twice in one {schema.name}.")
        self._fail(position, f"{schema.name} takes {earlier.name!r} or {field.name!r}, not both.")

    def _unexpected_end(self, match: re.Match[bytes], closer: bytes | None, body: int) -> NoReturn:
        position = match.start(8) if match[8] else match.end()
        if not closer:
            self._expected(position, "a field's name")
        opened = self._text.count(b"\n", 0, body) + 1
        wanted = f"a field's name, or {closer.decode()!r} to close the block from line {opened}"
        self._expected(position, wanted)

    def _expected(self, position: int, wanted: str, hint: str = "") -> NoReturn:
        if position >= len(self._text):
            self._fail(position, f"expected {wanted}, but the text ends.")
        ahead = self._text[position : position + 40].decode(errors="replace")
        found = re.split(r"\s", ahead)[0] or ahead[:1]
        hint = " Resolve the merge conflict." if found == "<<<<<<<" else hint
        self._fail(position, f"expected {wanted}, but found {found!r}.{hint}")

    def _fail(self, position: int, problem: str, kind: type[FormatError] = FormatError) -> NoReturn:
        start = self._text.rfind(b"\n", 0, position) + 1
        line = self._text.count(b"\n", 0, start) + 1
        column = len(self._text[start:position].decode(errors="replace")) + 1
        is_last_line = self._text.find(b"\n", position) < 0
        if position >= len(self._text) or (is_last_line and self._text[-1] not in b"}>]"):
            problem += " Is the file truncated?"
        raise kind(f"line {line}, column {column}: {problem}") from None
