import re
from pathlib import Path

import pytest

import tensorgraph as tg
from tensorgraph.cli import main
from tests.drawing import graphs
from tests.reference import tf
from tests.transforms.helpers import built, placeholder


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def drawn(graph, *options):
    tg.save(graph, "in.pb")
    assert main(["draw", "in.pb", "out.svg", *options]) == 0
    return Path("out.svg").read_text()


def test_views():
    assert ">MatMul<" not in drawn(graphs.mlp(), "--collapse", "1")
    assert drawn(graphs.mlp(), "--collapse", "hidden").count(">5 ops<") == 1
    assert ">Softmax<" not in drawn(graphs.mlp(), "--focus", "x", "--radius", "3")
    assert ">Const<" not in drawn(graphs.mlp(), "--output", "y", "--hide", "constants")


def blocks():
    """Three residual blocks, inside a call."""

    @tf.function
    def model(h):
        for i in range(3):
            with tf.name_scope(f"block{i}"):
                h += tf.nn.relu(tf.einsum("ab,bc->ac", h, tf.ones([4, 4])))
        return h

    return built(lambda: model(placeholder(None, 4)))


def test_the_options_of_the_page():
    def size(picture):
        return [float(number) for number in re.search(r'viewBox="(.*?)"', picture)[1].split()[2:]]

    graph, layers = blocks(), ["--level", "layers"]
    down = drawn(graph, *layers, "--direction", "down")
    right = drawn(graph, *layers, "--direction", "right", "--no-legend")
    assert size(down)[0] < size(right)[0] and size(down)[1] > size(right)[1]
    assert ">dense<" in down and ">dense<" not in right
    assert ">float32[7,4]<" in drawn(graph, *layers, "--input", "x=7,4")
    assert ">100.0%<" in drawn(graph, *layers, "--heat", "parameters") and ">100.0%<" not in down
    ops = drawn(graph, "--level", "ops")
    assert ">Einsum<" in ops and ">einsum<" not in ops


def test_layers_go_by_the_labels_and_names_that_are_printed():
    graph, layers = blocks(), ["--level", "layers"]
    label = "× 3 · block0 … 2"
    assert f">{label}<" in drawn(graph, *layers)
    assert ">Add<" not in drawn(graph, "--collapse", label)
    assert ">Add<" in drawn(graph, "--expand", label)
    assert ">Add<" not in drawn(graph, *layers, "--focus", "block1/Relu", "--radius", "0")
    assert ">Input<" not in drawn(graph, "--focus", "Output")
    assert ">× 2" in drawn(graph, *layers, "--output", "block1")


def test_a_feed_shows_the_values():
    picture = drawn(graphs.mlp(), "--feed", "x=[[1, 2, 3]]")
    assert ">= [[6, 6, 6, 6, 6]]<" in picture and ">= [[0.5, 0.5]]<" in picture


def test_a_feed_initializes_variables_and_trains_nothing(capsys):
    assert ">= [[36, 36]]<" in drawn(graphs.training(), "--feed", "x=[[1, 2, 3]]")
    assert "initial" in capsys.readouterr().err


def test_a_feed_passes_loops_branches_and_calls():
    assert ">= 129<" in drawn(graphs.loop(), "--feed", "x=1")
    assert ">= [4, 4]<" in drawn(graphs.calls(), "--feed", "x=[1, 2, 3, 4]")


def test_a_feed_touches_no_file_and_needs_no_other_input():
    with (graph := graphs.mlp()).as_default():
        write = tg.raw_ops.WriteFile(filename="written", contents="x")
        with tg.control_dependencies([write]):
            tg.identity(graph["y"].output())
        tg.identity(tg.placeholder(tg.float32))
    assert ">= [[0.5, 0.5]]<" in drawn(graph, "--feed", "x=[[1, 2, 3]]")
    assert not Path("written").exists()


def test_a_feed_trains_nothing_inside_a_function_either():
    with tf.Graph().as_default() as graph:
        x, w = tf.placeholder(tf.float32, [], name="x"), tf.Variable(2.0)

        @tf.function(autograph=False)
        def step(x):
            tf.raw_ops.ResourceApplyGradientDescent(var=w.handle, alpha=1.0, delta=x)
            return w + 100

        tf.negative([step(x), x * w])
    picture = drawn(tg.loads(graph.as_graph_def().SerializeToString()), "--feed", "x=3")
    assert ">= 6<" in picture and ">= 99<" not in picture


def test_standard_output(capfd):
    tg.save(graphs.mlp(), "in.pb")
    assert main(["draw", "in.pb", "-", "--to", "dot"]) == 0
    assert capfd.readouterr().out.startswith("digraph {")


def test_a_picture_does_not_replace_its_graph(capsys):
    tg.save(graphs.mlp(), "in.graphml")
    assert main(["draw", "in.graphml", "in.graphml"]) == 2
    assert "would replace" in capsys.readouterr().err and len(tg.load("in.graphml")) == 12


def test_a_feed_uses_a_model_s_checkpoint_and_signature():
    with tf.Graph().as_default(), tf.Session() as session:
        x, scale = tf.placeholder(tf.float32, [], name="x"), tf.Variable(1.0)
        session.run(scale.assign(7.0))
        tf.saved_model.simple_save(session, "model", {"number": x}, {"y": x * scale})
    assert main(["draw", "model", "out.svg", "--feed", "number=3"]) == 0
    assert ">= 21<" in Path("out.svg").read_text()


def test_values_show_up_to_an_op_that_fails(capsys):
    with tg.Graph().as_default() as graph:
        tg.reshape(-tg.placeholder(tg.float32, [None], name="x"), [2, 2], name="square")
    assert ">= [-1, -2, -3]<" in drawn(graph, "--feed", "x=[1, 2, 3]")
    assert "No values from 'square' on" in capsys.readouterr().err


def test_an_output_goes_by_its_key_before_a_scope_of_that_name(tmp_path):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [2], name="x")
        y = tg.multiply(x, tg.constant(2.0, name="score/factor"), name="product")
    tg.save_model(tg.Model(graph, [x], {"score": y}), tmp_path / "model")
    picture = tmp_path / "part.svg"
    assert main(["draw", str(tmp_path / "model"), str(picture), "--output", "score"]) == 0
    assert "product" in picture.read_text()
