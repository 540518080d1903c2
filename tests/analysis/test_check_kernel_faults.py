import numpy as np
import pytest

import tensorgraph as tg

ONES = np.ones((2, 2, 2, 2), np.float32)


def assert_agrees_with_the_kernel(x, y, is_valid):
    faults = [finding for finding in tg.check(y.graph) if not finding.is_note]
    assert bool(faults) != is_valid
    with tg.Session(y.graph) as session:
        if is_valid:
            session.run(y, {x: ONES})
        else:
            with pytest.raises(tg.errors.OpError):
                session.run(y, {x: ONES})


@pytest.mark.parametrize("op_type", ["Conv2D", "DepthwiseConv2dNative"])
@pytest.mark.parametrize(
    ("attr", "steps", "is_valid"),
    [
        ("strides", [1, 2, 2, 1], True),
        ("strides", [2, 1, 1, 1], False),
        ("strides", [1, 1, 1, 2], False),
        ("dilations", [1, 1, 1, 2], False),
    ],
)
def test_steps_of_a_convolution(op_type, attr, steps, is_valid):
    with tg.Graph().as_default():
        x = tg.placeholder(tg.float32)
        attrs = {"strides": [1] * 4, "padding": "SAME", attr: steps}
        y = getattr(tg.raw_ops, op_type)(input=x, filter=ONES, **attrs)
    assert_agrees_with_the_kernel(x, y, is_valid)


@pytest.mark.parametrize(
    ("shape", "axes", "is_valid"),
    [
        (ONES.shape, [0, -1], True),
        (ONES.shape, [3, -1], False),
        (ONES.shape, [4], False),
        (ONES.shape, -5, False),
        (ONES.shape, [[0], [4]], False),
        (None, [0, -1], True),
        (None, [1, 1], False),
    ],
)
def test_axes_of_a_reduction(shape, axes, is_valid):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, shape)
        y = tg.reduce_sum(x, 0)
        graph.update(y.op, inputs=[x, tg.constant(axes)])
    assert_agrees_with_the_kernel(x, y, is_valid)


@pytest.mark.parametrize("name", ["", "DEFAULT", "SINGLE_THREADED_EXECUTOR", "other"])
def test_executor_of_a_call(name):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32)
        y = tg.function(tg.square)(x)
    graph.set_attr(y.op.name, "executor_type", name)
    assert_agrees_with_the_kernel(x, y, name != "other")


@pytest.mark.parametrize("size", [16, 12])
def test_a_free_batch_in_a_fixed_shape(size):
    with tg.Graph().as_default():
        x = tg.placeholder(tg.float32, [None, 2, 2, 2])
        y = tg.reshape(x, [size])
    assert_agrees_with_the_kernel(x, y, size == 16)
