import pytest

import tensorgraph as tg
from tests.ops.cases import program
from tests.ops.harness import session_for
from tests.reference import tf

CHECKS = [
    *(
        f"assert_{name}(x, 0.0)"
        for name in "none_equal less less_equal greater greater_equal near".split()
    ),
    *(f"assert_{name}(x)" for name in "negative non_negative positive non_positive".split()),
    "assert_near(x, 0.9, 0.1, 0.05)",
    "assert_rank(x, 1)",
    "assert_rank_at_least(x, 1)",
    "assert_rank_in(x, (0, 2))",
    "assert_all_finite(1 / x, 'infinite')",
    "Assert(api.reduce_all(x > 0), ['x is', x])",
]
VALUES = [-1.0, 0.0, 1.0, [0.0, 1.0], [[1.0]]]


def passes(api, source):
    with api.Graph().as_default() as graph:
        x = api.placeholder(api.float32)
        check = program(f"api.debugging.{source}")(api, x)
    with session_for(graph) as session:
        for value in VALUES:
            try:
                session.run(check.name, {x.name: value})
                yield True
            except tf.errors.InvalidArgumentError:
                yield False


@pytest.mark.parametrize("source", CHECKS)
def test_the_same_values_pass_as_in_tensorflow(source):
    assert list(passes(tg, source)) == list(passes(tf, source))


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("assert_less(1, 2, message='oh')", "assert_less(2, 2, message='oh')"),
        ("assert_rank([1], 1, message='oh')", "assert_rank([1], 2, message='oh')"),
        ("assert_scalar(1, message='oh')", "assert_scalar([1], message='oh')"),
        ("assert_integer(1, 'oh')", "assert_integer(1.0, 'oh')"),
        ("assert_type(1, api.int32, 'oh')", "assert_type(1, api.int64, 'oh')"),
    ],
)
def test_what_is_known_to_fail_raises_at_once(good, bad, graph):
    program(f"api.debugging.{good}")(tg)
    with pytest.raises(tg.Error, match=r"^oh"):
        program(f"api.debugging.{bad}")(tg)
