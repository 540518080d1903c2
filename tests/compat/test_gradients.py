"""Gradients at zeros, of higher order, and by rules of a program's own."""

import pytest

import tensorgraph as tg
import tensorgraph.compat.v1 as v1
from tensorgraph.registry.rules import GRADIENT_RULES
from tests.compat.idioms import check_idiom, idioms


@idioms(
    """x = tf.constant([[0.0, 0, 0], [2, 0, 3], [0, 5, 0]]);
    ys = [tf.cumprod(x, 1), tf.cumprod(x, 1, True, True), tf.norm(x, axis=1), tf.norm(x * 0),
    tf.math.reduce_euclidean_norm(x, 1), tf.math.xlogy(x, x + 2), tf.math.xlog1py(x, x + 2)];
    run([[y, tf.gradients(y, x)] for y in ys])""",
    """x = tf.constant(W(2, 3)); variance = tf.nn.moments(x, [1])[1];
    run(tf.gradients(tf.exp(tf.gradients(variance, x)[0]), x))""",
    """x = tf.constant(W(2, 2)); w = tf.Variable(W(2));
    found = tf.hessians(tf.reduce_sum(x * x * w**3), [x, w]);
    found[0].shape.as_list(), run(found)""",
)
def test_derivatives_are_tensorflows(source, tmp_path):
    check_idiom(source, tmp_path)


def test_a_block_overrides_the_gradients_of_its_own_ops():
    v1.RegisterGradient("TimesInput")(lambda op, gradient: gradient * op.inputs[0])

    def rounded(row):
        with graph.gradient_override_map({"Round": "Identity"}):
            return tg.round(row)

    with tg.Graph().as_default() as graph, tg.Session() as session:
        x = tg.constant([-2.0, 3.0])
        ys = [tg.nn.relu(x), tg.map_fn(rounded, x)]
        with graph.gradient_override_map({"Relu": "TimesInput"}):
            ys += [tg.nn.relu(x), tg.map_fn(tg.nn.relu, x)]
            with graph.gradient_override_map({"Relu": "Identity"}):
                ys += [tg.nn.relu(x)]
            inside = tg.gradients(ys[2], x)
        found = session.run([tg.gradients(y, x)[0] for y in [*ys, tg.nn.relu(x)]] + inside)
    del GRADIENT_RULES["TimesInput"]
    plain, passed, scaled = [0, 1], [1, 1], [-2, 3]
    assert [g.tolist() for g in found] == [plain, passed, scaled, scaled, passed, plain, scaled]


def test_an_override_names_a_registered_rule():
    block = tg.Graph().gradient_override_map({"Relu": "Identty"})
    with pytest.raises(tg.Error, match="Identity"), block:
        pass
