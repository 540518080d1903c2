"""Removing dropout, in each of the forms that TensorFlow and Keras have built it in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.rewrite.constants import float_value
from tensorgraph.rewrite.control_dependence import Flow
from tensorgraph.rewrite.edits import Inputs, Names, Report, forward
from tensorgraph.rewrite.pass_manager import Job, simplified

_UNIFORM = frozenset({"RandomUniform", "StatelessRandomUniform", "StatelessRandomUniformV2"})
_ADDS = ("Add", "AddV2")
# Stands for a rate that is fed, to test that the mask and the scale agree.
_ANY_RATE = np.float32(0.3125)


class _Dropout(NamedTuple):
    op: Operation
    source: Tensor
    is_idle: bool


@collector_paused()
def remove_dropout(
    graph: Graph, outputs: Names | None = None, inputs: Inputs = (), *, report: Report = None
) -> Graph:
    """Replace each dropout by its input, whatever its rate. A fed rate's placeholder stays."""
    return simplified(graph, outputs, inputs, report, drop_all_dropout)


def drop_all_dropout(job: Job, body: Graph, flow: Flow) -> None:
    _remove(job, flow, list(find_dropouts(flow.order)))


def drop_idle_dropout(job: Job, body: Graph, flow: Flow) -> None:
    """Only where the rate is a constant zero, so that no result changes."""
    _remove(job, flow, [found for found in find_dropouts(flow.order) if found.is_idle])


def _remove(job: Job, flow: Flow, dropouts: list[_Dropout]) -> None:
    for op, source, _ in dropouts:
        # Where only the mask ties it to a branch or a loop, the mask has to go on running.
        ties = [] if flow.is_guarded(source) else filter(flow.is_guarded, op.inputs)
        scalings = [tensor.op for tensor in op.inputs if source in tensor.op.inputs]
        waits = [other for skipped in (op, *scalings) for other in skipped.control_inputs]
        forward(op, [source], [*waits, *flow.waits(ties)])
    job.changes["Dropouts removed"] += len(dropouts)


def find_dropouts(ops: Iterable[Operation]) -> Iterator[_Dropout]:
    """Each `x / keep * mask` and `where(mask, x / keep, 0)` whose mask is true that often."""
    for op in ops:
        try:
            if op.type == "Mul":
                found = _match(op, *op.inputs) or _match(op, *op.inputs[::-1])
            elif op.type in ("Select", "SelectV2") and _is_constant(op.inputs[2], 0):
                found = _match(op, op.inputs[1], op.inputs[0])
            else:
                continue
        except (LookupError, TypeError, ValueError):
            continue
        if found:
            yield found


def _match(op: Operation, scaled: Tensor, mask: Tensor) -> _Dropout | None:
    test = mask.op.inputs[0].op if mask.op.type == "Cast" else mask.op
    if test.type == "Floor" and test.inputs[0].op.type in _ADDS:
        level, noise = sorted(test.inputs[0].op.inputs, key=_is_noise)
    elif test.type in ("GreaterEqual", "Less"):
        noise, level = test.inputs
    else:
        return None
    amount = _scalar(level)
    if not _is_noise(noise) or amount is None:
        return None
    keep = 1 - amount if test.type == "GreaterEqual" else amount
    is_idle = keep == 1 and float_value(level) is not None
    scaling = scaled.op
    for side in {"Mul": (1, 0), "RealDiv": (1,), "Div": (1,)}.get(scaling.type, ()):
        factor = _scalar(scaling.inputs[side])
        undone = factor and (factor * keep if scaling.type == "Mul" else keep / factor)
        agrees = undone and abs(undone - 1) < 1e-2 * (1 - keep) + 1e-6
        if agrees and (not is_idle or float_value(scaling.inputs[side]) is not None):
            return _checked(_Dropout(op, scaling.inputs[1 - side], is_idle))
    # The division by one may have been removed already.
    return _checked(_Dropout(op, scaled, True)) if is_idle else None


def _checked(found: _Dropout) -> _Dropout | None:
    """A mask that is larger than its input makes samples, and is no dropout."""
    before, after = found.source.shape, found.op.output().shape
    return found if before.is_compatible_with(after) else None


def _scalar(tensor: Tensor) -> float | None:
    value = float_value(tensor, lambda _: _ANY_RATE)
    return None if value is None or np.size(value) != 1 else float(np.ravel(value)[0])


def _is_constant(tensor: Tensor, number: float) -> bool:
    value = float_value(tensor)
    return value is not None and value.size == 1 and bool(value == number)


def _is_noise(tensor: Tensor) -> bool:
    """Whether `tensor` is drawn uniformly from 0 to 1."""
    op = tensor.op
    if op.type in _ADDS and _is_constant(op.inputs[1], 0):
        op = op.inputs[0].op
    if op.type == "Mul" and _is_constant(op.inputs[1], 1):
        op = op.inputs[0].op
    return op.type in _UNIFORM
