"""Nodes for which a library has no kernel."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tensorgraph.analysis.check.findings import Finding
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.operation import is_well_formed
from tensorgraph.graph.traversal import called_functions, reachable
from tensorgraph.proto.config_pb2 import KernelDef, KernelList
from tensorgraph.proto.graph_pb2 import OpList
from tensorgraph.values.attrs import Attrs
from tensorgraph.values.dtypes import DType

_CPU = frozenset({"CPU", "DEFAULT"})
# TensorFlow rewrites these before it looks for kernels.
_REWRITTEN = frozenset({"AccumulateNV2", "NcclBroadcast", "NcclReduce"})
_XLA_ATTRS = ("_XlaMustCompile", "_tpu_replicate", "_xla_compile_id")


def kernel_faults(graph: Graph, op_list: OpList, kernel_list: KernelList) -> Iterator[Finding]:
    """The nodes of the graph, and of the functions that it runs, that cannot run on a CPU."""
    kernels: dict[str, list[KernelDef]] = defaultdict(list)
    for kernel in kernel_list.kernel:
        kernels[kernel.op].append(kernel)
    # A build for the CPU alone also registers some GPU kernels, such as that of `Const`.
    has_gpu = any(kernel.device_type == "GPU" for kernel in kernels["MatMul"])
    known = {op_def.name for op_def in op_list.op} - _REWRITTEN
    for op in _interpreted(graph):
        if op.type not in known or not is_well_formed(op):
            continue
        if any(k.device_type in _CPU and _fits(k, op) for k in kernels[op.type]):
            continue
        on_cpu = [kernel for kernel in kernels[op.type] if kernel.device_type in _CPU]
        what = op.type + _constrained_attrs(op, on_cpu)
        if has_gpu and any(k.device_type == "GPU" and _fits(k, op) for k in kernels[op.type]):
            problem = f"that runtime has only a GPU kernel for {what}"
            yield Finding.at(op, "needs-gpu", problem, "Run it on a GPU", is_note=True)
        else:
            cure = "Cast to another dtype" if on_cpu else "Replace the op"
            cure += ", or use a runtime that has one, such as a build for GPUs"
            yield Finding.at(op, "no-kernel", f"that runtime has no kernel for {what}", cure)


def _interpreted(graph: Graph) -> list[Operation]:
    """The nodes that run as kernels: not those that XLA compiles, nor uncalled functions."""

    def own(body: Graph) -> list[Operation]:
        ops = body.function.operations if body.function else body
        return [op for op in ops if not _is_compiled(op.attrs)]

    def called(body: Graph) -> list[Graph]:
        functions = [function for op in own(body) for function in called_functions(op)]
        return [function.graph for function in functions if not _is_compiled(function.attrs)]

    return [op for body in reachable([graph], called) for op in own(body)]


def _is_compiled(attrs: Attrs) -> bool:
    return any(map(attrs.get, _XLA_ATTRS))


def _fits(kernel: KernelDef, op: Operation) -> bool:
    return kernel.label.encode() == op.resolved.values.get("_kernel", b"") and all(
        dtype.as_datatype_enum in constraint.allowed_values.list.type
        for constraint in kernel.constraint
        for dtype in _dtypes(op, constraint.name)
    )


def _dtypes(op: Operation, attr: str) -> list[DType]:
    value = op.resolved.values.get(attr)
    items = value if type(value) is tuple else [value]
    return [item.base_dtype for item in items if isinstance(item, DType)]


def _constrained_attrs(op: Operation, kernels: Sequence[KernelDef]) -> str:
    """The dtypes that the kernels are chosen by, as in " with T=float16"."""
    names = sorted({constraint.name for kernel in kernels for constraint in kernel.constraint})
    settings = [f"{name}={dtype}" for name in names for dtype in _dtypes(op, name)]
    return f" with {', '.join(settings)}" if settings else ""
