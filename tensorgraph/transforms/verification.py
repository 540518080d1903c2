"""Running a graph before and after a transform, to see that the results are the same."""

from __future__ import annotations

import warnings

from tensorgraph.analysis import unwrap_graph
from tensorgraph.errors import GraphError, Notice
from tensorgraph.graph import FeedDict, Graph, Tensor
from tensorgraph.graph.lookup import Names, find_element, find_tensor
from tensorgraph.graph.traversal import all_operations
from tensorgraph.model.model import Model
from tensorgraph.model.signature import all_parts
from tensorgraph.transforms.paired_runs import (
    BY_ROWS,
    EMPTY,
    MOSTLY_NAN,
    RANDOM,
    PairedRuns,
    TensorDifference,
    counterparts,
    required_inputs,
)
from tensorgraph.transforms.user_names import find_names
from tensorgraph.values import dtypes

_ROWS_INTERACT = " It may depend on the other rows of its batch, as batch norm in training does."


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

    Inputs that `feeds` leaves out are generated. A difference is measured against the largest
    magnitude in its output. `initializers` are run first. Two models are matched by the keys of
    their signatures, whose outputs are the default. If `after` takes another batch size, several
    rows are compared, row by row. An output that stays empty or mostly NaN gets a notice, and it
    is an error if all do.
    """
    found = verified_outputs(before, after, outputs, feeds, tolerance, initializers)
    for line in caveats(found):
        warnings.warn(line, Notice, stacklevel=2)
    return max(each.error for each in found)


def caveats(found: list[TensorDifference]) -> list[str]:
    """A sentence for each output that was not fully compared."""
    outputs = (each for each in found if each.is_output and each.caveat)
    return list(dict.fromkeys(f"Not checked: {each.a!r} {each.caveat}." for each in outputs))


def verified_outputs(
    before: Graph | Model,
    after: Graph | Model,
    outputs: Names | None,
    feeds: FeedDict | None,
    tolerance: float,
    initializers: Names = (),
) -> list[TensorDifference]:
    """`verify`, with the difference of each output in place of notices."""
    graph, renamed = unwrap_graph(before), counterparts(before, after)
    if outputs is None:
        signatures = before.signatures.values() if isinstance(before, Model) else ()
        outputs = [part for each in signatures for part in all_parts(each.outputs)]
    names = find_names(before, outputs, "outputs")
    tensors = [t for name in names if isinstance(t := find_element(graph, name), Tensor)]
    if not tensors:
        raise GraphError("Name the outputs to compare. Only a model's signatures are a default.")
    pairs = {
        t: renamed[t] if t in renamed else find_tensor(unwrap_graph(after), t) for t in tensors
    }
    found = PairedRuns(
        before,
        after,
        pairs,
        outputs=tensors,
        inputs=renamed,
        feeds=feeds,
        initializers=initializers,
        labels=("Cannot verify, as the original graph", "The changed graph"),
    ).measure(tolerance)
    for each, (old, new) in zip(found, pairs.items()):
        if old.dtype is not new.dtype and dtypes.unknown not in (old.dtype, new.dtype):
            raise GraphError(f"{old.name!r} is {old.dtype}, but {new.dtype} after the change.")
        if not each.error <= tolerance:
            raise GraphError(_complaint(each, graph, tolerance))
    if all(each.caveat in (EMPTY, MOSTLY_NAN) for each in found):
        advice = " Give others, with `--feed NAME=VALUE` on the command line."
        raise GraphError(
            f"Cannot verify, as {found[0].a!r} {found[0].caveat} in the original graph"
            + (f" on the inputs tried.{advice}" if required_inputs([tensors[0].op]) else ".")
        )
    return found


def _complaint(found: TensorDifference, graph: Graph, tolerance: float) -> str:
    is_random = found.caveat == RANDOM
    cause = "from one run of the original to the next" if is_random else "after the change"
    hint = _ROWS_INTERACT * (BY_ROWS in found.detail and not is_random)
    if found.error == float("inf"):
        return f"{found.a!r} differs {cause}: {found.detail}.{hint}"
    text = (
        f"{found.a!r} differs {cause}, by {found.error:.3g} of its largest value"
        f"{found.detail and ' '}{found.detail}, where the tolerance is {tolerance:g}."
    )
    used = {tensor.dtype for op in all_operations(graph) for tensor in op.inputs}
    for dtype, step in (dtypes.bfloat16, 2**-7), (dtypes.float16, 2**-10):
        if dtype in used and found.error < 16 * step and not is_random:
            return f"{text} The graph uses {dtype}, where one rounding is up to {step:.1g}."
    return text + hint
