"""The values, gradients, shapes and names of `tg.nn` beside TensorFlow's."""

import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.cases import case, cases, on_stock_kernels, program
from tests.ops.harness import Fed, check_program, fed, session_for
from tests.reference import imported, tf

X, CUBE = fed(3, 4, low=-8, high=8), fed(2, 3, 4, low=-2, high=2)
IMAGES, VOLUMES, FILTER = fed(2, 5, 6, 4), fed(1, 4, 3, 4, 2), fed(3, 2, 4, 2, low=-1)
CHANNELS = [fed(4, low=low) for low in (0.1, 0.2, 0.3, 0.4)]
MOMENTS = [vector.value for vector in CHANNELS[2:]]
LABELS = np.float32([[0, 1, 0, 0], [0.5, 0, 0.5, 0], [0, 0, 0, 1]])
IDS = Fed(np.int32([[6, 0, 3], [2, 6, 5]]))
SHARDS = [fed(3, 4), fed(2, 4), fed(2, 4, low=-1)]
TWICE, VALUES, RANKED = {"order": 2}, {"order": 0}, {"knowledge": ["full", "named"]}
PADS = [[0, 0], [1, 2], [0, 1], [0, 0]]

FUNCTIONS = [
    *(case(f"{f}(x)", X, **TWICE) for f in ("relu", "relu6", "elu", "selu", "softplus", "swish")),
    *(case(f"{f}(x)", X) for f in ("softsign", "sigmoid", "tanh", "l2_loss")),
    case("relu(x)", fed(0, 2)),
    case("leaky_relu(x, 0.3)", X, **TWICE),
    case("leaky_relu([-1, 2])"),
    case("swish(x, y)", X, Fed(np.float32(0.5)), knowledge=["full"]),
    case("softmax(x)", CUBE, **TWICE),
    case("softmax(x, -2)", CUBE, **RANKED),
    case("softmax(x * 500, axis=0)", CUBE, **VALUES, **RANKED),
    case("softmax(x)", fed(0, 3)),
    case("log_softmax(x)", CUBE, **TWICE),
    case("log_softmax(x, 1)", CUBE, **RANKED),
    case("bias_add(x, y)", CUBE, fed(4), **TWICE),
    case("bias_add(x, y, 'NCW')", CUBE, fed(3), **TWICE),
    case("xw_plus_b(x, y, z)", X, fed(4, 2), fed(2)),
    case("dropout(x, 0.7, seed=1)", CUBE),
    case("dropout(x, rate=0.4, noise_shape=[2, 1, 4], seed=1)", CUBE),
    case("dropout(x, rate=0.4, noise_shape=[None, 1, None], seed=1)", CUBE, knowledge=["full"]),
    case("dropout(x, y, seed=1)", CUBE, Fed(np.float32(0.5)), knowledge=["named"]),
    case("dropout(x, rate=0)", CUBE),
    # Losses
    case("sigmoid_cross_entropy_with_logits(labels=y, logits=x * 20)", X, Fed(LABELS), **TWICE),
    case("sigmoid_cross_entropy_with_logits(labels=y, logits=x * 0)", X, LABELS),
    case("weighted_cross_entropy_with_logits(y, x, 3.0)", X, Fed(LABELS)),
    case("softmax_cross_entropy_with_logits(labels=y, logits=x)", X, Fed(LABELS)),
    case("softmax_cross_entropy_with_logits_v2(y, x)", X, LABELS, **TWICE),
    case("softmax_cross_entropy_with_logits_v2(y, x)", X, Fed(LABELS)),
    case("softmax_cross_entropy_with_logits_v2(y, x)", X, LABELS, knowledge=["partial"]),
    case("softmax_cross_entropy_with_logits_v2(y, x, axis=1)", CUBE, fed(2, 3, 4)),
    case("softmax_cross_entropy_with_logits_v2([0, 1, 0, 0], x)", fed(4)),
    case(
        "softmax_cross_entropy_with_logits_v2(y, x)",
        fed(3, 4, dtype="float16"),
        LABELS,
        tolerance=1e-2,
    ),
    case("sparse_softmax_cross_entropy_with_logits(labels=[1, 3, 0], logits=x)", X, **TWICE),
    case("sparse_softmax_cross_entropy_with_logits(labels=y % 4, logits=x)", CUBE, IDS),
    # Normalization
    case("moments(x, [0, -1])", CUBE, **TWICE),
    case("moments(x, [1], keep_dims=True)", CUBE),
    case("moments(x, 0)", fed(3, 4, dtype="float16"), tolerance=1e-2),
    case("l2_normalize(x)", CUBE),
    case("l2_normalize(x, [0, -1], epsilon=20.0)", CUBE),
    case("l2_normalize(x, 1)", fed(2, 3, dtype="complex64"), **VALUES),
    case("lrn(x, 1, 2.0, 0.5, 0.75)", IMAGES),
    case("batch_normalization(x, y, z, u, v, 0.01)", CUBE, *CHANNELS),
    case("batch_normalization(x, y, z, None, None, 0.01)", CUBE, *CHANNELS[:2]),
    case("fused_batch_norm(x, y, z)", IMAGES, *CHANNELS[:2], **VALUES),
    case(
        "fused_batch_norm(x, y, z, u, v, exponential_avg_factor=0.1)", IMAGES, *CHANNELS, **VALUES
    ),
    *(
        case(
            f"fused_batch_norm(x, y, z, u, v, 0.1, '{layout}', {is_training})[0]",
            *(fed(*[4] * len(layout)), *CHANNELS[:2], *MOMENTS),
            order=2,
            knowledge=["named"],
            tolerance=1e-3,
        )
        for layout in ("NHWC", "NCHW", "NDHWC")
        for is_training in (True, False)
    ),
    # Convolutions and pooling
    case("conv2d(x, y, [1, 2, 1, 1], 'SAME')", IMAGES, FILTER, order=2, tolerance=1e-3),
    case(f"conv2d(x, filters=y, strides=2, padding={PADS})", IMAGES, FILTER),
    case("conv2d(x, y, 1, 'VALID', dilations=[2, 1])", IMAGES, FILTER, **VALUES),
    case("conv2d(x, y, 2, 'SAME')", fed(2, 1, 5, 6, 4), FILTER, **RANKED),
    on_stock_kernels(case("conv2d(x, y, 1, 'SAME')", fed(0, 5, 6, 4), FILTER)),
    case("conv1d(x, y, 2, 'SAME')", CUBE, fed(2, 4, 3)),
    case(
        "conv3d(x, y, [1, 2, 1, 1, 1], 'VALID')",
        VOLUMES,
        fed(2, 2, 2, 2, 3),
        **TWICE,
        tolerance=1e-3,
    ),
    case("atrous_conv2d(x, y, 2, 'SAME')", IMAGES, FILTER.value, **RANKED),
    case("depthwise_conv2d(x, y, [1, 2, 2, 1], 'SAME')", IMAGES, FILTER, **TWICE, tolerance=1e-3),
    case("depthwise_conv2d(x, y, [1] * 4, 'VALID', rate=[2, 3])", IMAGES, FILTER, **RANKED),
    case(f"depthwise_conv2d(x, y, [1] * 4, {PADS}, dilations=[2, 1])", IMAGES, FILTER, **RANKED),
    case("separable_conv2d(x, y, z, [1] * 4, 'SAME')", IMAGES, FILTER, fed(1, 1, 8, 3, low=-1)),
    case("conv2d_transpose(x, y, [2, 9, 12, 3], 2)", IMAGES, fed(3, 3, 3, 4)),
    case("conv2d_transpose(x, y, [api.shape(x)[0], 7, 8, 3], 1, 'VALID')", IMAGES, fed(3, 3, 3, 4)),
    case("conv3d_transpose(x, y, [1, 8, 6, 8, 3], 2)", VOLUMES, fed(2, 2, 2, 3, 2)),
    case("max_pool(x, [1, 2, 3, 1], 2, 'SAME')", IMAGES, **TWICE),
    case(f"max_pool(value=x, ksize=3, strides=[2, 1], padding={PADS})", IMAGES),
    case("avg_pool(x, 3, [1, 2, 2, 1], 'SAME')", IMAGES, **TWICE),
    case("max_pool3d(x, 2, 1, 'VALID')", VOLUMES, **TWICE),
    case("avg_pool3d(x, 2, 2, 'SAME')", VOLUMES, **TWICE),
    # Selection
    case("top_k(x, 2)", CUBE),
    case("top_k(x, 2)", fed(0, 3), **VALUES),
    case("top_k(x).values", fed(5)),
    case("top_k(x, y, index_type=api.int64)", CUBE, Fed(np.int32(0)), **VALUES),
    case("in_top_k(x, [1, 3, 0], 2)", X),
    case("embedding_lookup(x, y)", fed(7, 2, 2), IDS),
    case("embedding_lookup([x], 3)", fed(7, 2)),
    case("embedding_lookup(x, y, max_norm=1.0)", fed(7, 4), IDS),
    case("embedding_lookup(x, y)", SHARDS, IDS),
    case("embedding_lookup(x, y, 'div', max_norm=1.0)", SHARDS, IDS),
]

WINDOW = "strides=[1, 2, 2, 1], padding='SAME'"
BLOCK = (
    "seq_len_max=2, x=x, cs_prev=y, h_prev=y, w=z, wci=u, wcf=u, wco=u, b=z[0], use_peephole=True"
)
RAW_GRADIENTS = [
    case("BiasAddV1(value=x, bias=y)", CUBE, fed(4)),
    *(
        case(
            f"{op_type}(x=x, scale=y, offset=z, mean=u, variance=v, is_training={mode})[0]",
            IMAGES,
            *CHANNELS,
        )
        for op_type in ("FusedBatchNorm", "FusedBatchNormV2")
        for mode in (True, False)
    ),
    case(f"MaxPoolV2(input=x, ksize=[1, 2, 2, 1], {WINDOW})", IMAGES, **TWICE),
    case(f"MaxPoolWithArgmax(input=x, ksize=[1, 2, 2, 1], {WINDOW})", IMAGES),
    *(
        case(
            f"Fractional{kind}Pool(value=x, pooling_ratio=[1, 1, 2, 1], overlapping=True)",
            IMAGES,
        )
        for kind in ("Max", "Avg")
    ),
    case(f"Dilation2D(input=x, filter=y, rates=[1, 1, 2, 1], {WINDOW})", IMAGES, fed(2, 2, 4)),
    case(
        f"ExtractImagePatches(images=x, ksizes=[1, 3, 2, 1], rates=[1, 1, 2, 1], {WINDOW})",
        IMAGES,
        **RANKED,
    ),
    case(
        "ExtractVolumePatches(input=x, ksizes=[1, 2, 2, 2, 1], strides=[1] * 5, padding='SAME')",
        VOLUMES,
        knowledge=["full"],
    ),
    case("NthElement(input=x, n=1)", CUBE),
    case(
        "CTCLoss(inputs=x, labels_indices=y, labels_values=[1, 2, 0], sequence_length=[2] * 3)[0]",
        CUBE,
        [[0, 0], [1, 0], [2, 0]],
    ),
    *(
        case(f"{op_type}({BLOCK})[6]", CUBE, fed(3, 2), fed(6, 8), fed(2))
        for op_type in ("BlockLSTM", "BlockLSTMV2")
    ),
]


@cases(FUNCTIONS)
def test_function(arguments, options):
    check_program(program(f"api.nn.{arguments[0]}"), *arguments[1:], **options)


@cases(RAW_GRADIENTS)
def test_gradient_of_a_raw_op(arguments, options):
    check_program(program(f"api.raw_ops.{arguments[0]}"), *arguments[1:], **options)


def _spelled_out_cross_entropy(api, x, y):
    if api is tf:
        return -tf.reduce_sum(tf.nn.softmax(y) * tf.nn.log_softmax(x), -1)
    return tg.nn.softmax_cross_entropy_with_logits_v2(tg.nn.softmax(y), x)


@pytest.mark.parametrize(
    "both",
    [
        lambda api, x, y: tg.nn.softsign(x * y) if api is tg else x * y / (1 + abs(x * y)),
        lambda api, x, y: (tg.nn if api is tg else tf.compat.v2.nn).gelu(x * y),
        lambda api, x, y: (tg.nn if api is tg else tf.compat.v2.nn).gelu(x * y, True),
        _spelled_out_cross_entropy,
    ],
)
def test_second_derivatives_that_tensorflow_1_lacks(both):
    check_program(both, X, fed(3, 4), order=2, knowledge=["full"], tolerance=1e-3)


@pytest.mark.parametrize(
    "source",
    [
        "relu6(x)",
        "leaky_relu(x)",
        "softmax(x)",
        "bias_add(x, [1.0] * 4)",
        "dropout(x, 0.5)",
        "moments(x, [0])[1]",
        "l2_normalize(x)",
        "batch_normalization(x, x, x, x, x, 0.1)",
        "sigmoid_cross_entropy_with_logits(labels=x, logits=x)",
        "sparse_softmax_cross_entropy_with_logits(labels=[1], logits=api.ones([1, 2]))",
        "conv2d(x, x, 1, 'SAME')",
        "conv2d_transpose(x, x, [4] * 4, 1)",
        "depthwise_conv2d(x, x, [1] * 4, 'SAME')",
        "max_pool(x, 2, 2, 'SAME')",
        "avg_pool(x, 2, 2, 'SAME')",
        "top_k(x).indices",
        "embedding_lookup(x, [1])",
    ],
)
def test_default_names(source):
    names = []
    for api in (tg, tf):
        with api.Graph().as_default():
            names.append(program(f"api.nn.{source}")(api, api.placeholder("float32", [4] * 4)).name)
    assert names[0] == names[1]


@pytest.mark.parametrize(
    ("ours", "theirs", "inputs"),
    [
        (
            tg.nn.softmax,
            lambda x, _: tf.nn.softmax(x, 1),
            [CUBE, Fed(np.int32(-2))],
        ),
        (tg.nn.moments, lambda x, _: tf.nn.moments(x, [0, 2]), [CUBE, Fed(np.int32([0, 2]))]),
        (
            lambda x, y: tg.nn.atrous_conv2d(x, y, 2, "SAME"),
            lambda x, y: tf.nn.conv2d(x, y, 1, "SAME", dilations=2),
            [IMAGES, FILTER],
        ),
    ],
)
def test_what_tensorflow_needs_to_know_in_advance_may_be_unknown(ours, theirs, inputs):
    results = []
    for api, function in ((tg, ours), (tf, theirs)):
        with api.Graph().as_default() as graph:
            known = [x.value.shape if api is tf else None for x in inputs]
            operands = [api.placeholder(x.value.dtype.name, s) for x, s in zip(inputs, known)]
            result = (
                api.stack(function(*operands)) if ours is tg.nn.moments else function(*operands)
            )
        with session_for(graph) as session:
            feeds = {operand.name: x.value for operand, x in zip(operands, inputs)}
            results.append(session.run(result.name, feeds))
    np.testing.assert_allclose(*results, atol=1e-5)


@pytest.mark.parametrize(
    "source",
    [
        "conv1d(x[:, :, 0], w[0], [1, 1, 2], 'VALID', data_format='NCW')",
        "conv2d(x, w, [2, 3], 'VALID', data_format='NCHW')",
        "conv2d_transpose(x, w, [2, 4, 16, 18], 2, data_format='NCHW')",
        "depthwise_conv2d(x, w, [1] * 4, 'VALID', [2, 3], data_format='NCHW')",
        "avg_pool(x, [2, 3], 2, 'VALID', 'NCHW')",
    ],
)
def test_shapes_with_channels_first_which_only_gpus_run(source):
    shapes = []
    for api in (tg, tf):
        with api.Graph().as_default():
            x, w = (api.placeholder("float32", shape) for shape in ([2, 4, 8, 9], [3, 2, 4, 4]))
            shapes.append(eval(f"api.nn.{source}", {"api": api, "x": x, "w": w}).shape.as_list())
    assert shapes[0] == shapes[1]


def test_a_dilated_convolution_takes_several_batch_dimensions():
    def dilated(api, x, y):
        if api is tf:
            return tf.nn.conv2d(x, y, 1, "SAME", dilations=2)
        return tg.nn.atrous_conv2d(x, y, 2, "SAME")

    check_program(dilated, fed(2, 3, 5, 6, 4), FILTER, knowledge=["full"], **VALUES)


def test_the_batch_norm_of_old_files_has_gradients():
    with tg.Graph().as_default() as graph:
        x, m, v, beta, gamma = inputs = [tg.constant(x.value) for x in (IMAGES, *CHANNELS)]
        fused = tg.raw_ops.BatchNormWithGlobalNormalization(
            t=x,
            m=m,
            v=v,
            beta=beta,
            gamma=gamma,
            variance_epsilon=0.1,
            scale_after_normalization=True,
        )
        plain = tg.nn.batch_normalization(*inputs, 0.1)
        names = [[g.name for g in tg.gradients(tg.sin(y), inputs)] for y in (fused, plain)]
    old = graph.as_graph_def()
    old.versions.producer, old.versions.min_consumer = 8, 0
    with session_for(imported(old.SerializeToString())) as session:
        for actual, expected in zip(*session.run(names)):
            np.testing.assert_allclose(actual, expected, atol=1e-3)


@pytest.mark.parametrize("op_type", ["CudnnRNN", "CudnnRNNV2", "CudnnRNNV3"])
def test_the_gpu_only_rnn_gradient_is_wired_as_in_tensorflow(op_type):
    wirings = []
    for api in (tg, tf):
        with api.Graph().as_default():
            shapes = {"input": [5, 2, 3], "input_h": [1, 2, 4], "input_c": [1, 2, 4], "params": [9]}
            inputs = {key: api.placeholder("float32", shape, key) for key, shape in shapes.items()}
            lengths = {"sequence_lengths": [5, 4]} if op_type.endswith("V3") else {}
            outputs = getattr(api.raw_ops, op_type)(**inputs, **lengths, seed=3, name="rnn")
            seeds = [api.placeholder("float32", y.shape.as_list(), "seed") for y in outputs[:3]]
            op = api.gradients(list(outputs[:3]), inputs["params"], seeds)[0].op
        sources = [x.op.inputs[0] if x.op.type == "Identity" else x for x in op.inputs]
        wirings.append((op.type, op.get_attr("seed"), [x.name for x in sources]))
    assert wirings[0] == wirings[1]


def test_the_gradient_of_an_embedding_stays_sparse():
    with tg.Graph().as_default():
        shards = [tg.Variable(shard.value) for shard in SHARDS]
        for table in (shards[:1], shards):
            gradients = tg.gradients(tg.nn.embedding_lookup(table, [1, 2], max_norm=1.0), table)
            assert {type(gradient) for gradient in gradients} == {tg.IndexedSlices}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("dropout(x)", "exactly one of `keep_prob` and `rate`"),
        ("dropout(x, rate=1)", "below 1"),
        ("dropout(x, rate=x)", "must be a scalar"),
        ("dropout([1, 2], 0.5)", "must be a float"),
        ("bias_add(x, [1.0] * 4, 'HWNC')", "`data_format`"),
        ("softmax(x, 4)", "out of range"),
        ("conv2d(x, x, [1, 2, 3], 'SAME')", "`strides` must be one number"),
        ("conv2d(x, x, 1.5, 'SAME')", "Python integers"),
        ("conv2d(x, x, 1, 'same')", "SAME"),
        ("conv2d(x, x, 1)", "padding"),
        ("conv2d(x, x, 1, [1, 1])", "a pair for each"),
        ("conv2d(x, x, 1, 1)", "a pair for each"),
        ("atrous_conv2d(x, x, 2, 'same')", "'SAME'"),
        ("atrous_conv2d(x, x, 2, [[1, 1]] * 2)", "a pair for each of NHWC"),
        ("atrous_conv2d(x, x, 2, [[1, 1]] * 4)", "neither dilated nor padded"),
        ("depthwise_conv2d(x, x, 2, 'SAME', rate=2)", "strides of 1"),
        ("conv2d_transpose(x, x, [4, 9, 8, 4], 2)", r"but gives \(4, 5, 4, 4\)"),
        ("max_pool(x, 5, 1, 'VALID')", "does not fit"),
        ("max_pool(x, strides=1, padding='VALID')", "`ksize`"),
        ("fused_batch_norm(x, x, x, is_training=False)", "needs `mean` and `variance`"),
        ("sigmoid_cross_entropy_with_logits(labels=[1.0], logits=x)", "one shape"),
        ("sparse_softmax_cross_entropy_with_logits(labels=x, logits=x)", "one-hot"),
        ("embedding_lookup([], [1])", "at least one shard"),
        ("embedding_lookup(x, [1], 'hash')", "'mod' or 'div'"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(source, cause):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [4] * 4)
        with pytest.raises(tg.Error, match=cause):
            program(f"api.nn.{source}")(tg, x)
    assert len(graph) == 1
