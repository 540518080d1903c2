"""Reading a checkpoint: the index at once, and each tensor when it is asked for."""

from __future__ import annotations

import glob
import math
import os
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tensorgraph.errors import FileError, FormatError, UnknownNameError, listed, suggest
from tensorgraph.files import PathLike, explained
from tensorgraph.formats.source import naming
from tensorgraph.formats.wrong_files import LFS_POINTER, TABLE_END, refuse_by_signature
from tensorgraph.proto import wire
from tensorgraph.proto.checkpoint_pb2 import BundleEntryProto, BundleHeaderProto, SavedSliceMeta
from tensorgraph.saved_model.checkpoint import encoding, slices
from tensorgraph.saved_model.checkpoint.encoding import Record
from tensorgraph.saved_model.checkpoint.prefixes import find_prefix, shard_path
from tensorgraph.saved_model.checkpoint.slices import Extents
from tensorgraph.saved_model.checkpoint.table import read_table
from tensorgraph.saved_model.checkpoint.v1_files import v1_files, without_shard
from tensorgraph.saved_model.checkpoint.v1_table import V1Table
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType

VERSION = 1


def read_checkpoint(prefix: PathLike) -> Checkpoint:
    """The tensors of a checkpoint by name. Each is read, and checked, when it is asked for.

    `prefix` may also be one of the checkpoint's files, a SavedModel, or a folder of checkpoints,
    which stands for the latest. It may be of format V2 or V1.
    """
    found = os.path.abspath(find_prefix(prefix))
    if not os.path.isfile(f"{found}.index"):
        return V1Checkpoint(without_shard(found))
    with explained("read", f"{found}.index"):
        return Checkpoint(found, Path(f"{found}.index").read_bytes())


class Checkpoint(Mapping[str, Array]):
    """Read-only arrays by name. A partitioned variable comes as a whole.

    Variant tensors, such as the state of an iterator, have no array and are not listed.
    """

    def __init__(self, prefix: str, index: bytes) -> None:
        self.prefix = prefix
        if not index.endswith(TABLE_END):
            with naming(f"{prefix}.index"):
                refuse_by_signature(index[:1024])
        with _error_context(f"Cannot read {prefix}.index"):
            rows = dict(read_table(index))
            if b"" not in rows:
                raise FormatError("it has no header")
            self._header = wire.parse(BundleHeaderProto, rows.pop(b""))
            _check_version(self._header.version.min_consumer)
            self._list({key: wire.parse(BundleEntryProto, row) for key, row in rows.items()})

    def _list(self, entries: dict[bytes, BundleEntryProto]) -> None:
        self._entries = entries
        self._types = {
            key.decode(errors="surrogateescape"): encoding.described(entry)
            for key, entry in entries.items()
            if not key.startswith(b"\0")
        }
        self._names = {n: None for n, (t, _) in self._types.items() if t.is_numpy_compatible}

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> Array:
        return self._read(name, None)

    def __repr__(self) -> str:
        return f"<checkpoint {self.prefix!r} of {len(self):,} tensors>"

    def dtype(self, name: str) -> DType:
        """A tensor's dtype, without reading it."""
        return self._describe(name)[0]

    def shape(self, name: str) -> tuple[int, ...]:
        """A tensor's shape, without reading it."""
        return self._describe(name)[1]

    def _describe(self, name: str) -> tuple[DType, tuple[int, ...]]:
        if name not in self._types:
            raise UnknownNameError(
                f"The checkpoint {self.prefix} has no tensor {name!r}.{suggest(str(name), self)} "
                f"It has {listed(self)}."
            )
        return self._types[name]

    def _read(self, name: str, extents: Extents | None) -> Array:
        dtype, shape = self._describe(name)
        key = name.encode(errors="surrogateescape")
        with _error_context(f"Cannot read {name!r} from {self.prefix}"):
            if not dtype.is_numpy_compatible:
                raise FormatError(f"it is a {dtype}, which only TensorFlow's kernels understand")
            wanted = list(map(range, shape)) if extents is None else slices.bounds(extents, shape)
            if self._entries[key].slices:
                array = self._assemble(key, wanted, self._parts(key, extents))
            else:
                array = _view(self._array(key), list(map(range, shape)), wanted)
        array.setflags(write=False)
        return array

    def _parts(self, key: bytes, extents: Extents | None) -> Iterable[Extents]:
        """The stored slices to read. One that is asked for exactly needs no search."""
        if extents is not None and slices.part_key(key, extents) in self._entries:
            return [extents]
        return dict.fromkeys(map(slices.from_proto, self._entries[key].slices))

    def _assemble(self, key: bytes, wanted: list[range], parts: Iterable[Extents]) -> Array:
        dtype, shape = encoding.described(self._entries[key])
        pieces = []
        for extents in parts:
            held = slices.bounds(extents, shape)
            shared = [
                range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(held, wanted)
            ]
            if all(shared):
                part = slices.part_key(key, extents)
                entry = self._entries.get(part)
                if entry is None or encoding.described(entry) != (dtype, tuple(map(len, held))):
                    raise FormatError(f"its part {extents} is missing or malformed")
                pieces.append((shared, _view(self._array(part), held, shared)))
        sizes = tuple(map(len, wanted))
        if sum(piece.size for _, piece in pieces) != math.prod(sizes):
            raise FormatError("its parts do not make up the whole")
        if len(pieces) == 1:
            return pieces[0][1]
        whole, filled = np.empty(sizes, dtype.numpy), np.zeros(sizes, bool)
        for place, piece in pieces:
            _view(whole, wanted, place)[...] = piece
            _view(filled, wanted, place)[...] = True
        if not filled.all():
            raise FormatError("its parts overlap")
        return whole

    def _array(self, key: bytes) -> Array:
        entry = self._entries[key]
        is_big_endian = self._header.endianness == BundleHeaderProto.BIG
        return encoding.decode(entry, self._bytes(entry), is_big_endian)

    def _bytes(self, entry: BundleEntryProto) -> bytes:
        path = self._shard(entry.shard_id)
        with explained("read", path), open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if not 0 <= entry.offset <= entry.offset + entry.size <= size:
                if file.read(len(LFS_POINTER)) == LFS_POINTER:
                    raise FormatError(f"{path} is a Git LFS pointer. Run `git lfs pull`")
                raise FormatError(
                    f"{path} is cut short: it has {size:,} bytes, and should have at least "
                    f"{entry.offset + entry.size:,}"
                )
            file.seek(entry.offset)
            return file.read(entry.size)

    def _shard(self, number: int) -> str:
        path = shard_path(self.prefix, number, self._header.num_shards)
        if not os.path.isfile(path):
            present = sorted(map(os.path.basename, glob.glob(f"{glob.escape(self.prefix)}.data*")))
            raise FileError(
                f"The checkpoint's shard {path} is missing. Those present are: {listed(present)}."
            )
        return path


class V1Checkpoint(Checkpoint):
    """A checkpoint of format V1. Each tensor is listed as V2 lists a partitioned one."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self._tables: list[V1Table] = []
        entries: dict[bytes, BundleEntryProto] = {}
        for path in _all_v1_files(prefix):
            with _error_context(f"Cannot read {path}"):
                table = V1Table(path)
                _check_version(table.meta.versions.min_consumer)
                for tensor in table.meta.tensor:
                    _add_v1_entries(entries, tensor, len(self._tables))
            self._tables.append(table)
        self._list(dict(sorted(entries.items())))

    def _array(self, key: bytes) -> Array:
        entry = self._entries[key]
        return self._tables[entry.shard_id].array(key, *encoding.described(entry))


def _all_v1_files(prefix: str) -> list[str]:
    files = v1_files(prefix)
    if files == [prefix]:
        return files
    count = int(files[0][-5:]) if files else 0
    if not files or files != [f"{prefix}-{n:05d}-of-{count:05d}" for n in range(count)]:
        raise FileError(
            f"The checkpoint {prefix} has a shard missing, or one left from another save. "
            f"Those present are: {listed(map(os.path.basename, files))}."
        )
    return files


def _add_v1_entries(
    entries: dict[bytes, BundleEntryProto], tensor: SavedSliceMeta, shard: int
) -> None:
    key = tensor.name.encode()
    if key[:1] in (b"", b"\0") or not tensor.slice:
        raise FormatError(f"its entry for {tensor.name!r} is malformed")
    stated = BundleEntryProto(shape=tensor.shape)
    stated.dtype = tensor.type
    dtype, shape = encoding.described(stated)
    whole = entries.setdefault(key, stated)
    if encoding.described(whole) != (dtype, shape):
        raise FormatError(f"{tensor.name!r} is listed twice, with different dtypes or shapes")
    whole.slices.extend(tensor.slice)
    for extents in map(slices.from_proto, tensor.slice):
        part = BundleEntryProto(shard_id=shard)
        part.dtype = tensor.type
        for axis in slices.bounds(extents, shape):
            part.shape.dim.add(size=len(axis))
        if entries.setdefault(slices.part_key(key, extents), part) is not part:
            raise FormatError(f"the part {extents} of {tensor.name!r} is stored twice")


def _check_version(min_consumer: int) -> None:
    if min_consumer > VERSION:
        raise FormatError("it is of a later version of the format. Upgrade tensorgraph")


def read_part(checkpoint: Checkpoint, name: str, extents: Extents | None) -> Array:
    """A slice of a tensor, however the checkpoint partitions it; with None, the whole."""
    return checkpoint._read(name, extents)


def files_of(checkpoint: Checkpoint) -> list[str]:
    """The index and the shards. One that is needed and missing is an error."""
    if isinstance(checkpoint, V1Checkpoint):
        return [table.path for table in checkpoint._tables]
    needed = {entry.shard_id for entry in checkpoint._entries.values() if not entry.slices}
    return [f"{checkpoint.prefix}.index", *map(checkpoint._shard, sorted(needed))]


def records_of(checkpoint: Checkpoint, without: Container[str]) -> Iterator[Record]:
    """The index entries and bytes of all tensors but some, as V2 stores them."""
    for name in checkpoint._types:
        if name in without:
            continue
        key = name.encode(errors="surrogateescape")
        if isinstance(checkpoint, V1Checkpoint):
            yield encoding.encode(key, checkpoint[name], checkpoint.dtype(name))
            continue
        stored = checkpoint._entries[key].slices
        for each in [key, *(slices.part_key(key, slices.from_proto(part)) for part in stored)]:
            with _error_context(f"Cannot copy {name!r} from {checkpoint.prefix}"):
                if each not in checkpoint._entries or checkpoint._header.endianness:
                    raise FormatError("a part is missing, or the byte order is not this machine's")
                entry = wire.coerce(BundleEntryProto, checkpoint._entries[each])
                yield Record(each, entry, [] if entry.slices else [checkpoint._bytes(entry)])


def _view(array: Array, held: list[range], wanted: list[range]) -> Array:
    """A view of the indices `wanted`, of an array that has the indices `held`."""
    ranges = [slice(w.start - h.start, w.stop - h.start) for h, w in zip(held, wanted)]
    return array[tuple(ranges)] if ranges else array


@contextmanager
def _error_context(subject: str) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise type(error)(f"{subject}: {error}.") from None
