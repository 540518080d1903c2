"""Writing a binary GraphDef."""

from __future__ import annotations

from collections.abc import Iterable

from tensorgraph.graph import Graph, encode_graph
from tensorgraph.proto.wire import Buffer


def write(graph: Graph, weights: object = None) -> Iterable[Buffer]:
    return encode_graph(graph)
