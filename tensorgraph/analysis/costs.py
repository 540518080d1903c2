"""What operations cost: parameters, floating-point operations, and the bytes of activations."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tensorgraph.analysis.roles import Role, Roles
from tensorgraph.errors import ShapeError
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.inference.engine import is_sound
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.traversal import ancestors, needed_functions
from tensorgraph.ops.state.variables import stored
from tensorgraph.registry.traits import NodeSizes, traits
from tensorgraph.values import dims
from tensorgraph.values.facts import Fact

_INLINED_CALL = re.compile(r"(Stateful)?PartitionedCall(_\d+)?")


class Cost(NamedTuple):
    """A sum over operations. A dimension that is not a number counts as 1."""

    operations: int = 0
    parameters: int = 0
    flops: int = 0
    activation_bytes: int = 0

    def plus(self, other: Cost) -> Cost:
        """The sum of two costs."""
        return Cost(*map(int.__add__, self, other))


def _sizes(fact: Fact) -> list[int]:
    def number(size: dims.Size) -> int:
        if isinstance(size, int):
            return size
        try:
            one = size.substitute(dict.fromkeys(size.symbols, 1))
        except ShapeError:
            return 1
        return max(one, 1) if isinstance(one, int) else 1

    return [number(size) for size in fact.shape or ()]


def parameter_count(op: Operation) -> int:
    """The values in a variable, or in a constant of floats or quantized numbers with several."""
    if op.type not in VARIABLE_OPS and op.type != "Const":
        return 0
    fact = stored(op.output().fact)
    if fact.shape is None or not (fact.dtype.is_floating or fact.dtype.is_quantized):
        return 0
    return math.prod(_sizes(fact)) if fact.shape or op.type != "Const" else 0


def _flops(op: Operation) -> int:
    """By the op's `flops` trait, which may rely on the ranks of the inputs and the first output."""
    rule = traits(op.type).flops
    if rule is None or not is_sound(op) or any(t.dtype.is_integer for t in op.inputs[:1]):
        return 0
    if any(tensor.shape.rank is None for tensor in (*op.inputs, *op.outputs[:1])):
        return 0
    inputs, outputs = ([_sizes(t.fact) for t in side] for side in (op.inputs, op.outputs))
    return rule(NodeSizes(inputs, outputs, op.resolved.values))


def _cost(op: Operation, roles: Roles, consumed: set[Tensor]) -> Cost:
    if roles.of[op] in (Role.VARIABLE, Role.CONSTANT):
        return Cost(1, parameter_count(op))
    activations = 0
    if not traits(op.type).aliases_input and op not in roles.parameters:
        used = [tensor for tensor in op.outputs if not tensor.value_index or tensor in consumed]
        known = [tensor for tensor in used if tensor.shape.rank is not None]
        activations = sum(math.prod(_sizes(t.fact)) * t.dtype.size for t in known)
    return Cost(1, 0, _flops(op), activations)


def _scopes(name: str) -> list[str]:
    return [part for part in name.split("/")[:-1] if not _INLINED_CALL.fullmatch(part)]


def _owner(op: Operation, roles: Roles) -> Operation:
    """An operand such as `mul/y`, or a read such as `w/read`, counts with the op in its name."""
    if roles.of[op] not in (Role.VARIABLE, Role.CONSTANT):
        return op
    scope = op.name.rpartition("/")[0]
    return next((other for other in (*op.dependencies(), *op.users()) if other.name == scope), op)


def costs_by_scope(graph: Graph, outputs: Iterable[Tensor], depth: int = 1) -> dict[str, Cost]:
    """The cost of computing `outputs`, by the first `depth` parts of each operation's scope.

    The body of each function that they need counts once, under the function's name.
    """
    needed = ancestors(tensor.op for tensor in outputs)
    parts = [("", graph, [op for op in graph if op in needed])]
    parts += [(f"{f.name}/", f.graph, f.operations) for f in needed_functions(needed)]
    scoped = []
    for prefix, body, ops in parts:
        roles, consumed = Roles(body), {tensor for op in body for tensor in op.inputs}
        scoped += [
            (_scopes(prefix + _owner(op, roles).name), _cost(op, roles, consumed)) for op in ops
        ]
    # A scope around all of the work, such as a model's name, would make a table of one row.
    working = [scopes for scopes, cost in scoped if cost.flops] or [[]]
    shared = next((i for i, names in enumerate(zip(*working)) if len(set(names)) > 1), None)
    skipped = min(map(len, working)) if shared is None else shared
    totals: dict[str, Cost] = defaultdict(Cost)
    for scopes, cost in scoped:
        start = skipped if scopes[:skipped] == working[0][:skipped] else 0
        scope = "/".join(scopes[start : start + depth])
        totals[scope] = totals[scope].plus(cost)
    return dict(totals)
