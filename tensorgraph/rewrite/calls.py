"""The calls and functions that a transform must take care with."""

from __future__ import annotations

from tensorgraph.graph import Function, Graph, Operation
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.traversal import ancestors, needed_functions


def call_kind(op: Operation) -> str:
    """The op's type, with `StatelessIf` read as `If`, and so on."""
    return op.type.removeprefix("Stateless").removeprefix("Stateful")


def differentiated_functions(graph: Graph) -> set[Function]:
    """Those whose gradient a run derives, which an edit could change though no result does."""
    bodies = [graph, *(function.graph for function in needed_functions(graph))]
    return set(needed_functions(op for b in bodies for op in b if op.type == "SymbolicGradient"))


def unordered_writes(function: Function, effects: Effects) -> list[Operation]:
    """The writes that no output or control output of the function depends on.

    TensorFlow runs them where it calls the function, and drops them where it inlines it.
    """
    needed = ancestors(function.exits)
    return [op for op in function.operations if op not in needed and effects.must_run(op)]
