"""Constant folding: computing ahead of time what does not depend on the inputs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import partial

import numpy as np

from tensorgraph import builder
from tensorgraph.errors import Error
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.clone import CloneMap, clone
from tensorgraph.graph.inference.engine import infer_all, is_sound
from tensorgraph.graph.lookup import Names
from tensorgraph.graph.op_types import LOOP_PARTS, PLACEHOLDERS, SWITCHES
from tensorgraph.graph.traversal import called_functions, reachable
from tensorgraph.ops.basics import constant
from tensorgraph.proto.config_pb2 import ConfigProto
from tensorgraph.registry.traits import traits
from tensorgraph.rewrite.compressed_weights import decoding_ops, is_decoder
from tensorgraph.rewrite.constants import stored_value
from tensorgraph.rewrite.control_dependence import ControlDependence, is_boundary, is_overwritten
from tensorgraph.rewrite.edits import add_constant
from tensorgraph.rewrite.pass_manager import PassManager, Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.rewrite.rewriter import Rewriter
from tensorgraph.runtime.library import can_run
from tensorgraph.runtime.session import Session
from tensorgraph.transforms.canonicalize import remove_placement
from tensorgraph.transforms.subgraph import Inputs, select
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.attrs import Attrs
from tensorgraph.values.tensors import TensorValue

# A result is folded if it is no larger than this, or than the inputs that it is made from.
_MOST_GROWTH_BYTES = 2**20

_NO_LIBRARY = "Skipped: folding constants with kernels, as libtensorflow was not found"
_NEVER_FOLDED = LOOP_PARTS | SWITCHES | PLACEHOLDERS | {"Const"}
_Values = dict[Operation, list[TensorValue]]


@transform
def fold_constants(
    graph: Subject,
    outputs: Names | None = None,
    inputs: Inputs = (),
    *,
    report: Report = None,
    expand_weights: bool = False,
) -> Subject:
    """Replace what is computed from constants, or from static shapes, by its value.

    Nothing is folded that has effects, reads a file or a placeholder's default, fails, or would
    make the graph much larger. Without libtensorflow, only shapes are folded. Compressed weights
    stay compressed, unless `expand_weights`.
    """
    manager = PassManager(graph, report)
    manager.expands_weights = expand_weights
    select(manager, outputs, inputs)
    manager.to_fixed_point(lambda: manager.run(fold_inferred, fold_computed))
    return manager.finish(graph)


def _is_foldable(op: Operation, dependence: ControlDependence) -> bool:
    declared = op.resolved.dtypes
    return (
        bool(op.inputs and declared)
        and op.type not in _NEVER_FOLDED
        and not op.type.startswith(("_", "Xla", "TPU"))
        and all(dtype.is_numpy_compatible for dtype in declared or ())
        and not (is_boundary(op) or dependence.effects.any(op) or is_overwritten(op))
        and is_sound(op)
    )


def fold_inferred(rewriter: Rewriter) -> None:
    """Fold the integers that inference knows, such as the `Shape` of a static shape."""
    infer_all(rewriter.graph)
    for op in rewriter.ops:
        if not traits(op.type).passes_input and _is_foldable(op, rewriter.dependence):
            facts = [tensor.fact for tensor in op.outputs]
            if all(
                f.dtype in (dtypes.int32, dtypes.int64) and f.constant is not None for f in facts
            ):
                _fold(rewriter, op, [TensorValue.of(fact.constant, fact.dtype) for fact in facts])
                rewriter.count("Constants folded")


def fold_reshapes(rewriter: Rewriter) -> None:
    """A `Reshape` to a computed shape of which one size is unknown can take a -1 for that."""
    for op in rewriter.find("Reshape"):
        shape, target = op.output().shape, op.inputs[1]
        if target.op.type == "Const" or shape.rank is None or rewriter.dependence.matters(target):
            continue
        sizes = [-1 if size is None else size for size in shape.as_list()]
        if 0 not in sizes and sizes.count(-1) <= 1 and max(sizes, default=0) < 2**31:
            rewriter.set_input(op, 1, partial(constant, sizes, target.dtype, name="sizes"))
            rewriter.count("Constants folded")


def fold_computed(rewriter: Rewriter) -> None:
    """Run the kernels of all that follows from constants, if possible in one run."""
    manager, dependence, known = rewriter.manager, rewriter.dependence, _Values()
    cone: dict[Operation, None] = {}
    for op in rewriter.ops:
        if stored_value(op) is not None:
            known[op] = [op.attrs.entry("value").value]
        elif all(tensor.op in known or tensor.op in cone for tensor in op.inputs):
            may_run = op not in manager.unfoldable and not called_functions(op)
            if may_run and _is_foldable(op, dependence) and _may_fit(manager, op):
                cone[op] = None
    if not manager.expands_weights:
        _keep_compressed(manager, cone)
    # Folding a last identity of what is also used elsewhere would store that twice.
    for op in reversed(list(cone)):
        is_last = traits(op.type).passes_input and not any(user in cone for user in op.users())
        if is_last and (len(op.inputs) > 1 or dependence.uses[op.inputs[0]] > 1):
            del cone[op]
    if not cone:
        return
    if not can_run():
        manager.remark(_NO_LIBRARY, warn=True)
        return
    ends = [op for op in cone if _is_end(manager, cone, op)]
    try:
        found = _evaluate(cone, ends, known)
        do_all_fit = all(_fits(manager, op, _size(values)) for op, values in found.items())
    except Error:
        do_all_fit = False
    if not do_all_fit:
        found = _evaluate_singly(manager, cone, known)
    _report_nans(manager, cone, known, found)
    for op, values in found.items():
        _fold(rewriter, op, values)
    rewriter.count("Constants folded", len(cone if do_all_fit else found))


def _is_end(manager: PassManager, cone: Collection[Operation], op: Operation) -> bool:
    """Whether the value of `op` would be stored."""
    return op in manager.preserved or not all(user in cone for user in op.users())


def _keep_compressed(manager: PassManager, cone: dict[Operation, None]) -> None:
    """Leave out what follows from compressed weights, unless it ends up no larger than they are."""
    for decoder in list(filter(is_decoder, cone)):
        if decoder in cone:
            after = reachable([decoder], lambda op: (user for user in op.users() if user in cone))
            size = _bytes(t for op in after if _is_end(manager, cone, op) for t in op.outputs)
            if size is None or size > (_bytes(decoder.inputs[:1]) or 0):
                for op in after:
                    del cone[op]


def decoded_value(tensor: Tensor) -> Array | None:
    """The values that compressed weights stand for, if libtensorflow is there to compute them."""
    ops = decoding_ops(tensor)
    constants = [op for op in ops if stored_value(op) is not None]
    steps = [op for op in ops if op.type != "Const" and is_sound(op)]
    if not ops or len(constants) + len(steps) < len(ops) or not can_run():
        return None
    known = {op: [op.attrs.entry("value").value] for op in constants}
    try:
        return _evaluate(steps, [tensor.op], known)[tensor.op][tensor.value_index].array()
    except Error:
        return None


def _report_nans(
    manager: PassManager, cone: Collection[Operation], known: _Values, found: _Values
) -> None:
    """A NaN that is computed from finite constants is most likely a fault in the weights."""
    for op, values in found.items():
        if any(np.isnan(array).any() for array in _floats(values)):
            sources = reachable([op], lambda each: (t.op for t in each.inputs if each in cone))
            given = [v for other in sources if other is not op for v in known.get(other, ())]
            if all(np.isfinite(array).all() for array in _floats(given)):
                manager.remark(f"{op.name!r} folds to NaN, though its inputs are finite", warn=True)


def _floats(values: list[TensorValue]) -> list[Array]:
    return [value.array() for value in values if value.dtype.is_floating or value.dtype.is_complex]


def _fold(rewriter: Rewriter, op: Operation, values: list[TensorValue]) -> None:
    rewriter.replace(op, lambda: [builder.add_constant(op.graph, value) for value in values])


def _bytes(tensors: Iterable[Tensor]) -> int | None:
    total = 0
    for tensor in tensors:
        count = tensor.shape.num_elements()
        if count is None:
            return None
        total += count * tensor.dtype.numpy.itemsize
    return total


def _fits(manager: PassManager, op: Operation, size: int) -> bool:
    """Whether results of `op` that take this many bytes may be stored."""
    is_small = size <= max(_MOST_GROWTH_BYTES, _bytes(dict.fromkeys(op.inputs)) or 0)
    return is_small or (manager.expands_weights and is_decoder(op))


def _may_fit(manager: PassManager, op: Operation) -> bool:
    size = _bytes(op.outputs)
    return not traits(op.type).expands if size is None else _fits(manager, op, size)


def _size(values: list[TensorValue]) -> int:
    arrays = [value.array() for value in values]
    return sum(sum(map(len, a.flat)) if a.dtype.hasobject else a.nbytes for a in arrays)


def _evaluate(
    ops: Collection[Operation],
    wanted: list[Operation],
    known: Mapping[Operation, list[TensorValue]],
) -> _Values:
    """Run `ops` in a graph of their own, free of devices and control edges."""
    scratch, mapping = Graph(), CloneMap()
    for op in ops:
        mapping.controls.update(dict.fromkeys(op.control_inputs, ()))
        for tensor in op.inputs:
            if tensor.op not in ops and tensor not in mapping.tensors:
                value = known[tensor.op][tensor.value_index]
                mapping.tensors[tensor] = add_constant(scratch, value, "known")
    names = (f"op_{number}" for number in range(len(ops)))
    clone(ops, scratch, mapping, name=lambda _: next(names), attrs=_own_attrs)
    remove_placement(scratch, keep_colocation=False)
    with Session(scratch, config=_plain_config()) as session:
        results = session.run([[mapping[tensor] for tensor in op.outputs] for op in wanted])
    return {
        op: [_stored(array, tensor.dtype) for array, tensor in zip(arrays, op.outputs)]
        for op, arrays in zip(wanted, results)
    }


def _own_attrs(op: Operation) -> Attrs:
    specs = op.schema.attrs if op.schema else {}
    return Attrs({name: attr for name, attr in op.attrs.entries.items() if name in specs})


def _evaluate_singly(manager: PassManager, ops: Iterable[Operation], known: _Values) -> _Values:
    """After a failure. What fails may be in a branch that never runs, so it is left as it is."""
    found = _Values()
    for op in ops:
        if all(tensor.op in known for tensor in op.inputs):
            try:
                values = _evaluate([op], [op], known)[op]
            except Error as error:
                cause = str(error).partition("\n")[0]
                manager.remark(f"Not folded: {op.name!r}, which fails: {cause}")
                manager.unfoldable.add(op)
                continue
            if _fits(manager, op, _size(values)):
                known[op] = found[op] = values
            else:
                manager.unfoldable.add(op)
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
