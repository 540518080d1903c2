# ruff: noqa: E501
"""Traits that are still to be declared beside the rules of their ops."""

from tensorgraph.registry.traits import at_least, op_traits

op_traits("DeserializeSparse", input_ranks={"serialized_sparse": at_least(1)})
op_traits(
    "QuantizedConcatV2", input_ranks={"values": at_least(1), "axis input_mins input_maxes": 0}
)
op_traits(
    "ResourceScatterNdAdd ResourceScatterNdMax ResourceScatterNdMin ResourceScatterNdSub ResourceScatterNdUpdate ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdSub ScatterNdUpdate",
    input_ranks={"indices updates": at_least(1)},
)
op_traits("QuantizedBatchNormWithGlobalNormalization", input_ranks={"v beta gamma": 1})
op_traits(
    "ResourceSparseApplyAdagradDA SparseApplyAdagradDA ApplyAdagradDA ResourceApplyAdagradDA",
    input_ranks={"lr l1 l2 global_step": 0},
)
op_traits(
    "ResourceSparseApplyFtrl SparseApplyFtrl ApplyFtrl ResourceApplyFtrl",
    input_ranks={"lr l1 l2 lr_power": 0},
)
op_traits(
    "ResourceSparseApplyFtrlV2 SparseApplyFtrlV2 ApplyFtrlV2 ResourceApplyFtrlV2",
    input_ranks={"lr l1 l2 l2_shrinkage": 0},
)
op_traits(
    "ApplyCenteredRMSProp ResourceApplyCenteredRMSProp ResourceSparseApplyCenteredRMSProp SparseApplyCenteredRMSProp ApplyRMSProp ResourceApplyRMSProp ResourceSparseApplyRMSProp SparseApplyRMSProp",
    input_ranks={"lr rho momentum epsilon": 0},
)
op_traits(
    "ResourceApplyAdamWithAmsgrad ApplyAdam ResourceApplyAdam",
    input_ranks={"beta1_power beta2_power lr beta1 beta2 epsilon": 0},
)
op_traits("QuantizeAndDequantizeV3", input_ranks={"num_bits": 0})
op_traits("SparseFillEmptyRows", input_ranks={"default_value": 0})
op_traits(
    "ApplyAdadelta ResourceApplyAdadelta ResourceSparseApplyAdadelta SparseApplyAdadelta",
    input_ranks={"lr rho epsilon": 0},
)
op_traits("ApplyAdaMax ResourceApplyAdaMax", input_ranks={"beta1_power lr beta1 beta2 epsilon": 0})
op_traits(
    "CudnnRNN CudnnRNNParamsToCanonical CudnnRNNParamsToCanonicalV2 CudnnRNNV2",
    input_ranks={"params": 1},
)
op_traits("CudnnRNNV3", input_ranks={"params sequence_lengths": 1})
op_traits(
    "ApplyAdagrad ResourceApplyAdagrad ResourceSparseApplyAdagrad SparseApplyAdagrad",
    input_ranks={"lr": 0},
)
op_traits("NonMaxSuppression", input_ranks={"max_output_size": 0})
op_traits(
    "ResourceSparseApplyKerasMomentum ResourceSparseApplyMomentum SparseApplyMomentum ApplyMomentum ResourceApplyKerasMomentum ResourceApplyMomentum",
    input_ranks={"lr momentum": 0},
)
op_traits(
    "ApplyAdagradV2 ResourceApplyAdagradV2 ResourceSparseApplyAdagradV2 SparseApplyAdagradV2",
    input_ranks={"lr epsilon": 0},
)
op_traits(
    "FakeQuantWithMinMaxVarsGradient QuantizedResizeBilinear FakeQuantWithMinMaxVars",
    input_ranks={"min max": 0},
)
op_traits("NonMaxSuppressionV2", input_ranks={"max_output_size iou_threshold": 0})
op_traits("RaggedFillEmptyRows", input_ranks={"nrows default_value": 0})
op_traits(
    "ApplyProximalAdagrad ResourceApplyProximalAdagrad ResourceSparseApplyProximalAdagrad SparseApplyProximalAdagrad",
    input_ranks={"lr l1 l2": 0},
)
op_traits(
    "ExperimentalMapAndBatchDataset MapAndBatchDataset ParallelBatchDataset",
    input_ranks={"batch_size num_parallel_calls drop_remainder": 0},
)
op_traits(
    "NonMaxSuppressionV3 NonMaxSuppressionV4",
    input_ranks={"max_output_size iou_threshold score_threshold": 0},
)
op_traits(
    "NonMaxSuppressionWithOverlaps",
    input_ranks={"max_output_size overlap_threshold score_threshold": 0},
)
op_traits("ApplyAddSign ResourceApplyAddSign", input_ranks={"lr alpha sign_decay beta": 0})
op_traits("ApplyPowerSign ResourceApplyPowerSign", input_ranks={"lr logbase sign_decay beta": 0})
op_traits(
    "CombinedNonMaxSuppression",
    input_ranks={"max_output_size_per_class max_total_size iou_threshold score_threshold": 0},
)
op_traits(
    "NonMaxSuppressionV5",
    input_ranks={"max_output_size iou_threshold score_threshold soft_nms_sigma": 0},
)
op_traits("QuantizedAdd", input_ranks={"min_x max_x min_y max_y": 0})
op_traits("QuantizedBiasAdd", input_ranks={"min_input max_input min_bias max_bias": 0})
op_traits("QuantizedConv2D", input_ranks={"min_input max_input min_filter max_filter": 0})
op_traits("QuantizedMatMul", input_ranks={"min_a max_a min_b max_b": 0})
op_traits(
    "QuantizedConv2DAndRequantize",
    input_ranks={
        "min_input max_input min_filter max_filter min_freezed_output max_freezed_output": 0
    },
)
op_traits(
    "QuantizedConv2DAndRelu QuantizedConv2DPerChannel",
    input_ranks={"min_input max_input": 0, "min_filter max_filter": range(2)},
)
op_traits(
    "QuantizedConv2DAndReluAndRequantize",
    input_ranks={
        "min_input max_input min_freezed_output max_freezed_output": 0,
        "min_filter max_filter": range(2),
    },
)
op_traits(
    "UniformQuantizedDot",
    input_ranks={
        "lhs_scales lhs_zero_points": 0,
        "rhs_scales rhs_zero_points output_scales output_zero_points": range(2),
    },
)
op_traits("TensorListScatterIntoExistingList", input_ranks={"indices": 1})
op_traits(
    "QuantizedMatMulWithBias QuantizedMatMulWithBiasAndRelu",
    input_ranks={"bias": 1, "min_a max_a min_b max_b": 0},
)
op_traits(
    "QuantizedMatMulWithBiasAndDequantize QuantizedMatMulWithBiasAndReluAndRequantize QuantizedMatMulWithBiasAndRequantize",
    input_ranks={"bias": 1, "min_a max_a min_b max_b min_freezed_output max_freezed_output": 0},
)
op_traits(
    "QuantizedConv2DWithBias QuantizedConv2DWithBiasAndRelu QuantizedConv2DWithBiasSumAndRelu",
    input_ranks={"bias": 1, "min_input max_input": 0, "min_filter max_filter": range(2)},
)
op_traits(
    "QuantizedConv2DWithBiasAndReluAndRequantize QuantizedConv2DWithBiasAndRequantize QuantizedConv2DWithBiasSignedSumAndReluAndRequantize QuantizedConv2DWithBiasSumAndReluAndRequantize",
    input_ranks={
        "bias": 1,
        "min_input max_input min_freezed_output max_freezed_output": 0,
        "min_filter max_filter": range(2),
    },
)
op_traits("RaggedTensorToVariantGradient", input_ranks={"dense_values_shape": range(2)})
op_traits(
    "TensorListGather TensorListGetItem TensorListScatter TensorListScatterV2 TensorListConcatV2 TensorListFromTensor TensorListSplit TensorListStack EmptyTensorList TensorListReserve",
    input_ranks={"element_shape": range(2)},
)
op_traits("UniformQuantizedDotHybrid", input_ranks={"rhs_scales rhs_zero_points": range(2)})
op_traits(
    "AccumulatorApplyGradient ResourceAccumulatorApplyGradient SparseAccumulatorApplyGradient",
    input_ranks={"local_step": 0},
)
op_traits(
    "AccumulatorSetGlobalStep ResourceAccumulatorSetGlobalStep", input_ranks={"new_global_step": 0}
)
op_traits("AdjustContrastv2", input_ranks={"contrast_factor": 0})
op_traits("ApplyGradientDescent ResourceApplyGradientDescent", input_ranks={"alpha": 0})
op_traits("AssertCardinalityDataset", input_ranks={"cardinality": 0})
op_traits("BatchDataset PaddedBatchDataset", input_ranks={"batch_size": 0})
op_traits(
    "BytesProducedStatsDataset ExperimentalBytesProducedStatsDataset ExperimentalLatencyStatsDataset LatencyStatsDataset",
    input_ranks={"tag": 0},
)
op_traits("CacheDataset ReadFile", input_ranks={"filename": 0})
op_traits("LoadAndRemapMatrix", input_ranks={"old_tensor_name": 0})
op_traits("Multinomial", input_ranks={"num_samples": 0})
op_traits("PrefetchDataset", input_ranks={"buffer_size": 0})
op_traits("RegexFullMatch", input_ranks={"pattern": 0})
op_traits("RepeatDataset SkipDataset TakeDataset", input_ranks={"count": 0})
op_traits(
    "SaveDataset SaveDatasetV2 SnapshotDataset SnapshotDatasetV2 LoadDataset",
    input_ranks={"path": 0},
)
op_traits("SparseAccumulatorTakeGradient", input_ranks={"num_required": 0})
op_traits(
    "StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatefulUniformFullInt",
    input_ranks={"algorithm": 0},
)
op_traits("StringSplit", input_ranks={"delimiter": 0})
op_traits("StringSplitV2", input_ranks={"sep": 0})
op_traits("TensorListResize", input_ranks={"size": 0})
op_traits("PaddedBatchDatasetV2 BatchDatasetV2", input_ranks={"batch_size drop_remainder": 0})
op_traits("StatefulUniformInt", input_ranks={"algorithm minval maxval": 0})
op_traits("CacheDatasetV2", input_ranks={"filename cache": 0})
op_traits("QuantizeDownAndShrinkRange RequantizationRange", input_ranks={"input_min input_max": 0})
op_traits("QuantizedAvgPool QuantizedMaxPool", input_ranks={"min_input max_input": 0})
op_traits("QuantizedInstanceNorm", input_ranks={"x_min x_max": 0})
op_traits("QuantizedRelu QuantizedRelu6", input_ranks={"min_features max_features": 0})
op_traits("RandomUniformInt", input_ranks={"minval maxval": 0})
op_traits("RegexReplace", input_ranks={"pattern rewrite": 0})
op_traits("RngReadAndSkip", input_ranks={"alg delta": 0})
op_traits("RngSkip", input_ranks={"algorithm delta": 0})
op_traits("ShardDataset", input_ranks={"num_shards index": 0})
op_traits("ShuffleDatasetV2", input_ranks={"buffer_size seed_generator": 0})
op_traits(
    "ApplyProximalGradientDescent ResourceApplyProximalGradientDescent ResourceSparseApplyProximalGradientDescent SparseApplyProximalGradientDescent",
    input_ranks={"alpha l1 l2": 0},
)
op_traits(
    "ExperimentalSlidingWindowDataset SlidingWindowDataset",
    input_ranks={"window_size window_shift window_stride": 0},
)
op_traits("GlobalShuffleDataset RandomDatasetV2", input_ranks={"seed seed2 seed_generator": 0})
op_traits("QuantizedReluX", input_ranks={"max_value min_features max_features": 0})
op_traits("SamplingDataset", input_ranks={"rate seed seed2": 0})
op_traits("ShuffleDataset", input_ranks={"buffer_size seed seed2": 0})
op_traits(
    "Requantize", input_ranks={"input_min input_max requested_output_min requested_output_max": 0}
)
op_traits("ShuffleAndRepeatDataset", input_ranks={"buffer_size seed seed2 count": 0})
op_traits("ShuffleDatasetV3", input_ranks={"buffer_size seed seed2 seed_generator": 0})
op_traits("WindowDataset", input_ranks={"size shift stride drop_remainder": 0})
op_traits(
    "ShuffleAndRepeatDatasetV2", input_ranks={"buffer_size seed seed2 count seed_generator": 0}
)
op_traits(
    "DenseToSparseBatchDataset ExperimentalDenseToSparseBatchDataset",
    input_ranks={"batch_size": 0, "row_shape": 1},
)
op_traits("StatelessMultinomial", input_ranks={"num_samples": 0, "seed": 1})
op_traits(
    "AssertNextDataset AssertPrevDataset ExperimentalAssertNextDataset",
    input_ranks={"transformations": 1},
)
op_traits("ParseExample", input_ranks={"names": 1})
op_traits("RaggedFillEmptyRowsGrad SparseFillEmptyRowsGrad", input_ranks={"grad_values": 1})
op_traits("SparseReshape", input_ranks={"input_shape": 1})
op_traits(
    "StatelessParameterizedTruncatedNormal StatelessRandomBinomial StatelessRandomGammaV2 StatelessRandomNormal StatelessRandomPoisson StatelessRandomUniform StatelessRandomUniformFullInt StatelessTruncatedNormal",
    input_ranks={"seed": 1},
)
op_traits("RaggedCross", input_ranks={"ragged_row_splits": 1, "dense_inputs": 2})
op_traits("SparseToSparseSetOperation", input_ranks={"set1_values set2_values": 1})
op_traits("QuantizedReshape", input_ranks={"shape": 1, "input_min input_max": 0})
op_traits("StatelessRandomUniformInt", input_ranks={"seed": 1, "minval maxval": 0})
op_traits("RequantizationRangePerChannel", input_ranks={"input_min input_max": 1})
op_traits(
    "StatelessRandomGammaV3 StatelessRandomNormalV2 StatelessRandomUniformFullIntV2 StatelessRandomUniformV2 StatelessTruncatedNormalV2 StochasticCastToInt",
    input_ranks={"key counter": 1, "alg": 0},
)
op_traits(
    "RequantizePerChannel",
    input_ranks={"input_min input_max": 1, "requested_output_min requested_output_max": 0},
)
op_traits("StatelessRandomUniformIntV2", input_ranks={"key counter": 1, "alg minval maxval": 0})
op_traits("SampleDistortedBoundingBox", input_ranks={"bounding_boxes": 3})
op_traits(
    "SampleDistortedBoundingBoxV2", input_ranks={"bounding_boxes": 3, "min_object_covered": 0}
)
op_traits(
    "StatelessSampleDistortedBoundingBox",
    input_ranks={"bounding_boxes": 3, "min_object_covered": 0, "seed": 1},
)
op_traits(
    "GenerateBoundingBoxProposals",
    input_ranks={
        "bbox_deltas": 4,
        "image_info": 2,
        "anchors": 3,
        "nms_threshold pre_nms_topn min_size": 0,
    },
)
op_traits("AvgPool3DGrad", input_ranks={"grad": 5})
op_traits("EncodeProto", input_ranks={"values": at_least(2)})
op_traits("DecodeCSV", input_ranks={"record_defaults": range(2)})
op_traits("EuclideanNorm ReduceJoin", input_ranks={"reduction_indices": range(2)})
op_traits("ParameterizedTruncatedNormal", input_ranks={"means stdevs minvals maxvals": range(2)})
op_traits("CountUpTo", input_ranks={"ref": 0})
op_traits("DatasetToSingleElement GetElementAtIndex", input_ranks={"dataset": 0})
op_traits("DeleteSessionTensor", input_ranks={"handle": 0})
op_traits("IteratorGetNext IteratorGetNextSync", input_ranks={"iterator": 0})
op_traits("ListSnapshotChunksDataset", input_ranks={"snapshot_path": 0})
op_traits(
    "LookupTableFindV2 LookupTableInsertV2 LookupTableSizeV2", input_ranks={"table_handle": 0}
)
op_traits("MultiDeviceIteratorGetNextFromShard", input_ranks={"multi_device_iterator": 0})
op_traits("OptionalGetValue", input_ranks={"optional": 0})
op_traits("ParseSingleExample", input_ranks={"serialized": 0})
op_traits("PrintV2", input_ranks={"input": 0})
op_traits(
    "ReaderNumRecordsProducedV2 ReaderNumWorkUnitsCompletedV2 ReaderResetV2 ReaderSerializeStateV2",
    input_ranks={"reader_handle": 0},
)
op_traits("ReduceDataset", input_ranks={"input_dataset": 0})
op_traits("SnapshotChunkDataset", input_ranks={"chunk_file": 0})
op_traits("UncompressElement", input_ranks={"compressed": 0})
op_traits("LookupTableRemoveV2", input_ranks={"table_handle": 0, "keys": at_least(1)})
op_traits(
    "QuantizedConcat", input_ranks={"concat_dim input_mins input_maxes": 0, "values": at_least(1)}
)
op_traits("ExperimentalRandomDataset RandomDataset", input_ranks={"seed seed2": 0})
op_traits(
    "ExperimentalSleepDataset SleepDataset", input_ranks={"input_dataset sleep_microseconds": 0}
)
op_traits("GenerateVocabRemapping", input_ranks={"new_vocab_file old_vocab_file": 0})
op_traits("InitializeTableFromDataset", input_ranks={"table_handle dataset": 0})
op_traits("InitializeTableFromTextFileV2", input_ranks={"table_handle filename": 0})
op_traits("ReaderReadV2", input_ranks={"reader_handle queue_handle": 0})
op_traits("ReaderRestoreStateV2", input_ranks={"reader_handle state": 0})
op_traits("ShardedFilespec", input_ranks={"basename num_shards": 0})
op_traits("SnapshotDatasetReader", input_ranks={"shard_dir start_index": 0})
op_traits("WriteFile", input_ranks={"filename contents": 0})
op_traits("CudnnRNNParamsSize", input_ranks={"num_layers num_units input_size": 0})
op_traits(
    "ExperimentalSqlDataset SqlDataset", input_ranks={"driver_name data_source_name query": 0}
)
op_traits("RangeDataset", input_ranks={"start stop step": 0})
op_traits("ReaderReadUpToV2", input_ranks={"reader_handle queue_handle num_records": 0})
op_traits("RestoreSlice", input_ranks={"file_pattern tensor_name shape_and_slice": 0})
op_traits("ShardedFilename", input_ranks={"basename shard num_shards": 0})
op_traits("Save", input_ranks={"filename": 0, "tensor_names": 1})
op_traits("LookupTableImportV2", input_ranks={"table_handle": 0, "keys": 1, "values": at_least(1)})
op_traits("InitializeTableV2", input_ranks={"table_handle": 0, "keys values": 1})
op_traits("RestoreV2 SaveV2", input_ranks={"prefix": 0, "tensor_names shape_and_slices": 1})
op_traits("SaveSlices", input_ranks={"filename": 0, "tensor_names shapes_and_slices": 1})
op_traits(
    "BarrierClose BarrierIncompleteSize BarrierReadySize QueueClose QueueSize StackClose StackCloseV2 TensorArrayCloseV3 TensorArrayGradV3 TensorArrayGradWithShape TensorArraySizeV3",
    input_ranks={"handle": 1},
)
op_traits("LookupTableImport LookupTableInsert LookupTableSize", input_ranks={"table_handle": 1})
op_traits("RaggedTensorToSparse", input_ranks={"rt_nested_splits": 1})
op_traits(
    "ReaderNumRecordsProduced ReaderNumWorkUnitsCompleted ReaderReset ReaderSerializeState",
    input_ranks={"reader_handle": 1},
)
op_traits("TakeManySparseFromTensorsMap", input_ranks={"sparse_handles": 1})
op_traits("UnicodeEncode", input_ranks={"input_values": 1})
op_traits(
    "RaggedTensorToVariant", input_ranks={"rt_nested_splits": 1, "rt_dense_values": at_least(1)}
)
op_traits(
    "TensorArrayWriteV3 TensorArrayGatherV3 TensorArrayReadV3 TensorArrayConcatV2 TensorArrayConcatV3",
    input_ranks={"handle": 1, "flow_in": 0},
)
op_traits("TensorArraySplitV3", input_ranks={"handle lengths": 1, "flow_in": 0})
op_traits("LookupTableFind", input_ranks={"table_handle": 1, "default_value": range(2)})
op_traits("InitializeTableFromTextFile", input_ranks={"table_handle": 1, "filename": 0})
op_traits("MergeV2Checkpoints", input_ranks={"checkpoint_prefixes": 1, "destination_prefix": 0})
op_traits("ReaderRestoreState", input_ranks={"reader_handle": 1, "state": 0})
op_traits("ReaderRead", input_ranks={"reader_handle queue_handle": 1})
op_traits("BarrierInsertMany", input_ranks={"handle keys": 1, "values": at_least(1)})
op_traits("TensorArrayScatterV3", input_ranks={"handle indices": 1, "flow_in": 0})
op_traits("ReaderReadUpTo", input_ranks={"reader_handle queue_handle": 1, "num_records": 0})
op_traits("InitializeTable", input_ranks={"table_handle keys values": 1})
op_traits("DeserializeManySparse", input_ranks={"serialized_sparse": 2})
op_traits("LSTMBlockCellGrad", input_ranks={"x": 2})
op_traits("GRUBlockCellGrad", input_ranks={"x w_ru": 2})
op_traits(
    "SparseSparseMaximum SparseSparseMinimum",
    input_ranks={"a_indices b_indices": 2, "a_values b_values b_shape": 1},
)
op_traits(
    "AddManySparseToTensorsMap AddSparseToTensorsMap SerializeManySparse SerializeSparse",
    input_ranks={"sparse_indices": 2, "sparse_values sparse_shape": 1},
)
op_traits("FusedBatchNorm FusedBatchNormV2", input_ranks={"x": 4})
op_traits("FusedBatchNormGrad FusedBatchNormGradV2", input_ranks={"y_backprop x": 4})
op_traits(
    "DenseToSparseSetOperation",
    input_ranks={"set1": at_least(2), "set2_indices": 2, "set2_values set2_shape": 1},
)
op_traits("DenseToDenseSetOperation", input_ranks={"set1 set2": at_least(2)})
op_traits(
    "UniformQuantizedConvolution",
    input_ranks={
        "lhs rhs": at_least(2),
        "lhs_scales lhs_zero_points": 0,
        "rhs_scales rhs_zero_points output_scales output_zero_points": range(2),
    },
)
op_traits(
    "UniformQuantizedConvolutionHybrid",
    input_ranks={"lhs rhs": at_least(2), "rhs_scales rhs_zero_points": range(2)},
)
op_traits(
    "AnonymousMutableDenseHashTable MutableDenseHashTableV2", input_ranks={"empty_key": range(2)}
)
op_traits(
    "ExperimentalMatchingFilesDataset MatchingFilesDataset", input_ranks={"patterns": range(2)}
)
op_traits("MatchingFiles", input_ranks={"pattern": range(2)})
op_traits("RandomIndexShuffle", input_ranks={"index max_index": range(2)})
op_traits(
    "TFRecordDataset TextLineDataset",
    input_ranks={"filenames": range(2), "compression_type buffer_size": 0},
)
op_traits(
    "FixedLengthRecordDataset FixedLengthRecordDatasetV2",
    input_ranks={"filenames": range(2), "header_bytes record_bytes footer_bytes buffer_size": 0},
)
op_traits(
    "CSVDataset ExperimentalCSVDataset",
    input_ranks={
        "filenames record_defaults": range(2),
        "compression_type buffer_size header field_delim use_quote_delim na_value": 0,
        "select_cols": 1,
    },
)
op_traits(
    "CSVDatasetV2",
    input_ranks={
        "filenames record_defaults": range(2),
        "compression_type buffer_size header field_delim use_quote_delim na_value": 0,
        "select_cols exclude_cols": 1,
    },
)
op_traits(
    "TFRecordDatasetV2",
    input_ranks={"filenames byte_offsets": range(2), "compression_type buffer_size": 0},
)
op_traits("ParseExampleV2", input_ranks={"serialized names": range(2)})
op_traits("RaggedRange", input_ranks={"starts limits deltas": range(2)})
op_traits(
    "CSVDataset CSVDatasetV2 CacheDataset CacheDatasetV2 CreateSummaryDbWriter CreateSummaryFileWriter DatasetToTFRecord DebugIdentity DebugIdentityV2 DebugIdentityV3 DebugNanCount DebugNumericSummary ExperimentalCSVDataset FileSystemSetConfiguration FixedLengthRecordDataset FixedLengthRecordDatasetV2 GenerateVocabRemapping ImmutableConst InitializeTableFromTextFile InitializeTableFromTextFileV2 LMDBDataset LoadAndRemapMatrix LoadDataset MatchingFiles MatchingFilesDataset MergeV2Checkpoints PrintV2 ReadFile ReaderRead ReaderReadUpTo ReaderReadUpToV2 ReaderReadV2 RecordInput Restore RestoreSlice RestoreV2 Save SaveDataset SaveDatasetV2 SaveSlices SaveV2 SnapshotDataset SnapshotDatasetV2 SqlDataset TFRecordDataset TFRecordDatasetV2 TextLineDataset WriteFile",
    touches_files=True,
)
op_traits("EagerPyFunc PyFunc PyFuncStateless", calls_python=True)
op_traits(
    "HashTable HashTableV2 IsVariableInitialized LookupTableExportV2 LookupTableFind LookupTableFindV2 LookupTableSize LookupTableSizeV2 MutableHashTableV2 ReadVariableOp RefEnter RefSwitch ResourceGather ResourceGatherNd VarHandleOp VarIsInitializedOp Variable VariableShape VariableV2 _ReadVariablesOp",
    effect="read",
)
op_traits("Assert CheckNumerics", effect="check")
op_traits("Abort", effect="side_effect")
op_traits("PreventGradient", passes_input=True)
op_traits(
    "ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor SparseToDense", expands=True
)
op_traits(
    "Enter Exit Merge NextIteration PartitionedCall StatefulPartitionedCall Switch",
    aliases_input=True,
)
