"""One file of a V1 checkpoint: a table that lists its tensors, then has a row for each slice."""

from __future__ import annotations

import math
import mmap
import os
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from tensorgraph.errors import FormatError
from tensorgraph.files import explained
from tensorgraph.formats.wrong_files import LFS_POINTER, TABLE_END
from tensorgraph.proto import wire
from tensorgraph.proto.checkpoint_pb2 import SavedSlice, SavedTensorSlices
from tensorgraph.proto.graph_pb2 import TensorProto
from tensorgraph.saved_model.checkpoint.table import block_rows, read_blocks
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType
from tensorgraph.values.tensors import listed_values, value_list


class V1Table:
    """Only the list of tensors, `meta`, is read at once."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._stamp: tuple[int, int] | None = None
        with self._mapped() as data:
            self._blocks = read_blocks(data)
        first = wire.parse(SavedTensorSlices, self._row(b""))
        if not first.HasField("meta"):
            raise FormatError("it is a table, but lists no tensors")
        self.meta = first.meta

    def array(self, key: bytes, dtype: DType, shape: tuple[int, ...]) -> Array:
        """The slice of this key."""
        saved = wire.merged(wire.split(self._row(key), SavedTensorSlices.DATA_FIELD_NUMBER)[0])
        tensor = wire.merged(wire.split(saved, SavedSlice.DATA_FIELD_NUMBER)[0])
        count = math.prod(shape)
        if dtype is dtypes.float32:
            # Packed floats are the array's own bytes.
            packed, rest = wire.split(tensor, TensorProto.FLOAT_VAL_FIELD_NUMBER)
            if not rest and [len(each) for each in packed] == [count * dtype.size]:
                return np.frombuffer(packed[0], dtype.numpy).reshape(shape)
        proto = wire.parse(TensorProto, tensor)
        if len(getattr(proto, value_list(dtype)[0])) != count * (2 if dtype.is_complex else 1):
            raise FormatError(f"its number of values is wrong for {dtype} {shape}")
        return listed_values(proto, dtype).reshape(shape)

    def _row(self, key: bytes) -> bytes:
        at = bisect_left(self._blocks, key, key=lambda block: block.last_key)
        with self._mapped() as data:
            for block in self._blocks[at : at + 1]:
                for found, value in block_rows(data, block):
                    if found == key:
                        return value
        raise FormatError("a row that it should have is missing")

    @contextmanager
    def _mapped(self) -> Iterator[mmap.mmap]:
        with explained("read", self.path), open(self.path, "rb") as file:
            status = os.fstat(file.fileno())
            stamp = status.st_size, status.st_mtime_ns
            if self._stamp not in (None, stamp):
                raise FormatError(f"{self.path} was written again after it was opened")
            self._stamp = stamp
            if file.read(len(LFS_POINTER)) == LFS_POINTER:
                raise FormatError("it is a Git LFS pointer. Run `git lfs pull`")
            file.seek(max(status.st_size - len(TABLE_END), 0))
            if file.read() != TABLE_END:
                raise FormatError(
                    "it does not end as a V1 checkpoint does, so it is cut short, or is no "
                    "checkpoint. For a V2 checkpoint, give its prefix or its .index file"
                )
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                yield data
