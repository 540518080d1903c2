"""The facts of a function's body for one call site, which its own declarations need not tell."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from tensorgraph.graph.call_graph import is_call
from tensorgraph.graph.function import Function
from tensorgraph.graph.graph import Graph
from tensorgraph.graph.inference.calls import inference_for
from tensorgraph.graph.inference.engine import Inference
from tensorgraph.graph.op_types import BRANCHES, LOOPS
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.traversal import called_functions
from tensorgraph.values.facts import Fact

# Nested calls can multiply the sets of arguments without end.
_MOST_VARIANTS = 32


class CallSite(NamedTuple):
    """A function with the arguments that one op gives it. A loop's hold in every iteration."""

    op: Operation
    function: Function
    arguments: Sequence[Fact]

    def key(self) -> Hashable:
        """Equal for call sites whose bodies have the same facts."""
        return self.function, tuple([fact.key() for fact in self.arguments])

    def infer(self) -> Inference:
        """The facts of the body, found on demand by `fact(tensor)` and `of(op)`."""
        return inference_for(self.function, self.arguments)


def call_sites(op: Operation, caller: Inference | None = None) -> list[CallSite]:
    """One for each function that `op` runs. `caller` has the facts of the body that `op` is in.

    An op that is no call, branch or loop, such as a dataset's map, gives the declared arguments.
    """
    functions = called_functions(op) if op.graph.functions else []
    if not functions:
        return []
    if not is_call(op):
        return [CallSite(op, f, [tensor.fact for tensor in f.inputs]) for f in functions]
    tensors = op.outputs if op.type in LOOPS else op.inputs[op.type in BRANCHES :]
    facts = list(map((caller or op.graph._inference).fact, tensors))
    return [
        CallSite(op, f, facts if len(facts) == len(f.inputs) else _unknown(f)) for f in functions
    ]


def _unknown(function: Function) -> list[Fact]:
    return [Fact(tensor.dtype) for tensor in function.inputs]


def contexts(graph: Graph) -> Iterator[tuple[Inference, list[CallSite]]]:
    """The graph, then each body for each way in which it is run, with the call sites in it.

    A function that is run in very many ways comes once more, with unknown arguments, for the rest.
    """
    seen: set[Hashable] = set()
    variants: Counter[Function] = Counter()
    worklist = [graph._inference]
    while worklist:
        body = worklist.pop()
        sites = [site for op in body.graph for site in call_sites(op, body)]
        yield body, sites
        for site in sites:
            if variants[site.function] >= _MOST_VARIANTS:
                site = site._replace(arguments=_unknown(site.function))
            if (key := site.key()) not in seen:
                seen.add(key)
                variants[site.function] += 1
                worklist.append(site.infer())


@contextmanager
def assuming(function: Function, arguments: Sequence[Fact]) -> Iterator[None]:
    """A `with` block in which the body's own facts are those for these arguments."""
    own = function.graph._inference

    def give(facts: dict[Operation, Fact]) -> None:
        own.given = facts
        for op in facts:
            own.forget(op)

    declared = own.given
    give(inference_for(function, arguments).given)
    try:
        yield
    finally:
        give(declared)
