"""The one notion of which operations do more than compute their outputs from their inputs."""

from __future__ import annotations

from tensorgraph.graph.call_graph import Search, runs_functions
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.traversal import needed_functions
from tensorgraph.registry.traits import EFFECTS, Effect, traits
from tensorgraph.values import dtypes

__all__ = ["MUST_RUN", "Effect", "Effects", "has_effects"]

MUST_RUN = Effect.SIDE_EFFECT | Effect.CHECK
_NONE = Effect.NONE


def _has_own_effects(op: Operation) -> bool:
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


def has_effects(op: Operation) -> bool:
    """Whether `op`, or a function that it calls, touches state, files or chance, or is unknown.

    Such an operation must not be folded, merged with its twin or moved past another.
    """
    return _has_own_effects(op) or any(
        _has_own_effects(inner)
        for function in needed_functions([op])
        for inner in function.operations
    )


class Effects:
    """The kinds of effect, for one pass over a graph: it does not see later edits of functions."""

    def __init__(self) -> None:
        self._by_type: dict[str, bool] = {}
        self.of = Search(self._own, _NONE)
        """The effects of an operation and of all that it runs."""

    def any(self, op: Operation) -> bool:
        """`has_effects`, in linear time however functions are shared."""
        return self.of(op) is not _NONE

    def must_run(self, op: Operation) -> bool:
        """Whether it can make a difference that `op` runs, even if its outputs are not used."""
        effect = self.of(op)
        return effect is not _NONE and bool(effect & MUST_RUN)

    def _own(self, op: Operation) -> Effect:
        if not self._has_own(op):
            return _NONE
        if (declared := traits(op.type).effect) in ("read", "random", "check"):
            return EFFECTS[declared]
        if any(tensor.dtype is dtypes.resource for tensor in op.inputs):
            return Effect.SIDE_EFFECT | Effect.WRITE
        return Effect.RANDOM if op.schema and "seed2" in op.schema.attrs else Effect.SIDE_EFFECT

    def _has_own(self, op: Operation) -> bool:
        if any(op.attrs.functions()):
            return not runs_functions(op) and has_effects(op)
        if op.type not in self._by_type:
            self._by_type[op.type] = not runs_functions(op) and has_effects(op)
        return self._by_type[op.type]
