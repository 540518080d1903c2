"""The shapes that a file states beside its nodes: writing them, and dropping the stale ones."""

from __future__ import annotations

from collections.abc import Iterable

from tensorgraph.graph import Operation
from tensorgraph.graph.call_graph import is_call
from tensorgraph.graph.inference.engine import infer_all
from tensorgraph.graph.inference.hints import drop_hints, unconfirmed_hints
from tensorgraph.graph.traversal import all_graphs, descendants, needed_functions
from tensorgraph.rewrite.pass_manager import PassManager, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import STORED_SHAPES
from tensorgraph.values.facts import Fact
from tensorgraph.values.tensor_shape import TensorShape


@transform
def write_shapes(graph: Subject) -> Subject:
    """Store each node's inferred shapes as its `_output_shapes`, for Netron and TensorBoard."""
    manager = PassManager(graph)
    drop_hints(manager.graph, unconfirmed_hints)
    found = {}
    for body in all_graphs(manager.graph):
        infer_all(body)
        for op in body.function.operations if body.function else body:
            if op.resolved.dtypes:
                found[op] = [tensor.shape for tensor in op.outputs]
    for op, shapes in found.items():
        op.graph.set_attr(op, STORED_SHAPES, shapes)
    return manager.finish(graph)


def forget_shapes(changed: Iterable[Operation]) -> None:
    """Drop what is stated of shapes from these operations on, also in the functions they reach."""
    affected = list(descendants(changed))
    for function in needed_functions(affected):
        affected += function.operations
        for index, tensor in enumerate(function.inputs):
            if tensor.dtype not in (dtypes.resource, dtypes.unknown):
                function.set_input(index, Fact(tensor.dtype))
    for op in affected:
        if STORED_SHAPES in op.attrs:
            op.graph.set_attr(op, STORED_SHAPES, None)
        if is_call(op) and op.attrs.get("output_shapes"):
            unknown = [TensorShape(None)] * len(op.attrs["output_shapes"])
            op.graph.set_attr(op, "output_shapes", unknown)
