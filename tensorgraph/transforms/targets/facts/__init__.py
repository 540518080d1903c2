"""What `python -m tools.targets` has learned from the real consumers."""

from __future__ import annotations

import gzip
import json
from typing import TypedDict
from pathlib import Path

from tensorgraph.proto import wire
from tensorgraph.proto.config_pb2 import KernelList
from tensorgraph.proto.graph_pb2 import OpList

FOLDER = Path(__file__).parent
TF1_OPS, TF1_KERNELS = FOLDER / "tf1.15_ops.pb.gz", FOLDER / "tf1.15_kernels.pb.gz"


def tf1_lists() -> tuple[OpList, KernelList]:
    """The ops and the CPU kernels of TensorFlow 1.15."""
    ops, kernels = (gzip.decompress(path.read_bytes()) for path in (TF1_OPS, TF1_KERNELS))
    return wire.parse(OpList, ops), wire.parse(KernelList, kernels)


class OpFacts(TypedDict, total=False):
    dtypes: list[str]
    """Those that gave TensorFlow's result. Absent if the op is only in the consumer's table."""
    constants: list[str]
    """The inputs that must be constants."""
    static: bool
    """Whether it fails when the size of the first axis is unknown."""


class Facts(TypedDict):
    consumer: str
    ops: dict[str, OpFacts]


def read_facts(name: str) -> Facts:
    """The ops that a converter takes."""
    facts: Facts = json.loads((FOLDER / f"{name}.json").read_bytes())
    return facts
