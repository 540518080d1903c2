"""`function`: Python code as one function of the library, and a call op for each use."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from functools import partial, wraps
from typing import Any, NamedTuple, overload

import numpy as np

from tensorgraph.builder.scopes import graph_of, op_scope
from tensorgraph.control_flow import structures
from tensorgraph.control_flow.tensor_array import TensorArray
from tensorgraph.control_flow.tracing import Site, Trace, check_callable, is_visible
from tensorgraph.errors import GraphError
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.context import current
from tensorgraph.ops.rules.gradients import IndexedSlices

_Python = Callable[..., Any]
# Arguments that differ from call to call. Any other is a Python constant of the trace.
_PASSED = (Tensor, IndexedSlices, TensorArray, np.ndarray, np.generic)


class _Traced(NamedTuple):
    function: Function
    site: Site
    returned: Any

    def is_usable_in(self, graph: Graph) -> bool:
        outer: list[Tensor | Operation] = [*self.site.captured, *self.site.awaited]
        ops = [item.op if isinstance(item, Tensor) else item for item in outer]
        is_present = graph.functions.get(self.function.name) is self.function
        return is_present and all(is_visible(op, graph) and op in op.graph for op in ops)


class _Identity:
    """Makes any object part of a key, and keeps its id from being reused."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value


@overload
def function(func: _Python, *, name: str | None = None, autograph: bool = False) -> _Python: ...
@overload
def function(
    *, name: str | None = None, autograph: bool = False
) -> Callable[[_Python], _Python]: ...
def function(
    func: _Python | None = None, *, name: str | None = None, autograph: bool = False
) -> _Python:
    """A decorator that builds `func` once as a function of the graph, and then only calls of it.

    It is built again for each graph and device, for tensors of another dtype or shape, and for
    other values of the arguments that are not tensors or arrays. Effects in it happen in program
    order. If it returns only None, a call gives the operation to run. Python's `if` and `while`
    are never converted to ops, so `autograph` can only be False.
    """
    if autograph:
        raise GraphError("There is no autograph. Write `tg.cond` and `tg.while_loop` yourself.")
    if func is None:
        return partial(function, name=name)
    python = check_callable(func, "func")
    letters = re.sub(r"[^A-Za-z0-9_]", "", name or getattr(func, "__name__", ""))
    label = letters.lstrip("_0123456789") or "function"
    active: set[Hashable] = set()

    @wraps(func)
    def call(*args: Any, **kwargs: Any) -> Any:
        given = structures.leaves([args, kwargs])
        passed = [leaf for leaf in given if isinstance(leaf, _PASSED)]
        known = [leaf.flow if isinstance(leaf, TensorArray) else leaf for leaf in given]
        with op_scope(None, label, known) as scope:
            graph, operands = graph_of(()), list(map(structures.as_tensor, passed))
            key = (call, current.get().device, _signature([args, kwargs], operands))
            traced: _Traced | None = graph.functions.traces.get(key)
            if traced is None or not traced.is_usable_in(graph):
                if key in active:
                    raise GraphError(f"{label!r} calls itself. Write it with `tg.while_loop`.")
                active.add(key)
                try:
                    traced = _trace(python, label, [args, kwargs], operands)
                finally:
                    active.remove(key)
                graph.functions.traces[key] = traced
            return _call(traced, operands, scope)

    return call


def _signature(arguments: Any, operands: list[Tensor]) -> Hashable:
    constants: list[object] = []
    for leaf in structures.leaves(arguments):
        if isinstance(leaf, _PASSED):
            constants.append(isinstance(leaf, TensorArray) and (leaf.dtype, leaf.dynamic_size))
        else:
            constants.append((type(leaf), leaf if isinstance(leaf, Hashable) else _Identity(leaf)))
    outlines = tuple(structures.generalized(tensor.fact.outline()) for tensor in operands)
    return structures.describe(arguments), tuple(constants), outlines


def _trace(python: _Python, label: str, arguments: Any, operands: list[Tensor]) -> _Traced:
    site = Site()
    trace = Trace(site, label)
    for tensor in operands:
        site.add_operand(tensor, structures.generalized(tensor.fact.outline()).fact())
    inner = map(trace.argument, range(len(operands)))
    args, kwargs = structures.with_leaves(
        arguments,
        [
            structures.like(leaf, inner) if isinstance(leaf, _PASSED) else leaf
            for leaf in structures.leaves(arguments)
        ],
    )
    with trace.building():
        returned = python(*args, **kwargs)
    results = [leaf for leaf in structures.leaves(returned) if leaf is not None]
    trace.results.update(enumerate(structures.as_result(trace, leaf) for leaf in results))
    return _Traced(site.finish([trace])[0], site, returned)


def _call(traced: _Traced, operands: list[Tensor], name: str) -> Any:
    site = traced.site
    op = site.build(
        "StatefulPartitionedCall" if site.is_stateful else "PartitionedCall",
        operands + site.inputs()[len(operands) :],
        name=name,
        f=traced.function,
        Tout=[tensor.dtype for tensor in traced.function.outputs],
    )
    return structures.like(traced.returned, op.outputs) if op.outputs else op
