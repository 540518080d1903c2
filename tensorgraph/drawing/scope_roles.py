"""The roles of operations and scopes across a graph and its functions."""

from __future__ import annotations

from collections import Counter
from functools import cache

from tensorgraph.analysis.costs import op_flops
from tensorgraph.analysis.roles import Role, Roles, is_internal_function
from tensorgraph.drawing.scope_tree import Member, Scope, operations_of
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.inference.engine import infer_all
from tensorgraph.graph.traversal import called_functions
from tensorgraph.registry.traits import traits

_NEARLY_ALL = 0.95


def _roles_and_shapes(graph: Graph) -> Roles:
    infer_all(graph)  # One pass is faster than asking for each tensor that is drawn.
    return Roles(graph)


class RoleIndex:
    """The roles in each graph and function body, found on demand. `overrides` come first."""

    def __init__(self) -> None:
        self._roles = cache(_roles_and_shapes)
        self._levels: dict[Graph, dict[Operation, int]] = {}
        self._own: dict[Operation, Role] = {}
        self._op_flops = cache(op_flops)
        self.overrides: dict[Operation, Role] = {}

    def role(self, member: Member) -> Role:
        """The role of an operation; of a scope, the one that its operations share, or `MIXED`."""
        return self._scope_role(member) if isinstance(member, Scope) else self._op_role(member)

    def _op_role(self, op: Operation) -> Role:
        return self.overrides.get(op) or self._own.get(op) or self._first_role(op)

    def _first_role(self, op: Operation) -> Role:
        roles = self._roles(op.graph).of
        if op in roles:
            self._own.update(roles)
        return roles.get(op, Role.MISSING)

    def flops(self, member: Member) -> int:
        """Those of the model's operations in a member, with the functions that they call."""
        ops = (op for op in operations_of(member) if traits(op.type).flops or called_functions(op))
        return sum(self._op_flops(op) for op in ops if self.role(op) is not Role.INTERNAL)

    def alap_levels(self, graph: Graph) -> dict[Operation, int]:
        """The as-late-as-possible level of the model's operations: 0 at its outputs, else less."""
        if graph not in self._levels:
            levels = self._levels[graph] = {}
            for op in reversed(self._roles(graph).order):
                if self.role(op) not in (Role.INTERNAL, Role.CONSTANT):
                    levels[op] = min((levels.get(user, 0) - 1 for user in op.users()), default=0)
        return self._levels[graph]

    def is_parameter(self, op: Operation) -> bool:
        """Whether an operation depends on no graph input."""
        return op in self._roles(op.graph).parameters

    def is_constant(self, member: Member) -> bool:
        """Whether this is a constant or a scope of them, even if only internal ops use it."""
        is_const = isinstance(member, Operation) and member.type == "Const"
        return self.role(member) is Role.CONSTANT or (is_const and member not in self.overrides)

    def _scope_role(self, scope: Scope) -> Role:
        if scope.op:
            return self.role(scope.op)
        if scope.function:
            return Role.INTERNAL if is_internal_function(scope.function.name) else Role.MIXED
        counts = Counter(map(self._op_role, scope.operations()))
        total = counts.total()
        internal = counts.pop(Role.INTERNAL, 0)
        if counts.keys() <= {Role.VARIABLE, Role.CONSTANT} and counts[Role.VARIABLE]:
            return Role.VARIABLE
        if internal > _NEARLY_ALL * total:
            return Role.INTERNAL
        shared = (Role.CONSTANT, Role.PLACEHOLDER, Role.OUTPUT)
        return next((role for role in shared if counts.keys() == {role}), Role.MIXED)
