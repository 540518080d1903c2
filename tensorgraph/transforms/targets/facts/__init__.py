"""What `python -m tools.targets` has learned from the real consumers."""

from __future__ import annotations

import gzip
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
