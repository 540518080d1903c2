"""Removing dropout, in each of the forms that TensorFlow and Keras have built it in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tensorgraph.builder import build
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.handles import source_of
from tensorgraph.graph.lookup import Names
from tensorgraph.rewrite import patterns
from tensorgraph.rewrite.constants import float_value
from tensorgraph.rewrite.pass_manager import Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.rewrite.rewriter import Rewriter, producer
from tensorgraph.transforms.subgraph import Inputs, simplify
from tensorgraph.values import dtypes

_op, _LEVEL = patterns.op, patterns.tensor("level")
_DRAWN = _op("RandomUniform", "StatelessRandomUniform", "StatelessRandomUniformV2")(
    patterns.tensor("shape"), ...
)
_STRETCHED = _DRAWN | _op.Mul(_DRAWN, 1)
_NOISE = _STRETCHED | _op.Add(_STRETCHED, 0)  # Uniform from 0 to 1.
_TEST = _op.Floor(_op.Add(_LEVEL, _NOISE)) | _op("GreaterEqual", "Less")(_NOISE, _LEVEL)
_MASK = _TEST | _op.Cast(_TEST)
# Stands for a rate that is fed, to test that the mask and the scale agree.
_ANY_RATE = np.float32(0.3125)
# By how much rounding alone can make them disagree.
_ROUNDING = {dtypes.float16: 2**-10, dtypes.bfloat16: 2**-7}


class _Dropout(NamedTuple):
    op: Operation
    source: Tensor
    is_idle: bool
    noise_shape: Tensor | None
    """The shape of the mask, unless it is known not to broadcast `source`."""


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
    for op, source, is_idle, shape in dropouts:
        result = source if shape is None else partial(_broadcast, source, shape)
        rewriter.replace(op, result, keep_effects=False)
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
    if not (found := _MASK.match(mask)) or (amount := _scalar(found["level"])) is None:
        return None
    level, shape = found["level"], found["shape"]
    is_rate = any(each.type == "GreaterEqual" for each in found.operations)
    keep = 1 - amount if is_rate else amount
    is_idle = amount == (0 if is_rate else 1) and float_value(level) is not None
    scaling = scaled.op
    sides = (
        (1, 0) if producer(scaled, "Mul") else (1,) if producer(scaled, "RealDiv", "Div") else ()
    )
    for side in sides:
        factor, source = _scalar(scaling.inputs[side]), scaling.inputs[1 - side]
        undone = factor and (factor * keep if scaling.type == "Mul" else keep / factor)
        if is_idle:
            agrees = undone == 1 and float_value(scaling.inputs[side]) is not None
        else:
            rounding = _ROUNDING.get(scaled.dtype, 1e-6)
            agrees = bool(undone and abs(undone - 1) < 1e-2 * (1 - keep) + rounding)
        if agrees:
            return _checked(_Dropout(op, source, is_idle, shape), level, scaling.inputs[side])
    # The division by one may have been removed already.
    return _checked(_Dropout(op, scaled, True, shape), level) if is_idle else None


def _checked(found: _Dropout, *numbers: Tensor) -> _Dropout | None:
    """A mask that is larger than its input makes samples, and is no dropout."""
    before, after = found.source, found.op.output()
    if before.fact.shape is not None and before.fact.shape == after.fact.shape:
        return found._replace(noise_shape=None)
    numbers += found.op.inputs[2:]
    if any(t.shape.rank for t in numbers) or not before.shape.is_compatible_with(after.shape):
        return None
    measure = None if found.noise_shape is None else producer(source_of(found.noise_shape), "Shape")
    scaled = [t for t in found.op.inputs if before in t.op.inputs and t.dtype is before.dtype]
    is_own = measure and source_of(measure.inputs[0]) in {source_of(before), *scaled}
    return found._replace(noise_shape=None) if is_own else found


def _broadcast(source: Tensor, noise_shape: Tensor) -> Tensor:
    own = build("Shape", source, out_type=noise_shape.dtype)
    result: Tensor = build("BroadcastTo", source, build("BroadcastArgs", own, noise_shape))
    return result


def _scalar(tensor: Tensor) -> float | None:
    value = float_value(tensor, lambda _: _ANY_RATE)
    return None if value is None or np.size(value) != 1 else float(np.ravel(value)[0])


def _is_constant(tensor: Tensor, number: float) -> bool:
    value = float_value(tensor)
    return value is not None and value.size == 1 and bool(value == number)
