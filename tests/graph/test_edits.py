import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensorgraph as tg
from tensorgraph.proto import wire
from tests.reference import imported, tf
from tests.transforms.helpers import built, run, sketch

UNKNOWN_FIELD = b"\xc2\x3e\x03new"


@pytest.fixture
def graph():
    with tg.Graph().as_default() as built:
        x = tg.placeholder(tg.float32, ["batch", 3], name="x")
        tg.placeholder(tg.float32, [7], name="other")
        with tg.colocate_with(x):
            y = tg.identity(x, name="y")
        with tg.control_dependencies([x]):
            tg.identity(y, name="z")
    return tg.loads(tg.dumps(built, "pb"))


def test_rename_carries_inputs_and_colocation(graph):
    graph.rename("x", "input")
    nodes = {node.name: node for node in graph.as_graph_def().node}
    assert (nodes["y"].input, nodes["z"].input) == (["input"], ["y", "^input"])
    assert nodes["y"].attr["_class"].list.s == [b"loc:@input"]
    with pytest.raises(tg.Error, match="another operation has"):
        graph.rename("y", "z")
    with pytest.raises(tg.Error, match="not a valid name"):
        graph.rename("y", "a b")


def test_removal_refuses_while_users_remain(graph):
    with pytest.raises(tg.Error, match="used by 'y', 'z'"):
        graph.remove("x")
    graph.rewire("x:0", "other:0")
    graph.rewire_control("x", [])
    graph.remove("x")
    assert "_class" not in graph["y"].attrs
    assert [op.name for op in imported(tg.dumps(graph, "pb")).get_operations()] == [
        "other",
        "y",
        "z",
    ]


def test_shapes_follow_edits(graph):
    z = graph.get_tensor_by_name("z:0")
    assert z.shape == ["batch", 3]
    graph.set_attr("x", "shape", [5, "n"])
    assert z.shape == [5, "n"]
    graph["y"].outputs[0].set_shape([None, 2])
    assert z.shape == [5, 2]
    graph.set_input("z", 0, "other")
    assert z.shape == [7]


def test_a_copy_is_independent(graph):
    graph.add_to_collection("outputs", graph["z"].outputs[0])
    before, copied = tg.dumps(graph, "pb"), graph.copy()
    copied.rename("z", "out")
    copied.set_device("x", "/cpu:0")
    assert tg.dumps(graph, "pb") == before
    assert copied.get_collection("outputs") == copied["out"].outputs
    copied.remove("out")
    assert copied.get_collection("outputs") == []


def test_iteration_is_over_a_snapshot(graph):
    for op in graph:
        graph.add("NoOp", control_inputs=[op])
    assert len(graph) == 8


def test_untouched_nodes_keep_their_bytes_and_edited_ones_their_unknown_fields():
    odd = tf.NodeDef(attr={"b": tf.AttrValue(i=1)}).SerializeToString()
    odd += tf.NodeDef(name="odd", op="X", input=["^edited", "edited:0"]).SerializeToString()
    edited = tf.NodeDef(name="edited", op="X").SerializeToString() + UNKNOWN_FIELD
    data = UNKNOWN_FIELD + wire.delimited(1, odd) + wire.delimited(1, edited)
    graph = tg.loads(data, "pb")
    assert graph["odd"].inputs[0].op is graph["edited"]
    assert tg.dumps(graph, "pb") == data
    graph.set_attr("edited", "a", 1)
    saved = tg.dumps(graph, "pb")
    assert odd in saved
    assert saved.count(UNKNOWN_FIELD) == 2


def test_a_faulty_graph_loads_and_can_be_mended():
    message = tf.GraphDef()
    message.node.add(name="twice", op="Neg", input=["gone"])
    message.node.add(name="twice", op="Neg", input=["twice"])
    message.node.add(name="loop", op="Neg", input=["loop"])
    graph = tg.loads(message.SerializeToString(), "pb")
    first, second, loop = graph
    assert first.inputs[0].op.is_missing
    assert loop.outputs[0].shape.rank is None
    graph.rename(first, "once")
    assert graph["twice"] is second
    graph.add("Placeholder", attrs={"dtype": "int32", "shape": [2]}, name="gone")
    assert (second.outputs[0].dtype, second.outputs[0].shape) == (tg.int32, [2])


def test_unknown_names_suggest_the_nearest(graph):
    with pytest.raises(KeyError, match="Did you mean 'other'"):
        graph["othre"]
    with pytest.raises(tg.Error, match="has 1 outputs"):
        graph.get_tensor_by_name("x:1")


def test_a_deep_graph_needs_no_recursion():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, ["n"])
        for _ in range(5000):
            x = tg.identity(x)
    assert tg.loads(tg.dumps(graph, "pb")).get_tensor_by_name(x.name).shape == ["n"]


def test_a_function_body_is_edited_like_any_graph():
    @tf.function(autograph=False)
    def second(x):
        return tf.identity(tf.unstack(x, name="parts")[1], name="picked")

    with tf.Graph().as_default() as reference:
        result = second(tf.constant([[1.0], [2.0]]))
    graph = tg.loads(reference.as_graph_def().SerializeToString())
    assert graph.get_tensor_by_name(result.name).shape == [1]
    ((_, function),) = graph.functions.items()
    function.graph.rename("parts", "renamed")
    function.graph.set_input("picked", 0, function.inputs[0])
    assert graph.get_tensor_by_name(result.name).shape == [2, 1]
    function.graph.set_input("picked", 0, "renamed:0")
    with tf.Session(graph=imported(tg.dumps(graph, "pb"))) as session:
        assert session.run(result.name) == [1.0]


@given(st.lists(st.tuples(st.sampled_from("ARWSD"), st.integers(0, 99), st.integers(0, 99))))
def test_after_any_edits_the_graph_agrees_with_its_file(edits):
    graph = tg.Graph()
    graph.add("Placeholder", attrs={"dtype": "float32", "shape": [1]}, name="start")
    for step, (edit, first, second) in enumerate(edits):
        ops = graph.get_operations()
        earlier, later = sorted([first % len(ops), second % len(ops)])
        if edit == "A":
            graph.add("Pack", ops[later].outputs, {"N": 1, "T": "float32"})
        elif edit == "R":
            graph.rename(ops[later], f"renamed_{step}")
        elif edit == "W" and earlier < later:
            graph.rewire(ops[later].output(), ops[earlier].output())
        elif edit == "S":
            graph.set_attr(ops[0], "shape", [first])
        elif edit == "D" and later and not ops[later].users():
            graph.remove(ops[later])
        _ = graph.get_operations()[-1].output().shape

    def described(g):
        return [(op.name, op.output().shape, sorted(u.name for u in op.users())) for op in g]

    assert described(graph) == described(tg.loads(tg.dumps(graph, "pb")))


@pytest.mark.parametrize(
    "edit",
    [
        lambda graph: graph.add("NoOp", name=5),
        lambda graph: graph.add("NoOp", name="\ud800"),
        lambda graph: graph.add(None, name="n"),
        lambda graph: graph.add("NoOp", attrs=["T"]),
        lambda graph: graph.update("x", type=3),
        lambda graph: graph.set_device("x", 0),
        lambda graph: graph.set_attr("x", 5, True),
        lambda graph: graph.set_input("y", "0", "other"),
        lambda graph: graph.remove(None),
    ],
)
def test_what_could_not_be_saved_is_refused_at_once(graph, edit):
    before = tg.dumps(graph, "pb")
    with pytest.raises(tg.Error):
        edit(graph)
    assert tg.dumps(graph, "pb") == before


def test_one_item_may_stand_for_a_list(graph):
    op = graph.add("Neg", "other", control_inputs=graph["z"])
    graph.rewire_control("z", "x")
    graph.rewire("other", "y", keep=op)
    assert op.node_def.input == ["other", "^x"]


def test_rewiring_onto_what_is_computed_from_the_old_tensor_inserts_that():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [2], name="x")
        y = tg.nn.relu(x, name="y")
        with tg.control_dependencies([tg.negative(x)]):
            graph.rewire(x, (x - 0.5) * 2 + x * 0)
    with tf.Session(graph=imported(tg.dumps(graph, "pb"))) as session:
        assert session.run(y.name, {"x:0": [0, 1]}).tolist() == [0, 1]


def test_rewiring_inside_a_loop_looks_only_at_one_iteration():
    graph = built(lambda: tf.while_loop(lambda v: v < 9, lambda v: tf.abs(v) + 1, [1.0]), v1=True)
    old = graph["while/Abs"].output()
    graph.rewire(old, graph.add("AddV2", [old, "while/Identity"], {"T": tg.float32}).output())
    assert run(graph) == 15


def test_rewiring_a_control_edge_makes_no_cycle():
    graph = sketch("a NoOp", "b NoOp ^a", "c NoOp ^b", "d NoOp ^a")
    graph.rewire_control("a", ["c"])
    assert [[other.name for other in op.control_inputs] for op in graph] == [
        [],
        ["a"],
        ["b"],
        ["c"],
    ]
