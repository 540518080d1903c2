"""Fourier transforms and audio."""

from __future__ import annotations

from collections.abc import Sequence

from tensorgraph.builder import build
from tensorgraph.errors import ShapeError
from tensorgraph.graph import Operation, Tensor
from tensorgraph.ops.basics import cast
from tensorgraph.ops.rules.cotangents import shape_of
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dims import Dim, Size, is_nonnegative
from tensorgraph.values.dtypes import DType
from tensorgraph.values.shapes import Shape

op_traits("EncodeWav Mfcc", input_ranks={"sample_rate": 0})
signatures(
    {
        "[*b, n] -> [*b, n]": "FFT IFFT BatchFFT BatchIFFT",
        "[*b, m, n] -> [*b, m, n]": "FFT2D IFFT2D BatchFFT2D BatchIFFT2D",
        "[*b, k, m, n] -> [*b, k, m, n]": "FFT3D IFFT3D BatchFFT3D BatchIFFT3D",
        "[channels, frames, ?] -> [channels, frames, @dct_coefficient_count]": "Mfcc",
        "[] -> [@desired_samples, @desired_channels], []": "DecodeWav",
        "[?, ?] -> []": "EncodeWav",
    }
)


def _transformed(op_type: str, lengths: Sequence[Size]) -> list[Dim]:
    """The output's sizes along the axes of a transform. A real signal needs half the bins."""
    if not op_type.startswith("RFFT") or not lengths or lengths[-1] == 0:
        return list(lengths)
    last = lengths[-1]
    return [*lengths[:-1], last // 2 + 1 if is_nonnegative(last - 1) else None]


@shape_rule("RFFT RFFT2D RFFT3D IRFFT IRFFT2D IRFFT3D")
def _real_fft(node: Node) -> Shape:
    count = _axis_count(node.type)
    shape = node.inputs[0].with_rank_at_least(count)
    lengths = node.inputs[1].as_shape() or shapes.of_rank(count)
    shapes.merge_dims(count, len(lengths), "the numbers of transformed axes and of lengths")
    return None if shape is None else (*shape[:-count], *_transformed(node.type, lengths))


@shape_rule("FFTND IFFTND RFFTND IRFFTND")
def _fft_over_axes(node: Node) -> Shape:
    shape = node.inputs[0].with_rank_at_least(1)
    lengths, axes = node.inputs[1].as_shape(), node.inputs[2].ints()
    if shape is None or not axes:
        return shape and (None,) * len(shape)
    result: list[Dim] = list(shape)
    for axis, size in zip(axes, _transformed(node.type, lengths or shapes.of_rank(len(axes)))):
        result[shapes.normalize_axis(axis, len(shape))] = size
    return tuple(result)


@shape_rule("AudioSpectrogram")
def _spectrogram(node: Node) -> Shape:
    samples, channels = node.inputs[0].with_rank(2)
    window, stride = node.attrs["window_size"], node.attrs["stride"]
    if window < 2 or stride < 1:
        raise ShapeError(f"a window of {window} samples with a stride of {stride} is too small")
    frames = (samples - window) // stride + 1
    if isinstance(frames, int):
        frames = max(frames, 0)
    bins = 2 ** (window - 1).bit_length() // 2 + 1
    return channels, frames if is_nonnegative(frames) else None, bins


def _axis_count(op_type: str) -> int:
    return int(op_type[-2]) if op_type.endswith("D") else 1


def _points(x: Tensor, count: int, dtype: DType) -> Tensor:
    """The number of entries in each transform over the last `count` axes."""
    return cast(
        build("Prod", build("StridedSlice", shape_of(x), [-count], [0], [1], end_mask=1), 0), dtype
    )


def _padded(x: Tensor, shape: Tensor) -> Tensor:
    """`x` with zeros at the end of each axis, up to this shape."""
    missing = shape - shape_of(x)
    return build("Pad", x, build("Pack", [build("ZerosLike", missing), missing], axis=1))


@gradient_rule("FFT FFT2D FFT3D IFFT IFFT2D IFFT3D")
def _fft_gradient(op: Operation, gradient: Tensor) -> Gradients:
    points = _points(gradient, _axis_count(op.type), gradient.dtype)
    if op.type.startswith("I"):
        return build(op.type[1:], gradient) / points
    return build(f"I{op.type}", gradient) * points


@gradient_rule("RFFT RFFT2D RFFT3D")
def _real_fft_gradient(op: Operation, gradient: Tensor) -> Gradients:
    (x, lengths), count = op.inputs, _axis_count(op.type)
    batch = build("StridedSlice", shape_of(x), [0], [-count], [1])
    spectrum = _padded(gradient, build("ConcatV2", [batch, lengths], 0))
    signal = build("Real", build(f"I{op.type[1:]}", spectrum), Tout=x.dtype)
    return _padded(signal * cast(build("Prod", lengths, 0), x.dtype), shape_of(x))


@gradient_rule("IRFFT IRFFT2D IRFFT3D")
def _inverse_real_fft_gradient(op: Operation, gradient: Tensor) -> Gradients:
    (x, lengths), count = op.inputs, _axis_count(op.type)
    last = build("GatherV2", lengths, count - 1, 0)
    # Each bin also stands for its conjugate, except the zero and Nyquist bins.
    has_conjugate = build("NotEqual", build("Range", 0, last + 1, 2) % last, 0)
    weights = cast(cast(has_conjugate, dtypes.int32) + 1, x.dtype) / cast(
        build("Prod", lengths, 0), x.dtype
    )
    return _padded(build(op.type[1:], gradient, lengths, Tcomplex=x.dtype) * weights, shape_of(x))


no_gradient("EncodeWav DecodeWav")
