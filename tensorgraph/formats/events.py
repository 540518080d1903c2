"""TensorBoard's event files: their records, and the graph in a file or a log folder."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tensorgraph.errors import FileError, FormatError, Notice, listed
from tensorgraph.files import explained
from tensorgraph.formats.checksums import checksum_bytes
from tensorgraph.formats.limits import check_message_size
from tensorgraph.proto import wire
from tensorgraph.proto.config_pb2 import RunMetadata
from tensorgraph.proto.event_pb2 import Event
from tensorgraph.proto.graph_pb2 import AttrValue, GraphDef, NodeDef, TensorShapeProto
from tensorgraph.proto.model_pb2 import MetaGraphDef

HEADER_BYTES = 12
MAX_RUN_DEPTH = 4

_LENGTH_BYTES = 8
_CHECKSUM_BYTES = 4
_CHUNK_BYTES = 16 << 20
_FILE_PATTERN = "*tfevents*"
_TRACE_PLUGINS = ("graph_run_metadata", "graph_run_metadata_graph")
_HOW_TO_LOG = (
    "Log one with `tf.summary.graph`, or with `tf.summary.trace_on` and `trace_export`; "
    "or give the model's own file."
)


def record(data: bytes) -> list[bytes]:
    """A TFRecord in pieces: the length and the data, each followed by its checksum."""
    length = len(data).to_bytes(_LENGTH_BYTES, "little")
    return [length, checksum_bytes(length), data, checksum_bytes(data)]


def is_record_header(data: bytes) -> bool:
    """Whether the data starts with a length and its checksum."""
    return data[_LENGTH_BYTES:HEADER_BYTES] == checksum_bytes(data[:_LENGTH_BYTES])


def records(file: BinaryIO) -> Iterator[bytes]:
    """The data of each TFRecord in a file."""
    position = 0
    while header := file.read(HEADER_BYTES):
        if len(header) < HEADER_BYTES:
            raise DamageError("truncated", position)
        if not is_record_header(header):
            raise DamageError("corrupt", position)
        size = int.from_bytes(header[:_LENGTH_BYTES], "little")
        check_message_size(size)
        # In pieces, so that a false length takes no memory.
        starts = range(0, size, _CHUNK_BYTES)
        data = b"".join(file.read(min(_CHUNK_BYTES, size - start)) for start in starts)
        checksum = file.read(_CHECKSUM_BYTES)
        if checksum != checksum_bytes(data):
            is_whole = len(checksum) == _CHECKSUM_BYTES
            raise DamageError("corrupt" if is_whole else "truncated", position)
        yield data
        position += HEADER_BYTES + size + _CHECKSUM_BYTES


class DamageError(Exception):
    """A record is truncated or corrupt. The text follows the file's name in a message."""

    def __init__(self, state: str, position: int) -> None:
        super().__init__(f"is {state} in the record at byte {position:,}")


class _Log(NamedTuple):
    """What one event file holds."""

    last_graph: bytes | None
    # Empty, or how the file ends too early, as in "is truncated in the record at byte 40".
    damage: str
    has_other_graphs: bool


def _scan(file: BinaryIO) -> _Log:
    last, damage, has_others = None, "", False
    try:
        for number, data in enumerate(records(file)):
            # Every event starts with its time, and every tf.Example with its features.
            if not number and data.startswith(b"\n"):
                raise FormatError("This is not a TensorFlow graph, but a TFRecord file of data.")
            for graph in _graphs(data):
                has_others |= last is not None and _node_count(last) != _node_count(graph)
                last = graph
    except DamageError as error:
        damage = str(error)
    return _Log(last, damage, has_others)


def _node_count(graph: bytes) -> int:
    return len(wire.split(graph, GraphDef.NODE_FIELD_NUMBER)[0])


def _graphs(data: bytes) -> Iterator[bytes]:
    """The GraphDefs in one event. A trace also has TensorFlow's helpers, so its largest counts."""
    try:
        event = wire.parse(Event, data)
    except FormatError:
        raise FormatError("This is a TFRecord file, but not one of TensorBoard's events.") from None
    if event.graph_def:
        yield event.graph_def
    elif graphs := wire.split(event.meta_graph_def, MetaGraphDef.GRAPH_DEF_FIELD_NUMBER)[0]:
        yield bytes(wire.merged(graphs))
    for value in event.summary.value:
        if value.metadata.plugin_data.plugin_name in _TRACE_PLUGINS and value.tensor.string_val:
            functions = wire.parse(RunMetadata, value.tensor.string_val[0]).function_graphs
            traced = [each.pre_optimization_graph for each in functions]
            largest = max(traced, key=lambda graph: len(graph.node), default=GraphDef())
            if largest.node:
                yield _as_plain_graph(largest)


def _as_plain_graph(traced: GraphDef) -> bytes:
    """A traced function with placeholders for its arguments, so that it can be fed and run."""
    for node in traced.node:
        if node.op == "_Arg":
            shapes = node.attr["_output_shapes"].list.shape
            shape = shapes[0] if shapes else TensorShapeProto(unknown_rank=True)
            attrs = {"dtype": node.attr["T"], "shape": AttrValue(shape=shape)}
            node.CopyFrom(NodeDef(name=node.name, op="Placeholder", attr=attrs))
        elif node.op == "_Retval":
            node.op = "Identity"
            node.attr.pop("index", None)
    return wire.serialize(traced)


def read_graph(file: BinaryIO, name: str) -> bytes:
    """The last GraphDef in an event file, which is the one that TensorBoard shows."""
    log = _scan(file)
    if log.last_graph is None:
        if log.damage:
            raise FormatError(f"The event file {log.damage}, and has no graph before that.")
        raise FormatError(f"This TensorBoard event file holds no graph. {_HOW_TO_LOG}")
    name = name or "The event file"
    if log.damage:
        message = f"{name} {log.damage}. The last graph before that is used."
        warnings.warn(message, Notice, stacklevel=2)
    elif log.has_other_graphs:
        message = f"{name} holds several graphs. The last is used."
        warnings.warn(message, Notice, stacklevel=2)
    return log.last_graph


def event_files(folder: Path, depth: int = 0) -> list[Path]:
    """The event files that many levels below a folder, oldest first in each run."""
    return sorted(path for path in folder.glob("*/" * depth + _FILE_PATTERN) if path.is_file())


def find_graph_file(folder: Path) -> Path | None:
    """The newest event file with a graph, in a run or a folder of runs. None if it has no logs."""
    files: list[Path] = []
    runs: dict[Path, tuple[Path, bytes]] = {}
    for depth in range(MAX_RUN_DEPTH + 1):
        for path in reversed(event_files(folder, depth)):
            files.append(path)
            if path.parent not in runs and (graph := _last_graph(path)):
                runs[path.parent] = path, graph
        if folder in runs:
            break
    if len({graph for _, graph in runs.values()}) > 1:
        choices = listed(sorted(map(str, runs)))
        raise FileError(f"The runs in {folder} hold different graphs. Name one of {choices}.")
    if runs:
        return next(iter(runs.values()))[0]
    if len(files) > 1:
        raise FileError(f"No TensorBoard event file in {folder} holds a whole graph. {_HOW_TO_LOG}")
    # Reading a single file tells why it has none.
    return files[0] if files else None


def _last_graph(path: Path) -> bytes | None:
    with explained("read", path), open(path, "rb") as file:
        try:
            log = _scan(file)
        except FormatError as error:
            raise type(error)(f"{path}: {error}") from None
    if log.damage and log.last_graph is None:
        warnings.warn(f"{path} {log.damage}, and is skipped.", Notice, stacklevel=2)
    return log.last_graph
