"""Nests: lists, tuples and dicts within each other, as `tf.nest` takes them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

Nest: TypeAlias = Any
"""Leaves in any structure, which a type cannot describe."""
_Key = TypeVar("_Key")
_Order: TypeAlias = Callable[[Mapping[Any, Nest]], Iterable[object]]
_SEQUENCES = (list, tuple)


def ordered_keys(mapping: Mapping[_Key, Nest]) -> list[_Key]:
    """The order of a dict's leaves, which does not depend on how it was filled."""
    return sorted(mapping, key=repr)


@lru_cache
def _is_nest(kind: type) -> bool:
    """Cached, as the test for a `Mapping` is slow and `Session.run` makes it for each fetch."""
    return issubclass(kind, list | tuple | Mapping)


def flatten(nest: Nest, order: _Order = ordered_keys) -> list[Nest]:
    """The leaves. `order` gives a dict's keys: by default, alike for all equal structures."""
    if not _is_nest(nest.__class__):
        return [nest]
    leaves = []
    for item in nest if isinstance(nest, _SEQUENCES) else map(nest.__getitem__, order(nest)):
        leaves += flatten(item, order) if _is_nest(item.__class__) else [item]
    return leaves


def pack_as(template: Nest, leaves: Iterable[Nest], order: _Order = ordered_keys) -> Nest:
    """The structure of `template` around other leaves: the inverse of `flatten`."""
    rest = iter(leaves)
    if not _is_nest(template.__class__):
        return next(rest)
    # A subclass's constructor may take anything, so none is called.
    if isinstance(template, _SEQUENCES):
        items = [pack_as(x, rest, order) if _is_nest(x.__class__) else next(rest) for x in template]
        if type(template) is list:
            return items
        if isinstance(template, tuple):
            return tuple.__new__(type(template), items)
        sequence = copy(template)
        sequence[:] = items
        return sequence
    is_subclass = type(template) is not dict and isinstance(template, dict)
    packed = copy(template) if is_subclass else dict(template)
    for key in order(template):
        item = template[key]
        packed[key] = pack_as(item, rest, order) if _is_nest(item.__class__) else next(rest)
    return packed


def map_leaves(change: Callable[[Nest], Nest], nest: Nest) -> Nest:
    """The same structure, with `change` applied to each leaf."""
    return pack_as(nest, map(change, flatten(nest)))
