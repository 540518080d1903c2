"""The graph's seed, and the pair of seeds that each random op gets."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

from tensorgraph.builder.scopes import get_default_graph
from tensorgraph.errors import DTypeError
from tensorgraph.graph import Graph
from tensorgraph.graph.traversal import all_operations

_DEFAULT_GRAPH_SEED = 87654321
_MODULUS = 2**31 - 1

# For each graph, the numbers for its ops that have no seed of their own. Bodies share them.
_serials: WeakKeyDictionary[Graph, Iterator[int]] = WeakKeyDictionary()


def set_random_seed(seed: int | None) -> None:
    """Make the default graph's random ops, from here on, give the same in each session."""
    get_default_graph().functions.graph.seed = None if seed is None else _integer(seed)


def seed_attrs(op_seed: int | None) -> dict[str, Any]:
    """The `seed` and `seed2` of the next random op. With no seed at all, each session differs."""
    graph = get_default_graph().functions.graph
    if graph not in _serials:
        # A copied or loaded graph has used the first numbers already.
        _serials[graph] = itertools.count(_count_seeded(graph))
    if op_seed is None:
        if graph.seed is None:
            return {}
        op_seed = next(_serials[graph])
    first = (_DEFAULT_GRAPH_SEED if graph.seed is None else graph.seed) % _MODULUS
    second = _integer(op_seed) % _MODULUS
    # To a kernel, two zeros mean that there is no seed.
    return {"seed": first, "seed2": second if first or second else _MODULUS}


def _count_seeded(root: Graph) -> int:
    schemas = (op.schema for op in all_operations(root))
    return sum(schema is not None and "seed2" in schema.attrs for schema in schemas)


def _integer(seed: int) -> int:
    try:
        return operator.index(seed)
    except TypeError:
        raise DTypeError(f"A seed is a Python integer, but got {seed!r}.") from None
