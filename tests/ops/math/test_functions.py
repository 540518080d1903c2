import inspect

import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.harness import Fed, check_program, fed, session_for
from tests.reference import tf

# What the expressions below may name. Each becomes a placeholder.
INPUTS = {
    "x": fed(2, 3),
    "y": fed(3),
    "column": fed(2, 1),
    "cube": fed(2, 3, 4),
    "w": fed(3, 4),
    "stack": fed(5, 1, 4, 2),
    "rows": fed(4, 3),
    "empty": fed(0, 3),
    "signed": fed(2, 3, low=-3, high=3),
    "ties": Fed(np.float32([[1, 2, 2], [0, 0, 3], [0, 2, 2], [1, 2, 2]])),
    "extreme": Fed(np.float32([[1000, 1000], [-np.inf, -np.inf], [np.inf, np.nan]])),
    "square": Fed(fed(2, 3, 3).value + np.eye(3, dtype="f4") * 2),
    "z": fed(2, 3, dtype="complex64"),
    "zs": fed(2, 3, 3, dtype="complex64"),
    "i": Fed(np.int32([[7, -7, 0], [3, 4, -5]])),
    "axis": Fed(np.array(-1, "int32")),
    "axes": Fed(np.int32([2, -3])),
    "ids": Fed(np.int32([2, -1, 0, 2])),
    "p": fed(2, 3, dtype="bool"),
    "q": fed(3, dtype="bool"),
}


def calls(names, arguments, module="tf"):
    return [f"{module}.{name}({arguments})" for name in names.split()]


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


def program_of(source):
    code = compile(source, source, "eval")
    names = [name for name in INPUTS if name in code.co_names and f"tf.{name}(" not in source]

    def program(api, *inputs):
        return eval(code, {"tf": api, "ops": api.raw_ops, "np": np, **dict(zip(names, inputs))})

    return program, *(INPUTS[name] for name in names)


ELEMENTWISE = [
    *calls(
        """negative square sqrt rsqrt reciprocal exp expm1 log log1p sigmoid sin cos tan asin acos
        atan sinh cosh tanh asinh atanh erf erfc lgamma digamma""",
        "x",
    ),
    *calls("abs sign floor ceil round", "signed"),
    *calls(
        """add subtract multiply divide truediv floordiv mod floormod pow maximum minimum
        squared_difference atan2 div_no_nan""",
        "column, y",
    ),
    *lines("""
        tf.acosh(x + 1)
        tf.maximum(ties, 2)
        tf.minimum(2.0, ties)
        tf.div_no_nan(y, ties)
        ties ** (y + 2)
        signed ** 3
        ops.Inv(x=x)
        ops.MulNoNan(x=x, y=y), ops.Div(x=x, y=y), ops.Add(x=x, y=y)
        ops.CheckNumerics(tensor=x, message="x")
        tf.where(p, x, signed)
        ops.SelectV2(condition=q, t=column, e=y)
        tf.add_n([x, x, signed]), tf.add_n([x])
        tf.cast(x, tf.float64), tf.saturate_cast(x, tf.float64)
    """),
]

TWICE_DIFFERENTIABLE = [
    *calls("reduce_sum reduce_mean reduce_prod reduce_max reduce_logsumexp", "cube, [0, -1]"),
    *calls("cumsum cumprod", "x, -1"),
    *calls("matrix_inverse matrix_determinant", "square"),
    *lines("""
        x @ w
        stack @ x
        tf.einsum("ij,jk->ki", x, w)
        tf.unsorted_segment_sum(rows, ids, 3)
        tf.norm(x, axis=1)
    """),
]

DIFFERENTIABLE = [
    *calls("reduce_sum reduce_mean reduce_prod reduce_max reduce_min reduce_logsumexp", "x"),
    *calls("reduce_sum reduce_mean reduce_prod reduce_min", "cube, axes"),
    *calls("reduce_mean reduce_prod reduce_logsumexp", "cube, 1, True"),
    *calls("reduce_prod reduce_max reduce_min", "ties, 1"),
    *calls("reduce_sum reduce_prod", "empty, 0"),
    *calls("cumsum cumprod", "ties, axis, exclusive=True, reverse=True"),
    *calls("segment_sum segment_mean segment_prod segment_max segment_min", "ties, [0, 0, 2, 2]"),
    *calls(
        "unsorted_segment_prod unsorted_segment_max unsorted_segment_min unsorted_segment_mean",
        "ties, ids % 3, 3",
    ),
    *calls("sqrt rsqrt reciprocal exp log sin tanh sigmoid square abs sign real imag conj", "z"),
    *lines("""
        1 - x, 2 * x, 3 / x, 2 ** x, 5 % (x + 1), -x, abs(signed), np.float32([1, 2, 3]) + x
        tf.reduce_sum(cube, keepdims=True), tf.reduce_sum(cube, []), tf.reduce_sum(cube, (0, 1))
        tf.reduce_mean(empty, 1)
        tf.reduce_prod(ties, axis), tf.reduce_prod(ties)
        ops.CumulativeLogsumexp(x=signed, axis=1)
        tf.unsorted_segment_max(ties, ids, 3)[::2]
        tf.unsorted_segment_sum(cube, i % 3, 4)
        ops.SparseSegmentSum(data=rows, indices=[3, 3, 0], segment_ids=[0, 0, 2])
        ops.SparseSegmentMean(data=rows, indices=[3, 0], segment_ids=[1, 1], sparse_gradient=True)
        ops.SparseSegmentSqrtNWithNumSegments(data=x, indices=[1], segment_ids=[1], num_segments=3)
        tf.matmul(x, x, transpose_a=True), tf.matmul(x, rows, transpose_b=True)
        tf.matmul(w, x, True, True), tf.matmul(x, w, a_is_sparse=True)
        tf.matmul(cube, x, True, True), tf.matmul(cube, cube, adjoint_b=True)
        empty @ w, np.ones((4, 2), "f4") @ x
        tf.matmul(z, z, adjoint_a=True), tf.matmul(z, z, transpose_b=True)
        tf.matmul(zs, z, True, False, False, True)
        ops.BatchMatMul(x=cube, y=cube, adj_x=True)
        ops.Cross(a=x, b=signed)
        tf.einsum("kj, ji", x, w), tf.einsum("...j,j", x, y)
        tf.einsum("bii->b", square), tf.einsum("bii->ib", square), tf.einsum("ijk->j", cube)
        tf.einsum("ij,kl->ik", x, w), tf.einsum("i,j->ij", y, y)
        tf.einsum("...ij,...jk->...ik", stack, x)
        tf.einsum("a...j,...kj->k...", stack, tf.transpose(cube))
        tf.einsum("...j,jk->...k", stack, x), tf.einsum("...ij,kl->l...", stack, x)
        tf.einsum("ij,jk,bjk,j->ib", x, w, cube, y)
        tf.einsum("ij,bjk->bik", z, zs)
        tf.tensordot(x, w, 1), tf.tensordot(x, y, 0), tf.tensordot(cube, w, 2)
        tf.tensordot(cube, x, [[1, 0], [-1, 0]]), tf.tensordot(x, w, (1, 0))
        tf.tensordot(cube, w, tf.stack([[axis], [axis]]))
        tf.norm(signed), tf.norm(signed, 1, keepdims=True), tf.norm(signed, 3, -1)
        tf.norm(signed, np.inf, 0), tf.norm(z)
        tf.norm(cube, "fro", (0, 2)), tf.norm(cube, 1, (2, 0)), tf.norm(cube, np.inf, (-1, 1), True)
        tf.norm(cube, 2, (0, 2)), tf.norm(cube, 2, [-1, 1], True)
        tf.clip_by_value(signed, -1, 1), tf.clip_by_value(ties, y, 2.0)
        tf.clip_by_norm(signed, 1), tf.clip_by_norm(x, 100.0), tf.clip_by_norm(ties * 0, 1.0)
        tf.clip_by_norm(signed, y[0], [1]), tf.clip_by_norm(x, -1.0)
        tf.clip_by_global_norm([x, y], 0.5), tf.clip_by_global_norm([x], 9, use_norm=y[0])
        tf.global_norm([x, None, y])
        ops.ClipByValue(t=signed, clip_value_min=-x, clip_value_max=x)
        z * z / (z + 1) - z ** z, tf.squared_difference(z, 1j)
        tf.complex(column, y), ops.Angle(input=z), tf.cast(x, tf.complex64)
        tf.reduce_prod(z, 1), tf.reduce_mean(z)
        tf.matrix_inverse(square, adjoint=True)
        tf.matrix_solve(square, cube), tf.matrix_solve(square, cube, adjoint=True)
        tf.matrix_triangular_solve(square, w)
        tf.matrix_triangular_solve(square[0], cube, lower=False, adjoint=True)
        tf.cholesky(square)
        ops.LogMatrixDeterminant(input=square)[1]
        ops.SelfAdjointEigV2(input=square), ops.SelfAdjointEigV2(input=square, compute_v=False)[0]
        ops.Svd(input=x), ops.Svd(input=rows)
        ops.FFT(input=z), ops.IFFT2D(input=zs)
        ops.RFFT(input=cube, fft_length=[4]), ops.RFFT2D(input=cube, fft_length=[3, 4])
        ops.IRFFT(input=z, fft_length=[4]), ops.IRFFT2D(input=zs, fft_length=[3, 5])
        ops.Xlogy(x=ties, y=y), ops.Xdivy(x=ties, y=y), ops.Xlog1py(x=ties, y=y)
        ops.NextAfter(x1=x, x2=y)
        ops.Igamma(a=x, x=y), ops.Igammac(a=x, x=y) * 2, ops.Betainc(a=2.0, b=3.0, x=x)
        ops.Polygamma(a=2.0, x=x + 1), ops.Zeta(x=3.0, q=x + 1)
    """),
    *calls("Erfinv Ndtri Dawsn Expint FresnelCos FresnelSin Spence", "x=x", "ops"),
    *calls("BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselY0", "x=x", "ops"),
    *calls("BesselY1 BesselK0 BesselK0e BesselK1 BesselK1e", "x=x", "ops"),
]

DISCRETE = [
    *calls("equal not_equal less less_equal greater greater_equal", "ties, 2"),
    *calls("logical_and logical_or logical_xor", "p, q"),
    *calls("reduce_all reduce_any", "p, -1"),
    *calls("is_nan is_inf is_finite", "extreme"),
    *calls("argmax argmin", "ties"),
    *calls("divide floordiv mod maximum", "i, -2"),
    *calls("round abs sign real imag conj reduce_mean cumsum", "i"),
    *lines("""
        x < y, x <= y, 0.5 > x, 0.5 >= x
        p & q, p | q, p ^ q, ~p, True & p, tf.logical_not(p), tf.reduce_any(p)
        i & 3, 4 | i, i ^ i, ~i, i // 2, 9 % (i * i + 1), i ** 2
        tf.cast(i, tf.int8) / 2, tf.divide(1, 2), tf.truediv(np.int64(3), 2)
        tf.argmax(cube, axis, output_type=tf.int32), tf.argmin(cube, -2)
        tf.cast(signed, tf.int32), tf.cast(ties, tf.bool)
        tf.cast([1.5], "int64"), tf.cast(1, tf.int32)
        tf.round([0.5, 1.5, -2.5]), tf.abs(-2), tf.abs(3 + 4j), tf.reduce_sum([[1, 2]], 1)
        tf.add("a", "b"), tf.constant(["a"]) + "b", tf.add([x, x], 1), tf.reduce_sum([x, x])
        tf.reduce_logsumexp(extreme, 1), tf.reduce_max(empty, 0), tf.reduce_mean(empty)
        tf.unsorted_segment_mean(rows, ids, 4), tf.unsorted_segment_min(rows, ids, 4)
        tf.clip_by_global_norm([x, extreme], 1.0), tf.clip_by_value(i, 0, 3)
        tf.matmul(tf.cast(i, tf.int8), tf.cast(i, tf.int8), True, output_type=tf.int32)
        tf.tensordot(i, i, [0, 0]), tf.tensordot(empty, empty, [0, 0])
    """),
]


@pytest.mark.parametrize("source", ELEMENTWISE)
def test_elementwise(source):
    check_program(*program_of(source), order=2, knowledge=["named"])


@pytest.mark.parametrize("source", TWICE_DIFFERENTIABLE)
def test_second_derivatives(source):
    check_program(*program_of(source), order=2, tolerance=1e-3)


@pytest.mark.parametrize("source", DIFFERENTIABLE)
def test_values_and_gradients(source):
    check_program(*program_of(source))


@pytest.mark.parametrize("source", DISCRETE)
def test_values(source):
    check_program(*program_of(source), order=0)


@pytest.mark.parametrize(
    "source",
    [
        "x * column + y",
        "tf.reduce_mean(cube, [0, 2])",
        "stack @ x",
        'tf.einsum("...ij,...jk->...ik", stack, x)',
    ],
)
def test_gradients_where_shapes_are_static_or_partial(source):
    check_program(*program_of(source), knowledge=["full", "partial"])


def test_an_unknown_dimension_may_be_the_one_that_stretches():
    check_program(lambda api, a, b: a * b, fed(1, 3), fed(2, 1), knowledge=["partial", "named"])


def test_each_function_is_compared():
    sources = " ".join([*ELEMENTWISE, *TWICE_DIFFERENTIABLE, *DIFFERENTIABLE, *DISCRETE])
    assert [name for name in tg.ops.math.__all__ if f"tf.{name}(" not in sources] == []


def test_signatures_are_tensorflows():
    deprecated = {"reduction_indices", "keep_dims", "dimension"}
    for name in set(tg.ops.math.__all__) - {"einsum"}:
        ours, theirs = (inspect.signature(getattr(api, name)).parameters for api in (tg, tf))
        expected = {key: p.default for key, p in theirs.items() if key not in deprecated}
        assert [(key, p.default) for key, p in ours.items()] == list(expected.items()), name


def test_node_names_are_tensorflows():
    sources = [s for s in ELEMENTWISE if s.startswith("tf.") and "where" not in s] + lines("""
        x + 1, x - 1, x * 1, x / 1, x // 1, x % 1, x ** 2, x @ w, -x, abs(x), i / 2
        x < 1, x <= 1, x > 1, x >= 1, p & p, p | p, p ^ p, ~p, ~i, tf.logical_xor(p, p)
        tf.reduce_sum(x), tf.reduce_mean(x, 0), tf.reduce_sum([1]), tf.argmax(x), tf.cumsum(x)
        tf.matmul(x, w), tf.matmul(stack, x), tf.einsum("ij->i", x), tf.tensordot(cube, w, 2)
        tf.clip_by_value(x, 0, 1), tf.clip_by_norm(x, 1), tf.global_norm([x])
        tf.divide(i, 2, name="a"), tf.abs(z, name="a"), tf.reduce_max(x, name="a")
    """)

    def names(api, source):
        program, *inputs = program_of(f"[{source}]")
        with api.Graph().as_default():
            tensors = [api.placeholder(v.value.dtype, v.value.shape) for v in inputs]
            return [tensor.name for tensor in program(api, *tensors)]

    for source in sources:
        assert names(tg, source) == names(tf, source)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x + i", "tg.cast"),
        ("i / tf.constant(1, tf.int64)", "tg.cast"),
        ("i * 0.5", "int32"),
        ("x @ x", "inner dimensions"),
        ("y @ w", "rank 2"),
        ("tf.matmul(x, x, transpose_a=True, adjoint_a=True)", "not both"),
        ("tf.cast(x, tf.string)", "as_string"),
        ("tf.add_n([])", "one or more"),
        ("tf.add_n(x)", "one or more"),
        ("tf.logical_xor(x, x)", "bool"),
        ("tf.reduce_logsumexp(x, 2)", "out of range"),
        ("tf.einsum('i j -> k', x)", "no input .* has the label 'k'"),
        ("tf.einsum('i1', x)", "not an einsum equation"),
        ("tf.einsum('ij,jk', x)", "for 2 inputs"),
        ("tf.einsum('ij,jk', x, x)", "sizes of 'j'"),
        ("tf.einsum('...j->j', x)", "needs a `...`"),
        ("tf.tensordot(x, w, -1)", "count or a pair"),
        ("tf.tensordot(x, w, 3)", "out of range"),
        ("tf.tensordot(x, w, [[0, 1], [0]])", "as many axes"),
        ("tf.tensordot(square, square, [[1, 1], [1, 2]])", "twice"),
        ("tf.norm(x, 'fro')", "vector norm"),
        ("tf.norm(x, 3, (0, 1))", "matrix norm"),
        ("tf.norm(x, axis=(0, 0))", "two different"),
        ("tf.clip_by_value(y, x, x)", "would stretch"),
        ("tf.clip_by_global_norm(x, 1)", "list of tensors"),
    ],
)
def test_mistakes(source, message):
    program, *inputs = program_of(source)
    with tg.Graph().as_default() as graph:
        tensors = [tg.placeholder(value.dtype, value.shape) for (value,) in inputs]
        with pytest.raises(tg.Error, match=message):
            program(tg, *tensors)
    assert len(graph) == len(tensors) + source.count("constant")


def test_clipping_keeps_a_gradient_sparse():
    with tg.Graph().as_default() as graph:
        sparse = tg.IndexedSlices(*map(tg.constant, ([[3.0, 4.0]], [1], [2, 2])))
        (clipped, missing), length = tg.clip_by_global_norm([sparse, None], 1)
        results = [clipped, tg.clip_by_norm(sparse, 10), tg.clip_by_value(sparse, 0, 3.5)]
    assert missing is None
    assert all(result.indices is sparse.indices for result in results)
    with session_for(graph) as session:
        assert session.run(length.name) == 5
        values = session.run([result.name for result in results])
    np.testing.assert_allclose(np.concatenate(values), [[0.6, 0.8], [3, 4], [3, 3.5]], rtol=1e-6)


def test_einsum_multiplies_the_cheapest_pair_first():
    with tg.Graph().as_default() as graph:
        a, b, v = (tg.placeholder("float32", shape) for shape in ([90, 80], [80, 70], [70]))
        tg.einsum("ij,jk,k", a, b, v)
    assert [op.outputs[0].shape for op in graph if op.type == "Einsum"] == [[80], [90]]
