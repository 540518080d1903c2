import json

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.cli import main
from tests.reference import tf


@pytest.fixture
def inspected(capsys):
    def inspect(path, *options):
        assert main(["inspect", str(path), "--json", *options]) == 0
        return json.loads(capsys.readouterr().out)

    return inspect


@pytest.fixture
def training_graph(tmp_path):
    with tf.Graph().as_default() as graph:
        labels = tf.placeholder(tf.float32, [None, 10], name="labels")
        x = tf.placeholder(tf.float32, [None, 8, 8, 3], name="x")
        with tf.variable_scope("conv"):
            x = tf.nn.conv2d(x, tf.get_variable("w", [3, 3, 3, 4]), 1, "SAME")
        with tf.variable_scope("dense"):
            y = tf.reduce_mean(x, [1, 2]) @ tf.get_variable("w", [4, 10])
        loss = tf.reduce_mean(tf.square(tf.sigmoid(y, name="y") - labels))
        tf.summary.scalar("loss", loss)
        tf.train.AdamOptimizer().minimize(loss)
        tf.train.Saver()
    (tmp_path / "train.pb").write_bytes(graph.as_graph_def().SerializeToString())
    return tmp_path / "train.pb"


def test_the_model_is_found_among_the_training_machinery(inspected, training_graph):
    report = inspected(training_graph)
    assert [entry["name"] for entry in report["inputs"]] == ["x:0", "labels:0"]
    first = report["outputs"][0]
    assert (first["name"], first["dtype"], first["shape"]) == ("y:0", "float32", [None, 10])
    assert (report["kind"], report["parameters"]) == ("graphdef", 3 * 3 * 3 * 4 + 4 * 10)
    assert report["operations"] == sum(report["op_counts"].values())


def test_costs_follow_the_given_input_shape(inspected, training_graph):
    scopes = inspected(training_graph, "--input", "x=5,8,8,3")["costs"]["scopes"]
    results = 5 * 8 * 8 * 4
    assert (scopes["conv"]["flops"], scopes["conv"]["activation_bytes"]) == (
        2 * 27 * results,
        4 * results,
    )
    assert scopes["dense"]["flops"] == results + 2 * 5 * 4 * 10
    assert scopes["dense"]["parameters"] == 40


def test_a_saved_model_shows_what_a_c_host_needs(inspected, tmp_path, capsys):
    module = tf.Module()
    module.w = tf.compat.v2.Variable(np.ones((3, 2), "float32"))
    specification = [tf.TensorSpec([None, 3], name="features")]
    serve = tf.function(lambda x: {"scores": x @ module.w}, specification, autograph=False)
    tf.compat.v2.saved_model.save(module, str(tmp_path), serve)
    report = inspected(tmp_path)
    scores = report["signatures"]["serving_default"]["outputs"]["scores"]
    assert (scores["op"], scores["index"]) == ("StatefulPartitionedCall", 0)
    assert report["outputs"][0]["name"] == scores["name"]
    assert (report["op_counts"]["MatMul"], report["costs"]["total"]["flops"]) == (1, 12)
    assert main(["inspect", str(tmp_path)]) == 0
    assert "serving_default_features:0" in capsys.readouterr().out


def test_names_cannot_drive_the_terminal(tmp_path, capsys):
    graph = tg.Graph()
    graph.add("Placeholder", attrs={"dtype": "int32"}, name="\x1b[2J[red]\nx\u202e")
    graph.add("\x1b]0;Op\x07", name="y")
    tg.save(graph, tmp_path / "g.pb")
    for command in ("inspect", "check"):
        main([command, str(tmp_path / "g.pb")])
    shown = capsys.readouterr().out
    assert "\\x1b[2J[red]\\nx" in shown
    assert all(character.isprintable() or character == "\n" for character in shown)


def test_an_op_that_lacks_its_inputs_costs_nothing(inspected, tmp_path):
    graph = tg.Graph()
    graph.add("L2Loss", attrs={"T": tg.float32})
    tg.save(graph, tmp_path / "g.pb")
    assert inspected(tmp_path / "g.pb")["costs"]["total"]["flops"] == 0


def test_every_command_has_help_with_an_example(capsys):
    assert main([]) == 2
    listing = capsys.readouterr().err
    for (
        command
    ) in "inspect convert draw run freeze extract optimize repair check diff tensorboard".split():
        assert command in listing
        with pytest.raises(SystemExit, match="0"):
            main([command, "--help"])
        assert f"example:\n  tensorgraph {command}" in capsys.readouterr().out
    assert main(["inspct"]) == 2
    assert "Did you mean 'inspect'" in capsys.readouterr().err


def test_the_terms_of_a_loss_are_no_outputs_and_operands_are_no_scopes(inspected, tmp_path):
    with tf.Graph().as_default() as graph:
        x, labels = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.float32, [None, 1])
        logits = tf.multiply(x @ tf.Variable([[1.0], [2.0]], name="w"), 2.0, name="logits")
        tf.losses.sigmoid_cross_entropy(labels, logits, scope="loss")
    (tmp_path / "loss.pb").write_bytes(graph.as_graph_def().SerializeToString())
    report = inspected(tmp_path / "loss.pb")
    assert [entry["op"] for entry in report["outputs"]] == ["logits", "loss/value"]
    assert list(report["costs"]["scopes"]) == [""]
