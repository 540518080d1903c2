"""The kinds of effect that an operation has, and the control edges that keep them in order."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Flag, auto

from tensorgraph.graph import Function, Operation
from tensorgraph.graph.calls import CALL_OPS
from tensorgraph.graph.effects import has_effects
from tensorgraph.graph.traversal import called_functions, needed_functions
from tensorgraph.registry.rules import op_names
from tensorgraph.values import dtypes

BRANCHES = frozenset({"If", "StatelessIf", "Case", "StatelessCase"})
LOOPS = frozenset({"While", "StatelessWhile"})

_READS = op_names(
    [
        """ReadVariableOp _ReadVariablesOp ResourceGather ResourceGatherNd VariableShape VarHandleOp
        VarIsInitializedOp HashTableV2 MutableHashTableV2 LookupTableFindV2 LookupTableSizeV2
        LookupTableExportV2"""
    ]
)
_CHECKS = frozenset({"Assert", "CheckNumerics", "CheckNumericsV2"})


class Effect(Flag):
    """What an operation does besides computing its outputs."""

    NONE = 0
    READ = auto()
    """Gives the same again as long as nothing is written."""
    CHANCE = auto()
    CHECK = auto()
    """Must run, but may run twice."""
    ACT = auto()
    """Must run exactly once."""
    WRITE = auto()
    """An act that may change a resource."""


MUST_RUN = Effect.ACT | Effect.CHECK


def runs_functions(op: Operation) -> bool:
    """Whether `op` is a call, a branch or a loop whose functions are all in the library."""
    library = op.graph.functions
    if op.type in CALL_OPS or op.type in BRANCHES or op.type in LOOPS:
        return all(function.name in library for function in op.attrs.functions())
    return op.type in library


def _own_effect(op: Operation) -> Effect:
    if runs_functions(op) or not has_effects(op):
        return Effect.NONE
    if op.type in _READS:
        return Effect.READ
    if op.type in _CHECKS:
        return Effect.CHECK
    if any(tensor.dtype is dtypes.resource for tensor in op.inputs):
        return Effect.ACT | Effect.WRITE
    return Effect.CHANCE if op.schema and "seed2" in op.schema.attrs else Effect.ACT


class Effects:
    """Finds effects, and looks through each function only once."""

    def __init__(self) -> None:
        self._own: dict[Function, Effect] = {}
        self._deep: dict[Function, Effect] = {}

    def of(self, op: Operation) -> Effect:
        """The effects of an operation and of all that it calls."""
        if not runs_functions(op):
            return _own_effect(op)
        return _union(map(self.of_function, called_functions(op)))

    def of_function(self, function: Function) -> Effect:
        """The effects of one call."""
        if function not in self._deep:
            involved = [function, *needed_functions(function.operations)]
            for other in involved:
                if other not in self._own:
                    self._own[other] = _union(map(_own_effect, other.operations))
            self._deep[function] = _union(self._own[other] for other in involved)
        return self._deep[function]


def _union(effects: Iterable[Effect]) -> Effect:
    union = Effect.NONE
    for effect in set(effects):
        union |= effect
    return union


def put_in_program_order(ops: Iterable[Operation], effects: Effects) -> list[Operation]:
    """Make each act or check wait for the one before, and reads keep their place among writes.

    Returns the last of them, from which all the others are reached. Reads are among these, since
    what follows the body, such as the next iteration, may write.
    """
    last: list[Operation] = []
    last_write: list[Operation] = []
    reads: list[Operation] = []
    for op in ops:
        effect, earlier = effects.of(op), []
        if Effect.READ in effect:
            earlier += last_write
        if effect & MUST_RUN:
            earlier, last = earlier + last, [op]
        if Effect.WRITE in effect:
            earlier, last_write, reads = earlier + reads, [op], []
        elif Effect.READ in effect:
            reads.append(op)
        if missing := [other for other in earlier if other not in op.dependencies()]:
            op.graph.update(op, control_inputs=[*op.control_inputs, *missing])
    return last + reads
