"""Following a saver's restore ops, without running them, to learn where each value goes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from tensorgraph.graph import Function, Operation, Tensor
from tensorgraph.graph.call_graph import callee
from tensorgraph.graph.operation import constant_value
from tensorgraph.graph.traversal import ancestors, topological_order
from tensorgraph.registry.traits import traits
from tensorgraph.saved_model.checkpoint import slices
from tensorgraph.saved_model.checkpoint.slices import Extents
from tensorgraph.values import dtypes

_READERS = frozenset({"RestoreV2", "Restore", "RestoreSlice"})
# These give a value that fits its variable the variable's own shape.
_FITTING = frozenset({"Reshape", "EnsureShape"})


class Saved(NamedTuple):
    """A tensor of a checkpoint, or a part of one."""

    key: str
    extents: Extents | None = None


# A tensor stands for itself, where nothing simpler is known of it.
Value: TypeAlias = Tensor | Saved


class Use(NamedTuple):
    """An op, perhaps inside a function, that takes a value from the checkpoint."""

    op: Operation
    inputs: list[Value]


def uses_of_checkpoint(roots: Iterable[Operation]) -> list[Use]:
    """What running `roots` does with the values that it reads."""
    uses: list[Use] = []
    # Each walk stops at a call and is resumed after it, so that deep calls need no recursion.
    entered: set[Function] = set()
    stack = [_walk(topological_order(ancestors(roots)), {}, uses, entered)]
    while stack:
        inner = next(stack[-1], None)
        if inner is None:
            stack.pop()
        else:
            stack.append(inner)
    return uses


_Walk: TypeAlias = Iterator["_Walk"]


def _walk(
    ops: Sequence[Operation], known: dict[Tensor, Value], uses: list[Use], entered: set[Function]
) -> _Walk:
    for op in ops:
        inputs = [known.get(tensor, tensor) for tensor in op.inputs]
        results: Sequence[Value] = ()
        if traits(op.type).passes_input or op.type in _FITTING:
            results = inputs[: len(op.outputs)]
        elif op.type in _READERS:
            results = _read_by(inputs)
        elif (called := callee(op)) and called[0] not in entered:
            function = called[0]
            entered.add(function)
            inner: dict[Tensor, Value] = dict(zip(function.inputs, inputs))
            yield _walk(topological_order(function.operations), inner, uses, entered)
            results = [inner.get(tensor, tensor) for tensor in function.outputs]
        elif any(isinstance(value, Saved) for value in inputs):
            uses.append(Use(op, inputs))
        known.update((op.output(index), value) for index, value in enumerate(results))


def _read_by(inputs: Sequence[Value]) -> list[Saved]:
    names = _strings(inputs[1]) if len(inputs) > 1 else []
    specs = _strings(inputs[2]) if len(inputs) > 2 else []
    return [Saved(name, slices.from_spec(spec)) for name, spec in zip(names, specs or [""])]


def _strings(value: Value) -> list[str]:
    constant = None if isinstance(value, Saved) else constant_value(value.op)
    if constant is None or constant.dtype is not dtypes.string or constant.size > 2**24:
        return []
    return [item.decode(errors="surrogateescape") for item in constant.array().flat]
