from functools import partial

import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.cases import calls, case, cases, program
from tests.ops.harness import Fed, check_program, fed, longs

row = partial(calls, "nn")
LINES, IMAGES, VOLUMES = fed(2, 7, 2), fed(1, 6, 5, 2), fed(1, 5, 4, 5, 2)
RANKED = {"knowledge": ["partial"]}
FULL = {"knowledge": ["full"]}
CLASSES = fed(6, 3), fed(6), longs([[1, 2], [4, 0]]), fed(2, 3)
SAMPLE = "api.nn.uniform_candidate_sampler(z, 2, 4, True, 6, seed=1)"
BAGS = "api.SparseTensor([[0, 0], [0, 1], [2, 0], [2, 1]], {}, [4, 2])"
IDS, WEIGHTS = BAGS.format("api.constant([3, 0, 1, 1], api.int64)"), BAGS.format("y")
ODD_IDS = BAGS.format("api.constant([3, -1, 1, 2], api.int64)")
LABELS = "api.SparseTensor([[0, 0], [0, 1], [1, 0], [2, 0]], [0, 0, 1, 1], [3, 2])"
ROWS = [
    *row("convolution", "x, y, 'SAME', [2]", LINES, fed(3, 2, 3), **RANKED),
    *row("convolution", "x, y, 'SAME', dilation_rate=[2]", LINES, fed(2, 2, 3), **FULL),
    *row("convolution", "x, y, 'VALID', [2, 1]", IMAGES, fed(2, 3, 2, 3), **RANKED),
    *row(
        "convolution",
        "x, y, 'SAME', dilations=[2, 1, 3]",
        VOLUMES,
        fed(2, 2, 2, 2, 1),
        **FULL,
    ),
    *row("conv1d_transpose conv_transpose", "x, y, [2, 14, 3], 2", LINES, fed(3, 3, 2)),
    *row("conv_transpose", "x, y, [1, 12, 10, 3], 2", IMAGES, fed(3, 3, 3, 2)),
    *row(
        "atrous_conv2d_transpose", "x, y, [1, 6, 5, 3], 3, 'SAME'", IMAGES, fed(2, 3, 3, 2), **FULL
    ),
    *row(
        "atrous_conv2d_transpose", "x, y, [1, 8, 9, 3], 2, 'VALID'", IMAGES, fed(2, 3, 3, 2), **FULL
    ),
    *row("conv2d_backprop_input", "[1, 6, 5, 3], y, x, [1] * 4, 'SAME'", IMAGES, fed(2, 2, 3, 2)),
    *row("conv2d_backprop_filter", "x, [2, 2, 2, 2], x, [1] * 4, 'SAME'", IMAGES),
    *row("depthwise_conv2d_native", "x, y, [1, 2, 2, 1], 'SAME'", IMAGES, fed(2, 2, 2, 2)),
    *row("max_pool1d avg_pool1d max_pool_v2 avg_pool_v2", "x, 3, 2, 'SAME'", LINES, **RANKED),
    *row("max_pool2d avg_pool2d", "x, [2, 3], 2, 'VALID'", IMAGES),
    *row("max_pool_v2 avg_pool_v2", "x, 2, 2, 'SAME'", VOLUMES, **RANKED),
    *row("pool", "x, [3], 'AVG', 'VALID', [2]", LINES, **RANKED),
    *row("pool", "x, [2, 3], 'MAX', 'SAME', strides=[2, 2]", IMAGES),
    *row("max_pool_with_argmax", "x, [1, 2, 2, 1], [1, 2, 2, 1], 'SAME'", IMAGES),
    *(
        case(
            f"api.nn.fractional_{kind}_pool(x, [1, 1.5, 1.5, 1], seed=1, deterministic=True)[0]",
            IMAGES,
        )
        for kind in ("max", "avg")
    ),
    *row("dilation2d erosion2d", "x, y, [1] * 4, [1, 2, 1, 1], 'SAME'", IMAGES, fed(2, 2, 2)),
    *row("crelu", "x - 0.5, axis=1", LINES),
    *row("relu_layer", "x - 0.5, y, z", fed(2, 3), fed(3, 4), fed(4)),
    *row("weighted_moments", "x, [0, 1], y", LINES, fed(7, 1)),
    *row("weighted_moments", "x, [1], y, keep_dims=True", LINES, fed(7, 1)),
    *row("normalize_moments", "*api.nn.sufficient_statistics(x, [0, 1], y)", LINES, fed(2)),
    *row("batch_norm_with_global_normalization", "x, y, y, y, y, 0.1, False", IMAGES, fed(2)),
    *row("log_poisson_loss", "x * 3, y, True", fed(2, 3), fed(2, 3, low=-1)),
    *row("nce_loss sampled_softmax_loss", f"x, y, z, u, 4, 6, 2, {SAMPLE}", *CLASSES, **RANKED),
    *row("sampled_softmax_loss", "[x[:3], x[3:]], y, z, u, 3, 6, 2, seed=1", *CLASSES, **FULL),
    *row("ctc_loss", f"{LABELS}, x, [4, 2, 5], time_major=False", fed(3, 5, 3)),
    *(
        case(
            f"(lambda paths, scores: [scores, *(p.values for p in paths)])(*api.nn.{call})",
            fed(5, 2, 3),
            order=0,
        )
        for call in ("ctc_greedy_decoder(x, [5, 3])", "ctc_beam_search_decoder(x, [5, 3], 4, 2)")
    ),
    *row("embedding_lookup_sparse", f"x, {IDS}, None, combiner='sum', max_norm=1", fed(4, 3)),
    *row("embedding_lookup_sparse", f"x, {IDS}, {WEIGHTS}", fed(4, 3, 2), fed(4), **RANKED),
    *row(
        "embedding_lookup_sparse",
        f"x, {IDS}, {WEIGHTS}, combiner='sqrtn'",
        fed(4, 3),
        fed(4),
        **RANKED,
    ),
    *row("safe_embedding_lookup_sparse", f"x, {ODD_IDS}, default_id=2", fed(4, 3), **RANKED),
    *row(
        "safe_embedding_lookup_sparse",
        f"x, {ODD_IDS}, {WEIGHTS}",
        fed(4, 3),
        Fed(np.float32([1, 2, -1, 3])),
        **RANKED,
    ),
]


@cases(ROWS)
def test_values_gradients_and_shapes_are_tensorflows(arguments, options):
    check_program(program(arguments[0]), *arguments[1:], **options)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("convolution(x, api.ones([2, 2, 1, 1]), 'SAME', 2, 2)", "strides of 1"),
        ("convolution(x, api.ones([2, 2, 1, 1]), data_format='NWC')", "data_format"),
        ("pool(x, [2, 2], 'MAX', 'SAME', 2)", "'VALID'"),
        ("pool(x, [2, 2], 'SUM', 'SAME')", "pooling_type"),
        (
            "atrous_conv2d_transpose(x, api.ones([2, 2, 1, 1]), [1, 6, 4, 1], 2, 'SAME')",
            "output_shape",
        ),
    ],
)
def test_mistakes_are_refused(source, message, graph):
    with pytest.raises(tg.Error, match=message):
        program(f"api.nn.{source}")(tg, tg.ones([1, 4, 6, 1]))
