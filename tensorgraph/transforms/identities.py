"""Removing operations that pass on their input, and control edges that order nothing."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tensorgraph.analysis.check.nodes import is_plain_value
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.lookup import Names
from tensorgraph.graph.op_types import MERGES
from tensorgraph.registry.traits import traits
from tensorgraph.rewrite.constants import stored_value
from tensorgraph.rewrite.control_dependence import (
    ControlDependence,
    anchors_its_outputs,
    is_boundary,
    is_overwritten,
)
from tensorgraph.rewrite.edits import reconnect
from tensorgraph.rewrite.pass_manager import Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.rewrite.rewriter import Rewriter
from tensorgraph.transforms.subgraph import Inputs, simplify

# Past this, passing a node's control inputs on to its users would make the graph grow.
_MOST_MOVED_CONTROLS = 8


@transform
def remove_identities(
    graph: Subject, outputs: Names | None = None, inputs: Inputs = (), *, report: Report = None
) -> Subject:
    """Remove `Identity`, `StopGradient`, `NoOp` and the like, and ops such as `x * 1`.

    One stays if it reads a variable, marks a branch, or is needed to keep effects in order.
    """
    return simplify(graph, outputs, inputs, report, expose_identities, bypass_identities)


def bypass_identities(rewriter: Rewriter) -> None:
    """In one sweep, so that a node with many inputs is edited once."""
    dependence, sources = rewriter.dependence, dict[Tensor, Tensor]()
    # For a bypassed op: the control inputs that its consumers, and its control users, get instead.
    inherited: dict[Operation, list[Operation]] = {}
    substitutes: dict[Operation, list[Operation]] = {}
    taken = dependence.uses
    control_sources = {other for op in dependence.order for other in op.control_inputs}
    for op in dependence.order:
        inputs = [sources.get(tensor, tensor) for tensor in op.inputs]
        controls = [other for tensor in op.inputs for other in inherited.get(tensor.op, ())]
        controls += [other for old in op.control_inputs for other in substitutes.get(old, [old])]
        data = inputs if controls and op.type not in MERGES else ()
        implied = {tensor.op for tensor in data if anchors_its_outputs(tensor.op)}
        reconnect(op, inputs, [o for o in controls if dependence.matters(o) and o not in implied])
        is_marker = op.type == "NoOp" or (op.type == "Const" and op.output() not in taken)
        if (
            (is_marker or is_identity(op, dependence))
            and not rewriter.is_preserved(op)
            and _can_bypass(op, dependence, control_sources)
        ):
            sources.update((op.output(index), tensor) for index, tensor in enumerate(inputs))
            inherited[op] = op.control_inputs
            substitutes[op] = [*op.control_inputs, *(t.op for t in inputs if dependence.matters(t))]
            rewriter.count("Identities removed")


def is_identity(op: Operation, dependence: ControlDependence) -> bool:
    """Whether `op` passes its inputs on, and does nothing else."""
    return traits(op.type).passes_input and not dependence.effects.any(op)


def _can_bypass(
    op: Operation, dependence: ControlDependence, control_sources: set[Operation]
) -> bool:
    if len(op.inputs) != len(op.resolved.dtypes or ()) and op.type != "Const":
        return False
    if not all(map(is_plain_value, op.inputs)):
        return False
    if op.type == "Snapshot" and is_overwritten(op):
        return False
    if not dependence.matters(op):
        return True
    if len(op.inputs) > 1:
        return False
    # These are made to keep a variable's old value.
    is_copy = op.type == "Snapshot" or any(tensor.device != op.device for tensor in op.inputs)
    if is_copy and any(map(dependence.may_be_overwritten, op.inputs)):
        return False
    users, controls = op.users(), len(op.control_inputs)
    # A control output must be a node of the body, so it is not traded for an argument.
    is_anchor = not all(anchors_its_outputs(tensor.op) for tensor in op.inputs)
    if op in control_sources and (is_anchor or any(map(is_boundary, users))):
        return False
    if not controls:
        return True
    # A `Merge` runs even if a control input is dead, and a function's result can have none.
    if any(user.type in MERGES or is_boundary(user) for user in users):
        return False
    return controls == 1 or (len(users) == 1 and controls <= _MOST_MOVED_CONTROLS)


def expose_identities(rewriter: Rewriter) -> None:
    """Turn each op that is known to give one of its inputs into an `Identity`."""
    for op in rewriter.find(*_NO_OPS):
        source = _NO_OPS[op.type](op)
        if source is not None and source.dtype is op.output().dtype:
            is_copy = rewriter.dependence.may_be_overwritten(source) or is_overwritten(op)
            if not is_copy:
                rewriter.replace(op, source)


def _if_same_shape(op: Operation, index: int = 0) -> Tensor | None:
    shape = op.inputs[index].fact.shape
    return op.inputs[index] if shape is not None and shape == op.output().fact.shape else None


def _without_neutral(neutral: int, *sides: int) -> Callable[[Operation], Tensor | None]:
    def find(op: Operation) -> Tensor | None:
        for side in sides:
            value = stored_value(op.inputs[side].op)
            dtype = op.inputs[side].dtype
            is_number = dtype.is_floating or dtype.is_integer
            if value is not None and is_number and np.all(value == neutral):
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
