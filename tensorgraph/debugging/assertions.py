"""Operations that fail a run unless a condition holds. What is known to fail raises at once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from tensorgraph.builder import build, build_op, convert_alike, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import DTypeError, ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import dtype_of, no_op
from tensorgraph.ops.debugging import assert_relation, check_numerics
from tensorgraph.ops.math.elementwise import named
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike, as_dtype


class _OfTwo(Protocol):
    def __call__(
        self,
        x: TensorInput,
        y: TensorInput,
        data: Sequence[TensorInput] | None = None,
        summarize: int | None = None,
        message: str | None = None,
        name: str | None = None,
    ) -> Operation: ...


class _OfOne(Protocol):
    def __call__(
        self,
        x: TensorInput,
        data: Sequence[TensorInput] | None = None,
        summarize: int | None = None,
        message: str | None = None,
        name: str | None = None,
    ) -> Operation: ...


def _of_two(public_name: str, relation: str) -> _OfTwo:
    def function(
        x: TensorInput,
        y: TensorInput,
        data: Sequence[TensorInput] | None = None,
        summarize: int | None = None,
        message: str | None = None,
        name: str | None = None,
    ) -> Operation:
        return assert_relation(x, relation, y, data, summarize, message, name or public_name)

    return named(function, public_name, f"`assert_equal`, for `x {relation} y`.", __name__)


def _of_one(public_name: str, relation: str) -> _OfOne:
    def function(
        x: TensorInput,
        data: Sequence[TensorInput] | None = None,
        summarize: int | None = None,
        message: str | None = None,
        name: str | None = None,
    ) -> Operation:
        return assert_relation(x, relation, 0, data, summarize, message, name or public_name)

    return named(function, public_name, f"`assert_equal`, for `x {relation} 0`.", __name__)


assert_none_equal = _of_two("assert_none_equal", "!=")
assert_less = _of_two("assert_less", "<")
assert_less_equal = _of_two("assert_less_equal", "<=")
assert_greater = _of_two("assert_greater", ">")
assert_greater_equal = _of_two("assert_greater_equal", ">=")
assert_negative = _of_one("assert_negative", "<")
assert_non_positive = _of_one("assert_non_positive", "<=")
assert_positive = _of_one("assert_positive", ">")
assert_non_negative = _of_one("assert_non_negative", ">=")


def Assert(
    condition: TensorInput,
    data: Sequence[TensorInput],
    summarize: int | None = None,
    name: str | None = None,
) -> Operation:
    """An operation that fails unless the scalar `condition` is true, and then shows `data`."""
    return build_op("Assert", condition, data, summarize=summarize, name=name)


def assert_near(
    x: TensorInput,
    y: TensorInput,
    rtol: TensorInput | None = None,
    atol: TensorInput | None = None,
    data: Sequence[TensorInput] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """`assert_equal`, within `atol + rtol * abs(y)`. Both are ten rounding errors by default."""
    with op_scope(name, "assert_near", x, y, rtol, atol) as scope:
        x, y = convert_alike(x, y)
        distance = math.abs(x - y)
        default = 10 * float(np.finfo(distance.dtype.numpy).eps)
        limit = math.abs(y) * (default if rtol is None else rtol) + (
            default if atol is None else atol
        )
        data = ["Expected x near y.", "x = ", x, "y = ", y] if data is None else data
        return assert_relation(distance, "<=", limit, data, summarize, message, scope)


def assert_rank(
    x: TensorInput,
    rank: TensorInput,
    data: Sequence[TensorInput] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """An operation that fails unless `x` has this rank."""
    return _assert_rank(x, "Equal", [rank], data, summarize, message, name or "assert_rank")


def assert_rank_at_least(
    x: TensorInput,
    rank: TensorInput,
    data: Sequence[TensorInput] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """An operation that fails unless `x` has this rank or a higher one."""
    name = name or "assert_rank_at_least"
    return _assert_rank(x, "GreaterEqual", [rank], data, summarize, message, name)


def assert_rank_in(
    x: TensorInput,
    ranks: Iterable[TensorInput],
    data: Sequence[TensorInput] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """An operation that fails unless `x` has one of these ranks."""
    return _assert_rank(x, "Equal", [*ranks], data, summarize, message, name or "assert_rank_in")


def _assert_rank(
    x: TensorInput,
    comparison: str,
    ranks: list[TensorInput],
    data: Sequence[TensorInput] | None,
    summarize: int | None,
    message: str | None,
    name: str,
) -> Operation:
    with op_scope(name, name, x, ranks):
        x, wanted = convert_to_tensor(x), convert_to_tensor(ranks, dtypes.int32)
        fits = build(comparison, arrays.rank(x), wanted)
        least = "" if comparison == "Equal" else "at least "
        text = f"{message or ''} {x.name!r} must have a rank of {least}".lstrip()
        if fits.fact.constant is not None and not fits.fact.constant.any():
            raise ShapeError(f"{text}{' or '.join(map(str, ranks))}, but has the shape {x.shape}.")
        data = [wanted, "but has the shape", arrays.shape(x)] if data is None else data
        return Assert(math.reduce_any(fits), [text, *data], summarize)


def assert_scalar(
    tensor: TensorInput, name: str | None = None, message: str | None = None
) -> Tensor:
    """The tensor, which must be known to be a scalar."""
    tensor = convert_to_tensor(tensor, name=name)
    if tensor.shape.rank != 0:
        raise ShapeError(f"{message or ''} Expected a scalar, but got {tensor!r}.".lstrip())
    return tensor


def assert_type(
    tensor: TensorInput, tf_type: DTypeLike, message: str | None = None, name: str | None = None
) -> Operation:
    """Raise at once unless `tensor` has this dtype. The operation does nothing."""
    if dtype_of(tensor) is not as_dtype(tf_type):
        raise DTypeError(f"{message or ''} Expected {tf_type}, but got {tensor!r}.".lstrip())
    with op_scope(name, "assert_type", tensor) as scope:
        return no_op(scope)


def assert_integer(
    x: TensorInput, message: str | None = None, name: str | None = None
) -> Operation:
    """`assert_type`, for any integer dtype."""
    dtype = dtype_of(x)
    return assert_type(x, dtype if dtype.is_integer else dtypes.int32, message, name)


def assert_all_finite(x: TensorInput, message: str, name: str | None = None) -> Tensor:
    """The same as `check_numerics`."""
    return check_numerics(x, message, name or "VerifyFinite")
