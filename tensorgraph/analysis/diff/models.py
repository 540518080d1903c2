"""How two models differ beside their graphs: in values, signatures and assets."""

from __future__ import annotations

import filecmp
from collections.abc import Iterator, Mapping
from pathlib import Path

from tensorgraph.analysis.diff.differences import Difference
from tensorgraph.analysis.diff.weights import in_tensors
from tensorgraph.files import explained
from tensorgraph.graph.serde.node_def import split_index
from tensorgraph.model.model import Model
from tensorgraph.model.signature import Signature, parts
from tensorgraph.values.tensors import TensorValue


def in_models(
    old: Model, new: Model, origins: Mapping[str, str], tolerance: float
) -> Iterator[Difference]:
    """`origins` has the former name of each node that was renamed."""
    for name in new.variables:
        if (origin := origins.get(name, name)) in old.variables and name in new.graph:
            arrays = old.value_of(old.graph[origin]), new.value_of(new.graph[name])
            mine, theirs = (TensorValue.of(array, copy=False) for array in arrays)
            yield from in_tensors(name, "value", mine, theirs, tolerance)
    for key in sorted(old.signatures.keys() | new.signatures.keys()):
        if key not in old.signatures or key not in new.signatures:
            change = "added" if key in new.signatures else "removed"
            yield Difference("signature", "", f"signature {key} {change}")
            continue
        before, after = _entries(old.signatures[key], {}), _entries(new.signatures[key], origins)
        if changed := [entry for entry in before | after if before.get(entry) != after.get(entry)]:
            yield Difference("signature", "", f"signature {key} differs in {', '.join(changed)}")
    files = {tensor.op.name: path for tensor, path in old.assets.items()}
    for tensor, path in new.assets.items():
        former = files.get(origins.get(tensor.op.name, tensor.op.name))
        if former is not None and not _are_same(former, path):
            yield Difference("asset", tensor.op.name, f"the file {path.name} differs")


def _entries(signature: Signature, origins: Mapping[str, str]) -> dict[str, list[tuple[str, int]]]:
    found = {}
    for side, entries in ("input", signature.inputs), ("output", signature.outputs):
        for key, entry in entries.items():
            names = [split_index(part.name) for part in parts(entry)]
            found[f"{side} {key}"] = [(origins.get(op, op), index or 0) for op, index in names]
    return found


def _are_same(old: Path, new: Path) -> bool:
    """Of folders and missing files, only the kind is compared."""
    with explained("read", new):
        if old.is_file() and new.is_file():
            return filecmp.cmp(old, new, shallow=False)
        return (old.exists(), old.is_dir()) == (new.exists(), new.is_dir())
