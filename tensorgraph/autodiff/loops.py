"""The gradient of `While`: a second loop, which replays the recorded iterations in reverse."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial

from tensorgraph.autodiff import tape
from tensorgraph.autodiff.backprop import Autodiff, Step
from tensorgraph.autodiff.clones import clone_here
from tensorgraph.autodiff.conditionals import operands_after, sparse_parts, with_zeros
from tensorgraph.autodiff.function_bodies import differentiate_body
from tensorgraph.autodiff.paths import Paths
from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.control_flow.loops import Loop
from tensorgraph.graph import Function, Operation, Tensor
from tensorgraph.graph.op_types import LOOPS
from tensorgraph.ops.control.lists import ANY_SHAPE
from tensorgraph.ops.rules import cotangents
from tensorgraph.ops.rules.gradients import Gradient, Gradients, IndexedSlices, body_gradient_rule
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.facts import TensorType
from tensorgraph.variables.variable import refines

# From the last values of the backward loop's variables, by position, to one gradient.
_Finish = Callable[[dict[int, Tensor]], Gradient]


@body_gradient_rule(*LOOPS)
def _while_gradient(step: Step, op: Operation, *seeds: Gradient) -> Gradients:
    found = _connected(step, op, seeds)
    return found if op in step.autodiff.functionalized else with_zeros(step, op, found)


def _connected(step: Step, op: Operation, seeds: Sequence[Gradient]) -> Sequence[Gradient]:
    """The gradients of the inputs, with None for each that the seeds do not depend on."""
    body = tape.functions_of(op)[0]
    active = _active(body, step.wanted, seeds)
    if active <= tape.unchanged(body):
        return seeds
    operands = operands_after(step.autodiff, op)
    found = _backward(
        step.autodiff, _recording(step.autodiff, op, operands), operands, seeds, active
    )
    return [found.get(index) for index in range(len(seeds))]


def _active(body: Function, wanted: Sequence[bool], seeds: Sequence[Gradient]) -> set[int]:
    """Activity analysis: the variables on a path from a wanted input to a seed."""
    inputs, outputs = body.inputs, body.outputs

    def closure(found: set[int], step: Callable[[set[int]], set[int]]) -> set[int]:
        while not (more := step(found)) <= found:
            found |= more
        return found

    def later(found: set[int]) -> set[int]:
        path = Paths([inputs[index] for index in found], outputs).tensors
        return {index for index, tensor in enumerate(outputs) if tensor in path}

    def earlier(found: set[int]) -> set[int]:
        path = Paths(inputs, [outputs[index] for index in found]).tensors
        return {index for index, tensor in enumerate(inputs) if tensor in path}

    reached = closure({index for index, is_wanted in enumerate(wanted) if is_wanted}, later)
    useful = closure({index for index, seed in enumerate(seeds) if seed is not None}, earlier)
    return {index for index in reached & useful if cotangents.carries_gradient(inputs[index])}


def _recording(autodiff: Autodiff, op: Operation, operands: Sequence[Tensor]) -> Operation:
    """A loop that runs as `op` does and records its iterations: a clone, unless it must run once.

    A session may already have `op`, and would refuse to take it with further outputs.
    """
    once = tape.unrepeatable(autodiff, op)
    is_own = autodiff.depth or op in autodiff.functionalized
    if not (is_own or autodiff.effects.of(op) & once or tape.is_complete(autodiff, op, once)):
        op = clone_here([op], dict(zip(op.inputs, operands)))[op]
    tape.record(autodiff, op, once)
    return op


def _backward(
    autodiff: Autodiff,
    forward: Operation,
    operands: Sequence[Tensor],
    seeds: Sequence[Gradient],
    active: Collection[int],
) -> dict[int, Gradient]:
    body, loop = tape.functions_of(forward)[0], Loop("while_gradient")
    fixed, tapes = tape.unchanged(body), tape.recorded_in(forward, body)
    count = build("TensorListLength", forward.output(next(iter(tapes.values()))))
    done = loop.count_up_to(count)
    carried = {
        index: _carry(loop, forward.output(index), seeds[index])
        for index in sorted(active)
        if index not in fixed
    }
    with loop.body.building():
        iteration = count - 1 - done

        def recall(tensor: Tensor) -> Tensor:
            items = forward.output(tapes[tensor])
            return build(
                "TensorListGetItem", items, iteration, ANY_SHAPE, element_dtype=tensor.dtype
            )

        firsts = [*operands, *forward.inputs[len(operands) :]]
        arguments = [
            recall(tensor) if tensor in tapes and index not in fixed else first
            for index, (tensor, first) in enumerate(zip(body.inputs, firsts))
        ]
        positions = range(len(arguments))
        found = differentiate_body(
            autodiff,
            body,
            forward.attrs["body"].attrs,
            arguments,
            [loop.body.argument(carried[i]) if i in carried else None for i in positions],
            [index in active for index in positions],
            {tensor: partial(recall, tensor) for tensor in tapes if autodiff.effects.of(tensor.op)},
        )
        for index, position in carried.items():
            loop.body.results[position] = loop.body(_dense(found[index], arguments[index]))
    sums = {
        index: _accumulate(loop, operands[index], gradient)
        for index, gradient in enumerate(found)
        if index in fixed and gradient is not None
    }
    inner_shapes = {
        i: g.shape.as_list() for i, g in enumerate(found) if isinstance(g, Tensor) and g.shape
    }
    loop.body.prune()
    last = loop.finish("backward")
    results: dict[int, Gradient] = {index: last[position] for index, position in carried.items()}
    for index in fixed.intersection(active):
        terms = [seeds[index], sums[index](last) if index in sums else None]
        results[index] = cotangents.total([term for term in terms if term is not None])
    refined = [
        (result, inner_shapes[index])
        for index, result in results.items()
        if isinstance(result, Tensor)
        and index in inner_shapes
        and refines(inner_shapes[index], result.shape)
    ]
    # What the body's ops tell of a shape holds outside it only if they are sure to have run.
    if refined and _is_entered(forward):
        for result, sizes in refined:
            result.set_shape(sizes)
    return results


def _is_entered(op: Operation) -> bool:
    """Whether inference finds a loop's condition true at the start. The call is never run."""
    condition = tape.functions_of(op)[1]
    types = [tensor.dtype for tensor in condition.outputs]
    first = build("PartitionedCall", op.inputs, f=op.attrs["cond"], Tout=types)
    value = first.fact.constant if first.dtype is dtypes.bool_ else None
    first.graph.remove(first.op)
    return value is not None and value.size == 1 and bool(value.all())


def _dense(gradient: Gradient, tensor: Tensor) -> Tensor:
    return cotangents.zeros_for(tensor) if gradient is None else gradient.as_tensor()


def _carry(loop: Loop, output: Tensor, seed: Gradient) -> int:
    """Add the gradient of a variable, which has whatever shape that has in each iteration."""
    initial = _dense(seed, output)
    # A size that the output shares with the input is not one that only the last iteration has.
    ends = output, output.op.inputs[output.value_index]
    shape = shapes.join(*(cotangents.gradient_tensor_type(tensor).shape for tensor in ends))
    return loop.carry(initial, TensorType(initial.dtype, shape))


def _accumulate(loop: Loop, operand: Tensor, term: Tensor | IndexedSlices) -> _Finish:
    """Add up each iteration's gradient of an operand that does not change."""
    if isinstance(term, Tensor):
        tensor_type = TensorType(term.dtype, cotangents.gradient_tensor_type(operand).shape)
        position = loop.carry(cotangents.zeros_for(operand, term.dtype), tensor_type)
        with loop.body.building():
            loop.body.results[position] = build("AddN", [loop.body.argument(position), term])
        return lambda last: last[position]

    # Each list starts with an element of no rows, so that it has a shape without any iteration.
    *starts, dense_shape = sparse_parts(None, operand, term.dtype)
    positions = []
    with loop.body.building():
        parts = sparse_parts(term, operand, term.dtype)
    for start, part in zip(starts, parts):
        empty = build("EmptyTensorList", ANY_SHAPE, -1, element_dtype=start.dtype)
        positions.append(loop.carry(build("TensorListPushBack", empty, start)))
        with loop.body.building():
            earlier = loop.body.argument(positions[-1])
            loop.body.results[positions[-1]] = build("TensorListPushBack", earlier, part)

    def finish(last: dict[int, Tensor]) -> Gradient:
        no_sizes = convert_to_tensor([], dtypes.int64)
        values, indices = (
            build("TensorListConcatV2", last[p], ANY_SHAPE, no_sizes, element_dtype=start.dtype)
            for p, start in zip(positions, starts)
        )
        return IndexedSlices(values, indices, dense_shape)

    return finish
