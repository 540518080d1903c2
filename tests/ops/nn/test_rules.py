"""Each shape rule beside TensorFlow's inference and its kernel."""

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.builder import build
from tests.ops.cases import case, cases, each, on_stock_kernels
from tests.ops.harness import Fed, check_rule, fed

IMAGES, VOLUMES = fed(2, 7, 8, 4), fed(2, 5, 6, 7, 3)
CHANNELS = [fed(4)] * 4
STRIDED = {"strides": [1, 2, 3, 1], "padding": "SAME"}
STRIDED_3D = {"strides": [1, 2, 1, 3, 1], "padding": "SAME"}
POOL, POOL_3D = {"ksize": [1, 2, 2, 1], **STRIDED}, {"ksize": [1, 2, 2, 2, 1], **STRIDED_3D}
POOLED, POOLED_3D = fed(2, 4, 3, 4), fed(2, 3, 6, 3, 3)
WINDOW = ([1, 2, 2, 1], [1, 2, 3, 1])
ARGMAX = Fed(np.zeros((2, 4, 3, 4), "int64"))
CUTS = (np.array([0, 2, 4, 7]), np.array([0, 2, 4, 6, 8]))
DILATION = {"rates": [1, 2, 1, 1], **STRIDED}
CLASSES = Fed(np.zeros((3, 2), "int64"))
SAMPLING = {"num_true": 2, "num_sampled": 4, "unique": True}
LENGTHS = Fed(np.array([5, 4], "int32"))
STATE, PEEPHOLES = fed(2, 4), [fed(4)] * 3
LSTM = (STATE, STATE, fed(7, 16), *PEEPHOLES, fed(16))
GRU = (fed(2, 3), STATE, fed(7, 8), fed(7, 4), fed(8), fed(4))
CUDNN = (fed(5, 2, 3), fed(2, 2, 4), fed(2, 2, 4), fed(99))
CUDNN_RESULTS = (*[fed(5, 2, 4), *CUDNN[1:3]] * 2, fed(9))
HOST = fed(9, dtype="int8")

RULES = [
    *each("Relu Relu6 LeakyRelu Elu Selu Softplus Softsign Softmax LogSoftmax L2Loss", fed(2, 3)),
    *each("ReluGrad Relu6Grad LeakyReluGrad EluGrad SeluGrad", fed(2, 3), fed(2, 3)),
    *each("SoftplusGrad SoftsignGrad", fed(2, 0), fed(2, 0)),
    *each("BiasAdd BiasAddV1", IMAGES, fed(4)),
    case("BiasAdd", IMAGES, fed(7), data_format="NCHW"),
    case("BiasAddGrad", IMAGES),
    case("BiasAddGrad", IMAGES, data_format="NCHW"),
    case("SoftmaxCrossEntropyWithLogits", fed(2, 3), fed(2, 3)),
    case("SoftmaxCrossEntropyWithLogits", fed(2, 3), fed(3), knowledge=["full", "named"]),
    case("SoftmaxCrossEntropyWithLogits", fed(2, 3), fed(1, 3), precise=False),
    case("SparseSoftmaxCrossEntropyWithLogits", fed(2, 3), fed(2, dtype="int32")),
    # Normalization
    case("LRN", IMAGES),
    case("LRNGrad", IMAGES, IMAGES, IMAGES),
    *each("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", IMAGES, *CHANNELS, is_training=False),
    case("FusedBatchNormV3", IMAGES, fed(7), fed(7), fed(0), fed(0), data_format="NCHW"),
    case("FusedBatchNormV3", VOLUMES, *[fed(3)] * 4, data_format="NDHWC"),
    case("_FusedBatchNormEx", IMAGES, *CHANNELS, [], run=False),
    *map(
        on_stock_kernels,
        each("FusedBatchNormGrad FusedBatchNormGradV2", IMAGES, IMAGES, *CHANNELS[1:]),
    ),
    on_stock_kernels(case("FusedBatchNormGradV3", IMAGES, IMAGES, *CHANNELS)),
    case("_FusedBatchNormGradEx", IMAGES, IMAGES, *CHANNELS, fed(4), IMAGES, run=False),
    # Convolutions
    case("Conv2D", IMAGES, fed(3, 3, 2, 6), **STRIDED),
    on_stock_kernels(case("Conv2D", fed(0, 7, 8, 4), fed(3, 3, 4, 6), **STRIDED)),
    case("Conv3D", VOLUMES, fed(2, 2, 2, 3, 4), **STRIDED_3D),
    case("Conv", fed(3, 2, 7, 8, 4), fed(3, 3, 4, 6), batch_dims=2, **STRIDED),
    case("Conv", VOLUMES, fed(2, 2, 2, 3, 4), **STRIDED_3D),
    case("DepthwiseConv2dNative", IMAGES, fed(3, 3, 4, 2), strides=[1, 2, 2, 1], padding="VALID"),
    case(
        "_FusedConv2D",
        *(IMAGES, fed(3, 3, 4, 6), [fed(6)], []),
        **{"num_args": 1, "fused_ops": ["BiasAdd"], **STRIDED},
    ),
    case("_FusedConv3D", VOLUMES, fed(2, 2, 2, 3, 4), [fed(4)], run=False, **STRIDED_3D),
    case("_FusedDepthwiseConv2dNative", IMAGES, fed(3, 3, 4, 2), [fed(8)], run=False, **STRIDED),
    case(
        "FusedPadConv2D",
        IMAGES,
        [[0, 0], [1, 2], [2, 0], [0, 0]],
        fed(3, 3, 4, 2),
        mode="REFLECT",
        **STRIDED,
    ),
    case(
        "FusedResizeAndPadConv2D",
        *(IMAGES, [9, 5], [[0, 0], [1, 2], [2, 0], [0, 0]], fed(3, 3, 4, 2)),
        **{"mode": "REFLECT", **STRIDED},
    ),
    case("Conv2DBackpropInput", [2, 7, 8, 5], fed(3, 3, 5, 4), POOLED, **STRIDED),
    case("Conv2DBackpropInput", [7, 8], fed(3, 3, 5, 4), POOLED, **STRIDED),
    case("Conv2DBackpropInput", Fed(np.int32([2, 7, 8, 5])), fed(3, 3, 5, 4), POOLED, **STRIDED),
    case("Conv2DBackpropFilter", IMAGES, [3, 3, 4, 4], POOLED, **STRIDED),
    *each(
        "Conv2DBackpropInputV2 Conv2DBackpropFilterV2",
        IMAGES,
        fed(3, 3, 4, 4),
        POOLED,
        run=False,
        **STRIDED,
    ),
    case("Conv3DBackpropInputV2", [2, 5, 6, 7, 3], fed(2, 2, 2, 3, 3), POOLED_3D, **STRIDED_3D),
    case("Conv3DBackpropFilterV2", VOLUMES, [2, 2, 2, 3, 3], POOLED_3D, **STRIDED_3D),
    case(
        "DepthwiseConv2dNativeBackpropInput",
        [2, 7, 8, 2],
        fed(1, 1, 2, 2),
        IMAGES,
        strides=[1] * 4,
        padding="SAME",
    ),
    case(
        "DepthwiseConv2dNativeBackpropFilter",
        IMAGES,
        [3, 3, 4, 1],
        IMAGES,
        strides=[1] * 4,
        padding="SAME",
    ),
    # Pooling and patches
    *each("AvgPool MaxPool MaxPoolWithArgmax", IMAGES, **POOL),
    case("MaxPool", IMAGES, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding="VALID"),
    case(
        "MaxPool",
        fed(2, 3, 7, 8, 4),
        ksize=[1, 1, 2, 2],
        strides=[1, 1, 2, 2],
        padding="VALID",
        data_format="NCHW_VECT_C",
        run=False,
        knowledge=["full"],
    ),
    *each("AvgPool3D MaxPool3D", VOLUMES, **POOL_3D),
    case("MaxPoolV2", IMAGES, *WINDOW, padding="VALID"),
    case("MaxPoolV2", IMAGES, *(Fed(np.int32(sizes)) for sizes in WINDOW), padding="VALID"),
    *each("MaxPoolGrad", IMAGES, POOLED, POOLED, **POOL),
    case("MaxPoolGradGrad", IMAGES, POOLED, IMAGES, **POOL),
    case("MaxPoolGradV2", IMAGES, POOLED, POOLED, *WINDOW, padding="SAME"),
    case("MaxPoolGradGradV2", IMAGES, POOLED, IMAGES, *WINDOW, padding="SAME"),
    case("MaxPoolGradWithArgmax", IMAGES, POOLED, ARGMAX, **POOL),
    case("MaxPoolGradGradWithArgmax", IMAGES, IMAGES, ARGMAX, run=False, **POOL),
    case("MaxPool3DGrad", VOLUMES, POOLED_3D, POOLED_3D, **POOL_3D),
    case("MaxPool3DGradGrad", VOLUMES, POOLED_3D, VOLUMES, **POOL_3D),
    case("AvgPoolGrad", [2, 7, 8, 4], POOLED, **POOL),
    case("AvgPool3DGrad", [2, 5, 6, 7, 3], POOLED_3D, **POOL_3D),
    *each(
        "FractionalAvgPool FractionalMaxPool", IMAGES, pooling_ratio=[1, 1.4, 1.6, 1], precise=False
    ),
    case("FractionalMaxPoolGrad", IMAGES, *[fed(2, 3, 4, 4)] * 2, *CUTS, run=False),
    case("FractionalAvgPoolGrad", np.array([2, 7, 8, 4]), fed(2, 3, 4, 4), *CUTS),
    case("Dilation2D", IMAGES, fed(2, 3, 4), **DILATION | {"padding": "VALID"}),
    *each(
        "Dilation2DBackpropInput Dilation2DBackpropFilter", IMAGES, fed(2, 3, 4), POOLED, **DILATION
    ),
    case("ExtractImagePatches", IMAGES, ksizes=[1, 2, 3, 1], **DILATION | {"padding": "VALID"}),
    case("ExtractVolumePatches", VOLUMES, ksizes=[1, 2, 3, 2, 1], precise=False, **STRIDED_3D),
    # Selection
    case("TopKV2", fed(2, 5), 3),
    case("TopKV2", fed(2, 5), Fed(np.int32(0))),
    case(
        "ApproxTopK", fed(5, 2), k=3, reduction_dimension=0, run=False, knowledge=["full", "named"]
    ),
    *each("TopKUnique TopKWithUnique KthOrderStatistic", fed(2, 5), k=3, run=False),
    case("InTopK", fed(2, 5), fed(2, dtype="int32"), k=2),
    case("InTopKV2", fed(2, 5), fed(2, dtype="int32"), 2),
    case("NthElement", fed(2, 3, 5), 2),
    case("IsotonicRegression", fed(2, 5)),
    *each("DataFormatDimMap DataFormatVecPermute", fed(4, dtype="int32")),
    case("AllCandidateSampler", CLASSES, **SAMPLING),
    *each(
        """LearnedUnigramCandidateSampler LogUniformCandidateSampler UniformCandidateSampler
        ThreadUnsafeUnigramCandidateSampler""",
        CLASSES,
        **{"range_max": 9, **SAMPLING},
    ),
    case("FixedUnigramCandidateSampler", CLASSES, range_max=5, unigrams=[1.0] * 5, **SAMPLING),
    case("ComputeAccidentalHits", CLASSES, fed(4, dtype="int64"), num_true=2),
    # Sequences
    case("CTCLoss", fed(5, 2, 3), np.array([[0, 0], [1, 0]]), [1, 1], LENGTHS),
    case("CTCLossV2", fed(5, 2, 3), np.array([[0, 0], [1, 0]]), [1, 1], LENGTHS, run=False),
    case("CTCGreedyDecoder", fed(5, 2, 3), LENGTHS),
    case("CTCBeamSearchDecoder", fed(5, 2, 3), LENGTHS, beam_width=4, top_paths=2),
    case("LSTMBlockCell", fed(2, 3), *LSTM),
    case("LSTMBlockCellGrad", fed(2, 3), *LSTM, *[STATE] * 8, use_peephole=True),
    *each("BlockLSTM BlockLSTMV2", np.int64(4), fed(5, 2, 3), *LSTM),
    *each(
        "BlockLSTMGrad BlockLSTMGradV2",
        np.int64(4),
        fed(5, 2, 3),
        *LSTM,
        *[fed(5, 2, 4)] * 9,
        use_peephole=True,
    ),
    case("GRUBlockCell", *GRU),
    case("GRUBlockCellGrad", *GRU, *[STATE] * 4),
    *each("CudnnRNN CudnnRNNV2", *CUDNN, direction="bidirectional", run=False),
    case("CudnnRNNV3", *CUDNN, LENGTHS, rnn_mode="gru", run=False),
    case("CudnnRNNV3", *CUDNN, LENGTHS, run=False),
    case("CudnnRNNBackprop", *CUDNN, *CUDNN_RESULTS, run=False),
    case("CudnnRNNBackpropV2", *CUDNN, *CUDNN_RESULTS, HOST, run=False),
    case("CudnnRNNBackpropV3", *CUDNN, LENGTHS, *CUDNN_RESULTS, HOST, run=False),
    case("CudnnRNNParamsSize", 1, 2, 3, T="float32", S="int32", run=False),
    case("CudnnRNNCanonicalToParams", 1, 2, 3, [fed(2, 3)], [fed(2)], run=False),
    case("CudnnRNNCanonicalToParamsV2", 1, 2, 3, [fed(2, 3)], [fed(2)], run=False),
    case("CudnnRNNParamsToCanonical", 1, 2, 3, fed(9), num_params=2, run=False),
    case(
        "CudnnRNNParamsToCanonicalV2",
        1,
        2,
        3,
        fed(9),
        num_params_weights=3,
        num_params_biases=2,
        run=False,
    ),
]


@cases(RULES)
def test_rule(arguments, options):
    check_rule(*arguments, **options)


def placeholders(*shapes):
    return [tg.placeholder(tg.float32, shape) for shape in shapes]


@pytest.mark.parametrize(
    ("op_type", "inputs", "attrs", "expected"),
    [
        ("TopK", [["b", 9]], {"k": 3}, ["(b, 3)"] * 2),
        (
            "BatchNormWithGlobalNormalization",
            [["b", 5, 5, None], *[[3]] * 4],
            {"variance_epsilon": 0.1, "scale_after_normalization": True},
            ["(b, 5, 5, 3)"],
        ),
        (
            "BatchNormWithGlobalNormalizationGrad",
            [["b", 5, 5, 3], *[None] * 4],
            {"variance_epsilon": 0.1, "scale_after_normalization": True},
            ["(b, 5, 5, 3)", *["(3,)"] * 4],
        ),
        ("Conv3DBackpropInput", [["b", 5, 6, 7, 3], None, None], STRIDED_3D, ["(b, 5, 6, 7, 3)"]),
        ("Conv3DBackpropFilter", [None, [2, 2, 2, 3, 4], None], STRIDED_3D, ["(2, 2, 2, 3, 4)"]),
    ],
)
def test_ops_that_tensorflow_has_removed(op_type, inputs, attrs, expected):
    with tg.Graph().as_default():
        op = build(op_type, *placeholders(*inputs), **attrs).op
    assert [str(output.shape) for output in op.outputs] == expected


@pytest.mark.parametrize(
    ("op_type", "inputs", "attrs", "cause"),
    [
        ("BiasAdd", [[2, 3], [4]], {}, "channels and of biases"),
        ("BiasAdd", [[3], [3]], {}, "rank 2 or more"),
        ("Softmax", [[]], {}, "rank 1 or more"),
        ("SoftmaxCrossEntropyWithLogits", [[2, 3, 4], [4]], {}, "must make a matrix"),
        ("Conv2D", [[1, 8, 8, 3], [3, 3, 2, 4]], STRIDED, "has 3 channels"),
        ("Conv2D", [[1, 8, 8, 4], [3, 3, 2, 3]], STRIDED, "equal groups"),
        ("Conv2D", [[1, 8, 8, 4], [3, 3, 4, 3]], STRIDED | {"strides": [1, 0, 1, 1]}, "positive"),
        ("Conv2D", [[1, 8, 8, 4], [3, 3, 4, 3]], STRIDED | {"strides": [1, 1]}, "4 entries"),
        ("Conv2D", [[1, 8, 8, 4], [3, 3, 4, 3]], STRIDED | {"padding": "EXPLICIT"}, "two amounts"),
        ("Conv2D", [[1, 2, 8, 4], [9, 3, 4, 3]], STRIDED | {"padding": "VALID"}, "does not fit"),
        ("DepthwiseConv2dNative", [[1, 8, 8, 4], [3, 3, 2, 1]], STRIDED, "channels must be equal"),
        ("MaxPool", [[1, 8, 8, 4]], POOL | {"ksize": [1, 0, 1, 1]}, "positive sizes"),
        ("FusedBatchNormV3", [[1, 8, 8, 4], *[[3]] * 4], {}, "numbers of channels"),
        ("TopK", [[2, 3]], {"k": 4}, "top 4"),
    ],
)
def test_a_node_that_cannot_run_is_refused(op_type, inputs, attrs, cause):
    with tg.Graph().as_default(), pytest.raises(tg.errors.ShapeError, match=cause):
        build(op_type, *placeholders(*inputs), **attrs)
