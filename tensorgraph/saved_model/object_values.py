"""Where a checkpoint has the values of the objects in a TF2 model's object graph."""

from __future__ import annotations

from collections.abc import Mapping

from tensorgraph.errors import FormatError, UnknownNameError, listed
from tensorgraph.graph import Operation
from tensorgraph.proto.checkpoint_pb2 import TrackableObjectGraph
from tensorgraph.proto.model_pb2 import SavedObjectGraph
from tensorgraph.saved_model.checkpoint import Checkpoint
from tensorgraph.saved_model.restore_trace import Saved
from tensorgraph.saved_model.variable_keys import Restoration, stored_objects


def object_restoration(
    objects: SavedObjectGraph, state: Mapping[int, Operation], checkpoint: Checkpoint
) -> Restoration:
    """The places of these variables and resources, which are by their objects' numbers."""
    found, stored = Restoration({}, {}, []), _counterparts(objects, stored_objects(checkpoint))
    absent = []
    for index, op in state.items():
        keys = [each.checkpoint_key for each in stored[index].attributes] if index in stored else []
        keys = [key for key in keys if not key.endswith("/OBJECT_CONFIG_JSON")]
        # A table has two tensors, which are listed as such or by the start of their keys.
        stem = keys[0].removesuffix("-keys").removesuffix("-values") if keys else ""
        table = [Saved(f"{stem}-keys"), Saved(f"{stem}-values")]
        if op.type == "VarHandleOp" and len(keys) == 1 and keys[0] in checkpoint:
            found.variables[op.name] = [Saved(keys[0])]
        elif keys and all(place.key in checkpoint for place in table):
            found.tables[op.name] = table
        elif op.type == "VarHandleOp" or (not keys and objects.nodes[index].saveable_objects):
            absent.append(op.name)
        elif keys:
            raise FormatError(
                f"The function uses {op.name!r}, whose state only the model's own saver restores. "
                "Save the model again with this function as a signature."
            )
    if absent:
        raise UnknownNameError(
            f"The checkpoint {checkpoint.prefix} has no value for {listed(absent)}. "
            "It must be one that `tf.train.Checkpoint(model)` or `tf.saved_model.save` wrote."
        )
    return found


def _counterparts(
    objects: SavedObjectGraph, stored: TrackableObjectGraph
) -> dict[int, TrackableObjectGraph.TrackableObject]:
    """By each object's number, the checkpoint's object that the same attributes lead to."""
    if not stored.nodes:
        return {}
    numbers, queue = {0: 0}, [0]

    def pair(own: int, other: int | None) -> None:
        is_new = own not in numbers and 0 <= own < len(objects.nodes)
        if is_new and other is not None and 0 <= other < len(stored.nodes):
            numbers[own] = other
            queue.append(own)

    for index in queue:
        children = {c.local_name: c.node_id for c in stored.nodes[numbers[index]].children}
        for child in objects.nodes[index].children:
            pair(child.node_id, children.get(child.local_name))
    for index, number in list(numbers.items()):
        slots: dict[tuple[int | None, str], int] = {
            (slot.original_variable_node_id, slot.slot_name): slot.slot_variable_node_id
            for slot in stored.nodes[number].slot_variables
        }
        for slot in objects.nodes[index].slot_variables:
            variable = numbers.get(slot.original_variable_node_id)
            pair(slot.slot_variable_node_id, slots.get((variable, slot.slot_name)))
    return {index: stored.nodes[number] for index, number in numbers.items()}
