"""Binary files: telling the kind, loading and saving, and each node against protobuf's parse."""

from __future__ import annotations

import gzip
from collections.abc import Iterator

import numpy as np
from google.protobuf import text_format
from google.protobuf.message import DecodeError

import tensorgraph as tg
from tensorgraph.formats.source import source_of
from tensorgraph.graph.serde.node_def import NodeReader
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import GraphDef, NodeDef, TensorProto
from tensorgraph.proto.model_pb2 import MetaGraphDef, SavedModel
from tensorgraph.values.attrs import Attrs
from tensorgraph.values.tensors import TensorValue

_MOST_ELEMENTS = 10_000

_GRAPH = r"""
node { name: "x" op: "Placeholder" device: "/cpu:0"
       attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "shape" value { shape { dim { size: -1 } dim { size: 2 } } } } }
node { name: "c" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: [1, 2]
                                            tensor_shape { dim { size: 2 } } } } } }
node { name: "y" op: "f" input: ["x:0", "^c"] attr { key: "l" value { list { i: [1, 300] } } } }
library { function {
  signature { name: "f" input_arg { name: "a" type: DT_FLOAT }
              output_arg { name: "b" type: DT_FLOAT } }
  node_def { name: "n" op: "Neg" input: "a" attr { key: "T" value { type: DT_FLOAT } } }
  ret { key: "b" value: "n:y:0" } } }
versions { producer: 27 }
"""


def seeds() -> Iterator[bytes]:
    graph_def = text_format.Parse(_GRAPH, GraphDef())
    meta = MetaGraphDef(graph_def=graph_def, meta_info_def={"tags": ["serve"]})
    model = SavedModel(saved_model_schema_version=1, meta_graphs=[meta])
    yield from map(wire.serialize, (graph_def, meta, model))
    yield gzip.compress(wire.serialize(graph_def))
    # Small constants are copied, and large ones are read as views.
    yield _constants([np.ones(shape, "float32") for shape in ((2, 6), (2, 6), (1, 260))])


def _constants(arrays: list[np.ndarray]) -> bytes:
    graph_def = GraphDef()
    for number, array in enumerate(arrays):
        node = graph_def.node.add(name=f"c{number}", op="Const")
        node.attr["value"].tensor.CopyFrom(tg.make_tensor_proto(array))
        node.attr["dtype"].type = node.attr["value"].tensor.dtype
        node.experimental_debug_info.original_node_names.append("c")
    return wire.serialize(graph_def)


def _elements(value: TensorValue) -> object:
    try:
        array = value.array()
    except tg.Error:
        return None
    return array.shape, array.dtype, array.tolist() if array.dtype.hasobject else array.tobytes()


def _compare_tensor(ours: TensorValue, proto: TensorProto) -> None:
    expected = TensorValue.decode(wire.serialize(proto))
    assert (ours.dtype, ours.shape) == (expected.dtype, expected.shape), "another type of tensor"
    if abs(ours.size) <= _MOST_ELEMENTS and max(ours.shape, default=0) <= _MOST_ELEMENTS:
        assert _elements(ours) == _elements(expected), "other elements"


def _compare_attrs(attrs: Attrs, node: NodeDef) -> None:
    # Protobuf sets a map entry aside whole if it has an unknown field, and TensorFlow's does not.
    whole = wire.split(wire.serialize(node), NodeDef.ATTR_FIELD_NUMBER)[0]
    if len(whole) > len(node.attr):
        return
    assert set(attrs) == set(node.attr), "other attrs"
    for name, proto in node.attr.items():
        assert wire.serialize(attrs.proto(name)) == wire.serialize(proto), "another attr"
        if proto.HasField("tensor"):
            _compare_tensor(attrs.entry(name).value, proto.tensor)


def _compare_nodes(data: bytes, expected: GraphDef) -> None:
    others: list[wire.Buffer] = []
    nodes = list(wire.each_payload(data, GraphDef.NODE_FIELD_NUMBER, others))
    split, rest = wire.split(data, GraphDef.NODE_FIELD_NUMBER)
    assert (nodes, b"".join(others)) == (split, rest), "our two splitters disagree"
    assert len(nodes) == len(expected.node), "protobuf splits this differently"
    reader = NodeReader()
    for encoded, node in zip(nodes, expected.node):
        *head, attrs = reader.read(encoded)
        assert head == [node.name, node.op, node.input, node.device], "another node"
        _compare_attrs(attrs, node)


def check(data: bytes) -> None:
    try:
        expected = GraphDef.FromString(data)
    except DecodeError:
        expected = None
    if expected is not None:
        try:
            _compare_nodes(data, expected)
        except tg.Error as error:
            raise AssertionError("only protobuf reads this") from error
    source = source_of(data, None)
    if source.is_text:
        return
    graph = source.graph()
    saved = tg.dumps(graph, "pb")
    assert source.kind != "graphdef" or saved == source.data, "the bytes changed"
    tg.dumps(graph, "pbtxt")
    for operation in graph:
        dict(operation.attrs)
