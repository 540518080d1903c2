"""New names for operations, and for the loops, resources and functions that also go by name."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any

from tensorgraph.errors import DTypeError, GraphError, listed
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.call_graph import redirect_calls
from tensorgraph.graph.lookup import find_op
from tensorgraph.graph.names import check_name
from tensorgraph.graph.op_types import ENTERS
from tensorgraph.graph.traversal import all_operations
from tensorgraph.graph.variables import ANONYMOUS
from tensorgraph.rewrite.edits import remove_functions, reserve_name
from tensorgraph.rewrite.pass_manager import PassManager, Subject
from tensorgraph.rewrite.registry import transform


@transform
def rename(graph: Subject, names: Mapping[Any, str]) -> Subject:
    """Rename operations, all at once, so that two may swap. Inputs and colocation follow.

    A key that ends in `/` is a scope, and renames all that is within it.
    """
    if not isinstance(names, Mapping):
        raise DTypeError(f"Expected new names by the old ones, but got {type(names).__name__}.")
    manager = PassManager(graph)
    scopes = {old: new for old, new in names.items() if isinstance(old, str) and old.endswith("/")}
    new_names = _moved_scopes(manager.graph, scopes) if scopes else {}
    for old, new in names.items():
        if old not in scopes:
            new_names[find_op(manager.graph, old)] = new
    _rename_operations(manager.graph, new_names)
    return manager.finish(graph)


def _moved_scopes(graph: Graph, scopes: Mapping[str, str]) -> dict[Operation, str]:
    """The new names of the operations in these scopes. The innermost scope decides."""
    names, empty = {}, dict.fromkeys(scopes)
    for op in graph:
        for scope in accumulate(f"{part}/" for part in op.name.split("/")[:-1]):
            if scope in scopes:
                prefix = scopes[scope].rstrip("/") + "/" if scopes[scope] else ""
                names[op] = prefix + op.name.removeprefix(scope)
                empty.pop(scope, None)
    if empty:
        raise GraphError(f"The graph has no operation in the scope {listed(empty)}.")
    return names


@transform
def add_prefix(graph: Subject, prefix: str) -> Subject:
    """Put every operation, loop frame, shared name and function under `prefix`.

    The result can share a session with the original. Functions keep their names where a model's
    object graph refers to them.
    """
    check_name(prefix)
    manager, scope = PassManager(graph), prefix.rstrip("/") + "/"
    edited, library = manager.graph, manager.graph.functions
    _rename_operations(edited, {op: scope + op.name for op in edited})
    scope_runtime_names(edited, scope, ())
    if not manager.has_object_graph:
        word = re.sub(r"\W", "_", scope, flags=re.ASCII)
        rename_functions(edited, {name: library.unique_name(word + name) for name in library})
    return manager.finish(graph)


def _rename_operations(graph: Graph, names: Mapping[Operation, str]) -> None:
    for name in names.values():
        check_name(name)
    counts = Counter(names.values())
    clashes = [n for n in counts if counts[n] > 1 or (n in graph and graph[n] not in names)]
    if clashes:
        raise GraphError(f"Two operations would be named {listed(clashes)}. Choose other names.")
    for op in names:
        if op.name in counts:
            graph.rename(op, graph.unique_name("renaming"))
    for op, name in names.items():
        graph.rename(op, name)


def _runtime_names(ops: Iterable[Operation]) -> Iterator[tuple[Operation, str, bytes]]:
    """The attrs by which the runtime tells which nodes belong to one loop or use one resource."""
    for op in ops:
        key = "frame_name" if op.type in ENTERS else "shared_name"
        name = op.attrs.get(key) if op.attrs.may_mention(key.encode()) else None
        if isinstance(name, bytes) and name not in (b"", ANONYMOUS):
            yield op, key, name


def scope_runtime_names(graph: Graph, scope: str, others: Iterable[Operation]) -> None:
    """Put frames and shared names in a scope, and number those that one of `others` has."""
    own = list(_runtime_names(all_operations(graph)))
    taken = {name for _, _, name in _runtime_names(others)} if own else set()
    renamed: dict[bytes, bytes] = {}
    for op, key, name in own:
        if name not in renamed:
            renamed[name] = reserve_name(scope.encode() + name, taken)
        op.graph.set_attr(op, key, renamed[name])


def rename_functions(graph: Graph, names: Mapping[str, str]) -> None:
    """Give functions free names. Calls and gradients follow."""
    library = graph.functions
    gradients = library.gradients
    for old, new in names.items():
        library.add(library[old].copy(new))
    for op in list(all_operations(graph)) if names else ():
        redirect_calls(op, names)
    remove_functions(graph, names)
    if gradients:
        library.set_gradients({names.get(f, f): names.get(g, g) for f, g in gradients.items()})
