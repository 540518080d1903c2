"""`summarize`: the counts, inputs and outputs of a graph."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from tensorgraph.analysis import unwrap_graph
from tensorgraph.analysis.costs import parameter_count
from tensorgraph.analysis.endpoints import likely_inputs, likely_outputs
from tensorgraph.analysis.roles import Role, Roles, is_internal_function
from tensorgraph.graph import Graph, Tensor
from tensorgraph.graph.inference.engine import infer_all
from tensorgraph.graph.traversal import all_operations
from tensorgraph.model.model import Model


class Summary(NamedTuple):
    """Every count covers the bodies of functions."""

    operations: int
    op_counts: dict[str, int]
    """The most frequent first."""
    parameters: int
    """Without the values that only initializers and optimizers use."""
    inputs: list[Tensor]
    outputs: list[Tensor]
    """The likeliest first."""
    unknown_ops: list[str]


def summarize(graph: Graph | Model) -> Summary:
    """Count a graph's operations and parameters, and guess its inputs and outputs."""
    graph = unwrap_graph(graph)
    infer_all(graph)
    roles = Roles(graph)
    counts = Counter(op.type for op in all_operations(graph))
    own = [op for op in graph if roles.of[op] is not Role.INTERNAL]
    for name, function in graph.functions.items():
        own += [] if is_internal_function(name) else function.operations
    outputs = list(likely_outputs(roles))
    return Summary(
        counts.total(),
        dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))),
        sum(map(parameter_count, own)),
        likely_inputs(roles, outputs),
        outputs,
        sorted(op_type for op_type in counts if graph.functions.find_schema(op_type) is None),
    )
