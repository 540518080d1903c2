"""The element shapes and the lengths that `TensorList` and `TensorArray` ops state."""

from __future__ import annotations

from functools import reduce

from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.handles import passed_on, source_of
from tensorgraph.graph.inference.hints import confirms
from tensorgraph.graph.op_types import ENTERS, LOOPS, SWITCHES
from tensorgraph.graph.traversal import reachable
from tensorgraph.ops.arrays import ranges
from tensorgraph.ops.control.list_handles import Contents
from tensorgraph.registry.traits import traits
from tensorgraph.transforms.batches.editor import Editor
from tensorgraph.transforms.batches.slices import take_row
from tensorgraph.values import shapes
from tensorgraph.values.dims import Size
from tensorgraph.values.shapes import Shape
from tensorgraph.values.tensor_shape import TensorShape

# The position of `element_shape` among the inputs.
NEW_LISTS = {"TensorListReserve": 0, "EmptyTensorList": 0}
_FROM_ROWS = {"TensorListFromTensor": 1, "TensorListScatter": 2, "TensorListScatterV2": 2}
_READERS = {"TensorListStack": 1, "TensorListGetItem": 2, "TensorListGather": 2}
ELEMENT_SHAPES = NEW_LISTS | _FROM_ROWS | _READERS | {"TensorListPopBack": 1}
_WRITERS = frozenset({"TensorListSetItem", "TensorListPushBack"})
ARRAYS = frozenset({"TensorArrayV2", "TensorArrayV3"})


def _uses(tensor: Tensor) -> list[tuple[Operation, int]]:
    return [(op, i) for op in tensor.consumers() for i, t in enumerate(op.inputs) if t is tensor]


def _later_versions(op: Operation, index: int) -> list[Tensor]:
    return [op.output(index)] if op.type in LOOPS or op.type in _WRITERS else passed_on(op, index)


def _versions(handle: Tensor) -> list[Tensor]:
    return list(reachable([handle], lambda t: [v for u in _uses(t) for v in _later_versions(*u)]))


def _users(handle: Tensor) -> list[Operation]:
    return [use[0] for t in _versions(handle) for use in _uses(t) if not _later_versions(*use)]


def _element_shape(op: Operation) -> Shape:
    """That of all the elements that are stored in the list of `op`."""
    if op.type in _FROM_ROWS:
        shape = op.inputs[0].fact.shape
        return shape and shape[1:]
    versions = _versions(op.output()) if op.type in NEW_LISTS else op.inputs[:1]
    found = [each.shape for t in versions if (each := Contents.of(t.fact).stored) is not None]
    return reduce(shapes.join, found) if found else None


def _set_element_shape(editor: Editor, op: Operation, shape: Shape) -> None:
    sizes = [size if isinstance(size, int) else -1 for size in shape or ()]
    editor.set_constant(op, ELEMENT_SHAPES[op.type], sizes)


def free_element_shape(editor: Editor, op: Operation) -> None:
    """Make it unknown where the elements have the batch."""
    given = op.inputs[ELEMENT_SHAPES[op.type]].fact
    stated = given.as_partial_shape()
    if (freed := editor.layout.loosened(stated, _element_shape(op))) != stated:
        _set_element_shape(editor, op, freed)


def pin_element_shape(editor: Editor, op: Operation) -> None:
    """Write into a constant one the sizes that all the elements have."""
    given, found = op.inputs[ELEMENT_SHAPES[op.type]].fact, _element_shape(op)
    if given.constant is None or found is None:
        return
    # A list that goes elsewhere may be given other elements there.
    users = {user.type for user in _users(op.output())} if op.type not in _READERS else set()
    if op.type in NEW_LISTS and not users <= {*_READERS, "TensorListLength"}:
        return
    stated = given.as_partial_shape()
    if shapes.compatible(stated, found) and not confirms(stated, found):
        _set_element_shape(editor, op, shapes.merge(stated, found))


def free_stack(editor: Editor, op: Operation) -> None:
    """The `num_elements` of a list that is as long as the batch."""
    if editor.layout.was(Contents.of(op.inputs[0].fact).length, op.get_attr("num_elements")):
        editor.set_attr(op, "num_elements", -1)


def check_read(editor: Editor, op: Operation) -> None:
    """One element of a list that is as long as the batch."""
    handle = op.inputs[0]
    length = Contents.of(handle.fact).length
    if length is not None and editor.layout.is_batch(length):
        index = op.inputs[1].fact.scalar()
        # A scan starts with the first element, and leaves the rest to its loop.
        is_shared = any(user.type in LOOPS | ENTERS for user in handle.consumers())
        if not (index == 0 and is_shared):
            take_row(editor, op, length, index)


def maker_of(handle: Tensor) -> Operation:
    """The operation that made a list or an array, if it has only been passed on since."""

    def passes(op: Operation) -> bool:
        return traits(op.type).passes_input or op.type in ENTERS or op.type in _WRITERS

    source = source_of(handle, through=passes)
    while source.op.type in SWITCHES:
        source = source_of(source.op.inputs[0], through=passes)
    return source.op


def free_length(editor: Editor, op: Operation, handle: Tensor, rows: Size) -> None:
    """A list that `op` goes through along with the batch gets the batch's length."""
    if not editor.layout.was(rows, Contents.of(handle.fact).length):
        return
    maker = maker_of(handle)
    if maker.type == "TensorListReserve":
        editor.set_size(maker, 1, rows)
    elif maker.type in ARRAYS and not any(
        "Scatter" in user.type and user.inputs[2].fact.dim(0) != rows
        for user in _users(maker.output())
    ):
        editor.set_size(maker, 0, rows)
    else:
        editor.refuse(op, f"it goes through the batch along with {maker.name!r}, of a fixed length")


def _free_indices(editor: Editor, op: Operation, rows: Size) -> bool:
    """Indices that count through the former batch count through any. Tells if they now do."""
    indices = op.inputs[1].fact
    if indices.rank != 1 or not editor.layout.was(rows, indices.dim(0)):
        return indices.shape == (rows,)
    # Of a long range, inference knows only the length.
    source = op.inputs[1].op
    is_range = source.type == "Range" and [t.fact.ints() for t in source.inputs[::2]] == [[0], [1]]
    if not is_range and indices.ints() != list(range(len(indices.ints() or [0]))):
        editor.refuse(op, "its indices are fixed rows of the batch")
        return False
    with editor.building(op, rows) as count:
        if count is not None:
            editor.set_input(op, 1, ranges.range(count))
    return True


def free_array_write(editor: Editor, op: Operation) -> None:
    """An array takes its length and its element shape from what is written to it."""
    handle, shape = op.inputs[0], op.inputs[2].fact.shape
    if not shape or not editor.layout.axes(shape):
        return
    if "Scatter" in op.type:
        if editor.layout.is_batch(shape[0]) and _free_indices(editor, op, shape[0]):
            free_length(editor, op, handle, shape[0])
        shape = shape[1:]
    maker = maker_of(handle)
    for other in [maker, *_users(maker.output())] if maker.type in ARRAYS else ():
        if "element_shape" in other.attrs:
            stated = other.get_attr("element_shape").dims
            if (freed := editor.layout.loosened(stated, shape)) != stated:
                editor.set_attr(other, "element_shape", TensorShape(freed))


def free_gather(editor: Editor, op: Operation) -> None:
    """The indices into a list or an array that is as long as the batch."""
    length = Contents.of(op.inputs[0].fact).length
    if length is None or not editor.layout.is_batch(length):
        return
    if not _free_indices(editor, op, length) and op.inputs[1].fact.constant is not None:
        editor.refuse(op, "its indices are fixed rows of the batch")
