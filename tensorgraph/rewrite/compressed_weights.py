"""Recognizing compressed weights: a narrow constant, and the op that widens it."""

from __future__ import annotations

from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.handles import source_of
from tensorgraph.graph.operation import is_well_formed
from tensorgraph.graph.traversal import reachable
from tensorgraph.registry.traits import traits
from tensorgraph.rewrite.constants import stored_value
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array

_DECODERS = frozenset({"Cast", "Dequantize", "UniformDequantize"})
_REARRANGING = frozenset({"Bitcast", "ExpandDims", "Reshape", "Squeeze", "Transpose"})
_ARITHMETIC = frozenset({"Add", "AddV2", "Sub", "Mul", "RealDiv"})
# In a smaller constant, the extra nodes take most of what compression saves.
_LEAST_WEIGHTS = 256
# A shorter vector is a bias or a statistic, and is worth more folded than compressed.
_LEAST_VECTOR = 4096


def is_large_matrix(array: Array) -> bool:
    """Whether a constant has many values along several axes, as kernels and embeddings do."""
    axes = sum(size > 1 for size in array.shape)
    return axes > 1 and array.size >= _LEAST_WEIGHTS and any(array.strides)


def is_decoder(op: Operation) -> bool:
    """Whether `op` widens a large constant that is stored in 8 or 16 bits."""
    if op.type not in _DECODERS or not is_well_formed(op):
        return False
    narrow, wide = op.inputs[0].dtype, op.output().dtype
    if narrow is dtypes.bool_ or not (narrow.is_numpy_compatible and wide.is_numpy_compatible):
        return False
    if narrow.numpy.itemsize >= min(wide.numpy.itemsize, 4):
        return False
    array = stored_value(source_of(op.inputs[0], through=_keeps_values).op)
    if array is None:
        return False
    return is_large_matrix(array) or (array.size >= _LEAST_VECTOR and any(array.strides))


def _keeps_values(op: Operation) -> bool:
    return traits(op.type).passes_input or op.type in _REARRANGING


def decoding_ops(tensor: Tensor) -> list[Operation]:
    """If `tensor` is made of compressed weights and other constants alone, the ops that make it."""

    def is_step(op: Operation) -> bool:
        return _keeps_values(op) or op.type in _DECODERS or op.type in _ARITHMETIC

    ops = reachable([tensor.op], lambda op: (t.op for t in op.inputs if is_step(op)))
    is_constant = all(is_step(op) or op.type == "Const" for op in ops)
    return list(ops) if is_constant and any(map(is_decoder, ops)) else []
