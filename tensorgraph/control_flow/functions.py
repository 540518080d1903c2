"""`function`: Python code as one function of the library, and a call op for each use."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from functools import partial, wraps
from typing import NamedTuple, overload

import numpy as np

from tensorgraph.builder.scopes import graph_of, op_scope
from tensorgraph.control_flow import structures
from tensorgraph.control_flow.tensor_array import TensorArray
from tensorgraph.control_flow.tracing import CallSite, Trace, check_callable, is_visible
from tensorgraph.errors import GraphError
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.context import current
from tensorgraph.ops.rules.gradients import IndexedSlices
from tensorgraph.values.nest import Nest, flatten, map_leaves

_Func = Callable[..., Nest]
# Arguments that differ from call to call. Any other is a Python constant of the trace.
_TENSORS = (Tensor, IndexedSlices, TensorArray, np.ndarray, np.generic)


class _Traced(NamedTuple):
    function: Function
    site: CallSite
    returned: Nest
    constants: list[object]
    """Kept alive, as the trace's key may have their ids."""

    def is_usable_in(self, graph: Graph) -> bool:
        outer: list[Tensor | Operation] = [*self.site.captured, *self.site.control_inputs]
        ops = [item.op if isinstance(item, Tensor) else item for item in outer]
        is_present = graph.functions.get(self.function.name) is self.function
        return is_present and all(is_visible(op, graph) and op in op.graph for op in ops)


@overload
def function(func: _Func, *, name: str | None = None, autograph: bool = False) -> _Func: ...
@overload
def function(*, name: str | None = None, autograph: bool = False) -> Callable[[_Func], _Func]: ...
def function(
    func: _Func | None = None, *, name: str | None = None, autograph: bool = False
) -> _Func:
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
    def call(*args: Nest, **kwargs: Nest) -> Nest:
        passed = [leaf for leaf in flatten([args, kwargs]) if isinstance(leaf, _TENSORS)]
        with op_scope(None, label, structures.with_flows([args, kwargs])) as scope:
            graph, operands = graph_of(()), list(map(structures.as_tensor, passed))
            placement = current.get().device, current.get().device_functions
            key = (call, placement, _signature([args, kwargs], operands))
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


def _signature(arguments: Nest, operands: list[Tensor]) -> Hashable:
    constants: list[object] = []
    for leaf in flatten(arguments):
        if isinstance(leaf, _TENSORS):
            constants.append(isinstance(leaf, TensorArray) and (leaf.dtype, leaf.dynamic_size))
        else:
            constants.append((type(leaf), leaf if isinstance(leaf, Hashable) else id(leaf)))
    tensor_types = tuple(structures.generalized(tensor.fact.tensor_type()) for tensor in operands)
    return structures.describe(arguments), tuple(constants), tensor_types


def _trace(python: _Func, label: str, arguments: Nest, operands: list[Tensor]) -> _Traced:
    constants = [leaf for leaf in flatten(arguments) if not isinstance(leaf, _TENSORS)]
    site = CallSite()
    trace = Trace(site, label)
    for tensor in operands:
        site.add_operand(tensor, structures.generalized(tensor.fact.tensor_type()).fact())
    inner = map(trace.argument, range(len(operands)))
    args, kwargs = map_leaves(
        lambda leaf: structures.pack(leaf, inner) if isinstance(leaf, _TENSORS) else leaf, arguments
    )
    with trace.building():
        returned = python(*args, **kwargs)
    results = structures.leaves(returned)
    trace.results.update(enumerate(structures.as_result(trace, leaf) for leaf in results))
    return _Traced(site.finish([trace])[0], site, returned, constants)


def _call(traced: _Traced, operands: list[Tensor], name: str) -> Nest:
    site = traced.site
    op = site.build(
        "StatefulPartitionedCall" if site.is_stateful else "PartitionedCall",
        operands + site.inputs()[len(operands) :],
        name=name,
        f=traced.function,
        Tout=[tensor.dtype for tensor in traced.function.outputs],
    )
    return structures.pack(traced.returned, op.outputs) if op.outputs else op
