import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.runtime.op_lists import library_op_list
from tensorgraph.transforms import optimize_for_inference
from tests.reference import tf
from tests.transforms.helpers import built, placeholder, run, types
from tests.transforms.targets.cases import CASES, REFUSED, X, graph_of


@pytest.mark.filterwarnings("ignore:Still refused")
@pytest.mark.parametrize("case", CASES)
def test_each_target_takes_the_result_which_has_the_same_values(case):
    graph = graph_of(case)
    expected = run(graph, x=X)
    for target in "tflite", "onnx", "tfjs", "opencv", "tf1.15":
        result = optimize_for_inference(graph, ["y"], target=target)
        faults = tg.check(result, target=target)
        assert bool(faults) == ((target, case) in REFUSED), str(faults)
        np.testing.assert_allclose(run(result, x=X), expected, 1e-4, 1e-4, err_msg=target)


@pytest.mark.parametrize(
    ("target", "case", "gone", "new"),
    [
        ("onnx", "recurrence", "StatelessWhile", "Pack"),
        ("onnx", "gelu", "Erfc", "Erf"),
        ("tflite", "older_gelu", "Erf", "Erfc"),
        ("tfjs", "asserted", "Assert", "Mul"),
        ("opencv", "upsampling", "Tile", "ResizeNearestNeighbor"),
    ],
)
def test_check_names_the_op_that_optimize_replaces(target, case, gone, new):
    graph = graph_of(case)
    faults = tg.check(graph, target=target).faults
    bodies = [graph.functions[f.function].graph if f.function else graph for f in faults]
    assert gone in {body[fault.node].type for body, fault in zip(bodies, faults)}
    found = types(optimize_for_inference(graph, ["y"], target=target))
    assert found[new] and not found[gone]


def test_a_loop_stays_where_the_target_takes_it_and_each_list_is_new():
    found = types(optimize_for_inference(graph_of("recurrence"), ["y"], target="tfjs"))
    assert found["StatelessWhile"] == 1 and found["TensorListReserve"] == 2


def test_what_stays_refused_is_a_notice():
    graph = built(lambda: tf.math.digamma(placeholder(2)))
    with pytest.warns(tg.errors.Notice, match="does not take the op 'Digamma'"):
        optimize_for_inference(graph, ["y"], target="onnx")


@pytest.mark.parametrize("case", ["dense", "attention", "selection", "batch_norm", "recurrence"])
def test_ops_are_downgraded_against_an_op_list(case):
    newer = {"AddV2", "BatchMatMulV2", "Einsum", "SelectV2", "DivNoNan", "FusedBatchNormV3"}
    newer |= {"StatelessWhile"}
    ops = library_op_list()
    older = type(ops)(op=[op for op in ops.op if op.name not in newer])
    graph = graph_of(case)
    assert tg.check(graph, against=older)
    result = optimize_for_inference(graph, ["y"], against=older)
    assert not tg.check(result, against=older)
    np.testing.assert_allclose(run(result, x=X), run(graph, x=X), 1e-4, 1e-4)


def test_an_op_that_stays_refused_is_not_rewritten_in_each_round():
    graph = built(lambda: tf.stack([tf.shape(placeholder(None, 3))[0], 2]))
    with pytest.warns(tg.errors.Notice, match="'Shape'. Give the inputs static shapes|int32"):
        assert len(optimize_for_inference(graph, ["y"], target="opencv")) < 20


def test_a_converter_is_given_only_what_the_signatures_need():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [2], name="x")
        tg.raw_ops.Digamma(x=x)
        model = tg.Model(graph, {"x": x}, {"y": x * 2})
    assert tg.check(graph, target="tflite") and not tg.check(model, target="tflite")


@pytest.mark.parametrize(("target", "stays"), [("tfjs", False), ("onnx", False), ("tf1.15", True)])
def test_weights_are_expanded_if_the_target_refuses_their_decoder(target, stays):
    codes = np.random.default_rng(0).integers(0, 256, (16, 16), np.uint8)
    with tg.Graph().as_default() as graph:
        weights = tg.raw_ops.Dequantize(
            input=tg.constant(codes, tg.quint8), min_range=-1.0, max_range=1.0
        )
        tg.matmul(tg.placeholder(tg.float32, [1, 16], name="x"), weights, name="y")
    result, x = optimize_for_inference(graph, ["y"], target=target), np.ones((1, 16), np.float32)
    assert not tg.check(result, target=target) and ("Dequantize" in types(result)) == stays
    np.testing.assert_allclose(run(result, x=x), run(graph, x=x), 1e-4, 1e-4)
