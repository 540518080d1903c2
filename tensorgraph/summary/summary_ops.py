"""Ops that give a serialized `Summary`. Each is listed in a collection, for `merge_all`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.collections import GraphKeys, add_to_collection, get_collection
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.proto import wire
from tensorgraph.proto.event_pb2 import SummaryMetadata
from tensorgraph.values import dtypes

_Keys: TypeAlias = Iterable[str] | None


def _as_node_name(name: str) -> str:
    return re.sub(r"[^\w./-]", "_", name, flags=re.ASCII).lstrip("/")


def _summary(
    op_type: str,
    name: str,
    inputs: Sequence[TensorInput],
    collections: _Keys,
    family: str | None,
    **attrs: object,
) -> Tensor:
    """The tag is the op's full name, after the family, by which TensorBoard then groups it."""
    group = "" if family is None else f"{_as_node_name(family)}/"
    with op_scope(group + _as_node_name(name), op_type, *inputs) as scope:
        summary = build(op_type, group + scope[:-1], *inputs, name=scope, **attrs)
        if summary.graph.function is not None and collections is None:
            raise GraphError(
                f"The summary {name!r} is inside a function, branch or loop, where `merge_all` "
                "cannot reach it. Make it outside; or pass `collections=[]`, and return it."
            )
        for key in [GraphKeys.SUMMARIES] if collections is None else collections:
            add_to_collection(key, summary)
    return summary


def scalar(
    name: str, tensor: TensorInput, collections: _Keys = None, family: str | None = None
) -> Tensor:
    """One number, for a chart."""
    if getattr(getattr(tensor, "shape", None), "rank", None):
        raise ShapeError(f"A scalar summary takes one number, not {tensor!r}. Reduce it first.")
    return _summary("ScalarSummary", name, [tensor], collections, family)


def histogram(
    name: str, values: TensorInput, collections: _Keys = None, family: str | None = None
) -> Tensor:
    """The distribution of some numbers. A run fails if one is not finite."""
    return _summary("HistogramSummary", name, [values], collections, family)


def image(
    name: str,
    tensor: TensorInput,
    max_outputs: int = 3,
    collections: _Keys = None,
    family: str | None = None,
) -> Tensor:
    """The first images of a batch, with 1, 3 or 4 channels. Floats are scaled to fit."""
    return _summary("ImageSummary", name, [tensor], collections, family, max_images=max_outputs)


def audio(
    name: str,
    tensor: TensorInput,
    sample_rate: TensorInput,
    max_outputs: int = 3,
    collections: _Keys = None,
    family: str | None = None,
) -> Tensor:
    """The first sounds of a batch, whose samples are between -1 and 1."""
    inputs = [tensor, sample_rate]
    return _summary("AudioSummaryV2", name, inputs, collections, family, max_outputs=max_outputs)


def text(name: str, tensor: TensorInput, collections: _Keys = None) -> Tensor:
    """A string, or a table of them, which TensorBoard shows as Markdown."""
    metadata = SummaryMetadata(plugin_data=SummaryMetadata.PluginData(plugin_name="text"))
    inputs = convert_to_tensor(tensor, dtypes.string), wire.serialize(metadata)
    return _summary("TensorSummaryV2", name, inputs, collections, None)


def merge(
    inputs: Sequence[TensorInput], collections: _Keys = None, name: str | None = None
) -> Tensor:
    """One summary with the values of several. A run fails if two have the same tag."""
    with op_scope(name and _as_node_name(name), "Merge", inputs):
        merged = build("MergeSummary", inputs)
        for key in collections or ():
            add_to_collection(key, merged)
    return merged


def merge_all(
    key: str = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None
) -> Tensor | None:
    """`merge` of the summaries made so far, or None if there are none."""
    summaries = get_collection(key, scope)
    return merge(summaries, name=name) if summaries else None
