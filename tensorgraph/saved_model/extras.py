"""Reading what a model's file holds besides the `Model`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from tensorgraph.model.model import Model
from tensorgraph.model.provenance import Extras
from tensorgraph.proto.model_pb2 import SavedObjectGraph
from tensorgraph.saved_model.checkpoint import read_checkpoint
from tensorgraph.saved_model.checkpoint.reader import read_part
from tensorgraph.saved_model.loader import model_of
from tensorgraph.saved_model.provenance import ModelFile
from tensorgraph.saved_model.restore_trace import Saved
from tensorgraph.saved_model.variable_keys import restoration
from tensorgraph.values.arrays import Array


def read_extras(file: ModelFile, model: Model) -> Extras:
    """The extras of a SavedModel or a MetaGraph. Tensors and MetaGraphs are read on demand."""
    tensors: dict[str, Callable[[], Array]] = {}
    unreadable = []
    if state := model.opaque_state:
        checkpoint = read_checkpoint(state.prefix)
        uses = restoration(model.graph, state.restore).others
        for key in {value.key for use in uses for value in use.inputs if isinstance(value, Saved)}:
            if key in checkpoint:
                tensors[key] = partial(read_part, checkpoint, key, None)
            else:
                unreadable.append(key)
    others = [meta.tags for meta in file.metas if meta is not file.meta]
    return Extras(
        {frozenset(tags): partial(model_of, file.source, tags) for tags in others},
        tensors,
        unreadable,
        _objects(file.fields.object_graph_def),
        file.folder if file.owns_its_folder else None,
    )


def _objects(graph: SavedObjectGraph) -> dict[str, list[str]]:
    found = {}
    paths = {0: "root"} if graph.nodes else {}
    queue = list(paths)
    for number in queue:
        for child in graph.nodes[number].children:
            if not 0 <= child.node_id < len(graph.nodes):
                continue
            node, path = graph.nodes[child.node_id], f"{paths[number]}.{child.local_name}"
            found[path] = [
                node.WhichOneof("kind") or "",
                node.bare_concrete_function.concrete_function_name,
                *node.function.concrete_functions,
            ]
            if child.node_id not in paths:
                paths[child.node_id] = path
                queue.append(child.node_id)
    return found
