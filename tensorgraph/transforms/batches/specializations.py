"""Editing a function for one call site, with the facts that hold there."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial

from tensorgraph.graph import Function, Graph
from tensorgraph.graph.inference.call_sites import CallSite, assuming
from tensorgraph.graph.traversal import needed_functions
from tensorgraph.rewrite.edits import remove_functions
from tensorgraph.rewrite.specialization import Specializer
from tensorgraph.transforms.batches.editor import Summary
from tensorgraph.transforms.names import rename_functions
from tensorgraph.values.facts import Fact


class Specializations:
    """Of what a call site gives, only shapes and integers in terms of `symbols` tell two apart."""

    def __init__(self, symbols: frozenset[str]) -> None:
        self._symbols = symbols
        self._specializer = Specializer()
        self._summaries: dict[Hashable, Summary] = {}

    def get(
        self, site: CallSite, edit: Callable[[Graph], Summary], task: Hashable = None
    ) -> tuple[Function, Summary]:
        """The function as `edit` leaves it, and what that gave. Other edits need another `task`."""
        has_value = [f.dtype.is_integer and f.symbols() <= self._symbols for f in site.arguments]
        arguments = [
            fact if is_kept else fact.tensor_type().restricted(self._symbols)
            for fact, is_kept in zip(site.arguments, has_value)
        ]
        key = site.function, task, *[a.key() if isinstance(a, Fact) else a for a in arguments]
        facts = [a if isinstance(a, Fact) else a.fact() for a in arguments]
        function = self._specializer.get(site.function, key, partial(self._edit, key, facts, edit))
        return function, self._summaries.get(key, Summary())  # There is none yet in a recursion.

    def _edit(
        self, key: Hashable, facts: list[Fact], edit: Callable[[Graph], Summary], clone: Function
    ) -> bool:
        with assuming(clone, facts):
            summary = self._summaries[key] = edit(clone.graph)
        return bool(summary.edits)

    def finish(self, graph: Graph, keep_originals: bool = False) -> None:
        """Where no call of a function is left, its first specialization takes its place."""
        needed = {function.name for function in needed_functions(graph)}
        originals = self._specializer.originals
        firsts = {f.name: name for name, f in reversed(originals.items()) if name in needed}
        names = {
            new: old for old, new in firsts.items() if old not in needed and not keep_originals
        }
        gradients = graph.functions.gradients
        remove_functions(graph, {*names.values(), *originals.keys() - needed})
        rename_functions(graph, names)
        if gradients:
            graph.functions.set_gradients(gradients)
