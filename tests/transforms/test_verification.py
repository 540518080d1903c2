import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.errors import GraphError, Notice
from tensorgraph.transforms import verify
from tests.reference import tf
from tests.transforms.helpers import built, placeholder


def of(function, *shape):
    return built(lambda: function(placeholder(*shape or (None, 3))))


@pytest.mark.parametrize(
    "hide",
    [
        lambda x: tf.sqrt(x - 2),
        lambda x: tf.math.log(-x),
        lambda x: tf.boolean_mask(x, x > 20),
        lambda x: tf.nn.relu(x - 1),
    ],
)
def test_other_inputs_are_tried_until_there_is_something_to_compare(hide):
    assert verify(of(hide), of(hide), "y") == 0
    with pytest.raises(GraphError, match="differs after the change"):
        verify(of(hide), of(lambda x: hide(x) * 2), "y")


def test_comparing_nothing_is_no_success():
    def make():
        x = placeholder(None, 3)
        tf.identity(x[:0], name="empty")
        tf.negative(x, name="fine")
        return tf.sqrt(-1 - x * x)

    graph = built(make)
    with pytest.raises(GraphError, match=r"'y:0' is mostly NaN.*--feed"):
        verify(graph, graph, "y")
    with pytest.warns(Notice, match="Not checked: 'empty:0' is empty"):
        verify(graph, graph, ["empty", "fine"], {"x": [[1, 2, 3]]})


def test_finite_values_that_become_nan_are_named():
    with pytest.raises(GraphError, match="finite values become NaN"):
        verify(of(tf.sqrt), of(lambda x: tf.sqrt(x - 0.5)), "y")


@pytest.mark.parametrize(
    ("function", "is_about_feeds"),
    [
        (lambda x: tf.reshape(x, [-1, 5]), True),
        (lambda x: x + tf.cast(tf.strings.to_number("word"), x.dtype), False),
        (lambda x: x + tf.Variable(1.0, use_resource=True), False),
        (lambda x: tf.raw_ops.CudnnRNN(input=x, input_h=x, input_c=x, params=x[0, 0])[0], False),
    ],
)
def test_feeds_are_advised_only_if_they_are_the_cause(function, is_about_feeds):
    graph = of(function, None, None, 3)
    with pytest.raises(GraphError, match="the original graph does not run") as raised:
        verify(graph, graph, "y")
    assert ("--feed" in str(raised.value)) == is_about_feeds


@pytest.mark.parametrize(("old", "new"), [(1, None), (2, None), (2, 5), (4, 1), (None, 4)])
@pytest.mark.parametrize("function", [tf.nn.softmax, tf.transpose, lambda x: tf.reshape(x, [-1])])
def test_another_batch_size_is_compared_row_by_row(old, new, function):
    assert verify(of(function, old, 3), of(function, new, 3), "y") < 1e-6


@pytest.mark.parametrize(
    "wrong",
    [
        lambda x: x[:1],
        lambda x: x[::-1],
        lambda x: tf.reshape(tf.transpose(x), [-1, 3]),
        lambda x: tf.reshape(x, [1, 3]),
        lambda x: tf.reshape(x, [1, -1]),
    ],
)
def test_rows_that_are_dropped_or_mixed_up_are_found(wrong):
    with pytest.raises(GraphError, match=r"at 3 rows|changed graph does not run"):
        verify(of(tf.identity, 1, 3), of(wrong, None, 3), "y")


def test_an_output_that_combines_rows_is_said_to_be_unchecked():
    with pytest.warns(Notice, match="rows were not compared"):
        verify(of(tf.reduce_sum, 1, 3), of(tf.reduce_sum, None, 3), "y")


def test_fed_rows_are_all_compared():
    rows = np.arange(21.0).reshape(7, 3)
    with pytest.raises(GraphError, match="at 7 rows"):
        verify(of(tf.identity, 1, 3), of(lambda x: x % 20, None, 3), "y", {"x": rows})


def test_a_small_difference_in_half_precision_is_explained():
    def scaled(factor):
        return of(lambda x: tf.cast(x, tg.bfloat16.name) * factor)

    with pytest.raises(GraphError, match="uses bfloat16"):
        verify(scaled(1.0), scaled(1.01), "y")


@pytest.mark.parametrize("batch", [1, 2])
def test_rows_that_interleave_are_matched(batch):
    def time_major(x):
        return tf.reshape(tf.transpose(x, [1, 0, 2]), [-1, 4])

    before = of(time_major, batch, 3, 4)
    assert verify(before, tg.transforms.set_input_shapes(before, {"x": [None, 3, 4]}), "y") == 0

    def centered(x):
        return time_major(x - tf.reduce_mean(x, 0))

    with pytest.raises(GraphError, match="other rows of its batch"):
        verify(of(centered, batch, 3, 4), of(centered, None, 3, 4), "y")
