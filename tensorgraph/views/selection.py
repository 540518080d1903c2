"""Choosing what a drawing shows of a graph."""

from __future__ import annotations

import warnings
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from tensorgraph.analysis.roles import Role, is_internal_function
from tensorgraph.drawing.figure import Figure
from tensorgraph.drawing.folders import nest
from tensorgraph.drawing.overlays import Heat, Marks, Overlay
from tensorgraph.drawing.overview import LARGE, Overview
from tensorgraph.drawing.scope_roles import RoleIndex
from tensorgraph.drawing.scope_tree import (
    Member,
    Scope,
    drawn_operations,
    graph_tree,
    open_scopes,
    operations_of,
    path_of,
)
from tensorgraph.errors import GraphError, Notice, UnknownNameError, listed, suggest
from tensorgraph.graph import FeedDict, Function, Graph, Operation, Tensor
from tensorgraph.graph.lookup import Named, find_op, find_tensor, has_name, name_of
from tensorgraph.graph.name_search import last_results, search
from tensorgraph.graph.traversal import ancestors, called_functions, needed_functions, reachable
from tensorgraph.layout.scene import Direction, Scene
from tensorgraph.values.arrays import Array
from tensorgraph.views.printed_names import ends_in, labelled, matches, unclustered

HIDEABLE = ("constants", "training", "functions")
_NO_WORK = (Role.VARIABLE, Role.CONSTANT, Role.INTERNAL)


class View(NamedTuple):
    """The options of `tg.draw`, which describes them."""

    depth: int | None = None
    collapse: tuple[str, ...] = ()
    expand: tuple[str, ...] = ()
    focus: tuple[Named, ...] = ()
    radius: int = 2
    outputs: tuple[Named, ...] = ()
    hide: tuple[str, ...] = ()
    values: FeedDict | None = None
    heat: Mapping[str, float] | None = None
    marks: Mapping[str, str] | None = None
    cost: str | None = None  # A `heat` that is given by name.
    level: str = "auto"
    direction: Direction = "auto"
    legend: bool = True
    title: str = "Graph"
    notes: Mapping[str, str] | None = None


def is_large(graph: Graph) -> bool:
    """Whether a drawing of all of its ops would be an overview."""
    return len(list(islice(drawable_operations(graph), LARGE + 1))) > LARGE


def figure_of(graph: Graph, view: View, *, nested: bool = False) -> tuple[Figure, list[str] | None]:
    """The figure, not yet laid out; and if it is an overview, the largest scopes that it closed.

    If it is `nested`, each collapsed box is a folder, and each selected operation is in one.
    """
    known = chain(map(path_of, drawable_operations(graph)), graph.functions)
    roles, overlay = RoleIndex(), overlay_of(view, known)
    names = _Names(graph, view, overlay)
    focus = [op for subject in view.focus for op in names.operations(subject)]
    _check_patterns(graph, view.collapse)
    root, ops, closed = _tree(graph, view, focus, names.expansion, roles, overlay)
    values = values_of(graph, view)
    highlights = set(focus) if len(focus) == len(view.focus) else set()
    if nested:
        nest(root, roles, ops)
    options = {"is_overview": closed is not None, "nested": nested}
    return Figure(root, roles, values, overlay, highlights, **options), closed


class _Expansion(NamedTuple):
    """What `expand` asks for: the paths of scopes to open and to show, and operations to show."""

    opened: frozenset[str] = frozenset()
    shown: frozenset[str | Operation] = frozenset()


def _tree(
    graph: Graph,
    view: View,
    focus: list[Operation],
    expansion: _Expansion,
    roles: RoleIndex,
    overlay: Overlay,
) -> tuple[Scope, list[Operation], list[str] | None]:
    """The scopes, open and closed; the selected operations; and what an overview has closed."""
    ops, bodies = _select(graph, view, focus, roles)
    root = graph_tree(ops, bodies, lambda scope: matches(scope.path, view.collapse))
    ops, scopes = root.operations(), root.walk()[1:]
    whole = _around(scopes, set(focus)) | {s for s in scopes if _is_named(s, expansion.opened)}
    wanted: set[Member] = {*whole, *focus, *(s for s in scopes if s.path in expansion.shown)}
    if expansion != _Expansion():
        # A scope of one operation has no frame, so opening it shows that operation.
        wanted.update(op for op in ops if path_of(op).rpartition("/")[0] in expansion.opened)
        wanted.update(op for op in ops if op in expansion.shown)
    opened = whole | _around(scopes, wanted)
    is_all = "*" in view.expand
    for scope in scopes:
        is_shallow = is_all or view.depth is None or scope.depth < view.depth
        scope.is_open = (is_shallow or scope in opened) and not matches(scope.path, view.collapse)
    if view.depth is not None or is_all or _box_count(root) <= LARGE:
        return root, ops, None
    return root, ops, Overview(root, roles, overlay, wanted | opened, whole).apply()


class _Names:
    """Resolves a view's names, and the labels in the drawings that lead up to it."""

    def __init__(self, graph: Graph, view: View, overlay: Overlay) -> None:
        self._graph, self._view, self._overlay = graph, view._replace(focus=()), overlay
        self._roles = RoleIndex()
        self._earlier: list[_Expansion] = []
        self.expansion = _Expansion()
        labels = []
        for pattern in filter("*".__ne__, view.expand):
            if paths := self._paths(pattern):
                self._expand(paths, [])
            else:
                labels.append(pattern)
        for label in labels:
            self._expand_label(label)

    def _paths(self, pattern: str) -> list[str]:
        """The scopes that fit. In a TF2 model, those that fit from the root hold only weights."""
        paths = _scope_paths(drawable_operations(self._graph), self._graph.functions)
        found = [path for path in paths if matches(path, [pattern])]
        ops = (
            op for op in drawable_operations(self._graph) if self._roles.role(op) not in _NO_WORK
        )
        working = _scope_paths(ops, self._graph.functions)
        if not set(found).isdisjoint(working):
            return found
        return found + [path for path in (working if found else paths) if ends_in(path, pattern)]

    def _expand(self, opened: Iterable[str], shown: Iterable[str | Operation]) -> None:
        self._earlier.append(now := self.expansion)
        self.expansion = _Expansion(now.opened.union(opened), now.shown.union(shown))

    def _expand_label(self, label: str) -> None:
        found = (
            [find_op(self._graph, label)] if has_name(self._graph, label) else self._labelled(label)
        )
        if not found:
            _check_patterns(self._graph, [label])
        scopes = [m.path for m in found if isinstance(m, Scope) and not m.is_cluster]
        ops = [member for member in found if isinstance(member, Operation)]
        shown = [m.path if isinstance(m, Scope) else m for m in unclustered(found)]
        self._expand(
            [*scopes, *(function.name for op in ops for function in called_functions(op))],
            [*shown, *(t.op for op in ops for t in op.inputs if self._roles.is_constant(t.op))],
        )

    def _labelled(self, label: str) -> list[Member]:
        """Opening a box moves the cuts between runs, so each drawing so far has its own labels."""
        for expansion in self.expansion, *reversed(self._earlier):
            root, ops, _ = _tree(self._graph, self._view, [], expansion, self._roles, self._overlay)
            nest(root, self._roles, ops)
            if found := labelled(root, label):
                return found
        return []

    def operations(self, subject: Named) -> list[Operation]:
        """Those that a name or a label stands for."""
        try:
            return _operations(self._graph, subject)
        except GraphError:
            found = self._labelled(subject) if isinstance(subject, str) else []
            if not found:
                raise
            return [op for member in found for op in operations_of(member)]


def ops_scene(
    ops: Iterable[Operation], overlay: Overlay | None = None, roles: RoleIndex | None = None
) -> Scene:
    """A nested scene of some operations of one graph, and of the functions that they call.

    Finding roles takes a pass over the graph, so calls for one graph should share their `roles`.
    """
    ops, roles = list(dict.fromkeys(ops)), roles or RoleIndex()

    def called(callers: Iterable[Operation]) -> list[Function]:
        return [function for op in callers for function in called_functions(op)]

    functions = reachable(called(ops), lambda function: called(function.operations))
    bodies = {f: drawn_operations(f) for f in functions if f.graph is not ops[0].graph}
    root = graph_tree(ops, bodies, lambda scope: False)
    root.is_open = False
    nest(root, roles)
    for scope in root.children():
        if not scope.is_cluster:
            scope.title = scope.title.rpartition("/")[2]  # The scopes around a layer say nothing.
    scene = Figure(root, roles, overlay=overlay, nested=True).scene
    scene.legend = None
    return scene


def values_of(graph: Graph, view: View) -> dict[Tensor, Array]:
    """The view's values, as arrays by tensor."""
    return {_tensor(graph, key): _array(key, value) for key, value in (view.values or {}).items()}


def overlay_of(view: View, known: Iterable[str]) -> Overlay:
    """The view's colouring, with a notice if it has none of the `known` names."""
    colored = view.heat or view.marks
    if colored and colored.keys().isdisjoint(known):
        message = f"The graph has none of {listed(colored, 3)} to colour."
        warnings.warn(message, Notice, stacklevel=7)
    if view.heat is not None:
        return Heat(view.heat)
    return Overlay() if view.marks is None else Marks(view.marks)


def _select(
    graph: Graph, view: View, focus: list[Operation], roles: RoleIndex
) -> tuple[list[Operation], dict[Function, list[Operation]]]:
    """The operations to show, of the graph and of each function."""
    if unknown := sorted(set(view.hide) - set(HIDEABLE)):
        raise GraphError(f"Cannot hide {listed(unknown)}. The choices are {listed(HIDEABLE)}.")
    outputs = [op for subject in view.outputs for op in _operations(graph, subject)]
    if len(outputs) == len(view.outputs):
        roles.overrides.update(dict.fromkeys(outputs, Role.OUTPUT))
    hidden = {Role.CONSTANT} if "constants" in view.hide else set()
    hidden |= {Role.INTERNAL} if "training" in view.hide else set()
    asked = {*focus, *outputs}
    named = asked if len(asked) <= len(view.focus + view.outputs) else set()  # Not by their scope.
    limits: list[Container[Operation]] = [_neighbourhood(focus, view.radius)] if focus else []
    limits += [ancestors(outputs)] if outputs else []
    limited = {op.graph for op in asked}

    def is_shown(op: Operation) -> bool:
        is_within = op.graph not in limited or all(op in ops for ops in limits)
        return op in named or (is_within and not (hidden and roles.role(op) in hidden))

    def shown(ops: list[Operation]) -> list[Operation]:
        kept = list(filter(is_shown, ops))
        missing = {other: None for op in kept for other in op.dependencies() if other.is_missing}
        return [*missing, *kept]

    own = graph.function
    ops = drawn_operations(own) if own else list(graph)
    ops = shown(ops) if graph in limited or not asked else []
    functions = list(graph.functions.values())
    if asked or own or "training" in view.hide:
        used = {*needed_functions([*ops, *asked]), *(body.function for body in limited)}
        functions = [function for function in functions if function in used and function is not own]
    if "training" in view.hide:
        functions = [function for function in functions if not is_internal_function(function.name)]
    if "functions" in view.hide:
        functions = [function for function in functions if function.graph in limited]
    return ops, {function: shown(drawn_operations(function)) for function in functions}


def _neighbourhood(centres: list[Operation], radius: int) -> set[Operation]:
    """The operations at most `radius` edges upstream or downstream of the centres."""
    if radius < 0:
        raise GraphError(f"A radius counts steps from 0 up, but got {radius}.")
    found = set(centres)
    for step in (Operation.dependencies, Operation.users):
        seen, front = set(centres), set(centres)
        for _ in range(radius):
            front = {other for op in front for other in step(op)} - seen
            if not front:
                break
            seen |= front
        found |= seen
    return found


def drawable_operations(graph: Graph) -> Iterable[Operation]:
    """Those of the graph and of its functions."""
    yield from graph
    for function in graph.functions.values():
        yield from drawn_operations(function)


def _operations(graph: Graph, subject: Named) -> list[Operation]:
    """An operation, a tensor's operation, or all that are in a scope or a function."""
    op = getattr(subject, "op", subject)
    if isinstance(op, Operation) and op.graph.functions is graph.functions:
        return [op]  # It may be in a function's body, where its name alone would not find it.
    if has_name(graph, subject):
        return [find_op(graph, subject)]
    name = name_of(subject)
    paths = {op: path_of(op) for op in drawable_operations(graph)}
    prefix = f"{name.rstrip('/')}/"
    found = [op for op, path in paths.items() if path == name]
    if found:
        return found
    found = [op for op, path in paths.items() if path.startswith(prefix)]
    # In a TF2 model, the scope that has a layer's name holds only its weights.
    if not found or (graph.functions and not last_results(found)):
        with suppress(UnknownNameError):
            site = search(graph, name)
            found = list(site.layer) or [site.op]
    if not found:
        hint = suggest(name, [*paths.values(), *_scope_paths(paths, graph.functions)])
        raise UnknownNameError(f"The graph has no operation, scope or function {name!r}.{hint}")
    return found


def _tensor(graph: Graph, key: Named) -> Tensor:
    if isinstance(key, Tensor) and key.graph.functions is graph.functions:
        return key
    return find_tensor(graph, name_of(key))


def _array(key: object, value: object) -> Array:
    try:
        return np.asarray(value, object if isinstance(value, bytes) else None)
    except ValueError as error:
        raise GraphError(f"The value for {key!r} is no array: {error}") from None


def _scope_paths(ops: Iterable[Operation], functions: Iterable[str]) -> list[str]:
    paths = dict.fromkeys(functions)
    for op in ops:
        path = path_of(op)
        while (path := path.rpartition("/")[0]) and path not in paths:
            paths[path] = None
    return list(paths)


def _check_patterns(graph: Graph, patterns: Sequence[str]) -> None:
    paths = _scope_paths(drawable_operations(graph), graph.functions) if patterns else []
    for pattern in patterns:
        if pattern != "*" and not any(matches(path, [pattern]) for path in paths):
            raise UnknownNameError(
                f"The graph has no scope or function {pattern!r}.{suggest(pattern, paths)}"
            )


def _is_named(scope: Scope, paths: Container[str]) -> bool:
    """A scope that holds only one other is drawn as one with it, and answers to both names."""
    return any(scope.path.rsplit("/", up)[0] in paths for up in range(scope.title.count("/") + 1))


def _around(scopes: list[Scope], members: Container[Member]) -> set[Scope]:
    """The scopes that hold any of these members, at any depth. Outer scopes come first."""
    found: set[Scope] = set()
    for scope in reversed(scopes):
        if any(member in members or member in found for member in scope.members):
            found.add(scope)
    return found


def _box_count(root: Scope) -> int:
    opened = open_scopes(root)
    return sum(len(scope.members) for scope in opened) - (len(opened) - 1)
