import pytest

import tensorgraph as tg
from tests.reference import tf
from tests.transforms.helpers import built, placeholder


def test_default_attrs_that_tensorflow_1_lacks_are_a_fault_and_are_removed():
    graph = built(lambda: tf.matmul(placeholder(2, 2), tf.ones([2, 2])))
    (fault,) = tg.check(graph, target="tf1.15").faults
    assert "'grad_a'" in fault.problem and fault.cure == "Use `optimize --for tf1.15`"
    old = tg.transforms.optimize_for_inference(graph, ["y"], target="tf1.15")
    assert not tg.check(old, target="tf1.15")


def test_an_unknown_target_is_refused():
    with pytest.raises(tg.Error, match=r"no target 'tf1'.*tf1\.15"):
        tg.check(tg.Graph(), target="tf1")


def test_tensorflow_1_gets_its_channels_last():
    graph = built(lambda: tf.nn.avg_pool2d(placeholder(1, 3, 2, 2), 2, 2, "VALID", "NCHW"))
    assert [fault.node for fault in tg.check(graph, target="tf1.15").faults] == ["AvgPool"]
    old = tg.transforms.optimize_for_inference(graph, ["y"], target="tf1.15")
    assert not tg.check(old, target="tf1.15")
