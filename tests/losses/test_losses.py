from functools import partial

import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.cases import calls, case, cases, program
from tests.ops.harness import Fed, check_program, fed, ints, longs, session_for
from tests.reference import tf

row = partial(calls, "losses")
LABELS, OUTPUTS, WEIGHTS = fed(2, 3), fed(2, 3, low=0.9, high=0.99), Fed(np.float32([[2], [0]]))
PAIRED = """absolute_difference mean_squared_error huber_loss log_loss hinge_loss
    mean_pairwise_squared_error sigmoid_cross_entropy"""
REDUCTIONS = "NONE SUM MEAN SUM_OVER_BATCH_SIZE SUM_BY_NONZERO_WEIGHTS"
NAMED = {"knowledge": ["named"]}
ROWS = [
    *row(PAIRED, "x, y, z", LABELS, OUTPUTS, WEIGHTS, **NAMED),
    *row("mean_squared_error mean_pairwise_squared_error", "x, y", LABELS, OUTPUTS),
    *row("mean_squared_error", "[1, 2], x, 0", fed(2, dtype="float64")),
    *row("huber_loss", "x, y, delta=0.4", LABELS, OUTPUTS),
    *row("cosine_distance", "x, y, 1, z", LABELS, OUTPUTS, WEIGHTS, **NAMED),
    *row("sigmoid_cross_entropy softmax_cross_entropy", "x, y, 2, 0.1", LABELS, OUTPUTS),
    *row("softmax_cross_entropy", "[[0, 1, 0]] * 2, x, [1, 3]", fed(2, 3, dtype="float64")),
    *row("sparse_softmax_cross_entropy", "x, y", ints(0, 2), OUTPUTS),
    *row("sparse_softmax_cross_entropy", "x, y, z", longs([[0], [2]]), OUTPUTS, WEIGHTS),
    *(
        case(
            f"api.losses.compute_weighted_loss(x, y, reduction=api.losses.Reduction.{name})",
            LABELS,
            WEIGHTS,
            **NAMED,
        )
        for name in REDUCTIONS.split()
    ),
]


@cases(ROWS)
def test_values_gradients_and_shapes_are_tensorflows(arguments, options):
    check_program(program(arguments[0]), *arguments[1:], **options)


def test_the_total_sums_the_collections():
    def total(api, x):
        nothing = api.losses.get_regularization_loss()
        api.losses.mean_squared_error(x, x * 2, scope="first")
        api.losses.absolute_difference(x, x * 2, loss_collection=None)
        api.losses.add_loss(api.reduce_sum(x))
        api.add_to_collection(api.GraphKeys.REGULARIZATION_LOSSES, api.reduce_max(x))
        assert [loss.name for loss in api.losses.get_losses("first")] == ["first/value:0"]
        return nothing, api.losses.get_total_loss(), api.losses.get_total_loss(False)

    check_program(total, LABELS, **NAMED)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("mean_squared_error(x, x[:, :1])", "must match"),
        ("mean_squared_error(x, x, x[0])", "same rank"),
        ("mean_squared_error(x, x, reduction='mean')", "one of"),
        ("cosine_distance(x, x)", "axis"),
        ("get_total_loss()", "no losses"),
    ],
)
def test_mistakes_are_refused(source, message, graph):
    with pytest.raises(tg.Error, match=message):
        program(f"api.losses.{source}")(tg, tg.ones([3, 3]))


def test_weights_of_unknown_rank_are_checked_in_the_run(graph):
    weights = tg.placeholder(tg.float32)
    loss = tg.losses.compute_weighted_loss(tg.ones([2, 2]), weights)
    with session_for(graph) as session, pytest.raises(tf.errors.InvalidArgumentError, match="rank"):
        session.run(loss.name, {weights.name: [1, 2]})
