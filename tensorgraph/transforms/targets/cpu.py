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
from tensorgraph.transforms.channels_last.conversion import move_channels_last
from tensorgraph.transforms.channels_last.variants import is_channels_first
from tensorgraph.transforms.targets.target import Target, limit


@limit(cure="Use `optimize --for cpu`. If it stays, give its input a known rank, or replace the op")
def _channels_first(op: Operation) -> str | None:
    # Only oneDNN runs the others, and not every build or processor has that.
    takes_both = op.type.startswith(("BiasAdd", "FusedBatchNorm"))
    is_refused = is_channels_first(op) and not takes_both
    return f"runs {op.type} only with its channels last" if is_refused else None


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
    limits=[_channels_first, _accelerator],
    checks=[_missing_kernels],
    passes=[lambda _: move_channels_last],
    encodings=[partial(remove_placement, keep_colocation=True)],
)
