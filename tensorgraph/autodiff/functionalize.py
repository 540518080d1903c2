"""Functionalizing control flow: v1 loops and `TensorArray`s as `While` and lists, for gradients."""

from __future__ import annotations

from collections.abc import Sequence

from tensorgraph.autodiff.clones import clone_here, is_loop_switch, pivots
from tensorgraph.control_flow.loops import Loop
from tensorgraph.control_flow.structures import generalized
from tensorgraph.control_flow.tensor_array import TensorArray
from tensorgraph.control_flow.tracing import Trace
from tensorgraph.errors import GraphError
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.effects import Effect, Effects
from tensorgraph.graph.op_types import ENTERS, EXITS, NEXT_ITERATIONS
from tensorgraph.graph.traversal import is_loop_header, reachable, topological_order
from tensorgraph.ops.control.list_handles import Contents
from tensorgraph.values import dtypes
from tensorgraph.values.facts import TensorType

# The method of `TensorArray` for each op, whose inputs are a handle, the arguments and a flow.
_METHODS = {
    f"TensorArray{method.title()}V3": method
    for method in ("read", "gather", "concat", "size", "write", "scatter", "split")
}


def _is_flow(tensor: Tensor) -> bool:
    return tensor.dtype is dtypes.float32 and tensor.fact.handle is not None


def needs_functionalizing(tensor: Tensor) -> bool:
    """Whether a value comes out of a v1 loop or a `TensorArray`."""
    op_type = tensor.op.type
    return (op_type in EXITS or op_type in _METHODS) and not _is_flow(tensor)


def _unsupported(op: Operation, reason: str) -> GraphError:
    return GraphError(
        f"Cannot differentiate the v1 loop or TensorArray at {op.name!r}: {reason}. Export the "
        "model with `While` ops, or keep this part out of the way with `stop_gradients`."
    )


class Region:
    """Translates the nodes outside loops, of which only those that carry arrays need it."""

    def __init__(self, effects: Effects) -> None:
        self.effects = effects
        self.translated: dict[Operation, Sequence[Tensor]] = {}

    def translate(self, tensor: Tensor) -> Tensor:
        """What computes the same value, or for a flow, the list of the array's elements."""
        needed = reachable(
            [tensor.op], lambda op: [] if op in self.translated else self._sources(op)
        )
        for op in topological_order(needed):
            if op not in self.translated:
                self.translated[op] = self._translate_op(op)
        return self.translated[tensor.op][tensor.value_index]

    def operand(self, tensor: Tensor) -> Tensor:
        """What a translated op takes in place of `tensor`."""
        return self.translate(tensor) if self._needs_translating(tensor) else tensor

    def _needs_translating(self, tensor: Tensor) -> bool:
        return _is_flow(tensor)

    def _pivots(self, op: Operation) -> list[Operation]:
        return [pivot for pivot in pivots(op) if self._needs_translating(pivot.output())]

    def _sources(self, op: Operation) -> list[Operation]:
        data = [] if op.type in EXITS else _data(op)
        return [t.op for t in data if self._needs_translating(t)] + self._pivots(op)

    def _translate_op(self, op: Operation) -> Sequence[Tensor]:
        if op.type in EXITS:
            _Frame(self, op).build()
            return self.translated[op]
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
        if op.type.startswith(("TensorArray", "Stack")) or is_loop_header(op) or op.type in ENTERS:
            raise _unsupported(op, f"it has a {op.type} in this place")
        is_list = bool(inputs) and _is_flow(op.inputs[0])
        attrs = op.attrs.updated({"T": dtypes.variant}) if is_list else op.attrs
        control = {pivot: [self.translate(pivot.output()).op] for pivot in self._pivots(op)}
        return clone_here([op], dict(zip(op.inputs, inputs)), lambda _: attrs, control)[op].outputs


def _data(op: Operation) -> Sequence[Tensor]:
    return op.inputs[1:] if op.type in _METHODS else op.inputs


class _Frame:
    """One v1 loop, whose variables are added to the `While` as they are met."""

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
        self.headers: list[Operation] = []

    def position(self, header: Operation) -> int:
        """The position in the `While` of the variable that this `Merge` heads."""
        if header not in self.positions:
            entries = [t.op for t in header.inputs if t.op.type in ENTERS]
            if len(entries) != 1 or len(header.inputs) != 2 or not is_loop_header(header):
                raise _unsupported(header, "it is not a Merge of an Enter and a NextIteration")
            initial, tensor_type = (
                self.entering(entries[0]),
                generalized(header.output().fact.tensor_type()),
            )
            if initial.dtype is dtypes.variant:
                tensor_type = TensorType(dtypes.variant, ())
            self.positions[header] = self.loop.carry(initial, tensor_type)
            self.headers.append(header)
        return self.positions[header]

    def entering(self, enter: Operation) -> Tensor:
        """The operand of the `While` for an `Enter`."""
        if not isinstance(self.outer, _LoopRegion):
            self.loop.site.control_inputs.update(dict.fromkeys(enter.control_inputs))
        with self.loop.outside():
            return self.outer.operand(enter.inputs[0])

    def build(self) -> None:
        """Build the `While`, and record its outputs as the translation of each `Exit`."""
        self._check_repeatable()
        loop = self.loop
        leaving = {op: self.position(op.inputs[0].op.inputs[0].op) for op in self.exits}
        with loop.cond.building():
            loop.cond.results[0] = _LoopRegion(self, loop.cond).translate(self.condition.inputs[0])
        body = _LoopRegion(self, loop.body)
        with loop.body.building():
            for header in self.headers:
                (step,) = (t.op for t in header.inputs if t.op.type in NEXT_ITERATIONS)
                loop.body.results[self.positions[header]] = body.translate(step.inputs[0])
        last = loop.finish("while")
        self.outer.translated.update({op: [last[position]] for op, position in leaving.items()})

    def _check_repeatable(self) -> None:
        exits = set(self.exits)
        headers = [switch.inputs[0].op for switch in self.condition.users() if switch.inputs]
        for op in reachable(headers, lambda op: [] if op in exits else op.users()):
            is_own_state = op.type.startswith(("TensorArray", "Stack"))
            effect = self.outer.effects.of(op) & (Effect.SIDE_EFFECT | Effect.RANDOM)
            # A function cannot be given a ref.
            if not is_own_state and (effect or op.output().is_ref):
                raise _unsupported(op, f"the loop would have to run its {op.type} a second time")


class _LoopRegion(Region):
    """Translates the nodes of a loop into one function of its `While`."""

    def __init__(self, frame: _Frame, trace: Trace) -> None:
        super().__init__(frame.outer.effects)
        self._frame, self._trace = frame, trace

    def _needs_translating(self, tensor: Tensor) -> bool:
        return True

    def _sources(self, op: Operation) -> list[Operation]:
        if op.type in ENTERS or is_loop_header(op):
            return []
        return [op.inputs[0].op] if is_loop_switch(op) else super()._sources(op)

    def _translate_op(self, op: Operation) -> Sequence[Tensor]:
        if op.type in ENTERS:
            return [self._trace(self._frame.entering(op))]
        if is_loop_header(op):
            return [self._trace.argument(self._frame.position(op))]
        if is_loop_switch(op):
            return [self.translate(op.inputs[0])] * 2
        return super()._translate_op(op)
