"""Twins of v1 loops and `TensorArray`s, made of `While` and lists, which can be differentiated."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tensorgraph.autodiff.clones import copy_op, is_loop_switch, pivots
from tensorgraph.control_flow.loops import Loop
from tensorgraph.control_flow.structures import generalized
from tensorgraph.control_flow.tensor_array import TensorArray
from tensorgraph.control_flow.tracing import Trace
from tensorgraph.errors import GraphError
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.effects import Effect, Effects
from tensorgraph.graph.op_types import ENTERS, EXITS, MERGES, NEXT_ITERATIONS
from tensorgraph.graph.traversal import reachable, topological_order
from tensorgraph.ops.control.list_handles import Contents
from tensorgraph.values import dtypes
from tensorgraph.values.facts import Outline

# The method of `TensorArray` for each op, whose inputs are a handle, the arguments and a flow.
_METHODS = {
    f"TensorArray{method.title()}V3": method
    for method in ("read", "gather", "concat", "size", "write", "scatter", "split")
}


def _is_flow(tensor: Tensor) -> bool:
    return tensor.dtype is dtypes.float32 and tensor.fact.handle is not None


def needs_twin(tensor: Tensor) -> bool:
    """Whether a value comes out of a v1 loop or a `TensorArray`."""
    op_type = tensor.op.type
    return (op_type in EXITS or op_type in _METHODS) and not _is_flow(tensor)


def _is_head(op: Operation) -> bool:
    return op.type in MERGES and any(t.op.type in NEXT_ITERATIONS for t in op.inputs)


def _unsupported(op: Operation, reason: str) -> GraphError:
    return GraphError(
        f"Cannot differentiate the v1 loop or TensorArray at {op.name!r}: {reason}. Export the "
        "model with `While` ops, or keep this part out of the way with `stop_gradients`."
    )


class Region:
    """Translates the nodes around loops, of which only those that carry arrays need a twin."""

    def __init__(self, effects: Effects) -> None:
        self.effects = effects
        self.twins: dict[Operation, Sequence[Tensor]] = {}

    def twin_of(self, tensor: Tensor) -> Tensor:
        """What computes the same value, or for a flow, the list of the array's elements."""
        needed = reachable([tensor.op], lambda op: [] if op in self.twins else self._sources(op))
        for op in topological_order(needed):
            if op not in self.twins:
                self.twins[op] = self._translate(op)
        return self.twins[tensor.op][tensor.value_index]

    def operand(self, tensor: Tensor) -> Tensor:
        """What a twin takes in place of `tensor`."""
        return self.twin_of(tensor) if self._is_translated(tensor) else tensor

    def _is_translated(self, tensor: Tensor) -> bool:
        return _is_flow(tensor)

    def _sources(self, op: Operation) -> list[Operation]:
        return [] if op.type in EXITS else [t.op for t in _data(op) if self._is_translated(t)]

    def _translate(self, op: Operation, control: Iterable[Operation] = ()) -> Sequence[Tensor]:
        if op.type in EXITS:
            _Frame(self, op).build()
            return self.twins[op]
        inputs = [self.operand(tensor) for tensor in _data(op)]
        if op.type == "TensorArrayV3":
            shape = op.get_attr("element_shape")
            return [TensorArray(op.get_attr("dtype"), inputs[0], element_shape=shape).flow] * 2
        if op.type in _METHODS:
            held = Contents.of(op.inputs[0].fact)
            dtype = op.attrs.get("dtype") or op.attrs.get("T") or held.declared.dtype
            array = TensorArray(dtype, dynamic_size=held.length is None, flow=inputs[-1])
            result = getattr(array, _METHODS[op.type])(*inputs[:-1])
            return [result.flow] if isinstance(result, TensorArray) else result.op.outputs
        if op.type.startswith(("TensorArray", "Stack")) or _is_head(op) or op.type in ENTERS:
            raise _unsupported(op, f"it has a {op.type} in this place")
        is_list = bool(inputs) and _is_flow(op.inputs[0])
        attrs = op.attrs.updated({"T": dtypes.variant}) if is_list else op.attrs
        return copy_op(op, inputs, attrs, control).outputs


def _data(op: Operation) -> Sequence[Tensor]:
    return op.inputs[1:] if op.type in _METHODS else op.inputs


class _Frame:
    """One v1 loop, whose variables join the twin as they are met."""

    def __init__(self, outer: Region, an_exit: Operation) -> None:
        switch = an_exit.inputs[0].op
        if not is_loop_switch(switch):
            raise _unsupported(an_exit, "it does not leave by a Switch")
        self.outer, self.condition = outer, switch.inputs[1].op
        self.exits = [
            user for op in self.condition.users() for user in op.users() if user.type in EXITS
        ]
        self.loop = Loop()
        self.positions: dict[Operation, int] = {}
        self.heads: list[Operation] = []

    def position(self, head: Operation) -> int:
        """Of the variable that this `Merge` starts each iteration with."""
        if head not in self.positions:
            entries = [t.op for t in head.inputs if t.op.type in ENTERS]
            if len(entries) != 1 or len(head.inputs) != 2 or not _is_head(head):
                raise _unsupported(head, "it is not a Merge of an Enter and a NextIteration")
            initial, outline = self.entering(entries[0]), generalized(head.output().fact.outline())
            if initial.dtype is dtypes.variant:
                outline = Outline(dtypes.variant, ())
            self.positions[head] = self.loop.carry(initial, outline)
            self.heads.append(head)
        return self.positions[head]

    def entering(self, enter: Operation) -> Tensor:
        """What the twin is given for an `Enter`."""
        if not isinstance(self.outer, _Inside):
            self.loop.site.awaited.update(dict.fromkeys(enter.control_inputs))
        with self.loop.outside():
            return self.outer.operand(enter.inputs[0])

    def build(self) -> None:
        """Build the twin, and make it stand for each `Exit`."""
        self._check_repeatable()
        loop = self.loop
        leaving = {op: self.position(op.inputs[0].op.inputs[0].op) for op in self.exits}
        with loop.test.building():
            loop.test.results[0] = _Inside(self, loop.test).twin_of(self.condition.inputs[0])
        body = _Inside(self, loop.body)
        with loop.body.building():
            for head in self.heads:
                (step,) = (t.op for t in head.inputs if t.op.type in NEXT_ITERATIONS)
                loop.body.results[self.positions[head]] = body.twin_of(step.inputs[0])
        last = loop.finish("while")
        self.outer.twins.update({op: [last[position]] for op, position in leaving.items()})

    def _check_repeatable(self) -> None:
        exits = set(self.exits)
        heads = [switch.inputs[0].op for switch in self.condition.users() if switch.inputs]
        for op in reachable(heads, lambda op: [] if op in exits else op.users()):
            is_own_state = op.type.startswith(("TensorArray", "Stack"))
            acts = self.outer.effects.of(op) & (Effect.SIDE_EFFECT | Effect.RANDOM)
            # A function cannot be given a ref.
            if not is_own_state and (acts or op.output().is_ref):
                raise _unsupported(op, f"the loop would have to run its {op.type} a second time")


class _Inside(Region):
    """Translates the nodes of a loop into one of its twin's functions."""

    def __init__(self, frame: _Frame, trace: Trace) -> None:
        super().__init__(frame.outer.effects)
        self._frame, self._trace = frame, trace

    def _is_translated(self, tensor: Tensor) -> bool:
        return True

    def _sources(self, op: Operation) -> list[Operation]:
        if op.type in ENTERS or _is_head(op):
            return []
        if is_loop_switch(op):
            return [op.inputs[0].op]
        return super()._sources(op) + pivots(op)

    def _translate(self, op: Operation, control: Iterable[Operation] = ()) -> Sequence[Tensor]:
        if op.type in ENTERS:
            return [self._trace(self._frame.entering(op))]
        if _is_head(op):
            return [self._trace.argument(self._frame.position(op))]
        if is_loop_switch(op):
            return [self.twin_of(op.inputs[0])] * 2
        return super()._translate(op, [self.twin_of(pivot.output()).op for pivot in pivots(op)])
