"""GraphML: parsing the XML, telling edits, and drawing and saving whatever loads."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator

from tensorgraph.errors import Error
from tensorgraph.formats import graphml
from tensorgraph.formats.api import dumps, loads
from tensorgraph.proto.wire import serialize
from tools.fuzz import wire

WORDS = [
    *(b"<%s>" % tag for tag in (b"node", b"/node", b"edge", b"/edge", b"graph", b"/graph")),
    *(b'"%s": ' % key for key in (b"number", b"function", b"kind", b"inputs", b"sources", b"raw")),
    *b"control argument result null [] {} ^ :0 :y:0 &lt; <![CDATA[ ]]> <!DOCTYPE loc:@".split(),
    b'<data key="n.op">Split</data>',
    b'<edge source="n0" target="n2"/>',
]


def seeds() -> Iterator[bytes]:
    saved = dumps(loads(next(wire.seeds())), "graphml")
    yield saved
    # Without its graphics, nearly every mutation reaches something that the reader uses.
    yield re.sub(rb'(?s)<data key="[ne]">.*?</data>\n', b"", saved)


def check(data: bytes) -> None:
    with warnings.catch_warnings(action="ignore"):
        graph = graphml.read(data, None)
        saved = dumps(graph, "graphml")
        try:
            again = graphml.read(saved, None)
        except Error as error:
            raise AssertionError("our own file does not load") from error
    # As messages, since an edited function has its fields in another order.
    before, after = (serialize(each.as_graph_def()) for each in (graph, again))
    assert after == before, "the graph changed"
