"""The call graph: finding, searching, cloning and redirecting the functions that an op runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Generic, Protocol, Self, TypeVar

from tensorgraph.graph.function import Function
from tensorgraph.graph.library import Library
from tensorgraph.graph.op_types import CALL_OPS, FUNCTIONAL_OPS
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.traversal import called_functions, reachable
from tensorgraph.values.attrs import Attr, Attrs, FunctionRef


def is_call(op: Operation) -> bool:
    """Whether `op` does nothing but run functions: it is a call, a branch or a loop."""
    return op.type in FUNCTIONAL_OPS or op.type in op.graph.functions


def runs_functions(op: Operation) -> bool:
    """Whether `op` is a call, a branch or a loop whose functions are all in the library."""
    library = op.graph.functions
    if op.type in FUNCTIONAL_OPS:
        return all(function.name in library for function in op.attrs.functions())
    return op.type in library


def callee(op: Operation) -> tuple[Function, Attrs] | None:
    """The function that a plain call runs, and the values of that function's attrs."""
    library = op.graph.functions
    if op.type in library:
        return library[op.type], op.attrs
    reference = op.resolved.values.get("f") if op.type in CALL_OPS else None
    if isinstance(reference, FunctionRef) and reference.name in library:
        return library[reference.name], reference.attrs
    return None


def instantiated(attrs: Attrs, values: Mapping[str, Attr]) -> Attrs:
    """The attrs of a node in a generic function, with the values that a call gives filled in."""
    changes: dict[str, object] = {
        name: values[attr.value.name]
        for name, attr in (attrs.entries.items() if values else ())
        if attr.kind == "placeholder" and attr.value.name in values
    }
    if values:
        changes |= _references(attrs, lambda f: FunctionRef(f.name, instantiated(f.attrs, values)))
    return attrs.updated(changes) if changes else attrs


def redirect_calls(op: Operation, names: Mapping[str, str]) -> None:
    """Make `op` call other functions in place of these."""

    def renamed(old: FunctionRef) -> FunctionRef:
        attrs = old.attrs.updated(_references(old.attrs, renamed))
        return FunctionRef(names.get(old.name, old.name), attrs)

    if op.type in names:
        op.graph.update(op, type=names[op.type])
    if any(function.name in names for function in op.attrs.functions()):
        op.graph.update(op, attrs=op.attrs.updated(_references(op.attrs, renamed)))


def clone_functions(functions: Sequence[Function], library: Library, suffix: str) -> dict[str, str]:
    """Add clones that call each other, with `suffix` on their names. Maps old names to new."""
    names = {function.name: function.name + suffix for function in functions}
    for function in functions:
        library.add(function.copy(names[function.name], library=library))
    for name in names.values():
        for op in library[name].operations:
            redirect_calls(op, names)
    return names


def _references(attrs: Attrs, change: Callable[[FunctionRef], FunctionRef]) -> dict[str, object]:
    """The attrs that name functions, each function changed."""
    return {
        name: change(attr.value) if attr.kind == "func" else list(map(change, attr.value))
        for name, attr in attrs.entries.items()
        if "func" in attr.kind
    }


class _Flags(Protocol):
    def __or__(self, other: Self, /) -> Self: ...


_Found = TypeVar("_Found", bound=_Flags)


class Search(Generic[_Found]):
    """The union of what a test finds in an operation and, if it is a call, in all that it runs.

    An interprocedural analysis with function summaries: each function is visited once, and a
    worklist carries its summary to its callers. So it does not see later edits.
    """

    def __init__(self, test: Callable[[Operation], _Found], nothing: _Found) -> None:
        self._test, self._nothing = test, nothing
        self._known: dict[Function, _Found] = {}

    def __call__(self, op: Operation) -> _Found:
        found = self._test(op)
        for function in _run_by(op):
            found |= self.within(function)
        return found

    def within(self, root: Function) -> _Found:
        """The summary of a function: what the test finds in it and in all that it runs."""
        known = self._known
        if root in known:
            return known[root]
        callers: defaultdict[Function, list[Function]] = defaultdict(list)

        def visit(function: Function) -> list[Function]:
            if function in known:
                return []
            ops = function.operations
            known[function] = reduce(or_, set(map(self._test, ops)), self._nothing)
            inner = [other for op in ops for other in _run_by(op)]
            for other in inner:
                callers[other].append(function)
            return inner

        worklist = list(reachable([root], visit))
        for function in worklist:
            for caller in callers[function]:
                if (union := known[caller] | known[function]) != known[caller]:
                    known[caller] = union
                    worklist.append(caller)
        return known[root]


def _run_by(op: Operation) -> list[Function]:
    return called_functions(op) if op.graph.functions and is_call(op) else []
