"""Sizes that may grow with the batch though inference cannot tell, as after a `boolean_mask`."""

from __future__ import annotations

from tensorgraph.graph import Operation, Tensor
from tensorgraph.transforms.batches.editor import Editor
from tensorgraph.values.dims import SymbolicDim

# Besides `Reshape`, these are told how many rows their result has.
_STATED_ROWS = frozenset(
    """ScatterNd SparseToDense SparseTensorDenseMatMul UnsortedSegmentSum UnsortedSegmentProd
    UnsortedSegmentMin UnsortedSegmentMax""".split()
)


def check_stated_rows(editor: Editor) -> None:
    """Refuse each op that fits such a size into as many rows as the batch had."""
    layout, symbols, unranked = editor.layout, set[str](), set[Tensor]()

    def is_untracked(tensor: Tensor) -> bool:
        return tensor in unranked or not symbols.isdisjoint(_size_symbols(tensor))

    for op in editor.dependence.order:
        has_batch = any(layout.axes(tensor.fact.shape) for tensor in op.inputs)
        if op.type in ("Shape", "ShapeN") or not (has_batch or any(map(is_untracked, op.inputs))):
            continue
        is_stated = op.type in _STATED_ROWS or (op.type == "Reshape" and not has_batch)
        if is_stated and _has_former_rows(editor, op):
            editor.refuse(op, "its result has a fixed number of rows, which its input may not have")
        known = {symbol for tensor in op.inputs for symbol in tensor.fact.symbols()}
        for tensor in op.outputs:
            if tensor.fact.shape is None:
                unranked.add(tensor)
            elif not layout.axes(tensor.fact.shape):
                symbols.update(_size_symbols(tensor) - known)


def _size_symbols(tensor: Tensor) -> set[str]:
    sizes = tensor.fact.shape or ()
    return {symbol for size in sizes if isinstance(size, SymbolicDim) for symbol in size.symbols}


def _has_former_rows(editor: Editor, op: Operation) -> bool:
    shape = op.output().fact.shape
    if not shape or not isinstance(rows := shape[0], int) or editor.layout.axes(shape):
        return False
    batches = [size for size in editor.layout.former_batches if isinstance(size, int)]
    is_fixed = all(isinstance(size, int) for size in shape)
    return any(rows == size or (is_fixed and rows % size == 0) for size in batches)
