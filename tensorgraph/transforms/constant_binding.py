"""Giving placeholders, variables and constants fixed values."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tensorgraph.files import PathLike, explained
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.op_types import ASSIGNMENTS, PLACEHOLDERS, VARIABLE_OPS
from tensorgraph.graph.traversal import all_operations, ancestors, descendants
from tensorgraph.graph.variables import declared, sharing
from tensorgraph.rewrite.control_dependence import Flow
from tensorgraph.rewrite.edits import constant_attrs, copy_of, find_ops, prune, replace
from tensorgraph.transforms.variables_to_constants import holders, replace_variables
from tensorgraph.values import dtypes
from tensorgraph.values.numpy_files import read_npz
from tensorgraph.values.tensors import TensorValue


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
    named = PLACEHOLDERS | VARIABLE_OPS
    ends = [op for op in graph if op.type in named or not op.users()]
    variables = {op: value for op, value in found.items() if op.type in VARIABLE_OPS}
    flow = Flow(graph) if any(op.inputs for op in found) else None
    for op, value in found.items():
        if op not in variables:
            # Only its default ties a placeholder to a v1 branch or loop.
            waits = flow.waits(filter(flow.is_guarded, op.inputs)) if flow else []
            replace(op, "Const", [], constant_attrs(value), [*op.control_inputs, *waits])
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


def _bind_variables(graph: Graph, named: dict[Operation, TensorValue]) -> None:
    shared = {sharing(op): value for op, value in named.items() if sharing(op)}
    every = (op for op in all_operations(graph) if op.type in VARIABLE_OPS)
    values = {op: shared[sharing(op)] for op in every if sharing(op) in shared} | named
    for op in _loads(graph, [op for op in values if op.graph is graph]):
        replace(op, "NoOp", [], {})
    try:
        replace_variables(graph, values.get)
    except GraphError as error:
        raise type(error)(f"{error} `extract` cuts off all else.") from None


def _loads(graph: Graph, variables: list[Operation]) -> list[Operation]:
    """The initializers, and the assignments that neither follow from a value nor lead to one."""
    awaited = ancestors(o for op in graph if op.type != "NoOp" for o in op.dependencies())
    derived, taken = descendants(variables), {t.op for op in graph for t in op.inputs}
    return [
        op
        for variable, ops in holders(graph, variables).items()
        for op in ops
        if op.type in ASSIGNMENTS and op not in taken
        if op.name == f"{variable.name}/Assign"
        or not (op in awaited or op.inputs[-1].op in derived)
    ]
