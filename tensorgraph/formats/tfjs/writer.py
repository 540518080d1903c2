"""Writing a frozen model as TensorFlow.js loads it."""

from __future__ import annotations

import json
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from google.protobuf import json_format

from tensorgraph.errors import FormatError, Notice, listed
from tensorgraph.files import explained, replacing_files
from tensorgraph.formats.limits import check_message_size
from tensorgraph.formats.table import TFJS_FILE
from tensorgraph.formats.tfjs.initializer import TABLES
from tensorgraph.formats.tfjs.weights import write_weights
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.operation import constant_value
from tensorgraph.graph.serde.node_def import reference
from tensorgraph.graph.traversal import all_graphs, all_operations, ancestors, needed_functions
from tensorgraph.graph.variables import variable_ops
from tensorgraph.model.model import Model, copy_with_shared_values, meant_key
from tensorgraph.model.signature import DEFAULT_SIGNATURE, Signature, producers
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import GraphDef, NodeDef, TensorProto
from tensorgraph.proto.model_pb2 import TensorInfo
from tensorgraph.proto.wire import Buffer
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.values.tensors import TensorValue
from tensorgraph.version import __version__


def save_graph_model(content: Graph | Model, path: Path) -> None:
    """Write the JSON file at `path` and its shards. Any other path is the folder to write into."""
    if path.name.lower().endswith(".gz"):
        raise FormatError(f"Cannot write {path}: TensorFlow.js reads no gzip. Leave out the .gz.")
    if path.is_dir() or path.suffix.lower() != ".json":
        path /= TFJS_FILE
    # Two models in one folder must not share the names of their shards.
    prefix = "" if path.name == TFJS_FILE else f"{path.stem}."
    text, shards = _encode(content if isinstance(content, Model) else Model(content), prefix)
    with explained("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
    earlier = re.compile(rf"{re.escape(prefix)}group1-shard\d+of\d+\.bin")
    replaces = path.exists()
    with replacing_files(path, lambda name: replaces and earlier.fullmatch(name)) as staged:
        (staged / path.name).write_bytes(text)
        for name, chunks in shards.items():
            with open(staged / name, "wb") as file:
                file.writelines(chunks)


def _encode(model: Model, prefix: str) -> tuple[bytes, dict[str, list[Buffer]]]:
    """The JSON text, and the chunks of each shard by name."""
    _check_writable(model)
    model = copy_with_shared_values(model)
    graph, signature = model.graph, _only_signature(model)
    if signature:
        signature = signature._replace(outputs=_on_separate_nodes(signature.outputs))
    for op in list(all_operations(graph)):
        _move_control_inputs(op)
    _rename_clashes(graph)
    weights = _take_weights(graph)
    manifest, shards = write_weights(weights, prefix)

    document: dict[str, object] = {
        "format": "graph-model",
        "convertedBy": f"tensorgraph {__version__}",
    }
    loading = ancestors(model.initializers)
    roots = [op for op in graph if op not in loading]
    if signature:
        sides = {"inputs": signature.inputs, "outputs": signature.outputs}
        document["signature"] = {
            side: {key: _tensor_info(tensor) for key, tensor in entries.items()}
            for side, entries in sides.items()
        }
        roots += producers(signature.inputs) + producers(signature.outputs)
    document["modelTopology"] = _topology(graph, ancestors(roots))
    if any(op.type != "NoOp" for op in loading):
        document["modelInitializer"] = _topology(graph, loading)
    document["weightsManifest"] = manifest
    text = json.dumps(document, separators=(",", ":")) + "\n"
    return text.encode(), shards


def _check_writable(model: Model) -> None:
    state = [op.name for op in variable_ops(model.graph)] + [t.name for t in model.saved_tables]
    if state:
        raise FormatError(
            f"A TensorFlow.js model holds only constants, but this one has state in "
            f"{listed(state, 3)}. Freeze it first, with `tensorgraph freeze` or `tg.freeze`."
        )
    if model.assets:
        raise FormatError(
            f"TensorFlow.js cannot read {listed([p.name for p in model.assets.values()], 3)} "
            "from the model's assets. Build the tables from constants."
        )
    for op in all_operations(model.graph):
        if missing := [other.name for other in op.dependencies() if other.is_missing]:
            raise FormatError(
                f"TensorFlow.js cannot load this graph: the input {missing[0]!r} of {op.name!r} "
                "is not in it. For all faults, use `tensorgraph check`."
            )


def _only_signature(model: Model) -> Signature | None:
    if not model.signatures:
        return None
    key = meant_key(model, DEFAULT_SIGNATURE)
    if key not in model.signatures:
        raise FormatError(
            f"A TensorFlow.js model has one signature, but this has {listed(model.signatures)}. "
            "Keep one, as with `tensorgraph freeze --signature`."
        )
    if len(model.signatures) > 1:
        message = f"A TensorFlow.js model has one signature, so only {key!r} is written."
        warnings.warn(message, Notice, stacklevel=5)
    signature = model.signatures[key]
    for name, entry in (*signature.inputs.items(), *signature.outputs.items()):
        if not isinstance(entry, Tensor):
            raise FormatError(
                f"A TensorFlow.js signature holds only dense tensors, which {name!r} is not. "
                "Give each of its tensors a key of its own."
            )
    return signature


def _identity(tensor: Tensor, name: str, control_inputs: Iterable[Operation] = ()) -> Tensor:
    graph, attrs = tensor.graph, {"T": tensor.dtype.base_dtype}
    name = graph.unique_name(name)
    return graph.add("Identity", [tensor], attrs, name=name, control_inputs=control_inputs).output()


def _on_separate_nodes(outputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """TensorFlow.js keeps one key for each node, and would return one output in place of two."""
    separate, seen = {}, set()
    for key, tensor in outputs.items():
        is_shared = tensor.op in seen
        separate[key] = _identity(tensor, f"{tensor.op.name}/output") if is_shared else tensor
        seen.add(tensor.op)
    return separate


def _move_control_inputs(op: Operation) -> None:
    """TensorFlow.js would take a control input for one more tensor of a list."""
    takes_list = op.schema and any(arg.is_list for arg in op.schema.inputs)
    if takes_list and op.inputs and op.control_inputs and op.type != "Merge":
        first = _identity(op.inputs[0], f"{op.name}/control", op.control_inputs)
        op.graph.update(op, inputs=[first, *op.inputs[1:]], control_inputs=[])


def _rename_clashes(graph: Graph) -> None:
    """In TensorFlow.js, a weight or a table hides every node of its name, in any function."""
    global_types = {"Const", *TABLES}
    uses = Counter(op.name for each in all_graphs(graph) for op in each)
    hiding = {op.name for op in graph if op.type in global_types}
    for function in graph.functions.values():
        for op in function.operations:
            if op.name in hiding or (op.type in global_types and uses[op.name] > 1):
                name = f"{function.name}/{op.name}".lstrip("_")
                while name in uses:
                    name += "_"
                uses[name] = 1
                function.graph.rename(op, name)


def _take_weights(graph: Graph) -> dict[str, Array]:
    """The value of each constant, which is left with only its dtype and its shape."""
    weights, rounded, total = {}, [], 0
    for op in all_operations(graph):
        if op.type != "Const":
            continue
        value = constant_value(op)
        if value is None or op.name in weights:
            raise FormatError(f"The constant {op.name!r} is malformed. Use `tensorgraph check`.")
        total += value.size * np.dtype(_stored_dtype(op, value)).itemsize
        check_message_size(total)
        array = value.array()
        with np.errstate(all="ignore"):
            stored = weights[op.name] = array.astype(_stored_dtype(op, value), copy=False)
        if stored.dtype != array.dtype and not np.array_equal(stored, array, equal_nan=True):
            if value.dtype.is_integer:
                raise FormatError(
                    f"TensorFlow.js has only 32-bit integers, and the constant {op.name!r} holds "
                    f"{array[stored != array].flat[0]}. Give it a value that fits."
                )
            rounded.append(op.name)
        empty = TensorProto(tensor_shape=TensorShape(value.shape).as_proto())
        empty.dtype = value.dtype.as_datatype_enum  # type: ignore[assignment]
        op.graph.set_attr(op, "value", TensorValue.decode(wire.serialize(empty)))
    if rounded:
        message = f"TensorFlow.js has only 32-bit floats, so {listed(rounded, 3)} lost precision."
        warnings.warn(message, Notice, stacklevel=5)
    return weights


def _stored_dtype(op: Operation, value: TensorValue) -> str:
    dtype = value.dtype
    choices = {
        "float32": dtype.is_floating,
        "int32": dtype.is_integer,
        "bool": dtype.is_bool,
        "complex64": dtype.is_complex,
        "object": dtype is dtypes.string,
    }
    for name, fits in choices.items():
        if fits:
            return name
    raise FormatError(f"TensorFlow.js has no {dtype.name}, the dtype of the constant {op.name!r}.")


def _tensor_info(tensor: Tensor) -> object:
    info = TensorInfo(name=tensor.name, tensor_shape=TensorShape(tensor.shape).as_proto())
    if tensor.dtype is not dtypes.unknown:
        info.dtype = tensor.dtype.base_dtype.as_datatype_enum  # type: ignore[assignment]
    return json_format.MessageToDict(info)


def _topology(graph: Graph, ops: Mapping[Operation, None]) -> object:
    """The GraphDef of these operations as JSON, with its keys in a repeatable order."""
    message = GraphDef(node=[_node_def(op) for op in graph if op in ops], versions=graph.versions)
    for function in needed_functions(ops):
        written = message.library.function.add()
        written.CopyFrom(function.as_function_def())
        del written.node_def[:]
        written.node_def.extend(map(_node_def, function.operations))
        for arg, tensor in zip(written.signature.output_arg, function.outputs):
            written.ret[arg.name] = _reference(tensor)
    topology = json_format.MessageToDict(message)
    # TensorFlow.js needs these even where they are empty.
    topology = {"node": [], "versions": {}} | topology
    for each in topology.get("library", {}).get("function", ()):
        each["signature"] = {"inputArg": [], "outputArg": []} | each["signature"]
    return json.loads(json.dumps(topology, sort_keys=True))


def _node_def(op: Operation) -> NodeDef:
    """The node with its default attrs, since TensorFlow.js lacks some defaults."""
    node = op.node_def
    for attr in op.schema.op_def.attr if op.schema else ():
        if attr.HasField("default_value") and attr.name not in node.attr:
            node.attr[attr.name].CopyFrom(attr.default_value)
    node.input[: len(op.inputs)] = map(_reference, op.inputs)
    return node


def _reference(tensor: Tensor) -> str:
    """TensorFlow.js ignores the name in `node:output_name:index`, and counts over all outputs."""
    text, index = reference(tensor), tensor.value_index
    return text if not index or text.endswith(f":{index}") else f"{tensor.op.name}:{index}"
