"""Ops that move tensors between devices and replicas."""

from __future__ import annotations

from tensorgraph.ops.rules.gradients import identity_gradient
from tensorgraph.ops.rules.shape_tables import (
    like_first_input,
    scalars,
    signatures,
    stated_shape,
    stated_shapes,
)
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.values import shapes
from tensorgraph.values.facts import Fact

shape_rule(
    """CollectiveReduce CollectiveReduceV2 CollectiveReduceV3 CollectiveAllToAllV2
    CollectiveAllToAllV3 CollectiveBcastSendV2 CollectivePermute CrossReplicaSum NcclAllReduce
    NcclBroadcast NcclReduce XlaSharding CopyToMesh Relayout RelayoutLike CopyToMeshGrad
    CheckPinned DTensorAllReduce"""
)(like_first_input)
identity_gradient("XlaSharding")
shape_rule(
    """ConfigureDistributedTPU ShutdownDistributedTPU TPUCompilationResult TPUReplicateMetadata
    ShutdownTPUSystem TPURoundRobin WorkerHeartbeat GetTpuTaskId GlobalIterId
    Prelinearize PrelinearizeTuple CollectiveAssignGroupV2 CollectiveInitializeCommunicator"""
)(scalars)
shape_rule("CollectiveBcastRecv CollectiveBcastSend InfeedDequeue OutfeedDequeue OutfeedDequeueV2")(
    stated_shape
)
shape_rule("InfeedDequeueTuple OutfeedDequeueTuple OutfeedDequeueTupleV2")(stated_shapes("shapes"))
signatures(
    {
        "-> [?]": "TPUOrdinalSelector ConfigureAndInitializeGlobalTPU",
        "[?, *s] -> [?, *s]": "CollectiveGather CollectiveGatherV2 CollectiveReduceScatterV2",
    }
)


@shape_rule("TPUReplicatedInput")
def _replicated_input(node: Node) -> Fact:
    shape = shapes.merge(*(fact.shape for fact in node.inputs))
    return Fact(node.dtypes[0], shape, None, node.inputs[0].handle)


@shape_rule("TPUReplicatedOutput")
def _replicated_output(node: Node) -> Inferred:
    return [node.inputs[0].shape] * len(node.dtypes)
