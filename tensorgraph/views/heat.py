"""The numbers that `heat` colours by, for each op: a cost, or a user's by op, scope or layer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

from tensorgraph.analysis.costs import costs_by_op, tensor_bytes
from tensorgraph.drawing.scope_tree import path_of
from tensorgraph.graph import Operation, Tensor
from tensorgraph.views.layers.layer import Layer

COSTS = ("flops", "parameters", "activations")


def op_costs(outputs: Sequence[Tensor], cost: str) -> dict[str, float]:
    """One of the `COSTS` of each op that the outputs need."""
    field = "activation_bytes" if cost == "activations" else cost
    found = costs_by_op(outputs[0].graph, outputs) if outputs else {}
    return {path_of(op): getattr(each, field) for op, each in found.items()}


def layer_costs(layers: Sequence[Layer], cost: str) -> dict[str, float]:
    """One of the `COSTS` of each layer, under the name of its first op."""
    return {
        path_of(layer.operations[0]): (
            tensor_bytes(layer.output.fact) if cost == "activations" else getattr(layer, cost)
        )
        for layer in layers
        if layer.operations
    }


def by_op(
    heat: Mapping[str, float], ops: Iterable[Operation], layers: Sequence[Layer] = ()
) -> dict[str, float]:
    """With the number of each scope or layer shared out evenly among its ops."""
    paths = [path_of(op) for op in ops]
    others = {name for name in heat.keys() - paths if isinstance(heat[name], Real)}
    members: dict[str, list[str]] = defaultdict(list)
    for path in paths if others else ():
        parts = path.split("/")
        # A scope may be given without those of the calls and the model around it.
        scopes = {"/".join(parts[i:j]) for j in range(1, len(parts)) for i in range(j)}
        for name in others & {*scopes, *(f"{scope}/" for scope in scopes)}:
            members[name].append(path)
    for layer in layers:
        if layer.name in others and layer.operations:
            members[layer.name] = [path_of(op) for op in layer.operations]
    shares: dict[str, float] = {name: heat[name] for name in heat if name not in members}
    for name, inside in members.items():
        for path in inside:
            shares[path] = shares.get(path, 0) + heat[name] / len(inside)
    return shares
