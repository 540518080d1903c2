"""Guards against the mistakes at which the library aborts the process, and gives no status."""

from __future__ import annotations

from collections.abc import Iterable

from tensorgraph.errors import DTypeError, GraphError, InvalidArgumentError, ShapeError
from tensorgraph.graph import Operation

_OPTIMIZER_STEPS = ("ResourceApply", "ResourceSparseApply")


def refuse_aborts(ops: Iterable[Operation]) -> None:
    """Raise for each such mistake that an operation and its producers show without inference."""
    for op in ops:
        _check_attrs(op)
        if op.type == "Abort":
            raise GraphError(
                f"Will not run {op.name!r}, as an Abort ends the whole process. "
                "Replace it with an Assert."
            )
        if op.type.startswith(_OPTIMIZER_STEPS):
            _check_variables(op)
        elif op.type == "TensorListGetItem" and len(op.inputs) > 1:
            _check_index(op)


def _check_attrs(op: Operation) -> None:
    """oneDNN's layout pass asserts what the library otherwise checks only later."""
    resolved = op.resolved
    if resolved.schema is None or op.type in op.graph.functions:
        return
    fault = resolved.attr_fault
    if not fault and (lacking := resolved.schema.inferred - resolved.values.keys()):
        fault = f"it lacks the attr {min(lacking)!r}"
    if fault:
        raise InvalidArgumentError(
            f"Cannot run {op.type} {op.name!r}: {fault}. `tensorgraph check` lists all faults."
        )


def _check_variables(op: Operation) -> None:
    computed = op.attrs.get("T")
    for variable in (tensor.op for tensor in op.inputs if tensor.op.type == "VarHandleOp"):
        if (held := variable.attrs.get("dtype")) is not computed:
            raise DTypeError(
                f"Cannot run {op.name!r}: it updates a variable of {held} with values of "
                f"{computed}. Convert those with `tg.cast`."
            )


def _check_index(op: Operation) -> None:
    index = op.inputs[1]
    if index.op.type == "Const" and any(size != 1 for size in index.shape.dims or ()):
        raise ShapeError(
            f"Cannot run {op.name!r}: it takes one index, but is given {index!r}. "
            "TensorListGather takes several."
        )
