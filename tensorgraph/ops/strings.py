"""Strings."""

from __future__ import annotations

from tensorgraph.ops.math.reductions import reduced_shape
from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.shape_tables import (
    like_first_input,
    like_inputs_but_scalars,
    scalars,
    signatures,
)
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import shapes
from tensorgraph.values.dims import unnamed
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape

_ELEMENTWISE = """AsString DecodeBase64 DecodeCompressed DecodeJSONExample EncodeBase64
    RegexFullMatch RegexReplace StaticRegexFullMatch StaticRegexReplace StringLength StringLower
    StringStrip StringToHashBucket StringToHashBucketFast StringToHashBucketStrong StringToNumber
    StringUpper UnicodeScript UnicodeTranscode _TensorToHashBucketFast"""

shape_rule(_ELEMENTWISE)(like_first_input)
shape_rule("StringJoin")(like_inputs_but_scalars)
shape_rule("StringFormat")(scalars)
no_gradient(_ELEMENTWISE)
op_traits("RegexFullMatch RegexReplace", input_ranks={"pattern rewrite": 0})
op_traits("StringSplit StringSplitV2", input_ranks={"delimiter sep": 0})
op_traits("ReduceJoin", input_ranks={"reduction_indices": range(2)})
op_traits("UnicodeEncode", input_ranks={"input_values": 1})
signatures({"[?], [n] -> [?], [n]": "StringNGrams", "[n] -> [n, 2]": "SdcaFprint"})


@shape_rule("StringSplit StringSplitV2")
def _split(node: Node) -> Inferred:
    (rows,), count = node.inputs[0].with_rank(1), unnamed()
    return [(count, 2), (count,), Fact.of_value(node.dtypes[2], [rows, unnamed()])]


@shape_rule("ReduceJoin")
def _reduce_join(node: Node) -> Shape:
    return reduced_shape(node.inputs[0], node.inputs[1], node.attrs["keep_dims"])


@shape_rule("Substr")
def _substring(node: Node) -> Shape:
    strings, positions, lengths = node.inputs
    return shapes.broadcast(strings.shape, shapes.merge(positions.shape, lengths.shape))


@shape_rule("UnicodeDecode UnicodeDecodeWithOffsets")
def _decode(node: Node) -> Inferred:
    shape, characters = node.inputs[0].shape, unnamed()
    return [(None if shape is None else shapes.product(shape) + 1,), (characters,), (characters,)]


@shape_rule("UnicodeEncode")
def _encode(node: Node) -> Shape:
    (splits,) = node.inputs[1].with_rank(1)
    return (None if splits == 0 else splits - 1,)
