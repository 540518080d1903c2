"""Running a graph before and after a transform, to see that the results are the same."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

import numpy as np

from tensorgraph.analysis import unwrap_graph
from tensorgraph.errors import GraphError, OpError
from tensorgraph.graph import FeedDict, Graph
from tensorgraph.graph.lookup import Names, find_element, find_ops, find_tensor, has_name, names_of
from tensorgraph.model.model import Model
from tensorgraph.model.signature import all_parts, parts
from tensorgraph.runtime.session import Session
from tensorgraph.transforms.sample_inputs import sample_inputs
from tensorgraph.transforms.user_names import find_names


def verify(
    before: Graph | Model,
    after: Graph | Model,
    outputs: Names | None = None,
    feeds: FeedDict | None = None,
    *,
    tolerance: float = 1e-3,
    initializers: Names = (),
) -> float:
    """Run both graphs, and raise `GraphError` if an output differs. Returns the largest difference.

    Inputs that `feeds` all_parts out are generated. A difference is measured against the largest
    magnitude in its output. `initializers` are run first. Two models are matched by the keys of
    their signatures, whose outputs are the default.
    """
    graph, renamed = unwrap_graph(before), _namesakes(before, after)
    if outputs is None:
        signatures = before.signatures.values() if isinstance(before, Model) else ()
        outputs = [part for each in signatures for part in all_parts(each.outputs)]
    if not (names := _names(before, outputs, "outputs")):
        raise GraphError("Name the outputs to compare. Only a model's signatures are a default.")
    setup = names_of(initializers)
    values: dict[str, object] = {
        find_tensor(graph, name).name: value
        for key, value in (feeds or {}).items()
        for name in _names(before, key, "inputs")
    }
    values |= sample_inputs(find_ops(graph, names), [find_tensor(graph, name) for name in values])
    try:
        expected = _run(before, names, values, setup)
    except OpError as error:
        reason = str(error).partition("\n")[0].rstrip(". ")
        raise GraphError(
            f"Cannot verify, as the original graph does not run on these inputs: {reason}. "
            "Give others, with `--feed NAME=VALUE` on the command line."
        ) from None
    largest = 0.0
    fed = {renamed.get(name, name): value for name, value in values.items()}
    for index, result in enumerate(_run(after, [renamed.get(n, n) for n in names], fed, setup)):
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


def _names(subject: Graph | Model, items: Names, side: Literal["inputs", "outputs"]) -> list[str]:
    names = find_names(subject, items, side)
    return [find_element(unwrap_graph(subject), name).name for name in names]


def _namesakes(before: Graph | Model, after: Graph | Model) -> dict[str, str]:
    """The name that each tensor of a model's signatures has in the other model."""
    if not (isinstance(before, Model) and isinstance(after, Model)):
        return {}
    return {
        old.name: new.name
        for key in before.signatures.keys() & after.signatures.keys()
        for olds, news in zip(before.signatures[key][:2], after.signatures[key][:2])
        for name in olds.keys() & news.keys()
        for old, new in zip(parts(olds[name]), parts(news[name]))
    }


def _run(
    subject: Graph | Model, names: list[str], values: Mapping[str, object], setup: list[str]
) -> list[object]:
    graph = unwrap_graph(subject)
    feeds = {name: value for name, value in values.items() if has_name(graph, name)}
    with Session(subject, allow_soft_placement=True) as session:
        if setup:
            session.run(find_ops(graph, setup))
        results: list[object] = session.run([find_element(graph, name) for name in names], feeds)
    return results


def _difference(expected: object, actual: object) -> float:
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
