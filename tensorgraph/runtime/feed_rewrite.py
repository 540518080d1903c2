"""Feeds that the library cannot take as they are.

It is sent clones of what lies downstream, which take placeholders in place of the fed tensors.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from tensorgraph.errors import GraphError
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.call_graph import runs_functions
from tensorgraph.graph.clone import clone, copy_into
from tensorgraph.graph.effects import Effect, Effects
from tensorgraph.graph.handles import handle_users
from tensorgraph.graph.op_types import REQUIRED_INPUTS
from tensorgraph.graph.traversal import ancestors, reachable
from tensorgraph.graph.variables import ANONYMOUS, named_variable
from tensorgraph.values import dtypes

Rewritten: TypeAlias = tuple[Graph, list[Tensor | Operation], list[Tensor]]
"""A larger graph, with what to fetch and feed there."""


def needed_ops(
    wanted: Iterable[Tensor | Operation], fed: Sequence[Tensor]
) -> dict[Operation, None]:
    """The operations that a run with these fetches and feeds executes."""
    return ancestors([x if isinstance(x, Operation) else x.op for x in wanted if x not in fed], fed)


def rewrite_feeds(
    original: Graph, wanted: Sequence[Tensor | Operation], fed: Sequence[Tensor]
) -> Rewritten | None:
    """Run past an op that the library refuses, such as a `PyFunc`, whose output is fed.

    The library wants a fed tensor's producer too. None if the feeds cut nothing off.
    """
    needed = needed_ops(wanted, fed)
    if all(tensor.op in needed or tensor.op.type in REQUIRED_INPUTS for tensor in fed):
        return None
    return _rewritten(original, wanted, fed, fed, {})


def feed_variables(
    original: Graph, wanted: Sequence[Tensor | Operation], fed: Sequence[Tensor]
) -> Rewritten | None:
    """Give all readers of a fed variable a temporary one. None if no op would read the real one."""
    handles = {read: handle for read in fed if (handle := named_variable(read)) is not None}
    needed = needed_ops(wanted, fed) if handles else {}
    handles = {read: handle for read, handle in handles.items() if handle.op in needed}
    if not handles:
        return None
    effects = Effects()
    for variable, users in handle_users(original, [h.op for h in handles.values()]).items():
        for op in users:
            if op in needed and not runs_functions(op) and Effect.WRITE in effects.of(op):
                raise GraphError(
                    f"Cannot feed the variable {variable.name!r} in a run in which {op.name!r} "
                    "writes it. Set it beforehand, with `variable.load(value)`."
                )
    return _rewritten(original, wanted, fed, list(handles), handles)


def _rewritten(
    original: Graph,
    wanted: Sequence[Tensor | Operation],
    fed: Sequence[Tensor],
    replaced: Sequence[Tensor],
    handles: Mapping[Tensor, Tensor],
) -> Rewritten:
    needed = needed_ops(wanted, fed)
    graph, prefix = Graph(), f"fed_{os.urandom(6).hex()}"
    mapping = copy_into(graph, original)
    for index, tensor in enumerate(replaced):
        attrs = {"dtype": tensor.dtype, "shape": tensor.shape}
        placeholder = graph.add("Placeholder", attrs=attrs, name=f"{prefix}_{index}")
        mapping.tensors[tensor] = placeholder.output()
        if tensor in handles:
            mapping.tensors[handles[tensor]] = _temporary_variable(placeholder, attrs)
            # The read may still be needed, as a control input.
            mapping.controls[tensor.op] = [placeholder]
    consumers = [op for tensor in mapping.tensors for op in tensor.consumers() if op in needed]
    downstream = reachable(consumers, lambda op: filter(needed.__contains__, op.users()))
    clone(downstream, graph, mapping, name=lambda op: f"{prefix}/{op.name}")
    return graph, [mapping[item] for item in wanted], [mapping[tensor] for tensor in fed]


def _temporary_variable(value: Operation, attrs: Mapping[str, object]) -> Tensor:
    """The handle of a variable that has this value, and lasts for one run."""
    add, name = value.graph.add, value.name
    handle = add("VarHandleOp", (), {**attrs, "shared_name": ANONYMOUS}, name=f"{name}/handle")
    inputs = [handle.output(), value.output()]
    filled = add("AssignVariableOp", inputs, {"dtype": attrs["dtype"]}, name=f"{name}/Assign")
    return add(
        "Identity",
        inputs[:1],
        {"T": dtypes.resource},
        name=f"{name}/ready",
        control_inputs=[filled],
    ).output()
