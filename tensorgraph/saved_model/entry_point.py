"""A graph that calls one function of a TF2 model, built from the object graph.

As in `tf.saved_model.load`, each variable, table and asset that the function captures is made anew.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tensorgraph.errors import FormatError, GraphError
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.clone import CloneMap, clone
from tensorgraph.graph.names import valid_name
from tensorgraph.graph.traversal import needed_functions
from tensorgraph.model.signature import DEFAULT_SIGNATURE, PREDICT
from tensorgraph.proto.model_pb2 import MetaGraphDef, StructuredValue, TensorInfo, TypeSpecProto
from tensorgraph.saved_model.callables import Trace, choose_trace, object_at, traces_of
from tensorgraph.saved_model.meta_graph_reader import INIT_COLLECTIONS, asset_defs
from tensorgraph.saved_model.meta_graphs import MetaGraph, leaf_infos, part_names
from tensorgraph.saved_model.structures import component_count, specs
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import FunctionRef
from tensorgraph.values.dtypes import DType
from tensorgraph.values.tensor_shape import TensorShape

# Real resources are made of others only a few levels deep.
_DEEPEST_RESOURCE = 50


class EntryPoint:
    """Turns the graph of `meta`, in place, into one whose only signature calls a function.

    Attributes:
        meta: That signature, the assets and the main op of the new graph.
        state: The node of each variable and resource, by its number in the object graph.
    """

    def __init__(self, graph: Graph, meta: MetaGraph, name: str) -> None:
        self.graph, self.objects = graph, meta.fields.object_graph_def
        self.meta = MetaGraph(b"", MetaGraphDef(meta_info_def=meta.fields.meta_info_def))
        self.state: dict[int, Operation] = {}
        self._former, self._assets = graph.copy(), asset_defs(meta.fields)
        self._made: dict[int, Tensor] = {}
        self._initializers: dict[int, Operation] = {}
        trace = choose_trace(self.objects, name)
        graph.remove(list(graph))
        self._add_signature(trace, valid_name(name.partition(":")[0].strip("_"), "call"))
        if ops := self._initializers.values():
            main = graph.add("NoOp", name=graph.unique_name("main_op"), control_inputs=ops)
            self.meta.fields.collection_def[INIT_COLLECTIONS[0]].node_list.value.append(main.name)
        needed = {function.name for function in needed_functions(graph)}
        for unused in [each for each in graph.functions if each not in needed]:
            graph.functions.remove(unused)

    def _add_signature(self, trace: Trace, name: str) -> None:
        signature = self.meta.fields.signature_def[DEFAULT_SIGNATURE]
        signature.method_name = PREDICT
        function, fed = self._function(trace), list[Tensor]()
        parameters = iter(function.inputs)
        for argument, value in trace.arguments.items():
            for path, spec in specs(value, (argument,)):
                key = _free_key(path, list(signature.inputs))
                fed += self._add_input(key, spec, parameters, signature.inputs[key])
        captured = [self._at_run_time(index) for index in trace.saved.bound_inputs]
        results = iter(self._call(function, [*fed, *captured], name).outputs)
        for path, spec in specs(trace.saved.output_signature):
            path = path or ("0",)
            key = _free_key(
                ("output", *path) if path[0].isdecimal() else path, [*signature.outputs]
            )
            for leaf in _leaves(spec, signature.outputs[key], len(function.outputs)):
                _describe(leaf, _next(results), spec)
        if not signature.outputs:
            raise GraphError(f"The function {name!r} returns no tensor. Choose another.")

    def _add_input(
        self, key: str, spec: StructuredValue, parameters: Iterator[Tensor], info: TensorInfo
    ) -> list[Tensor]:
        if spec.type_spec_value.type_spec_class == TypeSpecProto.VARIABLE_SPEC:
            raise GraphError(f"The argument {key!r} is a variable, which cannot be fed.")
        leaves, added = _leaves(spec, info, 2**16), []
        is_plain = not info.HasField("composite_tensor")
        names = [key] if is_plain else [f"{key}/{part}" for part in part_names(info)[1]]
        for name, leaf in zip(names, leaves):
            parameter = _next(parameters)
            added.append(self._placeholder(name, parameter.dtype, _shape(parameter, spec)))
            _describe(leaf, added[-1], spec)
        return added

    def _at_run_time(self, index: int) -> Tensor:
        """A captured object. A host feeds an asset's path only to the main op, which stores it."""
        tensor = self._captured(index, 0)
        if not self.objects.nodes[index].HasField("asset"):
            return tensor
        graph, attrs = self.graph, {"dtype": dtypes.string}
        handle = self._variable(f"{tensor.op.name}/stored", dtypes.string, TensorShape(()))
        self._initializers[index] = graph.add("AssignVariableOp", [handle, tensor], attrs)
        return graph.add("ReadVariableOp", [handle], attrs).output()

    def _captured(self, index: int, depth: int) -> Tensor:
        if index in self._made:
            return self._made[index]
        node = object_at(self.objects, index)
        kind = node.WhichOneof("kind")
        if kind == "variable":
            dtype, shape = dtypes.from_enum(node.variable.dtype), TensorShape(node.variable.shape)
            tensor = self._variable(valid_name(node.variable.name, "Variable"), dtype, shape)
            self.state[index] = tensor.op
        elif kind == "constant" and node.constant.operation in self._former:
            constant = self._former[node.constant.operation]
            tensor = clone([constant], self.graph)[constant].output()
        elif kind == "asset" and 0 <= node.asset.asset_file_def_index < len(self._assets):
            tensor = self._placeholder("asset_path", dtypes.string, TensorShape(()))
            file = self._assets[node.asset.asset_file_def_index].filename
            self.meta.fields.asset_file_def.add(filename=file).tensor_info.name = tensor.name
        elif kind == "resource" and depth < _DEEPEST_RESOURCE:
            return self._resource(index, depth + 1)
        else:
            raise FormatError(
                f"The function captures object {index} ({kind}), which cannot be made."
            )
        self._made[index] = tensor
        return tensor

    def _resource(self, index: int, depth: int) -> Tensor:
        """Inline the function that creates a table, so that it is a node, and call its loader."""
        methods = {
            child.local_name: trace
            for child in self.objects.nodes[index].children
            for trace in traces_of(self.objects, object_at(self.objects, child.node_id))
        }
        create, initialize = methods.get("_create_resource"), methods.get("_initialize")
        if create is None or not (creator := self._function(create)).outputs:
            raise FormatError(f"The object graph does not say how to create resource {index}.")
        captured = [self._captured(each, depth) for each in create.saved.bound_inputs]
        _check_arguments(creator, captured)
        mapping = clone(
            creator.operations, self.graph, CloneMap(dict(zip(creator.inputs, captured)))
        )
        handle = mapping[creator.outputs[0]]
        for _ in creator.operations:
            handle = handle.op.inputs[0] if handle.op.type == "Identity" else handle
        self._made[index], self.state[index] = handle, handle.op
        if initialize is not None:
            used = initialize.saved.bound_inputs
            captured = [self._captured(each, depth) for each in used]
            after = [self._initializers[each] for each in used if each in self._initializers]
            name = f"{handle.op.name}/initialize"
            self._initializers[index] = self._call(
                self._function(initialize), captured, name, after
            )
        return handle

    def _function(self, trace: Trace) -> Function:
        if trace.function not in self.graph.functions:
            raise FormatError(f"The object graph needs {trace.function!r}, which the graph lacks.")
        return self.graph.functions[trace.function]

    def _call(
        self, function: Function, inputs: list[Tensor], name: str, after: Sequence[Operation] = ()
    ) -> Operation:
        _check_arguments(function, inputs)
        attrs = {
            "f": FunctionRef(function.name),
            "Tin": [tensor.dtype for tensor in function.inputs],
            "Tout": [tensor.dtype for tensor in function.outputs],
        }
        name = self.graph.unique_name(name)
        return self.graph.add(
            "StatefulPartitionedCall", inputs, attrs, name=name, control_inputs=after
        )

    def _placeholder(self, name: str, dtype: DType, shape: TensorShape) -> Tensor:
        name, attrs = self.graph.unique_name(valid_name(name)), {"dtype": dtype, "shape": shape}
        return self.graph.add("Placeholder", (), attrs, name=name).output()

    def _variable(self, name: str, dtype: DType, shape: TensorShape) -> Tensor:
        name = self.graph.unique_name(name)
        attrs = {"dtype": dtype, "shape": shape, "shared_name": name}
        return self.graph.add("VarHandleOp", (), attrs, name=name).output()


def _free_key(path: Sequence[str], taken: list[str]) -> str:
    key = "_".join(path)
    while key in taken:
        key += "_"
    return key


def _leaves(spec: StructuredValue, info: TensorInfo, most: int) -> list[TensorInfo]:
    """Give `info` the form of `spec`, and return the place for each of its plain tensors."""
    if spec.HasField("type_spec_value"):
        info.composite_tensor.type_spec.CopyFrom(spec.type_spec_value)
        for _ in range(min(component_count(spec.type_spec_value), most + 1)):
            info.composite_tensor.components.add()
    return leaf_infos(info)


def _shape(tensor: Tensor, spec: StructuredValue) -> TensorShape:
    return (
        TensorShape(spec.tensor_spec_value.shape)
        if spec.HasField("tensor_spec_value")
        else tensor.shape
    )


def _describe(info: TensorInfo, tensor: Tensor, spec: StructuredValue) -> None:
    info.name = tensor.name
    info.dtype = tensor.dtype.as_datatype_enum  # type: ignore[assignment]
    info.tensor_shape.CopyFrom(_shape(tensor, spec).as_proto())


def _next(tensors: Iterator[Tensor]) -> Tensor:
    if (tensor := next(tensors, None)) is None:
        raise FormatError("The function has fewer inputs or outputs than the object graph says.")
    return tensor


def _check_arguments(function: Function, inputs: list[Tensor]) -> None:
    # The handle that a custom op creates has an unknown dtype.
    fit = (
        given.dtype in (own.dtype, dtypes.unknown) for own, given in zip(function.inputs, inputs)
    )
    if len(inputs) != len(function.inputs) or not all(fit):
        raise FormatError(f"{function.name!r} takes other inputs than the object graph says.")
