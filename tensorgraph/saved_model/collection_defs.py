"""A graph's collections in a MetaGraph: writing them, and reading those of variables."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any

from tensorgraph.builder.collections import GraphKeys
from tensorgraph.errors import LimitError, Notice, UnknownNameError
from tensorgraph.graph import Graph, Operation, TensorLike, encode_graph
from tensorgraph.graph.lookup import find_op
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.proto import wire
from tensorgraph.proto.model_pb2 import CollectionDef, MetaGraphDef, VariableDef
from tensorgraph.proto.wire import Buffer
from tensorgraph.values.arrays import encode_text
from tensorgraph.variables.variable import RefVariable, Variable

# TensorFlow reads the items of these as descriptions of variables, and not as names.
VARIABLE_COLLECTIONS = (
    GraphKeys.GLOBAL_VARIABLES,
    GraphKeys.LOCAL_VARIABLES,
    GraphKeys.TRAINABLE_VARIABLES,
    GraphKeys.MODEL_VARIABLES,
    GraphKeys.MOVING_AVERAGE_VARIABLES,
    GraphKeys.GLOBAL_STEP,
    GraphKeys.METRIC_VARIABLES,
)

_PRIVATE = "__"


def write_collections(meta: MetaGraphDef, graph: Graph, keys: Iterable[str]) -> None:
    """Put these collections of the graph in the place of the MetaGraph's."""
    for key in keys:
        if not isinstance(key, str) or key.startswith(_PRIVATE):
            continue
        items = graph.get_collection(key)
        collection = _collection_def(key, items)
        if collection is None:
            warnings.warn(
                f"The collection {key!r} is not saved. A file holds only lists of tensors and "
                "operations, of variables, of integers, of floats or of strings.",
                Notice,
                stacklevel=4,
            )
        elif items and key in VARIABLE_COLLECTIONS and collection.HasField("bytes_list"):
            # A loaded file may list more, such as ref variables, and say more of each.
            known = {each.variable_name for each in variable_defs(meta, key)}
            added = zip(items, collection.bytes_list.value)
            listed = meta.collection_def[key].bytes_list.value
            listed.extend(encoded for item, encoded in added if item.name not in known)
        elif items:
            meta.collection_def[key].CopyFrom(collection)
        elif key in meta.collection_def and not meta.collection_def[key].bytes_list.value:
            del meta.collection_def[key]


def _collection_def(key: str, items: list[Any]) -> CollectionDef | None:
    def all_are(kind: Any) -> bool:
        return all(isinstance(item, kind) for item in items)

    fields: dict[str, Any]
    if key in VARIABLE_COLLECTIONS and all_are(Variable):
        fields = {"bytes_list": {"value": [wire.serialize(_variable_def(v)) for v in items]}}
    elif all_are(TensorLike | Operation):
        fields = {"node_list": {"value": [item.name for item in items]}}
    elif all_are(str | bytes):
        fields = {"bytes_list": {"value": list(map(encode_text, items))}}
    elif all_are(int) and all(abs(item) < 2**63 for item in items):
        fields = {"int64_list": {"value": list(map(int, items))}}
    elif all_are(float):
        fields = {"float_list": {"value": items}}
    else:
        return None
    return CollectionDef(**fields)


def _variable_def(variable: Variable) -> VariableDef:
    return VariableDef(
        variable_name=variable.name,
        initial_value_name=variable.initial_value.name,
        initializer_name=variable.initializer.name,
        snapshot_name=variable.as_fetch().name,
        is_resource=not isinstance(variable, RefVariable),
        trainable=variable.trainable,
    )


def variable_defs(meta: MetaGraphDef, key: str) -> list[VariableDef]:
    """The variables that a collection lists."""
    values = meta.collection_def[key].bytes_list.value if key in meta.collection_def else []
    return [wire.parse(VariableDef, value) for value in values]


def read_variables(meta: MetaGraphDef, graph: Graph, with_refs: bool = False) -> None:
    """Put the variables that a MetaGraph lists into the graph's collections."""
    trainable = {each.variable_name for each in variable_defs(meta, GraphKeys.TRAINABLE_VARIABLES)}
    variables: dict[str, Variable | None] = {}
    for key in VARIABLE_COLLECTIONS:
        for described in variable_defs(meta, key):
            name = described.variable_name
            if name not in variables:
                variables[name] = _described_variable(described, graph)
            variable = variables[name]
            if variable is not None and (with_refs or not isinstance(variable, RefVariable)):
                variable.trainable = name in trainable
                graph.add_to_collection(key, variable)


def _described_variable(described: VariableDef, graph: Graph) -> Variable | None:
    try:
        handle = graph.get_tensor_by_name(described.variable_name)
        value = graph.get_tensor_by_name(described.snapshot_name)
        initializer = find_op(graph, described.initializer_name)
    except UnknownNameError:
        return None
    is_sound = handle.op.type in VARIABLE_OPS and len(initializer.inputs) == 2
    kind = Variable if handle.op.type == "VarHandleOp" else RefVariable
    return kind._of_nodes(handle, value, initializer) if is_sound else None


def encode_meta_graph(meta: MetaGraphDef, graph: Graph) -> list[Buffer]:
    """The bytes of `meta` with this graph in it, in pieces, with the weights not copied."""
    rest = wire.coerce(MetaGraphDef, meta)
    rest.ClearField("meta_info_def")
    chunks: list[Buffer] = [
        wire.serialize(MetaGraphDef(meta_info_def=meta.meta_info_def)),
        *wire.framed(MetaGraphDef.GRAPH_DEF_FIELD_NUMBER, encode_graph(graph)),
        wire.serialize(rest),
    ]
    if sum(map(len, chunks)) > wire.MAX_MESSAGE_BYTES:
        raise LimitError("The graph and its collections are past protobuf's limit of 2 GiB.")
    return chunks
