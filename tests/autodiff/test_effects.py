"""Gradients through bodies that read variables, assign them, or draw random numbers."""

from functools import partial

import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.harness import session_for


@pytest.fixture(autouse=True)
def graph():
    with tg.Graph().as_default() as graph:
        yield graph


def run(fetches):
    """The values on libtensorflow, once TensorFlow has imported the graph too."""
    init = tg.global_variables_initializer()
    session_for(init.graph).close()
    with tg.Session(init.graph) as session:
        session.run(init)
        return session.run(fetches)


def call(body, x):
    return tg.function(body)(x)


def branch(body, x):
    return tg.cond(tg.size(x) > 0, lambda: body(x), lambda: x)


def case(body, x):
    return tg.case([(tg.size(x) < 0, lambda: x), (tg.size(x) > 0, lambda: body(x))])


def loop(body, x):
    return tg.while_loop(lambda i, h: i < 2, lambda i, h: (i + 1, body(h)), [0, x])[1]


def nested(wrappers, body):
    for wrap in reversed(wrappers):
        body = partial(wrap, body)
    return body, 2 ** wrappers.count(loop)


NESTINGS = pytest.mark.parametrize(
    "wrappers",
    [[call], [branch], [case], [loop], [loop, loop], [call, loop, branch], [branch, loop, call]],
    ids=lambda wrappers: "-".join(wrap.__name__ for wrap in wrappers),
)


@NESTINGS
def test_the_gradient_sees_the_same_random_numbers(wrappers):
    scale, x = tg.Variable(1.5), tg.constant([1.0, 2.0, 3.0])
    body, count = nested(wrappers, lambda h: h * scale * tg.random_uniform([3], 1, 2))
    y = body(x)
    dx, dscale = tg.gradients(y, [x, scale])
    y, dx, dscale, second = run([y, dx, dscale, tg.gradients(dx, scale)[0]])
    np.testing.assert_allclose(dx, y / [1, 2, 3], 1e-5)
    np.testing.assert_allclose(dscale, y.sum() * count / 1.5, 1e-5)
    np.testing.assert_allclose(second, dx.sum() * count / 1.5, 1e-5)


@NESTINGS
def test_an_assignment_runs_once_and_the_gradient_sees_each_value(wrappers):
    counter, x = tg.Variable(1.0), tg.constant(2.0)

    def step(h):
        counter.assign_add(1.0)
        return h * counter

    body, count = nested(wrappers, step)
    y = body(x)
    (dx,) = tg.gradients(y, x)
    with tg.control_dependencies([y, dx]):
        after = counter.read_value()
    product = np.prod(np.arange(2, count + 2))
    assert run([y, dx, after]) == [2 * product, product, 1 + count]


@NESTINGS
def test_a_variable_that_is_assigned_after_the_body_has_read_it(wrappers):
    scale, x = tg.Variable(3.0), tg.constant(2.0)
    body, count = nested(wrappers, lambda h: h * scale)
    y = body(x)
    with tg.control_dependencies([y]):
        y = y + scale.assign(100.0)
    assert run(tg.gradients(y, x)) == [3**count]


@NESTINGS
def test_gradients_join_a_live_session(graph, wrappers):
    scale, x = tg.Variable(3.0), tg.constant(2.0)
    body, count = nested(wrappers, lambda h: h * scale)
    y = body(x)
    before = {op.name: op.node_def for op in graph}
    with tg.Session(graph) as session:
        session.run(scale.initializer)
        assert session.run(y) == 2 * 3**count
        assert session.run(tg.gradients(y, [x, scale])) == [3**count, 2 * count * 3 ** (count - 1)]
    assert all(graph[name].node_def == node for name, node in before.items())


@NESTINGS
def test_an_embedding_stays_sparse(wrappers):
    table = tg.Variable(np.ones((5, 2), "float32"))
    body, count = nested(wrappers, lambda h: h + table.sparse_read([3, 1, 3]))
    (gradient,) = tg.gradients(body(tg.zeros([3, 2])), table)
    assert isinstance(gradient, tg.IndexedSlices) and gradient.shape == [5, 2]
    indices, dense = run([gradient.indices, tg.convert_to_tensor(gradient)])
    assert sorted(indices) == sorted([3, 1, 3] * count)
    np.testing.assert_array_equal(dense[:, 0], np.array([0, 1, 0, 2, 0]) * count)


def test_each_branch_records_its_own_values():
    x, flag = tg.constant([1.0, 2.0]), tg.placeholder(tg.bool, [])
    y = tg.cond(
        flag,
        lambda: x * tg.random_uniform([2]),
        lambda: tg.reduce_sum(x * tg.random_uniform([3, 2]), 0),
    )
    (gradient,) = tg.gradients(y, x)
    with tg.Session(x.graph) as session:
        for choice in (True, False):
            np.testing.assert_allclose(*session.run([gradient * x, y], {flag: choice}), 1e-5)


def test_rows_that_were_drawn_at_random():
    table = tg.Variable(np.arange(9.0))
    rows = tg.function(lambda: table.sparse_read(tg.random_uniform([6], 0, 9, tg.int32)))()
    np.testing.assert_array_equal(*run([rows, tg.gradients(rows, table)[0].indices]))


def test_a_live_session_refuses_a_body_that_was_made_to_record(graph):
    x = tg.constant(1.0)
    y = call(lambda h: h * tg.random_uniform([]), x)
    with tg.Session(graph) as session:
        session.run(y)
        gradient = tg.gradients(y, x)[0]
        with pytest.raises(tg.Error, match=r"`tg.gradients` edits.*session.reload"):
            session.run(gradient)
        session.reload()
        np.testing.assert_allclose(*session.run([y, gradient]))


def test_a_sparse_gradient_without_any_rows():
    table, zero = tg.Variable(np.ones((5, 2), "float32")), tg.constant(0)
    start = tg.zeros([2])
    unused = tg.cond(zero > 0, lambda: table.sparse_read(1), lambda: start)
    never = tg.while_loop(lambda h: zero > 0, lambda h: h + table.sparse_read(1), [start])
    for values in run([tg.gradients(y, table)[0].values for y in (unused, never)]):
        assert values.shape == (0, 2)


def test_each_gradient_waits_until_all_variables_were_read_again():
    first, second = tg.Variable(2.0), tg.Variable(3.0)
    y = tg.function(lambda: first * second)()
    for gradient in tg.gradients(y, [first, second]):
        needed = tg.graph.traversal.ancestors([gradient.op])
        assert sum(op.type == "ReadVariableOp" for op in needed) == 2


def test_a_second_gradient_uses_what_the_first_recorded(graph):
    x = tg.constant([1.0, 2.0])
    y = loop(lambda h: h * tg.random_uniform([2]), x)
    first = tg.gradients(y, x)
    with tg.Session(graph) as session:
        session.run(first)
        (one,), (other,) = session.run([first, tg.gradients(y, x)])
    np.testing.assert_array_equal(one, other)


def test_a_failure_takes_back_the_recording(graph):
    x = tg.constant([1.0, 2.0])
    opaque = tg.raw_ops.CollectiveBcastSend(
        input=x, group_size=1, group_key=1, instance_key=1, shape=[2]
    )
    y = branch(lambda h: loop(lambda g: g * tg.random_uniform([2]), h), opaque)
    before = graph.as_graph_def()
    with pytest.raises(tg.Error, match="CollectiveBcastSend has no gradient rule"):
        tg.gradients(y, x)
    assert graph.as_graph_def() == before


def test_a_loop_that_does_not_propagate():
    x = tg.constant(2.0)
    y = tg.while_loop(lambda h: h < 9, lambda h: h * x, [x], back_prop=False)
    assert tg.gradients(y, x) == [None]


def test_only_a_body_that_a_write_may_follow_is_made_to_record():
    scale, x = tg.Variable(1.0), tg.constant(2.0)
    with tg.control_dependencies([scale.assign(3.0)]):
        early = call(lambda h: h * scale, x)
    with tg.control_dependencies([early]):
        write = scale.assign(5.0)
    with tg.control_dependencies([write]):
        late = call(lambda h: h * scale, early)
    assert run(tg.gradients(late, x)) == [15]
    assert [len(result.op.outputs) for result in (early, late)] == [2, 1]
