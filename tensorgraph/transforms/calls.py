"""What an operation does through the functions that it calls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from tensorgraph.graph import Function, Graph, Operation
from tensorgraph.graph.effects import has_effects
from tensorgraph.graph.traversal import ancestors, called_functions, needed_functions, reachable
from tensorgraph.registry.rules import op_names

# These have effects in that their results vary, but no other operation can tell that they ran.
_READS = frozenset(
    op_names(
        [
            """VarHandleOp ReadVariableOp ResourceGather ResourceGatherNd VariableShape Variable
            VariableV2 VarIsInitializedOp IsVariableInitialized HashTable HashTableV2
            LookupTableFind LookupTableFindV2 LookupTableSize LookupTableSizeV2 RandomUniform
            RandomUniformInt RandomStandardNormal TruncatedNormal RefSwitch RefEnter
            RefIdentity"""
        ]
    )
)


def call_kind(op: Operation) -> str:
    """The op's type, with `StatelessIf` read as `If`, and so on."""
    return op.type.removeprefix("Stateless").removeprefix("Stateful")


def is_call(op: Operation) -> bool:
    """Whether `op` does nothing but run functions."""
    kinds = ("PartitionedCall", "If", "Case", "While")
    return call_kind(op) in kinds or op.type in op.graph.functions


def differentiated_functions(graph: Graph) -> set[Function]:
    """Those whose gradient a run derives, which an edit could change though no result does."""
    bodies = [graph, *(function.graph for function in needed_functions(graph))]
    return set(needed_functions(op for b in bodies for op in b if op.type == "SymbolicGradient"))


class Search:
    """Tells whether an operation passes a test, or is a call that leads to one that does.

    It looks into each function only once, so it does not see later edits.
    """

    def __init__(self, test: Callable[[Operation], bool]) -> None:
        self._test = test
        self._known: dict[Function, bool] = {}

    def __call__(self, op: Operation) -> bool:
        return self._test(op) or any(map(self._finds_in, _callees(op)))

    def _finds_in(self, root: Function) -> bool:
        known = self._known
        if root not in known:
            callers: defaultdict[Function, list[Function]] = defaultdict(list)

            def visit(function: Function) -> list[Function]:
                if function in known:
                    return []
                ops = function.operations
                known[function] = any(map(self._test, ops))
                callees = [callee for op in ops for callee in _callees(op)]
                for callee in callees:
                    callers[callee].append(function)
                return callees

            found = filter(known.get, reachable([root], visit))
            known.update(dict.fromkeys(reachable(found, callers.__getitem__), True))
        return known[root]


def _callees(op: Operation) -> list[Function]:
    return called_functions(op) if op.graph.functions and is_call(op) else []


class Effects:
    """`has_effects` for one pass over a graph, in linear time however functions are shared."""

    def __init__(self) -> None:
        self._by_type: dict[str, bool] = {}
        self.any = Search(self._has_own)
        """Whether an operation does more than compute its outputs from its inputs."""
        self.writes = Search(lambda op: op.type not in _READS and self._has_own(op))
        """Whether it can make a difference that it runs, even if its outputs are not used."""

    def _has_own(self, op: Operation) -> bool:
        if named := list(op.attrs.functions()):
            is_known = all(function.name in op.graph.functions for function in named)
            return not (is_known and is_call(op)) and has_effects(op)
        if op.type not in self._by_type:
            self._by_type[op.type] = not is_call(op) and has_effects(op)
        return self._by_type[op.type]

    def loose_writes(self, function: Function) -> list[Operation]:
        """The writes that nothing in the signature waits for.

        TensorFlow runs them where it calls the function, and drops them where it inlines it.
        """
        needed = ancestors(function.exits)
        return [op for op in function.operations if op not in needed and self.writes(op)]
