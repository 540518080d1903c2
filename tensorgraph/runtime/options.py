"""From keyword arguments to the ConfigProto of a session."""

from __future__ import annotations

import math
import numbers
import warnings

from tensorgraph.errors import InvalidArgumentError, Notice
from tensorgraph.proto import wire
from tensorgraph.proto.config_pb2 import ConfigProto, OptimizerOptions

_MOST_THREADS = 1024
_MOST_DEVICES = 1024
# Thirty years. The library overflows on much more.
_LONGEST_MILLISECONDS = 10**12

_first_intra_op_threads: list[int] = []


def milliseconds(timeout: object) -> int:
    if not isinstance(timeout, numbers.Real) or not float(timeout) > 0:
        raise InvalidArgumentError(f"A timeout is a positive number of seconds, not {timeout!r}.")
    return math.ceil(min(float(timeout) * 1000, _LONGEST_MILLISECONDS))


def _count(name: str, value: object, lowest: int, highest: int) -> int:
    if not isinstance(value, numbers.Integral) or not lowest <= int(value) <= highest:
        raise InvalidArgumentError(f"{name} must be from {lowest} to {highest}, not {value!r}.")
    return int(value)


def session_config(
    base: object,
    *,
    allow_soft_placement: bool,
    log_device_placement: bool,
    gpu_memory_growth: bool,
    xla: bool,
    intra_op_threads: int | None,
    inter_op_threads: int | None,
    timeout: float | None,
) -> ConfigProto:
    """A copy of `base`, with each option that was given set in it."""
    config = ConfigProto() if base is None else wire.coerce(ConfigProto, base)
    config.allow_soft_placement |= bool(allow_soft_placement)
    config.log_device_placement |= bool(log_device_placement)
    if gpu_memory_growth:
        config.gpu_options.allow_growth = True
    if xla:
        config.graph_options.optimizer_options.global_jit_level = OptimizerOptions.ON_1
        config.graph_options.optimizer_options.cpu_global_jit = True
    if timeout is not None:
        config.operation_timeout_in_ms = milliseconds(timeout)
    if intra_op_threads is not None:
        threads = _count("intra_op_threads", intra_op_threads, 1, _MOST_THREADS)
        config.intra_op_parallelism_threads = threads
    if inter_op_threads is not None:
        threads = _count("inter_op_threads", inter_op_threads, 1, _MOST_THREADS)
        config.inter_op_parallelism_threads = threads
        # Otherwise it would share the pool that the process's first session made.
        config.use_per_session_threads = True
    # The library aborts when it cannot start a thread.
    _count("intra_op_parallelism_threads", config.intra_op_parallelism_threads, 0, _MOST_THREADS)
    _count("inter_op_parallelism_threads", config.inter_op_parallelism_threads, -1, _MOST_THREADS)
    for pool in config.session_inter_op_thread_pool:
        _count("num_threads", pool.num_threads, 0, _MOST_THREADS)
    for kind, count in config.device_count.items():
        _count(f"device_count[{kind!r}]", count, kind == "CPU", _MOST_DEVICES)
    return config


def note_thread_pool(config: ConfigProto) -> None:
    """Warn if a local session asks for a pool of another size than the one that it will get."""
    wanted = config.intra_op_parallelism_threads
    if not _first_intra_op_threads:
        _first_intra_op_threads.append(wanted)
    elif wanted and wanted != _first_intra_op_threads[0]:
        warnings.warn(
            f"intra_op_threads={wanted} has no effect: all sessions of a process share the "
            "threads that its first one started. Give the number to that session.",
            Notice,
            stacklevel=3,
        )
