"""Common subexpression elimination, by value numbering."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable

import numpy as np

from tensorgraph.graph import Operation
from tensorgraph.graph.clone import CloneMap
from tensorgraph.graph.digests import node_digest
from tensorgraph.graph.lookup import Names
from tensorgraph.graph.op_types import LOOP_PARTS, PLACEHOLDERS
from tensorgraph.registry.traits import traits
from tensorgraph.rewrite.constants import stored_value
from tensorgraph.rewrite.control_dependence import is_boundary, is_overwritten
from tensorgraph.rewrite.edits import reconnect
from tensorgraph.rewrite.pass_manager import Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.rewrite.rewriter import Rewriter
from tensorgraph.transforms.subgraph import Inputs, simplify
from tensorgraph.values.arrays import Array
from tensorgraph.values.attrs import STORED_SHAPES

_NEVER_MERGED = LOOP_PARTS | PLACEHOLDERS


@transform
def merge_duplicates(
    graph: Subject, outputs: Names | None = None, inputs: Inputs = (), *, report: Report = None
) -> Subject:
    """Compute each common subexpression once, and hold each constant once."""
    return simplify(graph, outputs, inputs, report, eliminate_common_subexpressions)


def eliminate_common_subexpressions(rewriter: Rewriter) -> None:
    first: dict[Hashable, Operation] = {}
    merged, fed = CloneMap(), {tensor.op for tensor in rewriter.manager.fed}
    for op in rewriter.ops:
        reconnect(
            op, [merged[t] for t in op.inputs], [merged[other] for other in op.control_inputs]
        )
        is_pure = not (op.type in _NEVER_MERGED or rewriter.dependence.effects.any(op))
        if not is_pure or op in fed or is_boundary(op) or is_overwritten(op):
            continue
        operands = frozenset(op.inputs) if traits(op.type).commutative else op.inputs
        key = op.device, operands, frozenset(op.control_inputs), _content(op)
        if (equal := first.setdefault(key, op)) is not op and not rewriter.is_preserved(op):
            merged.ops[op] = equal
            rewriter.count("Duplicates merged")


def _content(op: Operation) -> Hashable:
    """One array has several encodings, so a constant goes by its elements."""
    array = stored_value(op)
    if array is None:
        return node_digest(op, ignored=[STORED_SHAPES])
    content = tuple(array.flat) if array.dtype.hasobject else _digest(array)
    return op.output().dtype, array.shape, content


def _digest(array: Array) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data).digest()
