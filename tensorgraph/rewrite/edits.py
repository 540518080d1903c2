"""What the transforms share: finding what is named, pruning, and copying operations."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeAlias

from tensorgraph.errors import DTypeError
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.graph import as_graph
from tensorgraph.graph.traversal import ancestors, needed_functions
from tensorgraph.values.attrs import Attr, Attrs
from tensorgraph.values.tensor_shape import ShapeLike
from tensorgraph.values.tensors import TensorValue

Named: TypeAlias = str | Tensor | Operation
Names: TypeAlias = Named | Iterable[Named]
Inputs: TypeAlias = Names | Mapping[Any, ShapeLike]
Report: TypeAlias = Callable[[str], object] | None


def copy_of(graph: Graph) -> Graph:
    """A copy for a transform to edit."""
    return as_graph(graph).copy()


def name_of(item: Named) -> str:
    """The name by which a copy of its graph knows a tensor, an operation or a variable."""
    name = getattr(item, "name", item)
    if not isinstance(name, str):
        raise DTypeError(f"Expected a tensor, an operation or a name, but got {item!r}.")
    return name.removeprefix("^")


def names_of(items: Names) -> list[str]:
    """One name or several as a list."""
    is_one = hasattr(items, "name") or isinstance(items, str) or not isinstance(items, Iterable)
    several: Any = [items] if is_one else items
    return [name_of(item) for item in several]


def find_ops(graph: Graph, items: Names) -> list[Operation]:
    """The operations that are named, or that produce the named tensors."""
    return [graph[n] if n in graph else graph.get_tensor_by_name(n).op for n in names_of(items)]


def free_name(graph: Graph, name: str) -> str:
    """`name`, with a number if an operation has it."""
    return graph.unique_name(name) if name in graph else name


def fresh_name(name: bytes, taken: set[bytes]) -> bytes:
    """Reserve a name for a v1 loop or a shared resource."""
    unique, number = name, len(taken)
    while unique in taken:
        unique, number = b"%s_%d" % (name, number), number + 1
    taken.add(unique)
    return unique


def prune(graph: Graph, roots: Iterable[Operation] = ()) -> None:
    """Remove what neither `roots` nor a function's signature needs."""
    if graph.function is not None:
        roots = [*roots, *graph.function.exits, *(t.op for t in graph.function.inputs)]
    needed = ancestors(roots)
    if unused := [op for op in graph if op not in needed]:
        graph.remove(unused)


def prune_functions(graph: Graph) -> None:
    """Remove the functions that the graph does not call, directly or not."""
    needed = {function.name for function in needed_functions(graph)}
    remove_functions(graph, {name for name in graph.functions if name not in needed})


def remove_functions(graph: Graph, names: Collection[str]) -> None:
    """Remove several functions, and the records that pair them with gradients."""
    library = graph.functions
    # Otherwise each removal would go through all the pairs.
    if gradients := library.gradients if names else {}:
        library.set_gradients({})
    for name in names:
        library.remove(name)
    if gradients:
        library.set_gradients(
            {f: g for f, g in gradients.items() if f not in names and g not in names}
        )


def replace(
    op: Operation,
    op_type: str,
    inputs: Iterable[Tensor],
    attrs: Mapping[str, Any],
    control_inputs: Iterable[Operation] | None = None,
) -> None:
    """Make `op` another kind of node, with its name, device, colocation and users."""
    typed = Attrs.of(attrs)
    if op.attrs.colocations:
        typed = typed.with_colocations(op.attrs.colocations)
    op.graph.update(op, type=op_type, inputs=inputs, attrs=typed, control_inputs=control_inputs)


def forward(
    op: Operation, tensors: list[Tensor], control_inputs: Iterable[Operation] | None = None
) -> None:
    """Make `op` hand on these tensors as its outputs, so that their names still mean something."""
    declared = op.resolved.dtypes or ()
    types = [*declared[: len(tensors)], *(t.dtype for t in tensors[len(declared) :])]
    types = [t.dtype if known.name == "unknown" else known for known, t in zip(types, tensors)]
    if len(tensors) == 1:
        replace(op, "Identity", tensors, {"T": types[0]}, control_inputs)
    elif tensors:
        replace(op, "IdentityN", tensors, {"T": types}, control_inputs)
    else:
        replace(op, "NoOp", [], {}, control_inputs)


def constant_attrs(value: TensorValue) -> Attrs:
    """The attrs of a `Const`."""
    return Attrs({"dtype": Attr("type", value.dtype), "value": Attr("tensor", value)})


def add_constant(graph: Graph, value: Any, name: str, waits: Iterable[Operation] = ()) -> Tensor:
    """A new `Const`, which takes over an array."""
    held = value if isinstance(value, TensorValue) else TensorValue.of(value, copy=False)
    name = free_name(graph, name)
    return graph.add("Const", attrs=constant_attrs(held), name=name, control_inputs=waits).output()


def add_identity(tensor: Tensor, name: str, control_inputs: Iterable[Operation] = ()) -> Operation:
    """A new `Identity` of a tensor."""
    graph, attrs = tensor.graph, {"T": tensor.dtype}
    name = free_name(graph, name)
    return graph.add("Identity", [tensor], attrs, name=name, control_inputs=control_inputs)


def copy_operations(
    ops: Iterable[Operation],
    target: Graph,
    names: Mapping[str, str],
    tensors: Mapping[Tensor, Tensor],
    controls: Mapping[Operation, list[Operation]],
    attrs_of: Callable[[Operation], Attrs],
) -> dict[Operation, Operation]:
    """Add twins of `ops` to `target` under new `names`, which colocation follows.

    The twins take `tensors` and wait for `controls` in place of the keys of those mappings.
    """
    twins = {}
    for op in ops:
        attrs = attrs_of(op)
        if attrs.colocations:
            attrs = attrs.with_colocations(names[n] for n in attrs.colocations if n in names)
        twins[op] = target.add(op.type, attrs=attrs, name=names[op.name], device=op.device)
    for op, twin in twins.items():
        if op.dependencies():
            inputs = [twin_of(tensor, twins, tensors) for tensor in op.inputs]
            waits = [
                new
                for old in op.control_inputs
                for new in (controls[old] if old in controls else [twins[old]])
            ]
            target.update(twin, inputs=inputs, control_inputs=waits)
    return twins


def twin_of(
    tensor: Tensor, twins: Mapping[Operation, Operation], tensors: Mapping[Tensor, Tensor]
) -> Tensor:
    """What stands for a tensor after `copy_operations`."""
    return tensors[tensor] if tensor in tensors else twins[tensor.op].output(tensor.value_index)
