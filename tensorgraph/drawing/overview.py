"""Collapsing enough scopes of a large graph for its structure to show."""

from __future__ import annotations

from collections.abc import Container

from tensorgraph.analysis.roles import Role
from tensorgraph.drawing.clusters import clustered
from tensorgraph.drawing.overlays import Overlay
from tensorgraph.drawing.scope_roles import RoleIndex
from tensorgraph.drawing.scope_tree import Member, Scope, cluster, operations_of
from tensorgraph.graph import Operation
from tensorgraph.graph.op_types import CALL_OPS
from tensorgraph.graph.traversal import called_functions

LARGE = 120  # A drawing of more boxes than this becomes an overview.

_WRAPPER_OPS = frozenset({"_Arg", "_Retval", "Const", "Identity", "NoOp"})
_BUDGET = 90
_SMALL_SHARE = 0.02  # Of the FLOPs of its costliest peer, for a scope to be opened last.
_TOO_FEW = 20  # With fewer boxes, the largest scope is opened even past the budget.
_LARGE_SHARE = 0.15  # Of the FLOPs of its peers, for a scope to be opened while they are not.


class Overview:
    """Opens the model level by level while it fits, the scopes with the most FLOPs first.

    Internal scopes stay closed, and a function shows only once a call to it does. In any case, the
    `wanted` members show, and the `whole` scopes among them show all of theirs.
    """

    def __init__(
        self,
        root: Scope,
        roles: RoleIndex,
        overlay: Overlay,
        wanted: Container[Member] = (),
        whole: Container[Scope] = (),
    ) -> None:
        self._root = root
        self._wanted = wanted
        self._whole = whole
        self._roles = roles
        self._overlay = overlay
        self._uncalled = {scope.function: scope for scope in root.children() if scope.function}
        self._next_level: list[Scope] = []
        self._cheap: list[Scope] | None = []
        self._boxes = 1

    def apply(self) -> list[str]:
        """Rearrange the tree. Returns the paths of the scopes that stay closed, largest first."""
        root = self._root
        allowed = {scope for scope in root.walk() if scope.is_open}
        for scope in allowed:
            scope.is_open = False
        root.members = [m for m in root.members if not (isinstance(m, Scope) and m.function)]
        self._open(root, clustered(root, self._roles, self._stands_out))
        for function, scope in list(self._uncalled.items()):
            if self._stands_out(scope):
                self._show(self._uncalled.pop(function))
        closed: list[Scope] = []
        while self._next_level:
            level, self._next_level = sorted(self._next_level, key=lambda s: -s.size), []
            self._open_level([scope for scope in level if scope in allowed])
            closed += level
            if self._cheap and not self._next_level:
                self._next_level, self._cheap = self._cheap, None
        closed = [scope for scope in dict.fromkeys(closed) if not scope.is_open]
        others: list[Member] = list(self._uncalled.values())
        if len(others) > 1:
            others = [cluster(f"{len(others):,} other functions", others, root)]
        root.members += others
        closed.sort(key=lambda scope: (self._roles.role(scope) is not Role.MIXED, -scope.size))
        return [scope.path for scope in closed or self._uncalled.values() if scope.path]

    def _open_level(self, level: list[Scope]) -> None:
        asked = [s for s in level if s in self._whole or any(m in self._wanted for m in s.members)]
        weights = self._weights([s for s in level if s not in asked and self._is_worth_opening(s)])
        if self._cheap is not None:
            # These wait until the costly scopes are open at every depth.
            least = _SMALL_SHARE * max(weights.values(), default=0)
            self._cheap += [scope for scope, weight in weights.items() if weight < least]
            weights = {scope: weight for scope, weight in weights.items() if weight >= least}
        choices = {scope: clustered(scope, self._roles, self._stands_out) for scope in weights}
        total = sum(weights.values())
        large = [scope for scope in choices if weights[scope] >= _LARGE_SHARE * total]
        chosen = list(choices)[:1] if self._boxes < _TOO_FEW else []
        for some in (*(large[:end] for end in range(1, len(large) + 1)), list(choices)):
            if some and self._boxes + sum(len(choices[s]) - 1 for s in some) <= _BUDGET:
                chosen = some
        for scope in chosen:
            self._open(scope, choices[scope])
        for scope in asked:
            is_whole = scope in self._whole
            self._open(
                scope,
                scope.members if is_whole else clustered(scope, self._roles, self._stands_out),
            )

    def _weights(self, scopes: list[Scope]) -> dict[Scope, int]:
        """The FLOPs of each scope, most first; or if none is known to have any, their sizes."""
        flops = {scope: self._roles.flops(scope) for scope in scopes} if len(scopes) > 1 else {}
        weights = flops if any(flops.values()) else {scope: scope.size for scope in scopes}
        return dict(sorted(weights.items(), key=lambda entry: -entry[1]))

    def _is_worth_opening(self, scope: Scope) -> bool:
        if self._overlay.colors:
            return self._stands_out(scope)
        return self._roles.role(scope) is Role.MIXED

    def _stands_out(self, member: Member) -> bool:
        if member in self._wanted:
            return True
        return bool(self._overlay.colors) and self._overlay.stands_out(operations_of(member))

    def _open(self, scope: Scope, members: list[Member]) -> None:
        scope.is_open, scope.members = True, members
        self._boxes += len(members) - 1
        self._next_level += scope.children()
        callers = [member for member in members if isinstance(member, Operation)]
        for op in callers:
            for function in called_functions(op):
                if function in self._uncalled and self._roles.role(op) is not Role.INTERNAL:
                    body = self._uncalled.pop(function)
                    self._show(body)
                    callers += body.operations() if self._is_wrapper(body) else ()

    def _show(self, function: Scope) -> None:
        self._root.members.append(function)
        self._boxes += 1
        if not self._is_wrapper(function):
            self._next_level.append(function)

    def _is_wrapper(self, function: Scope) -> bool:
        """Whether a function only passes its arguments on to another, as a signature's does."""
        types = {op.type for op in function.operations()}
        return types <= CALL_OPS | _WRAPPER_OPS and not self._stands_out(function)
