"""Carrying the values of variables from one of the library's sessions to its successor."""

from __future__ import annotations

import os
import warnings
from typing import TypeAlias

import numpy as np

from tensorgraph.builder import build
from tensorgraph.builder.scopes import name_scope
from tensorgraph.builder.variable_access import build_assignment, build_read
from tensorgraph.errors import Notice, listed
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.variables import declared
from tensorgraph.ops.basics import placeholder
from tensorgraph.runtime.runner import Runner
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType

Values: TypeAlias = dict[str, tuple[DType, Array | None]]


def _scope() -> str:
    return f"reload_{os.urandom(6).hex()}"


def _is_initialized(variable: Operation) -> Tensor:
    is_resource = variable.type == "VarHandleOp"
    return build(
        "VarIsInitializedOp" if is_resource else "IsVariableInitialized", variable.output()
    )


def read_variables(runner: Runner) -> Values:
    """The dtype and value of each initialized variable, by name. A variant's value is None."""
    with Graph().as_default() as graph, name_scope(_scope()):
        variables = [
            graph.add(node.type, (), node.attrs, name=name, device=node.device)
            for name, node in runner.sync.nodes.items()
            if node.type in VARIABLE_OPS
        ]
        flags = list(map(_is_initialized, variables))
        with runner.lock, runner.sync.trusting(op.name for op in variables):
            ready = [op for op, flag in zip(variables, runner.run_once(graph, flags, {})) if flag]
            readable = [op for op in ready if op.attrs["dtype"].is_numpy_compatible]
            values = dict(zip(readable, runner.run_once(graph, map(build_read, readable), {})))
    return {op.name: (op.attrs["dtype"], values.get(op)) for op in ready}


def _fits(graph: Graph, name: str, dtype: DType, value: Array | None) -> bool:
    if value is None or name not in graph or graph[name].type not in VARIABLE_OPS:
        return False
    own_dtype, shape = declared(graph[name])
    return own_dtype is dtype and shape.is_compatible_with(np.shape(value))


def assign_variables(runner: Runner, found: Values) -> None:
    """Give each variable that the graph still has, with that dtype and shape, its old value."""
    graph, assignments, feeds, lost = runner.graph.copy(), [], {}, []
    with graph.as_default(), name_scope(_scope()):
        for name, (dtype, value) in found.items():
            if not _fits(graph, name, dtype, value):
                lost.append(name)
                continue
            fed = placeholder(dtype)
            feeds[fed] = value
            assignments.append(build_assignment(graph[name], fed, keeps_shape=False))
    runner.run_once(graph, assignments, feeds)
    if lost:
        warnings.warn(
            f"The values of {listed(lost)} were not kept: they are variants, or the graph has no "
            "variables of those names that they fit.",
            Notice,
            stacklevel=3,
        )
