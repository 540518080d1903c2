"""Short names, layers inside functions, and feeds from files."""

from pathlib import Path

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.cli import main
from tests.reference import tf

X = np.float32([[1, 2, 3, 4]])


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    layers, path = tf.keras.layers, str(tmp_path_factory.mktemp("names") / "m")
    x = tf.keras.Input([4], name="x")
    hidden = layers.Dense(3, activation="tanh", name="features")(x)
    model = tf.keras.Model(x, layers.Dense(2, name="head")(hidden))
    model.export(path, verbose=False)
    return path, tf.keras.Model(x, hidden)(X).numpy(), model(X).numpy()


@pytest.fixture(autouse=True)
def graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [None], name="net/in/x")
        tg.add(tg.negative(x, name="net/a/y"), tg.square(x, name="net/b/y"), name="net/sum")
        tg.raw_ops.StringLength(input=tg.placeholder(tg.string, [None], name="blob"), name="size")
    tg.save(graph, "g.pb")
    return graph


def results(*arguments):
    assert main(["run", *arguments, "-o", "out.npz"]) == 0
    return list(np.load("out.npz").values())


@pytest.mark.parametrize("name", ["features", "features/Tanh", "features/Tanh:0", "^Tanh"])
def test_a_layer_is_fetched(exported, name):
    (got,) = results(exported[0], "--feed", f"x={X.tolist()}", "--fetch", name)
    np.testing.assert_allclose(got, exported[1], atol=1e-5)


@pytest.mark.parametrize("command", ["freeze", "extract", "optimize"])
def test_a_model_is_cut_at_a_layer(exported, command):
    path, hidden, output = exported
    assert main([command, path, "front.pb", "--output", "features/Tanh", "--short-names"]) == 0
    assert main([command, path, "back.pb", "--input", "features", "--short-names"]) == 0
    for name in "front.pb", "back.pb":
        assert not any("PartitionedCall/" in op.name for op in tg.load(name))
        assert sum(op.type == "Placeholder" for op in tg.load(name)) <= 2
    np.save("x.npy", X)
    (got,) = results("front.pb", "--feed", "serving_default_x=x.npy", "--fetch", "features/Tanh")
    np.testing.assert_allclose(got, hidden, atol=1e-5)
    (got,) = results("back.pb", "--feed", f"Tanh={hidden.tolist()}", "--fetch", "output_0")
    np.testing.assert_allclose(got, output, atol=1e-5)


def test_a_transform_cuts_at_a_layer_and_leaves_the_original(exported):
    model = tg.load_model(exported[0])
    size, back = len(model.graph), tg.transforms.extract(model, "output_0", "features")
    tg.freeze(model, outputs="head")
    (key,) = back.signatures["serving_default"].inputs
    with tg.Session(back) as session:
        got = session.run_signature(inputs={key: exported[1]})["output_0"]
    np.testing.assert_allclose(got, exported[2], atol=1e-5)
    assert len(model.graph) == size


@pytest.mark.parametrize("name", ["features", "features/Tanh"])
def test_a_layer_is_drawn(exported, name):
    assert main(["draw", exported[0], "part.svg", "--focus", name]) == 0
    assert "Tanh" in Path("part.svg").read_text()


def test_keras_numbers_and_names_in_functions():
    @tf.function(autograph=False)
    def body(x):
        with tf.name_scope("model_1"):
            for scope in "dense_1", "dense_1_2":
                with tf.name_scope(scope):
                    x = tf.add(x, 1.0, name="add")
        return x

    with tf.Graph().as_default() as made:
        body(tf.compat.v1.placeholder(tf.float32, [], name="x"))
    Path("f.pb").write_bytes(made.as_graph_def().SerializeToString())
    (function,) = tg.load("f.pb").functions
    first, second = (f"{function}/model_1/{scope}/add" for scope in ("dense_1", "dense_1_2"))
    assert results("f.pb", "--feed", "x=0", "--fetch", "dense/add", "--fetch", "dense") == [1, 1]
    assert results("f.pb", "--feed", f"{first}=5", "--fetch", second) == [6]
    with pytest.raises(tg.Error, match="ambiguous"):
        tg.transforms.extract(tg.load("f.pb"), "dense_1")


def test_suffixes(graph, capsys):
    assert results("g.pb", "--feed", "x=[3]", "--fetch", "sum", "--fetch", "a/y:0") == [6, -3]
    assert main(["run", "g.pb", "--feed", "x=[3]", "--fetch", "y"]) != 0
    assert "'net/a/y', 'net/b/y'" in capsys.readouterr().err
    assert main(["run", "g.pb", "--feed", "x=[3]", "--fetch", "um"]) != 0
    renamed = tg.transforms.rename(graph, {"sum": "y", "in/": "given/"})
    assert [op.name for op in tg.transforms.extract(renamed, "y")][::3] == ["given/x", "y"]
    assert tg.transforms.implant_constants(graph, {"x": [1]})["net/in/x"].type == "Const"
    with tg.Session(graph) as session, pytest.raises(tg.errors.UnknownNameError):
        session.run("sum")


def test_feeds_from_files(capsys):
    Path("photo.jpg").write_bytes(b"\xff\xd8\0\0")
    for value in "@photo.jpg", "photo.jpg":
        assert results("g.pb", "--feed", f"blob={value}", "--fetch", "size")[0].tolist() == [4]
    assert main(["run", "g.pb", "--feed", "x=@photo.jpg", "--fetch", "sum"]) != 0
    assert "pixels" in capsys.readouterr().err
    np.savez("in.npz", x=[3], blob=["ab"])
    assert results("g.pb", "--feed", "in.npz", "--fetch", "sum", "--fetch", "size") == [6, 2]
    assert (
        main(
            [
                "optimize",
                "g.pb",
                "o.pb",
                "--output",
                "sum",
                "--output",
                "size",
                "--verify",
                "--feed",
                "x=in.npz",
                "--feed",
                "blob=@photo.jpg",
            ]
        )
        == 0
    )
