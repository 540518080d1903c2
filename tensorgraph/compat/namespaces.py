"""Looking up a name of `compat.v1`: among the aliases, then in `tensorgraph`, then the refusals."""

from __future__ import annotations

import pkgutil
import sys
from collections.abc import Sequence
from functools import cache
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType

from tensorgraph.compat.arguments import with_old_arguments
from tensorgraph.compat.tables import ALIASES, CONSTANTS, REFUSALS
from tensorgraph.errors import UnknownNameError, suggest
from tensorgraph.registry.catalog import is_known

ROOT = "tensorgraph.compat.v1"
_MISSING = object()


class MissingNameError(UnknownNameError, AttributeError):
    """`compat.v1` has no such name."""


class Namespace(ModuleType):
    """A namespace of `compat.v1`, such as `nn`, whose names are looked up on first use."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{ROOT}.{path}")
        self.__path__ = []

    def __getattr__(self, name: str) -> object:
        return load(self, name)

    def __dir__(self) -> list[str]:
        return names_in(_path_of(self.__name__))


def _path_of(full_name: str) -> str:
    return full_name.removeprefix(ROOT).removeprefix(".")


def load(namespace: ModuleType, name: str) -> object:
    """A member of a namespace, which then keeps it."""
    if name == "__all__":
        return names_in(_path_of(namespace.__name__))
    value = find(_path_of(f"{namespace.__name__}.{name}"))
    setattr(namespace, name, value)
    return value


@cache
def find(path: str) -> object:
    """What a dotted name of TF1 stands for."""
    if path in CONSTANTS:
        return CONSTANTS[path]
    if path == "compat.v1":
        return sys.modules[ROOT]
    value = _target(path)
    if isinstance(value, ModuleType) and (path == "raw_ops" or not _is_ours(value)):
        return value
    if isinstance(value, ModuleType) or (value is _MISSING and _added_to(path)):
        return Namespace(path)
    if value is _MISSING:
        raise MissingNameError(_why_missing(path))
    return with_old_arguments(path, value, ROOT)


def _is_ours(module: ModuleType) -> bool:
    return module.__name__.startswith("tensorgraph")


def _target(path: str) -> object:
    """The object of `tensorgraph` itself that is behind a name."""
    if path in ALIASES:
        target = ALIASES[path]
        return pkgutil.resolve_name(f"tensorgraph{'.' if ':' in target else ':'}{target}")
    if path in ("", "compat"):
        return _MISSING if path else sys.modules["tensorgraph"]
    parent, _, name = path.rpartition(".")
    owner = _target(parent)
    return getattr(owner, name) if name in _public(owner) else _MISSING


def _public(module: object) -> Sequence[str]:
    return dir(module) if module is _target("") else getattr(module, "__all__", ())


def _added_to(path: str) -> set[str]:
    """The names that the tables add to a namespace."""
    prefix = f"{path}." if path else ""
    inner = [name.removeprefix(prefix) for name in ALIASES | CONSTANTS if name.startswith(prefix)]
    return {name.partition(".")[0] for name in inner}


def names_in(path: str) -> list[str]:
    """All names of a namespace."""
    return sorted({*_public(_target(path)), *_added_to(path)})


def _why_missing(path: str) -> str:
    if path in REFUSALS:
        return f"tf.{path} is left out of tensorgraph. {REFUSALS[path]}"
    parent, _, name = path.rpartition(".")
    hint = "" if name.startswith("_") else suggest(name, names_in(parent))
    op = name.title().replace("_", "")
    if not name.startswith("_") and is_known(op):
        hint = f" Its op is `tf.raw_ops.{op}`."
    return f"{ROOT} has no {path!r}.{hint} docs/tf1_names.md lists what it has."


class Finder(Loader):
    """Lets `import` take the namespaces, as in `from tensorgraph.compat.v1.nn import relu`."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith(f"{ROOT}."):
            return None
        try:
            found = find(_path_of(name))
        except MissingNameError as error:
            raise ImportError(str(error), name=name) from None
        return ModuleSpec(name, self, is_package=True) if isinstance(found, ModuleType) else None

    def exec_module(self, module: ModuleType) -> None:
        found = find(_path_of(module.__name__))
        assert isinstance(found, ModuleType)
        sys.modules[module.__name__] = found
