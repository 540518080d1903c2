"""`Session.run` beside `tf.Session.run`, on a tiny graph and on a frozen MobileNetV2."""

from __future__ import annotations

import importlib
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import models
from benchmarks.measure import Work, compare


def _runs(api: str, path: Path | None, calls: int) -> Work:
    """Each side is given its own tensors, which is the quicker way for both."""
    tf = importlib.import_module(api)
    with tf.Graph().as_default() as graph:
        if path:
            tf.import_graph_def(tf.GraphDef.FromString(path.read_bytes()), name="")
        else:
            tf.nn.relu(tf.placeholder(tf.float32, [None, 4]) @ np.eye(4, dtype="f") + 1.0)
    x = next(op for op in graph.get_operations() if op.type == "Placeholder").outputs[0]
    feeds = {x: np.ones([1, *x.shape.as_list()[1:]], "f")}
    run = partial(tf.Session(graph=graph).run, graph.get_operations()[-1].outputs[0], feeds)
    run()
    return lambda: [run() for _ in range(calls)]


def main() -> None:
    cases = ("a tiny graph", None, 1000), ("MobileNetV2", models.frozen("MobileNetV2"), 10)
    for title, path, calls in cases:
        compare(
            f"{calls:,} runs of {title}",
            partial(_runs, "tensorgraph", path, calls),
            {"tf.Session": partial(_runs, "tensorflow.compat.v1", path, calls)},
            rounds=15,
            clock=time.perf_counter,  # Waiting for the library's threads is part of the cost.
        )


if __name__ == "__main__":
    main()
