import os
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf2

import tensorgraph as tg
from tensorgraph.proto.model_pb2 import SavedModel
from tests.reference import tf
from tests.tf_models import WORDS, estimator_like, files_in, module, served

X = np.array([[1, 2]], "float32")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored(folder):
    return SavedModel.FromString(Path(folder, "saved_model.pb").read_bytes())


def authored():
    with tg.Session(tg.Graph()) as session:
        x = tg.placeholder(tg.float32, ["batch", 2], name="x")
        w = tg.Variable([[1.0], [1.0]], name="w")
        offset = tg.Variable(100.0, collections=[tg.GraphKeys.LOCAL_VARIABLES])
        tg.add_to_collection("__private", object())
        session.run(tg.global_variables_initializer())
        session.run(w.assign([[2.0], [3.0]]))
        return tg.Model.from_session(session, [x], {"y": x @ w + offset})


@pytest.mark.parametrize("source", [estimator_like, module])
def test_an_unedited_model_keeps_every_byte(source):
    tg.save_model(tg.load_model(source()), "copy")
    assert files_in(Path("copy")) == files_in(source())


def test_an_edited_model_keeps_its_objects():
    model = tg.load_model(module())
    (name,) = (name for name, value in model.variables.items() if not value.shape)
    model.variables[name] = 0
    signature = model.signatures["serving_default"]
    model.add_signature("negated", signature.inputs, {"y": -signature.outputs["scores"]})
    del model.signatures["ragged"]
    with pytest.warns(tg.errors.Notice, match="'negated' serve .* will not list them"):
        tg.save_model(model, "copy")
    assert files_in(module()).keys() - files_in(Path("copy")).keys() == {"fingerprint.pb"}
    assert served("copy", {"text": WORDS}, "negated")["y"][:, 0].tolist() == [0, -10, 0]
    assert "ragged" not in stored("copy").meta_graphs[0].signature_def
    loaded = tf2.saved_model.load("copy")
    assert loaded.score(WORDS)["scores"][:, 0].numpy().tolist() == [0, 10, 0]


def test_a_trained_part_is_saved_over_its_own_folder():
    shutil.copytree(estimator_like(), "m")
    Path("m/README").write_text("mine")
    model = tg.load_model("m")
    first = model.variables["rows/part_0"]
    with tg.Session(model) as session:
        session.run_signature("count", {})
        model.update_variables(session)
    model.variables["rows/part_1"] = np.zeros((2, 2))
    model.graph.rename("words", "tokens")
    tg.save_model(model, "m")
    assert tg.read_checkpoint("m")["rows"].tolist() == [*first.tolist(), [0, 0], [0, 0]]
    assert served("m", {"text": WORDS})["scores"][2].tolist() == [0.5, 0.5]
    assert model.variables["scale"] == 4
    assert stored("m").meta_graphs[0] == stored(estimator_like()).meta_graphs[0]
    assert sorted(os.listdir("m")) == ["README", "assets", "saved_model.pb", "variables"]


@pytest.mark.parametrize("prepare", [lambda model: model, tg.freeze])
def test_an_authored_model_is_taken_by_both_of_tensorflows_loaders(prepare):
    model = prepare(authored())
    size = len(model.graph)
    tg.save_model(model, "serving/1")
    assert len(model.graph) == size
    assert served("serving/1", {"x": X})["y"] == 108
    loaded = tf2.saved_model.load("serving/1")
    assert loaded.signatures["serving_default"](x=tf.constant(X))["y"].numpy() == 108
    signature = stored("serving/1").meta_graphs[0].signature_def["serving_default"]
    assert signature.method_name == "tensorflow/serving/predict"
    assert [dim.size for dim in signature.outputs["y"].tensor_shape.dim] == [-1, 1]
    with tg.Session(tg.load_model("serving")) as session:
        assert session.run_signature(inputs={"x": X})["y"] == 108


@pytest.mark.filterwarnings("ignore::tensorgraph.errors.Notice")
@pytest.mark.parametrize("source", [estimator_like, module])
def test_a_frozen_model_takes_its_tables_and_assets_along(source):
    shutil.copytree(source(), "m")
    tg.save_model(tg.freeze(tg.load_model("m")), "frozen")
    shutil.rmtree("m")
    np.testing.assert_equal(served("frozen", {"text": WORDS}), served(source(), {"text": WORDS}))


@pytest.mark.filterwarnings("ignore::tensorgraph.errors.Notice")
def test_sparse_and_ragged_signatures_are_written():
    tg.save_model(tg.freeze(tg.load_model(module()), "ragged"), "ragged")
    ragged = tf2.saved_model.load("ragged").signatures["ragged"](x=tf.constant([1.0, 2.0]))["r"]
    assert ragged.to_list() == [[2], [4]]
    tg.save_model(tg.freeze(tg.load_model(estimator_like()), "sparse"), "sparse")
    info = stored("sparse").meta_graphs[0].signature_def["sparse"].outputs["twice"]
    assert (info.coo_sparse.values_tensor_name, info.dtype) == ("twice/values:0", 1)


@pytest.mark.filterwarnings("ignore::tensorgraph.errors.Notice")
def test_a_frozen_file_is_wrapped_with_its_tables():
    tg.save(tg.freeze(tg.load_model(estimator_like())).graph, "frozen.pb")
    assert [op.name for op in tg.load_model("frozen.pb").initializers] == ["init_all_tables"]
    tg.save_model(tg.Model(tg.load("frozen.pb"), {"text": "words"}, "scores"), "m")
    expected = served(estimator_like(), {"text": WORDS})["scores"]
    np.testing.assert_equal(served("m", {"text": WORDS})["scores"], expected)


def test_a_new_variable_costs_the_object_graph():
    model = tg.load_model(module())
    with model.graph.as_default():
        model.add_signature("new", None, {"y": tg.Variable(0.0, name="added") * 2})
    model.variables["added"] = 4
    with pytest.warns(tg.errors.Notice, match="loses its object graph"):
        tg.save_model(model, "m")
    assert served("m", {}, "new") == {"y": 8}


@pytest.mark.filterwarnings("ignore::tensorgraph.errors.Notice")
def test_a_meta_graph_becomes_a_saved_model_with_a_new_variable():
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.string, [None], name="x")
        table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [2.0]), 1.0)
        tf.multiply(table.lookup(x), tf.Variable(3.0, use_resource=False), name="y")
        tf.Variable(0, name="unused")
        session.run(tf.global_variables_initializer())
        tf.train.Saver().save(session, "./m")
    model = tg.load_model("m.meta")
    model.add_signature("serving_default", "x", "y")
    tg.save_model(model, "same")
    assert served("same", {"x": WORDS})["y"].tolist() == [3, 6, 3]
    with model.graph.as_default():
        total = model.graph.get_tensor_by_name("y") + tg.Variable(0.0, name="bias")
    model.add_signature("serving_default", "x", {"y": total})
    with pytest.raises(tg.errors.GraphError, match="'bias' have no values"):
        tg.save_model(model, "more")
    model.variables["bias"] = 1
    model.graph.remove(["init", "unused/Assign"])
    tg.save_model(model, "more")
    assert served("more", {"x": WORDS})["y"].tolist() == [4, 7, 4]


def test_a_failed_save_leaves_the_folder(monkeypatch):
    shutil.copytree(module(), "m")
    model = authored()
    model.variables["w"] = "text"
    for target in ("m", "new"):
        with pytest.raises(tg.errors.DTypeError, match="'w'"):
            tg.save_model(model, target)
    rename = Path.replace

    def fail_at_the_last_step(source, target):
        if source.name == "saved_model.pb" and source.parent.name == "new":
            raise OSError(28, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", fail_at_the_last_step)
    with pytest.raises(tg.errors.FileError, match="No space left"):
        tg.save_model(authored(), "m")
    assert files_in(Path("m")) == files_in(module())
    assert (os.listdir(), sorted(os.listdir("m"))) == (["m"], sorted(os.listdir(module())))


def test_targets_that_are_refused():
    model = authored()
    tg.save_model(model, "serving/3")
    Path("project/variables").mkdir(parents=True)
    Path("file").touch()
    for target, cause in (("serving", "serving/4"), ("project", "'variables'"), ("file", "a file")):
        with pytest.raises(tg.errors.FileError, match=cause):
            tg.save_model(model, target)
    with pytest.raises(tg.errors.DTypeError, match="from_session"):
        tg.save_model(model.graph, "m")


def test_a_link_to_outside_is_not_copied(tmp_path):
    shutil.copytree(module(), "m")
    Path("outside").write_text("private")
    Path("m/assets.extra/link").symlink_to(tmp_path / "outside")
    Path("m/assets.extra/loop").symlink_to(tmp_path / "m/assets.extra")
    with pytest.warns(tg.errors.Notice, match="link is not copied"):
        tg.save_model(tg.load_model("m"), "copy")
    assert files_in(Path("copy")) == files_in(module())
    shard = Path("m/variables/variables.data-00000-of-00001")
    shard.symlink_to(shard.rename(tmp_path / "shard"))
    with pytest.raises(tg.errors.FileError, match="is outside"):
        tg.save_model(tg.load_model("m"), "copy")


def test_weights_in_npz():
    values = {
        "file": np.ones(2, tg.bfloat16.numpy),
        "a/b": ["x", "yz"],
        "q": np.ones(1, tg.qint8.numpy),
    }
    tg.export_weights(values, "w.npz")
    with np.load("w.npz") as found:
        assert {k: v.tolist() for k, v in found.items()} == {
            "file": [1, 1],
            "a/b": [b"x", b"yz"],
            "q": [1],
        }
    assert tg.export_weights(authored(), "w.npz") == ["w"]
    assert "w" in tg.export_weights(tg.freeze(authored()), "w.npz")
    with np.load("w.npz") as found:
        assert found["w"].tolist() == [[2], [3]]


def test_files_beside_a_download_are_not_taken_for_the_models():
    tg.save_model(authored(), "downloads")
    Path("downloads/saved_model.pb").rename("downloads/net.pb")
    Path("downloads/letter.txt").write_text("private")
    tg.save_model(tg.load_model("downloads/net.pb"), "m")
    assert sorted(os.listdir("m")) == ["saved_model.pb", "variables"]


def test_what_is_not_saved_is_named():
    tg.save_model(authored(), "m")
    Path("m/logs").mkdir()
    model = tg.load_model("m")
    with warnings.catch_warnings(action="error", category=tg.errors.Notice):
        tg.save_model(model, "m")
    with pytest.warns(tg.errors.Notice, match="'logs' are no part"):
        tg.save_model(model, "copy")
    model.variables["W"] = 0
    with pytest.warns(tg.errors.Notice, match="'W' are not saved.*Did you mean 'w'"):
        tg.save_model(model, "m")


@pytest.mark.filterwarnings("ignore::tensorgraph.errors.Notice")
def test_signatures_that_a_model_does_not_show_go_with_their_nodes():
    shutil.copytree(module(), "m")
    saved = stored("m")
    saved.meta_graphs[0].graph_def.node.add(name="train", op="NoOp")
    saved.meta_graphs[0].signature_def["__saved_model_train_op"].outputs["op"].name = "train"
    Path("m/saved_model.pb").write_bytes(saved.SerializeToString())
    model = tg.load_model("m")
    model.graph.remove(["train"])
    tg.save_model(model, "m")
    assert stored("m") == stored(module())
    model.graph.remove(model.initializers)
    with pytest.raises(tg.errors.GraphError, match=r"'NoOp'.*model\.initializers"):
        tg.save_model(model, "m")


@pytest.mark.filterwarnings("ignore::tensorgraph.errors.Notice")
def test_other_meta_graphs_keep_their_values_when_one_loses_its_variables():
    model = tg.load_model(estimator_like(), tags="train")
    model.initializers, model.assets = [], {}
    model.graph.remove(list(model.graph))
    tg.save_model(model, "m")
    np.testing.assert_equal(served("m", {"text": WORDS}), served(estimator_like(), {"text": WORDS}))


def test_the_assets_of_a_meta_file_are_found_under_their_new_names():
    shutil.copytree(module(), "m")
    meta = stored("m").meta_graphs[0]
    meta.asset_file_def[0].filename = "en/vocabulary.txt"
    os.renames("m/assets/vocabulary.txt", "m/assets/en/vocabulary.txt")
    Path("m/graph.meta").write_bytes(meta.SerializeToString())
    tg.save_model(tg.load_model("m/graph.meta", checkpoint="m"), "copy")
    assert served("copy", {}, "read") == {"content": b"a\nb\nc\n"}
