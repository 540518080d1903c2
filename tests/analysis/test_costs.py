import math

import pytest

import tensorgraph as tg
from tensorgraph.analysis.costs import costs_by_scope, op_flops
from tests.reference import tf


def cost_of(op_type, shape, input_count=1):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, shape)
    return costs_by_scope(graph, [graph.add(op_type, [x] * input_count).output()])[""]


@pytest.fixture
def costly_op(custom_op):
    tg.shape_rule(custom_op)(lambda node: (5,))
    tg.op_traits(custom_op, flops=lambda sizes: sizes.inputs[0][1] * math.prod(sizes.outputs[0]))
    return custom_op


def test_the_flops_of_a_custom_op_count(costly_op):
    assert cost_of(costly_op, [2, 3]).flops == 15
    assert cost_of(costly_op, [2, "n"]).flops == 5


def test_a_rule_sees_no_malformed_node_and_no_unknown_rank(costly_op):
    assert cost_of(costly_op, [2, 3], input_count=0).flops == 0
    assert cost_of(costly_op, None).flops == 0


def test_a_bug_in_a_rule_is_raised(costly_op):
    with pytest.raises(IndexError):
        cost_of(costly_op, [2])


def test_an_op_that_aliases_its_input_takes_no_memory(costly_op):
    assert cost_of(costly_op, [2, 3]).activation_bytes == 4 * (6 + 5)
    tg.op_traits(costly_op, aliases_input=True)
    assert cost_of(costly_op, [2, 3]).activation_bytes == 4 * 6


def loaded(build):
    with tf.Graph().as_default() as reference:
        result = tf.function(build, autograph=False)(tf.placeholder(tf.float32, [None, 4]))
    return tg.loads(reference.as_graph_def().SerializeToString())[result.op.name]


def total(op, depth=0):
    return costs_by_scope(op.graph, op.outputs[:1], depth)[""]


def test_each_call_counts_with_its_own_shapes_and_a_constant_once():
    signature = [tf.TensorSpec([None, 4])]
    layer = tf.function(lambda x: x @ tf.constant([[1.0] * 4] * 4), signature, autograph=False)
    call = loaded(lambda x: layer(tf.tile(layer(x), [3, 1])))
    assert total(call).flops == op_flops(call) == 32 + 3 * 32
    assert total(call).parameters == 16


def test_a_result_that_is_not_used_costs_nothing():
    both = tf.function(lambda x: (tf.tanh(x), tf.nn.softmax(x)), autograph=False)
    assert total(loaded(lambda x: both(x)[0])).flops == 4


@pytest.mark.parametrize(
    ("start", "goes_on", "step", "trips"),
    [
        (0, lambda i, x: i < 5, 1, 5),
        (1, lambda i, x: i <= 7, 3, 3),
        (4, lambda i, x: i > 0, -1, 4),
        (9, lambda i, x: i < 5, 1, 0),
        (0, lambda i, x: tf.logical_and(i < 9, i < tf.shape(x)[1]), 1, 4),
        (0, lambda i, x: i < tf.shape(x)[0], 1, 1),
        (0, lambda i, x: i < 5, -1, 1),
    ],
)
def test_an_ops_flops_have_the_trip_count_where_it_is_known(start, goes_on, step, trips):
    call = loaded(lambda x: tf.while_loop(goes_on, lambda i, x: (i + step, -x), [start, x])[1])
    assert (op_flops(call), total(call).flops) == (4 * trips, 4)


def nested_calls(depth, innermost="Tanh"):
    message = tf.GraphDef()

    def call(nodes, name, function, source):
        nodes.add(name=name, op=function, input=[source])

    for level in range(depth + 1):
        arguments = {"input_arg": [{"name": "a", "type": 1}]}
        arguments["output_arg"] = [{"name": "y", "type": 1}]
        function = message.library.function.add(signature={"name": f"f{level}", **arguments})
        if level:
            call(function.node_def, "p", f"f{level - 1}", "a")
        call(function.node_def, "q", f"f{level - 1}" if level else innermost, "p:y:0")
        if not level:
            function.node_def[0].input[0] = "a"
        function.ret["y"] = "q:y:0"
    graph = tg.loads(message.SerializeToString(), "pb")
    with graph.as_default():
        return graph.add(f"f{depth}", [tg.placeholder(tg.float32, [None, 3])])


def test_nested_calls_are_counted_without_inlining():
    call = nested_calls(40)
    assert op_flops(call) == total(call).flops == 3 * 2**40
    by_scope = costs_by_scope(call.graph, call.outputs, 2)
    assert (by_scope["p/q"].flops, by_scope["q/q"].flops) == (3 * 2**38,) * 2
    deep = costs_by_scope(call.graph, call.outputs, 40)
    assert sum(cost.flops for cost in deep.values()) == 3 * 2**40


def test_a_recursive_call_ends():
    assert op_flops(nested_calls(3, innermost="f3")) == 0


@pytest.mark.parametrize("shape", [None, [None, None]])
def test_the_weights_tell_the_inner_dimension_that_an_input_does_not(shape):
    with tg.Graph().as_default():
        y = tg.raw_ops.MatMul(a=tg.placeholder(tg.float32, shape), b=tg.ones([784, 10]))
    assert op_flops(y.op) == 2 * 784 * 10
