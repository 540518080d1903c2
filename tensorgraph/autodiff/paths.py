"""The part of a graph that a gradient passes through."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable

from tensorgraph.control_flow.tracing import origin
from tensorgraph.errors import GraphError
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.traversal import reachable
from tensorgraph.ops.rules.cotangents import carries_gradient
from tensorgraph.registry.rules import GRADIENT_RULES, GradientRule

RULE_ATTR = "_gradient_op_type"


def rule_of(op: Operation) -> GradientRule | None:
    """The gradient rule of an op. A node that has a function's name as its op is a call."""
    if RULE_ATTR in op.attrs and (rule := GRADIENT_RULES.get(os.fsdecode(op.attrs[RULE_ATTR]))):
        return rule
    return GRADIENT_RULES.get("PartitionedCall" if op.type in op.graph.functions else op.type)


class Paths:
    """The differentiable paths from any of the xs to any of the ys, which end at the stops.

    `source` gives the tensor that takes the gradient in place of one that an op has as its input.
    """

    def __init__(
        self,
        xs: Iterable[Tensor],
        ys: Iterable[Tensor],
        stops: Iterable[Tensor] = (),
        source: Callable[[Tensor], Tensor] = origin,
    ) -> None:
        self.source = source
        self.stops = set(map(source, stops))
        self._consumers: defaultdict[Tensor, list[Operation]] = defaultdict(list)
        self._producers: dict[Operation, list[Operation]] = {}
        starts, ends = list(map(source, xs)), dict.fromkeys(map(source, ys))
        reachable([y.op for y in ends if y not in self.stops], self._visit)
        first = [user for x in starts for user in self._consumers.get(x, ())]
        self.operations = reachable(first, self._successors)
        outputs = [t for op in self.operations for t in op.outputs if t not in self.stops]
        self.tensors = {t for t in (*starts, *outputs) if t in self._consumers or t in ends}

    def _visit(self, op: Operation) -> list[Operation]:
        rule = rule_of(op)
        if rule is not None and rule.function is None:
            return []
        inputs = [self.source(tensor) for tensor in op.inputs if carries_gradient(tensor)]
        for tensor in inputs:
            self._consumers[tensor].append(op)
        producers = self._producers[op] = [t.op for t in inputs if t not in self.stops]
        return producers

    def _successors(self, op: Operation) -> list[Operation]:
        outputs = [tensor for tensor in op.outputs if tensor not in self.stops]
        return [user for tensor in outputs for user in self._consumers.get(tensor, ())]

    def backward_order(self) -> list[Operation]:
        """The operations, each after all that consume its outputs, by Kahn's algorithm."""
        pending = {op: len(self._successors(op)) for op in self.operations}
        order = [op for op, count in pending.items() if not count]
        for op in order:
            for producer in self._producers[op]:
                if producer in pending:
                    pending[producer] -= 1
                    if not pending[producer]:
                        order.append(producer)
        if len(order) < len(pending):
            stuck = next(op for op in reversed(pending) if pending[op])
            raise GraphError(
                f"Cannot differentiate {stuck.name!r}, which is in or before a cycle. Of a v1 "
                "loop, only what leaves it can be differentiated, by what enters it."
            )
        return order
