import numpy as np
import pytest

import tensorgraph as tg
from tests.drawing import graphs

SAVED = tg.dumps(graphs.from_nodes(("a", "Const"), ("b", "Neg", "a")), "graphml")
FOREIGN = b'<graphml><graph><node id="a"/></graph></graphml>'
FORMAT = b'<data key="g.tensorgraph.format">1</data>'


def with_doctype(doctype):
    return SAVED.replace(b"<graphml", doctype + b"<graphml").replace(b">Neg<", b">&e;<")


REFUSED = {
    "not saved by tensorgraph": FOREIGN,
    "format version '2'.*Upgrade": SAVED.replace(FORMAT, FORMAT.replace(b"1", b"2")),
    "pasted into a new document": SAVED.replace(FORMAT, b""),
    r"Line \d+, column \d+: .*truncated": SAVED[: len(SAVED) // 2],
    r"Line \d+, column \d+: .*tag mismatch": SAVED.replace(b"</node>", b"</nod>"),
    "not GraphML: its root is 'gexf'": b"<gexf/>",
    "Save the file as UTF-8": SAVED.replace(b">Neg<", b">N\xe9g<"),
    "merge conflict": SAVED.replace(b"</node>", b"</node>\n<<<<<<< HEAD\n"),
    "no <graph>": b"<graphml/>",
    "encoding": SAVED.replace(b"UTF-8", b"klingon"),
    "not in the file": SAVED.replace(b'source="n0"', b'source="n99"'),
    "same id": SAVED.replace(b'<node id="n1"', b'<node id="n0"'),
    "more than 1000 elements deep": b"<graphml>" + b"<a>" * 100_000,
    "nested more than 1000": b"<graphml>" + b"<a>" * 1000 + b"</a>" * 1000 + b"</graphml>",
    "nested too deeply": SAVED.replace(b'{"number"', b"[" * 100_000),
    "entities or other": with_doctype(b'<!DOCTYPE g [<!ENTITY e "Abs">]>'),
    "other declarations": with_doctype(b'<!-- [ --><!DOCTYPE g [<!ATTLIST node id CDATA "a">]>'),
    "Entity 'e' not defined": with_doctype(b""),
    "never expanded": with_doctype(b'<!DOCTYPE g SYSTEM "entities.dtd">'),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refused(message):
    with pytest.raises(tg.errors.FormatError, match=message):
        tg.loads(REFUSED[message], "graphml")


def test_inline_weights_may_pass_the_usual_limit_of_libxml2():
    with tg.Graph().as_default() as graph:
        tg.constant(np.arange(2_000_000, dtype=np.int32), name="c")
    assert tg.loads(tg.dumps(graph, "graphml"))["c"].attrs["value"][-1] == 1_999_999


def test_an_outside_dtd_is_ignored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.dtd").write_text("<!not a DTD")
    data = SAVED.replace(b"<graphml", b'<!DOCTYPE graphml SYSTEM "broken.dtd"><graphml')
    assert tg.loads(data)["b"].type == "Neg"


def test_an_entity_reads_no_file(tmp_path):
    (tmp_path / "other.txt").write_text("Abs")
    (tmp_path / "a.graphml").write_bytes(
        with_doctype(b'<!DOCTYPE g [<!ENTITY e SYSTEM "other.txt">]>')
    )
    with pytest.raises(tg.errors.FormatError, match="never expanded"):
        tg.load(tmp_path / "a.graphml")
