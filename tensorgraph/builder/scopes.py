"""The default graph, and the `with` blocks that name, place and order operations."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from tensorgraph.errors import DTypeError, GraphError
from tensorgraph.graph.context import Context, Process, current, using
from tensorgraph.graph.devices import merge_devices
from tensorgraph.graph.graph import Graph
from tensorgraph.graph.hooks import hooks
from tensorgraph.graph.names import check_name
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.tensor import TensorLike

Process.graph = Graph()
_IN_A_GRAPH, _LISTS = (TensorLike, Operation), (list, tuple)


def get_default_graph() -> Graph:
    """The graph of the innermost `as_default` block, or else the process's own."""
    return current.get().graph or Process.graph


def reset_default_graph() -> None:
    """Replace the process's own graph with an empty one."""
    if current.get().graph is not None:
        raise GraphError("Cannot reset the default graph inside a `with` block that has set one.")
    Process.graph = Graph()


def disable_eager_execution() -> None:
    """Accepted for ported programs, which have nothing to switch off: ops always go to a graph."""


disable_v2_behavior = disable_eager_execution


def graph_of(values: Iterable[object]) -> Graph:
    """Where an op with these inputs goes: the function being built, their graph, or the default."""
    default = current.get().graph or Process.graph
    if default._function is not None and default._function.capture is not None:
        return default
    graph = _first_graph(values) or default
    if graph is not default and graph._function is not None and graph._function.is_finished_block:
        return default  # Which refuses the tensor, as it has leaked.
    return graph


def _first_graph(values: Iterable[object]) -> Graph | None:
    for value in values:
        if isinstance(value, _IN_A_GRAPH):
            return value.graph
        if isinstance(value, _LISTS) and (graph := _first_graph(value)):
            return graph
    return None


@contextmanager
def name_scope(
    name: str | None, default_name: str | None = None, values: Iterable[object] | None = None
) -> Iterator[str]:
    """Prefix the names of the operations built in the block, and give the prefix, as in `dense/`.

    A name that is taken gets a number. One that ends in `/` is entered as it is, and None or an
    empty one returns to the top. With `values`, their graph becomes the default.
    """
    context = _named(default_name if name is None else name, graph_of(values or ()))
    with using(context):
        yield context.prefix


def _named(name: str | None, graph: Graph) -> Context:
    outer = current.get()
    if name and not (isinstance(name, str) and name.endswith("/")):
        check_name(f"{outer.prefix}{name}" if isinstance(name, str) else name)
        name = graph.unique_name(outer.prefix + name) + "/"
    return Context(graph, name or "", *outer[2:])


@contextmanager
def op_scope(name: str | None, default_name: str, *values: object) -> Iterator[str]:
    """For a function that builds several ops: a name scope that leaves nothing if it fails.

    The op that is given the scope as its name is named after the function.
    """
    graph = graph_of(values)
    context = _named(name or default_name, graph)
    with using(context), graph.transaction():
        yield context.prefix


@contextmanager
def device(device_name: str | Callable[[Operation], str | None] | None) -> Iterator[None]:
    """Place the operations built in the block. Parts left out come from the enclosing block.

    A function is given each operation, with the device of the inner blocks, and returns its device.
    """
    outer = current.get()
    if device_name is None:
        inner = outer._replace(device="", device_functions=())
    elif callable(device_name):
        functions = (lambda op: merge_devices(outer.device, device_name(op) or ""),)
        inner = outer._replace(device="", device_functions=functions + outer.device_functions)
    else:
        inner = outer._replace(device=merge_devices(outer.device, device_name))
    with using(inner):
        yield


def as_operation(value: object) -> Operation:
    """An operation, or the one that produces a tensor or makes a variable."""
    op = getattr(value, "op", value)
    if not isinstance(op, Operation):
        raise DTypeError(f"Expected an operation or a tensor, but got {value!r}.")
    return op


@contextmanager
def control_dependencies(control_inputs: Iterable[Operation | TensorLike] | None) -> Iterator[None]:
    """Give the operations built in the block these control inputs. None clears enclosing ones."""
    outer = current.get()
    if isinstance(control_inputs, TensorLike | Operation):
        raise DTypeError("`control_dependencies` takes a list: put the operation in brackets.")
    added = map(as_operation, control_inputs or ())
    ops = () if control_inputs is None else tuple(dict.fromkeys([*outer.control_inputs, *added]))
    with using(outer._replace(control_inputs=ops)):
        yield


@contextmanager
def colocate_with(
    op: Operation | TensorLike | None, ignore_existing: bool = False
) -> Iterator[None]:
    """Put the operations built in the block on the device of `op`, wherever that will be."""
    outer = current.get()
    ops = () if ignore_existing else outer.colocated_with
    if op is not None or not ignore_existing:
        ops += (as_operation(op),)
    if ops:
        outer = outer._replace(device=ops[-1].device, device_functions=())
    with using(outer._replace(colocated_with=ops)):
        yield


hooks.scopes = {
    "name_scope": name_scope,
    "device": device,
    "control_dependencies": control_dependencies,
    "colocate_with": colocate_with,
}
