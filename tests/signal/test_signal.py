from functools import partial

import pytest

import tensorgraph as tg
from tests.ops.cases import calls, case, cases, program
from tests.ops.harness import check_program, fed, one

row = partial(calls, "signal")
REAL, COMPLEX, WAVES = fed(2, 3, 4), fed(2, 3, 4, dtype="complex64"), fed(2, 19)
RANKED = {"knowledge": ["partial"]}
ROWS = [
    *row("fft fft2d fft3d ifft ifft2d ifft3d irfft irfft2d", "x", COMPLEX, **RANKED),
    *row("rfft rfft2d", "x", REAL, **RANKED),
    *row("rfft3d", "x", REAL, order=0),
    *row("irfft3d", "x", COMPLEX, order=0, **RANKED),
    case("[api.signal.rfft(x, [n]) for n in (3, 7)]", fed(2, 4, dtype="float64"), order=0),
    case("[api.signal.irfft2d(x, [2, n]) for n in (3, 9)]", COMPLEX, order=0),
    *row("fftshift ifftshift", "x", REAL, **RANKED),
    *row("fftshift ifftshift", "x, -2", REAL, **RANKED),
    case("[api.signal.dct(x, kind) for kind in (1, 2, 3, 4)]", REAL, knowledge=["full"]),
    case("[api.signal.idct(x, kind, norm='ortho') for kind in (2, 3, 4)]", REAL, order=0, **RANKED),
    case("[api.signal.dct(x, n=n) for n in (3, 6)]", REAL, knowledge=["full"]),
    case("[api.signal.hann_window(n, p) for n in (1, 4, 5, x) for p in (True, False)]", one(6)),
    *row("hamming_window", "6, dtype=api.float64"),
    *row("frame", "x, 5, 3", WAVES, **RANKED),
    *row("frame", "x, 25, 3", WAVES, order=0),
    *row("frame", "x, 2, 2, True, 9, axis=1", REAL, **RANKED),
    *row("overlap_and_add", "x, 3", REAL, **RANKED),
    *row("stft", "x, 6, 4, pad_end=True", WAVES, **RANKED),
    *row("stft", "x, y, 4", WAVES, one(5), order=0, knowledge=["partial"]),
    *row(
        "inverse_stft",
        "x, 6, 2, window_fn=api.signal.inverse_stft_window_fn(2)",
        COMPLEX,
        order=0,
        **RANKED,
    ),
    *row("inverse_stft", "x, 8, 3, 6", COMPLEX, **RANKED),
    *row("linear_to_mel_weight_matrix", "5, 33, 16000, 0.0, 8000.0"),
    *row("mfccs_from_log_mel_spectrograms", "x", REAL, **RANKED),
]


@cases(ROWS)
def test_values_gradients_and_shapes_are_tensorflows(arguments, options):
    check_program(program(arguments[0]), *arguments[1:], **options)


@pytest.mark.parametrize(
    "source", ["dct([1.0], 5)", "linear_to_mel_weight_matrix(sample_rate=4000)"]
)
def test_mistakes_are_refused(source, graph):
    with pytest.raises(tg.Error):
        program(f"api.signal.{source}")(tg)
