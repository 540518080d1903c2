"""Programs that some target refuses, as functions of an image `x`."""

import numpy as np

from tests.reference import tf
from tests.transforms.helpers import built, placeholder

X = np.random.default_rng(0).normal(size=(2, 6, 8, 4)).astype("f")


def weights(*shape):
    return np.random.default_rng(1).normal(size=shape).astype("f")


def conv(x, padding="SAME", **more):
    return tf.nn.conv2d(x, weights(3, 3, 4, 4), 1, padding, **more)


def recurrence(x, second_item=lambda h: h):
    rows = tf.TensorArray(tf.float32, 6).unstack(tf.transpose(tf.reduce_sum(x, 2), [1, 0, 2]))

    def step(i, h, first, second):
        h = tf.tanh(rows.read(i) + h @ weights(4, 4))
        return i + 1, h, first.write(i, h), second.write(i, second_item(h))

    lists = [tf.TensorArray(tf.float32, 6) for _ in range(2)]
    *_, first, second = tf.while_loop(lambda i, *_: i < 6, step, [0, tf.ones([2, 4]), *lists])
    return first.stack() + second.stack()


def asserted(x):
    with tf.control_dependencies([tf.Assert(tf.reduce_max(x) < 1e6, [x])]):
        return tf.check_numerics(tf.identity(x), "x") * 2


def shared_padding(x):
    padded = tf.pad(x, BORDER)
    return conv(padded, "VALID") + tf.nn.max_pool(padded, 3, 1, "VALID")


def six_axes(x):
    h = tf.reshape(x, [2, 2, 3, 2, 4, 4])
    h = tf.pad(h * weights(4, 1), [[0, 0]] * 5 + [[1, 0]])[:, :1, :, :, ::2]
    return tf.reshape(tf.transpose(h, [5, 3, 1, 0, 2, 4]), [5, -1])


def tokens(x):
    h = tf.reshape(
        tf.reshape(tf.reshape(x, [2, 192]), [2, 8, 6, 4]) * weights(4) + weights(4), [2, 48, 4]
    )
    return tf.nn.max_pool1d(tf.nn.conv1d(h, weights(3, 4, 2), 2, "SAME"), 2, 2, "VALID")


def one_row(x):
    h, kernel = tf.reshape(x, [2, 1, 48, 4]), weights(3, 3, 4, 1)
    h = tf.nn.depthwise_conv2d(h, kernel, [1] * 4, "SAME")
    return tf.nn.depthwise_conv2d(tf.pad(h, BORDER), kernel, [1] * 4, "VALID")


def thresholds(x):
    elu = tf.nn.elu(x)
    return (
        tf.where_v2(x > 0, elu, elu * 0.3) + tf.where_v2(x > 0.5, x, 0) + tf.cast(x < 1, "float32")
    )


def rearranged(x):
    h = tf.pad(tf.roll(tf.reverse(x, [-1]), [2, -1], [1, 2]), BORDER, "SYMMETRIC")
    return tf.nn.depth_to_space(tf.nn.space_to_depth(h, 2)[:, ::2, 3:0:-1, 4:], 2)


def resized(x):
    h = tf.image.resize_bicubic(tf.image.resize_area(x, [4, 7]), [9, 8], half_pixel_centers=True)
    return tf.raw_ops.ScaleAndTranslate(images=h, size=[5, 6], scale=[0.6, 0.8], translation=[1, 0])


def integers(x):
    n = tf.cast(x * 3, "int32")
    found = n // 2 + n % -3 + tf.cast(tf.cast(n, "bool"), "int32")
    return tf.cast(found, "float32") + tf.one_hot(n[:, 0], 6, axis=1)


def indexed(x):
    rows = tf.reshape(tf.gather(x, [2, 0, 1], axis=-1)[:, 4:0:-2, -1], [4, 3])
    bounds = {"clip_value_min": -np.abs(weights(4, 3)), "clip_value_max": np.abs(weights(4, 3))}
    return tf.where(rows[:, 0] > 0, rows, tf.raw_ops.ClipByValue(t=rows, **bounds))


def patches(x):
    h = tf.nn.conv2d(x, weights(2, 2, 4, 3), 2, "SAME", dilations=2)
    return tf.image.extract_patches(h, [1, 2, 3, 1], [1, 2, 2, 1], [1] * 4, "SAME")


BORDER = [[0, 0], [1, 1], [1, 1], [0, 0]]
EXPLICIT = [[0, 0], [1, 0], [2, 1], [0, 0]]
STATISTICS = [np.abs(weights(4)) + 0.5] * 4
CASES = {
    "recurrence": recurrence,
    "stored_only": lambda x: recurrence(x, lambda h: h * 2),
    "asserted": asserted,
    "shared_padding": shared_padding,
    "six_axes": six_axes,
    "tokens": tokens,
    "one_row": one_row,
    "thresholds": thresholds,
    "rearranged": rearranged,
    "resized": resized,
    "shared_gelu": lambda x: 0.5 * x * tf.math.erfc(-x * 0.5**0.5) + tf.tanh(0.5 * x),
    "integers": integers,
    "indexed": indexed,
    "patches": patches,
    "shared_keys": lambda x: tf.einsum("abcd->adb", tf.matmul(x, x[:, :1], adjoint_b=True)),
    "channels_first": lambda x: tf.nn.bias_add(x, weights(6), "NCHW"),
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
    ("opencv", "integers"),
    ("opencv", "indexed"),
    ("opencv", "selection"),
}


def graph_of(name):
    """Its input is `x`, and its output `y`."""
    return built(lambda: CASES[name](conv(placeholder(*X.shape))))
