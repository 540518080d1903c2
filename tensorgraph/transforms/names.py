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
from tensorgraph.graph.names import VALID_NAME, check_name, without_calls
from tensorgraph.graph.op_types import ENTERS
from tensorgraph.graph.traversal import all_operations
from tensorgraph.graph.variables import ANONYMOUS
from tensorgraph.model.model import Model
from tensorgraph.rewrite.edits import remove_functions, reserve_name
from tensorgraph.rewrite.pass_manager import PassManager, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.transforms.user_names import find_name, reveal


@transform
def rename(graph: Subject, names: Mapping[Any, str]) -> Subject:
    """Rename operations, all at once, so that two may swap. Inputs and colocation follow.

    A key that ends in `/` is a scope, and renames all that is within it.
    """
    if not isinstance(names, Mapping):
        raise DTypeError(f"Expected new names by the old ones, but got {type(names).__name__}.")
    manager = PassManager(graph)
    scopes = {old: new for old, new in names.items() if isinstance(old, str) and old.endswith("/")}
    edited, own = manager.graph, dict[Operation, str]()
    subject = manager.model or edited
    found = {old: find_name(subject, old, layers=False) for old in names if old not in scopes}
    reveal(edited, found.values())
    for old, name in found.items():
        op, new = find_op(edited, name), names[old]
        if own.setdefault(op, new) != new:
            raise GraphError(f"{op.name!r} is given two names, {own[op]!r} and {new!r}.")
    moved = _moved_scopes(edited, {_whole_scope(edited, old): new for old, new in scopes.items()})
    _rename_operations(edited, moved | own)
    return manager.finish(graph)


def _scopes_of(op: Operation) -> Iterator[str]:
    return accumulate(f"{part}/" for part in op.name.split("/")[:-1])


def _whole_scope(graph: Graph, ending: str) -> str:
    """The scope of this name, or else the one whose name ends so."""
    scopes = dict.fromkeys(scope for op in graph for scope in _scopes_of(op))
    found = [ending] if ending in scopes else [s for s in scopes if s.endswith(f"/{ending}")]
    if not found:
        raise GraphError(f"The graph has no operation in the scope {ending!r}.")
    if len(found) > 1:
        raise GraphError(f"{ending!r} is ambiguous. Name one of {listed(found)}.")
    return found[0]


def _moved_scopes(graph: Graph, scopes: Mapping[str, str]) -> dict[Operation, str]:
    """The new names of the operations in these scopes. The innermost scope decides."""
    names = {}
    for op in graph:
        for scope in _scopes_of(op):
            if scope in scopes:
                prefix = scopes[scope].rstrip("/") + "/" if scopes[scope] else ""
                names[op] = prefix + op.name.removeprefix(scope)
    return names


def with_short_names(model: Model) -> Model:
    """Without the scopes that inlined calls leave, where no other node has the shorter name."""
    taken, names = {op.name for op in model.graph}, {}
    for op in model.graph:
        if (short := without_calls(op.name)) not in taken and VALID_NAME.fullmatch(short):
            taken.add(short)
            names[op.name] = short
    model = rename(model, names)
    for key, each in model.signatures.items():
        inputs, outputs = (
            {k if names.get(k) in side else names.get(k, k): entry for k, entry in side.items()}
            for side in (each.inputs, each.outputs)
        )
        model.signatures[key] = each._replace(inputs=inputs, outputs=outputs)
    return model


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
