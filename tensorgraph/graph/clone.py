"""Copying a graph. Attrs and weights are immutable, so both graphs share them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.tensor import Tensor

if TYPE_CHECKING:
    from tensorgraph.graph.graph import Graph


def copy_into(twin: Graph, graph: Graph) -> Graph:
    """Fill the empty graph `twin` with all that `graph` has."""
    with collector_paused():
        twins = {
            op: Operation(twin, op._name, op._type, op._attrs, op._device, op._source)
            for op in (*graph._ops, *graph._missing.values())
        }
        for op, new in twins.items():
            new._inputs = tuple([twins[t._op].output(t._index) for t in op._inputs])
            new._control = tuple([twins[other] for other in op._control])
    twin._ops = dict.fromkeys(twins[op] for op in graph._ops)
    twin._by_name = {name: twins[op] for name, op in graph._by_name.items()}
    twin._missing = {name: twins[op] for name, op in graph._missing.items()}
    twin._name_counts = dict(graph._name_counts)
    twin._functions = graph._functions._copy(twin)
    twin._inference.declared = {
        twins[op]: dict(known) for op, known in graph._inference.declared.items() if op in twins
    }
    copies: dict[int, Any] = {}
    for key in graph._collections:
        for item in graph.get_collection(key):
            if id(item) not in copies:
                copies[id(item)] = _rebound(item, twins.__getitem__)
            twin.add_to_collection(key, copies[id(item)])
    twin._header, twin._producer, twin._source = graph._header, graph._producer, graph._source
    twin.seed = graph.seed
    return twin


def _rebound(item: Any, twin_of: Callable[[Operation], Operation]) -> Any:
    """A collection's item for a copy of the graph. Variables have a `_rebound` of their own."""
    try:
        if isinstance(item, Tensor):
            return twin_of(item._op).output(item._index)
        if isinstance(item, Operation):
            return twin_of(item)
        return item._rebound(twin_of) if hasattr(item, "_rebound") else item
    except KeyError:
        return item
