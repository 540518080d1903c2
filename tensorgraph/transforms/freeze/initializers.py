"""What a frozen graph keeps of a model's start: the loads of the tables that its outputs need."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.call_graph import is_call
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.op_types import ASSIGNMENTS, VARIABLE_OPS
from tensorgraph.graph.traversal import ancestors, descendants, reachable, topological_order
from tensorgraph.graph.variables import sharing, variable_ops
from tensorgraph.model.model import Model
from tensorgraph.model.startup import add_table_import
from tensorgraph.model.values import SavedTable
from tensorgraph.rewrite.edits import add_constant, constant_attrs, forward, free_name
from tensorgraph.transforms.variables_to_constants import holders
from tensorgraph.values import dtypes
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.values.tensors import TensorValue

_KERAS_SEED = "seed_generator_state"


def bind_assets(graph: Graph, model: Model) -> dict[Operation, Path]:
    """Make each asset's tensor a constant of its path."""
    bound = {}
    for tensor, path in model.assets.items():
        if tensor.op.name in graph and not tensor.value_index:
            op, attrs = graph[tensor.op.name], constant_attrs(TensorValue.of(os.fsencode(path)))
            graph.update(op, type="Const", inputs=[], attrs=attrs)
            bound[op] = path
    return bound


def drop_idle_control_edges(graph: Graph) -> None:
    """Drop the control edges from what only reads, which no longer matter when nothing writes."""
    idle = set[Operation]()
    for op in topological_order(graph):
        controls = [other for other in op.control_inputs if other not in idle]
        if len(controls) < len(op.control_inputs):
            graph.update(op, control_inputs=controls)
        is_source = op.type in VARIABLE_OPS or op.type in ("Const", "_Arg")
        is_read = op.type in ("Identity", "NoOp", "ReadVariableOp")
        # None of these can be dead, or in a v1 loop, unless something before it is.
        if (is_source or is_read) and idle.issuperset(op.dependencies()):
            idle.add(op)


def remove_assignments(
    graph: Graph, outputs: Iterable[Operation], initializers: Iterable[Operation]
) -> dict[Operation, Tensor | None]:
    """Stop the initializers from assigning variables. Returns what each variable would have got."""
    for_outputs = ancestors(outputs)
    order = topological_order(op for op in ancestors(initializers) if op not in for_outputs)
    position = {op: number for number, op in enumerate(order)}
    assigned: dict[Operation, Tensor | None] = {}
    for variable, ops in holders(graph, variable_ops(graph) if order else ()).items():
        for op in sorted(filter(position.__contains__, ops), key=position.__getitem__):
            if op.type in ASSIGNMENTS and len(op.inputs) == 2:
                assigned[variable] = op.inputs[1]
                forward(op, [op.inputs[1]] if op.type == "Assign" else [])
            elif not is_call(op) and op.schema is not None:
                assigned[variable] = None
    return assigned


def drop_unused_seeds(graph: Graph, outputs: Iterable[Operation]) -> None:
    """Keras advances the seeds of a recurrent layer's dropout even where no output uses them."""
    if seeds := [op for op in variable_ops(graph) if _KERAS_SEED in op.name]:
        used = reachable(outputs, lambda op: [tensor.op for tensor in op.inputs])
        for ops in holders(graph, (seed for seed in seeds if seed not in used)).values():
            for op in ops:
                if op.type == "AssignVariableOp":
                    forward(op, [])


def varying(graph: Graph) -> dict[Operation, None]:
    """The operations whose outputs may differ from one run to the next."""
    effects = Effects()
    return descendants(op for op in graph if op.type == "Placeholder" or effects.any(op))


def needed_loads(
    graph: Graph, outputs: list[Operation], initializers: list[Operation], saved: list[SavedTable]
) -> list[Operation]:
    """The initializers' ops, and new ones for saved contents, that fill what `outputs` use."""
    candidates, effects = ancestors(initializers), Effects()
    sharers: dict[object, list[Operation]] = {}
    for op in graph:
        if _may_make_a_table(op) and effects.any(op):
            sharers.setdefault(_identity(op), []).append(op)
    takers = holders(graph, (table for tables in sharers.values() for table in tables))
    contents = {table.name: table for table in saved}
    loads: dict[Operation, None] = {}
    for_outputs, roots = ancestors(outputs), outputs
    while roots:
        used = [op for op in ancestors(roots) if _may_make_a_table(op)]
        roots = []
        for table in (each for op in used for each in sharers.pop(_identity(op), ())):
            found = [op for op in takers[table] if op in candidates and op not in for_outputs]
            roots += filter(effects.must_run, found)
            roots += [_add_import(table, contents[table.name])] if table.name in contents else []
        loads.update(dict.fromkeys(roots))
    return list(loads)


def _may_make_a_table(op: Operation) -> bool:
    """Whether `op` gives a handle or a ref that is not a variable's, and that it was not given."""
    schema = op.schema
    if op.type in VARIABLE_OPS or op.type == "Const" or is_call(op):
        return False
    if schema is None or not op.inputs:
        return not op.inputs
    is_given_one = any(arg.is_ref or arg.dtype is dtypes.resource for arg in schema.inputs)
    return not is_given_one and any(a.is_ref or a.dtype is dtypes.resource for a in schema.outputs)


def _identity(source: Operation) -> object:
    """Nodes that have one shared name stand for one table."""
    return (source.type, *sharing(source)) if sharing(source) else source


def _add_import(table: Operation, saved: SavedTable) -> Operation:
    graph, inputs = table.graph, []
    for name, array in (("keys", saved.keys()), ("values", saved.values())):
        tensor = add_constant(graph, array, f"{table.name}/{name}")
        if array.ndim > 1:
            # TensorFlow's shape rule refuses the very shapes in which a dense table is saved.
            attrs = {"dtype": tensor.dtype, "shape": TensorShape(None)}
            name = free_name(graph, f"{tensor.op.name}/unshaped")
            tensor = graph.add("PlaceholderWithDefault", [tensor], attrs, name=name).output()
        inputs.append(tensor)
    return add_table_import(table, inputs, f"{table.name}/import")
