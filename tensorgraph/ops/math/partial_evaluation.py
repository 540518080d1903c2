"""Elementwise ops on the small values that shapes depend on.

Integers are exact or symbolic. An entry that would overflow is unknown, and so is an expression
that would for sizes of an ordinary magnitude. Floats are followed only through ops that every
kernel rounds alike.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from tensorgraph.errors import ShapeError
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dims import (
    Size,
    SymbolicDim,
    is_nonnegative,
    is_signed,
    unknown_integer,
    unnamed,
)
from tensorgraph.values.dtypes import DType
from tensorgraph.values.facts import MAX_VALUE_SIZE, Fact
from tensorgraph.values.shapes import Sizes

# Longer float vectors are weights, and longer unknown integer vectors are data.
_MAX_SHAPE_LENGTH = 8
_TYPICAL_SIZE = 64
_SIZE_TYPES = (dtypes.int32, dtypes.int64)
_EXACT_FLOATS = (dtypes.float32, dtypes.float64)


def _is_at_most(x: Size, y: Size) -> bool | None:
    if type(x) is int and type(y) is int:
        return x <= y
    if is_signed(x) or is_signed(y):
        return True if x == y else None
    return True if is_nonnegative(y - x) else False if is_nonnegative(x - y - 1) else None


def _negate(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def _is_equal(x: Size, y: Size) -> bool | None:
    if x == y:
        return True
    return False if False in (_is_at_most(x, y), _is_at_most(y, x)) else None


def _maximum(x: Size, y: Size) -> Size | None:
    if _is_at_most(x, y):
        return y
    if _is_at_most(y, x):
        return x
    return unnamed() if is_nonnegative(x) or is_nonnegative(y) else None


def _minimum(x: Size, y: Size) -> Size | None:
    if _is_at_most(x, y):
        return x
    if _is_at_most(y, x):
        return y
    return unnamed() if is_nonnegative(x) and is_nonnegative(y) else None


def _floor_divide(x: Size, y: Size) -> Size | None:
    # An expression in unknown integers may have wrapped around, which a division would show.
    return None if y == 0 or is_signed(x) or is_signed(y) else x // y


def _truncate_divide(x: Size, y: Size) -> Size | None:
    if isinstance(x, int) and isinstance(y, int) and y:
        return -(-x // y) if x * y < 0 else x // y
    return _floor_divide(x, y) if is_nonnegative(x) and is_nonnegative(y) else None


def _remainder(divide: Callable[[Size, Size], Size | None]) -> Callable[[Size, Size], Size | None]:
    def remainder(x: Size, y: Size) -> Size | None:
        quotient = divide(x, y)
        return None if quotient is None else x - quotient * y

    return remainder


def _power(x: Size, y: Size) -> Size | None:
    if not isinstance(y, int) or not 0 <= y < 64:
        return None
    result: Size = 1
    for _ in range(y):
        result = result * x
    return result


def _sign(x: Size) -> Size | None:
    return 1 if _is_at_most(1, x) else -1 if _is_at_most(x, -1) else 0 if x == 0 else None


# For each op, how to evaluate it on one integer entry of each input (None: unknown), and on arrays
# of floats or booleans.
_Evaluator = Callable[..., object] | None
_ROWS: dict[str, tuple[_Evaluator, _Evaluator]] = {
    "Add AddV2": (operator.add, np.add),
    "Sub": (operator.sub, np.subtract),
    "Mul": (operator.mul, np.multiply),
    "Div RealDiv": (_truncate_divide, np.divide),
    "TruncateDiv": (_truncate_divide, None),
    "FloorDiv": (_floor_divide, lambda x, y: np.floor(x / y)),
    "FloorMod": (_remainder(_floor_divide), np.mod),
    "Mod TruncateMod": (_remainder(_truncate_divide), np.fmod),
    "Pow": (_power, None),
    "Maximum": (_maximum, np.maximum),
    "Minimum": (_minimum, np.minimum),
    "Neg": (operator.neg, np.negative),
    "Abs": (lambda x: _maximum(x, -x), np.abs),
    "Sign": (_sign, np.sign),
    "Square": (lambda x: x * x, np.square),
    "Sqrt": (None, np.sqrt),
    "Floor": (None, np.floor),
    "Ceil": (None, np.ceil),
    "Round Rint": (lambda x: x, np.rint),
    "Equal": (_is_equal, np.equal),
    "NotEqual": (lambda x, y: _negate(_is_equal(x, y)), np.not_equal),
    "LessEqual": (_is_at_most, np.less_equal),
    "GreaterEqual": (lambda x, y: _is_at_most(y, x), np.greater_equal),
    "Less": (lambda x, y: _negate(_is_at_most(y, x)), np.less),
    "Greater": (lambda x, y: _negate(_is_at_most(x, y)), np.greater),
    "LogicalAnd": (None, np.logical_and),
    "LogicalOr": (None, np.logical_or),
    "LogicalNot": (None, np.logical_not),
}
_EVALUATORS = {op_type: row for op_types, row in _ROWS.items() for op_type in op_types.split()}


def is_small(shape: Sizes | None, limit: int = MAX_VALUE_SIZE) -> bool:
    """Whether a tensor of this shape is known to have no more than `limit` entries."""
    if shape is None:
        return False
    count = 1
    for size in shape:
        if type(size) is not int:
            return False
        count *= size
    return count <= limit


def operand(fact: Fact) -> Array | None:
    """The value to compute with: an array of ints and symbols, of booleans or of normal floats."""
    if fact.dtype.is_integer:
        is_wanted = is_small(fact.shape, _MAX_SHAPE_LENGTH) or fact.value is not None
        return fact.entries() if is_wanted else None
    if fact.dtype is dtypes.bool_:
        return fact.constant
    if fact.dtype in _EXACT_FLOATS and is_small(fact.shape, _MAX_SHAPE_LENGTH):
        value = fact.constant
        return value if value is not None and _is_normal(value) else None
    return None


def _is_normal(floats: Array) -> bool:
    """Kernels differ on NaN, and may take a subnormal number for zero."""
    tiny = float(np.finfo(floats.dtype).tiny)
    return all(number == 0 or abs(number) >= tiny for number in floats.ravel().tolist())


def fold(op_type: str, inputs: Sequence[Fact], dtype: DType, shape: Sizes | None) -> Fact:
    """The result of an elementwise op, with its value where that is known."""
    is_integer = inputs[0].dtype.is_integer
    if not is_small(shape, MAX_VALUE_SIZE if is_integer else _MAX_SHAPE_LENGTH):
        return Fact(dtype, shape)
    evaluate = _EVALUATORS.get(op_type, (None, None))[0 if is_integer else 1]
    if evaluate is None:
        return Fact(dtype, shape)
    values = []
    for fact in inputs:
        value = operand(fact) if fact.dtype is inputs[0].dtype else None
        if value is None:
            return Fact(dtype, shape)
        values.append(value)
    if is_integer and shape == ():
        return integer_fact(dtype, evaluate(*[value.item() for value in values]))
    if is_integer:
        return integer_fact(dtype, np.frompyfunc(evaluate, len(values), 1)(*values))
    with np.errstate(all="ignore"):
        return Fact.of_value(dtype, evaluate(*values))


def integer_fact(dtype: DType, entries: object) -> Fact:
    """The fact of exact results, of which some may be None or may not fit `dtype`."""
    entries = np.asarray(entries, object)
    if not (dtype.is_integer or dtype.is_bool):
        return Fact(dtype, entries.shape)
    flat = entries.ravel().tolist()
    fitting = [entry is not None and _fits(entry, dtype) for entry in flat]
    if not all(fitting):
        if dtype.is_bool or not any(fitting):
            return Fact(dtype, entries.shape)
        flat = [entry if fits else unknown_integer() for entry, fits in zip(flat, fitting)]
        entries = np.array(flat, object).reshape(entries.shape)
    is_symbolic = SymbolicDim in map(type, flat)
    return Fact(dtype, entries.shape, entries if is_symbolic else entries.astype(dtype.numpy))


@cache
def _bounds(dtype: DType) -> range:
    return range(2) if dtype.is_bool else range(int(dtype.min), int(dtype.max) + 1)


def _fits(entry: Size, dtype: DType) -> bool:
    if not isinstance(entry, SymbolicDim):
        return int(entry) in _bounds(dtype)
    if dtype not in _SIZE_TYPES:
        return False
    if is_signed(entry):
        # It may wrap around whatever its form, so it is neither divided nor compared.
        return True
    try:
        return entry.substitute(dict.fromkeys(entry.symbols, _TYPICAL_SIZE)) in _bounds(dtype)
    except ShapeError:
        return False
