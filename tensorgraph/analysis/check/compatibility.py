"""What another runtime lacks to run a graph."""

from __future__ import annotations

from collections.abc import Iterator

from tensorgraph.analysis.check.findings import Finding
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.traversal import all_operations
from tensorgraph.proto.graph_pb2 import OpList
from tensorgraph.registry.schema import OpSchema

_NEWER = "Use a newer runtime"


def lacking_in(graph: Graph, op_list: OpList) -> Iterator[Finding]:
    """The ops, attrs and attr values of `graph` that a runtime's op list does not have."""
    op_defs = {op_def.name: op_def for op_def in op_list.op}
    ops = [op for op in all_operations(graph) if op.type not in graph.functions]
    schemas = {name: OpSchema(op_defs[name]) for name in {op.type for op in ops} & op_defs.keys()}
    for op in ops:
        if op.type in schemas:
            yield from attrs_lacking(op, schemas[op.type])
        else:
            problem = f"that runtime has no op {op.type!r}"
            yield Finding.at(op, "runtime-lacks", problem, f"{_NEWER}, or replace the op")


def attrs_lacking(op: Operation, theirs: OpSchema) -> Iterator[Finding]:
    """The attrs and attr values of `op` that another signature of its type does not have."""
    ours, entries = op.schema.attrs if op.schema else {}, op.attrs.entries
    for name, attr in entries.items():
        if name in theirs.attrs:
            violation = theirs.attrs[name].violation(attr)
            if violation and not (name in ours and ours[name].violation(attr)):
                problem = f"for that runtime, its attr {name!r} {violation}"
                yield Finding.at(op, "runtime-lacks", problem, _NEWER)
        elif not name.startswith("_"):
            is_default = name in ours and ours[name].default == attr
            cure = "It has its default: use `strip_default_attrs`" if is_default else _NEWER
            problem = f"that runtime's {op.type} has no attr {name!r}"
            yield Finding.at(op, "runtime-lacks", problem, cure)
    for name, spec in theirs.attrs.items():
        if name not in entries and spec.default is None and name in ours and ours[name].default:
            problem = f"that runtime's {op.type} has no default for the attr {name!r}"
            yield Finding.at(op, "runtime-lacks", problem, "Use `add_default_attrs`")
