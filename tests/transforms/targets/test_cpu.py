import numpy as np

import tensorgraph as tg
from tests.reference import tf
from tests.transforms.helpers import built, placeholder


def test_a_graph_from_a_gpu_is_refused_and_then_runs():
    def make():
        h = tf.nn.avg_pool2d(placeholder(1, 3, 2, 2), 2, 2, "VALID", "NCHW")
        with tf.device("/gpu:0"):
            return tf.nn.relu(h)

    graph, x = built(make), np.arange(12, dtype="f").reshape(1, 3, 2, 2)
    faults = tg.check(graph, target="cpu").faults
    assert [fault.node for fault in faults] == ["AvgPool", "Relu"]
    assert all("optimize --for cpu" in fault.cure for fault in faults)
    result = tg.transforms.optimize_for_inference(graph, "y", target="cpu")
    assert not tg.check(result, target="cpu")
    with tg.Session(result) as session:
        assert session.run("y:0", {"x": x}).tolist() == x.mean((2, 3), keepdims=True).tolist()


def test_an_op_with_no_cpu_kernel_is_a_fault():
    graph = built(
        lambda: tf.raw_ops.CudnnRNNParamsSize(
            num_layers=1, num_units=2, input_size=3, T=tf.float32, S=tf.int32
        )
    )
    assert [fault.kind for fault in tg.check(graph, target="cpu").faults] == ["no-kernel"]
