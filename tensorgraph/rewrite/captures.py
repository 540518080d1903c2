"""The constants that branches and loops capture, which their functions see as arguments."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

import numpy as np

from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.function import Function
from tensorgraph.graph.handles import source_of
from tensorgraph.graph.op_types import BRANCHES
from tensorgraph.graph.operation import is_well_formed
from tensorgraph.graph.traversal import all_operations, called_functions, reachable
from tensorgraph.rewrite.calls import call_kind
from tensorgraph.rewrite.constants import known_value
from tensorgraph.values.arrays import Array


class Captures:
    """Follows the arguments of a graph's functions outward. It does not see later edits."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def known_value(self, tensor: Tensor) -> Array | None:
        """The value of a constant, or of an argument that is always the same constant."""
        found = reachable([tensor], self._captured)
        values = [known_value(each) for each in found if not self._captured(each)]
        if not values or any(value is None for value in values):
            return None
        first, *others = values
        is_one = all(np.array_equal(np.asarray(first), np.asarray(other)) for other in others)
        return first if is_one else None

    @cached_property
    def _callers(self) -> dict[Function, list[Operation]]:
        callers = defaultdict(list)
        for op in all_operations(self._graph):
            for function in called_functions(op):
                callers[function].append(op)
        return callers

    def _captured(self, tensor: Tensor) -> list[Tensor]:
        """What each caller gives for an argument; nothing unless all of that is known."""
        tensor, function = source_of(tensor), tensor.graph.function
        if function is None or tensor not in function.inputs:
            return []
        index, given = function.inputs.index(tensor), []
        for op in self._callers.get(function, ()):
            skipped = int(op.type in BRANCHES)
            fits = is_well_formed(op) and len(op.inputs) == skipped + len(function.inputs)
            # A plain function may also be called from outside, through a model's object graph.
            if not (fits and (skipped or _is_loop_invariant(op, index))):
                return []
            given.append(op.inputs[skipped + index])
        return given


def _is_loop_invariant(op: Operation, index: int) -> bool:
    if call_kind(op) != "While" or op.get_attr("body").name not in op.graph.functions:
        return False
    body = op.graph.functions[op.get_attr("body").name]
    pairs = list(zip(body.inputs, body.outputs))
    return index < len(pairs) and source_of(pairs[index][1]) is pairs[index][0]
