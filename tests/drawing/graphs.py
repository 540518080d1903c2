"""Graphs to draw, built by TensorFlow."""

from functools import cache

import numpy as np

import tensorgraph as tg
from tests.reference import tf


def _built(build):
    @cache
    def serialized():
        with tf.Graph().as_default() as graph:
            build()
        return graph.as_graph_def().SerializeToString()

    return lambda: tg.loads(serialized())


def _layers(x, make):
    for name, size in ("hidden", 5), ("logits", 2):
        with tf.name_scope(name):
            w = make(np.ones((x.shape[1], size), np.float32), name="w")
            x = tf.nn.relu(tf.matmul(x, w) + make(np.ones(size, np.float32), name="b"))
    return tf.nn.softmax(x, name="y")


@_built
def mlp():
    _layers(tf.placeholder(tf.float32, [None, 3], name="x"), tf.constant)


@_built
def training():
    y = _layers(tf.placeholder(tf.float32, [None, 3], name="x"), tf.Variable)
    tf.train.AdamOptimizer().minimize(tf.reduce_mean(y, name="loss"), name="train")
    tf.global_variables_initializer()
    tf.train.Saver()


@_built
def loop():
    x = tf.placeholder(tf.float32, [], name="x")
    tf.disable_control_flow_v2()
    try:
        big = tf.while_loop(lambda v: v < 100, lambda v: v * 2, [x])
        tf.identity(tf.cond(x > 0, lambda: big + 1, lambda: big - 1), name="y")
    finally:
        tf.enable_control_flow_v2()


@_built
def calls():
    @tf.function(autograph=False)
    def halves(a, b):
        left, right = tf.split(a, 2, name="split")
        return tf.subtract(left, right, name="gap") * tf.negative(b, name="neg")

    tf.identity(halves(tf.placeholder(tf.float32, [4], name="x"), tf.constant(2.0)), name="y")


def from_nodes(*nodes):
    """A graph of (name, op, inputs...) rows, which need not make sense."""
    rows = [{"name": name, "op": op, "input": inputs} for name, op, *inputs in nodes]
    return tg.loads(tg.GraphDef(node=rows).SerializeToString(), "pb")


def chain():
    rows = [("n0", "Placeholder"), ("unused", "Const")]
    for i in range(1000):
        rows += [(f"c{i}", "Const"), (f"n{i + 1}", "Add", f"n{i}", f"c{i}")]
    return from_nodes(*rows)


def wide():
    names = [f"c{i}" for i in range(300)]
    return from_nodes(*((name, "Const") for name in names), ("all", "Pack", *names))


def many_functions():
    node = {"name": "n", "op": "Neg"}
    functions = [{"signature": {"name": f"f{i}"}, "node_def": [node]} for i in range(200)]
    return tg.loads(tg.GraphDef(node=[node], library={"function": functions}))
