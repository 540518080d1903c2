"""Ops that take some of a batch's rows. One that took them all goes on doing so."""

from __future__ import annotations

from tensorgraph.graph import Operation, Tensor
from tensorgraph.transforms.batches.editor import Editor
from tensorgraph.values.dims import Size, divide_exactly

_FIXED_ROWS = "it takes fixed rows of the batch, and would drop the others"


def _vector(tensor: Tensor) -> list[Size]:
    entries = tensor.fact.entries()
    return [] if entries is None else list(entries.flat)


def free_strided_slice(editor: Editor, op: Operation) -> None:
    """Bounds that count from the end, or that are computed, hold for any batch."""
    data, layout = op.inputs[0].fact, editor.layout
    if not layout.axes(data.shape):
        return
    specs = list(zip(*map(_vector, op.inputs[1:])))
    begins, ends, ellipses, new_axes, shrinks = (
        op.get_attr(f"{name}_mask") for name in "begin end ellipsis new_axis shrink_axis".split()
    )
    axis, shape = 0, data.shape or ()
    for index, (begin, end, stride) in enumerate(specs):
        bit = 1 << index
        if ellipses & bit:
            axis = len(shape) - sum(not new_axes >> i & 1 for i in range(index + 1, len(specs)))
        if (ellipses | new_axes) & bit or axis >= len(shape):
            continue
        size, axis = shape[axis], axis + 1
        if not layout.is_batch(size):
            continue
        if shrinks & bit:
            take_row(editor, op, size, begin)
        elif not ends & bit and isinstance(end, int) and end > 0 and stride != -1:
            if isinstance(rows := layout.former_size(size), int) and end >= rows:
                ends |= bit
                editor.set_attr(op, "end_mask", ends)
            else:
                editor.refuse(op, _FIXED_ROWS)
        elif stride == -1 and not begins & bit and isinstance(begin, int) and begin >= 0:
            editor.refuse(op, _FIXED_ROWS)
        elif not ends & bit and not isinstance(begin, int) and not layout.is_batch(begin):
            editor.indexed[op] = size


def take_row(editor: Editor, op: Operation, rows: Size, index: Size) -> None:
    """`op` takes one row. The last of several is the last of any number, as in a sequence."""
    if not isinstance(index, int):
        if not editor.layout.is_batch(index):
            editor.indexed[op] = rows
    elif index >= 0 or editor.layout.was(rows, 1):
        editor.refuse(op, _FIXED_ROWS)


def free_slice(editor: Editor, op: Operation) -> None:
    """A size of -1 takes all that is left."""
    data, begins, sizes = op.inputs[0].fact, _vector(op.inputs[1]), _vector(op.inputs[2])
    for axis in editor.layout.axes(data.shape) if len(begins) == len(sizes) == data.rank else ():
        begin, size, rows = begins[axis], sizes[axis], data.dim(axis)
        if size == -1 or not isinstance(size, int):
            continue
        if not isinstance(begin, int):
            take_row(editor, op, rows, begin)
        elif begin or not editor.layout.was(rows, size):
            editor.refuse(op, _FIXED_ROWS)
        elif op.inputs[2].fact.constant is None:
            editor.set_size(op, 2, rows, axis)
        else:
            sizes[axis] = -1
            editor.set_constant(op, 2, sizes)


def _size_along(data: Tensor, axis: Size) -> Size:
    shape = data.fact.shape or ()
    return shape[axis] if isinstance(axis, int) and -len(shape) <= axis < len(shape) else 0


def check_gather(editor: Editor, op: Operation) -> None:
    """Indices that do not grow with the batch."""
    data, indices = op.inputs[:2]
    axes = _vector(op.inputs[2]) if op.type == "GatherV2" else [0]
    rows = _size_along(data, axes[0]) if axes else 0
    if not editor.layout.is_batch(rows) or op.attrs.get("batch_dims"):
        return
    if indices.fact.shape == ():
        take_row(editor, op, rows, indices.fact.scalar())
    elif indices.fact.constant is not None:
        editor.refuse(op, _FIXED_ROWS)


def check_crops(editor: Editor, op: Operation) -> None:
    """Boxes that are all in fixed images."""
    images, _, indices = op.inputs[:3]
    if editor.layout.is_batch(_size_along(images, 0)) and indices.fact.constant is not None:
        editor.refuse(op, _FIXED_ROWS)


def check_split(editor: Editor, op: Operation) -> None:
    """A fixed number of parts along the batch."""
    if op.type == "Unpack":
        rows, is_fixed = _size_along(op.inputs[0], op.get_attr("axis")), True
    elif op.type == "Split":
        rows = _size_along(op.inputs[1], (_vector(op.inputs[0]) or [0])[0])
        is_fixed = divide_exactly(rows, op.get_attr("num_split")) is None
    else:
        rows = _size_along(op.inputs[0], (_vector(op.inputs[2]) or [0])[0])
        is_fixed = op.inputs[1].fact.constant is not None
    if is_fixed and editor.layout.is_batch(rows):
        editor.refuse(op, "it splits the batch into a fixed number of rows")


def free_squeeze(editor: Editor, op: Operation) -> None:
    """Without `squeeze_dims`, it would also remove a batch of 1."""
    (data,), layout = op.inputs, editor.layout
    if not (axes := layout.axes(data.fact.shape)):
        return
    former, stated = layout.former(data), op.get_attr("squeeze_dims")
    squeezed = [axis % len(former) for axis in stated] or [
        axis for axis, size in enumerate(former) if size == 1
    ]
    if not set(squeezed).isdisjoint(axes):
        editor.refuse(op, "it removes the batch's axis")
    elif not stated and all(isinstance(size, int) for size in former):
        if squeezed:
            editor.set_attr(op, "squeeze_dims", squeezed)
        else:
            editor.set_identity(op)
