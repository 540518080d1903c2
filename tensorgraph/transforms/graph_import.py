"""Merging one graph into another."""

from __future__ import annotations

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from google.protobuf.message import Message

from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.scopes import as_operation, get_default_graph, op_scope
from tensorgraph.errors import DTypeError, GraphError, Notice, ShapeError, listed
from tensorgraph.formats.api import loads
from tensorgraph.graph import Graph, Operation, TensorInput
from tensorgraph.graph.clone import CloneMap, clone
from tensorgraph.graph.context import current
from tensorgraph.graph.devices import merge_devices
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.inference.hints import confirms, drop_hints, stale_hints
from tensorgraph.graph.lookup import find_op, find_tensor
from tensorgraph.graph.traversal import all_operations, called_functions, reachable
from tensorgraph.transforms.names import rename_functions, scope_runtime_names
from tensorgraph.transforms.stored_shapes import forget_shapes
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import Attrs


@collector_paused()
def import_graph_def(
    graph_def: Graph | Message | bytes,
    input_map: Mapping[str, TensorInput | Operation] | None = None,
    return_elements: Iterable[str] | None = None,
    name: str | None = None,
) -> list[Any] | None:
    """Add the operations of a graph, a GraphDef or its bytes to the default graph.

    Loop frames, shared names and functions are renamed where they would clash.

    Args:
        input_map: For names such as `x:0` or `^init`, what their users take instead.
        return_elements: Names of what to return: `y:0` for a tensor, and `y` for an operation.
        name: The scope of the new operations. Default: `import`. With `""` they keep their names.
    """
    source = graph_def.copy() if isinstance(graph_def, Graph) else loads(graph_def, "pb")
    if isinstance(return_elements, str):
        raise DTypeError(f"`return_elements` is a list of names: write [{return_elements!r}].")
    _check(source)
    wanted = [(find_tensor if ":" in n else find_op)(source, n) for n in return_elements or ()]
    target = get_default_graph()
    with (
        target.as_default(),
        op_scope(name, "import" if name is None else "") as scope,
    ):
        mapping = _mapped(source, target, input_map or {})
        drop_hints(source, stale_hints)
        loosened = [
            old
            for old, new in mapping.tensors.items()
            if not confirms(new.fact.shape, old.fact.shape)
        ]
        forget_shapes(user for tensor in loosened for user in tensor.consumers())
        scope_runtime_names(source, scope, all_operations(target.functions.graph))
        _merge_functions(source, target)
        names = _free_names(source, target, scope)
        clone(source, target, mapping, name=lambda op: names[op.name], attrs=_attrs)
    _warn_of_removed_ops(source, target)
    for op, new in mapping.ops.items() if current.get().device else ():
        with suppress(GraphError):
            target.set_device(new, merge_devices(current.get().device, op.device))
    return None if return_elements is None else [mapping[item] for item in wanted]


def _check(source: Graph) -> None:
    missing = {other.name: None for op in source for other in op.dependencies() if other.is_missing}
    repeated = [name for name, count in Counter(op.name for op in source).items() if count > 1]
    for names, fault in ((missing, "lacks"), (repeated, "has several nodes named")):
        if names:
            raise GraphError(f"Cannot import a graph that {fault} {listed(names)}. See `tg.check`.")


def _warn_of_removed_ops(source: Graph, target: Graph) -> None:
    schemas = {op.schema for op in all_operations(source) if op.schema}
    removed = sorted(
        schema.name
        for schema in schemas
        if source.producer < schema.op_def.deprecation.version <= target.producer
    )
    if removed:
        warnings.warn(
            f"TensorFlow takes {listed(removed)} only in a graph as old as the imported one. "
            "To run those ops, build on the graph that `tg.load` gives.",
            Notice,
            stacklevel=4,
        )


def _mapped(
    source: Graph, target: Graph, input_map: Mapping[str, TensorInput | Operation]
) -> CloneMap:
    tensors, controls = {}, {}
    for key, value in input_map.items():
        if not isinstance(key, str):
            raise DTypeError(f"The keys of `input_map` are names such as 'x:0', not {key!r}.")
        if key.startswith("^"):
            controls[find_op(source, key)] = [as_operation(value)]
            continue
        old = find_tensor(source, key)
        is_typed = old.dtype is not dtypes.unknown
        new = tensors[old] = convert_to_tensor(
            value, preferred_dtype=old.dtype if is_typed else None
        )
        if is_typed and new.dtype not in (old.dtype, dtypes.unknown):
            raise DTypeError(f"Cannot map {key!r}, which is {old.dtype}, to {new!r}.")
        if not old.shape.is_compatible_with(new.shape):
            raise ShapeError(
                f"Cannot map {key!r}, of shape {old.shape}, to {new!r}. "
                "Change its shape first, with `transforms.set_input_shapes`."
            )
        if new.graph is not target and target.function and target.function.capture:
            tensors[old] = target.function.capture(new)
    return CloneMap(tensors, controls)


def _merge_functions(source: Graph, target: Graph) -> None:
    """Share a function only if it, and all that it calls, is the same in both graphs."""
    ours, theirs = target.functions, source.functions
    clashes = {
        name: None
        for name, function in theirs.items()
        if name in ours and ours[name].as_function_def() != function.as_function_def()
    }
    callers = defaultdict(list)
    for name, function in theirs.items() if clashes else ():
        for callee in (callee for op in function.graph for callee in called_functions(op)):
            callers[callee.name].append(name)
    clashes = reachable(clashes, lambda name: filter(ours.__contains__, callers[name]))
    names, taken = {}, {*ours, *theirs}
    for name in clashes:
        number = 1
        while f"{name}_{number}" in taken:
            number += 1
        names[name] = f"{name}_{number}"
        taken.add(names[name])
    rename_functions(source, names)
    for name, function in theirs.items():
        if name not in ours:
            ours.add(function)
    if theirs.gradients:
        ours.set_gradients(theirs.gradients | ours.gradients)


def _free_names(source: Graph, target: Graph, scope: str) -> dict[str, str]:
    names = {}
    for op in source:
        name = scope + op.name
        while name in target or (name != scope + op.name and name.removeprefix(scope) in source):
            name = target.unique_name(scope + op.name)
        names[op.name] = name
    return names


def _attrs(op: Operation) -> Attrs:
    """In the oldest files, a placeholder's empty shape means an unknown one."""
    is_old = op.type == "Placeholder" and op.attrs.get("shape") == () != op.output().shape
    return op.attrs.updated({"shape": op.output().shape}) if is_old else op.attrs
