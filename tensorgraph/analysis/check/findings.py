"""What `check` returns."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from tensorgraph.graph import Operation


class Finding(NamedTuple):
    """One thing that is wrong with a graph, or if it `is_note`, worth knowing about it."""

    kind: str
    """A fixed word to filter by, such as `unknown-op`."""
    node: str
    """The node's name; empty for a finding about a whole graph or function."""
    problem: str
    cure: str
    function: str = ""
    is_note: bool = False

    @classmethod
    def at(
        cls, op: Operation, kind: str, problem: str, cure: str, *, is_note: bool = False
    ) -> Finding:
        """A finding about one operation."""
        function = op.graph.function
        return cls(kind, op.name, problem, cure, function.name if function else "", is_note)

    def __str__(self) -> str:
        places = [repr(self.node)] * bool(self.node)
        places += [f"function {self.function!r}"] * bool(self.function)
        label = "note" if self.is_note else "fault"
        return (
            f"{label} [{self.kind}] {' in '.join(places) or 'graph'}: {self.problem}. {self.cure}."
        )


class Findings(tuple[Finding, ...]):
    """All findings, faults first. It is true only if there is a fault: notes do not count."""

    def __new__(cls, findings: Iterable[Finding] = ()) -> Findings:
        return super().__new__(cls, sorted(findings, key=lambda finding: finding.is_note))

    @property
    def faults(self) -> list[Finding]:
        """What keeps the graph from loading or running."""
        return [finding for finding in self if not finding.is_note]

    @property
    def notes(self) -> list[Finding]:
        """What is only worth knowing."""
        return [finding for finding in self if finding.is_note]

    def __bool__(self) -> bool:
        return bool(self.faults)

    def __str__(self) -> str:
        return "\n".join(map(str, self)) or "No faults."
