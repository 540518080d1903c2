"""Moving, joining and selecting the entries of sparse tensors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tensorgraph.builder import build_all, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import cast, identity
from tensorgraph.ops.debugging import asserting
from tensorgraph.ops.sparse_tensor import SparseInput, SparseTensor
from tensorgraph.values.dtypes import int64


def _with_entries(sparse: SparseTensor, indices: Tensor, values: Tensor) -> SparseTensor:
    changed = SparseTensor(indices, values, sparse.dense_shape)
    changed.set_shape(sparse.shape)
    return changed


def reorder(sp_input: SparseInput, name: str | None = None) -> SparseTensor:
    """The same tensor, with its entries in row-major order."""
    sparse = SparseTensor.from_value(sp_input)
    return _with_entries(sparse, *build_all("SparseReorder", *sparse._parts(), name=name))


def reshape(sp_input: SparseInput, shape: TensorInput, name: str | None = None) -> SparseTensor:
    """The entries in another dense shape, of which one size may be -1."""
    sparse = SparseTensor.from_value(sp_input)
    with op_scope(name, "SparseReshape", sparse.values) as scope:
        inputs = sparse.indices, sparse.dense_shape, cast(shape, int64)
        indices, dense_shape = build_all("SparseReshape", *inputs, name=scope)
        result = SparseTensor(indices, sparse.values, dense_shape)
    wanted, count = inputs[2].fact.constant, sparse.shape.num_elements()
    if wanted is not None and count and (wanted == -1).sum() == 1 and wanted.all():
        result.set_shape([count // -wanted.prod() if size == -1 else size for size in wanted])
    return result


def expand_dims(
    sp_input: SparseInput, axis: int | None = None, name: str | None = None
) -> SparseTensor:
    """Insert an axis of size 1, by default at the end."""
    sparse = SparseTensor.from_value(sp_input)
    with op_scope(name, "expand_dims", sparse.values):
        at: Tensor | int = -1 if axis is None else axis
        if axis is None or axis < 0:
            at = arrays.size(sparse.dense_shape) + at + 1
        old, sizes = sparse.indices, sparse.dense_shape
        zeros = arrays.zeros([arrays.shape(old)[0], 1], int64)
        indices = arrays.concat([old[:, :at], zeros, old[:, at:]], 1)
        return SparseTensor(indices, sparse.values, arrays.concat([sizes[:at], [1], sizes[at:]], 0))


def transpose(
    sp_input: SparseInput, perm: TensorInput | None = None, name: str | None = None
) -> SparseTensor:
    """Permute the axes, by default into the reverse order."""
    sparse = SparseTensor.from_value(sp_input)
    with op_scope(name, "SparseTranspose", sparse.values):
        if perm is None:
            perm = arrays.range(arrays.size(sparse.dense_shape) - 1, -1, -1)
        indices = arrays.gather(sparse.indices, perm, axis=1)
        return reorder(
            SparseTensor(indices, sparse.values, arrays.gather(sparse.dense_shape, perm))
        )


def concat(
    axis: int,
    sp_inputs: Sequence[SparseInput],
    name: str | None = None,
    expand_nonconcat_dims: bool = False,
) -> SparseTensor:
    """Join along an axis. With `expand_nonconcat_dims`, the others grow to the largest size."""
    inputs = list(map(SparseTensor.from_value, sp_inputs))
    if len(inputs) == 1:
        return inputs[0]
    parts = [each._parts() for each in inputs]
    with op_scope(name, "SparseConcat", parts) as scope:
        indices, values, sizes = ([part[index] for part in parts] for index in range(3))
        if expand_nonconcat_dims:
            largest, rank = math.reduce_max(sizes, 0), arrays.size(sizes[0])
            is_joined = math.equal(arrays.range(rank), axis % rank)
            sizes = [arrays.where_v2(is_joined, own, largest) for own in sizes]
        joined = build_all("SparseConcat", indices, values, sizes, concat_dim=axis, name=scope)
        result = SparseTensor(*joined)
    known = [each.shape for each in inputs]
    if all(shape.is_fully_defined() for shape in known):
        table = np.array([shape.as_list() for shape in known])
        total = table.max(0)
        total[axis] = table[:, axis].sum()
        result.set_shape(total)
    return result


def split(
    *, sp_input: SparseInput, num_split: int, axis: TensorInput, name: str | None = None
) -> list[SparseTensor]:
    """Cut along an axis. If its size does not divide, the first parts are one longer."""
    parts = SparseTensor.from_value(sp_input)._parts()
    outputs = build_all("SparseSplit", axis, *parts, num_split=num_split, name=name)
    return [SparseTensor(*outputs[index::num_split]) for index in range(num_split)]


def slice(
    sp_input: SparseInput, start: TensorInput, size: TensorInput, name: str | None = None
) -> SparseTensor:
    """The block of `size` that begins at `start`."""
    parts = SparseTensor.from_value(sp_input)._parts()
    return SparseTensor(*build_all("SparseSlice", *parts, start, size, name=name))


def retain(sp_input: SparseInput, to_retain: TensorInput) -> SparseTensor:
    """The entries for which `to_retain` is true."""
    sparse = SparseTensor.from_value(sp_input)
    with op_scope(None, "SparseRetain", sparse.values):
        mask = convert_to_tensor(to_retain)
        mask.shape.assert_is_compatible_with(sparse.values.shape.with_rank(1))
        kept = arrays.reshape(arrays.where(mask), [-1])
        indices, values = arrays.gather(sparse.indices, kept), arrays.gather(sparse.values, kept)
        return _with_entries(sparse, indices, values)


def fill_empty_rows(
    sp_input: SparseInput, default_value: TensorInput, name: str | None = None
) -> tuple[SparseTensor, Tensor]:
    """A matrix with `default_value` first in each row that was empty, and which rows those are."""
    sparse = SparseTensor.from_value(sp_input)
    outputs = build_all("SparseFillEmptyRows", *sparse._parts(), default_value, name=name)
    return _with_entries(sparse, *outputs[:2]), outputs[2]


def reset_shape(sp_input: SparseInput, new_shape: TensorInput | None = None) -> SparseTensor:
    """The same entries in a larger dense shape, or by default in the smallest that holds them."""
    sparse = SparseTensor.from_value(sp_input)
    with op_scope(None, "SparseResetShape", sparse.values):
        if new_shape is None:
            shape = math.maximum(math.reduce_max(sparse.indices, 0) + 1, 0)
        else:
            shape = cast(new_shape, int64)
            fits = math.reduce_all(sparse.dense_shape <= shape)
            with asserting(fits, "The new shape is smaller than", sparse.dense_shape):
                shape = identity(shape)
        return SparseTensor(sparse.indices, sparse.values, shape)
