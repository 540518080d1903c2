"""The gradients of calls, `If` and `Case`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from tensorgraph.autodiff import tape
from tensorgraph.autodiff.backprop import Autodiff, Step
from tensorgraph.autodiff.function_bodies import differentiate_body, reference_of, resolve
from tensorgraph.autodiff.paths import Paths
from tensorgraph.builder import build, build_all
from tensorgraph.builder.scopes import control_dependencies
from tensorgraph.control_flow.conditionals import build_branches
from tensorgraph.control_flow.tracing import CallSite, Trace
from tensorgraph.graph import Function, Operation, Tensor
from tensorgraph.graph.effects import Effect
from tensorgraph.graph.op_types import BRANCHES, CALL_OPS
from tensorgraph.ops.basics import cast
from tensorgraph.ops.rules import cotangents
from tensorgraph.ops.rules.gradients import Gradient, Gradients, IndexedSlices, body_gradient_rule
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import FunctionRef
from tensorgraph.values.dtypes import DType


def operands_after(autodiff: Autodiff, op: Operation) -> list[Tensor]:
    """The inputs of `op`, for a gradient that must not read variables sooner than `op` does."""
    if autodiff.depth or Effect.READ not in autodiff.effects.of(op):
        return list(op.inputs)
    autodiff.reads_again = True
    with control_dependencies([op]):
        return [build("Identity", t) if t.dtype is dtypes.resource else t for t in op.inputs]


def _differentiate_function(
    step: Step,
    op: Operation,
    reference: FunctionRef,
    operands: Sequence[Tensor],
    seeds: Sequence[Gradient],
) -> list[Gradient]:
    """The gradients of the operands of one function that `op` may run."""
    autodiff, function = step.autodiff, resolve(op, reference)
    recorded = {
        tensor: partial(op.output, index)
        for tensor, index in tape.recorded_in(op, function).items()
        if autodiff.effects.of(tensor.op)
    }
    wanted = step.wanted[len(step.wanted) - len(operands) :]
    return differentiate_body(
        autodiff, function, reference.attrs, operands, seeds, wanted, recorded
    )


@body_gradient_rule(*CALL_OPS)
def _call_gradient(step: Step, op: Operation, *seeds: Gradient) -> Gradients:
    given = op.graph.functions.gradients.get(reference_of(op).name)
    if given is not None:
        return _call_gradient_function(op, FunctionRef(given, reference_of(op).attrs), seeds)
    tape.record(step.autodiff, op, tape.unrepeatable(step.autodiff, op))
    found = _differentiate_function(
        step, op, reference_of(op), operands_after(step.autodiff, op), seeds
    )
    return with_zeros(step, op, found, [resolve(op, reference_of(op))])


def with_zeros(
    step: Step,
    op: Operation,
    found: Sequence[Gradient],
    functions: Sequence[Function] = (),
) -> list[Gradient]:
    """`found` with zeros, as TensorFlow has them, for the inputs that only lead to unused results.

    Without `functions` to tell which inputs lead to a result, all of them count.
    """
    results = list(found)
    # A branch's selector comes first, and is no argument of its functions.
    start = int(op.type in BRANCHES)
    lacking = [i for i in range(start, len(found)) if found[i] is None and step.wanted[i]]
    if step.autodiff.depth or not lacking:
        return results
    paths = [(f.inputs, Paths(f.inputs, f.outputs).tensors) for f in functions]
    for index in lacking:
        if not paths or any(arguments[index - start] in path for arguments, path in paths):
            results[index] = _zeros(op.inputs[index])
    return results


def _zeros(tensor: Tensor) -> Gradient:
    tensor_type = cotangents.gradient_tensor_type(tensor)
    if not (cotangents.is_continuous(tensor_type.dtype) or tensor.dtype is dtypes.variant):
        return None
    if tensor.dtype is dtypes.resource and tensor_type.shape:
        # Dense zeros would make the gradient of an embedding dense.
        return IndexedSlices(*sparse_parts(None, tensor, tensor_type.dtype))
    return cotangents.zeros_for(tensor)


def _call_gradient_function(
    op: Operation, gradient: FunctionRef, seeds: Sequence[Gradient]
) -> Gradients:
    """Call the function that the library pairs with that of `op` as its gradient."""
    dense = [
        cotangents.zeros_for(output) if seed is None else seed
        for output, seed in zip(op.outputs, seeds)
    ]
    types = [cotangents.gradient_tensor_type(tensor).dtype for tensor in op.inputs]
    return build_all("StatefulPartitionedCall", [*op.inputs, *dense], f=gradient, Tout=types)


@body_gradient_rule(*BRANCHES)
def _branches_gradient(step: Step, op: Operation, *seeds: Gradient) -> Gradients:
    tape.record(step.autodiff, op, tape.unrepeatable(step.autodiff, op))
    selector, *operands = operands_after(step.autodiff, op)
    if op.type.endswith("If") and (selector.dtype is not dtypes.bool_ or selector.shape.rank != 0):
        selector = build("ToBool", selector)
    site, found = CallSite(), []
    traces = [Trace(site, "branch_gradient") for _ in tape.references(op)]
    for trace, reference in zip(traces, tape.references(op)):
        with trace.building():
            found.append(_differentiate_function(step, op, reference, operands, seeds))
    widths = [_add_branch_results(traces, *pair) for pair in zip(operands, zip(*found))]
    for trace in traces:
        trace.prune()
    outputs = iter(build_branches(selector, traces, site.context.prefix))
    parts = [[next(outputs) for _ in range(width)] for width in widths]
    results = [IndexedSlices(*p) if len(p) > 1 else p[0] if p else None for p in parts]
    functions = [resolve(op, reference) for reference in tape.references(op)]
    return with_zeros(step, op, [None, *results], functions)


def _add_branch_results(traces: Sequence[Trace], operand: Tensor, found: Sequence[Gradient]) -> int:
    """Have each branch return one operand's gradient, and give the number of tensors that takes."""
    present = [gradient for gradient in found if gradient is not None]
    if not present:
        return 0
    dtype, is_sparse = present[0].dtype, all(isinstance(g, IndexedSlices) for g in present)
    for trace, gradient in zip(traces, found):
        with trace.building():
            if is_sparse:
                parts = sparse_parts(gradient, operand, dtype)
            elif gradient is None:
                parts = [cotangents.zeros_for(operand, dtype)]
            else:
                parts = [gradient.as_tensor()]
        for part in parts:
            trace.results[len(trace.results)] = trace(part)
    return len(parts)


def sparse_parts(gradient: Gradient, operand: Tensor, dtype: DType) -> list[Tensor]:
    """Values, indices and dense shape in fixed dtypes; for a gradient of None, without any rows."""
    shape = cotangents.shape_of(operand)
    if isinstance(gradient, IndexedSlices):
        return [gradient.values, cast(gradient.indices, dtypes.int64), shape]
    no_rows = build("ConcatV2", [[0], build("Slice", shape, [1], [-1])], 0)
    no_indices = build("Slice", no_rows, [0], [1])
    return [
        cotangents.filled(no_rows, 0, dtype),
        cotangents.filled(no_indices, 0, dtypes.int64),
        shape,
    ]
