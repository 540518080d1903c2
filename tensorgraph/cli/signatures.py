"""A file's main signature, for the commands that look at a graph without loading its variables."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

import tensorgraph as tg
from tensorgraph.cli.arguments import parse_inputs
from tensorgraph.errors import Error
from tensorgraph.graph import Graph, Tensor
from tensorgraph.model.signature import DEFAULT_SIGNATURE
from tensorgraph.saved_model.meta_graphs import MetaGraph


def signature_tensors(
    graph: Graph, meta: MetaGraph | None, side: Literal["inputs", "outputs"]
) -> dict[str, Tensor]:
    """One side of the default signature, or else of the first, as far as the graph has it."""
    signatures: dict[str, Any] = meta.describe()["signatures"] if meta else {}
    if not signatures:
        return {}
    chosen = signatures.get(DEFAULT_SIGNATURE) or next(iter(signatures.values()))
    return {
        key: graph[row["op"]].output(row["index"])
        for key, row in chosen[side].items()
        if row["op"] in graph and graph[row["op"]].outputs
    }


def with_input_shapes(graph: Graph, meta: MetaGraph | None, given: Iterable[str] | None) -> Graph:
    """The graph with the shapes of `--input`, which takes a signature's keys too."""
    shapes = parse_inputs(given)
    if None in shapes.values():
        raise Error("Give each --input a shape, as in --input images=1,224,224,3.")
    if not shapes:
        return graph
    keyed = {key: tensor.name for key, tensor in signature_tensors(graph, meta, "inputs").items()}
    shapes = {keyed.get(name, name): shape for name, shape in shapes.items()}
    return tg.transforms.set_input_shapes(graph, shapes)
