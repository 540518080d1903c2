"""Evenly spaced numbers, and counts of the numbers that fall in bins."""

from __future__ import annotations

import numpy as np

from tensorgraph.errors import ShapeError
from tensorgraph.ops.math.partial_evaluation import integer_fact
from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.partial_values import size_in
from tensorgraph.ops.rules.shape_tables import like_first_input
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values.dims import Dim, Size, is_nonnegative
from tensorgraph.values.facts import MAX_VALUE_SIZE, Fact
from tensorgraph.values.shapes import Shape


@shape_rule("Range")
def _range(node: Node) -> Inferred:
    if not node.inputs[0].dtype.is_integer:
        return (_length_of_float_range(node),)
    start, limit, delta = (fact.scalar() for fact in node.inputs)
    distance = limit - start
    length: Dim
    # The kernel refuses to step away from the limit, so the length needs no lower bound.
    if isinstance(delta, int):
        _check_direction(distance, delta)
        length = distance if delta == 1 else (distance + delta - (1 if delta > 0 else -1)) // delta
    else:
        length = (distance + delta - 1) // delta if is_nonnegative(delta) else None
    if not isinstance(length, int) or length > MAX_VALUE_SIZE:
        return (length,)
    if isinstance(start, int) and isinstance(delta, int):
        return Fact.of_value(node.dtypes[0], range(start, start + length * delta, delta))
    return integer_fact(node.dtypes[0], [start + index * delta for index in range(length)])


def _check_direction(distance: Size | float, delta: float) -> None:
    if delta == 0 or (isinstance(distance, int | float) and distance * delta < 0):
        raise ShapeError(f"steps of {delta} never cover the distance {distance} to the limit")


def _length_of_float_range(node: Node) -> Dim:
    values = [fact.constant for fact in node.inputs]
    numbers = [value.flat[0] for value in values if value is not None and value.size == 1]
    if len(numbers) != 3:
        return None
    start, limit, delta = numbers
    _check_direction(float(limit) - float(start), float(delta))
    with np.errstate(all="ignore"):
        length = float(np.ceil((limit - start) / delta))
    return int(length) if length < 2**63 else None


@shape_rule("LinSpace")
def _lin_space(node: Node) -> Shape:
    return (size_in(node.inputs[2], "the number of values"),)


@shape_rule("SobolSample")
def _sobol_sample(node: Node) -> Shape:
    dimension, count, _ = node.inputs
    return size_in(count, "the number of points"), size_in(dimension, "their dimension")


@shape_rule("HistogramFixedWidth")
def _histogram(node: Node) -> Shape:
    return (size_in(node.inputs[2], "the number of bins"),)


@shape_rule("Bincount DenseBincount RaggedBincount SparseBincount")
def _bincount(node: Node) -> Shape:
    bins = size_in(node.input("size"), "the number of bins")
    if node.type == "Bincount":
        return (bins,)
    if node.type == "RaggedBincount":
        return node.inputs[0].with_rank(1)[0] - 1, bins
    counted = node.inputs[0].shape if node.type == "DenseBincount" else node.inputs[2].as_shape()
    if counted is None:
        return None
    return (counted[0], bins) if len(counted) > 1 else (bins,)


shape_rule("Bucketize")(like_first_input)
op_traits("Range LinSpace", input_ranks={"start limit delta stop num": 0}, expands=True)
op_traits("SobolSample", input_ranks={"dim num_results skip": 0})
op_traits("HistogramFixedWidth", input_ranks={"value_range": 1, "nbins": 0})
op_traits("Bincount DenseBincount", input_ranks={"size": 0}, expands=True)
no_gradient(
    """Range LinSpace SobolSample HistogramFixedWidth Bincount DenseBincount RaggedBincount
    SparseBincount Bucketize"""
)
