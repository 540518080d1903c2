"""What of a model's graph must survive a transform, and narrowing a model to some outputs."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterable
from typing import NamedTuple

from tensorgraph.errors import Notice, listed
from tensorgraph.graph import Graph, Operation, Tensor, TensorLike
from tensorgraph.graph.lookup import find_element, find_op, find_ops, find_tensor, has_name
from tensorgraph.graph.traversal import ancestors, needed_functions, reachable
from tensorgraph.graph.variable_writes import written_variables
from tensorgraph.graph.variables import sharing
from tensorgraph.model.model import Model, meant_key
from tensorgraph.model.provenance import FileRoots
from tensorgraph.model.signature import (
    DEFAULT_SIGNATURE,
    Signature,
    all_parts,
    parts,
    producers,
    with_needed_inputs,
)


class Roots(NamedTuple):
    """What passes must preserve."""

    fetched: list[Tensor | Operation]
    """These keep their names and values."""
    fed: list[Tensor]
    """A host gives these other values, so nothing may be folded through them."""
    file: FileRoots = FileRoots()


def model_roots(model: Model, *, is_whole: bool = True, has_saver: bool = True) -> Roots:
    """All that the model refers to; or unless `is_whole`, only the state that its signatures use.

    A saver restores all state or none. So it goes with any that goes, as does the object graph.
    """
    graph, origin = model.graph, model.provenance
    file = origin.roots() if origin else FileRoots()

    def in_file(names: Iterable[str]) -> list[Tensor | Operation]:
        now = map(origin.current_name, names) if origin else ()
        return [find_element(graph, name) for name in now if has_name(graph, name)]

    if len(in_file(file.saver)) < len(file.saver):
        file = FileRoots(groups=file.groups)
    fetched = [part for each in model.signatures.values() for part in all_parts(each.outputs)]
    fed = [part for each in model.signatures.values() for part in all_parts(each.inputs)]
    fetched += [*fed, *model.initializers]
    names = [*model.variables, *(table.name for table in model.saved_tables)]
    state = [graph[name] for name in names if name in graph]
    groups = [*_collections(graph), *map(in_file, file.groups)]
    if not is_whole and model.opaque_state is None:
        used = _used(graph, fetched, state)
        groups = [group for group in groups if group and find_op(graph, group[0]) in used]
        file = file if has_saver and used.issuperset(state) else FileRoots()
        state = [op for op in state if op in used]
    fetched += [*state, *in_file(file.saver), *(item for group in groups for item in group)]
    needed = ancestors(find_ops(graph, fetched))
    assets = [tensor for tensor in model.assets if tensor.op in (graph if is_whole else needed)]
    paths = [*assets, *(find_tensor(graph, item) for item in in_file([file.filename]))]
    return Roots([*fetched, *paths], [*fed, *paths], file)


def _collections(graph: Graph) -> list[list[Tensor | Operation]]:
    """Each item, and for a variable also its initializer, its first value and its read."""
    groups = []
    for key in graph.get_all_collection_keys():
        for item in graph.get_collection(key):
            if isinstance(item, Tensor | Operation):
                groups.append([item])
            elif isinstance(item, TensorLike) and hasattr(item, "initializer"):
                own = (getattr(item, name) for name in ("handle", "initializer", "initial_value"))
                groups.append([*own, item.as_fetch()])
    return [[item for item in group if getattr(item, "op", item) in graph] for group in groups]


def _used(graph: Graph, roots: list[Tensor | Operation], state: list[Operation]) -> set[Operation]:
    """What the roots need, and the variables and tables that share a name with any of that."""
    needed = ancestors(find_ops(graph, roots))
    inner = [op for function in needed_functions(needed) for op in function.operations]
    shared = {sharing(op) for op in (*needed, *inner) if not op.inputs} - {()}
    return {*needed, *(op for op in state if sharing(op) in shared)}


def note_lost_writes(model: Model, key: str, outputs: list[Operation], advice: str) -> None:
    """Say if these outputs read a state that only the rest of a signature updates."""
    graph, key = model.graph, meant_key(model, key)
    if key not in model.signatures:
        return
    if written := written_variables(graph, producers(model.signatures[key].outputs)):
        read = reachable(outputs, lambda op: [tensor.op for tensor in op.inputs])
        kept = set(written_variables(graph, outputs))
        if lost := [op.name for op in written if op in read and op not in kept]:
            warnings.warn(
                f"The outputs read {listed(lost)}, but leave out the updates that the signature "
                f"{key!r} can make, so each run starts from the same state. {advice}",
                Notice,
                stacklevel=4,
            )


def narrow(model: Model, outputs: Collection[str] | None, fed: Collection[Tensor]) -> None:
    """Keep only these outputs in the signatures, each of which then takes the inputs that it needs.

    An output that no signature has joins the default one.
    """
    signatures, widened = dict(model.signatures), None
    if outputs is not None:
        wanted = dict.fromkeys(find_element(model.graph, name) for name in outputs)
        advice = "Name that signature's outputs too."
        note_lost_writes(model, DEFAULT_SIGNATURE, find_ops(model.graph, list(wanted)), advice)
        for key, signature in signatures.items():
            kept = {k: e for k, e in signature.outputs.items() if wanted.keys() >= set(parts(e))}
            signatures[key] = signature._replace(outputs=kept)
        known = {part for signature in signatures.values() for part in all_parts(signature.outputs)}
        if others := Signature.of(model.graph, None, [e for e in wanted if e not in known]).outputs:
            widened = meant_key(model, DEFAULT_SIGNATURE)
            default = signatures.get(widened, Signature({}, {}))
            signatures[widened] = default._replace(outputs=default.outputs | others)
    keys = {
        entry.name: key
        for signature in signatures.values()
        for key, entry in signature.inputs.items()
        if isinstance(entry, Tensor)
    }
    for key, signature in signatures.items():
        if not signature.outputs:
            del model.signatures[key]
        elif fed or outputs is not None:
            model.signatures[key] = with_needed_inputs(signature, fed, keys)
