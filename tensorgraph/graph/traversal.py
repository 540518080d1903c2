"""Walks over a graph. None recurses, as real graphs are thousands of operations deep."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from tensorgraph.graph.function import Function
from tensorgraph.graph.op_types import MERGES, NEXT_ITERATIONS
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.tensor import Tensor

if TYPE_CHECKING:
    from tensorgraph.graph.graph import Graph

_Item = TypeVar("_Item", bound=Hashable)


def reachable(
    roots: Iterable[_Item], neighbours: Callable[[_Item], Iterable[_Item]]
) -> dict[_Item, None]:
    """The roots and all that `neighbours` leads to, as a set with a repeatable order."""
    found = dict.fromkeys(roots)
    stack = list(found)
    while stack:
        for other in neighbours(stack.pop()):
            if other not in found:
                found[other] = None
                stack.append(other)
    return found


def ancestors(roots: Iterable[Operation], cut: Collection[Tensor] = ()) -> dict[Operation, None]:
    """The roots and all that they need when the tensors in `cut` are fed; missing nodes too."""
    if not cut:
        return reachable(roots, Operation.dependencies)
    fed = set(cut)
    return reachable(roots, lambda op: [*(t._op for t in op._inputs if t not in fed), *op._control])


def descendants(roots: Iterable[Operation]) -> dict[Operation, None]:
    """The roots and all that needs them."""
    return reachable(roots, Operation.users)


def is_back_edge(producer: Operation, consumer: Operation) -> bool:
    """Whether an edge closes a v1 loop, which is the one legal kind of cycle."""
    return producer._type in NEXT_ITERATIONS and consumer._type in MERGES


def is_loop_header(op: Operation) -> bool:
    """Whether this is the `Merge` at which a variable of a v1 loop comes round."""
    return any(is_back_edge(tensor._op, op) for tensor in op._inputs)


def topological_order(ops: Iterable[Operation]) -> list[Operation]:
    """The given operations, each after those that it needs, and otherwise in the given order.

    A loop's back edge does not count, and any other cycle is cut where the search meets it.
    """
    # None: not reached. False: its dependencies are being placed. True: in the order.
    placed: dict[Operation, bool | None] = dict.fromkeys(ops)
    order, stack = [], list(placed)[::-1]
    while stack:
        op = stack[-1]
        if placed[op] is None:
            placed[op] = False
            stack += [
                other
                for other in reversed(op.dependencies())
                if placed.get(other, True) is None and not is_back_edge(other, op)
            ]
        elif not placed[stack.pop()]:
            placed[op] = True
            order.append(op)
    return order


def cycles(ops: Iterable[Operation]) -> list[list[Operation]]:
    """The strongly connected components that have a cycle, v1 loops aside."""
    groups, seen = [], set[Operation]()
    order = topological_order(ops)
    members = set(order)

    def unseen_users(op: Operation) -> list[Operation]:
        users = [user for user in op.users() if user in members and user not in seen]
        return [user for user in users if not is_back_edge(op, user)]

    # Kosaraju's algorithm: in reverse postorder, a walk over reversed edges stays in one component.
    for op in reversed(order):
        if op not in seen:
            group = list(reachable([op], unseen_users))
            seen.update(group)
            if len(group) > 1 or op in op.dependencies():
                groups.append(group)
    return groups


def called_functions(op: Operation) -> list[Function]:
    """The library's functions that `op` names, as its op or in its attrs."""
    library = op._graph._functions
    if not library:
        return []
    names = [op._type, *(function.name for function in op._attrs.functions())]
    return [library[name] for name in dict.fromkeys(names) if name in library]


def needed_functions(ops: Iterable[Operation]) -> list[Function]:
    """The functions that these operations call, directly or not, and their gradient functions."""
    called = [function for op in ops for function in called_functions(op)]
    gradients = called[0]._library.gradients if called else {}

    def needed_by(function: Function) -> list[Function]:
        gradient = function._library.get(gradients.get(function.name, ""))
        inner = [other for op in function.graph for other in called_functions(op)]
        return inner if gradient is None else [*inner, gradient]

    return list(reachable(called, needed_by))


def all_graphs(graph: Graph) -> list[Graph]:
    """The graph, then the body of each of its functions."""
    return [graph, *(function.graph for function in graph.functions.values())]


def all_operations(graph: Graph) -> Iterator[Operation]:
    """Every node that a file of the graph holds: its own, then those of each function."""
    yield from graph
    for function in graph.functions.values():
        yield from function.operations
