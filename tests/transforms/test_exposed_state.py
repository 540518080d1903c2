"""A frozen graph that is fed its own state must agree with TensorFlow, run after run."""

import warnings

import numpy as np
import pytest

import tensorgraph as tg
from tests.reference import tf

v1 = tf.compat.v1
START = np.float32([[1, 2], [3, 4], [5, 6]])
WRITES = {
    "assign": lambda v, x: v1.assign(v, v * x),
    "add": lambda v, x: v1.assign_add(v, x * START),
    "sub": lambda v, x: v1.assign_sub(v, x * START),
    "slice": lambda v, x: v[1:, 0].assign(x),
    "update": lambda v, x: v1.scatter_update(v, [2], [x]),
    "scalar": lambda v, x: v1.scatter_add(v, [[0], [0]], x[0]),
    **{
        how: lambda v, x, how=how: getattr(v1, f"scatter_{how}")(v, [2, 0, 2], [x, x + 1, x + 2])
        for how in ("mul", "div", "min", "max")
    },
    **{
        how: lambda v, x, how=how: getattr(v1, f"scatter_{how}")(v, [[2, 1], [0, 0]], x)
        for how in ("nd_update", "nd_add", "nd_sub")
    },
}


def model_of(body, use_resource=True):
    with tf.Graph().as_default() as graph:
        v = v1.Variable(START, name="v", use_resource=use_resource)
        tf.identity(body(v, v1.placeholder(tf.float32, [2], name="x")), name="y")
    loaded = tg.loads(graph.as_graph_def().SerializeToString())
    return tg.Model(loaded, {"x": "x"}, {"y": "y"}, variables={"v": START}), graph, v


def check(body, use_resource=True):
    model, graph, v = model_of(body, use_resource)
    with pytest.warns(tg.errors.Notice, match="'v' are not zero"):
        frozen = tg.freeze(model, expose_state=True)
    assert not tg.check(frozen.graph)
    assert frozen.graph["v"].type == "Placeholder" and "v_next" in frozen.graph
    state = START
    with v1.Session(graph=graph) as theirs, tg.Session(frozen) as ours:
        theirs.run(v.initializer)
        for x in [2, 3], [-3, 0.5]:
            got = ours.run_signature(inputs={"x": x, "v": state})
            np.testing.assert_allclose(got["y"], theirs.run("y:0", {"x:0": x}), rtol=1e-5)
            np.testing.assert_allclose(state := got["v_next"], theirs.run(v), rtol=1e-5)


@pytest.mark.parametrize("use_resource", [True, False])
@pytest.mark.parametrize("kind", WRITES)
def test_each_kind_of_write(kind, use_resource):
    check(lambda v, x: WRITES[kind](v, x) * 2, use_resource)


@pytest.mark.parametrize("use_resource", [True, False])
def test_reads_between_several_writes(use_resource):
    def body(v, x):
        total = v * x
        for kind in "add", "update", "assign":
            with tf.control_dependencies([total]):
                write = WRITES[kind](v, x)
            with tf.control_dependencies([write]):
                total += v * 3 + tf.gather(v, 2)
        return total

    check(body, use_resource)


def test_reads_in_a_branch_and_a_loop():
    def body(v, x):
        @tf.function(autograph=False)
        def step():
            total = tf.while_loop(lambda i, t: i < 2, lambda i, t: (i + 1, t + v), (0, v * x))[1]
            v.assign_add(total)
            return tf.cond(x[0] > 0, lambda: v + total, lambda: -v)

        return step()

    check(body)


def test_writes_in_branches_and_loops():
    def body(v, x):
        def turn(i, total):
            v.assign_add(x * START)
            tf.cond(i > 0, lambda: v.scatter_nd_sub([[1]], [x]) * 1, lambda: v * 1)
            return i + 1, total + v

        @tf.function(autograph=False)
        def step():
            first = tf.cond(x[0] > 0, lambda: v.assign(v * x) + 1, lambda: -v)
            total = tf.while_loop(lambda i, t: (i < 3) & (v[0, 0] < 1e6), turn, (0, first))[1]
            cases = [lambda: v * 2, lambda: v.assign_sub(START) * 1]
            return total + tf.switch_case(tf.cast(x[0] < 0, tf.int32), cases) + v

        return step()

    check(body)


def test_an_inner_output_keeps_the_state_that_it_reads():
    def body(v, x):
        return v.assign(tf.multiply(v, x, name="inner") + 1)

    with pytest.warns(tg.errors.Notice):
        frozen = tg.freeze(model_of(body)[0], outputs="inner", expose_state=True)
    with tg.Session(frozen) as session:
        got = session.run_signature(inputs={"x": [2, 2], "v": START})
    assert list(got) == ["inner", "v_next"]
    np.testing.assert_array_equal(got["v_next"], START * 2 + 1)


def v1_branch(v, x):
    taken = tf.raw_ops.Switch(data=v * x, pred=x[0] > 0)[1]
    return v.assign(taken)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda v, x: v.assign(v * x) + v.assign(START), "nothing orders its writes"),
        (v1_branch, "in a v1 branch"),
    ],
)
def test_what_cannot_be_exposed(body, message):
    with pytest.raises(tg.Error, match=message):
        tg.freeze(model_of(body)[0], expose_state=True)


def test_the_refusal_names_the_flag():
    with pytest.raises(tg.Error, match="--expose-state"):
        tg.freeze(model_of(WRITES["add"])[0])


def test_an_inner_output_that_leaves_out_a_write_gets_a_notice():
    def body(v, x):
        @tf.function(autograph=False)
        def step(x):
            hidden = tf.tanh(v * x, name="hidden")
            v.assign(hidden)
            return -hidden

        return step(x)

    model = model_of(body)[0]
    with pytest.warns(tg.errors.Notice, match="read 'v', but leave out the updates.*expose-state"):
        tg.freeze(model, outputs="hidden")
    with pytest.warns(tg.errors.Notice, match="read 'v', but leave out the updates"):
        tg.transforms.extract(model, "hidden")
    with warnings.catch_warnings(action="error"):
        tg.transforms.extract(model, ["hidden", "y"])


def test_a_state_that_another_key_writes_is_exposed():
    with tg.Graph().as_default() as graph:
        x, v = tg.placeholder(tg.float32, [], name="x"), tg.Variable(0.0, name="v")
        y = v + x
        with tg.control_dependencies([v.assign(y)]):
            model = tg.Model(graph, [x], {"y": y, "z": -y}, variables={"v": 0.0})
    with tg.Session(tg.freeze(model, outputs="y", expose_state=True)) as session:
        assert session.run_signature("serving_default", {"x": 1, "v": 2}) == {"y": 3, "v_next": 3}


def test_a_state_follows_a_freed_batch():
    with tg.Graph().as_default() as graph:
        x, v = tg.placeholder(tg.float32, [1, 2], name="x"), tg.Variable([[0.0, 0.0]], name="v")
        with tg.control_dependencies([v.assign(total := v + x)]):
            model = tg.Model(graph, [x], {"y": -total}, variables={"v": [[0.0, 0.0]]})
    with tg.Session(tg.freeze(model, inputs={"x": [None, 2]}, expose_state=True)) as session:
        results = session.run_signature("serving_default", {"x": START, "v": START})
    assert (results["v_next"] == 2 * START).all()
