import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.files import inside
from tensorgraph.formats import limits
from tests.tf_models import files_in, module

pytestmark = pytest.mark.filterwarnings("ignore::tensorgraph.errors.Notice")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def graph(value):
    with tg.Graph().as_default() as graph:
        tg.constant(np.arange(1600, dtype="f") + value, name="c")
    return graph


def model(value):
    with tg.Graph().as_default() as graph:
        y = tg.Variable(0.0, name="w") * 2
    return tg.Model(graph, [], [y], variables={"w": value})


def first(path):
    return tg.load(path)["c"].get_attr("value").flat[0]


every_kind = pytest.mark.parametrize(
    ("write", "read"),
    [
        (
            lambda v: tg.write_checkpoint("c", {"w": v}, shards=v),
            lambda: tg.read_checkpoint("c")["w"],
        ),
        (lambda v: tg.save(graph(v), "m.yaml"), lambda: first("m.yaml")),
        (lambda v: tg.save_model(model(v), "m"), lambda: tg.load_model("m").variables["w"]),
    ],
    ids=["checkpoint", "pair", "model"],
)


@every_kind
def test_an_interruption_before_any_rename(write, read, monkeypatch, tmp_path):
    replace, work, killed = Path.replace, Path.cwd(), []
    for step in count():
        write(1)
        steps = count()

        def interrupted(source, target, step=step, steps=steps):
            if next(steps) == step:
                killed.append(shutil.copytree(work, tmp_path / str(step)))  # As kill -9 leaves it.
                raise KeyboardInterrupt
            return replace(source, target)

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Path, "replace", interrupted)
            write(2)
            break
        assert read() in (1, 2)
    assert not [*work.rglob("*.tmp"), *work.rglob("*.before-save")]
    messages = []
    for state in killed:
        os.chdir(state)
        try:
            assert read() in (1, 2)
        except tg.errors.FileError as error:
            messages.append(str(error))
            os.chdir(shutil.copytree(state, f"{state}-restored"))
            (journal,) = Path().rglob("*.before-save")
            shutil.copytree(journal, journal.parent, dirs_exist_ok=True)
            assert read() == 1
            os.chdir(state)
        write(3)
        assert read() == 3
    assert messages
    assert all("was interrupted. To restore" in message for message in messages)


@every_kind
def test_several_writers(write, read):
    write(1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, [2, 3, 4, 5] * 3))
    assert read() in (2, 3, 4, 5)


def test_modes_and_extras_stay():
    tg.save_model(model(1), "m")
    Path("m/assets.extra").mkdir()
    Path("m/assets.extra/mine").write_text("mine")
    modes = {"m/variables": 0o750, "m/variables/variables.index": 0o600}
    for path, mode in modes.items():
        os.chmod(path, mode)
    tg.save_model(tg.load_model(module()), "m")
    assert {path: os.stat(path).st_mode & 0o777 for path in modes} == modes
    assert sorted(os.listdir("m/assets.extra")) == ["mine", "warmup"]


@pytest.mark.parametrize("name", ["g.yaml", "g.graphml", "é g.yaml.gz"])
def test_a_copied_file_keeps_its_weights(name):
    for value in (1, 2):
        tg.save(graph(value), name)
        shutil.copy(name, f"{value}{name}")
    tg.save(graph(3), name)
    assert [first(each + name) for each in ("1", "2", "")] == [1, 2, 3]


@pytest.mark.parametrize("fan_out", [0, 2])
def test_files_that_are_links_into_a_store(tmp_path, fan_out):
    shutil.copytree(module(), "m")
    tg.save(graph(1), "g.yaml")
    tg.write_checkpoint("c", {"w": 1})
    for file in [path for path in Path().rglob("*") if path.is_file()]:
        digest = hashlib.sha256(file.read_bytes()).hexdigest()
        blob = tmp_path / "blobs" / digest[:fan_out] / digest[fan_out:]
        blob.parent.mkdir(parents=True, exist_ok=True)
        file.symlink_to(file.rename(blob))
    store = files_in(tmp_path / "blobs")
    tg.save_model(tg.load_model("m"), "copy")
    assert files_in(Path("copy")) == files_in(module())
    assert first("g.yaml") == tg.read_checkpoint("c")["w"] == 1

    (tmp_path / "secret").touch()
    Path("m/secret").symlink_to(tmp_path / "secret")
    Path("m/store").symlink_to(tmp_path / "blobs")
    for way in ("secret", str(blob), os.path.relpath(blob, "m"), f"store/{blob.name}"):
        with pytest.raises(tg.errors.FileError, match="is outside"):
            inside("m", way, "m/saved_model.pb")

    tg.save(graph(2), "g.yaml")
    tg.write_checkpoint("c", {"w": 2})
    tg.save_model(model(2), "m")
    assert first("g.yaml") == tg.read_checkpoint("c")["w"] == tg.load_model("m").variables["w"] == 2
    assert files_in(tmp_path / "blobs") == store


def test_graphml_that_could_not_be_read_back_is_not_written(monkeypatch):
    monkeypatch.setattr(limits, "MAX_XML_TEXT_BYTES", 5000)
    with pytest.raises(tg.errors.LimitError, match="cannot be read back"):
        tg.save(graph(1), "g.graphml", inline_weights=True)
    assert not os.listdir()
