import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tensorgraph as tg
from tensorgraph.cli import main
from tests.tf_models import WORDS, module, served

pytestmark = pytest.mark.filterwarnings("error::tensorgraph.errors.Notice")
X = np.float32([[1, 2, 3, 4]])


class Encoder(tf.Module):
    def __init__(self):
        self.w = tf.Variable(np.arange(8, dtype="float32").reshape(4, 2))

    @tf.function(autograph=False)
    def __call__(self, x, training=False):
        return x @ self.w * (0.0 if training else 1.0)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """Callables, and no signature."""
    root, offsets = tf.Module(), tf.constant(np.arange(200))
    root.encoder = Encoder()
    root.encoder(X, True), root.encoder(X), root.encoder(tf.ones([1, 4]))
    pairs = tf.lookup.KeyValueTensorInitializer(["a", "c"], tf.constant([0, 1], tf.int64))
    root.table = tf.lookup.StaticVocabularyTable(pairs, 1)
    root.seen = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
    root.seen.insert(["a"], tf.constant([10], tf.int64))

    def nested(batch, *, scale, bias):
        ids = root.table.lookup(batch["words"]) + root.seen.lookup(batch["words"]) + offsets[100]
        return {
            "ids": ids,
            "none": None,
            "more": (batch["pair"][0] - batch["pair"][1], scale - bias),
        }

    root.nested = tf.function(nested, autograph=False)
    one = tf.constant(1.0)
    root.nested({"words": tf.constant(WORDS), "pair": [one, one + 1]}, scale=one + 2, bias=one + 3)
    root.composite = tf.function(lambda r, s: (r * 2, s * 3), autograph=False)
    root.composite(tf.ragged.constant([[1.0], []]), tf.sparse.from_dense([0.0, 1.0]))
    root.power = tf.function(lambda x, n: {"x": x**n}, autograph=False)
    root.power(one, 2), root.power(one, 3)
    folder = str(tmp_path_factory.mktemp("hub"))
    tf.saved_model.save(root, folder, signatures={})
    return folder


def run(model, inputs):
    with tg.Session(model) as session:
        return session.run_signature("serving_default", inputs)


def test_the_trace_for_inference_is_the_default(hub):
    expected = tf.saved_model.load(hub).encoder(X).numpy()
    for name in ("encoder", "encoder.__call__", "encoder/__call__"):
        model = tg.load_model(hub, function=name)
        for each in (model, tg.freeze(model)):
            np.testing.assert_array_equal(run(each, {"x": X})["output_0"], expected)


def test_traces_are_listed_and_chosen(hub, capsys):
    assert main(["inspect", hub, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["parameters"] == 8
    traces = [trace["arguments"] for trace in report["callables"]["encoder.__call__"]]
    number = traces.index("x=float32 (1, 4), training=True")
    assert not run(tg.load_model(hub, function=f"encoder:{number}"), {"x": X})["output_0"].any()
    with pytest.warns(tg.errors.Notice, match="power:0 is taken"):
        tg.load_model(hub, function="power")
    models = [tg.freeze(tg.load_model(hub, function=f"power:{n}")) for n in (0, 1)]
    assert {float(run(model, {"x": 2})["x"]) for model in models} == {4, 8}
    for name, cause in (("power:2", r"power:1 \(x="), ("nestde", "Did you mean 'nested'")):
        with pytest.raises(tg.errors.UnknownNameError, match=cause):
            tg.load_model(hub, function=name)


def test_structures_constants_and_tables(hub, tmp_path):
    model = tg.load_model(hub, function="nested")
    inputs = {"batch_words": WORDS, "batch_pair_0": 5, "batch_pair_1": 3, "scale": 9, "bias": 2}
    expected = {"ids": [101, 110, 102], "more_0": 2, "more_1": 7}
    np.testing.assert_equal(run(model, inputs), expected)
    with pytest.warns(tg.errors.Notice, match="init_all_tables"):
        np.testing.assert_equal(run(tg.freeze(model), inputs), expected)
    tg.save_model(model, tmp_path / "m")
    np.testing.assert_equal(served(tmp_path / "m", inputs), expected)


def test_ragged_and_sparse_tensors(hub):
    inputs = {"r": ([1, 2], [0, 0, 2]), "s": ([[1]], [5], [2])}
    ragged, sparse = run(tg.load_model(hub, function="composite"), inputs).values()
    np.testing.assert_equal([*ragged, *sparse], [[2, 4], [0, 0, 2], [[1]], [15], [2]])


def test_assets(tmp_path):
    for name, key, inputs in (("score", "serving_default", {"text": WORDS}), ("read", "read", {})):
        model, expected = tg.load_model(module(), function=name), served(module(), inputs, key)
        np.testing.assert_equal(run(model, inputs), expected)
        tg.save_model(model, tmp_path / name)
        np.testing.assert_equal(served(tmp_path / name, inputs), expected)


def test_another_checkpoint(hub, tmp_path):
    root = tf.Module()
    root.first, root.encoder = tf.Variable(1.0), Encoder()
    root.encoder.w.assign(tf.ones([4, 2]))
    prefix = tf.train.Checkpoint(root).write(str(tmp_path / "c"))
    model = tg.load_model(hub, checkpoint=prefix, function="encoder")
    assert run(model, {"x": X})["output_0"].tolist() == [[10, 10]]
    with pytest.raises(tg.errors.UnknownNameError, match="no value for"):
        tg.load_model(hub, checkpoint=prefix, function="nested")


def test_commands(hub, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for command, *rest in (
        ("freeze", "f.pb"),
        ("optimize", "o.pb"),
        ("run", "--feed=x=[[1,0,0,1]]"),
    ):
        assert main([command, hub, *rest]) == 2
        assert "--function from 'composite'" in capsys.readouterr().err
        assert main([command, hub, *rest, "--function", "encoder"]) == 0
    assert "[[6., 8.]]" in capsys.readouterr().out
    assert main(["draw", hub, "f.svg", "--function=encoder", "--expand=*"]) == 0
    assert "MatMul" in Path("f.svg").read_text()
    assert main(["inspect", hub, "--function=encoder"]) == 0
    assert "8 parameters" in capsys.readouterr().out
