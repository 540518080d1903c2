"""TensorFlow.js, which loads what the format `tfjs` writes."""

from __future__ import annotations

import numpy as np

from tensorgraph.graph import Operation, Tensor
from tensorgraph.rewrite.constants import stored_value
from tensorgraph.rewrite.patterns import op
from tensorgraph.rewrite.rules import rule
from tensorgraph.transforms.targets.converters import converter_target
from tensorgraph.transforms.targets.limits import (
    channels_last,
    undilated,
    ungrouped,
    without_explicit_padding,
    without_training,
)
from tensorgraph.transforms.targets.target import PIN, Target, limit
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType

_INT32 = np.iinfo(np.int32)


def tfjs_target() -> Target:
    return converter_target(
        "tfjs",
        narrow=_narrowed,
        limits=[
            _small_integers,
            _einsum,
            _one_hot,
            without_training,
            channels_last(),
            ungrouped("Conv2D Conv3D"),
            undilated("Conv2DBackpropInput"),
            without_explicit_padding("MaxPool Conv2DBackpropInput"),
        ],
        lowerings=[slice_bounds_clamped],
    )


def _narrowed(dtype: DType) -> str:
    return "float32" if dtype.is_floating else "int32" if dtype.is_integer else dtype.name


@limit("Const", cure="Give it a value that fits")
def _small_integers(node: Operation) -> str | None:
    value = stored_value(node) if node.output().dtype.is_integer else None
    if value is None or not value.size or _INT32.min <= value.min() <= value.max() <= _INT32.max:
        return None
    return "has only 32-bit integers, and this constant needs more"


@rule(op.Const.named("y"))
def slice_bounds_clamped(y: Tensor) -> Array | None:
    """A bound past the end of an axis stands for that end."""
    value, users = stored_value(y.op), y.consumers()
    is_bound = all(user.type == "StridedSlice" and user.inputs[0] is not y for user in users)
    return value.clip(_INT32.min, _INT32.max) if value is not None and users and is_bound else None


@limit("Einsum", cure=PIN)
def _einsum(node: Operation) -> str | None:
    terms = node.get_attr("equation").decode().replace("->", ",").split(",")
    is_plain = len(terms) <= 3 and all(len({*term}) == len(term) for term in terms)
    return None if is_plain else "takes no ellipsis and no repeated label in an Einsum"


@limit("OneHot")
def _one_hot(node: Operation) -> str | None:
    is_last = node.get_attr("axis") in (-1, node.inputs[0].shape.rank)
    return None if is_last else "puts the new axis of OneHot last"
