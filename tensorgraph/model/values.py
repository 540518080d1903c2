"""The values of a model's variables, and the contents of its tables."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from typing import NamedTuple

from numpy.typing import ArrayLike

from tensorgraph.errors import UnknownNameError, suggest
from tensorgraph.graph import Operation, Tensor
from tensorgraph.values.arrays import Array


class SavedTable(NamedTuple):
    """The contents that a checkpoint has for a mutable table, by the name of the table's node."""

    name: str
    keys: Callable[[], Array]
    values: Callable[[], Array]
    is_changed: bool = False
    """Whether they were taken from a session instead."""


class OpaqueState(NamedTuple):
    """State in a checkpoint that only the model's own restore op can bring back."""

    restore: Operation
    filename: Tensor
    prefix: str
    targets: list[str]
    """The names of the nodes that it goes to, as far as they are known."""


class Values(ChainMap[str, ArrayLike]):
    """Values by variable name. Those that were set lie over those that are read on demand."""

    former_names: Mapping[str, str] = {}
    """For a name that a rename has freed, the variable's present one.

    Code that moves a value to its new name by hand can still read and remove the old one.
    """

    def __missing__(self, name: str) -> ArrayLike:
        if self.former_names.get(name) in self:
            return self[self.former_names[name]]
        raise UnknownNameError(f"No variable {name!r} has a value.{suggest(name, self)}")

    def __delitem__(self, name: str) -> None:
        if name in self or name not in self.former_names:
            super().__delitem__(name)

    def pop(self, name: str, *default: ArrayLike) -> ArrayLike:  # type: ignore[override]
        is_former = name in self.former_names and name not in self
        return self[name] if is_former else super().pop(name, *default)

    def __repr__(self) -> str:
        return f"<values of {len(self):,} variables>"


class _Renamed(Mapping[str, ArrayLike]):
    def __init__(self, values: Mapping[str, ArrayLike], names: Mapping[str, str]) -> None:
        self._values, self._names = values, names

    def __getitem__(self, name: str) -> ArrayLike:
        return self._values[self._names[name]]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def copy_values(values: Mapping[str, ArrayLike], names: Mapping[str, str]) -> Values:
    """An independent copy of the values that `names` gives new names. Stored ones stay unread."""

    def copied(layer: Mapping[str, ArrayLike]) -> Mapping[str, ArrayLike]:
        if isinstance(layer, ChainMap):
            return copy_values(layer, names)
        own = {new: old for old, new in names.items() if old in layer}
        if isinstance(layer, dict):
            return {new: deepcopy(layer[old]) for new, old in own.items()}
        return _Renamed(layer, own)

    layers = values.maps if isinstance(values, ChainMap) else [values]
    return Values(*map(copied, layers))  # type: ignore[arg-type]
