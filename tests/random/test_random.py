from functools import partial

import pytest

import tensorgraph as tg
from tests.ops.cases import calls, cases, program
from tests.ops.harness import check_program, fed, ints, longs

row = partial(calls, "random")
SEED, TRUE = ints(1, 2), longs([[1], [4]])
ROWS = [
    *row("normal uniform truncated_normal", "[2, 3], 1, 2, seed=1"),
    *row("categorical", "x, 5, api.int32, 1", fed(2, 3), order=0),
    *row("gamma", "[2], x, y, seed=1", fed(3), fed(2, 1)),
    *row("gamma", "[], 2, seed=1"),
    *row("poisson", "x * 9, [2], api.int32, 1", fed(3)),
    *row(
        "stateless_normal stateless_truncated_normal stateless_uniform",
        "[2, 3], x, y, 2",
        SEED,
        fed(3),
    ),
    *row("stateless_uniform", "[5], x, 1, 9, api.int64", SEED),
    *row("stateless_uniform", "[5], [1, 2], None, None, api.int32"),
    *row("stateless_categorical", "x, 5, y", fed(2, 3), SEED, order=0),
    *row("split fold_in", "x, 3", SEED),
    *row(
        "uniform_candidate_sampler log_uniform_candidate_sampler learned_unigram_candidate_sampler",
        "x, 1, 3, True, 9, seed=1",
        TRUE,
    ),
    *row(
        "fixed_unigram_candidate_sampler",
        "x, 1, 3, False, 5, distortion=0.5, unigrams=[5, 4, 3, 2, 1], seed=1",
        TRUE,
    ),
    *row("all_candidate_sampler", "x, 1, 5, True", TRUE),
]


@cases(ROWS)
def test_values_gradients_and_shapes_are_tensorflows(arguments, options):
    check_program(program(arguments[0]), *arguments[1:], **options)


def test_integers_need_both_bounds(graph):
    with pytest.raises(tg.Error, match="both"):
        tg.random.stateless_uniform([], [1, 2], dtype=tg.int32)
