"""Values, gradients and static shapes of control flow, beside TensorFlow's own."""

import numpy as np
import pytest

from tests.ops.harness import Fed, check_program, fed
from tests.reference import tf

X, W = fed(3, 4), fed(4, 4, low=-0.5, high=0.5)
YES, NO = Fed(np.array(True)), Fed(np.array(False))


def function_of(api):
    return tf.function(autograph=False) if api is tf else api.function


def repeat(api, count, step, start):
    return api.while_loop(lambda i, h: i < count, lambda i, h: (i + 1, step(h)), [0, start])[1]


def branch(api, x, w, flag):
    return api.cond(flag, lambda: api.tanh(x @ w), lambda: x * x)


def branch_of_structures(api, x, w, flag):
    result = api.cond(flag, lambda: {"a": x, "b": (w * w, 1)}, lambda: {"b": (w, 2), "a": -x})
    return [result["a"], *result["b"]]


def branch_in_loop(api, x, w, flag):
    def step(i, h):
        return i + 1, api.cond(api.equal(i % 2, 0), lambda: api.tanh(h @ w), lambda: h * x)

    return api.while_loop(lambda i, h: i < 3, step, [0, x])[1]


def loop_in_branch(api, x, w, flag):
    return api.cond(flag, lambda: repeat(api, 2, lambda h: api.tanh(h @ w), x), lambda: x * x)


def first_true_case(api, x, w, flag):
    pairs = [(api.logical_not(flag), lambda: x @ w), (api.reduce_sum(w) > 99, lambda: -x)]
    return api.case(pairs, default=lambda: api.sin(x))


@pytest.mark.parametrize("flag", [YES, NO], ids=["true", "false"])
@pytest.mark.parametrize("program", [branch, branch_of_structures, loop_in_branch, first_true_case])
def test_branches(program, flag):
    check_program(program, X, W, flag, order=2 if program is branch else 1, knowledge=["named"])


def recurrence(api, x, w):
    return repeat(api, 3, lambda h: api.tanh(h @ w + x), x)


def no_iteration(api, x, w):
    return repeat(api, 0, lambda h: api.tanh(h @ w), x)


def nested_loops(api, x, w):
    return repeat(api, 2, lambda h: repeat(api, 2, lambda g: api.tanh(g @ w) * h, h), x)


def swapped_variables(api, x, w):
    def step(i, a, b, c):
        return i + 1, b, c, api.sin(a) @ w

    return api.while_loop(lambda i, *_: i < 4, step, [0, x, api.ones_like(x), x * 2])[1]


def limited(api, x, w):
    return api.while_loop(lambda h: True, lambda h: [h * x], [x], maximum_iterations=2)


def growing(api, x, w):
    return api.while_loop(
        lambda i, h: i < 2,
        lambda i, h: (i + 1, api.concat([api.reshape(h @ w, [-1, 4]), w], 0)),
        [0, api.reshape(x, [3, 4])],
        [api.TensorShape([]), api.TensorShape([None, 4])],
    )[1]


def mapped(api, x, w):
    return api.map_fn(lambda row: api.tanh(row * w), x)


def mapped_pairs(api, x, w):
    return api.map_fn(lambda pair: (pair[0] * pair[1], pair[0]), (x, x @ w))


def scanned(api, x, w):
    return api.scan(lambda total, row: api.tanh(total * row), x)


def scanned_backward(api, x, w):
    return api.scan(lambda total, row: api.tanh(total @ w + row), x, w, reverse=True)


def arrays(api, x, w):
    rows = api.TensorArray(api.float32, 0, dynamic_size=True).unstack(x)

    def step(i, h, out):
        h = api.tanh(h @ w + rows.read(i))
        return i + 1, h, out.write(i, h)

    out = api.TensorArray(api.float32, 0, dynamic_size=True)
    out = api.while_loop(lambda i, *_: i < rows.size(), step, [0, w, out])[2]
    return out.stack(), out.concat(), out.gather([2, 0])


def calls(api, x, w):
    @function_of(api)
    def layer(h, scale):
        return api.tanh(h @ w) * scale

    @function_of(api)
    def block(a, b):
        return layer(a, 2.0) * layer(b, 2.0), layer(a, 0.5)

    return block(x, x)


def call_in_loop(api, x, w):
    return repeat(api, 2, function_of(api)(lambda h: api.sin(h @ w)), x)


def gradient_in_loop(api, x, w):
    square = w * w
    return repeat(api, 2, lambda h: h + api.gradients(api.sin(h @ square), h)[0], x)


@pytest.mark.parametrize(
    "program",
    [
        no_iteration,
        swapped_variables,
        limited,
        growing,
        mapped_pairs,
        scanned,
        scanned_backward,
        arrays,
        call_in_loop,
        gradient_in_loop,
    ],
)
def test_first_order(program):
    check_program(program, X, W, knowledge=["named"])


@pytest.mark.parametrize("program", [recurrence, nested_loops, mapped, calls])
def test_second_order(program):
    check_program(program, X, W, order=2, knowledge=["named"])


def test_second_order_of_a_branch_in_a_loop():
    check_program(branch_in_loop, X, W, YES, order=2, knowledge=["full"])


@pytest.mark.parametrize("program", [recurrence, mapped, calls])
def test_unknown_ranks(program):
    check_program(program, X, W, knowledge=["unknown"])
