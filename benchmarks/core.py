"""Importing, authoring, loading and inferring, beside TensorFlow."""

from __future__ import annotations

import compileall
import importlib
from functools import partial
from pathlib import Path

from benchmarks import models
from benchmarks.measure import Work, compare, in_a_process


def _start_up() -> None:
    # An installed package is compiled; a checkout may not be.
    compileall.compile_dir(Path(__file__).parent.parent / "tensorgraph", quiet=2)
    programs = ["import tensorgraph", "import tensorflow", "import numpy, google.protobuf.message"]
    rounds = [[in_a_process("-c", program) for program in programs] for _ in range(5)]
    ours, theirs, floor = map(min, zip(*rounds))
    print(
        f"Start Python and import: {ours.seconds:.3f} s, {ours.peak_bytes / 1e6:.0f} MB; "
        f"TensorFlow {theirs.seconds:.2f} s, {theirs.peak_bytes / 1e6:.0f} MB, "
        f"{theirs.seconds / ours.seconds:.1f}x; numpy and protobuf alone {floor.seconds:.3f} s"
    )


def _author(api: str) -> Work:
    return partial(models.author_inception, importlib.import_module(api))


def _import_into_tensorflow(path: Path) -> Work:
    import tensorflow.compat.v1 as tf

    data = path.read_bytes()

    def work() -> object:
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(tf.GraphDef.FromString(data), name="")
        return graph

    return work


def _load_and_infer(path: Path) -> Work:
    import tensorgraph as tg
    from tensorgraph.values.attrs import small_entry

    data = path.read_bytes()

    def work() -> object:
        small_entry.cache_clear()  # Each round starts as a first load would, with no attr decoded.
        return [tensor.shape for op in tg.loads(data) for tensor in op.outputs]

    return work


def main() -> None:
    _start_up()
    compare(
        "Author InceptionV3, with variables, gradients and Adam",
        partial(_author, "tensorgraph"),
        {"tf.Graph": partial(_author, "tensorflow.compat.v1")},
        rounds=3,
    )
    graphs = {
        "InceptionV3, training": models.inception_graph_def(),
        "LSTMs in v1 loops, training": models.lstms(),
        "MobileNetV2, frozen": models.frozen("MobileNetV2"),
        "ResNet50, frozen": models.frozen("ResNet50"),
    }
    for name, path in graphs.items():
        peers = {"import_graph_def": partial(_import_into_tensorflow, path)}
        compare(f"Load and infer {name}", partial(_load_and_infer, path), peers, rounds=7)


if __name__ == "__main__":
    main()
