import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf2
from google.protobuf import text_format

import tensorgraph as tg
from tensorgraph.cli import main
from tensorgraph.formats.source import read_source
from tensorgraph.proto.model_pb2 import SavedModel
from tensorgraph.saved_model.meta_graphs import meta_graphs
from tests.reference import tf
from tests.tf_models import WORDS, estimator_like, files_in, module, served


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(model, inputs, key="serving_default"):
    with tg.Session(model) as session:
        return session.run_signature(key, inputs)


@pytest.mark.parametrize("source", [estimator_like, module])
def test_a_session_gives_tensorflows_results(source):
    expected = served(source(), {"text": WORDS})
    np.testing.assert_equal(run(tg.load_model(source()), {"text": WORDS}), expected)
    assert expected["scores"][1, 0] > 5, "the mutable table was restored"


def test_what_a_model_shows():
    model = tg.load_model(estimator_like())
    assert model.tags == ("serve",)
    assert sorted(model.variables) == ["rows/part_0", "rows/part_1", "scale"]
    whole = tg.read_checkpoint(estimator_like())["rows"]
    assert model.variables["rows/part_1"].tolist() == whole[3:].tolist()
    assert list(model.assets.values()) == [estimator_like() / "assets/vocabulary.txt"]
    assert model.graph.get_collection("numbers") == [7]
    assert not tg.load_model(estimator_like(), tags="train").signatures
    assert sorted(tg.load_model(module()).signatures) == ["ragged", "read", "serving_default"]


def test_sparse_and_ragged_signatures():
    given = ([[0, 1]], [2.0], [1, 2])
    twice = run(tg.load_model(estimator_like()), {"s": given}, "sparse")["twice"]
    assert (twice.indices.tolist(), twice.values.tolist()) == ([[0, 1]], [6])
    values, splits = run(tg.load_model(module()), {"x": [1, 2, 3]}, "ragged")["r"]
    assert (values.tolist(), splits.tolist()) == ([2, 4, 6], [0, 1, 3])


def test_signatures_are_described_without_a_checkpoint():
    shutil.copy(estimator_like() / "saved_model.pb", ".")
    train, serve = (json.loads(json.dumps(m.describe())) for m in meta_graphs(read_source(".")))
    assert train == {"tags": ["train"], "signatures": {}}
    text = {"name": "words:0", "op": "words", "index": 0, "dtype": "string", "shape": [None]}
    assert serve["signatures"]["serving_default"]["inputs"] == {"text": text}
    assert serve["signatures"]["sparse"]["inputs"]["s.indices"]["shape"] == [None, 2]
    ragged = meta_graphs(read_source(module()))[0].describe()["signatures"]["ragged"]
    assert list(ragged["outputs"]) == ["r.values", "r.row_splits_0"]
    with pytest.raises(tg.errors.FileError, match=r"variables\.index is missing"):
        tg.load_model(".")


def test_text_in_a_folder_of_versions():
    shutil.copytree(module(), "9")
    shutil.copytree(estimator_like(), "10")
    binary = Path("10/saved_model.pb")
    text = text_format.MessageToString(SavedModel.FromString(binary.read_bytes()))
    Path("10/saved_model.pbtxt").write_text(text)
    binary.unlink()
    assert tg.load_model(".").variables["scale"] == 3


def test_a_bare_graph_with_a_checkpoint():
    for source in (estimator_like(), module()):
        tg.save(tg.load(source), "graph.pb")
        with pytest.warns(tg.errors.Notice, match="has no value for '(local|Variable)'"):
            model = tg.load_model("graph.pb", checkpoint=source)
        np.testing.assert_equal(dict(model.variables), dict(tg.load_model(source).variables))


def test_a_graph_without_a_saver_is_matched_by_names():
    with tg.Graph().as_default() as graph:
        tg.Variable(0.0, name="bias")
    tg.save(graph, "graph.pb")
    assert not tg.load_model("graph.pb").variables
    by_object = tf2.train.Checkpoint(part=tf2.Variable(4.0, name="bias")).write("./objects")
    assert dict(tg.load_model("graph.pb", checkpoint=by_object).variables) == {"bias": 4}
    for values, cause in [
        ({"bais": 1.0}, r"no value for 'bias'\. Did you mean 'bais'"),
        ({"bias": [1.0]}, r"'bias' is float32 \(\), but .* float32 \(1,\)"),
        ({"bias": 1}, "is int32"),
    ]:
        tg.write_checkpoint("c", values)
        with pytest.raises(tg.Error, match=cause):
            tg.load_model("graph.pb", checkpoint="c")


def test_a_meta_graph_goes_by_its_saver():
    with tf.Graph().as_default(), tf.Session() as session:
        a, b = tf.Variable(1.0, name="a"), tf.Variable(2.0, name="b", use_resource=False)
        session.run(tf.global_variables_initializer())
        saver = tf.train.Saver({"b": a, "a": b}, reshape=True)
        saver.save(session, "./m")
        session.run(a.assign(5.0))
        saver.save(session, "./m", 9, write_meta_graph=False)
    assert dict(tg.load_model("m.meta").variables) == {"a": 1, "b": 2}
    Path("m.index").unlink()
    assert tg.load_model("m.meta").variables["a"] == 5
    Path("checkpoint").unlink()
    with pytest.warns(tg.errors.Notice, match=r"m\.index is missing.*m-9"):
        assert not tg.load_model("m.meta").variables


def test_faults_are_named_with_the_choices():
    with pytest.raises(tg.errors.UnknownNameError, match=r"\['train'\] or \['serve'\]"):
        tg.load_model(estimator_like(), tags=["serve", "gpu"])
    shutil.copytree(estimator_like(), "m")
    values = dict(tg.read_checkpoint("m"))
    del values["scale"]
    tg.write_checkpoint("m/variables/variables", values)
    with pytest.raises(tg.errors.UnknownNameError, match=r"no value for 'scale'.*'rows'"):
        tg.load_model("m")
    Path("m/variables/variables.data-00000-of-00001").unlink()
    with pytest.raises(tg.errors.FileError, match="00000-of-00001 is missing"):
        tg.load_model("m")


@pytest.mark.parametrize("filename", ["../../outside", "{}/outside", "link"])
def test_an_asset_stays_inside_the_model(filename, tmp_path):
    shutil.copytree(module(), "m")
    Path("outside").write_text("a\n")
    Path("m/assets/link").symlink_to(tmp_path / "outside")
    saved = SavedModel.FromString(Path("m/saved_model.pb").read_bytes())
    saved.meta_graphs[0].asset_file_def[0].filename = filename.format(tmp_path)
    Path("m/saved_model.pb").write_bytes(saved.SerializeToString())
    with pytest.raises(tg.errors.FileError, match="is outside"):
        tg.load_model("m")


def test_values_that_are_set_are_used_and_checked():
    model = tg.load_model(estimator_like())
    model.variables["scale"] = 5
    assert run(model, {"text": WORDS}, "count") == {"n": 6}
    model.variables["scale"] = [1, 2]
    with pytest.raises(tg.errors.ShapeError, match="'scale'"):
        tg.Session(model)


def test_a_bare_graph_goes_by_its_restore_ops():
    tg.write_checkpoint("c", {"w": 3.0, "w/average": 2.0})
    tg.write_checkpoint("raw", {"w": 3.0})
    with tf.Graph().as_default() as graph:
        w = tf.Variable(0.0, name="w")
        tf.train.Saver({"w/average": w})
        tf.io.write_graph(graph, ".", "one.pbtxt")
        tf.train.Saver()
        tf.io.write_graph(graph, ".", "two.pbtxt")
    assert tg.load_model("one.pbtxt", checkpoint="c").variables["w"] == 2
    with pytest.warns(
        tg.errors.Notice, match="savers disagree.*gets 'w', but could get 'w/average'"
    ):
        assert tg.load_model("two.pbtxt", checkpoint="c").variables["w"] == 3
    with pytest.warns(tg.errors.Notice, match="lacks 'w/average'"):
        assert tg.load_model("one.pbtxt", checkpoint="raw").variables["w"] == 3


def with_tag_sets(*tag_sets):
    saved = SavedModel(saved_model_schema_version=1)
    for tags in tag_sets:
        with tf.Graph().as_default():
            x = tf.placeholder(tf.float32, name="x")
            y = tf.negative(x, name="_".join(tags) or "untagged")
            meta = tf.train.export_meta_graph()
            meta.signature_def["default"].CopyFrom(
                tf.saved_model.predict_signature_def({"x": x}, {"y": y})
            )
        meta.meta_info_def.tags.extend(tags)
        saved.meta_graphs.add().ParseFromString(meta.SerializeToString())
    Path("m").mkdir()
    Path("m/saved_model.pb").write_bytes(saved.SerializeToString())
    return "m"


@pytest.mark.filterwarnings("error::tensorgraph.errors.Notice")
def test_a_hub_module_gives_its_untagged_graph():
    model = tg.load_model(with_tag_sets(["train"], []))
    assert "untagged" in model.graph and "untagged" in tg.load("m")
    for command, *rest in (("convert", "g.pbtxt"), ("repair", "r.pbtxt"), ("draw", "d.dot")):
        assert main([command, "m", *rest]) == 0 and "untagged" in Path(rest[0]).read_text()
    tg.save_model(model, "same")
    assert files_in(Path("same")) == files_in(Path("m"))
    assert tg.freeze(model).tags == ("serve",)


def test_a_guess_among_meta_graphs_gets_a_notice():
    with pytest.warns(tg.errors.Notice, match=r"\['serve', 'gpu'\] is taken.*\['train'\]"):
        assert "serve_gpu" in tg.load_model(with_tag_sets(["train"], ["serve", "gpu"])).graph
    with pytest.warns(tg.errors.Notice, match=r"\['train'\] is taken"):
        assert "train" in tg.load("m")
