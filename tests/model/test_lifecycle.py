"""Models that are loaded, changed and handed on keep what they need, or say what they lose."""

import warnings
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf2

import tensorgraph as tg
from tensorgraph.cli import main
from tensorgraph.errors import Notice
from tests.reference import tf


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scorer(folder="model", words="a\nb\n"):
    """A TF2 model with a variable, and a table from an asset."""
    Path("words.txt").write_text(words)
    root, index = tf2.Module(), tf2.lookup.TextFileIndex
    root.scale = tf2.Variable(2.0)
    root.table = tf2.lookup.StaticHashTable(
        tf2.lookup.TextFileInitializer(
            "words.txt", tf2.string, index.WHOLE_LINE, tf2.int64, index.LINE_NUMBER
        ),
        -1,
    )
    score = tf2.function(
        lambda word: {"score": root.scale * tf2.cast(root.table.lookup(word), tf2.float32)},
        input_signature=[tf2.TensorSpec([None], tf2.string)],
        autograph=False,
    )
    tf2.saved_model.save(root, folder, {"serving_default": score})
    return tg.load_model(folder)


def score_of(model):
    with tg.Session(model) as session:
        return session.run_signature(inputs={"word": ["b"]})["score"].tolist()


def test_tensorflow_2_sees_a_changed_signature():
    model = scorer()
    signature = model.signatures["serving_default"]
    model.add_signature(
        "serving_default", signature.inputs, {"score": signature.outputs["score"] * 5}
    )
    with pytest.warns(Notice, match="'serving_default' have changed"):
        tg.save_model(model, "edited")
    loaded = tf2.saved_model.load("edited")
    assert loaded.signatures["serving_default"](word=tf2.constant(["b"]))["score"].numpy() == [10]


def test_an_edit_that_changes_no_signature_keeps_the_object_graph():
    model = scorer()
    output = model.signatures["serving_default"].outputs["score"]
    model.graph.rename(output.op, "renamed")
    tg.negative(output)
    with warnings.catch_warnings(action="error", category=Notice):
        tg.save_model(model, "edited")
    assert tf2.saved_model.load("edited").scale.numpy() == 2


@pytest.mark.filterwarnings("ignore:Run 'init_all_tables'")
@pytest.mark.filterwarnings("ignore:The graph came from")
def test_the_loads_of_tables_are_kept_or_missed_aloud():
    model = scorer()
    with tg.Session(model) as session:
        tg.save_model(tg.Model.from_session(session, signatures=model.signatures), "again")
    assert score_of(tg.load_model("again")) == [2]
    frozen = tg.freeze(model)
    with pytest.warns(Notice, match="Name 'init_all_tables' among the outputs"):
        cut = tg.transforms.extract(frozen.graph, ["score"])
    with pytest.raises(tg.Error, match="Run the op that loads it first"):
        score_of(tg.Model(cut, signatures=frozen.signatures))
    prefixed = tg.Model(tg.transforms.add_prefix(frozen.graph, "net"))
    assert [op.name for op in prefixed.initializers] == ["net/init_all_tables"]


def test_models_differ_in_signatures_and_assets():
    model = scorer()
    assert not tg.diff(model, tg.load_model("model"))
    assert "asset" in {each.kind for each in tg.diff(model, scorer("other", "b\na\n"))}
    edited = tg.load_model("model")
    signature = edited.signatures["serving_default"]
    edited.add_signature("serving_default", signature.inputs, {"score": signature.inputs["word"]})
    edited.add_signature("extra", signature.inputs, signature.outputs)
    assert [each.detail for each in tg.diff(model, edited)] == [
        "signature extra added",
        "signature serving_default differs in output score",
    ]


def test_the_keys_of_a_signature_serve_as_names(capsys):
    scorer()
    assert main(["run", "model", '--feed=word=["b"]', "--fetch", "score"]) == 0
    assert capsys.readouterr().out == "score: float32 (1,)\n[2.]\n"
    assert main(["inspect", "model", "--input", "word=7", "--json"]) == 0


def test_training_resumes_from_a_meta_graph():
    with tf.Graph().as_default(), tf.Session() as session:
        w = tf.Variable(1.0, name="w", use_resource=True)
        tf.square(w, name="loss")
        step = tf.train.get_or_create_global_step()
        session.run(tf.global_variables_initializer())
        session.run(step.assign(7))
        tf.train.Saver().save(session, "run/model")
    model = tg.load_model("run/model")
    assert tg.dumps(model.graph, "pb") == tg.dumps(tg.load("run/model.meta"), "pb")
    with tg.Session(model) as session:
        assert [variable.name for variable in tg.trainable_variables()] == ["w:0"]
        step = tg.train.get_or_create_global_step()
        loss = model.graph["loss"].output()
        session.run(tg.train.GradientDescentOptimizer(0.25).minimize(loss, step))
        assert session.run([step, *tg.trainable_variables()]) == [8, 0.5]
        tg.train.Saver().save(session, "later/model")
    with tf.Graph().as_default():
        tf.train.import_meta_graph("later/model.meta")
        assert [variable.name for variable in tf.global_variables()] == ["w:0", "global_step:0"]


@pytest.mark.parametrize("command", ["freeze", "optimize"])
def test_a_flag_rules_out_a_branch_that_writes_before_freezing(command):
    with tg.Session(tg.Graph()) as session:
        x, training = tg.placeholder("float32", [], "x"), tg.placeholder("bool", [], "training")
        mean = tg.Variable(3.0, name="mean")
        y = tg.cond(training, lambda: x - mean.assign(x), lambda: x - mean)
        session.run(mean.initializer)
        tg.save_model(tg.Model.from_session(session, [x, training], {"y": y}), "model")
    assert main([command, "model", "out.pb"]) == 2
    assert main([command, "model", "out.pb", "--value", "training=false"]) == 0
    with tg.Session(tg.load("out.pb")) as session:
        assert session.run("y:0", {"x:0": np.float32(1)}) == -2
