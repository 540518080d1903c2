"""Translations of tensor_stream's variables, optimizers, control flow and checks."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from tensorgraph.errors import GraphError
from tensorgraph.formats.plain.checks import boolean, text
from tensorgraph.formats.tensor_stream.context import Step, rule
from tensorgraph.formats.tensor_stream.usage import ASSIGNMENTS, OPTIMIZERS, declared_shape
from tensorgraph.graph import Operation
from tensorgraph.graph.traversal import ancestors
from tensorgraph.values import dtypes
from tensorgraph.values.tensor_shape import TensorShape

_UPDATES = frozenset(op_type for op_type, _ in OPTIMIZERS.values())


def _wait_for(op: Operation, others: Iterable[Operation]) -> Operation:
    op.graph.update(op, control_inputs=[*op.control_inputs, *others])
    return op


def _input_operations(step: Step) -> list[Operation]:
    return [step.progress.operation(name) for name in step.node.inputs if name is not None]


@rule("variable_v2")
def _variable(step: Step) -> Operation:
    node, key = step.node, step.survey.variables[step.node.name]
    shape = TensorShape(declared_shape(node))
    initial = step.progress.results.get(step.survey.initializers.get(key, ""))
    if isinstance(initial, Operation) and initial.output().shape.is_fully_defined():
        shape = initial.output().shape
    dtype = step.survey.slot_dtypes.get(node.name) or node.dtype or dtypes.float32
    # TensorFlow keeps names that start with an underscore for itself.
    variable = step.last("VariableV2", shape=shape, dtype=dtype, shared_name=key.lstrip("_"))
    step.progress.variables.setdefault(key, variable.output())
    return variable


@rule("save_ts", "restore_ts")
def _dropped(step: Step) -> Operation:
    step.progress.dropped.append(step.node.name)
    return step.last("NoOp")


@rule(*ASSIGNMENTS)
def _assignment(step: Step) -> Operation:
    value = step[len(step.node.inputs) > 1]
    variable = step.progress.variables.get(step.survey.assigned(step.node) or "")
    if variable is None:
        step.progress.dropped.append(step.node.name)
        return step.last("Identity", value)
    value = step.cast(value, variable.dtype)
    if step.node.op == "assign":
        return step.lazy(step.last("Assign", variable, value, validate_shape=False))
    if not (variable.shape.is_fully_defined() and value.shape == variable.shape):
        value = step.op("BroadcastTo", value, step.op("Shape", variable))
    return step.lazy(step.last(ASSIGNMENTS[step.node.op], variable, value))


@rule(*OPTIMIZERS)
def _update(step: Step) -> Operation:
    op_type, written = OPTIMIZERS[step.node.op]
    tensors = step.tensors()
    if any(tensor.op.type != "VariableV2" for tensor in tensors[:written]):
        return _dropped(step)
    others = [step.cast(tensor, tensors[0].dtype) for tensor in tensors[written:]]
    attrs = {"use_nesterov": True} if step.node.attr("use_nesterov", boolean) else {}
    return step.lazy(step.last(op_type, *tensors[:written], *others, **attrs))


@rule("flow_group", "no_op")
def _group(step: Step) -> Operation:
    """Ruby computes a whole training step from the values that variables had at its start."""
    members = _input_operations(step)
    updates = [op for op in members if op.type in _UPDATES]
    inputs = [tensor.op for op in updates for tensor in op.inputs]
    if len(updates) > 1 and ancestors(inputs).keys().isdisjoint(updates):
        gate = _wait_for(step.op("NoOp").op, inputs)
        for op in updates:
            _wait_for(op, [gate])
    steps = [op for op in members if any(o.type in _UPDATES for o in (op, *op.control_inputs))]
    # Such as the step counter, and the powers of Adam's betas.
    assignments = [op for op in members if steps and op.type in ASSIGNMENTS.values()]
    needed = ancestors(steps) if assignments else {}
    for op in assignments:
        if op not in needed:
            _wait_for(op, steps)
    return _wait_for(step.last("NoOp"), members)


@rule("case")
def _case(step: Step) -> Operation:
    """The inputs are the conditions, the default, and the branches. The last true one wins."""
    places = [place for place in range(1, len(step.node.inputs)) if step.has(place)]
    if not places:
        raise GraphError("It has no branches.")
    conditions = step.op("Reshape", step.cast(step[0], dtypes.bool_), step.constant([-1]))
    numbers = step.constant(list(range(2, len(step.node.inputs))))
    marked = step.op("SelectV2", conditions, numbers, step.constant(1))
    chosen = step.op("Max", marked, step.constant(0))

    sources = [step.progress.operation(step.source(place)) for place in places]
    has_value = all(op.resolved.dtypes != () for op in sources)
    values = step.alike([step[place] for place in places]) if has_value else []
    switched = []
    for index, place in enumerate(places):
        is_taken = step.op("Equal", chosen, step.constant(place))
        lazy = step.progress.lazy.pop((step.node.name, place), [])
        if lazy or not has_value:
            switch = step.op("Switch", is_taken, is_taken).op
            pivot = step.op("Identity", step.lazy(switch).output(1))
            for op in lazy:
                _wait_for(op, [pivot.op])
        if has_value:
            switched.append(step.op("Switch", values[index], is_taken).op.output(1))
        else:
            switched.append(_wait_for(step.op("Identity", pivot).op, [sources[index]]).output())
    return step.last("Merge", switched)


@rule("case_grad")
def _case_grad(step: Step) -> Operation:
    """The gradient if this branch's condition holds, or for the default (-1) if none does."""
    conditions = step.op("Reshape", step.cast(step[1], dtypes.bool_), step.constant([-1]))
    zero = step.constant(0)
    none = step.op("LogicalNot", step.op("Any", conditions, zero, keep_dims=True))
    place = step.op("AddV2", step.cast(step[0], dtypes.int32), step.constant(1))
    is_taken = step.op("GatherV2", step.op("ConcatV2", [none, conditions], zero), place, zero)
    return step.last("SelectV2", is_taken, step[3], step.op("ZerosLike", step[3]))


def _message(step: Step) -> str:
    return step.node.attr("message", text, "")


@rule("print")
def _print(step: Step) -> Operation:
    data = step.results(1) or [step[1]] if step.has(1) else []
    return step.lazy(step.last("Print", step[0], data, message=_message(step), summarize=-1))


@rule("check_numerics")
def _check_numerics(step: Step) -> Operation:
    return step.lazy(step.last("CheckNumerics", *step.floats(1), message=_message(step)))


@rule("assert_equal")
def _assert_equal(step: Step) -> Operation:
    equal = step.op("Equal", *step.alike([step[0], step[1]]))
    holds = step.op("All", equal, step.all_axes(equal))
    message = f"{_message(step)} {step.source(0)} != {step.source(1)}".strip()
    data = step.constant(np.array(message.encode(), object), dtypes.string)
    return step.lazy(step.last("Assert", holds, [data]))
