"""Shapes that a file states, after an input has changed; and a body's facts for a call site."""

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph import transforms
from tensorgraph.graph.inference.call_sites import call_sites
from tests.reference import tf
from tests.transforms.helpers import built, placeholder, run


def mean(x):
    return tf.reduce_sum(x) / tf.cast(tf.raw_ops.Shape(input=x)[0], tf.float32)


def looped(step, x):
    return tf.while_loop(lambda i, _: i < 1, lambda i, t: (i + 1, step(t)), [0, x])[1]


PROGRAMS = {
    "after If": lambda x: mean(tf.cond(x[0, 0] > 0, lambda: x + 1, lambda: x * 2)),
    "after Case": lambda x: mean(tf.switch_case(tf.cast(x[0, 0], "int32"), [lambda: -x] * 2)),
    "after While": lambda x: mean(looped(tf.sin, x)),
    "in If": lambda x: tf.cond(x[0, 0] > 0, lambda: mean(x), lambda: -mean(x)),
    "in While": lambda x: looped(lambda t: t * mean(t), x),
    "in a call": lambda x: tf.function(mean, autograph=False)(x),
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_stale_hints_are_named_dropped_and_never_folded_in(program):
    graph, wanted = (
        built(lambda rows=rows: PROGRAMS[program](placeholder(rows, 3)), add_shapes=False)
        for rows in (2, 5)
    )
    assert not tg.check(graph)
    with tg.Graph().as_default() as mapped:
        tg.import_graph_def(graph, {"x": tg.placeholder(tg.float32, [None, 3], "free")}, name="")
    graph.set_attr("x", "shape", [None, 3])
    assert {finding.kind for finding in tg.check(graph)} == {"stale-shapes"}
    assert not tg.check(mapped) and not tg.check(transforms.repair(graph))

    x = np.ones((5, 3))
    expected = pytest.approx(run(wanted, x=x))
    assert run(transforms.optimize_for_inference(mapped, "y"), free=x) == expected
    assert run(transforms.fold_constants(graph, "y"), x=x) == expected
    graph.set_attr("x", "shape", tg.TensorShape(None))
    assert run(transforms.fold_constants(graph, "y"), x=x) == expected


def test_a_body_has_facts_for_each_call_site():
    def make():
        double = tf.function(lambda t: t * 2, [tf.TensorSpec(None)], autograph=False)
        return double(placeholder(2, 3)) + double(tf.ones([3]))

    sites = [site for op in built(make) for site in call_sites(op)]
    assert [site.infer().fact(site.function.outputs[0]).shape for site in sites] == [(2, 3), (3,)]


def test_an_old_placeholder_has_its_stored_shape():
    text = """node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
      attr { key: "shape" value { shape {} } } attr { key: "_output_shapes"
      value { list { shape { dim { size: -1 } dim { size: 784 } } } } } }
      versions { producer: 21 }"""
    graph = tg.loads(text.encode(), "pbtxt")
    assert graph["x"].output().shape.as_list() == [None, 784]
    assert transforms.set_input_shapes(graph, {"x": None})["x"].output().shape.rank is None


def test_a_batch_norm_of_unknown_rank_may_have_five_dimensions():
    with tg.Graph().as_default():
        one, x = [1.0], tg.placeholder(tg.float32)
        y = tg.raw_ops.FusedBatchNormV3(x=x, scale=one, offset=one, mean=one, variance=one)
    assert y[0].shape.rank is None and y[1].shape == [1]


def test_substitute_refuses_to_divide_by_zero():
    with pytest.raises(tg.errors.ShapeError, match="b is 0"):
        tg.TensorShape(["a // b"])[0].substitute({"a": 0, "b": 0})
