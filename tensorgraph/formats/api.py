"""Loading and saving graphs."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from pathlib import Path

from google.protobuf.message import Message

from tensorgraph.errors import DTypeError, FileError, FormatError, Notice
from tensorgraph.files import (
    PathLike,
    explained,
    replacing_files,
    write_file,
    write_standard_output,
)
from tensorgraph.formats.decoding import compressed
from tensorgraph.formats.detection import MESSAGES
from tensorgraph.formats.source import STANDARD_STREAM, Source, path_text, read_source, source_of
from tensorgraph.formats.table import (
    COMPRESSED_SUFFIXES,
    WRITABLE,
    Format,
    format_for,
    format_named,
)
from tensorgraph.graph import Graph
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.graph import as_graph
from tensorgraph.model.model import Model
from tensorgraph.proto import wire
from tensorgraph.proto.wire import Buffer

_SEVERAL_FILES = "A TensorFlow.js model is several files. Save it to a folder or a model.json."


def load(path: PathLike, format: str | None = None) -> Graph:
    """Read the graph in a file or a SavedModel folder; `-` is standard input.

    The kind of file is detected, unless `format` is "pb", "pbtxt", "yaml", "graphml", "tfjs" or
    "tensor_stream". Of several MetaGraphs a Hub module's untagged one is taken, or else the first;
    of numbered versions the highest; and of the graphs in a TensorBoard log the last.
    """
    return read_source(path, format).graph()


def loads(data: Buffer | bytearray | str | Message, format: str | None = None) -> Graph:
    """Read a graph from the content of a file, or from a GraphDef, MetaGraphDef or SavedModel."""
    if isinstance(data, str):
        return source_of(data.encode(errors="surrogatepass"), format).graph()
    if isinstance(data, bytes | bytearray | memoryview):
        return source_of(bytes(data), format).graph()
    for kind, message_class in MESSAGES.items():
        if wire.is_message(data, message_class.__name__):
            return Source(kind, False, None, wire.serialize(data)).graph()
    raise DTypeError(
        f"Expected bytes, text or a GraphDef, but got {type(data).__name__}. For a path, use load."
    )


def dumps(graph: Graph, format: str) -> bytes:
    """The graph as "pb", "pbtxt", "yaml" or "graphml", with its weights inside."""
    chosen = format_named(format, WRITABLE)
    if chosen.name == "tfjs":
        raise FormatError(_SEVERAL_FILES)
    with collector_paused():
        return b"".join(chosen.module.write(_as_graph(graph), None))


def save(
    graph: Graph | Model,
    path: PathLike,
    format: str | None = None,
    *,
    inline_weights: bool = False,
    open_groups: bool = False,
) -> None:
    """Write a graph in the format that the path's suffix names; `-` is standard output.

    YAML and GraphML keep large weights in a file beside them, unless `inline_weights` is set. A
    name that ends in `.gz` or `.graphmlz` is compressed. A failure leaves earlier files intact.
    A large graph's GraphML opens in yEd as an overview of closed folders, unless `open_groups`.

    A path named `model.json`, or the format "tfjs" and a folder, gets a TensorFlow.js graph model.
    That format also takes a frozen `Model`, and keeps its signature.
    """
    content = graph if isinstance(graph, Model) else _as_graph(graph)
    chosen = output_format(path, format)
    if chosen.name == "tfjs":
        import_module("tensorgraph.formats.tfjs.writer").save_graph_model(content, Path(path))
        return
    options = {"open_groups": open_groups} if chosen.name == "graphml" else {}
    write = partial(chosen.module.write, as_graph(content), **options)
    if path == STANDARD_STREAM:
        write_standard_output(write(None), is_text=chosen.name != "pb")
        return
    is_device = os.path.exists(path) and not os.path.isfile(path)
    with collector_paused():
        if chosen.has_weights_file and not inline_weights and not is_device:
            _save_pair(write, Path(path))
        else:
            write_file(path, _packed_for(path, write(None)))


def output_format(path: PathLike, format: str | None) -> Format:
    """The format that `save` would write, so that a bad target is refused before any work."""
    name = path_text(path)
    if format is not None and format_named(format, WRITABLE).name == "tfjs":
        if path == STANDARD_STREAM:
            raise FormatError(_SEVERAL_FILES)
        return WRITABLE["tfjs"]
    if path != STANDARD_STREAM and (os.path.isdir(name) or name.endswith(("/", os.sep))):
        raise FileError(f"Cannot write {name}: it is a folder. Name a file in it.")
    if format is not None:
        return format_named(format, WRITABLE)
    return format_for("standard output" if path == STANDARD_STREAM else name)


def _as_graph(value: object) -> Graph:
    return loads(value) if isinstance(value, Message | bytes) else as_graph(value)


def _packed_for(path: PathLike, chunks: Iterable[Buffer]) -> Iterable[Buffer]:
    return compressed(chunks) if os.fspath(path).lower().endswith(COMPRESSED_SUFFIXES) else chunks


def _save_pair(write: Callable[[object], Iterable[Buffer]], path: Path) -> None:
    weights_format = import_module("tensorgraph.formats.weights")
    main = weights_format.main_path(path)
    with explained("write", path):
        beside = weights_format.free_weights_path(main)
    weights = weights_format.WeightsWriter(beside.name)
    with replacing_files(main) as staged:
        with open(staged / main.name, "wb") as file:
            file.writelines(_packed_for(path, write(weights)))
        if len(weights):
            with open(staged / beside.name, "wb") as file:
                file.writelines(weights.chunks())
    if len(weights):
        message = (
            f"Large weights ({weights.size:,} bytes) are in {beside}. Keep the two files "
            "together, or save with `inline_weights=True` or `--inline-weights`."
        )
        warnings.warn(message, Notice, stacklevel=3)
