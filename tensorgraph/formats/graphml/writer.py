"""Saving a graph as a drawing whose properties hold all that is needed to load it again."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping

from tensorgraph.drawing.figure import Figure
from tensorgraph.drawing.folders import nest
from tensorgraph.drawing.overlays import Overlay
from tensorgraph.drawing.overview import Overview
from tensorgraph.drawing.scope_roles import RoleIndex
from tensorgraph.drawing.scope_tree import Scope, whole_tree
from tensorgraph.drawing.yed import to_graphml
from tensorgraph.errors import LimitError
from tensorgraph.formats import limits
from tensorgraph.formats.graphml import keys
from tensorgraph.formats.plain import Plain, PlainWriter
from tensorgraph.formats.weights import WeightsWriter
from tensorgraph.graph import Function, Graph, Operation, encode_graph
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.serde.node_def import body_tensors
from tensorgraph.layout import lay_out
from tensorgraph.layout.text import printable
from tensorgraph.proto import wire

_MOST_SHOWN = 140  # Boxes and groups; the legend adds up to ten.
_ENCODER = json.JSONEncoder(check_circular=False)


def saved_document(graph: Graph, weights: WeightsWriter | None, open_groups: bool) -> Iterator[str]:
    """The pieces of the document. `weights` is complete when this returns."""
    writer = PlainWriter(weights)
    with collector_paused():
        header, nodes, sources = writer.graph(wire.merged(encode_graph(graph)))
        plain = dict(zip(graph, map(writer.node, nodes)))
        functions: dict[Function, dict[str, Plain]] = {}
        for source in sources:
            function_header, nodes = writer.function(source)
            function = graph.functions[function_header.get("name", "")]
            if function in functions:  # A second function of that name, which no call can reach.
                function = Function(graph.functions, source)
            functions[function] = {"number": len(functions), **function_header}
            plain |= _signature_nodes(function, function_header)
            plain |= zip(function.operations, map(writer.node, nodes))

        figure = _figure(whole_tree(graph, functions), open_groups)
        numbers = {op: number for number, op in enumerate(plain)}
        encoded: dict[int, str] = {}
        for op, node in plain.items():
            if op.graph.function:
                node["function"] = functions[op.graph.function]["number"]
            # Nodes with equal attrs share one value, which is encoded once.
            if (attrs := node.get("attrs")) and id(attrs) not in encoded:
                encoded[id(attrs)] = _json(attrs)
            _attach(figure, op, node, encoded.get(id(attrs)), numbers)
        for scope, group in figure.items.items():
            if scope.function:
                group.properties[keys.FUNCTION] = _json(functions[scope.function])
        for level in figure.scene.levels():
            for edge in level.edges:
                edge.members = [each for each in edge.members if keys.EDGE in each.properties]
            level.edges = [e for e in level.edges if e.members or keys.EDGE in e.properties]
        lay_out(figure.scene)
    return to_graphml(figure.scene, {keys.FORMAT: str(keys.VERSION), keys.HEADER: _json(header)})


def _figure(root: Scope, open_groups: bool) -> Figure:
    """Every operation and every input; of a large graph, in the closed folders of an overview."""
    roles = RoleIndex()
    if not open_groups and root.size + len(root.walk()) - 1 > _MOST_SHOWN:
        ops = root.operations()
        Overview(root, roles, Overlay()).apply()
        nest(root, roles, ops, _MOST_SHOWN)
    # Attrs are edited in one property, and copies of them would not be read back.
    return Figure(root, roles, nested=True, with_attrs=False)


def _json(value: Plain) -> str:
    """One line of ASCII, with no run of spaces for an XML tool to shrink."""
    text = _ENCODER.encode(value).replace("  ", " \\u0020").replace("\x7f", "\\u007f")
    if len(text) >= limits.MAX_XML_TEXT_BYTES:
        raise LimitError(
            f"A GraphML property would take {len(text):,} bytes, and one of over 1 GB cannot be "
            "read back. Save to a file without inline weights, or in another format."
        )
    return text


def _signature_nodes(
    function: Function, header: dict[str, Plain]
) -> dict[Operation, dict[str, Plain]]:
    returns = header.get("returns", {})
    nodes: dict[Operation, dict[str, Plain]] = {
        tensor.op: {"kind": keys.ARGUMENT, "name": tensor.op.name, "op": tensor.op.type}
        for tensor in function.inputs
    }
    for op, declared in zip(function.exits, header.get("outputs", [])):
        name = declared.get("name", "")
        inputs = [returns[name]] if name in returns else []
        nodes[op] = {"kind": keys.RESULT, "name": name, "op": op.type, "inputs": inputs}
    return nodes


def _attach(
    figure: Figure,
    op: Operation,
    node: dict[str, Plain],
    attrs: str | None,
    numbers: Mapping[Operation, int],
) -> None:
    box = figure.boxes[op]
    record = {"number": numbers[op], **node}
    record.pop("attrs", None)
    if node.get("inputs"):
        record["sources"] = _attach_inputs(figure, op, node["inputs"], numbers)
    record["labels"] = keys.label_digest([box.title, box.caption])
    # The reader takes any difference from the record for an edit, so these are not left to drawing.
    for field in keys.TEXT_FIELDS:
        box.properties[field] = printable(node.get(field, ""))
    if attrs:
        box.properties[keys.ATTRS] = attrs
    box.properties[keys.NODE] = _json(record)


def _attach_inputs(
    figure: Figure, op: Operation, references: list[str], numbers: Mapping[Operation, int]
) -> list[int | None]:
    """Mark the edge of each input, and return the numbers of the nodes that they come from."""
    producers = op.dependencies()
    sources: list[int | None] = []
    position, next_data, next_control = 0, 0, len(op.inputs)
    for slot, reference in enumerate(references):
        is_control = reference.startswith("^")
        # In a function, one input can name a whole list of tensors. The first stands for it.
        is_port = op.graph.function and ":" in reference and not is_control
        count = len(body_tensors(op.graph, reference)) if is_port else 1
        index = next_control if is_control else next_data
        edge = figure.edges.get((op, index)) if count else None
        sources.append(numbers[producers[index]] if edge else None)
        if edge and not is_control:
            edge.properties[keys.INPUT] = str(position)
            edge.properties[keys.OUTPUT] = keys.output_of(reference[len(producers[index].name) :])
        if edge:
            edge.properties[keys.EDGE] = f"{numbers[op]}:{slot}"
        if is_control:
            next_control += 1
        else:
            position, next_data = position + 1, next_data + count
    return sources
