import tensorgraph as tg


def test_a_queue_knows_its_components():
    with tg.Graph().as_default():
        queue = tg.raw_ops.PaddingFIFOQueueV2(["int32", "float32"], shapes=[[], [None, 3]])
        many = tg.raw_ops.QueueDequeueManyV2(queue, 8, ["int32", "float32"])
        up_to = tg.raw_ops.QueueDequeueUpToV2(queue, 8, ["int32", "float32"])
    assert [t.shape for t in many + up_to] == [[8], [8, None, 3], [None], [None, None, 3]]
