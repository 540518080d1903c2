"""Shapes with which a node fails whatever the feeds are."""

from __future__ import annotations

import math
from collections.abc import Iterator

from tensorgraph.analysis.check.findings import Finding
from tensorgraph.graph import Operation
from tensorgraph.graph.inference.call_sites import call_sites
from tensorgraph.graph.inference.engine import Inference, is_sound
from tensorgraph.graph.op_types import LOOPS
from tensorgraph.registry.traits import rank_faults, traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dims import SymbolicDim, divide_exactly
from tensorgraph.values.facts import Fact
from tensorgraph.values.tensor_shape import TensorShape

_IFS = frozenset({"If", "StatelessIf"})


def shape_faults(op: Operation, facts: Inference) -> Iterator[Finding]:
    """The faults of a node, given the facts of its graph or of one call of its function."""
    facts.of(op)
    if op in facts.conflicts:
        operands = "; ".join(f"{t.name!r} {_shape(facts.fact(t))}" for t in op.inputs[:8])
        problem = f"{facts.conflicts[op].rstrip('.')} ({op.type} of {operands})"
        yield Finding.at(op, "shape", problem, "Correct these inputs, or the graph's own")
    elif traits(op.type).input_ranks:
        for problem in rank_faults(op.type, op.resolved, list(map(facts.fact, op.inputs))):
            yield Finding.at(op, "shape", problem, "Reshape that input, or give another")
    kernel_fault = traits(op.type).kernel_fault
    if kernel_fault and op not in facts.conflicts and is_sound(op, facts):
        refusal = kernel_fault(op.resolved.values, list(map(facts.fact, op.inputs)))
        if refusal:
            yield Finding.at(op, "bad-attr", refusal, "Correct it, as the kernel refuses it")
    if op.type == "Reshape" and is_sound(op, facts):
        yield from _reshape_faults(op, *map(facts.fact, op.inputs))
    elif (op.type in _IFS or op.type in LOOPS) and is_sound(op, facts):
        yield from _predicate_faults(op, facts)


def _shape(fact: Fact) -> TensorShape:
    return TensorShape.of_sizes(fact.shape)


def _reshape_faults(op: Operation, source: Fact, shape: Fact) -> Iterator[Finding]:
    """Whatever the symbols stand for, the numbers do not fit, or only an empty tensor passes."""
    if source.shape is None or shape.value is None or shape.rank != 1:
        return
    wanted = tuple(shape.value.tolist())
    total, count = shapes.product(source.shape), shapes.product(n for n in wanted if n != -1)
    if not isinstance(total, SymbolicDim):
        return
    if isinstance(count, int):
        known = math.prod(n for n in source.shape if isinstance(n, int))
        if -1 not in wanted and count % known:
            problem = f"the shape {source.describe_shape()} never has {count:,} elements"
            yield Finding.at(op, "shape", problem, "Correct the new shape, or the graph's inputs")
        return
    # Scaled, so that a ratio such as 25/16 is an integer.
    scale = shapes.product(n for n in wanted if isinstance(n, int) and n > 0)
    ratio = divide_exactly(total * scale, count)
    if isinstance(ratio, int) and (ratio % scale if -1 in wanted else ratio != scale):
        problem = (
            f"the shape {source.describe_shape()} fits {shapes.format_shape(wanted)} only if the "
            "tensor is empty"
        )
        yield Finding.at(op, "shape", problem, "Correct the new shape, or the graph's inputs")


def _predicate_faults(op: Operation, facts: Inference) -> Iterator[Finding]:
    """The kernels take any tensor as a predicate, but the `Switch` that replaces them does not."""
    if op.resolved.values.get("_lower_using_switch_merge") is not True:
        return
    for fact in [facts.fact(op.inputs[0])] if op.type in _IFS else _loop_predicates(op, facts):
        if fact.shape:
            problem = f"its predicate must be a scalar, but has shape {_shape(fact)}"
            yield Finding.at(op, "shape", problem, "Squeeze or reduce the predicate")
            return
        elif fact.dtype not in (dtypes.bool_, dtypes.unknown):
            problem = f"its predicate must be bool, but is {fact.dtype}"
            yield Finding.at(op, "dtype", problem, "Cast the predicate")
            return


def _loop_predicates(op: Operation, facts: Inference) -> Iterator[Fact]:
    """Those of the first two iterations, of which more is known than of all."""
    sites = {site.function.name: site for site in call_sites(op, facts)}
    cond, body = (sites.get(op.resolved.values[attr].name) for attr in ("cond", "body"))
    if cond is None or body is None or len(cond.function.outputs) != 1:
        return
    yield (widened := cond.infer().fact(cond.function.outputs[0]))
    state = list(map(facts.fact, op.inputs))
    for _ in range(2 if widened.shape is None else 0):
        if not len(state) == len(cond.arguments) == len(body.arguments):
            return
        yield cond._replace(arguments=state).infer().fact(cond.function.outputs[0])
        state = list(map(body._replace(arguments=state).infer().fact, body.function.outputs))
