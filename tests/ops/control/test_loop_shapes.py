"""Shapes through the branches and loops that TensorFlow writes, as functions and as dataflow."""

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.builder import build, build_all
from tests.ops.harness import assert_as_precise, assert_sound, session_for
from tests.reference import tf

FEEDS = {"x:0": np.ones((2, 5, 3))}


@pytest.fixture(params=["functions", "dataflow"])
def infer(request):
    """Gives the inferred shapes of `program(x)` for an x of (d2, d5, 3), checked in a run."""

    def shapes(program):
        with tf.Graph().as_default() as reference:
            theirs = program(tf.placeholder(tf.float32, [None, None, 3], "x"))
        graph_def = reference.as_graph_def()
        graph = tg.loads(graph_def.SerializeToString())
        graph.set_attr("x", "shape", ["d2", "d5", 3])
        ours = [graph.get_tensor_by_name(tensor.name) for tensor in theirs]
        with session_for(reference) as session:
            for mine, other, value in zip(ours, theirs, session.run(theirs, FEEDS)):
                assert_sound(mine, value)
                assert_as_precise(mine, other)
        return [str(tensor.shape) for tensor in ours]

    if request.param == "dataflow":
        tf.disable_control_flow_v2()
    yield shapes
    tf.enable_control_flow_v2()


class Cell:
    output_size = state_size = 4

    def get_initial_state(self, inputs, batch_size, dtype):
        return tf.zeros([batch_size, 4])

    def __call__(self, x, state):
        state = tf.tanh(tf.concat([x, state], 1) @ tf.ones([7, 4]))
        return state, state


def test_dynamic_rnn(infer):
    assert infer(lambda x: tf.nn.dynamic_rnn(Cell(), x, dtype=tf.float32)) == [
        "(d2, d5, 4)",
        "(d2, 4)",
    ]


def test_nested_maps(infer):
    def program(x):
        return [tf.map_fn(lambda rows: tf.map_fn(lambda row: row[:2], rows), x)]

    assert infer(program) == ["(d2, d5, 2)"]


def test_a_change_that_takes_several_iterations_to_spread(infer):
    def program(x):
        def step(i, a, b, c, kept):
            return i + 1, b, c, tf.concat([c, c], 0), kept

        loose = [tf.TensorShape([]), *[tf.TensorShape(None)] * 4]
        return tf.while_loop(lambda i, *_: i < 4, step, [0, x, x, x, x], loose)[1:]

    assert infer(program) == [*["(None, d5, 3)"] * 3, "(d2, d5, 3)"]


def test_a_counter_is_not_taken_for_its_first_value(infer):
    def program(x):
        def step(i, _, array):
            return i + 1, tf.zeros([i]), array.write(i, tf.zeros([i]))

        array = tf.TensorArray(tf.float32, 3, infer_shape=False)
        loose = [tf.TensorShape([]), tf.TensorShape([None]), tf.TensorShape(None)]
        _, last, array = tf.while_loop(lambda i, *_: i < 3, step, [0, tf.zeros([0]), array], loose)
        first, second = array.read(1), array.read(2)
        return [last, tf.zeros([tf.size(first) - tf.size(second) + 1])]

    assert infer(program) == ["(None,)", "(None,)"]


def test_branches_keep_what_they_share(infer):
    def program(x):
        flag = tf.reduce_sum(x) > 0
        pairs = [(flag, lambda: x[:, 0]), (~flag, lambda: x[0])]
        return [tf.cond(flag, lambda: x[..., :1], lambda: x), tf.case(pairs)]

    assert infer(program) == ["(d2, d5, None)", "(None, 3)"]


def test_stale_output_shapes_lose():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [1, 3], "x")
        y = tg.cond(True, lambda: -x, lambda: x)
    graph.set_attr("x", "shape", ["batch", 3])
    assert str(y.shape) == "(batch, 3)"


def test_an_edit_of_an_inner_function_reaches_the_outermost_caller():
    with tg.Graph().as_default() as graph:
        y = tg.function(lambda x: tg.function(tg.sin)(x))(tg.zeros([2, 3]))
    inner = next(function for name, function in graph.functions.items() if name.startswith("sin"))
    with inner.graph.as_default():
        inner.set_output(0, inner.inputs[0][:, :1])
    assert y.shape == [2, 1]


def test_for_and_symbolic_gradient():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, ["d2", 3])
        tg.function(lambda i, h: tg.concat([h, h], 1))(tg.constant(0), tg.placeholder(tg.float32))
        (name,) = graph.functions
        grown = build("For", 0, 2, 1, [x], body=name)
        (gradient,) = build_all("SymbolicGradient", [x, x], Tout=[tg.float32], f="Sin")
    assert [str(grown.shape), str(gradient.shape)] == ["(d2, None)", "(d2, 3)"]
    assert_sound(grown, session_for(graph).run(grown.name, {x.name: np.ones((2, 3))}))
