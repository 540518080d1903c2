"""The tape: making a call, branch or loop return the values that its gradient cannot compute again.

A branch returns each as a further output, and a loop collects each in a list.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tensorgraph.autodiff.backprop import Autodiff
from tensorgraph.autodiff.function_bodies import reference_of, resolve
from tensorgraph.builder import build
from tensorgraph.errors import GraphError
from tensorgraph.graph import Function, Operation, Tensor
from tensorgraph.graph.call_graph import runs_functions
from tensorgraph.graph.context import Context, current, using
from tensorgraph.graph.effects import Effect
from tensorgraph.graph.handles import source_of
from tensorgraph.graph.inference.engine import adding_outputs
from tensorgraph.graph.op_types import BRANCHES, CALL_OPS, LOOPS
from tensorgraph.graph.traversal import needed_functions, reachable
from tensorgraph.ops.basics import constant
from tensorgraph.ops.control.lists import ANY_SHAPE
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import STORED_SHAPES, Attrs, FunctionRef
from tensorgraph.values.dtypes import DType
from tensorgraph.values.facts import Fact
from tensorgraph.values.tensor_shape import TensorShape

_UNREPEATABLE = Effect.RANDOM | Effect.SIDE_EFFECT


def _function_attrs(op: Operation) -> tuple[str, ...]:
    """The attrs that name one function each; for a loop, the body comes first."""
    if op.type in BRANCHES:
        return () if "branches" in op.attrs else ("then_branch", "else_branch")
    return ("body", "cond") if op.type in LOOPS else ("f",) if op.type in CALL_OPS else ()


def references(op: Operation) -> list[FunctionRef]:
    """The functions of a call, a branch or a loop; for a loop, the body comes first."""
    named = [op.attrs[name] for name in _function_attrs(op)]
    return named or list(op.attrs.get("branches") or [reference_of(op)])


def functions_of(op: Operation) -> list[Function]:
    """The library's functions for `references`."""
    return [resolve(op, reference) for reference in references(op)]


def unrepeatable(autodiff: Autodiff, op: Operation) -> Effect:
    """The kinds of effect that must not happen again in the gradient of `op`."""
    effect = autodiff.effects.of(op)
    is_written = Effect.WRITE in effect or (Effect.READ in effect and autodiff.is_overwritten(op))
    return _UNREPEATABLE | Effect.READ if is_written else _UNREPEATABLE


def unchanged(body: Function) -> set[int]:
    """The positions of the loop variables that a body returns as it got them."""
    pairs = enumerate(zip(body.inputs, body.outputs))
    return {index for index, (before, after) in pairs if _unaltered(after) is before}


def _before_identities(tensor: Tensor) -> Tensor:
    """Not through `StopGradient` and the like, which pass on a value but not its gradient."""
    return source_of(tensor, through=lambda op: op.type == "Identity")


def _unaltered(tensor: Tensor) -> Tensor:
    """The tensor that this one merely forwards, also through an inner loop."""
    while True:
        tensor = _before_identities(tensor)
        op = tensor.op
        if op.type not in LOOPS or tensor.value_index not in unchanged(functions_of(op)[0]):
            return tensor
        tensor = op.inputs[tensor.value_index]


def _accumulators(body: Function) -> dict[int, Tensor]:
    """The loop variables that are lists to which the body only appends, with what it appends."""
    found = {}
    for index, (before, after) in enumerate(zip(body.inputs, body.outputs)):
        push = _before_identities(after).op
        is_push = push.type == "TensorListPushBack" and push.inputs[0] is before
        if is_push and before.consumers() == [push] and len(push.users()) == 1:
            found[index] = push.inputs[1]
    return found


def recorded_in(op: Operation, function: Function) -> dict[Tensor, int]:
    """The tensors of a body that `op` returns or collects, each with the output's index."""
    if op.type not in LOOPS:
        return {tensor: index for index, tensor in enumerate(function.outputs)}
    return {
        item: index
        for index, item in _accumulators(function).items()
        if op.inputs[index].op.type == "EmptyTensorList"
    }


def _needed(autodiff: Autodiff, op: Operation, function: Function, once: Effect) -> list[Tensor]:
    """The tensors of a body that its gradient must be given."""
    needed = []
    if op.type in LOOPS:
        skipped = unchanged(function) | _accumulators(function).keys()
        needed = [tensor for index, tensor in enumerate(function.inputs) if index not in skipped]
        # Any one list tells the number of iterations.
        needed = needed or function.inputs[:1]
    for source in _sources(autodiff, function, once):
        needed += [tensor for tensor in source.outputs if _unaltered(tensor) is tensor]
    return needed


def _sources(autodiff: Autodiff, function: Function, once: Effect) -> list[Operation]:
    """The operations that results depend on, and that must not run again."""
    used = reachable([t.op for t in function.outputs], lambda op: [t.op for t in op.inputs])
    return [op for op in function.operations if op in used and autodiff.effects.of(op) & once]


def is_complete(autodiff: Autodiff, op: Operation, once: Effect) -> bool:
    """Whether `op` already returns all that its gradient must be given."""
    bodies = functions_of(op)[: 1 if op.type in LOOPS else None]
    return all(
        recorded_in(op, body).keys() >= set(_needed(autodiff, op, body, once))
        and all(
            is_complete(autodiff, inner, once)
            for inner in _sources(autodiff, body, once)
            if runs_functions(inner)
        )
        for body in bodies
    )


def record(autodiff: Autodiff, op: Operation, once: Effect) -> None:
    """Unless it is complete, give `op` further outputs, and copies of its functions for them."""
    for function in needed_functions([op]) if autodiff.effects.of(op) & once else ():
        if function in needed_functions(function.operations):
            raise GraphError(f"Cannot differentiate {function}, which calls itself.")
    if not is_complete(autodiff, op, once):
        autodiff.edited.setdefault(op, {"type": op.type, "inputs": op.inputs, "attrs": op.attrs})
        _extend(autodiff, op, once)


def _extend(autodiff: Autodiff, op: Operation, once: Effect) -> None:
    functions = [function.copy() for function in functions_of(op)]
    bodies = functions[: 1 if op.type in LOOPS else None]
    for body in bodies:
        for inner in _sources(autodiff, body, once):
            if runs_functions(inner) and not is_complete(autodiff, inner, once):
                _extend(autodiff, inner, once)
    missing = []
    for body in bodies:
        present = recorded_in(op, body)
        missing += [tensor for tensor in _needed(autodiff, op, body, once) if tensor not in present]
    if op.type in LOOPS:
        inputs = [*op.inputs, *(_collect(op, functions, tensor) for tensor in missing)]
        changes = {"T": [*op.attrs["T"], *[dtypes.variant] * len(missing)]}
    else:
        inputs = list(op.inputs)
        for tensor in missing:
            _return(functions, tensor)
        types = [*(output.dtype for output in op.outputs), *(tensor.dtype for tensor in missing)]
        changes = {"Tout": types} if "Tout" in op.attrs else {}
    _rewrite(op, inputs, changes, functions)


def _collect(op: Operation, functions: Sequence[Function], item: Tensor) -> Tensor:
    """Add a list of each `item` to a loop's variables, and return its first value."""
    body, cond = functions
    with using(Context(op.graph, "" if op.graph.function else current.get().prefix)):
        empty = build("EmptyTensorList", ANY_SHAPE, -1, element_dtype=item.dtype, name="tape")
    with body.graph.as_default():
        earlier = body.add_input(Fact(dtypes.variant, ()), "tape")
        body.add_output(build("TensorListPushBack", earlier, item, name="record"), "recorded")
    cond.add_input(Fact(dtypes.variant, ()), "tape")
    return empty


def _return(functions: Iterable[Function], tensor: Tensor) -> None:
    for function in functions:
        with function.graph.as_default():
            is_own = tensor.graph is function.graph
            function.add_output(tensor if is_own else _dummy_value(tensor.dtype), "recorded")


def _dummy_value(dtype: DType) -> Tensor:
    """What the other branches return, and nothing reads."""
    if dtype is dtypes.variant:
        return build("OptionalNone")
    if dtype is dtypes.resource:
        return build("FakeParam", dtype=dtype, shape=[])
    return constant("" if dtype is dtypes.string else np.zeros((), dtype.numpy), dtype)


def _rewrite(
    op: Operation,
    inputs: Sequence[Tensor],
    changes: Mapping[str, object],
    functions: Sequence[Function],
) -> None:
    graph, op_type = op.graph, op.type
    named = [
        FunctionRef(graph.functions.adopt(function).name, old.attrs)
        for function, old in zip(functions, references(op))
    ]
    attrs = {**op.attrs.entries, **changes, **dict(zip(_function_attrs(op), named))}
    if op_type in graph.functions:
        op_type = named[0].name
    elif "branches" in attrs:
        attrs["branches"] = named
    if stated := list(op.attrs.get("output_shapes", ())):
        added = len(functions[0].outputs) - len(stated)
        attrs["output_shapes"] = stated + [TensorShape(None)] * added
    # These, and a node's full type, count the old outputs.
    attrs.pop(STORED_SHAPES, None)
    with adding_outputs(op):
        graph.update(op, type=op_type, inputs=inputs, attrs=Attrs.of(attrs))
