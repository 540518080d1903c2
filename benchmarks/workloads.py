"""The graphs that the benchmarks share. `api` is tensorgraph or `tf.compat.v1`."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

import tensorgraph as tg

NODES_PER_LAYER = 5
NODES_PER_CALL = 8


def layer_weights(layers: int, width: int) -> list[tuple[Any, Any]]:
    """Distinct random weights and biases."""
    random = np.random.default_rng(0)
    weights = random.standard_normal((layers, width, width), "f")
    return list(zip(weights, random.standard_normal((layers, width), "f")))


def author_chain(api: Any, weights: list[tuple[Any, Any]]) -> Any:
    """Scoped layers of matmul, add and relu."""
    with api.Graph().as_default() as graph:
        x = api.placeholder(api.float32, [None, len(weights[0][1])], name="x")
        for index, (kernel, bias) in enumerate(weights):
            with api.name_scope(f"layer_{index}"):
                x = api.matmul(x, api.constant(kernel, name="weights"))
                x = api.nn.relu(api.add(x, api.constant(bias, name="bias")))
    return graph


def chain(nodes: int, width: int = 4) -> bytes:
    """The GraphDef of such a chain."""
    return tg.dumps(author_chain(tg, layer_weights(nodes // NODES_PER_LAYER, width)), "pb")


def calls(nodes: int) -> bytes:
    """A chain of calls, each of a function of its own that holds a layer and a `Reshape`."""
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [1, 4], name="x")
        for kernel, bias in layer_weights(nodes // NODES_PER_CALL, 4):
            x = tg.function(partial(_reshaped_layer, kernel, bias), name="layer")(x)
    return tg.dumps(graph, "pb")


def _reshaped_layer(kernel: Any, bias: Any, x: tg.Tensor) -> tg.Tensor:
    return tg.reshape(tg.nn.relu(x @ kernel + bias), [1, 4])


def frozen_keras(application: str) -> bytes:
    """A model of `keras.applications` with random weights, as TensorFlow freezes it."""
    import keras
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    model = getattr(keras.applications, application)(weights=None)
    traced = tf.function(model).get_concrete_function(tf.TensorSpec([None, 224, 224, 3], name="x"))
    data: bytes = convert_variables_to_constants_v2(traced).graph.as_graph_def().SerializeToString()
    return data


def training_graph(layers: int = 6, units: int = 32) -> bytes:
    """Stacked LSTMs in v1 loops, with gradients, Adam and a saver, as TensorFlow writes them."""
    import tensorflow.compat.v1 as tf

    def lstm(inputs: Any) -> Any:
        kernel = tf.get_variable("kernel", [2 * units, 4 * units])
        bias = tf.get_variable("bias", [4 * units])

        def step(state: Any, x: Any) -> Any:
            i, f, g, o = tf.split(tf.concat([x, state[0]], 1) @ kernel + bias, 4, 1)
            cell = tf.sigmoid(f) * state[1] + tf.sigmoid(i) * tf.tanh(g)
            return tf.sigmoid(o) * tf.tanh(cell), cell

        return tf.scan(step, inputs, (tf.zeros_like(inputs[0]),) * 2)[0]

    tf.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            x = tf.placeholder(tf.float32, [None, None, units], name="x")
            for layer in range(layers):
                with tf.variable_scope(f"lstm_{layer}"):
                    x = lstm(x)
            tf.train.AdamOptimizer().minimize(tf.reduce_mean(tf.square(x)))
            tf.train.Saver()
    finally:
        tf.enable_control_flow_v2()
    data: bytes = graph.as_graph_def().SerializeToString()
    return data
