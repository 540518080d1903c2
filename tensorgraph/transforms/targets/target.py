"""`Target`: what a consumer takes, and how to rewrite the rest, which compilers call legalizing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

from tensorgraph.analysis import unwrap_graph
from tensorgraph.analysis.check.findings import Finding
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.inference.engine import is_sound
from tensorgraph.graph.lookup import find_ops
from tensorgraph.graph.traversal import all_operations, ancestors, needed_functions
from tensorgraph.model.model import Model
from tensorgraph.model.roots import model_roots
from tensorgraph.rewrite.compressed_weights import is_decoder
from tensorgraph.rewrite.pass_manager import Pass
from tensorgraph.rewrite.rules import Rule, as_pass
from tensorgraph.transforms.channels_last.conversion import move_channels_last
from tensorgraph.transforms.channels_last.variants import is_channels_first

Test: TypeAlias = Callable[[Operation], str | None]
"""Gives what is wrong with an op, as words to follow the consumer's name; or None."""

REPLACE = "Replace the op with a rule, or cut it off with `--input` or `--output`"
PIN = "Give the inputs static shapes, with `--input NAME=SHAPE`"


class Limit(NamedTuple):
    """One thing that a consumer refuses, or gets wrong."""

    op_types: frozenset[str]
    """None of them stands for every op."""
    test: Test
    cure: str
    """For the ops that the target's rewrites leave. Empty if they leave none."""


def limit(op_types: str = "", cure: str = REPLACE) -> Callable[[Test], Limit]:
    """Make a limit of the decorated test, which is given the sound ops of these types."""
    return partial(Limit, frozenset(op_types.split()), cure=cure)


@dataclass(frozen=True)
class Target:
    """One consumer of graphs."""

    name: str
    consumer: str
    """Its name and the version that the facts come from."""
    limits: Sequence[Limit] = ()
    checks: Sequence[Callable[[Graph], Iterable[Finding]]] = ()
    """For the faults of a whole graph."""
    passes: Sequence[Callable[[Target], Pass]] = ()
    """Each gives a pass. They run with the simplifications, to a fixed point."""
    lowerings: Sequence[Rule] = ()
    """These are tried only on the ops that break a limit."""
    encodings: Sequence[Callable[[Graph], None]] = ()
    """The last edits, of how the graph is written down."""
    encode_outputs: Callable[[list[Operation]], None] | None = None
    """The same for the ops that must be found by their names."""
    expands_weights: bool = False
    """Whether it needs compressed weights as plain constants, even if it takes their decoders."""
    moves_channels: bool = False
    """Whether NCHW ops become NHWC."""
    takes_signatures: bool = False
    """Whether it is given only what a model's signatures need, and so no saver."""

    def refusal(self, op: Operation) -> tuple[str, str] | None:
        """The problem and the cure of the first limit that `op` breaks."""
        function = op.graph.function
        if (function and function.is_boundary(op)) or (op.schema and not is_sound(op)):
            return None
        for each in self.limits:
            if (not each.op_types or op.type in each.op_types) and (problem := each.test(op)):
                return problem, each.cure
        return None

    def refuses(self, op: Operation) -> bool:
        """Whether `op` breaks a limit."""
        return self.refusal(op) is not None

    def needs_plain_weights(self, graph: Graph) -> bool:
        """Whether the graph's compressed weights must be expanded."""
        decoders = filter(is_decoder, all_operations(graph))
        return self.expands_weights or any(map(self.refuses, decoders))

    def legalizing_passes(self) -> list[Pass]:
        """The target's own passes, and then its lowerings."""
        rules = [each.where(lambda t: self.refuses(t.op)) for each in self.lowerings]
        layout = [move_channels_last] if self.moves_channels else []
        return [*layout, *(make(self) for make in self.passes), as_pass(rules)]

    def faults(self, subject: Graph | Model, *, is_legalized: bool = False) -> Iterator[Finding]:
        """What the consumer would refuse or get wrong, in the graph and the functions it calls."""
        command = f"`optimize --for {self.name}`" if self.name else "`optimize --against`"
        graph = unwrap_graph(subject)
        ops = graph.get_operations()
        if self.takes_signatures and isinstance(subject, Model) and subject.signatures:
            roots = model_roots(subject, is_whole=False, has_saver=False).fetched
            needed = ancestors(find_ops(graph, roots))
            ops = [op for op in ops if op in needed]
        for body in [ops, *(function.operations for function in needed_functions(ops))]:
            for op in body:
                if refusal := self.refusal(op):
                    problem, cure = refusal
                    if not cure:
                        cure = REPLACE if is_legalized else f"Use {command}"
                    elif not is_legalized and self._may_rewrite(op):
                        cure = f"Use {command}. If it stays: {cure[0].lower()}{cure[1:]}"
                    yield Finding.at(op, "target-refuses", f"{self.consumer} {problem}", cure)
        for check in self.checks:
            yield from check(graph)

    def _may_rewrite(self, op: Operation) -> bool:
        if self.moves_channels and is_channels_first(op):
            return True
        return any(op.type in (each.pattern.op_types or ()) for each in self.lowerings)
