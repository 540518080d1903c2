import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import tensorgraph as tg
from tests.reference import imported, tf


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def program(api, **options):
    with api.Graph().as_default() as graph:
        w = api.Variable([1.0, 2.0], name="w")
        step = api.train.get_or_create_global_step()
        train = api.train.AdamOptimizer(0.1).minimize(api.reduce_sum(w * w), step)
        return graph, w, train, api.global_variables_initializer(), api.train.Saver(**options)


@pytest.mark.parametrize(("first", "second"), [(tg, tf), (tf, tg)])
def test_training_goes_on_in_the_other_library(first, second):
    graph, w, train, init, saver = program(first)
    with first.Session(graph=graph) as session:
        session.run(init)
        session.run(train)
        saver.save(session, "run/model", first.train.get_global_step())
        session.run(train)
        expected = session.run(w)
    graph, w, train, _, saver = program(second)
    assert second.train.latest_checkpoint("run") == "run/model-1"
    with second.Session(graph=graph) as session:
        saver.restore(session, "run/model-1")
        session.run(train)
        np.testing.assert_allclose(session.run(w), expected, rtol=1e-6)


def test_both_libraries_load_the_meta_graph():
    graph, _, train, init, saver = program(tg)
    with tg.Session(graph) as session:
        session.run(init)
        session.run(train)
        saver.save(session, "run/model")
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph("run/model.meta").restore(session, "run/model")
        assert [v.name for v in tf.trainable_variables()] == ["w:0"]
        assert session.run(tf.train.get_global_step()) == 1
    for name in ("run", "run/model", "run/model.meta", "run/model.index"):
        np.testing.assert_allclose(tg.load_model(name).variables["w"], [0.9, 1.9], rtol=1e-5)


def test_a_host_saves_by_the_standard_names():
    with tf.Session(graph=imported(tg.dumps(program(tg)[0], "pb"))) as session:
        session.run("init")
        session.run("save/control_dependency", {"save/Const:0": "./c"})
        session.run("save/restore_all", {"save/Const:0": "./c"})
    assert tg.read_checkpoint("c")["w"].tolist() == [1, 2]


def test_old_checkpoints_go_and_the_folder_can_move():
    graph, _, _, init, saver = program(tg, max_to_keep=2)
    with tg.Session(graph) as session:
        session.run(init)
        for step in (1, 10, 11, 11):
            saver.save(session, os.path.abspath("run/m"), step)
    assert sorted(p.name for p in Path("run").glob("*.index")) == ["m-10.index", "m-11.index"]
    assert len(os.listdir("run")) == 7
    shutil.move("run", "moved")
    assert tg.train.latest_checkpoint("moved") == "moved/m-11"


def test_the_list_of_checkpoints_does_not_lead_outside():
    tg.write_checkpoint("elsewhere/m", {"a": 1})
    os.mkdir("run")
    assert tg.train.latest_checkpoint("run") is None
    for named in ("../elsewhere/m", os.path.abspath("elsewhere/m")):
        Path("run/checkpoint").write_text(f'model_checkpoint_path: "{named}"')
        with pytest.warns(tg.errors.Notice, match="elsewhere/m.*passed over"):
            assert tg.train.latest_checkpoint("run") is None
    tg.write_checkpoint("run/m", {"a": 2})
    with pytest.warns(tg.errors.Notice, match="elsewhere/m.*run/m is taken instead"):
        assert tg.train.latest_checkpoint("run") == "run/m"


def test_other_names_and_a_loaded_graphs_ref_variables():
    with tf.Graph().as_default() as source:
        tf.Variable([1, 2], name="old", use_resource=False)
    tg.write_checkpoint("c", {"new": [5, 6]})
    with tg.Session(tg.loads(source.as_graph_def())) as session:
        tg.train.Saver({"new": session.graph["old"]}).restore(session, "c")
        tg.train.Saver().save(session, "d")
    assert tg.read_checkpoint("d")["old"].tolist() == [5, 6]


def test_what_cannot_be_restored():
    with tg.Session(tg.Graph()) as session:
        with pytest.raises(tg.errors.GraphError, match="no variables"):
            tg.train.Saver()
        tg.Variable([1.0, 2.0], name="w")
        saver = tg.train.Saver()
        tg.write_checkpoint("longer", {"w": [1.0, 2.0, 3.0]})
        tg.write_checkpoint("other", {"v": 1.0})
        for prefix, cause in [
            ("longer", "save/w/restored"),
            ("other", "from other: The checkpoint has no variable 'w'. It has 'v'"),
            ("none", "'longer', 'other'"),
            ("other.index", "no checkpoint other.index.*'longer', 'other'"),
            (None, "latest_checkpoint"),
        ]:
            with pytest.raises(tg.Error, match=cause):
                saver.restore(session, prefix)


def test_loaded_variables_are_saved_beside_new_ones():
    with tg.Graph().as_default() as source:
        tg.square(tg.Variable(3.0, name="w"), name="loss")
    with tg.Session(tg.loads(tg.dumps(source, "pb"))) as session:
        graph = session.graph
        tg.train.MomentumOptimizer(1, 0.5).minimize(graph["loss"].output(), var_list=[graph["w"]])
        tg.Variable(0, trainable=False, collections=[], name="left_out")
        session.run(["w/Assign", tg.global_variables_initializer()])
        assert list(tg.read_checkpoint(tg.train.Saver().save(session, "c"))) == ["w", "w/Momentum"]


def test_a_failed_restore_changes_no_variable():
    with tg.Session(tg.Graph(), inter_op_threads=1) as session:
        variables = [tg.Variable(0, name=name) for name in "abc"]
        saver = tg.train.Saver()
        session.run(tg.global_variables_initializer())
        for wrong in "abc":
            tg.write_checkpoint("c", dict.fromkeys("abc", 1) | {wrong: [1, 1]})
            with pytest.raises(tg.errors.InvalidArgumentError, match=f"save/{wrong}/restored"):
                saver.restore(session, "c")
        assert session.run(variables) == [0, 0, 0]


def test_a_mistake_in_saving_writes_nothing():
    graph, *_, saver = program(tg)
    with pytest.raises(tg.errors.GraphError, match="must be a session"):
        saver.save(None, "run/model")
    with tg.Session(graph) as session, pytest.raises(tg.errors.DTypeError, match="global_step"):
        saver.save(session, "run/model", 1.5)
    assert not os.listdir()
