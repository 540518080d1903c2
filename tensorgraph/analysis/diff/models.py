"""How two models differ beside their graphs: in state, signatures, initializers and files."""

from __future__ import annotations

import filecmp
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from tensorgraph.analysis.diff.counters import stem
from tensorgraph.analysis.diff.differences import Difference
from tensorgraph.analysis.diff.tables import in_tables
from tensorgraph.analysis.diff.weights import in_arrays
from tensorgraph.errors import listed
from tensorgraph.files import explained
from tensorgraph.graph import Operation, Tensor
from tensorgraph.model.model import Model
from tensorgraph.model.provenance import Extras
from tensorgraph.model.signature import Signature, parts

_Value = TypeVar("_Value")


class ModelComparison:
    """`names` has the name in the new model of each node that both have."""

    def __init__(self, old: Model, new: Model, names: Mapping[str, str], tolerance: float) -> None:
        self._old, self._new, self._names, self._tolerance = old, new, names, tolerance

    def differences(self) -> Iterator[Difference]:
        """Those in what a `Model` holds."""
        old, new = self._old, self._new
        if set(old.tags) != set(new.tags):
            yield Difference("meta-graph", "", f"tags {list(old.tags)} -> {list(new.tags)}")
        yield from self._in_variables()
        yield from self._in_tables()
        yield from self._in_signatures()
        if _keys(old.initializers, self._names) != _keys(new.initializers, {}):
            before, after = ([op.name for op in model.initializers] for model in (old, new))
            yield Difference("initializer", "", f"initializers {before} -> {after}")
        yield from self._in_assets()

    def in_extras(self, old: Extras, new: Extras) -> Iterator[Difference]:
        """Those in the rest of two models' files, further MetaGraphs aside."""
        for key, mine, theirs in _aligned(old.tensors, new.tensors):
            name = f"the checkpoint's {key}"
            if mine and theirs:
                yield from in_arrays("", name, mine(), theirs(), self._tolerance)
            else:
                yield Difference("weights", "", f"{name} {_change(mine, theirs)}")
        if unread := sorted({*old.unreadable, *new.unreadable}):
            detail = f"not compared, as only TensorFlow can read them: {listed(unread)}"
            yield Difference("weights", "", detail, is_note=True)
        if old.folder and new.folder:
            for name in _changed_files(old.folder / "assets.extra", new.folder / "assets.extra"):
                yield Difference("asset", "", f"the file {name} differs")
        for path, before, after in _aligned(old.objects, new.objects):
            if list(map(stem, before or ())) != list(map(stem, after or ())):
                yield Difference("meta-graph", "", f"the object {path} {_change(before, after)}")
        yield from self._in_collections()

    def _by_new_name(self, values: Mapping[str, _Value]) -> dict[str, _Value]:
        return {self._names[name]: value for name, value in values.items() if name in self._names}

    def _in_variables(self) -> Iterator[Difference]:
        old, new = self._old, self._new
        for before, after in self._names.items():
            has_old, has_new = before in old.variables, after in new.variables
            if has_old and has_new:
                arrays = old.value_of(old.graph[before]), new.value_of(new.graph[after])
                yield from in_arrays(after, "value", *arrays, self._tolerance)
            elif has_old or has_new:
                yield Difference("weights", after, f"value {'added' if has_new else 'removed'}")

    def _in_tables(self) -> Iterator[Difference]:
        old, new = self._old, self._new
        olds, news = ({table.name: table for table in m.saved_tables} for m in (old, new))
        shared = set(self._names.values())
        for name, mine, theirs in _aligned(self._by_new_name(olds), news):
            if mine and theirs:
                yield from in_tables(old.graph, mine, new.graph, theirs, self._tolerance)
            elif name in shared:
                yield Difference("table", name, f"contents {_change(mine, theirs)}")

    def _in_signatures(self) -> Iterator[Difference]:
        for key, old, new in _aligned(self._old.signatures, self._new.signatures):
            if old is None or new is None:
                yield Difference("signature", "", f"signature {key} {_change(old, new)}")
                continue
            before, after = _entries(old, self._names), _entries(new, {})
            if changed := [each for each in before | after if before.get(each) != after.get(each)]:
                detail = f"signature {key} differs in {', '.join(changed)}"
                yield Difference("signature", "", detail)

    def _in_assets(self) -> Iterator[Difference]:
        olds, news = ({t.op.name: p for t, p in m.assets.items()} for m in (self._old, self._new))
        shared = set(self._names.values())
        for name, old, new in _aligned(self._by_new_name(olds), news):
            if old and new:
                for file in _changed_files(old, new):
                    yield Difference("asset", name, f"the file {file} differs")
            elif name in shared:
                yield Difference("asset", name, f"asset {_change(old, new)}")

    def _in_collections(self) -> Iterator[Difference]:
        old, new = self._old.graph, self._new.graph
        for key in sorted({*old.get_all_collection_keys(), *new.get_all_collection_keys()}):
            if _keys(old.get_collection(key), self._names) != _keys(new.get_collection(key), {}):
                yield Difference("meta-graph", "", f"collection {key} differs")


def _aligned(
    old: Mapping[str, _Value], new: Mapping[str, _Value]
) -> list[tuple[str, _Value | None, _Value | None]]:
    return [(key, old.get(key), new.get(key)) for key in sorted(old.keys() | new.keys())]


def _change(old: object, new: object) -> str:
    return "added" if old is None else "removed" if new is None else "differs"


def _keys(items: Iterable[object], names: Mapping[str, str]) -> list[object]:
    """The items, with each operation, tensor and variable as its name in the new model."""

    def key(item: object) -> object:
        if isinstance(item, Tensor):
            return key(item.op), item.value_index
        return names.get(item.name, item.name) if isinstance(item, Operation) else item

    return [key(getattr(item, "handle", item)) for item in items]


def _entries(signature: Signature, names: Mapping[str, str]) -> dict[str, object]:
    found: dict[str, object] = {"method name": signature.method_name}
    for side, entries in ("input", signature.inputs), ("output", signature.outputs):
        found |= {f"{side} {key}": _keys(parts(entry), names) for key, entry in entries.items()}
    for key, default in signature.stored.defaults.items() if signature.stored else ():
        found[f"the default of {key}"] = default
    return found


def _changed_files(old: Path, new: Path) -> list[str]:
    """Of two files, or of all in two folders: the names of those that differ or that one lacks."""
    with explained("read", new):
        inner = {path.relative_to(root) for root in (old, new) for path in root.rglob("*")}
        paths = [Path(), *sorted(inner)]
        return [str(new.name / path) for path in paths if not _are_same(old / path, new / path)]


def _are_same(old: Path, new: Path) -> bool:
    if old.is_file() and new.is_file():
        return filecmp.cmp(old, new, shallow=False)
    return old.is_file() == new.is_file()
