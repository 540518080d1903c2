"""Cutting out the part of a graph that lies between some tensors and others."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from tensorgraph.errors import GraphError, Notice, listed
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.clone import clone
from tensorgraph.graph.lookup import Names, find_element, find_ops, find_tensor, name_of
from tensorgraph.graph.op_types import PLACEHOLDERS, VARIABLE_OPS
from tensorgraph.graph.traversal import ancestors, reachable
from tensorgraph.model.model import Model, table_initializers
from tensorgraph.model.roots import Roots, model_roots, narrow
from tensorgraph.rewrite.control_dependence import ControlDependence
from tensorgraph.rewrite.edits import add_constant, free_name
from tensorgraph.rewrite.pass_manager import Pass, PassManager, Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.transforms.input_shapes import own_placeholder, reshape_inputs
from tensorgraph.transforms.user_names import find_names, reveal
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import Attrs
from tensorgraph.values.tensor_shape import ShapeLike

Inputs: TypeAlias = Names | Mapping[Any, ShapeLike]
"""Tensors to feed; or by each of them, its new shape or None."""


@transform
def extract(graph: Subject, outputs: Names | None = None, inputs: Inputs = ()) -> Subject:
    """Keep just what the outputs need, with a placeholder for each of the inputs.

    `inputs` may be a mapping to other shapes, as for `set_input_shapes`. All these tensors keep
    their names.
    """
    manager = PassManager(graph)
    select(manager, () if outputs is None and not _has_signatures(manager) else outputs, inputs)
    return manager.finish(graph)


def simplify(
    graph: Subject, outputs: Names | None, inputs: Inputs, report: Report, *passes: Pass
) -> Subject:
    """A copy of what the outputs need, after these passes have reached a fixed point."""
    manager = PassManager(graph, report)
    select(manager, outputs, inputs)
    manager.to_fixed_point(lambda: manager.run(*passes))
    return manager.finish(graph)


def _has_signatures(manager: PassManager) -> bool:
    return bool(manager.model and manager.model.signatures)


def select(
    manager: PassManager, outputs: Names | None, inputs: Inputs, *, is_whole: bool = True
) -> None:
    """Cut at the inputs, and prune to the outputs: by default a model's roots, or else every end.

    Named outputs, or `is_whole=False`, narrow a model to the state that its signatures use.
    """
    graph, model = manager.graph, manager.model
    named = None if outputs is None else find_names(model or graph, outputs, "outputs")
    given = find_names(model or graph, inputs, "inputs")
    shapes = resolved_shapes(model or graph, inputs)
    reveal(graph, [*(named or ()), *given])
    if named == []:
        raise GraphError("Name at least one output. `tensorgraph inspect` lists the likely ones.")
    manager.keeps_every_end = named is None and not _has_signatures(manager)
    ends = [op.name for op in graph if not op.users()] if manager.keeps_every_end else []
    wanted = [find_element(graph, name) for name in named or ends]
    fed = [find_tensor(graph, name) for name in given]
    if cut := dict.fromkeys(tensor for tensor in fed if not own_placeholder(tensor)):
        _refuse_loops(ControlDependence(graph), cut)
        roots = [*wanted, *(manager.fetched if named is None else ())]
        _cut(graph, cut, find_ops(graph, [root for root in roots if root not in cut]))
    kept = Roots([], [])
    if model is None:
        _note_lost_loads(graph, find_ops(graph, [*wanted, *fed]))
    else:
        narrow(model, named, fed)
        kept = model_roots(model, is_whole=is_whole and named is None)
    manager.preserve(kept._replace(fetched=[*kept.fetched, *wanted, *fed]))
    manager.prune()
    manager.preserved.update(op for op in graph if op.type in PLACEHOLDERS)
    reshape_inputs(manager, shapes)
    if named or fed:
        manager.note_signatures()


def _note_lost_loads(graph: Graph, kept: list[Operation]) -> None:
    if loads := table_initializers(graph):
        needed = ancestors(kept)
        lost = [op for op in loads if op not in needed]
        shared = (op for op in ancestors(lost) if op in needed and op.type not in VARIABLE_OPS)
        if any(t.is_ref or t.dtype is dtypes.resource for op in shared for t in op.outputs):
            warnings.warn(
                "The outputs use tables, which would stay empty. "
                f"Name {listed(op.name for op in lost)} among the outputs too.",
                Notice,
                stacklevel=5,
            )


def given_shapes(inputs: Inputs) -> dict[str, ShapeLike]:
    """The new shapes that `inputs` state, by name."""
    pairs = inputs.items() if isinstance(inputs, Mapping) else ()
    return {name_of(item): shape for item, shape in pairs if shape is not None}


def resolved_shapes(subject: Graph | Model, inputs: Inputs) -> dict[str, ShapeLike]:
    """The new shapes that `inputs` state, by the exact names of the tensors."""
    shapes = given_shapes(inputs).items()
    return {n: shape for key, shape in shapes for n in find_names(subject, key, "inputs")}


def _refuse_loops(dependence: ControlDependence, cut: Iterable[Tensor]) -> None:
    for tensor in cut:
        if dependence.is_in_loop(tensor.op):
            raise GraphError(
                f"Cannot cut at {tensor.name!r}, which is inside a loop. "
                "Cut before the loop's `Enter` or at its `Exit`."
            )


def _cut(graph: Graph, cut: Collection[Tensor], roots: list[Operation]) -> None:
    producers: defaultdict[Operation, dict[int, Attrs]] = defaultdict(dict)
    for tensor in cut:
        attrs = Attrs.of({"dtype": _dtype(tensor), "shape": tensor.shape})
        producers[tensor.op][tensor.value_index] = attrs

    def needs(op: Operation) -> list[Operation]:
        controls = [other for other in op.control_inputs if other not in producers]
        return [*(tensor.op for tensor in op.inputs if tensor not in cut), *controls]

    needed = reachable(roots, needs)
    for op, placeholders in producers.items():
        if op.type == "Placeholder":
            continue
        if op not in needed and list(placeholders) == [0]:
            graph.update(
                op, type="Placeholder", inputs=[], control_inputs=[], attrs=placeholders[0]
            )
        else:
            _cut_some_outputs(op, placeholders, is_needed=op in needed)


def _cut_some_outputs(op: Operation, placeholders: Mapping[int, Attrs], is_needed: bool) -> None:
    """A placeholder has one output, so an `IdentityN` of several takes over the op's name."""
    graph, tensors, types = op.graph, [], []
    outputs = op.outputs if is_needed else []
    if is_needed:
        rest = clone([op], graph, name=lambda _: free_name(graph, f"{op.name}/uncut"))[op]
    for index in range(max(max(placeholders) + 1, len(outputs))):
        name = free_name(graph, f"{op.name}_{index}")
        if index in placeholders:
            tensor = graph.add("Placeholder", attrs=placeholders[index], name=name).output()
            dtype = tensor.dtype
        elif is_needed:
            tensor, dtype = rest.output(index), _dtype(op.output(index))
        else:
            # Nothing takes the empty constant, which only keeps the later outputs in their places.
            tensor, dtype = add_constant(graph, np.zeros(0, "f"), name), dtypes.float32
        tensors.append(tensor)
        types.append(dtype)
    graph.update(op, type="IdentityN", inputs=tensors, control_inputs=[], attrs={"T": types})


def _dtype(tensor: Tensor) -> dtypes.DType:
    """Of an unknown op's output, its consumers may tell."""
    found = [tensor.dtype]
    for user in tensor.consumers() if tensor.dtype is dtypes.unknown else ():
        expected = user.resolved.input_dtypes() or ()
        found += [dtype for dtype, taken in zip(expected, user.inputs) if taken is tensor]
    for dtype in found:
        if dtype is not dtypes.unknown:
            return dtype
    raise GraphError(
        f"Cannot cut at {tensor.op.name!r}, as the dtype of {tensor.name!r} is unknown. "
        f"Make {tensor.op.type!r} known with `register_ops`."
    )
