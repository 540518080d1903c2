"""Checkpoints: the index, and the tensors that it describes.

An input is a byte that says how to read it, an index, a separator and a shard.
"""

from __future__ import annotations

import atexit
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest import mock

import numpy as np

import tensorgraph as tg
from tensorgraph.formats.wrong_files import TABLE_END
from tensorgraph.saved_model.checkpoint import Checkpoint, encoding, table
from tensorgraph.saved_model.checkpoint.reader import read_part, records_of

_SEPARATOR = b"<shard>"
_FOLDER = Path(tempfile.mkdtemp())
_PREFIX, _SHARD = str(_FOLDER / "c"), _FOLDER / "c.data-00000-of-00001"
atexit.register(shutil.rmtree, _FOLDER)

WORDS = [TABLE_END, _SEPARATOR]


class AnyChecksum(bytes):
    """Checksums would stop nearly every mutation, though a writer can give them any content."""

    def __ne__(self, other: object) -> bool:
        return False


def seeds() -> Iterator[bytes]:
    numbers = {"a": np.eye(2, dtype="float32"), "a/b": 3, "c": np.zeros((0, 2), "int64")}
    parts = {"p": np.arange(6).reshape(3, 2), "s": [b"", b"text"]}
    for values, partitions in ((numbers, {}), (parts, {}), (parts, {"p": 2, "s": 2})):
        tg.write_checkpoint(_PREFIX, values, partitions=partitions)
        files = Path(f"{_PREFIX}.index").read_bytes() + _SEPARATOR + _SHARD.read_bytes()
        yield from (bytes([mode]) + files for mode in (0, 1))


def check(data: bytes) -> None:
    index, _, shard = data[1:].partition(_SEPARATOR)
    _SHARD.write_bytes(shard)
    with ExitStack() as stack:
        if data[:1] != b"\0":
            stack.enter_context(
                mock.patch.object(table, "checksum_bytes", lambda *_: AnyChecksum())
            )
            stack.enter_context(mock.patch.object(encoding, "_verify", lambda *_: None))
        checkpoint = Checkpoint(_PREFIX, index)
        for name in checkpoint:
            with suppress(tg.Error):
                array = checkpoint[name]
                assert array.shape == checkpoint.shape(name), "the index gives another shape"
                part = read_part(checkpoint, name, tuple((0, size // 2) for size in array.shape))
                assert part.shape == tuple(size // 2 for size in array.shape)
        list(records_of(checkpoint, ()))
