"""Choosing one of a file's MetaGraphs by their tags, where the user names none."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

from tensorgraph.errors import Notice
from tensorgraph.proto import wire
from tensorgraph.proto.model_pb2 import MetaGraphDef
from tensorgraph.proto.wire import Buffer

# The tag sets of a graph for inference: a served model's, and a TF Hub module's.
_PLAIN: tuple[set[str], ...] = ({"serve"}, set())


def tags_of(meta_graph: Buffer) -> list[str]:
    """The tags in a MetaGraph's bytes."""
    info = wire.merged(wire.split(meta_graph, MetaGraphDef.META_INFO_DEF_FIELD_NUMBER)[0])
    return list(wire.parse(MetaGraphDef.MetaInfoDef, info).tags)


def for_inference(tag_sets: Sequence[Sequence[str]]) -> int:
    """The index of the one tagged "serve", or else of the untagged one, or else of a guess."""
    sets = list(map(set, tag_sets))
    for plain in _PLAIN:
        if plain in sets:
            return sets.index(plain)
    ranks = [("serve" not in tags, "train" in tags, len(tags)) for tags in sets]
    return ranks.index(min(ranks))


def untagged_or_first(tag_sets: Sequence[Sequence[str]]) -> int:
    """The index of the one that stands for a file when just a graph is read."""
    index = for_inference(tag_sets)
    return 0 if tag_sets[index] else index


def report_guess(tag_sets: Sequence[Sequence[str]], index: int) -> None:
    """Give a notice, unless the choice is the only one or plainly the graph for inference."""
    if len(tag_sets) > 1 and set(tag_sets[index]) not in _PLAIN:
        others = " or ".join(str(list(tags)) for at, tags in enumerate(tag_sets) if at != index)
        warnings.warn(
            f"Of {len(tag_sets)} MetaGraphs, the one tagged {list(tag_sets[index])} is taken. "
            f"`load_model` with `tags`, or a command that has `--tags`, can take {others}.",
            Notice,
            stacklevel=4,
        )
