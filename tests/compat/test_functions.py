"""Top-level functions that TF1 programs call: their values, gradients and shapes."""

import numpy as np
import pytest

import tensorgraph as tg
from tests.compat.idioms import check_idiom, idioms
from tests.ops.cases import case, cases, program
from tests.ops.harness import Fed, check_program, fed, ints

KNOWN = {"knowledge": ("named",)}


@cases(
    [
        case("api.sort(x), api.argsort(x, direction='DESCENDING')", fed(2, 5)),
        case("api.sort(x, 0, 'DESCENDING'), api.argsort(x, -2)", fed(3, 2, 4), **KNOWN),
        case("api.sort(x), api.argsort(x, stable=True)", ints(3, -(2**31), 3, 2**31 - 1, 0)),
        case("api.sort(x)", Fed(np.array([3, 0, 255], "uint8"))),
        case("api.searchsorted(api.sort(x), y, 'right')", fed(2, 2, 5), fed(2, 2, 3), order=0),
        case("api.linspace(x, y + 1, 4), api.linspace(x, y, 1)", fed(), fed(), **KNOWN),
        case("api.linspace(x, y, 3, axis=-1), api.linspace(x, y, 2)", fed(2), fed(3, 1)),
        case("api.linspace(0, 10, 5), api.linspace(0.0, 1.0, 0)"),
        case("api.meshgrid(x, y), api.meshgrid(x, y, x, indexing='ij')", fed(2), fed(3)),
        case("api.repeat(x, 2), api.repeat(x, [2, 0, 1], -1)", fed(2, 3), **KNOWN),
        case("api.repeat(x, y, 0)", fed(2, 3), ints(0, 3), **KNOWN),
        case("api.foldl(lambda a, b: a * 2 + b, x)", fed(4, 2)),
        case("api.foldr(lambda a, b: a * b[0] - b[1], (x, x), y)", fed(4, 2), fed(2), **KNOWN),
        case("api.switch_case(y[0], [lambda: x, lambda: x * x])", fed(2), ints(7)),
        case("api.switch_case(y[0], {0: lambda: x}, lambda: -x)", fed(2), ints(-1)),
        case("api.custom_gradient(lambda a: (a * a, lambda g: g * a * 5))(x)", fed(2)),
    ]
)
def test_functions_are_tensorflows(arguments, options):
    check_program(program(arguments[0]), *arguments[1:], **options)


@idioms(
    "run([tf.to_float(3), tf.to_int64(2.5), tf.div(-7, 2), tf.div(7.0, 2), tf.truncatediv(-7, 2)])",
    "run([tf.batch_gather(W(2, 3), [[2], [0]]), tf.tuple([tf.constant(1), tf.constant(2.0)])])",
    "run([tf.bitwise.left_shift(3, 2), tf.unravel_index([5], [2, 3]), tf.arg_max(W(2, 3), 1)])",
    "run(tf.histogram_fixed_width(W(9), [0.0, 1.0], 3)), run(tf.Print(1, [2], first_n=0))",
    "run([tf.saturate_cast([-1e10, 3.5, 1e10], dtype) for dtype in (tf.uint8, tf.float16)])",
    "run(tf.sparse_to_dense([[0, 1]], [2, 2], 1.0, 0.5))",
    """x = tf.space_to_batch(W(1, 2, 4, 1), [[0, 2], [0, 0]], 2);
        run([x, tf.batch_to_space(x, [[0, 1], [0, 0]], 2)])""",
    """s = tf.SparseTensor([[0, 1], [1, 0]], [2.0, 3.0], [2, 2]);
        run([tf.sparse_reduce_sum(s, reduction_axes=0), tf.count_nonzero([[1, 0]], keep_dims=True),
        tf.sparse_tensor_to_dense(tf.sparse_concat(0, [s, s]))])""",
    "run([tf.string_split(['a  b,c'], sep).values for sep in (None, ', ', '')])",
    "run(tf.extract_image_patches(W(1, 3, 3, 1), [1, 2, 2, 1], [1] * 4, [1] * 4, 'VALID'))",
    "a = np.ones(2, 'f'); a += tf.ones([2]); a *= tf.Variable(3.0); run([a, np.float32(2) * a])",
    """g = tf.get_default_graph(); c = tf.constant(1, name='c'); g.add_to_collection('a', 1);
        g.clear_collection('a'); g.get_collection('a'), g.get_name_scope(),
        [g.as_graph_element(item).name for item in ('c', 'c:0', c, c.op)]""",
    "tf.get_static_value(tf.shape(W(2, 3))), tf.get_static_value(tf.constant(W(40, 40)))",
    "tf.get_static_value(tf.placeholder(tf.int32)), tf.is_tensor(tf.Variable(1)), tf.is_tensor(1)",
    "tf.nest.map_structure(max, {'b': [1, 5], 'a': 2}, {'a': 3, 'b': [4, 0]})",
    "tf.nest.flatten({10: 'a', 9: ('b', None)}), tf.nest.pack_sequence_as([0, (0,)], [1, 2])",
    """v = tf.Variable(2.0, use_resource=True);
        f = tf.custom_gradient(lambda x: (x * v, lambda g, variables: (g * 3, [g * 7])));
        x = tf.constant(1.0); run(tf.gradients(f(x) + v, [x, v]))""",
    "tf.add_to_collections(['a', 'b', 'a'], 1); tf.get_collection('a'), tf.compat.as_bytes('a')",
)
def test_idioms_are_tf1s(source, tmp_path):
    check_idiom(source, tmp_path)


def test_a_custom_gradient_must_cover_the_variables():
    with tg.Graph().as_default():
        weight = tg.Variable(1.0)
        with pytest.raises(tg.Error, match="variables="):
            tg.custom_gradient(lambda x: (x * weight, lambda g: g))(1.0)
