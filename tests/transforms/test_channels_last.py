import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.graph.traversal import all_operations
from tensorgraph.transforms import to_channels_last
from tests.reference import tf
from tests.transforms.helpers import OnCpu, built, placeholder, run, session, types

NCHW, NCDHW = {"data_format": "NCHW"}, {"data_format": "NCDHW"}


def values(*shape):
    return np.random.default_rng(sum(shape)).random(shape, "f") - 0.4


X = values(2, 4, 6, 5)


def conv(ops, h, channels=4, **attrs):
    attrs = {"strides": [1] * 4, "padding": "SAME", **attrs}
    return ops.Conv2D(input=h, filter=values(3, 2, h.shape[1], channels), **attrs, **NCHW)


def norm(ops, h, is_training):
    scale, offset, mean, variance = values(4, 4) + 1
    y, mean, *_ = ops.FusedBatchNormV3(
        x=h,
        scale=scale,
        offset=offset,
        mean=mean,
        variance=variance,
        is_training=is_training,
        **NCHW,
    )
    return y + mean[:, None, None] if is_training else y


def transposed(ops, h):
    sizes = tf.stack([tf.shape(h)[0], 3, 12, 5])
    attrs = {"strides": [1, 1, 2, 1], "padding": "SAME", **NCHW}
    h = ops.Conv2DBackpropInput(
        input_sizes=sizes, filter=values(2, 2, 3, 4), out_backprop=h, **attrs
    )
    return tf.ensure_shape(h, [None, 3, 12, 5])


def volume(ops, h):
    attrs = {"strides": [1, 1, 1, 2, 1], "padding": "SAME", **NCDHW}
    h = ops.Conv3D(input=tf.expand_dims(h, 2), filter=values(1, 2, 2, 4, 3), **attrs)
    h = tf.raw_ops.BiasAdd(value=h, bias=values(3), **NCHW)
    return tf.squeeze(ops.AvgPool3D(input=h, ksize=[1, 1, 1, 2, 3], **attrs), [2])


def through_a_line(ops, h):
    line = tf.raw_ops.BiasAdd(value=tf.reduce_max(h, -2), bias=values(4), **NCHW)
    return tf.expand_dims(line, -1)


def excited(ops, h):
    gate = tf.reshape(tf.reduce_mean(h, [2, 3], keepdims=True), [-1, 4]) @ values(4, 4)
    return h * tf.reshape(gate, [-1, 4, 1, 1])


def resized(ops, h):
    h = tf.image.resize_bilinear(tf.transpose(h, [0, 2, 3, 1]), [7, 3])
    return tf.nn.relu(tf.transpose(h, [0, 3, 1, 2]))


WINDOW = {"strides": [1, 1, 2, 2], "padding": "VALID", **NCHW}
LAYERS = {
    "padded": lambda ops, h: conv(
        ops, h, padding="EXPLICIT", explicit_paddings=[0, 0, 0, 0, 1, 2, 3, 0], strides=[1, 1, 2, 1]
    ),
    "dilated": lambda ops, h: conv(ops, h, dilations=[1, 1, 2, 1]),
    "depthwise": lambda ops, h: ops.DepthwiseConv2dNative(
        input=h, filter=values(2, 1, 4, 2), **WINDOW
    ),
    "pooled": lambda ops, h: ops.MaxPool(input=h, ksize=[1, 1, 3, 2], **WINDOW),
    "shuffled": lambda ops, h: ops.DepthToSpace(input=h, block_size=2, **NCHW),
    "norm": lambda ops, h: norm(ops, h, False),
    "training norm": lambda ops, h: norm(ops, h, True),
    "broadcast": lambda _, h: (h * values(4, 1, 1) + values(5) - values(6, 1)) / 2,
    "concat": lambda _, h: tf.concat([tf.concat([h, -h], -3), values(2, 8, 6, 1)], 3),
    "split": lambda _, h: tf.split(h, [1, 3], 1)[1] * tf.add(*tf.split(h, 4, -3)[:2]),
    "pad": lambda _, h: tf.tile(tf.pad(h, [[0, 0], [1, 0], [0, 2], [3, 1]]), [1, 2, 1, 3]),
    "crop": lambda _, h: tf.slice(h[:, 1:, :4, ::-2], [0, 1, 0, 1], [-1, 2, 3, 2]),
    "moments": lambda _, h: h - tf.nn.moments(h, [1, -1], keepdims=True)[1],
    "reversed": lambda _, h: tf.cumsum(tf.reverse(h, [1, 3]), 2),
    **{each.__name__: each for each in (transposed, volume, through_a_line, excited, resized)},
}


def converted(network, v1=False):
    graph = built(lambda: network(tf.raw_ops, placeholder(None, 4, 6, 5)), v1)
    reference = built(lambda: network(OnCpu(), placeholder(None, 4, 6, 5)), v1)
    result = to_channels_last(graph, "y")
    assert not tg.check(result).faults
    assert not any(op.attrs.get("data_format", b"")[:2] == b"NC" for op in all_operations(result))
    np.testing.assert_allclose(run(result, x=X), run(reference, x=X), 1e-4, 1e-4)
    return result


@pytest.mark.parametrize("name", LAYERS)
def test_transposes_are_left_only_at_the_ends(name):
    result = converted(lambda ops, x: conv(ops, LAYERS[name](ops, conv(ops, x))))
    assert types(result)["Transpose"] == 2


@pytest.mark.parametrize("axes", [[0], [1], [2], [0, 1], [0, 2], [2, 3], [0, 2, 3], [], None])
def test_a_reduction_keeps_the_order_of_the_other_axes(axes):
    converted(lambda ops, x: tf.reduce_sum(conv(ops, x), axes))


def test_ops_that_depend_on_the_layout_get_the_original_one():
    def network(ops, x):
        h = conv(ops, x)
        rest = tf.nn.softmax(h) + h[:, 0][:, None] + h * tf.reduce_sum(x, [0, 1]) + h[..., :1]
        return tf.reshape(conv(ops, rest) + tf.zeros([3, 1, 1, 1, 1]), [-1, 7 + 3])

    converted(network)


@pytest.mark.parametrize("v1", [True, False])
def test_loops_and_branches_are_converted_inside(v1):
    def network(ops, x):
        scale = tf.constant(values(4, 1, 1))

        def body(index, h):
            h = tf.tanh(conv(ops, h) * scale + x)
            return index + 1, tf.cond(index > 0, lambda: conv(ops, h) + x[0], lambda: h)

        return tf.while_loop(lambda index, _: index < 3, body, [0, x])[1]

    converted(network, v1)


@pytest.mark.parametrize("use_resource", [True, False])
def test_a_network_with_variables_still_trains(use_resource):
    def make(ops):
        kernel = tf.Variable(values(1, 1, 4, 4), use_resource=use_resource)
        h = ops.Conv2D(input=placeholder(2, 4, 6, 5), filter=kernel, **WINDOW)
        h = ops.AvgPool(value=norm(ops, tf.nn.relu(h), True) + h, ksize=[1, 1, 2, 1], **WINDOW)
        loss = tf.reduce_sum(tf.square(h))
        tf.train.GradientDescentOptimizer(0.01).minimize(loss, name="step")
        tf.global_variables_initializer()
        return loss

    def trained(graph):
        with session(graph) as opened:
            opened.run("init"), opened.run("step", {"x:0": X})
            return opened.run("y:0", {"x:0": X})

    result = to_channels_last(built(lambda: make(tf.raw_ops)), ["y", "step", "init"])
    assert trained(result) == pytest.approx(trained(built(lambda: make(OnCpu()))), 1e-4)


def test_a_named_tensor_keeps_its_layout_and_an_unknown_rank_gets_a_notice():
    def make():
        h = tf.nn.relu(conv(tf.raw_ops, placeholder(2, 4, 6, 5)), name="features")
        tf.raw_ops.BiasAdd(value=tf.placeholder("float32"), bias=[1.0], name="any", **NCHW)
        return conv(tf.raw_ops, h)

    with pytest.warns(tg.errors.Notice, match="Left with channels first.*'any'"):
        result = to_channels_last(built(make), ["y", "features", "any"])
    assert run(result, "features:0", x=X).shape == X.shape
