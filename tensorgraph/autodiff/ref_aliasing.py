"""Gradients that wait for an update of a ref variable, as a GAN's generator's often do.

In TF1 a read of a ref variable shares its buffer. So such gradients combine the activations from
before the update with the weights from after it.
"""

from __future__ import annotations

from collections.abc import Collection

from tensorgraph.autodiff.variable_writes import Writes
from tensorgraph.builder import create_op
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.context import current
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.traversal import ancestors, reachable
from tensorgraph.variables.variable import handles_acting_as_refs

# Their kernels pass on the buffer of their first input.
_VIEWS = {"ExpandDims", "Identity", "Reshape", "Squeeze"}


def reread_updated(graph: Graph, added: Collection[Operation], effects: Effects) -> bool:
    """Give the gradient ops new reads of what their control inputs write. True if any got one."""
    controls = [op for op in current.get().control_inputs if op in graph]
    handles = handles_acting_as_refs(graph) if controls else set()
    if not handles:
        return False
    writes = Writes(ancestors(controls), effects)
    fresh: dict[Tensor, Tensor] = {}
    for tensor in dict.fromkeys(t for op in added for t in op.inputs if t.op not in added):
        chain = list(reachable([tensor.op], _viewed))
        read = chain[-1]
        if read.type == "ReadVariableOp" and read.inputs[0] in handles and writes.may_follow(read):
            value = read.inputs[0]
            for op in reversed(chain):
                attrs = {key: op.attrs[key] for key in ("dtype", "squeeze_dims") if key in op.attrs}
                value = create_op(op.type, [value, *op.inputs[1:]], attrs).output()
            fresh[tensor] = value
    for op in added:
        if any(tensor in fresh for tensor in op.inputs):
            graph.update(op, inputs=[fresh.get(tensor, tensor) for tensor in op.inputs])
    return bool(fresh)


def _viewed(op: Operation) -> list[Operation]:
    return [tensor.op for tensor in op.inputs[:1] if op.type in _VIEWS]
