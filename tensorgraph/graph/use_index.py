"""Def-use chains: the reverse of inputs, control inputs and colocation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from tensorgraph.graph.operation import Operation


class UseIndex:
    """An index that a graph builds on first need, and keeps up to date through its edits."""

    def __init__(self, ops: Iterable[Operation]) -> None:
        # Most operations have one user, and a dict for each would take five times the memory.
        self._users: dict[Operation, Operation | dict[Operation, None]] = {}
        self._colocated: defaultdict[str, dict[Operation, None]] = defaultdict(dict)
        for op in ops:
            self.add(op)

    def add(self, op: Operation) -> None:
        for producer in op.dependencies():
            known = self._users.setdefault(producer, op)
            if isinstance(known, dict):
                known[op] = None
            elif known is not op:
                self._users[producer] = {known: None, op: None}
        for name in op._attrs.colocations:
            self._colocated[name][op] = None

    def discard(self, op: Operation) -> None:
        for producer in op.dependencies():
            known = self._users.get(producer)
            if isinstance(known, dict):
                known.pop(op, None)
            elif known is op:
                del self._users[producer]
        for name in op._attrs.colocations:
            self._colocated[name].pop(op, None)

    def users(self, op: Operation) -> list[Operation]:
        known = self._users.get(op, ())
        return [known] if isinstance(known, Operation) else list(known)

    def colocated_with(self, name: str) -> list[Operation]:
        return list(self._colocated.get(name, ()))
