"""Guessing a graph's inputs and outputs, where no signature names them."""

from __future__ import annotations

import re

from tensorgraph.analysis.roles import Role, Roles
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.inference.engine import infer_all
from tensorgraph.graph.op_types import ENTERS, EXITS
from tensorgraph.graph.traversal import ancestors

_OUTPUT_NAME = re.compile(r"output|predict|prob|logit|score|softmax|result|detect", re.IGNORECASE)
_METRIC_NAME = re.compile(r"loss|cost|accura|entropy|metric|error|correct", re.IGNORECASE)
# What stands between a prediction and the labels, but is part of the loss.
_LOSS_PREPARATION = frozenset(
    """ArgMax Cast ClipByValue Log LogSoftmax Maximum Minimum Neg Rank Reshape Shape
    ZerosLike""".split()
)
_NO_RESULT = frozenset({"Assign", "AssignAdd", "AssignSub", "IteratorToStringHandle", "Switch"})
_ASSERTION_SCOPE = re.compile(r"(^|/)assert_\w+/")
_SOURCES = frozenset({"IteratorGetNext", "QueueDequeueManyV2", "QueueDequeueV2"})
_MOST_TRACKED_INPUTS = 64


def likely_outputs(roles: Roles) -> list[Tensor]:
    """The tensors that a user would fetch, likeliest first.

    They are those that only savers, initializers, summaries, gradients and optimizers use, if
    anything does, and in a training graph also the predictions that go into the loss.
    """
    depth: dict[Operation, int] = {}
    loops: dict[Operation, int] = {}
    for op in roles.order:
        depth[op] = 1 + max((depth.get(tensor.op, 0) for tensor in op.inputs), default=0)
        around = max((loops.get(other, 0) for other in op.dependencies()), default=0)
        loops[op] = around + (op.type in ENTERS) - (op.type in EXITS)
    reach = _inputs_reaching(roles)
    predictions = _predictions(roles, reach)
    model = [op for op in roles.order if roles.of[op] is not Role.INTERNAL]
    consumed = {tensor.op for op in model for tensor in op.inputs}
    # Nothing inside a v1 loop can be fetched.
    ends = [
        op for op in model if op not in consumed and op.resolved.dtypes != () and loops[op] <= 0
    ]
    features = reach[next(iter(predictions))] if predictions else -1

    def rank(op: Operation) -> tuple[int, ...]:
        return (
            roles.of[op] in (Role.OUTPUT, Role.COMPUTATION, Role.CONTROL_FLOW),
            _is_result(op),
            bool(reach[op]),
            not _METRIC_NAME.search(op.name),
            op in predictions or not reach[op] & ~features,
            bool(_OUTPUT_NAME.search(op.name.rpartition("/")[2])),
            depth[op],
        )

    ranks = {op: rank(op) for op in [*predictions, *ends]}
    ranked = sorted(ranks, key=ranks.__getitem__, reverse=True)
    # Lower-ranked sinks, such as unused constants, only count if there is nothing better.
    best = [op for op in ranked if ranks[op][:3] == ranks[ranked[0]][:3]]
    return [tensor for op in best for tensor in _results(op)]


def _is_result(op: Operation) -> bool:
    is_branch_marker = op.type == "Identity" and any(t.op.type == "Switch" for t in op.inputs)
    return not (op.type in _NO_RESULT or is_branch_marker or _ASSERTION_SCOPE.search(op.name))


def _results(op: Operation) -> list[Tensor]:
    return op.outputs[:1] if op.type.startswith(("Merge", "FusedBatchNorm")) else op.outputs


def _inputs_reaching(roles: Roles) -> dict[Operation, int]:
    """For each operation, one bit for each input of the graph that it depends on."""
    reach: dict[Operation, int] = {}
    count = 0
    for op in roles.order:
        reach[op] = 0
        if roles.of[op] is Role.PLACEHOLDER or op.type in _SOURCES:
            reach[op] = 1 << count % _MOST_TRACKED_INPUTS
            count += 1
        for tensor in op.inputs:
            reach[op] |= reach.get(tensor.op, 0)
    return reach


def _predictions(roles: Roles, reach: dict[Operation, int]) -> dict[Operation, None]:
    """The last ops that do not depend on labels, which are the inputs that meet no variable."""
    features = 0
    learned: set[Operation] = set()
    for op in roles.order:
        sources = [tensor.op for tensor in op.inputs]
        if roles.of[op] is not Role.INTERNAL:
            if any(roles.of.get(source) is Role.VARIABLE for source in sources):
                features |= reach[op]
                learned.add(op)
            elif not learned.isdisjoint(sources):
                learned.add(op)
    found: dict[Operation, None] = {}
    before_loss: dict[Operation, Operation] = {}
    for op in roles.order:
        if op.type in _LOSS_PREPARATION and op.inputs:
            before_loss[op] = before_loss.get(op.inputs[0].op, op.inputs[0].op)
        if op in learned and reach[op] & ~features:
            for source in (tensor.op for tensor in op.inputs):
                source = before_loss.get(source, source)
                if source in learned and reach[source] and not reach[source] & ~features:
                    found[source] = None
    kept = [op for op in found if op.output().dtype.is_floating and op.output().shape != ()]
    # A loss written out op by op has terms that do not yet depend on the labels.
    outside = [op for op in kept if not _METRIC_NAME.search(op.name.rpartition("/")[0])]
    return dict.fromkeys(outside or kept)


def likely_inputs(roles: Roles, outputs: list[Tensor]) -> list[Tensor]:
    """The placeholders: first those that the likeliest output needs, last those with defaults."""
    first = ancestors(tensor.op for tensor in outputs[:1])
    fed = [op for op in roles.order if roles.of[op] is Role.PLACEHOLDER]
    fed.sort(key=lambda op: (bool(op.inputs), op not in first, op.output().shape == ()))
    return [op.output() for op in fed]


def main_outputs(graph: Graph) -> list[Tensor]:
    """The few outputs to keep when the user names none, likeliest first."""
    infer_all(graph)
    outputs = likely_outputs(Roles(graph))
    return [tensor for tensor in outputs if not _METRIC_NAME.search(tensor.name)] or outputs
