"""Inferring the attrs that a hand-written node may omit. `check` reports any that stay missing."""

from __future__ import annotations

import warnings

from tensorgraph.errors import Notice, suggest
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.operation import constant_value
from tensorgraph.graph.serde.node_def import body_tensors, reference, split_index
from tensorgraph.graph.traversal import topological_order
from tensorgraph.registry.catalog import op_types
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import Attr, Attrs
from tensorgraph.values.dtypes import DType


def complete(ops: list[Operation]) -> None:
    """Give each operation the attrs that follow from its inputs."""
    for op in topological_order(ops):
        attrs = _completed(op, list(op.inputs))
        if attrs is not op.attrs:
            op.graph.update(op, attrs=attrs)
    _warn_of_typos(ops)


def complete_function(function: Function, ops: list[Operation]) -> None:
    """The same in a function's body, where `node` and `node:1` also get their output's name."""
    body = function.graph
    spellings = {op: list(map(reference, op.inputs)) for op in body}
    incomplete = set(ops)
    for op in topological_order(body):
        if op in incomplete or not incomplete.isdisjoint(op.dependencies()):
            inputs = [tensor for name in spellings[op] for tensor in _tensors(body, name)]
            attrs = _completed(op, inputs) if op in incomplete else None
            # Passing the type makes `update` look up the names of the outputs again.
            op_type = op.type if op in incomplete and op.schema else None
            body.update(op, type=op_type, inputs=inputs, attrs=attrs)
    _warn_of_typos(ops)


def _warn_of_typos(ops: list[Operation]) -> None:
    """Only a notice, as a custom op or a later TensorFlow's attr looks the same."""
    for op in ops:
        if op.schema is None:
            word, known = op.type, op_types()
        else:
            known = list(op.schema.attrs)
            word = next((n for n in op.attrs if n not in known and not n.startswith("_")), "")
        if word:
            what = f"{op.type} has no attr" if op.schema else "there is no op"
            notice = f"In node {op.name!r}, {what} {word!r}.{suggest(word, known)}"
            warnings.warn(notice, Notice, stacklevel=2)
            return


def _tensors(body: Graph, spelling: str) -> list[Tensor]:
    name, index = split_index(spelling)
    if index and name in body and index < len(body[name].resolved.dtypes or ()):
        return [body[name].output(index)]
    return body_tensors(body, spelling) or body_tensors(body, spelling.partition(":")[0])


def _completed(op: Operation, inputs: list[Tensor]) -> Attrs:
    found = op.resolved.infer_attrs([_declared_dtype(tensor) for tensor in inputs])
    if value := constant_value(op):
        found["dtype"] = Attr("type", value.dtype)
    missing = {name: attr for name, attr in found.items() if name not in op.attrs}
    return op.attrs.updated(missing) if missing else op.attrs


def _declared_dtype(tensor: Tensor) -> DType:
    declared = tensor.op.resolved.dtypes or ()
    return declared[tensor.value_index] if tensor.value_index < len(declared) else dtypes.unknown
