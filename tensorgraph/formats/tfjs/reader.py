"""Translating a TensorFlow.js graph model into a MetaGraph that libtensorflow runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from tensorgraph.errors import FormatError
from tensorgraph.formats.limits import check_message_size
from tensorgraph.formats.tfjs.fused_ops import unfused
from tensorgraph.formats.tfjs.initializer import merge_initializer
from tensorgraph.formats.tfjs.json_messages import expect, parse_json, parse_message
from tensorgraph.formats.tfjs.weights import Weight, read_weights
from tensorgraph.graph import Graph, decode_graph
from tensorgraph.graph.serde.node_def import reference, split_index
from tensorgraph.model.signature import DEFAULT_SIGNATURE, PREDICT
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import GraphDef, NodeDef, TensorProto
from tensorgraph.proto.model_pb2 import MetaGraphDef, SignatureDef
from tensorgraph.values import dtypes

_KERAS_KEYS = {"model_config", "class_name", "keras_version"}


def to_meta_graph(text: bytes, path: Path | None) -> bytes:
    """The wire bytes of a MetaGraph, from the text of the model.json at `path` and its shards."""
    document = expect(parse_json(text), dict, "The model")
    _refuse_layers_model(document)
    meta = MetaGraphDef()
    graph = parse_message(document.get("modelTopology"), meta.graph_def, "modelTopology")
    graph.SetInParent()
    metadata = document.get("userDefinedMetadata")
    stored = metadata.get("signature") if isinstance(metadata, dict) else None
    signature, wanted = _signature(stored or document.get("signature"), "signature")
    offered = _signature(document.get("initializerSignature"), "initializerSignature")[1]
    initializer = parse_message(
        document.get("modelInitializer") or {}, GraphDef(), "modelInitializer"
    )
    weights = read_weights(document.get("weightsManifest") or [], path)
    _unfuse(graph)
    fill_constants([graph, initializer], weights)
    if initializer.node:
        tables = {resource: name for name, resource in offered.items()}
        captures = {name: tables[each] for name, each in wanted.items() if each in tables}
        merge_initializer(graph, initializer, captures)
        wanted = {name: each for name, each in wanted.items() if name not in captures}
    if wanted:
        raise FormatError(f"The input {min(wanted)!r} is a table that no initializer makes.")
    # The converter removes unused placeholders from the graph, but not from the signature.
    names = {node.name for node in graph.node}
    for key, info in list(signature.inputs.items()):
        if info.name and split_index(info.name)[0] not in names:
            del signature.inputs[key]
    if signature.outputs:
        meta.signature_def[DEFAULT_SIGNATURE].CopyFrom(signature)
    return wire.serialize(meta)


def _refuse_layers_model(document: Mapping[str, object]) -> None:
    topology = document.get("modelTopology")
    is_keras = isinstance(topology, dict) and not _KERAS_KEYS.isdisjoint(topology)
    if is_keras or document.get("format") == "layers-model":
        raise FormatError(
            "This is a TensorFlow.js layers model, which lists Keras layers and holds no graph. "
            "Make a graph model of it with `tensorflowjs_converter --input_format "
            "tfjs_layers_model --output_format tfjs_graph_model`."
        )


def _signature(value: object, what: str) -> tuple[SignatureDef, dict[str, str]]:
    """A signature without its tables, and the `resourceId` of each table by its tensor's name."""
    fields, resources = expect(value or {}, dict, what), {}
    for side in ("inputs", "outputs"):
        entries = expect(fields.get(side) or {}, dict, f"{what}.{side}")
        for key, entry in list(entries.items()):
            info = expect(entry, dict, f"{key!r} in {what}")
            if not any(name.startswith(("coo", "composite")) for name in info):
                info.setdefault("name", key)
            if (resource := info.pop("resourceId", None)) is not None:
                resources[expect(info.get("name"), str, f"The name of {key!r}")] = str(resource)
                del entries[key]
    return parse_message(fields, SignatureDef(method_name=PREDICT), what, strict=False), resources


def _unfuse(graph: GraphDef) -> None:
    for nodes in (graph.node, *(function.node_def for function in graph.library.function)):
        count, plain = len(nodes), list(unfused(nodes))
        nodes.extend(plain)
        del nodes[:count]
    if graph.library.function:
        _name_outputs(graph)


def _name_outputs(graph: GraphDef) -> None:
    """Inside functions, spell each tensor as TensorFlow needs it: `node:output_name:index`."""
    functions = decode_graph(wire.serialize(GraphDef(library=graph.library))).functions
    for function in graph.library.function:
        body = functions[function.signature.name].graph
        for node in function.node_def:
            node.input[:] = [_spelt(name, body) for name in node.input]
        for key, name in list(function.ret.items()):
            function.ret[key] = _spelt(name, body)


def _spelt(text: str, body: Graph) -> str:
    """TensorFlow.js goes by the index alone, so a file may have no output name, or a stale one."""
    name, *rest = text.split(":")
    if name not in body:
        return text
    op = body[name]
    if op.schema is None or (rest and rest[0] in (a.name for a in op.schema.outputs)):
        return text
    index = split_index(text)[1] or 0
    return reference(op.outputs[index]) if index < len(op.outputs) else text


def constants(graph: GraphDef) -> Iterator[NodeDef]:
    """The `Const` nodes, also those of functions."""
    for nodes in (graph.node, *(function.node_def for function in graph.library.function)):
        yield from (node for node in nodes if node.op == "Const")


def lacks_values(tensor: TensorProto) -> bool:
    """Whether it has elements, and stores none."""
    has_values = {field.name for field, _ in tensor.ListFields()} - {"dtype", "tensor_shape"}
    return not has_values and all(dim.size for dim in tensor.tensor_shape.dim)


def fill_constants(graphs: list[GraphDef], weights: Mapping[str, Weight]) -> None:
    """Give each constant its value in the dtype that the graph declares, such as int64."""
    total = 0
    for node in (node for graph in graphs for node in constants(graph)):
        tensor = node.attr["value"].tensor
        if node.name not in weights:
            if not lacks_values(tensor):
                continue
            raise FormatError(f"weightsManifest has no value for the constant {node.name!r}.")
        shape, values = weights[node.name]
        declared = node.attr["dtype"].type or tensor.dtype
        dtype = dtypes.from_enum(declared) if declared else dtypes.from_numpy(values.dtype)
        if not _can_hold(dtype, values.dtype.kind):
            raise FormatError(
                f"The constant {node.name!r} is of {dtype.name}, but its weight is of "
                f"{dtypes.from_numpy(values.dtype).name}."
            )
        tensor.CopyFrom(TensorProto(dtype=dtype.as_datatype_enum))  # type: ignore[arg-type]
        node.attr["dtype"].type = tensor.dtype
        tensor.tensor_shape.SetInParent()
        for size in shape:
            tensor.tensor_shape.dim.add(size=size)
        is_text = dtype is dtypes.string
        total += values.size * dtype.numpy.itemsize + (sum(map(len, values)) if is_text else 0)
        check_message_size(total)
        if is_text:
            tensor.string_val.extend(values)
        else:
            with np.errstate(all="ignore"):
                tensor.tensor_content = values.astype(dtype.numpy, copy=False).tobytes()


def _can_hold(dtype: dtypes.DType, kind: str) -> bool:
    """Whether a weight of this numpy kind can stand for a constant of `dtype`."""
    if kind == "O":
        return dtype is dtypes.string
    if kind == "c":
        return dtype.is_complex
    return dtype.is_floating or (kind != "f" and (dtype.is_integer or dtype.is_bool))
