"""Lists, tuples and dicts within each other. A dict's leaves are in the order of its keys."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from tensorgraph.errors import GraphError
from tensorgraph.values import nest
from tensorgraph.values.nest import Nest

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]


def is_nested(seq: Nest) -> bool:
    """Whether this is a list, a tuple or a dict."""
    return isinstance(seq, list | tuple | Mapping)


def flatten(structure: Nest) -> list[Nest]:
    """The leaves."""
    return nest.flatten(structure, sorted)


def pack_sequence_as(structure: Nest, flat_sequence: Sequence[Nest]) -> Nest:
    """The structure around other leaves."""
    if len(flat_sequence) != (count := len(flatten(structure))):
        raise GraphError(f"The structure has {count} leaves, but got {len(flat_sequence)}.")
    return nest.pack_as(structure, flat_sequence, sorted)


def _outline(structure: Nest, check_types: bool) -> Nest:
    if isinstance(structure, Mapping):
        return {key: _outline(item, check_types) for key, item in structure.items()}
    if not is_nested(structure):
        return None
    items = [_outline(item, check_types) for item in structure]
    return tuple(items) if check_types and isinstance(structure, tuple) else items


def assert_same_structure(nest1: Nest, nest2: Nest, check_types: bool = True) -> None:
    """Raise unless they differ only in their leaves; without `check_types`, or list for tuple."""
    first, second = _outline(nest1, check_types), _outline(nest2, check_types)
    if first != second:
        raise GraphError(f"The structures differ: one is {first}, and the other {second}.")


def map_structure(func: Callable[..., Nest], *structure: Nest, check_types: bool = True) -> Nest:
    """The common structure, with `func` of the leaves in each place."""
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types)
    return pack_sequence_as(structure[0], list(map(func, *map(flatten, structure))))
