"""Each function's value, gradients, static shape and name against TensorFlow's."""

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tests.ops.harness import Fed, check_program, fed, session_for
from tests.reference import tf

INPUTS = {
    "x": fed(3, 4),
    "y": fed(3, 4, low=1, high=2),
    "v": fed(4),
    "s": fed(),
    "cube": fed(2, 3, 4),
    "image": fed(1, 2, 4, 4),
    "empty": fed(0, 4),
    "z": fed(2, 3, dtype="complex64"),
    "i": Fed(np.array(1, "int32")),
    "wide": Fed(np.array(2, "int64")),
    "ids": Fed(np.array([2, 0, 2], "int32")),
    "pairs": Fed(np.array([[2, 0], [1, 1]], "int32")),
    "order": Fed(np.array([2, 0, 1], "int32")),
    "mask": Fed(np.array([True, False, True])),
}

# Compared up to the second derivative.
TWICE = """
tf.reshape(cube, [tf.shape(cube)[0], -1])
tf.concat([x, y[:, :1], x], -1)
tf.stack([x, y], -1)
tf.slice(x, [1, i], [-1, 2])
x[::-2, tf.newaxis, 1:]
tf.tile(x, [2, 3])
tf.pad(x, [[1, 2], [2, 0]], "reflect")
tf.gather(x, pairs)
tf.gather(cube, pairs, axis=2, batch_dims=1)
tf.gather_nd(cube, pairs // 2)
"""
ONCE = """
tf.reshape(empty, [-1, 2])
tf.expand_dims(x, -1), tf.squeeze(image, 0), tf.squeeze(image[:, :1], [0, -3])
tf.transpose(cube), tf.transpose(cube, [1, 2, 0]), tf.transpose(cube, order)
tf.transpose(z, conjugate=True)
tf.matrix_transpose(cube)
tf.reverse(x, [-1]), tf.roll(x, [1, -1], [0, 1]), tf.reverse_sequence(x, ids, seq_axis=1)
tf.concat([x, y], i), tf.concat([x], 0), tf.concat([empty, x], 0)
tf.raw_ops.Concat(concat_dim=1, values=[x, y])
tf.stack([s, 2.0]), tf.unstack(x, 4, axis=-1)[1]
tf.split(x, 2, axis=-1), tf.split(x, [1, -1])[1]
tf.dynamic_partition(x, ids, 3)
tf.dynamic_stitch([order, 3], [x, v])
tf.strided_slice(x, [0, 3], [2, 0], [1, -1]), tf.strided_slice(x, [1], [3])
cube[..., i], cube[i:, -1], cube[:wide], x[::i], x[np.int64(1)], x[...], s[None], x[5:]
tf.boolean_mask(x, [True, False, False, True], axis=1)
tf.boolean_mask(cube, np.eye(2, 3, dtype=bool)), tf.boolean_mask(cube, np.eye(3, 4) > 0, axis=1)
tf.fill([2, i], s), tf.broadcast_to(v, [2, 3, 4]), tf.tile(empty, [2, 1])
tf.pad(x, pairs), tf.pad(x, [[0, 1], [1, 0]], constant_values=2), tf.pad(x, pairs, "SYMMETRIC")
tf.gather(x, i), tf.gather(x, ids), tf.gather(v, ids, axis=-1), tf.gather(x, ids[:0])
tf.gather(cube, pairs, axis=1), tf.gather(cube, ids, axis=-1), tf.gather(cube, i, axis=i)
tf.gather(cube, pairs, batch_dims=1)
tf.gather_nd(x, ids[:, None]), tf.gather_nd(x, [1, 2])
tf.scatter_nd(ids[:, None], x, [5, 4])
tf.tensor_scatter_nd_update(x, [[1]], v[None]), tf.tensor_scatter_nd_add(x, ids[:, None], y)
tf.tensor_scatter_nd_sub(x, pairs, v[:2])
tf.raw_ops.TensorScatterMax(tensor=x, indices=[[0], [0], [1]], updates=x)
tf.where(mask, x, y), tf.where(x > 0.5), tf.where_v2(x > 0.5, v, 0.0)
tf.space_to_depth(image, 2), tf.depth_to_space(image, 2)
tf.space_to_batch_nd(cube, [2], [[1, 0]]), tf.batch_to_space_nd(cube, [2], [[1, 0]])
tf.diag(v), tf.diag_part(x[:, :3]), tf.matrix_band_part(cube, 1, 0)
tf.matrix_diag(x), tf.matrix_diag_part(cube, k=1), tf.matrix_set_diag(x, v[:3])
tf.raw_ops.MatrixDiag(diagonal=x), tf.raw_ops.MatrixDiagPartV2(input=x, k=-1, padding_value=0.0)
tf.ensure_shape(x, [3, None])
"""
VALUES = """
tf.shape(x), tf.shape(x, out_type=tf.int64), tf.shape([[1]]), tf.shape_n([x, v])
tf.size(x), tf.size(empty, out_type=tf.int64), tf.rank(x), tf.rank(s)
tf.broadcast_dynamic_shape(tf.shape(x), [2, 1, 1])
tf.zeros([2, i]), tf.zeros(3, tf.int64), tf.zeros([]), tf.zeros([2], tf.string)
tf.ones(tf.shape(x), tf.bool), tf.ones([50, 50], tf.float16), tf.ones(tf.TensorShape([0, 2]))
tf.zeros_like(x), tf.zeros_like(x, tf.int32), tf.zeros_like(["a"]), tf.ones_like(z)
tf.ones_like([1, 2], optimize=False), tf.fill([], "a")
tf.range(5), tf.range(i, 7, 2), tf.range(3, 0, -0.5), tf.range(wide), tf.range(i, dtype=tf.float64)
tf.range(i, s * 9), tf.range(0)
tf.eye(2), tf.eye(2, 3, [2], tf.int32), tf.eye(i + 2), tf.eye(3, i, ids), tf.eye(0)
tf.eye(2, dtype=tf.bool)
tf.one_hot(ids, 3), tf.one_hot(pairs, i, axis=1), tf.one_hot(-1, 2, 5, 3), tf.one_hot(ids, 3, s)
tf.one_hot(ids, 3, "on", "off"), tf.one_hot([0], 2, dtype=tf.int64), tf.one_hot(ids, 3, True, False)
tf.sequence_mask(ids), tf.sequence_mask(pairs, 3, tf.float32), tf.sequence_mask(ids[:0])
tf.invert_permutation(order), tf.setdiff1d(ids, [0], tf.int64), tf.bitcast(x, tf.int16)
tf.unique(ids).idx, tf.unique_with_counts(ids).count
tf.stack([[1, 2], [3, 4]]), tf.stack([[1, 2], [3, 4]], 1), tf.stack([]), tf.concat([[1], [i]], 0)
tf.split(x, pairs[1] * 2, 1, num=2), tf.unstack([[1, 2]]), tf.squeeze([[1]])
tf.pad([["a"]], pairs, constant_values="b"), x[: 2**40], x[()], x[[1, 2]]
"""
# TensorFlow needs to know the rank for these.
RANKED = """
tf.gather_nd(cube, pairs[:, :, None], batch_dims=1)
tf.gather_nd(cube, np.ones((2, 3, 1), "int64"), batch_dims=2)
tf.gather(cube, pairs, axis=-1, batch_dims=-1)
tf.zeros(i), tf.ones(np.array(2))
x[x > 0.5], x[mask]
"""
# With every shape known, gradients take their short ways.
STATIC = f"""{TWICE.strip()}
tf.fill([2, 3], s), tf.gather(cube, ids, axis=1)
tf.matrix_diag(x, k=(-1, 1)), tf.matrix_diag_part(cube, k=(0, 2), align="LEFT_RIGHT")
tf.raw_ops.MatrixDiagPartV2(input=x, k=[-1, 2], padding_value=0.0)
"""


def program_of(source):
    code = compile(source, "<case>", "eval")
    names = [name for name in code.co_names if name in INPUTS]

    def program(api, *inputs):
        return eval(code, {"tf": api, "np": np, **dict(zip(names, inputs))})

    return program, *[INPUTS[name] for name in names]


def cases(sources, **options):
    return [pytest.param(line, options, id=line) for line in sources.strip().splitlines()]


@pytest.mark.parametrize(
    ("source", "options"),
    cases(TWICE, order=2)
    + cases(ONCE)
    + cases(VALUES, order=0)
    + cases(RANKED, knowledge=["named"])
    + cases(STATIC, knowledge=["full"]),
)
def test_function(source, options):
    check_program(*program_of(source), **options)


def test_every_function_has_a_case():
    sources = TWICE + ONCE + VALUES
    assert [name for name in tg.ops.arrays.__all__ if f"tf.{name}(" not in sources] == []


def build_statically(api, source):
    program, *inputs = program_of(source)
    with api.Graph().as_default():
        return program(api, *[api.placeholder(v.dtype.name, v.shape) for (v,) in inputs])


@pytest.mark.parametrize(
    "source",
    [
        "tf.shape(x), tf.size(x), tf.rank(x), tf.shape_n([x])[0], tf.reshape(x, [-1])",
        "tf.zeros([2]), tf.ones([99, 99]), tf.zeros_like(x), tf.ones_like(x), tf.fill([1], s)",
        "tf.stack([x, x]), tf.stack([x], 1), tf.unstack(x)[0], tf.concat([x, x], 0)",
        "tf.split(x, 3)[0], tf.split(x, [1, 2])[0], tf.transpose(x), tf.squeeze(x)",
        "x[0], x[1:], tf.slice(v, [0], [1]), tf.strided_slice(v, [0], [1], [1]), x[mask]",
        "tf.gather(x, i), tf.gather_nd(x, pairs), tf.range(3), tf.one_hot(i, 3), tf.pad(x, pairs)",
        "tf.where(mask), tf.where(mask, x, x), tf.where_v2(True, x, x), tf.reverse(v, [0])",
        "tf.expand_dims(x, 0), tf.tile(v, [1]), tf.matrix_diag(v), tf.setdiff1d(ids, ids)[0]",
    ],
)
def test_default_names(source):
    ours, theirs = ([t.name for t in build_statically(api, source)] for api in (tg, tf))
    assert ours == theirs


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("x[3]", ShapeError, "index 3 is out of range"),
        ("x[..., ...]", ShapeError, "one ellipsis"),
        ("x[ids]", DTypeError, "tg.gather"),
        ("x[0.5]", DTypeError, "Cannot index"),
        ("x[:, mask]", DTypeError, "one boolean mask alone"),
        ("x[: tf.placeholder('int32', ['n']).shape[0]]", DTypeError, "tg.shape"),
        ("v[mask]", ShapeError, "does not fit"),
        ("x[True]", ShapeError, "rank of 1 or more"),
        ("tf.concat([s, s], 0)", ShapeError, "tg.stack"),
        ("tf.gather(x, pairs, axis=0, batch_dims=1)", ShapeError, "after the 1 batch"),
        ("tf.unstack(tf.range(i))", ShapeError, "Give `num`"),
        ("tf.split(x, tf.range(i))", ShapeError, "Give `num`"),
        ("tf.split(x, i)", ShapeError, "as an int"),
        ("tf.split(x, 2)", ShapeError, "2 does not divide"),
        ("tf.split(x, [1, 1])", ShapeError, "do not add up to 3"),
        ("tf.squeeze(x, 0)", ShapeError, "does not have size 1"),
        ("tf.pad(x, [[3, 0], [0, 0]], 'REFLECT')", ShapeError, "too small to mirror"),
        ("tf.pad(x, pairs, 'wrap')", GraphError, "no padding mode"),
        ("tf.where(mask, x)", GraphError, "both"),
        ("tf.zeros([None, 2])", DTypeError, "tg.shape"),
        ("tf.eye(2, tf.placeholder('int32', ['n']).shape[0])", DTypeError, "tg.shape"),
        ("tf.zeros([-1])", ShapeError, "negative"),
        ("tf.ones([1], tf.string)", DTypeError, "has no 1"),
        ("tf.one_hot(ids, 2, 'on')", DTypeError, "off_value"),
        ("tf.gather_nd(x, pairs, batch_dims=2)", ShapeError, "batch_dims"),
    ],
)
def test_mistake_is_explained(source, error, message):
    with pytest.raises(error, match=message):
        build_statically(tg, source)


def test_failed_subscript_leaves_nothing():
    with tg.Graph().as_default() as graph:
        x, i = tg.placeholder("float32", [3]), tg.placeholder("int32", [])
    with pytest.raises(ShapeError):
        x[i, i]
    assert len(graph) == 2


def test_large_zeros_make_a_small_file():
    with tg.Graph().as_default() as graph:
        results = [tg.zeros([10**5, 10**5]), tg.eye(10**5)]
        results.append(tg.ones_like(results[0]))
    assert all(result.shape == [10**5, 10**5] for result in results)
    assert len(tg.dumps(graph, "pb")) < 2000


def test_gather_of_rows_has_a_sparse_gradient():
    with tg.Graph().as_default():
        table = tg.placeholder("float32", [100, 8])
        (gradient,) = tg.gradients(tg.gather(table, tg.placeholder("int32", ["b", "t"])), [table])
    assert isinstance(gradient, tg.IndexedSlices)
    assert (str(gradient.values.shape), gradient.shape) == ("(b*t, 8)", [100, 8])


def test_gather_reads_only_the_rows_of_a_variable():
    with tg.Graph().as_default():
        table = tg.Variable(np.ones((5, 2), "float32"))
        rows, columns = tg.gather(table, [1]), tg.gather(table, [1], axis=1)
    assert (rows.op.type, columns.op.type) == ("ResourceGather", "GatherV2")


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda s: tg.pad([1.0, 2.0], [[1, 2]], constant_values=s), 3),
        (
            lambda s: tg.raw_ops.TensorStridedSliceUpdate(
                input=tg.fill([5], 10 * s), begin=[1], end=[3], strides=[1], value=s
            ),
            32,
        ),
        (lambda s: tg.boolean_mask(tg.fill([2, 2, 3], s), np.eye(2, 3) > 0, axis=-2), 4),
    ],
)
def test_gradients_beyond_tensorflow(function, expected):
    with tg.Graph().as_default() as graph:
        scalar = tg.constant(2.0)
        (gradient,) = tg.gradients(function(scalar), [scalar])
    with session_for(graph) as session:
        assert session.run(gradient.name) == expected


def test_the_gradient_of_all_but_the_last_of_nothing_is_empty():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder("float32", [None])
        (gradient,) = tg.gradients(tg.slice(x, [0], tg.shape(x) - 1), x)
    with session_for(graph) as session:
        assert session.run(gradient.name, {x.name: []}).shape == (0,)


def test_the_gradient_of_a_diagonal_imports_where_tensorflow_knows_less():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder("float32", [None, 2, 3])
        matrices = tg.reshape(x, [tg.shape(x)[0], 3, -1])
        (gradient,) = tg.gradients(tg.sin(tg.matrix_diag_part(matrices)), x)
    with session_for(graph) as session:
        result = session.run(gradient.name, {x.name: np.zeros((1, 2, 3))})
    assert result.ravel().tolist() == [1, 0, 0, 1, 0, 0]
