"""The variables that optimizers and moving averages keep beside a model's own."""

from __future__ import annotations

from collections.abc import Callable

from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.scopes import device, name_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops.arrays import fill, shape
from tensorgraph.variables.variable import Variable, at_top_level
from tensorgraph.variables.variable_scope import get_variable_scope


def state_variable(
    name: str, start: TensorInput | Callable[[], TensorInput], beside: Variable | Tensor
) -> Variable:
    """A variable that is not trained, on the device of another."""
    with at_top_level(beside.graph), device(None), device(beside.device):
        return Variable(start, False, None, beside.shape.is_fully_defined(), name=name)


def slot_name(primary: Variable | Tensor, suffix: str) -> str:
    """The name that TensorFlow gives such a variable, and so has in its checkpoints."""
    return f"{get_variable_scope().name}/{primary.op.name}/{suffix}".lstrip("/")


def slot_variable(
    primary: Variable | Tensor, suffix: str, start: TensorInput | Callable[[], TensorInput]
) -> Variable:
    """A `state_variable` that is named after `primary`."""
    name = slot_name(primary, suffix)
    with name_scope(None):
        return state_variable(name, start, primary)


def filled_like(primary: Variable | Tensor, value: float) -> Tensor:
    """An initial value with the shape and dtype of `primary`."""
    filler = convert_to_tensor(int(value) if primary.dtype.is_integer else value, primary.dtype)
    if primary.shape.is_fully_defined():
        return fill(primary.shape.as_list(), filler)
    return fill(
        shape(primary.initialized_value() if isinstance(primary, Variable) else primary), filler
    )
