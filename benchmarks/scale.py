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
from tensorgraph.rewrite import op, rule, tensor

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
    tg.save(workloads.author_chain(weights), source)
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
    shape = graph["x"].output().shape.as_list()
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
        "set_input_shapes": partial(transforms.set_input_shapes, shapes={"x": [3, *shape[1:]]}),
        "implant_constants": partial(transforms.implant_constants, values={"x": np.ones(shape)}),
        "rename": partial(transforms.rename, names={"x": "input"}),
        "import_graph_def": _import,
        **{name: partial(getattr(transforms, name), outputs=[output]) for name in _WITH_OUTPUTS},
        **{name: getattr(transforms, name) for name in _WITHOUT_ARGUMENTS},
    }
    for name, step in steps.items():
        tasks[name] = partial(lambda step: step(tg.loads(data)), step)
    return tasks


def _model_tasks(nodes: int, folder: Path) -> dict[str, Work]:
    saved, copy, web = (folder / f"{name}_{nodes}" for name in ("model", "copy", "web"))
    tg.save_model(workloads.residual_network(nodes), saved)
    frozen = tg.dumps(tg.freeze(tg.load_model(saved)).graph, "pb")
    web.mkdir()
    tg.save(tg.loads(frozen), web / "model.json")
    prefix, transforms = saved / "variables" / "variables", tg.transforms
    steps: dict[str, Callable[[tg.Model], object]] = {
        "load_model": lambda model: model,
        "save_model, edited": lambda m: tg.save_model(transforms.add_prefix(m, "p"), copy),
        "freeze": tg.freeze,
        "find_layers": tg.find_layers,
        **{f"draw {f}": partial(tg.draw, path=folder / f"view.{f}") for f in ("svg", "html")},
    }
    frozen_steps: dict[str, Callable[[tg.Graph], object]] = {
        "write tfjs": partial(tg.save, path=web / "model.json"),
        "rewrite": lambda g: transforms.rewrite(g, [_relu_as_maximum]),
        "compress_weights": partial(transforms.compress_weights, dtype="int8"),
        "optimize for tflite": partial(transforms.optimize_for_inference, target="tflite"),
    }
    return {
        **_tasks(frozen),
        **{n: partial(lambda step: step(tg.load_model(saved)), s) for n, s in steps.items()},
        **{n: partial(lambda step: step(tg.loads(frozen)), s) for n, s in frozen_steps.items()},
        "read a checkpoint": lambda: dict(tg.read_checkpoint(prefix)),
        "read tfjs": partial(tg.load, web / "model.json"),
    }


@rule(op.Relu(tensor("x")))
def _relu_as_maximum(x: tg.Tensor) -> tg.Tensor:
    return tg.maximum(x, 0.0)


def _ten_times(work: Work) -> None:
    for _ in range(10):
        work()


def _growth(title: str, tasks: Callable[[int], dict[str, Work]]) -> None:
    small, large = tasks(1000), tasks(10_000)
    print(f"From 1,000 to 10,000 nodes of {title}, each with its load:")
    for name in small:
        # Both samples are equally long: a short one would more often escape the machine's noise.
        work: dict[str, Work] = {"few": partial(_ten_times, small[name]), "many": large[name]}
        few, many = best_times(work).values()
        print(f"  {name:28} {many:6.2f} s, {10 * many / few:4.1f} times the time", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        _memory(Path(folder))
        with warnings.catch_warnings(action="ignore"):
            _growth("a residual network", partial(_model_tasks, folder=Path(folder)))
            _growth("calls of functions", lambda nodes: _tasks(workloads.calls(nodes)))


if __name__ == "__main__":
    main()
