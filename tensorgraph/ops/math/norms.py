"""Norms and clipping."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import overload

import numpy as np

from tensorgraph.builder import build, convert_alike, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.ops.arrays.reshapes import with_axes_last
from tensorgraph.ops.basics import cast
from tensorgraph.ops.math.binary import add_n, maximum, minimum, truediv
from tensorgraph.ops.math.gradient_helpers import conjugate, masked
from tensorgraph.ops.math.reductions import reduce_max, reduce_sum
from tensorgraph.ops.math.unary import abs, sqrt
from tensorgraph.ops.rules.cotangents import shape_of
from tensorgraph.ops.rules.gradients import Gradient, Gradients, IndexedSlices, gradient_rule
from tensorgraph.ops.rules.shape_tables import like_first_input
from tensorgraph.registry.rules import shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import shapes


def norm(
    tensor: TensorInput,
    ord: float | str = "euclidean",
    axis: int | Sequence[int] | None = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The norm of all entries, of the vectors along one axis, or of the matrices along a pair.

    For vectors, `ord` is "euclidean" or any positive power, infinity included. For matrices it is
    "euclidean" or "fro" for the entries, or 1, 2 or infinity for the induced norm.
    """
    axes = None if axis is None else np.ravel(axis).tolist()
    if axes is not None and not (len(axes) == len(set(axes)) in (1, 2) and type(axes[0]) is int):
        raise GraphError(f"`axis` must be None, one axis or two different ones, but is {axis!r}.")
    pair = axes if axes is not None and len(axes) == 2 else None
    if pair and ord not in ("euclidean", "fro", 1, 2, math.inf):
        raise GraphError(f"A matrix norm's `ord` is 'euclidean', 'fro', 1, 2 or inf, not {ord!r}.")
    if not pair and ord != "euclidean" and (isinstance(ord, str) or ord <= 0):
        raise GraphError(f"A vector norm's `ord` is 'euclidean' or above 0, not {ord!r}.")
    with op_scope(name, "norm", tensor):
        x = convert_to_tensor(tensor)
        if pair and ord == 2:
            return _spectral_norm(x, pair, keepdims)
        if isinstance(ord, str) or ord == 2:
            return _root(reduce_sum(x * conjugate(x), axes, keepdims))
        x = abs(x)
        if pair:
            return reduce_max(reduce_sum(x, pair[0 if ord == 1 else 1], True), pair, keepdims)
        if ord == math.inf:
            return reduce_max(x, axes, keepdims)
        if ord == 1:
            return reduce_sum(x, axes, keepdims)
        return reduce_sum(x**ord, axes, keepdims) ** (1 / ord)


def _root(squares: Tensor) -> Tensor:
    """The square root, whose gradient at 0 is 0, and not NaN."""
    is_zero = build("Equal", squares, 0)
    return build("SelectV2", is_zero, 0, sqrt(build("SelectV2", is_zero, 1, squares)))


def _spectral_norm(x: Tensor, pair: list[int], keepdims: bool | None) -> Tensor:
    values = build("Svd", with_axes_last(x, pair), compute_uv=False)
    result = cast(reduce_max(abs(values), -1), x.dtype)
    return build("Reshape", result, shape_of(reduce_sum(x, pair, True))) if keepdims else result


def global_norm(t_list: Iterable[TensorInput | None], name: str | None = None) -> Tensor:
    """The Euclidean norm of all entries of all the tensors. Any that are None are left out."""
    tensors = [item for item in _listed(t_list) if item is not None]
    with op_scope(name, "global_norm", tensors):
        halves = [build("L2Loss", _values(item)) for item in tensors]
        return sqrt(add_n(halves or [0.0]) * 2, name="global_norm")


def _listed(t_list: Iterable[TensorInput | None]) -> list[TensorInput | None]:
    if isinstance(t_list, TensorLike | str) or not isinstance(t_list, Iterable):
        raise DTypeError(f"Expected a list of tensors, but got {t_list!r}.")
    return list(t_list)


def _values(t: TensorInput) -> Tensor:
    return t.values if isinstance(t, IndexedSlices) else convert_to_tensor(t)


def _with_values(t: TensorInput, values: Tensor) -> Tensor | IndexedSlices:
    """New values for a tensor, or for the rows of a sparse gradient."""
    if isinstance(t, IndexedSlices):
        return IndexedSlices(values, t.indices, t.dense_shape)
    return values


def _check_shape_kept(result: Tensor, x: Tensor) -> None:
    if not shapes.compatible(result.fact.shape, x.fact.shape):
        raise ShapeError(f"The limits for clipping {x!r} would stretch it to {result.shape}.")


@overload
def clip_by_value(  # type: ignore[overload-overlap]
    t: IndexedSlices,
    clip_value_min: TensorInput,
    clip_value_max: TensorInput,
    name: str | None = None,
) -> IndexedSlices: ...
@overload
def clip_by_value(
    t: TensorInput,
    clip_value_min: TensorInput,
    clip_value_max: TensorInput,
    name: str | None = None,
) -> Tensor: ...
def clip_by_value(
    t: TensorInput,
    clip_value_min: TensorInput,
    clip_value_max: TensorInput,
    name: str | None = None,
) -> Tensor | IndexedSlices:
    """`t` with each entry kept within the limits. A sparse gradient stays sparse."""
    with op_scope(name, "clip_by_value", t, clip_value_min, clip_value_max) as scope:
        x = _values(t)
        result = maximum(minimum(x, clip_value_max), clip_value_min, name=scope)
        _check_shape_kept(result, x)
        return _with_values(t, result)


@overload
def clip_by_norm(  # type: ignore[overload-overlap]
    t: IndexedSlices,
    clip_norm: TensorInput,
    axes: TensorInput | None = None,
    name: str | None = None,
) -> IndexedSlices: ...
@overload
def clip_by_norm(
    t: TensorInput, clip_norm: TensorInput, axes: TensorInput | None = None, name: str | None = None
) -> Tensor: ...
def clip_by_norm(
    t: TensorInput, clip_norm: TensorInput, axes: TensorInput | None = None, name: str | None = None
) -> Tensor | IndexedSlices:
    """`t` scaled down to a Euclidean norm of at most `clip_norm`, over `axes` or over all of it."""
    with op_scope(name, "clip_by_norm", t, clip_norm) as scope:
        x = _values(t)
        limit = maximum(convert_to_tensor(clip_norm, x.dtype), 0)
        squares = reduce_sum(x * x, axes, keepdims=axes is not None)
        # The square root must not see a zero, or its gradient would be NaN.
        is_positive = squares > 0
        length = build(
            "SelectV2", is_positive, sqrt(build("SelectV2", is_positive, squares, 1)), squares
        )
        result = truediv(x * limit, maximum(length, limit), name=scope)
        _check_shape_kept(result, x)
        return _with_values(t, result)


def clip_by_global_norm(
    t_list: Iterable[TensorInput | None],
    clip_norm: TensorInput,
    use_norm: TensorInput | None = None,
    name: str | None = None,
) -> tuple[list[Gradient], Tensor]:
    """The tensors, all scaled alike to a `global_norm` of at most `clip_norm`; and the norm before.

    None stays None, and a sparse gradient stays sparse. A norm that is not finite makes all NaN.
    `use_norm` is the norm, if it is already computed.
    """
    tensors = _listed(t_list)
    with op_scope(name, "clip_by_global_norm", tensors, clip_norm, use_norm):
        length, limit = convert_alike(
            global_norm(tensors) if use_norm is None else use_norm, clip_norm
        )
        scale = limit * minimum(1 / length, 1 / limit) + (length - length)
        return [None if t is None else _with_values(t, _values(t) * scale) for t in tensors], length


op_traits("ClipByValue", elementwise=True)
shape_rule("ClipByValue")(like_first_input)


@gradient_rule("ClipByValue", broadcasts=True)
def _clip_gradient(op: Operation, gradient: Tensor) -> Gradients:
    x, low, high = op.inputs
    below, above = x < low, x > high
    return masked(~(below | above), gradient), masked(below, gradient), masked(above, gradient)
