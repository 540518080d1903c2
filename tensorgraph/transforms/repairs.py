"""Fixing the faults that have one safe cure."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tensorgraph.analysis.check.checker import (
    has_misplaced_control_input,
    has_valid_name,
    stale_shapes,
)
from tensorgraph.analysis.check.nodes import (
    FOR_CONSTANTS,
    has_ref_dtype,
    is_plain_value,
    settled_attrs,
)
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.completion import retyped_attrs, spelt_out_inputs
from tensorgraph.graph.inference.engine import infer_all
from tensorgraph.graph.inference.hints import drop_hints, stale_hints
from tensorgraph.graph.names import valid_name
from tensorgraph.graph.traversal import all_graphs, topological_order
from tensorgraph.model.restored_copies import merge_copy, restored_copies
from tensorgraph.rewrite.edits import free_name
from tensorgraph.rewrite.pass_manager import PassManager, Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.values.attrs import STORED_SHAPES


@transform
def repair(graph: Subject, *, report: Report = None) -> Subject:
    """Fix ref ops on constants, dangling colocations, invalid names and stale stored shapes.

    Also put control inputs last, make ref dtypes in attrs plain, complete the attrs of nodes that
    were added by hand, and make a Keras 3 model's saver restore the variables that it uses.
    `report` is called with a line for each change. What has no single safe cure is left for
    `check`.
    """
    manager = PassManager(graph, report)
    for copy, original in restored_copies(manager.graph).items():
        manager.remark(f"{original.name!r}: now restored itself, not its copy {copy.name!r}")
        merge_copy(copy, original)
    for body in all_graphs(manager.graph):
        function = body.function
        ops = topological_order(body if function is None else function.operations)
        place = "" if function is None else f" in function {function.name!r}"
        changes = [(op, change) for fix in _FIXES for op in ops for change in fix(op)]
        for op, change in [*changes, *_stored_shapes(body, ops)]:
            manager.remark(f"{op.name!r}{place}: {change}")
    for hint in drop_hints(manager.graph, stale_hints):
        manager.remark(f"{hint.op.name!r}: removed a stale shape: {hint.describe()}")
    return manager.finish(graph)


def _name(op: Operation) -> Iterator[str]:
    if has_valid_name(op):
        return
    old, graph = op.name, op.graph
    # A node named after its own tensor, as `add:0`, is what the inputs that name `add:0` mean.
    graph.rename(op, free_name(graph, valid_name(re.sub(r":0?$", "", old))))
    yield f"renamed from {old!r}"


def _colocation(op: Operation) -> Iterator[str]:
    names = op.attrs.colocations if op.graph.function is None else []
    gone = [name for name in names if name not in op.graph]
    if gone:
        op.graph.update(op, attrs=op.attrs.with_colocations(n for n in names if n not in gone))
    for name in gone:
        yield f"no longer colocated with {name!r}, which does not exist"


def _input_order(op: Operation) -> Iterator[str]:
    if has_misplaced_control_input(op):
        op.graph.update(op)
        yield "control inputs moved after the data inputs"


def _ref_dtypes(op: Operation) -> Iterator[str]:
    for name, attr in op.attrs.entries.items():
        if op.schema and name in op.schema.attrs and has_ref_dtype(attr):
            plain = (
                attr.value.base_dtype if attr.kind == "type" else [d.base_dtype for d in attr.value]
            )
            op.graph.set_attr(op, name, plain)
            yield f"attr {name!r} set to {plain}"


def _inferred_attrs(op: Operation) -> Iterator[str]:
    if op.graph.function and any(tensor.op.is_missing for tensor in op.inputs):
        inputs = spelt_out_inputs(op)
        if not any(tensor.op.is_missing for tensor in inputs):
            op.graph.update(op, inputs=inputs)
            yield "inputs given the names of their outputs"
    for name, attr in (settled_attrs(op) | retyped_attrs(op)).items():
        op.graph.set_attr(op, name, attr)
        value = list(attr.value) if type(attr.value) is tuple else attr.value
        yield f"attr {name!r} set to {value}"


def _ref_op(op: Operation) -> Iterator[str]:
    old, new = op.type, FOR_CONSTANTS.get(op.type)
    if new is None or not any(map(is_plain_value, op.inputs[: None if old == "RefMerge" else 1])):
        return
    attrs = op.attrs.updated({"use_locking": None, "validate_shape": None})
    op.graph.update(op, type=new, attrs=attrs, inputs=op.inputs[old == "Assign" :])
    yield f"{old} became {new}, as its input is no variable"


def _stored_shapes(body: Graph, ops: list[Operation]) -> Iterator[tuple[Operation, str]]:
    infer_all(body)
    # All are found before any edit, since each edit in a v1 loop clears the facts of all of it.
    for op, stale in [(op, stale_shapes(op)) for op in ops]:
        if stale:
            body.set_attr(op, STORED_SHAPES, None)
            yield op, f"removed a stale attr: {stale}"


_FIXES = (_name, _colocation, _input_order, _ref_dtypes, _inferred_attrs, _ref_op)
