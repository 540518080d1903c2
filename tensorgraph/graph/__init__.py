"""Graphs in memory: operations, tensors, functions, edits, inference and the builder."""

from tensorgraph.graph.function import Function
from tensorgraph.graph.graph import Graph, as_graph, decode_graph
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.serde.graph_def import encode_graph
from tensorgraph.graph.tensor import FeedDict, Tensor, TensorInput, TensorLike

__all__ = [
    "FeedDict",
    "Function",
    "Graph",
    "Operation",
    "Tensor",
    "TensorInput",
    "TensorLike",
    "as_graph",
    "decode_graph",
    "encode_graph",
]
