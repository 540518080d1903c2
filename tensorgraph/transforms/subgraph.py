"""Cutting out the part of a graph that lies between some tensors and others."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from tensorgraph.errors import GraphError, Notice, listed
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.traversal import ancestors, reachable
from tensorgraph.model.model import table_initializers
from tensorgraph.rewrite.control_dependence import Flow
from tensorgraph.rewrite.edits import (
    Inputs,
    Names,
    add_constant,
    copy_of,
    find_ops,
    free_name,
    name_of,
    names_of,
    prune,
    prune_functions,
)
from tensorgraph.transforms.input_shapes import own_placeholder, reshape_inputs
from tensorgraph.values import dtypes
from tensorgraph.values.attrs import Attrs
from tensorgraph.values.tensor_shape import ShapeLike


@collector_paused()
def extract(graph: Graph, outputs: Names, inputs: Inputs = ()) -> Graph:
    """Keep just what `outputs` need. Each of `inputs` becomes a placeholder of its dtype and shape.

    `inputs` may be a mapping to other shapes, as for `set_input_shapes`. All these tensors keep
    their names.
    """
    graph = copy_of(graph)
    cut_out(graph, outputs, inputs)
    return graph


def cut_out(graph: Graph, outputs: Names, inputs: Inputs = ()) -> list[Operation]:
    """`extract` in place. Returns the operations that have the given names."""
    wanted, fed = names_of(outputs), names_of(inputs)
    if not wanted:
        raise GraphError("Name at least one output. `tensorgraph inspect` lists the likely ones.")
    roots = dict(zip(wanted, find_ops(graph, wanted)))
    cut = dict.fromkeys(t for t in map(graph.get_tensor_by_name, fed) if not own_placeholder(t))
    if cut:
        _refuse_loops(Flow(graph), cut)
        cut_ops = {tensor.op for tensor in cut}
        uncut = [
            op
            for name, op in roots.items()
            if op not in cut_ops or graph.get_tensor_by_name(name) not in cut
        ]
        _cut(graph, cut, uncut)
    kept = find_ops(graph, [*wanted, *fed])
    _note_lost_loads(graph, kept)
    prune(graph, kept)
    prune_functions(graph)
    reshape_inputs(graph, given_shapes(inputs))
    return kept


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


def _refuse_loops(flow: Flow, cut: Iterable[Tensor]) -> None:
    for tensor in cut:
        if flow.is_in_loop(tensor.op):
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
        waits = [other for other in op.control_inputs if other not in producers]
        return [*(tensor.op for tensor in op.inputs if tensor not in cut), *waits]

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
        name, waits = free_name(graph, f"{op.name}/uncut"), op.control_inputs
        rest = graph.add(
            op.type, op.inputs, op.attrs, name=name, device=op.device, control_inputs=waits
        )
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
