"""Taking a block out of a tensor, and Python's subscripts."""

from __future__ import annotations

import builtins
import operator
import typing
from collections.abc import Sized
from typing import Any, TypeGuard

import numpy as np

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import DTypeError, ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.graph.hooks import hooks
from tensorgraph.ops.arrays import sizes
from tensorgraph.ops.arrays.gathers import boolean_mask
from tensorgraph.ops.arrays.strided_slices import MASKS
from tensorgraph.ops.basics import cast
from tensorgraph.ops.rules.backprop_kernels import build_like
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.ops.rules.partial_values import counts, propagate, vector
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes
from tensorgraph.values.dims import Dim, Size, SymbolicDim, is_signed, visible

_MASK_BITS = 32


def slice(
    input_: TensorInput, begin: TensorInput, size: TensorInput, name: str | None = None
) -> Tensor:
    """The block of shape `size` that starts at `begin`. A size of -1 reaches to the end."""
    return build("Slice", input_, begin, size, name=name)


@shape_rule("Slice")
def _slice(node: Node) -> Inferred:
    source, *bounds = node.inputs
    given = [counts(bounds[0], "the start of a slice"), vector(bounds[1])]
    ranks = {len(sizes) for sizes in (source.shape, *given) if sizes is not None}
    if len(ranks) > 1:
        raise ShapeError("`begin` and `size` must each have one entry for each dimension")
    if not ranks:
        return None
    rank = ranks.pop()
    begin, size = (known or vector(f.reshaped((rank,))) or () for known, f in zip(given, bounds))
    shape = tuple(map(_slice_length, source.with_rank(rank), begin, size))
    if not all(isinstance(part, int) for part in (*begin, *shape)):
        return shape
    key = tuple([builtins.slice(start, start + (n or 0)) for start, n in zip(begin, shape)])
    return propagate(node, shape, operator.itemgetter(key), source)


def _slice_length(whole: Size, start: Size, length: Size) -> Dim:
    if is_signed(length) and length != whole:
        return None
    result = whole - start if length == -1 else length
    if any(isinstance(part, int) and part < 0 for part in (result, whole - start - result)):
        raise ShapeError(
            f"a slice of size {visible(length)} from {visible(start)} does not fit in "
            f"{visible(whole)}"
        )
    return result


@gradient_rule("Slice")
def _slice_gradient(op: Operation, gradient: Tensor) -> Gradients:
    source, before = op.inputs[:2]
    whole, taken = (sizes.shape(t, out_type=before.dtype) for t in (source, op.outputs[0]))
    paddings = build("Pack", [before, whole - taken - before], axis=1)
    # A size such as `n - 1` cancels in inference, but for an empty source it is the special -1.
    is_static = source.shape.is_fully_defined()
    return build("Pad", gradient, sizes.folded(paddings) if is_static else paddings)


def strided_slice(
    input_: TensorInput,
    begin: TensorInput,
    end: TensorInput,
    strides: TensorInput | None = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    *,
    name: str | None = None,
) -> Tensor:
    """`input_[begin[0]:end[0]:strides[0], ...]`, which is usually easier to write as just that.

    Bit `i` of each mask changes the meaning of position `i`: to have no start, to have no stop, to
    be an ellipsis, to be a new axis, or to be the single index `begin[i]`.
    """
    masks: dict[str, Any] = dict(
        zip(MASKS, (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask))
    )
    with op_scope(name, "StridedSlice", input_, begin, end, strides) as scope:
        if strides is None:
            is_tensor = isinstance(begin, TensorLike)
            strides = (
                build("OnesLike", begin) if is_tensor else [1] * len(typing.cast("Sized", begin))
            )
        return build("StridedSlice", input_, begin, end, strides, name=scope, **masks)


@gradient_rule("StridedSlice")
def _strided_slice_gradient(op: Operation, gradient: Tensor) -> Gradients:
    source, *bounds = op.inputs
    shape = sizes.shape(source, out_type=bounds[0].dtype)
    return build_like(op, "StridedSliceGrad", shape, *bounds, gradient)


@gradient_rule("StridedSliceGrad")
def _strided_slice_grad_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return *[None] * 4, *build_like(op, "StridedSlice", gradient, *op.inputs[1:4])


@gradient_rule("TensorStridedSliceUpdate", broadcasts=True)
def _strided_slice_update_gradient(op: Operation, gradient: Tensor) -> Gradients:
    bounds = op.inputs[1:4]
    (replaced,) = build_like(op, "StridedSlice", gradient, *bounds)
    (kept,) = build_like(op, op.type, gradient, *bounds, build("ZerosLike", replaced))
    return kept, None, None, None, replaced


def _subscript(tensor: TensorLike, key: object) -> Tensor:
    """`tensor[key]`. As in TensorFlow, a list that is not a mask means what a tuple does."""
    if _is_mask(key):
        return boolean_mask(tensor, key)
    items = list(key) if isinstance(key, tuple | list) else [key]
    if len(items) >= _MASK_BITS:
        raise ShapeError(f"A subscript can have {_MASK_BITS - 1} parts, not {len(items)}.")
    masks: dict[str, Any] = dict.fromkeys(MASKS, 0)
    with op_scope(None, "strided_slice", tensor) as scope:
        rows = []
        for place, item in enumerate(items):
            row, flags = _bounds(item)
            rows.append(row)
            masks.update({flag: masks[flag] | 1 << place for flag in flags})
        wide = any(_needs_int64(bound) for row in rows for bound in row)
        dtype = dtypes.int64 if wide else dtypes.int32
        rows = [[cast(n, dtype) if isinstance(n, Tensor) else n for n in row] for row in rows]
        begin, end, strides = (
            convert_to_tensor([row[part] for row in rows], dtype, "stack") for part in range(3)
        )
        return build("StridedSlice", tensor, begin, end, strides, name=scope, **masks)


def _is_mask(key: object) -> TypeGuard[TensorInput]:
    if isinstance(key, list) and key:
        return _is_mask(key[0])
    if isinstance(key, TensorLike):
        return key.dtype.is_bool
    return isinstance(key, bool | np.ndarray | np.bool_) and np.asarray(key).dtype == bool


def _bounds(item: object) -> tuple[list[int | Tensor], list[str]]:
    """The begin, end and stride of one part of a subscript, and the masks that it is in."""
    if item is Ellipsis or item is None:
        return [0, 0, 1], ["new_axis_mask" if item is None else "ellipsis_mask"]
    if isinstance(item, builtins.slice):
        parts = (item.start, item.stop, item.step)
        row = [blank if part is None else _index(part) for part, blank in zip(parts, (0, 0, 1))]
        return row, [mask for mask, part in zip(MASKS, parts[:2]) if part is None]
    index = _index(item)
    return [index, index + 1, 1], ["shrink_axis_mask"]


def _index(value: object) -> int | Tensor:
    if isinstance(value, SymbolicDim):
        raise DTypeError(f"{value} is not known until the graph runs. Use `tg.shape(x)[axis]`.")
    if isinstance(value, TensorLike):
        if value.dtype.is_integer and not value.shape.rank:
            return value.as_tensor()
    elif not _is_mask(value) and hasattr(value, "__index__") and not getattr(value, "ndim", 0):
        return operator.index(value)
    raise DTypeError(
        f"Cannot index with {value!r}. Use ints, scalar integer tensors, slices of these, `...` "
        "and `tg.newaxis`, or one boolean mask alone. For a list of indices, use `tg.gather`."
    )


def _needs_int64(bound: int | Tensor) -> bool:
    if isinstance(bound, Tensor):
        return bool(bound.dtype.max > dtypes.int32.max)
    return not -(2**31) <= bound < 2**31


op_traits("Slice", input_ranks={"begin size": 1})
hooks.binary["getitem"] = _subscript
