"""The state of the enclosing `with` blocks, kept separately for each thread and task."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tensorgraph.graph.graph import Graph
    from tensorgraph.graph.operation import Operation


class Context(NamedTuple):
    """What applies to each operation that is built."""

    graph: Graph | None = None
    prefix: str = ""
    device: str = ""
    control_inputs: tuple[Operation, ...] = ()
    colocated_with: tuple[Operation, ...] = ()
    device_functions: tuple[Callable[[Operation], str], ...] = ()
    """Each in turn, the innermost first, replaces the device that an operation has so far."""


current: ContextVar[Context] = ContextVar("tensorgraph_context", default=Context())  # noqa: B039


class Process:
    """Holds the graph that is the default where no block has set one."""

    graph: Graph


class using:
    """A `with` block in another context. It is no generator, as it is entered for most ops."""

    __slots__ = ("_context", "_token")

    def __init__(self, context: Context) -> None:
        self._context = context

    def __enter__(self) -> None:
        self._token = current.set(self._context)

    def __exit__(self, *error: object) -> None:
        current.reset(self._token)


@contextmanager
def using_graph(graph: Graph) -> Iterator[Graph]:
    """Scopes belong to their graph, so entering another one starts without any."""
    outer = current.get()
    is_default = (outer.graph or Process.graph) is graph
    with using(outer._replace(graph=graph) if is_default else Context(graph)):
        yield graph
