import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorgraph as tg
from tensorgraph.cli import main
from tests.tf_models import files_in, served

X = np.float32([[1, 2, 3]])


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    x = keras.Input((3,))
    layers = keras.layers.Dense(2, name="dense"), keras.layers.BatchNormalization(name="norm")
    model = keras.Model(x, layers[1](layers[0](x)))
    model.set_weights([np.random.default_rng(0).random(w.shape) for w in model.weights])
    folder = tmp_path_factory.mktemp("keras")
    tf.saved_model.save(model, str(folder))
    return model, folder


def test_the_variables_that_are_read_get_the_values(saved, tmp_path):
    original, folder = saved
    model = tg.load_model(folder)
    tg.export_weights(model, tmp_path / "w.npz")
    expected = {weight.path: weight.numpy() for weight in original.weights}
    np.testing.assert_equal(dict(np.load(tmp_path / "w.npz")), expected)
    for each in (model, tg.freeze(model)):
        with tg.Session(each) as session:
            found = session.run_signature("serving_default", {"inputs": X})["output_0"]
        np.testing.assert_allclose(found, original(X), rtol=1e-5)
    tg.save_model(model, tmp_path / "same")
    assert files_in(tmp_path / "same") == files_in(folder)


def test_repair_makes_it_load_in_a_session(saved, tmp_path):
    (original, folder), fixed = saved, str(tmp_path / "fixed")
    assert [fault.kind for fault in tg.check(tg.load_model(folder)).faults] == ["restores-copies"]
    assert main(["check", str(folder)]) == 1
    assert main(["repair", str(folder), fixed, "--to", "savedmodel"]) == main(["check", fixed]) == 0
    loaded = tf.saved_model.load(fixed)
    assert hasattr(loaded, "_operations"), "the object graph is kept"
    for found in (served(fixed, {"inputs": X}), loaded.signatures["serving_default"](inputs=X)):
        np.testing.assert_allclose(found["output_0"], original(X), rtol=1e-5)


@pytest.mark.parametrize(
    "transform", [tg.transforms.optimize_for_inference, tg.transforms.inline_functions]
)
def test_a_transform_keeps_the_values(saved, transform, tmp_path):
    original, folder = saved
    tg.save_model(tg.transforms.repair(transform(tg.load_model(folder))), tmp_path / "m")
    found = served(tmp_path / "m", {"inputs": X})["output_0"]
    np.testing.assert_allclose(found, original(X), rtol=1e-5)
