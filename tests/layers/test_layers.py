import numpy as np
import pytest

import tensorgraph as tg
from tests.layers.legacy import check_layers

pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated")


def test_dense():
    def program(api, layers, _, x):
        penalties = dict.fromkeys(["kernel_regularizer", "activity_regularizer"], api.nn.l2_loss)
        shared = layers.Dense(4, "tanh", name="shared")
        return [
            layers.dense(x, 2, api.nn.relu, bias_initializer=api.constant_initializer(0.5)),
            layers.dense(x[:, 0], 3, use_bias=False, name="own", **penalties),
            layers.dense(x[:, 1], 3, use_bias=False, name="own", reuse=True, **penalties),
            layers.dense(x, 2, reuse=True),
            layers.dense(x, 2, trainable=False, kernel_initializer="ones"),
            shared(shared.apply(x)),
            layers.Dense(1, name="shared")(x),
            layers.flatten(x),
            layers.flatten(x, data_format="channels_first"),
            layers.flatten(x[:, 0, 0]),
            layers.dropout(x),
            layers.dropout(x, 0.3, training=api.placeholder_with_default(False, [])),
        ]

    check_layers(program, (2, 3, 4))


def test_names_under_variable_scopes():
    def program(api, layers, _, x):
        def network():
            with api.variable_scope("net", reuse=api.AUTO_REUSE, regularizer=api.nn.l2_loss):
                return layers.dense(layers.dense(x, 3), 2, kernel_regularizer=api.reduce_sum)

        with api.name_scope("ignored"):
            return [network(), network(), layers.dense(x, 2)]

    check_layers(program, (2, 3))


def test_convolutions():
    def program(api, layers, _, line, image, volume):
        return [
            layers.conv1d(line, 2, 3, 2, "same", activation=api.tanh),
            layers.conv1d(line, 2, 2, padding="causal", dilation_rate=2),
            layers.conv2d(image, 3, (2, 3), (2, 1), use_bias=False),
            layers.conv2d(image, 3, 2, padding="SAME", dilation_rate=2),
            layers.conv3d(volume, 2, 2, (1, 2, 1), "same"),
            layers.conv3d(volume, 2, 2, dilation_rate=2),
            layers.separable_conv1d(line, 3, 2, 2, depth_multiplier=2),
            layers.separable_conv2d(image, 3, 2, padding="same", dilation_rate=2),
            layers.conv2d_transpose(image, 3, (3, 1), 2),
            layers.conv2d_transpose(image, 3, 3, 2, "same"),
            layers.conv3d_transpose(volume, 3, 2, (1, 2, 3)),
        ]

    check_layers(program, (2, 6, 2), (2, 5, 4, 2), (1, 3, 4, 3, 2))


def test_pooling():
    def program(api, layers, _, *inputs):
        return [
            getattr(layers, f"{kind}_pooling{rank}d")(x, 2, *settings)
            for kind in ("max", "average")
            for rank, x in enumerate(inputs, 1)
            for settings in [(2, "same"), (1,)]
        ]

    check_layers(program, (2, 5, 2), (2, 5, 4, 2), (1, 3, 4, 3, 2))


@pytest.mark.parametrize("training", [True, False, "fed true", "fed false"])
def test_batch_normalization(training):
    def program(api, layers, _, x):
        is_fed = isinstance(training, str)
        flag = api.placeholder_with_default("true" in training, []) if is_fed else training
        cases = [
            (x, {"momentum": 0.5}),
            (x, {"fused": False, "axis": 1, "scale": False}),
            (x, {"axis": [1, 3], "center": False}),
            (x, {"trainable": False, "scale": False, "epsilon": 0.1}),
            (x[:, 0, 0], {"momentum": 0.5, "gamma_regularizer": api.nn.l2_loss}),
            (x[:, None], {"momentum": 0.5}),
        ][:: 4 if is_fed else 1]
        return [layers.batch_normalization(x, training=flag, **options) for x, options in cases]

    check_layers(program, (3, 2, 2, 3))


def test_dropout_follows_a_fed_flag():
    with tg.Graph().as_default(), tg.Session() as session:
        training = tg.placeholder(tg.bool, [])
        y = tg.layers.dropout(tg.ones([4, 50]), 0.75, [1, 50], seed=1, training=training)
        dropped = session.run(y, {training: True})
        assert set(dropped.flat) == {0, 4} and (dropped == dropped[0]).all()
        assert (session.run(y, {training: False}) == 1).all()


def test_a_subclass_and_its_variables():
    class TwoStep(tg.layers.Layer):
        def build(self, input_shape):
            self.scale = self.add_variable("scale", input_shape[1:], trainable=False)
            self.inner = tg.layers.Dense(2)

        def call(self, inputs):
            return self.inner(inputs * self.scale)

    with tg.Graph().as_default():
        layer = TwoStep()
        layer.build(tg.TensorShape([1, 2]))
        layer(layer(np.ones((1, 2), "f")))
        assert [v.name for v in layer.weights] == [
            f"two_step/{name}:0" for name in ("dense/kernel", "dense/bias", "scale")
        ]
        assert layer.trainable_variables == tg.trainable_variables()


def test_batch_normalization_in_a_branch_updates_with_it():
    with tg.Graph().as_default(), tg.Session() as session:
        layer, x = tg.layers.BatchNormalization(momentum=0.5), tg.ones([2, 1])
        training = tg.placeholder(tg.bool, [])
        y = tg.cond(training, lambda: layer(x, training=True), lambda: layer(x))
        session.run(tg.global_variables_initializer())
        for flag in True, False:
            session.run(y, {training: flag})
            assert session.run(layer.moving_mean) == 0.5


def test_names_stay_when_a_loop_is_traced_again():
    with tg.Graph().as_default():
        start = [tg.ones([1, 2])]
        tg.while_loop(lambda x: True, lambda x: tg.layers.dense(tg.concat([x, x], 0), 2), start)
        assert [v.name for v in tg.global_variables()] == ["dense/kernel:0", "dense/bias:0"]


def test_named_dimensions_survive():
    with tg.Graph().as_default():
        x = tg.placeholder(tg.float32, ["batch", "h", "w", 3])
        y = tg.layers.dense(tg.layers.conv2d_transpose(x, 4, 3, 2, "same"), 5)
        assert str(y.shape) == "(batch, 2*h, 2*w, 5)"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: tg.layers.dense(tg.placeholder(tg.float32, [2, None]), 2), "size of axis -1"),
        (lambda x: tg.layers.dense(x, 2, "rleu"), "relu"),
        (lambda x: [tg.layers.dense(x, 2, name="a") for _ in "12"], "exists"),
        (lambda x: tg.layers.conv2d(x, 2, 1), "rank 4"),
        (lambda x: tg.layers.conv1d(x, 2, (1, 1)), "kernel_size"),
        (lambda x: tg.layers.max_pooling1d(x, 2, 2, data_format="NWC"), "channels_last"),
    ],
)
def test_mistakes(mistake, message):
    with tg.Graph().as_default(), pytest.raises(tg.Error, match=message):
        mistake(tg.ones([2, 3, 4]))
