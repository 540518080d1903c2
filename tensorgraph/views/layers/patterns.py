"""The patterns that tell data from weights, in which layers are described."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from tensorgraph.graph import Tensor
from tensorgraph.rewrite.patterns import Match, Matcher, Pattern
from tensorgraph.views.layers.dataflow import Dataflow


class LayerMatcher(Matcher):
    """Looks through all plumbing, and knows which tensors are data."""

    def __init__(self, flow: Dataflow) -> None:
        super().__init__()
        self.flow = flow

    def source(self, tensor: Tensor) -> Tensor:
        return self.flow.origin(tensor)


def _is_data(tensor: Tensor, matcher: Matcher) -> bool:
    assert isinstance(matcher, LayerMatcher)
    return tensor in matcher.flow.data


@dataclass(frozen=True, eq=False)
class _Carries(Pattern):
    is_data: bool

    def _match(self, tensor: Tensor, so_far: Match, matcher: Matcher) -> Iterator[Match]:
        if _is_data(tensor, matcher) is self.is_data:
            yield so_far


def data(name: str | None = None) -> Pattern:
    """A tensor that depends on the values of the network's inputs."""
    return _Carries(True).named(name) if name else _Carries(True)


def parameter(name: str | None = None) -> Pattern:
    """Any other tensor: a weight, a constant, a shape, or what is computed from those."""
    return _Carries(False).named(name) if name else _Carries(False)


@dataclass(frozen=True, eq=False)
class _Behind(Pattern):
    inner: Pattern
    types: frozenset[str]
    most: int
    joins: bool

    @property
    def op_types(self) -> frozenset[str] | None:
        return self.inner.op_types and self.inner.op_types | self.types

    @property
    def names(self) -> frozenset[str]:
        return self.inner.names

    def _match(self, tensor: Tensor, so_far: Match, matcher: Matcher) -> Iterator[Match]:
        return self._search(tensor, so_far, matcher, self.most)

    def _search(
        self, tensor: Tensor, so_far: Match, matcher: Matcher, left: int
    ) -> Iterator[Match]:
        yield from self.inner._match(tensor, so_far, matcher)
        node = matcher.source(tensor).op
        if left and node.type in self.types:
            inputs = [each for each in node.inputs if _is_data(each, matcher)]
            passed = Match(so_far.root, so_far.bindings, (*so_far.operations, node))
            for each in inputs if self.joins or len(inputs) == 1 else ():
                yield from self._search(each, passed, matcher, left - 1)


def behind(inner: Pattern, op_types: str, *, most: int = 4, joins: bool = False) -> Pattern:
    """`inner`, perhaps before a few ops of these types. With `joins`, those may take other data."""
    return _Behind(inner, frozenset(op_types.split()), most, joins)
