from xml.etree import ElementTree

import pytest
from google.protobuf import text_format

import tensorgraph as tg
from tensorgraph.proto.graph_pb2 import OpList

OPS = """op { name: "Space>Pair" input_arg { name: "x" type: DT_FLOAT }
output_arg { name: "a" type: DT_FLOAT } output_arg { name: "b" type: DT_FLOAT } }"""


@pytest.fixture
def graph():
    tg.register_ops(text_format.Parse(OPS, OpList()))
    pair = getattr(tg.raw_ops, "Space>Pair")
    with tg.Graph().as_default() as graph:
        x = pair(x=pair(x=tg.placeholder(tg.float32, [1])).a).b
        tg.cond(tg.placeholder(tg.bool, []), lambda: pair(x=x).b, lambda: x)
    return graph


@pytest.mark.parametrize("suffix", ["pb", "pbtxt", "yaml", "graphml"])
def test_every_format_keeps_them(graph, suffix, tmp_path):
    tg.save(graph, tmp_path / f"g.{suffix}")
    loaded = tg.load(tmp_path / f"g.{suffix}")
    assert loaded["Space>Pair_1"].inputs[0].name == "Space>Pair:0"
    assert not tg.diff(graph, loaded)
    assert not tg.check(loaded)


@pytest.mark.parametrize("suffix", ["svg", "graphml"])
def test_drawings_show_them(graph, suffix, tmp_path):
    tg.draw(graph, tmp_path / f"g.{suffix}")
    assert "Space>Pair" in "".join(ElementTree.parse(tmp_path / f"g.{suffix}").getroot().itertext())
