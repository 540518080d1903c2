from collections import namedtuple

import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.harness import session_for

Pair = namedtuple("Pair", "left right")


@pytest.fixture(autouse=True)
def graph():
    with tg.Graph().as_default() as graph:
        yield graph


def run(fetches, feeds=None):
    with tg.control_dependencies(None):
        init = tg.global_variables_initializer()
    session_for(init.graph).close()
    with tg.Session(init.graph) as session:
        session.run(init)
        return session.run(fetches, feeds)


def test_only_the_chosen_branch_has_its_effects():
    flag, total = tg.placeholder(tg.bool), tg.Variable(0)
    step = tg.cond(flag, lambda: total.assign_add(1).op, tg.no_op)
    with tg.control_dependencies([step]):
        after = total.read_value()
    assert [run(after, {flag: value}) for value in (True, False, [True])] == [1, 0, 1]


def test_python_values_take_the_dtype_of_the_other_branch():
    x = tg.constant(2.0, tg.float64)
    assert run(tg.cond(x < 0, lambda: [1], lambda: x)) == 2
    assert run(tg.cond(True, lambda: [1], lambda: [x], strict=True)) == [1]


def test_case():
    x = tg.placeholder(tg.int32, [])
    pairs = [(x > 5, lambda: "big"), (x > 0, lambda: "small")]
    chosen = [tg.case(pairs, lambda: "none"), tg.case(pairs)]
    assert [run(chosen, {x: n}) for n in (9, 0)] == [[b"big", b"big"], [b"none", b"small"]]
    with pytest.raises(tg.errors.InvalidArgumentError, match="More than one predicate"):
        run(tg.case(pairs, exclusive=True), {x: 9})


def test_effects_keep_their_order():
    value = tg.Variable(1)

    @tg.function
    def steps():
        seen = []
        for _ in range(4):
            seen.append(value.read_value())
            value.assign(value * 2)
            tg.cond(True, lambda: value.assign_add(1), lambda: 0)
        return seen

    assert run(steps()) == [1, 3, 7, 15]


def test_effects_keep_their_order_across_iterations():
    value = tg.Variable(0)

    def step(i):
        value.assign(value * 2 + i % 2)
        return i + 1

    with tg.control_dependencies([tg.while_loop(lambda i: i < 20, step, [0])]):
        assert run(value.read_value()) == int("01" * 10, 2)


def test_control_dependencies_around_and_inside_a_body():
    value = tg.Variable(0)
    first, second = value.assign_add(1), value.assign_add(10)

    def inner():
        with tg.control_dependencies([second]):
            return value.read_value()

    with tg.control_dependencies([first]):
        result = tg.cond(True, tg.function(inner), lambda: 0)
    assert run(result) == 11


def test_only_ops_with_effects_are_stateful(graph):
    x = tg.constant(1.0)
    for body in (tg.sin, lambda h: h + tg.random_uniform([])):
        tg.function(body)(x)
        tg.cond(x > 0, lambda: body(x), lambda: x)  # noqa: B023
        tg.while_loop(lambda h: h < 0, body, [x])
    assert [op.type for op in graph if any(op.attrs.functions())] == [
        *("PartitionedCall", "StatelessIf", "StatelessWhile"),
        *("StatefulPartitionedCall", "If", "While"),
    ]


def test_a_loop_over_structures():
    start = [0, {"pair": Pair(tg.constant(1.0), np.float32(1)), "none": None}]

    def step(i, state):
        left, right = state["pair"]
        return i + 1, {"none": None, "pair": Pair(right, left + right)}

    _, state = tg.while_loop(lambda i, _: i < 5, step, start)
    assert state["none"] is None and run(state["pair"].right) == 13
    assert isinstance(
        tg.while_loop(lambda i: i < 2, lambda i: i + 1, [0], return_same_structure=True), list
    )


def test_a_loop_variable_may_change_its_shape_unannounced(graph):
    def double(h):
        return tg.cond(True, lambda: tg.concat([h, tg.ones_like(h)], 0), lambda: h)

    grown = tg.while_loop(lambda h: tg.size(h) < 16, double, [tg.zeros([1, 2])])
    assert grown.shape == [None, 2] and run(grown).sum() == 14
    assert len(graph.functions) == 4


def test_variables_made_in_a_body_are_made_once():
    def grow(h):
        with tg.variable_scope("cell"):
            return tg.concat([h, tg.get_variable("w", [1], initializer=tg.ones_initializer())], 0)

    grown = tg.while_loop(lambda h: tg.size(h) < 3, grow, [tg.zeros([1])])
    assert run(grown).tolist() == [0, 1, 1]
    assert [variable.name for variable in tg.global_variables()] == ["cell/w:0"]


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_body_that_is_called_again_leaves_one_of_each_variable(graph, is_nested):
    kept = []

    def grow(h):
        kept[:] = kept or [tg.Variable([1.0])]
        fresh = tg.Variable(lambda: kept[0] * 2)
        with tg.variable_scope(None, "layer", regularizer=tg.nn.l2_loss):
            return tg.concat([h, kept[0], fresh, tg.get_variable("w", initializer=[3.0])], 0)

    def loop(body, start):
        return tg.while_loop(lambda h: tg.size(h) < 3, body, [start])

    grown = loop((lambda h: loop(grow, h)) if is_nested else grow, tg.zeros([1]))
    assert run(grown).tolist() == [0, 1, 2, 3]
    assert len(tg.trainable_variables()) == sum(op.type == "VarHandleOp" for op in graph) == 3
    assert len(tg.get_collection(tg.GraphKeys.REGULARIZATION_LOSSES)) == 1


def test_a_variable_that_a_body_makes_for_later_stays():
    kept = []

    def grow(h):
        kept[:] = kept or [tg.Variable(5)]
        return tg.concat([h, h], 0)

    tg.while_loop(lambda h: tg.size(h) < 3, grow, [tg.zeros([1])])
    assert run(kept) == [5]


def test_what_a_loop_captures_in_vain_needs_no_feed():
    unused = tg.placeholder(tg.float32)
    assert run(tg.while_loop(lambda h: h < 3, lambda h: (h * unused, h + 1)[1], [0.0])) == 3


def test_a_function_runs_on_the_device_of_each_call():
    double = tg.function(lambda x: x * 2)
    with tg.device("/job:nowhere"):
        double(np.int32(1))
    assert run(double(np.int32(1))) == 2


def test_named_dimensions_come_through():
    x = tg.placeholder(tg.float32, ["seq", "batch", 3])
    assert str(tg.map_fn(lambda row: row[:, :2], x).shape) == "(seq, batch, 2)"
    assert str(tg.scan(tg.add, x).shape) == "(seq, batch, 3)"
    loaded = tg.loads(tg.dumps(x.graph, "pb"))
    for op in x.graph:
        assert [t.shape for t in loaded[op.name].outputs] == [t.shape for t in op.outputs]


def test_mapping_no_rows_and_other_dtypes():
    x = tg.placeholder(tg.float32, [None, 2])
    signs = tg.map_fn(lambda row: {"positive": row > 0}, x)
    assert run(signs, {x: np.zeros((0, 2))})["positive"].shape == (0, 2)


def test_a_tensor_array():
    array = tg.TensorArray(tg.int32, 3, element_shape=[None])
    assert run(array.write(1, [7, 8]).stack()).tolist() == [[0, 0], [7, 8], [0, 0]]
    pieces = array.split([1, 2, 3], [2, 1]).scatter([1], [[9, 9, 9]])
    assert run(pieces.concat()).tolist() == [1, 2, 9, 9, 9]
    assert run(tg.cond(True, lambda: pieces, lambda: array).size()) == 2


def test_a_function_is_traced_once_for_each_signature_and_graph(graph):
    traced = []

    @tg.function(name="scaled")
    def scale(x, by=2):
        """Its own words."""
        traced.append((str(x.shape), by))
        return x * by

    first, second = (tg.placeholder(tg.int32, [None]) for _ in range(2))
    results = [scale(first), scale(second), scale(first, by=3), scale(np.int32(5))]
    tg.cond(True, lambda: scale(first), lambda: first)
    assert traced == [("(None,)", 2), ("(None,)", 3), ("()", 2)]
    assert [np.sum(value) for value in run(results, {first: [1], second: [2]})] == [2, 4, 3, 10]
    assert results[0].op.name == "scaled" and scale.__doc__ == "Its own words."
    with tg.Graph().as_default():
        scale(np.int32(5))
    assert len(traced) == 4


def test_a_method_and_a_variable_as_arguments():
    class Counter:
        def __init__(self, step):
            self.step = step

        @tg.function
        def advance(self, variable):
            variable.assign_add(self.step)

    one, other = tg.Variable(0), tg.Variable(0)
    with tg.control_dependencies([Counter(1).advance(one), Counter(5).advance(other)]):
        assert run([one.read_value(), other.read_value()]) == [1, 5]


def test_training_inside_a_loop_inside_a_function():
    weight, optimizer = tg.Variable(8.0), tg.train.GradientDescentOptimizer(0.25)

    def step(i):
        optimizer.minimize(tg.reduce_sum(tg.map_fn(lambda x: x * weight * weight, tg.ones([1]))))
        return i + 1

    @tg.function
    def train():
        tg.while_loop(lambda i: i < 3, step, [0])
        return weight.read_value()

    assert run(train()) == 1


def test_two_bodies_draw_different_numbers():
    tg.set_random_seed(1)
    first, second = run([tg.function(lambda: tg.random_uniform([4]))() for _ in range(2)])
    assert (first != second).any()


def leaked(x):
    inner = []
    tg.cond(True, lambda: inner.append(x + 1) or x, lambda: inner[0])


def recursive(x):
    again = tg.function(lambda y: again(y))
    again(x)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: tg.cond(x > 0, lambda: x, lambda: x), "single bool.*tg.where"),
        (lambda x: tg.cond(x[0], lambda: x, lambda: x), "must be a bool"),
        (lambda x: tg.cond(True, x, x), "must be a function"),
        (lambda x: tg.cond(True, lambda: (x, x), lambda: x), r"\(\*, \*\) and another \*"),
        (lambda x: tg.cond(True, lambda: x, lambda: x > 0), "float32 in one and bool in another"),
        (lambda x: tg.case([]), "one or more pairs"),
        (
            lambda x: tg.while_loop(lambda h: True, lambda h: (h, h), [x]),
            "structure of `loop_vars`",
        ),
        (lambda x: tg.while_loop(lambda h: True, lambda h: h > 0, [x]), "starts as.*tg.cast"),
        (lambda x: tg.while_loop(lambda h: h, lambda h: h, [x]), "must be a bool"),
        (lambda x: tg.while_loop(lambda h: True, lambda h: h[1:], [x], [[2]]), "does not fit"),
        (lambda x: tg.while_loop(lambda h: True, lambda h: h, [x], [[2], [2]]), "shape_invariants"),
        (lambda x: tg.while_loop(bool, abs, [x], maximum_iterations=1.5), "single integer"),
        (lambda x: tg.map_fn(abs, [1.0, 2.0]), "rank 1 or more"),
        (lambda x: tg.map_fn(abs, (x, x[1:])), "must be equal"),
        (lambda x: tg.map_fn(abs, x, tg.int32), "said to return int32"),
        (lambda x: tg.scan(lambda a, b: (a, b), x), "structure of its first argument"),
        (lambda x: tg.function(lambda: tg.placeholder(tg.int32))(), "cannot be fed"),
        (leaked, "cannot be used outside"),
        (recursive, "calls itself"),
    ],
)
def test_mistakes_teach_and_leave_no_function(graph, mistake, message):
    with pytest.raises(tg.Error, match=message):
        mistake(tg.constant([1.0, 2.0]))
    assert not graph.functions
