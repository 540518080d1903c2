"""The roles of operations and scopes across a graph and its functions."""

from __future__ import annotations

from collections import Counter

from tensorgraph.analysis.roles import Role, Roles, is_internal_function
from tensorgraph.drawing.scope_tree import Member, Scope
from tensorgraph.graph import Graph, Operation

_NEARLY_ALL = 0.95


class Survey:
    """Finds the roles in each graph or body on first need. `overrides` take their place."""

    def __init__(self) -> None:
        self._roles: dict[Graph, Roles] = {}
        self._lateness: dict[Graph, dict[Operation, int]] = {}
        self.overrides: dict[Operation, Role] = {}

    def roles(self, graph: Graph) -> Roles:
        """The roles in one graph or body."""
        if graph not in self._roles:
            self._roles[graph] = Roles(graph)
        return self._roles[graph]

    def role(self, member: Member) -> Role:
        """The role of an operation; of a scope, the one that its operations share, or `MIXED`."""
        if isinstance(member, Scope):
            return self._scope_role(member)
        return self.overrides.get(member) or self.roles(member.graph).of.get(member, Role.MISSING)

    def lateness(self, graph: Graph) -> dict[Operation, int]:
        """The latest step for each of the model's operations, from 0 at its ends downward."""
        if graph not in self._lateness:
            steps = self._lateness[graph] = {}
            for op in reversed(self.roles(graph).order):
                if self.role(op) not in (Role.INTERNAL, Role.CONSTANT):
                    steps[op] = min((steps.get(user, 0) - 1 for user in op.users()), default=0)
        return self._lateness[graph]

    def is_parameter(self, op: Operation) -> bool:
        """Whether no input of the graph leads to an operation."""
        return op in self.roles(op.graph).parameters

    def is_constant(self, member: Member) -> bool:
        """Whether this is a constant or a scope of them, even if it serves machinery."""
        is_const = isinstance(member, Operation) and member.type == "Const"
        return self.role(member) is Role.CONSTANT or (is_const and member not in self.overrides)

    def _scope_role(self, scope: Scope) -> Role:
        if scope.function:
            return Role.INTERNAL if is_internal_function(scope.function.name) else Role.MIXED
        counts = Counter(map(self.role, scope.operations()))
        total = counts.total()
        internal = counts.pop(Role.INTERNAL, 0)
        if counts.keys() <= {Role.VARIABLE, Role.CONSTANT} and counts[Role.VARIABLE]:
            return Role.VARIABLE
        if internal > _NEARLY_ALL * total:
            return Role.INTERNAL
        shared = (Role.CONSTANT, Role.PLACEHOLDER, Role.OUTPUT)
        return next((role for role in shared if counts.keys() == {role}), Role.MIXED)
