"""Bringing a MetaGraph's fields up to date with a model. What has not changed stays as it was."""

from __future__ import annotations

from collections.abc import Mapping

from tensorgraph.builder.collections import GraphKeys
from tensorgraph.errors import GraphError, UnknownNameError
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.lookup import find_op
from tensorgraph.model.model import Model, as_tags
from tensorgraph.model.signature import Composite, Entry, Signature, Sparse
from tensorgraph.proto import wire
from tensorgraph.proto.model_pb2 import (
    AssetFileDef,
    MetaGraphDef,
    SignatureDef,
    TensorInfo,
    VariableDef,
)
from tensorgraph.saved_model import meta_graph_reader
from tensorgraph.saved_model.collection_defs import variable_defs, write_collections
from tensorgraph.saved_model.meta_graphs import leaf_infos
from tensorgraph.saved_model.provenance import container_of, snapshot
from tensorgraph.saved_model.saver_ops import add_saver
from tensorgraph.values import dtypes
from tensorgraph.values.tensor_shape import TensorShape


def describe(meta: MetaGraphDef, model: Model, graph: Graph, files: Mapping[str, str]) -> None:
    """`graph` is a copy of the model's, which may be added to; `files` names each asset's file."""
    try:
        initializers = [find_op(graph, op) for op in model.initializers]
    except UnknownNameError as error:
        raise GraphError(f"{error} Take it out of `model.initializers`.") from None
    origin = container_of(model)
    now = snapshot(model, origin.former_names()) if origin else snapshot(model)
    before = origin.snapshot if origin else {}
    changed = [key for key in {**before, **now} if before.get(key) != now.get(key)]
    write_collections(meta, graph, [key[1] for key in changed if key[0] == "collection"])
    for name in {key[1] for key in changed if key[0] in ("signature", "shapes")}:
        meta.signature_def.pop(name, None)
        if name in model.signatures:
            signature = model.signatures[name].in_graph(graph)
            is_resized = ("shapes", name) in changed and ("shapes", name) in before
            meta.signature_def[name].CopyFrom(_signature_def(signature, is_resized))
    if ("tags",) in changed or not meta.meta_info_def.tags:
        meta.meta_info_def.tags[:] = as_tags(model.tags)
    # A host does not load tables unless a main op says so, as a `.meta` file has no need to.
    if ("initializers",) in changed or not (origin and origin.is_saved_model):
        write_initializers(meta, graph, initializers)
    # The assets of a `.meta` file are copied one by one, and may get other names.
    stored = {
        asset.tensor_info.name: asset.filename for asset in meta_graph_reader.asset_defs(meta)
    }
    if ("assets",) in changed or not files.items() <= stored.items():
        write_assets(meta, files)


def _signature_def(signature: Signature, is_resized: bool) -> SignatureDef:
    written = wire.coerce(SignatureDef, signature.stored or SignatureDef())
    written.method_name = signature.method_name
    for infos, entries in (
        (written.inputs, signature.inputs),
        (written.outputs, signature.outputs),
    ):
        for key in set(infos) - set(entries):
            del infos[key]
        for key, entry in entries.items():
            if is_resized and not isinstance(entry, tuple):
                infos[key].ClearField("tensor_shape")
            _write_entry(infos[key], entry)
    for key in set(written.defaults) - set(signature.inputs):
        del written.defaults[key]
    return written


def _write_entry(info: TensorInfo, entry: Entry) -> None:
    if isinstance(entry, Composite):
        info.CopyFrom(wire.coerce(TensorInfo, entry.info))
        for leaf, tensor in zip(leaf_infos(info), entry):
            _write_entry(leaf, tensor)
    elif isinstance(entry, Sparse):
        for part, tensor in entry._asdict().items():
            setattr(info.coo_sparse, f"{part}_tensor_name", tensor.name)
        info.dtype = entry.values.dtype.as_datatype_enum
        if not info.HasField("tensor_shape"):
            info.tensor_shape.unknown_rank = True
    else:
        info.name = entry.name
        is_tensor = isinstance(entry, Tensor)
        if is_tensor and entry.dtype is not dtypes.unknown:
            info.dtype = entry.dtype.as_datatype_enum
        if is_tensor and entry.shape.rank is not None:
            info.tensor_shape.CopyFrom(TensorShape(entry.shape.as_list()).as_proto())
        elif not info.HasField("tensor_shape"):
            info.tensor_shape.unknown_rank = True


def write_initializers(meta: MetaGraphDef, graph: Graph, ops: list[Operation]) -> None:
    """Name one main op that runs them all, in the way that every loader knows."""
    meta.signature_def.pop(meta_graph_reader.INIT_SIGNATURE, None)
    for key in meta_graph_reader.INIT_COLLECTIONS:
        meta.collection_def.pop(key, None)
    if len(ops) > 1 or (ops and ops[0].type != "NoOp"):
        ops = [graph.add("NoOp", name=graph.unique_name("main_op"), control_inputs=ops)]
    if ops:
        meta.collection_def[meta_graph_reader.INIT_COLLECTIONS[0]].node_list.value.append(
            ops[0].name
        )


def write_assets(meta: MetaGraphDef, files: Mapping[str, str]) -> None:
    """List these files, which are by the names of their tensors."""
    # An object graph refers to assets by their positions.
    is_kept = meta.HasField("object_graph_def")
    names = {a.tensor_info.name: a.filename for a in meta_graph_reader.asset_defs(meta) if is_kept}
    meta.collection_def.pop(meta_graph_reader.ASSETS_COLLECTION, None)
    del meta.asset_file_def[:]
    for tensor, file in {**names, **files}.items():
        meta.asset_file_def.append(AssetFileDef(tensor_info=TensorInfo(name=tensor), filename=file))


def write_saver(meta: MetaGraphDef, variables: list[Operation], tables: list[Operation]) -> None:
    """Add a saver that stores each variable and table under its name, and list the variables."""
    saver_def, built = add_saver({op.name: op for op in variables}, tables=tables)
    meta.saver_def.CopyFrom(saver_def)
    known = {each.variable_name for each in variable_defs(meta, GraphKeys.GLOBAL_VARIABLES)}
    for op, (read, assignment) in built.items():
        if op.output().name not in known:
            described = VariableDef(
                variable_name=op.output().name,
                initializer_name=assignment.name,
                snapshot_name=read.name,
                is_resource=op.type == "VarHandleOp",
            )
            listed = meta.collection_def[GraphKeys.GLOBAL_VARIABLES].bytes_list.value
            listed.append(wire.serialize(described))
