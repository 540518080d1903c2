"""Graphs that tensorgraph authors at any size, to measure growth and memory."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

import tensorgraph as tg

NODES_PER_LAYER = 5
NODES_PER_CALL = 8
NODES_PER_BLOCK = 45


def layer_weights(layers: int, width: int) -> list[tuple[Any, Any]]:
    """Distinct random weights and biases."""
    random = np.random.default_rng(0)
    weights = random.standard_normal((layers, width, width), "f")
    return list(zip(weights, random.standard_normal((layers, width), "f")))


def author_chain(weights: list[tuple[Any, Any]]) -> tg.Graph:
    """Scoped layers of matmul, add and relu."""
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [None, len(weights[0][1])], name="x")
        for index, (kernel, bias) in enumerate(weights):
            with tg.name_scope(f"layer_{index}"):
                x = tg.matmul(x, tg.constant(kernel, name="weights"))
                x = tg.nn.relu(tg.add(x, tg.constant(bias, name="bias")))
    return graph


def chain(nodes: int, width: int = 4) -> bytes:
    """The GraphDef of such a chain."""
    return tg.dumps(author_chain(layer_weights(nodes // NODES_PER_LAYER, width)), "pb")


def calls(nodes: int) -> bytes:
    """A chain of calls, each of a function of its own that holds a layer and a `Reshape`."""
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [1, 4], name="x")
        for kernel, bias in layer_weights(nodes // NODES_PER_CALL, 4):
            x = tg.function(partial(_reshaped_layer, kernel, bias), name="layer")(x)
    return tg.dumps(graph, "pb")


def _reshaped_layer(kernel: Any, bias: Any, x: tg.Tensor) -> tg.Tensor:
    return tg.reshape(tg.nn.relu(x @ kernel + bias), [1, 4])


def residual_network(nodes: int) -> tg.Model:
    """Blocks of two convolutions with batch normalization, in stages of alternating widths."""
    with tg.Graph().as_default() as graph:
        x = images = tg.placeholder(tg.float32, [1, 8, 8, 4], name="x")
        for block in range(nodes // NODES_PER_BLOCK):
            with tg.variable_scope(f"stage_{block // 4}/block_{block}"):
                y = _normalized_convolution(x, 2 + block // 4 % 5, "a")
                x = tg.nn.relu(x + _normalized_convolution(tg.nn.relu(y), 4, "b"))
    random = np.random.default_rng(0)
    variables = graph.get_collection(tg.GraphKeys.GLOBAL_VARIABLES)
    values = {v.op.name: random.random(v.shape.as_list(), "f") for v in variables}
    return tg.Model(graph, {"x": images}, {"y": x}, variables=values)


def _normalized_convolution(x: tg.Tensor, width: int, name: str) -> tg.Tensor:
    with tg.variable_scope(name):
        kernel = tg.Variable(tg.zeros([3, 3, x.shape[-1], width]), name="kernel")
        x = tg.nn.conv2d(x, kernel, [1, 1, 1, 1], "SAME")
        scale, offset, mean, variance = (np.full(width, i + 1, "f") for i in range(4))
        return tg.nn.fused_batch_norm(x, scale, offset, mean, variance, is_training=False)[0]
