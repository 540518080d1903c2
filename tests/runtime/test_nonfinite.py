import numpy as np
import pytest

import tensorgraph as tg
from tests.reference import tf


def test_the_source_is_found_even_if_the_result_is_finite(graph, session):
    x = tg.placeholder(tg.float32, name="x")
    result = tg.minimum(tg.reciprocal(x * 2, name="culprit"), 1.0)
    size = len(graph)
    assert session.find_nonfinite(result, {x: [1, 2]}) is None
    found = session.find_nonfinite({"key": result}, {x: [1, 0]})
    assert found == (graph["culprit"].output(), False, True)
    assert str(found).startswith("Reciprocal 'culprit:0' yields infinity from '")
    assert session.find_nonfinite(result, {x: np.nan}) == (x, True, False)
    assert len(graph) == size


def test_infinity_can_be_allowed(session):
    masked = tg.constant([-np.inf, 1.0])
    assert session.find_nonfinite(tg.exp(masked)).tensor is masked
    assert session.find_nonfinite(tg.exp(masked), allow_infinity=True) is None
    difference = masked - masked
    assert session.find_nonfinite(tg.exp(difference), allow_infinity=True).tensor is difference


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64", "complex64"])
def test_other_dtypes(session, dtype):
    x = tg.placeholder(dtype)
    quotient = x / x
    assert session.find_nonfinite(-quotient, {x: 0}).tensor is quotient


def test_it_sees_the_sessions_variables_and_stops_before_they_are_spoilt(session):
    variable = tg.Variable(2.0)
    root = tg.sqrt(variable)
    step = variable.assign_sub(root)
    session.run(variable.initializer)
    assert [session.find_nonfinite(step) for _ in range(2)] == [None, None]
    assert session.find_nonfinite(step).tensor is root
    assert -1 < session.run(variable) < 0


def test_other_errors_name_the_users_operations(session):
    with pytest.raises(tg.errors.InvalidArgumentError, match=r"\n  x: float32"):
        session.find_nonfinite(-tg.placeholder(tg.float32, name="x"))


@pytest.mark.parametrize("in_functions", [False, True])
def test_inside_loops_and_branches(monkeypatch, in_functions):
    from tensorflow.python.ops import control_flow_util

    monkeypatch.setattr(control_flow_util, "ENABLE_CONTROL_FLOW_V2", in_functions)
    with tf.Graph().as_default() as reference:

        def body(count, value):
            untaken = lambda: value / 0.0  # noqa: E731
            return count + 1, tf.cond(count > 99, untaken, lambda: tf.log(value, name="culprit"))

        rounds = tf.placeholder(tf.int32, [], name="rounds")
        _, result = tf.while_loop(lambda count, _: count < rounds, body, [0, 10.0])
    with tg.Session(tg.loads(reference.as_graph_def().SerializeToString())) as session:
        assert session.find_nonfinite(result.name, {"rounds": 3}) is None
        found = session.find_nonfinite(result.name, {"rounds": 9})
        assert found.tensor.op.type == "Log"
        assert (found.tensor.graph.function is not None) == in_functions
        assert np.isnan(session.run(result.name, {"rounds": 9}))


def test_an_operation_that_is_only_run_is_checked_too(session):
    x = tg.placeholder(tg.float32)
    loss = tg.log(x, name="loss")
    for fetch in "loss", tg.group(loss):
        assert session.find_nonfinite(fetch, {x: 1}) is None
        assert session.find_nonfinite(fetch, {x: 0}).tensor is loss
