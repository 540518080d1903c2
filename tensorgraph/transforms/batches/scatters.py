"""Ops that put a batch's elements or rows into a tensor whose size was baked in."""

from __future__ import annotations

from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.handles import source_of
from tensorgraph.registry.traits import traits
from tensorgraph.transforms.batches.editor import Editor
from tensorgraph.transforms.batches.operands import demand
from tensorgraph.values.dims import Size

INTO_SHAPE = {"ScatterNd": 2, "SparseToDense": 1}
"""The position of the input that states the result's shape."""
INTO_TENSOR = " ".join(f"TensorScatter{how}" for how in ("Update", "Add", "Sub", "Min", "Max"))


def _batch_axes(editor: Editor, indices: Tensor) -> list[tuple[int, Size]]:
    """For indices that a `Where` gave: the columns that run over a batch, with its size."""
    where = source_of(indices, through=lambda op: op.type == "Cast" or traits(op.type).passes_input)
    if where.op.type != "Where" or not where.op.inputs:
        return []
    mask = where.op.inputs[0].fact
    return [(axis, mask.dim(axis)) for axis in editor.layout.axes(mask.shape)]


def free_shape(editor: Editor, op: Operation) -> None:
    """The stated shape of a scatter."""
    position = INTO_SHAPE[op.type]
    for axis, size in _batch_axes(editor, op.inputs[0]):
        entries = op.inputs[position].fact.entries()
        stated = entries.flat[axis] if entries is not None and axis < entries.size else None
        if editor.layout.was(size, stated):
            editor.set_size(op, position, size, axis)


def free_target(editor: Editor, op: Operation) -> None:
    """The tensor that is scattered into."""
    for axis, size in _batch_axes(editor, op.inputs[1]):
        demand(editor, op, 0, axis, size)


def check_row_writes(editor: Editor) -> None:
    """A loop that reads the batch row by row may fill a tensor that has the former rows."""
    rows = {editor.frames[op]: size for op, size in editor.indexed.items()}
    for op in editor.dependence.order if rows else ():
        size = rows.get(editor.frames[op])
        if size is not None and op.type in INTO_TENSOR.split() and len(op.inputs) == 3:
            target, indices, _ = (tensor.fact for tensor in op.inputs)
            if indices.constant is None and target.rank and editor.layout.was(size, target.dim(0)):
                editor.refuse(op, "it writes the batch's rows into a tensor of a fixed length")
