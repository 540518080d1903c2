"""All of `tensorgraph`, and the names and arguments that only TF1 programs use."""

from __future__ import annotations

import sys as _sys
import typing as _typing

from tensorgraph.compat import namespaces as _namespaces

del annotations
__path__: list[str] = []  # As a package, it can have namespaces imported from it.
_sys.meta_path.append(_namespaces.Finder())


def __getattr__(name: str) -> _typing.Any:
    return _namespaces.load(_sys.modules[__name__], name)


def __dir__() -> list[str]:
    return _namespaces.names_in("")
