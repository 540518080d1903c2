"""Getting at a tensor that the library fuses away although it is fetched or fed.

With oneDNN, `x * sigmoid(x)` and the like become one kernel unless an inner tensor has another
consumer. So a run that has failed for this reason gets such consumers, and no other run pays.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from tensorgraph.errors import OpError
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.runtime.graph_sync import GraphSync

_LOST = re.compile(
    r"fetch_devices was not found in the Graph"
    r"|(FeedInputs|FetchOutputs).*(unable to find|not found)"
    r"|PruneForTargets: Some target nodes not found"
)


def is_lost_to_fusion(error: OpError) -> bool:
    """Whether the library misses a node that it was sent."""
    return bool(_LOST.search(str(error)))


def add_consumers(sync: GraphSync, items: Iterable[Tensor | Operation]) -> list[str]:
    """Send the session an `Identity` of each tensor that could be fused. Returns their names."""
    tensors = [t for item in items for t in ([item] if isinstance(item, Tensor) else item.outputs)]
    graph, prefix, consumers = Graph(), f"unfused_{os.urandom(6).hex()}", list[Operation]()
    for tensor in tensors:
        if tensor.op.inputs and tensor.dtype.is_floating and not tensor.is_ref:
            # This stands for the node that the session has already.
            name = tensor.op.name
            producer = graph[name] if name in graph else graph.add("Sent", name=name)
            inputs, attrs = [producer.output(tensor.value_index)], {"T": tensor.dtype}
            consumers.append(
                graph.add("Identity", inputs, attrs, name=f"{prefix}_{len(consumers)}")
            )
    sync.send(graph, consumers)
    return [op.name for op in consumers]
