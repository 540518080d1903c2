"""TensorFlow.js, which loads what the format `tfjs` writes."""

from __future__ import annotations

from itertools import dropwhile

from tensorgraph.graph import Operation
from tensorgraph.transforms.targets.building import integers
from tensorgraph.transforms.targets.converters import UNROLL, converter_target
from tensorgraph.transforms.targets.limits import (
    channels_last,
    scalar_bounds,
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
            _stored_items,
            _batches,
            _integer_division,
            _selected_rows,
            _strided_dilation,
            _strided_index,
            scalar_bounds,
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


@limit("TensorListSetItem TensorListPushBack", cure=UNROLL)
def _stored_items(node: Operation) -> str | None:
    function, item = node.graph.function, node.inputs[-1]
    if function is None or item in function.outputs or item.op.type == "Const":
        return None
    return "frees what a function stores in a list, unless the function also returns it"


@limit("BatchMatMulV2", cure=PIN)
def _batches(node: Operation) -> str | None:
    """It goes round and round the matrices of the operand that has fewer."""
    whole = (node.output().fact.shape or ())[:-2]
    for operand in node.inputs:
        batch = tuple(dropwhile(lambda size: size == 1, (operand.fact.shape or ())[:-2]))
        if any(own == 1 != size for own, size in zip(reversed(batch), reversed(whole))):
            return "broadcasts only the first axes of a batch of matrices"
    return None


@limit("Div")
def _integer_division(node: Operation) -> str | None:
    return "rounds a negative quotient down" if node.output().dtype.numpy.kind == "i" else None


@limit("Select")
def _selected_rows(node: Operation) -> str | None:
    is_by_row = node.inputs[0].shape.rank == 1 != node.output().shape.rank
    return "does not select whole rows" if is_by_row else None


@limit("Conv2D Conv3D DepthwiseConv2dNative")
def _strided_dilation(node: Operation) -> str | None:
    has_both = all(max(node.get_attr(name)) > 1 for name in ("strides", "dilations"))
    return "takes strides or dilations, and not both" if has_both else None


@limit("StridedSlice")
def _strided_index(node: Operation) -> str | None:
    has_both = node.get_attr("shrink_axis_mask") and {*(integers(node.inputs[3]) or ())} - {1}
    return "misreads a slice that has both an index and a stride" if has_both else None
