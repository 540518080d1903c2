import json

import pytest
from lxml import etree

import tensorgraph as tg
from tests.drawing import graphs
from tests.formats.graphml.editor import Editor, G

pytestmark = pytest.mark.filterwarnings("error::tensorgraph.errors.Notice")

SQUARE = """
nodes: []
functions:
- name: square
  inputs: [{name: a, type: float32}]
  outputs: [{name: result, type: float32}]
  returns: {result: product}
  nodes:
  - {name: product, op: Mul, inputs: [a, a]}
"""


@pytest.fixture
def editor():
    graph = graphs.from_nodes(
        ("a", "Placeholder"),
        ("b", "Placeholder"),
        ("two", "Unique", "a"),
        ("s/sub", "Sub", "a:0", "two:1", "^b"),
        ("s/neg", "Neg", "s/sub"),
        ("end", "NoOp", "^s/neg"),
    )
    graph.set_attr("s/neg", "_class", [b"loc:@a"])
    return Editor(graph)


def inputs(graph, name):
    return list(graph[name].node_def.input)


def test_a_deleted_node(editor):
    editor.delete(editor.node("b"))
    editor.delete(editor.node("end"))
    graph = editor.load()
    assert [op.name for op in graph] == ["a", "two", "s/sub", "s/neg"]
    assert inputs(graph, "s/sub") == ["a:0", "two:1"]


def test_a_deleted_node_that_was_needed(editor):
    editor.delete(editor.node("s/sub"))
    with pytest.warns(tg.errors.Notice, match="deleted node.*'s/neg'"):
        assert editor.load()["s/neg"].inputs[0].op.is_missing


def test_a_deleted_last_edge(editor):
    editor.delete(editor.edge("two", "s/sub"))
    with pytest.warns(tg.errors.Notice, match="lost an input.*'s/sub'"):
        assert inputs(editor.load(), "s/sub") == ["a:0", "^b"]


def test_edges_moved_to_other_sources(editor):
    editor.move(editor.edge("b", "s/sub"), source="a")
    editor.move(editor.edge("two", "s/sub"), source="b")
    assert inputs(editor.load(), "s/sub") == ["a:0", "b", "^a"]


def test_an_edge_moved_to_another_target(editor):
    editor.delete(editor.edge("s/sub", "s/neg"))
    editor.move(editor.edge("two", "s/sub"), target="s/neg")
    editor.connect("b", "s/sub")
    graph = editor.load()
    assert (inputs(graph, "s/neg"), inputs(graph, "s/sub")) == (["two:1"], ["a:0", "b", "^b"])


def test_edge_properties(editor):
    editor.set(editor.edge("a", "s/sub"), input="1")
    editor.set(editor.edge("two", "s/sub"), input="0", output="0")
    editor.connect("b", "s/sub", input="2")
    editor.connect("two", "end", input="control")
    graph = editor.load()
    assert inputs(graph, "s/sub") == ["two", "a:0", "b", "^b"]
    assert inputs(graph, "end") == ["^s/neg", "^two"]


def test_node_properties(editor):
    editor.set(editor.node("a"), name="in/put", device="/gpu:0", attrs='{"dtype": "int32"}')
    editor.set(editor.node("s/sub"), op="Mul", formula="is ignored")
    graph = editor.load()
    assert (graph["in/put"].device, graph["in/put"].output().dtype) == ("/gpu:0", tg.int32)
    assert (graph["s/sub"].type, inputs(graph, "s/sub")[0]) == ("Mul", "in/put:0")
    assert graph["s/neg"].attrs.colocations == ["in/put"]


def test_new_and_copied_nodes(editor):
    editor.add(name="relu", op="Relu")
    editor.connect("s/neg", "relu", input="0")
    editor.set(editor.paste("a"), name="c")
    editor.move(editor.edge("a", "two"), source="c")
    graph = editor.load()
    assert (inputs(graph, "relu"), inputs(graph, "two")) == (["s/neg"], ["c"])
    assert graph["s/neg"].attrs.colocations == ["a"]


def test_notes_and_labels_are_noticed(editor):
    editor.add()
    with pytest.warns(tg.errors.Notice, match="left out"):
        assert len(editor.load()) == 6
    next(editor.node("a").iter("{*}NodeLabel")).text = "Other"
    with pytest.warns(tg.errors.Notice) as caught:
        editor.load()
    assert "edited label" in str(caught[-1].message)


def test_edits_in_a_function():
    editor = Editor(graphs.calls())
    editor.move(editor.edge("Identity", "identity"), source="gap")
    editor.set(editor.move(editor.edge("b", "neg"), source="split"), output="1")
    editor.set(editor.node("gap"), name="difference")
    (function,) = editor.load().as_graph_def().library.function
    assert dict(function.ret) == {"identity": "difference:z:0"}
    assert {node.name: node.input for node in function.node_def}["neg"] == ["split:output:1"]


def test_a_deleted_function():
    graph = graphs.calls()
    editor = Editor(graph)
    editor.delete(editor.node(*graph.functions, key="scope"))
    assert not editor.load().functions


def redraw_both(editor):
    for source in "a", "two":
        editor.delete(editor.edge(source, "s/sub"))
    editor.connect("b", "s/sub")


def redraw_from_two_outputs(editor):
    editor.delete(editor.edge("s/sub", "s/neg"))
    editor.connect("two", "s/neg")


def set_record(editor, **fields):
    node = editor.node("s/neg")
    record = json.loads(editor.get(node, "tensorgraph.node")) | fields
    editor.set(node, **{"tensorgraph.node": json.dumps(record)})


AMBIGUOUS = {
    "two nodes 'a': one was pasted": lambda e: e.paste("a"),
    "from 'b' to 's/neg' is new there.*no free input": lambda e: e.connect("b", "s/neg"),
    "any of 2 free inputs": redraw_both,
    "which of the 2 outputs": redraw_from_two_outputs,
    "feeds input 0, and so does": lambda e: e.connect("b", "s/neg", input="0"),
    "has the input 'first'": lambda e: e.connect("b", "s/neg", input="first"),
    "Input 0 of 's/sub' has no edge": lambda e: e.delete(e.edge("a", "s/sub")),
    "Input 1 of 's/neg' has no edge": lambda e: e.connect("b", "s/neg", input="5"),
    "op with no outputs": lambda e: e.move(e.edge("a", "two"), source="end"),
    "name 'b' is taken": lambda e: e.set(e.node("a"), name="b"),
    "no 'name' property": lambda e: e.set(e.node("a"), name=""),
    "'a' has no 'op' property": lambda e: e.set(e.node("a"), op=""),
    "to a group": lambda e: e.edge("a", "two").set("target", e.node("s", "scope").get("id")),
    "to a new node": lambda e: e.edge("a", "two").set("target", e.add().get("id")),
    "'attrs' of the node 'a' is not JSON": lambda e: e.set(e.node("a"), attrs="{T: 1}"),
    "'T' is there twice": lambda e: e.set(e.node("a"), attrs='{"T": 1, "T": 2}'),
    "properties of 'a'.*'T'": lambda e: e.set(e.node("a"), attrs='{"T": {"type": "flot"}}'),
    "is damaged": lambda e: set_record(e, inputs=[1]),
}


@pytest.mark.parametrize("message", AMBIGUOUS)
def test_an_ambiguous_edit_names_its_cause(editor, message):
    AMBIGUOUS[message](editor)
    with pytest.raises(tg.errors.FormatError, match=rf"Line \d+: .*{message}"):
        editor.load()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda e: e.delete(e.node("identity")), "part of its signature"),
        (lambda e: e.set(e.node("b"), name="c"), "cannot be renamed"),
        (lambda e: e.move(e.edge("b", "neg"), source="x"), "crosses the border of a function"),
    ],
)
def test_a_signature_cannot_be_edited(edit, message):
    edit(editor := Editor(graphs.calls()))
    with pytest.raises(tg.errors.FormatError, match=message):
        editor.load()


@pytest.fixture
def typed():
    with tg.Graph().as_default() as graph:
        tg.identity(tg.placeholder(tg.float32, [2], name="a"), name="b")
    return Editor(graph)


def test_drawn_nodes_take_drawn_edges_and_are_completed(typed):
    typed.add(name="leaky", op="LeakyRelu", attrs='{"alpha": 1}')
    typed.add(name="two", op="Const", attrs='{"value": 2.0}')
    typed.add(name="scaled", op="Mul")
    for source, target in ("a", "leaky"), ("leaky", "scaled"), ("two", "scaled"):
        typed.connect(source, target)
    graph = typed.load()
    assert not tg.check(graph) and graph["scaled"].get_attr("T") == tg.float32


def test_drawn_edges_fill_the_free_inputs_in_the_files_order(typed):
    typed.add(name="stack", op="Pack")
    typed.add(name="neg", op="Neg")
    typed.connect("a", "neg")
    typed.connect("b", "stack")
    typed.connect("a", "stack")
    typed.connect("neg", "stack", input="1")
    with pytest.warns(tg.errors.Notice, match="file's order.*'stack'"):
        graph = tg.loads(etree.tostring(typed.root))
    assert inputs(graph, "stack") == ["b", "neg", "a"] and graph["stack"].get_attr("N") == 3


def test_a_chain_drawn_in_a_function():
    editor = Editor(tg.loads(SQUARE))
    for name in "first", "second", "third":
        editor.add(name=name, op="Neg")
    for source, target in ("second", "third"), ("first", "second"), ("product", "first"):
        editor.connect(source, target)
    editor.move(editor.edge("product", "result"), source="third")
    graph = editor.load()
    assert not tg.check(graph) and graph.functions["square"].outputs[0].op.name == "third"


def test_a_keys_default_stands_in_for_absent_data_only(typed):
    key = typed.root.find(f"{G}key[@attr.name='device']")
    etree.SubElement(key, f"{G}default").text = "/cpu:0"
    typed.node("a").remove(typed.node("a").find(f"{G}data[@key='{key.get('id')}']"))
    assert [op.device for op in typed.load()] == ["/cpu:0", ""]
