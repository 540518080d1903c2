"""The file that a model was loaded from, and how the model looked then."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tensorgraph.formats.source import Source
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.serde.node_def import split_index
from tensorgraph.model.digests import signature_digest
from tensorgraph.model.model import Model
from tensorgraph.model.provenance import Extras, FileRoots, Provenance
from tensorgraph.model.signature import Signature, parts, producers
from tensorgraph.proto.model_pb2 import MetaGraphDef
from tensorgraph.saved_model.folders import MAIN_FILES
from tensorgraph.saved_model.meta_graph_reader import read_signatures
from tensorgraph.saved_model.meta_graphs import MetaGraph
from tensorgraph.saved_model.node_names import collection_items, names_in
from tensorgraph.saved_model.variable_keys import StoredValues

Snapshot = dict[tuple[str, ...], object]


@dataclass(frozen=True, kw_only=True)
class ModelFile(Provenance):
    """All that `load_model` read."""

    source: Source
    metas: list[MetaGraph]
    meta: MetaGraph | None
    """None for a bare graph."""
    values: StoredValues | None
    snapshot: Snapshot
    functions: frozenset[str]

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

    def roots(self) -> FileRoots:
        meta, objects = self.fields, self.fields.object_graph_def
        listed = [items for key, items in collection_items(meta) if not key.endswith("_context")]
        groups = [names_in(item) for items in listed for item in items]
        groups += [
            names_in(each) for key, each in meta.signature_def.items() if key.startswith("__")
        ]
        return FileRoots(
            meta.saver_def.filename_tensor_name,
            (*names_in(meta.saver_def), *names_in(objects)),
            tuple(map(tuple, groups)),
            meta.HasField("object_graph_def"),
            frozenset(node.captured_tensor.concrete_function for node in objects.nodes),
        )

    def extras(self, model: Model) -> Extras | None:
        from tensorgraph.saved_model.extras import read_extras  # It imports the loader.

        return read_extras(self, model) if self.meta else None

    def digests(self, signatures: Mapping[str, Signature]) -> dict[str, bytes]:
        return self._digests(signatures, self.current_name)

    def _digests(
        self, signatures: Mapping[str, Signature], name: Callable[[str], str]
    ) -> dict[str, bytes]:
        if not self.fields.HasField("object_graph_def"):
            return {}
        constants = {name(each): each for each in names_in(self.fields.object_graph_def)}
        return {
            key: signature_digest(each, self.functions, constants)
            for key, each in signatures.items()
        }

    def traced_digests(self) -> Mapping[str, bytes]:
        if self.traced is not None or self.meta is None:
            return self.traced or {}
        return self._digests(read_signatures(self.meta.graph(self.source), self.meta), str)

    def former_names(self) -> Callable[[str], str]:
        """From the name of an operation or a tensor to the one in the file; "" if it has none."""
        renames = self.renames()
        former = dict.fromkeys(renames, "") | {new: old for old, new in renames.items()}

        def former_name(name: str) -> str:
            node = name if name in former else split_index(name)[0]
            return former.get(node, node) + name[len(node) :]

        return former_name


def file_of(model: Model) -> ModelFile | None:
    """What a model was loaded from, if it was."""
    return model.provenance if isinstance(model.provenance, ModelFile) else None


def container_of(model: Model) -> ModelFile | None:
    """The same, if that was a SavedModel or a MetaGraph."""
    return file if (file := file_of(model)) and file.meta else None


def snapshot(model: Model, name: Callable[[str], str] = str) -> Snapshot:
    """Each part of a model that a MetaGraph stores, by names, to tell later which has changed."""

    def names(items: list[object] | list[Operation]) -> list[object]:
        return [name(item.name) if isinstance(item, Tensor | Operation) else item for item in items]

    graph = model.graph
    found: Snapshot = {
        ("tags",): tuple(model.tags),
        ("initializers",): names(model.initializers),
        ("assets",): {name(t.name): path for t, path in model.assets.items() if t.op in graph},
    }
    for key, signature in model.signatures.items():
        sides = [
            {k: names(parts(entry)) for k, entry in side.items()}
            for side in (signature.inputs, signature.outputs)
        ]
        found["signature", key] = sides, signature.method_name
        found["shapes", key] = [op.attrs.get("shape") for op in producers(signature.inputs)]
    for key in graph.get_all_collection_keys():
        items = graph.get_collection(key)
        found["collection", key] = names([getattr(item, "handle", item) for item in items])
    return found
