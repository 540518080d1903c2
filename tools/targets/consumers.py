"""Running a frozen graph's file in each real consumer. Each function gives the tensor `output`."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from tensorgraph.values.arrays import Array

Feeds = Mapping[str, Array]
ROOT = Path(__file__).resolve().parents[2]
NODE_MODULES = ROOT / "build/consumers/node_modules"
TF1_PYTHON = ROOT / "build/consumers/tf1/bin/python"
ONNX_OPSET = 17


def run_in_tflite(path: Path, feeds: Feeds, output: str) -> Array:
    """With built-in ops only."""
    import tensorflow as tf

    converter = tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(str(path), [*feeds], [output])
    interpreter = tf.lite.Interpreter(model_content=converter.convert())
    for entry in interpreter.get_input_details():
        interpreter.resize_tensor_input(entry["index"], feeds[entry["name"]].shape)
    interpreter.allocate_tensors()
    for entry in interpreter.get_input_details():
        interpreter.set_tensor(entry["index"], feeds[entry["name"]])
    interpreter.invoke()
    return np.asarray(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))


def run_in_onnx(path: Path, feeds: Feeds, output: str) -> Array:
    """Converted by tf2onnx, and run by ONNX Runtime."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    import tensorflow as tf
    import tf2onnx

    given = {f"{name}:0": value for name, value in feeds.items()}
    model, _ = tf2onnx.convert.from_graph_def(
        tf.compat.v1.GraphDef.FromString(path.read_bytes()),
        input_names=[*given],
        output_names=[f"{output}:0"],
        opset=ONNX_OPSET,
    )
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return np.asarray(session.run(None, {e.name: given[e.name] for e in session.get_inputs()})[0])


def run_in_opencv(path: Path, feeds: Feeds, output: str) -> Array:
    """Images go in and come out with their channels last, as in TensorFlow."""
    import cv2

    net = cv2.dnn.readNetFromTensorflow(str(path))
    for name, value in feeds.items():
        net.setInput(
            np.ascontiguousarray(np.moveaxis(value, -1, 1) if value.ndim > 3 else value), name
        )
    result = np.asarray(net.forward())
    return np.moveaxis(result, 1, -1) if result.ndim > 3 else result


def _run(*command: str | Path, given: object) -> object:
    """The JSON that a script prints last."""
    done = subprocess.run(
        command,
        input=json.dumps(given),
        env=os.environ | {"NODE_PATH": str(NODE_MODULES)},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr[-2000:])
    return json.loads(done.stdout.splitlines()[-1])


def run_in_tfjs(path: Path, feeds: Feeds, output: str) -> Array:
    """`path` is a `model.json`, whose only output is `output`."""
    kinds = {"f": "float32", "i": "int32", "u": "int32", "b": "bool"}
    given = {k: {"values": a.tolist(), "dtype": kinds[a.dtype.kind]} for k, a in feeds.items()}
    return np.asarray(_run("node", ROOT / "tests/consumers/run_tfjs.js", path, given=given))[0]  # type: ignore[no-any-return]


_TF1_SCRIPT = """
import json, sys, tensorflow as tf
tf.import_graph_def(tf.GraphDef.FromString(open(sys.argv[1], "rb").read()), name="")
print(json.dumps(tf.Session().run(sys.argv[2], json.load(sys.stdin)).tolist()))
"""


def run_in_tf1(path: Path, feeds: Feeds, output: str) -> Array:
    """In TensorFlow 1.15, which has an interpreter of its own."""
    given = {f"{name}:0": value.tolist() for name, value in feeds.items()}
    return np.asarray(_run(TF1_PYTHON, "-c", _TF1_SCRIPT, path, f"{output}:0", given=given))


RUNNERS = {
    "tf1.15": run_in_tf1,
    "tflite": run_in_tflite,
    "onnx": run_in_onnx,
    "opencv": run_in_opencv,
    "tfjs": run_in_tfjs,
}
