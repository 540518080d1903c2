"""ONNX, through tf2onnx, and as ONNX Runtime runs it."""

from __future__ import annotations

from tensorgraph.graph import Operation
from tensorgraph.graph.handles import source_of
from tensorgraph.transforms.targets.building import is_channels_last, sizes
from tensorgraph.transforms.targets.converters import UNROLL, converter_target
from tensorgraph.transforms.targets.limits import full_eight_bits, scalar_bounds, without_training
from tensorgraph.transforms.targets.target import Target, limit


def onnx_target() -> Target:
    return converter_target(
        "onnx",
        limits=[
            _loops,
            _transposed_convolution,
            _flooring,
            _one_hot,
            _cast_of_cast,
            _fused_bias,
            full_eight_bits,
            scalar_bounds,
            without_training,
        ],
    )


@limit("While StatelessWhile", cure=UNROLL)
def _loops(op: Operation) -> str | None:
    if not all(tensor.dtype.is_numpy_compatible for tensor in op.inputs):
        return "misconverts loops that carry a TensorList"
    has_counter = [tensor.dtype.name for tensor in op.inputs[:2]] == ["int32", "int32"]
    if has_counter and not any(tensor.consumers() for tensor in op.outputs[:2]):
        return None
    return "takes the first two variables of a loop for its counter and its bound"


@limit("Conv2DBackpropInput")
def _transposed_convolution(op: Operation) -> str | None:
    strides = op.get_attr("strides")[slice(1, 3) if is_channels_last(op) else slice(2, 4)]
    is_short = any(size and size < step for size, step in zip(sizes(op.inputs[1]), strides))
    return "needs a window as large as the stride" if is_short else None


@limit("FloorDiv FloorMod")
def _flooring(op: Operation) -> str | None:
    is_signed = op.output().dtype.numpy.kind == "i"
    return f"rounds a negative integer towards zero in {op.type}" if is_signed else None


@limit("OneHot")
def _one_hot(op: Operation) -> str | None:
    is_signed = op.inputs[0].dtype.numpy.kind == "i"
    return "counts a negative index of OneHot from the end" if is_signed else None


@limit("Cast")
def _cast_of_cast(op: Operation) -> str | None:
    x = source_of(op.inputs[0])
    is_merged = op.output().dtype.name == "bool" and x.op.type == "Cast" and x.dtype.is_integer
    return "skips a cast to an integer before one to bool" if is_merged else None


@limit("BiasAdd")
def _fused_bias(op: Operation) -> str | None:
    layer = source_of(op.inputs[0]).op
    is_wrong = layer.type == "Conv2D" and is_channels_last(layer) != is_channels_last(op)
    return "fuses a bias into a convolution of another layout" if is_wrong else None
