"""Running a graph before and after a transform, to see that the results are the same."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from tensorgraph.errors import GraphError, OpError
from tensorgraph.graph import Graph
from tensorgraph.rewrite.edits import Names, find_ops, name_of, names_of
from tensorgraph.runtime.session import Session
from tensorgraph.transforms.sample_inputs import made_up_inputs


def verify(
    before: Graph,
    after: Graph,
    outputs: Names,
    feeds: Mapping[Any, Any] | None = None,
    *,
    tolerance: float = 1e-3,
    initializers: Names = (),
) -> float:
    """Run both graphs, and raise `GraphError` if an output differs. Returns the largest difference.

    Inputs that `feeds` leaves out are generated. A difference is measured against the largest
    magnitude in its output. `initializers` are run first.
    """
    names, setup = names_of(outputs), names_of(initializers)
    values = {before.get_tensor_by_name(name_of(k)).name: v for k, v in (feeds or {}).items()}
    fed = [before.get_tensor_by_name(name) for name in values]
    values |= made_up_inputs(find_ops(before, names), fed)
    try:
        expected = _run(before, names, values, setup)
    except OpError as error:
        reason = str(error).partition("\n")[0].rstrip(". ")
        raise GraphError(
            f"Cannot verify, as the original graph does not run on these inputs: {reason}. "
            "Give others, with `--feed NAME=VALUE` on the command line."
        ) from None
    largest = 0.0
    for index, result in enumerate(_run(after, names, values, setup)):
        difference = _difference(expected[index], result)
        if not difference <= tolerance:
            again = _run(before, names, values, setup)[index]
            is_random = not _difference(expected[index], again) <= tolerance
            cause = "from one run of the original to the next" if is_random else "after the change"
            raise GraphError(
                f"{names[index]!r} differs {cause}, by {difference:.3g} of its largest value, "
                f"where the tolerance is {tolerance:g}."
            )
        largest = max(largest, difference)
    return largest


def _run(graph: Graph, names: list[str], values: Mapping[str, Any], setup: list[str]) -> list[Any]:
    feeds = {name: value for name, value in values.items() if name.rpartition(":")[0] in graph}
    fetches = [
        op if op.resolved.dtypes == () else graph.get_tensor_by_name(name)
        for name, op in zip(names, find_ops(graph, names))
    ]
    with Session(graph, allow_soft_placement=True) as session:
        if setup:
            session.run(find_ops(graph, setup))
        results: list[Any] = session.run(fetches, feeds)
    return results


def _difference(expected: Any, actual: Any) -> float:
    old, new = (np.asarray(v, object if isinstance(v, bytes) else None) for v in (expected, actual))
    if old.shape != new.shape or old.dtype != new.dtype:
        return np.inf
    if old.dtype.kind in "iubO":
        return 0.0 if np.array_equal(old, new) else np.inf
    wide = np.complex128 if old.dtype.kind == "c" else np.float64
    old, new = old.astype(wide), new.astype(wide)
    finite = np.isfinite(old)
    if not np.array_equal(old[~finite], new[~finite], equal_nan=True):
        return np.inf
    gap = np.abs(old[finite] - new[finite]).max(initial=0.0)
    return float(gap and gap / np.abs(old[finite]).max(initial=1e-30))
