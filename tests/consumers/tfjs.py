"""Running a model in the real TensorFlow.js, which `make test-consumers` installs."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
NODE_MODULES = HERE.parents[1] / "build/consumers/node_modules"
DTYPES = {"f": "float32", "i": "int32", "u": "int32", "b": "bool", "U": "string"}


def run_in_tfjs(model_json, feeds):
    """The values of the model's outputs, in the order of its signature."""
    arrays = {name: np.asarray(value) for name, value in feeds.items()}
    given = {k: {"values": a.tolist(), "dtype": DTYPES[a.dtype.kind]} for k, a in arrays.items()}
    done = subprocess.run(
        ["node", HERE / "run_tfjs.js", model_json],
        input=json.dumps(given),
        env=os.environ | {"NODE_PATH": str(NODE_MODULES)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return [np.array(value) for value in json.loads(done.stdout.splitlines()[-1])]
