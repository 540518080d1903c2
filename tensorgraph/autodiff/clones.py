"""Cloning forward operations into the graph and scopes in which a gradient is being built."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.scopes import graph_of
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.clone import CloneMap, clone
from tensorgraph.graph.context import current
from tensorgraph.values.attrs import Attrs


def clone_here(
    ops: Collection[Operation],
    inputs: Mapping[Tensor, Tensor],
    attrs: Callable[[Operation], Attrs] | None = None,
    cloned_pivots: Mapping[Operation, list[Operation]] | None = None,
) -> CloneMap:
    """Clone `ops`, given in topological order, onto other inputs and without control inputs.

    Only a pivot is kept, if it is among `ops` or `cloned_pivots`. So is a rank that was known.
    """
    graph, (_, prefix, device, *_) = graph_of(()), current.get()
    kept = {pivot for op in ops for pivot in pivots(op)}.intersection(ops)
    clones = CloneMap({old: convert_to_tensor(new) for old, new in inputs.items()})
    clones.controls = {other: [] for op in ops for other in op.control_inputs if other not in kept}
    clones.controls.update(cloned_pivots or {})

    def name(op: Operation) -> str:
        return graph.unique_name(prefix + op.name.removeprefix(prefix))

    for op, new in clone(ops, graph, clones, name=name, attrs=attrs).ops.items():
        if device and not op.device:
            graph.set_device(new, device)
        for tensor in op.outputs:
            if clones[tensor].shape.rank is None and tensor.shape.rank is not None:
                clones[tensor].set_shape(tensor.shape)
    return clones


def is_loop_switch(op: Operation) -> bool:
    """Whether this is the `Switch` by which a variable of a v1 loop continues or exits."""
    return op.type.endswith("Switch") and op.inputs[-1].op.type == "LoopCond"


def pivots(op: Operation) -> list[Operation]:
    """The control inputs that tie an op to one side of a v1 branch. A clone needs no others."""
    return [
        pivot
        for pivot in op.control_inputs
        if pivot.type == "Identity"
        and any(t.op.type == "Switch" and not is_loop_switch(t.op) for t in pivot.inputs)
    ]
