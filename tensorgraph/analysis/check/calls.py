"""Faults between a call, a branch or a loop and the functions that it runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from typing import TypeAlias

from tensorgraph.analysis.check.findings import Finding
from tensorgraph.analysis.check.shapes import shape_faults
from tensorgraph.analysis.trip_counts import trip_count
from tensorgraph.errors import FormatError
from tensorgraph.graph import Function, Graph, Operation
from tensorgraph.graph.call_graph import callee, is_call
from tensorgraph.graph.inference.call_sites import CallSite, call_sites
from tensorgraph.graph.inference.engine import Inference
from tensorgraph.graph.op_types import BRANCHES, CALL_OPS, LOOPS, SWITCHES
from tensorgraph.graph.operation import is_well_formed
from tensorgraph.graph.traversal import ancestors, reachable
from tensorgraph.proto import wire
from tensorgraph.proto.config_pb2 import ConfigProto
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import FunctionRef

# Nested calls can multiply the sets of arguments without end.
_MOST_VARIANTS = 64

# By the attr that names a function, the attrs with the dtypes of its arguments and its results.
_Contract: TypeAlias = dict[str, tuple[str, str | None]]
_CONTRACTS: dict[str, _Contract] = {
    **{key: {"f": ("Tin", "Tout")} for key in CALL_OPS},
    **dict.fromkeys(
        BRANCHES, dict.fromkeys(["then_branch", "else_branch", "branches"], ("Tin", "Tout"))
    ),
    **{key: {"cond": ("T", None), "body": ("T", "T")} for key in LOOPS},
    "For": {"body": ("T", "T")},
}
_AGREE = "Make the node and the function agree"


def argument_faults(op: Operation) -> Iterator[Finding]:
    """Where a node does not agree with the signatures of its functions."""
    for attr, (takes, returns) in _CONTRACTS.get(op.type, {}).items():
        for function in _functions_in(op, attr):
            if not function.schema.attrs:
                yield from _contract_faults(op, function, takes, returns)
    if op.type in CALL_OPS and is_well_formed(op):
        yield from _config_faults(op)


def _contract_faults(
    op: Operation, function: Function, takes: str, returns: str | None
) -> Iterator[Finding]:
    name, schema, values = function.name, function.schema, op.resolved.values
    arguments, results = (
        tuple([arg.dtype or dtypes.unknown for arg in args])
        for args in (schema.inputs, schema.outputs)
    )
    given, wanted = values.get(takes), values.get(returns or "")
    counter = (dtypes.int32,) if op.type == "For" else ()
    if type(given) is tuple and counter + given != arguments:
        problem = f"its {takes} is {_format(given)}, but {name!r} takes {_format(arguments)}"
        yield Finding.at(op, "dtype", problem, _AGREE)
    if type(wanted) is tuple and wanted != results:
        problem = f"its {returns} is {_format(wanted)}, but {name!r} returns {_format(results)}"
        yield Finding.at(op, "dtype", problem, _AGREE)
    elif returns is None and len(results) != 1:
        problem = f"its condition {name!r} returns {len(results)} values, not one"
        yield Finding.at(op, "dtype", problem, _AGREE)


def _config_faults(op: Operation) -> Iterator[Finding]:
    config = op.resolved.values["config_proto"]
    if config and op.resolved.values["config"]:
        yield Finding.at(op, "bad-attr", "it has both config and config_proto", "Remove config")
    try:
        wire.parse(ConfigProto, config)
    except FormatError:
        yield Finding.at(op, "bad-attr", "its config_proto is no ConfigProto", "Remove the attr")


def _functions_in(op: Operation, attr: str) -> list[Function]:
    value, library = op.resolved.values.get(attr), op.graph.functions
    items = value if type(value) is tuple else [value]
    return [library[f.name] for f in items if isinstance(f, FunctionRef) and f.name in library]


def _format(types: Sequence[object]) -> str:
    return f"[{', '.join(map(str, types))}]"


def recursion_faults(graph: Graph) -> Iterator[Finding]:
    """Functions that call themselves outside any branch, and so never return."""

    @cache
    def callees(function: Function) -> list[Function]:
        # A v1 branch in the body may end the recursion.
        if any(op.type in SWITCHES for op in function.graph):
            return []
        return [called[0] for op in ancestors(function.exits) if (called := callee(op))]

    for name, function in graph.functions.items():
        if function in reachable(callees(function), callees):
            problem = "it always calls itself, so it never returns"
            yield Finding("cycle", "", problem, "Put the call in a branch, or remove it", name)


def call_faults(graph: Graph) -> Iterator[Finding]:
    """The graph's nodes whose arguments give a shape fault in a body, however deep.

    One in a branch that may never be taken is only a note.
    """
    seen: set[Hashable] = set()
    variants: Counter[Function] = Counter()
    for call in graph if graph.functions else ():
        stack, reported = list(_sites_run(call, graph._inference)), set()
        while stack:
            site, is_sure = stack.pop()
            function, key = site.function, (site.key(), is_sure)
            if key in seen or variants[function] == _MOST_VARIANTS:
                continue
            seen.add(key)
            variants[function] += 1
            body = site.infer()
            body.infer(function.exits)
            for op in filter(lambda op: not op.is_missing, ancestors(function.exits)):
                stack += [(inner, is_sure and sure) for inner, sure in _sites_run(op, body)]
                found = next(shape_faults(op, body), None)
                # One that the body has with any arguments is reported in the body.
                if not found or (op, is_sure) in reported or _has_own_fault(op):
                    continue
                reported.add((op, is_sure))
                place = f"{op.type} {op.name!r} in function {function.name!r}"
                place += "" if is_sure else ", in a branch that may not be taken"
                problem = f"with its arguments, {place} fails: {found.problem}"
                cure = "Correct the shapes of its inputs"
                yield Finding.at(call, "shape", problem, cure, is_note=not is_sure)


def _has_own_fault(op: Operation) -> bool:
    return any(shape_faults(op, op.graph._inference))


def _sites_run(op: Operation, caller: Inference) -> list[tuple[CallSite, bool]]:
    """What a node may run, each with whether the node is useless if that fails."""
    if not is_call(op) or (op.type in _CONTRACTS and not is_well_formed(op)):
        return []
    sites = call_sites(op, caller)
    if op.type in BRANCHES:
        taken = _taken_branch(op, caller)
        if taken is None:
            return [(site, len(sites) == 1) for site in sites]
        sites = [site for site in sites if site.function.name == taken.name]
    elif op.type in LOOPS:
        if trip_count(op, caller) == 0:
            return []
        # More is known of the first iteration than of all.
        first = list(map(caller.fact, op.inputs))
        sites += [s._replace(arguments=first) for s in sites if len(s.arguments) == len(first)]
    return [(site, True) for site in sites]


def _taken_branch(op: Operation, caller: Inference) -> FunctionRef | None:
    selector, values = caller.fact(op.inputs[0]), op.resolved.values
    if selector.constant is None or selector.shape != ():
        return None
    if not op.type.endswith("Case"):
        branches, index = (
            (values["else_branch"], values["then_branch"]),
            int(bool(selector.constant)),
        )
    else:
        branches, (index,) = values["branches"], selector.ints() or [-1]
    taken: FunctionRef = branches[index if 0 <= index < len(branches) else -1]
    return taken
