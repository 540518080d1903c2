import pytest

import tensorgraph as tg
from tensorgraph.graph.effects import Effect, Effects, has_effects


@pytest.mark.parametrize(
    ("op_type", "expected"),
    [
        ("AddV2", False),
        ("Assign", True),
        ("InplaceAdd", True),
        ("RandomUniform", True),
        ("ReadFile", True),
        ("NobodysOp", True),
    ],
)
def test_effects_of_one_op(op_type, expected):
    assert has_effects(tg.Graph().add(op_type)) is expected


def test_a_call_has_the_effects_of_what_it_reaches():
    with tg.Graph().as_default():
        noisy = tg.function(lambda x: x + tg.random_normal([]))
        assert has_effects(tg.function(lambda x: -noisy(x))(tg.constant(1.0)).op)
        assert not has_effects(tg.function(tg.negative)(tg.constant(1.0)).op)


def test_the_kinds_of_effect():
    with tg.Graph().as_default():
        variable, x = tg.Variable(1.0), tg.constant(1.0)
        expected = {
            (x + x).op: Effect.NONE,
            variable.read_value().op: Effect.READ,
            tg.random_shuffle([1, 2]).op: Effect.RANDOM,
            tg.assert_equal(x, variable): Effect.CHECK,
            tg.print(x): Effect.SIDE_EFFECT,
            variable.assign(x, read_value=False): Effect.SIDE_EFFECT | Effect.WRITE,
            tg.cond(x > 0, variable.read_value, lambda: tg.random_normal([])).op.inputs[0].op: (
                Effect.READ | Effect.RANDOM
            ),
        }
    effects = Effects()
    assert {op: effects.of(op) for op in expected} == expected
    assert [effects.must_run(op) for op in expected] == [0, 0, 0, 1, 1, 1, 0]
    assert [effects.any(op) for op in expected] == list(map(has_effects, expected))


@pytest.mark.parametrize("first", ["f", "g", "h"])
def test_functions_that_call_each_other_share_their_effects(first):
    graph = tg.Graph()
    calls = {"f": ("Assert", "g"), "g": ("RandomUniform", "h"), "h": ("NoOp", "f")}
    for name, op_types in calls.items():
        function = graph.functions.create(name)
        for op_type in op_types:
            function.graph.add(op_type)
        graph.functions.add(function)
    effects = Effects()
    found = {effects.of(graph.add(name)) for name in (first, *calls)}
    assert found == {Effect.CHECK | Effect.RANDOM}
