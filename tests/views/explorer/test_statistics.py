import ml_dtypes
import numpy as np
import pytest

from tensorgraph.views.explorer.statistics import summarize


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16, np.int8])
def test_statistics_are_numpys(dtype):
    array = np.random.default_rng(0).normal(3, 20, (40, 50)).astype(dtype)
    wide, found = array.astype(np.float64), summarize(array)
    assert found["text"].startswith(f"mean {wide.mean():.3g} · std {wide.std():.3g}")
    assert (found["low"], found["high"]) == (f"{wide.min():.4g}", f"{wide.max():.4g}")
    assert sum(found["counts"]) == array.size
    assert np.abs(found["counts"] - np.histogram(wide, 32)[0]).max() < 0.03 * array.size


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (np.array([1, 2]), "[1, 2]"),
        (np.zeros((0, 3)), "[]"),
        (np.broadcast_to(np.float32(2), (10**6, 10**6)), "all 2"),
        (np.full(20, np.nan), "20 not finite"),
        (np.array([1.0] * 19 + [np.inf]), "1 not finite, and the others 1"),
        (np.array([-1e308, 1e308] * 10), "mean 0 · std 1e+308"),
        (np.array([0.0, 2.0] * 10), "mean 1 · std 1 · 50.0% zeros"),
        (np.array([2**62, 2**62 + 1] * 10), "all 4.612e+18"),
        (np.arange(20) > 4, "15 of 20 true"),
    ],
)
def test_odd_arrays(array, text):
    assert summarize(array)["text"] == text


def test_even_a_few_weights_are_not_listed():
    assert "0.25" not in str(summarize(np.array([0, 0.25, 1]), is_weight=True))
