"""Translations of tensor_stream's variables, optimizers, control flow and checks."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from tensorgraph.errors import GraphError
from tensorgraph.formats.plain.checks import boolean, text
from tensorgraph.formats.tensor_stream.context import NodeContext, rule
from tensorgraph.formats.tensor_stream.usage import ASSIGNMENTS, OPTIMIZERS, declared_shape
from tensorgraph.graph import Operation
from tensorgraph.graph.traversal import ancestors
from tensorgraph.values import dtypes
from tensorgraph.values.tensor_shape import TensorShape

_UPDATES = frozenset(op_type for op_type, _ in OPTIMIZERS.values())


def _add_control_inputs(op: Operation, others: Iterable[Operation]) -> Operation:
    op.graph.update(op, control_inputs=[*op.control_inputs, *others])
    return op


def _input_operations(ctx: NodeContext) -> list[Operation]:
    return [ctx.translation.operation(name) for name in ctx.node.inputs if name is not None]


@rule("variable_v2")
def _variable(ctx: NodeContext) -> Operation:
    node, key = ctx.node, ctx.usage.variables[ctx.node.name]
    shape = TensorShape(declared_shape(node))
    initial = ctx.translation.results.get(ctx.usage.initializers.get(key, ""))
    if isinstance(initial, Operation) and initial.output().shape.is_fully_defined():
        shape = initial.output().shape
    dtype = ctx.usage.slot_dtypes.get(node.name) or node.dtype or dtypes.float32
    # TensorFlow keeps names that start with an underscore for itself.
    variable = ctx.finish("VariableV2", shape=shape, dtype=dtype, shared_name=key.lstrip("_"))
    ctx.translation.variables.setdefault(key, variable.output())
    return variable


@rule("save_ts", "restore_ts")
def _dropped(ctx: NodeContext) -> Operation:
    ctx.translation.dropped.append(ctx.node.name)
    return ctx.finish("NoOp")


@rule(*ASSIGNMENTS)
def _assignment(ctx: NodeContext) -> Operation:
    value = ctx[len(ctx.node.inputs) > 1]
    variable = ctx.translation.variables.get(ctx.usage.assigned(ctx.node) or "")
    if variable is None:
        ctx.translation.dropped.append(ctx.node.name)
        return ctx.finish("Identity", value)
    value = ctx.cast(value, variable.dtype)
    if ctx.node.op == "assign":
        return ctx.gated(ctx.finish("Assign", variable, value, validate_shape=False))
    if not (variable.shape.is_fully_defined() and value.shape == variable.shape):
        value = ctx.op("BroadcastTo", value, ctx.op("Shape", variable))
    return ctx.gated(ctx.finish(ASSIGNMENTS[ctx.node.op], variable, value))


@rule(*OPTIMIZERS)
def _update(ctx: NodeContext) -> Operation:
    op_type, written = OPTIMIZERS[ctx.node.op]
    tensors = ctx.tensors()
    if any(tensor.op.type != "VariableV2" for tensor in tensors[:written]):
        return _dropped(ctx)
    others = [ctx.cast(tensor, tensors[0].dtype) for tensor in tensors[written:]]
    attrs = {"use_nesterov": True} if ctx.node.attr("use_nesterov", boolean) else {}
    return ctx.gated(ctx.finish(op_type, *tensors[:written], *others, **attrs))


@rule("flow_group", "no_op")
def _group(ctx: NodeContext) -> Operation:
    """Ruby computes a whole training step from the values that variables had at its start."""
    members = _input_operations(ctx)
    updates = [op for op in members if op.type in _UPDATES]
    inputs = [tensor.op for op in updates for tensor in op.inputs]
    if len(updates) > 1 and ancestors(inputs).keys().isdisjoint(updates):
        gate = _add_control_inputs(ctx.op("NoOp").op, inputs)
        for op in updates:
            _add_control_inputs(op, [gate])
    steps = [op for op in members if any(o.type in _UPDATES for o in (op, *op.control_inputs))]
    # Such as the step counter, and the powers of Adam's betas.
    assignments = [op for op in members if steps and op.type in ASSIGNMENTS.values()]
    needed = ancestors(steps) if assignments else {}
    for op in assignments:
        if op not in needed:
            _add_control_inputs(op, steps)
    return _add_control_inputs(ctx.finish("NoOp"), members)


@rule("case")
def _case(ctx: NodeContext) -> Operation:
    """The inputs are the conditions, the default, and the branches. The last true one wins."""
    places = [place for place in range(1, len(ctx.node.inputs)) if ctx.has(place)]
    if not places:
        raise GraphError("It has no branches.")
    conditions = ctx.op("Reshape", ctx.cast(ctx[0], dtypes.bool_), ctx.constant([-1]))
    numbers = ctx.constant(list(range(2, len(ctx.node.inputs))))
    marked = ctx.op("SelectV2", conditions, numbers, ctx.constant(1))
    chosen = ctx.op("Max", marked, ctx.constant(0))

    sources = [ctx.translation.operation(ctx.source(place)) for place in places]
    has_value = all(op.resolved.dtypes != () for op in sources)
    values = ctx.promote([ctx[place] for place in places]) if has_value else []
    switched = []
    for index, place in enumerate(places):
        is_taken = ctx.op("Equal", chosen, ctx.constant(place))
        gated = ctx.translation.gated.pop((ctx.node.name, place), [])
        if gated or not has_value:
            switch = ctx.op("Switch", is_taken, is_taken).op
            pivot = ctx.op("Identity", ctx.gated(switch).output(1))
            for op in gated:
                _add_control_inputs(op, [pivot.op])
        if has_value:
            switched.append(ctx.op("Switch", values[index], is_taken).op.output(1))
        else:
            switched.append(
                _add_control_inputs(ctx.op("Identity", pivot).op, [sources[index]]).output()
            )
    return ctx.finish("Merge", switched)


@rule("case_grad")
def _case_grad(ctx: NodeContext) -> Operation:
    """The gradient if this branch's condition holds, or for the default (-1) if none does."""
    conditions = ctx.op("Reshape", ctx.cast(ctx[1], dtypes.bool_), ctx.constant([-1]))
    zero = ctx.constant(0)
    none = ctx.op("LogicalNot", ctx.op("Any", conditions, zero, keep_dims=True))
    place = ctx.op("AddV2", ctx.cast(ctx[0], dtypes.int32), ctx.constant(1))
    is_taken = ctx.op("GatherV2", ctx.op("ConcatV2", [none, conditions], zero), place, zero)
    return ctx.finish("SelectV2", is_taken, ctx[3], ctx.op("ZerosLike", ctx[3]))


def _message(ctx: NodeContext) -> str:
    return ctx.node.attr("message", text, "")


@rule("print")
def _print(ctx: NodeContext) -> Operation:
    data = ctx.results(1) or [ctx[1]] if ctx.has(1) else []
    return ctx.gated(ctx.finish("Print", ctx[0], data, message=_message(ctx), summarize=-1))


@rule("check_numerics")
def _check_numerics(ctx: NodeContext) -> Operation:
    return ctx.gated(ctx.finish("CheckNumerics", *ctx.floats(1), message=_message(ctx)))


@rule("assert_equal")
def _assert_equal(ctx: NodeContext) -> Operation:
    equal = ctx.op("Equal", *ctx.promote([ctx[0], ctx[1]]))
    holds = ctx.op("All", equal, ctx.all_axes(equal))
    message = f"{_message(ctx)} {ctx.source(0)} != {ctx.source(1)}".strip()
    data = ctx.constant(np.array(message.encode(), object), dtypes.string)
    return ctx.gated(ctx.finish("Assert", holds, [data]))
