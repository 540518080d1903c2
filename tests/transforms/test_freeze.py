from contextlib import contextmanager

import keras
import numpy as np
import pytest
import tensorflow as tf2

import tensorgraph as tg
from tests import keras_models
from tests.reference import tf
from tests.tf_models import WORDS, estimator_like, module, run_frozen, served

pytestmark = pytest.mark.filterwarnings("ignore::tensorgraph.errors.Notice")
ROWS = np.arange(6, dtype="float32").reshape(3, 2)


def run(frozen, fetches, feeds=None):
    return run_frozen(tg.dumps(frozen.graph, "pb"), fetches, feeds)


def cnn():
    layers = keras.layers
    stack = [layers.Conv2D(4, 3), layers.BatchNormalization(), layers.ReLU(), layers.MaxPool2D()]
    stack += [layers.DepthwiseConv2D(2), layers.Dropout(0.5), layers.Flatten(), layers.Dense(3)]
    x = np.random.default_rng(0).random((2, 8, 8, 3), "float32")
    return keras.Sequential([keras.Input(x.shape[1:]), *stack]), x


def gru_with_dropout():
    x = np.random.default_rng(0).random((2, 3, 4), "float32")
    return keras.Sequential([keras.Input(x.shape[1:]), keras.layers.GRU(2, dropout=0.5)]), x


@pytest.mark.parametrize("name", [cnn, gru_with_dropout, "lstm", "transformer"])
def test_keras_exports(name, tmp_path):
    model, x = name() if callable(name) else (keras_models.model(name), keras_models.example(name))
    model.export(str(tmp_path), verbose=False)
    frozen = tg.freeze(tg.load_model(tmp_path))
    (fed,) = frozen.signatures["serving_default"].inputs.values()
    actual = run(frozen, "output_0:0", {fed.name: x})
    np.testing.assert_allclose(actual, model(x), rtol=1e-4, atol=1e-6)
    assert not frozen.initializers
    assert not [op.name for op in frozen.graph if op.type.endswith("PartitionedCall")]
    assert not tg.check(frozen.graph)


@contextmanager
def control_flow(version):
    if version == 1:
        tf.disable_control_flow_v2()
    try:
        yield
    finally:
        tf.enable_control_flow_v2()


def in_a_loop(body):
    return lambda v, n: tf.while_loop(
        lambda i, _: i < n, lambda i, total: (i + 1, total + body(v, i)), (0, tf.zeros([2]))
    )[1]


def in_a_branch(v, n):
    return tf.cond(n > 1, lambda: tf.gather(v, n) * 2, lambda: -tf.gather(v, 0))


def is_ready(v, n):
    return tf.cond(n > 1, lambda: tf.is_variable_initialized(v), lambda: tf.constant(False))


def in_a_call(v, n):
    return tf2.function(lambda: in_a_branch(v, n), autograph=False)()


def batched(v, n):
    return tf2.nondifferentiable_batch_function(1, 4, 0)(lambda x: x @ v)(tf.ones([1, 3]))


USES = {
    "read": lambda v, n: v * 2,
    "gather": lambda v, n: tf.gather(v, [n, 0]),
    "gather_nd": lambda v, n: tf.gather_nd(v, [[n, 1]]),
    "branch": in_a_branch,
    "loop": in_a_loop(lambda v, i: tf.gather(v, i)),
    "branch in a loop": in_a_loop(in_a_branch),
    "is_initialized": is_ready,
}
RESOURCE_USES = {
    "batch_dims": lambda v, n: (
        v.sparse_read([0])
        + tf.raw_ops.ResourceGather(
            resource=v.handle, indices=[[0], [1], [1]], dtype=tf.float32, batch_dims=1
        )
    ),
    "shape": lambda v, n: tf.raw_ops.VariableShape(input=v.handle),
    "case": lambda v, n: tf.switch_case(n, [lambda: v * 1, lambda: v * 2, lambda: -v]),
    "call in a loop": in_a_loop(in_a_call),
    "batch function": batched,
    "handle from a branch": lambda v, n: tf.raw_ops.ReadVariableOp(
        resource=tf.cond(n > 1, lambda: v.handle, lambda: v.handle), dtype=tf.float32
    ),
}
CASES = [(use, is_resource, flow) for use in USES for is_resource, flow in ((0, 1), (1, 1), (1, 2))]


@pytest.mark.parametrize(("use", "is_resource", "flow"), CASES + [(u, 1, 2) for u in RESOURCE_USES])
def test_each_way_to_use_a_variable(use, is_resource, flow):
    with control_flow(flow), tf.Graph().as_default() as graph, tf.Session() as session:
        n = tf.placeholder(tf.int32, [], name="n")
        v = tf.Variable(ROWS, name="v", use_resource=bool(is_resource))
        y = tf.identity((USES | RESOURCE_USES)[use](v, n), name="y")
        session.run(v.initializer)
        expected = [session.run(y, {n: value}) for value in (0, 2)]
    model = tg.Model(tg.loads(graph.as_graph_def()), variables={"v": ROWS})
    before = tg.dumps(model.graph, "pb")
    frozen = tg.freeze(model, outputs="y", inputs="n")
    np.testing.assert_equal([run(frozen, "y:0", {"n:0": value}) for value in (0, 2)], expected)
    assert tg.dumps(model.graph, "pb") == before
    assert not tg.check(frozen.graph)


@pytest.mark.parametrize("source", [estimator_like, module])
def test_tables_and_assets_are_kept_and_reported(source):
    with pytest.warns(tg.errors.Notice, match=r"Run 'init_all_tables'.*vocabulary\.txt"):
        frozen = tg.freeze(tg.load_model(source()))
    expected = served(source(), {"text": WORDS})
    fed = frozen.signatures["serving_default"].inputs["text"].name
    np.testing.assert_equal(run(frozen, "scores:0", {fed: WORDS}), expected["scores"])
    with tg.Session(frozen) as session:
        np.testing.assert_equal(session.run_signature(inputs={"text": WORDS}), expected)
    assert sum("HashTable" in op.type for op in frozen.graph) == 2


def test_the_oldest_ops_and_an_iterators_state(tmp_path):
    with tf.Graph().as_default(), tf.Session() as session:
        table = tf.raw_ops.HashTable(key_dtype=tf.int64, value_dtype=tf.float32)
        load = tf.raw_ops.InitializeTable(table_handle=table, keys=np.int64([1]), values=[7.0])
        tf.add_to_collection(tf.GraphKeys.TABLE_INITIALIZERS, load)
        v = tf.raw_ops.Variable(shape=[], dtype=tf.float32, name="v")
        iterator = tf.data.make_initializable_iterator(tf.data.Dataset.range(3).batch(1))
        key = tf.identity(iterator.get_next(), name="key")
        found = tf.raw_ops.LookupTableFind(table_handle=table, keys=key, default_value=0.0)
        tf.multiply(found, v, name="y")
        session.run([tf.assign(v, [1.0, 2.0], validate_shape=False), iterator.initializer])
        session.run(key)
        position = tf.data.experimental.make_saveable_from_iterator(iterator)
        tf.train.Saver({"v": v, "position": position}).save(session, str(tmp_path / "m"))
    model = tg.load_model(tmp_path)
    with tg.Session(model) as session:
        assert session.run("y:0", {"key:0": [1]}).tolist() == [7, 14]
    assert run(tg.freeze(model, outputs="y", inputs="key"), "y:0", {"key:0": [1]}).tolist() == [
        7,
        14,
    ]


def test_state_that_only_the_restore_op_understands(tmp_path):
    with tg.Graph().as_default() as graph:
        queue = tg.raw_ops.FIFOQueueV2(component_types=[tg.float32], name="queue")
        tg.raw_ops.QueueDequeueV2(handle=queue, component_types=[tg.float32], name="y")
        w = tg.Variable(0.0, name="w")
        saver = tg.train.Saver()
        value = graph["save/RestoreV2"].outputs[0]
        fill = tg.raw_ops.QueueEnqueueV2(handle=queue, components=[value])
        restore = graph["save/restore_all"]
        graph.update(restore, control_inputs=[*restore.control_inputs, fill])
    saver.export_meta_graph(tmp_path / "m.meta")
    tg.write_checkpoint(tmp_path / "m", {"w": 5.0})
    model = tg.load_model(tmp_path / "m.meta")
    with tg.Session(model) as session:
        assert session.run(["y:0", w.value().name], timeout=10) == [5, 5]
    with pytest.warns(tg.errors.Notice, match="state of 'queue' cannot be frozen"):
        tg.freeze(model, outputs="y")


def test_an_asset_that_an_output_reads():
    frozen = tg.freeze(tg.load_model(module()), "read")
    assert run(frozen, "content:0") == b"a\nb\nc\n"
    assert not frozen.initializers


def test_an_input_inside_the_graph_cuts_off_its_table():
    frozen = tg.freeze(tg.load_model(estimator_like()), "from_ids")
    assert not frozen.initializers
    assert not frozen.assets
    expected = served(estimator_like(), {"ids": [4, 0]}, "from_ids")
    with tg.Session(frozen) as session:
        np.testing.assert_equal(session.run_signature("from_ids", {"ids": [4, 0]}), expected)


def test_sparse_and_ragged_outputs():
    frozen = tg.freeze(tg.load_model(estimator_like()), "sparse")
    feeds = {"sparse/values:0": [2.0], "sparse/indices:0": [[0, 1]], "sparse/shape:0": [1, 2]}
    assert run(frozen, "twice/values:0", feeds) == 6
    with tg.Session(tg.freeze(tg.load_model(module()), "ragged")) as session:
        assert session.run_signature("ragged", {"x": [1, 2]})["r"][0].tolist() == [2, 4]


def small_model(**options):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [None], name="x")
        with tg.device("/job:ps"):
            w = tg.Variable(1.0, name="w")
        hidden = tg.multiply(x, w, name="hidden")
        tg.add(hidden, tg.placeholder_with_default(1.0, [], name="shift"), name="y")
    return tg.Model(graph, variables={"w": 3}, **options)


def test_outputs_are_named_after_their_keys():
    outputs = {"hidden": "y", "y": "hidden", "x": "y", "a key:1": "x"}
    frozen = tg.freeze(small_model(inputs={"in": "x"}, outputs=outputs))
    names = {key: t.name for key, t in frozen.signatures["serving_default"].outputs.items()}
    assert names == {"hidden": "hidden:0", "y": "y:0", "x": "x_1:0", "a key:1": "a_key_1:0"}
    assert run(frozen, names, {"x:0": [2]}) == {"hidden": 7, "y": 6, "x": 7, "a key:1": 2}


def test_choosing_outputs_and_inputs():
    model = small_model(inputs={"in": "x"}, outputs={"first": "hidden", "second": "y"})

    def sides(**options):
        signature = tg.freeze(model, **options).signatures["serving_default"]
        return {k: t.shape.as_list() for k, t in signature.inputs.items()}, list(signature.outputs)

    assert sides(outputs="first") == ({"in": [None]}, ["first"])
    assert sides(outputs=["y:0"]) == ({"in": [None], "shift": []}, ["y"])
    assert sides(outputs={"z": "second"}, inputs={"in": [4]})[0]["in"] == [4]
    assert sides(outputs="second", inputs="hidden") == ({"hidden": [None], "shift": []}, ["second"])
    assert tg.freeze(model).graph["w"].device == ""
    assert tg.freeze(model, keep_devices=True).graph["w"].device == "/job:ps"


def test_the_saved_value_wins_over_the_init_op():
    with pytest.warns(tg.errors.Notice, match="would overwrite 'w'"):
        frozen = tg.freeze(small_model(initializers=["w/Assign"]), outputs="y")
    assert run(frozen, "y:0", {"x:0": [2]}) == 7


def test_weights_are_not_copied():
    weights = np.ones(1000, "float32")
    weights.setflags(write=False)
    with tg.Graph().as_default() as graph:
        y = -tg.Variable(lambda: tg.zeros([1000]), name="w")
    frozen = tg.freeze(tg.Model(graph, outputs=y, variables={"w": weights}))
    assert np.shares_memory(frozen.graph["w"].attrs["value"], weights)


def test_what_is_refused():
    served_model, bare = tg.load_model(estimator_like()), tg.Model(small_model().graph)
    with tg.Graph().as_default() as graph:
        counter = tg.Variable(0, name="counter")
        tg.identity(tg.while_loop(lambda i: i < 3, lambda i: counter.assign_add(1), [0]), name="y")
    for model, options, cause in [
        (served_model, {"signature": "count"}, "'scale', as the outputs write it"),
        (tg.Model(graph, outputs="y", variables={"counter": 0}), {}, "'counter', as the outputs"),
        (served_model, {"signature": "spars"}, "Did you mean 'sparse'"),
        (bare, {}, "name its outputs. Likely ones: .*'y:0'"),
        (bare, {"outputs": "y"}, "'w' have no values"),
        (bare, {"outputs": "hiden"}, "Did you mean 'hidden'"),
    ]:
        with pytest.raises(tg.Error, match=cause):
            tg.freeze(model, **options)


def test_too_large_a_result_is_refused_before_any_value_is_read():
    with tg.Graph().as_default() as graph:
        sizes = {"small": 10, "large": 2**29, "middle": 2**20}
        rows = [tg.Variable(lambda n=n: tg.zeros([n]), name=k)[0] for k, n in sizes.items()]
    model = tg.Model(graph, outputs=rows, variables=dict.fromkeys(sizes, "never read"))
    with pytest.raises(tg.errors.LimitError, match=r"2,147,483,648  large\n +4,194,304  middle"):
        tg.freeze(model)
