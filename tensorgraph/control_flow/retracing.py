"""Calling the Python function of a body again, without making its variables twice."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from tensorgraph.builder.scopes import get_default_graph
from tensorgraph.control_flow.tracing import CallSite
from tensorgraph.graph import Operation
from tensorgraph.graph.traversal import reachable
from tensorgraph.variables.variable import Variable
from tensorgraph.variables.variable_scope import _store, get_variable_scope


def scope_name_rewinder() -> Callable[[], None]:
    """A function that frees the scope names taken from now on, such as an unnamed layer's."""
    store = _store(get_default_graph())
    names = store.opened[get_variable_scope().name]
    before = set(names)

    def rewind() -> None:
        for name in names - before:
            store.release(name)

    return rewind


def drop_replaced(earlier: Sequence[Variable], later: Sequence[Variable], site: CallSite) -> None:
    """Remove the variables of an earlier call, if the later call has made others in their place.

    They cannot be removed sooner: a layer that makes its weights on first use keeps using those.
    """
    unused = [v for v in earlier if v.op in v.graph and v.handle not in site.captured]
    if not unused or len(unused) != sum(variable.op in variable.graph for variable in later):
        return
    removed = {op for variable in unused for op in _nodes(variable)}
    users = [user for op in removed for user in op.users()]
    if removed.issuperset(users) and removed.isdisjoint(tensor.op for tensor in site.captured):
        unused[0].graph.remove(removed)


def _nodes(variable: Variable) -> Iterable[Operation]:
    """Its handle, and the ops connected to it in its scope: initializer, read and regularizer."""
    scope = f"{variable.op.name}/"

    def neighbours(op: Operation) -> list[Operation]:
        return [
            other for other in (*op.dependencies(), *op.users()) if other.name.startswith(scope)
        ]

    return reachable([variable.op], neighbours)
