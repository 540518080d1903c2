"""A replacement written with ordinary calls is right wherever its op stands."""

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.transforms.subgraph import simplify
from tests.reference import tf
from tests.transforms.helpers import built, placeholder, run, session, sketch, types


def applied(graph, apply, outputs="y"):
    return simplify(graph, outputs, (), None, apply)


def doubling_as_arithmetic(rewriter):
    for op in rewriter.find("AddV2"):
        if op.inputs[0] is op.inputs[1]:
            rewriter.replace(op, lambda op=op: op.inputs[0] * (tg.constant(3.0) - 1.0))


def test_new_constants_join_the_loop_and_the_op_keeps_its_name():
    def make():
        return tf.while_loop(
            lambda x: x < 20, lambda x: tf.add(x, x, name="twice"), [placeholder()]
        )

    result = applied(built(make, v1=True), doubling_as_arithmetic)
    assert result["while/twice"].type == "Mul" and run(result, x=3) == 24


def test_a_constant_result_stays_in_its_branch():
    def zeros(rewriter):
        for op in rewriter.find("Sub"):
            rewriter.replace(op, lambda: tg.constant(0.0))

    def make():
        x = placeholder()
        return tf.cond(x > 0, lambda: tf.sin(x) - tf.sin(x), lambda: tf.cos(x * 0))

    result = applied(built(make, v1=True), zeros)
    assert "Sin" not in types(result) and (run(result, x=1), run(result, x=-1)) == (0, 1)


def test_an_effect_before_a_dropped_input_still_runs():
    def make():
        count = tf.Variable(0, use_resource=True, name="count")
        tf.identity(count, name="now")
        with tf.control_dependencies([count.assign_add(1)]):
            zero = tf.identity(0.0)
        return placeholder() - tf.negative(zero)

    def drop(rewriter):
        for op in rewriter.find("Sub"):
            rewriter.replace(op, op.inputs[0])

    result = applied(built(make), drop, ["y", "now", "count/Assign"])
    with session(result) as opened:
        opened.run("count/Assign")
        assert (opened.run("y:0", {"x:0": 2}), opened.run("now:0")) == (2, 1)
    assert "Neg" not in types(result)


def test_an_op_whose_later_output_is_needed_stays():
    done = []

    def first_only(rewriter):
        for op in rewriter.find("Unique"):
            done.append(rewriter.replace(op, lambda op=op: op.inputs[0] * 1))

    graph = built(lambda: tf.unique(placeholder(2), name="u").y)
    assert types(applied(graph, first_only, ["y", "u:1"])) == types(graph)
    assert "Unique" not in types(applied(graph, first_only)) and done == [False, True]


def test_a_copy_of_a_ref_variable_stays_a_copy():
    def make():
        v = tf.Variable(np.ones(1, "f"), use_resource=False, name="v")
        old = tf.multiply(v, tf.constant(1.0))
        with tf.control_dependencies([old]), tf.control_dependencies([tf.assign_add(v, [1.0])]):
            return tf.negative(old)

    def drop(rewriter):
        for op in rewriter.find("Mul"):
            rewriter.replace(op, op.inputs[0])

    with session(applied(built(make), drop, ["y", "v/Assign"])) as opened:
        opened.run("v/Assign")
        assert opened.run("y:0") == -1


def test_a_bug_in_a_pass_is_raised_and_a_malformed_node_is_passed_over():
    def misspelt(rewriter):
        for op in rewriter.find("Neg"):
            rewriter.replace(op, op.inptus[0])

    with pytest.raises(AttributeError, match="inptus"):
        applied(sketch("x Placeholder", "y Neg x"), misspelt)
    assert applied(sketch("y Neg"), misspelt)["y"].type == "Neg"
