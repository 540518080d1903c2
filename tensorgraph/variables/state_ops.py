"""`assign` and the other updates of a `Variable`, a handle or a ref."""

from __future__ import annotations

from tensorgraph.builder import build
from tensorgraph.errors import DTypeError
from tensorgraph.graph import Tensor, TensorInput, TensorLike
from tensorgraph.values import dtypes
from tensorgraph.variables.variable import Variable


def _update(
    op_type: str, ref: object, inputs: list[TensorInput], name: str | None, **attrs: bool | None
) -> Tensor:
    """Build `op_type` for a ref, or else its counterpart for resources, which takes no `attrs`."""
    if isinstance(ref, Tensor) and ref.is_ref:
        return build(op_type, ref, *inputs, name=name, **attrs)
    if isinstance(ref, Tensor) and ref.dtype is dtypes.resource:
        ref = Variable.from_handle(ref)
    if not isinstance(ref, Variable):
        raise DTypeError(f"Only a variable can be assigned to, but got {ref!r}.")
    resource_op = f"{op_type}VariableOp" if op_type.startswith("Assign") else f"Resource{op_type}"
    result: Tensor = ref._update(resource_op, inputs, name, read_value=True)
    return result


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


def scatter_update(
    ref: TensorLike,
    indices: TensorInput,
    updates: TensorInput,
    use_locking: bool = True,
    name: str | None = None,
) -> Tensor:
    """A tensor that, when run, sets some rows of a variable and gives its new value."""
    return _update("ScatterUpdate", ref, [indices, updates], name, use_locking=use_locking)


def scatter_add(
    ref: TensorLike,
    indices: TensorInput,
    updates: TensorInput,
    use_locking: bool = False,
    name: str | None = None,
) -> Tensor:
    """A tensor that, when run, adds to some rows of a variable and gives its new value."""
    return _update("ScatterAdd", ref, [indices, updates], name, use_locking=use_locking)


def scatter_sub(
    ref: TensorLike,
    indices: TensorInput,
    updates: TensorInput,
    use_locking: bool = False,
    name: str | None = None,
) -> Tensor:
    """A tensor that, when run, subtracts from some rows of a variable and gives its new value."""
    return _update("ScatterSub", ref, [indices, updates], name, use_locking=use_locking)
