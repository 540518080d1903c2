# ruff: noqa: E501
"""Traits that are still to be declared beside the rules of their ops."""

from tensorgraph.registry.traits import at_least, op_traits

op_traits("Diag", input_ranks={"diagonal": at_least(1)})
op_traits("SplitV", input_ranks={"value": at_least(1)})
op_traits("ScatterNdNonAliasingAdd", input_ranks={"input indices": at_least(1)})
op_traits(
    "TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate",
    input_ranks={"tensor indices": at_least(1)},
)
op_traits("ScatterNd", input_ranks={"indices updates": at_least(1), "shape": 1})
op_traits("ConcatV2", input_ranks={"values": at_least(1), "axis": 0})
op_traits(
    "MatrixDiagV2 MatrixDiagV3",
    input_ranks={"diagonal": at_least(1), "k": range(2), "num_rows num_cols padding_value": 0},
)
op_traits("Roll", input_ranks={"input": at_least(1), "shift axis": range(2)})
op_traits(
    "SparseSegmentMeanGrad SparseSegmentSqrtNGrad SparseSegmentSumGrad",
    input_ranks={"output_dim0": 0},
)
op_traits(
    "SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments SparseSegmentSumWithNumSegments SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2 UnsortedSegmentJoin UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum",
    input_ranks={"num_segments": 0},
)
op_traits("GatherV2", input_ranks={"axis": 0})
op_traits("MatrixSolveLs", input_ranks={"l2_regularizer": 0})
op_traits("MatrixSetDiagV2 MatrixSetDiagV3", input_ranks={"k": range(2)})
op_traits("ArgMax ArgMin", input_ranks={"dimension": 0})
op_traits("Bincount DenseBincount", input_ranks={"size": 0})
op_traits("EncodeWav Mfcc", input_ranks={"sample_rate": 0})
op_traits("BroadcastTo Reshape Empty", input_ranks={"shape": 1})
op_traits("ReverseV2", input_ranks={"axis": 1})
op_traits("Tile", input_ranks={"multiples": 1})
op_traits("HistogramFixedWidth", input_ranks={"value_range": 1, "nbins": 0})
op_traits("Slice", input_ranks={"begin size": 1})
op_traits(
    "SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2 SparseSegmentSumGradV2",
    input_ranks={"indices segment_ids": 1, "dense_output_dim0": 0},
)
op_traits("All Any Max Mean Min Prod Sum", input_ranks={"reduction_indices": range(2)})
op_traits("MatrixDiagPartV2 MatrixDiagPartV3", input_ranks={"k": range(2), "padding_value": 0})
op_traits("Concat", input_ranks={"concat_dim": 0, "values": at_least(1)})
op_traits("LinSpace", input_ranks={"start stop num": 0})
op_traits("Range", input_ranks={"start limit delta": 0})
op_traits("SobolSample", input_ranks={"dim num_results skip": 0})
op_traits("Fill", input_ranks={"dims": 1, "value": 0})
op_traits("BroadcastArgs BroadcastGradientArgs", input_ranks={"s0 s1": 1})
op_traits("SparseTensorDenseMatMul", input_ranks={"a_indices": 2, "a_values": 1})
op_traits(
    "EditDistance",
    input_ranks={
        "hypothesis_indices truth_indices": 2,
        "hypothesis_values hypothesis_shape truth_values truth_shape": 1,
    },
)
op_traits("StridedSliceGrad", input_ranks={"shape": range(2)})
op_traits("RefIdentity", effect="read")
op_traits("CheckNumericsV2", effect="check")
op_traits("InplaceAdd InplaceSub InplaceUpdate _ParallelConcatUpdate", in_place=True)
op_traits("Identity IdentityN Snapshot StopGradient", passes_input=True)
op_traits("AddV2 Equal LogicalAnd LogicalOr Mul NotEqual", commutative=True)
op_traits(
    "Bincount BroadcastTo DenseBincount Fill LinSpace MatrixDiagV3 MirrorPad OneHot Pad PadV2 Range ScatterNd SegmentSum SpaceToBatchND Tile UnsortedSegmentSum",
    expands=True,
)
op_traits("ExpandDims Identity IdentityN Reshape Squeeze StopGradient _Arg", aliases_input=True)
