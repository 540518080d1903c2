"""One small use of each op, which the generator gives to a consumer."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import tensorgraph as tg
from tensorgraph.builder import build_all
from tensorgraph.values.arrays import Array


class Data(NamedTuple):
    """An operand of the dtype that is being tried."""

    shape: tuple[int, ...]
    is_fed: bool = True
    dtype: str | None = None


class Sample(NamedTuple):
    inputs: tuple[object, ...]
    attrs: dict[str, object]


def _fed(*shape: int, dtype: str | None = None) -> Data:
    return Data(shape, True, dtype)


def _weights(*shape: int) -> Data:
    return Data(shape, False)


SAMPLES: dict[str, Sample] = {}


def _add(op_types: str, *inputs: object, **attrs: object) -> None:
    SAMPLES.update(dict.fromkeys(op_types.split(), Sample(inputs, attrs)))


IMAGE, VOLUME, MATRIX = _fed(1, 4, 6, 4), _fed(1, 4, 4, 6, 2), _fed(3, 4)
_PADS = [[0, 0], [1, 2], [2, 1], [0, 0]]
_WINDOW = {"strides": [1, 2, 2, 1], "padding": "SAME"}
_WINDOW_3D = {"strides": [1, 2, 2, 2, 1], "padding": "SAME"}

_add(
    """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Digamma Elu Erf Erfc Exp Expm1 Floor
    Identity Inv Invert IsFinite IsInf IsNan L2Loss LRN Lgamma Log Log1p LogicalNot Neg OnesLike
    PreventGradient Rank Reciprocal Relu Relu6 Rint Round Rsqrt Selu Shape Sigmoid Sign Sin Sinh
    Size Snapshot Softplus Softsign Sqrt Square StopGradient Tan Tanh Where ZerosLike LeakyRelu
    FakeQuantWithMinMaxArgs""",
    IMAGE,
)
_add(
    """Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Div DivNoNan Equal FloorDiv FloorMod Greater
    GreaterEqual LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mod Mul MulNoNan
    NotEqual Pow RealDiv RightShift SquaredDifference Sub TruncateDiv TruncateMod Xdivy Xlog1py
    Xlogy""",
    IMAGE,
    IMAGE,
)
_add("Softmax LogSoftmax", MATRIX)
_add("AddN IdentityN Pack ShapeN", [MATRIX, MATRIX])
_add("All Any Max Mean Min Prod Sum EuclideanNorm", IMAGE, [1, 2])
_add("ArgMax ArgMin Cumsum Cumprod ExpandDims", MATRIX, 1)
_add("Select SelectV2", _fed(3, 4, dtype="bool"), MATRIX, MATRIX)
_add("ClipByValue", IMAGE, _weights(), Data((), False))
_add("Cast", IMAGE, DstT="float32")
_add("CheckNumerics", IMAGE, message="")
_add("EnsureShape", MATRIX, shape=[3, 4])
_add("BiasAdd BiasAddV1", IMAGE, _weights(4))
_add("MatMul", MATRIX, _weights(4, 2))
_add("BatchMatMul BatchMatMulV2", _fed(2, 3, 4), _fed(2, 4, 2))
_add("BatchMatMulV3", _fed(2, 3, 4), _fed(2, 4, 2), Tout="float32")
_add("Einsum", [_fed(2, 3, 4), _fed(2, 5, 4)], equation="abc,adc->abd")
_add("Conv2D DepthwiseConv2dNative", IMAGE, _weights(3, 3, 4, 2), **_WINDOW)
_add("Conv2DBackpropInput", [1, 8, 12, 2], _weights(3, 3, 2, 4), IMAGE, **_WINDOW)
_add("Conv3D", VOLUME, _weights(3, 3, 3, 2, 2), **_WINDOW_3D)
_add("Conv3DBackpropInputV2", [1, 8, 8, 12, 3], _weights(3, 3, 3, 3, 2), VOLUME, **_WINDOW_3D)
_add("Dilation2D", IMAGE, _weights(2, 2, 4), rates=[1, 1, 1, 1], **_WINDOW)
_add("AvgPool MaxPool", IMAGE, ksize=[1, 2, 2, 1], **_WINDOW)
_add("AvgPool3D MaxPool3D", VOLUME, ksize=[1, 2, 2, 2, 1], **_WINDOW_3D)
_add("MaxPoolV2", IMAGE, [1, 2, 2, 1], [1, 2, 2, 1], padding="SAME")
_add("ExtractImagePatches", IMAGE, ksizes=[1, 2, 2, 1], rates=[1, 1, 1, 1], **_WINDOW)
_add(
    "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
    IMAGE,
    *[Data((4,), False, "float32")] * 4,
    is_training=False,
)
_add("FakeQuantWithMinMaxVars", IMAGE, 0.0, 4.0)
_add("FakeQuantWithMinMaxVarsPerChannel", IMAGE, [0.0] * 4, [4.0] * 4)
_add("ResizeBilinear ResizeNearestNeighbor ResizeBicubic ResizeArea", IMAGE, [3, 11])
_add("CropAndResize", IMAGE, [[0.0, 0.0, 0.5, 0.5]], [0], [2, 2])
_add("DepthToSpace SpaceToDepth", IMAGE, block_size=2)
_add("SpaceToBatchND", IMAGE, [2, 2], [[0, 0], [1, 1]])
_add("BatchToSpaceND", _fed(4, 2, 3, 2), [2, 2], [[0, 0], [1, 1]])
_add("Pad", IMAGE, _PADS)
_add("PadV2", IMAGE, _PADS, _weights())
_add("MirrorPad", IMAGE, _PADS, mode="REFLECT")
_add("Reshape", IMAGE, [1, 96])
_add("Squeeze", _fed(2, 1, 1, 3), squeeze_dims=[1, 2])
_add("Transpose", MATRIX, [1, 0])
_add("Tile", MATRIX, [2, 3])
_add("BroadcastTo", _fed(1, 4), [3, 4])
_add("BroadcastArgs", _fed(1), _fed(1))
_add("Fill", [2, 3], _fed())
_add("Range", 0, _fed(), _weights())
_add("ConcatV2", [IMAGE, IMAGE], 3)
_add("Concat", 3, [IMAGE, IMAGE])
_add("Split", 3, IMAGE, num_split=2)
_add("SplitV", IMAGE, np.array([1, 3], "int32"), 3, num_split=2)
_add("Unpack", MATRIX, num=3)
_add("Slice", IMAGE, [0, 1, 1, 0], [1, 2, 3, 4])
_add("StridedSlice", IMAGE, [0, 1, 1, 0], [1, 3, 4, 4], [1, 1, 1, 1])
_add("ReverseV2", MATRIX, [1])
_add("ReverseSequence", MATRIX, [1, 2, 3], seq_dim=1)
_add("Roll", MATRIX, [1], [1])
_add("Gather", MATRIX, [2, 0])
_add("GatherV2", MATRIX, [2, 0], 1)
_add("GatherNd", MATRIX, [[2, 0]])
_add("ScatterNd", [[2], [0], [1]], MATRIX, [5, 4])
_add("TensorScatterUpdate TensorScatterAdd", MATRIX, [[1]], _fed(1, 4))
_add("OneHot", _fed(3, dtype="int32"), 5, _weights(), _weights())
_add("TopKV2", MATRIX, 2)
_add("Unique", _fed(6))
_add("SegmentSum", MATRIX, [0, 0, 1])
_add(
    "UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd",
    MATRIX,
    [1, 0, 1],
    2,
)
_add("MatrixBandPart", MATRIX, np.int64(-1), np.int64(0))
_add("MatrixDiag", MATRIX)
_add("MatrixDiagV3", MATRIX, 0, -1, -1, _weights())
_add("SparseToDense", [[0], [2]], [4], _fed(2), _weights())
_add("Bucketize", MATRIX, boundaries=[0.5, 2.0])
_add("RandomUniform RandomStandardNormal", _fed(2, dtype="int32"), dtype="float32")
_add("NonMaxSuppressionV3 NonMaxSuppressionV4", _fed(1, 4), _fed(1), 1, 0.5, 0.0)
_add("NonMaxSuppressionV5", _fed(1, 4), _fed(1), 1, 0.5, 0.0, 0.0)


def constant_inputs(op_type: str) -> list[int]:
    """The places of the inputs that the sample gives as constants."""

    def is_fed(given: object) -> bool:
        first = given[0] if isinstance(given, list) else given
        return isinstance(first, Data) and first.is_fed

    return [index for index, given in enumerate(SAMPLES[op_type].inputs) if not is_fed(given)]


def sample_graph(
    op_type: str,
    dtype: str,
    also_fed: int | None = None,
    *,
    marks_images: bool = False,
    is_static: bool = True,
) -> tuple[tg.Graph, dict[str, Array]]:
    """A graph whose `y` is the op's first output, and its feeds.

    With `marks_images`, an image first passes an op that states its layout, as OpenCV needs.
    Unless `is_static`, the first size of each matrix or image is unknown.
    """
    random, feeds = np.random.default_rng(0), dict[str, Array]()

    def fed(value: Array) -> tg.Tensor:
        name = f"x{len(feeds)}"
        feeds[name] = value
        shape = value.shape if is_static or value.ndim < 2 else [None, *value.shape[1:]]
        x = tg.placeholder(value.dtype, shape, name=name)
        is_image = marks_images and value.ndim == 4
        return tg.nn.max_pool(x, [1] * 4, [1] * 4, "VALID") if is_image else x

    def operand(given: object, is_fed: bool) -> object:
        if isinstance(given, list) and isinstance(given[0], Data):
            return [operand(each, False) for each in given]
        if not isinstance(given, Data):
            own = dtype if op_type == "Range" else tg.constant(given).dtype.numpy
            return fed(np.asarray(given, own)) if is_fed else given
        kind = np.dtype(given.dtype or dtype)
        if kind.kind == "f":
            # Scalars are bounds or steps, which must be in order.
            size = random.uniform(0.1, 0.9, given.shape) if given.shape else 0.6
            value = np.asarray(size + (op_type == "Acosh"), kind)
        else:
            low = 0 if kind.kind == "b" else 1
            value = np.asarray(
                random.integers(low, low + 2, given.shape) if given.shape else 1, kind
            )
        return fed(value) if is_fed or given.is_fed else value

    inputs, attrs = SAMPLES[op_type]
    with tg.Graph().as_default() as graph:
        operands = [operand(given, index == also_fed) for index, given in enumerate(inputs)]
        tg.identity(build_all(op_type, *operands, name="sample", **attrs)[0], name="y")
    return tg.transforms.add_default_attrs(tg.transforms.extract(graph, ["y"])), feeds
