import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.cli import main
from tests.formats.tfjs import cases


def graph_of(value):
    with tg.Graph().as_default() as graph:
        tg.constant(value, name="c")
    return graph


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("case", cases.WRITTEN)
def test_a_written_model_reads_back(case, tmp_path):
    model, feeds, expected = case()
    before = model.graph.as_graph_def()
    tg.save(model, tmp_path / "model.json")
    assert model.graph.as_graph_def() == before
    results = cases.run_here(tmp_path, feeds)
    cases.assert_same(results, expected)
    assert [result.dtype for result in results] == [each.dtype for each in expected]
    assert max(map(len, contents(tmp_path).values())) <= 4 << 20


def test_commands_keep_the_signature(tmp_path):
    model, feeds, expected = cases.table()
    tg.save_model(model, tmp_path / "saved")
    main(["freeze", f"{tmp_path}/saved", f"{tmp_path}/a/model.json"])
    main(["convert", f"{tmp_path}/a", f"{tmp_path}/b", "--to", "tfjs"])
    assert list(tg.load_model(tmp_path / "b").signatures["serving_default"].outputs) == ["y0"]
    cases.assert_same(cases.run_here(tmp_path / "b", feeds), expected)


def test_two_models_share_a_folder(tmp_path):
    for name, value in (("model.json", 1.0), ("other.json", 2.0)):
        tg.save(tg.Model(graph_of(value), [], "c"), tmp_path / name, "tfjs")
    assert cases.run_here(tmp_path / "model.json", {}) == [1]
    assert cases.run_here(tmp_path / "other.json", {}) == [2]


def test_the_shards_of_an_earlier_model_go(tmp_path):
    for value in (cases.random(1100, 1000), 1.0):
        tg.save(graph_of(value), tmp_path, "tfjs")
    assert sorted(contents(tmp_path)) == ["group1-shard1of1.bin", "model.json"]


def test_a_failure_leaves_the_earlier_model(tmp_path):
    tg.save(graph_of(1.0), tmp_path, "tfjs")
    before = contents(tmp_path)
    with pytest.raises(tg.Error, match="'c' holds 2147483648"):
        tg.save(graph_of(np.int64([1, 2**31])), tmp_path, "tfjs")
    assert contents(tmp_path) == before


def test_lost_precision_is_noted(tmp_path):
    with pytest.warns(tg.errors.Notice, match="'c' lost precision"):
        tg.save(graph_of(np.float64(0.1)), tmp_path, "tfjs")


def test_variables_must_be_frozen(tmp_path):
    with tg.Graph().as_default() as graph:
        tg.Variable(1.0, name="v")
    with pytest.raises(tg.Error, match="Freeze it first"):
        tg.save(graph, tmp_path, "tfjs")


def test_it_does_not_fit_in_one_stream():
    with pytest.raises(tg.Error, match="several files"):
        tg.dumps(graph_of(1.0), "tfjs")
    with pytest.raises(tg.Error, match="several files"):
        tg.save(graph_of(1.0), "-", "tfjs")
