"""What is known of a tensor's value, where TensorFlow knows it too and a shape rests on it."""

import pytest

import tensorgraph as tg
from tests.ops.harness import assert_as_precise
from tests.reference import tf

PROGRAMS = {
    "stacked": lambda x, n: tf.reshape(x, tf.stack([n, n])),
    "cast": lambda x, n: tf.fill(tf.cast(tf.stack([n]), tf.int64), 1.0),
    "joined": lambda x, n: tf.reshape(x, tf.concat([tf.stack([n]), tf.stack([n, n])], 0)),
    "beside a constant": lambda x, n: tf.reshape(x, tf.concat([tf.stack([n]), [3]], 0)),
    "sorted": lambda x, n: tf.transpose(x, tf.argsort([5, 9, 1])),
    "edited": lambda x, n: tf.zeros(tf.tensor_scatter_nd_update([2, 3, 4], [[2], [0]], [7, 8])),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_as_precise_as_tensorflow(name):
    with tf.Graph().as_default() as reference:
        theirs = PROGRAMS[name](tf.placeholder(tf.float32, [2, 3, 4]), tf.placeholder(tf.int32))
    graph = tg.loads(reference.as_graph_def().SerializeToString())
    assert theirs.shape.rank is not None
    assert_as_precise(graph.get_tensor_by_name(theirs.name), theirs)


def test_a_stack_of_unknown_ranks_is_a_vector_only_to_a_reader_of_shapes():
    with tg.Graph().as_default():
        n = tg.placeholder(tg.int32)
        stacked = tg.stack([n, n])
        assert tg.fill(stacked, 0.0).shape.rank == 2
        assert stacked.shape.rank is None
        assert tg.concat([stacked, tg.placeholder(tg.int32, [1, 5])], 0).shape.as_list() == [
            None,
            5,
        ]


def test_the_pieces_of_such_a_stack_are_not_as_long_as_it():
    with tg.Graph().as_default():
        n = tg.placeholder(tg.int32)
        assert tg.fill(tg.split(tg.stack([n, n]), 2)[0], 0.0).shape.rank in (None, 1)


def test_two_reads_of_a_ref_variable_need_not_be_equal():
    with tg.Graph().as_default():
        counter = tg.raw_ops.VariableV2(shape=[], dtype=tg.int32)
        before = counter + 1
        with tg.control_dependencies([before]):
            step = tg.raw_ops.AssignAdd(ref=counter, value=5)
        with tg.control_dependencies([step]):
            assert tg.zeros([counter + 1 - before]).shape.as_list() == [None]
