"""The ops of XLA, which models converted from JAX are made of."""

from __future__ import annotations

from tensorgraph.ops.rules.shape_tables import (
    like_first_input,
    scalars,
    stated_shape,
    stated_shapes,
)
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.values import shapes
from tensorgraph.values.dims import Dim
from tensorgraph.values.shapes import Shape

shape_rule(
    """XlaAllReduce XlaClusterOutput XlaDynamicUpdateSlice XlaReducePrecision XlaScatter
    XlaSelectAndScatter XlaSort"""
)(like_first_input)
shape_rule("XlaReplicaId")(scalars)
shape_rule("XlaCustomCall")(stated_shape)
shape_rule("XlaCustomCallV2")(stated_shapes("result_shapes"))
shape_rule("XlaCallModule")(stated_shapes("Sout"))


@shape_rule("XlaKeyValueSort XlaOptimizationBarrier XlaVariadicSort")
def _like_each_input(node: Node) -> Inferred:
    return [fact.shape for fact in node.inputs]


@shape_rule("XlaConv XlaConvV2 XlaReduceWindow")
def _same_rank(node: Node) -> Shape:
    shape = node.inputs[0].shape
    return shape and shapes.of_rank(len(shape))


@shape_rule("XlaDynamicSlice")
def _slice(node: Node) -> Shape:
    return shapes.merge(node.inputs[2].as_shape(), _same_rank(node))


@shape_rule("XlaRngBitGenerator")
def _random_bits(node: Node) -> Inferred:
    return [node.inputs[1].with_rank(1), node.inputs[2].as_shape()]


@shape_rule("XlaPad")
def _pad(node: Node) -> Shape:
    shape, (low, high, inside) = node.inputs[0].shape, (fact.ints() for fact in node.inputs[2:])
    if shape is None or low is None or high is None or inside is None:
        return _same_rank(node)
    shapes.merge(*[(len(part),) for part in (shape, low, high, inside)])
    sizes: list[Dim] = []
    for size, before, after, gap in zip(shape, low, high, inside):
        gaps = max(size - 1, 0) * gap if isinstance(size, int) else None if gap else 0
        sizes.append(None if gaps is None else before + size + gaps + after)
    return tuple(sizes)


@shape_rule("XlaVariadicReduceV2")
def _reduce(node: Node) -> Inferred:
    shape = shapes.merge(*[fact.shape for fact in node.input_list("inputs")])
    axes = node.attrs["dimensions_to_reduce"]
    return [shape and shapes.reduced(shape, axes, keep_dims=False)] * len(node.dtypes)
