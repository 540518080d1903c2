"""The layout that OpenCV's importer believes each tensor to have.

OpenCV holds an image with its channels first. It translates axes and shapes for the tensors that it
believes to be NHWC, so an op that names an axis is right only where that belief is. The belief
comes from the `data_format` attrs nearby: first from an op's users, and then from its inputs.
"""

from __future__ import annotations

from weakref import WeakKeyDictionary

from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.traversal import topological_order

IMAGE, VOLUME, UNKNOWN = "NHWC", "NDHWC", ""
TAKES_BIAS = frozenset("Conv2D Conv3D Conv2DBackpropInput DepthwiseConv2dNative MatMul".split())
REDUCTIONS = frozenset({"Mean", "Sum", "Max"})

_Layouts = dict[str, str]
_cache: WeakKeyDictionary[Graph, tuple[object, _Layouts, _Layouts]] = WeakKeyDictionary()


def is_constant(tensor: Tensor) -> bool:
    return tensor.op.type == "Const"


def absorbs(layer: Operation, addition: Operation) -> bool:
    """Whether OpenCV takes an op that follows `layer` for its bias."""
    if addition.type == "BiasAdd":
        return layer.type in TAKES_BIAS
    has_scales = any(is_constant(x) and x.shape.num_elements() != 1 for x in layer.inputs)
    is_scaling = layer.type in ("Mul", "RealDiv") and has_scales
    return addition.type in ("Add", "AddV2") and (is_scaling or layer.type == "MatMul")


def layout_on_entry(op: Operation) -> str:
    """What OpenCV believes as it starts on `op`."""
    return _layouts(op.graph)[0].get(op.name, UNKNOWN)


def layout_of_result(op: Operation) -> str:
    """What OpenCV believes of the output of `op`."""
    return _layouts(op.graph)[1].get(op.name, UNKNOWN)


def _layouts(graph: Graph) -> tuple[_Layouts, _Layouts]:
    state = graph.revision, len(graph)
    if graph not in _cache or _cache[graph][0] != state:
        _cache[graph] = state, *_propagate(topological_order(graph))
    return _cache[graph][1:]


def _propagate(ops: list[Operation]) -> tuple[_Layouts, _Layouts]:
    entries, results = _Layouts(), _Layouts()
    for op in reversed(ops):
        users = {results.get(user.name, UNKNOWN) for user in op.users()} - {UNKNOWN}
        results[op.name] = _stated(op) or (users.pop() if len(users) == 1 else UNKNOWN)
    for op in ops:
        inputs = {results.get(tensor.op.name, UNKNOWN) for tensor in op.inputs} - {UNKNOWN}
        agreed = UNKNOWN if len(inputs) > 1 else inputs.pop() if inputs else results[op.name]
        entries[op.name] = _stated(op) or agreed
        source = results.get(op.inputs[0].op.name, UNKNOWN) if op.inputs else UNKNOWN
        results[op.name] = _result(op, entries[op.name], source)
    return entries, results


def _stated(op: Operation) -> str:
    stated = op.resolved.values.get("data_format")
    return stated.decode(errors="replace") if isinstance(stated, bytes) else UNKNOWN


def _result(op: Operation, entry: str, source: str) -> str:
    rank = op.output().shape.rank if op.outputs else None
    is_fused = op.inputs and absorbs(op.inputs[0].op, op)
    if is_fused or op.type == "Identity":  # Neither becomes a layer.
        return source
    if op.type == "MatMul" or (rank == 2 and op.type in {"Reshape", *REDUCTIONS}):
        return "planar"
    if op.type == "Transpose":
        return UNKNOWN
    if op.type == "Reshape":
        is_permuted = rank == 4 and not is_reshaped_in_place(op)
        return "NCHW" if is_permuted or (source == IMAGE and (rank or 0) < 4) else source
    return entry


def is_reshaped_in_place(op: Operation) -> bool:
    """Whether OpenCV takes this reshape to an image for one that moves no channel."""
    shape = op.inputs[1].fact.ints() if len(op.inputs) == 2 else None
    return shape is not None and {*shape[:2]} <= {1, -1}
