"""The primitives of v1 control flow, and the ops that send, receive and hold tensors."""

from __future__ import annotations

from functools import reduce

from tensorgraph.builder import build, build_all
from tensorgraph.graph import Operation, Tensor
from tensorgraph.ops.rules.cotangents import zeros_for
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, identity_gradient, no_gradient
from tensorgraph.ops.rules.shape_tables import (
    each_input_itself,
    first_input_itself,
    scalars,
    signatures,
    stated_shape,
)
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes
from tensorgraph.values.facts import Fact


@shape_rule("Switch RefSwitch _SwitchN")
def _switch(node: Node) -> Inferred:
    node.inputs[1].with_rank(0)
    return [node.inputs[0]] * len(node.dtypes)


@gradient_rule("Switch RefSwitch", takes_none=True)
def _switch_gradient(op: Operation, *gradients: Tensor | None) -> Gradients:
    data, predicate = op.inputs
    dtype = next(gradient.dtype for gradient in gradients if gradient is not None)
    sides = [zeros_for(data, dtype) if gradient is None else gradient for gradient in gradients]
    # Switch each side again, or a constant gradient would be live in the untaken branch.
    live = [build_all("Switch", side, predicate)[index] for index, side in enumerate(sides)]
    return build("Merge", live)


@shape_rule("Merge RefMerge _XlaMerge")
def _merge(node: Node) -> Inferred:
    """Only for branches: the engine itself widens the `Merge` at the head of a loop."""
    return [reduce(Fact.join, node.inputs), ()]


@gradient_rule("Merge RefMerge", takes_none=True)
def _merge_gradient(op: Operation, gradient: Tensor, _: None) -> Gradients:
    return [
        build_all("Switch", gradient, build("Equal", op.output(1), index))[1]
        for index in range(len(op.inputs))
    ]


@shape_rule("RefSelect")
def _select(node: Node) -> Fact:
    node.inputs[0].with_rank(0)
    return reduce(Fact.join, node.inputs[1:])


@shape_rule("FakeParam")
def _fake_parameter(node: Node) -> Fact:
    # It is never used, so it adds nothing to what the other branch stores in a handle.
    is_handle = node.dtypes[0] in (dtypes.variant, dtypes.resource)
    return Fact(node.dtypes[0], node.attrs["shape"].dims, None, () if is_handle else None)


shape_rule("Enter RefEnter Exit RefExit NextIteration RefNextIteration")(first_input_itself)
shape_rule("_ListToArray _ArrayToList")(each_input_itself)
shape_rule("XlaRecv XlaRecvFromHost")(stated_shape)
shape_rule(
    """ControlTrigger ToBool DeviceIndex Send _Send _HostSend XlaSend XlaSendToHost
    GetSessionHandle GetSessionHandleV2 DeleteSessionTensor"""
)(scalars)
signatures({"[] -> []": "LoopCond", "[] -> [*]": "GetSessionTensor"})
signatures({"-> [*]": "Recv _Recv _HostRecv"})
identity_gradient("_ListToArray _ArrayToList")
no_gradient("LoopCond ControlTrigger ToBool FakeParam GetSessionHandle GetSessionHandleV2")
op_traits("Enter Exit Merge NextIteration Switch", aliases_input=True)
op_traits("RefEnter RefSwitch", effect="read")
op_traits("DeleteSessionTensor", input_ranks={"handle": 0})
