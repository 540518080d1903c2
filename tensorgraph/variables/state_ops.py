"""`assign` and its kin, for a `Variable`, a handle or a ref."""

from __future__ import annotations

from typing import Any

from tensorgraph.builder import build
from tensorgraph.errors import DTypeError
from tensorgraph.graph import Tensor
from tensorgraph.values import dtypes
from tensorgraph.variables.variable import Variable


def _changed(resource_op: str, ref_op: str, ref: Any, *inputs: Any, **options: Any) -> Tensor:
    if isinstance(ref, Tensor) and ref.is_ref:
        return build(ref_op, ref, *inputs, **options)
    if isinstance(ref, Tensor) and ref.dtype is dtypes.resource:
        ref = Variable.from_handle(ref)
    if not isinstance(ref, Variable):
        raise DTypeError(f"Only a variable can be assigned to, but got {ref!r}.")
    result: Tensor = ref._update(resource_op, list(inputs), options["name"], read_value=True)
    return result


def assign(
    ref: Any,
    value: Any,
    validate_shape: bool | None = None,
    use_locking: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """A tensor that, when run, sets a variable and gives its new value.

    `validate_shape` is for the ref variables of a loaded graph. A `Variable` keeps to its `shape`.
    """
    options = {"validate_shape": validate_shape, "use_locking": use_locking, "name": name}
    return _changed("AssignVariableOp", "Assign", ref, value, **options)


def assign_add(
    ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Tensor:
    """A tensor that, when run, adds to a variable and gives its new value."""
    options = {"use_locking": use_locking, "name": name}
    return _changed("AssignAddVariableOp", "AssignAdd", ref, value, **options)


def assign_sub(
    ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None
) -> Tensor:
    """A tensor that, when run, subtracts from a variable and gives its new value."""
    options = {"use_locking": use_locking, "name": name}
    return _changed("AssignSubVariableOp", "AssignSub", ref, value, **options)


def scatter_update(
    ref: Any, indices: Any, updates: Any, use_locking: bool = True, name: str | None = None
) -> Tensor:
    """A tensor that, when run, sets some rows of a variable and gives its new value."""
    options = {"use_locking": use_locking, "name": name}
    return _changed("ResourceScatterUpdate", "ScatterUpdate", ref, indices, updates, **options)


def scatter_add(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Tensor:
    """A tensor that, when run, adds to some rows of a variable and gives its new value."""
    options = {"use_locking": use_locking, "name": name}
    return _changed("ResourceScatterAdd", "ScatterAdd", ref, indices, updates, **options)


def scatter_sub(
    ref: Any, indices: Any, updates: Any, use_locking: bool = False, name: str | None = None
) -> Tensor:
    """A tensor that, when run, subtracts from some rows of a variable and gives its new value."""
    options = {"use_locking": use_locking, "name": name}
    return _changed("ResourceScatterSub", "ScatterSub", ref, indices, updates, **options)
