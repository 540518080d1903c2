"""Each shape rule against TensorFlow's inference and its kernel."""

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.builder import build_all
from tensorgraph.errors import ShapeError
from tensorgraph.registry.rules import SHAPE_RULES
from tests.ops.harness import check_rule, fed, ints, one, session_for


def grid(*shape):
    """A constant whose value inference follows."""
    return np.arange(np.prod(shape), dtype="int32").reshape(shape)


def row(op_type, *inputs, **attrs):
    return pytest.param(op_type, inputs, attrs, id=op_type)


NOTHING = np.zeros(0, "int32")
SPARSE = np.array([[0, 0, 0]]), np.array([1], "int32")
# No kernel runs these on the CPU.
NOT_RUN = {"run": False}
# With less known, TensorFlow's inference refuses these or gets them wrong.
FULL = {"knowledge": ["full", "unknown"]}

CASES = [
    row("Shape", fed(2, 0, 3), out_type="int64"),
    row("Shape", fed()),
    row("ShapeN", [fed(2, 3), fed(4)]),
    row("Size", fed(2, 3)),
    row("Rank", fed(2, 3)),
    row("BroadcastArgs", [2, 1, 3], [4, 1]),
    row("BroadcastArgs", ints(2, 1, 3), ints(4, 1)),
    row("BroadcastGradientArgs", [2, 1, 1, 3], [1, 4, 1]),
    row("BroadcastGradientArgs", [2, 1], [2, 1]),
    row("BroadcastGradientArgs", [1, 2], [2]),
    row("BroadcastGradientArgs", [2, 1], ints(2, 1)),
    row("BroadcastGradientArgs", NOTHING, [2, 3]),
    row("Reshape", fed(2, 3, 4), [-1, 4]),
    row("Reshape", fed(2, 3, 4), ints(4, -1)),
    row("Reshape", fed(2, 3), ints(-1)),
    row("Reshape", fed(0, 6), [0, 2, -1], precise=False),
    row("Reshape", fed(0, 6), [-1, 2]),
    row("Reshape", fed(1, 1), NOTHING),
    row("Reshape", grid(2, 3), [3, 2]),
    row("ExpandDims", fed(2, 3), -1),
    row("ExpandDims", fed(2, 3), one(1)),
    row("ExpandDims", grid(2), [0]),
    row("Squeeze", fed(1, 2, 1)),
    row("Squeeze", fed(1, 2, 1), squeeze_dims=[-1]),
    row("Squeeze", grid(1, 1)),
    row("Transpose", fed(2, 3, 4), [2, 0, 1]),
    row("Transpose", fed(2, 3, 4), [-1, 0, 1]),
    row("Transpose", fed(2, 3), ints(1, 0)),
    row("Transpose", grid(2, 3), [1, 0]),
    row("ConjugateTranspose", fed(2, 3, dtype="complex64"), [1, 0]),
    row("InvertPermutation", [2, 0, 1]),
    row("InvertPermutation", ints(2, 0, 1)),
    row("Reverse", fed(2, 3), [True, False]),
    row("ReverseV2", fed(2, 3), ints(1)),
    row("ReverseV2", grid(2, 3), [-1]),
    row("ReverseSequence", fed(3, 2), ints(1, 3), seq_dim=0, batch_dim=1),
    row("Roll", fed(2, 3), 1, -1),
    row("Bitcast", fed(2, 3), type="uint8"),
    row("Bitcast", fed(3, 2), type="int64"),
    row("Bitcast", fed(3), type="int32"),
    row("Pack", [fed(2, 3), fed(2, 3)], axis=-2),
    row("Pack", [one(5), 7]),
    row("Unpack", fed(2, 3), num=3, axis=-1),
    row("Unpack", grid(2, 3), num=3, axis=1),
    row("Concat", 0, [fed(2, 3), fed(4, 3)]),
    row("ConcatV2", [fed(2, 3), fed(2, 0), fed(2, 4)], -1),
    row("ConcatV2", [fed(2, 3), fed(2, 3)], one(1)),
    row("ConcatV2", [ints(5, 6), [7]], 0),
    row("ConcatOffset", 1, [[2, 3], [2, 4], [2, 1]]),
    row("ConcatOffset", one(-1), [ints(2, 3), ints(2, 4)]),
    row("Split", -1, fed(2, 6), num_split=3),
    row("Split", one(0), fed(2, 6), num_split=2),
    row("Split", 1, grid(2, 4), num_split=2),
    row("SplitV", fed(2, 6), [1, -1, 0], 1, num_split=3),
    row("SplitV", fed(2, 6), ints(-1, 2), -1, num_split=2),
    row("SplitV", grid(5), [2, -1], 0, num_split=2),
    row("DynamicPartition", fed(3, 2), ints(1, 0, 1), num_partitions=2),
    row("DynamicPartition", grid(3, 2), [1, 0, 1], num_partitions=3),
    row("DynamicStitch", [[0, 2], 1], [fed(2, 3), fed(3)]),
    row("DynamicStitch", [ints(0, 1), ints(2)], [fed(2, 3), fed(1, 3)]),
    row("DynamicStitch", [[0, 1, 2], [1]], [[5, 6, 7], [1]]),
    row("ParallelDynamicStitch", [[0, 2], [1]], [[5, 6], [7]]),
    row("ParallelConcat", [fed(1, 2), fed(1, 2)], shape=[2, 2], knowledge=["full"]),
    row("_ParallelConcatStart", shape=[2, 2], dtype="float32"),
    row("_ParallelConcatUpdate", fed(2, 2), fed(1, 2), loc=0),
    row("Slice", fed(4, 5), [1, 2], [2, -1]),
    row("Slice", fed(4, 5), ints(1, 2), [2, -1]),
    row("Slice", fed(4, 5), [1, 2], ints(2, -1)),
    row("Slice", grid(3, 3), [1, 0], [-1, 2]),
    row("StridedSlice", fed(4, 5), ints(1), ints(3), [1]),
    row("StridedSlice", fed(4, 5), ints(1, 0), ints(2, 0), [1, 1], shrink_axis_mask=1),
    row("StridedSlice", fed(4, 5), [3], [0], ints(-2)),
    row("StridedSliceGrad", [4, 5], [1], [3], [1], fed(2, 5)),
    row("StridedSliceGrad", ints(4, 5), [1], [3], [1], fed(2, 5)),
    row("TensorStridedSliceUpdate", fed(4, 5), [1], [3], [1], fed(2, 5)),
    row("Fill", [2, 0], fed()),
    row("Fill", ints(2, 3), 1.0),
    row("Fill", [2], one(4)),
    row("Empty", [2, 3], dtype="float32", init=True),
    row("ZerosLike", fed(2, 3)),
    row("OnesLike", fed(2, dtype="bool")),
    row("Tile", fed(2, 3), [2, 0]),
    row("Tile", fed(2, 3), ints(2, 1)),
    row("Tile", grid(2, 1), [1, 3]),
    row("BroadcastTo", fed(3, 1), [2, 3, 4]),
    row("BroadcastTo", fed(3, 1), ints(2, 3, 4)),
    row("BroadcastTo", grid(2), [2, 2]),
    row("OneHot", ints(0, 2), 3, 1.0, 0.0),
    row("OneHot", ints(0, 2), one(3), 1.0, 0.0, axis=0),
    row("Pad", fed(2, 3), [[1, 0], [2, 2]]),
    row("Pad", fed(2, 3), ints([1, 0], [2, 2])),
    row("Pad", grid(2), [[1, 2]]),
    row("Pad", 5, np.zeros((0, 2), "int32")),
    row("PadV2", grid(2, 1), [[1, 0], [0, 1]], 9),
    row("MirrorPad", fed(2, 3), [[1, 0], [2, 2]], mode="REFLECT"),
    row("MirrorPadGrad", fed(4, 7), [[2, 0], [2, 2]], mode="SYMMETRIC"),
    row("Gather", fed(4, 3), ints([0, 1], [3, 3])),
    row("GatherV2", fed(4, 3, 2), ints([0, 1]), -2),
    row("GatherV2", fed(4, 3), ints([0, 1]), one(1)),
    row("GatherV2", fed(2, 4, 3), ints([0], [1]), 2, batch_dims=1),
    row("GatherV2", fed(2, 4, 3), ints([0], [1]), 1, batch_dims=-1),
    row("GatherV2", grid(3, 2), [2, 0], 0),
    row("GatherV2", grid(3), 1, 0),
    row("GatherNd", fed(4, 3, 2), ints([0, 1], [3, 2], [1, 1])),
    row("GatherNd", fed(4, 3), np.zeros((2, 0), "int32")),
    row("ScatterNd", ints([0], [2]), fed(2, 3), [4, 3]),
    row("ScatterNd", ints([0], [2]), fed(2, 3), ints(4, 3)),
    *[
        row(f"TensorScatter{kind}", fed(4, 3), ints([0], [2]), fed(2, 3))
        for kind in ("Update", "Add", "Sub", "Min", "Max")
    ],
    row("ScatterNdNonAliasingAdd", fed(4, 3), ints([0, 1]), fed(1)),
    *[row(f"Inplace{kind}", fed(4, 3), [1], fed(1, 3)) for kind in ("Update", "Add", "Sub")],
    row("Where", fed(2, 3, dtype="bool")),
    row("Where", [[True, False], [True, True]]),
    row("Unique", ints(1, 1, 2)),
    row("UniqueWithCounts", ints(1, 1, 2)),
    row("UniqueV2", ints([1, 1, 2], [1, 1, 2]), [-1]),
    row("UniqueV2", ints([1, 1, 2], [1, 1, 2]), ints(0)),
    row("UniqueWithCountsV2", ints(1, 1, 2), NOTHING),
    row("ListDiff", ints(1, 2, 3), ints(2)),
    row("ListDiff", [3, 1, 2, 3], [2]),
    row("ListDiff", [1], [1]),
    row("LowerBound", ints([1, 3, 5]), ints([2, 4])),
    row("UpperBound", ints([1, 3, 5]), ints([2, 4])),
    row("UnravelIndex", ints(1, 5, 2), ints(2, 3)),
    row("UnravelIndex", one(5), [2, 3]),
    row("EditDistance", *SPARSE, [2, 1, 4], *SPARSE, [1, 3, 2]),
    row("EditDistance", *SPARSE, ints(2, 1, 4, dtype="int64"), *SPARSE, [1, 3, 2]),
    row("Fingerprint", fed(3, 2), "farmhash64"),
    row("SpaceToBatch", fed(1, 3, 4, 2), [[1, 0], [0, 0]], block_size=2),
    row("BatchToSpace", fed(4, 2, 3, 1), [[1, 0], [0, 2]], block_size=2),
    row("SpaceToBatchND", fed(2, 5, 3), [3], [[0, 1]]),
    row("SpaceToBatchND", fed(2, 5, 3), ints(3), ints([0, 1]), knowledge=["full"]),
    row("BatchToSpaceND", fed(6, 2, 4), [3], [[0, 1]]),
    row("BatchToSpaceND", fed(6, 2, 4), [3], ints([0, 1])),
    row("SpaceToDepth", fed(1, 4, 6, 3), block_size=2),
    row("SpaceToDepth", fed(1, 3, 4, 6), block_size=2, data_format="NCHW", **NOT_RUN),
    row("DepthToSpace", fed(1, 2, 3, 8), block_size=2),
    row("DepthToSpace", fed(1, 8, 2, 3, 4), block_size=2, data_format="NCHW_VECT_C", **NOT_RUN),
    row("Diag", fed(2, 3)),
    row("DiagPart", fed(2, 3, 2, 3)),
    row("MatrixDiag", fed(2, 3)),
    row("MatrixDiagV2", fed(2, 3), 1, -1, -1, 0.0, precise=False),
    row("MatrixDiagV3", fed(2, 3), [-2, -1], -1, 3, 0.0, **FULL),
    row("MatrixDiagV3", fed(3), -1, 6, -1, 0.0),
    # TensorFlow's inference takes an unknown side for -1.
    row("MatrixDiagV3", fed(3), 0, one(5), -1, 0.0, precise=False),
    row("MatrixDiagV3", fed(3), one(1), -1, -1, 0.0),
    row("MatrixDiagPart", fed(2, 3, 4)),
    row("MatrixDiagPartV2", fed(2, 3, 4), 2, 0.0),
    row("MatrixDiagPartV3", fed(3, 3), [-1, 1], 0.0),
    row("MatrixSetDiag", fed(2, 3, 4), fed(2, 3)),
    row("MatrixSetDiagV2", fed(2, 3, 4), fed(2, 2), 2),
    row("MatrixSetDiagV3", fed(2, 3, 4), fed(2, 2, 3), [0, 1], **FULL),
    row("MatrixBandPart", fed(2, 3, 4), 1, -1),
]
# These were removed, so only a file as old as they are can have them.
REMOVED = [
    ("BatchMatrixDiag", [np.ones((2, 3), "float32")]),
    ("BatchMatrixDiagPart", [np.ones((2, 3, 3), "float32")]),
    ("BatchMatrixSetDiag", [np.ones((2, 3, 3), "float32"), np.ones((2, 3), "float32")]),
    ("BatchMatrixBandPart", [np.ones((2, 3, 4), "float32"), 0, 1]),
]


@pytest.mark.parametrize(("op_type", "inputs", "attrs"), CASES)
def test_rule(op_type, inputs, attrs):
    check_rule(op_type, *inputs, **attrs)


@pytest.mark.parametrize(("op_type", "inputs"), REMOVED, ids=[case[0] for case in REMOVED])
def test_removed_op(op_type, inputs):
    with tg.Graph().as_default() as graph:
        (output,) = build_all(op_type, *inputs)
    graph_def = graph.as_graph_def()
    graph_def.versions.producer = 2
    with session_for(tg.loads(graph_def.SerializeToString(), "pb")) as session:
        assert output.shape.as_list() == list(session.run(output.name).shape)


def test_every_rule_has_a_case():
    ours = {op for op, rule in SHAPE_RULES.items() if ".ops.arrays." in rule.__module__}
    assert ours - {case.id for case in CASES} - {case[0] for case in REMOVED} == {"TileGrad"}


def test_tile_grad_undoes_the_shape_of_tile():
    # It has neither a kernel that runs nor a shape function to compare with.
    with tg.Graph().as_default():
        tiled = tg.tile(tg.placeholder("float32", ["n", 2]), [2, 3])
        assert str(build_all("TileGrad", tiled, [2, 3])[0].shape) == "(n, 2)"


@pytest.mark.parametrize(
    ("op_type", "inputs", "shape"),
    [
        ("Reshape", [[[1, 2]], -1], [2]),
        ("Fill", [3, [1.0]], [3]),
        ("Concat", [0, [1, 2, 3]], [3]),
        ("Concat", [[0], [[1], [2, 3]]], [3]),
    ],
)
def test_old_files_mix_scalars_and_vectors(op_type, inputs, shape):
    # Only a file can hold these, as the builder refuses them.
    flat = [inputs[0], *inputs[1]] if op_type == "Concat" else inputs
    with tg.Graph().as_default() as graph:
        op = graph.add(op_type, map(tg.constant, flat), {"N": len(flat) - 1})
    assert op.output().shape.as_list() == shape


@pytest.mark.parametrize(
    ("op_type", "inputs", "attrs"),
    [
        row("Fill", [2**20, 2**20], 1),
        row("Tile", [[1, 2]], [0, 2**30]),
        row("BroadcastTo", 1, [2**20, 2**20]),
        row("Pad", [[1]], [[0, 2**20]] * 2),
        row("DynamicStitch", [[2**30]], [[1]]),
        row("Sum", np.zeros((0, 2**40), "int32"), 0),
        row("All", np.zeros((0, 2**40), "bool"), 0),
    ],
)
def test_large_results_have_a_shape_but_no_value(op_type, inputs, attrs):
    with tg.Graph().as_default():
        (output,) = build_all(op_type, *inputs, **attrs)
    assert output.shape.is_fully_defined() and output.fact.value is None


@pytest.mark.parametrize(
    ("op_type", "inputs", "message"),
    [
        ("Reshape", [grid(2, 3), [4, 2]], "6 elements"),
        ("Reshape", [grid(2, 3), [4, -1]], "6 elements"),
        ("Reshape", [grid(2, 3), [-1, -1]], "one -1"),
        ("ExpandDims", [grid(2), 2], "axis 2 is out of range"),
        ("Transpose", [grid(2, 3), [0, 0]], "each number"),
        ("ReverseV2", [grid(2, 3), [1, -1]], "twice"),
        ("Pack", [[grid(2), grid(3)]], "must be equal"),
        ("ConcatV2", [[grid(2, 3), grid(3, 3)], 1], "only on axis 1"),
        ("ConcatV2", [[grid(2, 3), grid(3)], 0], "only on axis 0"),
        ("Slice", [grid(3), [2], [2]], "does not fit"),
        ("Slice", [grid(3), [0, 0], [1, 1]], "one entry for each"),
        ("StridedSlice", [grid(3), [0], [1], [0]], "step"),
        ("StridedSlice", [grid(3), [0, 0], [1, 1], [1, 1]], "too many"),
        ("Fill", [[-1], 0], "negative"),
        ("Fill", [[2], [0, 1]], "scalar"),
        ("Tile", [grid(2), [1, 1]], "multiples"),
        ("BroadcastTo", [grid(3), [2, 4]], "does not broadcast"),
        ("Pad", [grid(2), [[-1, 0]]], "negative"),
        ("GatherNd", [grid(2), [[0, 0]]], "too many"),
        ("ScatterNd", [[[0]], grid(1, 2), [4, 3]], r"need the shape \(1, 3\)"),
        ("DynamicStitch", [[[0, 1]], [grid(3)]], "must start with"),
        ("SpaceToBatchND", [grid(1, 5), [2], [[0, 0]]], "does not divide"),
        ("MatrixDiagV3", [grid(3), 0, 2, 3, 0], "side of 3"),
    ],
)
def test_mismatch_is_explained(op_type, inputs, message):
    with tg.Graph().as_default() as graph, pytest.raises(ShapeError, match=message):
        build_all(op_type, *inputs)
    assert len(graph) == 0
