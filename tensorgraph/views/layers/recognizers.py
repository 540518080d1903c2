"""The table of layers: a pattern for each, tried in order. Users add to it with `layer_pattern`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, get_args

from tensorgraph.errors import DTypeError, GraphError, listed
from tensorgraph.graph import Tensor
from tensorgraph.rewrite.patterns import Match, Pattern, op, tensor
from tensorgraph.transforms.dropout import find_dropouts
from tensorgraph.views.layers import settings
from tensorgraph.views.layers.layer import Family
from tensorgraph.views.layers.patterns import behind, data, parameter
from tensorgraph.views.layers.settings import Description


class Recognizer(NamedTuple):
    """A row of the table. The tensor named `head`, or else the root, is what names the layer."""

    family: Family
    pattern: Pattern
    describe: Callable[[Match], Description]
    before: str = ""
    """The types of the ops that only prepare its input."""
    is_open: bool = False
    """Whether other layers may use what it computes on the way."""


def _kind(
    kind: str, config: Callable[[Match], str] = lambda _: ""
) -> Callable[[Match], Description]:
    return lambda match: (kind, config(match))


def _kinds(kinds: dict[str, str]) -> tuple[Pattern, Callable[[Match], Description]]:
    return op(*kinds)(), lambda match: (kinds[match.root.op.type], "")


x, weight = data("x"), parameter()
_RESHAPES = "Reshape Transpose ExpandDims Squeeze"
_SCALINGS = "Mul RealDiv Div Neg"
_SHIFTS = "Add AddV2 Sub"
_PRODUCTS = op("MatMul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3", "Einsum")
_DIVIDE = op("RealDiv", "Div", "DivNoNan")


def _with_bias(inner: Pattern, glue: str) -> Pattern:
    return op("Add", "BiasAdd", "BiasAddV1", "QuantizedAdd", "QuantizedBiasAdd")(
        behind(inner, glue), parameter("bias"), ...
    )


_convolution = (
    op("Conv2D", "Conv3D", "Conv", "DepthwiseConv2dNative", "_FusedConv2D", "QuantizedConv2D")(
        data(), parameter("kernel"), ...
    )
    | op("Conv2DBackpropInput", "Conv3DBackpropInputV2")(tensor(), parameter("kernel"), data())
).named("head")
_AFTER_CONVOLUTION = "Squeeze BatchToSpaceND"
_BEFORE_CONVOLUTION = "ExpandDims SpaceToBatchND"

_product = op(*_PRODUCTS.types, "_FusedMatMul", "QuantizedMatMul")


def _dense(operand: Pattern) -> Pattern:
    return (
        _product(operand, parameter("kernel"), ...) | _PRODUCTS(parameter("kernel"), operand)
    ).named("head")


# `tensordot` makes a matrix of its input, and gives the result the leading dimensions again.
_tensordot = op.Reshape(_dense(op.Reshape(op.Transpose(data(), weight) | data(), weight)), weight)

_by_rows = op.Reshape(_with_bias(_dense(op.Reshape(x, weight)), ""), weight)

# Normalization by the statistics of the data itself, however its formula is arranged.
_mean = behind(
    op("Mean", "Sum")(behind(x, _SHIFTS, joins=True, most=1), weight),
    f"{_RESHAPES} {_SCALINGS} {_SHIFTS}",
    joins=True,
)
_squares = op("Square", "Pow", "SquaredDifference", "Mul")(
    behind(x, _SHIFTS, joins=True, most=2), ...
)
_variance = op("Mean", "Sum")(_squares, weight).named("variance")
_root = op("Rsqrt", "Sqrt", "Pow")(
    behind(_variance, f"{_SHIFTS} {_SCALINGS} {_RESHAPES} Maximum", joins=True, most=6), ...
)
_inverse = behind(_root, f"{_SCALINGS} {_RESHAPES} Add AddV2 Reciprocal")
_scaled = op.Mul(_inverse, behind(op.Sub(x, _mean) | op.Add(x, _mean) | x, "Mul")) | _DIVIDE(
    behind(op.Sub(x, _mean) | x, "Mul"), _inverse
)
_normalized = op.Add(_scaled, _mean) | _scaled


def _with_gain(inner: Pattern) -> Pattern:
    gain = op.Mul(inner, weight)
    return op("Add", "BiasAdd")(gain | inner, weight) | gain | inner


def _merges_axes(result: Tensor) -> bool:
    return 2 < (result.shape.rank or 0) == (result.op.inputs[0].shape.rank or 0) - 1


# Group normalization splits the channels into two axes, and merges those again.
_grouped = _with_gain(op.Reshape(_with_gain(_normalized), weight).where(_merges_axes))

_FUSED_NORM = op("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
# Keras 2 gives each row to the fused kernel as a channel.
_fused_layer_norm = op.Add(
    op.Mul(op.Reshape(_FUSED_NORM(op.Reshape(x, weight), ..., is_training=True), weight), weight),
    weight,
)
_shifted = op.Sub(x, weight)
_frozen_norm = op.Mul(_shifted | x, parameter("scale")) | _DIVIDE(
    behind(_shifted, "Mul"), parameter("scale")
)

_MASKING = f"{_SHIFTS} {_SCALINGS} {_RESHAPES} Select SelectV2"
_summed = op.Tanh(op.Add(data(), data()))
_additive = op.Sum(op.Mul(_summed, weight) | _summed, weight)
_scores = behind(_PRODUCTS(data(), data()) | _additive, _MASKING, most=6, joins=True).named(
    "scores"
)


def _spelt_softmax(logits: Pattern) -> Pattern:
    """As a quotient; or over several axes, as Keras does, by the log of the sum."""
    shifted = op.Exp(op.Sub(logits, data()) | logits)
    log_sum = behind(op.Log(op.Sum(op.Exp(), weight)), "Add AddV2 Reshape", most=2, joins=True)
    quotient = _DIVIDE(shifted.named("e"), op.Sum(data("e"), weight))
    return quotient | op.Exp(op.Sub(logits, log_sum))


_softmax = (op.Softmax(_scores) | _spelt_softmax(_scores)).named("head")
_weighted = behind(_softmax, _MASKING, most=6, joins=True)

_gate = behind(
    op("Sigmoid", "ClipByValue", "Maximum", "Minimum", "Relu6")(), f"{_SCALINGS} Split", most=2
)
_tanh = op("Tanh", "Relu")
_clipped = partial(behind, op_types="Minimum Maximum ClipByValue", most=2)
_cell = op.Add(_clipped(op.Mul(_gate, tensor("state"))), _clipped(op.Mul(_gate, _tanh())))
_lstm = op.Mul(_gate, _tanh(_clipped(_cell)) | op.Maximum(op.Minimum(_cell, weight), weight))
_kept, _rest = _gate.named("z"), op.Sub(weight, data("z"))
_gru = op.Add(op.Mul(_kept, tensor("state")), op.Mul(_rest, _tanh())) | op.Add(
    op.Mul(_kept, _tanh()), op.Mul(_rest, tensor("state"))
)

_x_scaled = behind(x, _SCALINGS, most=2)
_cubic = behind(op.Add(x, behind(op("Pow", "Mul", "Square")(x, ...), "Mul", joins=True)), "Mul")
_gelu_gate = behind(op("Erf", "Erfc")(_x_scaled) | op.Tanh(_cubic), f"{_SHIFTS} Mul", most=2)
_hard_sigmoid = op("Mul", "RealDiv")(op.Relu6(op.Add(x, weight)), weight) | op.Mul(
    weight, op.Relu6(op.Add(x, weight))
)
_hard_swish = op.Mul(x, _hard_sigmoid) | op("Mul", "RealDiv")(
    op.Mul(x, op.Relu6(op.Add(x, weight))), weight
)
_negative = op.Relu(op.Neg(x)) | op.Minimum(x, weight) | op.Sub(x, op.Abs(x))
_prelu = op("Add", "Sub")(op.Relu(x) | op.Maximum(x, weight), behind(_negative, _SCALINGS))
_rectified = op("Select", "SelectV2")(
    op("Greater", "GreaterEqual")(x, weight), x, op.Mul(x, weight)
)
_exponentials = op.Exp(op.Sub(x, op.Max(x, weight)) | x).named("e")

_positive = op("Select", "SelectV2")(op.Less(x, weight), op.Add(x, weight), x)
_repeated = op.Reshape(op.Tile(behind(op.ExpandDims(x, weight), "Reshape"), weight), weight)


def _is_dropout(result: Tensor) -> bool:
    return any(find_dropouts([result.op]))


_rescaled = op("Mul", "RealDiv", "Div")(x, weight).named("scaled")
_dropout = op.Mul(_rescaled, weight) | op("Select", "SelectV2")(weight, _rescaled, weight)
_pool = op(
    "MaxPool",
    "AvgPool",
    "MaxPool3D",
    "AvgPool3D",
    "MaxPoolV2",
    "QuantizedMaxPool",
    "QuantizedAvgPool",
    "MaxPoolWithArgmax",
)().named("head")

_TABLE = [
    Recognizer("recurrent", _lstm, settings.lstm, is_open=True),
    Recognizer("recurrent", _gru, _kind("GRU", settings.units), is_open=True),
    Recognizer("attention", _PRODUCTS(_weighted, data()), settings.attention, is_open=True),
    Recognizer("normalization", _grouped, settings.group_normalization, "Reshape", is_open=True),
    Recognizer("normalization", _with_gain(_normalized), settings.normalization, is_open=True),
    Recognizer("normalization", _fused_layer_norm, _kind("LayerNormalization")),
    Recognizer(
        "normalization",
        op("Add", "BiasAdd")(op.Mul(_frozen_norm, weight) | _frozen_norm, weight),
        settings.frozen_statistics,
    ),
    Recognizer(
        "convolution",
        _with_bias(_convolution, _AFTER_CONVOLUTION),
        settings.convolution,
        _BEFORE_CONVOLUTION,
    ),
    Recognizer(
        "convolution",
        behind(_convolution, _AFTER_CONVOLUTION),
        settings.convolution,
        _BEFORE_CONVOLUTION,
    ),
    Recognizer("dense", _by_rows, settings.dense_by_rows),
    Recognizer(
        "dense", _with_bias(_tensordot | _dense(data()), "Reshape Transpose"), settings.dense
    ),
    Recognizer("dense", _tensordot | _dense(data()), settings.dense),
    Recognizer("dropout", _dropout.where(_is_dropout), _kind("Dropout", settings.dropout_rate)),
    Recognizer("activation", behind(op.Mul(_x_scaled, _gelu_gate), "Mul", most=1), _kind("GELU")),
    Recognizer("activation", op.Mul(x, op.Sigmoid(_x_scaled)), _kind("Swish")),
    Recognizer("activation", op.Mul(x, op.Tanh(op.Softplus(x))), _kind("Mish")),
    Recognizer("activation", _hard_swish, _kind("HardSwish")),
    Recognizer("activation", _hard_sigmoid, _kind("HardSigmoid")),
    Recognizer(
        "activation", _prelu | _rectified | op.Maximum(x, op.Mul(x, weight)), settings.leaky
    ),
    Recognizer("activation", _DIVIDE(_exponentials, op.Sum(data("e"), weight)), _kind("Softmax")),
    Recognizer(
        "embedding",
        op("GatherV2", "Gather", "ResourceGather")(parameter("table"), _positive | data(), ...),
        settings.embedding,
        "Reshape ExpandDims",
    ),
    Recognizer("embedding", op.Add(x, parameter("table")), settings.position_embedding),
    Recognizer("resizing", _repeated, settings.scale_factor),
    Recognizer(
        "resizing",
        op("ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic", "ResizeArea")(x, tensor()),
        settings.scale_factor,
    ),
    Recognizer(
        "pooling",
        behind(_pool, "Squeeze", most=1).where(lambda t: t.shape.rank == 3),
        settings.pooling,
        "ExpandDims",
    ),
    Recognizer("pooling", _pool, settings.pooling),
    Recognizer("pooling", op("Mean", "Max")(x, weight), settings.global_pooling),
    Recognizer(
        "normalization",
        *_kinds(
            dict.fromkeys(
                [*_FUSED_NORM.types, "BatchNormWithGlobalNormalization"], "BatchNormalization"
            )
            | {"LRN": "LocalResponseNormalization"}
        ),
    ),
    Recognizer(
        "recurrent",
        *_kinds(
            dict.fromkeys("BlockLSTM BlockLSTMV2 LSTMBlockCell".split(), "LSTM")
            | dict.fromkeys("CudnnRNN CudnnRNNV2 CudnnRNNV3".split(), "CudnnRNN")
            | {"GRUBlockCell": "GRU"}
        ),
    ),
    Recognizer(
        "activation",
        *_kinds(
            {
                "Relu": "ReLU",
                "Relu6": "ReLU6",
                "QuantizedRelu": "ReLU",
                "LeakyRelu": "LeakyReLU",
                "Elu": "ELU",
                "Selu": "SELU",
            }
            | {name: name for name in "Sigmoid Tanh Softmax LogSoftmax Softplus Softsign".split()}
        ),
    ),
    Recognizer(
        "normalization",
        op("Add", "BiasAdd", "Sub")(op("Mul", "RealDiv")(x, weight), weight)
        | op("Mul", "RealDiv")(op.Sub(x, weight), weight),
        settings.affine,
    ),
    Recognizer("normalization", op("Add", "BiasAdd", "Sub", "Mul")(x, weight), settings.affine),
    Recognizer("merge", op("Add", "AddN")(data(), data(), ...), _kind("Add")),
    Recognizer("merge", op.Mul(data(), data()), _kind("Multiply")),
    Recognizer("merge", op.Sub(data(), data()), _kind("Subtract")),
    Recognizer("merge", op("ConcatV2", "Concat")(), _kind("Concatenate")),
    Recognizer("reshaping", op.Reshape(x, tensor()), settings.reshaping),
    Recognizer(
        "reshaping",
        *_kinds(
            {
                "Transpose": "Permute",
                "Pad": "ZeroPadding",
                "ExpandDims": "Reshape",
                "Squeeze": "Reshape",
            }
        ),
    ),
]
_added: list[Recognizer] = []


def recognizers() -> list[Recognizer]:
    """The users' rows, the latest first, and then ours."""
    return [*reversed(_added), *_TABLE]


def layer_pattern(
    kind: str,
    pattern: Pattern,
    *,
    family: Family = "activation",
    config: Callable[[Match], str] | None = None,
) -> None:
    """Have `find_layers` and drawings show each match of a `tg.rewrite` pattern as one layer.

    Args:
        family: What it is coloured as, such as "convolution", "normalization" or "attention".
        config: From a match to the layer's settings in short.
    """
    if not isinstance(pattern, Pattern) or pattern.op_types is None:
        raise DTypeError("A layer's pattern starts with an op, as in `op.Relu(tensor('x'))`.")
    families = [name for name in get_args(Family) if name not in ("input", "op")]
    if family not in families:
        raise GraphError(f"The family {family!r} is none of {listed(families, 20)}.")
    _added.append(Recognizer(family, pattern, _kind(kind, config) if config else _kind(kind)))
