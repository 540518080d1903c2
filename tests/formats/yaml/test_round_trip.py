import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pytest
import yaml
from google.protobuf import text_format
from google.protobuf.message import Message
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorgraph as tg
from tensorgraph.formats.plain import PlainReader, PlainWriter
from tensorgraph.formats.weights import WeightsReader
from tensorgraph.graph import decode_graph
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import AttrValue, TensorProto
from tests.reference import canonical, tf

RELEASED = Path(__file__).parent / "released"
UNKNOWN_FIELD = b"\xc2\x3e\x03new"


def released_message():
    graph_def = text_format.Parse((RELEASED / "v1.pbtxt").read_text("utf-8"), tf.GraphDef())
    large = graph_def.node.add(name="large", op="Const")
    large.attr["dtype"].type = tf.int32.as_datatype_enum
    large.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(np.arange(300, dtype=np.int32)))
    large.MergeFromString(UNKNOWN_FIELD)
    return graph_def


def survives(graph_def):
    """Checks YAML and JSON, and returns the YAML."""
    data = graph_def.SerializeToString()
    text = tg.dumps(decode_graph(data), "yaml")
    assert canonical(tg.dumps(tg.loads(text, "yaml"), "pb")) == canonical(data)

    writer, reader = PlainWriter(None), PlainReader(WeightsReader(None))

    def through_json(value):
        return json.loads(json.dumps(value, allow_nan=False))

    def nodes(encoded):
        return [reader.node(through_json(writer.node(node))) for node in encoded]

    header, encoded, functions = writer.graph(data)
    functions = [
        reader.function(through_json(own), nodes(body))
        for own, body in map(writer.function, functions)
    ]
    back = reader.graph(through_json(header), nodes(encoded), functions)
    assert canonical(back) == canonical(data)
    return text.decode()


def with_attr(name, encoded, op="Custom"):
    graph_def = tf.GraphDef()
    graph_def.node.add(name="n", op=op).attr[name].MergeFromString(encoded)
    return graph_def


def test_a_file_of_version_1_opens():
    loaded = tg.dumps(tg.load(RELEASED / "v1.yaml"), "pb")
    assert canonical(loaded) == canonical(released_message().SerializeToString())


def test_the_layout_is_stable(tmp_path):
    with pytest.warns(tg.errors.Notice, match="v1.yaml.weights"):
        tg.save(tg.loads(released_message().SerializeToString()), tmp_path / "v1.yaml")
    for name in "v1.yaml", "v1.yaml.weights":
        assert (tmp_path / name).read_bytes() == (RELEASED / name).read_bytes()


def test_another_yaml_tool_may_rewrite_a_file():
    text = survives(released_message())
    expected = canonical(released_message().SerializeToString())
    for flow in True, False:
        rewritten = yaml.safe_dump(yaml.safe_load(text), default_flow_style=flow, width=40)
        assert canonical(tg.dumps(tg.loads(rewritten.encode(), "yaml"), "pb")) == expected


def test_a_graph_with_functions_and_loops():
    @tf.function
    def count(x):
        return tf.while_loop(
            lambda i: i < 9.0, lambda i: tf.cond(i > 2, lambda: i * 2, lambda: i + 1), [x]
        )

    graph_def = count.get_concrete_function(tf.TensorSpec([])).graph.as_graph_def(add_shapes=True)
    text = survives(graph_def)
    assert "functions:" in text
    assert "raw:" not in text


def submessages(message):
    yield message
    for _, value in message.ListFields():
        if isinstance(value, Mapping):
            value = [value[key] for key in sorted(value)]
        for item in value if isinstance(value, Sequence) else [value]:
            if isinstance(item, Message):
                yield from submessages(item)


def test_unknown_fields_at_every_depth():
    original = released_message()
    for index in range(len(list(submessages(original)))):
        graph_def = tf.GraphDef()
        graph_def.CopyFrom(original)
        list(submessages(graph_def))[index].MergeFromString(UNKNOWN_FIELD)
        survives(graph_def)


def test_empty_and_absent_parts_differ():
    graph_def = tf.GraphDef()
    survives(graph_def)
    graph_def.library.SetInParent()
    graph_def.versions.SetInParent()
    survives(graph_def)
    graph_def.node.add(input=[""]).experimental_type.SetInParent()
    graph_def.library.function.add()
    graph_def.library.function.add().signature.SetInParent()
    survives(graph_def)


def test_messages_nested_as_deep_as_protobuf_allows():
    graph_def = tf.GraphDef()
    node = graph_def.node.add(name="n", op="Custom")
    full_type, attr = node.experimental_type, node.attr["a"]
    for _ in range(90):
        full_type = full_type.args.add()
    for depth in range(30):
        attr = attr.list.func.add().attr["a"] if depth < 6 else attr.func.attr["a"]
    attr.i = 1
    survives(graph_def)


WORDS = st.sampled_from(
    ("no", "~", "", "<<", "1e3", "0x1F", "1_0", "a:", "a: b", "- a", "#", "a #b", " a", "int32",
     "unknown", "absent", "None", "?", "inf", "1:30", "2001-01-01", "\x85\u2028\ufeff", "é" * 600)
)  # fmt: skip
TEXT = WORDS | st.text(max_size=6)
NAMES = st.sampled_from(["T", "dtype", "shape", "_output_shapes", "f", "value"]) | TEXT
INTEGERS = st.integers(-(2**63), 2**63 - 1)
SHAPES = st.fixed_dictionaries(
    {},
    optional={
        "unknown_rank": st.booleans(),
        "dim": st.lists(
            st.fixed_dictionaries({"size": st.integers(-2, 3)}, optional={"name": TEXT}), max_size=3
        ),
    },
)
ITEMS = {
    "s": TEXT.map(str.encode) | st.binary(max_size=4),
    "i": INTEGERS,
    "f": st.floats(width=32),
    "b": st.booleans(),
    "type": st.integers(0, 140),
    "shape": SHAPES,
    "tensor": st.fixed_dictionaries({"dtype": st.just(3), "int_val": st.lists(st.integers(0, 9))}),
    "func": st.fixed_dictionaries({"name": TEXT}),
}
ATTRS = st.one_of(
    *(st.fixed_dictionaries({field: item}) for field, item in ITEMS.items()),
    *(
        st.fixed_dictionaries({"list": st.fixed_dictionaries({field: st.lists(item, max_size=3)})})
        for field, item in ITEMS.items()
    ),
    st.fixed_dictionaries({"placeholder": TEXT}),
)


@settings(max_examples=150)
@given(st.dictionaries(NAMES, ATTRS, max_size=4), st.sampled_from(["Const", "Custom"]), TEXT)
def test_any_attrs_under_any_names(attrs, op, word):
    attrs = {name: AttrValue(**fields) for name, fields in attrs.items()}
    node = tg.NodeDef(name=word, op=op, input=[word, f"^{word}"], device=word, attr=attrs)
    survives(tg.GraphDef(node=[node]))


DTYPES = [tf.as_dtype(number) for number in (*range(1, 7), *range(8, 20), 22, 23, 24, 29)]


@settings(max_examples=200)
@given(st.sampled_from(DTYPES), st.lists(st.integers(0, 3), max_size=3), st.data())
def test_any_bits_in_any_encoding(dtype, shape, data):
    size = int(np.prod(shape)) * np.dtype(dtype.as_numpy_dtype).itemsize
    bits = data.draw(st.binary(min_size=size, max_size=size))
    tensor = TensorProto(dtype=dtype.as_datatype_enum, tensor_content=bits)
    tensor.tensor_shape.SetInParent()
    for length in shape:
        tensor.tensor_shape.dim.add(size=length)
    survives(with_attr("value", wire.delimited(8, tensor.SerializeToString()), "Const"))

    tensor.ClearField("tensor_content")
    field, width = data.draw(st.sampled_from([(5, 4), (6, 8), (9, 4), (7, 1), (11, 1), (13, 1)]))
    listed = bytes(byte & 127 for byte in bits) if width == 1 else bits[: size - size % width]
    encoded = tensor.SerializeToString() + wire.delimited(field, listed)
    survives(with_attr("a", wire.delimited(8, encoded)))


@pytest.mark.parametrize(
    ("value", "dtype", "written"),
    [
        (0.1, tf.float32, "value: 0.1}"),
        (0.1, tf.float16, "value: 0.1}"),
        ([0.5, -2], tf.bfloat16, "value: [0.5, -2.0]}"),
        ([1e-5, np.inf, np.nan], tf.float64, "value: [1.0e-05, inf, nan]}"),
        ([[True], [False]], tf.bool, "value: [[true], [false]]}"),
        ([2**64 - 1, 0], tf.uint64, "value: [18446744073709551615, 0]}"),
        ([1 - 2j], tf.complex64, 'value: ["1-2j"]}'),
        (["a", "no"], tf.string, 'value: [a, "no"]}'),
        ([], tf.int64, "value: []}"),
    ],
)
def test_tensorflows_constants_are_bare_values(value, dtype, written):
    with tf.Graph().as_default() as graph:
        tf.constant(np.array(value, dtype.as_numpy_dtype), dtype)
    assert written in survives(graph.as_graph_def())


@pytest.mark.parametrize("scale", [1e-30, 1e-9, 1, 1e5, 1e30])
def test_floats_have_the_digits_that_numpy_prints(scale):
    array = np.random.default_rng(0).standard_normal(96).astype(np.float32) * np.float32(scale)
    array[:3] = 0.1, -0.0, 5
    for values in array, array.reshape(4, 3, 8):
        tensor = tf.make_tensor_proto(values).SerializeToString()
        text = survives(with_attr("a", wire.delimited(8, tensor)))
        assert max(map(len, text.splitlines())) <= 100
        written = yaml.safe_load(text)["nodes"][0]["attrs"]["a"]["values"]
        assert np.ravel(written).tolist() == [float(str(number)) for number in array]


@pytest.mark.parametrize("bits", [0x7F800001, 0xFFC00000, 0x80000000, 0x15AE43FD, 0x7F7FFFFF])
def test_a_float_attr_keeps_its_bits(bits):
    survives(with_attr("a", b"\x25" + bits.to_bytes(4, "little")))


def test_a_constant_whose_dtype_attr_is_a_bool():
    attrs = {"dtype": {"b": True}, "value": {"tensor": tg.make_tensor_proto(1)}}
    survives(tg.GraphDef(node=[{"name": "c", "op": "Const", "attr": attrs}]))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int64", "complex64"])
def test_constants_of_one_size_keep_their_own_values(dtype):
    arrays = [np.arange(start, start + 24).reshape(2, 12).astype(dtype) for start in range(8)]
    arrays[5].view(np.uint8)[:8] = 255  # As a float, a NaN with a payload.
    arrays[6] = arrays[6].reshape(12, 2)
    graph_def = tf.GraphDef()
    for number, array in enumerate(arrays):
        tensor = tf.make_tensor_proto(array)
        attrs = {"dtype": {"type": tensor.dtype}, "value": {"tensor": tensor}}
        graph_def.node.add(name=f"c{number}", op="Const", attr=attrs)
    survives(graph_def)


@pytest.mark.parametrize("name", ["y", "N", "n", "oN", "nULL"])
def test_what_yaml_1_1_reads_as_another_type_is_quoted(name):
    with tg.Graph().as_default() as graph:
        tg.stack([tg.placeholder(tg.float32, name=name)])
    text = tg.dumps(graph, "yaml").decode()
    assert f'name: "{name}"' in text and f'["{name}"]' in text and '"N": 1' in text
