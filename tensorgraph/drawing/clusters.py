"""Clustering a scope's members into fewer boxes, for an overview."""

from __future__ import annotations

import heapq
import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate, filterfalse, groupby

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
from tensorgraph.graph.traversal import called_functions, is_back_edge, reachable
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
_EARLY_TITLE = "initializers"
_NUMBER = re.compile(r"_\d+(?=/|$)")


def clustered(
    scope: Scope, roles: RoleIndex, stands_out: Callable[[Member], bool], most: int = _MOST_MEMBERS
) -> list[Member]:
    """The members without constants, with internal ops clustered; and the rest, if over `most`.

    What `stands_out` is in no cluster. Clustering makes no cycle that the members do not have.
    """
    apart = {member for member in scope.members if stands_out(member)}
    shown = [m for m in scope.members if m in apart or not _is_minor_constant(m, roles)]
    graph = _MemberGraph(shown or scope.members, roles)
    role_of = {member: roles.role(member) for member in graph.members}
    model = [member for member, role in role_of.items() if role is not Role.INTERNAL]
    model = model or graph.members  # As inside a saver, which is then cut like a model.
    kept = {*model, *apart}
    after = reachable(kept, graph.consumers.__getitem__)
    before = reachable(kept, graph.producers.__getitem__)
    # An internal op on a path between two that are kept must keep its place in the line.
    line = [member for member in graph.members if member in after and member in before]
    early = [member for member in graph.members if member in before and member not in after]
    late = [member for member in graph.members if member not in before]

    free = [member for member in line if member not in apart]
    sources = [m for m in free if not any(other in after for other in graph.producers[m])]
    sinks = [m for m in free if not any(other in before for other in graph.consumers[m])]
    inputs = [member for member in sources if role_of[member] is Role.PLACEHOLDER]
    outputs = [member for member in sinks if role_of[member] is Role.OUTPUT]
    passed = [
        member
        for member in sources
        if role_of[member] is Role.VARIABLE
        and all(_is_call(other) or other not in before for other in graph.consumers[member])
    ]
    ends: list[Member] = []
    for title, some in ("inputs", inputs), ("variables", passed), ("outputs", outputs):
        if len(some) > _MOST_ENDPOINTS:
            ends.append(cluster(title, some, scope))
            taken = set(some)
            line = [member for member in line if member not in taken]
    is_long = len(line) > most
    if is_long:
        line = _runs(line, apart, scope, roles, most)
    internal = [
        member
        for title, some in ((_EARLY_TITLE, early), (_INTERNAL_TITLE, late))
        for member in _series(title, some, graph, scope, 1 if is_long else _MOST_INTERNAL)
    ]
    return [*ends, *line, *internal]


def run_title(run: list[Member], scope: Scope) -> str:
    """The names of the first and the last member, as in `res2a … res2c`."""
    names = [shortened(short_name(m, scope).partition("/")[0], 26) for m in (run[0], run[-1])]
    return " … ".join(dict.fromkeys(names))


def _is_call(member: Member) -> bool:
    return isinstance(member, Operation) and bool(called_functions(member))


def _is_minor_constant(member: Member, roles: RoleIndex) -> bool:
    """Any constant but one that a function returns, whose result would have no input."""
    return roles.is_constant(member) and not any(
        user.type == "_Retval" for op in operations_of(member) for user in op.users()
    )


def _series(
    title: str, members: list[Member], graph: _MemberGraph, scope: Scope, most: int
) -> list[Member]:
    """Cluster the members whose names differ only in a number; and all, if over `most` remain."""
    series: dict[str, list[Member]] = defaultdict(list)
    for member in members:
        series[_NUMBER.sub("", short_name(member, scope))].append(member)
    result: list[Member] = []
    boxes: dict[Member, Member] = {}
    for stem, copies in series.items():
        if len(copies) >= _SHORTEST_SERIES:
            result.append(cluster(f"{stem} ({len(copies):,})", copies, scope))
            boxes.update(dict.fromkeys(copies, result[-1]))
        else:
            result += copies
    if len(result) > most or (boxes and graph.has_cycle_through(boxes)):
        return [cluster(title, members, scope)]
    return result


class _MemberGraph:
    """The quotient graph of a scope's members, without back edges and the edges of constants."""

    def __init__(self, members: list[Member], roles: RoleIndex) -> None:
        self.members = members
        self.consumers: dict[Member, dict[Member, None]] = {member: {} for member in members}
        self.producers: dict[Member, dict[Member, None]] = {member: {} for member in members}
        self.member_of = {op: member for member in members for op in operations_of(member)}
        for op, member in self.member_of.items():
            for other in op.dependencies():
                producer = self.member_of.get(other, member)
                if not (producer is member or roles.is_constant(other) or is_back_edge(other, op)):
                    self.consumers[producer][member] = self.producers[member][producer] = None

    def has_cycle_through(self, clusters: Mapping[Member, Member]) -> bool:
        """Whether a path would leave a cluster and come back. `clusters` is by member."""
        successors: dict[Member, set[Member]] = defaultdict(set)
        for member, consumers in self.consumers.items():
            box = clusters.get(member, member)
            successors[box] |= {clusters.get(other, other) for other in consumers} - {box}
        return any(
            box in reachable(successors[box], successors.__getitem__)
            for box in {*clusters.values()}
        )

    def sorted(self, levels: Mapping[Member, int]) -> list[Member]:
        """Kahn's topological sort, by least level. A true cycle is cut at its least level too."""
        by_level = sorted(self.members, key=lambda member: levels.get(member, -math.inf))
        places = {member: place for place, member in enumerate(by_level)}
        waiting = {member: len(self.producers[member]) for member in by_level}
        ready = [places[member] for member in by_level if not waiting[member]]
        remaining = (member for member in by_level if member in waiting)
        order: list[Member] = []
        while waiting:
            order.append(by_level[heapq.heappop(ready)] if ready else next(remaining))
            del waiting[order[-1]]
            for consumer in self.consumers[order[-1]]:
                if consumer in waiting:
                    waiting[consumer] -= 1
                    if not waiting[consumer]:
                        heapq.heappush(ready, places[consumer])
        return order


def _levels(graph: _MemberGraph, roles: RoleIndex) -> dict[Member, int]:
    """The place along the model of each member that computes from another, and not from weights.

    Where there is none, as in a saver, the order in which the members were made serves.
    """
    alap = roles.alap_levels(next(iter(graph.member_of)).graph)
    levels: dict[Member, int] = {}
    for op, member in graph.member_of.items():
        if op in alap and not roles.is_parameter(op):
            levels[member] = min(alap[op], levels.get(member, 0))
    levels = {member: level for member, level in levels.items() if graph.producers[member]}
    return levels or {m: i for i, m in enumerate(graph.members) if graph.producers[m]}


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


def _runs(
    members: list[Member], apart: set[Member], scope: Scope, roles: RoleIndex, most: int
) -> list[Member]:
    """Clusters of members that follow each other in a topological order, with their parameters.

    A run ends at each member that is kept apart, which would otherwise be both before and after it.
    """
    graph = _MemberGraph(members, roles)
    alone = {*apart, *_kept_apart(members, graph, roles)}
    levels = _levels(graph, roles)
    order = graph.sorted(levels)
    places = {member: place for place, member in enumerate(order)}
    owners = {member: member for member in order if member in levels or member in alone}
    line = list(owners)
    for member in reversed(order):
        found = [owners[other] for other in graph.consumers[member] if other in owners]
        if found and member not in owners:
            owners[member] = min(found, key=places.__getitem__)
    owned: dict[Member | None, list[Member]] = defaultdict(list)
    for member in order:
        owned[owners.get(member)].append(member)
    # A source or a sink is on no path between two others, so it need not end a run.
    ends = [m for m in line if m in alone and not (graph.producers[m] and graph.consumers[m])]
    ends = [member for member in ends if len(owned[member]) == 1]
    line = list(filterfalse(set(ends).__contains__, line))
    is_long = len(line) + len(ends) > most - _MOST_INTERNAL
    longest = len(line) / _RUNS + 2
    # A member counts for more the more FLOPs it has, so that costly runs are short.
    flops = {member: roles.flops(member) for member in line} if is_long else {}
    total = sum(flops.values())
    lengths = {m: (1 + len(line) * flops[m] / total) / 2 if total else 1 for m in line}
    runs = [[member] for member in ends]
    for is_alone, stretch in groupby(line, alone.__contains__):
        if is_alone or not is_long:
            runs += [[member] for member in stretch]
        else:
            runs += _cut({member: lengths[member] / longest for member in stretch}, graph.consumers)
    result: list[Member] = [cluster("other operations", owned[None], scope)] if owned[None] else []
    for run in runs:
        inside = [member for owner in run for member in owned[owner]]
        if len(run) == 1 and (run[0] in alone or _is_call(run[0])):
            feeders = [member for member in inside if member is not run[0]]
            are_variables = all(roles.role(member) is Role.VARIABLE for member in feeders)
            title = "variables" if are_variables else f"inputs of {run_title(run, scope)}"
            result += [cluster(title, feeders, scope), *run] if len(feeders) > 1 else inside
        elif len(inside) == 1 and isinstance(inside[0], Operation):
            result += inside
        else:
            result.append(cluster(run_title(run, scope), inside, scope))
    return result


def _cut(
    lengths: Mapping[Member, float], consumers: Mapping[Member, Iterable[Member]]
) -> list[list[Member]]:
    """Runs of a length up to 1, cut where the fewest edges cross, which keeps a block whole."""
    line, offsets = list(lengths), [0, *accumulate(lengths.values())]
    place = {member: i for i, member in enumerate(line)}
    changes = [0] * (len(line) + 1)
    for i, member in enumerate(line):
        last = max((place.get(consumer, 0) for consumer in consumers[member]), default=0)
        if last > i:
            changes[i + 1] += 1
            changes[last + 1] -= 1
    passing = list(accumulate(changes))
    runs, start = [], 0
    while start < len(line):
        earliest, latest = (
            max(bisect(offsets, offsets[start] + length) - 1, start + 1) for length in (1 / 3, 1)
        )
        end = min(range(latest, earliest - 1, -1), key=passing.__getitem__)
        runs.append(line[start:end])
        start = end
    return runs
