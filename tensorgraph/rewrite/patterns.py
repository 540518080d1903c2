"""Patterns: trees of ops, tensors and constants, which are matched by backtracking."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np

from tensorgraph.errors import DTypeError, GraphError, UnknownNameError, suggest
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.handles import source_of
from tensorgraph.graph.inference.engine import is_sound
from tensorgraph.registry import catalog
from tensorgraph.registry.traits import traits
from tensorgraph.rewrite.constants import known_value
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.attrs import Attr

Operand: TypeAlias = "Pattern | float | Sequence[float] | EllipsisType"
"""A pattern; numbers, for a constant of that value; or last, `...` for any further inputs."""

_ADDS = frozenset({"Add", "AddV2"})
# These pass their input on too, but a rewrite through one would change gradients.
_GRADIENT_BARRIERS = frozenset({"StopGradient", "PreventGradient"})


@dataclass(frozen=True, slots=True)
class Match:
    """Where a pattern was found. `match["x"]` is what was bound to that name."""

    root: Tensor
    bindings: Mapping[str, Any]
    """A tensor, or for a constant an array, by name."""
    operations: tuple[Operation, ...] = ()
    """Those that the `op` patterns matched, the root first."""

    def __getitem__(self, name: str) -> Any:
        if name not in self.bindings:
            raise UnknownNameError(f"The match has no {name!r}.{suggest(name, self.bindings)}")
        return self.bindings[name]


def is_identity(op: Operation) -> bool:
    """Whether patterns look through `op`. The read of a ref variable is no identity."""
    declared = traits(op.type)
    is_plain = declared.passes_input and declared.effect in (None, "none")
    return is_plain and op.type not in _GRADIENT_BARRIERS and not any(t.is_ref for t in op.inputs)


class Matcher:
    """One attempt at a match, which remembers the failure that came nearest to success."""

    def __init__(
        self,
        through: Callable[[Operation], bool] = is_identity,
        value_of: Callable[[Tensor], Array | None] = known_value,
    ) -> None:
        self._through, self.value_of = through, value_of
        self._nearest: tuple[int, Callable[[], str]] = -1, str

    def matches(self, pattern: Pattern, root: Tensor) -> Iterator[Match]:
        """Each way in which `root` itself fits the pattern."""
        return pattern._match(root, Match(root, {}), self)

    def source(self, tensor: Tensor) -> Tensor:
        """The tensor behind any identities."""
        return source_of(tensor, through=self._through)

    def fail(self, so_far: Match, reason: Callable[[], str]) -> None:
        progress = len(so_far.operations) + len(so_far.bindings)
        if progress > self._nearest[0]:
            self._nearest = progress, reason

    @property
    def reason(self) -> str:
        """Why the match failed, or "" if nothing did."""
        return self._nearest[1]()


class Pattern:
    """Describes a tensor. `a | b` matches either."""

    @property
    def op_types(self) -> frozenset[str] | None:
        """The types that the op of a matching tensor can have; None for any."""
        return None

    @property
    def names(self) -> frozenset[str]:
        """All that a match may bind."""
        return frozenset()

    def named(self, name: str) -> Pattern:
        """The same pattern, which also binds the tensor that it matches."""
        return _Refined(self, _checked_name(name))

    def where(self, test: Callable[[Tensor], object]) -> Pattern:
        """The same pattern, for only the tensors that pass a test."""
        return _Refined(self, test=test)

    def __or__(self, other: Operand) -> Pattern:
        return _Either(self, _as_pattern(other))

    def __ror__(self, other: Operand) -> Pattern:
        return _Either(_as_pattern(other), self)

    def __repr__(self) -> str:
        return "tensor()"

    def match(self, tensor: Tensor) -> Match | None:
        """The first way in which `tensor` fits the pattern, if any."""
        return next(Matcher().matches(self, tensor), None)

    def _match(self, tensor: Tensor, so_far: Match, matcher: Matcher) -> Iterator[Match]:
        yield so_far


def _checked_name(name: str) -> str:
    if not isinstance(name, str):
        raise DTypeError(
            f"A pattern's name is a string, not {name!r}. For a value, use `constant(value=...)`."
        )
    return name


def _bind(name: str | None, value: Tensor | Array, so_far: Match, matcher: Matcher) -> list[Match]:
    """A name that is used twice must stand for the same both times."""
    if name is None or name not in so_far.bindings:
        return [
            Match(so_far.root, {**so_far.bindings, name: value}, so_far.operations)
            if name
            else so_far
        ]
    earlier = so_far.bindings[name]
    if isinstance(value, Tensor) and isinstance(earlier, Tensor):
        if matcher.source(earlier) is matcher.source(value):
            return [so_far]
        matcher.fail(so_far, lambda: f"{name!r} would be both {earlier.name!r} and {value.name!r}")
    elif type(earlier) is type(value) and np.array_equal(earlier, value):
        return [so_far]
    else:
        matcher.fail(so_far, lambda: f"{name!r} would have two different values")
    return []


@dataclass(frozen=True, eq=False)
class _Refined(Pattern):
    inner: Pattern
    name: str | None = None
    test: Callable[[Tensor], object] | None = None

    def __repr__(self) -> str:
        if self.test is None and type(self.inner) is Pattern:
            return f"tensor({self.name!r})"
        return f"{self.inner!r}.where(...)" if self.test else f"{self.inner!r}.named({self.name!r})"

    @property
    def op_types(self) -> frozenset[str] | None:
        return self.inner.op_types

    @property
    def names(self) -> frozenset[str]:
        return self.inner.names.union(filter(None, [self.name]))

    def _match(self, tensor: Tensor, so_far: Match, matcher: Matcher) -> Iterator[Match]:
        for found in self.inner._match(tensor, so_far, matcher):
            # Behind an op pattern, `.op` is the op that it matched.
            own = tensor if self.op_types is None else _candidate(tensor, so_far, matcher, self)
            if self.test is None or self.test(own):
                yield from _bind(self.name, own, found, matcher)
            else:
                matcher.fail(found, lambda: f"{tensor!r} does not pass the pattern's test")


@dataclass(frozen=True, eq=False)
class _Either(Pattern):
    first: Pattern
    second: Pattern

    def __repr__(self) -> str:
        return f"({self.first!r} | {self.second!r})"

    @property
    def op_types(self) -> frozenset[str] | None:
        first, second = self.first.op_types, self.second.op_types
        return None if first is None or second is None else first | second

    @property
    def names(self) -> frozenset[str]:
        return self.first.names | self.second.names

    def _match(self, tensor: Tensor, so_far: Match, matcher: Matcher) -> Iterator[Match]:
        yield from self.first._match(tensor, so_far, matcher)
        yield from self.second._match(tensor, so_far, matcher)


@dataclass(frozen=True, eq=False)
class _Constant(Pattern):
    name: str | None
    value: float | Sequence[float] | None
    tolerance: float

    def __repr__(self) -> str:
        return f"constant({self.name!r}{'' if self.value is None else f', {self.value}'})"

    @property
    def names(self) -> frozenset[str]:
        return frozenset(filter(None, [self.name]))

    def _match(self, tensor: Tensor, so_far: Match, matcher: Matcher) -> Iterator[Match]:
        array = matcher.value_of(tensor)
        if array is None:
            matcher.fail(so_far, lambda: f"{tensor.name!r} is not a constant")
        elif self.value is None or self._fits(array, tensor.dtype):
            yield from _bind(self.name, array, so_far, matcher)
        else:
            matcher.fail(so_far, lambda: f"{tensor.name!r} is not the constant {self.value}")

    def _fits(self, array: Array, dtype: dtypes.DType) -> bool:
        """Only a scalar equals a number, as a larger constant could broadcast its neighbour."""
        wanted = np.asarray(self.value)
        if array.shape != wanted.shape or dtype is dtypes.string:
            return False
        if not dtype.is_floating:
            return bool(np.array_equal(array, wanted))
        rounded = wanted.astype(array.dtype).astype(float)
        return bool(np.allclose(array.astype(float), rounded, self.tolerance, 0))


def _candidate(tensor: Tensor, so_far: Match, matcher: Matcher, pattern: Pattern) -> Tensor:
    is_root = tensor is so_far.root and not so_far.operations
    is_wanted = tensor.op.type in (pattern.op_types or ())
    return tensor if is_root or is_wanted else matcher.source(tensor)


@dataclass(frozen=True, eq=False)
class OpPattern(Pattern):
    """An op of some types. Call it with its inputs and attrs; index it for a later output."""

    types: frozenset[str]
    inputs: tuple[Pattern, ...] = ()
    takes_more: bool = True
    attrs: Mapping[str, object] = field(default_factory=dict)
    index: int = 0

    def __repr__(self) -> str:
        given = [*map(repr, self.inputs), *["..."] * self.takes_more]
        given += [f"{name}={value!r}" for name, value in self.attrs.items()]
        types, index = ", ".join(map(repr, sorted(self.types))), f"[{self.index}]"
        return f"op({types})({', '.join(given)}){index * bool(self.index)}"

    def __call__(self, *inputs: Operand, **attrs: object) -> OpPattern:
        takes_more = not inputs or inputs[-1] is ...
        patterns = tuple(map(_as_pattern, inputs[: -1 if takes_more else None]))
        schemas = list(map(catalog.get_schema, sorted(self.types)))
        known = [name for schema in schemas for name in schema.attrs]
        for name in attrs.keys() - known:
            raise UnknownNameError(f"{schemas[0].name} has no attr {name!r}.{suggest(name, known)}")
        counts = [len(s.inputs) for s in schemas if not any(arg.is_list for arg in s.inputs)]
        if not takes_more and len(counts) == len(schemas) and len(patterns) not in counts:
            raise GraphError(
                f"{schemas[0]} takes {counts[0]} inputs. For any further ones, end with `...`."
            )
        return replace(self, inputs=patterns, takes_more=takes_more, attrs=attrs)

    def __getitem__(self, index: int) -> OpPattern:
        return replace(self, index=index)

    @property
    def op_types(self) -> frozenset[str]:
        return self.types

    @property
    def names(self) -> frozenset[str]:
        return frozenset[str]().union(*(pattern.names for pattern in self.inputs))

    def _match(self, tensor: Tensor, so_far: Match, matcher: Matcher) -> Iterator[Match]:
        found = _candidate(tensor, so_far, matcher, self)
        node = found.op
        if node.type not in self.types or found.value_index != self.index:
            wanted = " or ".join(sorted(self.types)) + f" output {self.index}" * bool(self.index)
            matcher.fail(so_far, lambda: f"{found.name!r} is from {node.type}, and not {wanted}")
            return
        so_far = Match(so_far.root, so_far.bindings, (*so_far.operations, node))
        if fault := self._fault(node):
            matcher.fail(so_far, lambda: f"{node.type} {node.name!r} {fault}")
            return
        yield from _match_all(self.inputs, node.inputs, so_far, matcher)
        if _is_commutative(node) and self.inputs:
            yield from _match_all(self.inputs, node.inputs[::-1], so_far, matcher)

    def _fault(self, node: Operation) -> str:
        if not is_sound(node):
            return "has a fault that `check` reports"
        spare = len(node.inputs) - len(self.inputs)
        if spare < 0 or (spare and not self.takes_more):
            return f"has {len(node.inputs)} inputs, and not {len(self.inputs)}"
        for name, wanted in self.attrs.items():
            if name not in node.resolved.values:
                return f"has no attr {name!r}"
            value, spec = node.resolved.values[name], node.schema and node.schema.attrs.get(name)
            if callable(wanted) and not isinstance(wanted, type):
                fits = wanted(value)
            else:
                fits = Attr.of(wanted, spec.kind if spec else None).value == value
            if not fits:
                shown = value.decode(errors="replace") if isinstance(value, bytes) else value
                return f"has {name}={shown!r}"
        return ""


def _is_commutative(node: Operation) -> bool:
    if node.type == "Add":  # It also joins strings.
        return node.output().dtype is not dtypes.string
    return traits(node.type).commutative and len(node.inputs) == 2


def _match_all(
    patterns: Sequence[Pattern], tensors: Sequence[Tensor], so_far: Match, matcher: Matcher
) -> Iterator[Match]:
    if not patterns:
        yield so_far
        return
    for found in patterns[0]._match(tensors[0], so_far, matcher):
        yield from _match_all(patterns[1:], tensors[1:], found, matcher)


def _as_pattern(operand: Operand) -> Pattern:
    if isinstance(operand, Pattern):
        return operand
    if isinstance(operand, np.ndarray | np.generic):
        return constant(value=operand.tolist())
    if isinstance(operand, int | float | list | tuple):
        return constant(value=operand)
    raise DTypeError(
        f"Expected a pattern, such as `tensor('x')`, or a number, but got {operand!r}."
    )


class _Ops:
    """`op.Mul(a, b)` matches that op, and `op("Relu", "Relu6")(a)` any of several.

    An attr is given as its value, or as a test of it. With no inputs given, any match.
    """

    def __call__(self, *op_types: str) -> OpPattern:
        if not op_types or not all(isinstance(op_type, str) for op_type in op_types):
            raise DTypeError('Name the op types first, as in `op("Relu", "Relu6")(tensor("x"))`.')
        types = frozenset(catalog.get_schema(op_type).name for op_type in op_types)
        return OpPattern(types | _ADDS if types & _ADDS else types)

    def __getattr__(self, op_type: str) -> OpPattern:
        if op_type.startswith("__"):
            raise AttributeError(op_type)
        return self(op_type)


op = _Ops()


def tensor(name: str | None = None) -> Pattern:
    """A pattern for any tensor. A name that is used twice must be the same tensor both times."""
    return Pattern() if name is None else Pattern().named(name)


def constant(
    name: str | None = None,
    value: float | Sequence[float] | None = None,
    *,
    tolerance: float = 0.0,
) -> Pattern:
    """A pattern for a constant, whose array is bound to `name`.

    With `value`, it must have that shape and value, rounded to its dtype, to a relative tolerance.
    """
    return _Constant(None if name is None else _checked_name(name), value, tolerance)
