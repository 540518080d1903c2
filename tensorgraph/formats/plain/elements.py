"""A tensor's elements as plain values, in either of the two ways that a TensorProto holds them."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tensorgraph.formats.plain.blobs import plain_string, read_string
from tensorgraph.formats.plain.checks import (
    Plain,
    PlainError,
    boolean,
    each,
    integer,
    real,
    unexpected,
)
from tensorgraph.formats.weights import WeightsReader, WeightsWriter
from tensorgraph.proto.graph_pb2 import TensorProto
from tensorgraph.proto.wire import serialize
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.tensors import value_list


class Layout(NamedTuple):
    """How one dtype's elements are stored: in `tensor_content`, and in their typed list."""

    element: np.dtype[Any]
    field: str
    listed_as: np.dtype[Any]


@lru_cache(maxsize=64)
def layout_of(number: int) -> Layout | None:
    """The layout of a dtype, or None if its elements have no plain form."""
    if not dtypes.float32.as_datatype_enum <= number <= dtypes.uint64.as_datatype_enum:
        return None
    dtype = dtypes.from_enum(number)
    if not dtype.is_numpy_compatible:
        return None
    return Layout(dtype.numpy[0] if dtype.is_quantized else dtype.numpy, *value_list(dtype))


def from_list(layout: Layout, tensor: TensorProto) -> Array:
    """The elements in a typed list; ValueError or OverflowError if it holds something else."""
    return np.array(list(getattr(tensor, layout.field)), layout.listed_as).view(layout.element)


def to_list(layout: Layout, array: Array) -> bytes:
    """The wire form of the typed list that holds these elements."""
    return serialize(TensorProto(**{layout.field: array.view(layout.listed_as).tolist()}))


def plain_elements(array: Array, weights: WeightsWriter | None) -> list[Plain]:
    """The elements of a vector, each float with the fewest digits that give it back."""
    kind = array.dtype.kind
    if kind in "biu":
        return list(array.tolist())
    if kind == "O":
        return [plain_string(item, weights) for item in array]
    if kind not in "fc":  # The bits of a bfloat16 are the upper half of a float32's.
        array = (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    printed = array.astype(str).tolist()
    if kind == "c":
        return [word.strip("()") for word in printed]
    # JSON has no infinity, so that stays a word.
    return [word if word[-1] in "fn" else float(word) for word in printed]


def read_elements(values: list[Plain], layout: Layout, weights: WeightsReader) -> Array:
    """The inverse of `plain_elements`."""
    dtype = layout.element
    if dtype.kind == "b":
        return np.array(each(values, boolean), dtype)
    if dtype.kind == "O":
        return np.array(each(values, read_string, weights), dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return np.array(each(values, integer, range(limits.min, limits.max + 1)), dtype)
    exact = np.array(each(values, _complex if dtype.kind == "c" else real))
    with np.errstate(all="ignore"):
        array = exact.astype(dtype)
        finite = np.isfinite(array)
    if np.count_nonzero(finite) < len(array) and (lost := np.isfinite(exact) > finite).any():
        index = int(lost.argmax())
        raise PlainError(f"{exact[index]} is too large for {dtype.name}.", index)
    return array


def _complex(value: Plain) -> complex:
    if type(value) is not str:
        return complex(real(value))
    try:
        return complex(value.replace(" ", ""))
    except ValueError:
        raise unexpected("a complex number, such as 1+2j", value) from None
