"""Shape hints: the `output_shapes` of branches and loops, and the shapes that arguments declare.

They held when the graph was traced. TensorFlow trusts them even after an input has changed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tensorgraph.graph.call_graph import is_call
from tensorgraph.graph.function import Function
from tensorgraph.graph.graph import Graph
from tensorgraph.graph.inference.call_sites import contexts
from tensorgraph.graph.op_types import PLACEHOLDERS
from tensorgraph.graph.operation import Operation
from tensorgraph.values import shapes
from tensorgraph.values.attrs import STORED_SHAPES
from tensorgraph.values.dims import SymbolicDim
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape, format_shape
from tensorgraph.values.tensor_shape import TensorShape


class Hint(NamedTuple):
    """What is stated of an output of `op`, or of an argument of a `function` that `op` runs."""

    op: Operation
    function: Function | None
    position: int
    stated: Shape
    found: Shape

    def describe(self) -> str:
        """Both shapes, in a clause about `op`."""
        stated, found = format_shape(self.stated), format_shape(self.found)
        if self.function is None:
            return f"its output_shapes says {stated} of output {self.position}, which is {found}"
        name = self.function.inputs[self.position].op.name
        return f"{self.function.name!r} declares {stated} for {name!r}, but is given {found}"

    def drop(self) -> None:
        """Keep only as much of the hint as is confirmed."""
        if self.function is None:
            stated = list(self.op.attrs["output_shapes"])
            stated[self.position] = TensorShape(shapes.join(stated[self.position].dims, self.found))
            changes = {"output_shapes": stated, STORED_SHAPES: None}
            self.op.graph.update(self.op, attrs=self.op.attrs.updated(changes))
            return
        declared = self.function.inputs[self.position].fact
        shape = shapes.join(TensorShape.of_sizes(declared.shape).dims, self.found)
        self.function.set_input(self.position, Fact(declared.dtype, shape))


def confirms(found: Shape, stated: Shape) -> bool:
    """Whether a tensor of shape `found` is sure to have the rank and the numbers of `stated`."""
    if stated is None or found is None:
        return stated is None
    return len(found) == len(stated) and all(
        size == hint for size, hint in zip(found, stated) if isinstance(hint, int)
    )


def unconfirmed_hints(graph: Graph) -> Iterator[Hint]:
    """Those that do not follow from the graph's inputs, in all that the graph runs."""
    for body, sites in contexts(graph) if graph.functions else ():
        hints = []
        for op in dict.fromkeys(site.op for site in sites if is_call(site.op)):
            attr = op.attrs.entries.get("output_shapes")
            stated = attr.value or () if attr and attr.has_kind("list(shape)") else ()
            hints += [
                Hint(op, None, index, shape.dims, fact.shape)
                for index, (shape, fact) in enumerate(zip(stated, body.of(op)))
                if fact.dtype.is_numpy_compatible
            ]
        hints += [
            Hint(site.op, site.function, index, tensor.fact.shape, fact.shape)
            for site in sites
            for index, (tensor, fact) in enumerate(zip(site.function.inputs, site.arguments))
            if tensor.dtype.is_numpy_compatible
        ]
        yield from (hint for hint in hints if not confirms(hint.found, hint.stated))


def stale_hints(graph: Graph) -> Iterator[Hint]:
    """Those that are false, for every feed or for some. A mere gap in inference is not counted."""
    fed = [op.output().fact.symbols() for op in graph if op.type in PLACEHOLDERS]
    free = frozenset[str]().union(*fed)
    for hint in unconfirmed_hints(graph):
        if not shapes.compatible(hint.found, hint.stated) or any(
            isinstance(stated, int) and isinstance(found, SymbolicDim) and found.symbols <= free
            for stated, found in zip(hint.stated or (), hint.found or ())
        ):
            yield hint


def drop_hints(graph: Graph, find: Callable[[Graph], Iterator[Hint]]) -> list[Hint]:
    """In place: drop the hints that `find` gives, and return them."""
    hints = list(find(graph))  # All before any edit, which clears facts.
    for hint in hints:
        hint.drop()
    return hints
