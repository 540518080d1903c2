"""Variables mean what TF1's did."""

import numpy as np
import pytest

import tensorgraph as tg
from tests.compat.idioms import check_idiom, idioms

V = "v = tf.Variable([1.0, 2.0, 3.0], name='v'); "


@idioms(
    V + "run([tf.train.AdagradOptimizer(0.1).minimize(v * v), v, 'v:0', v.value()], times=20)",
    V
    + """n = tf.train.get_or_create_global_step(); loss = tf.reduce_sum(v * v);
        run({'a': tf.train.AdamOptimizer().minimize(loss, n), 'n': n, 'l': loss}, times=20)""",
    V + "w = tf.Variable(1.0); [g is None for g in tf.gradients(w - v.assign(v + w), [w, v])]",
    V + "tf.gradients(tf.scatter_add(v, [0], [1.0]) + v.assign_sub(v), v)",
    V + "run(tf.gradients(v * v, [v.value(), tf.convert_to_tensor(v), v]))",
    V + "r = v.read_value(); run(tf.gradients(r * v, r))",
    V + "x = tf.constant(2.0); tf.gradients(v * x, v, stop_gradients=[v * 1])[0] is None",
    V + "run([v * 2, v, tf.nn.embedding_lookup(v, [1]), v.value()], {v: [7, 8, 9]}, 2)",
    V + "run(tf.cond(v[0] > 5, lambda: v + 1, lambda: v), {'v:0': [7, 8, 9]})",
    V + "run(tf.while_loop(lambda x: x < 20, lambda x: x + v[0], [0.0]), {v: [7, 8, 9]})",
    V + "run(tf.gradients(v * v, v), {v: [7, 8, 9]})",
    V
    + """rate = tf.Variable(0.0, trainable=False);
        step = tf.train.GradientDescentOptimizer(rate).minimize(v * v);
        run([step, v, rate], {rate: 0.25}, 3)""",
    V + "t = tf.get_default_graph().get_tensor_by_name('v:0'); t.shape.as_list(), run(t * 2)",
    V + "run(tf.assign(tf.get_default_graph().get_tensor_by_name('v:0'), [4, 5, 6]))",
    V + "run(v[0].assign(5.0)), run(tf.assign(v[::-2], [8, 9]))",
    "v = tf.Variable([1, 2, 3], use_resource=True); "
    "run(tf.cond(v[0] > 0, lambda: v[1:].assign([0, 0]), lambda: v + 0))",
    V + "run(tf.assign_add(tf.assign(v, [0, 1, 0]), [1, 1, 1]), times=2)",
    V
    + """rows = tf.IndexedSlices(tf.ones([2]), tf.constant([2, 2]));
        run([tf.train.AdamOptimizer(0.1).apply_gradients([(rows, v)]), v], times=2)""",
    V + "run(v.scatter_sub(tf.IndexedSlices(tf.ones([1]), tf.constant([2]), tf.constant([3]))))",
    V
    + """[run(getattr(tf, f'scatter_{how}')(v, [0, 2], [2.0, 2.5]))
        for how in ('mul', 'div', 'min', 'max')]""",
    V
    + """[run(getattr(tf, f'scatter_nd_{how}')(v, [[0], [2]], [2.0, 2.5]))
        for how in ('update', 'add', 'sub')]""",
    V
    + """w = tf.Variable(1); s = tf.Session(); s.run(w.initializer);
        s.run([tf.report_uninitialized_variables(), tf.is_variable_initialized(w)])""",
    "run(tf.concat([tf.constant(1.0).shape, [2]], 0)), run(tf.zeros(tf.constant(1).shape))",
    "run(tf.convert_to_tensor(tf.TensorShape([])))",
    "tf.Variable(1, caching_device=None).name, tf.get_local_variable('l', [1]).name",
    """t = tf.make_template('t', lambda x, n: x * tf.get_variable('w', [n]), n=2); t(1.0); t(2.0);
        tf.make_template('t', lambda: tf.get_variable('w', [1]))();
        [v.name for v in tf.global_variables() + t.trainable_variables]""",
)
def test_variables_are_tf1s(source, tmp_path):
    check_idiom(source, tmp_path)


def with_getters(api):
    seen = []

    def in_half(getter, name, shape=None, dtype=None, trainable=True, **others):
        seen.append((name, dtype.name, trainable))
        return api.cast(getter(name, shape, api.float32, trainable=trainable, **others), dtype)

    def doubled(getter, *args, **kwargs):
        return 2 * getter(*args, **kwargs)

    with api.variable_scope("a", custom_getter=in_half, regularizer=api.nn.l2_loss) as scope:
        scope.set_initializer(api.ones_initializer())
        with api.variable_scope("b", custom_getter=doubled):
            first = api.get_variable("w", [2], api.float16)
            api.get_variable("plain", [2], regularizer=api.no_regularizer, trainable=False)
        scope.reuse_variables()
        again = api.get_variable("b/w")
    penalties = api.get_collection(api.GraphKeys.REGULARIZATION_LOSSES)
    return seen, [v.name for v in scope.trainable_variables()], [first, again, *penalties]


def test_custom_getters_nest_and_regularizers_apply(tmp_path):
    check_idiom("*facts, values = f(tf); str(facts), run(values)", tmp_path, f=with_getters)


def test_a_fed_variable_keeps_its_value_and_is_not_written():
    with tg.Graph().as_default(), tg.Session() as session:
        v = tg.Variable(1.0)
        session.run(v.initializer)
        assert [session.run(v + 1, {v: 5}), session.run(v + 1)] == [6, 2]
        with pytest.raises(tg.Error, match="writes it"):
            session.run(v.assign_add(1), {v: 5})


def test_a_handle_is_read_where_a_value_is_wanted():
    with tg.Graph().as_default(), tg.Session() as session:
        v = tg.Variable([[2.0]])
        session.run(v.initializer)
        values = session.run([v.handle * 2, tg.matmul(v.handle, [[3.0]]), v.handle])
    np.testing.assert_array_equal(np.ravel(values), [4, 6, 2])


@pytest.mark.parametrize("use", [lambda x: x + 1, tg.identity, lambda x: tg.gradients(x, x)])
def test_a_tensor_of_a_finished_body_is_refused(use):
    leaked = []
    with tg.Graph().as_default() as graph:
        tg.while_loop(lambda x: x < 3, lambda x: leaked.append(x * 2) or leaked[-1], [1.0])
        tg.cond(True, lambda: leaked.append(tg.constant(1.0)) or leaked[-1], lambda: 2.0)
        before = graph.as_graph_def()
        for tensor in leaked:
            with pytest.raises(tg.Error, match=r"outside|another graph"):
                use(tensor)
    assert graph.as_graph_def() == before
