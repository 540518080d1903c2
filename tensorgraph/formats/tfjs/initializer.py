"""Merging `modelInitializer`, the separate graph that fills a model's tables, into the main one."""

from __future__ import annotations

from collections.abc import Mapping

from tensorgraph.errors import FormatError
from tensorgraph.graph.names import reserve_name
from tensorgraph.graph.serde.node_def import split_index
from tensorgraph.model.model import INIT_ALL_TABLES
from tensorgraph.proto.graph_pb2 import DT_RESOURCE, AttrValue, GraphDef, NodeDef

# TensorFlow.js knows a table by its node's name, in whichever graph or function.
TABLES = ("HashTable", "HashTableV2")


def merge_initializer(main: GraphDef, initializer: GraphDef, captures: Mapping[str, str]) -> None:
    """Add the initializer's nodes to `main`, with an `init_all_tables` that runs them.

    `captures` maps each placeholder that stands for a table to that table in the initializer.
    """
    own = {node.name: node for node in main.node}
    added = {node.name: node for node in initializer.node}
    taken, names = {*own, *added}, {}
    counts: dict[str, int] = {}
    used = {_node_name(name) for node in added.values() for name in node.input}
    shared = {name for name in own.keys() & added.keys() if _is_same(own[name], added[name])}
    for name in added:
        is_free = name in shared or name not in own
        names[name] = name if is_free else reserve_name(f"initializer/{name}", counts, taken)

    def renamed(reference: str) -> str:
        name = _node_name(reference)
        return reference.replace(name, names.get(name, name), 1)

    for placeholder, tensor in captures.items():
        node = own.get(_node_name(placeholder))
        if node is not None:
            table, attrs = renamed(_table_behind(tensor, added)), {"T": AttrValue(type=DT_RESOURCE)}
            node.CopyFrom(NodeDef(name=node.name, op="Identity", input=[table], attr=attrs))
    for name, node in added.items():
        if name not in shared:
            copy = own[names[name]] = main.node.add()
            copy.CopyFrom(node)
            copy.name = names[name]
            copy.input[:] = map(renamed, node.input)
    known = {function.signature.name for function in main.library.function}
    main.library.function.extend(
        function
        for function in initializer.library.function
        if function.signature.name not in known
    )
    ends = [names[name] for name in added if name not in used and names[name] != INIT_ALL_TABLES]
    if INIT_ALL_TABLES not in own:
        own[INIT_ALL_TABLES] = main.node.add(name=INIT_ALL_TABLES, op="NoOp")
    own[INIT_ALL_TABLES].input.extend(f"^{name}" for name in ends)


def _node_name(reference: str) -> str:
    return split_index(reference.removeprefix("^"))[0]


def _is_same(first: NodeDef, second: NodeDef) -> bool:
    """Whether two nodes of one name are one table or one weight."""
    is_global = first.op in TABLES or (first.op == "Const" and not first.input and not second.input)
    return is_global and first.op == second.op


def _table_behind(reference: str, nodes: Mapping[str, NodeDef]) -> str:
    """Skip the `Identity` ops that wait for the table's import, so that it runs only once."""
    for _ in nodes:
        node = nodes.get(_node_name(reference))
        if node is None:
            break
        if node.op != "Identity" or not node.input:
            return reference
        reference = node.input[0]
    raise FormatError(f"initializerSignature names {reference!r}, which is no table of the model.")
