"""Writing a model as a SavedModel."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from tensorgraph.errors import GraphError, Notice, listed, suggest
from tensorgraph.files import PathLike, inside, write_file
from tensorgraph.formats.limits import check_message_size
from tensorgraph.formats.source import path_text
from tensorgraph.graph import Graph, Operation, encode_graph
from tensorgraph.graph.lookup import find_op, find_ops
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.traversal import ancestors
from tensorgraph.graph.variables import variable_ops
from tensorgraph.model.model import Model, as_model, changed_values
from tensorgraph.model.signature import producers
from tensorgraph.proto import wire
from tensorgraph.proto.model_pb2 import MetaGraphDef, SavedModel
from tensorgraph.proto.wire import Buffer
from tensorgraph.saved_model import assets, folders, meta_graph_reader, meta_graph_writer
from tensorgraph.saved_model.checkpoint import Checkpoint, slices
from tensorgraph.saved_model.checkpoint.copying import copy_checkpoint, verified_records
from tensorgraph.saved_model.checkpoint.encoding import Record
from tensorgraph.saved_model.checkpoint.prefixes import SAVED_MODEL_PREFIX
from tensorgraph.saved_model.checkpoint.reader import V1Checkpoint, files_of
from tensorgraph.saved_model.checkpoint.writer import records_for, write_records
from tensorgraph.saved_model.collection_defs import encode_meta_graph
from tensorgraph.saved_model.loader import load_model, restore_op
from tensorgraph.saved_model.losses import report_losses
from tensorgraph.saved_model.node_names import forget_removed, rename_nodes
from tensorgraph.saved_model.object_graph_writer import review_object_graph
from tensorgraph.saved_model.provenance import ModelFile, container_of, file_of
from tensorgraph.saved_model.saver_ops import table_keys
from tensorgraph.saved_model.variable_keys import StoredValues, restoration
from tensorgraph.values.arrays import Array

_META_GRAPHS = SavedModel.META_GRAPHS_FIELD_NUMBER


def save_model(model: Model, folder: PathLike) -> None:
    """Write a SavedModel, for TensorFlow Serving, `tf.saved_model.load` and the C API.

    A loaded model keeps all that it came with. A model in `folder` is replaced, but only once the
    new one is complete.
    """
    model, target = as_model(model), Path(path_text(folder))
    folders.check_target(target)
    origin, graph = container_of(model), model.graph.copy()
    meta = wire.coerce(MetaGraphDef, origin.fields if origin else b"")
    if origin and origin.renames():
        rename_nodes(meta, origin.current_name)
    asset_files = assets.file_names(model)
    meta_graph_writer.describe(meta, model, graph, asset_files)
    is_edited = origin is None or not _is_as_read(graph, origin)
    if is_edited:
        forget_removed(meta, graph, model.signatures)
    valued = [op for op in variable_ops(graph) if op.name in model.variables]
    keeps_saver = origin is not None and _saver_fits(graph, meta, origin, valued)
    if is_edited or not keeps_saver:
        _check_values(model, graph, restore_op(graph, meta) if keeps_saver else None)
    if not keeps_saver:
        _replace_saver(meta, model, graph, valued)
    elif origin and meta.HasField("object_graph_def") and (is_edited or meta != origin.fields):
        review_object_graph(meta, graph, model, origin)
    if _lost_objects(meta, origin):
        meta_graph_writer.write_assets(meta, asset_files)
    if meta_graph_reader.INIT_SIGNATURE in meta.signature_def and _lost_objects(meta, origin):
        # Without the objects, TensorFlow 2 would take this signature for one that users call.
        initializers = [find_op(graph, op) for op in model.initializers]
        meta_graph_writer.write_initializers(meta, graph, initializers)
    is_same = (
        origin is not None and origin.is_saved_model and not is_edited and meta == origin.fields
    )
    chunks = [origin.source.data] if is_same and origin else _encode(meta, graph, origin)
    with folders.replacing_model(target) as staged:
        prefix = str(staged / SAVED_MODEL_PREFIX)
        if keeps_saver and origin and origin.values is not None:
            is_same &= _write_stored(
                prefix, model, origin, origin.values, valued, _changed_tables(model, graph, meta)
            )
        elif (not keeps_saver and meta.HasField("saver_def")) or _shared_checkpoint(origin):
            write_records(prefix, _new_records(model, origin, valued))
        if origin and origin.folder:
            _copy_companions(origin, origin.folder, staged, is_same)
        assets.copy_new(model, asset_files, staged)
        write_file(staged / folders.MAIN_FILES[0], chunks)
    report_losses(model, meta, keeps_saver)
    _report_left_out(model, origin, target)
    _follow_own_files(model, target)


def _report_left_out(model: Model, origin: ModelFile | None, target: Path) -> None:
    variables = [op.name for op in variable_ops(model.graph)]
    if strays := sorted(changed_values(model).keys() - variables, key=str):
        message = f"The values for {listed(strays)} are not saved: the graph has no such variables."
        warnings.warn(message + suggest(str(strays[0]), variables), Notice, stacklevel=3)
    if origin is None or origin.folder is None or not origin.owns_its_folder:
        return
    source, place = origin.folder.resolve(), target.resolve()
    others = [
        child.name
        for child in sorted(source.glob("[!.]*"))
        if child.is_dir() and child.name not in folders.FOLDERS and not place.is_relative_to(child)
    ]
    if others and place != source:
        message = f"The folders {listed(others)} are no part of a SavedModel, and are not copied."
        warnings.warn(message, Notice, stacklevel=3)


def _follow_own_files(model: Model, target: Path) -> None:
    """If the files that the model reads its values from were replaced, read the new ones."""
    stored = file.values if (file := file_of(model)) else None
    if stored is None:
        return
    if Path(stored.checkpoint.prefix).resolve() == (target / SAVED_MODEL_PREFIX).resolve():
        saved = load_model(target, model.tags)
        model.variables = saved.variables
        model.provenance = saved.provenance and saved.provenance.in_graph(model.graph)
        model.saved_tables, model.opaque_state = saved.saved_tables, saved.opaque_state


def _is_as_read(graph: Graph, origin: ModelFile) -> bool:
    first = encode_graph(graph)[0]
    return isinstance(first, memoryview) and first.obj is origin.source.data


def _saver_fits(
    graph: Graph, meta: MetaGraphDef, origin: ModelFile, valued: list[Operation]
) -> bool:
    """Whether the saver that the model came with puts each value in its place."""
    restore = restore_op(graph, meta)
    if restore is None:
        return not (valued or meta.saver_def.restore_op_name)
    restored = restoration(graph, restore).variables
    if origin.values is None:
        return not restored and not valued
    places, checkpoint = origin.values.places, origin.values.checkpoint
    if isinstance(checkpoint, V1Checkpoint):  # Hosts look for the index that only V2 has.
        return False
    former = origin.former_names()
    return all(places.get(former(op.name)) in restored.get(op.name, ()) for op in valued) and all(
        place.key in checkpoint for each in restored.values() for place in each
    )


def _check_values(model: Model, graph: Graph, restore: Operation | None) -> None:
    """Refuse a model whose signatures would read a variable that nothing has set."""
    results = [op for each in model.signatures.values() for op in producers(each.outputs)]
    needed = ancestors(find_ops(graph, results))
    initialized = ancestors(find_op(graph, op) for op in [*model.initializers, restore] if op)
    lacking = [op.name for op in needed if op.type in VARIABLE_OPS and op not in initialized]
    if lacking := [name for name in lacking if name not in model.variables]:
        raise GraphError(
            f"The variables {listed(lacking)} have no values. Make the model with "
            "`tg.Model.from_session`, or load it with a checkpoint, or set `model.variables`."
        )


def _replace_saver(meta: MetaGraphDef, model: Model, graph: Graph, valued: list[Operation]) -> None:
    lost = {
        "its object graph": meta.HasField("object_graph_def"),
        "the state that only that saver can restore": model.opaque_state is not None,
    }
    if any(lost.values()):
        warnings.warn(
            "The model's own saver does not fit its variables any more, so the model loses "
            f"{' and '.join(what for what in lost if lost[what])}.",
            Notice,
            stacklevel=3,
        )
    meta.ClearField("object_graph_def")
    meta.ClearField("saver_def")
    tables = [graph[table.name] for table in model.saved_tables if table.name in graph]
    if valued or tables:
        meta_graph_writer.write_saver(meta, valued, tables)


def _lost_objects(meta: MetaGraphDef, origin: ModelFile | None) -> bool:
    had_them = origin is not None and origin.fields.HasField("object_graph_def")
    return had_them and not meta.HasField("object_graph_def")


def _encode(meta: MetaGraphDef, graph: Graph, origin: ModelFile | None) -> list[Buffer]:
    own = wire.framed(_META_GRAPHS, encode_meta_graph(meta, graph))
    if origin is None or not origin.is_saved_model:
        chunks = [wire.serialize(SavedModel(saved_model_schema_version=1)), *own]
    else:
        chunks = [wire.split(origin.source.data, _META_GRAPHS)[1]]
        for each in origin.metas:
            chunks += own if each is origin.meta else wire.framed(_META_GRAPHS, [each.data])
    check_message_size(sum(map(len, chunks)))
    return chunks


def _changed_tables(model: Model, graph: Graph, meta: MetaGraphDef) -> dict[str, Array]:
    """Contents that were taken from a session, by their keys in the model's checkpoint."""
    changed = [table for table in model.saved_tables if table.is_changed]
    places = restoration(graph, restore_op(graph, meta)).tables if changed else {}
    return {
        place.key: read()
        for table in changed
        for place, read in zip(places.get(table.name, ()), (table.keys, table.values))
    }


def _write_stored(
    prefix: str,
    model: Model,
    origin: ModelFile,
    stored: StoredValues,
    valued: list[Operation],
    changes: dict[str, Array],
) -> bool:
    """Write the model's checkpoint with the values that were set. True if it is as its folder's."""
    checkpoint, former = stored.checkpoint, origin.former_names()
    for op in (op for op in valued if op.name in changed_values(model)):
        key, extents = stored.places[former(op.name)]
        if extents is None:
            changes[key] = model.value_of(op)
            continue
        if key not in changes:
            changes[key] = checkpoint[key].copy()
        place = slices.bounds(extents, checkpoint.shape(key))
        changes[key][tuple(slice(axis.start, axis.stop) for axis in place)] = model.value_of(op)
    files, folder = files_of(checkpoint), origin.folder
    is_own = folder is not None and Path(checkpoint.prefix) == folder / SAVED_MODEL_PREFIX
    if folder and is_own:
        for file in files:
            inside(folder, os.path.relpath(file, folder), origin.source.path)
    if changes:
        write_records(
            prefix, chain(verified_records(checkpoint, changes), records_for(changes, {}))
        )
        return False
    copy_checkpoint(checkpoint, prefix)
    return is_own


def _shared_checkpoint(origin: ModelFile | None) -> Checkpoint | None:
    """The checkpoint, if other MetaGraphs restore from it too."""
    if origin is None or origin.values is None or len(origin.metas) < 2:
        return None
    return origin.values.checkpoint


def _new_records(
    model: Model, origin: ModelFile | None, valued: list[Operation]
) -> Iterator[Record]:
    tables = [table for table in model.saved_tables if table.name in model.graph]
    values: dict[str, Callable[[], Array]] = {op.name: partial(model.value_of, op) for op in valued}
    contents = {
        key: read for t in tables for key, read in zip(table_keys(t.name), (t.keys, t.values))
    }
    if shared := _shared_checkpoint(origin):
        yield from verified_records(shared, {*values, *contents})
    for key, read in (*values.items(), *contents.items()):
        yield from records_for({key: read()}, {})


def _copy_companions(origin: ModelFile, source: Path, staged: Path, is_same: bool) -> None:
    """All else in the model's folder. The fingerprint holds only while nothing has changed."""

    def is_wanted(relative: Path) -> bool:
        if len(relative.parts) > 1:
            return not relative.as_posix().startswith(f"{SAVED_MODEL_PREFIX}.")
        if (source / relative).is_dir():
            return relative.name in folders.FOLDERS
        if not origin.owns_its_folder:
            return False
        if relative.name == folders.FINGERPRINT:
            return is_same
        return relative.name not in folders.MAIN_FILES and not relative.name.startswith(".")

    folders.copy_tree(source, staged, is_wanted, origin.source.path)
