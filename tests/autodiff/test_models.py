"""Gradients of whole Keras models, as TensorFlow saved or froze them."""

import numpy as np
import pytest

import tensorgraph as tg
from tests import keras_models
from tests.reference import tf


def expected_gradients(name, tokens):
    """Of the sum of the squared outputs, for the embedding table and then the other weights."""
    model = keras_models.model(name)
    with tf.GradientTape() as tape:
        y = model(tokens)
        loss = y * y
    found = tape.gradient(loss, [variable.value for variable in model.trainable_variables])
    return [tf.convert_to_tensor(gradient).numpy() for gradient in found]


@pytest.mark.parametrize(
    ("name", "lowered"), [("lstm", False), ("lstm", True), ("transformer", False)]
)
def test_a_frozen_model(name, lowered):
    graph, tokens = tg.loads(keras_models.frozen(name, lowered)), keras_models.example(name)
    expected = expected_gradients(name, tokens)[0]
    constants = [op.output() for op in graph if op.type == "Const" and op.users()]
    (table,) = [tensor for tensor in constants if tensor.shape == expected.shape]
    y = graph["Identity"].output()
    with tg.Session(graph) as session:
        session.run(y, {"x:0": tokens})
        gradient = tg.convert_to_tensor(tg.gradients(y * y, table)[0])
        np.testing.assert_allclose(session.run(gradient, {"x:0": tokens}), expected, atol=1e-5)


def test_a_saved_model_in_a_live_session(tmp_path):
    tokens, module = keras_models.example("lstm"), tf.Module()
    module.weights = [variable.value for variable in keras_models.model("lstm").weights]
    tf.saved_model.save(module, str(tmp_path), keras_models.trace("lstm"))
    model = tg.load_model(tmp_path)
    signature = model.signatures["serving_default"]
    (x,), (y,) = signature.inputs.values(), signature.outputs.values()
    expected = expected_gradients("lstm", tokens)
    with tg.Session(model) as session:
        session.run(y, {x: tokens})
        handles = [tensor for tensor in y.op.inputs if tensor.dtype is tg.resource]
        found = [tg.convert_to_tensor(gradient) for gradient in tg.gradients(y * y, handles)]
        for value, wanted in zip(session.run(found, {x: tokens}), expected, strict=True):
            np.testing.assert_allclose(value, wanted, atol=1e-5)
