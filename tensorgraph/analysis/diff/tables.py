"""How the saved contents of two mutable tables differ, whatever the order of their entries."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

import numpy as np

from tensorgraph.analysis.diff.differences import Difference
from tensorgraph.analysis.diff.weights import in_arrays
from tensorgraph.graph import Graph
from tensorgraph.model.values import SavedTable
from tensorgraph.values.arrays import Array


def in_tables(
    old_graph: Graph, old: SavedTable, new_graph: Graph, new: SavedTable, tolerance: float
) -> Iterator[Difference]:
    """The keys that only one table has, and how the values of the others differ."""
    mine, theirs = _rows(old_graph, old), _rows(new_graph, new)
    shared = [key for key in mine if key in theirs]
    if not len(mine) == len(theirs) == len(shared):
        added, removed = len(theirs) - len(shared), len(mine) - len(shared)
        yield Difference("table", new.name, f"keys: {added:,} added, {removed:,} removed")
    if shared:
        before = np.atleast_1d(old.values())[[mine[key] for key in shared]]
        after = np.atleast_1d(new.values())[[theirs[key] for key in shared]]
        for found in in_arrays(new.name, "values", before, after, tolerance):
            yield found._replace(kind="table")


def _rows(graph: Graph, table: SavedTable) -> dict[Hashable, int]:
    """The row of each key."""
    keys, values = np.atleast_1d(table.keys()), np.atleast_1d(table.values())
    rows = {_hashable(key): row for row, key in enumerate(keys[: len(values)])}
    # A dense table also saves its unused buckets, marked by the keys that are its inputs.
    for tensor in graph[table.name].inputs:
        if (marker := tensor.fact.constant) is not None:
            rows.pop(_hashable(marker), None)
    return rows


def _hashable(key: Array | bytes) -> Hashable:
    return (key,) if isinstance(key, bytes) else tuple(key.flat)
