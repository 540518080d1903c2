"""Differentiating one run of a function, on a clone of its body: rematerialization."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from tensorgraph.autodiff.backprop import Autodiff
from tensorgraph.autodiff.clones import clone_here, pivots
from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.errors import GraphError
from tensorgraph.graph import Function, Operation, Tensor
from tensorgraph.graph.call_graph import instantiated
from tensorgraph.graph.op_types import CALL_OPS
from tensorgraph.graph.traversal import is_back_edge, reachable, topological_order
from tensorgraph.ops.rules.gradients import Gradient, IndexedSlices
from tensorgraph.registry.schema import with_defaults
from tensorgraph.values.attrs import Attrs, FunctionRef

DEEPEST_NESTING = 40

# For a tensor of a body: what builds the value that it had in the forward run.
Recorded = Mapping[Tensor, Callable[[], Tensor]]


def reference_of(op: Operation) -> FunctionRef:
    """How a call names its function, which the library may lack."""
    return op.attrs["f"] if op.type in CALL_OPS else FunctionRef(op.type, op.attrs)


def resolve(op: Operation, reference: FunctionRef) -> Function:
    """The library's function for one that `op` names."""
    if reference.name not in op.graph.functions:
        raise GraphError(
            f"Cannot differentiate {op.name!r}, as the graph lacks its function {reference.name!r}."
        )
    return op.graph.functions[reference.name]


def differentiate_body(
    autodiff: Autodiff,
    function: Function,
    attrs: Attrs,
    arguments: Sequence[Tensor],
    seeds: Sequence[Gradient],
    wanted: Sequence[bool],
    recorded: Recorded,
) -> list[Gradient]:
    """The gradient of each wanted argument from those of the results, built in the current scopes.

    The body is computed again for the values that its rules need, except for the recorded ones.
    """
    if autodiff.depth >= DEEPEST_NESTING:
        raise GraphError(
            f"Cannot differentiate {function}, which calls itself or is nested more than "
            f"{DEEPEST_NESTING} deep."
        )
    # One tensor may be passed twice, and each place has a gradient of its own.
    inputs = [
        build("Identity", tensor, name="argument") if is_wanted else convert_to_tensor(tensor)
        for tensor, is_wanted in zip(arguments, wanted)
    ]
    results = [(y, seed) for y, seed in zip(function.outputs, seeds) if seed is not None]
    clones = _clone_body(function, attrs, inputs, [y for y, _ in results])
    xs = [x for x, is_wanted in zip(inputs, wanted) if is_wanted]
    autodiff.depth += 1
    try:
        found = autodiff.sweep([(clones[y], seed) for y, seed in results], xs, stops=inputs)
    finally:
        autodiff.depth -= 1
    values = {
        clones[t]: _shaped(value(), clones[t]) for t, value in recorded.items() if t in clones
    }
    for copy, value in values.items():
        copy.graph.rewire(copy, value)
    gradients = (_substituted(gradient, values) for gradient in found)
    return [next(gradients) if is_wanted else None for is_wanted in wanted]


def _clone_body(
    function: Function, attrs: Attrs, inputs: Sequence[Tensor], results: Sequence[Tensor]
) -> dict[Tensor, Tensor]:
    """Clone what computes `results`, without the effects that are only control inputs."""
    needed = reachable(
        [tensor.op for tensor in results], lambda op: [*(t.op for t in op.inputs), *pivots(op)]
    )
    ops = topological_order(op for op in function.operations if op in needed)
    defined = set(function.inputs)
    for op in ops:
        for tensor in op.inputs:
            if tensor not in defined:
                fault = "a loop of Merge nodes" if is_back_edge(tensor.op, op) else "a broken input"
                raise GraphError(f"Cannot differentiate {function}, with {fault} at {op.name!r}.")
        defined.update(op.outputs)
    arguments, values = dict(zip(function.inputs, inputs)), with_defaults(function.schema, attrs)
    clones = clone_here(ops, arguments, lambda op: instantiated(op.attrs, values))
    return {tensor: clones[tensor] for tensor in defined}


def _shaped(value: Tensor, like: Tensor) -> Tensor:
    shaped = build("Identity", value, name="recorded")
    if shaped.shape.is_compatible_with(like.shape):
        shaped.set_shape(like.shape)
    return shaped


def _substituted(gradient: Gradient, values: Mapping[Tensor, Tensor]) -> Gradient:
    if isinstance(gradient, IndexedSlices):
        parts = gradient.values, gradient.indices, gradient.dense_shape
        return IndexedSlices(*(values.get(part, part) for part in parts))
    return None if gradient is None else values.get(gradient, gradient)
