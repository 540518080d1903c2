"""Encoding an array as its bytes in a shard, and decoding it: TensorFlow's tensor bundle."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from tensorgraph.errors import FormatError
from tensorgraph.formats.checksums import checksum, checksum_bytes
from tensorgraph.proto.checkpoint_pb2 import BundleEntryProto
from tensorgraph.proto.wire import Buffer, read_varint, varint
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType
from tensorgraph.values.tensor_shape import TensorShape

_MAX_RANK = 32


class Record(NamedTuple):
    """One entry of an index, without its position in a shard yet, and its bytes."""

    key: bytes
    entry: BundleEntryProto
    chunks: list[Buffer]


def described(entry: BundleEntryProto) -> tuple[DType, tuple[int, ...]]:
    """The dtype and shape in an entry."""
    shape = tuple(dim.size for dim in entry.shape.dim)
    is_definite = not entry.shape.unknown_rank and min(shape, default=0) >= 0
    if not is_definite or len(shape) > _MAX_RANK or math.prod(filter(None, shape)) >= 2**56:
        raise FormatError("its shape is malformed")
    return dtypes.from_enum(entry.dtype).base_dtype, shape


def new_entry(dtype: DType, shape: tuple[int, ...]) -> BundleEntryProto:
    entry = BundleEntryProto(shape=TensorShape(shape).as_proto())
    entry.dtype = dtype.as_datatype_enum  # type: ignore[assignment]
    return entry


def encode(key: bytes, array: Array, dtype: DType) -> Record:
    entry, flat = new_entry(dtype, array.shape), np.ascontiguousarray(array).reshape(-1)
    chunks: list[Buffer]
    if dtype is dtypes.string:
        lengths = list(map(len, flat))
        words = _checksummed_lengths(lengths)
        chunks = [b"".join(map(varint, lengths)), checksum_bytes(words), b"".join(flat)]
        entry.crc32c = checksum(words, *chunks[1:])
    else:
        chunks = [flat.view("uint8").data]
        entry.crc32c = checksum(*chunks)
    return Record(key, entry, chunks)


def decode(entry: BundleEntryProto, data: bytes, is_big_endian: bool) -> Array:
    """The array, which for numbers is a view of `data`."""
    dtype, shape = described(entry)
    count = math.prod(shape)
    if dtype is dtypes.string:
        return _strings(entry, data, count, ">" if is_big_endian else "<").reshape(shape)
    if len(data) != count * dtype.size:
        raise FormatError(f"it has {len(data):,} bytes, which is wrong for {dtype} {shape}")
    _verify(entry, data)
    array = np.frombuffer(data, dtype.numpy).reshape(shape)
    return array.byteswap() if is_big_endian else array


def _checksummed_lengths(lengths: list[int], order: str = "<") -> bytes:
    """What the checksum covers of the lengths: not their varints, but their words in memory."""
    if max(lengths, default=0) < 2**32:
        return np.array(lengths, f"{order}u4").tobytes()
    return b"".join(np.array(n, f"{order}u{4 if n < 2**32 else 8}").tobytes() for n in lengths)


def _strings(entry: BundleEntryProto, data: bytes, count: int, order: str) -> Array:
    lengths, position = [], 0
    for _ in range(count):
        length, position = read_varint(data, position)
        lengths.append(length)
    _verify(entry, _checksummed_lengths(lengths, order), memoryview(data)[position:])
    position += 4
    if position + sum(lengths) != len(data):
        raise FormatError("the lengths of its strings do not add up to its size")
    strings = np.empty(count, object)
    for index, length in enumerate(lengths):
        strings[index] = data[position : position + length]
        position += length
    return strings


def _verify(entry: BundleEntryProto, *chunks: Buffer) -> None:
    if checksum(*chunks) != entry.crc32c:
        raise FormatError(
            "it fails its checksum. The shard is damaged, or belongs to another index, or was "
            "written again after it was opened"
        )
