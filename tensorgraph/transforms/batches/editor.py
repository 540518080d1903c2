"""The edits that put a batch size, as read at run time, where a number was."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from tensorgraph.builder import build
from tensorgraph.builder.scopes import control_dependencies, name_scope
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.op_types import ENTERS, EXITS, MERGES, PLACEHOLDERS
from tensorgraph.graph.traversal import ancestors
from tensorgraph.ops import arrays, math
from tensorgraph.ops.control.list_handles import Contents
from tensorgraph.rewrite.control_dependence import ControlDependence
from tensorgraph.rewrite.edits import add_constant, forward
from tensorgraph.transforms.batches.layout import BatchLayout
from tensorgraph.values import dtypes
from tensorgraph.values.dims import Dim, Size, divide_exactly


@dataclass
class Summary:
    """What one pass over a body did, and what it asks of the caller."""

    edits: int = 0
    guessed: dict[str, None] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)
    """The reason, by the place of each node that cannot take another batch."""
    demands: dict[tuple[int, int], Size] = field(default_factory=dict)
    """The size that an argument must have, by its position and an axis."""
    indexed: Size | None = None
    """The size of a batch from which the body takes one row, as a loop over it does."""


class Editor:
    """Edits one graph or body."""

    def __init__(self, body: Graph, layout: BatchLayout, effects: Effects) -> None:
        self.body, self.layout, self.summary = body, layout, Summary()
        self.dependence = ControlDependence(body, effects)
        self.frames = _frames(self.dependence.order)
        self.indexed: dict[Operation, Size] = {}
        """The operations that take a row at a computed index, with the number of rows."""
        self._replaced: dict[Operation, None] = {}

    def refuse(self, op: Operation, reason: str) -> None:
        """Record that a node stands in the way. A later pass may find that it no longer does."""
        self.summary.refusals.setdefault(place_of(op), reason)

    def set_input(self, op: Operation, index: int, tensor: Tensor) -> None:
        self._replaced[op.inputs[index].op] = None
        self.body.set_input(op, index, tensor)
        self.summary.edits += 1

    def set_attr(self, op: Operation, name: str, value: object) -> None:
        self.body.set_attr(op, name, value)
        self.summary.edits += 1

    def set_identity(self, op: Operation) -> None:
        forward(op, [op.inputs[0]])
        self.summary.edits += 1

    def set_constant(self, op: Operation, index: int, sizes: object) -> None:
        """Give `op` another constant as an input, in the same branch or loop."""
        old = op.inputs[index]
        is_constant = old.op.type == "Const"
        controls = (
            old.op.control_inputs if is_constant else self.dependence.control_inputs_for([old])
        )
        value = np.array(sizes, old.dtype.numpy)
        self.set_input(op, index, add_constant(self.body, value, f"{op.name}/sizes", controls))

    def set_size(self, op: Operation, index: int, size: Size, entry: int | None = None) -> None:
        """Make a scalar input of `op` a batch size; or one `entry` of an input that is a shape."""
        old = op.inputs[index]
        with self.building(op, size) as count:
            if count is not None:
                new = (
                    math.cast(count, old.dtype) if entry is None else with_entry(old, entry, count)
                )
                self.set_input(op, index, new)

    @contextmanager
    def building(self, op: Operation, size: Size) -> Iterator[Tensor | None]:
        """A block for building an input of `op`. It gives the size, or refuses and gives None."""
        with self.body.as_default(), name_scope(f"{op.name}/batch/"):
            count = self._count(op, size)
            if count is None:
                self.refuse(op, "it needs the batch size, which nothing that reaches it has")
            with control_dependencies([] if count is None else [count]):
                yield count

    def _count(self, op: Operation, size: Size) -> Tensor | None:
        # Only one input of a `Merge` is live.
        for tensor in () if op.type in MERGES else op.inputs:
            if (count := _measure(tensor, size)) is not None:
                return count
        if self.body.function:
            sources = self.body.function.inputs
        else:
            # One that has to be fed anyway comes first.
            fed = (other for other in (*ancestors([op]), *self.body) if other.type in PLACEHOLDERS)
            sources = [other.output() for other in fed if other in self.frames]
        count = next((c for t in sources if (c := _measure(t, size)) is not None), None)
        enters = self.frames[op][:-1] if op.type in ENTERS else self.frames[op]
        for enter in enters if count is not None else ():
            frame = {key: enter.get_attr(key) for key in ("frame_name", "parallel_iterations")}
            count = build("Enter", count, is_constant=True, **frame)
        return count

    def finish(self) -> Summary:
        """Remove the constants that were replaced."""
        self.body.remove(op for op in self._replaced if op.type == "Const" and not op.users())
        return self.summary


def place_of(op: Operation) -> str:
    """A node as a message names it."""
    return f"{op.type} {op.name!r}" + " in a function" * (op.graph.function is not None)


def with_entry(shape: Tensor, entry: int, size: Tensor) -> Tensor:
    """A vector of sizes, with one of them replaced."""
    middle = arrays.reshape(math.cast(size, shape.dtype), [1])
    return arrays.concat([shape[:entry], middle, shape[entry + 1 :]], 0)


def _measure(tensor: Tensor, size: Size) -> Tensor | None:
    """`size` as an int32 scalar, if it is a multiple of a dimension or a length of `tensor`."""
    fact, is_list = tensor.fact, tensor.dtype is dtypes.variant
    dims: tuple[Dim, ...] = (Contents.of(fact).length,) if is_list else fact.shape or ()
    for axis, dim in enumerate(dims):
        if dim is None or isinstance(dim, int):
            continue
        times, parts = divide_exactly(size, dim), divide_exactly(dim, size)
        if isinstance(times, int) or isinstance(parts, int):
            read = build("TensorListLength" if is_list else "Shape", tensor)
            with control_dependencies([read]):
                count = read if is_list else read[axis]
                if isinstance(times, int):
                    return count if times == 1 else count * times
                return count // parts
    return None


def _frames(order: list[Operation]) -> dict[Operation, tuple[Operation, ...]]:
    """For each operation, an `Enter` of each v1 loop that its outputs are in, outermost first."""
    frames: dict[Operation, tuple[Operation, ...]] = {}
    firsts: dict[object, Operation] = {}
    for op in order:
        around = max((frames.get(other, ()) for other in op.dependencies()), key=len, default=())
        if op.type in ENTERS:
            around += (firsts.setdefault(op.attrs.get("frame_name"), op),)
        frames[op] = around[:-1] if op.type in EXITS else around
    return frames
