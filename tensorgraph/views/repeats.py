"""Making fewer boxes of a scope's members, for an overview."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate

from tensorgraph.analysis.roles import Role
from tensorgraph.drawing.scope_roles import Survey
from tensorgraph.drawing.scope_tree import Member, Scope, bundle, operations_of, short_name, size_of
from tensorgraph.graph import Operation
from tensorgraph.layout.text import shortened

_SHORTEST_SERIES = 4
_MOST_INTERNAL = 8
_MOST_ENDS = 16
_MOST_MEMBERS = 100
_MOST_NEIGHBOURS = 16
_MOST_APART = 12  # Of each kind that stays out of the runs: hubs, large scopes, and ends.
_LARGE_SHARE = 0.1
_RUNS = 14
_MACHINERY = "training and saving"
_NUMBER = re.compile(r"_\d+(?=/|$)")


def folded(scope: Scope, survey: Survey, stands_out: Callable[[Member], bool]) -> list[Member]:
    """The members without constants, with machinery bundled, and if still too many, in runs."""
    apart: list[Member] = []
    internal: list[Member] = []
    model: list[Member] = []
    shown = [m for m in scope.members if stands_out(m) or not _is_minor_constant(m, survey)]
    for member in shown or scope.members:
        is_internal = survey.role(member) is Role.INTERNAL
        (apart if stands_out(member) else internal if is_internal else model).append(member)
    for role, plural in (Role.PLACEHOLDER, "inputs"), (Role.OUTPUT, "outputs"):
        ends = dict.fromkeys(member for member in model if survey.role(member) is role)
        if len(ends) > _MOST_ENDS:
            model = [member for member in model if member not in ends]
            apart.append(bundle(plural, list(ends), scope))
    if len(model) > _MOST_MEMBERS:
        model = _runs(model, scope, survey)
        internal = [bundle(_MACHINERY, internal, scope)] if len(internal) > 1 else internal
    return [*apart, *model, *_series(internal, scope)]


def _is_minor_constant(member: Member, survey: Survey) -> bool:
    """Any constant but one that a function returns, whose result would hang in the air."""
    return survey.is_constant(member) and not any(
        user.type == "_Retval" for op in operations_of(member) for user in op.users()
    )


def _series(members: list[Member], scope: Scope) -> list[Member]:
    """One bundle for members whose names differ only in a number; one for all if they are many."""
    series: dict[str, list[Member]] = defaultdict(list)
    for member in members:
        series[_NUMBER.sub("", short_name(member, scope))].append(member)
    result: list[Member] = []
    for stem, copies in series.items():
        is_long = len(copies) >= _SHORTEST_SERIES
        result += [bundle(f"{stem} ({len(copies):,})", copies, scope)] if is_long else copies
    return [bundle(_MACHINERY, members, scope)] if len(result) > _MOST_INTERNAL else result


class _Flow:
    """Which members of a scope feed which, machinery and constants aside."""

    def __init__(self, members: list[Member], survey: Survey) -> None:
        holder = {op: member for member in members for op in operations_of(member)}
        lateness = survey.lateness(next(iter(holder)).graph)
        ops = sorted(filter(lateness.__contains__, holder), key=lambda op: -lateness[op])
        self.backward = [holder[op] for op in ops]  # Consumers come before their producers.
        self.consumers: dict[Member, dict[Member, None]] = {member: {} for member in members}
        self.producers: dict[Member, dict[Member, None]] = {member: {} for member in members}
        self.levels: dict[Member, int] = {}  # Of those that an input of the graph leads to.
        for op, member in zip(ops, self.backward):
            if not survey.is_parameter(op):
                self.levels[member] = lateness[op]
            for tensor in op.inputs:
                producer = holder.get(tensor.op, member)
                if producer is not member and not survey.is_constant(tensor.op):
                    self.consumers[producer][member] = self.producers[member][producer] = None


def _landmarks(members: list[Member], flow: _Flow, survey: Survey) -> dict[Member, None]:
    """The members that stay out of the runs."""
    total = sum(map(size_of, members))
    hubs = [
        member
        for member in members
        if max(len(flow.consumers[member]), len(flow.producers[member])) > _MOST_NEIGHBOURS
    ]
    large = [member for member in members if size_of(member) >= _LARGE_SHARE * total]
    ends = [m for m in members if survey.role(m) in (Role.PLACEHOLDER, Role.OUTPUT)]
    return {m: None for some in (hubs, large, ends) if len(some) <= _MOST_APART for m in some}


def _runs(members: list[Member], scope: Scope, survey: Survey) -> list[Member]:
    """Bundles of members that follow each other, each with what feeds it from the side."""
    flow = _Flow(members, survey)
    apart = _landmarks(members, flow, survey)
    levels = {m: level for m, level in flow.levels.items() if flow.producers[m] or m in apart}
    owners = {member: member for member in (*levels, *apart)}
    for member in flow.backward:
        if member not in owners:
            found = [owners[other] for other in flow.consumers[member] if other in owners]
            if found:
                owners[member] = min(found, key=lambda owner: levels.get(owner, 0))
    owned: dict[Member | None, list[Member]] = defaultdict(list)
    for member in members:
        owned[owners.get(member)].append(member)
    line = sorted((member for member in levels if member not in apart), key=levels.__getitem__)
    runs = _cut(line, flow.consumers) if len(line) > _MOST_MEMBERS else [[m] for m in line]
    result: list[Member] = [bundle("other operations", owned[None], scope)] if owned[None] else []
    for run in [[member] for member in apart] + runs:
        inside = [member for owner in run for member in owned[owner]]
        names = [shortened(short_name(m, scope).partition("/")[0], 26) for m in (run[0], run[-1])]
        title = " … ".join(dict.fromkeys(names))
        is_lone_op = len(inside) == 1 and isinstance(inside[0], Operation)
        result.append(inside[0] if is_lone_op else bundle(title, inside, scope))
    return result


def _cut(flow: list[Member], consumers: Mapping[Member, Iterable[Member]]) -> list[list[Member]]:
    """Cut where the fewest lines pass, which keeps a residual block in one piece."""
    place = {member: i for i, member in enumerate(flow)}
    changes = [0] * (len(flow) + 1)
    for i, member in enumerate(flow):
        last = max((place.get(consumer, 0) for consumer in consumers[member]), default=0)
        if last > i:
            changes[i + 1] += 1
            changes[last + 1] -= 1
    passing = list(accumulate(changes))
    longest = len(flow) // _RUNS + 2
    runs, start = [], 0
    while start < len(flow):
        latest = min(start + longest, len(flow))
        earliest = min(start + longest // 3, latest)
        end = min(range(latest, earliest - 1, -1), key=passing.__getitem__)
        runs.append(flow[start:end])
        start = end
    return runs
