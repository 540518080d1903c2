"""Guessing a graph's inputs and outputs, where no signature names them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum, auto

from tensorgraph.analysis.lineage import Lineage, loop_of, value_inputs
from tensorgraph.analysis.losses import UPDATES, Losses, find_generators, has_default_name
from tensorgraph.analysis.roles import SHAPE_READERS, Role, Roles
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.inference.engine import infer_all
from tensorgraph.graph.op_types import BRANCHES, CALL_OPS, ENTERS, EXITS, LOOPS, MERGES, SWITCHES
from tensorgraph.graph.traversal import ancestors
from tensorgraph.values import dtypes

_OUTPUT_NAME = re.compile(r"output|pred|prob|logit|score|softmax|result|detect", re.IGNORECASE)
_NO_RESULT = UPDATES | SWITCHES | {"IteratorToStringHandle", "LoopCond"}
_ASSERTION_SCOPE = re.compile(r"(^|/)assert_\w+/")
_HANDS_OVER = frozenset({"_Retval", "_Send"})
_RETURNS = CALL_OPS | {"Identity"}
_FORMATTING = frozenset(
    "Cast ClipByValue ConcatV2 ExpandDims Mul RealDiv Reshape StridedSlice Transpose".split()
)
_MANY = 16


class Kind(IntEnum):
    """What a candidate for an output is, the likeliest first."""

    PREDICTION = auto()
    INNER = auto()  # Such as the logits behind a softmax, or a layer's unused second result.
    METRIC = auto()  # A loss or a metric, or whatever else needs labels.
    CONSTANT = auto()  # It needs no input.
    LEFTOVER = auto()  # A loop counter, a branch's marker, an update.
    SOURCE = auto()  # An unused input, variable or constant.


def main_outputs(graph: Graph) -> list[Tensor]:
    """The few outputs to keep when the user names none, likeliest first."""
    infer_all(graph)
    return best_outputs(likely_outputs(Roles(graph)))


def best_outputs(likely: dict[Tensor, Kind]) -> list[Tensor]:
    """Those of the likeliest kind."""
    best = min(likely.values(), default=None)
    return [tensor for tensor, kind in likely.items() if kind is best]


def likely_outputs(roles: Roles) -> dict[Tensor, Kind]:
    """The tensors that a user would fetch, likeliest first.

    They are those that only savers, initializers, summaries, gradients and optimizers use, if
    anything does; the predictions that go into a loss; and what a GAN's generator makes.
    """
    lineage = Lineage(roles)
    losses, generators = Losses(lineage), find_generators(lineage)
    depth: dict[Operation, int] = {}
    loops: dict[Operation, int] = {}
    for op in roles.order:
        depth[op] = 1 + max((depth.get(tensor.op, 0) for tensor in op.inputs), default=0)
        around = max((loops.get(other, 0) for other in op.dependencies()), default=0)
        loops[op] = around + (op.type in ENTERS) - (op.type in EXITS)
    ends = _ends(lineage)
    kinds = {t: kind for op in ends for kind in [_kind(op, lineage, losses)] for t in _results(op)}
    judged = [t for t in losses.predictions if not _ASSERTION_SCOPE.search(t.name)]
    kinds |= dict.fromkeys([*judged, *generators], Kind.PREDICTION)

    def rank(tensor: Tensor) -> tuple[int, ...]:
        op = tensor.op
        stages = lineage.weights[op].bit_count()
        return (
            kinds[tensor],
            tensor not in generators,
            not _is_named_output(op),
            -stages,
            -depth[op],
        )

    # Nothing inside a v1 loop can be fetched.
    ranked = sorted((tensor for tensor in kinds if loops[tensor.op] <= 0), key=rank)
    for tensor in _statistics([t for t in ranked if kinds[t] is Kind.PREDICTION], lineage, losses):
        kinds[tensor] = Kind.METRIC
    predictions = [tensor for tensor in ranked if kinds[tensor] is Kind.PREDICTION]
    if shown := [tensor for tensor in predictions if _is_for_display(tensor, predictions)]:
        kinds |= dict.fromkeys(shown, Kind.INNER)
        predictions = [tensor for tensor in predictions if tensor not in shown]
    for tensor in _inner(predictions, set(ends), generators, lineage):
        kinds[tensor] = Kind.INNER
    ranked.sort(key=kinds.__getitem__)
    # The kinds after metrics only count if there is nothing better.
    last = max(Kind.METRIC, kinds[ranked[0]]) if ranked else Kind.METRIC
    return {tensor: kinds[tensor] for tensor in ranked if kinds[tensor] <= last}


def _is_named_output(op: Operation) -> bool:
    return _OUTPUT_NAME.search(op.name.rpartition("/")[2]) is not None


def _statistics(candidates: list[Tensor], lineage: Lineage, losses: Losses) -> list[Tensor]:
    """Beside a loss and a real prediction, single numbers and mere data are for the logs."""
    plain = [t for t in candidates if t.op in losses.scalars or not lineage.weights[t.op]]
    if not losses.ops or len(plain) == len(candidates):
        return []
    return [tensor for tensor in plain if not _is_named_output(tensor.op)]


def _is_for_display(tensor: Tensor, predictions: list[Tensor]) -> bool:
    """Whether it only brings another prediction into the form that a summary takes."""
    op, users = tensor.op, tensor.consumers()
    if not (users and op.type in _FORMATTING and has_default_name(op)):
        return False
    if not all("Summary" in user.type for user in users):
        return False
    behind = ancestors(each.op for each in op.inputs)
    return any(other.op in behind for other in predictions)


def _ends(lineage: Lineage) -> list[Operation]:
    """The ops of the model that no other takes data from."""
    takers = (op for op in lineage.ops if op.type not in _HANDS_OVER)
    consumed = {
        tensor.op
        for op in takers
        if op.type not in SHAPE_READERS or lineage.users[op]
        for tensor in op.inputs
    }
    return [op for op in lineage.ops if op not in consumed and op.resolved.dtypes != ()]


def _results(op: Operation) -> list[Tensor]:
    has_extras = op.type in MERGES or op.type.startswith(("FusedBatchNorm", "SoftmaxCrossEntropy"))
    return op.outputs[:1] if has_extras else op.outputs


def _kind(end: Operation, lineage: Lineage, losses: Losses) -> Kind:
    if lineage.roles.of[end] not in (Role.OUTPUT, Role.COMPUTATION, Role.CONTROL_FLOW):
        return Kind.SOURCE
    if _is_leftover(end, lineage):
        return Kind.LEFTOVER
    if not lineage.inputs[end] and (has_default_name(end) or not lineage.is_fed(end)):
        return Kind.CONSTANT
    needs_labels = lineage.inputs[end] & losses.labels and not _OUTPUT_NAME.search(end.name)
    return Kind.METRIC if end in losses.ops or needs_labels else Kind.PREDICTION


def _is_leftover(end: Operation, lineage: Lineage) -> bool:
    if _ASSERTION_SCOPE.search(end.name):
        return True
    if end.type in EXITS:
        exits = [op for switch in loop_of(end).users() for op in switch.users() if op.type in EXITS]
        return _is_spare_result(end, exits, lineage)
    if end.type == "Identity" and end.inputs:
        source = end.inputs[0]
        if source.op.type in BRANCHES | LOOPS and end.name.startswith(f"{source.op.name}/"):
            return _is_spare_result(end, source.op.users(), lineage)
        # `cond` marks its branches and its predicate.
        switches = (user for user in source.op.users() if user.type in SWITCHES)
        is_predicate = end.name.endswith("pred_id") and any(source in s.inputs for s in switches)
        if source.op.type in SWITCHES or is_predicate:
            return True
    if end.type in SHAPE_READERS and has_default_name(end):
        return True
    # Quantizing a graph leaves these wherever two quantized ops were joined.
    if end.type == "QuantizeV2" and "_eightbit" in end.name:
        return True
    is_handle = end.resolved.dtypes == (dtypes.resource,)
    return end.type in _NO_RESULT or is_handle


def _is_spare_result(end: Operation, results: Sequence[Operation], lineage: Lineage) -> bool:
    """Whether a loop or branch has another result that is used, or this one only keeps it going."""
    if any(lineage.users.get(op) for op in results):
        return True
    if len(results) < 2 or not end.outputs:
        return False
    dtype, source = end.output().dtype, end.inputs[0]
    if source.op.type in LOOPS:
        return dtype in (dtypes.resource, dtypes.variant) or _is_bookkeeping(source)
    is_counter = dtype.is_integer and end.output().shape == () and not lineage.inputs[end]
    return end.type in EXITS and is_counter


def _is_bookkeeping(result: Tensor) -> bool:
    """Whether a While's result is a counter, or a value that its body only passes on."""
    index, op = result.value_index, result.op
    start = op.inputs[index].op if index < len(op.inputs) else op
    if result.dtype.is_integer and result.shape == () and start.type == "Const":
        return True
    name = getattr(op.resolved.values.get("body"), "name", "")
    returned = op.graph.functions[name].outputs if name in op.graph.functions else []
    for tensor in returned[index : index + 1]:
        sources = tensor.op.inputs if tensor.op.type == "Identity" else [tensor]
        return list(sources) == list(op.graph.functions[name].inputs[index : index + 1])
    return False


def _inner(
    predictions: list[Tensor],
    ends: set[Operation],
    generators: dict[Tensor, Operation],
    lineage: Lineage,
) -> set[Tensor]:
    """The predictions that others make needless."""
    on_fakes = set(generators.values())
    for op in lineage.ops if on_fakes else ():
        if any(tensor.op in on_fakes for tensor in value_inputs(op)):
            on_fakes.add(op)
    inner = {t for t in predictions if t.op in on_fakes and t not in generators}
    kept = [tensor for tensor in predictions if tensor not in inner]
    # Scores are worth keeping beside the class that is picked from them.
    behind = ancestors(t.op for out in kept if out.dtype.is_floating for t in out.op.inputs)
    inner.update(t for t in kept if t.op in behind and t.op not in ends and t not in generators)
    kept = [tensor for tensor in kept if tensor not in inner]
    stages = sorted({lineage.weights[tensor.op] for tensor in kept}, reverse=True)
    unnamed = [t for t in kept if has_default_name(t.op) and t.op.type not in _RETURNS]
    for tensor in unnamed:
        own = lineage.weights[tensor.op]
        is_stub = any(own | other == other != own for other in stages)
        # A layer made it under its own scope, and the model went on with another of its results.
        is_stub &= tensor.op in ends and "/" in tensor.name
        if is_stub and not _OUTPUT_NAME.search(tensor.name):
            inner.add(tensor)
    inner.update(_repeats(tensor for tensor in unnamed if tensor not in inner))
    return inner - generators.keys()


def _repeats(tensors: Iterable[Tensor]) -> list[Tensor]:
    """All but the first of many ops whose names differ in numbers alone, as a Python loop makes."""
    families: dict[str, list[Tensor]] = {}
    for tensor in tensors:
        families.setdefault(re.sub(r"_?\d+", "", tensor.op.name), []).append(tensor)
    many = (same for same in families.values() if len({t.op for t in same}) > _MANY)
    return [tensor for same in many for tensor in same if tensor.op is not same[0].op]


def likely_inputs(roles: Roles, outputs: list[Tensor]) -> list[Tensor]:
    """The placeholders: first those that the likeliest output needs, last those with defaults."""
    first = ancestors(tensor.op for tensor in outputs[:1])
    fed = [op for op in roles.order if roles.of[op] is Role.PLACEHOLDER]
    fed.sort(key=lambda op: (bool(op.inputs), op not in first, op.output().shape == ()))
    return [op.output() for op in fed]
