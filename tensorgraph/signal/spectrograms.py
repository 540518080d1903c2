"""Frames, windows, the short-time Fourier transform and the mel scale."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.basics import cast, constant
from tensorgraph.signal.transforms import dct, fit_last_axes, irfft, rfft
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike


class _Window(Protocol):
    def __call__(self, window_length: TensorInput, /, *, dtype: DTypeLike) -> Tensor: ...


def hann_window(
    window_length: TensorInput,
    periodic: bool = True,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """A raised cosine from 0 to 1. As in TensorFlow, `periodic` changes only an even length."""
    return _raised_cosine(0.5, window_length, periodic, dtype, name or "hann_window")


def hamming_window(
    window_length: TensorInput,
    periodic: bool = True,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """`hann_window`, but from 0.08 to 1."""
    return _raised_cosine(0.54, window_length, periodic, dtype, name or "hamming_window")


def _raised_cosine(
    mean: float, length: TensorInput, periodic: bool, dtype: DTypeLike, name: str
) -> Tensor:
    with op_scope(name, name, length):
        count = convert_to_tensor(length, dtypes.int32)
        period = cast(count // 2 * 2 if periodic else count - 1, dtype)
        turns = arrays.where_v2(count > 1, cast(arrays.range(count), dtype) / period, 0.5)
        return mean - (1 - mean) * math.cos(2 * np.pi * turns)


def _positions(count: TensorInput, length: TensorInput, step: TensorInput) -> Tensor:
    """Where each sample of each frame is in the signal."""
    return arrays.expand_dims(arrays.range(count) * step, 1) + arrays.range(length)


def frame(
    signal: TensorInput,
    frame_length: TensorInput,
    frame_step: TensorInput,
    pad_end: bool = False,
    pad_value: TensorInput = 0,
    axis: int = -1,
    name: str | None = None,
) -> Tensor:
    """Replace `axis` by two: a frame every `frame_step`, and its `frame_length` samples.

    Frames that pass the end are dropped, or with `pad_end`, filled with `pad_value`.
    """
    with op_scope(name, "frame", signal, frame_length, frame_step):
        x = convert_to_tensor(signal)
        size = convert_to_tensor(dimension(x, axis))
        count = math.maximum((size - (1 if pad_end else frame_length)) // frame_step + 1, 0)
        if pad_end:
            rank = arrays.rank(x)
            after = cast(math.equal(arrays.range(rank), axis % rank), dtypes.int32)
            paddings = arrays.stack([arrays.zeros_like(after), after * frame_length], 1)
            x = arrays.pad(x, paddings, constant_values=pad_value)
        return arrays.gather(x, _positions(count, frame_length, frame_step), axis=axis)


def overlap_and_add(
    signal: TensorInput, frame_step: TensorInput, name: str | None = None
) -> Tensor:
    """Sum the `[..., frames, samples]` of a signal, each `frame_step` after the one before."""
    with op_scope(name, "overlap_and_add", signal, frame_step):
        x = convert_to_tensor(signal)
        count, length, batch = dimension(x, -2), dimension(x, -1), arrays.shape(x)[:-2]
        size = math.multiply(count - 1, frame_step) + length
        samples = arrays.transpose(
            arrays.reshape(x, [math.reduce_prod(batch), count, length]), [1, 2, 0]
        )
        sums = math.unsorted_segment_sum(samples, _positions(count, length, frame_step), size)
        return arrays.reshape(arrays.transpose(sums), arrays.concat([batch, [size]], 0))


def _fft_length(frame_length: TensorInput, given: TensorInput | None) -> TensorInput:
    """By default, the smallest power of two that holds a frame."""
    if given is not None:
        return given
    length = convert_to_tensor(frame_length, dtypes.int32)
    if length.fact.constant is not None:
        return 1 << (int(length.fact.constant) - 1).bit_length()
    powers = constant([1 << bits for bits in range(31)])
    return math.reduce_min(arrays.where_v2(powers >= length, powers, dtypes.int32.max))


def stft(
    signals: TensorInput,
    frame_length: TensorInput,
    frame_step: TensorInput,
    fft_length: TensorInput | None = None,
    window_fn: _Window | None = hann_window,
    pad_end: bool = False,
    name: str | None = None,
) -> Tensor:
    """The `rfft` of each windowed `frame`, by default padded to a power of two."""
    with op_scope(name, "stft", signals, frame_length, frame_step):
        frames = frame(signals, frame_length, frame_step, pad_end)
        if window_fn is not None:
            frames *= window_fn(frame_length, dtype=frames.dtype)
        return rfft(frames, [_fft_length(frame_length, fft_length)])


def inverse_stft(
    stfts: TensorInput,
    frame_length: TensorInput,
    frame_step: TensorInput,
    fft_length: TensorInput | None = None,
    window_fn: _Window | None = hann_window,
    name: str | None = None,
) -> Tensor:
    """A signal from its `stft`; the original one, with the window of `inverse_stft_window_fn`."""
    with op_scope(name, "inverse_stft", stfts, frame_length, frame_step):
        frames = fit_last_axes(
            irfft(stfts, [_fft_length(frame_length, fft_length)]), [frame_length]
        )
        if window_fn is not None:
            frames *= window_fn(frame_length, dtype=frames.dtype)
        return overlap_and_add(frames, frame_step)


def inverse_stft_window_fn(
    frame_step: TensorInput, forward_window_fn: _Window = hann_window, name: str | None = None
) -> _Window:
    """The window with which `inverse_stft` undoes `forward_window_fn`."""

    def window(frame_length: TensorInput, dtype: DTypeLike) -> Tensor:
        with op_scope(name, "inverse_stft_window_fn", frame_length, frame_step):
            forward = forward_window_fn(frame_length, dtype=dtype)
            phases = arrays.range(frame_length) % frame_step
            energy = math.unsorted_segment_sum(math.square(forward), phases, frame_step)
            return math.div_no_nan(forward, arrays.gather(energy, phases))

    return window


def linear_to_mel_weight_matrix(
    num_mel_bins: int = 20,
    num_spectrogram_bins: TensorInput = 129,
    sample_rate: TensorInput = 8000,
    lower_edge_hertz: float = 125.0,
    upper_edge_hertz: float = 3800.0,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """The matrix that takes a spectrogram's bins to triangular bands on the HTK mel scale."""
    nyquist = sample_rate / 2 if isinstance(sample_rate, int | float) else np.inf
    if not 0 <= lower_edge_hertz < upper_edge_hertz <= nyquist:
        raise GraphError(
            f"The edges must rise from 0 to half the sample rate, but are {lower_edge_hertz} and "
            f"{upper_edge_hertz}."
        )
    # The scale's factor of 1127 cancels.
    low, high = np.log1p(np.array([lower_edge_hertz, upper_edge_hertz]) / 700).tolist()
    centers, width = np.linspace(low, high, num_mel_bins + 2, retstep=True)
    with op_scope(name, "linear_to_mel_weight_matrix", num_spectrogram_bins, sample_rate) as scope:
        bins = cast(arrays.range(num_spectrogram_bins), dtypes.float64)
        hertz = bins / bins[-1] * cast(sample_rate, dtypes.float64) / 2
        distances = math.abs(arrays.expand_dims(math.log1p(hertz / 700), 1) - centers[1:-1])
        return cast(math.maximum(1 - distances / width, 0), dtype, scope)


def mfccs_from_log_mel_spectrograms(
    log_mel_spectrograms: TensorInput, name: str | None = None
) -> Tensor:
    """Mel-frequency cepstral coefficients, with HTK's scaling."""
    with op_scope(name, "mfccs_from_log_mel_spectrograms", log_mel_spectrograms):
        x = convert_to_tensor(log_mel_spectrograms)
        return dct(x) * math.rsqrt(2 * cast(dimension(x, -1), x.dtype))
