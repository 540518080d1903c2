"""Datasets and iterators. A dataset is a scalar variant; attrs state its elements' shapes."""

from __future__ import annotations

from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.shape_tables import scalars, stated_shapes
from tensorgraph.registry import catalog
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import shapes

_ELEMENTS = """IteratorGetNext IteratorGetNextSync MultiDeviceIteratorGetNextFromShard
    DatasetToSingleElement ReduceDataset GetElementAtIndex UncompressElement"""
# Each of the other ops with "Dataset" in its name returns one, or a number or string.
_DATASET_OPS = [op for op in catalog.op_types() if "Dataset" in op and op not in _ELEMENTS.split()]

shape_rule(_ELEMENTS)(stated_shapes("output_shapes"))


@shape_rule("MapDefun")
def _map_defun(node: Node) -> Inferred:
    rows = shapes.merge(*((fact.dim(0),) for fact in node.input_list("arguments"))) or ()
    stated = [shape.dims for shape in node.attrs["output_shapes"]]
    return [None if shape is None else (*rows, *shape) for shape in stated]


shape_rule(
    *_DATASET_OPS,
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

_RECORD_FILES = """CSVDataset CSVDatasetV2 ExperimentalCSVDataset FixedLengthRecordDataset
    TFRecordDataset TFRecordDatasetV2 TextLineDataset"""
_SCALAR_INPUTS = """batch_size buffer_size cache cardinality chunk_file count data_source_name
    driver_name field_delim footer_bytes header header_bytes na_value num_shards path query rate
    record_bytes seed seed2 seed_generator shard_dir shift size sleep_microseconds snapshot_path
    start start_index step stop stride use_quote_delim window_shift window_size window_stride"""
op_traits(
    *_DATASET_OPS,
    input_ranks={
        _SCALAR_INPUTS: 0,
        "transformations select_cols exclude_cols row_shape": 1,
        "record_defaults patterns byte_offsets": range(2),
    },
)
op_traits(
    _ELEMENTS, input_ranks={"iterator multi_device_iterator dataset input_dataset compressed": 0}
)
op_traits(
    """BatchDatasetV2 PaddedBatchDatasetV2 ParallelBatchDataset MapAndBatchDataset WindowDataset
    ExperimentalMapAndBatchDataset ShardDataset CacheDataset CacheDatasetV2 LatencyStatsDataset
    ExperimentalLatencyStatsDataset BytesProducedStatsDataset ExperimentalBytesProducedStatsDataset
    InitializeTableFromDataset""",
    input_ranks={"drop_remainder num_parallel_calls index filename tag table_handle dataset": 0},
)
op_traits("SleepDataset ExperimentalSleepDataset", input_ranks={"input_dataset": 0})
op_traits(
    _RECORD_FILES, touches_files=True, input_ranks={"filenames": range(2), "compression_type": 0}
)
op_traits("FixedLengthRecordDatasetV2", touches_files=True, input_ranks={"filenames": range(2)})
op_traits(
    """CacheDataset CacheDatasetV2 DatasetToTFRecord LMDBDataset LoadDataset MatchingFilesDataset
    SaveDataset SaveDatasetV2 SnapshotDataset SnapshotDatasetV2 SqlDataset""",
    touches_files=True,
)
