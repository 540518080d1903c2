"""Changing the shapes that a graph takes."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from typing import Any

from tensorgraph.errors import DTypeError, GraphError, Notice, listed
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.inference.call_sites import contexts
from tensorgraph.graph.inference.hints import confirms
from tensorgraph.graph.lookup import find_tensor
from tensorgraph.graph.op_types import PLACEHOLDERS
from tensorgraph.rewrite.pass_manager import PassManager, Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.transforms.batches.editor import Summary, place_of
from tensorgraph.transforms.batches.loops import first_iteration_conflicts
from tensorgraph.transforms.batches.pinning import pin_lists
from tensorgraph.transforms.batches.rebatcher import free_batches
from tensorgraph.transforms.stored_shapes import forget_shapes
from tensorgraph.transforms.user_names import find_names
from tensorgraph.values.dims import Dim
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape


@transform
def set_input_shapes(
    graph: Subject, shapes: Mapping[Any, ShapeLike], *, report: Report = None
) -> Subject:
    """Pin, free or name the dimensions of placeholders, as in `{"x": ["batch", 224, 224, 3]}`.

    Where a first dimension was a number, the nodes that have it baked in are rewritten. One that
    cannot be, and would fail or drop rows, raises `GraphError`.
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
    known = set(map(place_of, _conflicts(graph, {})))
    forget_shapes(old)
    final = {op: new[op] for op in old}
    sizes = {op: size for op, shape in old.items() if (size := _changed_batch(shape, new[op]))}

    def with_batch(batch: Callable[[Operation, int], Dim | str]) -> dict[Operation, TensorShape]:
        return final | {op: TensorShape([batch(op, n)]) + new[op][1:] for op, n in sizes.items()}

    summary = Summary()
    if sizes:
        # Each batch size that changes is followed through the graph as a symbol.
        _set_shapes(graph, with_batch(lambda _, size: f"former_batch_{size}"))
        summary = free_batches(graph, {f"former_batch_{size}": size for size in sizes.values()})
        _refuse(summary.refusals)
        forget_shapes(old)  # More nodes now depend on the inputs.
        unchanged = _trial(graph, with_batch(lambda _, size: size))
        # No size conflicts with a free dimension, so another number stands in for it.
        other = with_batch(lambda op, n: new[op][0] if type(new[op][0]) is int else 2 * n + 1)
        _refuse(
            {place_of(op): why for op, why in _trial(graph, other).items() if op not in unchanged}
        )
    if summary.guessed:
        _notify(
            f"In {listed(summary.guessed)}, the batch fits more than one axis, and the first was "
            "taken. Check the results, or start from a graph made for a batch of 2 or more."
        )
    if misfits := {
        op: why for op, why in _conflicts(graph, final).items() if place_of(op) not in known
    }:
        names = listed(op.name for op in misfits)
        _notify(f"The new shapes do not fit {names}: {next(iter(misfits.values()))}.")
    manager.changes["Baked-in batch sizes rewritten"] += summary.edits
    if not all(confirms(shape.dims, new[op].dims) for op, shape in old.items()):
        manager.changes["List element shapes pinned"] += pin_lists(graph, manager.has_object_graph)


def _changed_batch(old: TensorShape, new: TensorShape) -> int:
    """The number that the first dimension was, if it no longer is; or else 0."""
    size = old[0] if old.rank and new.rank else None
    return size if isinstance(size, int) and size != new[0] else 0


def _trial(graph: Graph, shapes: Mapping[Operation, TensorShape]) -> dict[Operation, str]:
    return _conflicts(graph, shapes) | first_iteration_conflicts(graph)


def _refuse(reasons: Mapping[str, str]) -> None:
    if reasons:
        place, reason = next(iter(reasons.items()))
        others = f" So it is with {len(reasons) - 1} more." * (len(reasons) > 1)
        raise GraphError(
            f"Cannot change the batch size, which is baked into {place}: {reason.rstrip('.')}."
            f"{others} Export the model with the batch size that you need, or with None."
        )


def _set_shapes(graph: Graph, shapes: Mapping[Operation, TensorShape]) -> None:
    for op, shape in shapes.items():
        graph.set_attr(op, "shape", shape)


def _conflicts(graph: Graph, shapes: Mapping[Operation, TensorShape]) -> dict[Operation, str]:
    """Set these shapes, and find the nodes that they do not fit, in functions too."""
    _set_shapes(graph, shapes)
    found: dict[Operation, str] = {}
    for body, _ in contexts(graph):
        body.infer(body.graph)
        found |= body.conflicts
    return found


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
