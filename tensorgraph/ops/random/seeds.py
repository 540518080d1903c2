"""The graph's seed, and the pair of seeds that each random op gets."""

from __future__ import annotations

from typing import Any

from tensorgraph.builder.scopes import get_default_graph
from tensorgraph.errors import as_integer
from tensorgraph.graph.traversal import all_operations

_DEFAULT_GRAPH_SEED = 87654321
_MODULUS = 2**31 - 1


def set_random_seed(seed: int | None) -> None:
    """Make the default graph's random ops, from here on, give the same in each session."""
    get_default_graph().functions.graph.seed = None if seed is None else as_integer(seed, "A seed")


def seed_attrs(op_seed: int | None) -> dict[str, Any]:
    """The `seed` and `seed2` of the next random op. With no seed at all, each session differs."""
    graph = get_default_graph().functions.graph
    if graph._next_op_seed is None:
        # A loaded graph has used the first numbers already.
        schemas = (op.schema for op in all_operations(graph))
        graph._next_op_seed = sum("seed2" in schema.attrs for schema in schemas if schema)
    if op_seed is None:
        if graph.seed is None:
            return {}
        op_seed = graph._next_op_seed
        graph._next_op_seed += 1
    first = (_DEFAULT_GRAPH_SEED if graph.seed is None else graph.seed) % _MODULUS
    second = as_integer(op_seed, "A seed") % _MODULUS
    # To a kernel, two zeros mean that there is no seed.
    return {"seed": first, "seed2": second if first or second else _MODULUS}
