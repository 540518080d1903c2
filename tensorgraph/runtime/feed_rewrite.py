"""Running past an operation that the library refuses, such as a `PyFunc`, whose output is fed.

The library wants a fed tensor's producer too. So it is sent twins of what lies downstream, which
take placeholders in place of the fed tensors.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence

from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.traversal import ancestors, reachable


def needed_ops(
    wanted: Iterable[Tensor | Operation], fed: Sequence[Tensor]
) -> dict[Operation, None]:
    """The operations that a run with these fetches and feeds executes."""
    return ancestors([x if isinstance(x, Operation) else x.op for x in wanted if x not in fed], fed)


def detour(
    original: Graph, wanted: Sequence[Tensor | Operation], fed: Sequence[Tensor]
) -> tuple[Graph, list[Tensor | Operation], list[Tensor]] | None:
    """A larger graph, with what to fetch and feed there. None if the feeds cut nothing off."""
    needed = needed_ops(wanted, fed)
    if all(tensor.op in needed or tensor.op.type == "Placeholder" for tensor in fed):
        return None
    users = defaultdict(list)
    for op in needed:
        for other in op.dependencies():
            users[other].append(op)
    graph, mark = original.copy(), f"fed_{os.urandom(6).hex()}"
    stand_ins = {
        tensor: graph.add(
            "Placeholder",
            attrs={"dtype": tensor.dtype, "shape": tensor.shape},
            name=f"{mark}_{index}",
        ).output()
        for index, tensor in enumerate(fed)
    }
    consumers = (op for op in needed if not stand_ins.keys().isdisjoint(op.inputs))
    twins = {
        op: graph.add(op.type, (), op.attrs, name=f"{mark}/{op.name}", device=op.device)
        for op in reachable(consumers, users.__getitem__)
    }

    def operation(op: Operation) -> Operation:
        return twins.get(op) or graph[op.name]

    def tensor_for(tensor: Tensor) -> Tensor:
        if tensor in stand_ins:
            return stand_ins[tensor]
        return operation(tensor.op).output(tensor.value_index)

    for op, twin in twins.items():
        inputs, control = map(tensor_for, op.inputs), map(operation, op.control_inputs)
        graph.update(twin, inputs=inputs, control_inputs=control)
    fetches = [tensor_for(x) if isinstance(x, Tensor) else operation(x) for x in wanted]
    return graph, fetches, list(stand_ins.values())
