"""Finding an operation or a tensor by its exact name. `name_search` takes short ones.

A name is `op`, `op:1` or `^op`. A tensor, an operation or a variable is looked up by its name, so
one of another graph finds its counterpart, as in a copy.
"""

from __future__ import annotations

import reprlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from tensorgraph.errors import DTypeError
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.serde.node_def import split_index
from tensorgraph.graph.tensor import Tensor, TensorLike

if TYPE_CHECKING:
    from tensorgraph.graph.graph import Graph

Named: TypeAlias = str | Operation | TensorLike
Names: TypeAlias = Named | Iterable[Named]
_Item = TypeVar("_Item")


class ExactName(str):
    """A name that has been resolved. Once its node is gone, it never stands for another one."""

    __slots__ = ()


def name_of(item: Named) -> str:
    """The name of a tensor, an operation or a variable, or a name without its `^`."""
    name = getattr(item, "name", item)
    if not isinstance(name, str):
        raise DTypeError(
            f"Expected a tensor, an operation or a name, but got {reprlib.repr(item)}."
        )
    return name[1:] if name.startswith("^") else name


def one_or_many(items: _Item | Iterable[_Item]) -> list[_Item]:
    """A list, where one item may be given in place of several."""
    if isinstance(items, Iterable) and not isinstance(items, str | bytes | TensorLike):
        return list(items)
    return [items]


def names_of(items: Names) -> list[str]:
    """The names of one item or several."""
    each: list[Named] = one_or_many(items)
    return [name_of(item) for item in each]


def has_name(graph: Graph, item: Named) -> bool:
    """Whether the graph has the operation that this names."""
    name = name_of(item)
    return name in graph or split_index(name)[0] in graph


def find_op(graph: Graph, item: Named) -> Operation:
    """The named operation, or the producer of the named tensor."""
    name = name_of(item)
    return graph[name] if name in graph else graph.get_tensor_by_name(name).op


def find_ops(graph: Graph, items: Names) -> list[Operation]:
    """`find_op` for one item or several."""
    return [find_op(graph, name) for name in names_of(items)]


def find_tensor(graph: Graph, item: Named) -> Tensor:
    """The named tensor. An operation stands for its first output, and a variable for its value."""
    if isinstance(item, TensorLike):
        item = item.as_fetch()
    return graph.get_tensor_by_name(name_of(item))


def find_element(graph: Graph, item: Named) -> Tensor | Operation:
    """As `find_tensor`, but an operation with no outputs stands for itself."""
    name = name_of(item)
    is_target = name in graph and graph[name].resolved.dtypes == ()
    return graph[name] if is_target else find_tensor(graph, item)
