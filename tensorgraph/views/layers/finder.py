"""`find_layers`: from a graph or a model to its layers, with their weights and costs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from tensorgraph.analysis.costs import op_flops, parameter_count
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.call_graph import runs_functions
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.lookup import Names
from tensorgraph.graph.traversal import needed_functions, reachable
from tensorgraph.model.model import Model
from tensorgraph.views.layers.dataflow import READ_NO_VALUES
from tensorgraph.views.layers.layer import Layer, Layers
from tensorgraph.views.layers.loops import initial_states
from tensorgraph.views.layers.network import inference_network
from tensorgraph.views.layers.partition import Group, Partition
from tensorgraph.views.layers.recognition import Recognition
from tensorgraph.views.layers.scopes import enclosing_scopes, plain_name, scope_of, shared_parts
from tensorgraph.views.layers.weights import kernels, without_fixed


@collector_paused()
def find_layers(graph: Graph | Model, outputs: Names | None = None) -> Layers:
    """The layers that compute the outputs: by default a model's signature, or else the likeliest.

    Weights, reads and shape arithmetic belong to their layer. An op that is part of no known layer
    stands for itself. Where a flag chooses between training and inference, it is inference.
    """
    flow, results = inference_network(graph, outputs)
    recognition = Recognition()
    partition = recognition.partition(flow, results)
    return Layers(_Assembly(partition, recognition.outer).layers(partition, None))


def _all_groups(partition: Partition) -> Iterator[Group]:
    for group in partition.groups():
        yield group
        for body in group.bodies:
            yield from (inner for inner in _all_groups(body) if inner.family != "input")


def _names(groups: list[Group]) -> dict[Group, str]:
    """A layer goes by its scope if it has that to itself, or else by its main op."""
    scopes = {group: scope_of(group) for group in groups if group.family != "input"}
    counts = Counter(outer for scope in scopes.values() for outer in enclosing_scopes(scope))
    paths = {g: s if s and counts[s] == 1 else plain_name(g.nodes[0]) for g, s in scopes.items()}
    # The model's own scope tells nothing.
    shared = len(shared_parts(path.split("/")[:-1] for path in paths.values()))
    names = {group: "/".join(path.split("/")[shared:]) for group, path in paths.items()}
    names |= {group: group.nodes[0].name for group in groups if group.family == "input"}
    counts = Counter(names.values())
    return {
        group: name if counts[name] == 1 else group.nodes[0].name for group, name in names.items()
    }


def _in_order(partition: Partition) -> list[Group]:
    """Each after its producers, and otherwise by the depth of its last node."""
    depths = partition.flow.depths
    last = {group: max(map(depths.__getitem__, group.nodes)) for group in partition.groups()}
    order: dict[Group, None] = {}
    started: set[Group] = set()
    stack = sorted(last, key=last.__getitem__)
    while stack:
        if (group := stack[-1]) in started:
            order[stack.pop()] = None
        else:
            started.add(group)
            stack += [producer for producer in reversed(group.producers) if producer not in started]
    return sorted(order, key=lambda group: group.family != "input")


class _Assembly:
    """Gives each operation, and each weight, to the first layer that needs it."""

    def __init__(self, top: Partition, outer: dict[Tensor, Tensor]) -> None:
        self._names, self._outer = _names(list(_all_groups(top))), outer
        self._taken: set[Operation] = set()
        self._operations: dict[Group, list[Operation]] = {}
        self._weights: dict[Group, list[Operation]] = {}
        self._weighed: set[Operation] = set()
        self._data: set[Tensor] = set()
        self._share_out(top)

    def _share_out(self, partition: Partition) -> None:
        flow, groups = partition.flow, [g for g in _in_order(partition) if g in self._names]
        self._data.update(flow.data)
        members = {group: list(group.nodes) for group in groups}
        for op in flow.ops:
            sources = [] if op in flow.inputs else flow.data_behind(op.inputs)
            if (
                sources
                and op.output() in flow.data
                and partition.owner.get(sources[0].op) in members
            ):
                members[partition.owner[sources[0].op]].append(op)
        for group, ops in members.items():
            # The layers in a loop come before the loop.
            for body in group.bodies:
                self._share_out(body)
            own = [op for op in ops if op not in self._taken]
            roots = [] if group.family == "input" else own
            self._operations[group] = list(dict.fromkeys([*own, *reachable(roots, self._others)]))
            self._taken.update(self._operations[group])
            hidden = [] if group.bodies else needed_functions(filter(runs_functions, own))
            inner = [op for f in hidden for op in f.operations if op not in self._weighed]
            used = [*reachable(roots, self._weighted_inputs), *inner]
            self._weights[group] = without_fixed(flow, group, list(filter(parameter_count, used)))
            self._weighed.update(used)

    def _parameters_of(self, op: Operation) -> list[Tensor]:
        given = [self._outer[op.output()]] if op.output() in self._outer else op.inputs
        return [tensor for tensor in given if tensor not in self._data]

    def _others(self, op: Operation) -> list[Operation]:
        return [t.op for t in self._parameters_of(op) if t.op not in self._taken]

    def _weighted_inputs(self, op: Operation) -> list[Operation]:
        skipped = op.inputs if op.type in READ_NO_VALUES else initial_states(op)
        found = (t.op for t in self._parameters_of(op) if t not in skipped)
        return [other for other in found if other not in self._weighed]

    def layers(self, partition: Partition, parent: Layer | None, runs: int = 1) -> Iterator[Layer]:
        """Those of a graph, or of a body that `runs` so often."""
        for group in filter(self._names.__contains__, _in_order(partition)):
            shown = {op for body in group.bodies for op in body.owner}
            counted = [
                op
                for op in group.nodes
                if op not in shown and not (group.bodies and runs_functions(op))
            ]
            # The FLOPs of a functional loop include its steps.
            flops = sum(
                op_flops(op) * (1 if runs_functions(op) else partition.steps.get(op, 1))
                for op in counted
            )
            layer = Layer(
                name=self._names[group],
                kind=group.kind,
                family=group.family,
                config=group.config or (_summary(group) if group.kind == "Ops" else ""),
                activation=group.activation,
                inputs=tuple(self._names[each] for each in group.producers if each in self._names),
                output=_output(partition, group),
                parameters=sum(map(parameter_count, self._weights[group])),
                flops=runs * flops,
                operations=tuple(self._operations[group]),
                weights=tuple(self._weights[group]),
                is_output=bool(group.results) and parent is None,
                parent=parent,
                is_shared=not (self._weights[group] or group.bodies)
                and bool(kernels(partition.flow, group)),
            )
            yield layer
            steps = max(partition.steps.get(op, 1) for op in group.nodes)
            for body in group.bodies:
                yield from self.layers(body, layer, runs * steps)


def _output(partition: Partition, group: Group) -> Tensor:
    """The last of its tensors that leaves it."""
    flow, owner = partition.flow, partition.owner
    taken = [t for each in group.consumers for op in each.nodes for t in flow.inputs[op]]
    leaving = [*group.results, *(tensor for tensor in taken if owner.get(tensor.op) is group)]
    return max(
        leaving,
        key=lambda t: (t in group.results, t.shape.rank or 0, flow.depths[t.op]),
        default=group.nodes[0].output(),
    )


def _summary(group: Group) -> str:
    types = list(dict.fromkeys(op.type for op in group.nodes))
    return ", ".join(types[:3]) + ", …" * (len(types) > 3)
