"""Reading and assigning a variable's node, whether it is a ref or a resource variable."""

from __future__ import annotations

from tensorgraph.builder.op_builder import build, build_op
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.variables import declared


def build_read(variable: Operation) -> Tensor:
    """A new tensor with the variable's value."""
    if variable.type != "VarHandleOp":
        return build("Identity", variable.output())
    return build("ReadVariableOp", variable.output(), dtype=declared(variable)[0])


def build_assignment(variable: Operation, value: Tensor, *, keeps_shape: bool) -> Operation:
    """A new assignment. Only a ref variable's kernel can check that the shape is kept."""
    if variable.type == "VarHandleOp":
        return build_op("AssignVariableOp", variable.output(), value)
    return build_op("Assign", variable.output(), value, validate_shape=keeps_shape)
