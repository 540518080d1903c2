"""Transformations for `Dataset.apply`. Each is also a chain of the dataset's own methods."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from tensorgraph.data.dataset import AUTOTUNE, Dataset
from tensorgraph.errors import GraphError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.values.dtypes import int64
from tensorgraph.values.nest import Nest

__all__ = [
    "AUTOTUNE",
    "bucket_by_sequence_length",
    "group_by_window",
    "ignore_errors",
    "map_and_batch",
    "parallel_interleave",
    "shuffle_and_repeat",
    "unbatch",
]

_Transformation: TypeAlias = Callable[[Dataset], Dataset]


def map_and_batch(
    map_func: Callable[..., Nest],
    batch_size: TensorInput,
    num_parallel_batches: int | None = None,
    drop_remainder: TensorInput = False,
    num_parallel_calls: TensorInput | None = None,
) -> _Transformation:
    """A parallel `map`, then `batch`. The runtime chooses how many batches are in progress."""
    calls = AUTOTUNE if num_parallel_calls is None else num_parallel_calls
    return lambda dataset: dataset.map(map_func, calls).batch(batch_size, drop_remainder)


def shuffle_and_repeat(
    buffer_size: TensorInput, count: TensorInput | None = None, seed: int | None = None
) -> _Transformation:
    """`shuffle`, then `repeat`."""
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


def parallel_interleave(
    map_func: Callable[..., Dataset],
    cycle_length: TensorInput,
    block_length: TensorInput = 1,
    sloppy: bool = False,
) -> _Transformation:
    """A parallel `interleave`. With `sloppy`, a dataset that is not ready loses its turn."""
    lengths = cycle_length, block_length
    return lambda dataset: dataset.interleave(map_func, *lengths, cycle_length, not sloppy)


def group_by_window(
    key_func: Callable[..., Nest],
    reduce_func: Callable[..., Dataset],
    window_size: TensorInput | None = None,
    window_size_func: Callable[..., Nest] | None = None,
) -> _Transformation:
    """`Dataset.group_by_window`."""
    sizes = window_size, window_size_func
    return lambda dataset: dataset.group_by_window(key_func, reduce_func, *sizes)


def bucket_by_sequence_length(
    element_length_func: Callable[..., Tensor],
    bucket_boundaries: Sequence[int],
    bucket_batch_sizes: Sequence[int],
    padded_shapes: Nest = None,
    padding_values: Nest = None,
    *,
    no_padding: bool = False,
    drop_remainder: bool = False,
) -> _Transformation:
    """Padded batches of elements whose lengths lie between the same two boundaries."""
    if len(bucket_batch_sizes) != len(bucket_boundaries) + 1:
        raise GraphError("There must be one more batch size than there are boundaries.")

    def bucket(*element: Nest) -> Tensor:
        is_past = element_length_func(*element) >= list(bucket_boundaries)
        return math.reduce_sum(math.cast(is_past, int64))

    def size(key: Tensor) -> Tensor:
        return math.cast(arrays.gather(list(bucket_batch_sizes), key), int64)

    def batch(key: Tensor, window: Dataset) -> Dataset:
        if no_padding:
            return window.batch(size(key), drop_remainder)
        return window.padded_batch(size(key), padded_shapes, padding_values, drop_remainder)

    return group_by_window(bucket, batch, window_size_func=size)


def ignore_errors(log_warning: bool = False) -> _Transformation:
    """`Dataset.ignore_errors`."""
    return lambda dataset: dataset.ignore_errors(log_warning)


def unbatch() -> _Transformation:
    """`Dataset.unbatch`."""
    return Dataset.unbatch
