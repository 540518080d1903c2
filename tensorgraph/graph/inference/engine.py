"""The forward inference engine: facts for each operation from the facts of its inputs.

It is abstract interpretation, with widening at the `Merge` nodes of v1 loops.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from tensorgraph.errors import ShapeError
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.op_types import MERGES, NEXT_ITERATIONS
from tensorgraph.graph.operation import Operation, is_well_formed
from tensorgraph.registry.rules import SHAPE_RULES, Node
from tensorgraph.registry.schema import Resolved
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.attrs import STORED_SHAPES, FunctionRef
from tensorgraph.values.dims import SymbolicDim, is_named
from tensorgraph.values.facts import Fact, TensorType
from tensorgraph.values.shapes import Shape
from tensorgraph.values.tensor_shape import TensorShape

if TYPE_CHECKING:
    from tensorgraph.graph.graph import Graph
    from tensorgraph.graph.tensor import Tensor


_PRODUCER = attrgetter("_op")


class Inference:
    """The facts of one graph. An operation has facts only if all that it depends on has."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.facts: dict[Operation, Sequence[Fact]] = {}
        self.conflicts: dict[Operation, str] = {}
        self.failures: dict[Operation, Exception] = {}
        """What a shape rule raised on a well-formed node."""
        self.given: dict[Operation, Fact] = {}
        """For a function's arguments."""
        self.declared: dict[Operation, dict[int, Shape]] = {}
        """From `set_shape`."""
        self._current: Operation | None = None

    @property
    def producer(self) -> int:
        return self.graph.producer

    def call(self, function: FunctionRef, arguments: Sequence[Fact]) -> list[Fact] | None:
        calls = self.graph._functions._calls
        assert self._current is not None
        calls.note_use(self._current, function.name)
        return calls.infer(function.name, arguments)

    def of(self, op: Operation) -> Sequence[Fact]:
        """The facts of an operation's outputs."""
        facts = self.facts.get(op)
        if facts is not None:
            return facts
        inputs = []
        try:
            for tensor in op._inputs:
                inputs.append(self.facts[tensor._op][tensor._index])
        except LookupError:
            pass
        if len(inputs) < len(op._inputs) or op._type in MERGES:
            self.infer([op])
            return self.facts[op]
        facts = self.facts[op] = self._step(op, inputs)
        return facts

    def fact(self, tensor: Tensor) -> Fact:
        """The fact of one tensor."""
        facts = self.of(tensor._op)
        return facts[tensor._index] if tensor._index < len(facts) else Fact(dtypes.unknown)

    def forget(self, op: Operation) -> None:
        """Clear the facts of `op` and of all that is downstream."""
        stack = [op]
        while stack:
            op = stack.pop()
            if self.facts.pop(op, None) is not None:
                self.conflicts.pop(op, None)
                self.failures.pop(op, None)
                stack += op.users()

    def drop(self, op: Operation) -> None:
        """Clear all about an operation that was removed."""
        for table in (self.facts, self.conflicts, self.failures, self.given, self.declared):
            table.pop(op, None)

    def infer(self, roots: Iterable[Operation]) -> None:
        """Find the facts of these operations, and of all that they need."""
        with collector_paused():
            order, loops = self._schedule(roots)
            try:
                for op in order:
                    self._visit(op, loops)
                if loops:
                    self._widen_to_fixed_point(order, loops)
            except BaseException:
                # Facts from a loop that has not reached its fixed point would be wrong.
                for op in order:
                    self.facts.pop(op, None)
                raise

    def _schedule(
        self, roots: Iterable[Operation]
    ) -> tuple[list[Operation], dict[Operation, TensorType | None]]:
        """The operations without facts, inputs first; and among them, the headers of v1 loops."""
        facts, order = self.facts, []
        loops: dict[Operation, TensorType | None] = {}
        placed: dict[Operation, bool] = {}
        later = list(roots)[::-1]
        while later:
            stack = [later.pop()]
            while stack:
                op = stack[-1]
                if op in placed or op in facts:
                    if placed.get(stack.pop()) is False:
                        placed[op] = True
                        order.append(op)
                    continue
                placed[op] = False
                for tensor in op._inputs:
                    producer = tensor._op
                    if producer._type in NEXT_ITERATIONS and op._type in MERGES:
                        loops[op] = None
                        later.append(producer)
                    elif producer not in placed and producer not in facts:
                        stack.append(producer)
        return order, loops

    def _input_facts(self, op: Operation) -> list[Fact]:
        found = []
        for tensor in op._inputs:
            facts = self.facts.get(tensor._op, ())
            index = tensor._index
            found.append(facts[index] if index < len(facts) else Fact(dtypes.unknown))
        return found

    def _visit(self, op: Operation, loops: dict[Operation, TensorType | None]) -> None:
        inputs = self._input_facts(op)
        self.facts[op] = (
            self._enter_loop(op, inputs, loops) if op in loops else self._step(op, inputs)
        )

    def _step(self, op: Operation, inputs: list[Fact]) -> Sequence[Fact]:
        if op in self.given:
            return self._finish(op, [self.given[op]])
        resolved = op.resolved
        try:
            facts = self.apply(op, inputs, resolved)
            return self._finish(op, facts) if op in self.declared else facts
        except ShapeError as error:
            self.conflicts[op] = str(error)
        except (MemoryError, RecursionError):
            raise
        except Exception as error:
            # A rule need not expect a malformed node. Any other failure is for `check` to report.
            if is_well_formed(op):
                self.failures[op] = error.with_traceback(None)
        return self._finish(op, [Fact(dtype) for dtype in resolved.dtypes or ()])

    def _finish(self, op: Operation, inferred: Sequence[Fact]) -> Sequence[Fact]:
        """Add what `set_shape` has declared."""
        facts = list(inferred)
        for index, shape in self.declared.get(op, {}).items():
            facts += [Fact(dtypes.unknown) for _ in range(index + 1 - len(facts))]
            if shapes.compatible(facts[index].shape, shape):
                facts[index] = facts[index].reshaped(shapes.merge(facts[index].shape, shape))
        return tuple(facts)

    def apply(self, op: Operation, inputs: Sequence[Fact], resolved: Resolved) -> Sequence[Fact]:
        """Run an op's rule. The signature decides the number and the dtypes of the outputs."""
        op_type, declared, self._current = op._type, resolved.dtypes, op
        rule = SHAPE_RULES.get(op_type)
        result: Any
        if op_type in self.graph._functions._by_name:
            result = self.call(FunctionRef(op_type), inputs) or []
        elif rule is not None:
            result = rule(Node(op_type, inputs, resolved, self))
        else:
            result = _stored_shapes(resolved)
            if resolved.schema is None:
                self.graph._functions._calls.note_use(op, op_type)
        if declared and len(declared) == 1 and type(result) is not list:
            # By far the commonest case: one output, whose dtype the attrs tell.
            fact = result if type(result) is Fact else Fact(declared[0], result)
            if fact.dtype is declared[0] is not dtypes.unknown:
                return (fact,)
        results = result if type(result) is list else [result]
        if declared is None:
            declared = (dtypes.unknown,) * len(results)
        facts: list[Fact] = []
        for dtype, known in zip_longest(declared, results[: len(declared)]):
            if type(known) is not Fact:
                known = Fact(dtype, known)
            elif known.dtype is not dtype and dtype is not dtypes.unknown:
                known = known.retyped(dtype)
            if known.dtype is dtypes.unknown:
                known = known.retyped(_dtype_from_inputs(len(facts), inputs, resolved))
            facts.append(known)
        return facts

    def _enter_loop(
        self, op: Operation, inputs: list[Fact], loops: dict[Operation, TensorType | None]
    ) -> Sequence[Fact]:
        """Assume that each iteration is like the first, but for what was seen to vary."""
        entries = _loop_inputs(op, inputs, back=False) or [TensorType(dtypes.unknown)]
        assumed = entries[0]
        for other in entries[1:]:
            assumed = assumed.join(other)
        pattern = loops[op]
        loops[op] = assumed = assumed if pattern is None else _widened_like(assumed, pattern)
        dtype = (op.resolved.dtypes or [dtypes.unknown])[0]
        value = assumed.fact().retyped(assumed.dtype if dtype is dtypes.unknown else dtype)
        return self._finish(op, [value, Fact(dtypes.int32, ())])

    def _widen_to_fixed_point(
        self, order: list[Operation], loops: dict[Operation, TensorType | None]
    ) -> None:
        """Widen at each `Merge` until its back edges fit what was assumed."""
        while True:
            stale: set[Operation] = set()
            for op, assumed in loops.items():
                assert assumed is not None
                widened = assumed
                for returning in _loop_inputs(op, self._input_facts(op), back=True):
                    if returning != assumed:
                        widened = widened.join(_loop_invariant(returning, assumed))
                if widened != assumed:
                    loops[op] = widened
                    stale.add(op)
            if not stale:
                return
            for op in order:
                if op in stale or not stale.isdisjoint(map(_PRODUCER, op._inputs)):
                    stale.add(op)
                    self.conflicts.pop(op, None)
                    self._visit(op, loops)


def _loop_inputs(merge: Operation, inputs: list[Fact], back: bool) -> list[TensorType]:
    """What enters a loop at a `Merge`, or what comes back to it."""
    pairs = zip(merge._inputs, inputs)
    return [fact.tensor_type() for t, fact in pairs if (t._op._type in NEXT_ITERATIONS) == back]


def _loop_invariant(returning: TensorType, assumed: TensorType) -> TensorType:
    """Without the symbols that may stand for another number in each iteration."""
    known = [dim for dim in returning.dims() if is_named(dim)] + list(assumed.dims())
    symbols = [dim.symbols for dim in known if isinstance(dim, SymbolicDim)]
    return returning.restricted(frozenset[str]().union(*symbols))


def _widened_like(tensor_type: TensorType, pattern: TensorType) -> TensorType:
    """The type, unknown wherever `pattern` is, whose symbols may date from an earlier pass."""
    shape, handle = None, None
    if tensor_type.shape is not None and len(tensor_type.shape) == len(pattern.shape or ()):
        shape = pattern.shape and tuple(
            None if seen is None else dim for dim, seen in zip(tensor_type.shape, pattern.shape)
        )
    if tensor_type.handle is not None and pattern.handle is not None:
        shared = tuple(map(_widened_like, tensor_type.handle, pattern.handle))
        handle = shared + max(tensor_type.handle, pattern.handle, key=len)[len(shared) :]
    return TensorType(tensor_type.dtype, shape, handle)


def _stored_shapes(resolved: Resolved) -> list[Shape]:
    """`_output_shapes` may be stale, so it only speaks for an op that has no rule."""
    stored = resolved.values.get(STORED_SHAPES)
    hints = stored if type(stored) is tuple else ()
    return [hint.dims if isinstance(hint, TensorShape) else None for hint in hints]


def _dtype_from_inputs(index: int, inputs: Sequence[Fact], resolved: Resolved) -> dtypes.DType:
    """Hand-written files often leave `T` out."""
    wanted = [arg.type_attr for arg, span in resolved.output_spans() if index in span]
    for arg, span in resolved.input_spans():
        if arg.type_attr and [arg.type_attr] == wanted and span and span.start < len(inputs):
            return inputs[span.start].dtype
    return dtypes.unknown


@contextmanager
def adding_outputs(op: Operation) -> Iterator[None]:
    """A `with` block for an edit that changes no existing output, nor any fact downstream."""
    inference = op._graph._inference
    before = inference.facts.pop(op, None)
    try:
        yield
    finally:
        if before is not None:
            inference.facts[op] = (*before, *inference.of(op)[len(before) :])


def is_sound(op: Operation, inference: Inference | None = None) -> bool:
    """Whether a node is well formed, and its shape rule accepts its inputs and attrs."""
    inference = inference or op._graph._inference
    inference.of(op)
    return is_well_formed(op) and op not in inference.conflicts and op not in inference.failures


def infer_all(graph: Graph) -> dict[Operation, str]:
    """Infer every shape of `graph` in one pass. Returns the operations whose shapes conflict."""
    graph._inference.infer(graph._ops)
    return dict(graph._inference.conflicts)
