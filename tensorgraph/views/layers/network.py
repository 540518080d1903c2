"""The part of a graph that is the network: from its inputs to its outputs, with calls inlined."""

from __future__ import annotations

import re
from contextlib import suppress

from tensorgraph.analysis import unwrap_graph
from tensorgraph.analysis.endpoints import main_outputs
from tensorgraph.errors import LimitError
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.call_graph import callee
from tensorgraph.graph.inference.engine import infer_all
from tensorgraph.graph.lookup import Names, find_tensor, has_name, names_of
from tensorgraph.graph.op_types import PLACEHOLDERS, VARIABLE_OPS
from tensorgraph.graph.traversal import descendants, needed_functions, reachable, topological_order
from tensorgraph.model.model import Model, resolve_keys
from tensorgraph.model.roots import Roots
from tensorgraph.model.signature import DEFAULT_SIGNATURE, all_parts
from tensorgraph.rewrite.pass_manager import PassManager
from tensorgraph.transforms.constant_binding import bind
from tensorgraph.transforms.dead_branches import BRANCH_PASSES
from tensorgraph.transforms.dropout import find_dropouts
from tensorgraph.transforms.inliner import inline_everywhere
from tensorgraph.transforms.user_names import find_names, reveal
from tensorgraph.values import dtypes
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.values.tensors import TensorValue
from tensorgraph.views.layers.dataflow import READ_NO_VALUES, Dataflow, passed_input

_TRAINING_FLAG = re.compile(r"train|learning_phase|phase", re.IGNORECASE)
_FED = PLACEHOLDERS | {"_Arg"}
_RATE = re.compile(r"keep_?prob|dropout", re.IGNORECASE)
_WEIGHT = re.compile(r"weight|kernel", re.IGNORECASE)
# Their other inputs are weights or settings.
_DATA_FIRST = re.compile(
    r"Conv[23]D|DepthwiseConv2dNative|FusedBatchNorm(V\d)?|BiasAdd|Pad|Mean|Sum|Reshape|Transpose"
)
_INPUT_PIPELINE = re.compile(r"IteratorGetNext\w*|QueueDequeue\w*|ReaderRead\w*")
_NOISE = re.compile(r"(Stateless)?(Random(Uniform|StandardNormal|Normal)|TruncatedNormal)(V2)?")


def inference_network(
    subject: Graph | Model, outputs: Names | None
) -> tuple[Dataflow, list[Tensor]]:
    """The dataflow that leads to the outputs, and those. It is of a copy if that needs edits."""
    graph = unwrap_graph(subject)
    if outputs is None:
        results = output_tensors(subject, None)
    else:
        names = find_names(subject, outputs, "outputs")
        if not all(has_name(graph, name) for name in names):
            reveal(graph := PassManager(graph).graph, names)
        results = [find_tensor(graph, name) for name in names]
    needed = _needed(results)
    inner = [op for function in needed_functions(needed) for op in function.operations]
    has_flags = any(map(_is_training_flag, needed))
    if any(map(callee, [*needed, *inner])) or has_flags or _shapeless_rates(needed):
        graph = _simplified(graph, results)
        results = [find_tensor(graph, tensor) for tensor in results]
        needed = _needed(results)
    infer_all(graph)
    flow = Dataflow(needed, _sources(needed), results)
    # A generator starts from noise, beside a discriminator that has an input.
    unfed = _needed([tensor for tensor in results if tensor not in flow.data])
    if noise := [op.output() for op in unfed if _NOISE.fullmatch(op.type)]:
        flow = Dataflow(needed, [*flow.sources, *noise], results)
    return flow, results


def output_tensors(subject: Graph | Model, outputs: Names | None) -> list[Tensor]:
    """The named tensors; by default those of a model's signature, or else the likeliest."""
    graph, model = unwrap_graph(subject), subject if isinstance(subject, Model) else None
    if outputs is not None:
        names = resolve_keys(model, outputs, "outputs") if model else names_of(outputs)
        return [find_tensor(graph, name) for name in names]
    if model is None or not model.signatures:
        return main_outputs(graph)
    signature = model.signatures.get(DEFAULT_SIGNATURE) or next(iter(model.signatures.values()))
    return [find_tensor(graph, t) for t in all_parts(signature.outputs) if isinstance(t, Tensor)]


def _needed(results: list[Tensor]) -> list[Operation]:
    """Inputs first. Nothing before an iterator or a queue is part of the network."""

    def needs(op: Operation) -> list[Operation]:
        return [] if _INPUT_PIPELINE.fullmatch(op.type) else [tensor.op for tensor in op.inputs]

    found = reachable((tensor.op for tensor in results), needs)
    return topological_order(
        op for graph in {op.graph for op in found} for op in graph if op in found
    )


def _is_training_flag(op: Operation) -> bool:
    if op.type not in PLACEHOLDERS or not op.output().dtype.is_bool or op.output().shape.rank:
        return False
    return bool(op.inputs or _TRAINING_FLAG.search(op.name))


def _shapeless_rates(ops: list[Operation]) -> list[Operation]:
    """The dropout rates that are fed with no shape, which would hide all shapes after them."""
    shapeless = [op for op in ops if op.type == "Placeholder" and op.output().shape.rank is None]
    dropouts = list(find_dropouts(ops)) if shapeless else []
    sources = {each.source for each in dropouts}

    def settings(op: Operation) -> list[Operation]:
        inputs = () if op.type in READ_NO_VALUES else op.inputs
        return [tensor.op for tensor in inputs if tensor not in sources]

    found = reachable((each.op for each in dropouts), settings)
    return [
        op
        for op in shapeless
        if op.output().dtype.is_floating and (op in found or _RATE.fullmatch(op.name))
    ]


def _simplified(graph: Graph, results: list[Tensor]) -> Graph:
    manager = PassManager(graph)
    manager.preserve(Roots([find_tensor(manager.graph, tensor) for tensor in results], []))
    manager.prune()
    flags = {op: TensorValue.of(False) for op in manager.graph if _is_training_flag(op)}
    with suppress(LimitError):  # The calls then show as layers.
        inline_everywhere(manager)
    for op in _shapeless_rates(list(manager.graph)):
        # In an old graph, a Placeholder's empty shape means an unknown one.
        attrs = {"dtype": op.output().dtype, "shape": TensorShape(())}
        manager.graph.update(op, type="PlaceholderV2", attrs=attrs)
    if flags:
        bind(manager, flags)
        manager.to_fixed_point(lambda: manager.run(*BRANCH_PASSES))
    return manager.graph


def _is_parameter(op: Operation, needed: set[Operation]) -> bool:
    """Whether what looks like an input is a weight or a setting, as in a function's body."""
    tensor = op.output()
    is_handle = tensor.dtype is dtypes.resource and op.type not in VARIABLE_OPS
    if is_handle or (not tensor.shape.rank and _RATE.search(op.name)):
        return True
    users = [user for user in tensor.consumers() if user in needed]
    if len(users) == 1 and passed_input(users[0].output()) is tensor:
        tensor = users[0].output()
        users = [user for user in tensor.consumers() if user in needed]
    is_weight = len(users) > 1 or bool(_WEIGHT.search(op.name))
    return bool(users) and all(
        user.inputs[0] is not tensor
        and (_DATA_FIRST.fullmatch(user.type) or (user.type == "MatMul" and is_weight))
        for user in users
    )


def _sources(ops: list[Operation]) -> list[Tensor]:
    """The inputs but for rates and flags; failing those, any inputs, noise, or stored values."""
    needed = set(ops)
    taken = {tensor for op in ops for tensor in op.inputs}
    fed = [op for op in ops if op.type in _FED or _INPUT_PIPELINE.fullmatch(op.type)]
    # A default that is computed from another input is only a further place to feed.
    derived = descendants(user for op in fed for user in op.users() if op.output().shape.rank != 0)
    fed = [op for op in fed if op.type not in PLACEHOLDERS or op not in derived]
    fed = [op for op in fed if not _is_parameter(op, needed)] or fed
    inputs = [t for op in fed for t in op.outputs if t in taken or not t.value_index]
    has_batch = any((tensor.shape.rank or 0) > 1 for tensor in inputs)
    small = (0, None) if has_batch else (0,)
    variables = [op for op in ops if op.type in VARIABLE_OPS]
    candidates = (
        [t for t in inputs if t.shape.rank not in small or t.dtype is dtypes.string],
        inputs,
        [op.output() for op in ops if _NOISE.fullmatch(op.type)],
        [op.output() for op in variables if not _is_parameter(op, needed)],
        [op.output() for op in variables],
        [op.output() for op in ops if not op.inputs],
    )
    return next((sources for sources in candidates if sources), [])
