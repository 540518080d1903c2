"""Control-dependence analysis: where effects, v1 branches and v1 loops make an edge matter."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from functools import cached_property

from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.call_graph import is_call
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.op_types import (
    ENTERS,
    EXITS,
    LOOP_PARTS,
    MERGES,
    NEXT_ITERATIONS,
    PLACEHOLDERS,
    SWITCHES,
)
from tensorgraph.graph.traversal import descendants, reachable, topological_order
from tensorgraph.registry.traits import Effect, traits
from tensorgraph.rewrite.edits import add_identity


def anchors_its_outputs(op: Operation) -> bool:
    """Whether a control edge from `op` orders the same as a data edge from one of its outputs.

    A `Switch` runs whichever output is dead. Of a function, TensorFlow runs only the control
    outputs for a control edge, and only what a result needs for a data edge.
    """
    return op.type not in SWITCHES and not is_call(op)


# A condition for a tensor to be live: the depth in loops, the deciding tensor, and its side.
_Predicate = tuple[int, Hashable, int]
_MOST_PREDICATES = 32
_CONTROL_FLOW = LOOP_PARTS | SWITCHES | {"ControlTrigger"}


class ControlDependence:
    """Which edges of a graph say more than where a value comes from.

    An edge matters if its source may be dead or is inside a v1 loop, or if it puts a change of
    state in order. A transform that drops such an edge needs a control edge in its place.
    """

    def __init__(
        self, graph: Graph, effects: Effects | None = None, *, after_writes: bool = False
    ) -> None:
        """`after_writes` says of a function's body that its arguments may come after a write."""
        self.effects = effects or Effects()
        self.order = topological_order(graph)
        self._has_writes = after_writes or any(map(self._writes, self.order))
        self._after_effects = (
            {t.op for t in graph.function.inputs} if after_writes and graph.function else set()
        )
        self._predicates: dict[Operation, frozenset[_Predicate]] = {}
        self._depths: dict[Operation, int] = {}
        self._anchors: dict[Tensor, Operation] = {}
        self.trace(self.order)

    def trace(self, ops: list[Operation]) -> None:
        """Take in operations, each after those that it needs."""
        if self._has_writes:
            # Along users, since a write in a loop's body also comes before the loop's head.
            members, seeds = set(ops), filter(self._is_or_follows_effect, ops)
            self._after_effects.update(
                reachable(seeds, lambda op: members.intersection(op.users()))
            )
        for op in ops:
            before = op.dependencies()
            starts_region = op.type in SWITCHES or op.type in ENTERS
            if starts_region or not self._predicates.keys().isdisjoint(before):
                self._add_predicates(op, before)

    def _is_or_follows_effect(self, op: Operation) -> bool:
        # A handle is the same whenever it is made, but any op that takes a ref reads through it.
        is_read = self.effects.any(op) and not is_boundary(op) and (op.inputs or op.output().is_ref)
        return (
            bool(is_read)
            or self._writes(op)
            or not self._after_effects.isdisjoint([op, *op.dependencies()])
        )

    def _writes(self, op: Operation) -> bool:
        return not is_boundary(op) and self.effects.must_run(op)

    def _add_predicates(self, op: Operation, before: list[Operation]) -> None:
        around = max((self._depths.get(other, 0) for other in before), default=0)
        depth = around + (op.type in ENTERS) - (op.type in EXITS)
        each = [self._predicates_of(t) for t in op.inputs if t.op.type not in NEXT_ITERATIONS]
        if op.type in MERGES and len(each) > 1:
            predicates = each[0].intersection(*each)
            rest = [predicate for one in each for predicate in one - predicates]
            is_either = (
                len(each) == len(rest) == 2 and each[0] - predicates and each[1] - predicates
            )
            if not (is_either and rest[0][:2] == rest[1][:2] and rest[0][2] + rest[1][2] == 1):
                predicates |= {(depth, op, -1)}
        else:
            controls = [self._predicates.get(other, frozenset()) for other in op.control_inputs]
            predicates = frozenset[_Predicate]().union(*each, *controls)
        if op.type in ENTERS:
            predicates |= {(depth, None, -1)}
        elif op.type in EXITS:
            predicates = frozenset(predicate for predicate in predicates if predicate[0] <= depth)
        if len(predicates) > _MOST_PREDICATES:
            predicates = frozenset({(0, op, -1)})
        if predicates or op.type in SWITCHES:
            self._predicates[op], self._depths[op] = predicates, depth

    def _predicates_of(self, tensor: Tensor) -> frozenset[_Predicate]:
        op = tensor.op
        predicates = self._predicates.get(op, frozenset())
        if op.type not in SWITCHES:
            return predicates
        condition: Hashable = op
        if op.type != "_SwitchN" and op.inputs:
            # `tf.cond` switches its pivots on the predicate, and all else on an identity of it.
            predicate = op.inputs[-1]
            is_alias = predicate.op.type == "Identity" and predicate.op.inputs
            condition = predicate.op.inputs[0] if is_alias else predicate
        side = -2 - tensor.value_index if op.type == "_SwitchN" else tensor.value_index
        return predicates | {(self._depths.get(op, 0), condition, side)}

    def is_in_loop(self, op: Operation) -> bool:
        """Whether the outputs of `op` are inside a v1 loop."""
        return self._depths.get(op, 0) > 0

    def follows_effect(self, op: Operation) -> bool:
        """Whether `op` is, or comes after, a use of state in a graph that changes state."""
        return op in self._after_effects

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
        return self._predicates.get(op, frozenset()) <= self._predicates.get(other, frozenset())

    def is_predicated(self, tensor: Tensor) -> bool:
        """Whether a tensor may be dead, or is inside a v1 loop."""
        return tensor.op.type in SWITCHES or bool(self._predicates.get(tensor.op))

    def matters(self, source: Operation | Tensor) -> bool:
        """Whether it makes a difference to depend on an operation or a tensor."""
        if isinstance(source, Tensor):
            return source.op.type in SWITCHES or self.matters(source.op)
        return (
            source in self._after_effects or bool(self._predicates.get(source)) or source.is_missing
        )

    def anchor(self, tensor: Tensor) -> Operation:
        """An operation that runs exactly when `tensor` is live."""
        if anchors_its_outputs(tensor.op):
            return tensor.op
        if self._anchors.get(tensor) not in tensor.graph:
            self._anchors[tensor] = add_identity(tensor, f"{tensor.op.name}/live")
            self.trace([self._anchors[tensor]])
        return self._anchors[tensor]

    def control_inputs_for(self, tensors: Iterable[Tensor]) -> list[Operation]:
        """The control inputs for an operation that no longer takes these tensors."""
        return [self.anchor(tensor) for tensor in dict.fromkeys(tensors) if self.matters(tensor)]

    def lost_with(
        self, op: Operation, dropped: Iterable[Tensor], kept: Collection[Tensor], keep_effects: bool
    ) -> list[Operation]:
        """The control inputs that `op` needs if it depends on `kept`, and no longer on `dropped`.

        It looks through the pure operations that only led to `op`, so that those can go.
        """
        implied = frozenset[_Predicate]().union(*map(self._predicates_of, kept))
        gone, stack = {op}, [tensor for tensor in dropped if self.matters(tensor)]
        tensors, controls = list[Tensor](), list[Operation]()
        while stack:
            source = (tensor := stack.pop()).op
            if tensor in kept or source in gone:
                continue
            is_constant = source.type == "Const" and source.control_inputs
            if is_constant or (self._is_pure(source) and gone.issuperset(source.users())):
                gone.add(source)
                stack += filter(self.matters, source.inputs)
                controls += source.control_inputs
            else:
                tensors.append(tensor)

        def is_needed(source: Operation, predicates: frozenset[_Predicate], effects: bool) -> bool:
            is_ordered = (effects and self.follows_effect(source)) or source.is_missing
            return source not in gone and (is_ordered or not predicates <= implied)

        needed = [t for t in tensors if is_needed(t.op, self._predicates_of(t), keep_effects)]
        controls = [c for c in controls if is_needed(c, self._predicates.get(c, frozenset()), True)]
        return [*controls, *self.control_inputs_for(needed)]

    def _is_pure(self, op: Operation) -> bool:
        """Whether `op` runs exactly when all that it depends on has, and nothing can tell."""
        if op.type in _CONTROL_FLOW or op.type in PLACEHOLDERS or is_boundary(op) or is_call(op):
            return False
        return self.effects.of(op) in Effect.RANDOM


def is_boundary(op: Operation) -> bool:
    """Whether `op` stands for part of a function's signature."""
    function = op.graph.function
    return function is not None and function.is_boundary(op)


def is_overwritten(op: Operation) -> bool:
    """Whether an op such as `InplaceAdd` writes into an output, which must then be its own."""
    return any(traits(user.type).in_place for user in op.users())
