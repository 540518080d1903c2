"""A graph as YAML: a header, the nodes, and the functions with their nodes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tensorgraph.formats.plain import Plain, PlainWriter
from tensorgraph.formats.weights import WeightsWriter
from tensorgraph.formats.yaml.emitter import entries, node_head
from tensorgraph.formats.yaml.reader import VERSION, omits_attrs
from tensorgraph.formats.yaml.truncation import FIRST_COMMENT, LAST_LINE
from tensorgraph.graph import Graph, encode_graph
from tensorgraph.proto import wire
from tensorgraph.proto.wire import Buffer

_HEAD = frozenset({"name", "op", "inputs"})
_SMALL_NODE = 1000
_MAX_CACHED = 20_000


def write(graph: Graph, weights: WeightsWriter | None) -> Iterable[Buffer]:
    """The text in chunks. Large tensors go to `weights` as the chunks are taken, or stay inline."""
    return map(str.encode, _pieces(wire.merged(encode_graph(graph)), PlainWriter(weights)))


def _pieces(graph_def: Buffer, writer: PlainWriter) -> Iterator[str]:
    header, nodes, functions = writer.graph(graph_def)
    debug_info = {"debug_info": header.pop("debug_info")} if "debug_info" in header else {}
    yield f"tensorgraph: {VERSION}  {FIRST_COMMENT}\n" + entries({"exact": True} | header, "")
    yield from _node_pieces(nodes, "", writer)
    if functions:
        yield "functions:\n"
    for function in functions:
        header, nodes = writer.function(function)
        yield entries(header, "  ", first="- ") or "-\n"
        yield from _node_pieces(nodes, "  ", writer)
    yield entries(debug_info, "") + f"{LAST_LINE}\n"


def _node_pieces(nodes: list[Buffer], indent: str, writer: PlainWriter) -> Iterator[str]:
    yield f"{indent}nodes:\n" if nodes else f"{indent}nodes: []\n"
    # The text of attrs that nodes share, by their id. Holding the attrs keeps the id valid.
    known: dict[int, tuple[Plain, str]] = {}
    for data in nodes:
        node = writer.node(data)
        if omits_attrs(node):
            node["attrs"] = {}
        head, rest = node_head(node, indent), {k: v for k, v in node.items() if k not in _HEAD}
        if len(rest) != 1 or "attrs" not in rest or len(data) > _SMALL_NODE:
            yield head + entries(rest, f"{indent}  ")
            continue
        attrs = rest["attrs"]
        _, text = known.get(id(attrs)) or (attrs, entries(rest, f"{indent}  "))
        if len(known) < _MAX_CACHED:
            known[id(attrs)] = attrs, text
        yield head + text
