import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph import transforms
from tests.reference import tf
from tests.transforms.helpers import built, placeholder, run, types

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(2, 64)).astype("f")


def size(graph):
    return len(tg.dumps(graph, "pb"))


def codes(*shape):
    return RANDOM.integers(0, 127, shape).astype("u1")


def quantized(shape):
    return tf.constant(codes(*shape), tf.quint8)


FORMS = {
    "float16": lambda s: tf.cast(tf.identity(RANDOM.normal(size=s).astype("f2")), "float32"),
    "bfloat16": lambda s: tf.cast(tf.constant(RANDOM.normal(size=s), tf.bfloat16), "float32"),
    "scaled": lambda s: RANDOM.random(s[1], "f") * tf.cast(tf.constant(codes(*s)), "float32"),
    "affine": lambda s: (tf.cast(tf.constant(codes(*s)), "float32") - 64) * 0.01 + 0.1,
    "transposed": lambda s: tf.transpose(tf.cast(tf.constant(codes(*s[::-1])), "float32") / 99),
    "dequantized": lambda s: tf.quantization.dequantize(quantized(s), -1.0, 1.0, "MIN_FIRST"),
}


@pytest.mark.parametrize("form", FORMS)
def test_optimize_folds_a_batch_norm_and_keeps_its_weights_compressed(form):
    def make():
        mean, variance, offset, scale = RANDOM.random((4, 96), "f")
        h = placeholder(None, 64) @ FORMS[form]((64, 96))
        return tf.nn.batch_normalization(h, mean, variance, offset, scale, 0.1)

    graph, lines = built(make, add_shapes=False), []
    result = transforms.optimize_for_inference(graph, "y", report=lines.append)
    assert size(result) < size(graph)
    assert f"Bytes: {size(graph):,} before, {size(result):,} after" in lines
    assert "Batch norms and scales folded: 1" in lines and types(result)["Mul"] <= 2
    transforms.verify(graph, result, "y", tolerance=1e-5)


@pytest.mark.parametrize("form", ["scaled", "dequantized"])
def test_weights_of_any_size_are_expanded_on_request(form):
    graph = built(lambda: placeholder(None, 64) @ FORMS[form]((64, 4200)))
    result = transforms.fold_constants(graph, "y", expand_weights=True)
    assert set(types(result)) == {"Placeholder", "Const", "MatMul", "Identity"}
    np.testing.assert_allclose(run(result, x=X), run(graph, x=X), 1e-5)


def test_what_is_small_or_ends_up_small_is_still_folded():
    def make():
        return placeholder(32) + tf.reduce_sum(FORMS["float16"]((32, 32)), 0) + FORMS["float16"](32)

    assert "Cast" not in types(transforms.fold_constants(built(make), "y"))


def weights(*shape):
    return RANDOM.normal(size=shape).astype("f")


@pytest.mark.parametrize("v1", [True, False])
@pytest.mark.parametrize(("dtype", "share", "error"), [("float16", 0.6, 2e-3), ("int8", 0.4, 0.03)])
def test_weights_shrink_in_loops_too_and_stay_small(dtype, share, error, v1):
    def make():
        h = placeholder(None, 64) @ weights(64, 128)
        return tf.while_loop(lambda i, _: i < 2, lambda i, h: (i + 1, h @ inner), [0, h])[1]

    inner, lines = weights(128, 128), []
    graph = built(make, v1)
    result = transforms.compress_weights(graph, dtype, "y", report=lines.append)
    assert lines[0] == "Weights compressed: 2" and 0 < float(lines[1].split()[2]) < error / 4
    assert (
        size(transforms.optimize_for_inference(result, "y")) <= size(result) < share * size(graph)
    )
    transforms.verify(graph, result, "y", tolerance=error)


SPREAD = np.logspace(-4, 4, 32, dtype="f")


@pytest.mark.parametrize(
    "layer",
    [
        lambda x: x @ (weights(64, 32) * SPREAD),
        lambda x: tf.matmul(x, tf.identity(weights(32, 64) * SPREAD[:, None]), transpose_b=True),
        lambda _: tf.transpose(tf.gather(weights(32, 64) * SPREAD[:, None], tf.range(32))),
    ],
)
def test_each_channel_has_its_own_scale(layer):
    graph = built(lambda: layer(placeholder(None, 64)) / SPREAD)
    result = transforms.compress_weights(transforms.compress_weights(graph, "float16"), "int8")
    assert any(t.dtype == tg.int8 for op in result for t in op.outputs)
    np.testing.assert_allclose(run(result, x=X), run(graph, x=X), atol=0.4)


@pytest.mark.parametrize("dtype", ["float16", "int8"])
@pytest.mark.parametrize("extreme", [-1e9, -np.inf, np.nan])
def test_a_mask_that_would_not_survive_stays(dtype, extreme):
    mask, lines = np.where(np.eye(32), extreme, weights(32, 32)).astype("f"), []
    result = transforms.compress_weights(built(lambda: mask), dtype, report=lines.append)
    assert lines[0].startswith("Not compressed") and "Cast" not in types(result)


def test_variables_and_other_dtypes_get_advice():
    graph = built(lambda: tf.Variable(tf.zeros([32, 32])))
    with pytest.warns(tg.errors.Notice, match="Freeze the model first"):
        transforms.compress_weights(graph, "int8")
    with pytest.raises(tg.Error, match="float16 or int8"):
        transforms.compress_weights(graph, "int32")
