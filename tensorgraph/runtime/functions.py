"""Copies of functions under new names, as the library never lets a name change its meaning."""

from __future__ import annotations

from collections.abc import Sequence

from tensorgraph.graph import Function, Graph
from tensorgraph.graph.call_graph import redirect_calls


def add_twins(graph: Graph, functions: Sequence[Function], suffix: str) -> dict[str, str]:
    """Add copies that call each other to the graph's library. Returns their names by the old."""
    names = {function.name: function.name + suffix for function in functions}
    for function in functions:
        graph.functions.add(function.copy(names[function.name], library=graph.functions))
    for name in names.values():
        for op in graph.functions[name].operations:
            redirect_calls(op, names)
    return names
