"""Finding what a user means by a label from a drawing of ops, which need not be a name."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from tensorgraph.drawing import labels
from tensorgraph.drawing.scope_tree import Member, Scope, open_scopes, short_name

_KERAS_NUMBER = re.compile(r"_\d+$")


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a path is one of these names, or fits one as a pattern."""
    return any(path == pattern or fnmatchcase(path, pattern) for pattern in patterns)


def ends_in(path: str, pattern: str) -> bool:
    """Whether a path fits from some `/` on, with or without the number that Keras 3 adds."""
    parts = path.split("/")
    tails = ("/".join(parts[start:]) for start in range(len(parts)))
    return any(
        matches(name, [pattern]) for tail in tails for name in (tail, _KERAS_NUMBER.sub("", tail))
    )


def labelled(root: Scope, label: str) -> list[Member]:
    """The members that are drawn with a label: those that show, or else those inside folders."""
    for scopes in open_scopes(root), root.walk():
        found = [m for scope in scopes for m in scope.members if label in _labels(m, scope)]
        if found:
            return found
    return []


def _labels(member: Member, scope: Scope) -> list[str]:
    if isinstance(member, Scope):
        title = labels.title_text(member.title)
        return [
            member.title,
            title,
            *([f"function {title}", f"→ {title}"] if member.function else []),
        ]
    caption = labels.op_caption(member, scope)
    return [*filter(None, [caption]), short_name(member, scope), labels.op_title(member)]


def unclustered(members: Iterable[Member]) -> list[Member]:
    """The operations, name scopes and functions that these members are or cluster."""
    found = list(members)
    for member in found:
        if isinstance(member, Scope) and member.is_cluster:
            found += member.members
    return [m for m in found if not (isinstance(m, Scope) and m.is_cluster)]
