import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.analysis.endpoints import main_outputs
from tensorgraph.analysis.lineage import needed_inputs
from tests.reference import tf


def data(name, width=4, dtype="float32"):
    return tf.placeholder(dtype, [None, width], name=name)


def dense(x, name, width=4):
    with tf.variable_scope(name, reuse=tf.AUTO_REUSE):
        kernel = tf.get_variable("kernel", [x.shape[-1], width])
        return tf.nn.bias_add(x @ kernel, tf.get_variable("bias", [width]))


def train(loss):
    tf.train.GradientDescentOptimizer(0.1).minimize(loss)


def sigmoid_loss(logits, labels):
    return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(logits=logits, labels=labels))


def late_temperature():
    return [tf.nn.softmax(dense(data("x"), "a") / tf.placeholder("float32", [], name="t"))]


def late_mask_and_loss():
    probs = tf.nn.softmax(dense(data("x"), "a") * data("mask"))
    train(-tf.reduce_sum(data("labels") * tf.log(probs)))
    return [probs]


def moving_averages():
    y = tf.nn.softmax(dense(data("x"), "a"))
    tf.train.ExponentialMovingAverage(0.9).apply(tf.trainable_variables())
    return [y]


def shown_as_an_image():
    mask = tf.sigmoid(dense(data("x"), "a"))
    train(tf.reduce_mean(tf.square(mask - data("labels"))))
    tf.summary.image("mask", tf.reshape(mask * 255, [-1, 2, 2, 1]))
    return [mask]


def late_dropout():
    return [tf.nn.dropout(dense(data("x"), "a"), keep_prob=tf.placeholder("float32"))]


def classifier_with_metrics():
    hidden, labels = tf.nn.relu(dense(data("x"), "a")), data("labels")
    logits = dense(hidden, "b")
    loss = tf.losses.softmax_cross_entropy(labels, logits)
    train(loss + tf.add_n([tf.nn.l2_loss(v) for v in tf.trainable_variables()]))
    tf.metrics.accuracy(tf.argmax(labels, 1), tf.argmax(logits, 1))
    tf.metrics.auc(labels, probs := tf.nn.softmax(logits))
    tf.confusion_matrix(tf.argmax(labels, 1), tf.argmax(logits, 1))
    tf.summary.scalar("sparsity", tf.nn.zero_fraction(hidden))
    return [probs]


def frozen_with_its_loss():
    y = data("x") @ tf.constant(np.eye(4, dtype="float32"))
    tf.reduce_mean(tf.square(y - data("wanted")))
    return [y]


def sigmoid_loss_without_optimizer():
    sigmoid_loss(logits := dense(data("x"), "a"), data("labels"))
    return [logits]


def autoencoder():
    x = data("x")
    decoded = tf.tanh(dense(dense(x, "a", 2), "b"))
    train(tf.reduce_mean(tf.square(decoded - x)))
    return [decoded]


def variational_autoencoder():
    x = data("x")
    mean, spread = dense(x, "a"), dense(x, "b")
    y = tf.sigmoid(dense(mean + tf.exp(spread) * tf.random_normal(tf.shape(mean)), "c"))
    likelihood = tf.reduce_sum(x * tf.log(1e-8 + y) + (1 - x) * tf.log(1 - y + 1e-8), 1)
    train(tf.reduce_mean(tf.reduce_sum(mean**2 + tf.exp(spread) - spread, 1) - likelihood))
    return [y]


def policy_gradient():
    probs = tf.nn.softmax(dense(data("x"), "a"))
    taken = tf.gather(tf.reshape(probs, [-1]), data("actions", 1, "int32"))
    train(-tf.reduce_mean(tf.log(taken) * data("rewards", 1)))
    return [probs]


def anomaly_score():
    x = data("x")
    return [tf.reduce_sum(tf.square(dense(x, "a") - x), 1, name="reconstruction_error")]


def head_in_a_scope_named_loss():
    x = data("x")
    return [tf.nn.relu(dense(x, "a"), name="loss3/classifier"), tf.tanh(dense(x, "b"), name="box")]


def two_heads():
    hidden = dense(data("x"), "a")
    kind, box = dense(hidden, "b"), dense(hidden, "c")
    train(sigmoid_loss(kind, data("kinds")) + tf.losses.huber_loss(data("boxes"), box))
    return [kind, box]


def from_an_iterator():
    arrays = (np.ones([2, 4], "float32"),) * 2
    x, labels = tf.data.make_one_shot_iterator(tf.data.Dataset.from_tensors(arrays)).get_next()
    train(tf.losses.mean_squared_error(labels, y := dense(x, "a")))
    return [y]


def gan(noise=lambda: data("z")):
    def judge(images):
        return dense(tf.nn.relu(dense(tf.reshape(images, [-1, 4]), "d1")), "d2", 1)

    made = tf.tanh(dense(noise(), "g"))
    real, fake = judge(data("x")), judge(made)
    train(sigmoid_loss(real, tf.ones_like(real)) + sigmoid_loss(fake, tf.zeros_like(fake)))
    train(-tf.reduce_mean(fake))
    return [made, real]


def gan_with_its_own_noise():
    return gan(lambda: tf.random_normal([8, 4]))


def unrolled_recurrence():
    state = data("state")
    for step in range(3):
        state = tf.tanh(dense(tf.concat([data(f"x{step}"), state], 1), "cell"))
    return [state]


def ops_made_in_a_python_loop():
    probs = tf.nn.softmax(dense(data("x"), "a"))
    return [tf.argmax(probs, 1) for _ in range(30)][:1]


def loop(uses_result=False):
    x, weights = data("x"), tf.constant(np.eye(4, dtype="float32"))
    _, y = tf.while_loop(lambda i, _: i < tf.shape(x)[0], lambda i, h: (i + 1, h @ weights), [0, x])
    tf.cond(tf.placeholder("bool", []), lambda: tf.constant(0.9), lambda: tf.constant(1.0))
    return [tf.nn.softmax(y) if uses_result else y]


def loop_and_head():
    return loop(uses_result=True)


@pytest.fixture(params=["v1", "v2"])
def control_flow(request):
    was_v2 = tf.control_flow_v2_enabled()
    (tf.enable_control_flow_v2 if request.param == "v2" else tf.disable_control_flow_v2)()
    yield
    (tf.enable_control_flow_v2 if was_v2 else tf.disable_control_flow_v2)()


def built(make):
    with tf.Graph().as_default() as graph:
        wanted = [tensor.name for tensor in make()]
    return tg.loads(graph.as_graph_def().SerializeToString()), wanted


@pytest.mark.usefixtures("control_flow")
@pytest.mark.parametrize(
    "make",
    [
        *(late_temperature, late_mask_and_loss, late_dropout, classifier_with_metrics),
        *(frozen_with_its_loss, sigmoid_loss_without_optimizer, autoencoder, anomaly_score),
        *(head_in_a_scope_named_loss, two_heads, from_an_iterator, gan, gan_with_its_own_noise),
        *(variational_autoencoder, policy_gradient, moving_averages, shown_as_an_image),
        *(unrolled_recurrence, ops_made_in_a_python_loop, loop, loop_and_head),
    ],
)
def test_only_the_predictions_are_kept(make):
    graph, wanted = built(make)
    assert sorted(tensor.name for tensor in main_outputs(graph)) == sorted(wanted)
    assert tg.summarize(graph).outputs[0].name in wanted


@pytest.mark.usefixtures("control_flow")
def test_leftovers_are_not_even_listed():
    graph, wanted = built(loop_and_head)
    assert [tensor.name for tensor in tg.summarize(graph).outputs] == wanted


@pytest.mark.parametrize(
    ("make", "needs"), [(gan, [["z:0"], ["x:0"]]), (from_an_iterator, [["IteratorGetNext:0"]])]
)
def test_the_inputs_of_each_output(make, needs):
    found = needed_inputs(main_outputs(built(make)[0]))
    assert [[tensor.name for tensor in inputs] for inputs in found.values()] == needs
