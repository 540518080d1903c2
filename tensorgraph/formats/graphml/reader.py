"""From a saved GraphML file, with the edits made to it since, back to a graph."""

from __future__ import annotations

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from tensorgraph.errors import FormatError, Notice, listed
from tensorgraph.formats.graphml import keys
from tensorgraph.formats.graphml.inputs import Edge, InputResolver
from tensorgraph.formats.graphml.nodes import Node
from tensorgraph.formats.graphml.parser import Document, Element, parse
from tensorgraph.formats.plain import Plain, PlainError, PlainReader
from tensorgraph.formats.weights import WeightsReader
from tensorgraph.graph import Graph, decode_graph
from tensorgraph.graph.completion import complete_nodes
from tensorgraph.registry.catalog import find_schema
from tensorgraph.registry.schema import resolve
from tensorgraph.values.attrs import COLOCATION, Attrs

_LOCATION = "loc:@"


def read_graph(data: bytes, folder: Path | None) -> Graph:
    """The graph that a document holds. Large weights are looked for in `folder`."""
    document = parse(data)
    _check_kind(document)
    reader = PlainReader(WeightsReader(folder))
    groups = _function_groups(document)
    nodes, edges = _nodes_and_edges(document)
    bodies: dict[int | None, list[Node]] = {number: [] for number in (None, *sorted(groups))}
    for node in sorted(nodes, key=lambda node: (node.number is None, node.number, node.name)):
        if node.function not in bodies:
            raise node.element.error(
                f"{node.name!r} belongs to a function whose group is gone, and the function's "
                "signature with it. Keep the group, or delete it with all its nodes."
            )
        bodies[node.function].append(node)
    for body in bodies.values():
        _check_names(body)

    resolver = InputResolver({node.number for node in nodes}, cache(partial(_output_names, reader)))
    messages: dict[int | None, list[bytes]] = {}
    drawn: dict[int | None, list[int]] = {}
    for number, body in bodies.items():
        names = _current_names(body)
        for node in body:
            node.plain["inputs"] = resolver.inputs(node, edges[node])
            _follow_colocations(node, names)
        ops = [node for node in body if node.kind == keys.OP]
        messages[number] = [_encode(node, reader) for node in ops]
        drawn[number] = [index for index, node in enumerate(ops) if node.number is None]
    functions = []
    to_complete: dict[str | None, list[int]] = {None: drawn[None]}
    for number, (group, header) in sorted(groups.items()):
        with _errors_at(group, "a function"):
            header = _edited_header(group, header, bodies[number])
            functions.append(reader.function(header, messages[number]))
        to_complete.setdefault(str(header.get("name", "")), drawn[number])
    with _errors_at(document.graph, "the graph"):
        header = document.graph.mapping(keys.HEADER, "the graph")
        result = reader.graph(header, messages[None], functions)

    graph = decode_graph(result)
    complete_nodes(graph, to_complete)
    _notify(
        resolver.ordered,
        f"take their inputs in the file's order, as their edges have no {keys.INPUT!r} property",
    )
    _notify(resolver.dangling, "still name a deleted node as an input")
    _notify(resolver.shortened, "lost an input, as its edge was deleted")
    _notify(
        [node.name for node in nodes if node.is_relabelled],
        "have an edited label, which changes nothing; edit the 'name' or 'op' property instead",
    )
    return graph


def _notify(names: list[str], what: str) -> None:
    if names:
        warnings.warn(f"These nodes {what}: {listed(dict.fromkeys(names))}.", Notice, stacklevel=2)


@contextmanager
def _errors_at(element: Element, owner: str) -> Iterator[None]:
    try:
        yield
    except PlainError as error:
        raise element.error(f"In the properties of {owner}: {error}") from None


def _check_kind(document: Document) -> None:
    properties = document.graph.properties
    version = properties.get(keys.FORMAT)
    if version is None and any(keys.NODE in node.properties for node in document.nodes):
        raise FormatError(
            f"This GraphML file has tensorgraph's nodes, but lacks the property {keys.FORMAT!r} "
            "of the graph, as when nodes are pasted into a new document. Edit the saved file."
        )
    if version is None:
        raise FormatError(
            "This GraphML file was not saved by tensorgraph, so it holds no TensorFlow graph. "
            "Load the file that it was made from."
        )
    if version != str(keys.VERSION):
        raise FormatError(
            f"This GraphML file has format version {version[:20]!r}, and this release reads up "
            f"to version {keys.VERSION}. Upgrade tensorgraph."
        )
    if keys.HEADER not in properties:
        raise FormatError(
            "This GraphML file is a view made by `draw`, which leaves out attrs and weights. "
            "For one that loads again, use `tensorgraph convert` or `tg.save`."
        )


def _function_groups(document: Document) -> dict[int, tuple[Element, dict[str, Plain]]]:
    groups: dict[int, tuple[Element, dict[str, Plain]]] = {}
    for element in document.nodes:
        if keys.FUNCTION in element.properties:
            header = element.mapping(keys.FUNCTION, "a function")
            number = header.pop("number", None)
            if type(number) is not int:
                raise element.error(f"The property {keys.FUNCTION!r} of this group is damaged.")
            if number in groups:
                raise element.error(
                    f"The function {header.get('name')!r} was pasted. Delete the copy."
                )
            groups[number] = element, header
    return groups


def _nodes_and_edges(document: Document) -> tuple[list[Node], dict[Node, list[Edge]]]:
    """The nodes that are part of the graph, and the edges into each. Others are annotations."""
    elements = {element.attributes.get("id"): element for element in document.nodes}
    if len(elements) < len(document.nodes):
        raise FormatError("Two nodes of this GraphML file have the same id, or none.")
    nodes = {
        element: Node(element)
        for element in document.nodes
        if keys.NODE in element.properties or "op" in element.properties
    }
    edges: dict[Node, list[Edge]] = defaultdict(list)
    for xml in document.edges:
        source, target = (elements.get(xml.attributes.get(end)) for end in ("source", "target"))
        if source is None or target is None:
            raise xml.error("This edge names a node that is not in the file.")
        if source in nodes and target in nodes:
            edges[nodes[target]].append(Edge(xml, nodes[source], nodes[target]))
        elif source in nodes or target in nodes:
            known, other = (source, target) if source in nodes else (target, source)
            raise xml.error(
                f"An edge joins {nodes[known].name!r} to "
                + (
                    "a group. Open the group, and move the edge to a node inside."
                    if other.is_group
                    else "a new node. Give that node its 'name' and 'op' properties, or delete it."
                )
            )
    every = [edge for ending in edges.values() for edge in ending]
    _place_drawn_nodes(every)
    for edge in every:
        if edge.source.function != edge.target.function:
            raise edge.error("crosses the border of a function, which only its arguments can.")
    _notify(
        [
            " ".join(element.labels).strip() or f"line {element.line}"
            for element in document.nodes
            if element not in nodes and not element.is_group
            if element.properties.keys() <= {*keys.TEXT_FIELDS, keys.ATTRS}
        ],
        "have no 'op' property, and are left out",
    )
    return list(nodes.values()), edges


def _place_drawn_nodes(edges: list[Edge]) -> None:
    """Put each drawn node into the function that edges join it to, through other such nodes too."""
    drawn: dict[Node, list[Node]] = defaultdict(list)
    for _, source, target in edges:
        for one, other in (source, target), (target, source):
            if other.number is None:
                drawn[one].append(other)
    pending = [node for node in drawn if node.function is not None]
    while pending:
        node = pending.pop()
        for other in drawn[node]:
            if other.function is None:
                other.function = node.function
                pending.append(other)


def _check_names(body: list[Node]) -> None:
    """Refuse a name that is taken twice, unless the saved graph had it so."""
    names = Counter((node.name, node.kind == keys.RESULT) for node in body)
    copies = Counter((node.number, node.name) for node in body)
    for node in body:
        is_new = node.number is None or node.name != node.saved_name
        if node.number is not None and copies[node.number, node.name] > 1:
            raise node.element.error(
                f"There are two nodes {node.name!r}: one was pasted. Delete the copy, or give it "
                "a 'name' property of its own."
            )
        if is_new and node.kind != keys.OP:
            raise node.element.error(
                f"The {node.kind} {node.saved_name!r} is part of a function's signature, and "
                "cannot be renamed here."
            )
        if is_new and not node.name:
            raise node.element.error("This node has no 'name' property. Give it one.")
        if node.is_op_deleted:
            raise node.element.error(f"The node {node.name!r} has no 'op' property. Give it one.")
        if is_new and names[node.name, False] > 1:
            raise node.element.error(f"The name {node.name!r} is taken. Choose another.")


def _current_names(body: list[Node]) -> dict[str, str]:
    """What each saved name has become. Renaming a pasted copy leaves its original's name alone."""
    names = {node.saved_name: node.name for node in body if node.kind == keys.OP}
    return names | {node.name: node.name for node in body if node.name == node.saved_name}


def _follow_colocations(node: Node, names: dict[str, str]) -> None:
    attrs = node.plain["attrs"]
    if type(attrs.get(COLOCATION)) is list:
        for i, item in enumerate(attrs[COLOCATION]):
            if type(item) is str and item.startswith(_LOCATION):
                name = item.removeprefix(_LOCATION)
                attrs[COLOCATION][i] = _LOCATION + names.get(name, name)


def _encode(node: Node, reader: PlainReader) -> bytes:
    with _errors_at(node.element, repr(node.name)):
        return reader.node_by_hand(node.plain) if node.number is None else reader.node(node.plain)


def _output_names(reader: PlainReader, node: Node) -> list[str] | None:
    """How an input refers to each of a node's outputs, or None if its op is unknown."""
    if node.kind != keys.OP:
        return ["0"] if node.kind == keys.ARGUMENT else []
    schema = find_schema(node.plain["op"])
    if schema and not any(arg.is_list for arg in schema.outputs):  # Whatever attrs it still lacks.
        names = [f"{arg.name}:0" for arg in schema.outputs]
        return list(map(str, range(len(names)))) if node.function is None else names
    resolved = resolve(schema, Attrs(None, b"", _encode(node, reader)))
    if resolved.dtypes is None:
        return None
    return [
        str(index) if node.function is None else f"{arg.name}:{index - span.start}"
        for arg, span in resolved.output_spans()
        for index in span
    ]


def _edited_header(group: Element, header: dict[str, Plain], body: list[Node]) -> dict[str, Plain]:
    """A function's header, with its results where their edges now come from."""
    returns, controls = header.get("returns", {}), header.get("control_returns", {})
    if type(returns) is not dict or type(controls) is not dict:
        raise PlainError("A function's returns must be a mapping.")
    counts = Counter(node.kind for node in body)
    for kind, key in (keys.ARGUMENT, "inputs"), (keys.RESULT, "outputs"):
        if type(declared := header.get(key, [])) is list and len(declared) != counts[kind]:
            raise group.error(
                f"The function {header.get('name')!r} has {len(declared)} {kind}s, but nodes for "
                f"{counts[kind]}. They are part of its signature: undo the deletion."
            )
    for node in body:
        if node.kind == keys.RESULT and node.plain["inputs"] != node.inputs:
            if len(node.plain["inputs"]) != 1:
                raise node.element.error(f"The result {node.name!r} needs exactly one edge.")
            header["returns"] = returns = returns | {node.name: node.plain["inputs"][0]}
    names = _current_names(body)
    for name, target in controls.items():
        controls[name] = names.get(target, target) if type(target) is str else target
    return header
