"""Running past an operation that the library refuses, such as a `PyFunc`, whose output is fed.

The library wants a fed tensor's producer too. So it is sent clones of what lies downstream, which
take placeholders in place of the fed tensors.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.clone import clone, copy_into
from tensorgraph.graph.op_types import REQUIRED_INPUTS
from tensorgraph.graph.traversal import ancestors, reachable


def needed_ops(
    wanted: Iterable[Tensor | Operation], fed: Sequence[Tensor]
) -> dict[Operation, None]:
    """The operations that a run with these fetches and feeds executes."""
    return ancestors([x if isinstance(x, Operation) else x.op for x in wanted if x not in fed], fed)


def rewrite_feeds(
    original: Graph, wanted: Sequence[Tensor | Operation], fed: Sequence[Tensor]
) -> tuple[Graph, list[Tensor | Operation], list[Tensor]] | None:
    """A larger graph, with what to fetch and feed there. None if the feeds cut nothing off."""
    needed = needed_ops(wanted, fed)
    if all(tensor.op in needed or tensor.op.type in REQUIRED_INPUTS for tensor in fed):
        return None
    graph, prefix = Graph(), f"fed_{os.urandom(6).hex()}"
    mapping = copy_into(graph, original)
    for index, tensor in enumerate(fed):
        attrs = {"dtype": tensor.dtype, "shape": tensor.shape}
        placeholder = graph.add("Placeholder", attrs=attrs, name=f"{prefix}_{index}")
        mapping.tensors[tensor] = placeholder.output()
    consumers = [op for tensor in fed for op in tensor.consumers() if op in needed]
    downstream = reachable(consumers, lambda op: filter(needed.__contains__, op.users()))
    clone(downstream, graph, mapping, name=lambda op: f"{prefix}/{op.name}")
    return graph, [mapping[item] for item in wanted], [mapping[tensor] for tensor in fed]
