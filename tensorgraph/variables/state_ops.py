"""`assign` and the other updates of a `Variable`, a handle or a ref."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from tensorgraph.builder import build
from tensorgraph.builder.scopes import control_dependencies
from tensorgraph.errors import DTypeError
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.graph.hooks import hooks
from tensorgraph.ops.arrays.strided_slices import MASKS
from tensorgraph.values import dtypes
from tensorgraph.variables.variable import Variable, variable_of


def _update(
    op_type: str, ref: object, inputs: Sequence[TensorInput], name: str | None, **attrs: bool | None
) -> Tensor:
    """Build `op_type` for a ref, or else its counterpart for resources, which takes no `attrs`."""
    if isinstance(ref, Tensor) and ref.is_ref:
        return build(op_type, ref, *inputs, name=name, **attrs)
    if isinstance(ref, Tensor) and (handle := _updated_handle(ref.op)) is not None:
        with control_dependencies([ref]):
            return _update(op_type, handle, inputs, name)
    if isinstance(ref, Tensor) and ref.dtype is dtypes.resource:
        ref = variable_of(ref)
    if not isinstance(ref, Variable):
        raise DTypeError(f"Only a variable can be assigned to, but got {ref!r}.")
    resource_op = f"{op_type}VariableOp" if op_type.startswith("Assign") else f"Resource{op_type}"
    result: Tensor = ref._update(resource_op, inputs, name)
    return result


def _updated_handle(op: Operation) -> Tensor | None:
    """The variable, if `op` gives the result of an update, which TF1 lets one update again."""
    read = op.inputs[0].op if op.type == "StopGradient" else op
    is_result = read is not op and read.type == "ReadVariableOp" and read.control_inputs
    return read.inputs[0] if is_result else None


def _assign_to_tensor(tensor: Tensor, value: TensorInput, name: str | None = None) -> Tensor:
    """`Tensor.assign`."""
    if tensor.op.type != "StridedSlice":
        return _update("Assign", tensor, [value], name)
    whole, *bounds = tensor.op.inputs
    masks = {mask: tensor.op.get_attr(mask) for mask in MASKS}
    source = whole.op.inputs[0] if whole.op.type in ("ReadVariableOp", "Identity") else whole
    if source.is_ref:
        return build("StridedSliceAssign", source, *bounds, value, name=name, **masks)
    if source.dtype is not dtypes.resource:
        raise DTypeError(f"Only a part of a variable can be assigned to, but got {tensor!r}.")
    result: Tensor = variable_of(source)._update(
        "ResourceStridedSliceAssign", [*bounds, value], name, True, **masks
    )
    return result


hooks.assign = _assign_to_tensor


def assign(
    ref: TensorLike,
    value: TensorInput,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """A tensor that, when run, sets a variable and gives its new value.

    `validate_shape` is for the ref variables of a loaded graph. A `Variable` keeps to its `shape`.
    """
    if isinstance(ref, Tensor) and ref.op.type == "StridedSlice":
        return ref.assign(value, name)
    return _update(
        "Assign", ref, [value], name, validate_shape=validate_shape, use_locking=use_locking
    )


def assign_add(
    ref: TensorLike, value: TensorInput, use_locking: bool | None = None, name: str | None = None
) -> Tensor:
    """A tensor that, when run, adds to a variable and gives its new value."""
    return _update("AssignAdd", ref, [value], name, use_locking=use_locking)


def assign_sub(
    ref: TensorLike, value: TensorInput, use_locking: bool | None = None, name: str | None = None
) -> Tensor:
    """A tensor that, when run, subtracts from a variable and gives its new value."""
    return _update("AssignSub", ref, [value], name, use_locking=use_locking)


class _Scatter(Protocol):
    def __call__(
        self,
        ref: TensorLike,
        indices: TensorInput,
        updates: TensorInput,
        use_locking: bool = ...,
        name: str | None = None,
    ) -> Tensor: ...


def _scatter(op_type: str, summary: str) -> _Scatter:
    locks = op_type == "ScatterUpdate"  # TF1's default.

    def scatter(
        ref: TensorLike,
        indices: TensorInput,
        updates: TensorInput,
        use_locking: bool = locks,
        name: str | None = None,
    ) -> Tensor:
        return _update(op_type, ref, [indices, updates], name, use_locking=use_locking)

    scatter.__doc__ = f"A tensor that, when run, {summary} of a variable and gives its new value."
    return scatter


scatter_update = _scatter("ScatterUpdate", "sets some rows")
scatter_add = _scatter("ScatterAdd", "adds to some rows")
scatter_sub = _scatter("ScatterSub", "subtracts from some rows")
scatter_mul = _scatter("ScatterMul", "multiplies some rows")
scatter_div = _scatter("ScatterDiv", "divides some rows")
scatter_min = _scatter("ScatterMin", "takes the minimum in some rows")
scatter_max = _scatter("ScatterMax", "takes the maximum in some rows")
scatter_nd_update = _scatter("ScatterNdUpdate", "sets some elements or slices")
scatter_nd_add = _scatter("ScatterNdAdd", "adds to some elements or slices")
scatter_nd_sub = _scatter("ScatterNdSub", "subtracts from some elements or slices")
