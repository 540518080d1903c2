import json

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.cli import main
from tensorgraph.errors import GraphError
from tests.reference import tf
from tests.transforms.helpers import built, placeholder


def chain(factor, dtype="float32", name="x"):
    def make():
        h = tf.tanh(placeholder(None, 4, dtype=dtype, name=name), name="first")
        h = tf.cond(h[0, 0] > 0, lambda: h + 1, lambda: -h)
        h = tf.while_loop(lambda v: v[0, 0] < 4, lambda v: v * v + 2, [h])
        return tf.sigmoid(tf.multiply(tf.reshape(h, [-1, 4]), factor, name="second"), name="third")

    return built(make, v1=True)


def test_the_first_tensor_that_differs_is_named():
    result = tg.compare(chain(0.1), chain(0.15))
    assert [each.a for each in result.differing] == ["second:0", "third:0", "y_1:0"]
    assert result and result.first.error == pytest.approx(0.5, 1e-4)
    assert not tg.compare(chain(0.1), chain(0.15), tolerance=0.6)
    assert not tg.compare(chain(0.1), chain(0.15), "first")


def test_inputs_may_differ_in_dtype_or_in_name():
    assert not tg.compare(chain(0.1), chain(0.1, "float16"), tolerance=0.02)
    feeds = {"x": np.full((1, 4), 0.5, "f")}
    assert not tg.compare(chain(0.1), chain(0.1, name="image"), feeds=feeds)


def test_a_part_is_fed_where_it_was_cut():
    head = tg.transforms.extract(chain(0.15), "y_1", "first")
    assert tg.compare(chain(0.1), head).first.a == "second:0"
    assert tg.compare(head, chain(0.1)).first.a == "second:0"


def test_graphs_that_show_nothing_are_refused():
    graph = built(lambda: tf.sqrt(-1 - tf.square(placeholder(2))))
    with pytest.raises(GraphError, match="mostly NaN"):
        tg.compare(graph, graph)
    with pytest.raises(GraphError, match="no value fits both"):
        tg.compare(built(lambda: -placeholder(2, 3)), built(lambda: -placeholder(2, 4)))


def export(path, mean):
    module = tf.Module()
    module.weights = tf.Variable(np.arange(8, dtype="f").reshape(4, 2) / 8, use_resource=True)

    @tf.function(autograph=False)
    def dense(x):
        h = tf.matmul(tf.tanh(x, name="squashed"), module.weights)
        return tf.nn.relu(tf.add(h * [2.0, 3.0], mean, name="shifted"), name="active")

    serve = tf.function(lambda x: {"score": dense(x) * dense(-x + 1)}, autograph=False)
    tf.saved_model.save(
        module, path, serve.get_concrete_function(tf.TensorSpec([None, 4], name="x"))
    )


def test_a_model_compares_with_its_frozen_and_optimized_files(tmp_path, monkeypatch, capfd):
    def command(line, status=0):
        capfd.readouterr()
        assert main(line.split()) == status
        return capfd.readouterr().out

    monkeypatch.chdir(tmp_path)
    export("model", 0.5), export("other", 0.75)
    command("freeze model frozen.pb"), command("optimize model small.pb")
    for pair in "model frozen.pb", "model small.pb", "small.pb model", "frozen.pb small.pb":
        told = command(f"compare {pair}")
        assert "/squashed:0" in told and "/active:0" in told and "None differs" in told
    found = json.loads(command("compare other small.pb --json --feed x=[[1,2,3,4]]", 1))
    assert found["differ"] and found["first"].endswith("/shifted:0")
    assert found["tensors"][-1]["is_output"] and found["tensors"][-1]["b"] == "score:0"
    assert "first  " in command("compare model other", 1)
