"""Inferring the attrs that a hand-written node may omit. `check` reports any that stay missing."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence

from tensorgraph.errors import Notice, suggest
from tensorgraph.graph.function import Function
from tensorgraph.graph.graph import Graph
from tensorgraph.graph.operation import Operation, constant_value
from tensorgraph.graph.serde.node_def import body_tensors, reference, split_index
from tensorgraph.graph.tensor import Tensor
from tensorgraph.graph.traversal import topological_order
from tensorgraph.registry.catalog import op_types
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import Attr, Attrs
from tensorgraph.values.dtypes import DType

_RETYPED = {("int", "float"), ("list(int)", "list(float)"), ("list(int)", "shape")}


def implied_attrs(op: Operation, input_dtypes: Sequence[DType]) -> dict[str, Attr]:
    """The attrs that `op` lacks and that follow from its inputs, or from a Const's value."""
    found = op.resolved.infer_attrs(input_dtypes)
    if value := constant_value(op):
        found["dtype"] = Attr("type", value.dtype)
    return {name: attr for name, attr in found.items() if name not in op.attrs}


def retyped_attrs(op: Operation) -> dict[str, Attr]:
    """The attrs that hold whole numbers where the op declares floats or a shape, as declared."""
    found = {}
    for name, spec in op.schema.attrs.items() if op.schema else ():
        attr = op.attrs.entries.get(name)
        if attr is None or (attr.kind, spec.kind) not in _RETYPED or attr.value == ():
            continue
        if spec.kind != "shape" or min(attr.value) >= -1:
            found[name] = Attr.of(attr.value, spec.kind)
    return found


def complete_nodes(graph: Graph, indexes: Mapping[str | None, Sequence[int]]) -> None:
    """Complete the nodes at these positions in each function, and under None in the graph."""
    for name, chosen in indexes.items():
        if chosen and name is None:
            ops = graph.get_operations()
            _complete([ops[index] for index in chosen])
        elif chosen and name is not None:
            ops = graph.functions[name].operations
            _complete_function(graph.functions[name], [ops[index] for index in chosen])


def spelt_out_inputs(op: Operation) -> list[Tensor]:
    """The inputs of a node in a function, where `node` and `node:1` may stand for an output."""
    return [tensor for name in map(reference, op.inputs) for tensor in _tensors(op.graph, name)]


def _complete(ops: list[Operation]) -> None:
    """Give each operation the attrs that follow from its inputs."""
    for op in topological_order(ops):
        attrs = _completed(op, list(op.inputs))
        if attrs is not op.attrs:
            op.graph.update(op, attrs=attrs)
    _warn_of_typos(ops)


def _complete_function(function: Function, ops: list[Operation]) -> None:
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
    missing = implied_attrs(op, [_declared_dtype(tensor) for tensor in inputs])
    return op.attrs.updated(missing) if missing else op.attrs


def _declared_dtype(tensor: Tensor) -> DType:
    declared = tensor.op.resolved.dtypes or ()
    return declared[tensor.value_index] if tensor.value_index < len(declared) else dtypes.unknown
