"""Computes a package's `__all__`, so that each public name is listed only where it is imported.

A package imports its public names as `from module import name as name`, which type checkers take
for a re-export, and ends with `export_all(globals())`.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable
from types import ModuleType


def export_all(namespace: dict[str, object], also: Iterable[str] = ()) -> None:
    """Set `__all__` to `also` and the namespace's names, but for private ones and submodules."""

    def is_public(name: str, value: object) -> bool:
        if isinstance(value, ModuleType) and value.__name__ == f"{namespace['__name__']}.{name}":
            return False
        return not name.startswith("_") and value is not export_all

    namespace["__all__"] = sorted({*also, *(n for n, v in namespace.items() if is_public(n, v))})


def stub_imports(path: str) -> dict[str, str]:
    """The module of each name that a stub file imports. None of them is loaded."""
    with open(path, encoding="utf-8") as file:
        imports = [node for node in ast.parse(file.read()).body if isinstance(node, ast.ImportFrom)]
    return {alias.name: str(node.module) for node in imports for alias in node.names}
