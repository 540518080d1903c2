"""Reading and writing YAML, beside PyYAML's C loader and dumper with protobuf's `json_format`."""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path

import yaml
from google.protobuf import json_format

import tensorgraph as tg
from benchmarks import models
from benchmarks.measure import Work, compare
from tensorgraph.proto.graph_pb2 import GraphDef


def _write(source: Path, path: Path) -> Work:
    return partial(tg.save, tg.load(source), path, inline_weights=True)


def _read(path: Path) -> Work:
    return partial(tg.load, path)


def _peer_write(source: Path, path: Path) -> Work:
    message = GraphDef.FromString(source.read_bytes())
    return lambda: path.write_text(
        yaml.dump(json_format.MessageToDict(message), Dumper=yaml.CSafeDumper)
    )


def _peer_read(path: Path) -> Work:
    return lambda: json_format.ParseDict(yaml.load(path.read_bytes(), yaml.CSafeLoader), GraphDef())


def main() -> None:
    """Print how many times as long the peer takes, in processor time."""
    graphs = {"LSTMs, training": models.lstms(), "MobileNetV2": models.frozen("MobileNetV2")}
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.yaml"), Path(folder, "theirs.yaml")
        for title, source in graphs.items():
            peers = {"PyYAML": partial(_peer_write, source, theirs)}
            compare(f"Write YAML, {title}", partial(_write, source, ours), peers, rounds=3)
            peers = {"PyYAML": partial(_peer_read, theirs)}
            compare(f"Read YAML, {title}", partial(_read, ours), peers, rounds=3)


if __name__ == "__main__":
    main()
