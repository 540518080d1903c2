"""Choosing the tensors to fetch, for a drawing that shows the values of one run."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cache

from tensorgraph.analysis.roles import Role, Roles
from tensorgraph.drawing.labels import constant_text
from tensorgraph.graph import Graph, Operation, Tensor, traversal
from tensorgraph.graph.effects import has_effects
from tensorgraph.graph.op_types import ASSIGNMENTS, REQUIRED_INPUTS
from tensorgraph.registry.traits import traits

# Ops that would update a variable, may block for ever, or end the process.
_UNSAFE = re.compile(r"Apply|^(Resource)?Scatter|Queue|Iterator|Barrier|Stage|Recv|Abort")
_NESTING = {"Enter": 1, "Switch": 1, "Merge": -1, "Exit": -2}


def observable(graph: Graph, fed: Collection[Tensor]) -> list[Tensor]:
    """The model's tensors that these feeds determine, and that are safe to fetch.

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
        is_loop_head = any(traversal.is_back_edge(other, op) for other in needs(op))
        step = 0 if is_loop_head else _NESTING.get(op.type.removeprefix("Ref"), 0)
        depths[op] = max(max((depths.get(other, 0) for other in needs(op)), default=0) + step, 0)
    obstacles = _with_callers(graph, _is_unsafe)
    obstacles += filter(_is_unsafe_at_top_level, (*graph, *needed_by))
    blocked = traversal.reachable(obstacles, needed_by.__getitem__)
    reached = traversal.descendants(tensor.op for tensor in fed)
    relevant = traversal.ancestors(op for op in reached if op not in blocked)
    consumed = {tensor for op in graph for tensor in op.inputs}
    return [
        tensor
        for op in roles.order
        if roles.of[op] is not Role.INTERNAL and not depths[op] and not constant_text(op)
        for tensor in op.outputs
        if tensor.dtype.is_numpy_compatible
        and (tensor in fed or (op in relevant and op not in blocked))
        and (tensor in consumed or not tensor.value_index)
    ]


def initializers(graph: Graph) -> list[Operation]:
    """The assignments that TensorFlow puts in each variable's own scope."""
    unsafe = traversal.descendants(_with_callers(graph, _is_external))
    return [
        op
        for op in graph
        if op.type in ASSIGNMENTS
        and op.inputs
        and op.name == f"{op.inputs[0].op.name}/Assign"
        and op not in unsafe
    ]


def _with_callers(graph: Graph, applies: Callable[[Operation], bool]) -> list[Operation]:
    """The operations that match, or need a function with one that does.

    Unlike `call_graph.Search`, it also looks into the functions of other ops, such as a dataset's.
    """
    within = cache(lambda function: any(map(applies, function.operations)))
    needed = traversal.needed_functions
    return [op for op in graph if applies(op) or any(map(within, needed([op])))]


def _is_external(op: Operation) -> bool:
    return traits(op.type).touches_files or traits(op.type).calls_python


def _is_unsafe(op: Operation) -> bool:
    return _is_external(op) or bool(_UNSAFE.search(op.type) and has_effects(op))


def _is_unsafe_at_top_level(op: Operation) -> bool:
    """In a function, an assignment must pass: it is how a Keras layer advances its seed."""
    return op.schema is None or op.type in REQUIRED_INPUTS or "Assign" in op.type
