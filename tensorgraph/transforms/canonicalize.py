"""Transforms that change how a graph is written down, and not what it computes."""

from __future__ import annotations

from tensorgraph.graph import Graph
from tensorgraph.graph.traversal import all_graphs, all_operations, topological_order
from tensorgraph.registry.schema import with_defaults
from tensorgraph.rewrite.pass_manager import PassManager, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.values.attrs import COLOCATION


@transform
def clear_devices(graph: Subject, *, keep_colocation: bool = True) -> Subject:
    """Leave the placement of every operation to the runtime."""
    manager = PassManager(graph)
    remove_placement(manager.graph, keep_colocation=keep_colocation)
    return manager.finish(graph)


def remove_placement(graph: Graph, *, keep_colocation: bool) -> None:
    """`clear_devices` in place."""
    for op in all_operations(graph):
        if op.device:
            op.graph.set_device(op, "")
        if not keep_colocation and COLOCATION in op.attrs:
            op.graph.set_attr(op, COLOCATION, None)


@transform
def sort_operations(graph: Subject) -> Subject:
    """Put each operation after those that it needs, as some hosts require, and move no other."""
    manager = PassManager(graph)
    for body in all_graphs(manager.graph):
        order = topological_order(body)
        if order != body.get_operations():
            body.reorder(order)
    return manager.finish(graph)


@transform
def strip_default_attrs(graph: Subject) -> Subject:
    """Leave out each attr that has its default value, so that older runtimes take the graph."""
    manager = PassManager(graph)
    for op in all_operations(manager.graph):
        specs = op.schema.attrs if op.schema else {}
        stated = op.attrs.entries.items()
        defaults = [name for name, attr in stated if name in specs and specs[name].default == attr]
        if defaults:
            op.graph.update(op, attrs=op.attrs.updated(dict.fromkeys(defaults)))
    return manager.finish(graph)


@transform
def add_default_attrs(graph: Subject) -> Subject:
    """State each attr that was left to its default, for readers that have no op signatures."""
    manager = PassManager(graph)
    state_default_attrs(manager.graph)
    return manager.finish(graph)


def state_default_attrs(graph: Graph) -> None:
    """`add_default_attrs` in place."""
    for op in all_operations(graph):
        every = with_defaults(op.schema, op.attrs)
        if len(every) > len(op.attrs):
            op.graph.update(op, attrs=op.attrs.updated(every))
