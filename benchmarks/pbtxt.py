"""Reading and writing pbtxt, beside protobuf's Python `text_format` and its C++ `protoc`."""

from __future__ import annotations

import shutil
import subprocess
from functools import partial
from pathlib import Path

from google.protobuf import text_format

import tensorgraph as tg
from benchmarks import models
from benchmarks.measure import Side, Work, compare
from tensorgraph.proto.graph_pb2 import GraphDef

_PROTOS = Path(__file__).resolve().parent.parent / "protos"


def _write_text(source: Path, path: Path) -> None:
    path.write_text(text_format.MessageToString(GraphDef.FromString(source.read_bytes())))


def _read(path: Path) -> Work:
    return partial(tg.loads, path.read_bytes())


def _read_with_protobuf(path: Path) -> Work:
    text = path.read_bytes()
    return lambda: text_format.Parse(text.decode(), GraphDef())


def _read_with_protoc(path: Path) -> Work:
    command = ["protoc", f"-I{_PROTOS}", "--encode=tensorgraph.GraphDef"]
    command.append("tensorgraph/proto/graph.proto")
    text = path.read_bytes()
    return lambda: subprocess.run(command, input=text, stdout=subprocess.DEVNULL, check=True)


def _write(path: Path) -> Work:
    return partial(tg.dumps, tg.load(path), "pbtxt")


def _write_with_protobuf(path: Path) -> Work:
    return partial(text_format.MessageToString, GraphDef.FromString(path.read_bytes()))


def main() -> None:
    """Print how many times as long each peer takes, in processor time."""
    graphs = {
        "InceptionV3, training": models.inception_graph_def(),
        "MobileNetV2, frozen": models.frozen("MobileNetV2"),
    }
    for title, binary in graphs.items():
        text = models.made(f"{binary.name}txt", partial(_write_text, binary))
        peers: dict[str, Side] = {"text_format": partial(_read_with_protobuf, text)}
        if shutil.which("protoc"):
            peers["protoc"] = partial(_read_with_protoc, text)
        size = f"{text.stat().st_size / 1e6:.0f} MB"
        compare(f"Read pbtxt, {title} ({size})", partial(_read, text), peers, rounds=3)
        peers = {"text_format": partial(_write_with_protobuf, binary)}
        compare(f"Write pbtxt, {title}", partial(_write, binary), peers, rounds=3)


if __name__ == "__main__":
    main()
