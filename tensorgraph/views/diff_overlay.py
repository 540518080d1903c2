"""Merging two graphs into one, to draw their differences."""

from __future__ import annotations

from tensorgraph.analysis.diff.differences import Differences
from tensorgraph.analysis.diff.matching import Matching
from tensorgraph.graph import Graph
from tensorgraph.graph.clone import CloneMap, clone


def overlay(a: Graph, b: Graph, differences: Differences) -> tuple[Graph, dict[str, str]]:
    """A copy of `b` with the removed nodes of `a` put back, and the marks to draw it with."""
    both, mapping = b.copy(), CloneMap()
    mapping.ops = {op: both[match.name] for op, match in Matching(a, b).pairs.items()}
    removed = [op for op in a if op not in mapping.ops]
    # A removed node may have had an input that `a` lacks.
    missing = {other for op in removed for other in op.dependencies() if other.is_missing}
    for op in missing:
        mapping.ops[op] = both[op.name] if op.name in both else both._missing_op(op.name)
    clone(removed, both, mapping)
    marks = {mapping[op].name: "removed" for op in removed}
    for found in differences:
        if found.kind == "removed" and not found.node and found.function not in both.functions:
            both.functions.add(a.functions[found.function])
        if not found.is_note and (found.kind != "removed" or not found.node):
            key = "/".join(filter(None, [found.function, found.node]))
            marks[key] = found.kind if found.kind in ("added", "removed") else "changed"
    return both, marks


def notes_of(differences: Differences) -> dict[str, str]:
    """The differences in words, by the names that the marks have."""
    lines: dict[str, list[str]] = {}
    for found in differences:
        if not found.is_note:
            key = "/".join(filter(None, [found.function, found.node]))
            lines.setdefault(key, []).append(found.detail)
    return {key: "\n".join(each) for key, each in lines.items()}
