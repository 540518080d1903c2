"""Graphs in which a careless transform changes a result, or drops an effect."""

import numpy as np
import pytest
from tensorflow.python.framework.function import Defun

import tensorgraph as tg
from tensorgraph import transforms
from tensorgraph.errors import GraphError
from tensorgraph.graph.traversal import ancestors
from tests.reference import tf
from tests.transforms.helpers import built, placeholder, run, session, types


def function(body):
    return tf.function(body, autograph=False)


def after_a_run(graph, name, **feeds):
    """The value of the variable `name` once `y` has run."""
    with session(graph) as opened:
        opened.run(f"{name}/Assign")
        opened.run("y:0", {f"{key}:0": value for key, value in feeds.items()})
        return opened.run(f"{name}/Read/ReadVariableOp:0")


@pytest.mark.parametrize(
    ("copy", "expected"),
    [
        (lambda v: tf.multiply(v, tf.constant(3.0), name="copy"), [-8, -6]),
        (lambda v: tf.multiply(v, tf.constant(1.0), name="copy"), [-10, -10]),
        (lambda v: tf.raw_ops.Snapshot(input=v, name="copy"), [-10, -10]),
    ],
)
def test_what_is_computed_from_a_ref_variable_comes_before_its_next_write(copy, expected):
    def make():
        variable = tf.Variable([1.0, 2.0], name="v", use_resource=False)
        # Inside the block, the placeholder would do the waiting, and a feed would cut that off.
        step = placeholder(2)
        before = copy(variable)
        with tf.control_dependencies([before]):
            after = tf.assign_add(variable, step, name="write")
        return before - after

    graph = built(make)
    result = transforms.optimize_for_inference(graph, ["y", "v/Assign"])
    assert result["copy"] in ancestors([result["write"]])
    for each in (graph, result):
        with session(each) as opened:
            opened.run("v/Assign")
            assert opened.run("y:0", {"x:0": [10, 10]}).tolist() == expected


def test_a_function_that_only_waits_for_an_argument_still_does_when_inlined():
    @Defun(tf.float32, tf.float32)
    def body(awaited, x):
        with tf.control_dependencies([awaited]):
            return -x

    def make():
        counter = tf.Variable(0.0, name="counter", use_resource=True)
        return body(counter.assign_add(1.0), placeholder())

    graph = built(make)
    assert after_a_run(graph, "counter", x=0) == 1
    assert after_a_run(transforms.inline_functions(graph), "counter", x=0) == 1


@pytest.mark.parametrize("name", ["remove_identities", "optimize_for_inference"])
def test_a_write_that_no_result_of_an_old_function_needs_still_runs(name):
    def make():
        counter = tf.Variable(0.0, name="counter", use_resource=True)

        @Defun(tf.float32, noinline=True)
        def count(x):
            counter.assign_add(1.0, read_value=False)
            return -x

        return count(placeholder())

    graph = built(make)
    result = getattr(transforms, name)(
        graph, ["y", "counter/Assign", "counter/Read/ReadVariableOp"]
    )
    assert after_a_run(result, "counter", x=0) == after_a_run(graph, "counter", x=0) == 1


@pytest.mark.parametrize("name", ["inline_functions", "remove_identities"])
def test_a_function_that_is_differentiated_in_a_run_keeps_its_gradient(name):
    @Defun(tf.float32, tf.float32)
    def tenfold(x, gradient):
        return gradient * 10

    @Defun(tf.float32, grad_func=tenfold)
    def negated(x):
        return -x

    @Defun(tf.float32)
    def outer(x):
        return negated(x) + tf.stop_gradient(x) * x

    def make():
        x = placeholder()
        return tf.gradients(outer(x), x)[0]

    graph = built(make)
    assert run(getattr(transforms, name)(graph), x=3) == run(graph, x=3) == 13


def test_a_scale_is_not_folded_across_a_transpose_of_unknown_rank():
    def make():
        x = tf.placeholder(tf.float32, None, name="x")
        product = tf.raw_ops.BatchMatMulV2(x=x, y=[[1.0, 2.0], [3.0, 4.0]])
        return tf.transpose(product, [0, 2, 1]) * [1.0, 100.0]

    graph, x = built(make), np.ones((1, 2, 2))
    np.testing.assert_allclose(run(transforms.fold_batch_norms(graph), x=x), run(graph, x=x))


def test_noise_with_a_fed_offset_is_no_idle_dropout():
    def make():
        noise = tf.random.uniform([4]) + (placeholder(name="a") - placeholder(name="b"))
        return placeholder(4) * tf.cast(noise >= 0.0, tf.float32)

    result = transforms.optimize_for_inference(built(make), "y")
    assert not run(result, x=np.ones(4), a=0, b=5).any()


@pytest.mark.parametrize("is_read", [True, False])
def test_an_assignment_that_is_no_initializer_is_not_dropped_by_implanting(is_read):
    def make():
        variable = tf.Variable(1.0, name="v", use_resource=True)
        write = variable.assign(placeholder() if is_read else variable * 0.9, read_value=False)
        with tf.control_dependencies([write] * is_read):
            return variable.read_value()

    with pytest.raises(GraphError, match="write it"):
        transforms.implant_constants(built(make), {"v": 2})


def test_implanting_reaches_the_nodes_that_share_a_variable():
    def make():
        handles = [
            tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[], shared_name="s", name=name)
            for name in "ab"
        ]
        return tf.add_n([tf.raw_ops.ReadVariableOp(resource=h, dtype=tf.float32) for h in handles])

    assert run(transforms.implant_constants(built(make), {"a": 2})) == 4


def test_a_default_that_is_implanted_in_a_branch_stays_in_it():
    def make():
        inside = lambda: tf.placeholder_with_default(1.0, [], name="d")  # noqa: E731
        return tf.cond(placeholder(dtype="bool"), inside, lambda: tf.sqrt(tf.exp(0.0)))

    result = transforms.implant_constants(built(make, v1=True), {"cond/d": 7})
    assert [run(result, x=flag) for flag in (True, False)] == [7, 1]


@pytest.mark.parametrize("shape", [[None, None, 6], [None, 8, 6]])
def test_a_size_that_changes_with_the_batch_is_not_baked_in(shape):
    graph = built(lambda: tf.reshape(placeholder(1, 4, 6), [1, -1, 3]))
    result = transforms.set_input_shapes(graph, {"x": shape})
    assert run(result, x=np.ones((5, 8, 6))).shape == (5, 16, 3)


def test_a_function_is_mended_for_each_shape_that_it_is_called_with():
    def make():
        spec = [tf.TensorSpec([None, None])]
        flat = tf.function(lambda t: tf.reshape(t, [1, -1, 2]), spec, autograph=False)
        x = placeholder(1, 4)
        return tf.concat([flat(x), flat(tf.tile(x, [1, 2]))], 1)

    result = transforms.set_input_shapes(built(make), {"x": [None, 4]})
    assert run(result, x=np.ones((3, 4))).shape == (3, 6, 2)
    assert len(result.functions) == 2 and not tg.check(result)


@pytest.mark.parametrize("v1", [True, False])
def test_a_size_that_grows_in_a_loop_is_not_baked_in(v1):
    def make():
        body = lambda i, t: (i + 1, tf.reshape(tf.tile(t, [1, 2]), [1, -1]))  # noqa: E731
        shapes = [tf.TensorShape([]), tf.TensorShape([1, None])]
        return tf.while_loop(lambda i, _: i < 2, body, [0, placeholder(1, 3)], shapes)[1]

    result = transforms.set_input_shapes(built(make, v1), {"x": [None, 3]})
    assert run(result, x=np.ones((5, 3))).shape == (5, 12)


def test_extract_and_freeze_mend_a_baked_batch_size_too():
    graph = built(lambda: tf.reshape(placeholder(1, 2, 3), [1, 6]))
    shapes = {"x": [None, 2, 3]}
    frozen = tg.freeze(tg.Model(graph), outputs="y", inputs=shapes).graph
    for result in (frozen, transforms.extract(graph, "y", shapes)):
        assert run(result, x=np.ones((5, 2, 3))).shape == (5, 6)


def test_cutting_twice_is_the_same_as_cutting_once():
    graph = built(lambda: tf.subtract(*tf.split(placeholder(3), 3, name="s")[:2]))
    for cut in (["s:0", "s:1"], ["s:1"]):
        once = transforms.extract(graph, "y", cut)
        assert not tg.diff(once, transforms.extract(once, "y", cut))
        assert "s_1" in transforms.optimize_for_inference(once, "y", cut)


def test_a_variable_that_training_resized_leaves_no_stale_shape(tmp_path):
    with tf.Graph().as_default(), tf.Session() as opened:
        variable = tf.Variable([1.0], name="v", use_resource=False)
        tf.negative(variable, name="y")
        opened.run(tf.assign(variable, [1.0, 2.0], validate_shape=False))
        tf.train.Saver().save(opened, str(tmp_path / "m"))
    frozen = tg.freeze(tg.load_model(tmp_path), outputs="y")
    assert run(frozen.graph).tolist() == [-1, -2]


def test_calls_with_the_same_flag_share_one_copy_of_their_function():
    def make():
        step = function(lambda x, flag: tf.cond(flag, lambda: x + 1, lambda: x * 2))
        x, flag = placeholder(), tf.constant(True)
        for _ in range(3):
            x = step(x, flag)
        return x

    result = transforms.remove_dead_branches(built(make))
    assert len(result.functions) == 1 and "StatelessIf" not in types(result)
    assert run(result, x=0) == 3
