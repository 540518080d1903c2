"""Regenerate the facts of all targets and ops, or of some: `python -m tools.targets onnx Erf`.

Each op's sample is run in the consumer in several dtypes, and compared with TensorFlow. Then each
of its constant inputs is fed in turn, and its batch is left unknown. An op with no sample counts if
the consumer's table lists it.
"""

from __future__ import annotations

import json
import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib.metadata import version
from pathlib import Path

import numpy as np

import tensorgraph as tg
from tensorgraph.registry import catalog
from tensorgraph.transforms.targets.facts import FOLDER, read_facts
from tools.targets import consumers
from tools.targets.samples import SAMPLES, constant_inputs, sample_graph
from tools.targets.tf1 import write_lists

_ALL_DTYPES = ["float32", "int32", "int64", "bool", "uint8", "float16", "float64"]
# TensorFlow.js narrows the others to these, and OpenCV computes in floats.
DTYPES = {
    "tflite": _ALL_DTYPES,
    "onnx": _ALL_DTYPES,
    "tfjs": ["float32", "int32", "bool"],
    "opencv": ["float32"],
}


def agrees(name: str, op_type: str, dtype: str, also_fed: int | None, is_static: bool) -> bool:
    """Whether the consumer gives TensorFlow's result for a sample."""
    try:
        graph, feeds = sample_graph(
            op_type, dtype, also_fed, marks_images=name == "opencv", is_static=is_static
        )
        with tg.Session(graph) as session:
            expected = np.asarray(session.run("y:0", feeds), float)
    except tg.Error:  # The op does not take that dtype.
        return False
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json" if name == "tfjs" else "model.pb")
        tg.save(graph, path)
        try:
            (found,) = consumers.RUNNERS[name](path, feeds, ["y"])
        except Exception:  # Each converter refuses in many ways.
            return False
    if op_type.startswith("Random"):
        return found.shape == expected.shape
    is_alike = found.squeeze().shape == expected.squeeze().shape
    tolerance = 1e-2 if dtype == "float16" else 1e-4
    return is_alike and np.allclose(found.squeeze(), expected.squeeze(), tolerance, tolerance)


class Prober:
    """Tries samples in a child process, as a converter may abort."""

    def __init__(self, name: str) -> None:
        self._name, self._pool = name, self._new_pool()

    @staticmethod
    def _new_pool() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("fork"))

    def takes(
        self, op_type: str, dtype: str, also_fed: int | None = None, *, is_static: bool = True
    ) -> bool:
        try:
            return self._pool.submit(
                agrees, self._name, op_type, dtype, also_fed, is_static
            ).result()
        except BrokenProcessPool:
            self._pool = self._new_pool()
            return False


def describe(name: str) -> tuple[str, set[str]]:
    """The consumer's version, and the ops in its own table if it has one that can be read."""
    if name == "tflite":
        import tensorflow as tf

        return f"TensorFlow Lite {tf.__version__}", set()
    if name == "opencv":
        import cv2

        return f"OpenCV {cv2.__version__}", set()
    if name == "onnx":
        import tf2onnx.onnx_opset  # noqa: F401 (it fills the table)
        from tf2onnx.handler import tf_op

        opset = consumers.ONNX_OPSET
        words = (
            f"tf2onnx {version('tf2onnx')} (opset {opset}, ONNX Runtime {version('onnxruntime')})"
        )
        return words, set(tf_op.create_mapping(opset, None))
    package = consumers.NODE_MODULES / "@tensorflow/tfjs-converter"
    tables = (package / "dist/operations/op_list").glob("*.js")
    lines = [line for path in tables for line in path.read_text().splitlines()]
    listed = {line.split("'")[3] for line in lines if line.lstrip().startswith("'tfOpName'")}
    return f"TensorFlow.js {json.loads((package / 'package.json').read_text())['version']}", listed


def write_facts(name: str, only: list[str]) -> None:
    """Of the ops in `only`, if there are any, and else of all."""
    consumer, listed = describe(name)
    ops = {k: v for k, v in read_facts(name)["ops"].items() if k not in only} if only else {}
    ops |= {op_type: {} for op_type in listed - SAMPLES.keys() if catalog.is_known(op_type)}
    prober = Prober(name)
    for op_type in only or SAMPLES:
        if taken := [dtype for dtype in DTYPES[name] if prober.takes(op_type, dtype)]:
            ops[op_type] = {"dtypes": taken}
            names = [arg.name for arg in catalog.get_schema(op_type).inputs]
            fixed = [i for i in constant_inputs(op_type) if not prober.takes(op_type, taken[0], i)]
            if fixed:
                ops[op_type]["constants"] = [names[index] for index in fixed]
            if not prober.takes(op_type, taken[0], is_static=False):
                ops[op_type]["static"] = True
    rows = ",\n".join(f"{json.dumps(key)}: {json.dumps(ops[key])}" for key in sorted(ops))
    text = f'{{"consumer": {json.dumps(consumer)}, "ops": {{\n{rows}\n}}}}\n'
    (FOLDER / f"{name}.json").write_text(text)


if __name__ == "__main__":
    op_types = [word for word in sys.argv[1:] if word in SAMPLES]
    for target in [word for word in sys.argv[1:] if word not in SAMPLES] or [*DTYPES, "tf1.15"]:
        if target == "tf1.15":
            write_lists(consumers.TF1_PYTHON)
        else:
            write_facts(target, op_types)
