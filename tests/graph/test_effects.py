import pytest

import tensorgraph as tg
from tensorgraph.graph.effects import has_effects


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
