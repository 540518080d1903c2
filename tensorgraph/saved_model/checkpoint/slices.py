"""The slices of a partitioned variable, and their keys in the index (OrderedCode)."""

from __future__ import annotations

import re
from typing import TypeAlias

from tensorgraph.errors import FormatError
from tensorgraph.proto.checkpoint_pb2 import TensorSliceProto

WHOLE = -1
# For each axis a start and a length, which may be WHOLE.
Extents: TypeAlias = tuple[tuple[int, int], ...]


def from_proto(proto: TensorSliceProto) -> Extents:
    return tuple((e.start, e.length if e.HasField("length") else WHOLE) for e in proto.extent)


def from_spec(spec: str) -> Extents | None:
    """The slice that a spec such as `10 4 0,5:-` names: the full shape, then a range per axis."""
    if not spec:
        return None
    ranges = spec.rpartition(" ")[2].split(":")
    if not all(re.fullmatch(r"-|\d{1,18},\d{1,18}", each, re.ASCII) for each in ranges):
        raise FormatError(f"{spec!r} does not describe a part of a variable.")
    pairs = [("0", WHOLE) if each == "-" else each.split(",") for each in ranges]
    return tuple((int(start), int(length)) for start, length in pairs)


def bounds(extents: Extents, shape: tuple[int, ...]) -> list[range]:
    """The indices that a part covers on each axis of the whole."""
    found = [
        range(size) if length == WHOLE else range(start, start + length)
        for (start, length), size in zip(extents, shape)
    ]
    fits = all(0 <= each.start <= each.stop <= size for each, size in zip(found, shape))
    if len(extents) != len(shape) or not fits:
        raise FormatError(f"the part {extents} does not lie within the shape {shape}")
    return found


def part_key(name: bytes, extents: Extents) -> bytes:
    """A key that sorts by the name and then by the numbers, ahead of every tensor's name."""
    escaped = re.sub(rb"[\x00\xff]", lambda match: match[0] + bytes([match[0][0] ^ 255]), name)
    rank = len(extents).to_bytes((len(extents).bit_length() + 7) // 8, "big")
    numbers = b"".join(_ordered(number) for extent in extents for number in extent)
    return b"\0" + escaped + b"\0\1" + bytes([len(rank)]) + rank + numbers


def _ordered(number: int) -> bytes:
    """Two's complement in as few bytes as can be, with one leading bit flipped for each byte."""
    size = max(number, ~number).bit_length() // 7 + 1
    marker = ((1 << size) - 1) << 7 * size
    return (number % (1 << 8 * size) ^ marker).to_bytes(size, "big")
