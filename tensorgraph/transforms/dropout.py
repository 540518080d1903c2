"""Removing dropout, in each of the forms that TensorFlow and Keras have built it in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.lookup import Names
from tensorgraph.rewrite.constants import float_value
from tensorgraph.rewrite.pass_manager import Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.rewrite.rewriter import Rewriter, producer
from tensorgraph.transforms.subgraph import Inputs, simplify

_UNIFORM = frozenset({"RandomUniform", "StatelessRandomUniform", "StatelessRandomUniformV2"})
_ADDS = ("Add", "AddV2")
# Stands for a rate that is fed, to test that the mask and the scale agree.
_ANY_RATE = np.float32(0.3125)


class _Dropout(NamedTuple):
    op: Operation
    source: Tensor
    is_idle: bool


@transform
def remove_dropout(
    graph: Subject, outputs: Names | None = None, inputs: Inputs = (), *, report: Report = None
) -> Subject:
    """Replace each dropout by its input, whatever its rate. A fed rate's placeholder stays."""
    return simplify(graph, outputs, inputs, report, drop_all_dropout)


def drop_all_dropout(rewriter: Rewriter) -> None:
    _remove(rewriter, list(find_dropouts(rewriter.ops)))


def drop_idle_dropout(rewriter: Rewriter) -> None:
    """Only where the rate is a constant zero, so that no result changes."""
    _remove(rewriter, [found for found in find_dropouts(rewriter.ops) if found.is_idle])


def _remove(rewriter: Rewriter, dropouts: list[_Dropout]) -> None:
    for op, source, is_idle in dropouts:
        rewriter.replace(op, source, keep_effects=False)
        rewriter.manager.keeps_results &= is_idle
    rewriter.count("Dropouts removed", len(dropouts))


def find_dropouts(ops: Iterable[Operation]) -> Iterator[_Dropout]:
    """Each `x / keep * mask` and `where(mask, x / keep, 0)` whose mask is true that often."""
    for op in ops:
        found = None
        if producer(op.output(), "Mul"):
            found = _match(op, *op.inputs) or _match(op, *op.inputs[::-1])
        elif producer(op.output(), "Select", "SelectV2") and _is_constant(op.inputs[2], 0):
            found = _match(op, op.inputs[1], op.inputs[0])
        if found:
            yield found


def _match(op: Operation, scaled: Tensor, mask: Tensor) -> _Dropout | None:
    mask = cast.inputs[0] if (cast := producer(mask, "Cast")) else mask
    test = mask.op
    if producer(mask, "Floor") and (shifted := producer(test.inputs[0], *_ADDS)):
        level, noise = sorted(shifted.inputs, key=_is_noise)
    elif producer(mask, "GreaterEqual", "Less"):
        noise, level = test.inputs
    else:
        return None
    amount = _scalar(level)
    if not _is_noise(noise) or amount is None:
        return None
    keep = 1 - amount if test.type == "GreaterEqual" else amount
    is_idle = keep == 1 and float_value(level) is not None
    scaling = scaled.op
    sides = (
        (1, 0) if producer(scaled, "Mul") else (1,) if producer(scaled, "RealDiv", "Div") else ()
    )
    for side in sides:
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
    for op_types, neutral in (_ADDS, 0), (["Mul"], 1):
        if (op := producer(tensor, *op_types)) and _is_constant(op.inputs[1], neutral):
            tensor = op.inputs[0]
    return tensor.op.type in _UNIFORM
