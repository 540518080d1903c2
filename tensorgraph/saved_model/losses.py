"""Saying what a SavedModel lacks of the file that its graph came from."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterable, Mapping

from google.protobuf.message import Message

from tensorgraph.errors import Notice, listed
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.lookup import find_ops, has_name
from tensorgraph.graph.traversal import ancestors, needed_functions
from tensorgraph.graph.variables import sharing, variable_ops
from tensorgraph.model.model import Model
from tensorgraph.model.signature import producers
from tensorgraph.proto.model_pb2 import MetaGraphDef
from tensorgraph.saved_model.folders import EXTRAS
from tensorgraph.saved_model.meta_graph_reader import (
    ASSETS_COLLECTION,
    INIT_COLLECTIONS,
    INIT_SIGNATURE,
)
from tensorgraph.saved_model.node_names import collection_items, names_in, rename_nodes
from tensorgraph.saved_model.provenance import ModelFile, container_of

_SIGNATURES = "the signatures"
_COLLECTIONS = "the collections"
_ASSETS = "the assets"
_VALUES = "the values of"
_STATE = "the saved contents of"
_STATIC_TABLES = ("HashTable", "HashTableV2")
_TABLE_LOADS = ("InitializeTable", "LookupTableImport")


def note_contents(model: Model) -> None:
    """Leave a list of the file's parts with the graph, for a new `Model` that is made around it."""
    if (file := container_of(model)) is None:
        return
    state = model.opaque_state.targets if model.opaque_state else []
    others = [",".join(meta.tags) for meta in file.metas if meta is not file.meta]
    extras = file.folder and (file.folder / EXTRAS).is_dir()
    contents = _contents(model, file.fields) | {
        _VALUES: list(model.variables),
        _STATE: [*(table.name for table in model.saved_tables), *state],
        "the other MetaGraphs, tagged": others,
        "the folder": [EXTRAS] if extras else [],
    }
    has_objects = file.fields.HasField("object_graph_def")
    model.graph._file_contents = {"the object graph": []} if has_objects else {}
    model.graph._file_contents |= {kind: names for kind, names in contents.items() if names}


def _contents(model: Model, meta: MetaGraphDef) -> dict[str, list[str]]:
    return {
        _SIGNATURES: sorted(set(meta.signature_def) - {INIT_SIGNATURE}),
        _COLLECTIONS: sorted(set(meta.collection_def) - {*INIT_COLLECTIONS, ASSETS_COLLECTION}),
        _ASSETS: sorted({path.name for t, path in model.assets.items() if t.op in model.graph}),
    }


def report_losses(model: Model, meta: MetaGraphDef, keeps_checkpoint: bool) -> None:
    """Give notices of what `meta`, as it was saved for the model, is without."""
    file = container_of(model)
    lost = _lost_with_nodes(model, meta, file, keeps_checkpoint) if file else _left(model, meta)
    if lost:
        parts = "; ".join(f"{kind} {listed(n, 4)}" if n else kind for kind, n in lost.items())
        message = (
            f"Not saved, as nodes that they need are gone: {parts}."
            if file
            else f"The graph came from a model of which these are not saved: {parts}. To keep "
            "them, edit and save the Model that `tg.load_model` gives."
        )
        warnings.warn(message, Notice, stacklevel=3)
    if file is None and (empty := _empty_tables(model)):
        warnings.warn(
            f"Nothing in the saved model fills the tables {listed(empty)}, so a lookup will fail. "
            "Put the operations that fill them into `model.initializers`.",
            Notice,
            stacklevel=3,
        )


def _left(model: Model, meta: MetaGraphDef) -> dict[str, list[str]]:
    """For a model that has only a file's graph. What freezing made constants of is not lost."""
    graph = model.graph
    if not (had := graph._file_contents):
        return {}
    filled = {op.name for op in ancestors(find_ops(graph, model.initializers))}
    filled.update(table.name for table in model.saved_tables)
    unset = {op.name for op in variable_ops(graph) if op.name not in model.variables}
    kept: dict[str, Collection[str]] = {
        **_contents(model, meta),
        _VALUES: set(had.get(_VALUES, ())) - unset,
        _STATE: {name for name in had.get(_STATE, ()) if name in filled or name not in graph},
    }
    lost = {kind: [n for n in names if n not in kept.get(kind, ())] for kind, names in had.items()}
    return {kind: names for kind, names in lost.items() if names or not had[kind]}


def _lost_with_nodes(
    model: Model, meta: MetaGraphDef, file: ModelFile, keeps_checkpoint: bool
) -> dict[str, list[str]]:
    """What was deleted by itself, with its nodes left in place, was meant to go."""
    graph, before = model.graph, MetaGraphDef()
    if keeps_checkpoint and meta == file.fields:
        return {}
    before.CopyFrom(file.fields)
    rename_nodes(before, file.current_name)
    items: dict[str, Iterable[Message]] = {k: [c] for k, c in before.collection_def.items()}
    items.update(collection_items(before))
    stored = [] if keeps_checkpoint or file.values is None else map(file.current_name, file.values)
    variables, had = {op.name for op in variable_ops(graph)}, _contents(model, before)
    lost = {
        _SIGNATURES: [
            key
            for key in had[_SIGNATURES]
            if key not in meta.signature_def and _names_gone(graph, [before.signature_def[key]])
        ],
        "items of the collections": [
            key
            for key in had[_COLLECTIONS]
            if _names_gone(graph, items[key])
            and meta.collection_def.get(key) != before.collection_def[key]
        ],
        _VALUES: [name for name in stored if name not in variables and len(file.metas) == 1],
    }
    return {kind: names for kind, names in lost.items() if names}


def _names_gone(graph: Graph, messages: Iterable[Message]) -> bool:
    return not all(has_name(graph, name) for message in messages for name in names_in(message))


def _empty_tables(model: Model) -> list[str]:
    """The static tables that the signatures use, and that nothing loads."""
    results = [op for each in model.signatures.values() for op in producers(each.outputs)]
    used = _with_bodies(model.graph, results)
    if any(op.type.startswith(_TABLE_LOADS) for op in used):
        return []
    loaded = _with_bodies(model.graph, model.initializers)
    shared = {sharing(op) for op in loaded if op.type in _STATIC_TABLES} - {()}
    tables = [op for op in used if op.type in _STATIC_TABLES and op not in loaded]
    return [op.name for op in tables if sharing(op) not in shared]


def _with_bodies(graph: Graph, roots: list[Operation]) -> Mapping[Operation, None]:
    needed = ancestors(find_ops(graph, roots))
    inner = [op for function in needed_functions(needed) for op in function.operations]
    return dict.fromkeys([*needed, *inner])
