"""Finding the nodes that an edit of a graph's file has renamed."""

from __future__ import annotations

from collections import defaultdict

from tensorgraph.graph import Graph
from tensorgraph.graph.digests import node_digest


def find_renames(old: Graph, new: Graph) -> dict[str, str]:
    """New names by old ones. A node is renamed if just one new node has its op and its attrs."""
    gone, added = _unmatched(old, new), _unmatched(new, old)
    pairs = ((names, added.get(digest, [])) for digest, names in gone.items())
    return {before[0]: after[0] for before, after in pairs if len(before) == len(after) == 1}


def _unmatched(graph: Graph, other: Graph) -> dict[bytes, list[str]]:
    names = defaultdict(list)
    for op in graph:
        if op.name not in other:
            names[node_digest(op)].append(op.name)
    return names
