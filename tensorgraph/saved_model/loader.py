"""Loading a model: a graph from any file, with what its container and its checkpoint hold."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tensorgraph.errors import FileError, FormatError, Notice, UnknownNameError, listed, suggest
from tensorgraph.files import PathLike
from tensorgraph.formats.source import STANDARD_STREAM, Source, naming, path_text, read_source
from tensorgraph.formats.table import FORMATS
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.lookup import find_op
from tensorgraph.graph.variables import variable_ops
from tensorgraph.model.model import SERVE, Model, as_model
from tensorgraph.model.provenance import Provenance
from tensorgraph.model.restored_copies import restored_copies
from tensorgraph.model.values import OpaqueState, Values
from tensorgraph.proto.model_pb2 import MetaGraphDef
from tensorgraph.saved_model import meta_graph_reader, variable_keys
from tensorgraph.saved_model.checkpoint import Checkpoint, read_checkpoint
from tensorgraph.saved_model.checkpoint.prefixes import SAVED_MODEL_PREFIX, find_prefix, prefixes_in
from tensorgraph.saved_model.checkpoint.reader import files_of
from tensorgraph.saved_model.checkpoint.state_file import has_checkpoint, latest_checkpoint
from tensorgraph.saved_model.checkpoint.v1_files import v1_files, without_shard
from tensorgraph.saved_model.entry_point import EntryPoint
from tensorgraph.saved_model.losses import note_contents
from tensorgraph.saved_model.meta_graphs import MetaGraph, choose, meta_graphs
from tensorgraph.saved_model.object_values import object_restoration
from tensorgraph.saved_model.provenance import ModelFile, snapshot
from tensorgraph.saved_model.variable_keys import Restoration, StoredValues


def load_model(
    path: PathLike,
    tags: str | Iterable[str] | None = None,
    checkpoint: PathLike | None = None,
    function: str | None = None,
) -> Model:
    """Read a graph with its signatures and the values of its variables. Nothing is run.

    Args:
        path: A SavedModel or a folder of its numbered versions; a `.meta` file, its checkpoint's
            prefix or their folder; a tensor_stream model; or any file that `load` reads.
        tags: Which MetaGraph to take. Default: the one tagged "serve", or else the untagged one.
        checkpoint: The prefix of the checkpoint to use, in place of the model's own.
        function: A callable of a TF2 model, such as "encoder.embed" or "__call__". The result has
            just what that needs, with it as the only signature. "embed:1" names one of its traces.
    """
    return model_of(read_model_source(path), tags, checkpoint, function)


def read_model_source(path: PathLike) -> Source:
    """As `read_source`, but a checkpoint or a folder of them stands for its `.meta` file."""
    text = path_text(path)
    if text == STANDARD_STREAM:
        return read_source(path)
    try:
        return read_source(path)
    except (FileError, FormatError) as error:
        try:
            latest = os.path.isdir(text) and latest_checkpoint(text)
            prefix = without_shard(latest) if latest else find_prefix(text)
        except FileError:
            raise error from None
        if not os.path.isfile(f"{prefix}.meta") or text == f"{prefix}.meta":
            raise
    return read_source(f"{prefix}.meta")


class Selection(NamedTuple):
    """The graph that tags and a function's name select in a file."""

    graph: Graph
    meta: MetaGraph | None
    """What describes the graph. A bare one has none."""
    metas: list[MetaGraph]
    """All those of the file."""
    entry: EntryPoint | None


def select(
    source: Source, tags: str | Iterable[str] | None = None, function: str | None = None
) -> Selection:
    """The graph that `model_of` would give, for which no checkpoint is needed."""
    metas = meta_graphs(source)
    if source.kind == "savedmodel" and not metas:
        raise FormatError(f"{source.name}: This SavedModel holds no graph.")
    with naming(source.name):
        if tags is not None and not metas:
            raise UnknownNameError("This is a bare graph, which has no tags. Leave them out.")
        if function is not None and not metas:
            raise UnknownNameError("This is a bare graph. Only a TF2 SavedModel has callables.")
        meta = choose(metas, tags) if metas else None
    graph = meta.graph(source) if meta else source.graph()
    if meta is None or function is None:
        return Selection(graph, meta, metas, None)
    with naming(source.name):
        entry = EntryPoint(graph, meta, function)
    return Selection(graph, entry.meta, metas, entry)


def model_of(
    source: Source,
    tags: str | Iterable[str] | None = None,
    checkpoint: PathLike | None = None,
    function: str | None = None,
) -> Model:
    """The model in a file that is already read."""
    return selected_model(source, select(source, tags, function), checkpoint)


def selected_model(source: Source, chosen: Selection, checkpoint: PathLike | None = None) -> Model:
    """The model around a graph that `select` gave."""
    if source.kind == "tensor_stream":
        return as_model(FORMATS[source.kind].module.read_model(source, checkpoint))
    graph, meta, metas, entry = chosen
    fields = meta.fields if meta else MetaGraphDef()
    # Among several MetaGraphs, having no tags is what tells this one from the others.
    own_tags = meta.tags if meta and (meta.tags or len(metas) > 1) else SERVE
    model = Model(graph, initializers=(), tags=own_tags)
    with naming(source.name):
        meta_graph_reader.read_collections(graph, fields)
        if meta:
            model.signatures = meta_graph_reader.read_signatures(graph, meta)
        if source.path is not None:
            model.assets = meta_graph_reader.read_assets(
                graph, fields, Path(os.path.abspath(source.path))
            )
        model.initializers = meta_graph_reader.read_initializers(graph, fields, set(model.assets))
    if entry:
        stored = _attach_object_values(model, source, entry, checkpoint)
        meta, metas = None, []  # The new graph is saved as a bare one is.
    else:
        stored = _attach_values(model, source, fields, checkpoint)
    located = source._replace(path=source.path and Path(os.path.abspath(source.path)))
    model.provenance = ModelFile(
        Provenance.of(graph).nodes,
        source=located,
        metas=metas,
        meta=meta,
        values=stored,
        snapshot=snapshot(model),
        functions=frozenset(graph.functions),
    )
    note_contents(model)
    return model


def restore_op(graph: Graph, fields: MetaGraphDef) -> Operation | None:
    """The op that the MetaGraph's saver restores with, if the graph has it and its filename."""
    try:
        graph.get_tensor_by_name(fields.saver_def.filename_tensor_name)
        return find_op(graph, fields.saver_def.restore_op_name)
    except UnknownNameError:
        return None


def _attach_values(
    model: Model, source: Source, fields: MetaGraphDef, given: PathLike | None
) -> StoredValues | None:
    """Give the model its checkpoint's values."""
    graph, restore = model.graph, restore_op(model.graph, fields)
    prefix = given or _own_prefix(source)
    if prefix is None and restore is None:
        return None
    with naming(source.name):
        restored = variable_keys.restoration(graph, restore)
    if prefix is None:
        _report_no_checkpoint(source, restored)
        return None
    checkpoint = read_checkpoint(prefix)
    files_of(checkpoint)
    is_followed = given is None or any(restored)
    saver_decides = restore is not None and is_followed
    places = variable_keys.match(graph, fields, checkpoint, restored.variables, saver_decides)
    for name, place in places.items():
        variable_keys.check_fit(
            graph[name], checkpoint, place, given is not None or not saver_decides
        )
    copies = restored_copies(graph)
    every = [op.name for op in variable_ops(graph) if op not in copies]
    absent = [n for n in (restored.variables if saver_decides else every) if n not in places]
    if absent:
        message = absence(absent, checkpoint)
        if not places or (source.kind == "savedmodel" and given is None and saver_decides):
            raise UnknownNameError(message)
        warnings.warn(message, Notice, stacklevel=4)
    values = StoredValues(checkpoint, places)
    model.variables = Values({}, values)  # type: ignore[arg-type]
    model.saved_tables = variable_keys.saved_tables(restored, checkpoint)
    if restore is not None and restored.others:
        filename = graph.get_tensor_by_name(fields.saver_def.filename_tensor_name)
        firsts = [use.inputs[0] for use in restored.others]
        targets = [t.op.name for t in firsts if isinstance(t, Tensor) and t.graph is graph]
        model.opaque_state = OpaqueState(restore, filename, checkpoint.prefix, targets)
    return values


def _attach_object_values(
    model: Model, source: Source, entry: EntryPoint, given: PathLike | None
) -> StoredValues | None:
    """Give the model of one function its checkpoint's values."""
    if not entry.state:
        return None
    checkpoint = read_checkpoint(given or _expected_prefix(source) or source.name)
    restored = object_restoration(entry.objects, entry.state, checkpoint)
    places = {name: place for name, (place,) in restored.variables.items()}
    for name, place in places.items():
        variable_keys.check_fit(model.graph[name], checkpoint, place, shapes=True)
    values = StoredValues(checkpoint, places)
    model.variables = Values({}, values)  # type: ignore[arg-type]
    model.saved_tables = variable_keys.saved_tables(restored, checkpoint)
    return values


def absence(names: list[str], checkpoint: Checkpoint) -> str:
    """The sentences that say which variables a checkpoint lacks, and what it has."""
    return (
        f"The checkpoint {checkpoint.prefix} has no value for {listed(names)}."
        f"{suggest(names[0], checkpoint)} It has {listed(checkpoint)}."
    )


def _expected_prefix(source: Source) -> str | None:
    if source.path is None or source.kind not in ("savedmodel", "metagraph"):
        return None
    if source.kind == "savedmodel":
        return str(source.path.parent / SAVED_MODEL_PREFIX)
    return str(source.path.with_name(source.path.name.removesuffix(".gz")).with_suffix(""))


def _own_prefix(source: Source) -> str | None:
    """The checkpoint that goes with a file. A graph that is saved once goes with the latest."""
    prefix = _expected_prefix(source)
    if prefix is None or has_checkpoint(prefix):
        return prefix
    if source.path == Path(f"{prefix}.meta") and v1_files(prefix):
        return prefix  # It is damaged, which reading it will say.
    latest = latest_checkpoint(Path(prefix).parent) if source.kind == "metagraph" else None
    return latest if latest and not os.path.isfile(f"{without_shard(latest)}.meta") else None


def _report_no_checkpoint(source: Source, restored: Restoration) -> None:
    prefix = _expected_prefix(source)
    if prefix is None or not restored.variables:
        return
    choices = prefixes_in(Path(prefix).parent)
    message = (
        f"The variables {listed(restored.variables, 3)} have no values, as {prefix}.index is "
        f"missing. Name a checkpoint{f', such as {listed(choices)}' if choices else ''}."
    )
    if source.kind == "savedmodel":
        raise FileError(f"{message} For the graph alone, use `tg.load`.")
    warnings.warn(message, Notice, stacklevel=5)
