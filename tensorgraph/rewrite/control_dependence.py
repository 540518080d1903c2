"""What makes the order of a graph's operations matter: effects, branches and loops."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property

from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.call_graph import is_call
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.op_types import ENTERS, EXITS, MERGES, NEXT_ITERATIONS, SWITCHES
from tensorgraph.graph.traversal import descendants, reachable, topological_order
from tensorgraph.rewrite.edits import add_identity


def stands_for_outputs(op: Operation) -> bool:
    """Whether waiting for `op` is the same as waiting for one of its outputs.

    A `Switch` runs whichever output is dead. Of a function, TensorFlow runs only the control
    outputs for a control edge, and only what a result needs for a data edge.
    """
    return op.type not in SWITCHES and not is_call(op)


# One thing that must hold for a tensor to be there: in how many loops, what decides, and which way.
_Guard = tuple[int, Hashable, int]
_MOST_GUARDS = 32


class Flow:
    """Which edges of a graph say more than where a value comes from.

    An edge matters if its source may be dead or is inside a v1 loop, or if it puts a change of
    state in order. A transform that drops such an edge must wait for its source instead.
    """

    def __init__(
        self, graph: Graph, effects: Effects | None = None, *, is_late: bool = False
    ) -> None:
        """`is_late` says of a function's body that its arguments may come after a write."""
        self.effects = effects or Effects()
        self.order = topological_order(graph)
        self._has_writes = is_late or any(map(self._writes, self.order))
        self._late = {t.op for t in graph.function.inputs} if is_late and graph.function else set()
        self._guards: dict[Operation, frozenset[_Guard]] = {}
        self._depths: dict[Operation, int] = {}
        self._anchors: dict[Tensor, Operation] = {}
        self.trace(self.order)

    def trace(self, ops: list[Operation]) -> None:
        """Take in operations, each after those that it needs."""
        if self._has_writes:
            # Along users, since a write in a loop's body also comes before the loop's head.
            members, seeds = set(ops), filter(self._starts_late, ops)
            self._late.update(reachable(seeds, lambda op: members.intersection(op.users())))
        for op in ops:
            before = op.dependencies()
            starts_guard = op.type in SWITCHES or op.type in ENTERS
            if starts_guard or not self._guards.keys().isdisjoint(before):
                self._guard(op, before)

    def _starts_late(self, op: Operation) -> bool:
        # A handle is the same whenever it is made, but any op that takes a ref reads through it.
        is_read = self.effects.any(op) and not is_boundary(op) and (op.inputs or op.output().is_ref)
        return (
            bool(is_read) or self._writes(op) or not self._late.isdisjoint([op, *op.dependencies()])
        )

    def _writes(self, op: Operation) -> bool:
        return not is_boundary(op) and self.effects.must_run(op)

    def _guard(self, op: Operation, before: list[Operation]) -> None:
        around = max((self._depths.get(other, 0) for other in before), default=0)
        depth = around + (op.type in ENTERS) - (op.type in EXITS)
        each = [self._guards_of(t) for t in op.inputs if t.op.type not in NEXT_ITERATIONS]
        if op.type in MERGES and len(each) > 1:
            guards = each[0].intersection(*each)
            rest = [guard for one in each for guard in one - guards]
            is_either = len(each) == len(rest) == 2 and each[0] - guards and each[1] - guards
            if not (is_either and rest[0][:2] == rest[1][:2] and rest[0][2] + rest[1][2] == 1):
                guards |= {(depth, op, -1)}
        else:
            waits = [self._guards.get(other, frozenset()) for other in op.control_inputs]
            guards = frozenset[_Guard]().union(*each, *waits)
        if op.type in ENTERS:
            guards |= {(depth, None, -1)}
        elif op.type in EXITS:
            guards = frozenset(guard for guard in guards if guard[0] <= depth)
        if len(guards) > _MOST_GUARDS:
            guards = frozenset({(0, op, -1)})
        if guards or op.type in SWITCHES:
            self._guards[op], self._depths[op] = guards, depth

    def _guards_of(self, tensor: Tensor) -> frozenset[_Guard]:
        op = tensor.op
        guards = self._guards.get(op, frozenset())
        if op.type not in SWITCHES:
            return guards
        decider: Hashable = op
        if op.type != "_SwitchN" and op.inputs:
            # `tf.cond` switches its pivots on the predicate, and all else on an identity of it.
            predicate = op.inputs[-1]
            is_alias = predicate.op.type == "Identity" and predicate.op.inputs
            decider = predicate.op.inputs[0] if is_alias else predicate
        side = -2 - tensor.value_index if op.type == "_SwitchN" else tensor.value_index
        return guards | {(self._depths.get(op, 0), decider, side)}

    def is_in_loop(self, op: Operation) -> bool:
        """Whether the outputs of `op` are inside a v1 loop."""
        return self._depths.get(op, 0) > 0

    def is_late(self, op: Operation) -> bool:
        """Whether `op` is, or comes after, a use of state in a graph that changes state."""
        return op in self._late

    def may_be_overwritten(self, tensor: Tensor) -> bool:
        """Whether a tensor may share its memory with a ref variable, which writes change in place.

        What copies such a tensor, as `x * 1` does, is no identity.
        """
        return self._has_writes and tensor.op in self._after_refs

    @cached_property
    def _after_refs(self) -> dict[Operation, None]:
        return descendants(op for op in self.order if op.output().is_ref)

    @cached_property
    def uses(self) -> Counter[Tensor]:
        """How many inputs each tensor is, when this is first asked for."""
        return Counter(tensor for op in self.order for tensor in op.inputs)

    def runs_with(self, op: Operation, other: Operation) -> bool:
        """Whether `op` is sure to run whenever `other` does."""
        return self._guards.get(op, frozenset()) <= self._guards.get(other, frozenset())

    def is_guarded(self, tensor: Tensor) -> bool:
        """Whether a tensor may be dead, or is inside a v1 loop."""
        return tensor.op.type in SWITCHES or bool(self._guards.get(tensor.op))

    def matters(self, source: Operation | Tensor) -> bool:
        """Whether it makes a difference to wait for an operation or a tensor."""
        if isinstance(source, Tensor):
            return source.op.type in SWITCHES or self.matters(source.op)
        return source in self._late or bool(self._guards.get(source)) or source.is_missing

    def anchor(self, tensor: Tensor) -> Operation:
        """An operation that runs just when `tensor` is there."""
        if stands_for_outputs(tensor.op):
            return tensor.op
        if self._anchors.get(tensor) not in tensor.graph:
            self._anchors[tensor] = add_identity(tensor, f"{tensor.op.name}/live")
            self.trace([self._anchors[tensor]])
        return self._anchors[tensor]

    def waits(self, tensors: Iterable[Tensor]) -> list[Operation]:
        """The control inputs for an operation that no longer takes these tensors."""
        return [self.anchor(tensor) for tensor in dict.fromkeys(tensors) if self.matters(tensor)]


def is_boundary(op: Operation) -> bool:
    """Whether `op` stands for part of a function's signature."""
    function = op.graph.function
    return function is not None and function.is_boundary(op)


def is_overwritten(op: Operation) -> bool:
    """Whether an op such as `InplaceAdd` writes into an output, which must then be its own."""
    return any(user.type.startswith("Inplace") for user in op.users())
