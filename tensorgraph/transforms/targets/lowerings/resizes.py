"""A resize of static sizes is linear and separable, so it is one matrix product for each axis."""

from __future__ import annotations

import numpy as np

from tensorgraph.builder import build
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.rewrite.constants import known_value
from tensorgraph.rewrite.patterns import op, tensor
from tensorgraph.runtime.library import can_run
from tensorgraph.runtime.session import Session
from tensorgraph.transforms.targets.building import rebuild, reshape, sizes
from tensorgraph.transforms.targets.lowerings.registry import lowering
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array

# The values of `size`, `scale` and `translation` that leave an axis of one pixel as it is.
_NEUTRAL = (1, 1, 0)


@lowering(op("ResizeArea", "ResizeBicubic", "ScaleAndTranslate")(tensor("x"), ...))
def resize_as_products(x: Tensor, y: Tensor) -> Tensor | None:
    pairs = [value for value in map(known_value, y.op.inputs[1:]) if value is not None]
    is_static = len(pairs) == len(y.op.inputs) - 1 and sizes(x) and all(sizes(x)[1:])
    if not (is_static and x.dtype is dtypes.float32 and can_run()):
        return None
    for axis, swap in enumerate(([0, 3, 2, 1], [0, 1, 3, 2])):
        x = build("Transpose", x, swap)
        *rest, length = sizes(x)
        weights = _weights(y.op, length or 0, [pair[axis] for pair in pairs])
        found = build("MatMul", reshape(x, [None, length]), weights)
        x = build("Transpose", reshape(found, [*rest, weights.shape[1]]), swap)
    return x


def _weights(resize: Operation, length: int, arguments: list[np.generic]) -> Array:
    """What TensorFlow's own kernel makes of each unit vector, as the rows of a matrix."""
    units = np.eye(length, dtype="float32").reshape(length, length, 1, 1)
    pairs = [np.array([own, other], own.dtype) for own, other in zip(arguments, _NEUTRAL)]
    with Graph().as_default() as graph, Session(graph) as session:
        return np.reshape(session.run(rebuild(resize, resize.type, units, *pairs)), (length, -1))
