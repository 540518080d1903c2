"""Our YAML: whatever loads must save, and load again as the same message."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from tensorgraph.errors import Error
from tensorgraph.formats import yaml
from tensorgraph.graph import encode_graph
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import GraphDef

_RELEASED = Path(__file__).resolve().parents[2] / "tests/formats/yaml/released"
_WORDS = (
    "name: op: inputs: attrs: device: raw: values: fill: data: dtype: shape: encoding: func: "
    "bytes: shapes: strings: tensors: placeholder: returns: exact: &a *a <<: !!str !!binary "
    "!!float --- ? float16 bfloat16 complex64 qint8 uint64 string absent unknown list content "
    ".nan -.inf 1e39 0x7f 007 null no Const AddN"
)
WORDS = [word.replace(":", ": ").encode() for word in _WORDS.split()]


def seeds() -> Iterator[bytes]:
    """Each node of the released sample on its own, its other parts, and hand-written files."""
    head, rest = (_RELEASED / "v1.yaml").read_bytes().split(b"\nnodes:\n")
    nodes, functions = rest.split(b"\nfunctions:\n")
    for node in b"\n".join([b"", nodes]).split(b"\n- ")[1:]:
        if b".weights#" not in node:
            yield b"exact: true\nnodes:\n- " + node
    yield head + b"\nnodes: []\nfunctions:\n" + functions
    constant = b"nodes:\n- name: c\n  op: Const\n  attrs:\n    value:\n      "
    yield constant + b"[%s1]" % (b"-0.25, 1.0e-05, " * 12)
    yield constant + b"dtype: int8\n      shape: [750]\n      data: " + b"A" * 1000
    yield (_RELEASED / "by_hand.yaml").read_bytes()


def _message(data: bytes) -> tuple[GraphDef, bytes]:
    graph = yaml.read(data, _RELEASED)
    return wire.parse(GraphDef, b"".join(encode_graph(graph))), b"".join(yaml.write(graph, None))


def check(data: bytes) -> None:
    """Raise AssertionError if a round trip changes the graph."""
    first, text = _message(data)
    try:
        second, _ = _message(text)
    except Error as error:
        raise AssertionError("A saved file does not load.") from error
    assert wire.serialize(first) == wire.serialize(second)
