"""The targets by name. Each is made when it is first asked for."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from tensorgraph.errors import UnknownNameError, listed, suggest
from tensorgraph.registry.catalog import OpListLike
from tensorgraph.runtime.op_lists import read_runtime
from tensorgraph.transforms.targets.cpu import CPU
from tensorgraph.transforms.targets.onnx import onnx_target
from tensorgraph.transforms.targets.opencv import opencv_target
from tensorgraph.transforms.targets.runtimes import runtime_target
from tensorgraph.transforms.targets.target import Target
from tensorgraph.transforms.targets.tf1 import tf1_target
from tensorgraph.transforms.targets.tfjs import tfjs_target
from tensorgraph.transforms.targets.tflite import tflite_target

TARGETS: dict[str, Callable[[], Target]] = {
    "cpu": lambda: CPU,
    "tflite": tflite_target,
    "onnx": onnx_target,
    "tfjs": tfjs_target,
    "opencv": opencv_target,
    "tf1.15": tf1_target,
}


@cache
def find_target(name: str) -> Target:
    """The target of this name."""
    if name not in TARGETS:
        raise UnknownNameError(
            f"There is no target {name!r}.{suggest(name, TARGETS)} "
            f"The targets are {listed(TARGETS, len(TARGETS))}."
        )
    return TARGETS[name]()


def chosen_targets(name: str | None, against: OpListLike | None) -> list[Target]:
    """The targets that the arguments `target` and `against` stand for."""
    targets = [] if name is None else [find_target(name)]
    if against is not None:
        targets.append(runtime_target("", "That runtime", *read_runtime(against)))
    return targets
