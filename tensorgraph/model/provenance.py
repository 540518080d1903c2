"""Where a model came from: which of its nodes its file refers to, whatever they are named now."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.serde.node_def import split_index
from tensorgraph.model.signature import Signature
from tensorgraph.values.arrays import Array

if TYPE_CHECKING:
    from tensorgraph.model.model import Model


class FileRoots(NamedTuple):
    """What a file needs of its graph besides signatures, initializers and assets, by name."""

    filename: str = ""
    """The tensor that a host feeds the checkpoint's prefix to."""
    saver: tuple[str, ...] = ()
    """The saver's ops, and the constants of the object graph."""
    groups: tuple[tuple[str, ...], ...] = ()
    """Each a variable or a queue, then the ops that a collection lists with it."""
    has_object_graph: bool = False
    fixed_functions: frozenset[str] = frozenset()
    """Those whose inner tensors the object graph names."""


class Extras(NamedTuple):
    """What a SavedModel or a MetaGraph holds besides the `Model`."""

    meta_graphs: Mapping[frozenset[str], Callable[[], Model]]
    """A loader for each further MetaGraph, by its tags."""
    tensors: Mapping[str, Callable[[], Array]]
    """A reader for each checkpoint key that is restored to neither a variable nor a table."""
    unreadable: Sequence[str]
    """Such keys that have no array."""
    objects: Mapping[str, Sequence[str]]
    """By its attribute path, the kind of each object in the object graph, and its functions."""
    folder: Path | None


@dataclass(frozen=True)
class Provenance:
    """A reader's subclass adds the parts of the file that a `Model` does not hold."""

    nodes: Mapping[str, Operation]
    """By the names that they had when the model was read."""
    traced: Mapping[str, bytes] | None = None
    """Digests of the signatures that the object graph agrees with. None: as in the file."""

    @classmethod
    def of(cls, graph: Graph) -> Provenance:
        """One that only remembers the present names."""
        return Provenance(dict(graph._by_name))

    def roots(self) -> FileRoots:
        """What the file refers to, by the names in the file."""
        return FileRoots()

    def extras(self, model: Model) -> Extras | None:
        """The rest of the file that `model` came from. A bare graph has none."""
        return None

    def digests(self, signatures: Mapping[str, Signature]) -> dict[str, bytes]:
        """Digests to compare with `traced`. There are none without an object graph."""
        return {}

    def traced_digests(self) -> Mapping[str, bytes]:
        """`traced`, or if that is None, the digests of the file's signatures."""
        return self.traced or {}

    def current_signatures(self, signatures: Mapping[str, Signature]) -> list[str]:
        """The keys of those that compute what the object graph does."""
        digests = self.digests(signatures)
        traced = self.traced_digests() if digests else {}
        return [key for key, digest in digests.items() if traced.get(key) == digest]

    def agreeing_with(self, signatures: Mapping[str, Signature], keys: list[str]) -> Self:
        """After a transform that has kept the results of these signatures."""
        now = self.digests({key: signatures[key] for key in keys})
        return replace(self, traced={**self.traced_digests(), **now})

    def in_graph(self, graph: Graph) -> Self:
        """For a copy of the model's graph."""
        present = ((name, op.name) for name, op in self.nodes.items() if op in op.graph)
        return replace(self, nodes={name: graph[now] for name, now in present if now in graph})

    def current_name(self, name: str) -> str:
        """The name that an operation or a tensor of the file has now."""
        node = name if name in self.nodes else split_index(name)[0]
        op = self.nodes.get(node)
        return name if op is None or op not in op.graph else op.name + name[len(node) :]

    def renames(self) -> dict[str, str]:
        """The new name of each renamed operation, by its name in the file."""
        return {old: op.name for old, op in self.nodes.items() if op.name != old and op in op.graph}
