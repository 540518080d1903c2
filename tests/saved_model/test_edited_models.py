import pickle
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf2

import tensorgraph as tg
from tensorgraph.cli import main
from tests.reference import tf
from tests.tf_models import WORDS, estimator_like, files_in, module, served

Notice = tg.errors.Notice


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_quietly(model, folder="out"):
    with warnings.catch_warnings(action="error", category=Notice):
        tg.save_model(model, folder)


def scores(folder):
    return served(folder, {"text": WORDS})["scores"].tolist()


def loaded_scores(folder, key="serving_default"):
    loaded = tf2.saved_model.load(folder)
    return loaded.signatures[key](text=tf.constant(WORDS))["scores"].numpy().tolist()


def with_captured_constant():
    root, offset = tf2.Module(), tf2.constant([1.5, 2.5])
    root.w = tf2.Variable(2.0, name="w")
    f = tf2.function(lambda x: {"y": x * root.w + offset}, autograph=False)
    tf2.saved_model.save(root, "in", f.get_concrete_function(tf2.TensorSpec([2], name="x")))


@pytest.mark.parametrize("source", [estimator_like, module])
def test_every_node_is_renamed_in_place(source):
    model = tg.load_model(source())
    names = sorted(model.variables)
    for op in model.graph:
        model.graph.rename(op, f"new/{op.name}")
    assert sorted(model.variables) == [f"new/{name}" for name in names]
    save_quietly(model)
    assert scores("out") == scores(source())
    assert source is not module or loaded_scores("out") == scores("out")
    with tg.Session(model) as session:
        assert session.run_signature(inputs={"text": WORDS})["scores"].tolist() == scores("out")


def test_values_follow_a_swap_of_names_also_in_a_copy_and_a_pickle():
    with tg.Graph().as_default() as graph:
        y = tg.Variable(0.0, name="a") - tg.Variable(0.0, name="b")
    model = tg.Model(graph, [], [y], variables={"a": 1.0, "b": 2.0})
    for each in model.copy(), pickle.loads(pickle.dumps(model)), model:
        for old, new in ("a", "c"), ("b", "a"), ("c", "b"):
            each.graph.rename(old, new)
        assert dict(each.variables) == {"a": 2, "b": 1}


def test_an_edited_graph_goes_back_into_its_model(capsys):
    with_captured_constant()
    assert main(["convert", "in", "g.yaml"]) == 0
    assert main(["convert", "g.yaml", "same", "--into", "in"]) == 0
    graph = tg.load("g.yaml")
    graph.set_attr("Const", "value", np.float32([10, 20]))
    graph.rename("w", "weight")
    tg.save(graph, "g.yaml")
    capsys.readouterr()
    assert main(["convert", "g.yaml", "out", "--into", "in"]) == 0
    assert capsys.readouterr().err == "note: Taken as renamed: 'w -> weight'.\n"
    loaded = tf2.saved_model.load("out")
    assert loaded.signatures["serving_default"](x=tf.ones(2))["y"].numpy().tolist() == [12, 22]
    assert served("out", {"x": [1, 1]})["y"].tolist() == [12, 22]
    assert loaded.w.numpy() == 2
    graph.rename("weight", "w")
    graph.set_attr("w", "shape", tg.TensorShape([3]))
    with pytest.raises(tg.errors.ShapeError, match="'w' is now"):
        tg.load_model("in").with_graph(graph)


def test_a_graph_that_is_put_back_keeps_all_of_a_tf1_model():
    model = tg.load_model(estimator_like())
    save_quietly(model.with_graph(tg.loads(tg.dumps(model.graph, "pb"))))
    assert files_in(Path("out")) == files_in(estimator_like())


def test_the_object_graph_lists_the_signatures_that_are_left(capsys):
    edits = ["--remove", "serving_default", "--rename", "read=serving_default"]
    assert main(["signature", str(module()), "out", *edits]) == 0
    assert not capsys.readouterr().err
    loaded = tf2.saved_model.load("out")
    assert sorted(loaded.signatures) == ["ragged", "serving_default"]
    assert loaded.signatures["serving_default"]()["content"].numpy() == b"a\nb\nc\n"
    assert loaded.scale.numpy() == 2


@pytest.mark.parametrize("source", [estimator_like, module])
def test_keys_are_renamed(source):
    edits = ["--rename-input", "text=t", "--rename-output", "scores=s"]
    assert main(["signature", str(source()), "out", *edits]) == 0
    assert served("out", {"t": WORDS})["s"].tolist() == scores(source())
    if source is module:
        found = tf2.saved_model.load("out").signatures["serving_default"](t=tf.constant(WORDS))
        assert found["s"].numpy().tolist() == scores(source())


def test_signatures_are_added_and_listed(capsys):
    source = str(estimator_like())
    assert main(["signature", source, "out", "--add", "echo", "--output", "w=words"]) == 0
    assert served("out", {"words": WORDS}, "echo")["w"].tolist() == WORDS.tolist()
    capsys.readouterr()
    assert main(["signature", "out"]) == 0
    assert "output w words:0 string" in " ".join(capsys.readouterr().out.split())
    for edit, cause in [
        (["--remove-input", "text"], "outputs need 'words'"),
        (["--remove", "cuont"], "Did you mean 'count'"),
        (["--rename", "count=sparse"], "already"),
        (["--rename-output", "words=scores"], "same key"),
    ]:
        assert main(["signature", source, "bad", *edit]) == 2
        assert cause in capsys.readouterr().err
    assert not Path("bad").exists()


def test_a_new_model_of_a_loaded_graph_says_what_it_lacks():
    old = tg.load_model(module())
    signatures = {"serving_default": old.signatures["serving_default"]}
    with pytest.warns(Notice) as said:
        tg.save_model(tg.Model(old.graph, signatures=signatures, variables=old.variables), "out")
    text = " ".join(str(each.message) for each in said)
    for part in "object graph", "'ragged', 'read'", "vocabulary.txt", "contents of", "fills the":
        assert part in text
    assert "values of" not in text


def test_narrowing_says_what_goes():
    model = tg.transforms.extract(tg.load_model(estimator_like()), "words")
    with pytest.warns(Notice, match="nodes that they need are gone.*'sparse'.*'variables'"):
        tg.save_model(model, "out")


@pytest.mark.parametrize("source", [estimator_like, module])
def test_what_a_session_put_into_a_table_is_saved(source):
    model = tg.load_model(source())
    table = model.graph[model.saved_tables[0].name].output()
    with model.graph.as_default():
        insert = tg.raw_ops.LookupTableInsertV2(table_handle=table, keys=["c"], values=[100.0])
    with tg.Session(model) as session:
        session.run(insert)
        expected = session.run_signature(inputs={"text": WORDS})["scores"].tolist()
        fresh = tg.Model.from_session(session, signatures=model.signatures)
        model.update_variables(session)
    save_quietly(model)
    with pytest.warns(Notice, match="came from a model"):
        tg.save_model(fresh, "fresh")
    assert scores("out") == scores("fresh") == expected != scores(source())


@pytest.mark.parametrize("is_changed", [False, True])
def test_a_damaged_checkpoint_is_not_copied(is_changed):
    shutil.copytree(module(), "m")
    model = tg.load_model("m")
    if is_changed:
        model.variables[next(n for n, v in model.variables.items() if not v.shape)] = 0
    shard = Path("m/variables/variables.data-00000-of-00001")
    shard.write_bytes(shard.read_bytes()[:-1] + b"\xff")
    with pytest.raises(tg.errors.FormatError, match="fails its checksum"):
        tg.save_model(model, "out")
    assert not Path("out").exists()


def test_a_replaced_checkpoint_is_not_copied():
    with_captured_constant()
    old, new = tg.load_model("in"), tg.load_model("in")
    new.variables["w"] = 5
    tg.save_model(new, "in")
    with pytest.raises(tg.errors.FormatError, match="written again"):
        tg.save_model(old, "out")


def test_the_state_of_an_iterator_is_verified_and_copied():
    with tf.Graph().as_default(), tf.Session() as session:
        iterator = tf.data.make_one_shot_iterator(tf.data.Dataset.range(3))
        session.run([iterator.get_next(), (step := tf.Variable(1)).initializer])
        state = tf.data.experimental.make_saveable_from_iterator(iterator)
        tf.train.Saver([step, state]).save(session, "./m")
    tg.save_model(tg.load_model("m.meta"), "out")
    shard = "data-00000-of-00001"
    assert Path(f"out/variables/variables.{shard}").read_bytes() == Path(f"m.{shard}").read_bytes()
