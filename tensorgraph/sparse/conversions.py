"""Making sparse tensors, and making them dense."""

from __future__ import annotations

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, basics, math
from tensorgraph.ops.sparse_tensor import SparseInput, SparseTensor
from tensorgraph.values.dtypes import DTypeLike, float32, int64
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape


def placeholder(
    dtype: DTypeLike, shape: ShapeLike | Tensor = None, name: str | None = None
) -> SparseTensor:
    """A sparse input, to be fed a `SparseTensorValue` or a tuple of its three arrays."""
    known = TensorShape(shape.fact.as_partial_shape() if isinstance(shape, Tensor) else shape)
    indices, values, sizes = (name and f"{name}/{part}" for part in ("indices", "values", "shape"))
    if known.is_fully_defined():
        default = basics.constant(known.as_list(), int64)
        dense_shape = basics.placeholder_with_default(default, [known.rank], sizes)
    else:
        dense_shape = basics.placeholder(int64, [known.rank], sizes)
    sparse = SparseTensor(
        basics.placeholder(int64, [None, known.rank], indices),
        basics.placeholder(dtype, [None], values),
        dense_shape,
    )
    sparse.set_shape(known)
    return sparse


def from_dense(tensor: TensorInput, name: str | None = None) -> SparseTensor:
    """The entries that are not zero, or not the empty string."""
    with op_scope(name, "dense_to_sparse", tensor):
        dense = convert_to_tensor(tensor)
        indices = arrays.where(math.not_equal(dense, arrays.zeros_like(dense)))
        shape = arrays.shape(dense, out_type=int64)
        return SparseTensor(indices, arrays.gather_nd(dense, indices), shape)


def eye(
    num_rows: TensorInput,
    num_columns: TensorInput | None = None,
    dtype: DTypeLike = float32,
    name: str | None = None,
) -> SparseTensor:
    """A matrix with ones on its diagonal."""
    with op_scope(name, "eye", num_rows, num_columns):
        rows = basics.cast(num_rows, int64)
        columns = rows if num_columns is None else basics.cast(num_columns, int64)
        diagonal = arrays.range(math.minimum(rows, columns))
        ones = arrays.ones_like(diagonal, dtype)
        return SparseTensor(arrays.stack([diagonal, diagonal], 1), ones, [rows, columns])


def to_dense(
    sp_input: SparseInput,
    default_value: TensorInput | None = None,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """The dense tensor. With `validate_indices`, a run fails if they repeat or are out of order."""
    sparse = SparseTensor.from_value(sp_input)
    with op_scope(name, "SparseToDense", sparse.values) as scope:
        default = arrays.zeros([], sparse.dtype) if default_value is None else default_value
        inputs = sparse.indices, sparse.dense_shape, sparse.values, default
        dense = build("SparseToDense", *inputs, validate_indices=validate_indices, name=scope)
    dense.set_shape(sparse.shape)
    return dense


def to_indicator(sp_input: SparseInput, vocab_size: TensorInput, name: str | None = None) -> Tensor:
    """Booleans with a last axis of `vocab_size`, true at the ids that each row has as values."""
    sparse = SparseTensor.from_value(sp_input)
    with op_scope(name, "SparseToIndicator", sparse.values) as scope:
        ids = basics.cast(sparse.values, int64)
        indices = arrays.concat([sparse.indices[:, :-1], ids[:, None]], 1)
        shape = arrays.concat([sparse.dense_shape[:-1], [basics.cast(vocab_size, int64)]], 0)
        marks = SparseTensor(indices, arrays.fill(arrays.shape(ids), True), shape)
        return to_dense(marks, False, validate_indices=False, name=scope)
