"""A graph out of YAML that was saved, edited or written by hand."""

from __future__ import annotations

import re
from pathlib import Path

from tensorgraph.errors import FormatError
from tensorgraph.formats.plain import Plain, PlainError, PlainReader
from tensorgraph.formats.plain.checks import at, boolean, each, integer, mapping
from tensorgraph.formats.plain.graphs import FUNCTION_KEYS, GRAPH_KEYS
from tensorgraph.formats.weights import WeightsReader
from tensorgraph.formats.yaml.parser import parsed
from tensorgraph.formats.yaml.truncation import check_complete
from tensorgraph.graph import Graph, decode_graph
from tensorgraph.graph.completion import complete_nodes
from tensorgraph.graph.graph import PRODUCER
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import FunctionDef

VERSION = 1

_OWN_KEYS = ("tensorgraph", "exact", "nodes", "functions")


def read(data: bytes, folder: Path | None) -> Graph:
    """The graph in UTF-8 text, whose weights file, if it has one, is in `folder`."""
    # A later version may break any other rule of this one, so its number is looked at first.
    if saved_as := re.match(rb"tensorgraph: (\d{1,9})\b", data):
        _refuse_later(int(saved_as[1]))
    check_complete(data)
    with parsed(data) as document:
        graph_def, to_infer = _encoded(document, WeightsReader(folder))
    del document  # It is larger than the graph.
    graph = decode_graph(graph_def)
    complete_nodes(graph, to_infer)
    return graph


def omits_attrs(node: dict[str, Plain]) -> bool:
    """Whether a node has data inputs, and says nothing of the attrs that follow from them."""
    if "attrs" in node:
        return False
    inputs = node.get("inputs")
    return any(str(name)[:1] != "^" for name in inputs) if type(inputs) is list else bool(inputs)


def _encoded(document: Plain, weights: WeightsReader) -> tuple[bytes, dict[str | None, list[int]]]:
    """The GraphDef, and the indexes of the nodes to complete: its own, and each function's."""
    if document is None:
        raise FormatError("The file holds no graph, only comments or blank lines.")
    if not isinstance(document, dict):
        raise PlainError("A graph is a mapping, with the list of its nodes under 'nodes'.")
    at("tensorgraph", _check_version, document.get("tensorgraph", VERSION))
    mapping(document, (*_OWN_KEYS, *GRAPH_KEYS))
    if "nodes" not in document:
        raise PlainError("There is no 'nodes' key. Is the file complete?")
    encoder = _Encoder(PlainReader(weights), at("exact", boolean, document.get("exact", False)))
    nodes, to_infer = at("nodes", encoder.nodes, document["nodes"])
    functions = at("functions", each, document.get("functions"), encoder.function)
    header = {key: value for key, value in document.items() if key not in _OWN_KEYS}
    if not encoder.is_exact and "version" not in header:
        header.setdefault("versions", {"producer": PRODUCER})
    return encoder.reader.graph(header, nodes, functions), {None: to_infer, **encoder.functions}


def _check_version(value: Plain) -> None:
    _refuse_later(integer(value, range(1, 2**63)))


def _refuse_later(version: int) -> None:
    if version > VERSION:
        raise PlainError(
            f"The file has format version {version}, and this release reads up to version "
            f"{VERSION}. Upgrade tensorgraph."
        )


class _Encoder:
    """Encodes nodes and functions. Only for nodes written by hand is the op registry asked."""

    def __init__(self, reader: PlainReader, is_exact: bool) -> None:
        self.reader = reader
        self.is_exact = is_exact
        self.functions: dict[str | None, list[int]] = {}

    def nodes(self, value: Plain) -> tuple[list[bytes], list[int]]:
        encoded = each(value, self.reader.node if self.is_exact else self.reader.node_by_hand)
        indexes = range(len(encoded))
        return encoded, [
            index for index in indexes if not self.is_exact or omits_attrs(value[index])
        ]

    def function(self, value: Plain) -> bytes:
        header = dict(mapping(value, (*FUNCTION_KEYS, "nodes")))
        nodes, indexes = at("nodes", self.nodes, header.pop("nodes", None))
        encoded = self.reader.function(header, nodes)
        _, rest = wire.split(encoded, FunctionDef.NODE_DEF_FIELD_NUMBER)
        self.functions.setdefault(wire.parse(FunctionDef, rest).signature.name, indexes)
        return encoded
