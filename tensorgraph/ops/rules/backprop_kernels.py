"""For gradients that have a kernel of their own, such as `Conv2DBackpropInput`."""

from __future__ import annotations

from tensorgraph.builder import create_op
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.registry import catalog


def build_like(
    op: Operation, op_type: str, /, *inputs: TensorInput, **attrs: object
) -> list[Tensor]:
    """Build an op, copying from `op` the attrs that both have and the inputs do not imply."""
    schema = catalog.get_schema(op_type)
    wanted = [name for name in schema.attrs if name not in schema.inferred]
    shared = {name: op.attrs[name] for name in wanted if name in op.attrs}
    return create_op(op_type, inputs, shared | attrs).outputs
