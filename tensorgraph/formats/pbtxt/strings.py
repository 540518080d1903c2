"""Quoted strings. Weights are most of a model's text, so long ones are handled as whole buffers."""

from __future__ import annotations

import codecs
import re
import warnings

import numpy as np
from google.protobuf import text_encoding

_BACKSLASH = ord("\\")
# Up to these lengths, escaping and unescaping are faster without numpy.
_TINY, _SHORT = 48, 2048
_CACHED_BYTES = 2**15  # The arrays for so many fit the processor's cache.
_BLOCK = 1 << 18

_NAMED = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "'": r"\'", "\\": "\\\\"}
_ESCAPES = [
    _NAMED.get(chr(byte), chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}").encode()
    for byte in range(256)
]
_PADDED_ESCAPES = np.array(_ESCAPES, "S4").view(np.uint32)
UNESCAPED = bytes(byte for byte, escaped in enumerate(_ESCAPES) if len(escaped) == 1)

# What follows a backslash in text that protobuf wrote. Python's own decoder reads these alike.
_USUAL = b"0123nrt\"'\\"
_RARE_ESCAPE = re.compile(rb"""\\[^0-3nrt"']""")
_IS_RARE = bytes(byte not in _USUAL for byte in range(256))
_BEYOND_ASCII = re.compile(
    rb"\\u(?P<high>[dD][89abAB][0-9a-fA-F]{2})\\u(?P<low>[dD][c-fC-F][0-9a-fA-F]{2})"
    rb"|\\(?:u(?P<short>[0-9a-fA-F]{4})|U(?P<long>[0-9a-fA-F]{8})|(?P<octal>[4-7][0-7]{2}))"
    rb"|\\?[\x80-\xff]+|\\."
)


def escape(content: bytes) -> bytes:
    """Any bytes, escaped for a quoted string."""
    if len(content) <= _TINY:
        return b"".join(map(_ESCAPES.__getitem__, content))
    codes, pieces = np.frombuffer(content, np.uint8), []
    for start in range(0, len(codes), _CACHED_BYTES):
        padded = _PADDED_ESCAPES.take(codes[start : start + _CACHED_BYTES]).view(np.uint8)
        pieces.append(padded.compress(padded != 0).tobytes())
    return b"".join(pieces)


def escape_text(content: bytes) -> bytes:
    """UTF-8 text, escaped for a quoted string. Printable characters stay as they are."""
    if content.isascii():
        return escape(content)
    return b"".join(
        character.encode()
        if character > "~" and character.isprintable()
        else escape(character.encode())
        for character in content.decode()
    )


def closing_quote(text: bytes, opening: int) -> int:
    """The position of the quote that ends a string, or -1 if its line ends first."""
    quote, end = text[opening], opening
    while (end := text.find(quote, end + 1)) >= 0:
        before = end - 1
        while text[before] == _BACKSLASH:
            before -= 1
        if (end - before) % 2:
            return end if text.find(b"\n", opening, end) < 0 else -1
    return -1


def unescape(body: bytes) -> bytes:
    """The bytes that the text between two quotes stands for. Raises ValueError."""
    if _BACKSLASH not in body:
        return body
    if _has_only_usual_escapes(body):
        return codecs.escape_decode(body)[0]
    # Protobuf's function takes quadratic time over a run of backslashes, so runs are broken up.
    plain = _BEYOND_ASCII.sub(_as_octal, body.replace(b"\\" * 16, rb"\134" * 8))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return text_encoding.CUnescape(plain.decode())


def _has_only_usual_escapes(body: bytes) -> bool:
    if len(body) <= _SHORT:
        return not _RARE_ESCAPE.search(body.replace(b"\\\\", b""))
    for start in range(0, len(body), _BLOCK):
        block = body[start : start + _BLOCK + 1]
        is_backslash = np.frombuffer(block, np.uint8)[:-1] == _BACKSLASH
        is_rare = np.frombuffer(block.translate(_IS_RARE), np.bool_)[1:]
        # Such a backslash is harmless where it ends a run of even length.
        suspects = np.flatnonzero(is_backslash & is_rare) + start
        if not _end_even_runs(np.frombuffer(body, np.uint8), suspects):
            return False
    return True


def _end_even_runs(body: np.ndarray, ends: np.ndarray) -> bool:
    """Whether an even number of backslashes ends at each position; False also for very many."""
    for _ in range(8):
        if not ends.size:
            return True
        if ends[0] == 0 or (body[ends - 1] != _BACKSLASH).any():
            return False
        ends = ends[ends > 1] - 2
        ends = ends[body[ends] == _BACKSLASH]
    return False


def _as_octal(match: re.Match[bytes]) -> bytes:
    """Spell in octal what protobuf's parsers, or its versions, do not all read."""
    if match["octal"]:
        return b"\\%03o" % (int(match["octal"], 8) & 255)
    if match["high"]:
        pair = bytes.fromhex((match["high"] + match["low"]).decode())
        return escape(pair.decode("utf-16-be").encode())
    if digits := match["short"] or match["long"]:
        if int(digits, 16) > 0x10FFFF:
            raise ValueError("there is no such character")
        return escape(chr(int(digits, 16)).encode(errors="surrogatepass"))
    try:
        return match[0].decode().encode()
    except UnicodeDecodeError:
        return escape(match[0])
