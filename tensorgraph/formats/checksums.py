"""CRC-32C, as TensorFlow stores it."""

from __future__ import annotations

from importlib import import_module

from tensorgraph.proto.wire import Buffer

_MASK_DELTA = 0xA282EAD8
_PIECE_BYTES = 1 << 20


def checksum(*chunks: Buffer) -> int:
    """The checksum of the chunks in a row, rotated and offset, as files hold it."""
    extend, crc = import_module("google_crc32c").extend, 0
    for chunk in chunks:
        if isinstance(chunk, bytes):
            crc = extend(crc, chunk)
            continue
        # The library takes no view, so a large one is copied a piece at a time.
        for start in range(0, len(chunk), _PIECE_BYTES):
            crc = extend(crc, bytes(chunk[start : start + _PIECE_BYTES]))
    return ((crc >> 15 | crc << 17) + _MASK_DELTA) & 0xFFFFFFFF


def checksum_bytes(*chunks: Buffer) -> bytes:
    """The same in four bytes."""
    return checksum(*chunks).to_bytes(4, "little")
