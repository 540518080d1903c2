"""`gradients`: checking its arguments, and leaving no unneeded op behind, even if it fails."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from tensorgraph.autodiff.backprop import Autodiff
from tensorgraph.autodiff.overrides import mark_open_blocks
from tensorgraph.autodiff.ref_aliasing import reread_updated
from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import control_dependencies, graph_of, name_scope
from tensorgraph.control_flow.tracing import is_visible
from tensorgraph.errors import DTypeError, GraphError
from tensorgraph.graph import Graph, Operation, Tensor, TensorInput, TensorLike
from tensorgraph.graph.context import current
from tensorgraph.graph.effects import Effect
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.traversal import needed_functions, reachable
from tensorgraph.graph.variables import named_variable
from tensorgraph.ops.basics import group
from tensorgraph.ops.rules import cotangents
from tensorgraph.ops.rules.gradients import Gradient, IndexedSlices
from tensorgraph.values import dtypes


def gradients(
    ys: TensorInput,
    xs: TensorLike | Sequence[TensorLike],
    grad_ys: TensorInput | Sequence[TensorInput | None] | None = None,
    name: str = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: object = None,
    stop_gradients: TensorLike | Sequence[TensorLike] | None = None,
    unconnected_gradients: str = "none",
) -> list[Any]:
    """For each of `xs`, the derivative of the sum of all of `ys`: a tensor or `IndexedSlices`.

    Args:
        ys: A tensor or a list of them.
        xs: A tensor or a variable, or a list of them.
        grad_ys: For each y, the weights of its elements in the sum; None means ones.
        name: The name scope of the new operations.
        colocate_gradients_with_ops: Has no effect; it is here for ported programs.
        gate_gradients: Compute all of the results before any of them can be used.
        aggregation_method: Has no effect; it is here for ported programs.
        stop_gradients: Tensors to treat as constants.
        unconnected_gradients: What an x gets that no y depends on: "none" or "zero".
    """
    unconnected = getattr(unconnected_gradients, "value", unconnected_gradients)
    if unconnected not in ("none", "zero"):
        raise GraphError(f"`unconnected_gradients` is 'none' or 'zero', not {unconnected!r}.")
    ys = _as_list(ys)
    weights = [None] * len(ys) if grad_ys is None else _as_list(grad_ys)
    if len(weights) != len(ys):
        raise GraphError(f"There are {len(ys)} ys, but {len(weights)} grad_ys. Give one for each.")
    graph = graph_of([ys, _as_list(xs)])
    sources = [_source(graph, x, "xs") for x in _as_list(xs)]
    stops = [] if stop_gradients is None else _as_list(stop_gradients)
    stops = [_source(graph, stop, "stop_gradients") for stop in stops]
    mark_open_blocks()
    size, functions = len(graph), len(graph.functions)
    with collector_paused(), graph.as_default(), name_scope(name, "gradients"), graph.transaction():
        targets = [convert_to_tensor(y) for y in ys]
        autodiff = Autodiff()
        try:
            seeds = [(y, _seed(y, weight)) for y, weight in zip(targets, weights)]
            results = autodiff.sweep(seeds, sources, stops)
            if unconnected == "zero":
                results = [_or_zeros(gradient, x) for gradient, x in zip(results, sources)]
            if current.get().control_inputs:
                autodiff.reads_again |= reread_updated(graph, _added(graph, size), autodiff.effects)
            gates = _producers(results) if gate_gradients else []
            gates += _rereads(autodiff, _added(graph, size), results)
            results = _gated(results, gates) if gates else results
        except BaseException:
            for op, parts in autodiff.edited.items():
                if op in op.graph:
                    op.graph.update(op, **parts)
            raise
    _remove_unneeded(graph, size, functions, results, autodiff.edited)
    return results


def _as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _source(graph: Graph, value: object, role: str) -> Tensor:
    tensor = getattr(value, "handle", value)
    if not isinstance(tensor, Tensor):
        raise DTypeError(f"`{role}` takes tensors and variables, but got {value!r}.")
    if not is_visible(tensor, graph):
        raise GraphError(f"{tensor.name!r} in `{role}` belongs to another graph than the ys.")
    handle = named_variable(tensor)
    return tensor if handle is None else handle


def _seed(y: Tensor, weights: object) -> Gradient:
    if not cotangents.carries_gradient(y):
        return None
    if weights is None:
        if not y.dtype.is_floating:
            raise DTypeError(f"{y!r} is not real, so its gradient needs a value in `grad_ys`.")
        return cotangents.filled(cotangents.shape_of(y), 1, y.dtype)
    if isinstance(weights, IndexedSlices):
        return weights
    dtype = cotangents.gradient_tensor_type(y).dtype
    given = convert_to_tensor(weights, None if dtype is dtypes.unknown else dtype, "grad_ys")
    if given.shape.is_compatible_with(y.shape) and (given.shape.rank or y.shape.rank == 0):
        return given
    if not cotangents.is_continuous(y.dtype):
        return given
    return build("BroadcastTo", given, cotangents.shape_of(y))


def _or_zeros(gradient: Gradient, x: Tensor) -> Gradient:
    return cotangents.zeros_for(x) if gradient is None else gradient


def _producers(results: Iterable[TensorLike | None]) -> list[Operation]:
    ops = []
    for result in results:
        if isinstance(result, IndexedSlices):
            ops += [result.values.op, result.indices.op, result.dense_shape.op]
        elif isinstance(result, Tensor):
            ops.append(result.op)
    return ops


def _gated(results: Sequence[Gradient], gates: Sequence[Operation]) -> list[Gradient]:
    def gated(gradient: Gradient) -> Gradient:
        if isinstance(gradient, IndexedSlices):
            values = build("Identity", gradient.values)
            return IndexedSlices(values, gradient.indices, gradient.dense_shape)
        return None if gradient is None else build("Identity", gradient)

    with control_dependencies([group(*gates, name="gate")]):
        return list(map(gated, results))


def _added(graph: Graph, size: int) -> dict[Operation, None]:
    function = graph.function
    ops = graph.get_operations()[size:]
    return dict.fromkeys(op for op in ops if function is None or not function.is_boundary(op))


def _needed(roots: Iterable[Operation], added: dict[Operation, None]) -> list[Operation]:
    found = reachable(roots, lambda op: op.dependencies() if op in added else ())
    return [op for op in added if op in found]


def _rereads(
    autodiff: Autodiff, added: dict[Operation, None], results: Sequence[Gradient]
) -> list[Operation]:
    """The repeated reads. They gate all results, so that no update by one comes before them."""
    needed = _needed(_producers(results), added) if autodiff.reads_again else []
    if any(op.type == "Switch" for op in needed):
        # An op in an untaken v1 branch is dead, and so would be all that it gates.
        return []
    return [op for op in needed if Effect.READ in autodiff.effects.of(op)]


def _remove_unneeded(
    graph: Graph,
    size: int,
    functions: int,
    results: Sequence[Gradient],
    edited: Iterable[Operation],
) -> None:
    """Remove the operations and functions that were added, but that no result needs."""
    added = _added(graph, size)
    # A loop that was made to record its iterations has new inputs.
    taken = [op for op in added if any(user not in added for user in op.users())]
    needed = _needed([*_producers(results), *taken], added)
    graph.remove(added.keys() - set(needed))
    library = graph.functions
    if len(library) > functions:
        used = {
            function.name
            for function in needed_functions([*needed, *(op for op in edited if op in op.graph)])
        }
        for name in list(library)[functions:]:
            if name not in used:
                library.remove(name)
