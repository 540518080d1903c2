"""Effect analysis: which operations do more than compute their outputs from their inputs."""

from __future__ import annotations

from tensorgraph.graph.call_graph import Search, runs_functions
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.traversal import needed_functions
from tensorgraph.registry.traits import EFFECTS, Effect, traits
from tensorgraph.values import dtypes

__all__ = ["MUST_RUN", "Effect", "Effects", "has_effects"]

MUST_RUN = Effect.SIDE_EFFECT | Effect.CHECK
_NONE = Effect.NONE


def _is_stateful(op: Operation) -> bool:
    # A call may be flagged stateful just in case, so its functions decide.
    if runs_functions(op):
        return False
    schema, declared = op.schema, traits(op.type)
    if declared.effect is not None:
        return declared.effect != "none"
    if schema is None or declared.touches_files or declared.calls_python or declared.in_place:
        return True
    if any(function.name not in op.graph.functions for function in op.attrs.functions()):
        return True
    # Ops that write through a ref, `Assign` among them, are not flagged stateful.
    has_refs = any(arg.is_ref for arg in (*schema.inputs, *schema.outputs))
    return has_refs or schema.op_def.is_stateful


class Effects:
    """The effects of operations, for one pass over a graph: it misses later edits of functions."""

    def __init__(self) -> None:
        self._by_type: dict[str, bool] = {}
        self.of = Search(self._own, _NONE)
        """The effects of an operation and of all that it runs."""

    def any(self, op: Operation) -> bool:
        """Whether `op`, or a function that it calls, is stateful, random or unknown.

        Such an operation must not be folded, merged with a duplicate or moved past another.
        """
        return self.of(op) is not _NONE

    def must_run(self, op: Operation) -> bool:
        """Whether it can make a difference that `op` runs, even if its outputs are not used."""
        effect = self.of(op)
        return effect is not _NONE and bool(effect & MUST_RUN)

    def _own(self, op: Operation) -> Effect:
        is_stateful: bool | None
        if any(op.attrs.functions()) and not runs_functions(op):
            # An op such as `MapDataset` is stateful if its functions are.
            inner = [each for function in needed_functions([op]) for each in function.operations]
            is_stateful = any(map(_is_stateful, [op, *inner]))
        elif (is_stateful := self._by_type.get(op.type)) is None:
            is_stateful = self._by_type[op.type] = _is_stateful(op)
        if not is_stateful:
            return _NONE
        if (declared := traits(op.type).effect) in ("read", "random", "check"):
            return EFFECTS[declared]
        if any(tensor.dtype is dtypes.resource for tensor in op.inputs):
            return Effect.SIDE_EFFECT | Effect.WRITE
        return Effect.RANDOM if op.schema and "seed2" in op.schema.attrs else Effect.SIDE_EFFECT


def has_effects(op: Operation) -> bool:
    """`Effects.any`, for a single operation."""
    return Effects().any(op)
