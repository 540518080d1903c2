import json

import pytest

import tensorgraph as tg
from tensorgraph.cli import main
from tests.analysis import test_endpoints as graphs
from tests.formats.graphml.test_edits import SQUARE


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    def call(line):
        assert main(line.split()) == 0
        return "".join(capfd.readouterr())

    monkeypatch.chdir(tmp_path)
    return call


def test_inspect_lists_what_each_output_needs(command):
    tg.save(graphs.built(graphs.gan)[0], "in.pb")
    outputs = json.loads(command("inspect in.pb --json"))["outputs"]
    assert [output["inputs"] for output in outputs[:2]] == [["z:0"], ["x:0"]]
    text = command("inspect in.pb")
    assert "needs z:0" in text and "6 variables and no values" in text


def test_the_loss_and_its_labels_are_cut_off(command):
    tg.save(graphs.built(graphs.frozen_with_its_loss)[0], "in.pb")
    assert "note" not in command("optimize in.pb out.pb")
    assert "wanted" not in tg.load("out.pb")
    assert "No input is needed for 'Const:0'" in command("extract in.pb out.pb --output Const")


def test_an_iterator_in_the_way(command):
    tg.save(graphs.built(graphs.from_an_iterator)[0], "in.pb")
    text = command("extract in.pb out.pb")
    assert "add `--input IteratorGetNext:0`" in text and "2 variables and no values" in text
    assert "iterator" not in command("extract in.pb out.pb --input IteratorGetNext:0")


def test_nodes_added_to_saved_yaml_are_completed_by_repair(command, tmp_path):
    saved = tg.dumps(tg.loads(SQUARE), "yaml").decode()
    added = """nodes:
- {name: c, op: Const, attrs: {value: 2.0}}
- {name: sum, op: AddN, inputs: [c, c]}
- {name: leaky, op: LeakyRelu, inputs: [sum], attrs: {alpha: 1}}
- {name: cast, op: Cast, inputs: [leaky], attrs: {DstT: int32}}"""
    inner = "  - {name: whole, op: Cast, inputs: [product], attrs: {DstT: int32}}\n# end of graph\n"
    text = saved.replace("nodes: []", added).removesuffix("# end of graph\n") + inner
    (tmp_path / "in.yaml").write_text(text)
    assert "tensorgraph repair" in command("convert in.yaml out.pb")
    command("repair in.yaml fixed.yaml")
    assert not tg.check(tg.load("fixed.yaml"))
    assert "note" not in command("convert fixed.yaml out.pb")
