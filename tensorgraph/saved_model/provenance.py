"""What a model was loaded from, and how it looked then."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from tensorgraph.formats.source import Source
from tensorgraph.graph import Operation, Tensor
from tensorgraph.model.model import Model
from tensorgraph.model.signature import parts
from tensorgraph.proto.model_pb2 import MetaGraphDef
from tensorgraph.saved_model.folders import MAIN_FILES
from tensorgraph.saved_model.meta_graphs import MetaGraph
from tensorgraph.saved_model.variable_keys import StoredValues


class Origin(NamedTuple):
    source: Source
    metas: list[MetaGraph]
    # None for a bare graph.
    meta: MetaGraph | None
    values: StoredValues | None
    outline: dict[tuple[str, ...], Any]

    @property
    def fields(self) -> MetaGraphDef:
        return self.meta.fields if self.meta else MetaGraphDef()

    @property
    def is_saved_model(self) -> bool:
        return self.source.kind == "savedmodel"

    @property
    def folder(self) -> Path | None:
        """A SavedModel's own folder."""
        return self.source.path.parent if self.is_saved_model and self.source.path else None

    @property
    def owns_its_folder(self) -> bool:
        """A main file that goes by another name, as a download may, lies among unrelated files."""
        return self.source.path is not None and self.source.path.name in MAIN_FILES


def container_of(model: Model) -> Origin | None:
    """The origin of a model that was loaded from a SavedModel or a MetaGraph."""
    origin: Origin | None = model.origin
    return origin if origin and origin.meta else None


def outline(model: Model) -> dict[tuple[str, ...], Any]:
    """Each part of a model that a MetaGraph stores, by names, to tell later which has changed."""
    graph = model.graph
    found: dict[tuple[str, ...], Any] = {
        ("tags",): tuple(model.tags),
        ("initializers",): _names(model.initializers),
        ("assets",): {t.name: path for t, path in model.assets.items() if t.op in graph},
    }
    for key, signature in model.signatures.items():
        sides = (signature.inputs, signature.outputs)
        names = [{name: _names(parts(entry)) for name, entry in side.items()} for side in sides]
        found["signature", key] = names, signature.method_name
    for key in graph.get_all_collection_keys():
        found["collection", key] = _names(graph.get_collection(key))
    return found


def _names(items: list[Any]) -> list[Any]:
    return [item.name if isinstance(item, Tensor | Operation) else item for item in items]
