"""`PassManager`: copies a graph or a model, runs passes on it, prunes, and reports."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias, TypeVar, cast

from tensorgraph.errors import Notice
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.graph import as_graph
from tensorgraph.graph.inference.hints import drop_hints, unconfirmed_hints
from tensorgraph.graph.lookup import find_ops
from tensorgraph.graph.op_types import PLACEHOLDERS
from tensorgraph.graph.traversal import called_functions, needed_functions
from tensorgraph.model.model import Model, copy_with_shared_values, keep_state
from tensorgraph.model.roots import Roots, model_roots
from tensorgraph.rewrite.calls import differentiated_functions, unordered_writes
from tensorgraph.rewrite.control_dependence import ControlDependence
from tensorgraph.rewrite.edits import free_name, prune, prune_functions
from tensorgraph.rewrite.rewriter import Rewriter

Subject = TypeVar("Subject", bound=Graph | Model)
Report: TypeAlias = Callable[[str], object] | None
Pass: TypeAlias = Callable[[Rewriter], None]

# Real graphs reach a fixed point in a few rounds, but a recursion could be unrolled for ever.
_MOST_ROUNDS = 12


class PassManager:
    """A copy of a graph or a model on its way through a transform."""

    def __init__(self, subject: Graph | Model, report: Report = None) -> None:
        self.model = copy_with_shared_values(subject) if isinstance(subject, Model) else None
        self.graph = self.model.graph if self.model else as_graph(subject).copy()
        self.preserved: set[Operation] = set()
        """These survive pruning, with their names."""
        self.fetched: set[Tensor | Operation] = set()
        self.fed: list[Tensor] = []
        self.keeps_every_end = False
        """Whether the preserved operations are only those that nothing happened to use."""
        self.keeps_results = True
        """A transform that changes what a model's signatures compute clears this."""
        self.expands_weights = False
        """Whether constant folding makes plain weights of compressed ones, of any size."""
        self.changes: Counter[str] = Counter()
        self.remarks: dict[str, None] = {}
        self.unfoldable: set[Operation] = set()
        self._report, self._warnings = report, dict[str, None]()
        self._functions = self._fixed_functions = frozenset[str]()
        self._has_checked_hints = False
        self._unordered_writes: list[Operation] = []
        if self.model:
            self._former = {op: op.type for op in self.graph}
            self.preserve(model_roots(self.model))
        self.note_signatures()

    def note_signatures(self) -> None:
        """Note which signatures the object graph agrees with, as passes do not change that."""
        model, self._current = self.model, list[str]()
        if model and model.provenance:
            self._current = model.provenance.current_signatures(model.signatures)

    def preserve(self, roots: Roots) -> None:
        """Choose what survives pruning."""
        self.fetched, self.fed = set(roots.fetched), roots.fed
        self.preserved = set(find_ops(self.graph, roots.fetched))
        self._functions = frozenset(self.graph.functions if roots.file.has_object_graph else ())
        self._fixed_functions = roots.file.fixed_functions

    @property
    def has_object_graph(self) -> bool:
        """Whether a model's object graph refers to the functions, by their names."""
        return bool(self._functions)

    def prune(self, body: Graph | None = None) -> None:
        """Remove what is not needed: of a function's body, or of the graph and its library."""
        is_body = body is not None and body is not self.graph
        prune(body or self.graph, self._unordered_writes if is_body else self.preserved)
        if body is None:
            self.prune_functions()

    def prune_functions(self) -> None:
        """Remove the functions that nothing calls or refers to."""
        prune_functions(self.graph, self._functions)

    def run(self, *passes: Pass) -> bool:
        """Apply the passes to every function, then to the graph. Tells if any counted a change."""
        before, effects = self.changes.total(), Effects()
        functions = needed_functions(self.graph)
        after_writes = self._bodies_after_writes(effects) if functions else set()
        fixed = {f.name for f in functions and differentiated_functions(self.graph)}
        bodies = [f.graph for f in functions if f.name not in fixed | self._fixed_functions]
        with self._hiding_fed_values():
            if not self._has_checked_hints:
                # A body's own facts start from the shapes that its arguments declare.
                drop_hints(self.graph, unconfirmed_hints)
                self._has_checked_hints = True
            for body in [*reversed(bodies), self.graph]:
                self._run_on(body, passes, effects, body in after_writes)
        self.prune_functions()
        return self.changes.total() > before

    def _run_on(self, body: Graph, passes: Iterable[Pass], effects: Effects, is_late: bool) -> None:
        self._unordered_writes = unordered_writes(body.function, effects) if body.function else []
        self.prune(body)
        dependence = None
        for apply in passes:
            dependence = dependence or ControlDependence(body, effects, after_writes=is_late)
            state, rewriter = (body.revision, len(body)), Rewriter(self, body, dependence)
            apply(rewriter)
            rewriter.finish()
            if (body.revision, len(body)) != state:
                self.prune(body)
                dependence = None

    def to_fixed_point(self, one_round: Callable[[], bool]) -> None:
        """Repeat a round of passes until it changes nothing."""
        if all(one_round() for _ in range(_MOST_ROUNDS)):
            self.remark(f"Stopped after {_MOST_ROUNDS} rounds. To simplify further, run this again")

    @contextmanager
    def _hiding_fed_values(self) -> Iterator[None]:
        """Meanwhile, the consumers of a fed tensor that is no placeholder take one in its place."""
        graph, hidden = self.graph, dict[Tensor, Operation]()
        for tensor in dict.fromkeys(self.fed):
            if tensor.op.type not in PLACEHOLDERS:
                attrs, name = (
                    {"dtype": tensor.dtype, "shape": tensor.shape},
                    f"{tensor.op.name}/fed",
                )
                hidden[tensor] = graph.add("Placeholder", (), attrs, name=free_name(graph, name))
                graph.rewire(tensor, hidden[tensor].output())
        self.preserved.update(hidden.values())
        yield
        for tensor, placeholder in hidden.items():
            graph.rewire(placeholder.output(), tensor)
            graph.rewire_control(placeholder, [tensor.op])
        self.preserved.difference_update(hidden.values())
        if hidden:
            graph.remove(hidden.values())

    def _bodies_after_writes(self, effects: Effects) -> set[Graph]:
        """These must go on using their arguments: TensorFlow skips what leads to an unused one."""
        late, seen, queue = set[Graph](), {self.graph}, [self.graph]
        for body in queue:
            dependence = ControlDependence(body, effects, after_writes=body in late)
            for op in dependence.order:
                for function in called_functions(op):
                    found = late if dependence.follows_effect(op) else seen
                    if function.graph not in found:
                        found.add(function.graph)
                        queue.append(function.graph)
        return late

    def remark(self, line: str, *, warn: bool = False) -> None:
        """Add a line to the report. With `warn`, it is a notice if nobody takes the report."""
        self.remarks[line] = None
        if warn:
            self._warnings[line] = None

    def finish(self, subject: Subject) -> Subject:
        """Report, and return the result, which is of the kind of `subject`."""
        counts = [f"{what}: {count:,}" for what, count in self.changes.items() if count]
        for line in [*counts, *self.remarks] if self._report else self._warnings:
            if self._report:
                self._report(line)
            else:
                warnings.warn(f"{line}.", Notice, stacklevel=4)
        if (model := self.model) is None:
            return cast(Subject, self.graph)
        same = (op for op, op_type in self._former.items() if op.type == op_type)
        keep_state(model, {op.name for op in same if op in self.graph})
        if model.provenance and self._current and self.keeps_results:
            model.provenance = model.provenance.agreeing_with(model.signatures, self._current)
        return cast(Subject, model)
