"""What `diff` returns."""

from __future__ import annotations

from typing import NamedTuple


class Difference(NamedTuple):
    """One way in which the second graph differs from the first."""

    kind: str
    """`added`, `removed`, `renamed`, `op`, `inputs`, `device`, `attr`, `weights` or `version`;
    between models also `table`, `signature`, `initializer`, `asset` or `meta-graph`."""
    node: str
    """The name in the second graph, or of a removed node in the first; empty for a function."""
    detail: str
    function: str = ""
    largest: float | None = None
    """For weights of one dtype and shape: the largest absolute difference."""
    is_note: bool = False
    """True of what does not count, such as weights that differ within the tolerance."""

    def __str__(self) -> str:
        mark = "=" if self.is_note else {"added": "+", "removed": "-"}.get(self.kind, "~")
        places = [self.node] * bool(self.node) + [f"function {self.function}"] * bool(self.function)
        return f"{mark} {' in '.join(places) or 'graph'}: {self.detail}"


class Differences(tuple[Difference, ...]):
    """All differences. It is true only if there is one that is more than a note."""

    def __bool__(self) -> bool:
        return any(not difference.is_note for difference in self)

    @property
    def largest(self) -> float:
        """The largest absolute difference between weights."""
        return max((difference.largest or 0.0 for difference in self), default=0.0)

    def __str__(self) -> str:
        return "\n".join(map(str, self)) or "No differences."
