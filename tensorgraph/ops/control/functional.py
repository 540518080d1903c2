"""Shape rules of the ops that run functions. Their gradients are in `training/autodiff`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import zip_longest

from tensorgraph.ops.state.variables import stored
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.attrs import FunctionRef
from tensorgraph.values.dims import visible
from tensorgraph.values.facts import Fact


@shape_rule("PartitionedCall StatefulPartitionedCall RemoteCall TPUPartitionedCall")
def _call(node: Node) -> Inferred:
    return node.call(node.attrs["f"], node.input_list("args")) or []


@shape_rule("XlaLaunch XlaLaunchV2")
def _launch(node: Node) -> Inferred:
    return node.call(node.attrs["function"], node.inputs) or []


@shape_rule("SymbolicGradient")
def _symbolic_gradient(node: Node) -> Inferred:
    return [stored(fact).shape for fact in node.inputs[: len(node.dtypes)]]


@shape_rule("If StatelessIf _If XlaIf")
def _if(node: Node) -> Inferred:
    return _either(node, [node.attrs["then_branch"], node.attrs["else_branch"]])


@shape_rule("Case StatelessCase")
def _case(node: Node) -> Inferred:
    node.inputs[0].with_rank(0)
    return _either(node, node.attrs["branches"])


def _either(node: Node, branches: Sequence[FunctionRef]) -> list[Fact]:
    results = [node.call(branch, node.inputs[1:]) or [] for branch in branches]
    return _with_stated_shapes(node, [reduce(Fact.join, facts) for facts in zip(*results)])


@shape_rule("While StatelessWhile _While XlaWhile RiscWhile")
def _while(node: Node) -> Inferred:
    return _with_stated_shapes(node, _steady_state(node, [], node.inputs))


@shape_rule("For")
def _for(node: Node) -> Inferred:
    return _steady_state(node, [dtypes.int32], node.input_list("input"))


def _steady_state(
    node: Node, counters: Sequence[dtypes.DType], initial: Sequence[Fact]
) -> list[Fact]:
    """What holds of a loop's variables before and after each iteration."""
    outlines = [fact.outline() for fact in initial]
    constants = {index: fact for index, fact in enumerate(initial) if fact.value is not None}
    while True:
        # What varies gets new symbols in each pass, so that these cannot seem to be stable.
        state = [constants.get(index) or outline.fact() for index, outline in enumerate(outlines)]
        results = node.call(node.attrs["body"], [*(Fact(dtype, ()) for dtype in counters), *state])
        if results is None or len(results) != len(state):
            return []
        widened = [outline.join(fact.outline()) for outline, fact in zip(outlines, results)]
        kept = {i: fact for i, fact in constants.items() if fact.key() == results[i].key()}
        if widened == outlines and len(kept) == len(constants):
            return [kept.get(index) or outline.fact() for index, outline in enumerate(outlines)]
        outlines, constants = widened, kept


def _with_stated_shapes(node: Node, facts: Sequence[Fact]) -> list[Fact]:
    """`output_shapes` may be stale, so it only fills in what inference left unknown."""
    results = []
    stated_shapes = node.attrs.get("output_shapes", ())
    for dtype, found, stated in zip_longest(node.dtypes, facts, stated_shapes):
        fact = found or Fact(dtype or dtypes.unknown)
        if stated is not None and shapes.compatible(fact.shape, stated.dims):
            if fact.shape is None:
                fact = fact.reshaped(stated.dims)
            elif stated.dims:
                pairs = zip(fact.shape, stated.dims)
                fact = fact.reshaped(
                    tuple(
                        hint if visible(size) is None and isinstance(hint, int) else size
                        for size, hint in pairs
                    )
                )
        results.append(fact)
    return results
