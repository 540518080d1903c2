import keras
import numpy as np
import pytest
from keras import layers
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

import tensorgraph as tg
from benchmarks.optimize import grappler_count
from tensorgraph import transforms
from tensorgraph.errors import GraphError, Notice
from tensorgraph.transforms import constant_folding
from tests import keras_models
from tests.reference import tf
from tests.transforms.helpers import built, placeholder, run, sketch, types

RANDOM = np.random.default_rng(0)


def noise(*shape):
    return RANDOM.uniform(0.5, 1.5, shape).astype("float32")


def test_constants_and_static_shapes_are_folded():
    def make():
        words = tf.strings.join([tf.constant(["a", "bc"]), "d"])
        values, _ = tf.unique(tf.strings.length(words) * tf.shape(placeholder(None, 2))[1])
        return tf.fill([2], values[1]) + values

    result = transforms.fold_constants(built(make))
    assert types(result) == {"Placeholder": 1, "Const": 1}
    assert run(result).tolist() == [10, 12]


@pytest.mark.parametrize(
    ("make", "kept"),
    [
        (lambda: -tf.placeholder_with_default(1.0, []), "Neg"),
        (lambda: tf.io.read_file("absent.txt"), "ReadFile"),
        (lambda: tf.random.uniform([2]), "RandomUniform"),
        (lambda: tf.fill([10**5, 10**5], 1.0), "Fill"),
        (lambda: tf.range(tf.cast(tf.exp(20.0), tf.int32)), "Range"),
        (lambda: tf.where(tf.fill([500, 500], True)), "Where"),
        (lambda: tf.while_loop(lambda i: i > -1, lambda i: i * 1, [0]), "StatelessWhile"),
    ],
)
def test_what_is_never_folded(make, kept):
    assert kept in types(transforms.fold_constants(built(make)))


def test_a_failing_kernel_is_left_in_its_branch_and_the_rest_is_folded():
    def make():
        fails = lambda: tf.strings.to_number("x")  # noqa: E731
        return tf.cond(placeholder(dtype="bool"), fails, lambda: tf.sqrt(4.0))

    lines = []
    result = transforms.fold_constants(built(make, v1=True), "y", report=lines.append)
    assert "Sqrt" not in types(result) and run(result, x=False) == 2
    assert "Not folded: 'cond/StringToNumber'" in lines[-1]


def test_without_the_library_the_rest_is_done(monkeypatch):
    def make():
        product = placeholder(1, 2) @ noise(2, 2)
        return tf.nn.batch_normalization(product, *map(tf.constant, noise(4, 2)), 0.1) * tf.exp(1.0)

    monkeypatch.setattr(constant_folding, "can_run", lambda: False)
    with pytest.warns(Notice, match="Skipped: folding"):
        result = transforms.optimize_for_inference(built(make), "y")
    assert "Exp" in types(result) and "Rsqrt" not in types(result)


def test_unknown_ops_stay_with_all_that_orders_them():
    graph = sketch(
        "x Placeholder", "i Identity x", "a Mystery i", "b Mystery i", "n NoOp ^b", "y Neg a ^n"
    )
    result = transforms.optimize_for_inference(graph, "y")
    assert [op.name for op in result] == ["x", "a", "b", "y"]
    assert result["y"].control_inputs == [result["b"]]


def test_reads_of_a_variable_stay_apart_and_in_order():
    def make():
        variable, five = tf.Variable(1.0, use_resource=True), tf.constant(5.0)
        with tf.control_dependencies([variable.initializer]):
            before = variable.read_value()
        with tf.control_dependencies([tf.identity(before)]):
            after = variable.assign(five)
        return before * 10 + after

    result = transforms.optimize_for_inference(built(make), "y")
    assert run(result) == 15
    assert result["AssignVariableOp"].control_inputs[0].type == "ReadVariableOp"


def test_duplicates_are_merged_but_not_inputs_or_chance():
    def make():
        x, z = placeholder(), placeholder(name="z")
        return (x * 2 + z) * (z + 2 * x) + tf.random.normal([]) + tf.random.normal([])

    found = types(transforms.merge_duplicates(built(make)))
    assert (found["Placeholder"], found["RandomStandardNormal"], found["AddV2"]) == (2, 2, 5)


@pytest.mark.parametrize("v1", [True, False])
@pytest.mark.parametrize("flag", [True, False])
def test_a_bound_flag_leaves_one_branch(v1, flag):
    def make():
        x, training = placeholder(), placeholder(name="training", dtype="bool")
        inner = lambda: tf.cond(training, lambda: tf.exp(x), lambda: tf.sin(x))  # noqa: E731
        return tf.cond(training, inner, lambda: -x)

    bound = transforms.implant_constants(built(make, v1), {"training": flag})
    result = transforms.optimize_for_inference(bound, "y")
    assert set(types(result)) == {"Placeholder", "Exp" if flag else "Neg", "Identity"}
    alone = types(transforms.remove_dead_branches(bound))
    assert not alone.keys() & {"Switch", "Merge", "Neg" if flag else "Exp"}


def test_a_flag_is_followed_into_calls_and_loops_unless_the_loop_changes_it():
    def make():
        flag = tf.constant(False)

        def body(x, toggled):
            x = tf.cond(flag, lambda: tf.exp(x), lambda: x + 1)
            return tf.cond(toggled, lambda: x * 2, lambda: x), ~toggled

        loop = lambda x: tf.while_loop(lambda x, _: x < 4, body, [x, flag])[0]  # noqa: E731
        return tf.function(loop, autograph=False)(placeholder())

    for transform in (transforms.remove_dead_branches, transforms.optimize_for_inference):
        result = transform(built(make), "y")
        assert types(result)["StatelessIf"] == 1 and "Exp" not in types(result)
        assert run(result, x=0) == 4


def test_a_case_takes_its_last_branch_when_out_of_range_and_a_merge_keeps_its_index():
    def make():
        x = placeholder()
        chosen = tf.switch_case(tf.constant(5) + 2, [lambda: x, lambda: -x])
        _, index = tf.raw_ops.Merge(inputs=tf.raw_ops.Switch(data=x, pred=True))
        return chosen + tf.cast(index, tf.float32)

    result = transforms.optimize_for_inference(built(make), "y")
    assert run(result, x=5) == -4 and not result.functions and "Merge" not in types(result)


def _oldest_dropout(x, rate):
    keep = 1 - rate
    return x / keep * tf.floor(keep + tf.random.uniform(tf.shape(x)))


def _masked_dropout(x, rate):
    return x * (1 / (1 - rate)) * tf.cast(tf.random.uniform(tf.shape(x)) >= rate, tf.float32)


DROPOUTS = [
    _oldest_dropout,
    _masked_dropout,
    lambda x, rate: tf.nn.dropout(x, rate=rate),
    lambda x, rate: tf.nn.experimental.stateless_dropout(x, rate, [1, 2]),
]


@pytest.mark.parametrize("dropout", DROPOUTS)
def test_dropout_goes_when_asked_or_when_its_rate_is_zero(dropout):
    graph = built(lambda: dropout(placeholder(None), placeholder(name="rate")))
    assert set(types(transforms.remove_dropout(graph, "y"))) == {"Placeholder", "Identity"}
    lines = []
    transforms.optimize_for_inference(graph, "y", report=lines.append)
    assert "Dropouts kept, as removing them changes results: 1" in lines
    for rate, options in ((0.0, {}), (0.4, {"remove_dropout": True})):
        bound = transforms.implant_constants(graph, {"rate": rate})
        assert len(transforms.optimize_for_inference(bound, "y", **options)) == 2


def test_a_random_mask_that_is_not_rescaled_is_no_dropout():
    graph = built(lambda: placeholder(9) * 3 * tf.floor(0.5 + tf.random.uniform([9])))
    assert "RandomUniform" in types(transforms.remove_dropout(graph))


LINEAR = {
    "conv": lambda x: tf.nn.conv2d(x, noise(3, 3, 4, 4), 1, "SAME"),
    "depthwise": lambda x: tf.nn.depthwise_conv2d(x[..., :2], noise(3, 3, 2, 2), [1] * 4, "SAME"),
    "dilated": lambda x: tf.nn.atrous_conv2d(x, noise(3, 3, 4, 4), 2, "SAME"),
    "transposed": lambda x: tf.nn.conv2d_transpose(x, noise(3, 3, 4, 4), [2, 4, 4, 4], 1, "SAME"),
    "matmul": lambda x: tf.matmul(x, noise(4, 4), transpose_b=True),
}


def _normalized(x, form, axis):
    scale, offset, mean, variance = map(tf.constant, noise(4, 4))
    if form == "fused":
        layout = "NHWC" if axis == 3 else "NCHW"
        return tf.nn.fused_batch_norm(x, scale, offset, mean, variance, 0.1, layout, False)[0]
    parts = [tf.reshape(p, [4] + [1] * (3 - axis)) for p in (mean, variance, offset, scale)]
    return tf.nn.batch_normalization(x, *parts, 0.1)


def _assert_folded(graph, is_folded=True):
    result, x = transforms.fold_batch_norms(graph, "y"), noise(2, 4, 4, 4)
    assert is_folded != bool(types(result).keys() & {"FusedBatchNormV3", "Mul"})
    assert not tg.check(result)
    return result, x


@pytest.mark.parametrize("form", ["fused", "decomposed"])
@pytest.mark.parametrize("linear", LINEAR)
@pytest.mark.parametrize(("axis", "order"), [(3, None), (1, [0, 3, 1, 2]), (1, None)])
def test_batch_norm_is_folded_only_along_the_channels(linear, form, axis, order):
    def make():
        biased = tf.nn.bias_add(LINEAR[linear](placeholder(2, 4, 4, 4)), noise(4))
        return _normalized(tf.transpose(biased, order) if order else biased, form, axis)

    graph = built(make)
    result, x = _assert_folded(graph, is_folded=axis == 3 or bool(order))
    np.testing.assert_allclose(run(result, x=x), run(graph, x=x), 1e-4, 1e-4)


@pytest.mark.parametrize("form", ["fused", "decomposed"])
def test_batch_norm_is_folded_into_a_channels_first_convolution(form):
    def make():
        product = tf.nn.conv2d(
            placeholder(2, 4, 4, 4), noise(3, 3, 4, 4), 1, "SAME", data_format="NCHW"
        )
        return _normalized(product, form, 1)

    def channels_last(graph):
        """The same with transposes, as a processor has no kernel for the other layout."""
        graph, conv = graph.copy(), "Conv2D"
        with graph.as_default():
            moved = tg.transpose(graph["x"].output(), [0, 2, 3, 1])
            graph.set_input(conv, 0, moved)
            graph.set_attr(conv, "data_format", "NHWC")
            graph.rewire(conv, tg.transpose(graph[conv].output(), [0, 3, 1, 2]))
        return graph

    graph = built(make)
    result, x = _assert_folded(graph)
    np.testing.assert_allclose(*(run(channels_last(g), x=x) for g in (result, graph)), 1e-4, 1e-4)


def test_a_convolution_that_is_also_fetched_keeps_its_weights():
    graph = built(lambda: _normalized(LINEAR["conv"](placeholder(2, 4, 4, 4)), "fused", 3))
    assert "FusedBatchNormV3" in types(transforms.fold_batch_norms(graph, ["y", "Conv2D"]))


def test_a_keras_network_keeps_no_call_or_batch_norm():
    def block(layer):
        return [layer, layers.BatchNormalization(), layers.ReLU(), layers.Dropout(0.5)]

    model = keras.Sequential(
        [
            keras.Input((8, 8, 3)),
            *block(layers.Conv2D(4, 3)),
            *block(layers.DepthwiseConv2D(3, depth_multiplier=2)),
            layers.Reshape((16, 8)),
            *block(layers.Conv1D(4, 3)),
            *block(layers.Dense(5)),
            layers.Flatten(),
            *block(layers.Dense(3)),
        ]
    )
    model.set_weights([noise(*w.shape) - 0.9 * (w.ndim > 1) for w in model.get_weights()])
    inner = tf.function(model, autograph=False)
    outer = tf.function(lambda x: inner(x), autograph=False)
    traced = outer.get_concrete_function(tf.TensorSpec((None, 8, 8, 3), name="x"))
    data = convert_variables_to_constants_v2(traced).graph.as_graph_def().SerializeToString()
    result, x = transforms.optimize_for_inference(tg.loads(data), "Identity"), noise(2, 8, 8, 3)
    assert not result.functions and not types(result).keys() & {"Mul", "Rsqrt", "Sub", "AddV2"}
    np.testing.assert_allclose(run(result, "Identity:0", x=x), model(x), 1e-4, 1e-4)
    assert len(result) <= grappler_count(data, "Identity")


@pytest.mark.parametrize("name", ["lstm", "transformer"])
def test_keras_models_keep_their_results_in_no_more_nodes_than_grappler_leaves(name):
    data = keras_models.frozen(name)
    graph = tg.loads(data)
    result = transforms.optimize_for_inference(graph, "Identity")
    assert transforms.verify(graph, result, "Identity", {"x": keras_models.example(name)}) < 1e-5
    assert types(result).total() <= grappler_count(data, "Identity")


@pytest.mark.parametrize("is_in_a_call", [True, False])
def test_verify_makes_up_the_examples_that_a_graph_parses(is_in_a_call):
    features = {
        "size": tf.io.FixedLenFeature([2, 3], tf.float32),
        "id": tf.io.FixedLenFeature([], tf.int64),
        "word": tf.io.FixedLenFeature([2], tf.string),
        "tags": tf.io.VarLenFeature(tf.float32),
    }

    def make(scale):
        def score(serialized):
            parsed = tf.io.parse_example(serialized, features)
            return tf.reduce_sum(parsed["size"]) + parsed["tags"].values * scale

        call = tf.function(score, autograph=False) if is_in_a_call else score
        return call(tf.placeholder(tf.string, [None] if is_in_a_call else None))

    first, second = (built(lambda s=s: make(s)) for s in (1.0, 2.0))
    assert transforms.verify(first, transforms.optimize_for_inference(first, "y"), "y") == 0
    with pytest.raises(GraphError, match="differs after the change"):
        transforms.verify(first, second, "y")


def test_verify_tells_a_change_from_chance():
    first, second = (built(lambda s=s: placeholder(None, 2) * s) for s in (2.0, 2.1))
    with pytest.raises(GraphError, match=r"'y:0' differs after the change, by 0\.05"):
        transforms.verify(first, second, "y")
    assert transforms.verify(first, second, "y", tolerance=0.1) == pytest.approx(0.05, 1e-3)
    chance = built(lambda: tf.random.normal([9]))
    with pytest.raises(GraphError, match="from one run of the original to the next"):
        transforms.verify(chance, chance, "y")
