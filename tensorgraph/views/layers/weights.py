"""A layer's kernels, and the constants in it that only look like weights."""

from __future__ import annotations

import re

import numpy as np

from tensorgraph.analysis.costs import parameter_count
from tensorgraph.graph import Operation
from tensorgraph.graph.traversal import reachable
from tensorgraph.rewrite.constants import known_value
from tensorgraph.views.layers.dataflow import READ_NO_VALUES, Dataflow
from tensorgraph.views.layers.partition import Group

ADDITIONS = frozenset({"BiasAdd", "Add", "AddV2"})
_TAKES_KERNEL = re.compile(r"MatMul|Einsum|Conv|Gather|Cell$")


def kernels(flow: Dataflow, group: Group) -> list[Operation]:
    """The weights that its products, convolutions and lookups take."""
    products = [op for op in group.nodes if _TAKES_KERNEL.search(op.type)]
    operands = [t for op in products for t in op.inputs if t not in flow.data and t.shape.rank != 1]

    def sources(op: Operation) -> list[Operation]:
        firsts = () if op.type in READ_NO_VALUES else op.inputs[:1]
        return [tensor.op for tensor in firsts if tensor not in flow.data]

    return [op for op in reachable((t.op for t in operands), sources) if parameter_count(op)]


def without_fixed(flow: Dataflow, group: Group, stored: list[Operation]) -> list[Operation]:
    """Of a layer's variables and constants, all but initial states, masks and padding."""
    if group.family == "recurrent":
        states = [op.output().shape for op in group.nodes if op.type in ("Tanh", "Relu")]
        added = (t for op in group.nodes if op.type in ADDITIONS for t in op.inputs)
        biases = {flow.origin(tensor).op for tensor in added}
        alike = (op for op in stored if op not in biases and op.output().shape in states)
        fixed = {op for op in alike if _values(op) == [0]}
    elif group.family == "attention":
        fixed = {op for op in _masking(flow, group) if op in stored and 0 < len(_values(op)) <= 2}
    else:
        joined = (t for op in group.nodes if op.type == "ConcatV2" for t in op.inputs)
        fixed = {t.op for t in joined if t.op in stored and _values(t.op) == [0]}
    return [op for op in stored if op not in fixed]


def _masking(flow: Dataflow, attention: Group) -> list[Operation]:
    """All that goes into the softmax, but for the product of queries and keys."""

    def sources(op: Operation) -> list[Operation]:
        is_end = op.type in READ_NO_VALUES or (op in flow.inputs and op not in between)
        return [] if is_end else [tensor.op for tensor in op.inputs]

    between = {
        op for op in attention.nodes if op.type != "Sum" and not _TAKES_KERNEL.search(op.type)
    }
    return list(reachable([op for op in attention.nodes if op.type == "Softmax"], sources))


def _values(op: Operation) -> list[object]:
    """The distinct values of a constant; none for a variable."""
    value = known_value(op.output()) if op.type == "Const" else None
    return [] if value is None else list(np.unique(value))
