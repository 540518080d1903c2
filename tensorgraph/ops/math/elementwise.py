"""Factories for the public functions that only build one elementwise op."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, TypeVar

from tensorgraph.builder import build
from tensorgraph.graph import Tensor, TensorInput

_Function = TypeVar("_Function", bound=Callable[..., object])
_MODULE = "tensorgraph.ops.math"


class Unary(Protocol):
    def __call__(self, x: TensorInput, name: str | None = None) -> Tensor: ...


class Binary(Protocol):
    def __call__(self, x: TensorInput, y: TensorInput, name: str | None = None) -> Tensor: ...


def unary(public_name: str, op_type: str, doc: str, module: str = _MODULE) -> Unary:
    """The function that builds this op from one input."""

    def function(x: TensorInput, name: str | None = None) -> Tensor:
        return build(op_type, x, name=name)

    return named(function, public_name, doc, module)


def binary(public_name: str, op_type: str, doc: str, module: str = _MODULE) -> Binary:
    """The function that builds this op from two inputs."""

    def function(x: TensorInput, y: TensorInput, name: str | None = None) -> Tensor:
        return build(op_type, x, y, name=name)

    return named(function, public_name, doc, module)


def named(function: _Function, name: str, doc: str, module: str) -> _Function:
    """Give a function the name, module and docstring that `help` and `pickle` look for."""
    function.__name__ = function.__qualname__ = name
    function.__module__, function.__doc__ = module, doc
    return function
