"""Faults of functions that show only with the arguments of a call."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cache

from tensorgraph.analysis.check.findings import Finding
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.call_graph import callee
from tensorgraph.graph.inference.engine import Inference, infer_all
from tensorgraph.graph.op_types import CALL_OPS
from tensorgraph.values import dtypes
from tensorgraph.values.facts import Fact

# Nested calls can multiply the sets of arguments without end.
_MOST_VARIANTS = 64


def argument_faults(op: Operation) -> Iterator[Finding]:
    """Where a call's `Tin` or `Tout` differs from its function's signature."""
    called = callee(op) if op.type in CALL_OPS else None
    if called is None or called[0].schema.attrs:
        return
    schema, name = called[0].schema, called[0].name
    for attr, args, what in ("Tin", schema.inputs, "takes"), ("Tout", schema.outputs, "returns"):
        stated, declared = op.resolved.values.get(attr), [a.dtype or dtypes.unknown for a in args]
        if type(stated) is tuple and list(stated) != declared:
            problem = f"its {attr} is {_format(stated)}, but {name!r} {what} {_format(declared)}"
            yield Finding.at(op, "dtype", problem, "Make the call and the function agree")


def _format(types: Sequence[object]) -> str:
    return f"[{', '.join(map(str, types))}]"


def call_faults(graph: Graph) -> Iterator[Finding]:
    """The graph's calls whose arguments give a shape conflict in a body, however deep."""
    seen: set[Hashable] = set()
    variants: Counter[Function] = Counter()
    own_conflicts = cache(infer_all)  # Those that a body has with any arguments.
    for call in graph if graph.functions else ():
        called = callee(call)  # Not a branch or a loop's body, which may never run.
        stack = [(called[0], [tensor.fact for tensor in call.inputs])] if called else []
        while stack:
            function, arguments = stack.pop()
            key = function, tuple([fact.key() for fact in arguments])
            if key in seen or variants[function] == _MOST_VARIANTS:
                continue
            seen.add(key)
            variants[function] += 1
            body = _infer_call(function, arguments)
            for op, conflict in body.conflicts.items():
                if op not in own_conflicts(function.graph):
                    place = f"{op.type} {op.name!r} in function {function.name!r}"
                    problem = f"with its arguments, {conflict.rstrip('.')} ({place})"
                    yield Finding.at(call, "shape", problem, "Correct the shapes of its inputs")
            for op in body.facts:
                if inner := callee(op):
                    stack.append((inner[0], [_fact_in(body, tensor) for tensor in op.inputs]))


def _fact_in(body: Inference, tensor: Tensor) -> Fact:
    facts = body.facts.get(tensor.op, ())
    return facts[tensor.value_index] if tensor.value_index < len(facts) else Fact(dtypes.unknown)


def _infer_call(function: Function, arguments: Sequence[Fact]) -> Inference:
    body = Inference(function.graph)
    for tensor, fact in zip(function.inputs, arguments):
        body.given[tensor.op] = fact
    body.infer(function.exits)
    return body
