import pytest

import tensorgraph as tg
from tests.formats.tfjs import cases
from tools.targets.consumers import run_in_tfjs


@pytest.mark.parametrize("case", cases.WRITTEN)
def test_what_we_write_gives_tensorflows_results(case, tmp_path):
    model, feeds, expected = case()
    tg.save(model, tmp_path / "model.json")
    cases.assert_same(run_in_tfjs(tmp_path / "model.json", feeds), expected)


@pytest.mark.parametrize("case", cases.CONVERTED)
def test_what_we_read_means_the_same_there_also_once_rewritten(case, tmp_path):
    feeds, expected = case(tmp_path)
    tg.save(tg.load_model(tmp_path), tmp_path / "again", "tfjs")
    for folder in (tmp_path, tmp_path / "again"):
        cases.assert_same(run_in_tfjs(folder / "model.json", feeds), expected)


def test_a_bare_graph_gives_its_ends(tmp_path):
    with tg.Graph().as_default() as graph:
        tg.nn.relu(tg.placeholder(tg.float32, [2], name="x") - 1.0)
    tg.save(graph, tmp_path / "model.json")
    cases.assert_same(run_in_tfjs(tmp_path / "model.json", {"x": [0.0, 3.0]}), [[0, 2]])
