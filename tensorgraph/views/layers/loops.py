"""The bodies of loops and branches as dataflows, and what a loop is by the layers in its body."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from tensorgraph.analysis.trip_counts import trip_count
from tensorgraph.graph import Function, Operation, Tensor
from tensorgraph.graph.handles import source_of
from tensorgraph.graph.op_types import ENTERS, EXITS, LOOPS, MERGES, NEXT_ITERATIONS
from tensorgraph.graph.traversal import called_functions, reachable, topological_order
from tensorgraph.views.layers.dataflow import Dataflow
from tensorgraph.views.layers.partition import Group, Partition, free_ops
from tensorgraph.views.layers.settings import Description, sizes

# A loop's body gets its data from these, and gives its results to those.
_READS = frozenset({"TensorListGetItem", "TensorArrayReadV3", "TensorArrayReadV2"})
_WRITES = frozenset(
    "TensorListSetItem TensorListPushBack TensorArrayWriteV3 TensorArrayWriteV2".split()
)
_UNSTACKS = ("TensorListFromTensor", "TensorArrayScatterV3", "TensorArrayScatterV2")
_STACKS = ("TensorListStack", "TensorListConcatV2", "TensorArrayGatherV3", "TensorArrayGatherV2")
_REVERSALS = ("ReverseV2", "ReverseSequence")
_LESSER = frozenset({"input", "op", "merge", "reshaping", "dropout", "activation"})


class Body(NamedTuple):
    """What computes the results of one iteration or branch."""

    flow: Dataflow
    results: list[Tensor]
    outer: Mapping[Tensor, Tensor] = {}
    """What its arguments are given, where that is the same in each iteration."""


def _body(ops: list[Operation], sources: list[Tensor], results: list[Tensor]) -> Body:
    members, stops = set(ops), set(sources)
    writes = [op for op in ops if op.type in _WRITES]
    results = [*results, *(tensor for op in writes for tensor in op.inputs)]
    results = [t for t in results if t.op in members and source_of(t).op.type not in _WRITES]

    def needs(op: Operation) -> list[Operation]:
        return [] if op.output() in stops else [t.op for t in op.inputs if t.op in members]

    needed = reachable((tensor.op for tensor in results), needs)
    ops = [op for op in ops if op in needed and op.type not in _WRITES]
    data = Dataflow(ops, sources, results).data
    reads = [op.output() for op in ops if op.type in _READS and op.output() in data]
    return Body(Dataflow(ops, [*sources, *reads], results), results)


def function_body(flow: Dataflow, call: Operation, function: Function) -> Body:
    """Of one of the functions that `call` runs."""
    given, initial = dict(zip(function.inputs[::-1], call.inputs[::-1])), initial_states(call)
    states = [arg for arg, tensor in given.items() if tensor in initial and arg.dtype.is_floating]
    sources = [arg for arg, tensor in given.items() if arg in states or tensor in flow.data]
    body = _body(topological_order(function.graph), sources, function.outputs)
    return body._replace(outer={arg: tensor for arg, tensor in given.items() if arg not in states})


def body_functions(call: Operation) -> list[Function]:
    """Those that a call, a branch or a loop runs, but for a loop's condition."""
    functions = called_functions(call)
    if call.type not in LOOPS:
        return functions
    return [f for f in functions if f.name == getattr(call.attrs.get("body"), "name", None)]


def initial_states(op: Operation) -> list[Tensor]:
    """The inputs that a loop only starts from, which are no weights."""
    if op.type in ENTERS:
        return [] if op.attrs.get("is_constant") else list(op.inputs)
    bodies = body_functions(op) if op.type in LOOPS else []
    each = (triple for f in bodies for triple in zip(op.inputs, f.inputs, f.outputs))
    return [given for given, argument, result in each if source_of(result) is not argument]


def v1_loops(flow: Dataflow, entered: frozenset[bytes]) -> dict[bytes, list[Operation]]:
    """The operations of each outermost frame, by its name. Frames in `entered` do not count."""
    frames: defaultdict[bytes, list[Operation]] = defaultdict(list)
    places: dict[Operation, tuple[int, bytes]] = {}
    for op in flow.ops:
        depth, name = max((places.get(t.op, (0, b"")) for t in op.inputs), default=(0, b""))
        own = op.attrs.get("frame_name") if op.type in ENTERS else None
        if isinstance(own, bytes) and own not in entered:
            depth, name = depth + 1, name if depth else own
        if depth:
            frames[name].append(op)
            places[op] = depth - (op.type in EXITS), name
    return frames


def frame_body(flow: Dataflow, name: bytes, frame: list[Operation]) -> Body:
    """Of a v1 loop."""
    enters = {op: None for op in frame if op.type in ENTERS and op.attrs.get("frame_name") == name}
    heads = [op for op in frame if op.type in MERGES and any(t.op in enters for t in op.inputs)]
    sources = [op.output() for op in (*heads, *enters) if op.output() in flow.data]
    steps = [t.op for op in heads for t in op.inputs if t.op.type in NEXT_ITERATIONS]
    return _body(frame, sources, [tensor for op in steps for tensor in op.inputs])


def name_loop(partition: Partition, loop: Group, bodies: list[Partition]) -> None:
    """A loop around one cell is that recurrent layer. Any other shows the layers that it holds."""
    loop.family, nodes = "control flow", list(loop.nodes)
    partition.absorb_producers(loop, free_ops(*_UNSTACKS))
    partition.absorb_consumers(loop, free_ops(*_STACKS))
    lists = [
        op.inputs[-2 if op.type.startswith("TensorArray") else 0]
        for op in loop.nodes
        if op.type in _UNSTACKS
    ]
    counts = [trip_count(op, op.graph._inference) for op in nodes if op.type in LOOPS]
    count = next(filter(None, [*counts, *(n for each in lists for n in sizes(each)[:1])]), None)
    steps = f"{count} steps" if count else ""
    partition.steps.update(dict.fromkeys(nodes, count or 1))
    inner = [group for body in bodies for group in body.groups()]
    main = [group for group in inner if group.family not in _LESSER]
    if cell := _cell(inner, [g for g in main if g.kind != "Bias"]) if loop.kind == "Loop" else None:
        loop.kind, loop.family = cell[0], "recurrent"
        loop.config = ", ".join(filter(None, [cell[1], steps]))
        absorb_time_axis(partition, loop)
    else:
        loop.config, loop.bodies = steps, bodies if main else []


def _cell(inner: list[Group], main: list[Group]) -> Description:
    """The recurrent cell that a loop's body is, if it is just one."""
    if len(main) == 1 and main[0].family == "recurrent":
        return main[0].kind, main[0].config
    if len(main) > 2 or any(group.family != "dense" for group in main) or not _is_recurrent(main):
        return None
    sources = [group.nodes[0] for group in inner if group.family == "input"]
    widths = {size for op in sources if op.type not in _READS for size in sizes(op.output())[-1:]}
    # Products that are wider than the state are gates, of a cell that has no pattern.
    is_simple = not any(widths) or main[0].config in map(str, widths)
    return ("SimpleRNN", main[0].config) if is_simple else ("Recurrent", "")


def absorb_time_axis(partition: Partition, layer: Group) -> None:
    """A layer that goes step by step puts time first, perhaps reversed, and undoes that after."""

    def is_transpose(group: Group) -> bool:
        return group.kind in ("Transpose", "Permute") and len(group.nodes) == 1

    for absorb, neighbours, last in (
        (partition.absorb_producers, layer.producers, "ExpandDims"),
        (partition.absorb_consumers, layer.consumers, "StridedSlice"),
    ):
        absorb(layer, free_ops(*_REVERSALS, last))
        # A second transpose would be the next layer's.
        absorb(layer, set(filter(is_transpose, neighbours)).__contains__)
        absorb(layer, free_ops(*_REVERSALS, last))


def _is_recurrent(products: list[Group]) -> bool:
    """Whether the products take both an element of a sequence and a state."""
    sources = reachable(products, lambda group: group.producers)
    types = {group.nodes[0].type in _READS for group in sources if group.family == "input"}
    return types == {True, False} and not any(g in p.producers for g in products for p in products)
