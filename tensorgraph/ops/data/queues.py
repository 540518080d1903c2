"""Queues, barriers and staging areas. A queue's handle data has each component's tensor type."""

from __future__ import annotations

from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.partial_values import with_rows
from tensorgraph.ops.rules.shape_tables import handle_shape, scalars, signatures
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import at_least, op_traits
from tensorgraph.values.dims import unnamed
from tensorgraph.values.facts import Fact, TensorType
from tensorgraph.values.shapes import Sizes


def _both_versions(names: str) -> str:
    return " ".join(f"{name} {name}V2" for name in names.split())


@shape_rule(_both_versions("FIFOQueue PaddingFIFOQueue RandomShuffleQueue"), "Barrier")
def _queue(node: Node) -> Fact:
    pairs = zip(node.attrs["component_types"], node.attrs["shapes"])
    components = tuple(TensorType(dtype, shape.dims) for dtype, shape in pairs)
    return Fact(node.dtypes[0], handle_shape(node), None, components or None)


_DEQUEUES = _both_versions("QueueDequeue QueueDequeueMany QueueDequeueUpTo")


@shape_rule(_DEQUEUES)
def _dequeue(node: Node) -> Inferred:
    batch: Sizes = ()
    if "Many" in node.type:
        batch = (node.inputs[1].scalar(),)
    elif "UpTo" in node.type:
        batch = (unnamed(),)
    components = node.inputs[0].handle or ()
    return [None if part.shape is None else (*batch, *part.shape) for part in components]


@shape_rule("Batch")
def _batch(node: Node) -> Inferred:
    return [*(with_rows(None, fact) for fact in node.inputs), (None, 3), ()]


shape_rule(_both_versions("PriorityQueue"), "FakeQueue")(handle_shape)
shape_rule(
    _both_versions("QueueClose QueueEnqueue QueueEnqueueMany QueueIsClosed QueueSize"),
    """BarrierClose BarrierIncompleteSize BarrierInsertMany BarrierReadySize Stage StageClear
    StageSize MapClear MapIncompleteSize MapSize MapStage OrderedMapClear OrderedMapIncompleteSize
    OrderedMapSize OrderedMapStage""",
)(scalars)
signatures({"-> [n], [n]": "BarrierTakeMany"})
signatures({"[?, *s] -> [?, *s]": "Unbatch", "[*], [*], [?, *s] -> [?, *s]": "UnbatchGrad"})
no_gradient(_DEQUEUES)
op_traits(
    "QueueClose QueueSize BarrierClose BarrierIncompleteSize BarrierReadySize",
    input_ranks={"handle": 1},
)
op_traits("BarrierInsertMany", input_ranks={"handle keys": 1, "values": at_least(1)})
