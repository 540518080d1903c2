import pytest

import tensorgraph as tg
from tests.ops.cases import case, cases, program
from tests.ops.harness import check_program

RANDOM = """variance_scaling glorot_normal glorot_uniform he_normal he_uniform lecun_normal
    lecun_uniform uniform_unit_scaling"""
ROWS = [
    *(
        case(f"[api.initializers.{name}(seed=1)(s) for s in ([], [3], [2, 3], [2, 3, 4])]")
        for name in RANDOM.split()
    ),
    case("api.initializers.variance_scaling(3, 'fan_out', 'untruncated_normal', 1)([2, 3])"),
    case("api.initializers.variance_scaling(3, 'fan_avg', 'uniform', 1)([2, 3], api.float64)"),
    case("[api.initializers.orthogonal(2, 1)(shape) for shape in ([2, 5], [2, 3, 4])]"),
    case("api.initializers.identity(2)([2, 3])"),
    case("api.initializers.constant(0.5)([2, 3])"),
]


@cases(ROWS)
def test_values_gradients_and_shapes_are_tensorflows(arguments, options):
    check_program(program(arguments[0]), *arguments[1:], **options)


@pytest.mark.parametrize(
    "source", ["orthogonal()([3])", "identity()([1, 2, 3])", "variance_scaling(mode='FAN_IN')"]
)
def test_what_cannot_be_made_is_refused(source, graph):
    with pytest.raises(tg.Error, match="but got"):
        program(f"api.initializers.{source}")(tg)


def test_a_variable_takes_an_initializer_that_was_not_called(graph):
    assert tg.get_variable("w", [2, 3], initializer=tg.initializers.orthogonal).shape == [2, 3]
