"""Keeping a TensorFlow 2 model's object graph true to its edited graph, or else dropping it."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping

from tensorgraph.errors import Notice, listed
from tensorgraph.graph import Graph
from tensorgraph.graph.lookup import has_name
from tensorgraph.model.model import Model
from tensorgraph.proto.model_pb2 import MetaGraphDef, SavedObjectGraph
from tensorgraph.saved_model.meta_graph_reader import asset_defs
from tensorgraph.saved_model.node_names import names_in
from tensorgraph.saved_model.provenance import ModelFile


def review_object_graph(meta: MetaGraphDef, graph: Graph, model: Model, origin: ModelFile) -> None:
    """Afterwards `tf.saved_model.load` gives the same results as the other hosts."""
    traced = origin.traced_digests()
    now = origin.digests({key: each.in_graph(graph) for key, each in model.signatures.items()})
    # For each signature, the one of the file that computes the same.
    by_digest = {digest: key for key, digest in traced.items()}
    same = {k: k if traced.get(k) == d else by_digest.get(d) for k, d in now.items()}
    if lost := list(_missing(meta, graph, origin)):
        meta.ClearField("object_graph_def")
        message = f"The model loses its object graph, as that needs the removed {listed(lost)}."
    elif changed := [key for key in now if key in traced and same[key] is None]:
        meta.ClearField("object_graph_def")
        message = (
            f"The signatures {listed(changed)} have changed, so the model loses its object graph. "
            "With that, `tf.saved_model.load` would go on with the former ones."
        )
    else:
        unusable = {key: key for key in meta.signature_def if key not in now}
        shown = _list_signatures(meta.object_graph_def, same | unusable)
        added = [key for key in now if key not in shown and key not in origin.fields.signature_def]
        if not added:
            return
        message = (
            f"The new signatures {listed(added)} serve TensorFlow Serving and the C API. "
            "`tf.saved_model.load` goes by the model's object graph, and will not list them."
        )
    warnings.warn(message, Notice, stacklevel=3)


def _missing(meta: MetaGraphDef, graph: Graph, origin: ModelFile) -> Iterator[str]:
    """The constants, assets and functions that the object graph names, and the graph lacks."""
    objects = meta.object_graph_def
    yield from (n for n in names_in(objects) if n not in graph or graph[n].type != "Const")
    tensors = (asset.tensor_info.name for asset in asset_defs(meta))
    yield from (name for name in tensors if not has_name(graph, name))
    functions = origin.functions.intersection(objects.concrete_functions)
    yield from sorted(name for name in functions if name not in graph.functions)


def _list_signatures(objects: SavedObjectGraph, same: Mapping[str, str | None]) -> list[str]:
    """List just these keys, each with the function of a former key. Returns those now listed."""
    for child in objects.nodes[0].children if objects.nodes else ():
        if child.local_name == "signatures" and 0 <= child.node_id < len(objects.nodes):
            children = objects.nodes[child.node_id].children
            former = {each.local_name: each.node_id for each in children}
            wanted = {key: former[old] for key, old in same.items() if old and old in former}
            if wanted != former:
                del children[:]
                for key, node_id in wanted.items():
                    children.add(local_name=key, node_id=node_id)
            return list(wanted)
    return []
