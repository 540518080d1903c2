"""Telling a model's predictions from the losses and metrics that are computed from them."""

from __future__ import annotations

import re
from collections import defaultdict

from tensorgraph.analysis.lineage import Lineage, value_inputs
from tensorgraph.analysis.roles import READS, is_training_op
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.op_types import ASSIGNMENTS

_METRIC_NAME = re.compile(r"loss|cost|accura|entropy|metric|error|correct", re.IGNORECASE)
_LOSS_OPS = frozenset(
    """SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits CTCLoss CTCLossV2 InTopK
    InTopKV2 EditDistance""".split()
)
_REDUCTIONS = frozenset({"Sum", "Mean", "Max", "Min", "Prod", "All", "Any", "L2Loss"})
_DIFFERENCES = frozenset({"Sub", "SquaredDifference", "Equal", "NotEqual"})
# After the last layer, and on the way to a loss alone, these are part of the loss.
_LOSS_TERMS = frozenset(
    """Abs Equal Greater GreaterEqual Less LessEqual Log Log1p LogSoftmax Neg NotEqual Pow Softplus
    Square SquaredDifference""".split()
)
# These only bring a prediction into the form that a loss takes.
_PREPARATION = frozenset("ArgMax Cast ClipByValue Maximum Minimum Reshape Round Switch".split())
# With a constant operand, these are not yet a layer.
_NO_LAYER = _LOSS_TERMS | _PREPARATION | {"Mul", "RealDiv", "Select", "SelectV2", "Sub"}
UPDATES = ASSIGNMENTS | {"AssignAdd", "AssignSub", "AssignAddVariableOp", "AssignSubVariableOp"}


class Losses:
    """The losses and metrics of a graph.

    `ops` compute them, `predictions` go into them, and `labels` has the bits of the inputs that
    they need and no prediction does. `scalars` are all the ops that yield one number.
    """

    def __init__(self, lineage: Lineage) -> None:
        self._lineage = lineage
        self._trains = any(map(is_training_op, lineage.roles.order))
        self.scalars: set[Operation] = set()
        self._compared: set[Operation] = set()
        for op in lineage.ops:
            if self._is_scalar(op):
                self.scalars.add(op)
            if self._compares(op) or any(t.op in self._compared for t in value_inputs(op)):
                self._compared.add(op)
        self._tail = self._find_tail()
        self.ops: set[Operation] = set()
        self.predictions: dict[Tensor, None] = {}
        self.labels = 0
        for op in lineage.ops:
            if self._starts_loss(op) or any(t.op in self.ops for t in value_inputs(op)):
                self.ops.add(op)
                self.labels |= lineage.inputs[op]
                for tensor in value_inputs(op):
                    if tensor.op not in self.ops and lineage.is_learned(tensor):
                        self._add_prediction(self._probabilities(tensor, op))
        for tensor in self.predictions:
            self.labels &= ~lineage.inputs_of(tensor)
        self.ops.update(op for op in self._tail if not lineage.inputs[op] and op in self.scalars)

    def _is_scalar(self, op: Operation) -> bool:
        """Where the rank is unknown, a reduction is taken to be over all axes."""
        rank = op.output().shape.rank if op.outputs else 1
        if rank is not None or op.type in _REDUCTIONS:
            return not rank
        varying = [t.op for t in value_inputs(op) if self._lineage.inputs_of(t)]
        return bool(varying) and self.scalars.issuperset(varying)

    def _meets_label(self, op: Operation) -> bool:
        """Whether its operands are an activation, and data that it does not come from."""
        lineage = self._lineage
        return len(op.inputs) == 2 and any(
            lineage.is_learned(a)
            and lineage.is_data(b)
            and lineage.inputs_of(b) & ~lineage.inputs_of(a)
            and (b.shape != () or a.shape == ())
            for a, b in (op.inputs, op.inputs[::-1])
        )

    def _compares(self, op: Operation) -> bool:
        # Labels multiply a logarithm, or logits in a term that is subtracted.
        is_likelihood = op.type == "Mul" and (
            any(tensor.op.type in ("Log", "LogSoftmax") for tensor in op.inputs)
            or [user.type for user in self._lineage.users[op]] == ["Sub"]
        )
        return op.type in _LOSS_OPS or (
            (op.type in _DIFFERENCES or is_likelihood) and self._meets_label(op)
        )

    def _is_metric(self, end: Operation) -> bool:
        if end in self.scalars:
            return self._trains or end in self._compared or bool(_METRIC_NAME.search(end.name))
        if _METRIC_NAME.search(end.name.rpartition("/")[2]):
            return self._trains or end in self._compared
        return end in self._compared and any(map(is_training_op, end.users()))

    def _is_layer(self, op: Operation) -> bool:
        if op in self.scalars or op.type in UPDATES or op.type in _NO_LAYER:
            return False
        return op.type in ("Softmax", "Sigmoid") or any(map(self._lineage.is_parameter, op.inputs))

    def _find_tail(self) -> set[Operation]:
        """The ops after the last layer that serve losses and metrics alone."""
        tail: set[Operation] = set()
        for op in reversed(self._lineage.ops):
            users = self._lineage.users[op]
            if users:
                is_tail = tail.issuperset(users)
            elif op.type in UPDATES or not op.outputs or self._only_steers(op):
                is_tail = op in self._compared or (self._trains and op.type not in UPDATES)
            else:
                is_tail = self._is_metric(op)
            if is_tail and not self._is_layer(op):
                tail.add(op)
        return tail

    def _only_steers(self, op: Operation) -> bool:
        """Of an op whose values nothing uses: whether it gives a shape or a predicate."""
        users = (user for user in op.users() if user in self._lineage.users)
        return any(tensor.op is op for user in users for tensor in user.inputs)

    def _starts_loss(self, op: Operation) -> bool:
        learned = [t for t in value_inputs(op) if self._lineage.is_learned(t)]
        if not learned or op not in self._tail or op.type in _LOSS_OPS:
            return bool(learned) and op.type in _LOSS_OPS
        if op.type == "Sub":
            return len(learned) == 1 or all(u.type in _LOSS_TERMS for u in self._lineage.users[op])
        if op.type in _REDUCTIONS:
            return op in self.scalars
        return op.type in _LOSS_TERMS or (op.type == "Mul" and self._meets_label(op))

    def _probabilities(self, tensor: Tensor, term: Operation) -> Tensor:
        """What a logarithm's operand was before an epsilon was added or an entry was picked."""
        source = tensor
        while term.type == "Log" and source.op in self._tail and has_default_name(source.op):
            learned = set(filter(self._lineage.is_learned, value_inputs(source.op)))
            if len(learned) != 1:
                break
            source = learned.pop()
        return source if source.op.type in ("Softmax", "Sigmoid") else tensor

    def _add_prediction(self, tensor: Tensor) -> None:
        seen, users = set(), self._lineage.users
        while (op := tensor.op) not in seen and any(map(self._lineage.is_learned, op.inputs[:1])):
            seen.add(op)
            divisor = op.inputs[-1].op
            normalizes = op.type == "RealDiv" and divisor.type == "Sum"
            is_prepared = op.type in _PREPARATION or (normalizes and op.inputs[0] in divisor.inputs)
            is_term = op.type == "Mul" and op in self._tail and op.inputs[0] in self.predictions
            # The variance in a VAE's loss comes from a layer that the model goes on to use.
            is_term |= op.type == "Exp" and not self._tail.issuperset(users[op.inputs[0].op])
            if not (is_prepared or is_term):
                break
            if not has_default_name(op) and op.type != "Maximum":
                self.predictions[tensor] = None
            tensor = op.inputs[0]
        if not (tensor.dtype.is_bool and has_default_name(tensor.op)):
            self.predictions[tensor] = None


def has_default_name(op: Operation) -> bool:
    """Whether an op is named after its type, as `dense/MatMul_1` and `add` are."""
    word = re.sub(r"_\d*", "", op.name.rpartition("/")[2]).lower()
    return bool(word) and (op.type.lower().startswith(word) or word in ("truediv", "tofloat"))


def find_generators(lineage: Lineage) -> dict[Tensor, Operation]:
    """The activations that stand in for data, each with the layer that takes it so.

    A GAN's discriminator applies the same weights once to data and once to its generator's result.
    """
    uses: dict[Operation, list[tuple[Operation, Tensor]]] = defaultdict(list)
    for op in lineage.ops:
        if len(op.inputs) == 2 and op.inputs[1].op in lineage.roles.parameters:
            weight = op.inputs[1].op
            while weight.type in READS and weight.inputs:  # A parameter is on no cycle.
                weight = weight.inputs[0].op
            if lineage.weights.get(weight):
                uses[weight].append((op, op.inputs[0]))
    found = {}
    for weight, layers in uses.items():
        reals = {op.type: tensor for op, tensor in reversed(layers) if lineage.is_data(tensor)}
        for layer, fake in layers:
            real, stages = reals.get(layer.type), lineage.weights.get(fake.op, 0)
            # In a recurrent layer, the activation comes from these same weights.
            if real is not None and stages and not stages & lineage.weights[weight]:
                data, made = _first_difference(lineage, real, fake)
                if made.op.inputs and lineage.inputs_of(data) & ~lineage.inputs_of(made):
                    found[made] = layer
    return found


def _first_difference(lineage: Lineage, real: Tensor, fake: Tensor) -> tuple[Tensor, Tensor]:
    """Walk back through the steps that both took, such as a reshape or a concatenation."""
    seen = set()
    while real.op.type == fake.op.type and fake not in seen:
        seen.add(fake)
        pairs = zip(real.op.inputs, fake.op.inputs)
        differing = [(a, b) for a, b in pairs if lineage.is_data(a) and lineage.weights.get(b.op)]
        if len(differing) != 1:
            break
        real, fake = differing[0]
    return real, fake
