"""Following a value, such as a variable's handle, through the ops that only pass it on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from tensorgraph.graph.graph import Graph
from tensorgraph.graph.op_types import SWITCHES, WITHOUT_REFS
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.tensor import Tensor
from tensorgraph.graph.traversal import reachable
from tensorgraph.registry.traits import traits

_V1_CONTROL_FLOW = frozenset({*WITHOUT_REFS, *WITHOUT_REFS.values()})


def passed_on(op: Operation, index: int) -> list[Tensor]:
    """The outputs that are the input at `index`; none unless `op` only passes it on."""
    if traits(op.type).passes_input:
        return [op.output(index)]
    if op.type in SWITCHES:
        return [] if index else op.outputs
    return [op.output()] if op.type in _V1_CONTROL_FLOW else []


def source_of(
    tensor: Tensor,
    outer: Callable[[Tensor], Tensor] = lambda t: t,
    through: Callable[[Operation], bool] = lambda op: traits(op.type).passes_input,
) -> Tensor:
    """Where a chain of identities starts.

    `outer` leads from a captured tensor to its original, and `through` tells the identities.
    """
    seen = set()
    while (tensor := outer(tensor)) not in seen:
        seen.add(tensor)
        if through(tensor.op) and tensor.value_index < len(tensor.op.inputs):
            tensor = tensor.op.inputs[tensor.value_index]
    return tensor


def takes_ref(op: Operation, index: int) -> bool:
    """Whether an input is declared as a ref, and so gets a variable and not its value."""
    return any(arg.is_ref and index in span for arg, span in op.resolved.input_spans())


def handle_users(graph: Graph, sources: Iterable[Operation]) -> dict[Operation, list[Operation]]:
    """For each variable or table, the operations that its handle or ref ends at."""
    uses: defaultdict[Tensor, list[tuple[Operation, int]]] = defaultdict(list)
    for op in graph:
        for index, tensor in enumerate(op.inputs):
            uses[tensor].append((op, index))

    def users_of(handle: Tensor) -> list[Operation]:
        def uses_of(tensor: Tensor) -> list[tuple[Operation, int]]:
            return [use for use in uses[tensor] if not handle.is_ref or takes_ref(*use)]

        aliases = reachable([handle], lambda t: [o for use in uses_of(t) for o in passed_on(*use)])
        return list({use[0]: None for t in aliases for use in uses_of(t) if not passed_on(*use)})

    return {source: users_of(source.output()) for source in sources}
