"""Every registered op as a function with the op's own argument names, made on first access."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorgraph.ops import raw_functions as _raw_calls
from tensorgraph.registry import catalog as _catalog


def __getattr__(name: str) -> Callable[..., Any]:
    return _raw_calls.raw_function(name)


def __dir__() -> list[str]:
    return _catalog.op_types()
