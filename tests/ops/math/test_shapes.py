import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, mutually_broadcastable_shapes

import tensorgraph as tg
from tensorgraph.builder import build, build_all
from tests.ops.harness import Fed, check_rule, fed, ints, one


def square(*batch):
    return Fed((np.zeros((*batch, 3, 3)) + np.eye(3) * 2 + 0.1).astype("float32"))


def case(op_types, *inputs, **attrs):
    return [pytest.param(name, inputs, attrs, id=name) for name in op_types.split()]


def waves(*shape):
    return fed(*shape, dtype="complex64")


def compressed():
    return build("DenseToCSRSparseMatrix", np.ones((2, 3), "float32"), [[0, 1]])


# Elementwise rules are shared, so one look at each op that uses them is enough.
ONCE = {"knowledge": ["named"]}
IDS = [0, 0, 2, 3]

CASES = [
    *case(
        """Neg Abs Sign Square Sqrt Floor Ceil Round Rint Acos Acosh Asin Asinh Atan Atanh Cos Cosh
        Sin Sinh Tan Tanh Sigmoid Exp Expm1 Log Log1p Inv Reciprocal Rsqrt IsFinite IsInf IsNan Erf
        Erfc Erfinv Ndtri Lgamma Digamma Dawsn Expint FresnelCos FresnelSin Spence BesselI0
        BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e
        BesselY0 BesselY1""",
        fed(2, 3),
        **ONCE,
    ),
    *case(
        "InvGrad ReciprocalGrad RsqrtGrad SigmoidGrad SqrtGrad TanhGrad ApproximateEqual",
        fed(2, 3),
        fed(2, 3),
        **ONCE,
    ),
    *case(
        """Add AddV2 Sub Mul MulNoNan Div RealDiv DivNoNan FloorDiv Mod FloorMod TruncateMod Pow
        Maximum Minimum SquaredDifference Atan2 Xdivy Xlogy Xlog1py NextAfter Less LessEqual Greater
        GreaterEqual Equal NotEqual Complex Igamma Igammac IgammaGradA Polygamma Zeta""",
        fed(2, 1, 3),
        fed(4, 1),
        knowledge=["full"],
    ),
    *case("BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift TruncateDiv", ints(1, 2), [[1]]),
    *case("Invert PopulationCount", ints(1, 2)),
    *case("LogicalAnd LogicalOr", fed(2, 1, dtype="bool"), fed(3, dtype="bool")),
    *case("LogicalNot", fed(2, dtype="bool")),
    *case("Real Imag Angle Conj ComplexAbs", waves(2, 3)),
    *case("Cast _HostCast", fed(2, 3), DstT="int8"),
    *case("CheckNumerics CheckNumericsV2", fed(2, 3), message="x"),
    *case("ClipByValue", fed(2, 3), 0.2, 0.5),
    *case("Equal NotEqual", fed(2, 3), 1.0, incompatible_shape_error=False),
    *case("Equal", fed(2, 3), fed(4), incompatible_shape_error=False, precise=False),
    *case("Equal", fed(2, 3), fed(2, 1), incompatible_shape_error=False, precise=False),
    *case("Betainc", fed(), fed(2, 3), fed(2, 3)),
    *case("Betainc", fed(), fed(), fed()),
    *case("AddN", [fed(2, 3), fed(2, 3), fed(2, 3)]),
    *case("AccumulateNV2", [fed(2, 3), fed(2, 3)], shape=[2, 3]),
    *(
        row
        for shape in [(), (2,), (2, 3)]
        for row in case("Select", fed(*shape, dtype="bool"), fed(2, 3), fed(2, 3))
    ),
    *case("SelectV2", fed(4, 1, 1, dtype="bool"), fed(2, 1), fed(3)),
    *case("Sum Prod Mean Max Min EuclideanNorm", fed(2, 3, 4), [0, -1]),
    *case("All Any", fed(2, 3, dtype="bool"), 1, keep_dims=True),
    *case("Sum", fed(2, 1, 4), ints(0, 2), keep_dims=True),
    *case("Sum", fed(2, 3, 4), ints(0, 2)),
    *case("Sum", fed(2, 3), ints()),
    *case("ArgMax ArgMin", fed(2, 3, 4), -2),
    *case("ArgMax", fed(2, 3, 4), one(1)),
    *case("ArgMax", fed(2), one(0)),
    *case("Cumsum Cumprod CumulativeLogsumexp", fed(2, 3), -1),
    *case("Range", one(1), one(8), one(3)),
    *case("Range", 1, one(8), 3),
    *case("Range", 9, -2, -3),
    *case("Range", 4, 4, 1),
    *case("Range", 0, 5000, 3),
    *case("Range", 0.0, 1.0, 0.3, Tidx="float32"),
    *case("Range", fed(), 4.0, 0.5),
    *case("LinSpace", 0.0, 1.0, 5),
    *case("LinSpace", 0.0, 1.0, one(5)),
    *case("SobolSample", 2, 5, 0),
    *case("HistogramFixedWidth", fed(2, 3), [0.0, 1.0], 4),
    *case("Bucketize", fed(2, 3), boundaries=[0.5]),
    *case("Bincount DenseBincount", ints(0, 2), 4, fed(2)),
    *case("DenseBincount", ints([0, 2], [1, 1], [3, 0]), 4, fed(3, 2)),
    *case("RaggedBincount", Fed(np.int64([0, 1, 2])), ints(0, 2), 4, fed(2)),
    *case("SparseBincount", [[0, 0], [2, 1]], ints(0, 2), [3, 2], 4, fed(2)),
    *case("SparseBincount", [[0], [2]], ints(0, 2), [3], 4, fed(2)),
    *case("SegmentSum SegmentProd SegmentMean SegmentMax SegmentMin", fed(4, 3), IDS),
    *case("SegmentSum", fed(4, 3), ints(*IDS)),
    *case("SegmentSum", fed(0, 3), np.int32([])),
    *case("SegmentSumV2 SegmentProdV2 SegmentMaxV2 SegmentMinV2", fed(4, 3), IDS, 5, run=False),
    *case(
        "UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMax UnsortedSegmentMin",
        fed(2, 2, 3),
        ints([0, 4], [-1, 0]),
        5,
    ),
    *case("UnsortedSegmentJoin", fed(4, 3, dtype="string"), ints(*IDS), 5),
    *case("UnsortedSegmentSum", fed(2, 3), 1, one(5)),
    *case("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN", fed(5, 3), ints(*IDS), IDS),
    *(
        row
        for kind in ("Sum", "Mean", "SqrtN")
        for suffix in ("WithNumSegments", "Grad", "GradV2")
        for row in case(f"SparseSegment{kind}{suffix}", fed(4, 3), ints(*IDS), ints(*IDS), 6)
    ),
    *case("MatMul SparseMatMul", fed(2, 3), fed(3, 4)),
    *case("MatMul", fed(3, 2), fed(4, 3), transpose_a=True, transpose_b=True),
    *case("_FusedMatMul", fed(2, 3), fed(3, 4), [fed(4)], fused_ops=["BiasAdd"], run=False),
    *case("BatchMatMul", fed(5, 2, 3), fed(5, 4, 3), adj_y=True),
    *case("BatchMatMulV2", fed(5, 1, 3, 2), fed(6, 3, 4), adj_x=True),
    *case("BatchMatMulV3", fed(2, 3), fed(6, 3, 4), Tout="float32"),
    *case("SparseTensorDenseMatMul", [[0, 1]], fed(1), [3, 2], fed(3, 4), adjoint_a=True),
    *case("SparseMatrixMatMul", compressed, fed(3, 4), transpose_output=True, precise=False),
    *case("Cross", fed(2, 3), fed(2, 3)),
    *case("Einsum", [fed(2, 3), fed(3, 4)], equation="ij,jk->ki"),
    *case("Einsum", [fed(2, 5, 1, 3), fed(6, 3)], equation="a...j,...j->...a"),
    *case("Einsum", [fed(3, 3, 2)], equation="iij->jj"),
    *case("XlaEinsum", fed(2, 3), fed(3, 4), equation="ij,jk->ki", run=False),
    *case(
        """Cholesky MatrixInverse MatrixSquareRoot MatrixDeterminant LogMatrixDeterminant Lu
        SelfAdjointEigV2""",
        square(2),
    ),
    *case("MatrixLogarithm", Fed(square(2).value.astype("complex64"))),
    *case("Eig", square(2), Tout="complex64"),
    *case("SelfAdjointEigV2", square(2), compute_v=False, precise=False),
    *case("CholeskyGrad", square(2), square(2)),
    *case("MatrixSolve", square(2), fed(2, 3, 4)),
    *case("MatrixSolveLs", fed(2, 5, 3), fed(2, 5, 4), 0.1),
    *case("MatrixTriangularSolve", square(2, 1), fed(5, 3, 4)),
    *case("BandedTriangularSolve", fed(2, 2, 3), fed(2, 3, 4)),
    *case("TridiagonalSolve", fed(2, 3, 5), fed(2, 5, 4)),
    *case("TridiagonalMatMul", *[fed(2, 1, 5)] * 3, fed(2, 5, 4)),
    *case("Qr Svd", fed(2, 5, 3)),
    *case("Qr Svd", fed(3, 5), full_matrices=True),
    *case("Svd", fed(2, 5, 3), compute_uv=False, precise=False),
    *case("FFT IFFT FFT2D IFFT2D FFT3D IFFT3D", waves(2, 3, 4, 5)),
    *case("RFFT", fed(2, 8), [7]),
    *case("RFFT", fed(2, 0), [0]),
    *case("RFFT", fed(2, 8), ints(6)),
    *case("RFFT2D", fed(2, 4, 8), [3, 8]),
    *case("RFFT3D", fed(2, 4, 8), [2, 3, 6]),
    *case("IRFFT", waves(2, 5), [8]),
    *case("IRFFT2D", waves(2, 4, 5), [3, 7]),
    *case("IRFFT3D", waves(2, 4, 5), [2, 3, 8]),
    *case("FFTND IFFTND", waves(2, 4, 5), [4, 5], [-2, -1], run=False),
    *case("AudioSpectrogram", fed(50, 2), window_size=10, stride=4),
    *case("AudioSpectrogram", fed(5, 2), window_size=16, stride=4),
    *case("Mfcc", fed(2, 3, 65), 16000, dct_coefficient_count=5),
    *case("EncodeWav", fed(6, 2), 16000),
    *case("DecodeWav", lambda: build("EncodeWav", np.zeros((6, 2), "f4"), 8000), desired_samples=4),
]


@pytest.mark.parametrize(("op_type", "inputs", "attrs"), CASES)
def test_rule(op_type, inputs, attrs):
    check_rule(op_type, *inputs, **attrs)


def shapes_of(op_type, *shapes, dtype="float32", **attrs):
    with tg.Graph().as_default():
        inputs = [s if isinstance(s, np.ndarray) else tg.placeholder(dtype, s) for s in shapes]
        return [str(tensor.shape) for tensor in build_all(op_type, *inputs, **attrs)]


@pytest.mark.parametrize(
    ("successor", "shapes"),
    [
        *[(name, [["n", 3, 3]]) for name in ("Cholesky", "MatrixInverse", "MatrixDeterminant")],
        *[(name, [["n", 3, 3]]) for name in ("SelfAdjointEig", "SelfAdjointEigV2", "Svd")],
        *[(name, [["n", 3, 3]] * 2) for name in ("CholeskyGrad", "MatrixSolve")],
        ("MatrixTriangularSolve", [["n", 3, 3], ["n", 3, 1]]),
        ("MatrixSolveLs", [["n", 3, 2], ["n", 3, 1], np.array(0.1)]),
    ],
)
def test_removed_ops_are_like_their_successors(successor, shapes):
    assert shapes_of(f"Batch{successor}", *shapes) == shapes_of(successor, *shapes) != ["<unknown>"]


@pytest.mark.parametrize("op_type", ["MatMul", "BatchMatMul", "BatchMatMulV2"])
def test_rewritten_products(op_type):
    assert shapes_of(f"_Mkl{op_type}", ["n", 3], [3, 4]) == ["(n, 4)"]


def test_ops_without_a_kernel_here():
    lengths, axes = np.int32([4, 8]), np.int32([-2, -1])
    assert shapes_of("RFFTND", ["n", 4, 8], lengths, axes) == ["(n, 4, 5)"]
    assert shapes_of("IRFFTND", ["n", 4, 5], lengths, axes, dtype="complex64") == ["(n, 4, 8)"]
    assert shapes_of("SelfAdjointEig", ["n", "n"]) == ["(n + 1, n)"]
    assert shapes_of("BatchFFT2D", ["n", 4, 8], dtype="complex64") == ["(n, 4, 8)"]


@pytest.mark.parametrize(
    ("op_type", "shapes", "message"),
    [
        ("AddV2", [[2, 3], [4]], r"\(2, 3\) and \(4,\) do not broadcast"),
        ("MatMul", [["n", 3], [4, 5]], "inner dimensions .* 3 and 4"),
        ("MatMul", [[2, 2, 3], [3, 5]], "expected rank 2"),
        ("BatchMatMul", [[1, 2, 3], [4, 3, 5]], "must be equal"),
        ("Sum", [[2, 3], np.int32([2])], "axis 2 is out of range"),
        ("Cumsum", [[2, 3], np.array(-3)], "axis -3 is out of range"),
        ("ArgMax", [[], np.array(0)], "no axis"),
        ("Range", [np.array(3), np.array(1), np.array(1)], "never cover"),
        ("Range", [np.array(0.0), np.array(1.0), np.array(0.0)], "never cover"),
        ("Select", [np.array([True]), [2, 3], [2, 3]], "conditions and of rows"),
        ("SegmentSum", [[2, 3], np.int32([0])], "rows and of segment ids"),
        ("UnsortedSegmentSum", [[2, 3], np.int32([0]), np.array(1)], "must start with"),
        ("UnsortedSegmentSum", [[1], np.int32([0]), np.array(-1)], "must not be negative"),
        ("MatrixInverse", [[2, 3]], "must be equal"),
        ("RFFT", [[8], np.int32([4, 4])], "axes and of lengths"),
    ],
)
def test_nodes_that_cannot_run(op_type, shapes, message):
    with pytest.raises(tg.errors.ShapeError, match=message):
        shapes_of(op_type, *shapes)


@given(mutually_broadcastable_shapes(num_shapes=3, min_side=0, max_side=3, max_dims=3))
def test_broadcasting(drawn):
    condition, x, y = drawn.input_shapes
    check_rule("SelectV2", fed(*condition, dtype="bool"), fed(*x), fed(*y))


@given(array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=3), st.data())
def test_reduction(shape, data):
    choices = [st.sampled_from([None, axis, axis - len(shape)]) for axis in range(len(shape))]
    axes = np.int32([axis for axis in data.draw(st.tuples(*choices)) if axis is not None])
    is_fed, keeps = data.draw(st.tuples(st.booleans(), st.booleans()))
    check_rule("Sum", fed(*shape), Fed(axes) if is_fed else axes, keep_dims=keeps)


@given(mutually_broadcastable_shapes(signature="(m,k),(k,n)->(m,n)", max_side=3, max_dims=2))
def test_products(drawn):
    a, b = (fed(*shape) for shape in drawn.input_shapes)
    check_rule("BatchMatMulV2", a, b, knowledge=["named", "partial"])
    check_rule("Einsum", [a, b], equation="...mk,...kn->n...m", knowledge=["named", "partial"])


@given(st.sampled_from(["float32", "float64"]), st.integers(-30, 30), st.integers(1, 9))
def test_float_ranges_round_as_the_kernel_does(dtype, start, step):
    bounds = np.array([start, start + 3 * step, step]) / 10
    (result,) = check_rule("Range", *bounds.astype(dtype), knowledge=["full"])
    assert result.shape.is_fully_defined()
