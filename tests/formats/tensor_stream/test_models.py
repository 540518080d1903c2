import base64
import gzip
import zlib

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.errors import FileError, FormatError, LimitError, Notice
from tests.formats.tensor_stream.files import File, Name, session_of

OLDER = r"""---
- :op: const
  :name: packed
  :inputs: []
  :attrs:
    value: !binary |-
      AACAPwAA
      AEA=
    data_type: :float32
    shape: &pair
    - 2
- :op: const
  :name: escaped
  :inputs: []
  :attrs: {value: "\x01\0\0\0\x02\0\0\0", data_type: ":int32", shape: *pair}
- :op: const
  :name: words
  :inputs: []
  :attrs:
    value: |
      ---
      - 'no'
      - b
    data_type: :string
    shape: *pair
- :op: variable_v2
  :name: v
  :inputs: []
  :attrs:
    container:
      :name: v
      :options: {}
      :shape: []
    data_type: !ruby/symbol float
- :op: assign
  :name: assign
  :inputs: [v, packed]
  :attrs: {}
"""


def test_an_older_file():
    with session_of(tg.loads(OLDER.encode())) as session:
        results = session.run(["assign:0", "escaped:0", "words:0"])
    assert [result.tolist() for result in results] == [[1.0, 2.0], [1, 2], [b"no", b"b"]]


def test_names_are_kept_where_tensorflow_allows():
    file = File()
    file.op("round", 1.5, name="a")
    names = ["a/Round", "A", "is_zero_", "is_zero?", "/flow_group", "split/index:0"]
    for name in names:
        file.op("identity", Name("a"), name=name)
    with pytest.warns(Notice, match=r"'is_zero\?': it is now 'is_zero__1', and 2 more"):
        graph = file.load()
    kept = [op.name for op in graph if op.type == "Identity"]
    assert kept == [*names[:3], "is_zero__1", "flow_group", "split/index_0"]


def test_the_callers_scopes_do_not_apply():
    with tg.Graph().as_default(), tg.name_scope("outer"), tg.device("/gpu:0"):
        graph = tg.loads(OLDER.encode())
    assert graph["assign"].device == ""


def test_an_unknown_op_is_kept_and_the_rest_is_translated():
    file = File()
    unknown = file.op("sec", 1.0, name="odd", data_type=":float32", sizes=[1, None], on=True)
    file.op("negate", unknown, name="after")
    file.op("logical_and", "a", True, name="faulty")
    with pytest.warns(Notice, match="unknown ops.*'odd', 'faulty'.*'sec' is not known"):
        graph = file.load()
    assert (graph["odd"].type, graph["odd"].attrs["on"]) == ("sec", True)
    assert (graph["after"].type, graph["after"].attrs["T"]) == ("Neg", tg.float32)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("count", [1e300, 10**6])
def test_a_split_into_absurdly_many_pieces_is_not_built(count):
    file = File()
    name = file.op("split", file.op("placeholder"), count)
    with pytest.warns(Notice, match="unknown ops"):
        assert file.load()[name].type == "split"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[v, packed]", "[v, pakced]", "line 35, .*no node before it .* Did you mean 'packed'"),
        (":name: escaped", ":name: packed", "line 12, .*same name"),
        (":float32", ":flaot32", "line 9, column 16: .* Did you mean 'float32'"),
        ("    - 2\n", "    - 3\n", "line 6, .*8 bytes do not make a float32 tensor"),
        ("- :op: assign\n ", "-", "line 35, .*needs its ':op'"),
        ("!ruby/symbol", "!python/name:os.system", "tag .* is not supported"),
    ],
)
def test_a_faulty_file(old, new, message):
    with pytest.raises(FormatError, match=message):
        tg.loads(OLDER.replace(old, new, 1).encode())


def checkpoint(**values):
    text = "---\nvariables:\n"
    for key, value in values.items():
        data = base64.b64encode(zlib.compress(value.tobytes())).decode()
        text += f"  {key}:\n    shape: {list(value.shape)}\n    data: {data}\n"
    return text


SAVED = {"w": np.float64([[1, 2]]), "slot": np.float32([[3, 4]]), "step": np.int32(7)}


@pytest.fixture
def folder(tmp_path):
    file = File()
    w, slot = file.variable("w", [[0.0, 0.0]], "float64")[0], file.variable("slot", [[0.0, 0.0]])[0]
    file.variable("step", 0, "int32")
    file.op("apply_adagrad", w, slot, 0.1, w)
    (tmp_path / "model.yaml").write_bytes(file.text())
    (tmp_path / "model.meta").write_text('{"gs":7}')
    (tmp_path / "model-7-.ckpt").write_text(checkpoint(**SAVED))
    (tmp_path / "model-.ckpt").write_text(checkpoint(**SAVED | {"step": np.int32(1)}))
    return tmp_path


def test_values_go_by_node_name_in_the_variables_dtype(folder):
    model = tg.load_model(folder)
    graph, values = model.graph, model.variables
    assert [value.tolist() for value in values.values()] == [[[1, 2]], [[3, 4]], 7]
    assert [graph[name].get_attr("shared_name") for name in values] == [b"w", b"slot", b"step"]
    assert all(graph[name].get_attr("dtype") == value.dtype for name, value in values.items())


def test_choosing_a_checkpoint(folder):
    def step(checkpoint=None):
        return list(tg.load_model(folder, checkpoint=checkpoint).variables.values())[-1]

    assert step("model-.ckpt") == step(folder / "model-.ckpt") == 1
    with pytest.raises(FileError, match=r"'model-8-\.ckpt'.*'model-\.ckpt', 'model-7-\.ckpt'"):
        step("model-8-.ckpt")
    (folder / "model.meta").write_text('{"gs":null}')
    assert step() == 1
    (folder / "model.meta").unlink()
    (folder / "model-.ckpt").unlink()
    assert step() == 7
    (folder / "model-7-.ckpt").unlink()
    with pytest.warns(Notice, match="'step' have no values"):
        assert not tg.load_model(folder).variables


@pytest.mark.parametrize("spelt", [gzip.compress, lambda data: data.decode().encode("utf-32")])
def test_a_models_files_are_decoded_as_any_other(folder, spelt):
    for path in folder.iterdir():
        path.write_bytes(spelt(path.read_bytes()))
    assert list(tg.load_model(folder).variables.values())[-1] == 7


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        (checkpoint(w=SAVED["w"]), FormatError, "no variable 'slot'. It has: 'w'"),
        (checkpoint(**SAVED | {"w": np.float32([[1, 2]])}), FormatError, "8 bytes do not make"),
        (
            checkpoint(**SAVED).replace("[1, 2]", "[1]"),
            FormatError,
            "line 4, .*more than a float64",
        ),
        (checkpoint(**SAVED).replace("eJ", "AA", 1), FormatError, "corrupt"),
        (checkpoint(**SAVED).replace("[1, 2]", "[2, 1]"), FormatError, r"shape \(2, 1\) for 'w'"),
        (checkpoint(**SAVED).replace("[1, 2]", "[99999, 99999]"), LimitError, "2 GiB"),
        ("- 1", FormatError, "not a tensor_stream checkpoint"),
    ],
    ids=["absent", "short", "long", "corrupt", "shape", "huge", "other"],
)
def test_a_faulty_checkpoint(folder, text, error, message):
    (folder / "model-7-.ckpt").write_text(text)
    with pytest.raises(error, match=message):
        tg.load_model(folder)


def test_a_link_out_of_the_folder_is_refused(folder, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "file"
    (folder / "model-7-.ckpt").replace(outside)
    (folder / "model-7-.ckpt").symlink_to(outside)
    with pytest.raises(FileError, match="outside"):
        tg.load_model(folder)
