"""Between graphs and the bytes of GraphDefs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from tensorgraph.errors import GraphError, LimitError
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.serde import node_def
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import GraphDef
from tensorgraph.proto.wire import Buffer

if TYPE_CHECKING:
    from tensorgraph.graph.graph import Graph

_NODE, _LIBRARY = GraphDef.NODE_FIELD_NUMBER, GraphDef.LIBRARY_FIELD_NUMBER


@collector_paused()
def read_nodes(graph: Graph, nodes: Iterable[Buffer]) -> None:
    """Declare every node, then link them, since an input may come later in the file."""
    read, ops, by_name, pending = node_def.NodeReader().read, graph._ops, graph._by_name, []
    for node in nodes:
        name, op_type, references, device, attrs = read(node)
        op = Operation(graph, name, op_type, attrs, device, node)
        ops[op] = None
        if name not in by_name:
            by_name[name] = op
        if references:
            pending.append((op, references))
    node_def.link(graph, pending)


def read_into(graph: Graph, data: Buffer) -> Graph:
    """Fill an empty graph from the bytes of a GraphDef."""
    others: list[Buffer] = []
    read_nodes(graph, wire.each_payload(data, _NODE, others))
    parts = [wire.split(field, _LIBRARY) for field in others]
    libraries = [library for found, _ in parts for library in found]
    graph._header = b"".join(rest for _, rest in parts)
    graph._producer = wire.parse(GraphDef, graph._header).versions.producer
    graph._functions._read(libraries)
    graph._source = data
    return graph


def encode_graph(graph: Graph) -> list[Buffer]:
    """The bytes of the GraphDef in pieces: those that it was read from, unless it was edited."""
    chunks = _chunks(graph)
    size = sum(map(len, chunks))
    if size > wire.MAX_MESSAGE_BYTES and graph._source is None:
        raise LimitError(
            f"The graph takes {size:,} bytes, past protobuf's limit of 2 GiB. "
            "Keep its largest constants in variables, which go to a checkpoint."
        )
    return chunks


def encoded_size(graph: Graph) -> int:
    """The size of the GraphDef in bytes, even if that is too large to save."""
    return sum(map(len, _chunks(graph)))


def _chunks(graph: Graph) -> list[Buffer]:
    if graph._source is not None:
        return [graph._source]
    if graph._function is not None:
        raise GraphError(
            f"This is the body of {graph._function}. Save the graph that has the function."
        )
    chunks: list[Buffer] = []
    for op in graph._ops:
        chunks += wire.framed(_NODE, node_def.encode_node(op))
    library = graph._functions._encode()
    if library is not None:
        chunks += wire.framed(_LIBRARY, library)
    chunks.append(graph._header)
    return chunks
