"""Colourings that replace those by role: heat from a profile, and the marks of a diff."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from numbers import Real

from tensorgraph.drawing.scope_tree import path_of
from tensorgraph.errors import GraphError, listed
from tensorgraph.graph import Operation
from tensorgraph.layout.scene import Look

_PLAIN = ("#F5F7FA", "#BCC5CE")
_MARKS = {
    "added": ("#C9EFD0", "#2B8A3E"),
    "removed": ("#FAD0CD", "#C92A2A"),
    "changed": ("#FFEBAD", "#C98A00"),
    "unchanged": _PLAIN,
}
# The least share of the total for each colour.
_HEATS = (
    (0.25, "25% or more", ("#F4867A", "#B42318")),
    (0.10, "10 to 25%", ("#FAAE85", "#D1541C")),
    (0.03, "3 to 10%", ("#FDD3A0", "#DD8A2E")),
    (0.005, "0.5 to 3%", ("#FFF0C9", "#D9B44A")),
    (0.0, "under 0.5%", _PLAIN),
)


class Overlay:
    """Sorts each box into a class, which has a fill and a border. This one has no classes."""

    def __init__(self) -> None:
        self.colors: dict[str, tuple[str, str]] = {}

    def class_of(self, ops: Iterable[Operation]) -> str | None:
        """The class of a box that stands for these operations."""
        return None

    def note(self, ops: Iterable[Operation]) -> str:
        """A few words on these operations, for a caption."""
        return ""

    def stands_out(self, ops: Iterable[Operation]) -> bool:
        """Whether an overview should show these operations apart from others."""
        return False

    def recolored(self, look: Look, name: str) -> Look:
        """The look with the colours of a class."""
        fill, border = self.colors[name]
        return look._replace(fill=fill, border=border)


def _is_amount(amount: object) -> bool:
    return isinstance(amount, Real) and 0 <= float(amount) < math.inf


class Heat(Overlay):
    """A number for each operation, shown as its share of the total."""

    def __init__(self, heat: Mapping[str, float]) -> None:
        self.colors = {name: colors for _, name, colors in _HEATS}
        wrong = [name for name, amount in heat.items() if not _is_amount(amount)]
        if wrong:
            raise GraphError(f"Heat is a finite number from 0 up, but not for {listed(wrong)}.")
        total = sum(heat.values()) or 1
        self._shares = {name: amount / total for name, amount in heat.items()}

    def _share(self, ops: Iterable[Operation]) -> float:
        return sum(self._shares.get(path_of(op), 0) for op in ops)

    def class_of(self, ops: Iterable[Operation]) -> str:
        share = self._share(ops)
        return next(name for least, name, _ in _HEATS if share >= least)

    def note(self, ops: Iterable[Operation]) -> str:
        share = self._share(ops)
        return f"{share:.1%}" if share >= 0.0005 else ""

    def stands_out(self, ops: Iterable[Operation]) -> bool:
        return self._share(ops) >= 0.03


class Marks(Overlay):
    """Which operations were added, removed or changed. A function's name marks all of its body."""

    def __init__(self, marks: Mapping[str, str]) -> None:
        self.colors = _MARKS
        wrong = sorted({str(mark) for mark in marks.values()} - _MARKS.keys())
        if wrong:
            raise GraphError(f"A mark is one of {listed(_MARKS)}, but got {listed(wrong)}.")
        self._marks = marks

    def _mark(self, op: Operation) -> str:
        function = op.graph.function
        whole = self._marks.get(function.name, "unchanged") if function else "unchanged"
        return self._marks.get(path_of(op), whole)

    def class_of(self, ops: Iterable[Operation]) -> str:
        found = set(map(self._mark, ops))
        return "changed" if len(found) > 1 else min(found, default="unchanged")

    def stands_out(self, ops: Iterable[Operation]) -> bool:
        return self.class_of(ops) != "unchanged"
