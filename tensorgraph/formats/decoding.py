"""From a file to plain bytes: reading within limits, and undoing gzip and text encodings."""

from __future__ import annotations

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from tensorgraph.errors import FormatError, LimitError
from tensorgraph.formats import limits
from tensorgraph.formats.wrong_files import refuse_by_signature
from tensorgraph.proto.wire import Buffer

HEAD_BYTES = 4096

_CHUNK_BYTES = 1 << 20
_SMALL_BYTES = 16 << 20
_MAX_END_MARK_BYTES = 128
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_WINDOW = 16 + zlib.MAX_WBITS
_CONTROL_BYTE = rb"[\0-\x08\x0e-\x1b]"
_DECLARED_ENCODING = rb"(<\?xml[^>]{0,99}?)\sencoding\s*=\s*\S([\w-]+)\S"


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


def decompressed(data: bytes) -> bytes:
    """The data without its layers of gzip. The limit goes by the size of the outermost."""
    limit = max(limits.FREELY_EXPANDED_BYTES, limits.MAX_EXPANSION * len(data))
    layers = 0
    while data.startswith(_GZIP_MAGIC):
        if (layers := layers + 1) > limits.MAX_GZIP_LAYERS:
            raise LimitError(
                f"The file is compressed more than {limits.MAX_GZIP_LAYERS} times over. "
                "If you trust it, unpack it first."
            )
        data = _expanded(data, min(limit, limits.MAX_EXPANDED_BYTES))
    return data


def _expanded(data: bytes, limit: int) -> bytes:
    # Measuring first keeps nothing, so a refusal takes little memory.
    size = 0
    for chunk in _inflated(data):
        size += len(chunk)
        if size > limit:
            raise LimitError(
                f"The gzip data expands beyond {limit >> 20:,} MiB, the limit for a file of its "
                "size. If you trust it, unpack it first."
            )
    content = io.BytesIO()
    content.writelines(_inflated(data))
    return content.getvalue()


def _inflated(data: bytes) -> Iterator[bytes]:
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
    """Text as the readers take it: UTF-8 with no byte-order mark, in lines that end in LF or CRLF.

    Bytes that are not UTF-8 stay, since pbtxt allows them in strings and XML may declare them.
    """
    encoding = json.detect_encoding(data)
    is_wide = not encoding.startswith("utf-8")
    if encoding != "utf-8" or b"\n" not in data:  # Otherwise there is no need to copy it.
        errors = "strict" if is_wide else "surrogateescape"
        try:
            text = io.TextIOWrapper(io.BytesIO(data), encoding, errors).read()
        except UnicodeDecodeError:
            raise FormatError(f"The {encoding.upper()} text is truncated or corrupt.") from None
        # A program that does not know the mark keeps it, and adds its own.
        data = text.lstrip("\ufeff").encode(errors=errors)
    # An XML declaration goes on naming the old encoding, also after another program's conversion.
    declared = re.match(_DECLARED_ENCODING, data)
    if declared and (is_wide or declared[2].lower() in (b"utf-16", b"utf-32")):
        data = declared[1] + data[declared.end() :]
    return without_end_mark(data)


def without_end_mark(text: bytes) -> bytes:
    """Text without the Ctrl-Z that `copy` on Windows ends it with. Not for binary data."""
    mark = re.search(rb"\x1a[\x1a\r\n]*+\Z", text[-_MAX_END_MARK_BYTES:])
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
