"""`import_meta_graph`: a saved graph, with its collections and saver, into the default graph."""

from __future__ import annotations

from collections.abc import Mapping

from google.protobuf.message import Message

from tensorgraph.builder.scopes import get_default_graph
from tensorgraph.errors import FormatError
from tensorgraph.files import PathLike
from tensorgraph.formats.source import Source, read_source
from tensorgraph.graph import Graph, TensorInput
from tensorgraph.graph.clone import CloneMap
from tensorgraph.graph.lookup import find_op, find_tensor
from tensorgraph.graph.variables import variable_ops
from tensorgraph.proto import wire
from tensorgraph.proto.model_pb2 import MetaGraphDef, SaverDef
from tensorgraph.saved_model.collection_defs import VARIABLE_COLLECTIONS
from tensorgraph.saved_model.loader import select
from tensorgraph.saved_model.meta_graph_reader import read_collections
from tensorgraph.saved_model.node_names import collection_items
from tensorgraph.train.saver import Saver
from tensorgraph.transforms.graph_import import import_graph_def
from tensorgraph.variables.variable import Variable


def import_meta_graph(
    meta_graph_or_file: Message | PathLike,
    clear_devices: bool = False,
    import_scope: str | None = None,
    input_map: Mapping[str, TensorInput] | None = None,
) -> Saver | None:
    """Add a MetaGraph's operations and collections to the default graph.

    Returns a saver for its variables, or None if it has none.
    """
    if isinstance(meta_graph_or_file, Message):
        data = wire.serialize(wire.coerce(MetaGraphDef, meta_graph_or_file))
        source = Source("metagraph", False, None, data)
    else:
        source = read_source(meta_graph_or_file)
    graph, meta, *_ = select(source)
    if meta is None:
        raise FormatError(f"{source.name} is a bare graph. Import it with `import_graph_def`.")
    return import_with_saver(graph, meta.fields, clear_devices, import_scope, input_map)[1]


def import_with_saver(
    graph: Graph,
    meta: MetaGraphDef,
    clear_devices: bool,
    scope: str | None,
    input_map: Mapping[str, TensorInput] | None,
) -> tuple[CloneMap, Saver | None]:
    """Import a graph that was just read. Returns what its operations became, and its saver."""
    read_collections(graph, meta, with_refs=True)
    _read_strings(graph, meta)
    for op in graph if clear_devices else ():
        graph.set_device(op, "")
    mapping, target = CloneMap(), get_default_graph().functions.graph
    added = import_graph_def(graph, input_map, [op.name for op in graph], scope or "")
    mapping.ops.update(zip(graph, added or ()))
    collections = {key: graph.get_collection(key) for key in graph.get_all_collection_keys()}
    listed = [item for items in collections.values() for item in items]
    variables = {v.handle: mapping.rebound(v) for v in listed if isinstance(v, Variable)}
    for key, items in collections.items():
        for item in items:
            # A collection of the user's own has a variable as its handle.
            handle = getattr(item, "handle", item)
            target.add_to_collection(key, variables.get(handle, mapping.rebound(item)))
    if not meta.saver_def.restore_op_name:
        by_name = {op.name: mapping[op] for op in variable_ops(graph)}
        return mapping, Saver(by_name) if by_name else None
    saver_def = wire.coerce(SaverDef, meta.saver_def)
    saver_def.restore_op_name = mapping[find_op(graph, saver_def.restore_op_name)].name
    saver_def.save_tensor_name = mapping[find_tensor(graph, saver_def.save_tensor_name)].name
    saver_def.filename_tensor_name = mapping[
        find_tensor(graph, saver_def.filename_tensor_name)
    ].name
    return mapping, Saver(saver_def=saver_def)


def _read_strings(graph: Graph, meta: MetaGraphDef) -> None:
    """Give the graph the collections of bytes that are no serialized messages."""
    messages = {key for key, _ in collection_items(meta)}
    for key in sorted(meta.collection_def.keys() - messages.union(VARIABLE_COLLECTIONS)):
        for value in meta.collection_def[key].bytes_list.value:
            graph.add_to_collection(key, value)
