"""Loop unrolling, and scalar replacement of the `TensorList`s that unrolled loops leave."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from tensorgraph.analysis.check.findings import Finding
from tensorgraph.analysis.trip_counts import trip_count
from tensorgraph.builder import build, build_all
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.clone import clone
from tensorgraph.graph.handles import source_of
from tensorgraph.graph.inference.engine import is_sound
from tensorgraph.graph.op_types import LOOPS
from tensorgraph.graph.traversal import (
    all_operations,
    called_functions,
    needed_functions,
    reachable,
)
from tensorgraph.ops.basics import constant as constant_of
from tensorgraph.ops.control.list_handles import Contents
from tensorgraph.rewrite.edits import free_name
from tensorgraph.rewrite.pass_manager import Pass
from tensorgraph.rewrite.patterns import constant, op, tensor
from tensorgraph.rewrite.rewriter import Rewriter
from tensorgraph.rewrite.rules import as_pass, rule
from tensorgraph.transforms.targets.building import integers
from tensorgraph.transforms.targets.target import Target
from tensorgraph.values.arrays import Array
from tensorgraph.values.facts import Fact
from tensorgraph.values.tensor_shape import TensorShape

# See docs/targets.md.
MOST_UNROLLED = 100_000
_LIST_READS = frozenset({"TensorListStack", "TensorListGetItem", "TensorListLength"})


def unroll_loops(target: Target) -> Pass:
    """Each `While` of a known length that the target refuses, or refuses a part of."""

    def apply(rewriter: Rewriter) -> None:
        for loop in rewriter.find(*LOOPS):
            inner = [each for function in needed_functions([loop]) for each in function.operations]
            lists = [source_of(t).op for t in loop.inputs if not t.dtype.is_numpy_compatible]
            if any(map(target.refuses, [loop, *lists, *inner])):
                count = trip_count(loop, rewriter.graph._inference)
                condition = rewriter.graph.functions[loop.get_attr("cond").name].operations
                is_pure = not any(map(rewriter.dependence.effects.must_run, condition))
                if count is not None and is_pure and count * len(inner) <= MOST_UNROLLED:
                    is_done = rewriter.replace(loop, partial(_calls_of_body, loop, count))
                    rewriter.count("Loops unrolled", is_done)

    return apply


def _calls_of_body(loop: Operation, count: int) -> list[Tensor]:
    """The next round inlines them."""
    values, attrs = list(loop.inputs), {"f": loop.get_attr("body"), "Tout": loop.get_attr("T")}
    for step in range(count):
        values = build_all("StatefulPartitionedCall", values, name=f"step_{step}", **attrs)
    return values


def _contents(handle: Tensor) -> tuple[dict[int, Tensor], int, Tensor | None] | None:
    """What was stored by index, the length, and the tensor whose rows are the rest, if any."""
    stored: dict[int, Tensor] = {}
    while (node := source_of(handle).op).type == "TensorListSetItem" and is_sound(node):
        if not (index := integers(node.inputs[1])):
            return None
        stored.setdefault(index[0], node.inputs[2])
        handle = node.inputs[0]
    if node.type not in ("TensorListReserve", "TensorListFromTensor") or not is_sound(node):
        return None
    length = Contents.of(node.output().fact).length
    if not isinstance(length, int) or not all(0 <= index < length for index in stored):
        return None
    return stored, length, node.inputs[0] if node.type == "TensorListFromTensor" else None


@rule(op.TensorListGetItem(tensor("handle"), constant("index"), ...).named("y"))
def list_item(handle: Tensor, index: Array, y: Tensor) -> Tensor | Array | None:
    if (found := _contents(handle)) is None or not 0 <= int(index) < found[1]:
        return None
    stored, _, rows = found
    if int(index) in stored:
        return stored[int(index)]
    return _zeros(y, 0) if rows is None else rows[int(index)]


@rule(op.TensorListStack(tensor("handle"), ...).named("y"))
def list_as_pack(handle: Tensor, y: Tensor) -> Tensor | None:
    if (found := _contents(handle)) is None or not found[1]:
        return None
    stored, length, rows = found
    unset = _zeros(y, 1) if rows is None and len(stored) < length else None
    items = [
        stored[i] if i in stored else unset if rows is None else rows[i] for i in range(length)
    ]
    return None if any(item is None for item in items) else build("Pack", items)


def _zeros(like: Tensor, skipped: int) -> Array | None:
    if not like.shape.is_fully_defined() or like.dtype.numpy.hasobject:
        return None
    return np.zeros([size or 0 for size in like.shape.as_list()[skipped:]], like.dtype.numpy)


def replace_lists(_: Target) -> Pass:
    """Lists that are read and written at constant indices become plain tensors."""
    return as_pass([list_item, list_as_pack])


def state_list_shapes(_: Target) -> Pass:
    """A new list states the shape of its elements, where all that is stored in it has one."""

    def apply(rewriter: Rewriter) -> None:
        for new in rewriter.find("TensorListReserve", "EmptyTensorList"):
            if not has_static_elements(new) and (shape := _stored_shape(new)) is not None:
                value = partial(constant_of, shape, new.inputs[0].dtype, [len(shape)])
                rewriter.set_input(new, 0, value)
                rewriter.count("List shapes stated")

    return apply


def has_static_elements(new: Operation) -> bool:
    """Whether the op that makes an empty list states every size of its elements."""
    shape = integers(new.inputs[0])
    return shape is not None and -1 not in shape


def _stored_shape(new: Operation) -> list[int] | None:
    def successors(handle: Tensor) -> list[Tensor]:
        users = [user for user in handle.consumers() if user.type not in _LIST_READS]
        places = [(user, i) for user in users for i, t in enumerate(user.inputs) if t is handle]
        return [t for u, i in places for t in ([u.output(i)] if u.type in LOOPS else u.outputs)]

    handles = list(reachable([new.output()], successors))[1:]
    known = {*LOOPS, "Identity", "TensorListSetItem", "TensorListPushBack"}
    if not all(handle.op.type in known for handle in handles):
        return None
    dtype = new.get_attr("element_dtype")
    shapes = {Contents.of(handle.fact).element(dtype, None).shape for handle in handles}
    shape = shapes.pop() if len(shapes) == 1 else None
    if shape is None or not all(isinstance(size, int) for size in shape):
        return None
    return [size for size in shape if isinstance(size, int)]


def state_loop_shapes(_: Target) -> Pass:
    """A loop and its functions declare the shapes that hold in every iteration."""

    def apply(rewriter: Rewriter) -> None:
        loops, every = rewriter.find(*LOOPS), all_operations(rewriter.manager.graph)
        uses = Counter(f for each in every for f in called_functions(each)) if loops else Counter()
        for loop in loops:
            shapes = [tensor.shape for tensor in loop.outputs]
            if list(map(_key, loop.get_attr("output_shapes"))) != list(map(_key, shapes)):
                loop.graph.set_attr(loop, "output_shapes", shapes)
            for function in (f for f in called_functions(loop) if uses[f] == 1):
                for index, (argument, shape) in enumerate(zip(function.inputs, shapes)):
                    if argument.dtype.is_numpy_compatible and _key(argument.shape) != _key(shape):
                        function.set_input(index, Fact(argument.dtype, _key(shape)))
                        rewriter.count("Shapes stated in loops")

    return apply


def _key(shape: TensorShape) -> tuple[int | None, ...] | None:
    return None if shape.rank is None else tuple(shape.as_list())


def _is_shared_list(op: Operation) -> bool:
    return op.type in ("TensorListReserve", "EmptyTensorList") and len(_uses(op)) > 1


def _uses(op: Operation) -> list[tuple[Operation, int]]:
    users = dict.fromkeys(op.output().consumers())
    return [(user, i) for user in users for i, t in enumerate(user.inputs) if t.op is op]


def shared_list_faults(name: str, consumer: str, graph: Graph) -> Iterator[Finding]:
    """Merging duplicates makes one new list of two, which is wrong where lists change in place."""
    for each in filter(_is_shared_list, all_operations(graph)):
        problem = f"{consumer} needs a new list for each op that takes one"
        yield Finding.at(each, "target-refuses", problem, f"Use `optimize --for {name}`")


def copy_shared_lists(graph: Graph) -> None:
    """The cure for `shared_list_faults`."""
    for new in list(filter(_is_shared_list, all_operations(graph))):
        for user, index in _uses(new)[1:]:
            copy = clone([new], new.graph, name=lambda each: free_name(each.graph, each.name))[new]
            user.graph.set_input(user, index, copy.output())
