"""Running simplifications over a graph and its functions, while what is named stays."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import TypeAlias

from tensorgraph.errors import Notice
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.op_types import PLACEHOLDERS
from tensorgraph.graph.traversal import called_functions, needed_functions
from tensorgraph.rewrite.calls import differentiated_functions, loose_writes
from tensorgraph.rewrite.control_dependence import Flow, is_boundary
from tensorgraph.rewrite.edits import (
    Inputs,
    Names,
    Report,
    copy_of,
    names_of,
    prune,
    prune_functions,
)
from tensorgraph.transforms.subgraph import cut_out

NO_LIBRARY = "Skipped: folding constants with kernels, as libtensorflow was not found"
# Each round of passes can open the way for the next. Real graphs settle in a few, but a recursion
# through a branch could be unrolled for ever.
_MOST_ROUNDS = 12

Pass: TypeAlias = Callable[["Job", Graph, Flow], None]
"""Edits one graph or body in place, and counts each change in the job. Pruning is done for it."""


class Job:
    """A copy of a graph on its way through passes."""

    def __init__(self, graph: Graph, outputs: Names | None, inputs: Inputs = ()) -> None:
        self.graph = graph = copy_of(graph)
        self.has_named_outputs = outputs is not None
        ends = (op.name for op in graph if not op.users())
        outputs = names_of(ends if outputs is None else outputs)
        self.kept = set(cut_out(graph, outputs, inputs) if len(graph) or outputs else ())
        """These operations keep their names, and their outputs' values."""
        self.kept.update(op for op in graph if op.type in PLACEHOLDERS)
        self._names = set(outputs)
        self._loose_writes: list[Operation] = []
        self.changes: Counter[str] = Counter()
        self.remarks: dict[str, None] = {}
        self.unfoldable: set[Operation] = set()
        self.bound_functions: dict[Hashable, Function | None] = {}
        """The twins that this round has made, by function and the flags that they hold."""

    def is_fixed(self, op: Operation) -> bool:
        """Whether `op` is named by the user or by a function's signature."""
        return op in self.kept or is_boundary(op)

    def needs_later_output(self, op: Operation, flow: Flow) -> bool:
        """Whether an output of `op` other than its first is used, or named by the user."""
        later = op.outputs[1:]
        return any(t in flow.uses or (op in self.kept and t.name in self._names) for t in later)

    def prune(self, body: Graph) -> None:
        """Remove from the graph or body that a pass is given what nothing needs any more."""
        prune(body, self.kept if body is self.graph else self._loose_writes)

    def run(self, passes: Iterable[Pass]) -> bool:
        """Apply each pass to every function and to the graph. Tells whether anything changed."""
        before, effects = self.changes.total(), Effects()
        functions = needed_functions(self.graph)
        late = self._late_bodies(effects) if functions else set()
        fixed = differentiated_functions(self.graph) if functions else set()
        for body in [*(f.graph for f in reversed(functions) if f not in fixed), self.graph]:
            self._loose_writes = loose_writes(body.function, effects) if body.function else []
            self.prune(body)
            flow = None
            for apply in passes:
                revision, flow = body.revision, flow or Flow(body, effects, is_late=body in late)
                apply(self, body, flow)
                if body.revision != revision:
                    self.prune(body)
                    flow = None
        prune_functions(self.graph)
        self.bound_functions.clear()
        return self.changes.total() > before

    def settle(self, one_round: Callable[[], bool]) -> None:
        """Repeat a round of passes until it changes nothing."""
        if all(one_round() for _ in range(_MOST_ROUNDS)):
            remark = f"Stopped after {_MOST_ROUNDS} rounds. To simplify further, run this again"
            self.remarks[remark] = None

    def _late_bodies(self, effects: Effects) -> set[Graph]:
        """These must go on using their arguments: TensorFlow skips what leads to an unused one."""
        late, seen, queue = set[Graph](), {self.graph}, [self.graph]
        for body in queue:
            flow = Flow(body, effects, is_late=body in late)
            for op in flow.order:
                for function in called_functions(op):
                    found = late if flow.is_late(op) else seen
                    if function.graph not in found:
                        found.add(function.graph)
                        queue.append(function.graph)
        return late

    def finish(self, report: Report) -> Graph:
        """The result. With nobody to report to, skipped work gets a warning."""
        if report is not None:
            for line in [*(f"{k}: {n:,}" for k, n in self.changes.items() if n), *self.remarks]:
                report(line)
        elif NO_LIBRARY in self.remarks:
            warnings.warn(f"{NO_LIBRARY}.", Notice, stacklevel=4)
        return self.graph


def simplified(
    graph: Graph, outputs: Names | None, inputs: Inputs, report: Report, *passes: Pass
) -> Graph:
    """A copy of `graph` after these passes."""
    job = Job(graph, outputs, inputs)
    job.run(passes)
    return job.finish(report)


def reconnect(op: Operation, inputs: Iterable[Tensor], waits: Iterable[Operation]) -> None:
    """Give `op` these inputs and control inputs, unless it has them."""
    inputs, waits = tuple(inputs), list(dict.fromkeys(waits))
    if inputs != op.inputs or waits != op.control_inputs:
        op.graph.update(op, inputs=inputs, control_inputs=waits)
