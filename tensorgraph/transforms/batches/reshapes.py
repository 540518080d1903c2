"""Ops that are told the shape of their result, by an input or an attr."""

from __future__ import annotations

import math

from tensorgraph.graph import Operation
from tensorgraph.transforms.batches.editor import Editor
from tensorgraph.values.tensor_shape import TensorShape

TRANSPOSED_CONVOLUTIONS = (
    "Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput "
    "AvgPoolGrad AvgPool3DGrad"
)


def free_reshape(editor: Editor, op: Operation) -> None:
    """Put the batch into the target of a `Reshape`: as -1 if possible, or else as a size."""
    layout, (data, target) = editor.layout, op.inputs
    axes, entries = layout.axes(data.fact.shape), target.fact.entries()
    if not axes or entries is None or entries.ndim != 1:
        return
    axis, stated, before = axes[0], list(entries), layout.former(data)
    if any(map(layout.is_batch, stated)):
        return
    rest = math.prod(size for size in stated if size != -1)
    after = [math.prod(before) // (rest or 1) if size == -1 else size for size in stated]
    places = layout.places(data, after, stated.index(-1) if -1 in stated else None)
    if not places or stated[place := places[0]] == -1:
        return
    # A -1 would also take up a change in another size, where the reshape ought to fail.
    is_known = all(isinstance(size, int) for size in before)
    if is_known and math.prod(before) != math.prod(after):
        return
    after[place] = -1
    is_constant = all(isinstance(size, int) for size in after)
    if stated[place] == before[axis] and not (is_known and is_constant):
        editor.set_size(op, 1, data.fact.dim(axis), place)
    elif is_constant:
        editor.set_constant(op, 1, after)
    else:
        return
    if len(places) > 1:
        editor.summary.guessed[op.name] = None


def free_broadcast(editor: Editor, op: Operation) -> None:
    """The target of a `BroadcastTo` whose input has the batch."""
    data, entries = op.inputs[0].fact, op.inputs[1].fact.entries()
    if entries is None or entries.ndim != 1 or data.rank is None:
        return
    for axis in editor.layout.axes(data.shape):
        place = axis + len(entries) - data.rank
        if place >= 0 and editor.layout.was(data.dim(axis), entries[place]):
            editor.set_size(op, 1, data.dim(axis), place)


def free_transposed_convolution(editor: Editor, op: Operation) -> None:
    """The first of its `input_sizes`."""
    entries, rows = op.inputs[0].fact.entries(), op.inputs[-1].fact.dim(0)
    # Two entries are a height and a width.
    if entries is not None and entries.size > 2 and editor.layout.was(rows, entries.flat[0]):
        editor.set_size(op, 0, rows, 0)


def free_stated_shape(editor: Editor, op: Operation) -> None:
    """The `shape` of an `EnsureShape` or a `PlaceholderWithDefault`."""
    stated = op.get_attr("shape").dims
    if (freed := editor.layout.loosened(stated, op.inputs[0].fact.shape)) != stated:
        editor.set_attr(op, "shape", TensorShape(freed))
