"""Making values flow where the handles and refs of variables did, also through functions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple, NoReturn, TypeAlias

from tensorgraph.errors import GraphError, listed
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.handles import handle_users, passed_on, takes_ref
from tensorgraph.graph.op_types import ENTERS, VARIABLE_OPS, WITHOUT_REFS
from tensorgraph.graph.traversal import topological_order
from tensorgraph.graph.variables import variable_ops
from tensorgraph.rewrite.calls import call_kind
from tensorgraph.rewrite.edits import add_constant, add_identity, constant_attrs, prune_functions
from tensorgraph.rewrite.specialization import Specializer
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import STORED_SHAPES, Attrs, FunctionRef
from tensorgraph.values.facts import TensorType
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.values.tensors import TensorValue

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
# For each op that passes its inputs to functions: how many of the first it keeps to itself.
_CALLS = {"PartitionedCall": 0, "BatchFunction": 0, "While": 0, "If": 1, "Case": 1}
STALE_ATTRS = (STORED_SHAPES, "_read_only_resource_inputs", "_handle_dtypes", "_handle_shapes")
INFERENCE_ONLY = "Choose outputs, or a signature, for inference only."

_ValueOf: TypeAlias = Callable[[Operation], TensorValue | Tensor | None]


class _Variable(NamedTuple):
    """A variable, as what a tensor stands for."""

    name: str
    tensor_type: TensorType


def only_reads(op: Operation) -> bool:
    """Whether `op` looks at the variable that it takes, and does no more with it."""
    return op.type in _READS


def holders(graph: Graph, sources: Iterable[Operation]) -> dict[Operation, list[Operation]]:
    """For each variable or table: the operations that take it itself, other than to read it."""
    users = handle_users(graph, sources).items()
    return {source: [op for op in ops if not only_reads(op)] for source, ops in users}


def replace_variables(graph: Graph, value_of: _ValueOf, advice: str = INFERENCE_ONLY) -> None:
    """In place: put what `value_of` gives in the place of each variable, unless that is None.

    All that read the variable then take that value. A write is an error, with `advice`.
    """
    converter = _Converter(value_of, advice)
    for function in list(graph.functions.values()):
        if variable_ops(function.graph):
            handles = converter.run(function.graph)
            if returned := [handles[t].name for t in function.outputs if t in handles]:
                raise GraphError(f"Cannot freeze {listed(returned)}, as {function} returns it.")
    converter.run(graph)
    prune_functions(graph)


class _Converter:
    def __init__(self, value_of: _ValueOf, advice: str) -> None:
        self._value_of, self._advice = value_of, advice
        self._specializer = Specializer("_frozen")
        self._returned: defaultdict[Hashable, dict[int, _Variable]] = defaultdict(dict)

    def run(
        self, graph: Graph, given: Mapping[Tensor, _Variable] | None = None
    ) -> dict[Tensor, _Variable]:
        """Convert one graph or body. Returns the tensors that were handles."""
        handles, refs = dict(given or {}), dict[Tensor, _Variable]()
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
                if tensor in handles or (tensor in refs and takes_ref(op, index))
            }
            if not taken or op.type == "_Retval":
                continue
            if op.type in _READS:
                _replace_read(op, next(iter(taken.values())), has_loops)
            elif any(passed_on(op, index) for index in taken):
                found = refs if op.type in WITHOUT_REFS else handles
                found.update((t, held) for i, held in taken.items() for t in passed_on(op, i))
                _retype(op, WITHOUT_REFS.get(op.type, op.type), taken, {}, {})
            else:
                results = self._replace_call(op, taken)
                handles.update((op.output(index), held) for index, held in results.items())
        return handles

    def _replace_call(self, op: Operation, taken: dict[int, _Variable]) -> dict[int, _Variable]:
        library, results = op.graph.functions, dict[int, _Variable]()
        if op.type in library:
            name, results = self._specialized(library[op.type], taken)
            _retype(op, name, {}, {}, {})
            return results
        kept = _CALLS.get(call_kind(op))
        if kept is None or any(f.name not in library for f in op.attrs.functions()):
            _refuse(op, next(iter(taken.values())), self._advice)
        arguments = {index - kept: held for index, held in taken.items()}

        def specialized(function: FunctionRef) -> FunctionRef:
            name, returned = self._specialized(library[function.name], arguments)
            for index, held in returned.items():
                tensor_type = held.tensor_type.join(results.get(index, held).tensor_type)
                results[index] = _Variable(held.name, tensor_type)
            return FunctionRef(name, function.attrs)

        changes: dict[str, Any] = {}
        for key, attr in op.attrs.entries.items():
            if attr.kind == "func":
                changes[key] = specialized(attr.value)
            elif attr.kind == "list(func)":
                changes[key] = list(map(specialized, attr.value))
        if shapes := op.attrs.get("output_shapes"):
            changes["output_shapes"] = [
                TensorShape(results[index].tensor_type.shape) if index in results else shape
                for index, shape in enumerate(shapes)
            ]
        _retype(op, op.type, taken, results, changes)
        return results

    def _specialized(
        self, function: Function, given: dict[int, _Variable]
    ) -> tuple[str, dict[int, _Variable]]:
        """The name of a clone that takes these arguments as values, and which results then are."""
        if min(given) < 0 or max(given) >= len(function.inputs):
            raise GraphError(f"A call does not fit the signature of {function.name!r}.")

        def edit(new: Function) -> bool:
            for index, held in given.items():
                new.set_input(index, held.tensor_type.fact())
            handles = self.run(new.graph, {new.inputs[i]: held for i, held in given.items()})
            for index, tensor in enumerate(new.outputs):
                if tensor in handles:
                    returned[index] = handles[tensor]
                    new.set_output(index, tensor)
            return True

        key = tuple((index, held.tensor_type) for index, held in given.items())
        returned = self._returned[function, key]
        return self._specializer.get(function, key, edit).name, returned


def _replace_variable(op: Operation, value: TensorValue | Tensor) -> _Variable:
    if isinstance(value, Tensor):
        op.graph.update(op, type="Identity", inputs=[value], attrs={"T": value.dtype})
        return _Variable(op.name, value.fact.tensor_type())
    op.graph.update(op, type="Const", attrs=constant_attrs(value))
    return _Variable(op.name, TensorType(value.dtype, value.shape))


def _retype(
    op: Operation,
    op_type: str,
    inputs: Mapping[int, _Variable],
    outputs: Mapping[int, _Variable],
    changes: dict[str, Any],
) -> None:
    """Set the attrs that state the dtypes of these inputs and outputs."""
    resolved = op.resolved
    for spans, found in ((resolved.input_spans(), inputs), (resolved.output_spans(), outputs)):
        for arg, span in spans:
            new = {index: found[index].tensor_type.dtype for index in span if index in found}
            if new and arg.type_list_attr:
                old = changes.get(arg.type_list_attr, resolved.values[arg.type_list_attr])
                changes[arg.type_list_attr] = [new.get(i, dtype) for i, dtype in zip(span, old)]
            elif new and arg.type_attr:
                changes[arg.type_attr] = next(iter(new.values()))
    entries = {key: attr for key, attr in op.attrs.entries.items() if key not in STALE_ATTRS}
    op.graph.update(op, type=op_type, attrs=Attrs.of(entries | changes))


def _replace_read(op: Operation, held: _Variable, has_loops: bool) -> None:
    graph, (op_type, renamed) = op.graph, _READS[op.type]
    attrs: Any = {new: op.get_attr(old) for old, new in renamed.items()}
    inputs, controls = list(op.inputs), op.control_inputs
    if op_type == "Shape":
        attrs["T"] = held.tensor_type.dtype
    elif op_type == "GatherV2":
        indices, axis = inputs[1], op.get_attr("batch_dims")
        if axis < 0 and indices.shape.rank is None:
            raise GraphError(f"Cannot freeze {op.name!r}: the rank of its indices is unknown.")
        axis += (indices.shape.rank or 0) if axis < 0 else 0
        # The control edge puts the constant in the same v1 loop.
        inputs.append(add_constant(graph, axis, f"{op.name}/axis", [indices.op] * has_loops))
        attrs |= {"Taxis": dtypes.int32} | ({"batch_dims": axis} if axis else {})
    elif op_type in ("Const", "NoOp"):
        if inputs[0].op.type != "Const":
            # Only a data edge tells whether a v1 branch is taken.
            controls.append(add_identity(inputs[0], f"{op.name}/live"))
        inputs, attrs = [], constant_attrs(TensorValue.of(True)) if op_type == "Const" else {}
    graph.update(op, type=op_type, inputs=inputs, control_inputs=controls, attrs=attrs)


def _refuse(op: Operation, held: _Variable, advice: str) -> NoReturn:
    function = op.graph.function
    who = f"{op.type} {op.name!r}" + (f" in function {function.name!r}" if function else "")
    if op.schema is None or any(op.attrs.functions()):
        raise GraphError(
            f"Cannot freeze the variable {held.name!r}: {who} takes the variable itself, "
            "and cannot be given a value in its place."
        )
    raise GraphError(
        f"Cannot freeze the variable {held.name!r}, as the outputs write it, through {who}. "
        + advice
    )
