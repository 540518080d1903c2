import pickle

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.graph.inference.engine import infer_all
from tests.reference import imported, tf


def test_named_dimensions_flow_and_survive_every_format():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, ["batch", "height", 4, 8])
        pooled = tg.nn.max_pool(x, [1, 2, 2, 1], [1, 2, 2, 1], "SAME", name="pooled")
        tg.reshape(x, [-1, 32], name="rows")
    assert str(pooled.shape) == "(batch, (height + 1) // 2, 2, 8)"
    for format in ("pb", "pbtxt", "yaml", "graphml"):
        loaded = tg.loads(tg.dumps(graph, format))
        assert str(loaded.get_tensor_by_name("rows:0").shape) == "(batch*height, 32)"
        assert imported(tg.dumps(loaded, "pb")).get_tensor_by_name("rows:0").shape[1] == 32


@pytest.mark.parametrize(("producer", "expected"), [(0, None), (21, None), (22, ())])
def test_an_old_empty_placeholder_shape_means_unknown(producer, expected):
    message = tf.GraphDef(versions={"producer": producer})
    message.node.add(name="x", op="Placeholder").attr["shape"].shape.SetInParent()
    assert tg.loads(message.SerializeToString(), "pb")["x"].output().shape == expected


def test_stored_shapes_only_speak_for_ops_without_a_rule():
    graph = tg.Graph()
    stale = {"_output_shapes": [tg.TensorShape([9, 9])]}
    x = graph.add("Placeholder", attrs={"dtype": "float32", "shape": [None, 3], **stale})
    known, unknown = (graph.add(op, x.outputs, stale) for op in ("Relu", "Custom"))
    assert (known.output().shape, known.output().dtype) == ([None, 3], tg.float32)
    assert unknown.output().shape == [9, 9]


def test_a_conflict_in_a_loaded_graph_spares_the_rest():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [2, 3], name="x")
        product = tg.matmul(x, np.ones((3, 4), "float32"))
        reshaped = tg.reshape(product, [8])
    graph.set_attr("x", "shape", [2, 5])
    assert list(infer_all(graph)) == [product.op]
    assert (product.shape, product.dtype, reshaped.shape) == (None, tg.float32, [8])


def test_a_rank_that_doubles_with_each_op_stops_at_the_limit():
    graph = tg.Graph()
    x = graph.add("Placeholder", attrs={"dtype": "float32", "shape": [1]}).output()
    for _ in range(60):
        x = graph.add("Diag", [x], {"T": "float32"}).output()
    assert x.shape.rank is None


def test_a_users_own_op_takes_the_same_decorators():
    op_list = tg.proto.graph_pb2.OpList()
    tensors = [{"name": "x", "type": "DT_FLOAT"}]
    op_list.op.add(name="UsersTwice", input_arg=tensors, output_arg=tensors)
    tg.register_ops(op_list)
    try:
        tg.shape_rule("UsersTwice")(lambda node: (node.inputs[0].dim(0) * 2,))
        with tg.Graph().as_default():
            assert str(tg.raw_ops.UsersTwice(tg.placeholder("float32", ["n"])).shape) == "(2*n,)"
    finally:
        del tg.registry.rules.SHAPE_RULES["UsersTwice"]


def two_calls():
    with tg.Graph().as_default() as built:
        x = tg.placeholder(tg.float32, [None, 3], name="x")
        inner = tg.function(tg.identity, name="inner")
        tg.identity(tg.function(lambda a: inner(a), name="outer")(x), name="nested")
        tg.identity(tg.function(lambda a: -a, name="other")(x), name="apart")
    graph = tg.loads(tg.dumps(built, "pb"))
    (body,) = [f.graph for name, f in graph.functions.items() if name.startswith("inner")]
    return graph, body


def test_an_edit_in_a_function_clears_the_facts_of_its_callers_alone():
    graph, body = two_calls()
    assert graph["nested"].output().shape == [None, 3]
    untouched = graph["apart"].output().fact
    body.update(body.function.outputs[0].op, type="Size", attrs={"T": tg.float32})
    assert graph["nested"].output().shape == []
    assert graph["apart"].output().fact is untouched


def test_a_shape_set_in_a_function_reaches_its_callers():
    graph, body = two_calls()
    assert graph["nested"].output().shape == [None, 3]
    body.function.outputs[0].set_shape([5, 3])
    assert graph["nested"].output().shape == [5, 3]


def test_a_function_is_pickled_with_its_graph():
    _, body = two_calls()
    copied = pickle.loads(pickle.dumps(body.function))
    assert copied.as_function_def() == body.function.as_function_def()
    assert copied.graph is not body
