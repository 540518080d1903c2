import gzip

import pytest
import tensorflow as tf

import tensorgraph as tg
from tensorgraph.cli import main
from tensorgraph.formats.events import record
from tensorgraph.proto.event_pb2 import Event
from tensorgraph.runtime.events import EventWriter


def graph_of(*names):
    with tg.Graph().as_default() as graph:
        for name in names:
            tg.constant(1.0, name=name)
    return graph


def log(folder, *names):
    with EventWriter(folder, graph_of(*names) if names else None) as writer:
        writer.add_scalar("loss", 1.0, 0)
    return writer.path


def names_in(path):
    return [op.name for op in tg.load(path)]


def test_our_own_log_as_a_file_a_folder_or_bytes(tmp_path):
    path = log(tmp_path / "runs/train", "a")
    data = gzip.compress(path.read_bytes())
    for graph in (tg.load(path), tg.load(tmp_path), tg.loads(data), tg.load_model(tmp_path).graph):
        assert graph.as_graph_def() == graph_of("a").as_graph_def()


def test_a_log_is_not_replaced_by_its_graph(tmp_path):
    path = log(tmp_path, "a")
    data = path.read_bytes()
    assert main(["convert", str(path), str(path), "--to", "pb"]) == 2
    assert path.read_bytes() == data


def test_a_meta_graph_event():
    with tf.Graph().as_default():
        tf.constant(1, name="a")
        meta = tf.compat.v1.train.export_meta_graph().SerializeToString()
    assert "a" in tg.loads(b"".join(record(Event(meta_graph_def=meta).SerializeToString())))


def test_a_trace_can_be_run(tmp_path):
    writer = tf.summary.create_file_writer(str(tmp_path))
    with writer.as_default():
        tf.summary.trace_on(graph=True)
        tf.function(lambda x: tf.add(x, 1.0, name="y"), autograph=False)(tf.zeros([2]))
        tf.summary.trace_export("trace", step=0)
    writer.close()
    with tg.Session(tg.load(tmp_path)) as session:
        assert session.run("y:0", {"x:0": [1, 2]}).tolist() == [2, 3]


def test_the_newest_graph_of_a_run(tmp_path):
    for names in ("a", "b", ""):
        log(tmp_path, *names)
    assert names_in(tmp_path) == ["b"]


def test_the_last_graph_of_a_file(tmp_path):
    with EventWriter(tmp_path, graph_of("a")) as writer:
        writer.add_graph(graph_of("b", "c"))
    with pytest.warns(tg.errors.Notice, match="several graphs"):
        assert names_in(tmp_path) == ["b", "c"]


def test_runs_must_agree(tmp_path):
    for run, names in (("one", "a"), ("two", "a"), ("validation", "")):
        log(tmp_path / run, *names)
    assert names_in(tmp_path) == ["a"]
    log(tmp_path / "three", "b")
    with pytest.raises(tg.Error, match=r"different graphs.*three"):
        tg.load(tmp_path)


def test_a_graph_file_beside_the_log_is_not_passed_over(tmp_path):
    log(tmp_path, "a")
    tg.save(graph_of("b"), tmp_path / "frozen.pb")
    with pytest.raises(tg.Error, match=r"frozen\.pb.*tfevents"):
        tg.load(tmp_path)


def test_a_cut_or_a_flipped_bit(tmp_path):
    data = log(tmp_path, "a").read_bytes()
    with pytest.warns(tg.errors.Notice, match="truncated"):
        assert "a" in tg.loads(data[:-3])
    with pytest.raises(tg.Error, match="truncated in the record at byte 40"):
        tg.loads(data[:70])
    with pytest.raises(tg.Error, match="corrupt in the record at byte 40"):
        tg.loads(data[:70] + bytes([data[70] ^ 1]) + data[71:])


def test_no_graph(tmp_path):
    for message in ("holds no graph", "No TensorBoard event file"):
        log(tmp_path)
        with pytest.raises(tg.Error, match=message):
            tg.load(tmp_path)


def test_records_of_data(tmp_path):
    with tf.io.TFRecordWriter(str(tmp_path / "data")) as writer:
        writer.write(tf.train.Example(features={"feature": {"a": {}}}).SerializeToString())
    with pytest.raises(tg.Error, match="TFRecord file of data"):
        tg.load(tmp_path / "data")
