"""Read-only analyses: roles, endpoints, costs, summaries, checks and differences."""

from tensorgraph.graph import Graph, as_graph
from tensorgraph.model.model import Model


def unwrap_graph(subject: Graph | Model) -> Graph:
    """The graph itself, or that of a model."""
    return subject.graph if isinstance(subject, Model) else as_graph(subject)
