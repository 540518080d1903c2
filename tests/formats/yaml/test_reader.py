import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.errors import FormatError, LimitError, Notice
from tests.reference import imported, tf

BY_HAND = (Path(__file__).parent / "released/by_hand.yaml").read_bytes()


def load(text):
    return tg.loads(text.encode(), "yaml")


def attr(text, name="a", op="Custom"):
    return load(f"exact: true\nnodes: [{{name: n, op: {op}, attrs: {{{name}: {text}}}}}]")[
        "n"
    ].attrs


def run(graph, fetch, feeds=None):
    with tf.Session(graph=imported(tg.dumps(graph, "pb"))) as session:
        return session.run(fetch, feeds)


def test_a_file_written_by_hand_runs_in_tensorflow():
    graph = tg.loads(BY_HAND)
    assert [op.name for op in graph][:3] == ["no", "007", "1e3"]
    assert str(graph["007"].get_attr("shape")[0]) == "batch"
    result = run(graph, "call:0", {"no:0": [[[1, 2]]], "007:0": [[[3, 4]]]})
    assert result.tolist() == [[[-15.0]]]


@pytest.mark.parametrize("spaces", [b"  ", b"    "])
def test_tabs_may_indent(spaces):
    tabbed = re.sub(b"(?m)^(?:%s)+" % spaces, lambda m: m[0].replace(spaces, b"\t"), BY_HAND)
    assert tg.dumps(tg.loads(tabbed), "pb") == tg.dumps(tg.loads(BY_HAND), "pb")


def test_quotes_around_a_number_do_not_matter_where_one_must_stand():
    assert load("{tensorgraph: '1', versions: {producer: '27'}, nodes: []}").producer == 27


def test_a_misspelt_op_or_attr_gets_a_notice():
    with pytest.warns(Notice, match="no op 'Matmul'. Did you mean 'MatMul'"):
        load("nodes: [{name: n, op: Matmul}]")
    with pytest.warns(Notice, match="no attr 'shap'. Did you mean 'shape'"):
        load("nodes: [{name: n, op: Placeholder, attrs: {shap: [1]}}]")


def test_list_attrs_and_loops_are_completed():
    graph = load("""
    nodes:
    - {name: merge, op: Merge, inputs: [next, one]}
    - {name: next, op: NextIteration, inputs: [merge]}
    - {name: one, op: Const, attrs: {dtype: int64, value: [1]}}
    - {name: zero, op: Const, attrs: {value: [0]}}
    - {name: both, op: IdentityN, inputs: [one, zero]}
    - {name: stitch, op: DynamicStitch, inputs: ["both:1", zero, one, one]}
    """)
    assert dict(graph["stitch"].attrs) == {"N": 2, "T": tg.int64}
    assert list(graph["both"].attrs["T"]) == [tg.int64, tg.int32]
    assert dict(graph["merge"].attrs) == {"N": 2, "T": tg.int64}


def test_a_scalar_placeholder_by_hand_stays_a_scalar():
    graph = load("nodes: [{name: x, op: Placeholder, attrs: {dtype: bool, shape: []}}]")
    assert imported(tg.dumps(graph, "pb")).get_tensor_by_name("x:0").shape.rank == 0


def test_edits_of_a_saved_file_take_effect():
    with tf.Graph().as_default() as original:
        tf.negative(tf.constant([1.0, 2.0], name="c"), name="y")
    text = tg.dumps(tg.loads(original.as_graph_def().SerializeToString()), "yaml").decode()
    text = text.replace("[1.0, 2.0]", "[[3], [4], [5]]").replace("float32", "int64")
    result = run(load(text + "- {name: z, op: Square, inputs: [y]}\n"), "z:0")
    assert (result.dtype, result.tolist()) == (np.int64, [[9], [16], [25]])


def test_an_exact_file_is_not_completed():
    nodes = """nodes:
    - {name: c, op: Const, attrs: {value: 1}}
    - {name: n, op: LeakyRelu, inputs: [c], attrs: {alpha: 1}}"""
    exact, by_hand = load(f"exact: true\n{nodes}"), load(nodes)
    assert (list(exact["n"].attrs), exact["n"].attrs.kind("alpha")) == (["alpha"], "int")
    assert (by_hand["n"].attrs["T"], by_hand["n"].attrs.kind("alpha")) == (tg.int32, "float")
    assert (exact.producer, list(exact["c"].attrs)) == (0, ["value"])


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("yes", "bool", True),
        ("007", "int", 7),
        ("0x1F", "int", 31),
        ("1_000", "int", 1000),
        ("1e3", "float", 1000.0),
        ("-.inf", "float", -np.inf),
        ("!!float 1", "float", 1.0),
        ("!!str 1", "string", b"1"),
        ("'no'", "string", b"no"),
        ("!!binary /wA=", "string", b"\xff\0"),
        ("2001-01-01", "string", b"2001-01-01"),
        ("{type: DT_HALF}", "type", tg.float16),
    ],
)
def test_scalars(text, kind, value):
    assert (attr(text).kind("a"), attr(text)["a"]) == (kind, value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{values: [1, 2, 3, 4], shape: [2, 2]}", np.int32([[1, 2], [3, 4]])),
        ("{fill: [1, 2.5], shape: [3]}", np.float32([1, 2.5, 2.5])),
        ("{fill: [], shape: [2], dtype: uint8}", np.uint8([0, 0])),
        ("[5000000000]", np.int64([5000000000])),
        ("{values: [1, 2+3j], dtype: complex64}", np.complex64([1, 2 + 3j])),
        ("[a, no, 007]", np.array([b"a", b"no", b"007"], object)),
    ],
)
def test_tensors(text, expected):
    np.testing.assert_array_equal(attr(text, "value", "Const")["value"], expected, strict=True)


NODE = "nodes:\n- name: n\n  op: Const\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NODE + "  atrs: {}", "line 4, column 3: Unknown key 'atrs'. Did you mean 'attrs'"),
        (NODE + "  attrs:\n    dtype: flaot32", "line 5, column 12: .* Did you mean 'float32'"),
        (NODE + "  name: m", "line 4, column 3: Duplicate key 'name' .* line 2, column 3"),
        (NODE + "   inputs: []", "line 4, column 10: Not valid YAML.* Check the indentation"),
        (NODE + "  inputs: [a", "line 5, column 1: Not valid YAML.* at line 4, column 11"),
        (NODE + "  inputs: [a, [b]]", "line 4, column 15: Expected text, but found a list"),
        (NODE + "  device: \x01", "line 4, column 11: Not valid YAML: control characters"),
        (NODE + "- name: m\n  op:", "line 4, column 3: A node needs its 'op'"),
        (NODE + "  device:\u00a0a\n  attrs: {}", "no-break space"),
        (f"```yaml\n{NODE}```", "Markdown"),
        (NODE + "- name: m", "line 4, column 3: A node needs its 'op'"),
        (NODE + "  attrs: {value: [[1], [2, 3]]}", "line 4, column 18: The rows"),
        (NODE + "  attrs: {dtype: uint8, value: [[1], [256]]}", "column 39: .* from 0 to 255"),
        (NODE + "  attrs: {dtype: int32, value: 0.5}", "column 32: Expected a whole number"),
        (NODE + "  attrs: {dtype: float16, value: 1e9}", "too large for float16"),
        (NODE + "  attrs: {value: {values: [1], shape: [2]}}", "1 values do not fit .* 'fill'"),
        (NODE + "  attrs: {value: {dtype: int32, shape: [2], data: AAAA}}", "3 bytes do not"),
        (NODE + "  attrs: {value: {dtype: int32, shape: [], data: A!}}", "neither base64"),
        (NODE + "  attrs: {a: [1, b]}", "must be of one kind"),
        (NODE + "  attrs: {value: [1, 2,\n    3, 4]}\n  op: A", "line 6, column 3: Duplicate"),
        (NODE + "  attrs: {a: }", "Expected the attr's value"),
        (NODE + "  attrs: *gone", "line 4, column 10: No value before this point has the anchor"),
        (NODE + "  inputs: &self [*self]", "anchor 'self'"),
        (NODE + "  device: !!python/object/apply:os.getcwd []", "line 4, column 11: The YAML tag"),
        (NODE + "  device: !include /etc/hostname", "tag '!include' is not supported"),
        (NODE + "---\nnodes: []", "line 5, column 1: A second YAML document"),
        ("later: 1\ntensorgraph: 2", "line 2, column 14: .* version 2.* Upgrade"),
        ("tensorgraph: 2\n---\nnodes: !new []", "version 2.* Upgrade"),
        ("tensorgraph: 1", "no 'nodes' key"),
        ("# nothing", "no graph"),
        ("nodes: []\nfunctions:\n- inputs: [{nam: a}]", "line 3, column 13: .* mean 'name'"),
        ("nodes: []\nversions: {producer: 1e12}", "line 2, column 22: Expected a number from"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, message):
    with pytest.raises(FormatError, match=message):
        load(text)


def doubling(item):
    lines = [f"a{i + 1}: &a{i + 1} {item.format(f'*a{i}')}" for i in range(200)]
    return "\n".join(["a0: &a0 {x: y}", *lines])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nodes: " + "[" * 200_000, "nested more than 100"),
        ("nodes:\n" + "- " * 200_000, "nested more than 100"),
        (doubling("[{0}]"), "nested more than 100"),
        (doubling("[{0}, {0}]"), "aliases expand"),
        (doubling("{{<<: [{0}, {0}]}}"), "aliases expand"),
        (f"a: &a {'x' * 100_000}\nnodes: [{'*a,' * 1000}]", "aliases expand"),
    ],
    ids=["flow", "block", "alias depth", "lists", "merges", "text"],
)
def test_limits_are_met_with_little_memory(text, message):
    load("nodes: []")
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match=message):
            load(text)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_every_node_may_use_an_alias():
    first = "nodes:\n- &n {name: n, op: NoOp, attrs: {_class: [a_rather_long_name], _x: 1}}\n"
    assert len(load(first + "".join(f"- {{<<: *n, name: n{i}}}\n" for i in range(3000)))) == 3001


def test_function_attrs_nested_deeper_than_protobuf_goes():
    with pytest.raises(LimitError, match="nested too deeply"):
        attr("{func: g, attrs: {f: " * 45 + "g" + "}}" * 45, "f")
