"""The layers that are found are those that were built, with their names or without."""

import functools
import json

import keras
import numpy as np
import pytest
from keras import layers as L

import tensorgraph as tg
from tensorgraph.cli import main
from tensorgraph.rewrite import op, tensor
from tensorgraph.views.layers import recognizers
from tests.reference import tf
from tests.transforms.helpers import built, placeholder


def images():
    x = keras.Input((12, 12, 3))
    top = L.BatchNormalization()(L.Conv2D(4, 3, 2, "same")(x))
    h = L.PReLU(shared_axes=[1, 2])(L.SeparableConv2D(4, 3, padding="same")(L.MaxPool2D()(top)))
    h = L.Concatenate()([L.UpSampling2D()(L.GroupNormalization(2)(h)), top])
    h = L.Conv2DTranspose(2, 3, 2, activation="swish")(h)
    kinds = """Input; Conv2D 3×3 /2, 4; BatchNormalization; MaxPooling2D 2×2 /2;
        SeparableConv2D 3×3, 4; PReLU; GroupNormalization; UpSampling2D ×2; Concatenate;
        Conv2DTranspose 3×3 /2, 2, Swish; Flatten; Dense 3"""
    return keras.Model(x, L.Dense(3)(L.Flatten()(h))), kinds


def sequences():
    x = keras.Input((5,), dtype="int32")
    h = L.Embedding(9, 4)(x)
    h = L.LayerNormalization()(L.Add()([h, L.MultiHeadAttention(2, 3)(h, h)]))
    h = L.Bidirectional(L.GRU(2, return_sequences=True))(L.Dense(6, "gelu")(h))
    h = L.LSTM(3, return_sequences=True, unroll=True)(L.Conv1D(4, 2)(h))
    kinds = """Input; Embedding 9×4; MultiHeadAttention 2 heads; Add; LayerNormalization;
        Dense 6, GELU; Bidirectional GRU 2, 5 steps; Conv1D 2, 4; LSTM 3, 4 steps;
        GlobalAveragePooling1D"""
    return keras.Model(x, L.GlobalAveragePooling1D()(h)), kinds


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("make", [images, sequences])
def test_a_keras_model_has_its_own_layers_in_every_form(make, tmp_path):
    original, kinds = make()
    original.export(tmp_path, verbose=False)
    model = tg.load_model(tmp_path)
    frozen = tg.freeze(model).graph
    nameless = tg.transforms.rename(frozen, {each.name: f"n{i}" for i, each in enumerate(frozen)})
    expected = [(layer.count_params(), list(layer.output.shape[1:])) for layer in original.layers]
    for form in model, frozen, nameless:
        layers = tg.find_layers(form)
        assert [layer.title for layer in layers] == " ".join(kinds.split()).split("; ")
        assert [(layer.parameters, layer.shape.as_list()[1:]) for layer in layers] == expected
    assert str(tg.find_layers(model)) == str(tg.find_layers(frozen))


def test_inspect_lists_layers_as_a_table_and_as_json(tmp_path, capfd):
    graph = built(lambda: tf.matmul(placeholder(None, 4), weights(4, 2), name="scores"))
    tg.save(graph, path := str(tmp_path / "g.pb"))
    assert main(["inspect", path, "--layers"]) == 0
    assert capfd.readouterr().out.strip() == str(tg.find_layers(graph))
    assert main(["inspect", path, "--layers", "--json", "--input", "x=3,4"]) == 0
    last = json.loads(capfd.readouterr().out)["layers"][-1]
    expected = {
        "name": "scores",
        "kind": "Dense",
        "inputs": ["x"],
        "shape": [3, 2],
        "parameters": 8,
    }
    assert last.items() >= (expected | {"flops": 48}).items()


def weights(*shape):
    return tf.Variable(np.ones(shape, "f"))


def test_a_training_graph_gives_its_inference_network():
    def make():
        x, training = placeholder(None, 4), placeholder(name="training", dtype="bool")
        with tf.name_scope("hidden"):
            h = tf.nn.relu(x @ weights(4, 3) + weights(3))
        h = tf.cond(training, lambda: h * 2, lambda: h)
        h = tf.nn.dropout(h, rate=placeholder(name="rate"))
        logits = tf.matmul(h, weights(3, 2), name="logits")
        loss = tf.losses.softmax_cross_entropy(placeholder(None, 2, name="labels"), logits)
        tf.train.AdamOptimizer().minimize(loss)

    layers = tg.find_layers(built(make, v1=True), "logits")
    assert [(layer.name, layer.title, layer.parameters) for layer in layers] == [
        ("x", "Input", 0),
        ("hidden", "Dense 3, ReLU", 15),
        ("dropout", "Dropout", 0),
        ("logits", "Dense 2", 6),
    ]
    assert layers[1].flops == 2 * 4 * 3 + 3 + 3 and layers[-1].inputs == ("dropout",)


@pytest.mark.parametrize("v1", [True, False])
def test_a_loop_shows_its_layers_and_each_op_is_in_one(v1):
    def make():
        first, second = weights(4, 8), weights(8, 4)
        return tf.while_loop(
            lambda i, h: i < 3,
            lambda i, h: (i + 1, tf.nn.relu(h @ first) @ second),
            [0, placeholder(2, 4)],
        )[1]

    _, loop, *inner = layers = tg.find_layers(built(make, v1), "y")
    assert (loop.kind, loop.parameters) == ("Loop", 0)
    assert [(each.title, each.parameters, each.parent) for each in inner] == [
        ("Dense 8, ReLU", 32, loop),
        ("Dense 4", 32, loop),
    ]
    assert v1 or inner[1].flops == 3 * 2 * 2 * 8 * 4
    members = [each for layer in layers for each in layer.operations]
    assert len(members) == len(set(members))


def summary(graph):
    return [(layer.title, layer.parameters) for layer in tg.find_layers(graph)][1:]


@pytest.mark.parametrize("is_joined", [True, False])
@pytest.mark.parametrize("loop", ["unrolled", "v1", "v2"])
def test_a_simple_cell_costs_each_step_and_its_first_state_is_no_weight(loop, is_joined):
    def make():
        x, first, bias = placeholder(5, 2, 3), tf.zeros([2, 4]), weights(4)
        w, u = (weights(7, 4), None) if is_joined else (weights(3, 4), weights(4, 4))

        def step(h, x):
            return tf.tanh((tf.concat([x, h], 1) @ w if is_joined else x @ w + h @ u) + bias)

        if loop == "unrolled":
            return functools.reduce(step, tf.unstack(x), first)
        return tf.scan(step, x, first)

    _, layer = tg.find_layers(built(make, loop == "v1"), "y")
    assert (layer.title, layer.parameters) == ("SimpleRNN 4, 5 steps", 32)
    assert 1 <= layer.flops / (5 * 2 * 2 * 7 * 4) < 1.3


def test_a_mask_is_no_weight_but_a_table_of_positions_is():
    def make():
        h = placeholder(None, 3, 4) + weights(3, 4)
        scores = tf.matmul(h, h, transpose_b=True) + np.triu(np.full((3, 3), -1e9, "f"), 1)
        return tf.nn.softmax(scores) @ h

    assert summary(built(make)) == [("PositionEmbedding 3×4", 12), ("Attention", 0)]


@pytest.mark.filterwarnings("ignore")
def test_rarer_keras_layers_are_one_layer_each(tmp_path):
    x = keras.Input((2, 2, 4))
    h = L.Reshape((4, 4))(L.MultiHeadAttention(2, 3, attention_axes=(1, 2))(x, x))
    h = L.LSTM(3, "gelu", return_sequences=True)(L.AdditiveAttention()([h, h]))
    keras.Model(x, L.Bidirectional(L.SimpleRNN(2, unroll=True))(h)).export(tmp_path, verbose=False)
    assert summary(tg.load_model(tmp_path)) == [
        ("MultiHeadAttention 2 heads", 118),
        ("Attention", 4),
        ("Recurrent 4 steps", 96),
        ("Bidirectional SimpleRNN 2, 4 steps", 24),
    ]


def test_a_generator_starts_from_noise_and_shared_weights_count_once():
    def make():
        shared = weights(4, 1)
        tf.matmul(placeholder(None, 4), shared, name="real")
        tf.matmul(tf.random.normal([2, 3]) @ weights(3, 4), shared, name="fake")

    layers = tg.find_layers(built(make), ["real", "fake"])
    assert sum(layer.parameters for layer in layers) == 16
    assert [layer.title for layer in layers if layer.is_shared] == ["Dense 1"]


def test_a_rate_with_no_shape_hides_no_shapes():
    def make():
        return tf.nn.dropout(placeholder(None, 4), tf.placeholder("float")) @ weights(4, 2)

    _, dropout, dense = tg.find_layers(built(make, v1=True))
    assert (dropout.kind, dropout.shape.as_list(), dense.flops) == ("Dropout", [None, 4], 16)


def test_what_is_unknown_stays_as_ops_until_a_user_names_it(monkeypatch):
    monkeypatch.setattr(recognizers, "_added", [])
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [None, 2], name="x")
        tg.add(x, tg.square(tg.sin(x)), name="y")
    assert [layer.kind for layer in tg.find_layers(graph)] == ["Input", "Sin", "Square", "Add"]
    tg.layer_pattern("Snake", op.Add(tensor("x"), op.Square(op.Sin(tensor("x")))))
    _, snake = tg.find_layers(graph)
    assert (snake.kind, len(snake.operations), snake.operations[0].graph) == ("Snake", 3, graph)
    with pytest.raises(tg.Error, match="is none of"):
        tg.layer_pattern("Snake", op.Sin(), family="reptile")
