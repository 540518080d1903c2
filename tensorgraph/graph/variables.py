"""The nodes of ref and resource variables: their dtypes, shapes and shared names."""

from __future__ import annotations

from tensorgraph.graph.graph import Graph
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.tensor import Tensor
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DType
from tensorgraph.values.tensor_shape import TensorShape

# As a shared name, this gives a resource storage of its own, freed with its last handle.
ANONYMOUS = b"cd2c89b7-88b7-44c8-ad83-06c2a9158347"
SHARED_READ = "Read/ReadVariableOp"


def variable_ops(graph: Graph) -> list[Operation]:
    """The nodes that are ref or resource variables."""
    return [op for op in graph if op.type in VARIABLE_OPS]


def named_variable(tensor: Tensor) -> Tensor | None:
    """The handle, if `tensor` is one, or is the shared read that stands for its variable."""
    op = tensor.op
    if op.type == "ReadVariableOp" and len(op.inputs) == 1 and not op.control_inputs:
        is_shared = op.name.startswith(f"{op.inputs[0].op.name}/{SHARED_READ}")
        op = op.inputs[0].op if is_shared else op
    return op.output() if op.type == "VarHandleOp" else None


def declared(variable: Operation) -> tuple[DType, TensorShape]:
    """The dtype and shape that a variable's node states."""
    dtype, shape = variable.attrs.get("dtype"), variable.attrs.get("shape")
    # In the oldest op, an empty shape also stands for an unknown one.
    is_known = isinstance(shape, TensorShape) and (variable.type != "Variable" or shape.rank)
    return (
        dtype.base_dtype if isinstance(dtype, DType) else dtypes.unknown,
        shape if is_known else TensorShape(None),
    )


def sharing(op: Operation) -> tuple[bytes, ...]:
    """The container and the name under which nodes share a variable or table; or nothing."""
    names = op.attrs.get("container", b""), op.attrs.get("shared_name")
    is_shared = all(type(name) is bytes for name in names) and names[1] not in (b"", ANONYMOUS)
    return names if is_shared else ()
