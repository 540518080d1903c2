import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensorgraph as tg
from tensorgraph.cli import main
from tests.reference import tf
from tests.tf_models import served
from tools.fuzz import v1_checkpoint as fuzzing

NUMBERS = "bool float16 float32 float64 complex64 complex128 int8 int16 int32 int64 uint8 uint16"
ROWS = np.arange(10, dtype="float32").reshape(5, 2)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, values):
    names, whole = list(values), [""] * len(values)
    tensors = list(values.values())
    tf.raw_ops.SaveSlices(filename=path, tensor_names=names, shapes_and_slices=whole, data=tensors)


def train(sharded):
    """A run with a partitioned variable, whose parts are on two devices."""
    config = tf.ConfigProto(device_count={"CPU": 2})
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        with tf.device(lambda op: f"/cpu:{int('part_1' in op.name)}"):
            rows = tf.get_variable(
                "rows",
                ROWS.shape,
                initializer=tf.zeros_initializer(),
                partitioner=tf.fixed_size_partitioner(2),
                use_resource=False,
            )
        tf.multiply(tf.placeholder(tf.float32, [], name="x"), rows, name="y")
        session.run([part.assign(value) for part, value in zip(rows, (ROWS[:3], ROWS[3:]))])
        saver = tf.train.Saver(write_version=tf.train.SaverDef.V1, sharded=sharded)
        Path("run").mkdir()
        return saver.save(session, "run/model.ckpt")


def test_every_dtype():
    values = {name: np.array([[0, 1, -3]]).astype(name) for name in NUMBERS.split()}
    values |= {
        "text": np.array([b"", b"\xff\0"], object),
        "scalar": np.float32(2),
        "empty": np.zeros((0, 2), "float32"),
        "large/a": np.arange(100_000, dtype="float32"),
        "large/b": np.arange(100_000),
    }
    quantized = {t.name: tf.constant([1, 100], t) for t in (tf.qint8, tf.quint8, tf.qint32)}
    write("old", values | quantized)
    found = tg.read_checkpoint("old")
    assert list(found) == sorted(values | quantized)
    for name, value in values.items():
        np.testing.assert_array_equal(found[name], value, strict=True)
    for name in quantized:
        assert found.dtype(name).name == name and found[name].astype(int).tolist() == [1, 100]


@pytest.mark.parametrize("sharded", [False, True])
def test_a_run_is_read_frozen_and_saved(sharded):
    prefix = train(sharded)
    assert tg.train.latest_checkpoint("run") == prefix
    assert prefix.endswith("-?????-of-00002") == sharded
    for name in (prefix, "run", "run/model.ckpt", "run/model.ckpt.meta"):
        np.testing.assert_array_equal(tg.read_checkpoint(name)["rows"], ROWS)
        np.testing.assert_array_equal(tg.load_model(name).variables["rows/part_1"], ROWS[3:])
    assert main(["weights", prefix, "w.npz"]) == main(["freeze", "run", "f.pb", "--output=y"]) == 0
    np.testing.assert_array_equal(np.load("w.npz")["rows"], ROWS)
    with tg.Session(tg.load("f.pb")) as session:
        np.testing.assert_array_equal(session.run("y:0", {"x:0": 2}), ROWS * 2)
    model = tg.load_model("run")
    model.add_signature("serving_default", ["x"], ["y"])
    tg.save_model(model, "saved")
    np.testing.assert_array_equal(served("saved", {"x": 2})["y"], ROWS * 2)
    shutil.move("run", "moved")
    assert list(tg.read_checkpoint("moved")) == ["rows"]


def test_a_missing_shard_is_refused():
    train(sharded=True)
    Path("run/model.ckpt-00001-of-00002").unlink()
    with pytest.raises(tg.errors.FileError, match="shard missing"):
        tg.load_model("run")


def test_damaged_and_wrong_files_are_told():
    write("old", {"a": ROWS})
    data, opened = Path("old").read_bytes(), tg.read_checkpoint("old")
    for content, cause in (
        (b"", "cut short"),
        (data[:-20], "cut short"),
        (b"version https://git-lfs.github", "LFS"),
        (data.replace(ROWS.tobytes(), ROWS[::-1].tobytes()), "checksum"),
    ):
        Path("bad").write_bytes(content)
        with pytest.raises(tg.errors.FormatError, match=f"bad: .*{cause}"):
            dict(tg.read_checkpoint("bad"))
    write("old", {"a": ROWS + 1, "b": ROWS})
    with pytest.raises(tg.errors.FormatError, match="written again"):
        opened["a"]


@given(
    st.sampled_from(list(fuzzing.seeds())),
    st.lists(st.tuples(st.integers(1, 200), st.integers(0, 255)), max_size=3),
)
def test_damage_raises_only_our_errors(seed, changes):
    data = bytearray(seed)
    for position, byte in changes:
        data[position % len(data)] = byte
    with suppress(tg.Error):
        fuzzing.check(bytes(data))
