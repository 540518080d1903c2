import gzip
import io
import os
import random
import tarfile
import tracemalloc
import zipfile
from contextlib import suppress
from functools import reduce

import numpy as np
import pytest
from google.protobuf import json_format, text_format
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorgraph as tg
from tensorgraph.formats import limits
from tensorgraph.formats.source import read_source, source_of
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import GraphDef, OpList
from tensorgraph.proto.model_pb2 import MetaGraphDef, SavedModel
from tensorgraph.registry.catalog import get_schema
from tests.reference import canonical, tf
from tools.fuzz import wire as fuzz_target

TEXT = """versions { producer: 27 }
node {
  name: "é"
  op: "Placeholder"
  attr { key: "dtype" value { type: DT_FLOAT } }
}
node { name: "y" op: "Neg" input: "é" attr { key: "T" value { type: DT_FLOAT } } }
"""
GRAPH_DEF = text_format.Parse(TEXT, GraphDef())
BINARY = wire.serialize(GRAPH_DEF)


def model_of(*graph_defs):
    return SavedModel(
        saved_model_schema_version=1, meta_graphs=[{"graph_def": each} for each in graph_defs]
    )


def message_for(path):
    with pytest.raises(tg.Error) as caught:
        tg.load(path)
    return str(caught.value)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A SavedModel and a checkpoint as TensorFlow writes them."""
    folder = tmp_path_factory.mktemp("saved")
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32, name="x")
        y = x * tf.Variable(2.0)
        session.run(tf.global_variables_initializer())
        tf.train.Saver().save(session, str(folder / "run" / "ckpt"))
        tf.saved_model.simple_save(session, str(folder / "model"), {"x": x}, {"y": y})
    module = tf.Module()
    module.v = tf.Variable(1.0)
    tf.saved_model.save(module, str(folder / "tf2"))
    return folder


SPELLINGS = {
    "utf-8 mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-32 without a mark": lambda text: text.encode("utf-32-le"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "gzip twice": lambda text: gzip.compress(gzip.compress(text.encode())),
    "two marks": lambda text: f"\ufeff{text}".encode("utf-8-sig"),
    "ctrl-z": lambda text: f"{text}\x1a".encode(),
    "ctrl-z and a line end": lambda text: f"{text}\x1a\r\n".encode("utf-16"),
    "gzip in members": lambda text: (
        gzip.compress(text[:9].encode()) + gzip.compress(text[9:].encode())
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("format", ["pbtxt", "yaml", "graphml"])
def test_any_encoding_gives_the_same_graph(format, spelling):
    text = tg.dumps(tg.loads(BINARY), format).decode()
    assert canonical(tg.dumps(tg.loads(SPELLINGS[spelling](text)), "pb")) == canonical(BINARY)


@pytest.mark.parametrize(
    "data",
    [
        TEXT,
        TEXT.replace("\n", " "),
        TEXT.replace(" ", "\t"),
        TEXT.replace(" {", ": {"),
        TEXT.replace("{", "<").replace("}", ">"),
        "# note\r" + TEXT.replace("\n", "\r"),
        "\n\n\n# \x1b[0m\n" + TEXT,
        b"# caf\xe9\n" * 1000 + TEXT.encode(),
        gzip.compress(BINARY),
        memoryview(BINARY),
        tf.GraphDef.FromString(BINARY),
        model_of(GRAPH_DEF),
    ],
    ids=lambda _: "",
)
def test_any_spelling_gives_the_same_bytes(data):
    assert tg.dumps(tg.loads(data), "pb") == BINARY


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        (GRAPH_DEF, "graphdef"),
        (GraphDef(versions={"producer": 1}), "graphdef"),
        (GraphDef(versions={"producer": 0x1A}), "graphdef"),
        (GraphDef(node=[{"name": "n" * 33}]), "graphdef"),
        (GraphDef(node=[{"name": "n"}]), "graphdef"),
        (GraphDef(node=[{}] * 4), "graphdef"),
        (GraphDef(versions={}), "graphdef"),
        (GraphDef(library={"function": [{"signature": {"name": "f"}}]}), "graphdef"),
        (MetaGraphDef(graph_def=GRAPH_DEF), "metagraph"),
        (MetaGraphDef(graph_def=GRAPH_DEF, meta_info_def={"tags": ["serve"]}), "metagraph"),
        (MetaGraphDef(graph_def=GRAPH_DEF, meta_info_def={}), "metagraph"),
        (model_of(GRAPH_DEF), "savedmodel"),
        (SavedModel(meta_graphs=[{"graph_def": GRAPH_DEF}]), "savedmodel"),
    ],
    ids=lambda _: "",
)
def test_the_message_is_told_by_content(message, kind):
    data = wire.serialize(message)
    assert source_of(data, None)[:4] == (kind, False, None, data)
    text = text_format.MessageToString(message).encode()
    assert source_of(text, None)[:4] == (kind, True, None, data)


@given(st.lists(st.tuples(st.text(), st.text(), st.lists(st.text(), max_size=2)), min_size=1))
def test_no_names_make_a_graph_look_like_something_else(nodes):
    data = wire.serialize(GraphDef(node=[{"name": n, "op": o, "input": i} for n, o, i in nodes]))
    assert source_of(data, None)[:4] == ("graphdef", False, None, data)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("versions: {producer: 27}\nnodes: []", "yaml"),
        ("versions: {producer: 27}\nnode: []", "graphdef"),
        ('{"nodes": []}', "yaml"),
        ("node:\n- name: a", "yaml"),
        ("# note\n---\nnodes: []", "yaml"),
        ("---\n- :op: const\n  :name: c", "tensor_stream"),
        ("<?xml version='1.0'?><graphml/>", "graphml"),
    ],
)
def test_text_formats_are_told_apart(text, kind):
    assert source_of(text.encode(), None).kind == kind


@pytest.mark.parametrize(
    ("format", "comment"), [("yaml", b"# caf\xe9\x85\n"), ("graphml", b"<!-- caf\xe9 -->")]
)
def test_comments_may_be_in_latin_1(format, comment):
    data = tg.dumps(tg.loads(BINARY), format) + comment
    assert canonical(tg.dumps(tg.loads(data), "pb")) == canonical(BINARY)


def test_what_tensorflow_saves(saved):
    for path, kind in (saved / "model", "savedmodel"), (saved / "run/ckpt.meta", "metagraph"):
        source = read_source(path)
        assert source.kind == kind
        expected = tf.MetaGraphDef.FromString(bytes(source.meta_graphs()[0])).graph_def
        assert [op.name for op in source.graph()] == [node.name for node in expected.node]
        assert "x" in source.graph()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("run/ckpt.index", "part of a checkpoint"),
        ("run/ckpt.data-00000-of-00001", "part of a checkpoint"),
        ("run/checkpoint", "list of a folder's checkpoints"),
        ("run/ckpt", "its graph is in"),
        ("run", "ckpt.meta"),
        ("tf2/fingerprint.pb", "fingerprint"),
        ("tf2/variables", "no saved_model.pb"),
        ("modle", "Did you mean 'model'"),
    ],
)
def test_the_wrong_file_of_a_model_points_to_the_right_one(saved, name, cause):
    message = message_for(saved / name)
    assert str(saved / name) in message
    assert cause in message.replace(str(saved / name), "", 1)


def test_the_highest_complete_version_and_its_first_meta_graph(tmp_path):
    for version in "9", "010":
        (tmp_path / version).mkdir()
        model = model_of(GraphDef(node=[{"name": f"v{version}", "op": "NoOp"}]), GRAPH_DEF)
        (tmp_path / version / "saved_model.pbtxt").write_text(str(model))
    (tmp_path / "11").mkdir()
    assert read_source(tmp_path).path == tmp_path / "010/saved_model.pbtxt"
    assert [op.name for op in tg.load(tmp_path)] == ["v010"]


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def zipped(name):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(name, "{}")

    return written(write)


def tarred(buffer):
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("saved_model.pb"))


ONNX = b"\x08\x08" + wire.delimited(2, b"pytorch") + wire.delimited(7, b"\n\x06\n\x01x\x12\x01y")
REFUSED = [
    ("is empty", b""),
    ("is empty", b"\xef\xbb\xbf \r\n"),
    ("is empty", gzip.compress(b"")),
    ("but for comments", b"# nothing\n"),
    ("truncated", BINARY[:10]),
    ("truncated", BINARY[:-10]),
    ("truncated", (BINARY * 20)[:-10]),
    ("truncated", wire.serialize(model_of(GRAPH_DEF))[:-10]),
    ("truncated", gzip.compress(BINARY)[:-10]),
    ("truncated", TEXT.encode("utf-16")[:-1]),
    ("truncated", TEXT.encode()[:-10]),
    ("is corrupt", BINARY * 5 + b"\x0f"),
    ("gzip data is corrupt", gzip.compress(BINARY)[:-8] + bytes(8)),
    ("PowerShell", BINARY.decode("latin-1").replace("\n", "\r\n").encode("utf-16")),
    ("git lfs pull", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"),
    ("HTML", b"\n\n\n<!DOCTYPE html>\n<html><title>Not found</title></html>"),
    ("its root is 'Error'", b"<?xml version='1.0'?><Error><Code>AccessDenied</Code></Error>"),
    ("TFLite", b"\x1c\0\0\0TFL3\x14\0 \0"),
    ("TFLite", b"\x08\0\0\0TFL3\x04\0 \0"),
    ("ONNX", ONNX),
    ("ONNX", ONNX[:-3]),
    ("HDF5", b"\x89HDF\r\n\x1a\n" + bytes(50)),
    (".keras", zipped("metadata.json")),
    ("zip or tar archive", zipped("saved_model.pb")),
    ("tar archive", written(tarred)),
    ("not a TensorFlow graph", written(lambda buffer: np.save(buffer, [1]))),
    ("layers model", b'{"modelTopology": {"model_config": {}}}'),
    ("manifest of TensorFlow.js weights", b'[{"paths": ["group1-shard1of1"], "weights": []}]'),
    ("an op list", b'# Ops\nop {\n  name: "Abs"\n}\n'),
    ("an op list", wire.serialize(OpList(op=[get_schema("Abs").op_def]))),
    ("an op list", wire.serialize(OpList(op=[{"name": "A"}, {"attr": [{"name": "T"}]}]))),
    ("Unknown key 'message'", b'{"message": "Bad credentials", "status": "401"}'),
    ("Unknown key 'outs'", b"outs:\n- md5: 0\n  path: model.pb\n"),
    ("Unknown key 'node'", json_format.MessageToJson(GRAPH_DEF).encode()),
    ("no field 'item'", b"# Classes\nitem {\n  id: 1\n}\n"),
    ("no field 'model'", b"model {\n  ssd {}\n}\n"),
    ("line ends were converted", BINARY.replace(b"\n", b"\r\n")),
    ("Save the file as UTF-8", "nodes: [{name: café, op: NoOp}]".encode("latin-1")),
    ("holds no graph", b"\x08\x01" + wire.delimited(2, b"\n\x03\x22\x01a")),
    ("not a TensorFlow graph", random.Random(0).randbytes(1000)),
    ("only zeros from byte 0 on", bytes(1000)),
    ("only zeros from byte 30 on", TEXT.encode()[:30] + bytes(100)),
    ("only zeros from byte 9 on", b"nodes: []\0"),
    ("added the line end", BINARY + b"\n"),
    ("written as text", BINARY.decode("latin-1").encode()),
    ("more than 3 times over", reduce(lambda data, _: gzip.compress(data), range(4), BINARY)),
    ("a link that was copied as text", b"../../blobs/0f3a"),
    ("given to `loads`", b"models/frozen graph.pb"),
    ("not a TensorFlow graph", b"\x14" + bytes(7) + b'{"__metadata__":{}} '),
    ("PyTorch", zipped("archive/data.pkl")),
    ("merge conflict", TEXT.replace("  op:", "<<<<<<< HEAD\n  op:").encode()),
    ("not a TensorFlow graph", b"cat\ndog\n"),
    ("line 1, column 1: expected a field's name", b"// a comment\n" + TEXT.encode()),
    ("line 1, column 1: GraphDef has no field 'nodes'. Did you mean 'node'", b"nodes { }"),
    ("Did you mean 'meta_info_def'", b"meta_info { }\ngraph_def { }"),
    ("tensor_stream's YAML export", b"node { attr { value { dtype: DT_FLOAT } } }"),
    ("tensor_stream's YAML export", b"node { attr { value {\n s: [1.0, 1.0] } } }"),
]


@pytest.mark.parametrize(("cause", "data"), REFUSED, ids=lambda _: "")
def test_what_is_no_graph_is_named(tmp_path, cause, data):
    path = tmp_path / "file.pb"
    path.write_bytes(data)
    name, _, problem = message_for(path).partition(": ")
    assert name == str(path)
    assert cause in problem


def test_an_empty_field_after_the_attrs_replaces_an_earlier_one():
    node = tg.NodeDef(name="n", op="NoOp", device="/cpu:0", attr={"a": {"i": 1}})
    data = wire.delimited(1, wire.serialize(node) + wire.delimited(4, b""))
    assert tg.loads(data)["n"].device == GraphDef.FromString(data).node[0].device == ""


def test_a_url_is_not_taken_for_a_path():
    with pytest.raises(tg.errors.FileError, match="is a URL"):
        tg.load("gs://bucket/m.pb")


def test_a_name_that_the_system_refuses(tmp_path):
    with pytest.raises(tg.errors.FileError, match="Cannot write"):
        tg.save(tg.loads(BINARY), tmp_path / f"{'a' * 300}.yaml")


def test_thousands_of_blank_lines_come_first():
    assert len(tg.loads("\n" * 10_000 + "nodes: [{name: a, op: NoOp}]")) == 1


def test_xml_that_still_declares_utf16_after_its_conversion():
    text = tg.dumps(tg.loads(BINARY), "graphml").replace(b"UTF-8", b"utf-16")
    assert tg.loads(text).as_graph_def() == GRAPH_DEF


def test_a_given_format_is_obeyed():
    assert len(tg.loads(TEXT, "PBTXT")) == 2
    with pytest.raises(tg.Error, match="line"):
        tg.loads(BINARY, "pbtxt")
    with pytest.raises(tg.Error, match="Did you mean 'yaml'"):
        tg.loads(BINARY, "yamml")


def test_a_path_and_content_are_not_mixed_up(tmp_path):
    for content in BINARY, TEXT:
        with pytest.raises(tg.Error, match="use loads"):
            tg.load(content)
    with pytest.raises(tg.Error, match="use load"):
        tg.loads(tmp_path)


def peak_while_refusing(path, cause):
    tracemalloc.start()
    try:
        with pytest.raises(tg.errors.LimitError, match=cause):
            tg.load(path)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_gzip_bomb_is_refused_in_little_memory(tmp_path):
    members = limits.FREELY_EXPANDED_BYTES // 2**20 + 1
    (tmp_path / "bomb").write_bytes(gzip.compress(bytes(2**20)) * members)
    assert peak_while_refusing(tmp_path / "bomb", "expands beyond 256 MiB") < 20 * 2**20


def test_the_layers_of_gzip_share_one_limit(monkeypatch):
    monkeypatch.setattr(limits, "FREELY_EXPANDED_BYTES", 2**20)
    inner = gzip.compress(BINARY + bytes(2**16), 1) * 32
    assert len(inner) * limits.MAX_EXPANSION > 2**21
    with pytest.raises(tg.errors.LimitError, match="expands beyond 1 MiB"):
        tg.loads(gzip.compress(inner))


def test_a_file_over_two_gibibytes_is_refused_unread(tmp_path):
    (tmp_path / "huge").write_bytes(BINARY)
    os.truncate(tmp_path / "huge", 2**31)
    assert peak_while_refusing(tmp_path / "huge", "2 GiB") < 2**20


@pytest.mark.filterwarnings("ignore::tensorgraph.errors.Notice")
@settings(max_examples=300)
@given(
    st.sampled_from(list(fuzz_target.seeds())),
    st.lists(st.tuples(st.integers(0, 300), st.binary(min_size=1, max_size=2)), max_size=2),
)
def test_damaged_bytes_are_kept_or_refused(data, edits):
    for position, patch in edits:
        data = data[:position] + patch + data[position + len(patch) :]
    with suppress(tg.Error):
        fuzz_target.check(data)
