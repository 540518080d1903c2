import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensorgraph as tg
from tensorgraph.graph.traversal import ancestors
from tensorgraph.registry.rules import GRADIENT_RULES
from tests.ops.harness import check_program, fed, session_for
from tests.reference import tf


@pytest.fixture(autouse=True)
def graph():
    with tg.Graph().as_default() as graph:
        yield graph


def run(fetches, feeds=None):
    with tg.Session(tg.get_default_graph()) as session:
        return session.run(fetches, feeds)


def test_ys_are_summed_with_their_weights():
    x = tg.constant([1.0, 2.0])
    (gradient,) = tg.gradients([x * x, x * 3, x], x, [[10.0, 100.0], None, 0.5])
    assert run(gradient).tolist() == [23.5, 403.5]


def test_total_and_partial_derivatives():
    a = tg.constant(1.0)
    b = a * 2
    assert run(tg.gradients(a + b, [a, b])) == [3, 1]
    assert run(tg.gradients(a + b, [a, b], stop_gradients=[b])) == [1, 1]
    assert run(tg.gradients(a + tg.stop_gradient(b), a)) == [1]


def test_unconnected_inputs():
    x, other, count = tg.constant(1.0), tg.Variable([1.0, 2.0]), tg.constant(2)
    y = x * tg.cast(count, tg.float32)
    assert tg.gradients(y, [other, count]) == [None, None]
    zeros = run(tg.gradients(y, [other, count], unconnected_gradients="zero"))
    assert [value.tolist() for value in zeros] == [[0, 0], 0]


def test_all_that_is_added_is_needed_and_under_the_name(graph):
    x, w = tg.placeholder(tg.float32, ["batch", 3]), tg.constant(np.ones((3, 3), "float32"))
    y = tg.cond(tg.size(x) > 1, lambda: x @ w, lambda: x) + tg.map_fn(tg.tanh, w)[0]
    old, functions = set(graph), len(graph.functions)
    (gradient,) = tg.gradients(y, x, name="back")
    assert str(gradient.shape) == "(batch, 3)"
    assert set(graph) - old <= ancestors([gradient.op]).keys()
    assert all(op.name.startswith("back/") for op in set(graph) - old)
    assert len(graph.functions) == functions + 2


def test_known_broadcasting_is_undone_statically(graph):
    x, bias = tg.placeholder(tg.float32, ["batch", 1, 3]), tg.placeholder(tg.float32, [2, 3])
    tg.gradients(x * bias, [x, bias])
    assert "BroadcastGradientArgs" not in {op.type for op in graph}


@given(
    st.lists(st.sampled_from([(1, 1), (1, 3), (3, 1), (3, 3), (0, 1)]), max_size=2), st.booleans()
)
def test_broadcasting(pairs, is_shorter):
    left, right = [a for a, _ in pairs], [b for _, b in pairs][is_shorter:]
    check_program(lambda api, a, b: a * b, fed(*left), fed(*right), knowledge=["named", "partial"])


def test_sparse_gradients_stay_sparse_in_a_sum():
    table = tg.Variable(np.ones((4, 2), "float32"))
    y = [table.sparse_read([1]), table.sparse_read(np.array([1, 2], "int64"))]
    (sparse,) = tg.gradients(y, table)
    assert sorted(run(sparse.indices)) == [1, 1, 2]
    (dense,) = tg.gradients([*y, table], table)
    assert run(dense)[:, 0].tolist() == [1, 3, 2, 1]


def test_gated_gradients_wait_for_each_other():
    a, b = tg.constant(1.0), tg.constant(2.0)
    first, _ = tg.gradients(tg.sin(a) + tg.exp(b), [a, b], gate_gradients=True)
    assert any("Exp_grad" in op.name for op in ancestors([first.op]))


def test_an_op_without_a_rule_and_then_with_one(graph, monkeypatch):
    monkeypatch.delitem(GRADIENT_RULES, "Tanh")
    x = tg.constant(1.0)
    y, size = tg.tanh(x, name="squash") * 2, len(graph)
    with pytest.raises(tg.Error, match=r"'squash'.*tg.gradient_rule\('Tanh'\)"):
        tg.gradients(y, x)
    assert len(graph) == size
    tg.gradient_rule("Tanh")(lambda op, gradient: gradient * 7)
    assert run(tg.gradients(y, x)) == [14]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda op, g: tg.cast(g, tg.float64), "same dtype"),
        (lambda op, g: tg.stack([g, g]), "same shape"),
        (lambda op, g: (g, g), "gave 2 gradients"),
    ],
)
def test_a_wrong_rule_is_named(monkeypatch, rule, message):
    monkeypatch.delitem(GRADIENT_RULES, "Tanh")
    tg.gradient_rule("Tanh")(rule)
    x = tg.constant(1.0)
    with pytest.raises(tg.Error, match=f"rule of Tanh.*{message}|{message}"):
        tg.gradients(tg.tanh(x), x)


def test_wrong_arguments():
    x, z = tg.constant(1.0), tg.constant(1j)
    with tg.Graph().as_default():
        foreign = tg.constant(1.0)
    for message, arguments, options in [
        ("takes tensors and variables", (x, 1.0), {}),
        ("another graph", (x, foreign), {}),
        ("1 ys, but 2 grad_ys", (x, x, [x, x]), {}),
        ("needs a value in `grad_ys`", (z * z, z), {}),
        ("'none' or 'zero'", (x, x), {"unconnected_gradients": "zeros"}),
    ]:
        with pytest.raises(tg.Error, match=message):
            tg.gradients(*arguments, **options)


def test_a_deep_chain():
    y = x = tg.constant(1.0)
    for _ in range(1500):
        y = -y
    assert run(tg.gradients(y, x)) == [1]


def test_inside_a_body_by_way_of_an_outer_tensor():
    x = tg.constant(3.0)
    square = x * x
    y = tg.cond(x > 0, lambda: tg.gradients(square * x, x)[0], lambda: x)
    assert run(y) == 27


@pytest.fixture
def v1_control_flow():
    tf.disable_control_flow_v2()
    yield
    tf.enable_control_flow_v2()


def compare_loaded(build, feeds):
    """Our gradients of TensorFlow's graph are TensorFlow's own, for each of several feeds."""
    with tf.Graph().as_default() as reference:
        y, xs = build(tf.placeholder(tf.float32, [None], "x"))
        init = tf.global_variables_initializer()
        loaded = tg.loads(reference.as_graph_def().SerializeToString())
        theirs = [tf.convert_to_tensor(gradient) for gradient in tf.gradients(y, xs)]
    sources = [loaded.get_tensor_by_name(x.name) for x in xs]
    ours = map(tg.convert_to_tensor, tg.gradients(loaded.get_tensor_by_name(y.name), sources))
    with loaded.as_default():
        names = [gradient.name for gradient in ours]
    with session_for(loaded) as mine, session_for(reference) as other:
        mine.run(init.name), other.run(init)
        for feed in feeds:
            actual, expected = mine.run(names, {"x:0": feed}), other.run(theirs, {"x:0": feed})
            for value, wanted in zip(actual, expected):
                np.testing.assert_allclose(value, wanted, 1e-5, 1e-6)
    return loaded


def test_v1_branches_and_both_kinds_of_variable(v1_control_flow):
    def build(x):
        old, new = tf.Variable(2.0, use_resource=False), tf.Variable(3.0, use_resource=True)

        def inner():
            return tf.cond(x[0] > 1, lambda: x * old, lambda: tf.sign(x) + new)

        return tf.cond(x[0] > 0, inner, lambda: tf.sin(x * new)), [x, old, new]

    loaded = compare_loaded(build, [[2, 1], [0.5, 1], [-1, 2]])
    assert {"Switch", "VariableV2"} <= {op.type for op in loaded}


def test_functions_that_tensorflow_wrote():
    def build(x):
        table = tf.Variable(np.arange(6, dtype="float32").reshape(3, 2) / 9, use_resource=True)

        @tf.function(autograph=False)
        def step(total, index):
            return tf.cond(total[0] > 0, lambda: total * tf.gather(table, index), lambda: -total)

        return tf.scan(step, tf.range(3), x), [x, table]

    compare_loaded(build, [[2, 1], [-1, 2]])


def test_a_function_with_attrs_and_a_gradient_of_its_own():
    text = """
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "y" op: "Twice" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
        library {
          function {
            signature { name: "Twice" input_arg { name: "a" type_attr: "T" }
                        output_arg { name: "b" type_attr: "T" } attr { name: "T" type: "type" } }
            node_def { name: "sum" op: "AddV2" input: "a" input: "a"
                       attr { key: "T" value { placeholder: "T" } } }
            ret { key: "b" value: "sum:z:0" } }
          function {
            signature { name: "Echo" input_arg { name: "a" type_attr: "T" }
                        input_arg { name: "db" type_attr: "T" }
                        output_arg { name: "da" type_attr: "T" } attr { name: "T" type: "type" } }
            ret { key: "da" value: "a" } } }
    """
    for pairs, expected in [({}, 2), ({"Twice": "Echo"}, 5)]:
        graph = tg.loads(text.encode())
        graph.functions.set_gradients(pairs)
        x, y = graph["x"].output(), graph["y"].output()
        with tg.Session(graph) as session:
            assert session.run(tg.gradients(y, x), {x: 5}) == [expected]


def test_a_function_that_calls_itself(graph):
    function = graph.functions.add(graph.functions.create("Again"))
    x = tg.constant(1.0)
    argument = function.add_input(x.fact)
    function.add_output(argument)
    function.set_output(0, function.graph.add("Again", [argument]).output())
    with pytest.raises(tg.Error, match="calls itself"):
        tg.gradients(graph.add("Again", [x]).output(), x)


@pytest.mark.parametrize("use_resource", [False, True])
def test_v1_loops_with_branches_and_tensor_arrays(v1_control_flow, use_resource):
    def build(x):
        scale = tf.Variable(0.9, use_resource=use_resource)

        def step(total, item):
            terms = tf.map_fn(lambda other: tf.sin(other * total), x)
            return tf.cond(item > 0, lambda: total * scale, lambda: 0.5) + tf.reduce_sum(terms)

        totals = tf.scan(step, x, scale * 2)
        y = tf.while_loop(lambda i, h: i < 2, lambda i, h: (i + 1, tf.tanh(h) * x), [0, totals])[1]
        return y, [x, scale]

    loaded = compare_loaded(build, [[0.3, -0.5, 0.8], [0.4]])
    assert {"Enter", "TensorArrayV3"} <= {op.type for op in loaded}


def test_a_v1_loop_that_cannot_run_twice(v1_control_flow):
    with tf.Graph().as_default() as reference:
        x = tf.placeholder(tf.float32, [], "x")
        y = tf.while_loop(lambda h: h < 9, lambda h: h + tf.random_uniform([]), [x])
    loaded = tg.loads(reference.as_graph_def().SerializeToString())
    size = len(loaded)
    with pytest.raises(tg.Error, match=r"v1 loop.*RandomUniform a second time"):
        tg.gradients(loaded.get_tensor_by_name(y.name), loaded["x"].output())
    assert len(loaded) == size


@pytest.mark.parametrize(
    "source",
    [
        "api.cond(x[0] > 0, lambda: (x, v * 2), lambda: (-x, v * 3))[0]",
        "api.cond(x[0] > 0, lambda: x, lambda: x + api.stop_gradient(v))",
        "api.function(lambda a: (a, v * 2), autograph=False)(x)[0]",
        "api.while_loop(lambda a: a[0] < v[0], lambda a: a * 2, [x])",
        "api.while_loop(lambda a: a[0] < 9, lambda a: (a * v, a * 2)[1], [x])",
        "api.map_fn(lambda pair: pair[0] * 2, (x, v * 2), api.float32)",
        "api.scan(lambda total, row: total * 2, x, v[0])",
    ],
)
def test_what_only_leads_to_an_unused_result_gets_zeros_as_in_tensorflow(source):
    results = []
    for api in (tg, tf):
        with api.Graph().as_default() as graph:
            x, v = api.constant([1.0, 2.0]), api.Variable([3.0, 4.0])
            found = api.gradients(eval(source, {"api": api, "x": x, "v": v}), [x, v])
            dense = [api.convert_to_tensor(gradient) for gradient in found if gradient is not None]
            with api.Session(graph=graph) as session:
                session.run(v.initializer)
                results.append(session.run(dense))
    np.testing.assert_array_equal(*results, strict=True)


@pytest.mark.parametrize(("count", "shape"), [(2, [3, 4]), (0, [None, 4])])
def test_a_body_that_surely_runs_sharpens_the_shapes_of_gradients(count, shape):
    x, start = tg.placeholder(tg.float32, [None, 4]), tg.placeholder(tg.float32, [None, 4])
    square = np.ones((3, 3), "float32")
    _, y = tg.while_loop(
        lambda i, h: i < count, lambda i, h: (i + 1, square @ h + square @ x), [0, start]
    )
    assert [gradient.shape for gradient in tg.gradients(y, [x, start])] == [shape, shape]


def test_identity_keeps_a_gradient_sparse():
    table = tg.Variable(np.ones((5, 2)))
    [gradient] = tg.gradients(tg.gather(table, [3]), table)
    same = tg.identity(gradient)
    assert (same.values.op.inputs, same.indices) == ((gradient.values,), gradient.indices)


def test_a_loop_variable_behind_stop_gradient_is_not_an_invariant():
    with tg.Graph().as_default(), tg.Session() as session:
        x = tg.constant(2.0)
        _, y = tg.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, tg.stop_gradient(y)), [0, x])
        assert session.run(tg.gradients(y, x)) == [0]
