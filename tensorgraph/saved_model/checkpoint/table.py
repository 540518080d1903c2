"""A checkpoint's index, or a V1 file: a sorted string table (SSTable) in LevelDB's format."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping
from mmap import mmap
from typing import NamedTuple

from tensorgraph.errors import FormatError, LimitError
from tensorgraph.formats.checksums import checksum_bytes
from tensorgraph.formats.limits import MAX_EXPANSION
from tensorgraph.formats.wrong_files import TABLE_END
from tensorgraph.proto.wire import read_varint, varint

_FOOTER_BYTES, _TRAILER_BYTES = 48, 5
_PLAIN, _SNAPPY = b"\0", b"\1"
_ROWS_IN_A_BLOCK = 1024


class Block(NamedTuple):
    """Where some rows are. No key of theirs is greater than `last_key`."""

    last_key: bytes
    offset: int
    size: int


def read_table(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each key and value, in order."""
    # Keys are prefix-compressed, so a small file could expand enormously.
    budget = MAX_EXPANSION * len(data)
    for block in read_blocks(data):
        for key, value in _rows(_block(data, block.offset, block.size), budget):
            budget -= len(key)
            yield key, value


def read_blocks(data: bytes | mmap) -> list[Block]:
    """The table's blocks in order, none of which is read."""
    footer = data[-_FOOTER_BYTES:]
    if len(footer) < _FOOTER_BYTES or not footer.endswith(TABLE_END):
        raise FormatError("it does not end as an index does, so it is cut short, or is no index")
    index_handle = _handle(footer, _handle(footer, 0)[2])
    blocks, covered = [], 0
    for key, place in _rows(_block(data, *index_handle[:2]), MAX_EXPANSION * len(data)):
        offset, size, _end = _handle(place, 0)
        if offset < covered:
            raise FormatError("its blocks overlap")
        covered = offset + size
        blocks.append(Block(key, offset, size))
    return blocks


def block_rows(data: bytes | mmap, block: Block) -> Iterator[tuple[bytes, bytes]]:
    """The keys and values of one block."""
    return _rows(_block(data, block.offset, block.size), MAX_EXPANSION * block.size)


def _handle(data: bytes, position: int) -> tuple[int, int, int]:
    """A block's offset and size, and the position after them."""
    offset, position = read_varint(data, position)
    return offset, *read_varint(data, position)


def _block(data: bytes | mmap, offset: int, size: int) -> bytes:
    end = offset + size
    if end + _TRAILER_BYTES > len(data):
        raise FormatError("a block lies past the end of the file")
    content, compression = data[offset:end], data[end : end + 1]
    if checksum_bytes(content, compression) != data[end + 1 : end + _TRAILER_BYTES]:
        raise FormatError(f"the block at byte {offset:,} fails its checksum")
    if compression not in (_PLAIN, _SNAPPY):
        raise FormatError("a block is compressed in an unknown way")
    return content if compression == _PLAIN else _decompress_snappy(content)


def _rows(block: bytes, budget: int) -> Iterator[tuple[bytes, bytes]]:
    end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
    if end < 0:
        raise FormatError("a block is malformed")
    key, position = b"", 0
    while position < end:
        shared, position = read_varint(block, position)
        added, position = read_varint(block, position)
        size, position = read_varint(block, position)
        start = position + added
        if shared > len(key) or start + size > end:
            raise FormatError("an entry runs past its block")
        key, position = key[:shared] + block[position:start], start + size
        if (budget := budget - len(key)) < 0:
            raise LimitError(f"its names expand more than {MAX_EXPANSION} times")
        yield key, block[start:position]


def _decompress_snappy(packed: bytes) -> bytes:
    """Some releases compressed the index. No element expands more than 22 times."""
    size, position = read_varint(packed, 0)
    plain = bytearray()
    while position < len(packed):
        kind, upper = packed[position] & 3, packed[position] >> 2
        start = position + 1
        position = start + (max(upper - 59, 0), 1, 2, 4)[kind]
        number = int.from_bytes(packed[start:position], "little")
        if not kind:
            start, position = position, position + (upper if upper < 60 else number) + 1
            plain += packed[start:position]
            continue
        length = upper + 1 if kind > 1 else upper % 8 + 4
        back = number if kind > 1 else upper // 8 << 8 | number
        if not 0 < back <= len(plain):
            raise FormatError("a compressed block is malformed")
        pattern = plain[len(plain) - back : len(plain) - back + length]
        plain += (pattern * (length // len(pattern) + 1))[:length]
    if len(plain) != size:
        raise FormatError("a compressed block is malformed")
    return bytes(plain)


def write_table(rows: Mapping[bytes, bytes]) -> bytes:
    """The bytes of a table with these keys and values."""
    table = bytearray()

    def add_block(pairs: list[tuple[bytes, bytes]]) -> bytes:
        block, restarts = bytearray(), []
        for key, value in pairs:
            restarts.append(len(block))
            block += varint(0) + varint(len(key)) + varint(len(value)) + key + value
        restarts = restarts or [0]
        block += struct.pack(f"<{len(restarts) + 1}I", *restarts, len(restarts))
        handle = varint(len(table)) + varint(len(block))
        table.extend(block + _PLAIN + checksum_bytes(bytes(block), _PLAIN))
        return handle

    ordered = sorted(rows.items())
    groups = [ordered[at : at + _ROWS_IN_A_BLOCK] for at in range(0, len(rows), _ROWS_IN_A_BLOCK)]
    index = [(group[-1][0], add_block(group)) for group in groups]
    handles = add_block([]) + add_block(index)
    return bytes(table) + handles.ljust(_FOOTER_BYTES - len(TABLE_END), b"\0") + TABLE_END
