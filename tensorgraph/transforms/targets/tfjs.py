"""TensorFlow.js, which loads what the format `tfjs` writes."""

from __future__ import annotations

from tensorgraph.graph import Operation
from tensorgraph.transforms.targets.converters import converter_target
from tensorgraph.transforms.targets.limits import (
    channels_last,
    small_integers,
    undilated,
    ungrouped,
    without_explicit_padding,
    without_training,
)
from tensorgraph.transforms.targets.target import PIN, Target, limit
from tensorgraph.values.dtypes import DType


def tfjs_target() -> Target:
    return converter_target(
        "tfjs",
        narrow=_narrowed,
        limits=[
            small_integers(),
            _einsum,
            _one_hot,
            without_training,
            channels_last(),
            ungrouped("Conv2D Conv3D"),
            undilated("Conv2DBackpropInput"),
            without_explicit_padding("MaxPool Conv2DBackpropInput"),
        ],
    )


def _narrowed(dtype: DType) -> str:
    return "float32" if dtype.is_floating else "int32" if dtype.is_integer else dtype.name


@limit("Einsum", cure=PIN)
def _einsum(node: Operation) -> str | None:
    terms = node.get_attr("equation").decode().replace("->", ",").split(",")
    is_plain = len(terms) <= 3 and all(len({*term}) == len(term) for term in terms)
    return None if is_plain else "takes no ellipsis and no repeated label in an Einsum"


@limit("OneHot")
def _one_hot(node: Operation) -> str | None:
    is_last = node.get_attr("axis") in (-1, node.inputs[0].shape.rank)
    return None if is_last else "puts the new axis of OneHot last"
