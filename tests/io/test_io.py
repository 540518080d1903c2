import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.harness import Fed, check_program, fed
from tests.reference import tf


def strings(*values):
    return Fed(np.array(values, object))


def feature(values):
    if isinstance(values[0], bytes):
        return tg.train.Feature(bytes_list=tg.train.BytesList(value=values))
    if isinstance(values[0], int):
        return tg.train.Feature(int64_list=tg.train.Int64List(value=values))
    return tg.train.Feature(float_list=tg.train.FloatList(value=values))


def features(**lists):
    return tg.train.Features(feature={key: feature(values) for key, values in lists.items()})


def flat(*groups):
    found = [group[key] for group in groups for key in sorted(group)]
    return [[t.indices, t.values, t.dense_shape] if hasattr(t, "indices") else t for t in found]


def test_decoding():
    def program(api, raw, lines, numbers):
        return [
            api.io.decode_raw(raw, api.int16, little_endian=False),
            api.io.decode_base64(api.io.encode_base64(raw, pad=True)),
            api.io.decode_compressed(raw),
            api.io.decode_csv(lines, [[0], [1.5], [""]], ";", na_value="NA"),
            api.io.decode_csv(lines, [api.constant([], api.int32)], ";", select_cols=[0]),
            api.io.parse_tensor(api.io.serialize_tensor(numbers), api.float32),
        ]

    inputs = strings(b"abcd", b"\xff\xfe12"), strings(b'1;NA;"a;b"', b"2;3;"), fed(2, 3)
    check_program(program, *inputs, order=0)


def test_examples():
    def program(api, batch, single):
        wanted = {
            "size": api.io.FixedLenFeature([2, 1], api.float32, [7.0, 8.0]),
            "label": api.io.FixedLenFeature([], api.int64),
            "words": api.io.VarLenFeature(api.string),
            "ids": api.io.FixedLenSequenceFeature([], api.int64, True, -1),
            "absent": api.io.FixedLenSequenceFeature([2], api.string, True),
        }
        return flat(
            api.io.parse_example(batch, wanted), api.io.parse_single_example(single, wanted)
        )

    rows = [
        features(size=[1.0, 2.0], label=[3], ids=[4]),
        features(label=[5], words=[b"a", b"b"], ids=[1, 2]),
    ]
    data = [tg.train.Example(features=row).SerializeToString() for row in rows]
    check_program(program, strings(*data), Fed(np.array(data[1], object)), order=0)


def test_sequence_examples():
    def program(api, batch, single):
        context = {
            "id": api.io.FixedLenFeature([], api.int64),
            "n": api.io.VarLenFeature(api.int64),
        }
        lists = {
            "x": api.io.FixedLenSequenceFeature([2], api.float32),
            "y": api.io.VarLenFeature(api.string),
            "z": api.io.FixedLenSequenceFeature([], api.int64, allow_missing=True),
        }
        return flat(
            *api.io.parse_sequence_example(batch, context, lists),
            *api.io.parse_single_sequence_example(single, context, lists),
            *api.io.parse_single_sequence_example(single, None, {"y": lists["y"]}),
        )

    def example(steps):
        message = tg.train.SequenceExample(context=features(id=[steps], n=[1, 2]))
        message.feature_lists.feature_list["x"].feature.extend([feature([1.0, 2.0])] * steps)
        message.feature_lists.feature_list["y"].feature.extend([feature([b"a"])] * steps)
        return message.SerializeToString()

    single = Fed(np.array(example(2), object))
    check_program(program, strings(example(1), example(3)), single, order=0, knowledge=["named"])


@pytest.mark.parametrize("compression", [None, "GZIP", "ZLIB"])
def test_tf_records_both_ways(compression, tmp_path):
    rows, path = [b"", b"one", bytes(range(256)) * 9], str(tmp_path / "rows")
    for writing, reading in [(tg, tf), (tf, tg)]:
        with writing.io.TFRecordWriter(path, writing.io.TFRecordOptions(compression)) as writer:
            for row in rows:
                writer.write(row)
                writer.flush()
        assert list(reading.io.tf_record_iterator(path, compression)) == rows
    (tmp_path / "rows").write_bytes((tmp_path / "rows").read_bytes()[:-9])
    with pytest.raises(tg.errors.DataLossError, match="rows"):
        list(tg.io.tf_record_iterator(path, compression))


def test_a_writer_that_is_dropped_completes_its_file(tmp_path):
    tg.io.TFRecordWriter(tmp_path / "rows", "GZIP").write(b"one")
    assert list(tg.io.tf_record_iterator(tmp_path / "rows", "GZIP")) == [b"one"]


def test_files(tmp_path):
    with tg.Graph().as_default(), tg.Session() as session:
        session.run(tg.io.write_file(tmp_path / "a.bin", b"\1\2\3"))
        (path,) = session.run(tg.io.matching_files(tmp_path / "*.bin"))
        numbers = tg.io.decode_raw(tg.io.read_file(path), tg.uint8, fixed_length=4)
        assert session.run(numbers).tolist() == [1, 2, 3, 0]
