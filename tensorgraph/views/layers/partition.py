"""Groups of nodes that grow into layers, by contracting the edges between them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.traversal import reachable
from tensorgraph.views.layers.dataflow import Dataflow
from tensorgraph.views.layers.layer import Family


@dataclass(eq=False)
class Group:
    """A layer in the making. Until it is recognized, its family is "op"."""

    nodes: list[Operation]
    """The first one is its head."""
    kind: str
    family: Family = "op"
    config: str = ""
    activation: str = ""
    results: list[Tensor] = field(default_factory=list)
    """The outputs of the network that it gives."""
    producers: dict[Group, None] = field(default_factory=dict)
    consumers: dict[Group, None] = field(default_factory=dict)
    bodies: list[Partition] = field(default_factory=list)
    """Of a loop or a branch that holds layers."""

    @property
    def is_free(self) -> bool:
        return self.family == "op"

    @property
    def sole_consumer(self) -> Group | None:
        """The one group that takes its results, if there is just one."""
        return next(iter(self.consumers)) if len(self.consumers) == 1 and not self.results else None


class Partition:
    """Each node of a dataflow is in one group, at first its own."""

    def __init__(self, flow: Dataflow, outputs: Iterable[Tensor]) -> None:
        self.flow = flow
        self.steps: dict[Operation, int] = {}
        """For a loop, or the nodes of a v1 loop: how often its body runs, if that is known."""
        self.owner = {op: Group([op], op.type) for op in flow.inputs}
        for op, inputs in flow.inputs.items():
            group = self.owner[op]
            if op in flow.source_ops:
                group.kind, group.family = "Input", "input"
            for other in (
                self.owner[t.op] for t in inputs if t.op in self.owner and t.op is not op
            ):
                group.producers[other] = other.consumers[group] = None
        for tensor in flow.data_behind(outputs):
            if tensor.op in self.owner:
                self.owner[tensor.op].results.append(tensor)

    def groups(self, *families: Family) -> list[Group]:
        """All, or those of some families, in the order of their first nodes."""
        every = dict.fromkeys(self.owner.values())
        return [group for group in every if not families or group.family in families]

    def is_live(self, group: Group) -> bool:
        """Whether it has not been merged into another."""
        return self.owner[group.nodes[0]] is group

    def merge(self, group: Group, others: Iterable[Group]) -> Group:
        """Make the other groups part of this one."""
        for other in [other for other in dict.fromkeys(others) if other is not group]:
            for producer in other.producers:
                del producer.consumers[other]
                if producer is not group:
                    group.producers[producer] = producer.consumers[group] = None
            for consumer in other.consumers:
                del consumer.producers[other]
                if consumer is not group:
                    group.consumers[consumer] = consumer.producers[group] = None
            group.nodes += other.nodes
            group.results += other.results
            group.bodies += other.bodies
            self.owner.update(dict.fromkeys(other.nodes, group))
        return group

    def hull(self, nodes: Collection[Operation]) -> dict[Operation, None]:
        """The nodes, and all that lies on a path from one of them to another."""
        inputs, depths = self.flow.inputs, self.flow.depths
        least = min(map(depths.__getitem__, nodes))
        above = reachable(
            nodes, lambda op: [t.op for t in inputs[op] if depths.get(t.op, 0) > least]
        )
        found = dict.fromkeys(nodes)
        for op in sorted(above, key=depths.__getitem__):
            if any(tensor.op in found for tensor in inputs[op]):
                found[op] = None
        return found

    def absorb_producers(self, group: Group, is_wanted: Callable[[Group], bool]) -> None:
        """Take in the wanted groups that lead only to this one, and then those before them."""
        while found := [p for p in group.producers if p.sole_consumer is group and is_wanted(p)]:
            self.merge(group, found)

    def absorb_consumers(self, group: Group, is_wanted: Callable[[Group], bool]) -> None:
        """Take in the wanted groups that only this one feeds, and then those after them."""
        while found := [c for c in group.consumers if len(c.producers) == 1 and is_wanted(c)]:
            self.merge(group, found)


def free_ops(*op_types: str) -> Callable[[Group], bool]:
    """A test for a single op of these types, which no layer has claimed."""
    return lambda group: group.is_free and group.kind in op_types
