"""Turning a model's variables into constants."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from copy import copy

from tensorgraph.errors import GraphError, LimitError, Notice, UnknownNameError, listed
from tensorgraph.graph import Graph, Operation, Tensor, encode_graph
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.lookup import Named, Names, find_ops
from tensorgraph.graph.op_types import PLACEHOLDERS
from tensorgraph.graph.traversal import all_graphs, all_operations
from tensorgraph.graph.variables import declared, sharing, variable_ops
from tensorgraph.model.model import INIT_ALL_TABLES, Model, as_model, copy_with_shared_values
from tensorgraph.model.roots import note_lost_writes
from tensorgraph.model.signature import (
    DEFAULT_SIGNATURE,
    Signature,
    all_parts,
    producers,
    with_needed_inputs,
)
from tensorgraph.proto import wire
from tensorgraph.rewrite.edits import prune, prune_functions
from tensorgraph.rewrite.pass_manager import PassManager
from tensorgraph.saved_model.loader import absence
from tensorgraph.saved_model.provenance import file_of
from tensorgraph.transforms.canonicalize import remove_placement
from tensorgraph.transforms.constant_binding import Values, bind, fitted_values
from tensorgraph.transforms.dead_branches import BRANCH_PASSES
from tensorgraph.transforms.freeze import initializers as startup
from tensorgraph.transforms.freeze.signatures import chosen_signature, name_outputs
from tensorgraph.transforms.freeze.state import (
    WHAT_IS_EXPOSED,
    expose_writes,
    resized_states,
    used_by,
    with_state,
)
from tensorgraph.transforms.inliner import inline_everywhere
from tensorgraph.transforms.input_shapes import reshape_inputs
from tensorgraph.transforms.names import with_short_names
from tensorgraph.transforms.stored_shapes import forget_shapes
from tensorgraph.transforms.subgraph import Inputs, resolved_shapes, select
from tensorgraph.transforms.user_names import find_names
from tensorgraph.transforms.variables_to_constants import INFERENCE_ONLY, replace_variables
from tensorgraph.values.tensors import TensorValue

# More than the attrs of a constant take besides its values.
_BYTES_AROUND_A_VALUE = 100
_EXPOSE_STATE = (
    f"{INFERENCE_ONLY} Or make it an input and an output, with `freeze --expose-state` or "
    "`expose_state=True`."
)


@collector_paused()
def freeze(
    model: Model,
    signature: str = DEFAULT_SIGNATURE,
    outputs: Names | Mapping[str, Named] | None = None,
    *,
    inputs: Inputs = (),
    values: Values | None = None,
    keep_devices: bool = False,
    expose_state: bool = False,
    short_names: bool = False,
) -> Model:
    """A model of just what one signature needs, with constants in place of its variables.

    Calls are inlined, and each output gets a node that is named after its key. The loads of the
    tables that the outputs use are kept, as `initializers`. Nothing is run.

    Args:
        outputs: In place of the signature's: some of its keys, tensors, or a dict of them by key.
        inputs: More tensors to turn into placeholders, or a dict from inputs to their new shapes.
        values: Constants for placeholders, such as `{"training": False}`. The branches that they
            rule out go first, so it does not matter if those write variables.
        keep_devices: Keep the placements, which are mostly those of the machines that trained it.
        expose_state: Make each variable `v` that the outputs write into the input `v` and the
            output `v_next`, which the caller feeds to the next run.
        short_names: Drop the `StatefulPartitionedCall/` scopes of inlined calls from the names.
    """
    # Naming an output inside a function edits the graph, so the inputs are found in the original.
    original = copy(as_model(model))
    model = model if outputs is None else copy_with_shared_values(model)
    key, chosen, is_cut = chosen_signature(model, signature, outputs)
    wanted = list(chosen.outputs)
    is_part = expose_state and outputs is not None
    if is_part and key in model.signatures:
        # An inner layer's state is written on the way to the signature's own outputs.
        chosen = chosen._replace(outputs=model.signatures[key].outputs | chosen.outputs)
    elif outputs is not None:
        advice = "To carry it along, use `freeze --expose-state` or `expose_state=True`."
        note_lost_writes(model, key, producers(chosen.outputs), advice)
    manager = _serving_part(model, key, chosen)
    graph, part = manager.graph, as_model(manager.model)
    original.signatures = {key: original.signatures.get(key, chosen)}
    named, shapes = find_names(original, inputs, "inputs"), resolved_shapes(original, inputs)
    bound = {} if values is None else fitted_values(manager, values)
    inner = [tensor for tensor in all_parts(chosen.inputs) if tensor.op.type not in PLACEHOLDERS]
    keys = {entry.name: name for name, entry in chosen.inputs.items() if isinstance(entry, Tensor)}
    if is_cut:
        inner, part.signatures[key] = [], part.signatures[key]._replace(inputs={})
    select(manager, None, [*inner, *named], is_whole=False)
    if bound:
        bind(manager, bound)
        manager.to_fixed_point(lambda: manager.run(*BRANCH_PASSES))
    assets = startup.bind_assets(graph, part)
    inline_everywhere(manager)

    chosen = part.signatures[key]
    results, initializers = producers(chosen.outputs), part.initializers
    fed = find_ops(graph, [*all_parts(chosen.inputs), *named])
    startup.drop_unused_seeds(graph, results)
    assigned = startup.remove_assignments(graph, results, initializers)
    stored = _Weights(model, assigned)
    stored.take_initial_values(graph)
    for body in all_graphs(graph):
        startup.drop_idle_control_edges(body)
    loads = startup.needed_loads(graph, results, initializers, model.saved_tables)
    prune(graph, [*results, *fed, *loads])
    prune_functions(graph)
    states = []
    if expose_state:
        chosen = chosen._replace(outputs={name: chosen.outputs[name] for name in wanted})
        states = expose_writes(graph, all_parts(chosen.outputs))
        chosen = with_state(chosen, used_by(chosen, states) if is_part else states)
        prune(graph, [*producers(chosen.inputs), *producers(chosen.outputs), *fed, *loads])
        stored.note_starts([state.op for state in states if state.op in graph])
        part.signatures[key] = chosen
    stored.check(graph)
    replace_variables(graph, stored.of, WHAT_IS_EXPOSED if expose_state else _EXPOSE_STATE)
    forget_shapes(stored.resized)
    reshape_inputs(manager, shapes)
    if shapes and states:
        reshape_inputs(manager, resized_states(graph, states))
    if not keep_devices:
        remove_placement(graph, keep_colocation=False)
    if named or is_cut:
        chosen = with_needed_inputs(chosen, (), keys, PLACEHOLDERS)
    frozen = Model(
        graph,
        signatures={key: name_outputs(graph, chosen)},
        initializers=[_group(graph, loads)] if loads else [],
        assets={op.output(): path for op, path in assets.items() if op in graph},
    )
    _report_start(frozen, loads, model.opaque_state.targets if model.opaque_state else [])
    return with_short_names(frozen) if short_names else frozen


def _serving_part(model: Model, key: str, signature: Signature) -> PassManager:
    """A copy with one signature, and with no collections, saver or values to hold on to nodes."""
    part = copy(model)
    part.signatures, part.variables = {key: signature}, {}
    part.provenance = part.opaque_state = None
    manager = PassManager(part)
    for name in manager.graph.get_all_collection_keys():
        manager.graph.get_collection_ref(name).clear()
    return manager


class _Weights:
    """Finds each variable's value: in the model, or else in what an initializer assigns it."""

    def __init__(self, model: Model, assigned: Mapping[Operation, Tensor | None]) -> None:
        self._model, self._assigned = model, assigned
        self._own = {op.name: op for op in variable_ops(model.graph) if op.name in model.variables}
        self._shared = {sharing(op): op for op in self._own.values() if sharing(op)}
        self.resized: list[Operation] = []
        """The variables that training has given another shape than they were declared with."""

    def _source(self, op: Operation) -> Operation | None:
        """The model's variable that `op` is, or shares its value with."""
        own = self._own.get(op.name) if op.graph.function is None else None
        return own or self._shared.get(sharing(op))

    def take_initial_values(self, graph: Graph) -> None:
        """Give a variable that has no value, such as an asset's, its assigned one as an input."""
        varying = startup.varying(graph) if self._assigned else {}
        for op, value in self._assigned.items():
            if value is not None and self._source(op) is None and value.op not in varying:
                graph.update(op, inputs=[value])

    def check(self, graph: Graph) -> None:
        """Before any value is read, refuse what lacks one, or would be too large."""
        variables = [op for body in all_graphs(graph) for op in variable_ops(body)]
        sources = {op: self._source(op) for op in variables if not op.inputs}
        if lacking := [op.name for op, source in sources.items() if source is None]:
            if (file := file_of(self._model)) and file.values:
                raise UnknownNameError(f"Cannot freeze. {absence(lacking, file.values.checkpoint)}")
            raise GraphError(
                f"Cannot freeze, as the variables {listed(lacking)} have no values. Load the graph "
                "with its checkpoint, or make the model with `tg.Model.from_session`."
            )
        sizes = {op: self._size(source) for op, source in sources.items() if source is not None}
        _check_size(graph, sizes)
        if overwritten := [op.name for op in sizes if op in self._assigned]:
            warnings.warn(
                f"The model's init op would overwrite {listed(overwritten)} when it is loaded. "
                "The frozen graph has the saved values instead.",
                Notice,
                stacklevel=4,
            )

    def note_starts(self, exposed: list[Operation]) -> None:
        """A caller would start a state at zero, so name those that the model does not."""
        saved = [self._own[op.name] for op in exposed if op.name in self._own]
        if names := [op.name for op in saved if self._model.value_of(op).astype(bool).any()]:
            warnings.warn(
                f"The saved values of {listed(names)} are not zero, and are not in the frozen "
                "graph. Start from those in `model.variables`, or from `tensorgraph weights`.",
                Notice,
                stacklevel=4,
            )

    def _size(self, variable: Operation) -> int:
        dtype, shape = declared(variable)
        count = shape.num_elements()
        if count is not None and dtype.size:
            return count * dtype.size
        value = self._model.value_of(variable)
        return value.nbytes if dtype.size else sum(len(item) + 6 for item in value.flat)

    def of(self, op: Operation) -> TensorValue | Tensor:
        source = self._source(op)
        if source is None:
            return op.inputs[0]
        array = self._model.value_of(source)
        if not declared(op)[1].is_compatible_with(array.shape):
            self.resized.append(op)
        return TensorValue.of(array, copy=array.flags.writeable)


def _check_size(graph: Graph, sizes: Mapping[Operation, int]) -> None:
    constants = (op for op in all_operations(graph) if op.type == "Const")
    every = {op: sum(map(len, op.attrs.chunks())) for op in constants} | dict(sizes)
    if sum(every.values()) < wire.MAX_MESSAGE_BYTES // 2:
        return
    total = sum(map(len, encode_graph(graph))) + sum(sizes.values())
    if total + _BYTES_AROUND_A_VALUE * len(sizes) <= wire.MAX_MESSAGE_BYTES:
        return
    largest = sorted(every, key=every.__getitem__, reverse=True)[:5]
    rows = "".join(f"\n  {every[op]:>15,}  {op.name}" for op in largest)
    raise LimitError(
        f"The frozen graph would take {total:,} bytes, past protobuf's limit of 2 GiB. Keep the "
        f"model as a SavedModel, or freeze a part of it. Its largest tensors, in bytes:{rows}"
    )


def _group(graph: Graph, loads: list[Operation]) -> Operation:
    if INIT_ALL_TABLES in graph:
        graph.rename(INIT_ALL_TABLES, graph.unique_name(INIT_ALL_TABLES))
    return graph.add("NoOp", name=INIT_ALL_TABLES, control_inputs=loads)


def _report_start(frozen: Model, loads: list[Operation], opaque: list[str]) -> None:
    sentences = []
    if lost := [name for name in opaque if name in frozen.graph]:
        sentences.append(f"The saved state of {listed(lost)} cannot be frozen, and is left out.")
    if loads:
        names = listed(op.name for op in loads)
        sentences.append(f"Run {INIT_ALL_TABLES!r} once before the outputs, as it runs {names}.")
    if paths := dict.fromkeys(map(str, frozen.assets.values())):
        sentences.append(f"The frozen graph reads {listed(paths)}, which must stay in place.")
    if sentences:
        warnings.warn(" ".join(sentences), Notice, stacklevel=4)
