"""A MetaGraph's signatures, collections, assets and initializers, as parts of its graph."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tensorgraph.errors import FormatError, Notice, UnknownNameError
from tensorgraph.files import inside
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.lookup import find_element, find_op, find_tensor
from tensorgraph.graph.traversal import ancestors
from tensorgraph.model.model import table_initializers
from tensorgraph.model.signature import Composite, Signature, Sparse
from tensorgraph.proto import wire
from tensorgraph.proto.model_pb2 import AssetFileDef, MetaGraphDef, TensorInfo
from tensorgraph.saved_model.collection_defs import read_variables
from tensorgraph.saved_model.meta_graphs import MetaGraph, leaf_infos

INIT_SIGNATURE = "__saved_model_init_op"
# In the order in which a host looks for them.
INIT_COLLECTIONS = ("saved_model_main_op", "legacy_init_op", "serving_init_op")
ASSETS_COLLECTION = "saved_model_assets"


def read_signatures(graph: Graph, meta: MetaGraph) -> dict[str, Signature]:
    signatures = {}
    for key, stored in meta.signatures.items():
        try:
            inputs, outputs = (
                {name: _entry(side[name], partial(find, graph)) for name in sorted(side)}
                for side, find in ((stored.inputs, find_tensor), (stored.outputs, find_element))
            )
        except UnknownNameError as error:
            warnings.warn(f"The signature {key!r} cannot be used. {error}", Notice, stacklevel=4)
        else:
            signatures[key] = Signature(inputs, outputs, stored.method_name, stored)
    return signatures


def _entry(info: TensorInfo, find: Callable[[str], Any]) -> Any:
    tensors = [find(leaf.name) for leaf in leaf_infos(info)]
    if info.HasField("composite_tensor"):
        return Composite(tensors, info)
    return Sparse(*tensors) if info.HasField("coo_sparse") else tensors[0]


def read_collections(graph: Graph, meta: MetaGraphDef, with_refs: bool = False) -> None:
    """Give the graph the collections of variables, tensors, operations and numbers."""
    with suppress(FormatError):  # A collection may hold any bytes.
        read_variables(meta, graph, with_refs)
    for key in sorted(meta.collection_def):
        collection = meta.collection_def[key]
        items: list[Any] = [*collection.int64_list.value, *collection.float_list.value]
        for name in collection.node_list.value:
            with suppress(UnknownNameError):
                items.append(graph[name] if name in graph else graph.get_tensor_by_name(name))
        for item in items:
            graph.add_to_collection(key, item)


def asset_defs(meta: MetaGraphDef) -> list[AssetFileDef]:
    if meta.asset_file_def or ASSETS_COLLECTION not in meta.collection_def:
        return list(meta.asset_file_def)
    packed = meta.collection_def[ASSETS_COLLECTION].any_list.value
    return [wire.parse(AssetFileDef, each.value) for each in packed]


def read_assets(graph: Graph, meta: MetaGraphDef, main: Path) -> dict[Tensor, Path]:
    assets = {}
    for asset in asset_defs(meta):
        path = inside(main.parent, str(Path("assets", asset.filename)), main)
        with suppress(UnknownNameError):
            assets[graph.get_tensor_by_name(asset.tensor_info.name)] = path
    return assets


def read_initializers(graph: Graph, meta: MetaGraphDef, fed: set[Tensor]) -> list[Operation]:
    """The model's init or main op. Without one, the loads of its tables that need no feed."""
    if INIT_SIGNATURE in meta.signature_def:
        names = [info.name for info in meta.signature_def[INIT_SIGNATURE].outputs.values()]
        with suppress(UnknownNameError):
            return [find_op(graph, name) for name in names]
    for key in INIT_COLLECTIONS:
        found = [item for item in graph.get_collection(key) if isinstance(item, Tensor | Operation)]
        if found:
            return [find_op(graph, item) for item in found]
    return [
        table
        for table in table_initializers(graph)
        if all(op.type != "Placeholder" or op.output() in fed for op in ancestors([table]))
    ]
