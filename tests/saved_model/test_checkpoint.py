import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensorgraph as tg
from tensorgraph.formats.checksums import checksum_bytes
from tensorgraph.formats.wrong_files import TABLE_END
from tensorgraph.proto.wire import varint
from tensorgraph.saved_model.checkpoint import slices, table
from tensorgraph.saved_model.checkpoint.reader import read_part
from tensorgraph.values import dtypes
from tests.reference import tf
from tools.fuzz import checkpoint as fuzzing

SHARD = Path("c.data-00000-of-00001")
VALUES = {
    **{
        dtype.name: np.array([[0, 1, 1]]).astype(dtype.numpy)
        for dtype in dtypes.ALL
        if dtype.is_numpy_compatible and dtype is not tg.string
    },
    "text": np.array([[b"", b"a\0"], [b"\xff" * 300, "é".encode()]], object),
    "one/text": np.array(b"x", object),
    "scalar": np.array(2.5),
    "empty": np.zeros((0, 3), "int32"),
}
# TensorFlow has no kernels for the rest.
KNOWN = {k: v for k, v in VALUES.items() if not k.startswith(("float8", "float4", "int2", "uint2"))}
KNOWN = {k: v for k, v in KNOWN.items() if k not in ("int4", "uint4", "qint16", "quint16")}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_same(actual, expected):
    assert sorted(actual) == sorted(expected)
    for name, value in expected.items():
        assert (actual[name].dtype, actual[name].shape) == (value.dtype, value.shape), name
        assert actual[name].tolist() == value.tolist(), name


def tf_save(prefix, values, specs=None):
    names = [name.partition("#")[0] for name in values]
    tensors = [tf.constant(value, tf.as_dtype(value.dtype)) for value in values.values()]
    specs = specs or [""] * len(names)
    tf.raw_ops.SaveV2(prefix=prefix, tensor_names=names, shape_and_slices=specs, tensors=tensors)


def tf_restore(prefix, name, dtype, spec=""):
    options = {"tensor_names": [name], "shape_and_slices": [spec], "dtypes": [tf.as_dtype(dtype)]}
    return np.asarray(tf.raw_ops.RestoreV2(prefix=prefix, **options)[0].numpy(), dtype)


def test_every_dtype_comes_back():
    tg.write_checkpoint("c", VALUES)
    assert_same(tg.read_checkpoint("c"), VALUES)


def test_tensorflows_shards_are_read():
    names = list(KNOWN)
    tf_save("a", {name: KNOWN[name] for name in names[::2]})
    tf_save("b", {name: KNOWN[name] for name in names[1::2]})
    tf.raw_ops.MergeV2Checkpoints(checkpoint_prefixes=["a", "b"], destination_prefix="c")
    assert_same(tg.read_checkpoint("c"), KNOWN)


def test_tensorflow_reads_ours():
    many = {f"layer_{n}/w": np.array(n) for n in range(2500)}
    tg.write_checkpoint("run/c", KNOWN | many, shards=3)
    assert len(os.listdir("run")) == 4
    wanted = KNOWN | dict(list(many.items())[::97])
    assert_same({k: tf_restore("run/c", k, v.dtype) for k, v in wanted.items()}, wanted)


def test_partitions_in_both_directions():
    whole = np.arange(9000 * 2).reshape(9000, 2)
    parts = {"w#0": whole[:70], "w#1": whole[70:, :1], "w#2": whole[70:, 1:]}
    tf_save("c", parts, ["9000 2 0,70:-", "9000 2 70,8930:0,1", "9000 2 70,8930:1,1"])
    checkpoint = tg.read_checkpoint("c")
    assert_same(checkpoint, {"w": whole})
    assert read_part(checkpoint, "w", ((60, 20), (0, -1))).tolist() == whole[60:80].tolist()
    tg.write_checkpoint("d", {"w": whole}, partitions={"w": 11}, shards=2)
    assert tf_restore("d", "w", "int64").tolist() == whole.tolist()
    assert tf_restore("d", "w", "int64", "9000 2 8000,900:-").tolist() == whole[8000:8900].tolist()


def test_a_stored_part_is_read_without_going_through_the_others(monkeypatch):
    tg.write_checkpoint("c", {"w": np.arange(50)}, partitions={"w": 50})
    monkeypatch.delattr(slices, "from_proto")
    assert read_part(tg.read_checkpoint("c"), "w", ((7, 1),)).tolist() == [7]


@pytest.mark.parametrize(
    ("specs", "cause"), [(["4 0,1", "4 2,1"], "do not make up"), (["4 0,2", "4 1,2"], "overlap")]
)
def test_parts_that_do_not_tile(specs, cause):
    size = int(specs[0][-1])
    tf_save("c", {"w#0": np.ones(size), "w#1": np.ones(size)}, specs)
    with pytest.raises(tg.errors.FormatError, match=cause):
        tg.read_checkpoint("c")["w"]


@given(st.lists(st.integers(-1, 2**62), min_size=2, max_size=2, unique=True))
def test_the_keys_of_parts_sort_by_number(numbers):
    low, high = (slices.part_key(b"w", ((number, 1),)) for number in sorted(numbers))
    assert low < high


def test_reading_is_lazy_and_checked():
    tg.write_checkpoint("c", {"first": [1.0, 2.0], "second": [b"text"], "third": 3})
    checkpoint, data = tg.read_checkpoint("c"), SHARD.read_bytes()
    SHARD.write_bytes(data.replace(b"text", b"test")[:-1])
    assert checkpoint["first"].tolist() == [1, 2]
    assert (checkpoint.dtype("third"), checkpoint.shape("second")) == (tg.int32, (1,))
    with pytest.raises(tg.errors.FormatError, match=r"'second'.*checksum"):
        checkpoint["second"]
    with pytest.raises(tg.errors.FormatError, match=r"'third'.*00001 is cut short"):
        checkpoint["third"]
    with pytest.raises(KeyError, match=r"Did you mean 'first'.*'second', 'third'"):
        checkpoint["frist"]


def test_a_missing_shard_is_named():
    tg.write_checkpoint("c", {"a": 1, "b": 2}, shards=2)
    os.remove("c.data-00001-of-00002")
    with pytest.raises(tg.errors.FileError, match=r"00001-of-00002 is missing.*00000-of-00002"):
        tg.read_checkpoint("c")["b"]


def test_each_way_to_name_a_checkpoint():
    tg.write_checkpoint("run/c", {"a": 1})
    for name in ("run/c", "run/c.index", "run/c.meta", f"run/{SHARD}", Path("run")):
        assert list(tg.read_checkpoint(name)) == ["a"]
    tg.write_checkpoint("run/d", {"b": 1})
    for name in ("run", "run/e"):
        with pytest.raises(tg.errors.FileError, match=r"'run/c', 'run/d'"):
            tg.read_checkpoint(name)


def test_other_files_are_told():
    for content, cause in ((b"", "cut short"), (b"version https://git-lfs.github", "LFS")):
        Path("c.index").write_bytes(content)
        with pytest.raises(tg.errors.FormatError, match=cause):
            tg.read_checkpoint("c")


def test_variants_are_not_listed():
    variant = tf.raw_ops.TensorListFromTensor(tensor=[1.0], element_shape=-1)
    names = {"tensor_names": ["list", "n"], "shape_and_slices": ["", ""]}
    tf.raw_ops.SaveV2(prefix="c", tensors=[variant, 1], **names)
    assert dict(tg.read_checkpoint("c")) == {"n": 1}
    with pytest.raises(tg.errors.FormatError, match="variant"):
        tg.read_checkpoint("c")["list"]


def test_a_failed_write_leaves_the_old_checkpoint():
    tg.write_checkpoint("c", {"a": 1})
    with pytest.raises(tg.errors.DTypeError, match="'b'"):
        tg.write_checkpoint("c", {"a": 2, "b": object()})
    assert dict(tg.read_checkpoint("c")) == {"a": 1}
    assert len(os.listdir()) == 2


def table_of(block, packing):
    def sealed(content, kind=b"\0"):
        return content + kind + checksum_bytes(content, kind)

    handle = varint(0) + varint(len(block))
    index = bytes([0, 1, len(handle)]) + b"z" + handle + bytes([0, 0, 0, 0, 1, 0, 0, 0])
    footer = b"\0\0" + varint(len(block) + 5) + varint(len(index))
    return sealed(block, packing) + sealed(index) + footer.ljust(40, b"\0") + TABLE_END


def test_a_compressed_block():
    # A literal, a copy that overlaps itself, one with a two-byte offset, and a literal.
    packed = b"\x1a\x14\x00\x01\x0ekab" + b"\x0d\x02" + b"\x12\x04\x00" + b"\x1c\0\0\0\0\1\0\0\0"
    assert list(table.read_table(table_of(packed, b"\1"))) == [(b"k", b"ab" * 7)]


def test_names_that_expand_are_refused():
    rows = varint(0) + varint(9000) + b"\0" + b"k" * 9000 + (varint(9000) + b"\0\0") * 2000
    with pytest.raises(tg.errors.LimitError):
        list(table.read_table(table_of(rows + bytes([0, 0, 0, 0, 1, 0, 0, 0]), b"\0")))


SEEDS = list(fuzzing.seeds())


@given(st.sampled_from(SEEDS), st.lists(st.tuples(st.integers(1, 400), st.integers(0, 255))))
def test_damage_raises_only_our_errors(seed, changes):
    data = bytearray(seed)
    for position, byte in changes[:3]:
        data[position % len(data)] = byte
    with suppress(tg.Error):
        fuzzing.check(bytes(data))
