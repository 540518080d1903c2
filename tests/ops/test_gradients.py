"""Gradients for which TensorFlow is no reference, against finite differences."""

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.builder import build, build_all
from tests.ops.harness import fed, session_for

INDICES = [[0, 1], [1, 0], [1, 1]]


def sparse_product(x, **flips):
    return build("SparseTensorDenseMatMul", INDICES, x[0], [2, 2], x[:, 1:], **flips)


def sparse(op_type, x, *others, **attrs):
    """The values that an op gives for a sparse matrix of the first row of `x`."""
    outputs = build_all(op_type, [[0, 1], [2, 0], [2, 2]], x[0], [3, 3], *others, **attrs)
    return next(output for output in outputs if output.dtype is x.dtype)


def padded(x, shape):
    splits = [np.int64([0, 0, 2])]
    return build("RaggedTensorToTensor", shape, x, x[0], splits, row_partition_types=["ROW_SPLITS"])


def flat(tensors):
    return tg.concat([tg.reshape(tensor, [-1]) for tensor in tensors], 0)


def weights(x, *shape):
    """A tensor of any shape, in which each entry depends on `x`."""
    return tg.tensordot(x, np.cos(np.arange(6 * np.prod(shape))).reshape(2, 3, *shape), 2)


def lstm_cell(x, **attrs):
    parts = [weights(x + n, *s) for n, s in enumerate([(2, 2), (2, 2), (5, 8), *[(2,)] * 3, (8,)])]
    return flat(build_all("LSTMBlockCell", *[tg.cast(t, "float32") for t in (x, *parts)], **attrs))


def gru_cell(x):
    parts = [weights(x + n, *s) for n, s in enumerate([(2, 2), (5, 4), (5, 2), (4,), (2,)])]
    return build_all("GRUBlockCell", *[tg.cast(t, "float32") for t in (x, *parts)])[3]


def contrast(x):
    images = tg.cast(tg.reshape(x, [1, 3, 1, 2]), "float32")
    return build("AdjustContrastv2", images, 3 * images[0, 0, 0, 0])


def resize_gradient(x, **options):
    images = tg.reshape(x, [1, 2, 3, 1])
    return tg.gradients(tg.sin(tg.image.resize_bilinear(images, [3, 5], **options)), images)[0]


# Their kernels compute in float32.
COARSE = {
    "LSTMBlockCell": lambda x: lstm_cell(x, use_peephole=True, cell_clip=-1),
    "clipped LSTMBlockCell": lambda x: lstm_cell(x, cell_clip=0.3),
    "GRUBlockCell": gru_cell,
    "AdjustContrastv2": contrast,
    "resize_bilinear twice": resize_gradient,
    "centered resize_bilinear twice": lambda x: resize_gradient(x, half_pixel_centers=True),
    "aligned resize_bilinear twice": lambda x: resize_gradient(x, align_corners=True),
}
REAL = {
    "pad's value": lambda x: tg.pad(x, [[1, 0], [2, 1]], constant_values=x[0, 1] * x[1, 2]),
    "unique": lambda x: tg.unique(flat([x, x[0]])).y,
    "unique_with_counts": lambda x: tg.unique_with_counts(flat([x[1], x])).y,
    "setdiff1d": lambda x: tg.setdiff1d(flat([x]), x[0]).out,
    "Eig of a real matrix": lambda x: build("Eig", x[:, 1:], compute_v=False, Tout="complex128"),
    "square full Svd": lambda x: flat(build_all("Svd", weights(x, 2, 2), full_matrices=True)),
    "SparseAdd": lambda x: sparse(
        "SparseAdd", x, [[0, 1], [1, 1]], x[1, 1:], [3, 3], np.float64(0)
    ),
    "SparseReorder": lambda x: (
        build_all("SparseReorder", [[2], [0], [1]], x[0], [3])[1] * [1, 2, 3]
    ),
    "SparseSlice": lambda x: sparse("SparseSlice", x, [1, 0], [2, 2]),
    "SparseSoftmax": lambda x: sparse("SparseSoftmax", x) * [1, 2, 3],
    "SparseReduceSum": lambda x: sparse("SparseReduceSum", x, -1),
    "SparseFillEmptyRows": lambda x: sparse("SparseFillEmptyRows", x, x[1, 1]),
    "SparseTensorDenseAdd": lambda x: sparse("SparseTensorDenseAdd", x, weights(x, 3, 3)),
    "SparseDenseCwiseAdd": lambda x: sparse("SparseDenseCwiseAdd", x, x[1, 1]),
    "SparseDenseCwiseMul": lambda x: sparse("SparseDenseCwiseMul", x, x[1]),
    "SparseDenseCwiseDiv": lambda x: sparse("SparseDenseCwiseDiv", x, x[1, :, None]),
    "SparseToDense of unknown ranks": lambda x: build(
        "SparseToDense",
        tg.placeholder_with_default(INDICES, None),
        [2, 2],
        tg.placeholder_with_default(x[0, 0], None),
        x[1, 1],
    ),
    "RaggedFillEmptyRows": lambda x: build_all("RaggedFillEmptyRows", [0, 0, 2], x[0], 4, x[1, 1])[
        1
    ],
    "RaggedGather": lambda x: build_all(
        "RaggedGather", [[0, 1, 2]], x, [1, 1, 0], OUTPUT_RAGGED_RANK=1
    )[1],
    "RaggedTensorToSparse": lambda x: build_all("RaggedTensorToSparse", [[0, 0, 2]], x)[1],
    "RaggedTensorToTensor": lambda x: flat([padded(x, -1), padded(x, [3, 1, 3])]),
    "Mod": lambda x: build("Mod", x * -5.3, x[0]),
    "EuclideanNorm": lambda x: build("EuclideanNorm", x, 1),
    "AccumulateNV2": lambda x: build("AccumulateNV2", [x, x * x], shape=[2, 3]),
    "dropped rows": lambda x: tg.unsorted_segment_prod(x, [[0, -1, 0], [1, 0, -2]], 3),
    "dropped extremes": lambda x: tg.unsorted_segment_max(x, [[0, -1, 0], [1, 0, -2]], 2),
    "product of a zero": lambda x: tg.reduce_prod(x - x[0, 0] + tg.zeros_like(x)[::-1], [0, 1]),
    "cropped RFFT": lambda x: build("RFFT", x, [2], Tcomplex="complex128"),
    "repeated output label": lambda x: tg.einsum("ij->ii", x),
}
COMPLEX = {
    "Eig": lambda z: build("Eig", z[:, 1:], Tout="complex128"),
    "Eig's vectors": lambda z: abs(build_all("Eig", z[:, 1:], Tout="complex128")[1]),
    "wide Qr": lambda z: flat(build_all("Qr", z)),
    "tall Qr": lambda z: flat(build_all("Qr", tg.transpose(z))),
    "tanh": tg.tanh,
    "sigmoid": tg.sigmoid,
    "sqrt": tg.sqrt,
    "rsqrt": tg.rsqrt,
    "reciprocal": tg.reciprocal,
    "determinant": lambda z: tg.matrix_determinant(z[:, 1:]),
    "log determinant": lambda z: flat(build_all("LogMatrixDeterminant", z[:, 1:])),
    "inverse": lambda z: tg.matrix_inverse(z[:, 1:]),
    "cholesky": lambda z: tg.cholesky(tg.matmul(z, z, adjoint_b=True)),
    "cumprod": lambda z: tg.cumprod(z, 1),
    "cropped IRFFT": lambda z: build("IRFFT", z, [3], Treal="float64"),
    "sparse product": sparse_product,
    "adjoint sparse product": lambda z: sparse_product(z, adjoint_a=True, adjoint_b=True),
}


def loss_of(y):
    return tg.reduce_sum(tg.sin(tg.cast(tg.real(y) + 2 * tg.imag(y), "float64")))


def check_slope(function, dtype, step=1e-6, tolerance=1e-4):
    point = fed(2, 3, dtype=dtype).value
    direction = np.cos(point * 7) * step
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(dtype, [None, 3], name="x")
        loss = loss_of(function(x))
        gradient = tg.convert_to_tensor(*tg.gradients(loss, x))
    with session_for(graph) as session:
        above, below = (
            session.run(loss.name, {x.name: point + d}) for d in (direction, -direction)
        )
        slope = np.vdot(session.run(gradient.name, {x.name: point}), direction).real
    assert slope == pytest.approx((above - below) / 2, rel=tolerance)


@pytest.mark.parametrize("name", REAL)
def test_real(name):
    check_slope(REAL[name], "float64")


@pytest.mark.parametrize("name", COARSE)
def test_in_single_precision(name):
    check_slope(COARSE[name], "float64", step=1e-3, tolerance=5e-3)


@pytest.mark.parametrize("name", COMPLEX)
def test_complex(name):
    check_slope(COMPLEX[name], "complex128")


@pytest.mark.parametrize("name", ["tanh", "sigmoid", "sqrt", "rsqrt", "reciprocal"])
def test_complex_second_derivatives(name):
    check_slope(lambda z: tg.gradients(loss_of(COMPLEX[name](z)), z)[0], "complex128")


def test_a_sparse_gradient_stays_sparse_through_casts_and_sums():
    with tg.Graph().as_default():
        table = tg.placeholder("float16", [9, 3])
        rows = tg.gather(tg.cast(tg.add_n([table, table]), "float32"), [1])
        (gradient,) = tg.gradients(rows, table)
    assert isinstance(gradient, tg.IndexedSlices)
    assert gradient.dtype is tg.float16
    assert tg.cast(gradient, "float32").indices is gradient.indices


@pytest.mark.parametrize("shape", [[2**17], [None]])
def test_a_mean_of_more_halves_than_one_can_count(shape):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder_with_default(tg.ones([2**17], "float16"), shape)
        (gradient,) = tg.gradients(tg.reduce_mean(x) * 1024, x)
    with session_for(graph) as session:
        assert session.run(gradient.name)[0] == 2**-7


def test_known_shapes_need_no_shape_ops():
    with tg.Graph().as_default() as graph:
        x, w, b = (tg.placeholder("float32", shape) for shape in ([8, 3], [3, 4], [4]))
        tg.gradients(tg.reduce_mean(tg.reduce_max(tg.tanh(x @ w + b), 1) * 2), [w, b])
    assert not {op.type for op in graph} & {"Shape", "Size", "Reshape", "BroadcastGradientArgs"}


@pytest.mark.parametrize("op_type", ["Svd", "Qr"])
def test_the_vectors_that_only_fill_up_a_basis_are_refused(op_type):
    with tg.Graph().as_default():
        x = tg.placeholder("float32", [4, 3])
        with pytest.raises(tg.Error, match="full_matrices"):
            tg.gradients(build_all(op_type, x, full_matrices=True), x)


def test_a_prevented_gradient_gives_its_reason():
    with tg.Graph().as_default():
        x = tg.placeholder("float32")
        with pytest.raises(tg.Error, match="'PreventGradient': it would be wrong"):
            tg.gradients(build("PreventGradient", x, message="it would be wrong"), x)


@pytest.mark.parametrize(
    ("op_type", "indices", "attrs", "expected"),
    [
        ("ResourceGather", [[2, 2], [0, 1]], {"batch_dims": 1}, [[0, 0, 2], [1, 1, 0]]),
        ("ResourceGatherNd", [1, 2], {}, [[0, 0, 0], [0, 0, 1]]),
    ],
)
def test_gathering_from_a_variable(op_type, indices, attrs, expected):
    with tg.Graph().as_default() as graph:
        table = tg.Variable(np.ones((2, 3), "float32"))
        (gradient,) = tg.gradients(build(op_type, table, indices, dtype="float32", **attrs), table)
    with session_for(graph) as session:
        assert session.run(gradient.name).tolist() == expected


def test_the_fill_value_of_a_warp_is_no_part_of_its_gradient():
    with tg.Graph().as_default() as graph:
        image, shift = tg.ones([1, 1, 3, 1]), [[1.0, 0, 1, 0, 1, 0, 0, 0]]
        moved = build(
            "ImageProjectiveTransformV3", image, shift, [1, 3], 7, interpolation="NEAREST"
        )
        (gradient,) = tg.gradients(moved, image)
    with session_for(graph) as session:
        assert session.run(gradient.name).ravel().tolist() == [0, 1, 1]
