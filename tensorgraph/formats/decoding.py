"""From a file to plain bytes: reading within limits, and undoing gzip and text encodings."""

from __future__ import annotations

import codecs
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from tensorgraph.errors import FormatError, LimitError
from tensorgraph.formats import limits
from tensorgraph.formats.wrong_files import refuse_by_signature
from tensorgraph.proto.wire import Buffer

HEAD_BYTES = 4096

_CHUNK_BYTES = 1 << 20
_SMALL_BYTES = 16 << 20
_LONGEST_END_MARK = 128
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_WINDOW = 16 + zlib.MAX_WBITS
_CONTROL_BYTE = rb"[\0-\x08\x0e-\x1b]"
_DECLARED_ENCODING = rb"(<\?xml[^>]{0,99}?)\sencoding\s*=\s*\S([\w-]+)\S"
# By a byte-order mark, or by the zeros between the first letters. `\n\0` is also an empty node.
_WIDE_ENCODINGS = {
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "utf-32",
    rb"\xff\xfe|\xfe\xff": "utf-16",
    rb"(?!\n\0\n\0)(?:[\t-\r -~]\0){4}": "utf-16-le",
    rb"(?:\0[\t-\r -~]){4}": "utf-16-be",
}


def is_plain_text(data: bytes) -> bool:
    """Whether the data starts without any of the bytes that binary files are full of."""
    return not re.search(_CONTROL_BYTE, data[:HEAD_BYTES])


def read_file(path: Path) -> bytes:
    """The content of a file or pipe. One that is too large is refused before it is read."""
    with open(path, "rb", buffering=0) as file:
        if not path.is_file():
            return read_stream(io.BufferedReader(file))
        _check_size(file.read(HEAD_BYTES), path.stat().st_size)
        file.seek(0)
        return file.readall()


def read_stream(stream: BinaryIO) -> bytes:
    """All that is left in a stream, of a size that is not known before."""
    head = stream.read(HEAD_BYTES)
    refuse_by_signature(head)
    content = io.BytesIO()
    content.write(head)
    while chunk := stream.read(_CHUNK_BYTES):
        _check_size(head, content.tell() + len(chunk))
        content.write(chunk)
    return content.getvalue()


def _check_size(head: bytes, size: int) -> None:
    if size < _SMALL_BYTES:
        return
    refuse_by_signature(head)
    if not is_plain_text(head):
        limits.check_message_size(size)
    elif size > limits.MAX_TEXT_BYTES:
        raise LimitError(f"The text is larger than the limit of {limits.MAX_TEXT_BYTES >> 30} GiB.")


def decoded(data: bytes) -> bytes:
    """A file's content without its gzip, and if it is text, as UTF-8 with line feeds."""
    return _with_line_feeds(as_utf8(_decompressed(data)))


def _decompressed(data: bytes) -> bytes:
    """A server may compress a `.gz` file once more. The limit goes by the outermost layer."""
    most = max(limits.FREELY_EXPANDED_BYTES, limits.MAX_EXPANSION * len(data))
    layers = 0
    while data.startswith(_GZIP_MAGIC):
        if (layers := layers + 1) > limits.MAX_GZIP_LAYERS:
            raise LimitError(
                f"The file is compressed more than {limits.MAX_GZIP_LAYERS} times over. "
                "If you trust it, unpack it first."
            )
        data = _expanded(data, min(most, limits.MAX_EXPANDED_BYTES))
    return data


def _expanded(data: bytes, most: int) -> bytes:
    # Measuring first keeps nothing, so a refusal takes little memory.
    size = 0
    for chunk in _inflated(data):
        size += len(chunk)
        if size > most:
            raise LimitError(
                f"The gzip data expands beyond {most >> 20:,} MiB, the limit for a file of its "
                "size. If you trust it, unpack it first."
            )
    content = io.BytesIO()
    content.writelines(_inflated(data))
    return content.getvalue()


def _inflated(data: bytes) -> Iterator[bytes]:
    gzip = import_module("gzip")
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk
    except EOFError:
        raise FormatError("The gzip data is truncated. Download or copy the file again.") from None
    except (OSError, zlib.error) as error:
        raise FormatError(f"The gzip data is corrupt: {error}.") from None


def compressed(chunks: Iterable[Buffer]) -> Iterator[bytes]:
    """Gzip data with no name or time in it, so the same for the same content."""
    compressor = zlib.compressobj(wbits=_GZIP_WINDOW)
    yield from map(compressor.compress, chunks)
    yield compressor.flush()


def as_utf8(data: bytes) -> bytes:
    """Text without its byte-order mark, and as UTF-8 if it was wider; anything else as it is."""
    encoding = next((name for start, name in _WIDE_ENCODINGS.items() if re.match(start, data)), "")
    if encoding:
        try:
            data = data.decode(encoding).encode()
        except UnicodeDecodeError as error:
            problem = (
                f"The {encoding.upper()} text is truncated or corrupt at byte {error.start:,}."
            )
            raise FormatError(problem) from None
        if re.match(rb"(?s)[\r\n\b\x12\"].{0,30}" + _CONTROL_BYTE, data):
            raise FormatError(
                "This is a binary file that was re-encoded as text, as PowerShell's `>` does. "
                "It cannot be restored: write it again, straight to a file."
            )
    # A program that does not know the mark keeps it, and adds its own.
    data = data.removeprefix(codecs.BOM_UTF8).removeprefix(codecs.BOM_UTF8)
    # An XML declaration goes on naming the old encoding, also after another program's conversion.
    declared = re.match(_DECLARED_ENCODING, data)
    if declared and (encoding or declared[2].lower() in (b"utf-16", b"utf-32")):
        return declared[1] + data[declared.end() :]
    return data


def _with_line_feeds(data: bytes) -> bytes:
    """Text whose lines end in CR alone, where one comment would hide the rest, with LF instead."""
    return data.replace(b"\r", b"\n") if b"\n" not in data and is_plain_text(data) else data


def without_end_mark(text: bytes) -> bytes:
    """Text without the Ctrl-Z that `copy` on Windows ends it with. Not for binary data."""
    mark = re.search(rb"\x1a[\x1a\r\n]*+\Z", text[-_LONGEST_END_MARK:])
    return text[: -len(mark[0])] if mark else text


def with_utf8_comments(text: bytes, kind: str) -> bytes:
    """YAML or XML whose comments are UTF-8, even if an editor wrote them in Latin-1."""
    if text.isascii():
        return text
    comment = rb"<!--[^<>]*" if kind == "graphml" else rb"#(?<!\S#)[^\n]*"
    return re.sub(comment, lambda match: _recoded(match[0]), text)


def _recoded(comment: bytes) -> bytes:
    try:
        return comment.decode().encode()
    except UnicodeDecodeError:
        return comment.decode("cp1252", "replace").encode()
