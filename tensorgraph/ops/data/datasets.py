"""Datasets and iterators. A dataset is a scalar variant; attrs state its elements' shapes."""

from __future__ import annotations

from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.shape_tables import scalars, stated_shapes
from tensorgraph.registry import catalog
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.values import shapes

_ELEMENTS = """IteratorGetNext IteratorGetNextSync MultiDeviceIteratorGetNextFromShard
    DatasetToSingleElement ReduceDataset GetElementAtIndex UncompressElement"""


shape_rule(_ELEMENTS)(stated_shapes("output_shapes"))


@shape_rule("MapDefun")
def _map_defun(node: Node) -> Inferred:
    rows = shapes.merge(*((fact.dim(0),) for fact in node.input_list("arguments"))) or ()
    stated = [shape.dims for shape in node.attrs["output_shapes"]]
    return [None if shape is None else (*rows, *shape) for shape in stated]


shape_rule(
    # Each of the other ops with "Dataset" in its name makes one, or gives one number or string.
    *(name for name in catalog.op_types() if "Dataset" in name and name not in _ELEMENTS.split()),
    """Iterator IteratorV2 OneShotIterator AnonymousIterator AnonymousIteratorV2 AnonymousIteratorV3
    IteratorFromStringHandle IteratorFromStringHandleV2 IteratorToStringHandle IteratorGetDevice
    IteratorGetModelProto IteratorGetNextAsOptional ExperimentalIteratorGetDevice MakeIterator
    DeleteIterator DeserializeIterator MultiDeviceIterator AnonymousMultiDeviceIterator
    AnonymousMultiDeviceIteratorV3 MultiDeviceIteratorFromStringHandle MultiDeviceIteratorInit
    MultiDeviceIteratorToStringHandle DeleteMultiDeviceIterator AnonymousMemoryCache
    DummyMemoryCache DeleteMemoryCache AnonymousRandomSeedGenerator AnonymousSeedGenerator
    DummySeedGenerator DeleteRandomSeedGenerator DeleteSeedGenerator DummyIterationCounter
    ComputeBatchSize GetOptions StatsAggregatorHandle StatsAggregatorHandleV2 StatsAggregatorSummary
    StatsAggregatorSetSummaryWriter ExperimentalStatsAggregatorHandle
    ExperimentalStatsAggregatorSummary ThreadPoolHandle ExperimentalThreadPoolHandle WindowOp""",
)(scalars)
shape_rule("SerializeIterator")(lambda node: (None,))
no_gradient(_ELEMENTS)
