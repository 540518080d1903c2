"""GraphML for yEd: a laid-out drawing that also holds the whole graph, and takes edits."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from tensorgraph.formats.graphml.reader import read_graph
from tensorgraph.formats.graphml.writer import saved_document
from tensorgraph.formats.weights import WeightsWriter
from tensorgraph.graph import Graph
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.proto.wire import Buffer

__all__ = ["read", "write"]


def read(data: bytes, folder: Path | None) -> Graph:
    """The graph in a saved file, whose weights file, if it has one, is in `folder`."""
    with collector_paused():
        return read_graph(data, folder)


def write(
    graph: Graph, weights: WeightsWriter | None, open_groups: bool = False
) -> Iterable[Buffer]:
    """The file in pieces. Large tensors go to `weights`, or with None, stay inline."""
    return map(str.encode, saved_document(graph, weights, open_groups))
