"""Lowerings of loops and branches."""

from __future__ import annotations

from tensorgraph.graph import Tensor
from tensorgraph.rewrite.patterns import op
from tensorgraph.transforms.targets.lowerings.registry import lowering


@lowering(op("StatelessWhile", "StatelessIf", "StatelessCase"))
def stateful_control_flow(y: Tensor) -> tuple[Tensor, ...]:
    node = y.op
    older = node.type.removeprefix("Stateless")
    name = node.graph.unique_name(f"{node.name}/{older}")
    return tuple(node.graph.add(older, node.inputs, node.attrs, name=name).outputs)
