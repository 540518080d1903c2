"""Ranges, and the masks and encodings that are made from positions."""

from __future__ import annotations

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import DTypeError, ShapeError
from tensorgraph.graph import Tensor, TensorInput, TensorLike
from tensorgraph.ops.arrays import sizes
from tensorgraph.ops.arrays.fills import scalar_of
from tensorgraph.ops.basics import cast, dtype_of
from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.partial_values import size_in
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dtypes import DTypeLike, as_dtype
from tensorgraph.values.shapes import Shape


def range(
    start: TensorInput,
    limit: TensorInput | None = None,
    delta: TensorInput = 1,
    dtype: DTypeLike | None = None,
    name: str = "range",
) -> Tensor:
    """The numbers from `start` up to but not including `limit`; given one, from 0 up to that.

    By default the dtype is the widest of the arguments', with floats wider than integers.
    """
    if limit is None:
        start, limit = 0, start
    bounds = {"start": start, "limit": limit, "delta": delta}
    with op_scope(name, "range", *bounds.values()) as scope:
        if dtype is None:
            found = [dtype_of(bound) for bound in bounds.values()]
            dtype = max(found, key=lambda kind: (kind.is_floating, kind.size))
        wanted = as_dtype(dtype)
        operands = [
            cast(bound, wanted)
            if isinstance(bound, TensorLike)
            else convert_to_tensor(bound, wanted, label)
            for label, bound in bounds.items()
        ]
        return build("Range", *operands, name=scope)


def sequence_mask(
    lengths: TensorInput,
    maxlen: TensorInput | None = None,
    dtype: DTypeLike = dtypes.bool_,
    name: str | None = None,
) -> Tensor:
    """For each length, a row that is true up to it. `maxlen` defaults to the longest."""
    with op_scope(name, "SequenceMask", lengths, maxlen):
        lengths = convert_to_tensor(lengths)
        if maxlen is None:
            maxlen = build("Maximum", build("Max", lengths, range(sizes.rank(lengths))), 0)
        positions = range(maxlen)
        ends = cast(build("ExpandDims", lengths, -1), positions.dtype)
        return cast(build("Less", positions, ends), dtype)


def one_hot(
    indices: TensorInput,
    depth: TensorInput,
    on_value: TensorInput | None = None,
    off_value: TensorInput | None = None,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    name: str | None = None,
) -> Tensor:
    """For each index, `depth` values along `axis`: `on_value` at the index, `off_value` elsewhere.

    They are 1 and 0 by default, and float32 unless `dtype` or one of them says otherwise. An index
    that is out of range is off everywhere.
    """
    with op_scope(name, "one_hot", indices, depth, on_value, off_value) as scope:
        given = [value for value in (on_value, off_value) if value is not None]
        wanted = as_dtype(dtype or dtype_of(*given, 1.0))
        if wanted is dtypes.string and len(given) < 2:
            raise DTypeError("A one-hot tensor of strings needs `on_value` and `off_value`.")
        on = scalar_of(1, wanted) if on_value is None else on_value
        off = scalar_of(0, wanted) if off_value is None else off_value
        on = convert_to_tensor(on, wanted, "on_value")
        off = convert_to_tensor(off, wanted, "off_value")
        indices = convert_to_tensor(indices, name="indices")
        return build("OneHot", indices, depth, on, off, axis=axis, name=scope)


@shape_rule("OneHot")
def _one_hot(node: Node) -> Shape:
    shape, depth = node.inputs[0].shape, size_in(node.inputs[1], "the depth")
    for value in node.inputs[2:]:
        value.with_rank(0)
    if node.attrs["axis"] < -1:
        raise ShapeError(f"the axis must be -1 or count from the front, not {node.attrs['axis']}")
    if shape is None:
        return None
    axis = shapes.normalize_axis(node.attrs["axis"], len(shape) + 1)
    return (*shape[:axis], depth, *shape[axis:])


op_traits("OneHot", expands=True)
no_gradient("OneHot")
