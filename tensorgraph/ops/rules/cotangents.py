"""Cotangents: the type of a tensor's gradient, and its zeros, sums and unbroadcasting."""

from __future__ import annotations

from collections.abc import Sequence

from tensorgraph.builder import build, build_all
from tensorgraph.builder.scopes import graph_of
from tensorgraph.graph import Tensor
from tensorgraph.ops.basics import cast, constant
from tensorgraph.ops.rules.gradients import Gradient, IndexedSlices
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DType
from tensorgraph.values.facts import TensorType


def is_continuous(dtype: DType) -> bool:
    """Whether a dtype holds real or complex numbers."""
    return dtype.is_floating or dtype.is_complex


def gradient_tensor_type(tensor: Tensor) -> TensorType:
    """The dtype and shape of a tensor's gradient. For a variable's handle: those of its value."""
    fact = tensor.fact
    if fact.dtype is not dtypes.resource:
        return fact.tensor_type()
    return fact.handle[0] if fact.handle else TensorType(dtypes.unknown)


def carries_gradient(tensor: Tensor) -> bool:
    """Whether a tensor holds, or may refer to, anything that has a derivative."""
    dtype = tensor.dtype
    if dtype is dtypes.resource or dtype is dtypes.variant:
        held = [entry.dtype for entry in tensor.fact.handle or ()]
        if dtype is dtypes.variant and held and held[0] is dtypes.unknown:
            # A list's first entry is its length.
            held = held[1:]
        return not held or any(is_continuous(d) or not d.is_numpy_compatible for d in held)
    return is_continuous(dtype) or dtype is dtypes.unknown


def shape_of(tensor: Tensor) -> Tensor:
    """The shape of a tensor, or of the variable behind a handle; a constant if it is known."""
    shape = gradient_tensor_type(tensor).shape
    if shape is not None and all(isinstance(size, int) for size in shape):
        with graph_of([tensor]).as_default():
            return constant(list(shape), dtypes.int32, name="Shape")
    return build("VariableShape" if tensor.dtype is dtypes.resource else "Shape", tensor)


def filled(shape: Tensor, value: int, dtype: DType) -> Tensor:
    """A tensor filled with one number."""
    with graph_of([shape]).as_default():
        return build("Fill", shape, constant(value, dtype))


def zeros_for(tensor: Tensor, dtype: DType | None = None) -> Tensor:
    """A zero gradient. `dtype` is for a handle whose value's dtype is unknown."""
    if tensor.dtype is dtypes.variant:
        return build("ZerosLike", tensor)
    return filled(shape_of(tensor), 0, dtype or gradient_tensor_type(tensor).dtype)


def total(terms: Sequence[Tensor | IndexedSlices]) -> Gradient:
    """The sum, which is sparse if all the terms are."""
    if len(terms) < 2:
        return terms[0] if terms else None
    sparse = [term for term in terms if isinstance(term, IndexedSlices)]
    if len(sparse) < len(terms):
        return build("AddN", [term.as_tensor() for term in terms])
    indices = [term.indices for term in sparse]
    if len({tensor.dtype for tensor in indices}) > 1:
        indices = [cast(tensor, dtypes.int64) for tensor in indices]
    values = build("ConcatV2", [term.values for term in sparse], 0)
    return IndexedSlices(values, build("ConcatV2", indices, 0), sparse[0].dense_shape)


def unbroadcast(gradient: Tensor, operand: Tensor, result: Tensor) -> Tensor:
    """Sum a gradient in the shape of `result` over the axes along which `operand` was broadcast."""
    own, full = operand.fact.shape, result.fact.shape
    if own is not None and full is not None and len(own) <= len(full):
        added = len(full) - len(own)
        pairs = dict(enumerate(zip(own, full[added:]), added))
        broadcast_axes = [axis for axis, (size, to) in pairs.items() if size == 1 and to != 1]
        # An unknown size may turn out to be 1, unless it is the result's own.
        if all(isinstance(size, int) or size == to for size, to in pairs.values()):
            if broadcast_axes:
                gradient = build("Sum", gradient, broadcast_axes, keep_dims=True)
            return build("Sum", gradient, list(range(added))) if added else gradient
    shape = shape_of(operand)
    axes, _ = build_all("BroadcastGradientArgs", shape, build("Shape", gradient))
    return build("Reshape", build("Sum", gradient, axes), shape)
