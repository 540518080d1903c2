"""Finding the trunks that should run on through a group that they feed, and not fork around it.

Where n parallel trunks each fork to the same two places, the branches cross some n * n / 4 times
in any order. Such are a model's weights, which go to the gradients and then to the optimizer.
Inside the first of the two, each trunk can branch off where it is needed, and cross a few lines.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from itertools import permutations

from tensorgraph.layout.scene import Edge, Group, Item

_FEWEST_TRUNKS = 3  # Fewer can fork with a crossing or two.
_MOST_BRANCHES = 4  # A trunk with more, as from weights that all steps share, is a bus beside them.


def passages(edges: list[Edge]) -> dict[Hashable, Group]:
    """By a trunk and an item that it goes to: the group beside that item to pass on the way."""
    feeds: set[tuple[Item, Item]] = set()
    branches: dict[tuple[Hashable, Item], dict[Item, None]] = defaultdict(dict)
    for edge in edges:
        start, end = _siblings(edge.source, edge.target)
        feeds.add((start, end))
        if not (edge.gathered or edge.loops):
            branches[edge.trunk, start][end] = None
    forks: dict[tuple[Group, Item], list[Hashable]] = defaultdict(list)
    for (trunk, _), ends in branches.items():
        for first, second in permutations(ends, 2) if len(ends) <= _MOST_BRANCHES else ():
            is_before = (first, second) in feeds and (second, first) not in feeds
            if is_before and isinstance(first, Group):
                forks[first, second].append(trunk)
    found: dict[Hashable, Group] = {}
    passed: set[Hashable] = set()
    for (first, second), trunks in sorted(forks.items(), key=lambda fork: -len(fork[1])):
        for trunk in trunks if len(trunks) >= _FEWEST_TRUNKS else ():
            # No edge passes two groups, so one that is passed must itself be reached directly.
            if (trunk, first) not in found and (trunk, second) not in passed:
                found.setdefault((trunk, second), first)
                passed.add((trunk, first))
    return found


def _siblings(a: Item, b: Item) -> tuple[Item, Item]:
    """The two items, or the groups around them, that have one parent."""
    while a.parent and b.parent and a.parent is not b.parent:
        a, b = (a.parent, b) if a.parent.depth >= b.parent.depth else (a, b.parent)
    return a, b
