import errno
import gzip
import io
import os
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.formats.weights import WeightsWriter
from tests.reference import canonical, tf

pytestmark = pytest.mark.filterwarnings("ignore::tensorgraph.errors.Notice")


def graph_with_weights(seed=0):
    with tf.Graph().as_default() as graph:
        tf.negative(np.random.default_rng(seed).random(1000), name="y")
    return tg.loads(graph.as_graph_def())


def same(a, b):
    return canonical(tg.dumps(a, "pb")) == canonical(tg.dumps(b, "pb"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("suffix", "format"),
    [
        (".pb", "pb"),
        (".PBTXT", "pbtxt"),
        (".pb.txt", "pbtxt"),
        (".yml", "yaml"),
        (".graphml", "graphml"),
        (".pb.gz", "pb"),
        (".graphmlz", "graphml"),
    ],
)
def test_the_suffix_chooses_the_format_and_reading_ignores_it(tmp_path, suffix, format):
    graph, path = graph_with_weights(), tmp_path / f"un modèle{suffix}"
    tg.save(graph, path, inline_weights=True)
    assert list(tmp_path.iterdir()) == [path]
    data = gzip.decompress(path.read_bytes()) if suffix.endswith("z") else path.read_bytes()
    assert data == tg.dumps(graph, format)
    assert same(tg.load(path.rename(tmp_path / "misnamed.yaml.pb")), graph)


@pytest.mark.parametrize("name", ["a #1.yaml", "a.graphml", "a.yaml.gz"])
def test_large_weights_go_beside_the_file_and_move_with_it(tmp_path, name):
    (tmp_path / "old").mkdir()
    with pytest.warns(tg.errors.Notice, match="8,000 bytes") as notices:
        tg.save(graph_with_weights(), tmp_path / "old" / name)
    assert notices[0].filename == __file__
    folder = (tmp_path / "old").rename(tmp_path / "new")
    assert sorted(contents(folder)) == [name, f"{name}.weights"]
    assert same(tg.load(folder / name), graph_with_weights())
    (folder / f"{name}.weights").unlink()
    with pytest.raises(tg.Error, match="is missing"):
        tg.load(folder / name)


def test_a_link_leads_to_the_file_and_its_weights(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link.yaml").symlink_to("real/graph.yaml")
    tg.save(graph_with_weights(), tmp_path / "link.yaml")
    for name in "link.yaml", "real/graph.yaml":
        assert same(tg.load(tmp_path / name), graph_with_weights())


@pytest.mark.parametrize("existed", [True, False])
@pytest.mark.parametrize("failing", ["weights", "rename"])
def test_a_failure_leaves_the_earlier_pair(tmp_path, monkeypatch, existed, failing):
    path, replace = tmp_path / "graph.yaml", Path.replace
    if existed:
        tg.save(graph_with_weights(1), path)
    before = contents(tmp_path)

    def fill_the_disk(*_):
        yield b"a start"
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def replace_all_but_the_main_file(self, target):
        if self.name == path.name and self.parent.name == "new":
            raise PermissionError(errno.EACCES, "In use")
        return replace(self, target)

    if failing == "weights":
        monkeypatch.setattr(WeightsWriter, "chunks", fill_the_disk)
    else:
        monkeypatch.setattr(Path, "replace", replace_all_but_the_main_file)
    with pytest.raises(tg.errors.FileError, match="Cannot write"):
        tg.save(graph_with_weights(2), path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("format", ["pb", "yaml"])
def test_saving_over_the_file_that_was_loaded(tmp_path, format):
    path = tmp_path / f"graph.{format}"
    tg.save(graph_with_weights(), path)
    before = contents(tmp_path)
    tg.save(tg.load(path), path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("graph.txt", "Cannot tell which format"),
        ("graph.svg", "Use `draw`"),
        ("missing/graph.pb", "No such file"),
        (".", "it is a folder"),
    ],
)
def test_a_bad_target_is_named(tmp_path, name, cause):
    with pytest.raises(tg.Error, match=cause):
        tg.save(graph_with_weights(), tmp_path / name)
    assert not contents(tmp_path)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_target_is_named():
    with pytest.raises(tg.errors.FileError, match="No space left"):
        tg.save(graph_with_weights(), "/dev/full", "yaml")


def test_standard_output_that_takes_only_text():
    with redirect_stdout(io.StringIO()) as output:
        tg.save(graph_with_weights(), "-", "pbtxt")
        with pytest.raises(tg.Error, match="only text"):
            tg.save(graph_with_weights(), "-", "pb")
    assert same(tg.loads(output.getvalue()), graph_with_weights())


def test_swapped_arguments_and_a_format_that_is_only_read():
    with pytest.raises(tg.Error, match="Expected a Graph"):
        tg.save("graph.pb", graph_with_weights())
    with pytest.raises(tg.Error, match="none of 'pb', 'pbtxt', 'yaml', 'graphml'"):
        tg.dumps(graph_with_weights(), "tensor_stream")
