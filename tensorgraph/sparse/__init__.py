"""Functions of a `SparseTensor`."""

from tensorgraph.exports import export_all
from tensorgraph.ops.sparse_tensor import SparseTensor as SparseTensor
from tensorgraph.sparse.arithmetic import (
    add as add,
    maximum as maximum,
    minimum as minimum,
    reduce_max as reduce_max,
    reduce_sum as reduce_sum,
    segment_mean as segment_mean,
    segment_sqrt_n as segment_sqrt_n,
    segment_sum as segment_sum,
    softmax as softmax,
    sparse_dense_matmul as sparse_dense_matmul,
)
from tensorgraph.sparse.conversions import (
    eye as eye,
    from_dense as from_dense,
    placeholder as placeholder,
    to_dense as to_dense,
    to_indicator as to_indicator,
)
from tensorgraph.sparse.rearranging import (
    concat as concat,
    expand_dims as expand_dims,
    fill_empty_rows as fill_empty_rows,
    reorder as reorder,
    reset_shape as reset_shape,
    reshape as reshape,
    retain as retain,
    slice as slice,
    split as split,
    transpose as transpose,
)

matmul = sparse_dense_matmul

export_all(globals())
