import gzip
import re
from pathlib import Path
from xml.dom import minidom
from xml.etree import ElementTree

import numpy as np
import pytest
from google.protobuf import text_format
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

import tensorgraph as tg
from tests.drawing import graphs
from tests.formats.graphml.editor import Editor
from tests.reference import canonical

pytestmark = pytest.mark.filterwarnings("error::tensorgraph.errors.Notice")

RELEASED = Path(__file__).with_name("released")
UNKNOWN_FIELD = b"\xc2\x3e\x03new"


def message(graph):
    return canonical(tg.dumps(graph, "pb"))


@pytest.mark.parametrize("make", [graphs.mlp, graphs.training, graphs.loop, graphs.calls, tg.Graph])
def test_through_yed(make):
    graph = make()
    assert message(Editor(graph).load()) == message(graph)


def shown(data):
    nodes = etree.fromstring(data).iter("{*}node")
    return sum("folder" not in node.xpath("ancestor::*/@yfiles.foldertype") for node in nodes)


def small_scopes():
    rows = [(f"s{i}/{op}", "Neg", f"s{max(i - 1, 0)}/b") for i in range(55) for op in "ab"]
    return graphs.from_nodes(*rows)


@pytest.mark.parametrize(
    "make", [graphs.training, graphs.chain, graphs.wide, graphs.many_functions, small_scopes]
)
def test_a_large_graph_opens_as_an_overview_and_loads_whole(make):
    editor = Editor(graph := make())
    assert shown(etree.tostring(editor.root)) <= 150
    for kind in "folder", "group":
        assert message(tg.loads(editor.saved(kind))) == message(graph)


def test_an_edit_inside_a_folder_counts():
    editor = Editor(graphs.chain())
    editor.move(editor.edge("c7", "n8"), source="c300")
    assert list(editor.load()["n8"].node_def.input) == ["n7", "c300"]


def test_every_group_can_be_open(tmp_path):
    tg.save(graph := graphs.training(), tmp_path / "a.graphml", open_groups=True)
    assert b'"folder"' not in (tmp_path / "a.graphml").read_bytes()
    assert message(tg.load(tmp_path / "a.graphml")) == message(graph)


WORDS = st.text(st.sampled_from("ab/:^0 <&\x00\r\n\\é\u200b\u2028\ufffe"), max_size=3)
SPELLINGS = WORDS | st.sampled_from(["a", "a:0", "a:1", "^a", "b:output:0", "b:output", "b:y:0"])
NODES = st.lists(
    st.fixed_dictionaries(
        {
            "name": WORDS | st.sampled_from("ab"),
            "op": WORDS | st.sampled_from(["Const", "Neg", "Merge", "_Arg", "_Retval", "f"]),
            "device": WORDS,
            "input": st.lists(SPELLINGS, max_size=4),
        }
    ),
    max_size=6,
)
ARGUMENTS = st.lists(st.fixed_dictionaries({"name": WORDS | st.just("a")}), max_size=2)
FUNCTIONS = st.fixed_dictionaries(
    {
        "signature": st.fixed_dictionaries(
            {"name": WORDS | st.just("f"), "input_arg": ARGUMENTS, "output_arg": ARGUMENTS}
        ),
        "node_def": NODES,
        "ret": st.dictionaries(WORDS | st.just("a"), SPELLINGS, max_size=2),
        "control_ret": st.dictionaries(WORDS, WORDS, max_size=1),
    }
)


@given(NODES, st.lists(FUNCTIONS, max_size=2))
def test_any_names_and_inputs(nodes, functions):
    graph = tg.loads(tg.GraphDef(node=nodes, library={"function": functions}))
    assert message(Editor(graph).load()) == message(graph)


def test_an_input_that_names_a_list_and_unknown_fields():
    graph_def = text_format.Parse(
        """library { function {
          signature { name: "f" input_arg { name: "a" } }
          node_def { name: "u" op: "Unpack" input: "a" attr { key: "num" value { i: 3 } } }
          node_def { name: "s" op: "AddN" input: ["^u", "u:output", "a"] } } }""",
        tg.GraphDef(),
    )
    function = graph_def.library.function[0]
    for part in graph_def, graph_def.library, function, function.node_def[1]:
        part.MergeFromString(UNKNOWN_FIELD)
    assert message(Editor(tg.loads(graph_def)).load()) == canonical(graph_def.SerializeToString())


def test_scopes_nested_beyond_reason():
    graph = graphs.from_nodes(*(("s/" * depth + "op", "NoOp") for depth in range(1, 600)))
    assert message(Editor(graph).load()) == message(graph)


def padded(data):
    return re.sub(rb"(<data [^>]*>)([^<]+)", rb"\1\n    \2\n  ", data)


REFORMATTERS = {
    "minidom": lambda data: minidom.parseString(data).toprettyxml(newl="\r\n").encode(),
    "prefixes": lambda data: ElementTree.tostring(ElementTree.fromstring(data)),
    "canonical": lambda data: etree.tostring(etree.fromstring(data), method="c14n"),
    "utf-16": lambda data: etree.tostring(etree.fromstring(data), encoding="utf-16"),
    "latin-1": lambda data: etree.tostring(etree.fromstring(data), encoding="iso-8859-1"),
    "one line": lambda data: re.sub(rb"\s+", b" ", data),
    "padded": padded,
    "comments": lambda data: data.replace(b'"number"', b'"num<!-- x -->ber"'),
    "doctype": lambda data: data.replace(b"<graphml", b'<!DOCTYPE graphml SYSTEM "g.dtd"><graphml'),
    "blank first line": lambda data: b"\n" + data,
    "gzip": gzip.compress,
}


@pytest.mark.parametrize("reformat", REFORMATTERS.values(), ids=REFORMATTERS)
def test_reformatted(reformat):
    graph = graphs.from_nodes(
        (" é  漢 ", "Const"), ("s/a", "Neg", " é  漢 "), ("s/b", "Neg", "s/a")
    )
    graph.set_attr("s/a", "note", b"two  spaces")
    assert message(tg.loads(reformat(tg.dumps(graph, "graphml")))) == message(graph)


def test_weights_go_beside_the_file(tmp_path):
    with tg.Graph().as_default() as graph:
        tg.constant(np.arange(50_000, dtype=np.float32))
    with pytest.warns(tg.errors.Notice, match="weights"):
        tg.save(graph, tmp_path / "a.graphml")
    assert (tmp_path / "a.graphml").stat().st_size < 10_000
    assert message(tg.load(tmp_path / "a.graphml")) == message(graph)


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.graphml")), ids=lambda path: path.name)
def test_released_files(path):
    assert message(tg.load(path)) == message(tg.load(path.with_suffix(".pbtxt")))
