"""Pickles of the first release, which name its modules."""

import pickle
from pathlib import Path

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
