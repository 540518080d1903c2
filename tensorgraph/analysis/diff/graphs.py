"""The differences between two graphs: in structure, attrs, functions and weights."""

from __future__ import annotations

import reprlib
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from numbers import Real

from tensorgraph.analysis import unwrap_graph
from tensorgraph.analysis.diff.counters import LABEL_ATTRS, counters, stem
from tensorgraph.analysis.diff.differences import Difference, Differences
from tensorgraph.analysis.diff.matching import Matching
from tensorgraph.analysis.diff.models import ModelComparison
from tensorgraph.analysis.diff.weights import in_tensors
from tensorgraph.errors import DTypeError
from tensorgraph.graph import Function, Graph, Operation
from tensorgraph.graph.digests import effective_attrs
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.model.model import Model
from tensorgraph.values.attrs import Attr, Attrs, FunctionRef


@collector_paused()
def diff(a: Graph | Model, b: Graph | Model, *, tolerance: float = 0.0) -> Differences:
    """What changes from `a` to `b`. Node order, default attrs and stored shapes are ignored.

    A node or function with another name in the same place counts as renamed. Floating-point weights
    that differ by at most `tolerance` are only noted. So are the counters in the names of
    functions. Of two models, it also compares the variables, tables, signatures, initializers,
    assets and tags, and the rest of their files, such as further MetaGraphs.
    """
    if not isinstance(tolerance, Real) or not tolerance >= 0:
        raise DTypeError(f"`tolerance` must be a number that is 0 or more, but got {tolerance!r}.")
    return Differences(_differences(a, b, tolerance, is_whole_file=True))


def _differences(
    a: Graph | Model, b: Graph | Model, tolerance: float, *, is_whole_file: bool
) -> Iterator[Difference]:
    old, new = unwrap_graph(a), unwrap_graph(b)
    pairs = Matching(old, new).pairs
    yield from _Comparison(old, new, tolerance).differences(pairs)
    if not (isinstance(a, Model) and isinstance(b, Model)):
        return
    models = ModelComparison(a, b, {op.name: match.name for op, match in pairs.items()}, tolerance)
    yield from models.differences()
    mine, theirs = (model.provenance and model.provenance.extras(model) for model in (a, b))
    if mine and theirs:
        yield from models.in_extras(mine if is_whole_file else mine._replace(folder=None), theirs)
    olds, news = (extras.meta_graphs if extras else {} for extras in (mine, theirs))
    further = {*olds, *news} - {frozenset(a.tags), frozenset(b.tags)} if is_whole_file else set()
    for tags in sorted(further, key=sorted):
        title = f"MetaGraph {sorted(tags)}"
        if tags not in olds or tags not in news:
            yield Difference("meta-graph", "", f"{title} {'added' if tags in news else 'removed'}")
            continue
        for found in _differences(olds[tags](), news[tags](), tolerance, is_whole_file=False):
            detail = f"in the {title}: {found}"
            yield found._replace(kind="meta-graph", node="", function="", detail=detail)


class _Comparison:
    def __init__(self, old: Graph, new: Graph, tolerance: float) -> None:
        self._old, self._new, self._tolerance = old, new, tolerance
        self._names: dict[str, str] = {}
        self._taken: set[str] = set()
        self._pending: deque[str] = deque()
        self._resources: dict[tuple[str, bytes], bytes] = {}
        # Once counters have shifted, one name may stand for another function in each graph.
        shifted = set(map(stem, set(old.functions) ^ set(new.functions)))
        for name in old.functions:
            if name in new.functions and (stem(name) not in shifted or stem(name) == name):
                self._pair_functions(name, name)

    def differences(self, pairs: dict[Operation, Operation]) -> Iterator[Difference]:
        old, new = self._old, self._new
        yield from self._in_graphs(old, new, pairs, "")
        yield from self._in_pending_functions()
        for mine, theirs in _namesakes(old.functions, new.functions):
            self._pair_functions(mine, theirs)
            yield from self._in_pending_functions()
        # Where callers paired them in another order, some are left.
        olds = [name for name in old.functions if name not in self._names]
        for mine, theirs in _namesakes(olds, set(new.functions) - self._taken):
            self._pair_functions(mine, theirs)
        yield from self._in_pending_functions()
        for name in old.functions:
            if name not in self._names:
                yield Difference("removed", "", "removed", name)
        for name in new.functions:
            if name not in self._taken:
                yield Difference("added", "", "added", name)
        gradients = {self._renamed(f): self._renamed(g) for f, g in old.functions.gradients.items()}
        if gradients != new.functions.gradients:
            yield Difference("attr", "", f"gradients {gradients} -> {new.functions.gradients}")
        if old.producer != new.producer:
            detail = f"producer version {old.producer} -> {new.producer}"
            yield Difference("version", "", detail, is_note=True)

    def _pair_functions(self, old: str, new: str) -> None:
        if old not in self._names and new not in self._taken:
            self._names[old] = new
            self._taken.add(new)
            self._pending.append(old)

    def _in_pending_functions(self) -> Iterator[Difference]:
        """Comparing two bodies may pair further functions, which are compared too."""
        while self._pending:
            name = self._pending.popleft()
            old, new = self._old.functions[name], self._new.functions[self._names[name]]
            yield from self._in_functions(old, new)

    def _renamed(self, function: str) -> str:
        return self._names.get(function, function)

    def _in_functions(self, old: Function, new: Function) -> Iterator[Difference]:
        if old.name != new.name:
            is_note = stem(old.name) == stem(new.name)
            yield Difference("renamed", "", f"renamed from {old.name}", new.name, is_note=is_note)
        ignored = {"_input_shapes"}
        mine, theirs = (
            {k: v for k, v in f.attrs.entries.items() if k not in ignored} for f in (old, new)
        )
        yield from (d._replace(function=new.name) for d in self._in_attrs("", mine, theirs))
        pairs = Matching(old.graph, new.graph).pairs
        # Callers go by position, so nodes that are the same but in another place do differ.
        for what, ops, matches in zip(("argument", "result"), _boundaries(old), _boundaries(new)):
            places = {match: place for place, match in enumerate(matches)}
            for place, op in enumerate(ops):
                if op in pairs and (moved := places.get(pairs[op], place)) != place:
                    detail = f"{what} {place} -> {what} {moved}"
                    yield Difference("attr", pairs[op].name, detail, new.name)
        yield from self._in_graphs(old.graph, new.graph, pairs, new.name)

    def _in_graphs(
        self, old: Graph, new: Graph, pairs: dict[Operation, Operation], function: str
    ) -> Iterator[Difference]:
        origins = {match: op for op, match in pairs.items()}
        for op in old:
            if op not in pairs:
                yield Difference("removed", op.name, f"removed {op.type}", function)
        for op in new:
            if op not in origins:
                yield Difference("added", op.name, f"added {op.type}", function)
            else:
                found = self._in_ops(origins[op], op, pairs)
                yield from (difference._replace(function=function) for difference in found)

    def _in_ops(
        self, old: Operation, new: Operation, pairs: dict[Operation, Operation]
    ) -> Iterator[Difference]:
        def new_name(op: Operation) -> str:
            return pairs.get(op, op).name

        for mine, theirs in zip(_callees(old), _callees(new)):
            is_replaced = mine not in self._new.functions and theirs not in self._old.functions
            if is_replaced or stem(mine) == stem(theirs):
                self._pair_functions(mine, theirs)
        # No caller sees the names inside a function.
        if old.name != new.name and not (new.graph.function and stem(old.name) == stem(new.name)):
            yield Difference("renamed", new.name, f"renamed from {old.name}")
        if self._renamed(old.type) != new.type:
            yield Difference("op", new.name, f"op {old.type} -> {new.type}")
        before = _input_names(old, map(new_name, old.dependencies()))
        after = _input_names(new, (op.name for op in new.dependencies()))
        if before != after:
            yield Difference("inputs", new.name, f"inputs {_listed(before)} -> {_listed(after)}")
        if old.device != new.device:
            yield Difference("device", new.name, f"device {old.device!r} -> {new.device!r}")
        leaders = [new_name(old.graph[n]) if n in old.graph else n for n in old.attrs.colocations]
        before, after = sorted(leaders), sorted(new.attrs.colocations)
        if before != after:
            detail = f"colocation {_listed(before)} -> {_listed(after)}"
            yield Difference("device", new.name, detail)
        if old.attrs is not new.attrs or "shared_name" in old.attrs:
            mine_attrs, their_attrs = effective_attrs(old), effective_attrs(new)
            if _has_generated_name(old, new):
                del mine_attrs["shared_name"], their_attrs["shared_name"]
                yield from self._in_sharing(old, new)
            if old.type != new.type:
                # Another op has other attrs; only those that both have say something.
                mine_attrs = {k: v for k, v in mine_attrs.items() if k in their_attrs}
                their_attrs = {k: their_attrs[k] for k in mine_attrs}
            yield from self._in_attrs(new.name, mine_attrs, their_attrs)

    def _in_sharing(self, old: Operation, new: Operation) -> Iterator[Difference]:
        """Of generated shared names, it only matters which nodes have the same one."""
        mine, theirs = old.get_attr("shared_name"), new.get_attr("shared_name")
        forward = self._resources.setdefault(("old", mine), theirs)
        if (forward, self._resources.setdefault(("new", theirs), mine)) != (theirs, mine):
            yield Difference("attr", new.name, "its shared_name is shared with other nodes")

    def _in_attrs(
        self, node: str, old: dict[str, Attr], new: dict[str, Attr]
    ) -> Iterator[Difference]:
        for name in sorted(old.keys() | new.keys()):
            mine, theirs = old.get(name), new.get(name)
            if mine is theirs:
                continue
            if mine and theirs and mine.kind == theirs.kind == "tensor":
                yield from in_tensors(node, name, mine.value, theirs.value, self._tolerance)
            elif not (mine and theirs and self._are_same(name, mine, theirs)):
                detail = f"{name} {_format_attr(mine)} -> {_format_attr(theirs)}"
                yield Difference("attr", node, detail)

    def _are_same(self, name: str, old: Attr, new: Attr) -> bool:
        if name in LABEL_ATTRS and old.kind == new.kind == "string":
            return stem(old.value) == stem(new.value)
        if old.kind == new.kind and "func" in old.kind:
            mine, theirs = ([a.value] if a.kind == "func" else list(a.value) for a in (old, new))
            return [FunctionRef(self._renamed(f.name), f.attrs) for f in mine] == theirs
        return old == new or (old.kind in ("list", "unset") and new.kind in ("list", "unset"))


def _has_generated_name(old: Operation, new: Operation) -> bool:
    """Whether two resources other than variables have shared names of one stem."""
    mine, theirs = (op.resolved.values.get("shared_name") for op in (old, new))
    if old.type in VARIABLE_OPS or not (isinstance(mine, bytes) and isinstance(theirs, bytes)):
        return False
    return bool(mine and theirs) and stem(mine) == stem(theirs)


def _namesakes(olds: Iterable[str], news: Iterable[str]) -> list[tuple[str, str]]:
    """Functions whose names differ at most in counters. Callers, which are made last, are first."""
    groups: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, names in enumerate((olds, news)):
        for name in sorted(names, key=lambda name: (counters(name), name)):
            groups[stem(name)][side].append(name)
    pairs: list[tuple[str, str]] = []
    for mine, theirs in groups.values():
        equal = set(mine) & set(theirs) if len(mine) != len(theirs) else set()
        pairs += [(name, name) for name in equal] or zip(mine, theirs)
    return sorted(pairs, key=lambda pair: (counters(pair[0]), pair), reverse=True)


def _boundaries(function: Function) -> tuple[list[Operation], list[Operation]]:
    return [tensor.op for tensor in function.inputs], function.exits[:-1]


def _callees(op: Operation) -> list[str]:
    """The functions that `op` names, sorted by attr name, since a file's order is arbitrary."""
    library = op.graph.functions
    if not library:
        return []
    attrs = Attrs.of({key: a for key, a in sorted(op.attrs.entries.items()) if "func" in a.kind})
    return [name for name in (op.type, *(f.name for f in attrs.functions())) if name in library]


def _input_names(op: Operation, producers: Iterable[str]) -> list[str]:
    names = list(producers)
    data = [
        f"{name}:{t.value_index}" if t.value_index else name for name, t in zip(names, op.inputs)
    ]
    return data + sorted({f"^{name}" for name in names[len(data) :]})


def _listed(names: list[str]) -> str:
    return f"[{', '.join(names[:12])}{', ...' * (len(names) > 12)}]"


def _format_attr(attr: Attr | None) -> str:
    if attr is None:
        return "unset"
    items = attr.value if type(attr.value) is tuple else [attr.value]
    words = [reprlib.repr(v).removeprefix("b") if isinstance(v, bytes) else str(v) for v in items]
    return _listed(words) if type(attr.value) is tuple else words[0]
