"""Copying a checkpoint that was opened earlier, whose files may be damaged or replaced since."""

from __future__ import annotations

import os
import shutil
import struct
from collections.abc import Container, Iterator

from tensorgraph.errors import FormatError
from tensorgraph.files import explained
from tensorgraph.proto.wire import read_varint
from tensorgraph.saved_model.checkpoint import encoding
from tensorgraph.saved_model.checkpoint.encoding import Record
from tensorgraph.saved_model.checkpoint.reader import (
    Checkpoint,
    files_of,
    read_checkpoint,
    records_of,
)
from tensorgraph.values import dtypes

_CHECKSUM_BYTES = 4


def copy_checkpoint(checkpoint: Checkpoint, prefix: str) -> None:
    """Copy the files byte for byte, and refuse unless the copy holds what was opened."""
    os.makedirs(os.path.dirname(prefix), exist_ok=True)
    for file in files_of(checkpoint):
        with explained("copy", file):
            shutil.copyfile(file, prefix + file.removeprefix(checkpoint.prefix))
    try:
        copy = read_checkpoint(prefix)
        if copy._entries != checkpoint._entries:
            raise FormatError("It was written again after the model was loaded. Load that again.")
        if copy._header.endianness:  # These have no records in this machine's byte order.
            for name in copy:
                copy[name]
        else:
            for record in records_of(copy, ()):
                _verify(record)
    except FormatError as error:
        raise _not_copied(checkpoint, str(error).replace(prefix, checkpoint.prefix)) from None


def verified_records(checkpoint: Checkpoint, without: Container[str]) -> Iterator[Record]:
    """As `records_of`, each checked against the checksum that it had when it was opened."""
    for record in records_of(checkpoint, without):
        try:
            _verify(record)
        except FormatError as error:
            raise _not_copied(checkpoint, str(error)) from None
        yield record


def _not_copied(checkpoint: Checkpoint, reason: str) -> FormatError:
    return FormatError(f"Cannot copy the checkpoint {checkpoint.prefix}. {reason}")


def _verify(record: Record) -> None:
    key, entry, chunks = record
    if entry.slices:
        return
    dtype, data = encoding.described(entry)[0], b"".join(chunks)
    try:
        if dtype is dtypes.variant:
            encoding._verify(entry, *_checksummed_variants(data))
        elif dtype is dtypes.string:
            encoding.decode(entry, data, is_big_endian=False)
        else:
            encoding._verify(entry, data)
    except FormatError as error:
        raise FormatError(f"As for {key.decode(errors='replace')!r}, {error}.") from None


def _checksummed_variants(data: bytes) -> Iterator[bytes]:
    """Each is stored as its length, its bytes and a checksum. The varint counts as a uint64."""
    position = 0
    while position < len(data):
        length, start = read_varint(data, position)
        position = start + length + _CHECKSUM_BYTES
        yield struct.pack("<Q", length % 2**64)
        yield data[start:position]
