"""Bringing a MetaGraph's fields up to date with a model. What has not changed stays as it was."""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import Any

from tensorgraph.builder.collections import GraphKeys
from tensorgraph.errors import GraphError, UnknownNameError
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.serde.node_def import split_index
from tensorgraph.model.model import Model, as_tags
from tensorgraph.model.signature import Composite, Signature, Sparse, own_operation
from tensorgraph.proto import wire
from tensorgraph.proto.model_pb2 import (
    AssetFileDef,
    CondContextDef,
    MetaGraphDef,
    SignatureDef,
    TensorInfo,
    VariableDef,
    WhileContextDef,
)
from tensorgraph.saved_model import meta_graph_reader
from tensorgraph.saved_model.collection_defs import (
    VARIABLE_COLLECTIONS,
    variable_defs,
    write_collections,
)
from tensorgraph.saved_model.meta_graphs import leaf_infos
from tensorgraph.saved_model.provenance import container_of, outline
from tensorgraph.saved_model.saver_ops import add_saver
from tensorgraph.values import dtypes
from tensorgraph.values.tensor_shape import TensorShape

_CONTEXTS: dict[str, Any] = {"cond_context": CondContextDef, "while_context": WhileContextDef}


def describe(meta: MetaGraphDef, model: Model, graph: Graph, files: Mapping[str, str]) -> None:
    """`graph` is a copy of the model's, which may be added to; `files` names each asset's file."""
    try:
        initializers = [own_operation(graph, op) for op in model.initializers]
    except UnknownNameError as error:
        raise GraphError(f"{error} Take it out of `model.initializers`.") from None
    now, origin = outline(model), container_of(model)
    before = origin.outline if origin else {}
    changed = [key for key in {**before, **now} if before.get(key) != now.get(key)]
    write_collections(meta, graph, [key[1] for key in changed if key[0] == "collection"])
    for name in (key[1] for key in changed if key[0] == "signature"):
        meta.signature_def.pop(name, None)
        if name in model.signatures:
            signature = model.signatures[name].in_graph(graph)
            meta.signature_def[name].CopyFrom(_signature_def(signature))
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
        _write_assets(meta, files)


def _signature_def(signature: Signature) -> SignatureDef:
    written = wire.coerce(SignatureDef, signature.stored or SignatureDef())
    written.method_name = signature.method_name
    for infos, entries in (
        (written.inputs, signature.inputs),
        (written.outputs, signature.outputs),
    ):
        for key in set(infos) - set(entries):
            del infos[key]
        for key, entry in entries.items():
            _write_entry(infos[key], entry)
    for key in set(written.defaults) - set(signature.inputs):
        del written.defaults[key]
    return written


def _write_entry(info: TensorInfo, entry: Any) -> None:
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


def _write_assets(meta: MetaGraphDef, files: Mapping[str, str]) -> None:
    # An object graph refers to assets by their positions.
    is_kept = meta.HasField("object_graph_def")
    names = {a.tensor_info.name: a.filename for a in meta_graph_reader.asset_defs(meta) if is_kept}
    meta.collection_def.pop(meta_graph_reader.ASSETS_COLLECTION, None)
    del meta.asset_file_def[:]
    for tensor, file in {**names, **files}.items():
        meta.asset_file_def.append(AssetFileDef(tensor_info=TensorInfo(name=tensor), filename=file))


def forget_removed(meta: MetaGraphDef, graph: Graph, signatures: Container[str]) -> None:
    """Drop what names nodes that are gone, as TensorFlow would refuse the whole file for it.

    The model's own `signatures` are for the user to drop, so there it is an error.
    """

    def are_there(*names: str) -> bool:
        return all(split_index(name)[0] in graph for name in names if name)

    for key in filter(meta.collection_def.__contains__, (*VARIABLE_COLLECTIONS, *_CONTEXTS)):
        stored, kept = meta.collection_def[key].bytes_list.value, []
        for encoded in stored:
            item = wire.parse(_CONTEXTS.get(key, VariableDef), encoded)
            if key in _CONTEXTS:
                names = item.values_def.values
            else:
                names = [item.variable_name, item.initializer_name, item.snapshot_name]
                names.append(item.initial_value_name)
            kept += [encoded] * are_there(*names)
        if len(kept) < len(stored):
            stored[:] = kept
    for key, signature in list(meta.signature_def.items()):
        infos = [*signature.inputs.values(), *signature.outputs.values()]
        gone = [leaf.name for i in infos for leaf in leaf_infos(i) if not are_there(leaf.name)]
        if gone and key not in signatures:
            del meta.signature_def[key]
        elif gone:
            raise GraphError(
                f"The signature {key!r} names {gone[0]!r}, which is no longer in the graph. "
                "Replace the signature, or delete it from `model.signatures`."
            )


def write_saver(meta: MetaGraphDef, variables: list[Operation]) -> None:
    """Add a saver that stores each variable under the name of its node, and list them all."""
    saver_def, built = add_saver({op.name: op for op in variables})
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
