"""Transformations for `Dataset.apply`. Each is also a chain of the dataset's own methods."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from tensorgraph.data.dataset import AUTOTUNE, Dataset
from tensorgraph.graph import TensorInput
from tensorgraph.values.nest import Nest

__all__ = [
    "AUTOTUNE",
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


def ignore_errors(log_warning: bool = False) -> _Transformation:
    """`Dataset.ignore_errors`."""
    return lambda dataset: dataset.ignore_errors(log_warning)


def unbatch() -> _Transformation:
    """`Dataset.unbatch`."""
    return Dataset.unbatch
