"""Registering gradient rules, and the sparse gradients that they may return."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

from tensorgraph.builder import build
from tensorgraph.errors import GraphError
from tensorgraph.graph import Graph, Operation, Tensor, TensorLike
from tensorgraph.registry.rules import GRADIENT_RULES, GradientRule, registered_names
from tensorgraph.values.dtypes import DType
from tensorgraph.values.tensor_shape import TensorShape


class IndexedSlices(TensorLike):
    """A tensor that is zero but for some rows: `values[i]` adds to row `indices[i]`.

    Used as a tensor, it becomes a dense one.
    """

    __slots__ = ("_dense_shape", "indices", "values")

    def __init__(self, values: Tensor, indices: Tensor, dense_shape: Tensor | None = None) -> None:
        self.values = values
        self.indices = indices
        self._dense_shape = dense_shape

    @property
    def dense_shape(self) -> Tensor:
        """The shape of the whole. An optimizer or a scatter does without it."""
        if self._dense_shape is None:
            raise GraphError(f"This needs the `dense_shape` of {self!r}. Give it when making it.")
        return self._dense_shape

    @dense_shape.setter
    def dense_shape(self, value: Tensor) -> None:
        self._dense_shape = value

    def as_tensor(self) -> Tensor:
        rows = build("GatherV2", self.dense_shape, 0, 0)
        return build("UnsortedSegmentSum", self.values, self.indices, rows)

    @property
    def op(self) -> Operation:
        return self.values.op

    @property
    def name(self) -> str:
        return self.values.name

    @property
    def graph(self) -> Graph:
        return self.values.graph

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        sizes = self._dense_shape
        return TensorShape(None if sizes is None else sizes.fact.as_partial_shape())

    def __repr__(self) -> str:
        return f"<tg.IndexedSlices {self.name!r} shape={self.shape} dtype={self.dtype}>"


Gradient: TypeAlias = Tensor | IndexedSlices | None
# One gradient for each input, in order; those left off at the end are None.
Gradients: TypeAlias = Sequence[Gradient] | Gradient
_Rule = TypeVar("_Rule", bound=Callable[..., Gradients])


def gradient_rule(
    *op_types: str,
    broadcasts: bool = False,
    takes_sparse: bool = False,
    takes_none: bool = False,
) -> Callable[[_Rule], _Rule]:
    """Register the decorated function as the gradient of these ops.

    It is called as `rule(op, *gradients)` with one gradient for each output, and builds one for
    each input. Ops that it builds and no gradient needs are pruned.

    Args:
        broadcasts: The results have the output's shape, and are to be summed to each input's.
        takes_sparse: It may be given `IndexedSlices`, which otherwise become dense first.
        takes_none: An output that has no gradient gives None; otherwise zeros, if it is a float.
    """
    flags = {"broadcasts": broadcasts, "takes_sparse": takes_sparse, "takes_none": takes_none}
    return _registering(op_types, **flags)


def body_gradient_rule(*op_types: str) -> Callable[[_Rule], _Rule]:
    """`gradient_rule` for ops that run functions. The rule's first argument is autodiff's step."""
    return _registering(op_types, takes_sparse=True, takes_none=True, takes_autodiff=True)


def _registering(op_types: Sequence[str], **flags: bool) -> Callable[[_Rule], _Rule]:
    def register(rule: _Rule) -> _Rule:
        GRADIENT_RULES.update(
            dict.fromkeys(registered_names(op_types), GradientRule(rule, **flags))
        )
        return rule

    return register


def no_gradient(*op_types: str) -> None:
    """Declare that no gradient flows through these ops, which is not the same as having no rule."""
    GRADIENT_RULES.update(dict.fromkeys(registered_names(op_types), GradientRule(None)))


def identity_gradient(*op_types: str) -> None:
    """Declare that these ops pass each output's gradient unchanged to the matching input."""
    gradient_rule(*op_types, takes_sparse=True, takes_none=True)(lambda op, *gradients: gradients)
