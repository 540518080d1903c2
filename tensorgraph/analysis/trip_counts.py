"""The trip count of a `While` whose condition compares induction variables with constants."""

from __future__ import annotations

import math

from tensorgraph.graph import Function, Operation, Tensor
from tensorgraph.graph.inference.call_sites import call_sites
from tensorgraph.graph.inference.engine import Inference
from tensorgraph.graph.op_types import LOOPS
from tensorgraph.graph.operation import is_well_formed
from tensorgraph.graph.traversal import reachable
from tensorgraph.values.facts import Fact

# `a OP b` holds while `sign * (b - a) + slack` is positive.
_COMPARISONS = {"Less": (1, 0), "LessEqual": (1, 1), "Greater": (-1, 0), "GreaterEqual": (-1, 1)}
_STEPS = {"Add": 1, "AddV2": 1, "Sub": -1}


def trip_count(op: Operation, caller: Inference) -> int | None:
    """How often a loop runs its body, or None if that is unknown or `op` is no loop."""
    if op.type not in LOOPS or not is_well_formed(op):
        return None
    sites = {site.function.name: site for site in call_sites(op, caller)}
    cond, body = (sites.get(op.resolved.values[attr].name) for attr in ("cond", "body"))
    if cond is None or body is None or len(cond.function.outputs) != 1:
        return None
    sides = cond.function.inputs, body.function.inputs, body.function.outputs
    if any(len(side) != len(op.inputs) for side in sides):
        return None
    in_cond, in_body = cond.infer(), body.infer()
    places = {tensor: index for index, tensor in enumerate(cond.function.inputs)}

    def progression(tensor: Tensor) -> tuple[int | None, int | None]:
        """The first value of a tensor of the condition, and what each iteration adds."""
        index = places.get(_source(tensor))
        if index is None or in_cond.fact(tensor).constant is not None:
            return _integer(in_cond.fact(tensor)), 0
        return _integer(caller.fact(op.inputs[index])), _step(body.function, index, in_body)

    count = math.inf
    for term in _conjuncts(cond.function.outputs[0]):
        if term.type not in _COMPARISONS or len(term.inputs) != 2:
            return None
        sign, slack = _COMPARISONS[term.type]
        (a, a_step), (b, b_step) = map(progression, term.inputs)
        if a is None or b is None or a_step is None or b_step is None:
            return None
        gap, closing = sign * (b - a) + slack, sign * (a_step - b_step)
        count = min(count, 0 if gap <= 0 else -(-gap // closing) if closing > 0 else math.inf)
    return count if isinstance(count, int) else None


def _conjuncts(predicate: Tensor) -> list[Operation]:
    def operands(op: Operation) -> list[Operation]:
        return [t.op for t in op.inputs] if op.type in ("LogicalAnd", "Identity", "Squeeze") else []

    return [op for op in reachable([predicate.op], operands) if not operands(op)]


def _source(tensor: Tensor) -> Tensor:
    return [*reachable([tensor], lambda t: t.op.inputs[:1] if t.op.type == "Identity" else ())][-1]


def _step(body: Function, index: int, facts: Inference) -> int | None:
    """The constant that the body adds to one loop variable."""
    variable, update = body.inputs[index], _source(body.outputs[index]).op
    if update.type not in _STEPS or len(update.inputs) != 2:
        return None
    first, second = map(_source, update.inputs)
    if second is variable and update.type != "Sub":
        first, second = second, first
    step = _integer(facts.fact(second)) if first is variable else None
    return step and step * _STEPS[update.type]


def _integer(fact: Fact) -> int | None:
    values = fact.ints()
    return values[0] if values and len(values) == 1 else None
