"""Pickles of the first release, which name its modules."""

import pickle
from pathlib import Path

import pytest

import tensorgraph as tg

RELEASED = Path(__file__).parent / "released"


def test_a_released_graph_keeps_its_variables_shapes_and_seed(tmp_path):
    graph = pickle.loads((RELEASED / "graph.pickle").read_bytes())
    assert (graph.seed, graph["h"].output().shape) == (1, ["batch", 2])
    with graph.as_default(), tg.variable_scope("s", reuse=True):
        assert [tg.get_variable("v")] == tg.trainable_variables()
    with tg.Session(graph) as session:
        session.run(graph.get_collection("variables")[0].initializer)
        assert session.run("y:0", {"x:0": [[1, 2]]}).tolist() == [[2, 6]]
        prefix = graph.get_collection("savers")[0].save(
            session, tmp_path / "a", write_meta_graph=False
        )
    assert tg.read_checkpoint(prefix)["s/v"].tolist() == [2, 3]


def test_a_released_model_keeps_its_values_and_signature():
    with tg.Session(pickle.loads((RELEASED / "model.pickle").read_bytes())) as session:
        assert session.run_signature(inputs={"x": [[1, 2]]})["y"].tolist() == [[4, 10]]


def test_a_released_graph_lists_only_the_users_collections():
    graph = pickle.loads((RELEASED / "graph.pickle").read_bytes())
    assert not [key for key in graph.get_all_collection_keys() if key.startswith("_")]


@pytest.mark.parametrize("duplicate", [tg.Graph.copy, lambda g: pickle.loads(pickle.dumps(g))])
def test_variables_and_the_seed_counter_follow_their_graph(duplicate):
    with tg.Graph().as_default() as graph:
        tg.set_random_seed(1)
        tg.random_normal([])
        graph.remove(list(graph))
        tg.get_variable("shared", [2])
        tg.Variable(0, False, ["unsaved"], name="unsaved")
    assert graph.get_all_collection_keys() == ["variables", "trainable_variables", "unsaved"]
    for each in duplicate(graph), graph:
        with each.as_default(), tg.variable_scope("", reuse=True):
            assert tg.random_shuffle([1]).op.attrs["seed2"] == 2
            assert tg.get_variable("shared").op is each["shared"]
            tg.train.Saver()
        assert each["save/SaveV2"].inputs[1].op.attrs["value"].tolist() == [b"shared"]


def test_a_graph_whose_variables_were_frozen_is_pickled():
    with tg.Graph().as_default() as graph:
        tg.negative(tg.get_variable("v", [1]), name="y")
    frozen = tg.freeze(tg.Model(graph, variables={"v": [2.0]}), outputs=["y"])
    with tg.Session(pickle.loads(pickle.dumps(frozen))) as session:
        assert session.run("y:0") == [-2]
        assert tg.get_variable("v", [1]).op.type == "VarHandleOp"
