import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.harness import session_for
from tests.reference import tf


@pytest.fixture(autouse=True)
def graph():
    with tg.Graph().as_default() as default:
        yield default


def initialized(graph):
    session = tg.Session(graph)
    session.run(tg.global_variables_initializer())
    return session


def test_reads_respect_control_dependencies(graph):
    counter = tg.Variable(1.0)
    before = counter * 1
    with tg.control_dependencies([before]):
        step = tg.assign_add(counter, 2)
    with tg.control_dependencies([step]):
        after = counter * 10
    with initialized(graph) as session:
        assert session.run([before, step, after]) == [1, 3, 30]
        assert session.run(tg.assign_sub(counter, 1)) == 2
        counter.load(7, session)
        assert session.run(counter) == 7


def test_variables_with_one_name_are_distinct(graph):
    first, second = tg.Variable(1, name="v"), tg.Variable(2, name="v")
    with initialized(graph) as session:
        assert session.run([first, second]) == [1, 2]
    assert (first.name, second.name) == ("v:0", "v_1:0")


def test_one_variable_may_start_from_another(graph):
    first = tg.Variable(tg.random_normal([3]))
    second = tg.Variable(first * 2)
    third = tg.Variable(second)
    with initialized(graph) as session:
        a, b, c = session.run([first, second, third])
        np.testing.assert_array_equal([b, c], [a * 2, a * 2])
        session.run(first.assign([1, 1, 1]))
        session.run(second.initializer)
        assert session.run(second).tolist() == [2, 2, 2]


def test_mistakes(graph):
    variable = tg.Variable([1.0, 2.0])
    unknown, size = tg.placeholder(tg.float32, [None]), len(graph)
    with pytest.raises(tg.Error, match="validate_shape=False"):
        tg.Variable(unknown)
    with pytest.raises(tg.errors.ShapeError):
        variable.assign([1.0, 2.0, 3.0])
    with pytest.raises(tg.Error, match="Only a variable"):
        tg.assign(unknown, [1.0])
    assert len(graph) == size
    assert tg.global_variables() == [variable]


def test_a_copied_graph_has_its_own_variables(graph):
    tg.get_variable("v", [2])
    with graph.copy().as_default() as copied, tg.variable_scope("", reuse=True):
        assert tg.trainable_variables() == [tg.get_variable("v")]
        assert tg.get_variable("v").graph is copied


def sharing_program(api):
    with api.Graph().as_default():
        with api.name_scope("ignored"), api.variable_scope("a", dtype=api.float64) as a:
            made = [api.get_variable("w", [2]), api.Variable(0, trainable=False, name="w")]
            for _ in range(2):
                with api.variable_scope(None, "layer"):
                    made.append(api.get_variable("w", initializer=[1, 2]))
        with api.variable_scope("b"), api.variable_scope(a, reuse=True):
            made.append(api.get_variable("w"))
            with api.variable_scope(None, "layer"):
                made.append(api.get_variable("w", dtype=api.int32))
        for _ in range(2):
            with api.variable_scope("c", reuse=api.AUTO_REUSE):
                made.append(api.get_variable("n", [], api.int32, api.ones_initializer))
        with api.variable_scope("c") as c:
            c.reuse_variables()
            made.append(api.get_variable("n", dtype=api.int32))
        listed = made + api.trainable_variables("a") + api.global_variables()
        return [(v.name, v.shape.as_list()) for v in listed]


def test_sharing_gives_tensorflows_names():
    assert sharing_program(tg) == sharing_program(tf)


def test_sharing_mistakes():
    tg.get_variable("weights", [2])
    with pytest.raises(tg.Error, match="AUTO_REUSE"):
        tg.get_variable("weights", [2])
    with pytest.raises(tg.Error, match="needs a shape"):
        tg.get_variable("other")
    with tg.variable_scope("", reuse=True):
        with pytest.raises(tg.Error, match="Did you mean 'weights'"):
            tg.get_variable("weight")
        with pytest.raises(tg.Error, match="of shape"):
            tg.get_variable("weights", [3])


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("zeros", {}),
        ("ones", {}),
        ("constant", {"value": [1, 2, 3]}),
        ("glorot_uniform", {"seed": 3}),
        ("random_uniform", {"minval": -2, "maxval": 3, "seed": 3}),
        ("random_normal", {"mean": 1, "stddev": 2, "seed": 3}),
        ("truncated_normal", {"stddev": 2, "seed": 3}),
    ],
)
def test_initializers_give_tensorflows_numbers(name, arguments):
    def values(api):
        with api.Graph().as_default() as graph:
            api.set_random_seed(1)
            initializer = getattr(api, f"{name}_initializer")(**arguments)
            made = [api.get_variable(f"v{len(s)}", s, None, initializer) for s in ([5], [2, 3, 4])]
        with session_for(graph) as session:
            return np.concatenate(session.run([v.initial_value.name for v in made]), axis=None)

    np.testing.assert_allclose(values(tg), values(tf), rtol=1e-6)


def test_value_is_read_anew_where_order_matters(graph):
    counter = tg.Variable(1)
    with tg.control_dependencies([counter.assign(5)]):
        later = counter.value()
    assert counter.value() is counter.value()
    assert initialized(graph).run(later) == 5


@pytest.mark.parametrize("name", ["scatter_update", "scatter_add", "scatter_sub"])
def test_scatters_are_tensorflows(name):
    results = []
    for api in (tg, tf):
        with api.Graph().as_default() as graph:
            table = api.Variable(np.arange(6.0).reshape(3, 2))
            changed = getattr(api, name)(table, [2, 0], [[7, 8], [9, 10]])
            with api.Session(graph=graph) as session:
                session.run(table.initializer)
                results.append(session.run(changed))
    np.testing.assert_array_equal(*results, strict=True)


def test_an_initializer_may_require_partition_info(graph):
    def ones(shape, dtype, partition_info):
        return tg.ones(shape, dtype)

    variable = tg.get_variable("w", [2], initializer=ones, collections=["local_variables"])
    assert tg.local_variables() == tg.get_collection_ref("local_variables") == [variable]


def test_any_function_may_be_an_initializer(graph):
    shaped = tg.get_variable("shaped", [2], initializer=tg.ones)
    counts = tg.get_variable("counts", initializer=lambda: tg.range(2))
    assert counts.dtype is tg.int32
    assert np.array(initialized(graph).run([shaped, counts])).tolist() == [[1, 1], [0, 1]]


def test_an_assignment_keeps_to_the_declared_shape(graph):
    fixed, free = tg.Variable([1.0, 2.0]), tg.Variable([1.0, 2.0], shape=[None])
    value = tg.placeholder(tg.float32)
    with initialized(graph) as session:
        for step in tg.assign(fixed, value), fixed.assign(value, read_value=False):
            with pytest.raises(tg.errors.InvalidArgumentError, match="not compatible"):
                session.run(step, {value: [1, 2, 3]})
        assert session.run(fixed.assign(value), {value: [3, 4]}).tolist() == [3, 4]
        assert session.run(free.assign(value), {value: [1, 2, 3]}).shape == (3,)


def test_a_handle_without_an_initializer_can_be_loaded(graph):
    variable = tg.Variable.from_handle(tg.raw_ops.VarHandleOp(tg.int32, [], shared_name="bare"))
    with tg.Session(graph) as session:
        variable.load(3)
        session.run(variable.initializer)
        assert session.run([variable, variable.initialized_value()]) == [3, 3]


def test_a_copy_goes_on_with_the_names_of_scopes_and_survives_a_failure(graph):
    def layer():
        with tg.variable_scope(None, "layer"):
            return tg.get_variable("w", [1])

    layer()
    with pytest.raises(tg.errors.ShapeError):
        tg.get_variable("failed", [2], initializer=lambda shape, dtype: tg.zeros([3]))
    with graph.copy().as_default():
        assert layer().name == "layer_1/w:0"
    assert layer().name == "layer_1/w:0"
