"""Nests: lists, tuples and dicts within each other, as `tf.nest` takes them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from typing import Any, TypeAlias

Nest: TypeAlias = Any
"""Leaves in any structure, which a type cannot describe."""


def ordered_keys(mapping: Mapping[Any, Nest]) -> list[Any]:
    """The order of a dict's leaves, which does not depend on how it was filled."""
    return sorted(mapping, key=repr)


def flatten(nest: Nest) -> list[Nest]:
    """The leaves, in an order that equal structures share."""
    if isinstance(nest, list | tuple):
        return [leaf for item in nest for leaf in flatten(item)]
    if isinstance(nest, Mapping):
        return [leaf for key in ordered_keys(nest) for leaf in flatten(nest[key])]
    return [nest]


def pack_as(template: Nest, leaves: Iterable[Nest]) -> Nest:
    """The structure of `template` around other leaves."""
    return _pack(template, iter(leaves))


def map_leaves(change: Callable[[Nest], Nest], nest: Nest) -> Nest:
    """The same structure, with `change` applied to each leaf."""
    return pack_as(nest, map(change, flatten(nest)))


def _pack(template: Nest, leaves: Iterator[Nest]) -> Nest:
    if isinstance(template, list | tuple):
        items = [_pack(item, leaves) for item in template]
        plain = list if isinstance(template, list) else tuple
        return getattr(template, "_make", plain)(items)
    if not isinstance(template, Mapping):
        return next(leaves)
    # A copy keeps the order and the class, whose constructor may take anything.
    packed = copy(template) if isinstance(template, dict) else dict(template)
    for key in ordered_keys(template):
        packed[key] = _pack(template[key], leaves)
    return packed
