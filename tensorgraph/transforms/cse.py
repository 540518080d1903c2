"""Merging operations that compute the same."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable

import numpy as np

from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.op_types import LOOP_PARTS, PLACEHOLDERS
from tensorgraph.registry.schema import with_defaults
from tensorgraph.rewrite.constants import stored_value
from tensorgraph.rewrite.control_dependence import Flow, is_boundary, is_overwritten
from tensorgraph.rewrite.edits import Inputs, Names, Report
from tensorgraph.rewrite.pass_manager import Job, reconnect, simplified
from tensorgraph.values.arrays import Array
from tensorgraph.values.attrs import STORED_SHAPES

_COMMUTATIVE = frozenset({"AddV2", "Mul", "Equal", "NotEqual", "LogicalAnd", "LogicalOr"})
_NEVER_MERGED = LOOP_PARTS | PLACEHOLDERS


@collector_paused()
def merge_duplicates(
    graph: Graph, outputs: Names | None = None, inputs: Inputs = (), *, report: Report = None
) -> Graph:
    """Compute each common subexpression once, and hold each constant once."""
    return simplified(graph, outputs, inputs, report, merge_twins)


def merge_twins(job: Job, body: Graph, flow: Flow) -> None:
    first: dict[Hashable, Operation] = {}
    twins: dict[Operation, Operation] = {}
    for op in flow.order:
        inputs = [twins[t.op].output(t.value_index) if t.op in twins else t for t in op.inputs]
        reconnect(op, inputs, [twins.get(other, other) for other in op.control_inputs])
        if (
            op.type in _NEVER_MERGED
            or is_boundary(op)
            or flow.effects.any(op)
            or is_overwritten(op)
        ):
            continue
        operands = frozenset(inputs) if op.type in _COMMUTATIVE else op.inputs
        key = op.type, op.device, operands, frozenset(op.control_inputs), _attrs_key(op)
        twin = first.setdefault(key, op)
        if twin is not op and op not in job.kept:
            twins[op] = twin
            job.changes["Duplicates merged"] += 1


def _attrs_key(op: Operation) -> Hashable:
    array = stored_value(op)
    if array is not None:
        content = tuple(array.flat) if array.dtype.hasobject else _digest(array)
        return op.output().dtype, array.shape, content
    attrs = with_defaults(op.schema, op.attrs)
    return frozenset((k, b"".join(v.chunks())) for k, v in attrs.items() if k != STORED_SHAPES)


def _digest(array: Array) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data).digest()
