"""Bytes as plain values: text where they are text, else base64 or a place in the weights file."""

from __future__ import annotations

import binascii
import re

from tensorgraph.formats.plain.checks import Plain, PlainError, at, mapping, unexpected, utf8
from tensorgraph.formats.weights import LARGE_BYTES, WeightsReader, WeightsWriter
from tensorgraph.proto.wire import Buffer

_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_MAX_TEXT_LENGTH = 65536


def plain_blob(data: Buffer, weights: WeightsWriter | None) -> str:
    """A reference if `data` is large and there is a weights file, or else base64."""
    if weights is not None and len(data) > LARGE_BYTES:
        return weights.add(data)
    return binascii.b2a_base64(data, newline=False).decode()


def read_blob(value: Plain, weights: WeightsReader) -> Buffer:
    """The bytes behind a reference, or behind base64, which may be wrapped."""
    if not isinstance(value, str):
        raise unexpected("base64, or a reference to a weights file", value)
    if "#" in value:
        return weights.read(utf8(value).decode())
    if " " in value or "\n" in value:
        value = "".join(value.split())
    try:
        return binascii.a2b_base64(value, strict_mode=True)
    except ValueError:
        raise PlainError("This is neither base64 nor a reference like FILE#KEY.") from None


def plain_string(data: bytes, weights: WeightsWriter | None) -> Plain:
    """A TensorFlow string, which is any bytes."""
    if len(data) <= _MAX_TEXT_LENGTH and not _CONTROL.search(data):
        try:
            return data.decode()
        except UnicodeDecodeError:
            pass
    return {"bytes": plain_blob(data, weights)}


def read_string(value: Plain, weights: WeightsReader) -> bytes:
    """The inverse of `plain_string`."""
    if isinstance(value, dict) and mapping(value, ["bytes"]):
        return bytes(at("bytes", read_blob, value["bytes"], weights))
    return utf8(value)
