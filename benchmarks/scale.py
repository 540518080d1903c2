"""A million nodes, a gigabyte of weights, and how time grows with the number of nodes."""

from __future__ import annotations

import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import tensorgraph as tg
from benchmarks import workloads
from benchmarks.measure import Work, best_times, in_a_process

_LOAD_INFER_SAVE = """
import sys, tensorgraph as tg
graph = tg.load(sys.argv[1])
assert all(tensor.shape.rank for op in graph for tensor in op.outputs)
graph.rename("x", "input")  # An unedited graph would be written as the bytes that were read.
tg.save(graph, sys.argv[2])
"""
_WITH_OUTPUTS = """extract fold_batch_norms fold_constants merge_duplicates optimize_for_inference
    remove_dead_branches remove_dropout remove_identities""".split()
_WITHOUT_ARGUMENTS = """add_default_attrs clear_devices inline_functions repair sort_operations
    strip_default_attrs write_shapes""".split()


def _memory(folder: Path) -> None:
    source, target = folder / "in.pb", str(folder / "out.pb")
    source.write_bytes(workloads.chain(1_000_000))
    usage = in_a_process("-c", _LOAD_INFER_SAVE, str(source), target)
    print(f"A million nodes in and out: {usage.seconds:.1f} s, {usage.peak_bytes / 1e9:.2f} GB")
    weights = [(np.full((2048, 2048), index, "f"), np.zeros(2048, "f")) for index in range(60)]
    tg.save(workloads.author_chain(tg, weights), source)
    size = source.stat().st_size
    for command in (["inspect", str(source)], ["convert", str(source), target]):
        peak = in_a_process("-m", "tensorgraph", *command).peak_bytes
        print(f"{command[0]} {size / 1e9:.2f} GB: peaks at {peak / size:.2f} times its size")


def _import(graph: tg.Graph) -> object:
    with tg.Graph().as_default() as target:
        tg.import_graph_def(tg.dumps(graph, "pb"))
    return target


def _tasks(data: bytes) -> dict[str, Work]:
    """Each starts from bytes, so that none finds the facts or the index of an earlier one."""
    graph = tg.loads(data)
    output = graph.get_operations()[-1].output().name
    tasks: dict[str, Work] = {}
    for format in ("pb", "pbtxt", "yaml", "graphml"):
        tasks[f"read {format}"] = partial(tg.loads, tg.dumps(graph, format))
    transforms = tg.transforms
    steps: dict[str, Callable[[tg.Graph], object]] = {
        "write pb, edited": lambda g: tg.dumps(transforms.add_prefix(g, "p"), "pb"),
        **{f"write {f}": partial(tg.dumps, format=f) for f in ("pbtxt", "yaml", "graphml")},
        "gradients": lambda g: tg.gradients(g.get_tensor_by_name(output), g["x"].outputs),
        "check": tg.check,
        "diff": lambda g: tg.diff(g, transforms.add_prefix(g, "p")),
        "set_input_shapes": partial(transforms.set_input_shapes, shapes={"x": [3, 4]}),
        "implant_constants": partial(transforms.implant_constants, values={"x": np.ones((1, 4))}),
        "rename": partial(transforms.rename, names={"x": "input"}),
        "import_graph_def": _import,
        **{name: partial(getattr(transforms, name), outputs=[output]) for name in _WITH_OUTPUTS},
        **{name: getattr(transforms, name) for name in _WITHOUT_ARGUMENTS},
    }
    for name, step in steps.items():
        tasks[name] = partial(lambda step: step(tg.loads(data)), step)
    return tasks


def _ten_times(work: Work) -> None:
    for _ in range(10):
        work()


def _growth(title: str, make: Callable[[int], bytes]) -> None:
    small, large = _tasks(make(2000)), _tasks(make(20_000))
    print(f"From 2,000 to 20,000 nodes of {title}, each with its load:")
    for name in small:
        # Both samples are equally long: a short one would more often escape the machine's noise.
        work: dict[str, Work] = {"few": partial(_ten_times, small[name]), "many": large[name]}
        few, many = best_times(work).values()
        print(f"  {name:28} {many:6.2f} s, {10 * many / few:4.1f} times the time", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        _memory(Path(folder))
    with warnings.catch_warnings(action="ignore"):
        _growth("a chain", workloads.chain)
        _growth("calls of functions", workloads.calls)


if __name__ == "__main__":
    main()
