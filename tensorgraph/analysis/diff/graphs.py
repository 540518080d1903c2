"""The differences between two graphs: in structure, attrs, functions and weights."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Iterator
from numbers import Real

from tensorgraph.analysis import unwrap_graph
from tensorgraph.analysis.diff.differences import Difference, Differences
from tensorgraph.analysis.diff.matching import Matching
from tensorgraph.analysis.diff.models import in_models
from tensorgraph.analysis.diff.weights import in_tensors
from tensorgraph.errors import DTypeError
from tensorgraph.graph import Function, Graph, Operation
from tensorgraph.graph.digests import effective_attrs
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.model.model import Model
from tensorgraph.values.attrs import Attr, Attrs, FunctionRef


@collector_paused()
def diff(a: Graph | Model, b: Graph | Model, *, tolerance: float = 0.0) -> Differences:
    """What changes from `a` to `b`. Node order, default attrs and stored shapes are ignored.

    A node or function with another name in the same place counts as renamed. Floating-point weights
    that differ by at most `tolerance` are only noted. Of two models, it also compares the
    values of the variables, the signatures and the assets.
    """
    old, new = unwrap_graph(a), unwrap_graph(b)
    if not isinstance(tolerance, Real) or not tolerance >= 0:
        raise DTypeError(f"`tolerance` must be a number that is 0 or more, but got {tolerance!r}.")
    pairs = Matching(old, new).pairs
    found = list(_Comparison(old, new, tolerance).differences(pairs))
    if isinstance(a, Model) and isinstance(b, Model):
        origins = {match.name: op.name for op, match in pairs.items() if match.name != op.name}
        found += in_models(a, b, origins, tolerance)
    return Differences(found)


class _Comparison:
    def __init__(self, old: Graph, new: Graph, tolerance: float) -> None:
        self._old, self._new, self._tolerance = old, new, tolerance
        self._names = {name: name for name in old.functions if name in new.functions}
        self._taken = set(self._names)
        self._pending = list(self._names)

    def differences(self, pairs: dict[Operation, Operation]) -> Iterator[Difference]:
        old, new = self._old, self._new
        yield from self._in_graphs(old, new, pairs, "")
        # Comparing two bodies may pair further functions, so the list grows on the way.
        for name in self._pending:
            yield from self._in_functions(old.functions[name], new.functions[self._names[name]])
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

    def _renamed(self, function: str) -> str:
        return self._names.get(function, function)

    def _in_functions(self, old: Function, new: Function) -> Iterator[Difference]:
        if old.name != new.name:
            yield Difference("renamed", "", f"renamed from {old.name}", new.name)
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
            if mine not in self._names and theirs not in self._taken:
                self._names[mine] = theirs
                self._taken.add(theirs)
                self._pending.append(mine)
        if old.name != new.name:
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
        if old.attrs is not new.attrs:
            mine_attrs, their_attrs = effective_attrs(old), effective_attrs(new)
            if old.type != new.type:
                # Another op has other attrs; only those that both have say something.
                mine_attrs = {k: v for k, v in mine_attrs.items() if k in their_attrs}
                their_attrs = {k: their_attrs[k] for k in mine_attrs}
            yield from self._in_attrs(new.name, mine_attrs, their_attrs)

    def _in_attrs(
        self, node: str, old: dict[str, Attr], new: dict[str, Attr]
    ) -> Iterator[Difference]:
        for name in sorted(old.keys() | new.keys()):
            mine, theirs = old.get(name), new.get(name)
            if mine is theirs:
                continue
            if mine and theirs and mine.kind == theirs.kind == "tensor":
                yield from in_tensors(node, name, mine.value, theirs.value, self._tolerance)
            elif not (mine and theirs and self._are_same(mine, theirs)):
                detail = f"{name} {_format_attr(mine)} -> {_format_attr(theirs)}"
                yield Difference("attr", node, detail)

    def _are_same(self, old: Attr, new: Attr) -> bool:
        if old.kind == new.kind and "func" in old.kind:
            mine, theirs = ([a.value] if a.kind == "func" else list(a.value) for a in (old, new))
            return [FunctionRef(self._renamed(f.name), f.attrs) for f in mine] == theirs
        return old == new or (old.kind in ("list", "unset") and new.kind in ("list", "unset"))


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
