import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.errors import GraphError, UnknownNameError
from tensorgraph.transforms import extract, inline_functions
from tests.reference import tf
from tests.transforms.helpers import built, placeholder, run, session, sketch, types


def test_an_iterator_is_cut_off_and_its_tensors_keep_their_names():
    def make():
        data = tf.data.Dataset.from_tensors((np.ones((2, 3), "f"), np.ones(2, "i")))
        images, labels = tf.data.make_one_shot_iterator(data.map(lambda *a: a)).get_next("next")
        return tf.reduce_sum(images, 1) + tf.cast(labels, tf.float32)

    result = extract(built(make), "y", ["next:0", "next:1"])
    assert not result.functions and "OneShotIterator" not in types(result)
    assert (result["next_1"].output().dtype, result["next_0"].output().shape) == (tg.int32, (2, 3))
    with session(result) as opened:
        for names in (["next:0", "next:1"], ["next_0:0", "next_1:0"]):
            assert opened.run("y:0", dict(zip(names, [np.ones((2, 3)), [1, 2]]))).tolist() == [4, 5]


def test_an_op_stays_for_its_outputs_that_are_not_cut():
    graph = built(lambda: tf.subtract(*tf.split(placeholder(2), 2, name="halves")))
    assert run(extract(graph, "y", "halves:1"), x=[5, 9], halves_1=[1]) == [4]


def test_a_new_shape_leaves_nothing_stale():
    def make():
        hidden = tf.tanh(placeholder(1, 3), name="hidden")
        with tf.colocate_with(hidden.op.inputs[0]):
            return tf.function(lambda t: -t, autograph=False)(hidden)

    result = extract(built(make), "y", {"hidden": [4, 3]})
    assert not tg.check(result) and "x" not in result
    assert run(result, hidden=np.ones((4, 3))).shape == (4, 3)


def test_the_dtype_of_an_unknown_op_comes_from_its_consumer():
    graph = sketch("x Placeholder", "odd Mystery x", "y Neg odd")
    assert run(extract(graph, "y", "odd"), odd=2) == -2
    with pytest.raises(GraphError, match="register_ops"):
        extract(sketch("odd Mystery"), "odd", "odd")


def test_bad_requests_are_explained():
    graph = built(lambda: tf.while_loop(lambda i: i < 3, lambda i: i + 1, [0]), v1=True)
    with pytest.raises(GraphError, match="inside a loop"):
        extract(graph, "y", "while/Identity")
    with pytest.raises(UnknownNameError, match="Did you mean 'while/Exit'"):
        extract(graph, "exit")
    with pytest.raises(GraphError, match="at least one output"):
        extract(graph, [])


def test_an_inlined_call_keeps_its_outputs_effects_and_device():
    def make():
        counter = tf.Variable(0, use_resource=True, name="counter")

        @tf.function(autograph=False)
        def count(x):
            counter.assign_add(1)
            return x + 1, x

        x = placeholder()
        with tf.control_dependencies([counter.assign(10)]), tf.device("/cpu:0"):
            count(x)

    result = inline_functions(built(make))
    assert not result.functions
    assert result["StatefulPartitionedCall/add"].device == "/device:CPU:0"
    with session(result) as opened:
        names = ["StatefulPartitionedCall:0", "StatefulPartitionedCall:1"]
        assert opened.run(names, {"x:0": 2}) == [3, 2]
        assert opened.run("counter/Read/ReadVariableOp:0") == 11


def test_a_call_in_a_dead_branch_stays_dead():
    def make():
        constant = tf.function(lambda unused: tf.constant(7.0), autograph=False)
        dead, live = tf.raw_ops.Switch(data=placeholder(), pred=placeholder(name="p", dtype="bool"))
        return tf.raw_ops.Merge(inputs=[constant(dead), tf.sqrt(tf.square(live))])[0]

    result = inline_functions(built(make))
    assert [run(result, x=2, p=p) for p in (False, True)] == [7, 2]


def _library(*functions, call):
    text = "".join(
        f"""function {{ signature {{ name: "{name}" attr {{ name: "T" type: "type" }}
          input_arg {{ name: "a" type_attr: "T" }} output_arg {{ name: "b" type_attr: "T" }} }}
          node_def {{ name: "n" op: "{op}" input: "a"
            attr {{ key: "T" value {{ placeholder: "T" }} }} }}
          ret {{ key: "b" value: "n:{port}:0" }} }}"""
        for name, op, port in functions
    )
    graph = tg.loads(f"library {{ {text} }}".encode(), "pbtxt")
    graph.add("Placeholder", attrs={"dtype": tg.int32}, name="x")
    graph.add(call, ["x"], {"T": tg.int32}, name="y")
    return graph


def test_a_generic_function_takes_the_attrs_of_its_call():
    result = inline_functions(_library(("F", "G", "b"), ("G", "Neg", "y"), call="F"))
    assert not result.functions and run(result, x=3) == -3


@pytest.mark.parametrize(("op", "cause"), [("F", "recursion"), ("Mystery", "register_ops")])
def test_what_cannot_be_inlined_is_reported(op, cause):
    lines = []
    result = inline_functions(_library(("F", op, "b"), call="F"), report=lines.append)
    assert result["y"].type == "F" and cause in lines[0]
