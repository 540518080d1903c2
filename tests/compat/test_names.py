import inspect
import operator
import pickle

import pytest

import tensorgraph as tg
import tensorgraph.compat.v1 as v1
from tensorgraph.compat import tables
from tests.compat.idioms import check_idiom, idioms
from tests.reference import tf


def test_every_row_names_what_both_have():
    for name in tables.ALIASES:
        assert None not in [operator.attrgetter(name)(api) for api in (v1, tf)], name
    for name, value in tables.CONSTANTS.items():
        assert "version" in name.lower() or operator.attrgetter(name)(tf) == value


def test_the_old_arguments_are_in_tf1s_order():
    for name in tables.SIGNATURES.keys() - {"Variable"}:
        path = name.replace("*l2", "nn.l2").lstrip("*")
        ours, theirs = (inspect.signature(operator.attrgetter(path)(api)) for api in (v1, tf))
        assert list(ours.parameters) == list(theirs.parameters), name


@idioms(
    "run(tf.math.reduce_sum(W(2, 3), reduction_indices=1, keep_dims=True))",
    "run([tf.argmax(W(2, 3), dimension=1), tf.nn.softmax(W(2, 3), dim=0), tf.argmin(W(3), None)])",
    "run(tf.squeeze(tf.expand_dims(W(1, 2), dim=2), squeeze_dims=[0]))",
    "run(tf.cond(tf.constant(True), fn1=lambda: 1, fn2=lambda: 2))",
    "tf.Session('', tf.get_default_graph(), tf.ConfigProto()).run(tf.constant(1))",
    "s = tf.InteractiveSession(); got = tf.constant(2).eval(); s.close(); "
    "got, tf.get_default_session()",
)
def test_old_spellings_mean_what_they_did(source, tmp_path):
    check_idiom(source, tmp_path)


def test_an_argument_is_not_taken_under_both_names():
    with tg.Graph().as_default(), pytest.raises(tg.Error, match="twice"):
        v1.reduce_sum([[1]], 0, reduction_indices=1)


def test_an_adapted_class_stands_for_its_base():
    with tg.Graph().as_default() as graph:
        assert isinstance(v1.get_variable("a", [1]), v1.Variable)
        assert isinstance(v1.Variable(1, name="b"), tg.Variable)
    assert len(pickle.loads(pickle.dumps(graph)).get_collection("variables")) == 2


def test_every_form_of_import_works():
    names = {}
    exec("from tensorgraph.compat.v1.nn import softmax\nfrom tensorgraph.compat.v1 import *", names)
    exec("import tensorgraph.compat.v1.train as inner", names)
    assert (names["softmax"], names["div"], names["inner"]) == (v1.nn.softmax, v1.div, v1.train)
    assert v1.compat.v1 is v1
    with pytest.raises(ImportError, match="argparse"):
        exec("from tensorgraph.compat.v1 import flags")


def test_what_is_left_out_says_what_to_use():
    for name, advice in tables.REFUSALS.items():
        with pytest.raises(tg.Error) as caught:
            operator.attrgetter(name)(v1)
        assert advice in str(caught.value)
    assert not hasattr(v1, "contrib")


def test_shapes_hand_out_dimensions_to_programs_alone():
    with tg.Graph().as_default():
        x = v1.placeholder(v1.float32, [None, 3, 4])
        batch, rows, columns = x.shape
        assert [batch.value, rows.value, x.shape.dims[2].value] == [None, 3, 4]
        assert [(rows * columns).value, (batch + 1).value, rows - 4] == [12, None, -1]
        assert (str(batch), batch == 3, isinstance(rows, v1.Dimension)) == ("?", None, True)
        assert v1.reshape(x, [-1, rows * columns]).shape.as_list() == [None, 12]
        assert v1.placeholder(v1.int32, [batch, rows]).shape.as_list() == [None, 3]
        assert v1.zeros([rows])[: rows - 1].shape == [2]
        assert v1.split(x, rows, 1)[0].shape.as_list() == [None, 1, 4]
        v1.enable_v2_behavior()
        assert (x.shape[0], type(x.shape[1])) == (None, int)


@idioms(
    """s = tf.TensorShape([None, 3]); s.assert_same_rank([1, 1]);
    [str(t.as_list()) for t in (s.with_rank_at_most(2), s.most_specific_compatible_shape([2, 4]),
    tf.broadcast_static_shape(tf.TensorShape([2, 1]), tf.TensorShape([3])))]""",
    """x = tf.placeholder(tf.int32); x.graph.add_to_collections(['a', 'b'], x);
    'b' in x.graph.collections,
    x.op.op_def.name, tf.Session().make_callable(x * 2, [x])(3)""",
    """a = tf.SparseTensor([[0, 0], [0, 1]], [1, 2], [1, 2]);
    b = tf.SparseTensor([[0, 0]], [1], [1, 1]);
    run([tf.edit_distance(b, a), tf.clip_by_average_norm(W(4), 0.1)])""",
    "run(tf.Variable(W(2)).scatter_nd_update([[0]], [5.0]))",
    """d = tf.data.Dataset.range(1, 7).map(tf.range);
    d = d.apply(tf.data.experimental.bucket_by_sequence_length(tf.size, [3], [2, 3]));
    run(tf.data.make_one_shot_iterator(d).get_next(), times=3)""",
    """m = tf.saved_model; x = tf.placeholder(tf.string, name='x'); y = tf.zeros([2], name='y');
    r = m.regression_signature_def(x, y); c = m.classification_signature_def(x, None, y);
    [(f.method_name, *f.inputs, *f.outputs) for f in (r, c)],
    m.get_tensor_from_tensor_info(c.outputs['scores']).name, m.contains_saved_model(folder)""",
    """v = tf.Variable(W(2, 3), name='v'); s = tf.Session(); s.run(v.initializer);
    os.makedirs(folder);
    tf.train.NewCheckpointReader(tf.train.Saver().save(s, folder + '/m')).debug_string()""",
)
def test_rarer_names_and_methods(source, tmp_path):
    check_idiom(source, tmp_path)


def test_a_missing_function_names_its_op():
    with pytest.raises(tg.Error, match=r"raw_ops\.CountUpTo"):
        _ = v1.count_up_to


def test_logging_counts_the_calls_of_each_line(caplog):
    for step in range(5):
        v1.logging.log_every_n(v1.logging.ERROR, "every %d", 3, step)
        v1.logging.log_first_n(v1.logging.ERROR, "first %d", 1, step)
    assert caplog.messages == ["every 0", "first 0", "every 3"]


def test_freezing_takes_lists_that_spare_no_needed_variable():
    with tg.Graph().as_default(), tg.Session() as session:
        v1.identity(v1.Variable(1.0, name="v"), "y")
        session.run(v1.global_variables_initializer())
        freeze = v1.graph_util.convert_variables_to_constants
        assert freeze(session, session.graph_def, ["y"], ["v"]).node[0].op == "Const"
        with pytest.raises(tg.Error, match="'v'"):
            freeze(session, session.graph_def, ["y"], variable_names_blacklist=["v"])


def test_an_array_keeps_its_size_when_fewer_rows_are_unstacked():
    with tg.Graph().as_default(), tg.Session() as session:
        array = v1.TensorArray(v1.int32, 3).unstack([1, 2]).write(2, 3).identity()
        assert session.run([array.stack(), array.close()])[0].tolist() == [1, 2, 3]
