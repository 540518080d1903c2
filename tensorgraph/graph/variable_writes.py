"""Finding the operations that write a variable, also inside the functions that they run."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from tensorgraph.graph.call_graph import runs_functions
from tensorgraph.graph.graph import Graph
from tensorgraph.graph.handles import handle_users, source_of
from tensorgraph.graph.op_types import BRANCHES
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.traversal import ancestors, called_functions, reachable
from tensorgraph.graph.variables import variable_ops

WRITE = re.compile(
    r"(?:Resource)?(Assign|ScatterNd|Scatter|StridedSliceAssign)"
    r"(Update|Add|Sub|Mul|Div|Min|Max|)(?:VariableOp)?"
)
"""The types of assignments and scatters. Its groups are the kind and the arithmetic."""


class Writes:
    """Tells assignments and scatters, looking into the ops that `enters` chooses."""

    def __init__(self, enters: Callable[[Operation], bool] = runs_functions) -> None:
        self._enters = enters
        self._users: dict[Graph, dict[Operation, list[Operation]]] = {}

    def __call__(self, op: Operation, variable: Operation) -> bool:
        """Whether `op`, which takes a variable or an argument that stands for one, writes it."""
        uses = reachable([(op, variable)], lambda use: self._inner_uses(*use))
        return any(WRITE.fullmatch(user.type) for user, _ in uses)

    def _inner_uses(self, op: Operation, source: Operation) -> list[tuple[Operation, Operation]]:
        uses, arguments = [], op.inputs[op.type in BRANCHES :]
        for function in called_functions(op) if self._enters(op) else ():
            body = function.graph
            if body not in self._users:
                self._users[body] = handle_users(body, (each.op for each in function.inputs))
            for argument, given in zip(function.inputs, arguments):
                if source_of(given).op is source:
                    uses += [(user, argument.op) for user in self._users[body][argument.op]]
        return uses


def written_variables(graph: Graph, roots: Iterable[Operation]) -> list[Operation]:
    """The variables that a run of these operations may assign or scatter into."""
    needed, writes = ancestors(roots), Writes()
    users = handle_users(graph, (op for op in variable_ops(graph) if op in needed))
    return [v for v, ops in users.items() if any(op in needed and writes(op, v) for op in ops)]
