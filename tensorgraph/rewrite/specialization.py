"""Specializing functions: a clone for each way in which one is called."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable

from tensorgraph.errors import LimitError
from tensorgraph.graph import Function
from tensorgraph.graph.inference.calls import DEEPEST_CALL, MOST_VARIANTS


class Specializer:
    """Cache of specialized functions, keyed by function and by what is known of its arguments."""

    def __init__(self, suffix: str = "") -> None:
        self.originals: dict[str, Function] = {}
        """By the name of each specialization."""
        self._suffix = suffix
        self._by_key: dict[tuple[Function, Hashable], Function] = {}
        self._by_content: dict[bytes, Function] = {}
        self._counts: Counter[Function] = Counter()
        self._open: dict[Function, bool] = {}

    def get(self, function: Function, key: Hashable, edit: Callable[[Function], bool]) -> Function:
        """A clone as `edit` leaves it; or if that returns False, the function itself.

        A clone joins the library only afterwards, so that its edits clear no facts of the callers.
        """
        if found := self._by_key.get((function, key)):
            if found in self._open:
                self._open[found] = True  # A recursive call now names it.
            return found
        self._counts[function] += 1
        if len(self._open) >= DEEPEST_CALL or self._counts[function] > MOST_VARIANTS:
            raise LimitError(
                f"Cannot specialize {function.name!r}: it is within over {DEEPEST_CALL} nested "
                f"functions, or is called in more than {MOST_VARIANTS:,} ways."
            )
        library, number = function.graph.functions, self._counts[function]
        name = library.unique_name(f"{function.name}{self._suffix}_{number}")
        clone = self._by_key[function, key] = function.copy(name)
        self._open[clone] = False
        is_changed = edit(clone)
        if self._open.pop(clone):
            result = clone
        elif is_changed:
            result = self._by_content.setdefault(
                b"".join(clone.copy(function.name).encode()), clone
            )
        else:
            result = function
        if result is clone:
            self.originals[library.add(clone).name] = function
        self._by_key[function, key] = result
        return result
