"""Running a frozen graph in each real consumer. Inputs and outputs are named by their ops."""

from __future__ import annotations

import atexit
import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from tensorgraph.values.arrays import Array

Feeds = Mapping[str, Array]
HERE = Path(__file__).resolve().parent
NODE_MODULES = HERE.parents[1] / "build/consumers/node_modules"
TF1_PYTHON = HERE.parents[1] / "build/consumers/tf1/bin/python"
ONNX_OPSET = 17
_KINDS = {"f": "float32", "i": "int32", "u": "int32", "b": "bool", "U": "string"}


def run_in_tflite(path: Path, feeds: Feeds, outputs: Sequence[str]) -> list[Array]:
    """With built-in ops only."""
    import tensorflow as tf

    converter = tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(str(path), [*feeds], outputs)
    interpreter = tf.lite.Interpreter(model_content=converter.convert())
    for entry in interpreter.get_input_details():
        interpreter.resize_tensor_input(entry["index"], feeds[entry["name"]].shape)
    interpreter.allocate_tensors()
    for entry in interpreter.get_input_details():
        interpreter.set_tensor(entry["index"], feeds[entry["name"]])
    interpreter.invoke()
    return [interpreter.get_tensor(entry["index"]) for entry in interpreter.get_output_details()]


def run_in_onnx(path: Path, feeds: Feeds, outputs: Sequence[str]) -> list[Array]:
    """Converted by tf2onnx, and run by ONNX Runtime."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    import tensorflow as tf
    import tf2onnx

    given = {f"{name}:0": value for name, value in feeds.items()}
    model, _ = tf2onnx.convert.from_graph_def(
        tf.compat.v1.GraphDef.FromString(path.read_bytes()),
        input_names=[*given],
        output_names=[f"{name}:0" for name in outputs],
        opset=ONNX_OPSET,
    )
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return list(session.run(None, {e.name: given[e.name] for e in session.get_inputs()}))


def run_in_opencv(path: Path, feeds: Feeds, outputs: Sequence[str]) -> list[Array]:
    """Images go in and come out with their channels last, as in TensorFlow."""
    import cv2

    net = cv2.dnn.readNetFromTensorflow(str(path))
    for name, value in feeds.items():
        net.setInput(
            np.ascontiguousarray(np.moveaxis(value, -1, 1) if value.ndim > 3 else value), name
        )
    # A lone output needs no name, and so may be an op that does not become a layer.
    results = net.forward(outputs) if outputs[1:] else [net.forward()]
    return [np.moveaxis(result, 1, -1) if result.ndim > 3 else result for result in results]


def run_in_tfjs(path: Path, feeds: Feeds, outputs: Sequence[str] = ()) -> list[Array]:
    """`path` is a `model.json`. The default is the outputs of its signature."""
    return _ask(_worker("node", HERE / "run_tfjs.js"), path, feeds, outputs)


def run_in_tf1(path: Path, feeds: Feeds, outputs: Sequence[str]) -> list[Array]:
    """In TensorFlow 1.15, which has an interpreter of its own."""
    return _ask(_worker(TF1_PYTHON, "-I", "-Wignore", HERE / "run_tf1.py"), path, feeds, outputs)


@cache
def _worker(*command: str | Path) -> subprocess.Popen[str]:
    """It stays for the next graph, as starting takes longer than running one."""
    environment, pipe = os.environ | {"NODE_PATH": str(NODE_MODULES)}, subprocess.PIPE
    worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, text=True)
    atexit.register(worker.communicate)
    return worker


def _ask(
    worker: subprocess.Popen[str], path: Path, feeds: Feeds, outputs: Sequence[str]
) -> list[Array]:
    """A line of JSON goes out, and one with `values` or an `error` comes back."""
    assert worker.stdin and worker.stdout
    arrays = {name: np.asarray(value) for name, value in feeds.items()}
    given = {k: {"values": a.tolist(), "dtype": _KINDS[a.dtype.kind]} for k, a in arrays.items()}
    request = {"file": str(path), "feeds": given, "outputs": outputs}
    print(json.dumps(request), file=worker.stdin, flush=True)
    if not (line := worker.stdout.readline()):
        _worker.cache_clear()
        raise RuntimeError(f"{worker.args!r} ended with status {worker.wait()}.")
    if "error" in (reply := json.loads(line)):
        raise RuntimeError(reply["error"])
    return list(map(np.array, reply["values"]))


RUNNERS = {
    "tf1.15": run_in_tf1,
    "tflite": run_in_tflite,
    "onnx": run_in_onnx,
    "opencv": run_in_opencv,
    "tfjs": run_in_tfjs,
}
