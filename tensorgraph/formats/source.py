"""Locating, reading and identifying an input file, before its graph is built."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from tensorgraph.errors import (
    DTypeError,
    Error,
    FileError,
    FormatError,
    LimitError,
    listed,
    suggest,
)
from tensorgraph.files import PathLike, check_not_interrupted, explained, followed
from tensorgraph.formats import events
from tensorgraph.formats.decoding import (
    as_utf8,
    decompressed,
    read_file,
    read_stream,
    with_utf8_comments,
)
from tensorgraph.formats.detection import MESSAGES, binary_kind, damaged, text_kind
from tensorgraph.formats.table import (
    FORMATS,
    TFJS_EARLY_FILE,
    TFJS_FILE,
    TFJS_MANIFEST,
    WRITABLE,
    format_named,
)
from tensorgraph.formats.tag_sets import report_guess, tags_of, untagged_or_first
from tensorgraph.graph import Graph, decode_graph
from tensorgraph.proto import wire
from tensorgraph.proto.model_pb2 import MetaGraphDef, SavedModel
from tensorgraph.proto.wire import Buffer

STANDARD_STREAM = "-"

# A SavedModel's, a session bundle's, a tensor_stream model's and a TensorFlow.js model's.
_MAIN_FILES = (
    "saved_model.pb",
    "saved_model.pbtxt",
    "export.meta",
    "model.yaml",
    TFJS_FILE,
    TFJS_EARLY_FILE,
)
_GRAPH_SUFFIXES = (".meta", *(suffix for each in WRITABLE.values() for suffix in each.suffixes))
# The message that each of these kinds is translated into.
_TRANSLATED = {"tfjs": "metagraph", "events": "graphdef"}


class Source(NamedTuple):
    """The content of a file, and what it is."""

    # "graphdef", "metagraph", "savedmodel", "yaml", "graphml", "tensor_stream", "tfjs" or "events".
    kind: str
    is_text: bool
    # The file itself, also where a folder was named. None for a stream or bytes.
    path: Path | None
    # Wire bytes for the protobuf kinds and the translated ones, even from text. Otherwise the text.
    data: bytes
    # What messages call the file. Empty for bytes.
    name: str = ""

    def graph(self) -> Graph:
        """The graph. Of several MetaGraphs, a Hub module's untagged one, or else the first."""
        if self.kind in _TRANSLATED:
            return self._replace(kind=_TRANSLATED[self.kind]).graph()
        if self.kind not in MESSAGES:
            folder = _folder_of(self.path) if self.path else None
            with naming(self.name):
                graph: Graph = FORMATS[self.kind].module.read(self.data, folder)
            return graph
        metas = self.meta_graphs()
        with naming(self.name):
            with _reported_as_damage(self.data):
                if self.kind == "graphdef":
                    return decode_graph(self.data)
                number = MetaGraphDef.GRAPH_DEF_FIELD_NUMBER
                if len(metas) > 1:
                    tag_sets = list(map(tags_of, metas))
                    index = untagged_or_first(tag_sets)
                    report_guess(tag_sets, index)
                    metas = [metas[index]]
                if metas and (graphs := wire.split(metas[0], number)[0]):
                    return decode_graph(wire.merged(graphs))
            raise FormatError(f"This {MESSAGES[self.kind].__name__} holds no graph.")

    def meta_graphs(self) -> list[Buffer]:
        """Views of the wire bytes of each MetaGraph; none for a bare graph."""
        if self.kind == "savedmodel":
            with naming(self.name), _reported_as_damage(self.data):
                return [*wire.split(self.data, SavedModel.META_GRAPHS_FIELD_NUMBER)[0]]
        return [memoryview(self.data)] if self.kind in ("metagraph", "tfjs") else []


@contextmanager
def _reported_as_damage(data: Buffer) -> Iterator[None]:
    try:
        yield
    except LimitError:
        raise
    except FormatError as error:
        raise damaged(error, data) from None


def _folder_of(path: Path) -> Path:
    """Where a file's companions are: beside the file itself, if the path is a plain link."""
    return (path if os.path.lexists(f"{path}.weights") else followed(path)).parent


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Start the message of any error with the name of the file that it is about."""
    try:
        yield
    except Error as error:
        if name:
            error.args = (f"{name}: {error}",)
        raise


def path_text(path: PathLike) -> str:
    """A path as a string, or an error for what is no path."""
    if not isinstance(path, str | os.PathLike):
        raise DTypeError(
            f"Expected a path, but got {type(path).__name__}. For content, use loads and dumps."
        )
    text = os.fsdecode(path)
    if not text or "\0" in text or "\n" in text.strip():
        raise FileError(f"{text[:40]!r} is not a path. For content, use loads and dumps.")
    if re.match(r"[a-z][a-z0-9]+://", text):
        raise FileError(f"{text} is a URL. Only local files are read and written: name a path.")
    return text


def read_source(path: PathLike, format: str | None = None) -> Source:
    """Open a file, a model's folder, a folder of numbered versions, or standard input as `-`."""
    if path == STANDARD_STREAM:
        with explained("read", "standard input"), naming("standard input"):
            data = read_stream(sys.stdin.buffer)
        return source_of(data, format, name="standard input")
    with explained("read", path_text(path)):
        file = _main_file(Path(path))
        with naming(str(file)):
            if format is None and file.is_file():
                # A log is read record by record, as it may be larger than any message.
                with open(file, "rb") as stream:
                    if events.is_record_header(stream.peek(events.HEADER_BYTES)):
                        graph = events.read_graph(stream, str(file))
                        return Source("events", False, file, graph, str(file))
            data = read_file(file)
    return source_of(data, format, file if file.is_file() else None, str(file))


def source_of(data: bytes, format: str | None, path: Path | None = None, name: str = "") -> Source:
    """Detect the format of some bytes, and decode them for that format's reader."""
    format = None if format is None else format_named(format, FORMATS).name
    with naming(name):
        data = decompressed(data)
        if format is None and events.is_record_header(data):
            return Source("events", False, path, events.read_graph(io.BytesIO(data), name), name)
        if kind := binary_kind(data, name, format):
            if kind == "graphdef" and path and _may_lack_weights(path):
                early_layout = import_module("tensorgraph.formats.tfjs.early_layout")
                data = early_layout.with_weights(data, path)
            return Source(kind, False, path, data, name)
        text = as_utf8(data)
        kind = text_kind(text, format)
        if kind == "tfjs":
            reader = import_module("tensorgraph.formats.tfjs.reader")
            return Source(kind, True, path, reader.to_meta_graph(text, path), name)
        if kind in MESSAGES:
            return Source(
                kind, True, path, FORMATS["pbtxt"].module.to_wire(text, MESSAGES[kind]), name
            )
        return Source(kind, True, path, with_utf8_comments(text, kind), name)


def _may_lack_weights(path: Path) -> bool:
    return path.name == TFJS_EARLY_FILE or os.path.exists(path.with_name(TFJS_MANIFEST))


def _main_file(path: Path) -> Path:
    check_not_interrupted(followed(path))
    check_not_interrupted(path.with_suffix(".index") if path.suffix == ".meta" else f"{path}.index")
    if not path.exists():
        raise FileError(f"Cannot read {path}: there is no such file or folder.{_nearest(path)}")
    if not path.is_dir():
        return path
    versions = [child for child in path.iterdir() if child.name.isdecimal()]
    for folder in [path, *sorted(versions, key=lambda child: -int(child.name))]:
        check_not_interrupted(folder / _MAIN_FILES[0])
        for name in _MAIN_FILES:
            if (folder / name).is_file():
                return folder / name
    found = sorted(
        str(child)
        for child in path.iterdir()
        if child.name.lower().endswith(_GRAPH_SUFFIXES) or os.path.isfile(child / _MAIN_FILES[0])
    )
    # TensorFlow 1 puts graph.pbtxt beside its logs. Any other graph may be the one that is meant.
    if all(Path(each).name == "graph.pbtxt" for each in found):
        if log := events.find_graph_file(path):
            return log
    else:
        found += map(str, events.event_files(path))
    offer = f" Name one of {listed(found)}." if found else ""
    raise FileError(f"{path} is a folder with no saved_model.pb or saved_model.pbtxt in it.{offer}")


def _nearest(missing: Path) -> str:
    if os.path.isfile(f"{missing}.meta"):
        return f" It is a checkpoint's prefix, and its graph is in {missing}.meta."
    if os.path.isfile(f"{missing}.index"):
        return " It is the prefix of a checkpoint, which holds values and no graph."
    try:
        return suggest(missing.name, os.listdir(missing.parent))
    except OSError:
        return ""
