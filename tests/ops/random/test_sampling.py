import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.builder import build
from tests.ops.cases import case, cases, each, program
from tests.ops.harness import Fed, check_program, check_rule, fed, session_for

SHAPE, SEED, FLOAT = [2, 3], [1, 2], {"dtype": "float32"}
PHILOX = (np.uint64([1]), np.uint64([2, 3]), 1)


def generator():
    handle = build("VarHandleOp", dtype="int64", shape=[3], shared_name="state")
    with tg.control_dependencies(
        [tg.raw_ops.AssignVariableOp(resource=handle, value=np.int64([1, 2, 3]))]
    ):
        return tg.identity(handle)


RULES = [
    *each("RandomUniform RandomStandardNormal TruncatedNormal", SHAPE, **FLOAT),
    case("RandomUniform", Fed(np.int64(SHAPE)), **FLOAT),
    case("RandomUniform", np.int32([]), **FLOAT),
    case("RandomUniformInt", [2, 0], 0, 9),
    case("NonDeterministicInts", SHAPE),
    case("ParameterizedTruncatedNormal", SHAPE, 0.0, 1.0, -1.0, 1.0),
    *each("RandomGamma RandomPoissonV2", SHAPE, fed(4, 5)),
    case("RandomGammaGrad", fed(3), fed(2, 3)),
    case("RandomShuffle", fed(2, 3)),
    case("RandomIndexShuffle", 1, [1, 2, 3], 9),
    case("RandomIndexShuffle", fed(4, dtype="int32"), [1, 2, 3], 9),
    case("RandomIndexShuffle", 1, fed(4, 3, dtype="int32"), 9, knowledge=["full"]),
    case("Multinomial", fed(2, 3), 5),
    case("StatelessMultinomial", fed(2, 3), Fed(np.int32(5)), SEED),
    *each("StatelessRandomNormal StatelessRandomUniform StatelessTruncatedNormal", SHAPE, SEED),
    case("StatelessRandomUniformFullInt", SHAPE, SEED),
    case("StatelessRandomUniformInt", SHAPE, SEED, 0, 9),
    case("StatelessRandomBinomial", SHAPE, SEED, [9.0], fed(3)),
    case("StatelessRandomPoisson", SHAPE, SEED, fed(3), dtype="int32"),
    case("StatelessRandomGammaV2", SHAPE, SEED, fed(3)),
    case("StatelessRandomGammaV3", SHAPE, *PHILOX, fed(3)),
    case("StatelessParameterizedTruncatedNormal", SHAPE, SEED, 0.0, 1.0, -1.0, 1.0),
    *each(
        """StatelessRandomNormalV2 StatelessRandomUniformV2 StatelessTruncatedNormalV2
        StatelessRandomUniformFullIntV2""",
        SHAPE,
        *PHILOX,
    ),
    case("StatelessRandomUniformIntV2", SHAPE, *PHILOX, 0, 9),
    case("StatelessShuffle", fed(2, 3), *PHILOX),
    case("StochasticCastToInt", fed(2, 3), *PHILOX, Tout="int32"),
    case("StatelessRandomGetAlg"),
    *each("StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg", SEED),
    *each(
        "StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatefulUniformFullInt",
        *(generator, 1, SHAPE),
    ),
    case("StatefulUniformInt", generator, 1, SHAPE, 0, 9),
    case("StatefulRandomBinomial", generator, 1, SHAPE, [9.0], fed(3)),
    case("RngReadAndSkip", generator, 1, 2),
]

PROGRAMS = [
    case("api.random_normal([2, 3], seed=4)"),
    case("api.random_normal([], x, y, api.float64, seed=0)", *[fed(3, dtype="float64")] * 2),
    case("api.truncated_normal(api.shape(x), 1, 2, seed=2**40)", fed(2, 3)),
    case("api.truncated_normal(api.TensorShape([2, 0]), seed=1)"),
    case("api.random_uniform([2, 3], seed=-5)"),
    case("api.random_uniform((2, 3), x, 4, seed=4)", fed(3)),
    case("api.random_uniform(x, maxval=9, dtype=api.int64, seed=4)", Fed(np.int64([2, 3]))),
    case("api.random_shuffle(x, seed=4)", fed(5, 2)),
    case("api.multinomial(x, 6, seed=4, output_dtype=api.int32)", fed(2, 3)),
    case("api.raw_ops.RandomGamma(shape=[4], alpha=x + 1, seed=1)", fed(3)),
    case("api.raw_ops.StatelessRandomGammaV2(shape=[4, 3], seed=[1, 2], alpha=x + 1)", fed(3)),
]


@cases(RULES)
def test_rule(arguments, options):
    check_rule(*arguments, **options)


@cases(PROGRAMS)
def test_function(arguments, options):
    check_program(program(arguments[0]), *arguments[1:], **options)


@pytest.mark.parametrize(("graph_seed", "op_seed"), [(7, 3), (0, 0), (2**35, -1), (7, None)])
def test_seeds_give_the_numbers_of_tensorflow(graph_seed, op_seed):
    def draws(api):
        api.set_random_seed(graph_seed)
        samplers = (api.random_normal, api.random_uniform, api.truncated_normal)
        return [sample([3], seed=op_seed) for sample in samplers]

    check_program(draws, order=0)


def draw_twice(graph, tensor):
    results = []
    for _ in range(2):
        with session_for(graph) as session:
            results.append(session.run(tensor.name).tolist())
    return results


def test_without_a_seed_sessions_differ():
    with tg.Graph().as_default() as graph:
        first, second = draw_twice(graph, tg.random_uniform([8]))
    assert first != second


def test_no_two_ops_share_their_seeds_in_bodies_or_copies():
    seeds = []

    def draw():
        sample = tg.random_uniform([2])
        seeds.append((sample.op.get_attr("seed"), sample.op.get_attr("seed2")))
        return sample

    with tg.Graph().as_default() as graph:
        tg.set_random_seed(7)
        tg.cond(draw()[0] > 0.5, draw, draw)
    with graph.copy().as_default():
        draw()
    assert seeds == [(7, 0), (7, 1), (7, 2), (7, 3)]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("api.random_uniform([2], dtype=api.int32)", "needs `maxval`"),
        ("api.random_normal([2, None])", "tg.shape"),
        ("api.random_normal([-1])", "negative size"),
        ("api.random_normal(3)", "rank 1"),
        ("api.random_normal([2], seed=1.5)", "Python integer"),
        ("api.multinomial([[1.0]], -1)", "samples must not be negative"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(source, cause):
    with tg.Graph().as_default() as graph, pytest.raises(tg.Error, match=cause):
        program(source)(tg)
    assert not len(graph)
