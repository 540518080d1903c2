"""Writing a graph, or a MetaGraph, as TF1 programs ask for it."""

from __future__ import annotations

import os
from collections.abc import Iterable

from google.protobuf import text_format
from google.protobuf.message import Message

from tensorgraph.builder.scopes import get_default_graph
from tensorgraph.errors import DTypeError
from tensorgraph.files import PathLike, explained, write_file
from tensorgraph.formats.api import save
from tensorgraph.graph import Graph
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import GraphDef
from tensorgraph.proto.model_pb2 import MetaGraphDef, SaverDef
from tensorgraph.proto.wire import Buffer
from tensorgraph.saved_model.collection_defs import encode_meta_graph, write_collections


def write_graph(
    graph_or_graph_def: Graph | Message, logdir: PathLike, name: str, as_text: bool = True
) -> str:
    """Write a graph or a message to the file `name` in a folder, and return its path."""
    if not isinstance(graph_or_graph_def, Graph | Message):
        raise DTypeError(f"Expected a Graph or a GraphDef, but got {graph_or_graph_def!r}.")
    path = os.path.join(logdir, name)
    with explained("write", path):
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    if isinstance(graph_or_graph_def, Graph):
        save(graph_or_graph_def, os.path.abspath(path), "pbtxt" if as_text else "pb")
    elif as_text:
        write_file(path, [text_format.MessageToString(graph_or_graph_def).encode()])
    else:
        write_file(path, [wire.serialize(graph_or_graph_def)])
    return path


def meta_graph_chunks(
    graph: Graph, saver_def: SaverDef | None, keys: Iterable[str] | None = None
) -> list[Buffer]:
    """The bytes of a `.meta` file, in pieces."""
    meta = MetaGraphDef(saver_def=saver_def if saver_def and saver_def.restore_op_name else None)
    write_collections(meta, graph, graph.get_all_collection_keys() if keys is None else keys)
    return encode_meta_graph(meta, graph)


def export_meta_graph(
    filename: PathLike | None = None,
    *,
    saver_def: SaverDef | None = None,
    collection_list: Iterable[str] | None = None,
    as_text: bool = False,
    graph: Graph | None = None,
    clear_devices: bool = False,
    graph_def: GraphDef | None = None,
    clear_extraneous_savers: bool = False,
    strip_default_attrs: bool = False,
) -> MetaGraphDef:
    """A graph with its collections, also written to `filename` if that is given.

    `graph_def` is stored in place of the graph's own nodes. The last two arguments have no effect.
    """
    chunks = meta_graph_chunks(graph or get_default_graph(), saver_def, collection_list)
    meta = wire.parse(MetaGraphDef, b"".join(chunks))
    if graph_def is not None:
        meta.graph_def.CopyFrom(wire.coerce(GraphDef, graph_def))
    for node in meta.graph_def.node if clear_devices else ():
        node.ClearField("device")
    if filename is not None:
        write_graph(meta, *os.path.split(filename), as_text)
    return meta
