"""Transforms that change how a graph is written down, and not what it computes."""

from __future__ import annotations

from tensorgraph.graph import Graph
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.traversal import all_graphs, all_operations, topological_order
from tensorgraph.registry.schema import with_defaults
from tensorgraph.rewrite.edits import copy_of
from tensorgraph.values.attrs import COLOCATION


@collector_paused()
def clear_devices(graph: Graph, *, keep_colocation: bool = True) -> Graph:
    """Leave the placement of every operation to the runtime."""
    graph = copy_of(graph)
    unplace(graph, keep_colocation=keep_colocation)
    return graph


def unplace(graph: Graph, *, keep_colocation: bool) -> None:
    """`clear_devices` in place."""
    for op in all_operations(graph):
        if op.device:
            op.graph.set_device(op, "")
        if not keep_colocation and COLOCATION in op.attrs:
            op.graph.set_attr(op, COLOCATION, None)


@collector_paused()
def sort_operations(graph: Graph) -> Graph:
    """Put each operation after those that it needs, as some hosts require, and move no other."""
    graph = copy_of(graph)
    for body in all_graphs(graph):
        order = topological_order(body)
        if order != body.get_operations():
            body.reorder(order)
    return graph


@collector_paused()
def strip_default_attrs(graph: Graph) -> Graph:
    """Leave out each attr that has its default value, so that older runtimes take the graph."""
    graph = copy_of(graph)
    for op in all_operations(graph):
        specs = op.schema.attrs if op.schema else {}
        stated = op.attrs.entries.items()
        defaults = [name for name, attr in stated if name in specs and specs[name].default == attr]
        if defaults:
            op.graph.update(op, attrs=op.attrs.updated(dict.fromkeys(defaults)))
    return graph


@collector_paused()
def add_default_attrs(graph: Graph) -> Graph:
    """State each attr that was left to its default, for readers that have no op signatures."""
    graph = copy_of(graph)
    for op in all_operations(graph):
        every = with_defaults(op.schema, op.attrs)
        if len(every) > len(op.attrs):
            op.graph.update(op, attrs=op.attrs.updated(every))
    return graph
