import json

import numpy as np
import pytest
from google.protobuf import json_format

import tensorgraph as tg
from tests.formats.tfjs import cases
from tests.formats.tfjs.cases import const, weight, write_model


@pytest.fixture
def path(tmp_path):
    nodes = [const("y", {"type": "DT_INT64"})]
    return write_model(tmp_path, nodes, [weight("y", np.int32([1, -2, 3]))])


@pytest.mark.parametrize("case", cases.CONVERTED)
def test_a_converted_model_runs(case, tmp_path):
    feeds, expected = case(tmp_path)
    cases.assert_same(cases.run_here(tmp_path, feeds), expected)
    assert not [finding for finding in tg.check(tg.load(tmp_path)) if not finding.is_note]


def test_int32_is_widened_to_what_the_graph_declares(path):
    (y,) = cases.run_here(path, {})
    assert (y.dtype, y.tolist()) == ("int64", [1, -2, 3])


def test_proto_field_names_and_enum_numbers(tmp_path):
    cases.fused_op_in_a_function(tmp_path)
    path = tmp_path / "model.json"
    graph_def, document = tg.load(path).as_graph_def(), json.loads(path.read_text())
    document["modelTopology"] = json_format.MessageToDict(
        graph_def, preserving_proto_field_name=True, use_integers_for_enums=True
    )
    path.write_text(json.dumps(document))
    assert tg.load(path).as_graph_def() == graph_def


def test_a_signature_in_the_metadata_counts_without_inputs_that_are_gone(path):
    signature = {"inputs": {"unused:0": {}}, "outputs": {"z": {"name": "y:0", "remark": ""}}}
    document = json.loads(path.read_text()) | {"userDefinedMetadata": {"signature": signature}}
    path.write_text(json.dumps(document))
    read = tg.load_model(path).signatures["serving_default"]
    assert (read.inputs, list(read.outputs)) == ({}, ["z"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"a.bin"', '"../a.bin"', "is outside"),
        ('"a.bin"', '"c.bin"', "'c.bin' is missing"),
        ('"a.bin"', "1", "path is missing, or is not a string"),
        ("[3]", "[4]", "end before the weight 'y'"),
        ("[3]", "[2]", "4 bytes more"),
        ("[3]", "[-3]", "shape of the weight 'y'"),
        ('"int32"', '"int64"', "does not have"),
        ('"int32"', '"float32"', "is of int64, but its weight is of float32"),
        ('"int32"', '"int32", "quantization": {"dtype": "uint8"}', "scale of the weight"),
        ('"name": "y", "shape"', '"name": "z", "shape"', "no value for the constant 'y'"),
        ("DT_INT64", "DT_LONG", "DT_LONG"),
        ("DT_INT64", "\\ud800", "surrogate"),
        ('{"modelTopology"', '// Mine\n{"modelTopology"', "no comments"),
        ('"op"', '"opp"', 'no field named "opp"'),
        ('"node"', '"class_name"', "layers model"),
        ('"versions": {}', '"versions": {},', "line 1, column"),
        pytest.param('"versions": {}', '"versions": ' + "[" * 10**5, "nested", id="deep"),
    ],
)
def test_a_fault_is_named(path, old, new, message):
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(tg.Error, match=f"model.json: .*{message}"):
        tg.load(path)


def test_a_size_may_have_a_point(path):
    path.write_text(path.read_text().replace("[3]", "[3.0]"))
    assert tg.load(path)["y"].output().shape == [3]


def test_every_cut_is_noticed(path):
    text = path.read_bytes()
    for size in range(len(text)):
        path.write_bytes(text[:size])
        with pytest.raises(tg.Error, match="truncated" if size > 20 else None):
            tg.load(path)


def test_shards_need_a_folder(path):
    with pytest.raises(tg.Error, match="by its path"):
        tg.loads(path.read_bytes())


def test_a_link_to_the_file_finds_the_shards(path):
    (path.parent / "other").mkdir()
    (path.parent / "other/link").symlink_to(path)
    assert "y" in tg.load(path.parent / "other/link")


def test_a_model_of_links_into_one_store(path):
    (path.parent / "blobs").mkdir()
    for number, name in enumerate(("model.json", "a.bin", "b.bin")):
        link = path.with_name(name)
        link.symlink_to(link.rename(path.parent / "blobs" / (str(number) * 64)))
    assert "y" in tg.load(path)


def test_a_shard_is_called_a_shard(tmp_path):
    (tmp_path / "group1-shard1of1.bin").write_bytes(cases.random(50).tobytes())
    with pytest.raises(tg.Error, match="a shard of TensorFlow"):
        tg.load(tmp_path / "group1-shard1of1.bin")


def test_the_layout_before_release_1(tmp_path):
    with tg.Graph().as_default() as graph:
        tg.constant([1.0, 2.0], name="w")
    emptied = graph.as_graph_def()
    emptied.node[0].attr["value"].tensor.ClearField("tensor_content")
    (tmp_path / "tensorflowjs_model.pb").write_bytes(emptied.SerializeToString())
    with pytest.raises(tg.errors.FileError, match=r"weights_manifest\.json"):
        tg.load(tmp_path)
    group = {"paths": ["shard"], "weights": [{"name": "w", "shape": [2], "dtype": "float32"}]}
    (tmp_path / "weights_manifest.json").write_text(json.dumps([group]))
    (tmp_path / "shard").write_bytes(np.float32([3, 4]).tobytes())
    assert tg.load(tmp_path)["w"].get_attr("value").tolist() == [3, 4]
    tg.save(graph, tmp_path / "whole.pb")
    assert tg.load(tmp_path / "whole.pb")["w"].get_attr("value").tolist() == [1, 2]
