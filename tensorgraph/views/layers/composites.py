"""The layers that are made of other layers."""

from __future__ import annotations

from collections import Counter, defaultdict

from tensorgraph.graph import Operation, Tensor
from tensorgraph.views.layers.loops import absorb_time_axis
from tensorgraph.views.layers.partition import Group, Partition, free_ops
from tensorgraph.views.layers.scopes import scope_of
from tensorgraph.views.layers.weights import ADDITIONS, kernels


def join_all(partition: Partition) -> None:
    _find_simple_cells(partition)
    _join_steps(partition)
    for group in reversed(partition.groups("recurrent")):
        if partition.is_live(group):
            _join_first_state(partition, group)
            _join_input_projection(partition, group)
    _join_unknown_cells(partition)
    for group in partition.groups("attention"):
        _join_projections(partition, group)
    for group in partition.groups("merge"):
        _join_directions(partition, group)
    for group in partition.groups("convolution", "resizing"):
        if partition.is_live(group) and (after := group.sole_consumer):
            _join_pair(partition, group, after)


def _find_simple_cells(partition: Partition) -> None:
    """An unrolled `f(x @ w + h @ u + b)` is told by a kernel that takes what it led to before."""
    uses: defaultdict[frozenset[Operation], list[Group]] = defaultdict(list)
    for group in partition.groups("dense"):
        uses[frozenset(kernels(partition.flow, group))].append(group)
    shared = {group for key, same in uses.items() if key and same[1:] for group in same}
    for same in uses.values():
        steps = [group for group in same if group in shared and partition.is_live(group)]
        ends = dict.fromkeys(filter(None, map(_cell_end, steps)))
        states = dict.fromkeys(state for step in steps for state in _states(step))
        if ends.keys().isdisjoint(states):
            continue
        kind, units = next(iter(ends)).kind, steps[0].config
        for cell in [end for end in ends | states if end.kind == kind]:
            partition.absorb_producers(cell, lambda group: group.kind in ("Add", "Bias"))
            partition.merge(cell, [g for g in cell.producers if g in shared and g.sole_consumer])
            partition.absorb_producers(cell, lambda group: group.kind == "Concatenate")
            if kernels(partition.flow, cell):
                cell.kind, cell.family, cell.config = "SimpleRNN", "recurrent", units


def _cell_end(product: Group) -> Group | None:
    """The activation after a product that is joined with another input."""
    has_two = any(group.kind == "Concatenate" for group in product.producers)
    after = product.sole_consumer
    while after and after.kind in ("Add", "Bias"):
        has_two |= sum(group.family == "dense" for group in after.producers) == 2
        after = after.sole_consumer
    return after if has_two and after and after.family == "activation" else None


def _states(product: Group) -> list[Group]:
    """The activations that a product takes, alone or beside an input."""
    joined = [g for each in product.producers if each.kind == "Concatenate" for g in each.producers]
    return [group for group in (*product.producers, *joined) if group.family == "activation"]


def _join_steps(partition: Partition) -> None:
    """The steps of an unrolled loop have the same weights. So do those of `TimeDistributed`."""
    firsts: dict[tuple[object, ...], Group] = {}
    steps: defaultdict[Group, list[Group]] = defaultdict(list)
    for group in partition.groups("recurrent", "dense", "convolution"):
        stack = None if group.family == "recurrent" else group.sole_consumer or group
        keys = [(group.kind, stack, kernel) for kernel in kernels(partition.flow, group)]
        first = next((firsts[key] for key in keys if key in firsts), group)
        firsts.update(dict.fromkeys(keys, first))
        steps[first].append(group)
    for first, every in steps.items():
        is_stacked = first.sole_consumer is not None and first.sole_consumer.kind == "Pack"
        # Beside a loop, a cell only makes its first state.
        loops = [group.config for group in every if "steps" in group.config]
        if len(every) > 1 and len(loops) < 2 and (first.family == "recurrent" or is_stacked):
            unrolled = ", ".join(filter(None, [first.config, f"{len(every)} steps"]))
            scopes = {scope_of(step) for step in every} - {""}
            partition.merge(first, every).config = loops[0] if loops else unrolled
            _join_between_steps(partition, first, scopes if len(scopes) == len(every) else set())
            partition.absorb_producers(first, free_ops("Unpack", "Split", "StridedSlice"))
            partition.absorb_consumers(first, free_ops("Pack", "TensorArrayReadV3"))
            absorb_time_axis(partition, first)


def _join_between_steps(partition: Partition, layer: Group, scopes: set[str]) -> None:
    """Masks and clips lie between one step and the next, or else in a step's own scope."""
    between = [partition.owner[op] for op in partition.hull(layer.nodes)]
    between += [group for group in partition.groups() if scopes and scope_of(group) in scopes]
    plain = [g for g in between if g.family in ("op", "merge", "activation") or g.kind == "Scale"]
    partition.merge(layer, plain)


def _join_first_state(partition: Partition, layer: Group) -> None:
    """Keras 1 runs a cell once ahead of the loop, on a state of zeros."""
    cells = [
        g
        for g in layer.producers
        if g.kind == layer.kind and g.sole_consumer and not kernels(partition.flow, g)
    ]
    if cells and "steps" in layer.config and all("steps" not in cell.config for cell in cells):
        partition.merge(layer, cells)
        partition.absorb_consumers(layer, free_ops("TensorArrayReadV3"))
        absorb_time_axis(partition, layer)


def _join_input_projection(partition: Partition, layer: Group) -> None:
    """A recurrent layer may multiply all its inputs by their weights ahead of the loop."""
    units, gates = layer.config.partition(",")[0], {"LSTM": 4, "GRU": 3}.get(layer.kind)
    for concat in [g for g in layer.producers if g.kind == "Concatenate" and g.sole_consumer]:
        parts = [
            g
            for g in concat.producers
            if (g.kind, g.config) == ("Dense", units) and g.sole_consumer
        ]
        if len(parts) == len(concat.producers) == gates:
            partition.merge(layer, [concat, *parts])


def _join_unknown_cells(partition: Partition) -> None:
    """A scope that uses each of its weights several times, with a gate, is an unrolled loop."""
    scopes: defaultdict[str, list[Group]] = defaultdict(list)
    for group in partition.groups():
        scopes[scope_of(group)].append(group)
    for scope, members in scopes.items():
        products = [group for group in members if group.family in ("dense", "convolution")]
        uses = Counter(frozenset(kernels(partition.flow, group)) for group in products)
        steps, nodes = min(uses.values(), default=0), [op for g in members for op in g.nodes]
        kinds = Counter(group.kind for group in members)
        is_cell = (
            scope
            and steps > 2
            and kinds["Tanh"] + kinds["Sigmoid"] >= steps
            and kinds["Add"] >= steps - 1
        )
        if is_cell and not kinds["Input"] and len(partition.hull(nodes)) == len(nodes):
            cell = partition.merge(products[0], members)
            cell.kind, cell.family, cell.config = "Recurrent", "recurrent", f"{steps} steps"


def _is_glue(group: Group) -> bool:
    """What splits a tensor into heads, joins those, or scales it."""
    is_op = free_ops("Split", "Unpack", "StridedSlice", "Mul", "RealDiv", "Pack")
    is_reshape = group.family in ("reshaping", "dropout") or _is_repeat(group)
    return is_reshape or (
        (group.kind == "Concatenate" and len(group.producers) == 1)
        or (is_op(group) and len(group.producers) == 1)
    )


def _join_projections(partition: Partition, attention: Group) -> None:
    """Attention includes the dense layers of its queries, keys, values and output."""
    partition.absorb_producers(attention, _is_glue)
    projections = [p for p in attention.producers if p.family == "dense" and p.sole_consumer]
    has_heads = any((op.output().shape.rank or 0) >= 4 for op in attention.nodes)
    if len(projections) < (1 if has_heads else 3):
        return
    partition.merge(attention, projections)
    chain = [attention]
    while (after := chain[-1].sole_consumer) and (chain[-1] is attention or _is_glue(chain[-1])):
        chain.append(after)
    if chain[-1].family == "dense":
        partition.merge(attention, chain)


def _join_directions(partition: Partition, merge: Group) -> None:
    halves = list(merge.producers)
    if len(halves) != 2 or not all(g.family == "recurrent" and g.sole_consumer for g in halves):
        return
    forward, backward = halves
    is_reversed = any(_goes_backwards(partition, group) for group in halves)
    if is_reversed and (forward.kind, forward.producers) == (backward.kind, backward.producers):
        partition.merge(forward, [backward, merge]).kind = f"Bidirectional {forward.kind}"


def _goes_backwards(partition: Partition, layer: Group) -> bool:
    """Whether it reverses its sequence, or is unrolled from the last element on."""
    inputs, depths = partition.flow.inputs, partition.flow.depths

    def reached(element: Tensor) -> int:
        """How deep in the layer the element meets the state."""
        users = [op for op in layer.nodes if element in inputs[op]]
        later = partition.hull([*users, max(layer.nodes, key=depths.__getitem__)])
        return min((depths[op] for op in later if len(inputs[op]) > 1), default=0)

    unpacked = [op.outputs for op in layer.nodes if op.type == "Unpack" and op.outputs]
    return any(op.type.startswith("Reverse") for op in layer.nodes) or any(
        reached(elements[0]) > reached(elements[-1]) for elements in unpacked
    )


def _join_pair(partition: Partition, first: Group, second: Group) -> None:
    """A separable convolution is two convolutions, and upsampling repeats one axis at a time."""
    has_bias = any(op.type in ADDITIONS for op in first.nodes)
    is_pointwise = second.kind.startswith("Conv") and second.config.split(", ")[0] in ("1×1", "1")
    if first.kind.startswith("Depthwise") and is_pointwise and not has_bias:
        if scope_of(first) == scope_of(second):
            window, *rest = first.config.split(", ")
            window = window.removeprefix("1×") if second.kind == "Conv1D" else window
            first.config = ", ".join([window, *second.config.split(", ")[1:], *rest[1:]])
            partition.merge(first, [second]).kind = f"Separable{second.kind}"
    elif first.kind == second.kind and all(_is_repeat(group) for group in (first, second)):
        first.config += second.config * (first.config != second.config)
        partition.merge(first, [second])


def _is_repeat(group: Group) -> bool:
    return group.family == "resizing" and any(op.type == "Tile" for op in group.nodes)
