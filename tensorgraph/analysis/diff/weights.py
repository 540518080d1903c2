"""How the values of two tensors differ."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator

import numpy as np

from tensorgraph.analysis.diff.differences import Difference
from tensorgraph.errors import Error
from tensorgraph.values.arrays import Array
from tensorgraph.values.tensors import TensorValue

_BLOCK = 2**20


def in_arrays(
    node: str, name: str, old: Array, new: Array, tolerance: float
) -> Iterator[Difference]:
    mine, theirs = (TensorValue.of(array, copy=False) for array in (old, new))
    return in_tensors(node, name, mine, theirs, tolerance)


def in_tensors(
    node: str, name: str, old: TensorValue, new: TensorValue, tolerance: float
) -> Iterator[Difference]:
    if (old.dtype, old.shape) != (new.dtype, new.shape):
        detail = f"{name} {old.dtype} {old.shape} -> {new.dtype} {new.shape}"
        yield Difference("weights", node, detail)
        return
    if b"".join(old.chunks()) == b"".join(new.chunks()):
        return
    try:
        mine, theirs = old.array(), new.array()
        if any(mine.strides) or any(theirs.strides):
            old.check_expansion()
            count, largest = _compare(mine, theirs)
        else:
            count, largest = _compare(mine.flat[:1], theirs.flat[:1])
            count *= old.size
    except Error:
        yield Difference("weights", node, f"{name} differs, and cannot be read as an array")
        return
    if count:
        detail = f"{name} differs in {count:,} of {old.size:,} elements"
        if old.size <= 6:
            detail = f"{name} {_listed(mine)} -> {_listed(theirs)}"
        detail += "" if largest is None else f", by at most {largest:.3g}"
        is_inexact = old.dtype.is_floating or old.dtype.is_complex
        is_close = is_inexact and largest is not None and largest <= tolerance
        yield Difference("weights", node, detail, "", largest, is_close)


def _listed(array: Array) -> str:
    text = np.array2string(array, separator=", ", formatter={"object": reprlib.repr})
    return " ".join(text.split())


def _compare(old: Array, new: Array) -> tuple[int, float | None]:
    """How many elements differ, and by how much at most. Two NaNs are equal."""
    if old.dtype.hasobject:
        return int(np.count_nonzero(old != new)), None
    if old.dtype.names:
        field = old.dtype.names[0]
        old, new = old[field], new[field]
    count, largest = 0, 0.0
    wide = np.complex128 if old.dtype.kind == "c" else np.float64
    for start in range(0, old.size, _BLOCK):
        mine, theirs = old.flat[start : start + _BLOCK], new.flat[start : start + _BLOCK]
        differs = (mine != theirs) & ((mine == mine) | (theirs == theirs))
        mine, theirs = mine[differs], theirs[differs]
        with np.errstate(all="ignore"):
            if old.dtype.kind in "iu":
                # Large integers that differ may be equal as floats.
                signed = np.maximum(mine, theirs) - np.minimum(mine, theirs)
                gaps = signed.view(f"u{old.itemsize}")
            else:
                gaps = np.abs(mine.astype(wide) - theirs.astype(wide))
        count += len(gaps)
        largest = max(largest, float(np.where(np.isnan(gaps), np.inf, gaps).max(initial=0)))
    return count, largest
