"""Reverse-mode differentiation: the gradient rule of each op between the xs and the ys, in turn."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from tensorgraph.autodiff.functionalize import Region, needs_functionalizing
from tensorgraph.autodiff.paths import Paths, rule_of
from tensorgraph.autodiff.variable_writes import Writes
from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.scopes import graph_of, name_scope
from tensorgraph.control_flow.tracing import is_being_traced, origin
from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tensorgraph.graph import Operation, Tensor, TensorLike
from tensorgraph.graph.context import current
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.names import VALID_NAME
from tensorgraph.graph.traversal import ancestors
from tensorgraph.ops.rules import cotangents
from tensorgraph.ops.rules.gradients import Gradient, IndexedSlices
from tensorgraph.registry.rules import GradientRule
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.tensor_shape import TensorShape

Seed: TypeAlias = tuple[Tensor, Gradient]


class Autodiff:
    """One call of `gradients`. The rules of calls, branches and loops are handed a `Step` of it."""

    def __init__(self) -> None:
        self.effects = Effects()
        self.edited: dict[Operation, dict[str, Any]] = {}
        """The operations that were given further outputs, and their parts as they were."""
        self.reads_again = False
        """Whether any gradient reads a variable a second time."""
        self.depth = 0
        """How many bodies enclose the operation that is being differentiated."""
        self.functionalized: set[Operation] = set()
        """The `While` ops that were built for v1 loops, which no session has yet."""
        self._roots: list[Operation] = []

    @cached_property
    def _writes(self) -> Writes:
        """The writes that are sure to come before the gradients are computed."""
        graph = graph_of(())
        # In a body that is being traced, all that was built so far comes first.
        earlier = ancestors([*self._roots, *(graph if is_being_traced(graph) else ())])
        return Writes(earlier, self.effects)

    def is_overwritten(self, op: Operation) -> bool:
        """Whether a variable that `op` reads may have changed before its gradient is computed."""
        # Within a body, the outermost op has been checked already.
        return not self.depth and self._writes.may_follow(op)

    def sweep(
        self, seeds: Iterable[Seed], xs: Sequence[Tensor], stops: Collection[Tensor] = ()
    ) -> list[Gradient]:
        """The gradient of each x, given those of some tensors that depend on them."""
        given = [(y, gradient) for y, gradient in seeds if gradient is not None]
        self._roots += [] if self.depth else [part.op for seed in given for part in seed]
        paths = self._paths(xs, [y for y, _ in given], stops)
        terms: defaultdict[Tensor, list[Tensor | IndexedSlices]] = defaultdict(list)
        for y, seed in given:
            terms[paths.source(y)].append(seed)

        def summed(tensor: Tensor) -> Gradient:
            gradient = cotangents.total(terms.get(tensor, ()))
            if gradient is not None:
                terms[tensor] = [gradient]
            return gradient

        for op in paths.backward_order():
            outputs = op.outputs
            if all(tensor in paths.stops or tensor not in terms for tensor in outputs):
                continue
            inputs = [paths.source(tensor) for tensor in op.inputs]
            with name_scope(_scope_name(op)):
                incoming = [None if t in paths.stops else summed(t) for t in outputs]
                step = Step(self, [tensor in paths.tensors for tensor in inputs])
                for tensor, gradient in zip(inputs, _differentiate(op, incoming, step)):
                    if gradient is not None:
                        terms[tensor].append(gradient)
        return [summed(paths.source(x)) for x in xs]

    def _paths(
        self, xs: Sequence[Tensor], ys: Sequence[Tensor], stops: Collection[Tensor]
    ) -> Paths:
        """The paths, which lead through a functionalized loop wherever they meet a v1 loop."""
        direct, region = Paths(xs, ys, stops), Region(self.effects)
        replaced = {
            t for t in direct.tensors if needs_functionalizing(t) and t.op in direct.operations
        }
        if not replaced:
            return direct

        def source(tensor: Tensor) -> Tensor:
            tensor = origin(tensor)
            return region.translate(tensor) if tensor in replaced else tensor

        paths = Paths(xs, ys, stops, source)
        self.functionalized.update(outputs[0].op for outputs in region.translated.values())
        return paths


class Step(NamedTuple):
    """What a rule with `takes_autodiff` is given."""

    autodiff: Autodiff
    wanted: Sequence[bool]
    """For each input of the op, whether its gradient is needed."""


def _scope_name(op: Operation) -> str:
    # The clone of a body is in the current scope, whose name would double at each level.
    name = op.name.removeprefix(current.get().prefix)
    return f"{name}_grad" if VALID_NAME.fullmatch(name) else "grad"


def _differentiate(op: Operation, incoming: list[Gradient], step: Step) -> list[Gradient]:
    """The gradient of each input that needs one, from those of the outputs."""
    rule = rule_of(op)
    if rule is None or rule.function is None:
        raise GraphError(
            f"Cannot differentiate {op.name!r}: the op {op.type} has no gradient rule. Register "
            f"one with `@tg.gradient_rule({op.type!r})`, declare that there is none with "
            f"`tg.no_gradient({op.type!r})`, or put `tg.stop_gradient` around its output."
        )
    for index, gradient in enumerate(incoming):
        if isinstance(gradient, IndexedSlices) and not rule.takes_sparse:
            incoming[index] = gradient.as_tensor()
        elif gradient is None and not rule.takes_none:
            output = op.output(index)
            if cotangents.is_continuous(output.dtype):
                incoming[index] = cotangents.zeros_for(output)
    result = rule.function(*([step] if rule.takes_autodiff else []), op, *incoming)
    results = list(result) if isinstance(result, Sequence) else [result]
    if len(results) > len(op.inputs):
        raise GraphError(
            f"The gradient rule of {op.type} gave {len(results)} gradients, but {op.name!r} has "
            f"{len(op.inputs)} inputs."
        )
    return [
        _fitted(op, operand, gradient, rule) if is_wanted and gradient is not None else None
        for operand, gradient, is_wanted in zip(op.inputs, results, step.wanted)
    ]


def _fitted(op: Operation, operand: Tensor, result: TensorLike, rule: GradientRule) -> Gradient:
    """A rule's result in the operand's shape, checked against it."""
    expected = cotangents.gradient_tensor_type(operand)
    gradient: Tensor | IndexedSlices
    if isinstance(result, IndexedSlices) and not rule.broadcasts:
        gradient = result
    else:
        gradient = convert_to_tensor(result)
        if rule.broadcasts:
            gradient = cotangents.unbroadcast(gradient, operand, op.output())

    def fault(part: str) -> str:
        return (
            f"The gradient rule of {op.type} gave {gradient!r} for the input {operand!r} of "
            f"{op.name!r}. The two must have the same {part}."
        )

    if gradient.dtype is not expected.dtype and expected.dtype is not dtypes.unknown:
        raise DTypeError(fault("dtype"))
    if isinstance(gradient, Tensor):
        found = gradient.fact.shape
        if not shapes.compatible(found, expected.shape):
            raise ShapeError(fault("shape"))
        known = TensorShape.of_sizes(shapes.merge(found, expected.shape))
        if known != gradient.shape and not gradient.op.users():
            gradient.set_shape(known)
    return gradient
