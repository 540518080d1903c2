"""Loops that carry the batch in their variables, or go through its rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.handles import source_of
from tensorgraph.graph.inference.call_sites import contexts
from tensorgraph.graph.op_types import ENTERS, LOOPS, MERGES, SWITCHES
from tensorgraph.graph.traversal import is_back_edge, reachable
from tensorgraph.registry.traits import traits
from tensorgraph.transforms.batches.editor import Editor
from tensorgraph.transforms.batches.layout import BatchLayout
from tensorgraph.values.dims import Size
from tensorgraph.values.facts import Fact


def lasting(layout: BatchLayout, first: Fact, widened: Fact) -> Fact:
    """The fact of a loop variable, where a baked size hides that the batch size lasts."""
    if first.shape is None or not layout.axes(first.shape):
        return widened
    others = widened.shape if widened.rank == first.rank else None
    shape = tuple(
        size if layout.is_batch(size) else others[axis] if others else None
        for axis, size in enumerate(first.shape)
    )
    return Fact(first.dtype, shape, None, widened.handle)


def free_bounds(editor: Editor, predicate: Tensor, rows: Size, initial: Sequence[Fact]) -> bool:
    """Make a loop that counts up to the former batch count up to any. Tells if it now does."""

    def is_conjunction(op: Operation) -> bool:
        return op.type == "LogicalAnd" or traits(op.type).passes_input

    parts = reachable([predicate.op], lambda op: [t.op for t in op.inputs if is_conjunction(op)])
    tests = [op for op in parts if not is_conjunction(op)]
    bounds = {op: op.inputs[1].fact.scalar() for op in tests if op.type == "Less"}
    fixed = {op: bound for op, bound in bounds.items() if isinstance(bound, int)}
    if len(bounds) < len(tests):
        values = [f.scalar() for f in initial if f.shape == () and f.dtype.is_integer]
        operands = [t.fact.scalar() for op in tests for t in op.inputs if t.fact.shape == ()]
        return not fixed and any(map(editor.layout.is_batch, values + operands))
    layout, former = editor.layout, editor.layout.former_size(rows)
    baked = [op for op in fixed if bounds[op] == former]
    # A higher limit, such as `maximum_iterations`, may stand beside the bound.
    limits = [op for op in fixed if isinstance(former, int) and fixed[op] > former]
    free = [op for op, bound in bounds.items() if layout.is_batch(bound)]
    if not baked + free or len(baked + limits + free) < len(bounds):
        return False
    for op in baked:
        editor.set_size(op, 1, rows)
    return True


class Head(NamedTuple):
    """A variable of a v1 loop: the inputs of its `Merge`, and its fact in every iteration."""

    entry: Tensor
    back: Tensor
    widened: Fact


class OpenLoops:
    """In a `with` block, v1 loops have no back edges, so that an edit clears no facts before it.

    At the head of each loop variable, a placeholder stands for what comes back.
    """

    def __init__(self, ops: Iterable[Operation]) -> None:
        self._inputs = {
            op: op.inputs
            for op in ops
            if op.type in MERGES
            and len(op.inputs) == 2
            and sum(is_back_edge(t.op, op) for t in op.inputs) == 1
        }
        self.heads = {
            op: Head(*((b, a) if is_back_edge(a.op, op) else (a, b)), op.output().fact)
            for op, (a, b) in self._inputs.items()
        }
        self._placeholders: list[Operation] = []

    def __enter__(self) -> OpenLoops:
        for op, head in self.heads.items():
            self.assume(op, head.widened)
        return self

    def __exit__(self, *_: object) -> None:
        for op, inputs in self._inputs.items():
            op.graph.update(op, inputs=inputs)
        if self._placeholders:
            self._placeholders[0].graph.remove(self._placeholders)

    def assume(self, op: Operation, fact: Fact) -> None:
        """Take it that this comes back to a head."""
        if _is_invariant(op, self.heads[op].back):
            op.graph.update(op, inputs=[self.heads[op].entry])
            return
        placeholder = op.graph.add("Placeholder", (), {"dtype": fact.dtype})
        op.graph._inference.given[placeholder] = fact
        op.graph.update(op, inputs=[self.heads[op].entry, placeholder.output()])
        self._placeholders.append(placeholder)

    def first_iterations(self) -> Iterator[list[Head]]:
        """The heads of each loop in turn, while its facts are those of its first iteration."""
        by_frame = defaultdict(list)
        for op, head in self.heads.items():
            if head.entry.op.type in ENTERS:
                by_frame[head.entry.op.attrs.get("frame_name")].append(op)
        for ops in by_frame.values():
            for op in ops:
                op.graph.update(op, inputs=[self.heads[op].entry])
            yield [self.heads[op] for op in ops]
            for op in ops:
                self.assume(op, self.heads[op].widened)


def _is_invariant(head: Operation, back: Tensor) -> bool:
    """Whether a variable comes back as it is. A lowered `While` carries its constants so."""

    def passes(op: Operation) -> bool:
        return op is back.op or traits(op.type).passes_input

    source = source_of(back, through=passes).op
    return source.type in SWITCHES and source.inputs[:1] == (head.output(),)


def first_iteration_conflicts(graph: Graph) -> dict[Operation, str]:
    """Widening hides these, as a conflict leaves unknown what goes into the next iteration."""
    found: dict[Operation, str] = {}
    for caller, sites in contexts(graph):
        for site in sites:
            if site.op.type in LOOPS and len(site.op.inputs) == len(site.arguments):
                body = site._replace(arguments=list(map(caller.fact, site.op.inputs))).infer()
                body.infer(body.graph)
                found |= body.conflicts
    with OpenLoops(graph) as loops:
        for heads in loops.first_iterations():
            graph._inference.infer(head.back.op for head in heads)
            found |= graph._inference.conflicts
    return found
