"""Giving placeholders, variables and constants fixed values."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tensorgraph.files import PathLike, explained
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.lookup import find_ops
from tensorgraph.graph.op_types import ASSIGNMENTS, PLACEHOLDERS, VARIABLE_OPS
from tensorgraph.graph.traversal import all_operations, ancestors, descendants
from tensorgraph.graph.variables import declared, sharing
from tensorgraph.model.roots import model_roots
from tensorgraph.model.signature import parts
from tensorgraph.rewrite.control_dependence import ControlDependence
from tensorgraph.rewrite.edits import become, constant_attrs
from tensorgraph.rewrite.pass_manager import PassManager, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.runtime.feeds import FileContents
from tensorgraph.transforms.user_names import find_names, reveal
from tensorgraph.transforms.variables_to_constants import holders, replace_variables
from tensorgraph.values import dtypes
from tensorgraph.values.numpy_files import read_npz
from tensorgraph.values.tensors import TensorValue
from tensorgraph.variables.variable import Variable

Values: TypeAlias = Mapping[Any, ArrayLike] | PathLike
"""Values by tensor or name, or the path of an .npz file."""


@transform
def implant_constants(graph: Subject, values: Values) -> Subject:
    """Turn the named placeholders, variables and constants into `Const` nodes of these values.

    `values` may be the path of an .npz file. Each takes its node's dtype, and must fit its shape.
    A variable's initializer and restore become no-ops; any other write to it is an error.
    """
    manager = PassManager(graph)
    found = fitted_values(manager, values)
    named, edited = PLACEHOLDERS | VARIABLE_OPS, manager.graph
    if manager.model and manager.model.signatures and any(op.type in VARIABLE_OPS for op in found):
        manager.preserve(model_roots(manager.model, is_whole=False, has_saver=False))
        manager.prune()
    manager.preserved.update(op for op in edited if op.type in named or not op.users())
    bind(manager, found)
    manager.prune(edited)
    return manager.finish(graph)


def fitted_values(manager: PassManager, values: Values) -> dict[Operation, TensorValue]:
    """The named nodes, each with its value in its dtype."""
    if isinstance(values, str | os.PathLike):
        with explained("read", values), open(values, "rb") as file:
            values = read_npz(file, os.fspath(values))
    if not isinstance(values, Mapping):
        raise DTypeError(f"Expected values by node name, but got {type(values).__name__}.")
    subject = manager.model or manager.graph
    found = {n: value for key, value in values.items() for n in find_names(subject, key, "inputs")}
    reveal(manager.graph, found)
    ops = find_ops(manager.graph, list(found))
    return {op: _fitted(op, value) for op, value in zip(ops, found.values())}


def bind(manager: PassManager, values: Mapping[Operation, TensorValue]) -> None:
    """Make constants of those nodes that are still there. They are then no inputs of a model."""
    graph, manager.keeps_results = manager.graph, False
    values = {op: value for op, value in values.items() if op in graph}
    variables = {op: value for op, value in values.items() if op.type in VARIABLE_OPS}
    dependence = ControlDependence(graph) if any(op.inputs for op in values) else None
    for op, value in values.items():
        if op not in variables:
            # Only its default ties a placeholder to a v1 branch or loop.
            ties = (
                dependence.control_inputs_for(filter(dependence.is_predicated, op.inputs))
                if dependence
                else []
            )
            become(op, "Const", [], constant_attrs(value), [*op.control_inputs, *ties])
    if variables:
        _bind_variables(graph, variables)
        for items in map(graph.get_collection_ref, graph.get_all_collection_keys()):
            items[:] = [v for v in items if not (isinstance(v, Variable) and v.op in variables)]
    manager.fed = [tensor for tensor in manager.fed if tensor.op not in values]
    if model := manager.model:
        model.assets = {t: path for t, path in model.assets.items() if t.op not in values}
        for key, signature in model.signatures.items():
            free = {
                k: e
                for k, e in signature.inputs.items()
                if any(t.op not in values for t in parts(e))
            }
            model.signatures[key] = signature._replace(inputs=free)


def _fitted(op: Operation, value: object) -> TensorValue:
    if op.type in VARIABLE_OPS:
        dtype, shape = declared(op)
    elif op.type in PLACEHOLDERS or op.type == "Const":
        dtype, shape = op.output().dtype, op.output().shape
    else:
        raise GraphError(
            f"{op.name!r} is a {op.type}, and not a placeholder, a variable or a constant. "
            "Make it a placeholder with `extract`."
        )
    if isinstance(value, FileContents):
        value = value.fitted_to(op.output())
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
        become(op, "NoOp", [], {})
    try:
        replace_variables(graph, values.get)
    except GraphError as error:
        raise type(error)(f"{error} `extract` cuts off all else.") from None


def _loads(graph: Graph, variables: list[Operation]) -> list[Operation]:
    """The initializers, and the assignments that neither follow from a value nor lead to one."""
    depended_on = ancestors(o for op in graph if op.type != "NoOp" for o in op.dependencies())
    derived, taken = descendants(variables), {t.op for op in graph for t in op.inputs}
    return [
        op
        for variable, ops in holders(graph, variables).items()
        for op in ops
        if op.type in ASSIGNMENTS and op not in taken
        if op.name == f"{variable.name}/Assign"
        or not (op in depended_on or op.inputs[-1].op in derived)
    ]
