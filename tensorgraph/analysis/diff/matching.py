"""Pairing the operations of two graphs: by name, and the rest by their place and content."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable

from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.traversal import topological_order
from tensorgraph.registry.schema import with_defaults
from tensorgraph.values.attrs import COLOCATION, STORED_SHAPES, Attr

# These follow from names and shapes, which are compared in their own right.
_DERIVED_ATTRS = frozenset({STORED_SHAPES, COLOCATION})


def effective_attrs(op: Operation) -> dict[str, Attr]:
    """The node's attrs with the defaults that it leaves out, and without the derived ones."""
    every = with_defaults(op.schema, op.attrs)
    return {name: attr for name, attr in every.items() if name not in _DERIVED_ATTRS}


class Matching:
    """`pairs` maps operations of the old graph to those of the new one."""

    def __init__(self, old: Graph, new: Graph) -> None:
        self.pairs: dict[Operation, Operation] = {}
        self._taken: set[Operation] = set()
        namesakes = _grouped(list(new), lambda op: op.name)
        for op in old:
            if namesakes[op.name]:
                self._pair(op, namesakes[op.name].pop())
        for op, twin in zip(_boundary(old), _boundary(new)):
            if op.type == twin.type and op not in self.pairs and twin not in self._taken:
                self._pair(op, twin)
        self._follow_inputs(list(self.pairs))
        self._pair_by_content(old, new)
        self._pair_by_inputs(old, new)

    def _pair(self, op: Operation, twin: Operation) -> None:
        self.pairs[op] = twin
        self._taken.add(twin)

    def _unpaired(self, graph: Graph) -> list[Operation]:
        return topological_order(
            op for op in graph if op not in self.pairs and op not in self._taken
        )

    def _follow_inputs(self, stack: list[Operation]) -> None:
        """What feeds the same input of a pair, with the same op, is a pair."""
        while stack:
            op = stack.pop()
            for mine, theirs in zip(op.dependencies(), self.pairs[op].dependencies()):
                is_free = mine not in self.pairs and theirs not in self._taken
                if is_free and mine.type == theirs.type and not mine.is_missing:
                    self._pair(mine, theirs)
                    stack.append(mine)

    def _pair_by_content(self, old: Graph, new: Graph) -> None:
        """Equal ops with equal attrs on equal inputs, from the outputs backwards."""
        digests: dict[Operation, bytes] = {}
        for number, (op, twin) in enumerate(self.pairs.items()):
            digests[op] = digests[twin] = str(number).encode()
        mine, theirs = self._unpaired(old), self._unpaired(new)
        for op in mine + theirs if mine and theirs else ():
            digest = hashlib.sha256(op.type.encode())
            for name, attr in sorted(effective_attrs(op).items()):
                for chunk in [name.encode(), *([] if "func" in attr.kind else attr.chunks())]:
                    digest.update(chunk)
            for tensor in op.inputs:
                digest.update(digests.get(tensor.op, b"") + b":%d," % tensor.value_index)
            digests[op] = digest.digest()
        alike = _grouped(theirs[::-1], digests.get)
        counts = Counter(map(digests.get, mine))
        for op in reversed(mine):
            # Of several equal constants, their users tell which is which.
            if op.inputs or not op.users() or counts[digests.get(op)] == 1:
                self._pair_first_free(op, alike[digests.get(op)])

    def _pair_by_inputs(self, old: Graph, new: Graph) -> None:
        """The same op with a paired tensor at the same input, from the inputs onwards."""
        takers: dict[Hashable, list[Operation]] = defaultdict(list)
        for op in reversed(self._unpaired(new)):
            for position, tensor in enumerate(op.inputs):
                takers[op.type, position, tensor.op, tensor.value_index].append(op)
        for op in self._unpaired(old):
            for position, tensor in enumerate(op.inputs):
                source = self.pairs.get(tensor.op)
                self._pair_first_free(op, takers[op.type, position, source, tensor.value_index])

    def _pair_first_free(self, op: Operation, candidates: list[Operation]) -> None:
        while candidates and op not in self.pairs:
            if (twin := candidates.pop()) not in self._taken:
                self._pair(op, twin)
                self._follow_inputs([op])


def _grouped(
    ops: list[Operation], key: Callable[[Operation], Hashable]
) -> dict[Hashable, list[Operation]]:
    """By key, each group in reverse, so that `pop` gives the first."""
    groups: dict[Hashable, list[Operation]] = defaultdict(list)
    for op in reversed(ops):
        groups[key(op)].append(op)
    return groups


def _boundary(graph: Graph) -> list[Operation]:
    function = graph.function
    return [] if function is None else [*function.exits[::-1], *(t.op for t in function.inputs)]
