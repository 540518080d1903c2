"""From a dataflow to groups: loops first, then the table's patterns, then what joins them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from tensorgraph.graph import Function, Operation, Tensor
from tensorgraph.graph.call_graph import runs_functions
from tensorgraph.graph.op_types import LOOPS
from tensorgraph.rewrite.patterns import Match
from tensorgraph.views.layers import composites, loops
from tensorgraph.views.layers.dataflow import Dataflow
from tensorgraph.views.layers.partition import Group, Partition, free_ops
from tensorgraph.views.layers.patterns import LayerMatcher
from tensorgraph.views.layers.recognizers import Recognizer, recognizers
from tensorgraph.views.layers.scopes import join_by_scope

_DEEPEST_NESTING = 6
_PRODUCTS = frozenset({"MatMul", "BatchMatMulV2", "Conv2D", "Einsum"})


class Recognition:
    """Partitions a graph, and the bodies of its loops and branches."""

    def __init__(self) -> None:
        self.outer: dict[Tensor, Tensor] = {}
        """What the arguments of those bodies are given."""
        self._opened: set[Function] = set()

    def partition(
        self,
        flow: Dataflow,
        outputs: Iterable[Tensor],
        depth: int = 0,
        frames: frozenset[bytes] = frozenset(),
    ) -> Partition:
        """The layers among the nodes of `flow`, which is inside these v1 frames."""
        partition, may_open = Partition(flow, outputs), depth < _DEEPEST_NESTING

        def open_up(
            group: Group, kind: str, bodies: list[loops.Body], inside: frozenset[bytes]
        ) -> None:
            group.kind = kind
            self.outer.update(pair for body in bodies for pair in body.outer.items())
            inner = [self.partition(body.flow, body.results, depth + 1, inside) for body in bodies]
            loops.name_loop(partition, group, inner)

        for name, frame in loops.v1_loops(flow, frames).items():
            if groups := [partition.owner[op] for op in frame if op in partition.owner]:
                bodies = [loops.frame_body(flow, name, frame)] if may_open else []
                open_up(partition.merge(groups[-1], groups), "Loop", bodies, frames | {name})
        for op in flow.inputs:
            if runs_functions(op) and partition.owner[op].is_free:
                functions = loops.body_functions(op)
                new = [f for f in functions if may_open and f not in self._opened]
                kind = "Loop" if op.type in LOOPS else "Branch" if len(functions) > 1 else "Call"
                self._opened.update(new)
                open_up(
                    partition.owner[op],
                    kind,
                    [loops.function_body(flow, op, f) for f in new],
                    frozenset(),
                )
                # An operation is in one layer only, so a body is shown just once.
                self._opened.difference_update(() if partition.owner[op].bodies else new)
        _apply_table(partition)
        composites.join_all(partition)
        join_by_scope(partition)
        return partition


def _apply_table(partition: Partition) -> None:
    matcher, by_type = LayerMatcher(partition.flow), defaultdict[str, list[Operation]](list)
    for op in partition.flow.inputs:
        by_type[op.type].append(op)
    for row in recognizers():
        roots = [op for op_type in row.pattern.op_types or () for op in by_type[op_type]]
        # From the outputs back, so that the longest form of a layer is found first.
        for root in sorted(
            roots, key=lambda op: (partition.flow.depths[op], op.name), reverse=True
        ):
            if partition.owner[root].is_free:
                any(_claim(partition, row, m) for m in matcher.matches(row.pattern, root.output()))


def _claim(partition: Partition, row: Recognizer, match: Match) -> bool:
    """Make a layer of the matched nodes, unless another has one or uses an inner result."""
    owner, root = partition.owner, match.root.op
    nodes = partition.hull([root, *(op for op in match.operations if op in owner)])
    if max(map(partition.flow.depths.__getitem__, nodes)) > partition.flow.depths[root]:
        return False  # It is on a cycle.
    groups = dict.fromkeys(owner[op] for op in nodes)
    inner = [group for group in groups if group is not owner[root]]
    is_shared = any(group.results or group.consumers.keys() - groups for group in inner)
    if not all(group.is_free for group in groups) or (is_shared and not row.is_open):
        return False
    if (description := row.describe(match)) is None:
        return False
    head = match.bindings.get("head")
    group = partition.merge(
        owner[head.op if isinstance(head, Tensor) and head.op in nodes else root], groups
    )
    (group.kind, group.config), group.family = description, row.family
    partition.absorb_producers(group, free_ops(*row.before.split()))
    if row.family == "recurrent" and "state" in match.bindings:
        _absorb_gates(partition, group, partition.flow.origin(match["state"]).op)
    return True


def _absorb_gates(partition: Partition, cell: Group, state: Operation) -> None:
    """A cell starts at the products with its weights, or at the concatenation before those."""

    def is_gate(group: Group) -> bool:
        op = group.nodes[0]
        users = [node for node in op.users() if partition.owner.get(node) is cell]
        is_operand = not users or any(node.type in _PRODUCTS | {"ConcatV2"} for node in users)
        is_reset = op.type == "Mul" and any(t.op is state for t in partition.flow.inputs[op])
        is_wanted = op.type == "ConcatV2" or is_reset or not is_operand
        return group.is_free and op is not state and is_wanted

    partition.absorb_producers(cell, is_gate)
