"""`Rewriter`: what a pass finds and replaces operations with."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias

from tensorgraph.errors import GraphError
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.context import Context, using
from tensorgraph.graph.inference.engine import is_sound
from tensorgraph.graph.names import valid_name
from tensorgraph.graph.traversal import reachable
from tensorgraph.rewrite.control_dependence import ControlDependence, is_boundary, is_overwritten
from tensorgraph.rewrite.edits import become, forward

if TYPE_CHECKING:
    from tensorgraph.rewrite.pass_manager import PassManager

Results: TypeAlias = Tensor | Sequence[Tensor]


def producer(tensor: Tensor, *op_types: str) -> Operation | None:
    """The operation that gives `tensor`, if it is of one of these types and is sound."""
    return tensor.op if tensor.op.type in op_types and is_sound(tensor.op) else None


class Rewriter:
    """One pass over one graph or function body. What its edits leave unused is pruned after it."""

    def __init__(self, manager: PassManager, graph: Graph, dependence: ControlDependence) -> None:
        self.manager = manager
        self.graph = graph
        self.dependence = dependence
        self.ops = dependence.order
        """All operations as they were before the pass, inputs first. Some may be malformed."""
        self._stale: list[Operation] = []

    def find(self, *op_types: str) -> list[Operation]:
        """The operations of these types, inputs first, whose inputs, attrs and shapes are sound."""
        wanted = frozenset(op_types)
        return [op for op in self.ops if op.type in wanted and is_sound(op)]

    def count(self, what: str, number: int = 1) -> None:
        """Record changes for the report. Passes are repeated for as long as one records any."""
        self.manager.changes[what] += number

    def is_preserved(self, op: Operation) -> bool:
        """Whether the user, the model or a function's signature names `op`."""
        return op in self.manager.preserved or is_boundary(op)

    def needs_outputs_from(self, op: Operation, index: int) -> bool:
        """Whether an output at `index` or later is used or named."""
        return any(t in self.manager.fetched or t.consumers() for t in op.outputs[index:])

    def replace(
        self,
        op: Operation,
        results: Results | Callable[[], Results | None],
        *,
        keep_effects: bool = True,
    ) -> bool:
        """Make `op` give `results`: tensors, or a function that builds them with `tg.*` calls.

        `op` keeps its name and users, and still runs in the same branch, in the same loop and after
        the same effects. Nothing changes if the function gives None or a later output is needed.

        Args:
            keep_effects: Without it, effects that only led to dropped inputs need no longer run.
        """
        values, built = self._build(op, results)
        if not values or self.needs_outputs_from(op, len(values)):
            self.graph.remove(built)
            return False
        controls = self._control_inputs(op, op.inputs, values, built, keep_effects)
        last = built[-1] if built else None
        with self._keeping_facts(op):
            if last is not None and values == last.outputs:
                become(op, last.type, last.inputs, last.attrs, [*controls, *last.control_inputs])
                self.graph.remove(last)
            elif len(values) == 1 and self._must_copy(op, values[0]):
                become(op, "Snapshot", values, {"T": values[0].dtype}, controls)
            else:
                forward(op, values, controls)
        return True

    def set_input(self, op: Operation, index: int, value: Tensor | Callable[[], Tensor]) -> None:
        """Give `op` another input, with the care that `replace` takes."""
        (tensor,), built = self._build(op, value)
        inputs = [*op.inputs[:index], tensor, *op.inputs[index + 1 :]]
        controls = self._control_inputs(op, [op.inputs[index]], inputs, built, True)
        with self._keeping_facts(op):
            self.graph.update(op, inputs=inputs, control_inputs=controls)

    def _build(
        self, op: Operation, results: Results | Callable[[], Results | None]
    ) -> tuple[list[Tensor], list[Operation]]:
        size = len(self.graph)
        with using(Context(self.graph, f"{valid_name(op.name)}/", op.device)):
            found = results() if callable(results) else results
        built = list(islice(reversed(self.graph._ops), len(self.graph) - size))[::-1]
        return [found] if isinstance(found, Tensor) else list(found or ()), built

    def _control_inputs(
        self,
        op: Operation,
        dropped: Iterable[Tensor],
        values: list[Tensor],
        built: list[Operation],
        keep_effects: bool,
    ) -> list[Operation]:
        """Those that `op` needs in place of `dropped`. The built operations get theirs here."""
        dependence, new = self.dependence, set(built)
        # What was built and then not used ties `op` to nothing.
        used = reachable(
            (t.op for t in values if t.op in new), lambda o: new.intersection(o.dependencies())
        )
        built = [each for each in built if each in used]
        taken = [*values, *(tensor for each in built for tensor in each.inputs)]
        kept = [tensor for tensor in dict.fromkeys(taken) if tensor.op not in new]
        if any(tensor.op is op for tensor in kept):
            raise GraphError(f"The replacement of {op.name!r} cannot be computed from that op.")
        controls = [*op.control_inputs, *dependence.lost_with(op, dropped, kept, keep_effects)]
        for each in built:
            if dependence.effects.any(each) or any(tensor.is_ref for tensor in each.inputs):
                self.graph.update(each, control_inputs=[*each.control_inputs, *controls])
            if not each.dependencies() and dependence.is_in_loop(op):
                # In a v1 loop, a constant must be tied to the iteration.
                frame = dependence.control_inputs_for(kept[:1]) or controls
                self.graph.update(each, control_inputs=frame)
        dependence.trace(built)
        return controls

    def _must_copy(self, op: Operation, value: Tensor) -> bool:
        return self.dependence.may_be_overwritten(value) or is_overwritten(op)

    @contextmanager
    def _keeping_facts(self, op: Operation) -> Iterator[None]:
        """Clearing the facts downstream of each edit would be quadratic in a v1 loop."""
        facts = self.graph._inference.facts
        known = facts.pop(op, None)
        yield
        if known is not None:
            facts[op] = known
            self._stale.append(op)

    def finish(self) -> None:
        """Have what follows from the replaced operations inferred anew."""
        for op in self._stale:
            self.graph._inference.forget(op)
