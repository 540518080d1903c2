"""Edits of a GraphDef, as TF1 programs ask for them. `tg.transforms` has more, on graphs."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from tensorgraph.errors import GraphError, listed
from tensorgraph.formats.api import loads
from tensorgraph.graph.lookup import find_op, find_ops
from tensorgraph.graph.traversal import ancestors
from tensorgraph.graph.variables import variable_ops
from tensorgraph.model.model import Model
from tensorgraph.model.session_state import variable_values
from tensorgraph.proto.graph_pb2 import GraphDef
from tensorgraph.runtime.session import Session
from tensorgraph.transforms import remove_identities
from tensorgraph.transforms.freeze import freeze

__all__ = ["convert_variables_to_constants", "extract_sub_graph", "remove_training_nodes"]


def convert_variables_to_constants(
    sess: Session,
    input_graph_def: GraphDef,
    output_node_names: Iterable[str],
    variable_names_whitelist: Collection[str] | None = None,
    variable_names_blacklist: Collection[str] | None = None,
) -> GraphDef:
    """What these nodes need, with each variable as a constant of its value in the session.

    The two lists of names must not leave out a variable that the nodes need.
    """
    graph, names = loads(input_graph_def), list(output_node_names)
    needed = ancestors(find_ops(graph, names))
    used = [find_op(sess.graph, op) for op in variable_ops(graph) if op in needed]
    wanted = {op.name for op in used}
    allowed = wanted if variable_names_whitelist is None else set(variable_names_whitelist)
    if spared := wanted - allowed.difference(variable_names_blacklist or ()):
        raise GraphError(
            f"The lists of names would keep {listed(sorted(spared))} as variables, but all that "
            "the outputs need are frozen. To feed one, use `tg.freeze(..., expose_state=True)` if "
            "it is written, or else a placeholder."
        )
    model = Model(graph, variables=variable_values(sess, used))
    return freeze(model, outputs=names).graph.as_graph_def()


def extract_sub_graph(graph_def: GraphDef, dest_nodes: Iterable[str]) -> GraphDef:
    """These nodes, and all that they need."""
    graph = loads(graph_def)
    needed = ancestors(find_ops(graph, dest_nodes))
    graph.remove([op for op in graph if op not in needed])
    return graph.as_graph_def()


def remove_training_nodes(input_graph: GraphDef, protected_nodes: Iterable[str] = ()) -> GraphDef:
    """The graph without the identities between its nodes, except for the protected ones."""
    graph = loads(input_graph)
    kept = [op.name for op in graph if not op.users()] + list(protected_nodes or ())
    return remove_identities(graph, kept).as_graph_def()
