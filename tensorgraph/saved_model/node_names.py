"""The names of nodes in a MetaGraph's fields: listing, renaming and dropping them."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping, MutableMapping

from google.protobuf.message import Message

from tensorgraph.builder.collections import GraphKeys
from tensorgraph.errors import FormatError, GraphError
from tensorgraph.graph import Graph
from tensorgraph.graph.lookup import find_op, has_name
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.proto import model_pb2, wire
from tensorgraph.proto.model_pb2 import MetaGraphDef
from tensorgraph.saved_model.collection_defs import VARIABLE_COLLECTIONS
from tensorgraph.saved_model.meta_graph_reader import ASSETS_COLLECTION

# For each kind of message, the fields that hold such names. The first is what it describes.
_NAMES = {
    kind: fields.split()
    for kind, fields in {
        "SaverDef": "filename_tensor_name save_tensor_name restore_op_name",
        "TensorInfo": "name",
        "CooSparse": "values_tensor_name indices_tensor_name dense_shape_tensor_name",
        "NodeList": "value",
        "VariableDef": "variable_name initializer_name snapshot_name initial_value_name",
        "QueueRunnerDef": "queue_name enqueue_op_name close_op_name cancel_op_name",
        "CondContextDef": "pred_name pivot_name",
        "WhileContextDef": """pivot_name pivot_for_pred_name pivot_for_body_name loop_exit_names
            loop_enter_names maximum_iterations_name""",
        "ValuesDef": "values external_values",
        "SavedConstant": "operation",
    }.items()
}
# The other messages that lead to those.
_HOLDERS = frozenset(
    """MetaGraphDef CollectionDef SignatureDef CompositeTensor AssetFileDef ControlFlowContextDef
    SavedObjectGraph SavedObject""".split()
)
# The collections whose items are serialized messages.
_ITEMS: dict[str, type[Message]] = {
    **dict.fromkeys(VARIABLE_COLLECTIONS, model_pb2.VariableDef),
    "queue_runners": model_pb2.QueueRunnerDef,
    GraphKeys.SAVERS: model_pb2.SaverDef,
    "cond_context": model_pb2.CondContextDef,
    "while_context": model_pb2.WhileContextDef,
}


def _holders(root: Message) -> Iterator[tuple[Message, str]]:
    """Each field that is set and holds names, with its message."""
    messages = [root]
    for message in messages:
        own, present = _NAMES.get(message.DESCRIPTOR.name, []), message.ListFields()
        yield from ((message, name) for name in own if getattr(message, name))
        for field, value in present:
            if field.message_type is not None and field.name not in own:
                inner = value.values() if isinstance(value, Mapping) else value
                messages += filter(
                    _leads_to_names, [inner] if isinstance(inner, Message) else inner
                )


def _leads_to_names(item: object) -> bool:
    kind = item.DESCRIPTOR.name if isinstance(item, Message) else ""
    return kind in _NAMES or kind in _HOLDERS


def names_in(root: Message) -> list[str]:
    """The operations and tensors that a message names, outside of serialized items."""
    values = [getattr(message, field) for message, field in _holders(root)]
    return [name for each in values for name in ([each] if isinstance(each, str) else each)]


def _rename(root: Message, change: Callable[[str], str]) -> Message:
    for message, field in _holders(root):
        value = getattr(message, field)
        if isinstance(value, str):
            setattr(message, field, change(value))
        elif isinstance(value, MutableMapping):
            pairs = {change(key): change(item) for key, item in value.items()}
            value.clear()
            value.update(pairs)
        else:
            value[:] = map(change, list(value))
    return root


def collection_items(meta: MetaGraphDef) -> Iterator[tuple[str, list[Message]]]:
    """The collections of serialized messages, parsed. One that holds other bytes is passed over."""
    for key in filter(meta.collection_def.__contains__, _ITEMS):
        try:
            yield (
                key,
                [wire.parse(_ITEMS[key], v) for v in meta.collection_def[key].bytes_list.value],
            )
        except FormatError:
            continue


def rename_nodes(meta: MetaGraphDef, change: Callable[[str], str]) -> None:
    """Apply `change` to the name of every operation and tensor."""
    _rename(meta, change)
    for key, items in collection_items(meta):
        if items:
            renamed = [wire.serialize(_rename(item, change)) for item in items]
            meta.collection_def[key].bytes_list.value[:] = renamed
    if ASSETS_COLLECTION in meta.collection_def:
        for packed in meta.collection_def[ASSETS_COLLECTION].any_list.value:
            asset = wire.parse(model_pb2.AssetFileDef, packed.value)
            packed.value = wire.serialize(_rename(asset, change))


def forget_removed(meta: MetaGraphDef, graph: Graph, signatures: Container[str]) -> None:
    """Drop what names nodes that are gone, as TensorFlow would refuse the whole file for it.

    The model's own `signatures` are for the user to drop, so there it is an error.
    """

    def gone(message: Message) -> list[str]:
        names = names_in(message)
        lost = [name for name in names if not has_name(graph, name)]
        is_variable = isinstance(message, model_pb2.VariableDef) and names and not lost
        return names if is_variable and find_op(graph, names[0]).type not in VARIABLE_OPS else lost

    for key, items in collection_items(meta):
        if any(map(gone, items)):
            stored = meta.collection_def[key].bytes_list.value
            stored[:] = [encoded for encoded, item in zip(stored, items) if not gone(item)]
    for key, signature in list(meta.signature_def.items()):
        if (lost := gone(signature)) and key in signatures:
            raise GraphError(
                f"The signature {key!r} names {lost[0]!r}, which is no longer in the graph. "
                "Replace the signature, or delete it from `model.signatures`."
            )
        if lost:
            del meta.signature_def[key]
