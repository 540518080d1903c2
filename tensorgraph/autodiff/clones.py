"""Copying single operations to where ops are now being built."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.scopes import graph_of
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.context import current
from tensorgraph.values.attrs import COLOCATION, Attrs


def copy_op(
    op: Operation,
    inputs: Sequence[Tensor],
    attrs: Attrs,
    control_inputs: Iterable[Operation] = (),
) -> Operation:
    """An op like `op` in the current graph and scope, which keeps a rank that only `op` knew."""
    graph, context = graph_of(()), current.get()
    twin = graph.add(
        op.type,
        [convert_to_tensor(tensor) for tensor in inputs],
        attrs.updated({COLOCATION: None}) if attrs.colocations else attrs,
        name=graph.unique_name(context.prefix + op.name.removeprefix(context.prefix)),
        device=op.device or context.device,
        control_inputs=control_inputs,
    )
    for tensor in op.outputs:
        copy = twin.output(tensor.value_index)
        if copy.shape.rank is None and tensor.shape.rank is not None:
            copy.set_shape(tensor.shape)
    return twin


def is_loop_switch(op: Operation) -> bool:
    """Whether this is the `Switch` by which a variable of a v1 loop goes on or leaves."""
    return op.type.endswith("Switch") and op.inputs[-1].op.type == "LoopCond"


def pivots(op: Operation) -> list[Operation]:
    """The control inputs that tie an op to one side of a v1 branch. A copy needs no others."""
    return [
        pivot
        for pivot in op.control_inputs
        if pivot.type == "Identity"
        and any(t.op.type == "Switch" and not is_loop_switch(t.op) for t in pivot.inputs)
    ]
