"""The inputs and outputs of a frozen graph: choosing them, and naming them after their keys."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from tensorgraph.analysis.summary import summarize
from tensorgraph.errors import GraphError, listed
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.lookup import Names, names_of
from tensorgraph.graph.names import valid_name
from tensorgraph.model.model import Model, meant_key, signature_of
from tensorgraph.model.signature import (
    DEFAULT_SIGNATURE,
    Entry,
    Signature,
    all_parts,
    parts,
    with_parts,
)
from tensorgraph.rewrite.edits import add_identity
from tensorgraph.transforms.user_names import find_name, reveal


def chosen_signature(
    model: Model, key: str, outputs: Names | Mapping[str, Entry] | None
) -> tuple[str, Signature, bool]:
    """The result's key and signature, and whether its inputs are still to be found.

    They are where the outputs are not all keys of the signature. The calls that lead to an output
    inside a function are inlined, in place.
    """
    key = meant_key(model, key)
    if outputs is None and not model.signatures:
        likely = [tensor.name for tensor in summarize(model.graph).outputs]
        raise GraphError(
            f"The model has no signatures, so name its outputs. Likely ones: {listed(likely, 4)}."
        )
    is_optional = outputs is not None and key == DEFAULT_SIGNATURE and key not in model.signatures
    signature = Signature({}, {}) if is_optional else signature_of(model, key)
    if outputs is None:
        return key, signature, not signature.inputs
    if isinstance(outputs, Mapping):
        named = dict(outputs)
    else:
        named = {name.removesuffix(":0"): name for name in names_of(outputs)}
    by_key = [isinstance(name, str) and name in signature.outputs for name in named.values()]
    entries = {
        k: signature.outputs[v] if b else find_name(model, v, key) if isinstance(v, str) else v
        for (k, v), b in zip(named.items(), by_key)
    }
    reveal(model.graph, [entry for entry in entries.values() if isinstance(entry, str)])
    if not entries:
        raise GraphError("Name at least one output. `tensorgraph inspect` lists the likely ones.")
    if all(by_key):
        return key, signature._replace(outputs=entries), not signature.inputs
    return key, Signature.of(model.graph, signature.inputs, entries), True


def name_outputs(graph: Graph, signature: Signature) -> Signature:
    """Give each output a node that is named after its key. The inputs keep their names."""
    as_named = {k for k, e in signature.outputs.items() if getattr(e, "name", "") in (k, f"{k}:0")}
    reserved = {tensor.op.name for tensor in all_parts(signature.inputs)}
    reserved |= {
        part.name.partition(":")[0] for k in as_named for part in parts(signature.outputs[k])
    }
    outputs = {}
    for key, entry in signature.outputs.items():
        if key in as_named:
            outputs[key] = entry
            continue
        name = valid_name(key, "output")
        suffixes = getattr(entry, "_fields", range(len(parts(entry))))
        names = [f"{name}/{each}" for each in suffixes] if isinstance(entry, tuple) else [name]
        outputs[key] = with_parts(entry, partial(_named, graph, iter(names), reserved))
    return signature._replace(outputs=outputs)


def _named(graph: Graph, names: Iterator[str], reserved: set[str], part: Tensor | Operation) -> Any:
    name = next(names)
    if part.name not in (name, f"{name}:0"):
        if name in graph and name not in reserved:
            graph.rename(name, graph.unique_name(name))
        if isinstance(part, Tensor):
            part = add_identity(part, name).output()
    reserved.add(part.name.partition(":")[0])
    return part
