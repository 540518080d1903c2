"""Shape rules of the ops that run functions. Their gradients are in `autodiff`.

None reads `output_shapes`, which may be stale.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

from tensorgraph.ops.state.variables import stored
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import FunctionRef
from tensorgraph.values.facts import Fact


def _executor_fault(attrs: Mapping[str, Any], inputs: Sequence[Fact]) -> str | None:
    name = attrs["executor_type"].decode(errors="replace")
    if name in ("", "DEFAULT", "SINGLE_THREADED_EXECUTOR"):
        return None
    return f"its attr 'executor_type' is {name!r}, not DEFAULT, SINGLE_THREADED_EXECUTOR or empty"


op_traits(
    "PartitionedCall StatefulPartitionedCall", aliases_input=True, kernel_fault=_executor_fault
)
op_traits("EagerPyFunc PyFunc PyFuncStateless", calls_python=True)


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
    return _join_branches(node, [node.attrs["then_branch"], node.attrs["else_branch"]])


@shape_rule("Case StatelessCase")
def _case(node: Node) -> Inferred:
    node.inputs[0].with_rank(0)
    return _join_branches(node, node.attrs["branches"])


def _join_branches(node: Node, branches: Sequence[FunctionRef]) -> list[Fact]:
    results = [node.call(branch, node.inputs[1:]) or [] for branch in branches]
    return [reduce(Fact.join, facts) for facts in zip(*results)]


@shape_rule("While StatelessWhile _While XlaWhile RiscWhile")
def _while(node: Node) -> Inferred:
    return _loop_fixed_point(node, [], node.inputs)


@shape_rule("For")
def _for(node: Node) -> Inferred:
    return _loop_fixed_point(node, [dtypes.int32], node.input_list("input"))


def _loop_fixed_point(
    node: Node, counters: Sequence[dtypes.DType], initial: Sequence[Fact]
) -> list[Fact]:
    """The facts of a loop's variables that hold for every iteration, found by widening."""
    types = [fact.tensor_type() for fact in initial]
    constants = {index: fact for index, fact in enumerate(initial) if fact.value is not None}
    while True:
        # Varying dimensions get fresh symbols in each pass, so that they never look invariant.
        state = [constants.get(index) or type_.fact() for index, type_ in enumerate(types)]
        results = node.call(node.attrs["body"], [*(Fact(dtype, ()) for dtype in counters), *state])
        if results is None or len(results) != len(state):
            return []
        widened = [type_.join(fact.tensor_type()) for type_, fact in zip(types, results)]
        invariant = {i: fact for i, fact in constants.items() if fact.key() == results[i].key()}
        if widened == types and len(invariant) == len(constants):
            return [invariant.get(index) or type_.fact() for index, type_ in enumerate(types)]
        types, constants = widened, invariant
