"""TensorFlow 1.15 on a CPU: its op list, and what its kernels lack beyond that."""

from __future__ import annotations

from dataclasses import replace

from tensorgraph.graph import Operation
from tensorgraph.transforms.targets.facts import tf1_lists
from tensorgraph.transforms.targets.limits import (
    channels_last_on_cpu,
    most_axes,
    undilated,
    ungrouped,
)
from tensorgraph.transforms.targets.runtimes import runtime_target
from tensorgraph.transforms.targets.target import PIN, Target, limit

_BROADCASTING = "Add AddV2 Sub Mul RealDiv Maximum Minimum SquaredDifference SelectV2"


def tf1_target() -> Target:
    limits = [
        ungrouped("Conv2D Conv3D"),
        undilated("Conv2DBackpropInput Conv3D Conv3DBackpropInputV2"),
        most_axes(4, "FusedBatchNormV3"),
        most_axes(5, _BROADCASTING, if_broadcast=True),
        _einsum,
        channels_last_on_cpu,
    ]
    target = runtime_target("tf1.15", "TensorFlow 1.15.5", *tf1_lists(), *limits)
    return replace(target, moves_channels=True)


@limit("Einsum", cure=PIN)
def _einsum(op: Operation) -> str | None:
    return "takes no ellipsis in an Einsum" if b"." in op.get_attr("equation") else None
