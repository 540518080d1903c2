import numpy as np

import tensorgraph as tg
from tests.reference import tf


def test_an_iterators_unknown_batch_cancels():
    with tf.Graph().as_default() as reference:
        batches = tf.data.Dataset.from_tensors(np.zeros((4, 8))).batch(2)
        batch = tf.data.make_one_shot_iterator(batches).get_next()
        flat = tf.reshape(batch, [tf.shape(batch)[0], -1])
    graph = tg.loads(reference.as_graph_def().SerializeToString())
    assert graph.get_tensor_by_name(flat.name).shape == [None, 32]
