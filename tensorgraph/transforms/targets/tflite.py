"""TensorFlow Lite, with its built-in ops alone, through `TFLiteConverter.from_frozen_graph`."""

from __future__ import annotations

import math
from dataclasses import replace

from tensorgraph.builder import build
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.traversal import reachable
from tensorgraph.rewrite.patterns import Match, Matcher, constant, op, tensor
from tensorgraph.rewrite.rules import as_pass, rule
from tensorgraph.transforms.targets.building import sizes
from tensorgraph.transforms.targets.converters import LOOPS_AND_LISTS, UNROLL, converter_target
from tensorgraph.transforms.targets.limits import (
    channels_last,
    full_eight_bits,
    most_axes,
    small_integers,
    undilated,
    ungrouped,
    without_explicit_padding,
    without_training,
)
from tensorgraph.transforms.targets.loops import has_static_elements
from tensorgraph.transforms.targets.target import PIN, Target, limit
from tensorgraph.values import dtypes

_X = tensor("x")
_ROOT_HALF = constant(value=math.sqrt(0.5), tolerance=1e-6)
_SCALED = op.Mul(_X, _ROOT_HALF) | op.RealDiv(_X, constant(value=math.sqrt(2), tolerance=1e-6))
_NEGATED = op.Mul(op.Neg(_X), _ROOT_HALF)
_TWICE_CDF = op.Erfc(_NEGATED) | op.Add(op.Erf(_SCALED), 1.0)
_HALF = op.Mul(_X, 0.5)
_GELU = op.Mul(_HALF, _TWICE_CDF)


def tflite_target() -> Target:
    target = converter_target(
        "tflite",
        also_takes=f"{LOOPS_AND_LISTS} Erf Erfc NoOp",
        limits=[
            _input_shapes,
            _erf_in_gelu,
            _static_lists,
            _split_sizes,
            _einsum,
            full_eight_bits,
            without_training,
            small_integers("StridedSlice"),
            without_explicit_padding("MaxPool DepthwiseConv2dNative Conv2DBackpropInput"),
            channels_last("Conv3D Conv3DBackpropInputV2 Conv2DBackpropInput AvgPool MaxPool"),
            undilated("Conv2DBackpropInput"),
            ungrouped("Conv3D"),
            most_axes(5, "Pad PadV2 Slice StridedSlice Select SelectV2 BatchMatMul BatchMatMulV2"),
        ],
    )
    return replace(target, passes=[lambda _: as_pass([gelu_as_fused]), *target.passes])


@limit("Placeholder", cure=PIN)
def _input_shapes(node: Operation) -> str | None:
    shape = node.output().shape
    is_known = shape.rank is not None and None not in sizes(node.output())[1:]
    return None if is_known else f"takes an unknown size only for the batch, and this is {shape}"


@limit("TensorListReserve EmptyTensorList", cure=UNROLL)
def _static_lists(node: Operation) -> str | None:
    return None if has_static_elements(node) else "needs a static shape for a list's elements"


@limit("SplitV", cure=PIN)
def _split_sizes(node: Operation) -> str | None:
    return None if node.inputs[1].dtype is dtypes.int32 else "takes the sizes of a split in int32"


@limit("Einsum")
def _einsum(node: Operation) -> str | None:
    return None if len(node.inputs) == 2 else "takes an Einsum only of two operands"


@limit("Erf Erfc")
def _erf_in_gelu(node: Operation) -> str | None:
    def next_ops(each: Operation) -> list[Operation]:
        return each.users() if each is node or each.type in ("Add", "AddV2") else []

    roots = [each for each in reachable([node], next_ops) if each.type == "Mul"]
    matches = (match for root in roots for match in Matcher().matches(_GELU, root.output()))
    is_fused = any(node in match.operations and _is_fused(match) for match in matches)
    return None if is_fused else f"takes {node.type} only as a part of GELU"


def _is_fused(gelu: Match) -> bool:
    """The converter needs `x / 2` first, and no other use of any part."""
    root, *parts = gelu.operations
    is_ordered = root.inputs[0].op is parts[0]
    return is_ordered and all(len(part.users()) == 1 or part.type == "Neg" for part in parts)


@rule(_GELU | op.Mul(op.Mul(_X, _TWICE_CDF), 0.5) | op.Mul(_X, op.Mul(_TWICE_CDF, 0.5)))
def gelu_as_fused(x: Tensor, match: Match) -> Tensor | None:
    """In the one spelling that the converter turns into its own GELU."""
    (erf,) = [each for each in match.operations if each.type in ("Erf", "Erfc")]
    if _erf_in_gelu.test(erf) is None or len(erf.users()) > 1:
        return None
    halves = (_HALF.match(user.output()) for user in x.consumers() if user.type == "Mul")
    if any(half and {*half.root.consumers()} - {*match.operations} for half in halves):
        # The converter would merge our half with that one, unless it is of a copy.
        x = build("Maximum", x, -math.inf)
    return (x * 0.5) * build("Erfc", -x * math.sqrt(0.5))
