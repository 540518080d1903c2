"""Operands that meet the batch with its former size, such as an RNN's initial state.

One whose rows are all alike is stretched. Otherwise the size is changed where it comes from.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from tensorgraph.builder import build
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.op_types import ENTERS, MERGES, SWITCHES
from tensorgraph.graph.traversal import reachable
from tensorgraph.ops import arrays
from tensorgraph.registry.traits import traits
from tensorgraph.rewrite.constants import stored_value
from tensorgraph.transforms.batches.editor import Editor, with_entry
from tensorgraph.values.dims import Size

_Axis: TypeAlias = tuple[Tensor, int]


def _types(names: str) -> frozenset[str]:
    return frozenset(names.split())


def _broadcasts(op: Operation) -> bool:
    return traits(op.type).elementwise and len(op.inputs) > 1 and op.type != "AddN"


def _is_unary(op: Operation) -> bool:
    return traits(op.type).elementwise and len(op.inputs) == 1


# The first axis of the result is that of the first input, and each row is computed on its own.
_BY_ROWS = _types(
    """MatMul BiasAdd Conv2D Conv3D DepthwiseConv2dNative MaxPool AvgPool Softmax OneHot"""
)
_RANDOM = _types(
    """RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal StatelessRandomUniform
    StatelessRandomUniformV2 StatelessRandomNormal StatelessRandomNormalV2"""
)
_SAME_LEADING_AXES = _types(
    "AddN Pack Select Merge SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits"
)
# The axis of the batch, by the position of each input that has one.
_BATCH_AXES = {
    "LSTMBlockCell": {0: 0, 1: 0, 2: 0},
    "GRUBlockCell": {0: 0, 1: 0},
    "BlockLSTM": {1: 1, 2: 0, 3: 0},
    "BlockLSTMV2": {1: 1, 2: 0, 3: 0},
    "CudnnRNN": {0: 1, 1: 1, 2: 1},
    "BatchMatMul": {0: 0, 1: 0},
}


def _aligned_axes(op: Operation) -> Iterator[tuple[int, int, int]]:
    """An input's position, one of its axes, and a label that the axes it must match share."""
    for index, tensor in enumerate(op.inputs):
        rank = tensor.fact.rank or 0
        for axis in range(rank):
            if (label := _label(op, index, axis, rank)) is not None:
                yield index, axis, label


def _label(op: Operation, index: int, axis: int, rank: int) -> int | None:
    if _broadcasts(op) or (op.type == "BatchMatMulV2" and axis < rank - 2):
        return axis - rank
    if op.type == "ConcatV2":
        joined = op.inputs[-1].fact.ints()
        return axis if joined and joined[0] % rank != axis else None
    if op.type == "GatherV2":
        return axis if axis < op.get_attr("batch_dims") else None
    if op.type == "ReverseSequence":
        return 0 if index or axis == op.get_attr("batch_dim") else None
    if op.type in _SAME_LEADING_AXES:
        return axis
    return 0 if _BATCH_AXES.get(op.type, {}).get(index) == axis else None


def free_operands(editor: Editor, op: Operation) -> None:
    """Give the batch to each input of `op` that has to match one that has it."""
    if len(op.inputs) < 2 or not any(editor.layout.axes(t.fact.shape) for t in op.inputs):
        return
    groups = defaultdict(list)
    for index, axis, label in _aligned_axes(op):
        groups[label].append((index, axis, op.inputs[index].fact.dim(axis)))
    broadcasts = _broadcasts(op) or op.type == "BatchMatMulV2"
    for group in groups.values():
        for size in [dim for *_, dim in group if editor.layout.is_batch(dim)][:1]:
            for index, axis, _ in group:
                demand(editor, op, index, axis, size, broadcasts)


def demand(
    editor: Editor, op: Operation, index: int, axis: int, size: Size, broadcasts: bool = False
) -> None:
    """Make an axis of an input of `op` have a batch size, if it has the number which that was."""
    tensor = op.inputs[index]
    shape = tensor.fact.shape or ()
    if axis >= len(shape) or not editor.layout.was(size, rows := shape[axis]):
        return
    lineage = reachable([(tensor, axis)], lambda item: _made_from(*item) or ())
    ends = [item for item in lineage if _made_from(*item) is None]
    sources = [item for item in ends if _is_source(editor, item[0], rows)]
    if rows != 1 and len(sources) < len(ends):
        editor.refuse(op, f"its input {tensor.name!r} has {rows} rows that need not be alike")
    elif sources:
        for source, own_axis in sources:
            _resize_source(editor, source, own_axis, size)
    elif rows != 1 or not broadcasts:
        with editor.building(op, size) as count:
            if count is not None:
                # In a loop, one row may turn out to be the whole batch, which then stays as it is.
                row = tensor if rows == 1 else arrays.gather(tensor, [0], axis=axis)
                target = with_entry(build("Shape", tensor), axis, count)
                editor.set_input(op, index, build("BroadcastTo", row, target))


def _is_source(editor: Editor, tensor: Tensor, rows: Size) -> bool:
    op = tensor.op
    if op.type == "Range":
        return [each.fact.constant for each in op.inputs] == [0, rows, 1]
    is_passed = op.type == "_Arg" and op.graph.function is not None
    is_head = op.type in MERGES and bool(op.inputs) and op.inputs[0].op.type in ENTERS
    return op.type in _RANDOM or (rows != 1 and (is_passed or is_head))


def _resize_source(editor: Editor, tensor: Tensor, axis: int, size: Size) -> None:
    op, function = tensor.op, editor.body.function
    if op.type == "Range":
        editor.set_size(op, 1, size)
    elif op.type in _RANDOM:
        editor.set_size(op, 0, size, axis)
    elif op.type in MERGES:
        demand(editor, op.inputs[0].op, 0, axis, size)
    elif function is not None:
        editor.summary.demands[function.inputs.index(tensor), axis] = size


def _made_from(tensor: Tensor, axis: int) -> list[_Axis] | None:
    """The axes from which each row along this one is computed alike; None if that is not known."""
    op, shape = tensor.op, tensor.fact.shape or ()
    rows, inputs = shape[axis], op.inputs
    found: list[_Axis]
    if op.type == "Const":
        value = stored_value(op)
        is_alike = value is not None and (rows == 1 or (value == value.take([0], axis)).all())
        return [] if is_alike else None
    if op.type in ("Fill", "ZerosLike", "OnesLike"):
        return []
    if traits(op.type).passes_input:
        found = [(each, axis) for each in inputs[tensor.value_index :][:1]]
    elif _is_unary(op) or op.type in ENTERS | SWITCHES or (op.type in _BY_ROWS and not axis):
        found = [(each, axis) for each in inputs[:1] if not op.attrs.get("transpose_a")]
    elif _broadcasts(op) or op.type in ("AddN", "BroadcastTo", "Tile"):
        data = inputs[:1] if op.type in ("BroadcastTo", "Tile") else inputs
        if any(each.fact.rank is None for each in data):
            return None
        found = [(each, axis + (each.fact.rank or 0) - len(shape)) for each in data]
        found = [(t, own) for t, own in found if own >= 0 and (t.fact.dim(own) != 1 or rows == 1)]
        if not found:
            return []
    elif op.type in ("Split", "SplitV", "Slice", "ConcatV2"):
        data = inputs[:-1] if op.type == "ConcatV2" else inputs[op.type == "Split" :][:1]
        found = [(each, axis) for each in data]
    elif op.type == "StridedSlice" and not axis:
        is_kept = not (op.get_attr("new_axis_mask") | op.get_attr("shrink_axis_mask")) & 1
        found = [(each, 0) for each in inputs[:1] if is_kept]
    elif op.type in ("Reshape", "ExpandDims", "Squeeze") and inputs:
        before, ahead = inputs[0].fact.shape or (), math.prod(shape[:axis])
        same = [
            i for i, size in enumerate(before) if size == rows and math.prod(before[:i]) == ahead
        ]
        found = [(inputs[0], own) for own in same[:1]]
    else:
        return None
    is_same = all((each.fact.shape or ())[own : own + 1] == (rows,) for each, own in found)
    return found if found and is_same else None
