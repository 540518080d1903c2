"""Making values flow where the handles and refs of variables did, also through functions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, NoReturn, TypeAlias

from tensorgraph.errors import GraphError, LimitError, listed
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.inference.calls import DEEPEST_CALL
from tensorgraph.graph.op_types import ENTERS, SWITCHES, VARIABLE_OPS, WITHOUT_REFS
from tensorgraph.graph.traversal import topological_order
from tensorgraph.graph.variables import variable_ops
from tensorgraph.rewrite.calls import call_kind
from tensorgraph.rewrite.edits import (
    add_constant,
    add_identity,
    constant_attrs,
    prune_functions,
)
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import STORED_SHAPES, Attrs, FunctionRef
from tensorgraph.values.facts import Outline
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.values.tensors import TensorValue

_PASSING = frozenset(
    {*WITHOUT_REFS, *WITHOUT_REFS.values(), "IdentityN", "StopGradient", "Snapshot", "_SwitchN"}
)
# For each op that only looks at a variable: the op that takes its value, and the attrs' new names.
_READS = {
    "ReadVariableOp": ("Identity", {"dtype": "T"}),
    "_ReadVariablesOp": ("IdentityN", {"dtypes": "T"}),
    "ResourceGather": ("GatherV2", {"dtype": "Tparams", "Tindices": "Tindices"}),
    "ResourceGatherNd": ("GatherNd", {"dtype": "Tparams", "Tindices": "Tindices"}),
    "VariableShape": ("Shape", {"out_type": "out_type"}),
    "VarIsInitializedOp": ("Const", {}),
    "IsVariableInitialized": ("Const", {}),
    "DisableCopyOnRead": ("NoOp", {}),
}
# For each op that hands its inputs to functions: how many of the first it keeps to itself.
_CALLS = {"PartitionedCall": 0, "BatchFunction": 0, "While": 0, "If": 1, "Case": 1}
_STALE = (STORED_SHAPES, "_read_only_resource_inputs", "_handle_dtypes", "_handle_shapes")

_ValueOf: TypeAlias = Callable[[Operation], TensorValue | Tensor | None]


class _Held(NamedTuple):
    """A variable, as what a tensor stands for."""

    name: str
    outline: Outline


def _passed_on(op: Operation, index: int) -> list[Tensor]:
    """The outputs that are the same as an input, of an op that only passes values on."""
    if op.type == "IdentityN":
        return [op.output(index)]
    if op.type in SWITCHES:
        return [] if index else op.outputs
    return [op.output()]


def holders(graph: Graph, sources: Iterable[Operation]) -> dict[Operation, list[Operation]]:
    """For each variable or table: the operations that take it itself, other than to read it."""
    takers: defaultdict[Tensor, list[tuple[Operation, int]]] = defaultdict(list)
    for op in graph:
        for index, tensor in enumerate(op.inputs):
            takers[tensor].append((op, index))

    def holders_of(source: Tensor) -> list[Operation]:
        found, tensors, seen, is_ref = dict[Operation, None](), [source], {source}, source.is_ref
        for tensor in tensors:
            for op, index in takers[tensor]:
                if op.type in _READS or (is_ref and not _is_ref_input(op, index)):
                    continue
                if op.type in _PASSING:
                    onward = [other for other in _passed_on(op, index) if other not in seen]
                    seen.update(onward)
                    tensors += onward
                else:
                    found[op] = None
        return list(found)

    return {source: holders_of(source.output()) for source in sources}


def _is_ref_input(op: Operation, index: int) -> bool:
    return any(arg.is_ref and index in span for arg, span in op.resolved.input_spans())


def replace_variables(graph: Graph, value_of: _ValueOf) -> None:
    """In place: put what `value_of` gives in the place of each variable, unless that is None.

    All that read the variable then take that value. An op that writes it is an error.
    """
    converter = _Converter(value_of)
    for function in graph.functions.values():
        if variable_ops(function.graph):
            handles = converter.run(function.graph)
            if returned := [handles[t].name for t in function.outputs if t in handles]:
                raise GraphError(f"Cannot freeze {listed(returned)}, as {function} returns it.")
    converter.run(graph)
    prune_functions(graph)


class _Converter:
    def __init__(self, value_of: _ValueOf) -> None:
        self._value_of = value_of
        # A function is copied once for each way in which it is given variables.
        self._copies: dict[tuple[str, tuple[Any, ...]], tuple[str, dict[int, _Held]]] = {}
        self._depth = 0

    def run(self, graph: Graph, given: Mapping[Tensor, _Held] | None = None) -> dict[Tensor, _Held]:
        """Convert one graph or body. Returns the tensors that were handles."""
        handles, refs = dict(given or {}), dict[Tensor, _Held]()
        has_loops = any(op.type in ENTERS for op in graph)
        for op in topological_order(graph):
            if op.type in VARIABLE_OPS:
                found = handles if op.type == "VarHandleOp" else refs
                if (value := self._value_of(op)) is not None:
                    found[op.output()] = _replace_variable(op, value)
                continue
            taken = {
                index: handles.get(tensor) or refs[tensor]
                for index, tensor in enumerate(op.inputs)
                if tensor in handles or (tensor in refs and _is_ref_input(op, index))
            }
            if not taken or op.type == "_Retval":
                continue
            if op.type in _READS:
                _replace_read(op, next(iter(taken.values())), has_loops)
            elif op.type in _PASSING:
                found = refs if op.type in WITHOUT_REFS else handles
                found.update((t, held) for i, held in taken.items() for t in _passed_on(op, i))
                _retype(op, WITHOUT_REFS.get(op.type, op.type), taken, {}, {})
            else:
                results = self._replace_call(op, taken)
                handles.update((op.output(index), held) for index, held in results.items())
        return handles

    def _replace_call(self, op: Operation, taken: dict[int, _Held]) -> dict[int, _Held]:
        library, results = op.graph.functions, dict[int, _Held]()
        if op.type in library:
            name, results = self._specialized(library[op.type], taken)
            _retype(op, name, {}, {}, {})
            return results
        kept = _CALLS.get(call_kind(op))
        if kept is None or any(f.name not in library for f in op.attrs.functions()):
            _refuse(op, next(iter(taken.values())))
        arguments = {index - kept: held for index, held in taken.items()}

        def specialized(function: FunctionRef) -> FunctionRef:
            name, returned = self._specialized(library[function.name], arguments)
            for index, held in returned.items():
                outline = held.outline.join(results.get(index, held).outline)
                results[index] = _Held(held.name, outline)
            return FunctionRef(name, function.attrs)

        changes: dict[str, Any] = {}
        for key, attr in op.attrs.entries.items():
            if attr.kind == "func":
                changes[key] = specialized(attr.value)
            elif attr.kind == "list(func)":
                changes[key] = list(map(specialized, attr.value))
        if shapes := op.attrs.get("output_shapes"):
            changes["output_shapes"] = [
                TensorShape(results[index].outline.shape) if index in results else shape
                for index, shape in enumerate(shapes)
            ]
        _retype(op, op.type, taken, results, changes)
        return results

    def _specialized(
        self, function: Function, given: dict[int, _Held]
    ) -> tuple[str, dict[int, _Held]]:
        """The name of a twin that takes these arguments as values, and which results then are."""
        key = function.name, tuple((index, held.outline) for index, held in given.items())
        if key in self._copies:
            return self._copies[key]
        if self._depth >= DEEPEST_CALL:
            raise LimitError(f"Variables pass through more than {DEEPEST_CALL} nested functions.")
        if min(given) < 0 or max(given) >= len(function.inputs):
            raise GraphError(f"A call does not fit the signature of {function.name!r}.")
        library = function.graph.functions
        twin = library.add(function.copy(library.unique_name(f"{function.name}_frozen")))
        results: dict[int, _Held] = {}
        self._copies[key] = twin.name, results
        for index, held in given.items():
            twin.set_input(index, held.outline.fact())
        self._depth += 1
        handles = self.run(
            twin.graph, {t: given[i] for i, t in enumerate(twin.inputs) if i in given}
        )
        self._depth -= 1
        for index, tensor in enumerate(twin.outputs):
            if tensor in handles:
                results[index] = handles[tensor]
                twin.set_output(index, tensor)
        return self._copies[key]


def _replace_variable(op: Operation, value: TensorValue | Tensor) -> _Held:
    if isinstance(value, Tensor):
        op.graph.update(op, type="Identity", inputs=[value], attrs={"T": value.dtype})
        return _Held(op.name, value.fact.outline())
    op.graph.update(op, type="Const", attrs=constant_attrs(value))
    return _Held(op.name, Outline(value.dtype, value.shape))


def _retype(
    op: Operation,
    op_type: str,
    inputs: Mapping[int, _Held],
    outputs: Mapping[int, _Held],
    changes: dict[str, Any],
) -> None:
    """Set the attrs that state the dtypes of these inputs and outputs."""
    resolved = op.resolved
    for spans, found in ((resolved.input_spans(), inputs), (resolved.output_spans(), outputs)):
        for arg, span in spans:
            new = {index: found[index].outline.dtype for index in span if index in found}
            if new and arg.type_list_attr:
                old = changes.get(arg.type_list_attr, resolved.values[arg.type_list_attr])
                changes[arg.type_list_attr] = [new.get(i, dtype) for i, dtype in zip(span, old)]
            elif new and arg.type_attr:
                changes[arg.type_attr] = next(iter(new.values()))
    entries = {key: attr for key, attr in op.attrs.entries.items() if key not in _STALE}
    op.graph.update(op, type=op_type, attrs=Attrs.of(entries | changes))


def _replace_read(op: Operation, held: _Held, has_loops: bool) -> None:
    graph, (op_type, renamed) = op.graph, _READS[op.type]
    attrs: Any = {new: op.get_attr(old) for old, new in renamed.items()}
    inputs, waits = list(op.inputs), op.control_inputs
    if op_type == "Shape":
        attrs["T"] = held.outline.dtype
    elif op_type == "GatherV2":
        indices, axis = inputs[1], op.get_attr("batch_dims")
        if axis < 0 and indices.shape.rank is None:
            raise GraphError(f"Cannot freeze {op.name!r}: the rank of its indices is unknown.")
        axis += (indices.shape.rank or 0) if axis < 0 else 0
        # Waiting puts the constant in the same v1 loop.
        inputs.append(add_constant(graph, axis, f"{op.name}/axis", [indices.op] * has_loops))
        attrs |= {"Taxis": dtypes.int32} | ({"batch_dims": axis} if axis else {})
    elif op_type in ("Const", "NoOp"):
        if inputs[0].op.type != "Const":
            # Only a data edge tells whether a v1 branch is taken.
            waits.append(add_identity(inputs[0], f"{op.name}/live"))
        inputs, attrs = [], constant_attrs(TensorValue.of(True)) if op_type == "Const" else {}
    graph.update(op, type=op_type, inputs=inputs, control_inputs=waits, attrs=attrs)


def _refuse(op: Operation, held: _Held) -> NoReturn:
    function = op.graph.function
    who = f"{op.type} {op.name!r}" + (f" in function {function.name!r}" if function else "")
    if op.schema is None or any(op.attrs.functions()):
        raise GraphError(
            f"Cannot freeze the variable {held.name!r}: {who} takes the variable itself, "
            "and cannot be given a value in its place."
        )
    raise GraphError(
        f"Cannot freeze the variable {held.name!r}, as the outputs write it, through {who}. "
        "Choose outputs, or a signature, for inference only."
    )
