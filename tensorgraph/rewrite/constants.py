"""Reading the constants that patterns rest on, such as a batch norm's, without libtensorflow."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorgraph.errors import Error
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.handles import source_of
from tensorgraph.graph.operation import constant_value, is_well_formed
from tensorgraph.values.arrays import Array

# What batch norm and dropout compute from their parameters.
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "Identity": lambda x: x,
    "StopGradient": lambda x: x,
    "Add": np.add,
    "AddV2": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "RealDiv": np.divide,
    "Neg": np.negative,
    "Sqrt": np.sqrt,
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Reciprocal": lambda x: 1 / x,
}
_RESHAPES = frozenset({"Reshape", "ExpandDims", "Squeeze"})
_DEEPEST = 10
_MOST_REPEATS = 2**20


def stored_value(op: Operation) -> Array | None:
    """The array of a sound `Const`, unless it is huge and only stands for one repeated value."""
    value = constant_value(op)
    if value is None or not value.dtype.is_numpy_compatible:
        return None
    try:
        array = value.array()
    except Error:
        return None
    return array if array.size <= _MOST_REPEATS or any(array.strides) else None


def known_value(tensor: Tensor) -> Array | None:
    """The value of a constant, also behind identities and inside a v1 loop or branch."""
    seen = set()
    while (tensor := source_of(tensor)).op.type in ("Enter", "Switch") and tensor.op.inputs:
        if tensor in seen:
            return None
        seen.add(tensor)
        tensor = tensor.op.inputs[0]
    if tensor.op.type == "Const":
        return stored_value(tensor.op)
    value = float_value(tensor)
    return tensor.fact.constant if value is None else value


def float_value(
    tensor: Tensor, unknown: Callable[[Tensor], Any] = lambda _: None, depth: int = _DEEPEST
) -> Array | None:
    """The value of a short formula of floating-point constants. `unknown` speaks for the rest."""
    op = tensor.op
    if not tensor.dtype.is_floating:
        return None
    if op.type == "Const":
        return stored_value(op)
    is_reshape = op.type in _RESHAPES and tensor.shape.is_fully_defined()
    is_cast = op.type == "Cast" and not op.attrs.get("Truncate")
    if not depth or not is_well_formed(op) or not (op.type in _ARITHMETIC or is_cast or is_reshape):
        return unknown(tensor)  # type: ignore[no-any-return]
    operands = []
    for operand in op.inputs[: 1 if is_reshape else 2]:
        value = float_value(operand, unknown, depth - 1)
        if value is None:
            return None
        operands.append(value)
    try:
        if np.broadcast(*operands).size > max(np.size(value) for value in operands):
            return None
        with np.errstate(all="ignore"):
            if is_reshape:
                return np.reshape(operands[0], tensor.shape.as_list())  # type: ignore[arg-type]
            result = operands[0] if is_cast else _ARITHMETIC[op.type](*operands)
            return np.asarray(result, tensor.dtype.numpy)
    except ValueError:  # The shapes do not fit.
        return None
