"""What the targets' rules share to build their replacements."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from tensorgraph.builder import build
from tensorgraph.builder.op_builder import create_op
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.registry import catalog
from tensorgraph.rewrite.constants import known_value
from tensorgraph.transforms.channels_last.variants import is_channels_first
from tensorgraph.values.shapes import Shape

Sizes = Sequence[int | None]


def sizes(tensor: Tensor) -> list[int | None]:
    """The size of each axis. Empty also if the rank is unknown."""
    return [] if tensor.shape.rank is None else tensor.shape.as_list()


def product(factors: Iterable[int | None]) -> int | None:
    """None if a factor is unknown."""
    listed = list(factors)
    return None if None in listed else math.prod(size or 0 for size in listed)


def integers(tensor: Tensor) -> list[int] | None:
    """The values of an integer constant, flattened."""
    value = known_value(tensor)
    return None if value is None else [int(item) for item in value.flat]


def can_reshape(*shapes: Sizes) -> bool:
    """Whether a constant can state each of these shapes, with one -1 at most."""
    return all(shape.count(None) <= 1 and 0 not in shape for shape in shapes)


def reshape(x: TensorInput, shape: Sizes) -> Tensor:
    """To a shape that `can_reshape` takes."""
    return build("Reshape", x, np.array([-1 if size is None else size for size in shape], "int32"))


def broadcast(x: Tensor, want: Shape) -> Tensor | None:
    """With `Tile`, where the sizes that differ are known."""
    have = x.fact.shape
    if have is None or want is None:
        return None
    added = len(want) - len(have)
    pairs = list(zip((1,) * added + have, want))
    if not all(a == b or (a == 1 and isinstance(b, int)) for a, b in pairs):
        return None
    for _ in range(added):
        x = build("ExpandDims", x, 0)
    multiples = [1 if a == b else b for a, b in pairs]
    return x if set(multiples) <= {1} else build("Tile", x, multiples)


def slice_axis(x: Tensor, axis: int, start: int, length: int) -> Tensor:
    """Of a tensor whose rank is known."""
    begin, extent = [0] * len(sizes(x)), [-1] * len(sizes(x))
    begin[axis], extent[axis] = start, length
    return build("Slice", x, begin, extent)


def take(x: Tensor, axis: int, indices: Iterable[int]) -> Tensor:
    """A gather, as a concatenation of one slice for each run of consecutive indices."""
    listed = np.fromiter(indices, int)
    runs = np.split(listed, np.flatnonzero(np.diff(listed) != 1) + 1)
    parts = [slice_axis(x, axis, int(run[0]), len(run)) for run in runs]
    return build("ConcatV2", parts, axis) if len(parts) > 1 else parts[0]


def rebuild(op: Operation, op_type: str, *inputs: object, **changes: object) -> Tensor:
    """An op of `op_type`, with those attrs of `op` that it has too, but for the dtypes."""
    specs = catalog.get_schema(op_type).attrs
    values = op.resolved.values
    kept = {k: values[k] for k, spec in specs.items() if k in values and spec.kind != "type"}
    return create_op(op_type, inputs, kept | changes).output()


def is_channels_last(op: Operation) -> bool:
    """Also true of an op with no `data_format`."""
    return not is_channels_first(op)


def group_count(convolution: Operation) -> int:
    """1 also if it is unknown."""
    x, kernel = map(sizes, convolution.inputs[:2])
    channels = x[-1 if is_channels_last(convolution) else 1] if x else None
    return channels // kernel[-2] if channels and kernel and kernel[-2] else 1
