"""Choosing the edge bundles to route through a group that they feed, instead of around it.

Where n parallel bundles each fork to the same two targets, the branches cross about n * n / 4 times
in any order, as a model's weights do on their way to the gradients and the optimizer. Inside the
first target, each bundle can fork where it is used, with few crossings. This heuristic is our own.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from itertools import permutations

from tensorgraph.layout.scene import Edge, Group, Item

_MIN_BUNDLES = 3  # Fewer can fork with a crossing or two.
_MAX_BRANCHES = 4  # A bundle with more, as from weights that all steps share, stays outside.


def through_groups(edges: list[Edge]) -> dict[Hashable, Group]:
    """For a bundle and one of its targets, the sibling group to pass through on the way."""
    feeds: set[tuple[Item, Item]] = set()
    branches: dict[tuple[Hashable, Item], dict[Item, None]] = defaultdict(dict)
    for edge in edges:
        start, end = _siblings(edge.source, edge.target)
        feeds.add((start, end))
        if not (edge.is_fan_in or edge.is_back_edge):
            branches[edge.bundle_key, start][end] = None
    forks: dict[tuple[Group, Item], list[Hashable]] = defaultdict(list)
    for (bundle, _), ends in branches.items():
        for first, second in permutations(ends, 2) if len(ends) <= _MAX_BRANCHES else ():
            is_before = (first, second) in feeds and (second, first) not in feeds
            if is_before and isinstance(first, Group):
                forks[first, second].append(bundle)
    found: dict[Hashable, Group] = {}
    passed: set[Hashable] = set()
    for (first, second), bundles in sorted(forks.items(), key=lambda fork: -len(fork[1])):
        for bundle in bundles if len(bundles) >= _MIN_BUNDLES else ():
            # No edge passes two groups, so one that is passed must itself be reached directly.
            if (bundle, first) not in found and (bundle, second) not in passed:
                found.setdefault((bundle, second), first)
                passed.add((bundle, first))
    return found


def _siblings(a: Item, b: Item) -> tuple[Item, Item]:
    """The ancestors of two items, or the items themselves, that have the same parent."""
    while a.parent and b.parent and a.parent is not b.parent:
        a, b = (a.parent, b) if a.parent.depth >= b.parent.depth else (a, b.parent)
    return a, b
