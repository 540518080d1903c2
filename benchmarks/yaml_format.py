"""Reading and writing YAML, beside PyYAML's C loader and dumper with protobuf's `json_format`."""

from __future__ import annotations

import tempfile
import warnings
from functools import partial
from pathlib import Path

import yaml
from google.protobuf import json_format

from benchmarks.measure import compare
from benchmarks.workloads import frozen_keras, training_graph
from tensorgraph.formats.api import load, loads, save
from tensorgraph.proto.graph_pb2 import GraphDef


def _peer_write(graph_def: GraphDef, path: Path) -> None:
    path.write_text(yaml.dump(json_format.MessageToDict(graph_def), Dumper=yaml.CSafeDumper))


def _peer_read(path: Path) -> None:
    json_format.ParseDict(yaml.load(path.read_bytes(), yaml.CSafeLoader), GraphDef())


def main() -> None:
    """Print how many times as long the peer takes, in processor time."""
    mobilenet = frozen_keras("MobileNetV2")
    cases = [
        ("a training graph with loops", training_graph(), False),
        ("MobileNetV2, weights beside the file", mobilenet, False),
        ("MobileNetV2, weights inline", mobilenet, True),
    ]
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        ours, theirs = Path(folder, "ours.yaml"), Path(folder, "theirs.yaml")
        for title, data, inline in cases:
            graph_def = GraphDef.FromString(data)
            write = partial(save, loads(data), ours, inline_weights=inline)
            compare(
                f"Write YAML, {title}", write, {"PyYAML": partial(_peer_write, graph_def, theirs)}
            )
            compare(
                f"Read YAML, {title}", partial(load, ours), {"PyYAML": partial(_peer_read, theirs)}
            )


if __name__ == "__main__":
    main()
