"""The files in `released/` hold every construct of their version, and are never written again."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pytest
from google.protobuf.message import Message

import tensorgraph as tg
from tensorgraph.formats import weights
from tensorgraph.formats.graphml import keys
from tensorgraph.formats.plain import attrs, shapes, tensors
from tensorgraph.formats.yaml import reader
from tensorgraph.proto.graph_pb2 import FullTypeId
from tests.formats.graphml.editor import Editor
from tests.reference import canonical

pytestmark = pytest.mark.filterwarnings("error::tensorgraph.errors.Notice")

RELEASED = Path(__file__).with_name("released")
SAVED = sorted([*RELEASED.glob("*.yaml"), *RELEASED.glob("*.graphml")])
YAML = RELEASED / f"version_{reader.VERSION}.yaml"
GRAPHML = RELEASED / f"version_{keys.VERSION}.graphml"


def expected(path):
    return canonical(path.with_suffix(".pb").read_bytes())


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.name)
def test_a_released_file_opens(path):
    assert canonical(tg.dumps(tg.load(path), "pb")) == expected(path)


def test_every_construct_is_still_written():
    graph = tg.load(YAML.with_suffix(".pb"))
    for again in tg.loads(tg.dumps(graph, "yaml")), Editor(graph).load():
        assert canonical(tg.dumps(again, "pb")) == expected(YAML)


def fields_in(message):
    for field, value in message.ListFields():
        yield field
        value = list(value.values()) if isinstance(value, Mapping) else value
        for item in value if isinstance(value, Sequence) else [value]:
            if isinstance(item, Message):
                yield from fields_in(item)


@pytest.mark.parametrize("path", [YAML, GRAPHML], ids=lambda path: path.name)
def test_the_formats_have_gained_nothing_that_their_version_lacks(path):
    """Names in `protos/` become words of the formats, which an earlier release would refuse."""
    used = set(fields_in(tg.GraphDef.FromString(path.with_suffix(".pb").read_bytes())))
    messages = {field.containing_type for field in used}
    assert {field.full_name for each in messages for field in set(each.fields) - used} == set()
    text = path.read_text("utf-8")
    words = {*shapes.DTYPE_NUMBERS, *FullTypeId.keys()} - {"TFT_UNSET"}
    assert words - set(re.findall(r"\w+", text)) == set()
    wrappers = set(re.findall(r'\{"?(\w+)"?: ', text))
    # A tensor shows its kind under any name, so its wrapper is only ever read.
    assert {*attrs._KINDS, *attrs._LIST_KEYS, "raw", "bytes"} - wrappers == {"tensor"}
    assert set(tensors.KEYS) <= set(re.findall(r'(\w+)"?: ', text))
    first_line = b"%s%d\n" % (weights.MAGIC, weights.VERSION)
    assert weights.weights_path(path).read_bytes().startswith(first_line)
