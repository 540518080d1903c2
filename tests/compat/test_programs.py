"""Patterns of whole TF1 programs: adversarial training, towers, exports and feeds."""

import pytest

import tensorgraph as tg
import tensorgraph.compat.v1 as v1
from tests.compat.idioms import check_idiom, evaluate, idioms


def under(block, make):
    with block:
        return make()


def on_servers(op):
    return "/job:ps" if op.type == "VariableV2" else op.device or "/job:worker"


@idioms(
    *(
        f"""g = tf.get_variable('g', initializer=W(2, 2)); d = {variable};
        loss = tf.reduce_sum(tf.tanh({product})); sgd = tf.train.GradientDescentOptimizer(0.5);
        first = under(tf.control_dependencies([loss]), lambda: sgd.minimize(-loss, var_list=[d]));
        second = under(tf.control_dependencies([first]), lambda: sgd.minimize(loss, var_list=[g]));
        run([second, loss], times=3)"""
        for variable, product in [
            ("tf.get_variable('d', initializer=W(2, 2))", "g @ d"),
            (
                "tf.get_variable('d', initializer=W(4))",
                "g * tf.squeeze(tf.reshape(d, [1, 2, 2, 1]), [3])",
            ),
            ("tf.get_variable('d', initializer=W(2, 2))", "g @ (d * 2)"),
            ("tf.Variable(W(2, 2), use_resource=True)", "g @ d"),
            ("tf.get_variable('d', initializer=W(2, 2), use_resource=True)", "g @ d"),
            (
                "under(tf.variable_scope('s', use_resource=True), "
                "lambda: tf.get_variable('d', initializer=W(2, 2)))",
                "g @ d",
            ),
        ]
    )
)
def test_gradients_that_wait_for_an_update(source, tmp_path):
    check_idiom(source, tmp_path, under=under)


@pytest.mark.parametrize(
    ("switch", "expected"),
    [
        (v1.disable_resource_variables, 5),
        (v1.enable_resource_variables, 2),
        (v1.enable_v2_behavior, 2),
    ],
)
def test_only_tf1_behavior_makes_gradients_read_again(switch, expected):
    switch()
    with tg.Graph().as_default(), tg.Session() as session:
        x, w = tg.constant(1.0), tg.Variable(2.0)
        y = x * w
        update = under(tg.control_dependencies([y]), lambda: w.assign(5.0))
        gradient = under(tg.control_dependencies([update]), lambda: tg.gradients(y, x))
        session.run(w.initializer)
        assert session.run(gradient) == [expected]


@idioms(
    *(
        f"""v = tf.Variable(1.0); made = [];
        make = lambda: made.append({value}) or v * 1;
        under(tf.device('/task:1'), lambda: under(tf.device(place), lambda: {call}));
        made[0].device"""
        for value, call in [
            ("tf.get_variable('w', [2])", "make()"),
            ("tf.Variable(1.0, use_resource=True)", "make()"),
            ("v + 1", "make()"),
            ("v + 1", "under(tf.device('/gpu:0'), make)"),
            ("v + 1", "under(tf.device(None), make)"),
            ("v + 1", "under(tf.colocate_with(v), make)"),
            ("v + 1", "tf.cond(v > 0, make, make)"),
        ]
    ),
    "run(tf.linalg.LinearOperatorLowerTriangular(W(2, 3, 3)).to_dense())",
    """n = tf.Variable(3.0); s = tf.Session(); s.run(n.initializer); os.makedirs(folder);
        os.path.basename(tf.train.Saver().save(s, folder + '/m', n))""",
    """x = tf.placeholder(tf.int32);
        [run(x + 1, {x: value}) for value in ([1.0, 2.0], 3.0, [[1, -2.0]], [W(2) * 0])]""",
    """tf.add_to_collection('inputs', '{"x": "x:0"}'); tf.Variable(1.0);
        meta = tf.train.export_meta_graph(); graph = tf.Graph();
        under(graph.as_default(), lambda: tf.train.import_meta_graph(meta));
        graph.get_collection('inputs'), [v.name for v in graph.get_collection('variables')]""",
)
def test_idioms(source, tmp_path):
    check_idiom(source, tmp_path, under=under, place=on_servers)


@pytest.mark.parametrize("value", [[1.5], [float("nan")], [1.0, 2**53 + 1], 1e30, ["1"]])
def test_a_feed_that_would_change_is_refused(value, tmp_path):
    with pytest.raises(tg.errors.DTypeError, match="Cannot feed"):
        evaluate("x = tf.placeholder(tf.int64); run(x, {x: value})", v1, tmp_path, value=value)


def test_a_device_function_that_fails_leaves_no_operation():
    with tg.Graph().as_default() as graph:
        with (
            tg.device(lambda op: "gpu0"),
            pytest.raises(tg.errors.GraphError, match="not a device"),
        ):
            tg.no_op()
        assert not len(graph)
