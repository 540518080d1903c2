"""Calling a function or a class with the arguments that it had in TF1."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import cache, wraps

from tensorgraph.compat.tables import ALIASES, SIGNATURES
from tensorgraph.errors import DTypeError


def with_old_arguments(path: str, value: object, root: str) -> object:
    """`value`, adapted if `SIGNATURES` has a row for its dotted name, or for its target's."""
    target = ALIASES.get(path, path)
    keys = path, target, f"*{target.rpartition('.')[2]}"
    row = next((SIGNATURES[key] for key in keys if key in SIGNATURES), None)
    if row is None or not callable(value):
        return value
    if isinstance(value, type):
        return _subclass(value, row, f"{root}.{path}".rpartition(".")[0])
    return _adapted(value, row)


@cache
def _adapted(function: Callable[..., object], row: str) -> Callable[..., object]:
    targets = dict(map(_parameter, row.split()))
    label = function.__qualname__.removesuffix(".__init__")

    @wraps(function)
    def call(*args: object, **kwargs: object) -> object:
        if len(args) > len(targets):
            raise DTypeError(f"`{label}` takes {len(targets)} arguments, but got {len(args)}.")
        given: dict[str, object] = {}
        for name, value in (*zip(targets, args), *kwargs.items()):
            target = targets.get(name, name)
            if given.get(target) is not None and value is not None:
                raise DTypeError(f"`{label}` got `{target}` twice, counting its older name.")
            if target and given.get(target) is None:
                given[target] = value
        return function(**given)

    vars(call)["__signature__"] = _signature(function, list(targets))
    return call


def _parameter(entry: str) -> tuple[str, str]:
    """Its name in TF1, and its name here, which is empty if it has no effect."""
    old, _, new = entry.partition(">")
    return (old[1:], "") if old.startswith("-") else (old, new or old)


def _signature(function: Callable[..., object], names: Sequence[str]) -> inspect.Signature:
    own, make = inspect.signature(function).parameters, inspect.Parameter
    parameters: list[inspect.Parameter] = []
    for name in names:
        default = own[name].default if name in own else None
        if default is make.empty and any(p.default is not make.empty for p in parameters):
            default = None
        parameters.append(make(name, make.POSITIONAL_OR_KEYWORD, default=default))
    return inspect.Signature(parameters)


def _subclass(base: type, row: str, module: str) -> type:
    """A subclass with the old constructor, which `isinstance` does not tell from `base`."""

    class Alias(type):
        def __instancecheck__(cls, value: object) -> bool:
            return type.__instancecheck__(base if cls is made else cls, value)

    init = _adapted(inspect.getattr_static(base, "__init__"), f"self {row}")
    members = {"__init__": init, "__slots__": (), "__module__": module, "__doc__": base.__doc__}
    made = Alias(base.__name__, (base,), members)
    return made
