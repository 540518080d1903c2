"""Two graphs as one, to draw their differences."""

from __future__ import annotations

from tensorgraph.analysis.diff.differences import Differences
from tensorgraph.analysis.diff.matching import Matching
from tensorgraph.graph import Graph


def overlay(a: Graph, b: Graph, differences: Differences) -> tuple[Graph, dict[str, str]]:
    """A copy of `b` with the nodes that it lost put back, and the marks with which to draw it."""
    both = b.copy()
    twins = {op: twin.name for op, twin in Matching(a, b).pairs.items()}
    removed = [op for op in a if op not in twins]
    for op in removed:
        name = both.unique_name(op.name)
        twins[op] = both.add(op.type, attrs=op.attrs, name=name, device=op.device).name
    for op in removed:
        both.update(
            twins[op],
            inputs=[both[twins[t.op]].output(t.value_index) for t in op.inputs if t.op in twins],
            control_inputs=[twins[other] for other in op.control_inputs if other in twins],
        )
    marks = {twins[op]: "removed" for op in removed}
    for found in differences:
        if found.kind == "removed" and not found.node and found.function not in both.functions:
            both.functions.add(a.functions[found.function])
        if not found.is_note and (found.kind != "removed" or not found.node):
            key = "/".join(filter(None, [found.function, found.node]))
            marks[key] = found.kind if found.kind in ("added", "removed") else "changed"
    return both, marks
