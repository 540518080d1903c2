"""Simplifications on inputs where rounding, broadcasting or size would change the result."""

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph import transforms
from tensorgraph.errors import LimitError, Notice
from tensorgraph.rewrite import op, rule, tensor
from tests.reference import tf
from tests.transforms.helpers import built, placeholder, run, types


def normalized(h, mean, variance=1.0, scale=1.3, offset=0.1):
    statistics = ([float(value)] for value in (scale, offset, mean, variance))
    return tf.nn.fused_batch_norm(h, *statistics, is_training=False)[0]


def layer(dtype, weight, tail):
    def make():
        h = tf.cast(placeholder(1, 1, 1, 4), dtype)
        h = tf.nn.conv2d(h, tf.constant(weight, dtype, [1, 1, 4, 1]), 1, "SAME")
        return tf.cast(tail(h), tf.float32)

    return built(make)


@pytest.mark.parametrize(
    ("dtype", "weight", "tail", "x"),
    [
        ("float16", 2e-4, lambda h: h * 1e-4, 3e4),
        ("float16", [2e-4, 1, 1, 1], lambda h: h * 1e-4, [3e4, 0, 0, 0]),
        ("float16", 1.0, lambda h: h * 1e-4 * 1e-4 * 1e4 * 1e4, 0.3),
        ("float16", 1.0, lambda h: h + 1024.0 - 1024.0, 0.3),
        ("float16", 1.0, lambda h: normalized(h, 2000), 500.25),
        ("bfloat16", 1.0, lambda h: normalized(h, 200), 50.25),
        ("bfloat16", 1.0, lambda h: normalized(h, 1, 1e-4, 0.013, 0), 0.252),
        ("bfloat16", 1.0, lambda h: (h - 200.0) * 0.013, 50.25),
        ("bfloat16", 1e-30, lambda h: h * 1e-10, 1e30),
        ("float32", 1e-30, lambda h: h * 1e-10, 1e30),
        ("float32", 1.0, lambda h: normalized(h, 4e6), 1e6 + 0.25),
    ],
)
def test_a_fold_that_would_underflow_or_cancel_is_left(dtype, weight, tail, x):
    graph, lines, x = layer(dtype, weight, tail), [], np.broadcast_to(x, (1, 1, 1, 4))
    result = transforms.optimize_for_inference(graph, "y", report=lines.append)
    assert run(result, x=x) == run(graph, x=x)
    assert f"Not folded into 'Conv2D', as {dtype} would lose precision" in lines


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_an_ordinary_fold_in_half_precision_is_made(dtype):
    graph = layer(dtype, [0.5, -0.25, 1e-5, 1], lambda h: normalized(h, 0.7) * 1)
    result, x = transforms.optimize_for_inference(graph, "y"), np.ones((1, 1, 1, 4))
    assert not types(result).keys() & {"FusedBatchNormV3", "Mul"}
    np.testing.assert_allclose(run(result, x=x), run(graph, x=x), 0.02)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_constants_fold_with_the_rounding_of_their_dtype(dtype):
    def make():
        x = placeholder(2049)
        size = tf.cast(tf.cast(tf.shape(x)[0], dtype), tf.int32)
        lost = tf.constant(4096.0, dtype) + 1 - 4096
        return tf.stack([size, tf.cast(lost, tf.int32), tf.cast(tf.cast(x, dtype)[0], tf.int32)])

    result = transforms.optimize_for_inference(built(make), "y")
    assert run(result, x=np.full(2049, 2049.0)).tolist() == [2048, 0, 2048]


def test_finite_constants_that_fold_to_nan_are_reported():
    graph = built(lambda: placeholder(2) * tf.sqrt(tf.constant([1.0, -1.0]), name="root"))
    with pytest.warns(Notice, match="'root' folds to NaN, though its inputs are finite"):
        transforms.fold_constants(graph, "y")
    lines = []
    graph = built(lambda: placeholder(2) * tf.sqrt(tf.constant([1.0, np.nan])))
    transforms.fold_constants(graph, "y", report=lines.append)
    assert lines == ["Constants folded: 1"]


@pytest.mark.parametrize("shape", [[None, 4], None])
@pytest.mark.parametrize("rate", [0.0, 0.5])
def test_a_dropout_that_broadcasts_still_does_when_it_is_removed(shape, rate):
    def make():
        x = tf.placeholder(tf.float32, shape, name="x")
        return x / (1 - rate) * tf.cast(tf.random.uniform([5, 4]) >= rate, tf.float32)

    result = transforms.optimize_for_inference(built(make), "y", remove_dropout=bool(rate))
    assert "RandomUniform" not in types(result)
    assert run(result, x=np.ones((1, 4))).tolist() == np.ones((5, 4)).tolist()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("shape", [[None, 4], None])
def test_a_plain_dropout_goes_without_a_trace(dtype, shape):
    graph = built(lambda: tf.nn.dropout(tf.placeholder(dtype, shape), rate=0.1))
    assert set(types(transforms.remove_dropout(graph, "y"))) == {"Placeholder", "Identity"}


def test_a_replacement_stays_in_its_branch_whatever_else_its_rule_built():
    @rule(op.Sub(tensor("a"), tensor("b")))
    def zero(a):
        tg.negative(a)
        return tg.constant(0.0)

    def make():
        x = placeholder()
        return tf.cond(x > 0, lambda: x - x, lambda: tf.exp(tf.exp(x)))

    graph = built(make, v1=True)
    result = transforms.rewrite(graph, [zero], "y")
    assert [run(result, x=x) for x in (1, -1)] == [run(graph, x=x) for x in (1, -1)]


@pytest.mark.parametrize(("depth", "calls"), [(40, 1), (14, 20)])
def test_a_huge_inlining_is_refused(depth, calls):
    def call(nodes, name, function, source):
        nodes.add(name=name, op=function, input=[source])

    graph_def = tf.GraphDef()
    graph_def.node.add(name="x", op="Placeholder").attr["dtype"].type = 1
    for level in range(depth + 1):
        function = graph_def.library.function.add(ret={"r": "q:r:0" if level else "a"})
        function.signature.name = f"f{level}"
        function.signature.input_arg.add(name="a", type=1)
        function.signature.output_arg.add(name="r", type=1)
        for name, source in [("p", "a"), ("q", "p:r:0")] if level else ():
            call(function.node_def, name, f"f{level - 1}", source)
    for number in range(calls):
        call(graph_def.node, f"y{number}", f"f{depth}", "x")
    graph = tg.loads(graph_def.SerializeToString())
    for transform in transforms.inline_functions, transforms.optimize_for_inference:
        with pytest.raises(LimitError, match=f"more than 1,000,000 operations.*'f{depth}'"):
            transform(graph)
