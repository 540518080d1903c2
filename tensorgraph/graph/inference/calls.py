"""Context-sensitive inference through function calls, memoized by the arguments' facts."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from tensorgraph.graph.inference.engine import Inference
from tensorgraph.values.facts import Fact, TensorType

if TYPE_CHECKING:
    from tensorgraph.graph.function import Function
    from tensorgraph.graph.library import Library
    from tensorgraph.graph.operation import Operation

# Each level of calls takes a dozen frames of Python's stack.
DEEPEST_CALL = 48
# Inferring a call costs as much as inlining it, which a small file can make exponential.
MOST_VARIANTS = 2000


class Calls:
    """Inference through the functions of one library: each body once for each set of arguments."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._known: dict[str, dict[Hashable, list[Fact | TensorType]]] = {}
        self._active: list[Function] = []
        self._callers: dict[str, set[Operation]] = {}

    def forget(self, name: str) -> None:
        """Clear all that may depend on a function, which was added, changed or removed."""
        names = [name]
        for changed in names:
            self._known.pop(changed, None)
            for op in self._callers.pop(changed, ()):
                op._graph._inference.forget(op)
                if op._graph._function is not None:
                    names.append(op._graph._function.name)

    def note_use(self, caller: Operation, name: str) -> None:
        """Record that facts depend on the function of this name, or on there being none."""
        self._callers.setdefault(name, set()).add(caller)

    def infer(self, name: str, arguments: Sequence[Fact]) -> list[Fact] | None:
        """The facts of a function's results, or None if they cannot be inferred."""
        function: Function | None = self._library.get(name)
        if function is None:
            return None
        known = self._known.setdefault(name, {})
        key = tuple([fact.key() for fact in arguments])
        if key not in known:
            if (
                function in self._active
                or len(self._active) >= DEEPEST_CALL
                or len(known) >= MOST_VARIANTS
                or len(arguments) != len(function.inputs)
            ):
                return None
            self._active.append(function)
            try:
                known[key] = self._infer_body(function, arguments)
            finally:
                self._active.pop()
        return [item if isinstance(item, Fact) else item.fact() for item in known[key]]

    def _infer_body(self, function: Function, arguments: Sequence[Fact]) -> list[Fact | TensorType]:
        call = inference_for(function, arguments)
        passed = frozenset[str]().union(*(fact.symbols() for fact in arguments))
        outputs = function.outputs
        call.infer([tensor._op for tensor in outputs])
        results: list[Fact | TensorType] = []
        for exit_op in function.exits[:-1]:
            (fact,) = call._input_facts(exit_op)
            # A symbol that arose inside the body stands for another number in each call.
            is_reusable = fact.value is not None and fact.symbols() <= passed
            results.append(fact if is_reusable else fact.tensor_type().restricted(passed))
        return results


def inference_for(function: Function, arguments: Sequence[Fact]) -> Inference:
    """The facts of a body in one call. A shape that an argument declares may be stale."""
    own = function.graph._inference
    call = Inference(function.graph)
    call.declared = own.declared
    for tensor, fact in zip(function.inputs, arguments):
        stated = own.given[tensor._op]
        if fact.handle is None and stated.handle is not None:
            fact = Fact(fact.dtype, fact.shape, None, stated.handle)
        call.given[tensor._op] = fact
    return call
