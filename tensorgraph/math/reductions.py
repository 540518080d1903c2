"""Statistics, counts and other reductions that have no top-level name."""

from __future__ import annotations

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import DTypeError, GraphError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import cast, constant
from tensorgraph.ops.math.reductions import build_reduction
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike


def reduce_variance(
    input_tensor: TensorInput,
    axis: TensorInput | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The mean squared distance from the mean, along `axis` or of all entries."""
    with op_scope(name, "reduce_variance", input_tensor, axis):
        x = convert_to_tensor(input_tensor)
        if not (x.dtype.is_floating or x.dtype.is_complex):
            raise DTypeError(f"A variance needs floats, but got {x!r}. Convert it with `tg.cast`.")
        squares = math.squared_difference(x, math.reduce_mean(x, axis, True))
        return math.reduce_mean(math.real(squares), axis, keepdims)


def reduce_std(
    input_tensor: TensorInput,
    axis: TensorInput | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The square root of `reduce_variance`."""
    with op_scope(name, "reduce_std", input_tensor, axis):
        return math.sqrt(reduce_variance(input_tensor, axis, keepdims))


def reduce_euclidean_norm(
    input_tensor: TensorInput,
    axis: TensorInput | None = None,
    keepdims: bool = False,
    name: str | None = None,
) -> Tensor:
    """The square root of the sum of the squared magnitudes."""
    return build_reduction("EuclideanNorm", input_tensor, axis, keepdims, name)


def count_nonzero(
    input: TensorInput,
    axis: TensorInput | None = None,
    keepdims: bool | None = None,
    dtype: DTypeLike = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """How many entries are not 0, False or an empty string."""
    with op_scope(name, "count_nonzero", input, axis):
        x = convert_to_tensor(input)
        is_set = math.not_equal(x, arrays.zeros([], x.dtype))
        return cast(math.reduce_sum(cast(is_set, dtypes.int64), axis, keepdims), dtype)


def zero_fraction(value: TensorInput, name: str | None = None) -> Tensor:
    """The share of the entries that are 0, as float32."""
    with op_scope(name, "zero_fraction", value):
        size = arrays.size(value, out_type=dtypes.int64)
        return cast((size - count_nonzero(value)) / size, dtypes.float32, "fraction")


def lbeta(x: TensorInput, name: str | None = None) -> Tensor:
    """The logarithm of the multivariate beta function's magnitude, along the last axis."""
    with op_scope(name, "lbeta", x):
        x = convert_to_tensor(x)
        return math.reduce_sum(math.lgamma(x), -1) - math.lgamma(math.reduce_sum(x, -1))


def cumulative_logsumexp(
    x: TensorInput,
    axis: TensorInput = 0,
    exclusive: bool = False,
    reverse: bool = False,
    name: str | None = None,
) -> Tensor:
    """`log(cumsum(exp(x)))`, without overflow."""
    return build("CumulativeLogsumexp", x, axis, exclusive=exclusive, reverse=reverse, name=name)


def unsorted_segment_sqrt_n(
    data: TensorInput, segment_ids: TensorInput, num_segments: TensorInput, name: str | None = None
) -> Tensor:
    """The sum of each segment, over the square root of its number of rows."""
    with op_scope(name, "UnsortedSegmentSqrtN", data, segment_ids, num_segments):
        data, ids = convert_to_tensor(data), convert_to_tensor(segment_ids)
        sums, counts = (
            math.unsorted_segment_sum(x, ids, num_segments) for x in (data, arrays.ones_like(data))
        )
        return sums / math.sqrt(math.maximum(counts, 1))


def is_non_decreasing(x: TensorInput, name: str | None = None) -> Tensor:
    """Whether no entry, in row-major order, is below the one before it."""
    return _is_ordered("LessEqual", x, name or "is_non_decreasing")


def is_strictly_increasing(x: TensorInput, name: str | None = None) -> Tensor:
    """Whether each entry, in row-major order, is above the one before it."""
    return _is_ordered("Less", x, name or "is_strictly_increasing")


def _is_ordered(comparison: str, x: TensorInput, name: str) -> Tensor:
    with op_scope(name, name, x):
        flat = arrays.reshape(x, [-1])
        return math.reduce_all(build(comparison, flat[:-1], flat[1:]))


def bincount(
    arr: TensorInput,
    weights: TensorInput | None = None,
    minlength: TensorInput | None = None,
    maxlength: TensorInput | None = None,
    dtype: DTypeLike = dtypes.int32,
    name: str | None = None,
    axis: int | None = None,
    binary_output: bool = False,
) -> Tensor:
    """How often each of 0, 1, 2... occurs, or the sum of its `weights`.

    With `axis=-1`, each row of a matrix is counted on its own.
    """
    if axis not in (None, 0, -1) or (binary_output and weights is not None):
        raise GraphError(
            "`bincount` takes an `axis` of 0 or -1, and no `weights` with `binary_output`."
        )
    with op_scope(name, "bincount", arr, weights, minlength, maxlength):
        values = convert_to_tensor(arr)
        values = values if values.dtype is dtypes.int64 else cast(values, dtypes.int32)
        size = math.maximum(math.reduce_max(values), -1) + 1
        for bound, limit in ((math.maximum, minlength), (math.minimum, maxlength)):
            size = size if limit is None else bound(size, cast(limit, size.dtype))
        weights = constant([], dtype) if weights is None else weights
        if axis != -1:
            values, weights = arrays.reshape(values, [-1]), arrays.reshape(weights, [-1])
        return build("DenseBincount", values, size, weights, binary_output=binary_output)


def confusion_matrix(
    labels: TensorInput,
    predictions: TensorInput,
    num_classes: TensorInput | None = None,
    dtype: DTypeLike = dtypes.int32,
    name: str | None = None,
    weights: TensorInput | None = None,
) -> Tensor:
    """How often each label, a row, got each prediction, a column. A class out of range fails."""
    with op_scope(name, "confusion_matrix", labels, predictions, num_classes, weights):
        rows, columns = (arrays.reshape(cast(x, dtypes.int64), [-1]) for x in (labels, predictions))
        cells = arrays.stack([rows, columns], 1)
        side = (
            math.reduce_max(cells) + 1 if num_classes is None else cast(num_classes, dtypes.int64)
        )
        counts = arrays.ones_like(rows, dtype) if weights is None else cast(weights, dtype)
        return arrays.scatter_nd(cells, arrays.reshape(counts, [-1]), [side, side])
