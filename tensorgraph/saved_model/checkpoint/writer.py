"""Writing a checkpoint."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from tensorgraph.errors import DTypeError, FileError, GraphError, UnknownNameError, suggest
from tensorgraph.files import PathLike, explained, replacing_files
from tensorgraph.formats.source import path_text
from tensorgraph.proto import wire
from tensorgraph.proto.checkpoint_pb2 import BundleHeaderProto
from tensorgraph.saved_model.checkpoint import encoding, slices
from tensorgraph.saved_model.checkpoint.encoding import Record
from tensorgraph.saved_model.checkpoint.prefixes import shard_path
from tensorgraph.saved_model.checkpoint.reader import VERSION
from tensorgraph.saved_model.checkpoint.table import write_table
from tensorgraph.values.arrays import to_array

_MOST_SHARDS = 512


def write_checkpoint(
    prefix: PathLike,
    values: Mapping[str, object],
    *,
    shards: int = 1,
    partitions: Mapping[str, int] | None = None,
) -> None:
    """Write arrays or Python values by name, as a checkpoint that TensorFlow restores.

    Args:
        prefix: What the names of the files start with, such as "run/model.ckpt".
        shards: How many data files to spread the tensors over.
        partitions: For some names, into how many parts to cut the tensor's first axis.
    """
    text = path_text(prefix)
    if text.endswith(("/", os.sep)):
        raise FileError(f"{text} is a folder. Give a prefix in it, such as {text}model.ckpt.")
    if not isinstance(values, Mapping):
        raise DTypeError(f"Give the values as a dict by name, not a {type(values).__name__}.")
    if not isinstance(shards, int) or not 1 <= shards <= _MOST_SHARDS:
        raise GraphError(f"A checkpoint is written in 1 to {_MOST_SHARDS} shards, not {shards!r}.")
    for name in partitions or ():
        if name not in values:
            raise UnknownNameError(f"There is no {name!r} to partition.{suggest(name, values)}")
    write_records(text, records_for(values, partitions or {}), shards)


def records_for(values: Mapping[str, object], partitions: Mapping[str, int]) -> Iterator[Record]:
    """The index entries and bytes for these values. Only one is in memory at a time."""
    for name in values:
        if not isinstance(name, str) or not name or name.startswith("\0"):
            raise DTypeError(f"A tensor in a checkpoint needs a string as its name, not {name!r}.")
        key = name.encode(errors="surrogateescape")
        try:
            array, dtype = to_array(values[name])
        except GraphError as error:
            raise type(error)(f"Cannot write {name!r}. {error}") from None
        if name not in partitions:
            yield encoding.encode(key, array, dtype)
            continue
        count = partitions[name]
        if not isinstance(count, int) or not array.ndim or not 1 <= count <= len(array):
            raise GraphError(f"Cannot cut {name!r}, of shape {array.shape}, into {count!r} parts.")
        whole, offset = encoding.new_entry(dtype, array.shape), 0
        for part in np.array_split(array, count):
            extents = ((offset, len(part)), *((0, size) for size in array.shape[1:]))
            stored = whole.slices.add()
            for start, length in extents:
                stored.extent.add(start=start, length=length)
            yield encoding.encode(slices.part_key(key, extents), part, dtype)
            offset += len(part)
        yield Record(key, whole, [])


def write_records(prefix: str, records: Iterable[Record], shards: int = 1) -> None:
    """Write the index and the shards. No file is replaced until all are written."""
    header = BundleHeaderProto(num_shards=shards)
    header.version.producer = VERSION
    rows, sizes = {b"": wire.serialize(header)}, [0] * shards
    with replacing_checkpoint(prefix) as staged, ExitStack() as stack:
        paths = [shard_path(staged, number, shards) for number in range(shards)]
        files = [stack.enter_context(open(path, "wb")) for path in paths]
        for key, entry, chunks in records:
            if not entry.slices:
                emptiest = entry.shard_id = sizes.index(min(sizes))
                entry.offset, entry.size = sizes[emptiest], sum(map(len, chunks))
                files[emptiest].writelines(chunks)
                sizes[emptiest] += entry.size
            rows[key] = wire.serialize(entry)
        Path(f"{staged}.index").write_bytes(write_table(rows))


@contextmanager
def replacing_checkpoint(prefix: str) -> Iterator[str]:
    """A prefix to write to, whose files take the place of this checkpoint's if all goes well."""
    folder, name = os.path.split(prefix)
    shard = re.compile(re.escape(name) + r"\.data-\d{5}-of-\d{5}")
    with explained("write", prefix):
        os.makedirs(folder or ".", exist_ok=True)
    with replacing_files(f"{prefix}.index", shard.fullmatch) as staged:
        yield os.path.join(staged, name)
