"""Which tensor of a checkpoint belongs to which variable of a graph."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from tensorgraph.errors import FormatError, Notice, listed
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.op_types import ASSIGNMENTS, VARIABLE_OPS
from tensorgraph.graph.variables import declared, sharing, variable_ops
from tensorgraph.model.restored_copies import restored_copies
from tensorgraph.model.values import SavedTable
from tensorgraph.proto import wire
from tensorgraph.proto.checkpoint_pb2 import TrackableObjectGraph
from tensorgraph.proto.model_pb2 import MetaGraphDef
from tensorgraph.saved_model.checkpoint import Checkpoint, slices
from tensorgraph.saved_model.checkpoint.reader import read_part
from tensorgraph.saved_model.collection_defs import variable_defs
from tensorgraph.saved_model.restore_trace import Saved, Use, uses_of_checkpoint
from tensorgraph.values.arrays import Array

OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"

_TABLE_IMPORTS = frozenset({"LookupTableImport", "LookupTableImportV2"})


class StoredValues(Mapping[str, Array]):
    """A checkpoint's values by the names of the variables' nodes."""

    def __init__(self, checkpoint: Checkpoint, places: dict[str, Saved]) -> None:
        self.checkpoint = checkpoint
        self.places = places

    def __getitem__(self, name: str) -> Array:
        return read_part(self.checkpoint, *self.places[name])

    def __contains__(self, name: object) -> bool:
        return name in self.places

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


class Restoration(NamedTuple):
    """What a graph's saver does with a checkpoint."""

    # Every place that each variable is filled from; a bare graph may have several savers.
    variables: dict[str, list[Saved]]
    # The keys and the values of each mutable table.
    tables: dict[str, list[Saved]]
    others: list[Use]


def restoration(graph: Graph, restore: Operation | None) -> Restoration:
    """Follow one restore op, or with None, all that the graph has.

    What goes to a Keras 3 copy of a variable counts as going to the variable.
    """
    found, originals = Restoration({}, {}, []), restored_copies(graph)
    for use in uses_of_checkpoint(graph if restore is None else [restore]):
        first, *rest = use.inputs
        target = first.op if isinstance(first, Tensor) and first.graph is graph else None
        places = [value for value in rest if isinstance(value, Saved)]
        if target and target.type in VARIABLE_OPS and use.op.type in ASSIGNMENTS:
            found.variables.setdefault(originals.get(target, target).name, []).extend(places)
        elif target and use.op.type in _TABLE_IMPORTS and len(places) == 2:
            found.tables[target.name] = places
        # How far training had got through its data is no part of the model.
        elif use.op.type != "DeserializeIterator":
            found.others.append(use)
    return found


def match(
    graph: Graph,
    meta: MetaGraphDef,
    checkpoint: Checkpoint,
    restored: Mapping[str, list[Saved]],
    saver_decides: bool,
) -> dict[str, Saved]:
    """The place of each variable that has one: by the saver, by name, or by an object's name.

    If the saver decides, a variable that it leaves out is a local one, and is not looked for.
    """
    parts, objects = _declared_parts(meta), None
    places, disputed, renamed = {}, {}, {}
    for op in variable_ops(graph):
        by_saver = restored.get(op.name, [])
        if saver_decides and not by_saver:
            continue
        names = [op.name, *(name.decode(errors="replace") for name in sharing(op)[1:])]
        by_name = [*parts.get(op.name, []), *map(Saved, names)]
        stored = [place for place in dict.fromkeys(by_saver) if place.key in checkpoint]
        choices = [*(place for place in by_name if place in stored), *stored, *by_name]
        found = next((place for place in choices if place.key in checkpoint), None)
        if found is not None and len(stored) > 1:
            disputed[op.name] = [found, *(place for place in stored if place != found)]
        elif found is not None and by_saver and not stored:
            renamed[op.name] = by_saver[0]
        if found is None:
            objects = _object_keys(checkpoint) if objects is None else objects
            found = next((Saved(objects[name]) for name in names if name in objects), None)
        if found is not None:
            places[op.name] = found
    _report_guesses(disputed, renamed, checkpoint)
    return places


def _report_guesses(
    disputed: dict[str, list[Saved]], renamed: dict[str, Saved], checkpoint: Checkpoint
) -> None:
    if disputed:
        name, (taken, other, *_) = next(iter(disputed.items()))
        warnings.warn(
            f"The graph's savers disagree on {listed(disputed, 3)}: {name!r} gets {taken.key!r}, "
            f"but could get {other.key!r}. To choose, load the .meta file of the right saver.",
            Notice,
            stacklevel=5,
        )
    if renamed:
        warnings.warn(
            f"{checkpoint.prefix} lacks {listed((place.key for place in renamed.values()), 3)}, "
            f"which the graph restores from. So {listed(renamed, 3)} go by their own names.",
            Notice,
            stacklevel=5,
        )


def check_fit(variable: Operation, checkpoint: Checkpoint, place: Saved, shapes: bool) -> None:
    """Refuse a value of another dtype, and with `shapes`, of another shape."""
    dtype, shape = declared(variable)
    found_dtype, found_shape = checkpoint.dtype(place.key), checkpoint.shape(place.key)
    try:
        if place.extents is not None:
            found_shape = tuple(map(len, slices.bounds(place.extents, found_shape)))
        fits = found_dtype is dtype and (not shapes or shape.is_compatible_with(found_shape))
    except FormatError:
        fits = False
    if not fits:
        raise FormatError(
            f"The variable {variable.name!r} is {dtype} {shape}, but {place.key!r} in "
            f"{checkpoint.prefix} is {found_dtype} {found_shape}. Are they of the same model?"
        )


def saved_tables(restored: Restoration, checkpoint: Checkpoint) -> list[SavedTable]:
    """Readers of the contents of the mutable tables. One that the checkpoint lacks is an error."""
    for place in (place for places in restored.tables.values() for place in places):
        checkpoint.dtype(place.key)
    return [
        SavedTable(
            name, partial(read_part, checkpoint, *keys), partial(read_part, checkpoint, *values)
        )
        for name, (keys, values) in restored.tables.items()
    ]


def _declared_parts(meta: MetaGraphDef) -> dict[str, list[Saved]]:
    parts = {}
    for variable in variable_defs(meta, "variables"):
        info = variable.save_slice_info_def
        if info.full_name:
            place = Saved(info.full_name, tuple(zip(info.var_offset, info.var_shape)))
            parts[variable.variable_name.removesuffix(":0")] = [place]
    return parts


def stored_objects(checkpoint: Checkpoint) -> TrackableObjectGraph:
    """The object graph of a checkpoint, which is empty for a name-based one."""
    if OBJECT_GRAPH not in checkpoint or checkpoint.shape(OBJECT_GRAPH):
        return TrackableObjectGraph()
    encoded = checkpoint[OBJECT_GRAPH].item()
    return wire.parse(TrackableObjectGraph, encoded if isinstance(encoded, bytes) else b"")


def _object_keys(checkpoint: Checkpoint) -> dict[str, str]:
    """In an object-based checkpoint, the key of each variable whose name no other has."""
    objects = stored_objects(checkpoint).nodes
    tensors = [t for node in objects for t in node.attributes if t.name == "VARIABLE_VALUE"]
    counts = Counter(tensor.full_name for tensor in tensors)
    return {
        tensor.full_name: tensor.checkpoint_key
        for tensor in tensors
        if counts[tensor.full_name] == 1 and tensor.checkpoint_key in checkpoint
    }
