"""Parsing examples, CSV, protos and raw bytes."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from tensorgraph.errors import ShapeError
from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.shape_tables import scalars
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import at_least, op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dims import Size, unnamed
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape, Sizes

_EXAMPLES = """ParseExample ParseExampleV2 ParseSingleExample ParseSequenceExample
    ParseSequenceExampleV2 ParseSingleSequenceExample"""
_GROUPS = ("context_", "feature_list_")


@shape_rule(_EXAMPLES)
def _examples(node: Node) -> Inferred:
    """All versions name their outputs alike, so an output's name determines its shape."""
    batch = () if "Single" in node.type else node.inputs[0].shape
    if node.type in ("ParseExample", "ParseSequenceExample"):
        batch = node.inputs[0].with_rank(1)
    if len(batch or ()) > 1:
        raise ShapeError(f"expected one example or a vector, but got {shapes.format_shape(batch)}")
    # A sparse feature has as many indices as values.
    entries: Callable[[str, int], Size] = cache(lambda group, index: unnamed())
    results = []
    for output, count in node.output_counts().items():
        group = next((group for group in _GROUPS if output.startswith(group)), "")
        kind = output.removeprefix(group)
        results += [_feature(node, group, kind, i, batch, entries(group, i)) for i in range(count)]
    return results


def _feature(
    node: Node, group: str, kind: str, index: int, batch: Sizes | None, entries: Size
) -> Shape | Fact:
    steps = (unnamed(),) if group == "feature_list_" else ()
    if kind in ("sparse_values", "ragged_values", "ragged_inner_splits"):
        return (entries if kind == "sparse_values" else None,)
    if kind == "ragged_outer_splits" and batch == ():
        # Without a batch, the kernel leaves a scalar here that it never sets.
        return None
    if kind in ("ragged_row_splits", "ragged_outer_splits"):
        return (batch[0] + 1 if batch else None,)
    if kind == "sparse_indices":
        return (entries, None if batch is None else len(batch + steps) + 1)
    if kind == "sparse_shapes" and batch is None:
        return (None,)
    if batch is None or kind == "dense_lengths":
        return batch
    if kind == "sparse_shapes":
        return Fact.of_value(dtypes.int64, [*batch, *steps, unnamed()])
    listed = node.attrs[f"{group}dense_shapes"]
    if index >= len(listed):
        raise ShapeError(f"`{group}dense_shapes` has no shape for dense feature {index}")
    stated = listed[index].dims
    return None if stated is None else batch + steps + stated


@shape_rule("DecodeCSV")
def _columns(node: Node) -> Inferred:
    return [node.inputs[0].shape] * len(node.dtypes)


@shape_rule("DecodeRaw DecodePaddedRaw")
def _raw(node: Node) -> Shape:
    shape = node.inputs[0].shape
    length = node.inputs[1].scalar() // node.dtypes[0].size if node.inputs[1:] else None
    return None if shape is None else (*shape, length)


@shape_rule("DecodeProtoV2")
def _decode_proto(node: Node) -> Inferred:
    shape, fields = node.inputs[0].shape, len(node.dtypes) - 1
    return [] if shape is None else [(*shape, fields), *[(*shape, None)] * fields]


@shape_rule("EncodeProto")
def _encode_proto(node: Node) -> Shape:
    return shapes.merge(*(fact.shape[:-1] for fact in node.inputs if fact.shape))


shape_rule("SerializeTensor CompressElement CompositeTensorVariantFromComponents")(scalars)
no_gradient(_EXAMPLES, "DecodeCSV DecodeRaw DecodePaddedRaw ParseTensor SerializeTensor")
op_traits("ParseExample", input_ranks={"names": 1})
op_traits("ParseExampleV2 DecodeCSV", input_ranks={"serialized names record_defaults": range(2)})
op_traits("ParseSingleExample", input_ranks={"serialized": 0})
op_traits("EncodeProto", input_ranks={"values": at_least(2)})
