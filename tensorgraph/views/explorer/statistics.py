"""What the explorer tells of an array in place of its values: its range, and a histogram."""

from __future__ import annotations

import numpy as np

from tensorgraph.drawing.labels import value_text
from tensorgraph.values.arrays import Array

_BINS = 32
_MOST_IN_FULL = 16
_CHUNK = 1 << 20  # Values are widened to float64 so many at a time.


def summarize(array: Array, *, is_weight: bool = False) -> dict[str, object]:
    """A `text`, and for numbers that differ, the `counts` of bins from `low` to `high`.

    A few values are given in full, unless they are weights.
    """
    size = array.size
    if size > _MOST_IN_FULL and not any(array.strides):  # One value, however vast the shape.
        return {"text": f"all {value_text(array[(0,) * array.ndim + (...,)]).removeprefix('= ')}"}
    is_real = array.dtype.kind not in "OSUbc" and not array.dtype.names
    if not size or not is_real or (size <= _MOST_IN_FULL and not is_weight):
        return {"text": value_text(array).removeprefix("= ")}
    flat = array.reshape(-1)
    is_finite = np.isfinite(flat)
    finite = flat if is_finite.all() else flat[is_finite]
    faults = f"{size - finite.size:,} not finite" if finite.size < size else ""
    if not finite.size:
        return {"text": faults}
    low, high = float(finite.min()), float(finite.max())
    if low == high:
        return {"text": f"{faults}, and the others {low:.4g}" if faults else f"all {low:.4g}"}
    mean, deviation, counts = _distribution(finite, low, high)
    zeros = 1 - np.count_nonzero(flat) / size
    parts = [f"mean {mean:.3g}", f"std {deviation:.3g}", f"{zeros:.1%} zeros" * bool(zeros), faults]
    text = " · ".join(filter(None, parts))
    return {"text": text, "counts": counts, "low": f"{low:.4g}", "high": f"{high:.4g}"}


def _distribution(values: Array, low: float, high: float) -> tuple[float, float, list[int]]:
    """The mean, the standard deviation and the bins. Scaled to [0, 1], nothing overflows."""
    scale = max(-low, high)
    start, span = low / scale, high / scale - low / scale
    counts, total, squares = np.zeros(_BINS, np.int64), 0.0, 0.0
    for at in range(0, values.size, _CHUNK):
        unit = (values[at : at + _CHUNK].astype(np.float64) / scale - start) / span
        counts += np.bincount(np.minimum(unit * _BINS, _BINS - 1).astype(np.intp), minlength=_BINS)
        total, squares = total + unit.sum(), squares + np.square(unit).sum()
    mean = total / values.size
    deviation = max(squares / values.size - mean**2, 0) ** 0.5
    return (start + mean * span) * scale, deviation * span * scale, counts.tolist()
