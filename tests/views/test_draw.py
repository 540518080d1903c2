import gzip
import io
import os
import shutil
import subprocess
import sys

import networkx
import pytest
from lxml import etree

import tensorgraph as tg
from tests.drawing import graphs

NAMES = ["<html><b>x", 'a"&amp;]]>\\N', "bell\x07\x1b[31m", "s/<script>", "s/é漢", ""]
SHOWN = ["<html><b>x", 'a"&amp;]]>\\N', "bell\\x07\\x1b[31m", "<script>", "é漢"]


def awkward():
    return graphs.from_nodes(("sum", "<i>", *NAMES), *((name, "Const") for name in NAMES))


def texts(root, tag):
    return {element.text for element in root.iter(f"{{*}}{tag}")}


def test_names_stay_text_in_svg(tmp_path):
    tg.draw(awkward(), tmp_path / "a.svg")
    root = etree.parse(tmp_path / "a.svg")
    assert texts(root, "text") >= {*SHOWN, "<i>"} and not texts(root, "script")


def test_no_label_is_markup_to_yed(tmp_path):
    tg.draw(awkward(), tmp_path / "a.graphml")
    labels = texts(etree.parse(tmp_path / "a.graphml"), "NodeLabel")
    assert "\u200b<html><b>x" in labels and not [x for x in labels if x.strip().startswith("<")]


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_reads_the_dot_and_shows_the_same_text(tmp_path):
    for graph, expected in (awkward(), SHOWN), (graphs.loop(), ["while", "Merge"]):
        tg.draw(graph, tmp_path / "a.dot")
        svg = subprocess.run(["dot", "-Tsvg", tmp_path / "a.dot"], capture_output=True, check=True)
        assert texts(etree.fromstring(svg.stdout), "text") >= {*expected}


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_shows_a_tooltip_as_it_is_unless_it_is_vast(tmp_path):
    name = "a\\N\\n\\\\G<b>\\"
    tg.draw(graphs.from_nodes((name, "Const"), ('"' * 20_000, "Neg", name)), tmp_path / "a.dot")
    svg = subprocess.run(["dot", "-Tsvg", tmp_path / "a.dot"], capture_output=True, check=True)
    tooltips = etree.fromstring(svg.stdout).xpath("//@*[local-name()='title']")
    assert f"name: {name}" in [tooltip.splitlines()[0] for tooltip in tooltips]


@pytest.mark.parametrize("write", [tg.draw, tg.save])
def test_networkx_reads_the_properties(tmp_path, write):
    graph = graphs.mlp()
    graph.set_device("hidden/Relu", "/cpu:0")
    write(graph, tmp_path / "a.graphml")
    read = networkx.read_graphml(tmp_path / "a.graphml")
    nodes = {data["name"]: data for _, data in read.nodes(data=True) if "op" in data}
    assert nodes.keys() == {op.name for op in graph} and len(read.edges) == 11
    relu = nodes["hidden/Relu"]
    assert (relu["op"], relu["device"]) == ("Relu", "/cpu:0")
    assert relu["formula"] == "relu(x @ hidden/w + hidden/b)"


def test_a_view_does_not_load(tmp_path):
    tg.draw(graphs.mlp(), tmp_path / "a.graphmlz", collapse="hidden", hide=["constants"])
    assert b"attrs" not in gzip.decompress((tmp_path / "a.graphmlz").read_bytes())
    with pytest.raises(tg.Error, match="is a view"):
        tg.load(tmp_path / "a.graphmlz")


def test_an_overview_says_how_to_see_more(tmp_path):
    with pytest.warns(tg.errors.Notice, match="overview.*--expand"):
        tg.draw(graphs.training(), tmp_path / "a.svg")


@pytest.mark.parametrize(("name", "message"), [("a.png", "convert the SVG"), ("a", "Cannot tell")])
def test_an_unknown_format_writes_nothing(tmp_path, name, message):
    with pytest.raises(tg.Error, match=message):
        tg.draw(graphs.mlp(), tmp_path / name)
    assert not os.listdir(tmp_path)


def test_every_process_writes_the_same_bytes(tmp_path):
    graph = graphs.training()
    tg.save(graph, tmp_path / "a.pb")
    script = (
        "import sys, tensorgraph as tg; graph = tg.load(sys.argv[1]); "
        "tg.save(graph, '-', 'graphml'); print(graph._repr_svg_(), end='')"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONUTF8": "1"}
    command = [sys.executable, "-c", script, tmp_path / "a.pb"]
    other = subprocess.run(command, capture_output=True, check=True, env=environment).stdout
    assert other == tg.dumps(graph, "graphml") + graph._repr_svg_().encode()


def test_standard_output_may_take_only_text(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.StringIO())
    tg.draw(awkward(), "-", format="svg")
    assert sys.stdout.getvalue().startswith("<svg")
    with pytest.raises(tg.Error, match="only text"):
        tg.draw(awkward(), "-", format="graphmlz")
