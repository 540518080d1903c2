import json
from pathlib import Path

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.cli import main
from tests.reference import tf


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, ["batch", 2], name="x")
        with tg.name_scope("layer"), tg.device("/gpu:0"):
            logs = tg.log(x, name="logs")
        tg.reduce_sum(logs, axis=1, name="total")
    tg.save(graph, "graph.pb")
    with graph.as_default():
        tg.cast(x, tg.bfloat16, name="file")
        tg.add(tg.placeholder(tg.string, name="text"), "!", name="loud")
        tg.multiply(tg.Variable(3), 2, name="six")
        tg.global_variables_initializer()
    tg.save(graph, "more.yaml")


def run(capsys, *arguments):
    return main(["run", *arguments]), *capsys.readouterr()


def test_results_are_printed(capsys):
    fetches = ["--fetch", "total", "--fetch", "loud:0", "--fetch", "init"]
    status, out, err = run(capsys, "more.yaml", "--feed=x=[[1,1]]", '--feed=text="a"', *fetches)
    assert (status, err) == (0, "")
    assert out == "total: float32 (1,)\n[0.]\nloud:0: string ()\nb'a!'\n"


def test_a_name_may_be_spelt_as_an_input(capsys):
    names = ["--init", "^init", "--fetch", "^six", "--feed", "^x=[[1,1]]", "--fetch", "total:0"]
    status, out, _ = run(capsys, "more.yaml", *names)
    assert (status, out) == (0, "^six: int32 ()\n6\ntotal:0: float32 (1,)\n[0.]\n")


def test_the_likeliest_output_is_the_default(capsys):
    status, out, err = run(capsys, "graph.pb", "--feed", "x=[[1,1]]")
    assert (status, out) == (0, "total: float32 (1,)\n[0.]\n")
    assert "likeliest" in err


def test_results_are_saved_without_pickle(capsys):
    np.save("x.npy", np.array([[1.5, 2]]))
    feeds = ["--feed", "x=x.npy", "--feed", 'text=["a","bc"]', "--init", "init"]
    fetches = [f"--fetch={name}" for name in ("file", "loud", "six", "layer/logs")]
    assert run(capsys, "more.yaml", *feeds, *fetches, "-o", "out.npz")[0] == 0
    with np.load("out.npz") as saved:
        assert saved["file"].tolist() == [[1.5, 2]]
        assert saved["loud"].tolist() == [b"a!", b"bc!"]
        assert saved["six"] == 6
        assert saved["layer/logs"] == pytest.approx(np.log([[1.5, 2]]))


@pytest.fixture
def saved_model():
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32, [None], name="inner_name")
        spare = tf.placeholder(tf.float32, name="spare")
        y = x * tf.Variable(3.0)
        session.run(tf.global_variables_initializer())
        outputs = {"y": y, "sparse": tf.sparse.from_dense(y)}
        tf.saved_model.simple_save(session, "model", {"x": x, "unused": spare}, outputs)


def test_a_signature(capsys, saved_model):
    for choice in [], ["--signature", "serving_default"]:
        status, out, _ = run(capsys, "model", "--feed", "x=[0,2]", *choice)
        assert status == 0
        assert "y: float32 (2,)\n[0., 6.]" in out
        assert "sparse/values: float32 (1,)\n[6.]" in out
    assert "Did you mean 'serving_default'" in run(capsys, "model", "--signature", "serving")[2]
    assert "Its inputs are" in run(capsys, "model", "--feed", "other=[1]")[2]
    assert "\n  x: float32 (None,)" in run(capsys, "model")[2]


def test_profiles(capsys):
    options = ["--profile", "scope", "--trace", "trace.json", "--heat", "heat.svg"]
    status, out, _ = run(capsys, "graph.pb", "--feed", "x=[[1,1]]", *options)
    assert status == 0
    assert "layer/\n" in out
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert "layer/logs" in [event["name"] for event in events]
    assert "<svg" in Path("heat.svg").read_text()


def test_finding_nan(capsys):
    command = "graph.pb", "--find-nonfinite", "--feed"
    assert run(capsys, *command, "x=[[1,2]]")[:2] == (0, "No op yields NaN or infinity.\n")
    assert run(capsys, *command, "x=[[1,-2]]")[:2] == (
        1,
        "Log 'layer/logs:0' yields NaN from 'x:0'\n",
    )
    assert run(capsys, *command, "x=[[1,0]]", "--allow-infinity")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--fetch", "totl"], "Did you mean 'total'"),
        (["--fetch", "total"], "each of these:\n  x: float32 (batch, 2)"),
        (["--feed", "x=[1]"], "a value of shape (1,)"),
        (["--signature", "any"], "no signature"),
        (["-o", "graph.pb"], ".npz"),
        (["--heat", "heat.txt"], "heat.txt"),
        (["--op-library", "none.so"], "no such file"),
        (["--timeout", "-1"], "positive"),
    ],
)
def test_mistakes(capsys, arguments, words):
    status, out, err = run(capsys, "graph.pb", *arguments)
    assert (status, out) == (2, "")
    assert words in err


def test_a_feed_may_be_spelt_as_results_are_printed(capsys):
    status, out, _ = run(capsys, "graph.pb", "--feed", "x=[[4. , .5]]", "--fetch", "x")
    assert (status, out) == (0, "x: float32 (1, 2)\n[[4. , 0.5]]\n")


def test_a_second_value_for_a_feed_is_refused(capsys):
    status, _, err = run(capsys, "graph.pb", "--feed", "x=[[1,1]]", "--feed", "x=[[2,2]]")
    assert status == 2
    assert "fed twice" in err


@pytest.mark.parametrize("option", ["--heat", "--trace"])
def test_a_profile_does_not_replace_its_graph(capsys, option):
    tg.save(tg.load("graph.pb"), "graph.graphml")
    status, _, err = run(capsys, "graph.graphml", "--feed=x=[[1,1]]", option, "graph.graphml")
    assert status == 2 and "would replace the graph" in err
    assert not tg.diff(tg.load("graph.graphml"), tg.load("graph.pb"))


def test_an_only_signature_is_the_default_one(capsys):
    model = tg.Model(tg.load("graph.pb"))
    model.add_signature("score", {"x": "x:0"}, {"sum": "total:0"})
    tg.save_model(model, "saved")
    assert run(capsys, "saved", "--feed=x=[[1,1]]") == (0, "sum: float32 (1,)\n[0.]\n", "")
    with tg.Session(model, allow_soft_placement=True) as session:
        assert session.run_signature(inputs={"x": [[1, 1]]}) == {"sum": [0]}
