"""A machine with no GPU as a target, for graphs that were made on one."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tensorgraph.analysis.check.findings import Finding
from tensorgraph.analysis.check.kernels import kernel_faults
from tensorgraph.graph import Graph, Operation
from tensorgraph.proto.config_pb2 import KernelList
from tensorgraph.runtime.library import can_run
from tensorgraph.runtime.op_lists import library_kernels, library_op_list
from tensorgraph.transforms.canonicalize import remove_placement
from tensorgraph.transforms.targets.limits import channels_last_on_cpu
from tensorgraph.transforms.targets.target import Target, limit


@limit(cure="")
def _accelerator(op: Operation) -> str | None:
    is_pinned = "GPU:" in op.device.upper() or "TPU:" in op.device.upper()
    return f"has no device {op.device!r}" if is_pinned else None


def _missing_kernels(graph: Graph) -> Iterator[Finding]:
    if not can_run():
        problem = "kernels were not checked, as libtensorflow was not found"
        yield Finding("no-library", "", problem, "Install it", is_note=True)
        return
    on_cpu = KernelList(kernel=[k for k in library_kernels().kernel if k.device_type != "GPU"])
    yield from kernel_faults(graph, library_op_list(), on_cpu)


CPU = Target(
    "cpu",
    "TensorFlow on a CPU",
    limits=[channels_last_on_cpu, _accelerator],
    checks=[_missing_kernels],
    moves_channels=True,
    encodings=[partial(remove_placement, keep_colocation=True)],
)
