"""What operations cost: parameters, floating-point operations, and the bytes of activations.

Nothing is inlined. A function's body is counted once for each distinct set of arguments, and that
count is multiplied, so nested calls take time in proportion to their number in the file.
"""

from __future__ import annotations

import math
import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cache, reduce
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from tensorgraph.analysis.roles import Role, Roles
from tensorgraph.analysis.trip_counts import trip_count
from tensorgraph.errors import Notice, ShapeError
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.call_graph import callee
from tensorgraph.graph.inference.call_sites import CallSite, call_sites
from tensorgraph.graph.inference.engine import Inference, is_sound
from tensorgraph.graph.names import without_calls
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.traversal import ancestors
from tensorgraph.ops.state.variables import stored
from tensorgraph.registry.traits import NodeSizes, traits
from tensorgraph.values import dims
from tensorgraph.values.facts import Fact

_Scopes: TypeAlias = tuple[str, ...]

# Nested calls can multiply the sets of arguments, and the scopes, without end.
_MOST_VARIANTS = 500
_MOST_SCOPED_CALLS = 10_000


class Cost(NamedTuple):
    """A sum over operations. A dimension that is not a number counts as 1."""

    operations: int = 0
    parameters: int = 0
    flops: int = 0
    activation_bytes: int = 0

    def plus(self, other: Cost) -> Cost:
        """The sum of two costs."""
        return Cost(*map(int.__add__, self, other))


def _number(size: dims.Size) -> int:
    if isinstance(size, int):
        return size
    try:
        one = size.substitute(dict.fromkeys(size.symbols, 1))
    except ShapeError:
        return 1
    return max(one, 1) if isinstance(one, int) else 1


def _sizes(fact: Fact) -> list[int]:
    return list(map(_number, fact.shape or ()))


def tensor_bytes(fact: Fact) -> int:
    """The size of a tensor; 0 if its rank is unknown."""
    return 0 if fact.shape is None else math.prod(_sizes(fact)) * fact.dtype.size


def parameter_count(op: Operation) -> int:
    """The values in a variable, or in a constant of floats or quantized numbers with several."""
    if op.type not in VARIABLE_OPS and op.type != "Const":
        return 0
    fact = stored(op.output().fact)
    if fact.shape is None or not (fact.dtype.is_floating or fact.dtype.is_quantized):
        return 0
    return math.prod(_sizes(fact)) if fact.shape or op.type != "Const" else 0


def op_flops(op: Operation, caller: Inference | None = None) -> int:
    """The FLOPs of one op, with those of the functions that it runs.

    Each branch counts once, and a loop's body times its trip count where that is known, else once.
    `caller` has the facts of the body that `op` is in, from `CallSite.infer`.
    """
    flops: dict[_Body, int] = {}
    for body in _bodies(caller or op.graph._inference, [op], op.outputs):
        flops[body] = sum(_own_flops(each, body.facts) for each in body.ops) + sum(
            _runs(site, body.facts) * flops[inner] for site, inner in body.calls
        )
    return flops[body]


def _runs(site: CallSite, caller: Inference) -> int:
    trips = trip_count(site.op, caller)
    if trips is None:
        return 1
    return trips if site.function.name == site.op.resolved.values["body"].name else trips + 1


def _own_flops(op: Operation, facts: Inference) -> int:
    """By the op's `flops` trait, which may rely on the ranks of the inputs and the first output."""
    rule = traits(op.type).flops
    if rule is None or not is_sound(op, facts):
        return 0
    inputs, outputs = list(map(facts.fact, op.inputs)), list(facts.of(op))
    if inputs and all(fact.dtype.is_integer for fact in inputs):
        return 0
    ranks = traits(op.type).input_ranks
    for arg, span in op.resolved.input_spans() if ranks else ():
        if isinstance(rank := ranks.get(arg.name), int) and len(span) == 1:
            fact = inputs[span.start]
            inputs[span.start] = fact if fact.shape is not None else fact.reshaped((None,) * rank)
    if any(fact.shape is None for fact in inputs + outputs[:1]):
        return 0
    return rule(NodeSizes([*map(_sizes, inputs)], [*map(_sizes, outputs)], op.resolved.values))


class _Body:
    """The operations that a graph or one variant of a function runs, with their facts."""

    def __init__(self, facts: Inference, ops: list[Operation], results: Iterable[Tensor]) -> None:
        self.facts, self.ops = facts, ops
        self.used = {*results, *(tensor for op in ops for tensor in op.inputs)}
        self.calls: list[tuple[CallSite, _Body]] = []

    @classmethod
    def of_call(cls, site: CallSite, wanted: Iterable[int]) -> _Body:
        """What a function runs for its results at these positions."""
        function, outputs = site.function, site.function.outputs
        results = [outputs[index] for index in wanted]
        needed = ancestors([*(tensor.op for tensor in results), *function.control_outputs])
        return cls(site.infer(), [op for op in function.operations if op in needed], results)

    def sites(self) -> Iterator[CallSite]:
        return (site for op in self.ops for site in call_sites(op, self.facts))


def _bodies(facts: Inference, ops: list[Operation], results: Iterable[Tensor]) -> list[_Body]:
    """All that `ops` run, callees first, and last `ops` themselves. A recursive call is free."""
    root, order = _Body(facts, ops, results), []
    known: dict[Hashable, _Body] = {}
    variants: Counter[Function] = Counter()
    stack, active = [(root, root.sites())], set[Graph]()
    while stack:
        body, sites = stack[-1]
        site = next(sites, None)
        if site is None:
            order.append(stack.pop()[0])
            active.discard(body.facts.graph)
            continue
        function = site.function
        if function.graph in active:
            continue
        every = tuple(range(len(function.outputs)))
        wanted = tuple([i for i in every if not callee(site.op) or site.op.output(i) in body.used])
        key: Hashable = function, wanted, tuple(map(_cost_key, site.arguments))
        if key not in known and variants[function] >= _MOST_VARIANTS:
            site = site._replace(arguments=[tensor.fact for tensor in function.inputs])
            key, wanted = function, every
        if key not in known:
            inner = known[key] = _Body.of_call(site, wanted)
            variants[function] += 1
            active.add(function.graph)
            stack.append((inner, inner.sites()))
        body.calls.append((site, known[key]))
    if crowded := next((function for function in variants if function in known), None):
        message = (
            f"The costs are inexact: {crowded.name!r} is called with over {_MOST_VARIANTS} sets "
            "of shapes, so its further calls count with the shapes that it declares."
        )
        warnings.warn(message, Notice, stacklevel=3)
    return order


def _cost_key(fact: Fact) -> Hashable:
    """Equal for arguments that differ only in their symbols, or in values that are no sizes."""
    known = fact.value if fact.dtype.is_integer or fact.dtype.is_bool else None
    held = [entry.fact() for entry in fact.handle or ()]
    types = [(each.dtype, _sizes_key(each.shape)) for each in (fact, *held)]
    return _sizes_key(None if known is None else known.ravel().tolist()), *types


def _sizes_key(sizes: Iterable[dims.Size] | None) -> Hashable:
    return None if sizes is None else tuple([(isinstance(n, int), _number(n)) for n in sizes])


def _cost(op: Operation, roles: Roles, body: _Body) -> Cost:
    if roles.of[op] in (Role.VARIABLE, Role.CONSTANT):
        return Cost(1, parameter_count(op))
    activations = 0
    if not (traits(op.type).aliases_input or op in roles.parameters or callee(op)):
        used = [body.facts.fact(t) for t in op.outputs if not t.value_index or t in body.used]
        activations = sum(map(tensor_bytes, used))
    return Cost(1, 0, _own_flops(op, body.facts), activations)


def _scopes(name: str) -> _Scopes:
    return tuple(without_calls(name).split("/")[:-1])


def _owner(op: Operation, roles: Roles) -> Operation:
    """An operand such as `mul/y`, or a read such as `w/read`, counts with the op in its name."""
    if roles.of[op] not in (Role.VARIABLE, Role.CONSTANT):
        return op
    scope = op.name.rpartition("/")[0]
    return next((other for other in (*op.dependencies(), *op.users()) if other.name == scope), op)


def costs_by_op(graph: Graph, outputs: Iterable[Tensor]) -> dict[Operation, Cost]:
    """The cost of each op that `outputs` need. One in a function counts for each call."""
    outputs = list(outputs)
    needed = ancestors(tensor.op for tensor in outputs)
    bodies = _bodies(graph._inference, [op for op in graph if op in needed], outputs)
    roles_in, runs = cache(Roles), Counter(bodies[-1:])
    costs: dict[Operation, Cost] = defaultdict(Cost)
    for body in reversed(bodies):
        for op in body.ops:
            once = _cost(op, roles_in(body.facts.graph), body)
            total = costs[op].plus(Cost(*(number * runs[body] for number in once)))
            costs[op] = total._replace(parameters=once.parameters)
        for _, inner in body.calls:
            runs[inner] += runs[body]
    return dict(costs)


def costs_by_scope(graph: Graph, outputs: Iterable[Tensor], depth: int = 1) -> dict[str, Cost]:
    """The cost of computing `outputs`, by the first `depth` parts of each operation's scope.

    A function counts each time that it is called, within the scope of the call. A branch or a
    loop's body counts once for each op that runs it, under the function's name.
    """
    outputs = list(outputs)
    needed = ancestors(tensor.op for tensor in outputs)
    bodies = _bodies(graph._inference, [op for op in graph if op in needed], outputs)
    roles_in = cache(Roles)
    own: dict[_Body, dict[_Scopes, Cost]] = {body: defaultdict(Cost) for body in bodies}
    for body, costs in own.items():
        roles = roles_in(body.facts.graph)
        for op in body.ops:
            scopes = _scopes(_owner(op, roles).name)
            costs[scopes] = costs[scopes].plus(_cost(op, roles, body))
    # A scope around all of the work, such as a model's name, would make a table of one row.
    shared = _shared_scopes(own)

    def row(scopes: _Scopes) -> str:
        start = len(shared) if scopes[: len(shared)] == shared else 0
        return "/".join(scopes[start : start + depth])

    def shortened(scopes: _Scopes) -> _Scopes:
        """Without the parts that no row shows."""
        return scopes[: len(_common_prefix(scopes, shared)) + max(depth, 1)]

    totals: dict[str, Cost] = defaultdict(Cost)
    runs: dict[_Body, Counter[_Scopes]] = defaultdict(Counter, {bodies[-1]: Counter([()])})
    parameters: dict[tuple[Graph, _Scopes], int] = {}
    budget = _MOST_SCOPED_CALLS
    for body in reversed(bodies):
        for outer, count in runs.pop(body).items():
            for scopes, cost in own[body].items():
                # A function's constants are stored once, however often it runs.
                counted = parameters.get((body.facts.graph, scopes), 0)
                parameters[body.facts.graph, scopes] = max(counted, cost.parameters)
                scaled = Cost(*(number * count for number in cost))
                scaled = scaled._replace(parameters=max(cost.parameters - counted, 0))
                totals[row(outer + scopes)] = totals[row(outer + scopes)].plus(scaled)
            for site, inner in body.calls:
                scopes = (outer if callee(site.op) else ()) + _call_scopes(site)
                budget -= 1
                runs[inner][shortened(scopes) if budget > 0 else ()] += count
    return dict(totals)


def _call_scopes(site: CallSite) -> _Scopes:
    return _scopes(f"{site.op.name if callee(site.op) else site.function.name}/")


def _shared_scopes(own: dict[_Body, dict[_Scopes, Cost]]) -> _Scopes:
    """The scopes that all operations with FLOPs are in. `own` has callees first."""
    within: dict[_Body, list[_Scopes]] = {}
    elsewhere: list[_Scopes] = []
    for body, costs in own.items():
        working = [scopes for scopes, cost in costs.items() if cost.flops]
        for site, inner in body.calls:
            found = [_call_scopes(site) + scopes for scopes in within[inner]]
            (working if callee(site.op) else elsewhere).extend(found)
        within[body] = [reduce(_common_prefix, working)] if working else []
    return reduce(_common_prefix, within[body] + elsewhere or [()])


def _common_prefix(first: _Scopes, second: _Scopes) -> _Scopes:
    return tuple([a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second))])
