"""Matching the operations of two graphs: by name, and the rest by position and content."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable

from tensorgraph.analysis.diff.counters import stem
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.digests import DERIVED_ATTRS, node_digest
from tensorgraph.graph.traversal import topological_order


class Matching:
    """`pairs` maps operations of the old graph to those of the new one."""

    def __init__(self, old: Graph, new: Graph) -> None:
        self.pairs: dict[Operation, Operation] = {}
        self._taken: set[Operation] = set()
        # Arguments are named after counters, so one name may stand for another argument in each.
        is_aligned = len(_arguments(old)) == len(_arguments(new))
        for op, match in zip(_arguments(old), _arguments(new)):
            if is_aligned and stem(op.name) == stem(match.name):
                self._pair(op, match)
        by_name = _grouped([op for op in new if op not in self._taken], lambda op: op.name)
        for op in old:
            if by_name[op.name] and op not in self.pairs:
                self._pair(op, by_name[op.name].pop())
        for op, match in zip(_boundary(old), _boundary(new)):
            if op.type == match.type and op not in self.pairs and match not in self._taken:
                self._pair(op, match)
        self._follow_inputs(list(self.pairs))
        self._pair_by_content(old, new)
        self._pair_by_inputs(old, new)

    def _pair(self, op: Operation, match: Operation) -> None:
        self.pairs[op] = match
        self._taken.add(match)

    def _unpaired(self, graph: Graph) -> list[Operation]:
        free = [op for op in graph if op not in self.pairs and op not in self._taken]
        return topological_order(free)

    def _follow_inputs(self, stack: list[Operation]) -> None:
        """Pair the producers of corresponding inputs, if they have the same op type."""
        while stack:
            op = stack.pop()
            for old, new in zip(op.dependencies(), self.pairs[op].dependencies()):
                is_free = old not in self.pairs and new not in self._taken
                if is_free and old.type == new.type and not old.is_missing:
                    self._pair(old, new)
                    stack.append(old)

    def _pair_by_content(self, old: Graph, new: Graph) -> None:
        """Equal ops with equal attrs on equal inputs, from the outputs backwards."""
        digests: dict[Operation, bytes] = {}
        for number, (op, match) in enumerate(self.pairs.items()):
            digests[op] = digests[match] = str(number).encode()
        olds, news = self._unpaired(old), self._unpaired(new)
        for op in olds + news if olds and news else ():
            # Functions may have been renamed too, so references to them do not count.
            callees = {name for name, attr in op.attrs.entries.items() if "func" in attr.kind}
            operands = [digests.get(t.op, b"") + b":%d" % t.value_index for t in op.inputs]
            digests[op] = node_digest(op, operands, DERIVED_ATTRS | callees)
        alike = _grouped(news[::-1], digests.get)
        counts = Counter(map(digests.get, olds))
        for op in reversed(olds):
            # Of several equal constants, their users tell which is which.
            if op.inputs or not op.users() or counts[digests.get(op)] == 1:
                self._pair_first_free(op, alike[digests.get(op)])

    def _pair_by_inputs(self, old: Graph, new: Graph) -> None:
        """The same op with a paired tensor at the same input, from the inputs onwards."""
        consumers: dict[Hashable, list[Operation]] = defaultdict(list)
        for op in reversed(self._unpaired(new)):
            for position, tensor in enumerate(op.inputs):
                consumers[op.type, position, tensor.op, tensor.value_index].append(op)
        for op in self._unpaired(old):
            for position, tensor in enumerate(op.inputs):
                source = self.pairs.get(tensor.op)
                self._pair_first_free(op, consumers[op.type, position, source, tensor.value_index])

    def _pair_first_free(self, op: Operation, candidates: list[Operation]) -> None:
        while candidates and op not in self.pairs:
            if (match := candidates.pop()) not in self._taken:
                self._pair(op, match)
                self._follow_inputs([op])


def _grouped(
    ops: list[Operation], key: Callable[[Operation], Hashable]
) -> dict[Hashable, list[Operation]]:
    """By key, each group in reverse, so that `pop` gives the first."""
    groups: dict[Hashable, list[Operation]] = defaultdict(list)
    for op in reversed(ops):
        groups[key(op)].append(op)
    return groups


def _arguments(graph: Graph) -> list[Operation]:
    return [tensor.op for tensor in graph.function.inputs] if graph.function else []


def _boundary(graph: Graph) -> list[Operation]:
    return [*graph.function.exits[::-1], *_arguments(graph)] if graph.function else []
