"""Removing operations that hand on their input, and control edges that order nothing."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tensorgraph.analysis.check.nodes import is_plain_value
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.op_types import MERGES
from tensorgraph.rewrite.constants import stored_value
from tensorgraph.rewrite.control_dependence import (
    Flow,
    is_boundary,
    is_overwritten,
    stands_for_outputs,
)
from tensorgraph.rewrite.edits import Inputs, Names, Report, forward
from tensorgraph.rewrite.pass_manager import Job, reconnect, simplified

IDENTITIES = frozenset({"Identity", "IdentityN", "StopGradient", "PreventGradient", "Snapshot"})
# Past this, handing a node's control inputs on to its users would make the graph grow.
_MOST_MOVED_WAITS = 8


@collector_paused()
def remove_identities(
    graph: Graph, outputs: Names | None = None, inputs: Inputs = (), *, report: Report = None
) -> Graph:
    """Remove `Identity`, `StopGradient`, `NoOp` and the like, and ops such as `x * 1`.

    One stays if it reads a variable, marks a branch, or is needed to keep effects in order.
    """
    return simplified(graph, outputs, inputs, report, expose_identities, bypass_identities)


def bypass_identities(job: Job, body: Graph, flow: Flow) -> None:
    """In one sweep, so that a node with many inputs is edited once."""
    sources: dict[Tensor, Tensor] = {}
    # For a bypassed op: what those that took its outputs, and those that waited for it, wait for.
    inherited: dict[Operation, list[Operation]] = {}
    stand_ins: dict[Operation, list[Operation]] = {}
    taken = flow.uses
    awaited = {other for op in flow.order for other in op.control_inputs}
    for op in flow.order:
        inputs = [sources.get(tensor, tensor) for tensor in op.inputs]
        waits = [other for tensor in op.inputs for other in inherited.get(tensor.op, ())]
        waits += [other for old in op.control_inputs for other in stand_ins.get(old, [old])]
        producers = inputs if waits and op.type not in MERGES else ()
        implied = {tensor.op for tensor in producers if stands_for_outputs(tensor.op)}
        reconnect(op, inputs, [o for o in waits if flow.matters(o) and o not in implied])
        is_marker = op.type == "NoOp" or (op.type == "Const" and op.output() not in taken)
        if (
            (is_marker or op.type in IDENTITIES)
            and not job.is_fixed(op)
            and _can_bypass(op, flow, awaited)
        ):
            sources.update((op.output(index), tensor) for index, tensor in enumerate(inputs))
            inherited[op] = op.control_inputs
            stand_ins[op] = [*op.control_inputs, *(t.op for t in inputs if flow.matters(t))]
            job.changes["Identities removed"] += 1


def _can_bypass(op: Operation, flow: Flow, awaited: set[Operation]) -> bool:
    if len(op.inputs) != len(op.resolved.dtypes or ()) and op.type != "Const":
        return False
    if not all(map(is_plain_value, op.inputs)):
        return False
    if not flow.matters(op):
        return True
    if len(op.inputs) > 1:
        return False
    # These are made to keep a variable's old value.
    is_copy = op.type == "Snapshot" or any(tensor.device != op.device for tensor in op.inputs)
    if is_copy and any(map(flow.may_be_overwritten, op.inputs)):
        return False
    users, waits = op.users(), len(op.control_inputs)
    # A control output must be a node of the body, so it is not traded for an argument.
    is_anchor = not all(stands_for_outputs(tensor.op) for tensor in op.inputs)
    if op in awaited and (is_anchor or any(map(is_boundary, users))):
        return False
    if not waits:
        return True
    # A `Merge` runs even if a control input is dead, and a function's result can have none.
    if any(user.type in MERGES or is_boundary(user) for user in users):
        return False
    return waits == 1 or (len(users) == 1 and waits <= _MOST_MOVED_WAITS)


def expose_identities(job: Job, body: Graph, flow: Flow) -> None:
    """Turn each op that is known to give one of its inputs into an `Identity`."""
    found = []
    for op in flow.order:
        try:
            source = _NO_OPS[op.type](op) if op.type in _NO_OPS else None
        except (LookupError, TypeError, ValueError):
            continue
        if source is None or source.dtype is not op.output().dtype:
            continue
        if not (flow.may_be_overwritten(source) or is_overwritten(op)):
            found.append((op, source))
    for op, source in found:
        dropped = [tensor for tensor in op.inputs if tensor is not source]
        forward(op, [source], [*op.control_inputs, *flow.waits(dropped)])


def _if_same_shape(op: Operation, index: int = 0) -> Tensor | None:
    shape = op.inputs[index].fact.shape
    return op.inputs[index] if shape is not None and shape == op.output().fact.shape else None


def _without_neutral(neutral: int, *sides: int) -> Callable[[Operation], Tensor | None]:
    def find(op: Operation) -> Tensor | None:
        for side in sides:
            value = stored_value(op.inputs[side].op)
            if value is not None and value.dtype.kind in "fiu" and np.all(value == neutral):
                return _if_same_shape(op, 1 - side) if value.ndim else op.inputs[1 - side]
        return None

    return find


def _transposed(op: Operation) -> Tensor | None:
    order = op.inputs[1].fact.ints()
    return op.inputs[0] if order is not None and order == list(range(len(order))) else None


def _selected(op: Operation) -> Tensor | None:
    condition = op.inputs[0].fact.constant
    if condition is None or condition.any() != condition.all():
        return None
    return _if_same_shape(op, 1 if condition.all() else 2)


def _ensured(op: Operation) -> Tensor | None:
    wanted, known = op.get_attr("shape").dims, op.inputs[0].shape
    holds = wanted is None or (
        known.rank == len(wanted)
        and all(not isinstance(w, int) or w == k for w, k in zip(wanted, known))
    )
    return op.inputs[0] if holds else None


def _sliced(op: Operation) -> Tensor | None:
    strides = op.inputs[3].fact.ints()
    return _if_same_shape(op) if strides is not None and set(strides) <= {1} else None


def _padded(op: Operation) -> Tensor | None:
    amounts = op.inputs[1].fact.ints()
    return op.inputs[0] if amounts is not None and not any(amounts) else None


_NO_OPS: dict[str, Callable[[Operation], Tensor | None]] = {
    **dict.fromkeys(("Reshape", "BroadcastTo", "Squeeze", "Slice", "Tile"), _if_same_shape),
    **dict.fromkeys(("Add", "AddV2"), _without_neutral(0, 1, 0)),
    **dict.fromkeys(("Sub", "BiasAdd"), _without_neutral(0, 1)),
    **dict.fromkeys(("Select", "SelectV2"), _selected),
    **dict.fromkeys(("Pad", "PadV2", "MirrorPad"), _padded),
    "Mul": _without_neutral(1, 1, 0),
    "RealDiv": _without_neutral(1, 1),
    "Cast": lambda op: op.inputs[0],
    "AddN": lambda op: op.inputs[0] if len(op.inputs) == 1 else None,
    "Transpose": _transposed,
    "EnsureShape": _ensured,
    "StridedSlice": _sliced,
}
