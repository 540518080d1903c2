"""Choosing the tensors to fetch, for a drawing that shows the values of one run."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection

from tensorgraph.drawing.labels import constant_text
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.effects import FILE_OPS, PYTHON_OPS, has_effects
from tensorgraph.graph.roles import Role, Roles
from tensorgraph.graph.traversal import (
    ancestors,
    descendants,
    is_back_edge,
    needed_functions,
    reachable,
)

# What changes a variable under the reader's eyes, may wait for ever, or ends the process.
_UNWANTED = re.compile(r"Assign|Apply|^(Resource)?Scatter|Queue|Iterator|Barrier|Stage|Recv|Abort")
_NESTING = {"Enter": 1, "Switch": 1, "Merge": -1, "Exit": -2}


def observable(graph: Graph, fed: Collection[Tensor]) -> list[Tensor]:
    """The model's tensors that these feeds reach or meet, and that a run returns harmlessly.

    A tensor inside a v1 loop or branch has many values or none, so it is left out.
    """
    roles = Roles(graph)

    def needs(op: Operation) -> list[Operation]:
        return [tensor.op for tensor in op.inputs if tensor not in fed] + op.control_inputs

    needed_by: dict[Operation, list[Operation]] = defaultdict(list)
    depths: dict[Operation, int] = {}
    for op in roles.order:
        for other in needs(op):
            needed_by[other].append(op)
        is_loop_head = any(is_back_edge(other, op) for other in needs(op))
        step = 0 if is_loop_head else _NESTING.get(op.type.removeprefix("Ref"), 0)
        depths[op] = max(max((depths.get(other, 0) for other in needs(op)), default=0) + step, 0)
    obstacles = [op for op in (*graph, *needed_by) if not _is_harmless(op)]
    blocked = reachable(obstacles, needed_by.__getitem__)
    reached = descendants(tensor.op for tensor in fed)
    relevant = ancestors(op for op in reached if op not in blocked)
    return [
        tensor
        for op in roles.order
        if roles.of[op] is not Role.INTERNAL and not depths[op] and not constant_text(op)
        for tensor in op.outputs
        if tensor.dtype.is_numpy_compatible
        and (tensor in fed or (op in relevant and op not in blocked))
        and (tensor.consumers() or not tensor.value_index)
    ]


def initializers(graph: Graph) -> list[Operation]:
    """The assignments that TensorFlow puts in each variable's own scope."""
    return [
        op
        for op in graph
        if op.type in ("Assign", "AssignVariableOp")
        and op.inputs
        and op.name == f"{op.inputs[0].op.name}/Assign"
        and not any(map(_reaches_outside, ancestors([op])))
    ]


def _reaches_outside(op: Operation) -> bool:
    inner = [other for function in needed_functions([op]) for other in function.operations]
    return any(each.type in FILE_OPS or each.type in PYTHON_OPS for each in (op, *inner))


def _is_harmless(op: Operation) -> bool:
    is_unfed = op.type in ("Placeholder", "PlaceholderV2")
    is_unwanted = op.schema is None or (_UNWANTED.search(op.type) and has_effects(op))
    return not (is_unfed or is_unwanted or _reaches_outside(op))
