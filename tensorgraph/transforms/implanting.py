"""Giving placeholders, variables and constants fixed values."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tensorgraph.files import PathLike, explained
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.collector import collector_paused
from tensorgraph.graph.model import VARIABLE_OPS, declared
from tensorgraph.transforms.editing import (
    constant_attrs,
    copy_of,
    find_ops,
    prune,
    replace,
)
from tensorgraph.transforms.handles import holders, replace_variables
from tensorgraph.transforms.passes import PLACEHOLDERS, used_outputs
from tensorgraph.values import dtypes
from tensorgraph.values.numpy_files import read_npz
from tensorgraph.values.tensors import TensorValue

_ASSIGNMENTS = frozenset({"Assign", "AssignVariableOp"})


@collector_paused()
def implant_constants(graph: Graph, values: Mapping[Any, Any] | PathLike) -> Graph:
    """Turn the named placeholders, variables and constants into `Const` nodes of these values.

    `values` may be the path of an .npz file. Each takes its node's dtype, and must fit its shape.
    A variable's initializer and restore become no-ops; any other write to it is an error.
    """
    graph = copy_of(graph)
    if isinstance(values, str | os.PathLike):
        with explained("read", values), open(values, "rb") as file:
            values = read_npz(file, os.fspath(values))
    if not isinstance(values, Mapping):
        raise DTypeError(f"Expected values by node name, but got {type(values).__name__}.")
    found = {
        op: _fitted(op, value) for name, value in values.items() for op in find_ops(graph, name)
    }
    ends = [op for op in graph if not op.users() or op.type in PLACEHOLDERS | VARIABLE_OPS]
    variables = {op: value for op, value in found.items() if op.type in VARIABLE_OPS}
    for op, value in found.items():
        if op not in variables:
            replace(op, "Const", [], constant_attrs(value))
    if variables:
        _bind_variables(graph, variables)
    prune(graph, ends)
    return graph


def _fitted(op: Operation, value: Any) -> TensorValue:
    if op.type in VARIABLE_OPS:
        dtype, shape = declared(op)
    elif op.type in PLACEHOLDERS or op.type == "Const":
        dtype, shape = op.output().dtype, op.output().shape
    else:
        raise GraphError(
            f"{op.name!r} is a {op.type}, and not a placeholder, a variable or a constant. "
            "Make it a placeholder with `extract`."
        )
    try:
        fitted = TensorValue.of(value, None if dtype is dtypes.unknown else dtype)
    except GraphError as error:
        raise type(error)(f"The value for {op.name!r} is wrong. {error}") from None
    if not shape.is_compatible_with(fitted.shape):
        raise ShapeError(f"{op.name!r} has the shape {shape}, but its value has {fitted.shape}.")
    return fitted


def _bind_variables(graph: Graph, values: Mapping[Operation, TensorValue]) -> None:
    for op in (holder for variable in values for holder in holders(variable)):
        if op.type in _ASSIGNMENTS and not used_outputs(op):
            replace(op, "NoOp", [], {})
    try:
        replace_variables(graph, values.get)
    except GraphError as error:
        raise type(error)(f"{error} `extract` cuts off all else.") from None
