"""Timing several pieces of work in turn, so that a busy moment slows them all alike."""

from __future__ import annotations

import gc
import multiprocessing
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from typing import NamedTuple

Work = Callable[[], object]
Side = Callable[[], Work]  # Imports and prepares what the work needs, which is not timed.
Clock = Callable[[], float]
_Pickled = bytes


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def best_times(work: Mapping[str, Work], rounds: int = 3) -> dict[str, float]:
    """The least processor time that each piece took, that of its child processes included."""
    best = dict.fromkeys(work, float("inf"))
    for _ in range(rounds):
        for name, run in work.items():
            gc.collect()
            start = _cpu_seconds()
            result = run()
            best[name] = min(best[name], _cpu_seconds() - start)
            del result
    return best


@cache
def _prepared(side: _Pickled) -> Work:
    work: Work = pickle.loads(side)()
    return work


def _round(side: _Pickled, clock: Clock) -> float:
    work = _prepared(side)
    gc.collect()
    start = clock()
    result = work()
    took = clock() - start
    del result  # Freeing it is not part of the work.
    return took


def new_process() -> ProcessPoolExecutor:
    """A Python that has imported nothing yet."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def compare(
    title: str, ours: Side, peers: Mapping[str, Side], rounds: int = 5, clock: Clock = _cpu_seconds
) -> None:
    """Print our best time, and how many times as long each peer takes.

    Each side runs in a process of its own, so that none pays for another's heap or threads.
    """
    sides = {name: pickle.dumps(side) for name, side in {"ours": ours, **peers}.items()}
    best = dict.fromkeys(sides, float("inf"))
    with ExitStack() as stack:
        processes = {name: stack.enter_context(new_process()) for name in sides}
        for _ in range(rounds):
            for name, side in sides.items():
                best[name] = min(best[name], processes[name].submit(_round, side, clock).result())
    own = best.pop("ours")
    ratios = "; ".join(f"{name} {took:.3f} s, {took / own:.2f}x" for name, took in best.items())
    print(f"{title}: {own:.3f} s; {ratios}", flush=True)


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int


# A child of this process would start with its peak memory, so a small one starts and measures it.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(bool(status))
"""


def in_a_process(*arguments: str) -> Usage:
    """The wall time and peak memory of a new Python with these arguments."""
    command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *arguments]
    seconds, peak = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()
    return Usage(float(seconds), int(peak))
