"""The `TensorList` ops. The gradient of a list is a list, in which an unset element is zero."""

from __future__ import annotations

from tensorgraph.builder import build, build_all
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.control import list_handles
from tensorgraph.ops.control.list_handles import Contents
from tensorgraph.ops.rules.cotangents import shape_of, zeros_for
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.ops.rules.partial_values import size_in
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import shapes
from tensorgraph.values.dims import Dim
from tensorgraph.values.facts import Fact, TensorType
from tensorgraph.values.shapes import Shape

# As an `element_shape`: elements may have any rank.
ANY_SHAPE = -1


def _new(node: Node, length: Dim) -> Contents:
    shape = node.input("element_shape").as_partial_shape()
    return Contents.empty(length, node.attrs["element_dtype"], shape)


def _input_list(node: Node) -> Contents:
    return Contents.of(node.inputs[0])


def _element(node: Node) -> TensorType:
    requested = node.input("element_shape").as_partial_shape()
    return _input_list(node).element(node.attrs["element_dtype"], requested)


def _build_list_op(op: Operation, op_type: str, *inputs: TensorInput) -> Tensor:
    return build(op_type, *inputs, element_dtype=op.get_attr("element_dtype"))


def _length(handle: Tensor) -> Tensor:
    return build("TensorListLength", handle)


def _row_shape(tensor: Tensor) -> Tensor:
    return build("Slice", shape_of(tensor), [1], [-1])


def _reserve_like_input(op: Operation) -> Tensor:
    return _build_list_op(op, "TensorListReserve", ANY_SHAPE, _length(op.inputs[0]))


def _resize_like_input(op: Operation, gradient: Tensor) -> Tensor:
    return build("TensorListResize", gradient, _length(op.inputs[0]))


@shape_rule("EmptyTensorList")
def _empty(node: Node) -> Fact:
    return _new(node, 0).fact()


@shape_rule("TensorListReserve")
def _reserve(node: Node) -> Fact:
    return _new(node, node.inputs[1].scalar()).fact()


@shape_rule("TensorListFromTensor")
def _from_tensor(node: Node) -> Fact:
    tensor = node.inputs[0]
    row = list_handles.row_of(tensor)
    return _new(node, tensor.dim(0)).storing(row).fact()


@gradient_rule("TensorListFromTensor")
def _from_tensor_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return _build_list_op(op, "TensorListStack", gradient, _row_shape(op.inputs[0]))


@shape_rule("TensorListStack")
def _stack(node: Node) -> Shape:
    length, stated = _input_list(node).length, node.attrs["num_elements"]
    if stated >= 0:
        length = shapes.merge_dims(stated, length, "`num_elements` and the list's length")
    return list_handles.stacked(length, _element(node))


@gradient_rule("TensorListStack")
def _stack_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build("TensorListFromTensor", gradient, ANY_SHAPE)


@shape_rule("TensorListPushBack")
def _push(node: Node) -> Fact:
    return _input_list(node).storing(node.inputs[1].tensor_type()).grown(1).fact()


@gradient_rule("TensorListPushBack")
def _push_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return _build_list_op(op, "TensorListPopBack", gradient, shape_of(op.inputs[1])).op.outputs


@shape_rule("TensorListPopBack")
def _pop(node: Node) -> Inferred:
    given = _input_list(node)
    # Popping an empty list fails, but perhaps in a branch or loop that never runs.
    rest = given._replace(length=None) if given.length == 0 else given.grown(-1)
    return [rest.fact(), _element(node).fact()]


@gradient_rule("TensorListPopBack", takes_none=True)
def _pop_gradient(op: Operation, *gradients: Tensor | None) -> Gradients:
    parts = [zeros_for(t) if g is None else g for t, g in zip(op.outputs, gradients)]
    return build("TensorListPushBack", *parts)


@shape_rule("TensorListGetItem")
def _get(node: Node) -> Fact:
    return _element(node).fact()


@gradient_rule("TensorListGetItem")
def _get_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build("TensorListSetItem", _reserve_like_input(op), op.inputs[1], gradient)


@shape_rule("TensorListSetItem")
def _set(node: Node) -> Fact:
    result = _input_list(node).storing(node.inputs[2].tensor_type())
    if node.attrs["resize_if_index_out_of_bounds"]:
        result = result._replace(length=_grown_length(result.length, node.inputs[1]))
    return result.fact()


@gradient_rule("TensorListSetItem")
def _set_gradient(op: Operation, gradient: Tensor) -> Gradients:
    _, index, item = op.inputs
    own = _build_list_op(op, "TensorListGetItem", gradient, index, shape_of(item))
    others = build("TensorListSetItem", gradient, index, build("ZerosLike", own))
    if op.get_attr("resize_if_index_out_of_bounds"):
        others = _resize_like_input(op, others)
    return others, None, own


def _grown_length(length: Dim, indices: Fact) -> Dim:
    """The length of a list that has grown to have these indices."""
    known = indices.ints()
    if known is None or not isinstance(length, int):
        return None
    return max(length, max(known, default=-1) + 1)


@shape_rule("TensorListGather")
def _gather(node: Node) -> Shape:
    (count,) = node.inputs[1].with_rank(1)
    return list_handles.stacked(count, _element(node))


@gradient_rule("TensorListGather")
def _gather_gradient(op: Operation, gradient: Tensor) -> Gradients:
    indices, segment_ids = build_all("Unique", op.inputs[1])
    summed = build("UnsortedSegmentSum", gradient, segment_ids, build("Size", indices))
    return build("TensorListScatterIntoExistingList", _reserve_like_input(op), summed, indices)


@shape_rule("TensorListScatter TensorListScatterV2")
def _scatter(node: Node) -> Fact:
    tensor, indices = node.inputs[:2]
    stated = node.inputs[3].scalar() if node.type == "TensorListScatterV2" else 0
    length = _grown_length(max(stated, 0) if isinstance(stated, int) else None, indices)
    return _new(node, length).storing(list_handles.row_of(tensor)).fact()


@gradient_rule("TensorListScatter TensorListScatterV2")
def _scatter_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return _build_list_op(op, "TensorListGather", gradient, op.inputs[1], _row_shape(op.inputs[0]))


@shape_rule("TensorListScatterIntoExistingList")
def _scatter_into(node: Node) -> Fact:
    result = _input_list(node).storing(list_handles.row_of(node.inputs[1]))
    return result._replace(length=_grown_length(result.length, node.inputs[2])).fact()


@gradient_rule("TensorListScatterIntoExistingList")
def _scatter_into_gradient(op: Operation, gradient: Tensor) -> Gradients:
    _, tensor, indices = op.inputs
    own = _build_list_op(op, "TensorListGather", gradient, indices, _row_shape(tensor))
    others = build(op.type, gradient, build("ZerosLike", own), indices)
    return _resize_like_input(op, others), own


@shape_rule("TensorListResize")
def _resize(node: Node) -> Fact:
    return _input_list(node)._replace(length=size_in(node.inputs[1], "a list's length")).fact()


gradient_rule("TensorListResize")(_resize_like_input)


@shape_rule("TensorListSplit")
def _split(node: Node) -> Fact:
    (count,) = node.inputs[2].with_rank(1)
    # The kernel does not check the pieces against the first dimension of `element_shape`.
    piece = list_handles.piece_of(node.inputs[0])
    requested = node.inputs[1].as_partial_shape()
    declared = piece._replace(shape=requested and (None, *requested[1:]))
    return _new(node, count).storing(piece)._replace(declared=declared).fact()


@gradient_rule("TensorListSplit")
def _split_gradient(op: Operation, gradient: Tensor) -> Gradients:
    tensor, _, lengths = op.inputs
    piece = build("ConcatV2", [[-1], _row_shape(tensor)], 0)
    return _build_list_op(op, "TensorListConcatV2", gradient, piece, lengths)


@shape_rule("TensorListConcat TensorListConcatV2")
def _concat(node: Node) -> Inferred:
    given, is_first_version = _input_list(node), node.type == "TensorListConcat"
    requested = (
        node.attrs["element_shape"].dims if is_first_version else node.inputs[1].as_partial_shape()
    )
    # The kernel ignores the first dimension that is requested, where the elements have their own.
    element = given.element(node.dtypes[0], requested and (None, *requested[1:]))
    is_plain = is_first_version or node.inputs[2].shape == (0,)
    return [list_handles.concatenated(given.length if is_plain else None, element), (given.length,)]


@gradient_rule("TensorListConcat TensorListConcatV2", takes_none=True)
def _concat_gradient(op: Operation, gradient: Tensor, _: None) -> Gradients:
    return build("TensorListSplit", gradient, ANY_SHAPE, op.output(1))


@shape_rule("TensorListConcatLists")
def _concat_lists(node: Node) -> Fact:
    shape = shapes.merge(*(fact.shape for fact in node.inputs))
    first, second = map(Contents.of, node.inputs)
    both = first if second.stored is None else first.storing(second.stored)
    return both.grown(second.length).fact(shape=shape)


@shape_rule("TensorListPushBackBatch")
def _push_batch(node: Node) -> Fact:
    handles, tensor = node.inputs
    row = list_handles.row_of(tensor)
    count = shapes.merge_dims(handles.with_rank(1)[0], tensor.dim(0), "the batch sizes")
    return _input_list(node).storing(row).grown(1).fact(shape=(count,))


@shape_rule("TensorListLength")
def _list_length(node: Node) -> Fact:
    return list_handles.length_fact(_input_list(node).length)


@shape_rule("TensorListElementShape")
def _element_shape(node: Node) -> Inferred:
    shape = _input_list(node).declared.shape
    if shape is None or None in shape:
        return shape and (len(shape),)
    return Fact.of_value(node.dtypes[0], list(shape))


no_gradient("EmptyTensorList TensorListReserve TensorListLength TensorListElementShape")
op_traits(
    """EmptyTensorList TensorListReserve TensorListFromTensor TensorListStack TensorListGetItem
    TensorListGather TensorListScatter TensorListScatterV2 TensorListSplit TensorListConcatV2""",
    input_ranks={"element_shape": range(2)},
)
op_traits("TensorListScatterIntoExistingList", input_ranks={"indices": 1})
op_traits("TensorListResize", input_ranks={"size": 0})
