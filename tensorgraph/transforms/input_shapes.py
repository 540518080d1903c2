"""Changing the shapes that a graph takes."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

from tensorgraph.errors import DTypeError, GraphError, Notice, listed
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.inference.engine import infer_all
from tensorgraph.graph.lookup import find_tensor
from tensorgraph.graph.op_types import PLACEHOLDERS
from tensorgraph.rewrite.pass_manager import PassManager, Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.transforms.batch_sizes import free_reshapes
from tensorgraph.transforms.stored_shapes import forget_shapes
from tensorgraph.transforms.user_names import find_names
from tensorgraph.values.dims import Size
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape


@transform
def set_input_shapes(
    graph: Subject, shapes: Mapping[Any, ShapeLike], *, report: Report = None
) -> Subject:
    """Pin, free or name the dimensions of placeholders, as in `{"x": ["batch", 224, 224, 3]}`.

    Where a first dimension was a number, each `Reshape` that has it baked in is rewritten.
    """
    if not isinstance(shapes, Mapping):
        raise DTypeError(f"Expected shapes by placeholder, but got {type(shapes).__name__}.")
    manager = PassManager(graph, report)
    reshape_inputs(manager, shapes)
    return manager.finish(graph)


def reshape_inputs(manager: PassManager, shapes: Mapping[Any, ShapeLike]) -> None:
    """`set_input_shapes` in place."""
    graph, model = manager.graph, manager.model
    new = {
        _placeholder(graph, name): TensorShape(shape)
        for item, shape in shapes.items()
        for name in find_names(model or graph, item, "inputs")
    }
    old = {op: shape for op in new if (shape := op.output().shape) != new[op]}
    if not old:
        return
    manager.keeps_results = False
    known = infer_all(graph)
    forget_shapes(old)
    # Each batch size that changes is followed through the graph as a symbol.
    batches: dict[str, Size] = {}
    for op, shape in old.items():
        stated = new[op]
        if shape.rank and stated.rank and type(shape[0]) is int and shape[0] not in (0, stated[0]):
            symbol = f"former_batch_{shape[0]}"
            batches[symbol], stated = shape[0], TensorShape([symbol]) + stated[1:]
        graph.set_attr(op, "shape", stated)
    rewritten, guessed = free_reshapes(graph, batches) if batches else (0, [])
    if guessed:
        _notify(
            f"In {listed(guessed)}, the batch fits more than one axis, and the first was taken. "
            "Check the results, or start from a graph that was made for a batch of 2 or more."
        )
    # No size conflicts with a free dimension, so another number stands in for it first.
    trial = {op: _at_another_batch(shape, new[op]) for op, shape in old.items()}
    final = {op: new[op] for op in old}
    conflicts = _conflicts(graph, trial) if trial != final else {}
    conflicts |= _conflicts(graph, final)
    if conflicts := {op: why for op, why in conflicts.items() if op not in known}:
        names = listed(op.name for op in conflicts)
        _notify(f"The new shapes do not fit {names}: {next(iter(conflicts.values()))}.")
    manager.changes["Reshapes freed of the batch size"] += rewritten


def _at_another_batch(old: TensorShape, new: TensorShape) -> TensorShape:
    if old.rank and new.rank and isinstance(size := old[0], int) and not isinstance(new[0], int):
        return TensorShape([2 * size]) + new[1:]
    return new


def _conflicts(graph: Graph, shapes: Mapping[Operation, TensorShape]) -> dict[Operation, str]:
    for op, shape in shapes.items():
        graph.set_attr(op, "shape", shape)
    return dict(infer_all(graph))


def _notify(text: str) -> None:
    warnings.warn(text, Notice, stacklevel=5)


def own_placeholder(tensor: Tensor) -> Operation | None:
    """The placeholder that `extract` has made for one of several outputs, if this is such."""
    op, index = tensor.op, tensor.value_index
    if op.type != "IdentityN" or index >= len(op.inputs):
        return None
    source = op.inputs[index].op
    is_own = source.type == "Placeholder" and source.name.startswith(f"{op.name}_{index}")
    return source if is_own else None


def _placeholder(graph: Graph, name: str) -> Operation:
    tensor = find_tensor(graph, name)
    op = own_placeholder(tensor) or tensor.op
    if op.type not in PLACEHOLDERS:
        raise GraphError(
            f"{op.name!r} is a {op.type}, and not a placeholder. Make it one with `extract`."
        )
    return op
