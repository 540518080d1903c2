"""Clustering a scope's members into fewer boxes, for an overview."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate

from tensorgraph.analysis.roles import Role
from tensorgraph.drawing.scope_roles import RoleIndex
from tensorgraph.drawing.scope_tree import (
    Member,
    Scope,
    cluster,
    operations_of,
    short_name,
    size_of,
)
from tensorgraph.graph import Operation
from tensorgraph.layout.text import shortened

_SHORTEST_SERIES = 4
_MOST_INTERNAL = 8
_MOST_ENDPOINTS = 16
_MOST_MEMBERS = 100
_MOST_NEIGHBOURS = 16
_MOST_APART = 12  # Of each kind that is not clustered: hubs, large scopes, and endpoints.
_LARGE_SHARE = 0.1
_RUNS = 14
_INTERNAL_TITLE = "training and saving"
_NUMBER = re.compile(r"_\d+(?=/|$)")


def clustered(scope: Scope, roles: RoleIndex, stands_out: Callable[[Member], bool]) -> list[Member]:
    """The members without constants, with internal ops clustered; and the rest, if too many."""
    apart: list[Member] = []
    internal: list[Member] = []
    model: list[Member] = []
    shown = [m for m in scope.members if stands_out(m) or not _is_minor_constant(m, roles)]
    for member in shown or scope.members:
        is_internal = roles.role(member) is Role.INTERNAL
        (apart if stands_out(member) else internal if is_internal else model).append(member)
    for role, plural in (Role.PLACEHOLDER, "inputs"), (Role.OUTPUT, "outputs"):
        ends = dict.fromkeys(member for member in model if roles.role(member) is role)
        if len(ends) > _MOST_ENDPOINTS:
            model = [member for member in model if member not in ends]
            apart.append(cluster(plural, list(ends), scope))
    if len(model) > _MOST_MEMBERS:
        model = _runs(model, scope, roles)
        internal = [cluster(_INTERNAL_TITLE, internal, scope)] if len(internal) > 1 else internal
    return [*apart, *model, *_series(internal, scope)]


def _is_minor_constant(member: Member, roles: RoleIndex) -> bool:
    """Any constant but one that a function returns, whose result would have no input."""
    return roles.is_constant(member) and not any(
        user.type == "_Retval" for op in operations_of(member) for user in op.users()
    )


def _series(members: list[Member], scope: Scope) -> list[Member]:
    """Cluster the members whose names differ only in a number; and all, if many remain."""
    series: dict[str, list[Member]] = defaultdict(list)
    for member in members:
        series[_NUMBER.sub("", short_name(member, scope))].append(member)
    result: list[Member] = []
    for stem, copies in series.items():
        is_long = len(copies) >= _SHORTEST_SERIES
        result += [cluster(f"{stem} ({len(copies):,})", copies, scope)] if is_long else copies
    return [cluster(_INTERNAL_TITLE, members, scope)] if len(result) > _MOST_INTERNAL else result


class _MemberGraph:
    """The quotient graph of a scope's members, without internal ops and constants."""

    def __init__(self, members: list[Member], roles: RoleIndex) -> None:
        member_of = {op: member for member in members for op in operations_of(member)}
        alap = roles.alap_levels(next(iter(member_of)).graph)
        ops = sorted(filter(alap.__contains__, member_of), key=lambda op: -alap[op])
        self.backward = [member_of[op] for op in ops]  # Consumers come before their producers.
        self.consumers: dict[Member, dict[Member, None]] = {member: {} for member in members}
        self.producers: dict[Member, dict[Member, None]] = {member: {} for member in members}
        self.levels: dict[Member, int] = {}  # Of those that depend on a graph input.
        for op, member in zip(ops, self.backward):
            if not roles.is_parameter(op):
                self.levels[member] = alap[op]
            for tensor in op.inputs:
                producer = member_of.get(tensor.op, member)
                if producer is not member and not roles.is_constant(tensor.op):
                    self.consumers[producer][member] = self.producers[member][producer] = None


def _kept_apart(members: list[Member], graph: _MemberGraph, roles: RoleIndex) -> dict[Member, None]:
    """The members that are not clustered."""
    total = sum(map(size_of, members))
    hubs = [
        member
        for member in members
        if max(len(graph.consumers[member]), len(graph.producers[member])) > _MOST_NEIGHBOURS
    ]
    large = [member for member in members if size_of(member) >= _LARGE_SHARE * total]
    ends = [m for m in members if roles.role(m) in (Role.PLACEHOLDER, Role.OUTPUT)]
    return {m: None for some in (hubs, large, ends) if len(some) <= _MOST_APART for m in some}


def _runs(members: list[Member], scope: Scope, roles: RoleIndex) -> list[Member]:
    """Clusters of consecutive members, each with the parameters that feed it."""
    graph = _MemberGraph(members, roles)
    apart = _kept_apart(members, graph, roles)
    levels = {m: level for m, level in graph.levels.items() if graph.producers[m] or m in apart}
    owners = {member: member for member in (*levels, *apart)}
    for member in graph.backward:
        if member not in owners:
            found = [owners[other] for other in graph.consumers[member] if other in owners]
            if found:
                owners[member] = min(found, key=lambda owner: levels.get(owner, 0))
    owned: dict[Member | None, list[Member]] = defaultdict(list)
    for member in members:
        owned[owners.get(member)].append(member)
    line = sorted((member for member in levels if member not in apart), key=levels.__getitem__)
    runs = _cut(line, graph.consumers) if len(line) > _MOST_MEMBERS else [[m] for m in line]
    result: list[Member] = [cluster("other operations", owned[None], scope)] if owned[None] else []
    for run in [[member] for member in apart] + runs:
        inside = [member for owner in run for member in owned[owner]]
        names = [shortened(short_name(m, scope).partition("/")[0], 26) for m in (run[0], run[-1])]
        title = " … ".join(dict.fromkeys(names))
        is_lone_op = len(inside) == 1 and isinstance(inside[0], Operation)
        result.append(inside[0] if is_lone_op else cluster(title, inside, scope))
    return result


def _cut(line: list[Member], consumers: Mapping[Member, Iterable[Member]]) -> list[list[Member]]:
    """Cut where the fewest edges cross, which keeps a residual block in one piece."""
    place = {member: i for i, member in enumerate(line)}
    changes = [0] * (len(line) + 1)
    for i, member in enumerate(line):
        last = max((place.get(consumer, 0) for consumer in consumers[member]), default=0)
        if last > i:
            changes[i + 1] += 1
            changes[last + 1] -= 1
    passing = list(accumulate(changes))
    longest = len(line) // _RUNS + 2
    runs, start = [], 0
    while start < len(line):
        latest = min(start + longest, len(line))
        earliest = min(start + longest // 3, latest)
        end = min(range(latest, earliest - 1, -1), key=passing.__getitem__)
        runs.append(line[start:end])
        start = end
    return runs
