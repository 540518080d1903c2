"""What `optimize` writes for a target runs there, and `check` passes nothing that does not."""

import numpy as np
import pytest

import tensorgraph as tg
from tests.reference import tf
from tests.transforms.helpers import built, placeholder, run, types
from tests.transforms.targets.cases import CASES, REFUSED, X, graph_of, weights
from tools.targets.consumers import RUNNERS, TF1_PYTHON


def run_in(target, graph, outputs, folder):
    if target == "tf1.15" and not TF1_PYTHON.exists():
        pytest.skip("installing TensorFlow 1.15 takes micromamba and x86-64")
    path = folder / ("model.json" if target == "tfjs" else "model.pb")
    tg.save(graph, path)
    return RUNNERS[target](path, {"x": X}, outputs)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("target", RUNNERS)
def test_a_graph_that_passes_the_check_gives_tensorflows_results(target, case, tmp_path):
    graph = graph_of(case)
    result = tg.transforms.optimize_for_inference(graph, ["y"], target=target)
    faults = tg.check(result, target=target)
    assert bool(faults) == ((target, case) in REFUSED), str(faults)
    if not faults:
        (found,) = run_in(target, result, ["y"], tmp_path)
        np.testing.assert_allclose(found, run(graph, x=X), 1e-3, 1e-3)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", ["float16", "int8"])
@pytest.mark.parametrize("target", RUNNERS)
def test_two_outputs_of_compressed_weights_and_any_batch(target, dtype, tmp_path):
    def make():
        h = tf.nn.conv2d(placeholder(None, 6, 8, 4), weights(3, 3, 4, 16), 1, "SAME")
        h = tf.nn.depthwise_conv2d(h, weights(5, 5, 16, 1), [1] * 4, "SAME")
        h = tf.nn.bias_add(tf.nn.conv2d(h, weights(1, 1, 16, 16), 1, "SAME"), weights(16), name="z")
        return tf.reduce_mean(tf.roll(h, 1, 3), [1, 2]) @ weights(16, 32)

    graph = tg.transforms.compress_weights(built(make), dtype, ["y", "z"])
    result = tg.transforms.optimize_for_inference(graph, ["y", "z"], target=target)
    assert not tg.check(result, target=target)
    assert types(result)["Cast"] == (0 if target == "opencv" else 4)
    with tg.Session(graph) as session:
        expected = session.run(["y:0", "z:0"], {"x": X})
    for found, wanted in zip(run_in(target, result, ["y", "z"], tmp_path), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-4 * np.abs(wanted).max())
