"""Symbolic dimensions: canonical integer polynomials whose floor divisions are opaque factors."""

from __future__ import annotations

import ast
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, SupportsIndex, TypeAlias

from tensorgraph.errors import ShapeError

Size: TypeAlias = "int | SymbolicDim"
Dim: TypeAlias = "int | SymbolicDim | None"

# A factor is its own canonical text, so factors sort and hash as strings do.
_Monomial: TypeAlias = tuple[str, ...]
_Terms: TypeAlias = dict[_Monomial, int]

_UNNAMED = "?"
_SIGNED = "?~"
# Past these, an expression is of no use to a reader, and repeated squaring would exhaust memory.
_MAX_TERMS = 32
_MAX_FACTORS = 16
_MAX_TEXT_LENGTH = 400
_MAX_COEFFICIENT = 2**63

_symbol_ids = itertools.count()


class _Quotient(str):
    """A floor division that does not come out even."""

    numerator: Size
    denominator: Size

    def __new__(cls, numerator: Size, denominator: Size) -> _Quotient:
        self = super().__new__(cls, f"{_bracketed(numerator)} // {_bracketed(denominator)}")
        self.numerator, self.denominator = numerator, denominator
        return self

    def __getnewargs__(self) -> Any:
        return self.numerator, self.denominator


class SymbolicDim:
    """A size that is known only as an expression, such as `batch` or `(height + 1) // 2`.

    It takes `+`, `-`, `*`, `//` and `%`. Two that are equal stand for the same number; two that
    are not may still do so.
    """

    __slots__ = ("_is_named", "_terms")

    def __init__(self, terms: _Terms, is_named: bool | None = None) -> None:
        self._terms = terms
        self._is_named = is_named

    @property
    def symbols(self) -> frozenset[str]:
        """The names that the expression depends on."""
        return frozenset(self._symbols())

    def _symbols(self) -> Iterator[str]:
        for factor in itertools.chain.from_iterable(self._terms):
            if isinstance(factor, _Quotient):
                for part in (factor.numerator, factor.denominator):
                    if isinstance(part, SymbolicDim):
                        yield from part._symbols()
            else:
                yield factor

    def substitute(self, sizes: Mapping[str, Size]) -> Size:
        """The expression with the given names replaced; an int once none is left.

        Raises `ShapeError` if that divides by zero.
        """

        def value(factor: str) -> Size:
            if isinstance(factor, _Quotient):
                if (divisor := substitute(factor.denominator, sizes)) == 0:
                    raise ShapeError(
                        f"Cannot tell the size {self}: with these sizes, {factor.denominator} is 0."
                    )
                return substitute(factor.numerator, sizes) // divisor
            return sizes.get(factor, SymbolicDim({(factor,): 1}))

        total: Size = 0
        for monomial, coefficient in self._terms.items():
            term: Size = coefficient
            for factor in monomial:
                term = term * value(factor)
            total = total + term
        return total

    def _mentions(self, mark: str) -> bool:
        return any(mark in factor for monomial in self._terms for factor in monomial)

    def __add__(self, other: Size) -> Size:
        return _combine(_add, self, other)

    __radd__ = __add__

    def __mul__(self, other: Size) -> Size:
        return _combine(_multiply, self, other)

    __rmul__ = __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return _combine(_subtract, self, other)

    def __rsub__(self, other: Size) -> Size:
        return _combine(_subtract, other, self)

    def __floordiv__(self, other: Size) -> Size:
        if type(other) is int and other == 1:
            return self
        return _combine(_floor_divide, self, other)

    def __rfloordiv__(self, other: Size) -> Size:
        return _combine(_floor_divide, other, self)

    def __mod__(self, other: Size) -> Size:
        return self - self // other * other

    def __rmod__(self, other: Size) -> Size:
        return other - other // self * self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SymbolicDim) and self._terms == other._terms

    def __hash__(self) -> int:
        return hash(frozenset(self._terms.items()))

    def __repr__(self) -> str:
        text = ""
        # Positive terms go first, so that `8 - pad` does not read `-pad + 8`.
        for monomial in sorted(self._terms, key=lambda m: (self._terms[m] < 0, -len(m), m)):
            coefficient = self._terms[monomial]
            parts = [str(abs(coefficient))] if abs(coefficient) != 1 or not monomial else []
            alone = not parts and len(monomial) == 1 and (coefficient > 0 or text)
            parts += [f if alone or not isinstance(f, _Quotient) else f"({f})" for f in monomial]
            sign = "-" if coefficient < 0 else "+"
            text += (f" {sign} " if text else sign.strip("+")) + "*".join(parts)
        return text


def unnamed() -> SymbolicDim:
    """A new size of which nothing is known but that it equals itself."""
    return SymbolicDim({(f"{_UNNAMED}{next(_symbol_ids)}",): 1}, False)


def unknown_integer() -> SymbolicDim:
    """A new entry of a tensor's value, which unlike a size may be negative."""
    return SymbolicDim({(f"{_SIGNED}{next(_symbol_ids)}",): 1}, False)


def is_named(dim: Dim) -> bool:
    """Whether `dim` is an expression in the user's names alone."""
    if not isinstance(dim, SymbolicDim):
        return False
    if dim._is_named is None:
        dim._is_named = not dim._mentions(_UNNAMED)
    return dim._is_named


def is_signed(dim: Dim) -> bool:
    """Whether `dim` depends on an unknown integer, and so may be a -1 with a special meaning."""
    return isinstance(dim, SymbolicDim) and dim._mentions(_SIGNED)


def is_nonnegative(size: Size) -> bool:
    """Whether `size` is provably zero or more, whatever the sizes in it are."""
    if not isinstance(size, SymbolicDim):
        return size >= 0
    quotients = [f for monomial in size._terms for f in monomial if isinstance(f, _Quotient)]
    return (
        not is_signed(size)
        and min(size._terms.values()) > 0
        and all(is_nonnegative(q.numerator) and is_nonnegative(q.denominator) for q in quotients)
    )


def visible(dim: Dim) -> Dim:
    """`dim` as users see it: None unless it is a number or named."""
    if type(dim) is not SymbolicDim:
        return dim
    return dim if dim._is_named or (dim._is_named is None and is_named(dim)) else None


def substitute(size: Size, sizes: Mapping[str, Size]) -> Size:
    """`size` with the given names replaced."""
    return size.substitute(sizes) if isinstance(size, SymbolicDim) else size


def divide_exactly(numerator: Size, denominator: Size) -> Size | None:
    """The quotient if it is a polynomial, else None."""
    quotient = _exact_quotient(_terms_of(numerator), _terms_of(denominator))
    return None if quotient is None else _size_of(quotient)


_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}


def parse_dim(text: str) -> Dim:
    """Parse a dimension. Text that is not an arithmetic expression is taken as one name."""

    def read(node: ast.expr) -> Any:
        match node:
            case ast.Name(id=name):
                return SymbolicDim({(name,): 1})
            case ast.Constant(value=int(number)):
                return int(number)
            case ast.UnaryOp(op=ast.USub()):
                return -read(node.operand)
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return _OPERATORS[type(node.op)](read(node.left), read(node.right))
        raise ValueError(text)

    if not text or _UNNAMED in text:
        return None
    words = text.translate({ord(mark): " " for mark in "+-*/()"}).split()
    is_arithmetic = all(word.isidentifier() or word.isdecimal() for word in words)
    if is_arithmetic and not text.isidentifier() and len(text) <= _MAX_TEXT_LENGTH:
        try:
            size: Size = read(ast.parse(text, mode="eval").body)
            return size
        except (SyntaxError, ValueError, ZeroDivisionError, RecursionError, MemoryError):
            pass
    return SymbolicDim({(text,): 1})


def _bracketed(size: Size) -> str:
    text = str(size)
    return text if text.isidentifier() or text.isdecimal() else f"({text})"


def _terms_of(size: Size) -> _Terms:
    if isinstance(size, SymbolicDim):
        return size._terms
    return {(): operator.index(size)} if size else {}


def _size_of(terms: _Terms) -> Size:
    if not terms or (len(terms) == 1 and () in terms):
        return terms.get((), 0)
    if len(terms) > _MAX_TERMS or any(
        len(monomial) > _MAX_FACTORS
        or abs(coefficient) > _MAX_COEFFICIENT
        or sum(map(len, monomial)) > _MAX_TEXT_LENGTH
        for monomial, coefficient in terms.items()
    ):
        return unknown_integer()
    return SymbolicDim(terms)


def _combine(function: Callable[[_Terms, _Terms], _Terms], left: Size, right: Size) -> Size:
    for operand in (left, right):
        if not isinstance(operand, int | SymbolicDim) and (
            not isinstance(operand, SupportsIndex) or getattr(operand, "ndim", 0)
        ):
            return NotImplemented
    return _size_of(function(_terms_of(left), _terms_of(right)))


def _add(left: _Terms, right: _Terms) -> _Terms:
    total = dict(left)
    for monomial, coefficient in right.items():
        total[monomial] = total.get(monomial, 0) + coefficient
        if not total[monomial]:
            del total[monomial]
    return total


def _subtract(left: _Terms, right: _Terms) -> _Terms:
    return _add(left, {monomial: -coefficient for monomial, coefficient in right.items()})


def _multiply(left: _Terms, right: _Terms) -> _Terms:
    if len(right) == 1 and () in right:
        return {monomial: scale * right[()] for monomial, scale in left.items()}
    product: _Terms = {}
    for ours, scale in left.items():
        product = _add(product, {tuple(sorted(ours + m)): scale * c for m, c in right.items()})
    return product


def _exact_quotient(numerator: _Terms, denominator: _Terms) -> _Terms | None:
    """Long division, by the leading terms in graded order."""
    if not denominator:
        return None
    lead = max(denominator, key=lambda monomial: (len(monomial), monomial))
    quotient: _Terms = {}
    while numerator:
        top = max(numerator, key=lambda monomial: (len(monomial), monomial))
        factors = list(top)
        for factor in lead:
            if factor not in factors:
                return None
            factors.remove(factor)
        scale, remainder = divmod(numerator[top], denominator[lead])
        if remainder or len(quotient) > _MAX_TERMS:
            return None
        quotient[tuple(factors)] = scale
        numerator = _subtract(numerator, _multiply({tuple(factors): scale}, denominator))
    return quotient


def _floor_divide(numerator: _Terms, denominator: _Terms) -> _Terms:
    if not denominator:
        raise ShapeError("a dimension is divided by zero")
    exact = _exact_quotient(numerator, denominator)
    if exact is not None:
        return exact
    if set(denominator) != {()}:
        return {(_Quotient(_size_of(numerator), _size_of(denominator)),): 1}
    divisor = denominator[()]
    if divisor < 0:
        return _floor_divide(_subtract({}, numerator), {(): -divisor})
    whole = {m: c // divisor for m, c in numerator.items() if c // divisor}
    rest = {m: c % divisor for m, c in numerator.items() if c % divisor}
    offset = rest.pop((), 0)
    if not rest:
        return whole
    common = math.gcd(divisor, *rest.values())
    rest = {monomial: coefficient // common for monomial, coefficient in rest.items()}
    offset, divisor = offset // common, divisor // common
    match list(rest.items()):
        case [((_Quotient(denominator=int(inner)) as nested,), 1)]:
            # (a // b + k) // c is (a + k*b) // (b*c), so strided layers stay one division deep.
            widened = _terms_of(nested.numerator + offset * inner)
            return _add(whole, _floor_divide(widened, {(): inner * divisor}))
    return _add(whole, {(_Quotient(_size_of(_add(rest, _terms_of(offset))), divisor),): 1})
