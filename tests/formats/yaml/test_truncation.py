import pytest
import yaml

import tensorgraph as tg
from tensorgraph.errors import FormatError, Notice

pytestmark = pytest.mark.filterwarnings("error::tensorgraph.errors.Notice")

GRAPH = tg.loads("nodes: [{name: a, op: Const, attrs: {value: 1}}, {name: b, op: Neg, inputs: a}]")
SAVED = tg.dumps(GRAPH, "yaml")


def test_no_cut_goes_unnoticed():
    for size in range(1, len(SAVED.rstrip())):
        with pytest.raises((FormatError, Notice)):
            tg.loads(SAVED[:size])


def test_a_cut_inside_a_line_is_refused():
    with pytest.raises(FormatError, match="truncated: it stops inside line 9"):
        tg.loads(SAVED[: SAVED.index(b"Neg") + 2])


def test_a_file_without_its_last_nodes_loads_with_a_notice():
    with pytest.warns(Notice, match="may be truncated"):
        assert len(tg.loads(SAVED[: SAVED.index(b"- name: b")])) == 1


def test_edits_need_not_mind_the_last_line():
    assert len(tg.loads(SAVED + b"- {name: c, op: NoOp}")) == 3
    assert len(tg.loads(b"# Mine\n" + SAVED.replace(b"\n", b"\r\n").rstrip())) == 2
    assert len(tg.loads(yaml.safe_dump(yaml.safe_load(SAVED)).rstrip())) == 2
