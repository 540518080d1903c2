"""Arranging what is inside closed scopes, so that each opens to a level small enough to read."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable

from tensorgraph.drawing.clusters import clustered, run_title
from tensorgraph.drawing.scope_roles import RoleIndex
from tensorgraph.drawing.scope_tree import MOST_DEPTH, Member, Scope, cluster, open_scopes, size_of
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.traversal import topological_order

MOST_MEMBERS = 60  # Of one folder.
_MOST_OPEN = 24  # A folder with no more operations shows them all at once.
_MOST_FUNCTIONS = 8
_BULK = 0.7


def nest(
    root: Scope, roles: RoleIndex, ops: Iterable[Operation] = (), most_shown: float = math.inf
) -> None:
    """Arrange every closed scope. Those of `ops` that an overview left out are put back first.

    The innermost open scopes are closed until at most `most_shown` boxes and groups show.
    """
    _put_back(root, ops)
    opened = open_scopes(root)
    shown = sum(len(scope.members) for scope in opened)
    while shown > most_shown:
        opened[-1].is_open = False
        shown -= len(opened.pop().members)
    scopes = [root]
    for scope in scopes:
        if not scope.is_open:
            _arrange(scope, roles)
        scopes += scope.children()


def _arrange(folder: Scope, roles: RoleIndex) -> None:
    """Decide what shows when a folder is opened. All that is open inside it is final."""
    while len(folder.members) == 1 and isinstance(only := folder.members[0], Scope):
        if only.function:
            break
        folder.members, folder.prefix = only.members, only.prefix
    inside = folder.walk()[1:] if folder.size <= _MOST_OPEN else []
    if inside and len(inside) <= _MOST_OPEN:
        for scope in inside:
            scope.is_open = True
        return
    functions: list[Member] = [scope for scope in folder.children() if scope.function]
    folder.members = [m for m in folder.members if isinstance(m, Operation) or not m.function]
    for scope in folder.children():
        scope.is_open = False
    if len(folder.members) > MOST_MEMBERS and folder.depth < MOST_DEPTH:
        members = clustered(folder, roles, lambda member: False, MOST_MEMBERS)
        if len(members) > 1:
            ops, folder.members = folder.operations(), members
            _put_back(folder, ops)
    if folder.members and len(functions) > _MOST_FUNCTIONS:
        functions = [cluster(f"{len(functions):,} functions", functions, folder)]
    folder.members += functions
    while (count := len(folder.members)) > MOST_MEMBERS:
        step = min(math.isqrt(count) * 2, MOST_MEMBERS)
        parts = [folder.members[start : start + step] for start in range(0, count, step)]
        folder.members = [cluster(run_title(part, folder), part, folder) for part in parts]
    for scope in folder.children():
        scope.is_open = False
    _open_the_bulk(folder)


def _open_the_bulk(folder: Scope) -> None:
    """Open a scope that is nearly all of a folder, as a layer's ops are beside its variables."""
    room = MOST_MEMBERS - len(folder.members)
    for scope in folder.children():
        if scope.size > _BULK * folder.size and len(scope.members) <= room and not scope.function:
            scope.is_open = True
            for inner in scope.children():
                inner.is_open = False


def _put_back(root: Scope, ops: Iterable[Operation]) -> None:
    """Put each constant that the tree lacks beside its first user, inside a closed scope.

    A user that shows becomes a folder with its constants, so the picture keeps its boxes.
    """
    homes: dict[Operation, Scope] = {}
    showing = set(open_scopes(root))
    for scope in root.walk():
        homes.update((m, scope) for m in scope.members if isinstance(m, Operation))
    missing = [op for op in ops if op not in homes]
    if not missing:
        return
    folders: dict[Member, Scope] = {}
    unused: dict[Graph, Scope] = {}
    bodies = {scope.function: scope for scope in root.walk() if scope.function}
    additions: dict[Scope, list[Member]] = defaultdict(list)
    for op in reversed(topological_order(missing)):
        user = next((user for user in op.users() if user in homes), None)
        if user is None and op.graph not in unused:
            body = bodies.get(op.graph.function, root) if op.graph.function else root
            body.members.append(unused.setdefault(op.graph, cluster("constants", [], body)))
        elif user is not None and homes[user] in showing:
            homes[user] = folders[user] = cluster(user.name, [user], homes[user])
            folders[user].op = user
        homes[op] = unused[op.graph] if user is None else homes[user]
        additions[homes[op]].append(op)
    for scope in showing:
        scope.members = [folders.get(member, member) for member in scope.members]
    for scope, constants in additions.items():
        scope.members = [*reversed(constants), *scope.members]
    for scope in reversed(root.walk()):
        scope.size = sum(map(size_of, scope.members))
