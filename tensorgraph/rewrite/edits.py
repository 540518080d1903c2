"""Edits of one node, and pruning. These take no care of control dependence, as `Rewriter` does."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.traversal import ancestors, needed_functions
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import Attr, Attrs
from tensorgraph.values.tensors import TensorValue


def free_name(graph: Graph, name: str) -> str:
    """`name`, with a number if an operation has it."""
    return graph.unique_name(name) if name in graph else name


def reserve_name(name: bytes, taken: set[bytes]) -> bytes:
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


def prune_functions(graph: Graph, preserved: Collection[str] = ()) -> None:
    """Remove the functions that neither the graph nor a preserved one calls, directly or not."""
    inner = [
        op for name in graph.functions if name in preserved for op in graph.functions[name].graph
    ]
    needed = {*preserved, *(function.name for function in needed_functions([*graph, *inner]))}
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


def become(
    op: Operation,
    op_type: str,
    inputs: Iterable[Tensor],
    attrs: Mapping[str, object],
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
    """Make `op` pass on these tensors as its outputs, so that their names still mean something."""
    declared = op.resolved.dtypes or ()
    types = [*declared[: len(tensors)], *(t.dtype for t in tensors[len(declared) :])]
    types = [t.dtype if known is dtypes.unknown else known for known, t in zip(types, tensors)]
    if len(tensors) == 1:
        become(op, "Identity", tensors, {"T": types[0]}, control_inputs)
    elif tensors:
        become(op, "IdentityN", tensors, {"T": types}, control_inputs)
    else:
        become(op, "NoOp", [], {}, control_inputs)


def constant_attrs(value: TensorValue) -> Attrs:
    """The attrs of a `Const`."""
    return Attrs({"dtype": Attr("type", value.dtype), "value": Attr("tensor", value)})


def add_constant(
    graph: Graph, value: object, name: str, control_inputs: Iterable[Operation] = ()
) -> Tensor:
    """A new `Const`, which takes over an array."""
    held = value if isinstance(value, TensorValue) else TensorValue.of(value, copy=False)
    name = free_name(graph, name)
    return graph.add(
        "Const", attrs=constant_attrs(held), name=name, control_inputs=control_inputs
    ).output()


def add_identity(tensor: Tensor, name: str, control_inputs: Iterable[Operation] = ()) -> Operation:
    """A new `Identity` of a tensor."""
    graph, attrs = tensor.graph, {"T": tensor.dtype}
    name = free_name(graph, name)
    return graph.add("Identity", [tensor], attrs, name=name, control_inputs=control_inputs)


def reconnect(op: Operation, inputs: Iterable[Tensor], control_inputs: Iterable[Operation]) -> None:
    """Give `op` these inputs and control inputs, unless it has them."""
    inputs, control_inputs = tuple(inputs), list(dict.fromkeys(control_inputs))
    if inputs != op.inputs or control_inputs != op.control_inputs:
        op.graph.update(op, inputs=inputs, control_inputs=control_inputs)
