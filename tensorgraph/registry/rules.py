"""The tables of shape and gradient rules, and a shape rule's view of a node."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from tensorgraph.errors import Notice, suggest
from tensorgraph.registry import catalog
from tensorgraph.registry.schema import Resolved
from tensorgraph.values.attrs import FunctionRef
from tensorgraph.values.dtypes import DType
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape


class InferenceContext(Protocol):
    """What a shape rule may ask about the graph around its node."""

    @property
    def producer(self) -> int: ...

    def call(self, function: FunctionRef, arguments: Sequence[Fact]) -> list[Fact] | None: ...


class Node:
    """A node as a shape rule sees it: facts and attrs, and never the graph."""

    __slots__ = ("_context", "_resolved", "attrs", "dtypes", "inputs", "type")

    def __init__(
        self, op_type: str, inputs: Sequence[Fact], resolved: Resolved, context: InferenceContext
    ) -> None:
        self.type = op_type
        self.inputs = inputs
        self.attrs: Mapping[str, Any] = resolved.values
        """With defaults. Strings are bytes, lists are tuples, and tensors are `TensorValue`s."""
        self.dtypes: Sequence[DType] = resolved.dtypes or ()
        """The dtype of each output."""
        self._resolved = resolved
        self._context = context

    def input_list(self, name: str) -> Sequence[Fact]:
        """The facts of the input that the op's signature calls `name`."""
        for arg, span in self._resolved.input_spans():
            if arg.name == name:
                return self.inputs[span.start : span.stop]
        raise KeyError(name)

    def input(self, name: str) -> Fact:
        """The fact of the single input that the op's signature calls `name`."""
        return self.input_list(name)[0]

    def output_counts(self) -> dict[str, int]:
        """How many tensors each of the op's named outputs has."""
        return {arg.name: len(span) for arg, span in self._resolved.output_spans()}

    @property
    def producer(self) -> int:
        """The GraphDef version that wrote the graph."""
        return self._context.producer

    def call(self, function: FunctionRef, arguments: Sequence[Fact]) -> list[Fact] | None:
        """The facts of a function's results, or None if they cannot be inferred."""
        return self._context.call(function, arguments)


# A shape or a fact for an op's only output, or a list with one for each output.
Inferred: TypeAlias = "Shape | Fact | list[Any]"
ShapeRule: TypeAlias = Callable[[Node], Inferred]
_Rule = TypeVar("_Rule", bound=ShapeRule)


class GradientRule(NamedTuple):
    """A function that builds an op's gradient, and how autodiff is to call it."""

    function: Callable[..., Any] | None
    """None for an op through which no gradient flows."""
    broadcasts: bool = False
    takes_sparse: bool = False
    takes_none: bool = False
    takes_autodiff: bool = False


SHAPE_RULES: dict[str, ShapeRule] = {}
GRADIENT_RULES: dict[str, GradientRule] = {}


def op_names(groups: Sequence[str]) -> list[str]:
    """The op names in strings that may each hold several, separated by white space."""
    return " ".join(groups).split()


def registered_names(groups: Sequence[str]) -> list[str]:
    """`op_names`, with a notice for each that no known op has, as it is likely misspelt."""
    names = op_names(groups)
    for name in names:
        if not catalog.is_known(name):
            warnings.warn(
                f"There is no op {name!r} yet.{suggest(name, catalog.op_types())} "
                "Make a custom op known first, with `load_op_library` or `register_ops`.",
                Notice,
                stacklevel=3,
            )
    return names


def shape_rule(*op_types: str) -> Callable[[_Rule], _Rule]:
    """Register the decorated function as the shape rule of these ops.

    It takes a `Node`, and returns a shape (a tuple, or None for an unknown rank) or a `Fact`; for
    several outputs, a list of these. It raises `ShapeError` if the node cannot run.
    """
    names = registered_names(op_types)

    def register(rule: _Rule) -> _Rule:
        SHAPE_RULES.update(dict.fromkeys(names, rule))
        return rule

    return register
