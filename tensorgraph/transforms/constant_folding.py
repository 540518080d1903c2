"""Computing ahead of time what does not depend on the inputs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from tensorgraph.errors import Error
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.inference.engine import infer_all
from tensorgraph.graph.op_types import LOOP_PARTS, PLACEHOLDERS, SWITCHES
from tensorgraph.graph.traversal import called_functions
from tensorgraph.proto.config_pb2 import ConfigProto
from tensorgraph.registry.rules import op_names
from tensorgraph.rewrite.constants import stored_value
from tensorgraph.rewrite.control_dependence import Flow, is_boundary, is_overwritten
from tensorgraph.rewrite.edits import (
    Inputs,
    Names,
    Report,
    add_constant,
    constant_attrs,
    forward,
    replace,
)
from tensorgraph.rewrite.pass_manager import NO_LIBRARY, Job
from tensorgraph.runtime.library import can_run
from tensorgraph.runtime.session import Session
from tensorgraph.transforms.identities import IDENTITIES
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import Attrs
from tensorgraph.values.tensors import TensorValue

# A result is folded if it is no larger than this, or than the inputs that it is made from.
_MOST_GROWTH_BYTES = 2**20

_NEVER_FOLDED = LOOP_PARTS | SWITCHES | PLACEHOLDERS | {"Const"}
# The values of their inputs set the size of their results, so that must be known before they run.
_EXPANDING = frozenset(
    op_names(
        [
            """Fill Range LinSpace Tile BroadcastTo OneHot Pad PadV2 MirrorPad ScatterNd
            Bincount DenseBincount SegmentSum UnsortedSegmentSum SpaceToBatchND MatrixDiagV3
            ResizeBilinear ResizeBicubic ResizeArea ResizeNearestNeighbor SparseToDense"""
        ]
    )
)

_Values = dict[Operation, list[TensorValue]]


@collector_paused()
def fold_constants(
    graph: Graph, outputs: Names | None = None, inputs: Inputs = (), *, report: Report = None
) -> Graph:
    """Replace what is computed from constants, or from static shapes, by its value.

    Nothing is folded that has effects, reads a file or a placeholder's default, fails, or would
    make the graph much larger. Without libtensorflow, only shapes are folded.
    """
    job = Job(graph, outputs, inputs)
    while job.run([fold_inferred, fold_computed]):
        pass
    return job.finish(report)


def _is_foldable(op: Operation, flow: Flow) -> bool:
    declared = op.resolved.dtypes
    return (
        bool(op.inputs and declared)
        and op.type not in _NEVER_FOLDED
        and not op.type.startswith(("_", "Xla", "TPU"))
        and all(dtype.is_numpy_compatible for dtype in declared or ())
        and not (is_boundary(op) or flow.effects.any(op) or is_overwritten(op))
    )


def fold_inferred(job: Job, body: Graph, flow: Flow) -> None:
    """Fold the integers that inference knows, such as the `Shape` of a static shape."""
    conflicts, found = infer_all(body), _Values()
    for op in flow.order:
        if op.type not in IDENTITIES and op not in conflicts and _is_foldable(op, flow):
            facts = [tensor.fact for tensor in op.outputs]
            if all(
                f.dtype in (dtypes.int32, dtypes.int64) and f.constant is not None for f in facts
            ):
                found[op] = [TensorValue.of(fact.constant, fact.dtype) for fact in facts]
    for op, values in found.items():
        _become_constant(op, values, [*op.control_inputs, *flow.waits(op.inputs)])
    job.changes["Constants folded"] += len(found)


def fold_reshapes(job: Job, body: Graph, flow: Flow) -> None:
    """A `Reshape` to a computed shape of which one size is unknown can take a -1 for that."""
    found = []
    for op in flow.order:
        if op.type == "Reshape" and len(op.inputs) == 2 and op.inputs[1].op.type != "Const":
            shape = op.output().shape
            if shape.rank is None or flow.matters(op.inputs[1]):
                continue
            sizes = [-1 if size is None else size for size in shape.as_list()]
            if 0 not in sizes and sizes.count(-1) <= 1 and max(sizes, default=0) < 2**31:
                found.append((op, sizes))
    for op, sizes in found:
        value = np.array(sizes, op.inputs[1].dtype.numpy)
        body.set_input(op, 1, add_constant(body, value, f"{op.name}/sizes"))
    job.changes["Constants folded"] += len(found)


def fold_computed(job: Job, body: Graph, flow: Flow) -> None:
    """Run the kernels of all that follows from constants, if possible in one run."""
    conflicts, known = infer_all(body), _Values()
    cone: dict[Operation, None] = {}
    for op in flow.order:
        if stored_value(op) is not None:
            known[op] = [op.attrs.entry("value").value]
        elif all(tensor.op in known or tensor.op in cone for tensor in op.inputs):
            is_sound = op not in conflicts and op not in job.unfoldable and not called_functions(op)
            if is_sound and _is_foldable(op, flow) and _may_fit(op):
                cone[op] = None
    # Folding a last identity of what is also used elsewhere would store that twice.
    for op in reversed(list(cone)):
        is_last = op.type in IDENTITIES and not any(user in cone for user in op.users())
        if is_last and (len(op.inputs) > 1 or flow.uses[op.inputs[0]] > 1):
            del cone[op]
    if not cone:
        return
    if not can_run():
        job.remarks[NO_LIBRARY] = None
        return
    ends = [op for op in cone if op in job.kept or any(user not in cone for user in op.users())]
    try:
        found = _evaluate(cone, ends, known)
        is_sound = all(_size(values) <= _allowance(op) for op, values in found.items())
    except Error:
        is_sound = False
    if not is_sound:
        found = _evaluate_singly(job, cone, known)
        cone = dict.fromkeys(found)
    for op in cone:
        waits = [*op.control_inputs, *flow.waits(op.inputs)]
        if op in found:
            _become_constant(op, found[op], waits)
        else:
            replace(op, "NoOp", [], {}, waits)
    job.changes["Constants folded"] += len(cone)


def _bytes(tensors: Iterable[Tensor]) -> int | None:
    total = 0
    for tensor in tensors:
        count = tensor.shape.num_elements()
        if count is None:
            return None
        total += count * tensor.dtype.numpy.itemsize
    return total


def _allowance(op: Operation) -> int:
    return max(_MOST_GROWTH_BYTES, _bytes(dict.fromkeys(op.inputs)) or 0)


def _may_fit(op: Operation) -> bool:
    size = _bytes(op.outputs)
    return op.type not in _EXPANDING if size is None else size <= _allowance(op)


def _size(values: list[TensorValue]) -> int:
    arrays = [value.array() for value in values]
    return sum(sum(map(len, a.flat)) if a.dtype.hasobject else a.nbytes for a in arrays)


def _evaluate(
    ops: Iterable[Operation], wanted: list[Operation], known: Mapping[Operation, list[TensorValue]]
) -> _Values:
    """Run `ops` in a graph of their own, free of devices and control edges."""
    scratch, twins = Graph(), dict[Tensor, Tensor]()
    for op in ops:
        for tensor in op.inputs:
            if tensor not in twins:
                attrs = constant_attrs(known[tensor.op][tensor.value_index])
                twins[tensor] = scratch.add("Const", attrs=attrs).output()
        specs = op.schema.attrs if op.schema else {}
        attrs = Attrs({name: attr for name, attr in op.attrs.entries.items() if name in specs})
        twin = scratch.add(op.type, [twins[tensor] for tensor in op.inputs], attrs)
        twins.update(zip(op.outputs, twin.outputs))
    with Session(scratch, config=_plain_config()) as session:
        results = session.run([[twins[tensor] for tensor in op.outputs] for op in wanted])
    return {
        op: [_stored(array, tensor.dtype) for array, tensor in zip(arrays, op.outputs)]
        for op, arrays in zip(wanted, results)
    }


def _evaluate_singly(job: Job, ops: Iterable[Operation], known: _Values) -> _Values:
    """After a failure. What fails may be in a branch that never runs, so it is left as it is."""
    found = _Values()
    for op in ops:
        if all(tensor.op in known for tensor in op.inputs):
            try:
                values = _evaluate([op], [op], known)[op]
            except Error as error:
                cause = str(error).partition("\n")[0]
                job.remarks[f"Not folded: {op.name!r}, which fails: {cause}"] = None
                job.unfoldable.add(op)
                continue
            if _size(values) <= _allowance(op):
                known[op] = found[op] = values
            else:
                job.unfoldable.add(op)
    return found


def _plain_config() -> ConfigProto:
    config = ConfigProto(device_count={"GPU": 0})
    config.graph_options.optimizer_options.opt_level = config.graph_options.optimizer_options.L0
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return config


def _stored(result: object, dtype: dtypes.DType) -> TensorValue:
    """An array of one repeated value takes next to no room in a file."""
    array = TensorValue.of(result, dtype, copy=False).array()
    if array.size > 1 and not array.dtype.hasobject:
        rows = np.ascontiguousarray(array).reshape(-1, 1).view(np.uint8)
        if (rows[-1] == rows[0]).all() and (rows == rows[0]).all():
            array = np.broadcast_to(array.flat[:1].reshape(()), array.shape)
    return TensorValue(dtype, array.shape, array, None)


def _become_constant(op: Operation, values: list[TensorValue], waits: list[Operation]) -> None:
    if len(values) == 1:
        replace(op, "Const", [], constant_attrs(values[0]), waits)
    else:
        parts = [add_constant(op.graph, v, f"{op.name}_{i}", waits) for i, v in enumerate(values)]
        forward(op, parts, [])
