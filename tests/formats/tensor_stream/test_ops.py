import numpy as np
import pytest

from tensorgraph.formats.tensor_stream.context import RULES
from tests.formats.tensor_stream.files import File
from tests.reference import tf

X = np.array([[1.0, -2.0, 3.5], [0.5, 4.0, -1.25]])
P = np.array([[0.1, 0.2, 0.7], [0.5, 0.3, 0.2]])
ROW = np.array([1.0, 4.0, 2.0])
SOFTMAX = np.exp(X) / np.exp(X).sum(1, keepdims=True)
SIGMOID = 1 / (1 + np.exp(-X))
LOSS = -(P * np.log(SOFTMAX)).sum(1)
IMAGE = np.arange(1.0, 10).reshape(1, 3, 3, 1)
WINDOW = np.ones((2, 2, 1, 1))
SAME = {"strides": [1, 1, 1, 1], "padding": "SAME"}
STRIDED = {"strides": [1, 2, 2, 1], "padding": "SAME"}
TEN = list(range(10))


def image(rows):
    return np.array(rows, float)[None, :, :, None]


def case(op, inputs, expected, **attrs):
    return pytest.param(op, inputs, attrs, expected, id=op)


UNARY = {
    "abs": np.abs, "acos": np.arccos, "asin": np.arcsin, "atan": np.arctan, "ceil": np.ceil,
    "cos": np.cos, "exp": np.exp, "floor": np.floor, "identity": np.positive, "log": np.log,
    "log1p": np.log1p, "neg": np.negative, "negate": np.negative, "ones_like": np.ones_like,
    "reciprocal": np.reciprocal, "sign": np.sign, "sin": np.sin, "sqrt": np.sqrt,
    "square": np.square, "stop_gradient": np.positive, "tan": np.tan, "tanh": np.tanh,
    "zeros_like": np.zeros_like, "check_numerics": np.positive, "rank": np.ndim, "size": np.size,
}  # fmt: skip
BINARY = {
    "add": np.add, "add_n": np.add, "bias_add": np.add, "div": np.divide, "equal": np.equal,
    "floor_mod": np.mod, "greater": np.greater, "greater_equal": np.greater_equal, "less": np.less,
    "less_equal": np.less_equal, "max": np.maximum, "maximum": np.maximum, "min": np.minimum,
    "minimum": np.minimum, "mod": np.mod, "mul": np.multiply, "not_equal": np.not_equal,
    "pow": np.power, "real_div": np.divide, "sub": np.subtract,
}  # fmt: skip
# A tuple holds the several results of one op.
CASES = [
    *(case(op, [P], function(P)) for op, function in UNARY.items()),
    *(case(op, [X, ROW], function(X, ROW)) for op, function in BINARY.items()),
    case("add_n", [X, X, P], X + X + P),
    case("max", [X, 0], np.maximum(X, 0)),
    case("sqrt", [[4, 9]], [2.0, 3.0]),
    case("div", [[-7, 7], 2], [-4, 3]),
    case("floor_div", [[-7, 7], 2], [-4, 3]),
    case("floor_div", [[-7.0, 7.0], 2.0], [-3.0, 3.0]),
    case("floor", [[1, 2]], [1, 2]),
    case("round", [[0.5, 1.5, -2.5, 0.49999997, -1.7]], [1.0, 2.0, -3.0, 0.0, -2.0]),
    case("rsqrt", [P], P**-0.5),
    case("rsqrt_grad", [P, X], 0.5 * X * P**3),
    case("relu6", [X * 2], np.clip(X * 2, 0, 6)),
    case("sigmoid", [X], SIGMOID),
    case("sigmoid_grad", [X, P], P * SIGMOID * (1 - SIGMOID)),
    case("tanh_grad", [X], 1 - np.tanh(X) ** 2),
    case("softmax", [X], SOFTMAX),
    case("log_softmax", [X], np.log(SOFTMAX), axis=-1),
    case("softmax_grad", [X, P], [(np.diag(s) - np.outer(s, s)) @ g for s, g in zip(SOFTMAX, P)]),
    case("softmax_cross_entropy_with_logits_v2", [X, P], (LOSS, SOFTMAX - P)),
    case("softmax_cross_entropy_with_logits", [X[0], P[0]], (LOSS[0], (SOFTMAX - P)[0])),
    case(
        "sparse_softmax_cross_entropy_with_logits",
        [X, [2, 0]],
        (-np.log(SOFTMAX[[0, 1], [2, 0]]), SOFTMAX - np.eye(3)[[2, 0]]),
    ),
    case("squared_difference", [X, ROW], (X - ROW) ** 2),
    case("logical_and", [[True, False], True], [True, False]),
    case("cast", [X], X.astype(int), data_type=":int32"),
    case("mat_mul", [X, P], X.T @ P, transpose_a=True, transpose_b=False),
    case("bias_add_grad", [X], X.sum(0)),
    case("sum", [X, 1], X.sum(1, keepdims=True), keepdims=True),
    case("sum", [X, []], X),
    case("mean", [X, [0, 1]], X.mean()),
    case("prod", [X, None], X.prod()),
    case("cumprod", [ROW], [8.0, 2.0, 1.0], axis=0, exclusive=True, reverse=True),
    *(case(op, [X, 1], [2, 1], output_type=":int32") for op in ("argmax", "arg_max")),
    *(case(op, [X, None], [1, 0, 1]) for op in ("argmin", "arg_min")),
    case("top_k", [ROW, 2], ([4.0, 2.0], [1, 2]), sorted=True),
    case("top_k", [ROW, 2], ([2.0, 4.0], [2, 1]), sorted=False),
    case("conv2d", [IMAGE, WINDOW], image([[12, 16, 9], [24, 28, 15], [15, 17, 9]]), **SAME),
    case("conv2d", [IMAGE, WINDOW], image([[28]]), **STRIDED),
    case(
        "conv2d_backprop_input",
        [[1, 3, 3, 1], WINDOW, np.ones((1, 3, 3, 1))],
        image([[1, 2, 2], [2, 4, 4], [2, 4, 4]]),
        **SAME,
    ),
    case(
        "conv2d_backprop_input",
        [[1, 3, 3, 1], WINDOW, image([[2]])],
        image([[0, 0, 0], [0, 2, 2], [0, 2, 2]]),
        **STRIDED,
    ),
    case(
        "conv2d_backprop_filter",
        [IMAGE, [2, 2, 1, 1], image([[1]])],
        IMAGE[0, 1:, 1:, :, None],
        **STRIDED,
    ),
    case("shape", [X], [2, 3], out_type=":int64"),
    case("shape_n", [X, [1]], ([2, 3], [1])),
    case("index", [X, -1], X[-1]),
    *(case(op, [-1, X, P], np.hstack([X, P])) for op in ("concat", "concat_v2")),
    case("concat", [0, X], X),
    case("stack", [ROW, [1, 2, 3]], np.stack([ROW, [1, 2, 3]], 1), axis=1),
    case("unstack", [X], tuple(X.T), axis=1),
    case("split", [X, 3, 1], tuple(np.split(X, 3, 1))),
    case("split", [X, [1, 2], 1], (X[:, :1], X[:, 1:])),
    case("squeeze", [IMAGE], IMAGE[0], axis=[0]),
    case("expand_dims", [X, -1], X[..., None]),
    case("reshape", [X, [-1, 2]], X.reshape(3, 2)),
    case("transpose", [X, [1, 0]], X.T),
    case("transpose", [IMAGE, None], IMAGE.T),
    case("tile", [X, [2, 1]], np.tile(X, [2, 1])),
    case("pad", [ROW, [[1, 2]]], np.pad(ROW, [1, 2]), mode="CONSTANT"),
    case("invert_permutation", [[2, 0, 1]], [1, 2, 0]),
    case("slice", [X, [0, 1]], X[:1, 1:], size=[1, -1]),
    case("slice", [X, [1]], X[1:], size=[1]),
    case("truncate", [X, [1, 2]], X[:1, :2]),
    case("strided_slice", [TEN, [1], [6], [2]], [1, 3, 5]),
    case("strided_slice", [TEN, [7], [-1], None], [7, 8, 9]),
    case("strided_slice", [TEN, [6], [-2], [1]], [6, 7, 8]),
    case("strided_slice", [TEN, [-1], [-3], [-1]], [9, 8]),
    case("strided_slice", [TEN, [4], [2], [-1]], [4, 3, 2]),
    case("strided_slice", [TEN, [2], [0], [-1]], [2, 1, 0]),
    case("strided_slice_grad", [[4], [1], [3], [1], [5.0, 6.0]], [0.0, 5.0, 6.0, 0.0]),
    case("gather", [X, [1, 1]], X[[1, 1]], axis=0),
    case("gather_grad", [ROW, [2, 0, 2], [4]], [4.0, 0.0, 3.0, 0.0]),
    case("dynamic_partition", [ROW, [1, 0, 1]], ([4.0], [1.0, 2.0]), num_partitions=2),
    *(
        case(op, [[0, 1], 1, [5, 6], 7], [5, 7], n=2)
        for op in ("dynamic_stitch", "flow_dynamic_stitch")
    ),
    case("setdiff1d", [[1, 2, 3], [2]], ([1, 3], [0, 2]), index_dtype=":int32"),
    case("where", [X > 0, X, 0], np.maximum(X, 0)),
    case("select", [[False, True], X, P], [P[0], X[1]]),
    case("broadcast_gradient_args", [[2, 1], [4, 1, 3]], ([0, 2], [1])),
    case("broadcast_transform", [X, ROW], (X, [ROW, ROW])),
    case("range", [1, 7, 3], [1, 4]),
    case("range", [3, 0, 1], [0, 1, 2]),
    case("range", [0, 1, 0.5], [0.0, 0.5]),
    case("fill", [[2], 0.5], [0.5, 0.5]),
    case("fill", [[2], ROW], [ROW, ROW]),
    case("zeros", [2], [0, 0], dtype=":int64"),
    case("ones", [[1, 2]], [[1.0, 1.0]], data_type=":float32"),
    case("ones_like", [ROW], [1, 1, 1], data_type=":int32"),
    case("eye", [2, 3], np.eye(2, 3), data_type=":float32"),
    case("case", [[False], 1.0, 2.0], 1.0),
    case("case", [[True, True, False], X, 2.0, ROW, 4.0], ROW),
    case("case_grad", [1, [False, True], X, P], P),
    case("case_grad", [-1, [False, True], X, P], P * 0),
    case("print", [X, ROW], X, message="row"),
    case("const", [], [[7, 7]], value=7, shape=[1, 2], data_type=":int32"),
    case("const", [], 2**40, value=2**40, shape=[], data_type=":int32"),
]
RANDOM = ["random_uniform", "random_standard_normal", "truncated_normal", "glorot_uniform"]
# These are in test_training.py.
WITH_EFFECTS = ("apply_", "assign", "variable_v2", "flow_group", "no_op", "save_ts", "restore_ts")


@pytest.mark.filterwarnings("error::tensorgraph.errors.Notice")
@pytest.mark.parametrize(("op", "inputs", "attrs", "expected"), CASES)
def test_an_op_gives_what_it_does_in_ruby(op, inputs, attrs, expected):
    file = File()
    fetches = [file.op(op, *inputs, **attrs)]
    if isinstance(expected, tuple):
        fetches = [file.op("index", fetches[0], index) for index in range(len(expected))]
    with file.session() as session:
        results = session.run([f"{name}:0" for name in fetches])
    for result, wanted in zip(results, expected if isinstance(expected, tuple) else [expected]):
        wanted = np.asarray(wanted)
        assert (np.shape(result), np.asarray(result).dtype.kind) == (
            wanted.shape,
            wanted.dtype.kind,
        )
        np.testing.assert_allclose(result, wanted, rtol=1e-5, atol=1e-6)


def test_no_op_lacks_a_test():
    tested = {param.values[0] for param in CASES} | {*RANDOM, "placeholder", "assert_equal"}
    tested |= {"decode_png", "decode_jpg", "encode_png"}
    assert [op for op in RULES if op not in tested and not op.startswith(WITH_EFFECTS)] == []


def test_ops_on_a_placeholder_of_unknown_rank():
    file = File()
    x = file.op("placeholder", name="x", data_type=":float64", shape=None)
    sizes = file.op("placeholder", name="sizes", data_type=":int32")
    loss = file.op("index", file.op("softmax_cross_entropy_with_logits_v2", x, P), 0)
    rows = file.op("where", [False, True], x, file.op("mul", x, 0.1))
    piece = file.op("index", file.op("split", x, sizes, 1), 1)
    row = file.op("index", file.op("unstack", x, axis=0), 1)
    with file.session() as session:
        results = session.run(
            [f"{n}:0" for n in (loss, rows, piece, row)], {"x:0": X, "sizes:0": [2, 1]}
        )
    for result, expected in zip(results, [LOSS, [X[0] * 0.1, X[1]], X[:, 2:], X[1]]):
        np.testing.assert_allclose(result, expected, rtol=1e-12)


def test_random_ops():
    file = File()
    uniform = file.op(RANDOM[0], [4000], minval=2, maxval=5, seed=0, dtype=":float64")
    normal = file.op(RANDOM[1], [4000], mean=3.0, stddev=0.5, seed=1)
    truncated = file.op(RANDOM[2], [4000], mean=-1.0, stddev=2.0, seed=1)
    glorot = file.op(RANDOM[3], seed=1, data_type=":float32")
    file.op("variable_v2", var_name="w", shape=[100, 50], data_type=":float32")
    file.op("assign", glorot, var_name="w")
    fetches = [f"{name}:0" for name in (uniform, normal, truncated, glorot)]
    with file.session() as first, file.session() as second:
        uniform, normal, truncated, glorot = first.run(fetches)
        np.testing.assert_array_equal(second.run(fetches[0]), uniform)
    assert (uniform.dtype, glorot.shape) == (np.float64, (100, 50))
    found = uniform.min(), uniform.max(), normal.mean(), normal.std(), truncated.max()
    np.testing.assert_allclose(found, [2, 5, 3, 0.5, 3], atol=0.05)
    np.testing.assert_allclose([glorot.min(), glorot.max()], [-0.2, 0.2], atol=0.005)


def test_images():
    pixels = np.full((4, 6, 3), [200, 100, 50])
    jpeg = tf.io.encode_jpeg(pixels.astype(np.uint8), quality=100).numpy()
    file = File()
    png = file.op("encode_png", pixels)
    names = [
        file.op("decode_png", png, channels=0, data_type=":uint8"),
        file.op("decode_png", png, channels=3, new_shape=[2, 3], data_type=":float32"),
        file.op("decode_jpg", file.op("const", value=jpeg, data_type=":string"), channels=0),
    ]
    with file.session() as session:
        with_alpha, resized, from_jpeg = session.run([f"{name}:0" for name in names])
    np.testing.assert_array_equal(with_alpha, np.full((4, 6, 4), [200, 100, 50, 255]))
    np.testing.assert_array_equal(resized, pixels[:2, :3].astype(np.float32), strict=True)
    np.testing.assert_allclose(from_jpeg, pixels, atol=2)


def test_assert_equal():
    file = File()
    holds, fails = file.op("assert_equal", X, X), file.op("assert_equal", X, P, message="differs")
    with file.session() as session:
        session.run(str(holds))
        with pytest.raises(tf.errors.InvalidArgumentError, match="differs"):
            session.run(str(fails))
