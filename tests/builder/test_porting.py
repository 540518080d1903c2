"""Idioms of TF1 programs, beyond single ops."""

import copy
import pickle

import numpy as np
import pytest

import tensorgraph as tg
from tests.reference import tf


def test_scopes_of_the_process_graph_last_through_entering_it():
    tg.reset_default_graph()
    first = tg.no_op()
    with tg.device("/cpu:0"), tg.control_dependencies([first]):
        with tg.variable_scope("inner"):
            inner = tg.no_op()
        with tg.Graph().as_default():
            foreign = tg.no_op()
    tg.reset_default_graph()
    assert (inner.device, inner.control_inputs) == ("/device:CPU:0", [first])
    assert (foreign.device, foreign.control_inputs) == ("", [])


def graph_scopes(api):
    with api.Graph().as_default() as graph:
        first = api.no_op()
        with graph.name_scope("a") as prefix, graph.device("/cpu:0"):
            placed = api.constant(1)
        with graph.control_dependencies([first]), graph.colocate_with(placed.op):
            op = api.constant(2).op
    control = [other.name for other in op.control_inputs]
    return prefix, placed.name, op.device, control, op.get_attr("_class")[0], op.values()[0].name


def test_a_graph_has_the_scopes_as_methods():
    assert graph_scopes(tg) == graph_scopes(tf)


def test_a_finalized_graph_runs_but_does_not_grow():
    with tg.Graph().as_default() as graph:
        variable = tg.Variable(1.0)
        size = len(graph)
        graph.finalize()
        with pytest.raises(tg.Error, match="finalized"):
            variable + 1
    with tg.Session(graph) as session:
        variable.load(3.0, session)
        assert variable.eval(session) == 3
    assert (len(graph), graph.finalized, graph.copy().finalized) == (size, True, False)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_tensors_and_variables_are_cloned_with_their_graph(clone):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, name="x")
        x.set_shape([2])
        weight = tg.get_variable("w", initializer=[1.0, 2.0])
        y = tg.cond(x[0] > 0, lambda: x * weight, lambda: x)
        for _ in range(1200):
            y = -y
    inner = next(iter(graph.functions.values())).outputs[0]
    x, y, weight, inner, copied = clone([x, y, weight, inner, graph])
    assert copied is not graph
    assert x.graph is y.graph is weight.graph is inner.graph.functions.graph is copied
    assert (x.shape, copied.get_collection("variables")) == ([2], [weight])
    with copied.as_default(), tg.variable_scope("", reuse=True):
        assert tg.get_variable("w") == weight
    with tg.Session(copied) as session:
        session.run(weight.initializer)
        assert session.run(y, {x: [3, 4]}).tolist() == [3, 8]


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        ([np.int64(1), 2], None),
        ([np.float32(1), 2.0], None),
        ([True, False], "float32"),
        (np.array([-1.7, 2.2]), "int32"),
        (10**25, "float32"),
    ],
)
def test_constants_are_tensorflows(value, dtype):
    ours = tg.make_ndarray(tg.make_tensor_proto(value, dtype))
    theirs = tf.make_ndarray(tf.make_tensor_proto(value, dtype))
    np.testing.assert_array_equal(ours, theirs, strict=True)


def test_shape_assertions():
    unknown, matrix = tg.TensorShape(None), tg.TensorShape([None, 3])
    assert (unknown.with_rank(2), matrix.with_rank_at_least(2)) == ([None, None], matrix)
    matrix.assert_is_compatible_with([5, None])
    for check in (
        lambda: matrix.assert_has_rank(1),
        lambda: matrix.with_rank_at_least(3),
        lambda: matrix.assert_is_compatible_with([5, 4]),
        matrix.assert_is_fully_defined,
    ):
        with pytest.raises(tg.errors.ShapeError):
            check()


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        ("len(x)", "tg.shape"),
        ("float(x)", "Session.run"),
        ("x[0] = 1", "tg.where"),
        ("x * None", "gradient"),
        ("tg.reduce_sum(x, True)", "bool"),
        ("tg.concat(1, [x, x])", "first"),
        ("tg.matmull", "'matmul'"),
        ("tg.to_float", "compat.v1"),
        ("tg.Variable(1.0, 'w')", "name="),
        ("tg.Variable(tg.ones_initializer())", "shape"),
        ("tg.variables_initializer([x])", "list of variables"),
        ("tg.get_variable([2])", "string"),
        ("tg.get_variable('w', [2], initializer=lambda shape, dtype: tg.ones([3]))", "initializer"),
        ("tg.get_variable('w', [2], regularizer=lambda w: w + x)", "broadcast"),
    ],
)
def test_mistakes_teach_and_leave_nothing(mistake, advice):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [None, 3])
        with pytest.raises(tg.Error, match=advice):
            exec(mistake, {"tg": tg, "x": x})
        assert (len(graph), tg.global_variables()) == (1, [])
