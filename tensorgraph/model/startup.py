"""The runs that make a session of a model ready: restoring its state, then its initializers."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.lookup import find_op, find_tensor
from tensorgraph.graph.variables import declared, variable_ops
from tensorgraph.model.model import Model
from tensorgraph.values.arrays import Array, to_array
from tensorgraph.values.dtypes import DType
from tensorgraph.values.tensor_shape import TensorShape

_SCOPE = "tensorgraph.startup"
# Each run has a cost of its own, and each holds its values in memory twice.
_BYTES_IN_A_STEP = 64 << 20

Step: TypeAlias = tuple[list[Operation], Mapping[Tensor, Array | bytes]]
"""What to run, and its feeds."""


def startup(model: Model) -> tuple[Graph, Iterator[Step]]:
    """A copy of the model's graph with more nodes, and the steps to run on it."""
    graph = model.graph.copy()
    valued = [op for op in variable_ops(model.graph) if op.name in model.variables]
    assignments = {op: _add_assignment(graph[op.name]) for op in valued}
    imports: list[Step] = []
    for table in (table for table in model.saved_tables if table.name in graph):
        arrays = table.keys(), table.values()
        fed = [_add_placeholder(graph[table.name], to_array(array)[1]) for array in arrays]
        op = add_table_import(graph[table.name], fed, f"{_SCOPE}/{table.name}/import")
        imports.append(([op], dict(zip(fed, arrays))))

    def steps() -> Iterator[Step]:
        assets = [
            (tensor, path) for tensor, path in model.assets.items() if tensor.op in model.graph
        ]
        paths = {find_tensor(graph, tensor): os.fsencode(path) for tensor, path in assets}
        if (state := model.opaque_state) and state.restore.name in graph:
            filename = {find_tensor(graph, state.filename): os.fsencode(state.prefix)}
            yield [graph[state.restore.name]], paths | filename
        targets, feeds, size = list[Operation](), dict[Tensor, Array](), 0
        for count, (variable, assignment) in enumerate(assignments.items(), 1):
            value = feeds[assignment.inputs[1]] = model.value_of(variable)
            targets.append(assignment)
            size += value.nbytes
            if size > _BYTES_IN_A_STEP or count == len(assignments):
                yield targets, feeds
                targets, feeds, size = [], {}, 0
        yield from imports
        if model.initializers:
            yield [find_op(graph, op) for op in model.initializers], paths

    return graph, steps()


def add_table_import(table: Operation, contents: list[Tensor], name: str) -> Operation:
    """A new op that gives a mutable table these keys and values."""
    graph, handle, (keys, values) = table.graph, table.output(), contents
    return graph.add(
        "LookupTableImport" if handle.is_ref else "LookupTableImportV2",
        [handle, keys, values],
        {"Tin": keys.dtype, "Tout": values.dtype},
        name=graph.unique_name(name),
    )


def _add_placeholder(owner: Operation, dtype: DType) -> Tensor:
    name = owner.graph.unique_name(f"{_SCOPE}/{owner.name}/value")
    attrs = {"dtype": dtype, "shape": TensorShape(None)}
    return owner.graph.add("Placeholder", (), attrs, name=name).output()


def _add_assignment(variable: Operation) -> Operation:
    graph, dtype = variable.graph, declared(variable)[0]
    inputs = [variable.output(), _add_placeholder(variable, dtype)]
    name = graph.unique_name(f"{_SCOPE}/{variable.name}/Assign")
    if variable.type == "VarHandleOp":
        return graph.add("AssignVariableOp", inputs, {"dtype": dtype}, name=name)
    attrs = {"T": dtype, "validate_shape": False, "use_locking": True}
    return graph.add("Assign", inputs, attrs, name=name)
