"""Programs that some target refuses, as functions of an image `x`."""

import numpy as np

from tests.reference import tf
from tests.transforms.helpers import built, placeholder

X = np.random.default_rng(0).normal(size=(2, 6, 8, 4)).astype("f")


def weights(*shape):
    return np.random.default_rng(1).normal(size=shape).astype("f")


def conv(x, padding="SAME", **more):
    return tf.nn.conv2d(x, weights(3, 3, 4, 4), 1, padding, **more)


def recurrence(x):
    rows = tf.TensorArray(tf.float32, 6).unstack(tf.transpose(tf.reduce_sum(x, 2), [1, 0, 2]))

    def step(i, h, first, second):
        h = tf.tanh(rows.read(i) + h @ weights(4, 4))
        return i + 1, h, first.write(i, h), second.write(i, h * 2)

    lists = [tf.TensorArray(tf.float32, 6) for _ in range(2)]
    *_, first, second = tf.while_loop(lambda i, *_: i < 6, step, [0, tf.ones([2, 4]), *lists])
    return first.stack() + second.stack()


def asserted(x):
    with tf.control_dependencies([tf.Assert(tf.reduce_max(x) < 1e6, [x])]):
        return tf.check_numerics(tf.identity(x), "x") * 2


def shared_padding(x):
    padded = tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]])
    return conv(padded, "VALID") + tf.nn.max_pool(padded, 3, 1, "VALID")


def six_axes(x):
    h = tf.reshape(x, [2, 2, 3, 2, 4, 4])
    h = tf.pad(h * weights(4, 1), [[0, 0]] * 5 + [[1, 0]])[:, :1, :, :, ::2]
    return tf.reshape(tf.transpose(h, [5, 3, 1, 0, 2, 4]), [5, -1])


EXPLICIT = [[0, 0], [1, 0], [2, 1], [0, 0]]
STATISTICS = [np.abs(weights(4)) + 0.5] * 4
CASES = {
    "recurrence": recurrence,
    "asserted": asserted,
    "shared_padding": shared_padding,
    "six_axes": six_axes,
    "loop": lambda x: tf.while_loop(lambda i, _: i < 2, lambda i, h: (i + 1, conv(h)), [0, x])[1],
    "branch": lambda x: tf.cond(tf.reduce_sum(x) > 0, lambda: x * 2, lambda: x - 1),
    "gelu": lambda x: 0.5 * x * tf.math.erfc(-x * 0.5**0.5),
    "older_gelu": lambda x: x * (0.5 * (1 + tf.math.erf(x / 2**0.5))),
    "upsampling": lambda x: tf.repeat(tf.repeat(x, 3, 1), 2, 2),
    "prelu": lambda x: tf.nn.relu(x) + weights(4) * tf.nn.relu(-x) + weights(6, 8, 4),
    "short_constant": lambda x: 1 - tf.nn.conv2d(x, tf.ones([1, 1, 4, 2]), 1, "SAME"),
    "compressed": lambda x: x @ (tf.cast((weights(4, 64) * 20).astype("int8"), "float32") * 0.05),
    "groups": lambda x: tf.nn.conv2d(x, weights(3, 3, 2, 6), 1, "SAME"),
    "dilation": lambda x: conv(x, dilations=[2, 3]),
    "explicit": lambda x: tf.nn.max_pool2d(conv(x, EXPLICIT), 3, 1, EXPLICIT),
    "depthwise": lambda x: tf.nn.depthwise_conv2d(x, weights(3, 3, 4, 2), [1] * 4, EXPLICIT),
    "transposed": lambda x: tf.nn.conv2d_transpose(x, weights(1, 4, 3, 4), [2, 12, 16, 3], 2),
    "pool_3d": lambda x: tf.nn.avg_pool3d(tf.reshape(x, [2, 3, 4, 4, 4]), 2, 2, "SAME")[:, 0],
    "batch_norm": lambda x: tf.nn.fused_batch_norm(x, *STATISTICS, is_training=False)[0],
    "layer_norm": lambda x: tf.nn.batch_normalization(
        x, *tf.nn.moments(x, [3], keepdims=True), None, weights(4), 0.1
    ),
    "attention": lambda x: tf.nn.softmax(tf.einsum("...ic,...jc->...ji", x, x[:, :, 1:])),
    "dense": lambda x: tf.reshape(tf.nn.bias_add(x @ weights(4, 3), weights(3)), [2, 8, 6, 3]),
    "selection": lambda x: tf.where_v2(x[..., :1] > 0, x, tf.math.divide_no_nan(1.0, x)),
    "pieces": lambda x: tf.add_n(tf.unstack(tf.stack(tf.split(x, [2, 2], -1), 1), axis=1)),
    "slice": lambda x: tf.strided_slice(x, np.array([0, -4]), np.array([2**63 - 1, -1])),
    "activations": lambda x: tf.nn.log_softmax(tf.nn.softsign(tf.nn.leaky_relu(x, 0.3)) ** 3),
    "extremes": lambda x: tf.minimum(tf.maximum(x, 0.1), tf.math.expm1(x)),
}


# What no rewrite cures.
REFUSED = {
    ("tflite", "six_axes"),
    ("opencv", "six_axes"),
    ("tf1.15", "six_axes"),
    ("opencv", "pool_3d"),
    ("opencv", "branch"),
    ("opencv", "selection"),
}


def graph_of(name):
    """Its input is `x`, and its output `y`."""
    return built(lambda: CASES[name](conv(placeholder(*X.shape))))
