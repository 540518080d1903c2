"""Reading the values of variables and the contents of mutable tables out of a session."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.variables import declared
from tensorgraph.model.values import SavedTable
from tensorgraph.values.arrays import Array

if TYPE_CHECKING:
    from tensorgraph.model.model import Runs

_MUTABLE_TABLES = ("MutableHashTable", "MutableDenseHashTable")


def variable_values(session: Runs, variables: Iterable[Operation]) -> dict[str, Array]:
    """By the name of each variable, its value now."""
    values: dict[str, Array] = session.run({op.name: _read_of(op) for op in variables})
    return values


def mutable_tables(graph: Graph) -> list[Operation]:
    return [op for op in graph if op.type.startswith(_MUTABLE_TABLES)]


def table_contents(session: Runs, tables: Iterable[Operation]) -> list[SavedTable]:
    """What these tables hold now."""
    exports = {op.name: list(_export_of(op).outputs) for op in tables}
    return [
        SavedTable(name, partial(np.asarray, keys), partial(np.asarray, values), is_changed=True)
        for name, (keys, values) in (session.run(exports) if exports else {}).items()
    ]


def _read_of(variable: Operation) -> Tensor:
    """A tensor with the variable's value, added to the graph only if there is none."""
    handle = variable.output()
    if variable.type != "VarHandleOp":
        return handle
    attrs = {"dtype": declared(variable)[0]}
    return _reader(handle, "ReadVariableOp", attrs).output()


def _export_of(table: Operation) -> Operation:
    op_type = "LookupTableExport" if table.output().is_ref else "LookupTableExportV2"
    attrs = {"Tkeys": table.get_attr("key_dtype"), "Tvalues": table.get_attr("value_dtype")}
    return _reader(table.output(), op_type, attrs)


def _reader(handle: Tensor, op_type: str, attrs: Mapping[str, object]) -> Operation:
    for user in handle.consumers():
        if user.type == op_type and not user.control_inputs:
            return user
    name = handle.graph.unique_name(f"{handle.op.name}/Read/{op_type}")
    return handle.graph.add(op_type, [handle], attrs, name=name)
