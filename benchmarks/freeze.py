"""Freezing ResNet50, as a whole process, beside TensorFlow."""

from __future__ import annotations

import tempfile
from pathlib import Path

from benchmarks import models
from benchmarks.measure import in_a_process

_TENSORFLOW = """
import sys, tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
model = tf.saved_model.load(sys.argv[1])
frozen = convert_variables_to_constants_v2(model.signatures["serving_default"])
open(sys.argv[2], "wb").write(frozen.graph.as_graph_def().SerializeToString())
"""
_ROUNDS = 3


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        model, frozen = str(models.exported("ResNet50")), str(Path(scratch, "frozen.pb"))
        commands = [("-m", "tensorgraph", "freeze"), ("-c", _TENSORFLOW)]
        rounds = [[in_a_process(*c, model, frozen) for c in commands] for _ in range(_ROUNDS)]
    ours, theirs = map(min, zip(*rounds))
    print(
        f"Freeze ResNet50, whole process: {ours.seconds:.2f} s, {ours.peak_bytes / 1e6:.0f} MB; "
        f"TensorFlow {theirs.seconds:.2f} s, {theirs.peak_bytes / 1e6:.0f} MB; "
        f"{theirs.seconds / ours.seconds:.1f}x, "
        f"in {ours.peak_bytes / theirs.peak_bytes:.2f} of the memory"
    )


if __name__ == "__main__":
    main()
