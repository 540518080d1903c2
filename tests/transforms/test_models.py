"""Every transform takes a model, and gives one that TensorFlow loads with the same results."""

import warnings

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph import transforms
from tensorgraph.cli import main
from tensorgraph.rewrite.registry import TRANSFORMS, apply_transform
from tests.reference import tf
from tests.transforms.helpers import v1_control_flow

WORDS = np.array([b"b", b"c"], object)
EXPECTED = [(7 + 1) * 2 + 10, (-1 + 2) * 2 + 20]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Two models with a variable, an unused one, a mutable table, an asset and a constant."""
    root = tmp_path_factory.mktemp("models")
    (root / "words.txt").write_text("a\nb\nc\n")

    def vocabulary():
        index = tf.lookup.TextFileIndex
        lines = (tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER)
        return tf.lookup.StaticHashTable(
            tf.lookup.TextFileInitializer(str(root / "words.txt"), *lines), -1
        )

    def fill(m):
        m.w, m.spare = tf.Variable(2.0, name="w"), tf.Variable(5.0, name="spare")
        m.table = tf.compat.v2.lookup.experimental.MutableHashTable(tf.string, tf.float32, -1.0)
        m.vocabulary, m.offset = vocabulary(), tf.constant([10.0, 20.0])
        return m.table.insert(["b"], [7.0])

    def score(m, x):
        found = m.table.lookup(x) + tf.cast(m.vocabulary.lookup(x), tf.float32)
        return (
            tf.while_loop(lambda i, _: i < 1, lambda i, y: (i + 1, y * m.w), (0, found))[1]
            + m.offset
        )

    module = tf.Module()
    fill(module)
    module.serve = tf.function(lambda x: {"y": score(module, x)}, autograph=False)
    tf.saved_model.save(
        module, root / "v2", module.serve.get_concrete_function(tf.TensorSpec([2], tf.string, "x"))
    )

    with tf.Graph().as_default(), v1_control_flow(), tf.Session() as session:
        insert, x = fill(old := tf.Module()), tf.placeholder(tf.string, [2], name="words")
        y = score(old, x)
        tf.add_to_collection("marked", tf.identity(y, name="marked"))
        session.run([tf.global_variables_initializer(), insert])
        builder = tf.saved_model.Builder(str(root / "v1"))
        builder.add_meta_graph_and_variables(
            session,
            ["serve"],
            {"serving_default": tf.saved_model.predict_signature_def({"x": x}, {"y": y})},
            tf.get_collection(tf.GraphKeys.ASSET_FILEPATHS),
            main_op=tf.tables_initializer(),
        )
        builder.save()
    return root


def in_a_session(folder):
    """The result as the C API would load it, and the graph."""
    with tf.Graph().as_default() as graph, tf.Session() as session:
        signature = tf.saved_model.load(session, ["serve"], str(folder)).signature_def[
            "serving_default"
        ]
        return session.run(
            signature.outputs["y"].name, {signature.inputs["x"].name: WORDS}
        ).tolist(), graph


def by_objects(folder):
    loaded = tf.compat.v2.saved_model.load(str(folder))
    return loaded.signatures["serving_default"](x=tf.constant(WORDS))["y"].numpy().tolist(), loaded


def apply_all(model):
    for name in TRANSFORMS:
        names = {op.name: f"renamed_{i}" for i, op in enumerate(model.graph)}
        model = apply_transform(
            name,
            model,
            prefix="net",
            rules=[],
            names=names,
            shapes={"x": [2]},
            values={},
            dtype="float16",
        )
    return model


@pytest.mark.filterwarnings(
    "error::tensorgraph.errors.Notice",
    "ignore:Not saved[^']*'while_context'.$",
    "ignore:Variables are not compressed",
)
@pytest.mark.parametrize("version", ["v1", "v2"])
def test_state_follows_all_transforms_in_a_row(folders, tmp_path, version):
    original = tg.load_model(folders / version)
    model = apply_all(original)
    assert len(model.variables) == len(original.variables) and model.graph is not original.graph
    with tg.Session(model) as session:
        assert session.run_signature(inputs={"x": WORDS})["y"].tolist() == EXPECTED
    tg.save_model(model, tmp_path / "out")
    result, graph = in_a_session(tmp_path / "out")
    assert result == EXPECTED
    if version == "v1":
        assert len(graph.get_collection("marked")) == 1
        assert len(graph.get_collection("trainable_variables")) == 2
    else:
        result, loaded = by_objects(tmp_path / "out")
        assert (result, loaded.spare.numpy()) == (EXPECTED, 5)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_named_outputs_keep_just_the_state_that_they_use(folders, tmp_path, version):
    model = transforms.add_prefix(transforms.extract(tg.load_model(folders / version), "y"), "p")
    assert "p/w" in model.variables and "p/spare" not in model.variables
    with warnings.catch_warnings(record=True, action="always", category=tg.errors.Notice) as said:
        tg.save_model(model, tmp_path / "out")
    assert any("object graph" in str(each.message) for each in said) == (version == "v2")
    assert in_a_session(tmp_path / "out")[0] == by_objects(tmp_path / "out")[0] == EXPECTED


def test_a_value_that_was_set_is_saved_after_a_rename(folders, tmp_path):
    model = tg.load_model(folders / "v2")
    model.variables["w"] = 3.0
    model = transforms.rename(model, {"w": "spare", "spare": "w"})
    assert (model.variables["spare"], model.variables["w"]) == (3, 5)
    tg.save_model(model, tmp_path / "out")
    assert by_objects(tmp_path / "out")[0] == [34, 23]


def test_a_changed_signature_does_not_hide_behind_the_object_graph(folders, tmp_path):
    model = transforms.inline_functions(tg.load_model(folders / "v2"))
    model = transforms.implant_constants(model, {"w": 1.0})
    assert "w" not in model.variables
    with pytest.warns(tg.errors.Notice, match="object graph"):
        tg.save_model(model, tmp_path / "out")
    assert by_objects(tmp_path / "out")[0] == [18, 21]


def test_nothing_is_folded_through_an_input_that_is_no_placeholder():
    with tg.Graph().as_default() as graph:
        x = tg.identity(tg.constant(3.0, name="default"), name="x")
        y = x * 2 + tg.identity(3.0)
    model = tg.Model(graph, [x], {"y": y})
    model.add_signature("fixed", [], {"y": y})
    with tg.Session(transforms.optimize_for_inference(model)) as session:
        assert session.run_signature(inputs={"x": 5.0}) == {"y": 13}
        assert session.run_signature("fixed") == {"y": 9}


def test_a_cut_gives_the_signature_other_inputs_and_new_shapes_reach_the_file(tmp_path):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [1, 2], name="x")
        y = tg.tanh(x, name="hidden") * tg.Variable(2.0, name="w")
    tg.save_model(tg.Model(graph, {"in": x}, {"out": y}, variables={"w": 2.0}), tmp_path / "a")
    model = tg.load_model(tmp_path / "a")
    assert list(
        transforms.extract(model, inputs="hidden").signatures["serving_default"].inputs
    ) == ["hidden"]
    tg.save_model(transforms.set_input_shapes(model, {"in": [None, 2]}), tmp_path / "b")
    stored = tg.load_model(tmp_path / "b").signatures["serving_default"].stored
    assert [dim.size for dim in stored.outputs["out"].tensor_shape.dim] == [-1, 2]


def test_a_copy_is_independent():
    with tg.Graph().as_default() as graph:
        y = tg.Variable([1.0], name="w") * 2
    model = tg.Model(graph, [], {"y": y}, variables={"w": np.ones(1, "f")})
    copy = model.copy()
    copy.variables["w"] += 1
    copy.graph.rename(y.op.name, "other")
    assert (model.variables["w"], copy.variables["w"]) == (1, 2)
    assert (y.name, copy.signatures["serving_default"].outputs["y"].name) == ("mul:0", "other:0")


@pytest.mark.parametrize(
    ("command", "variables"),
    [("convert", 2), ("repair", 2), ("extract", 2), ("optimize", 0), ("freeze", 0)],
)
def test_every_command_writes_a_saved_model(folders, tmp_path, command, variables):
    assert main([command, str(folders / "v1"), str(tmp_path / "out"), "--to", "savedmodel"]) == 0
    assert len(tg.load_model(tmp_path / "out").variables) == variables
    assert in_a_session(tmp_path / "out")[0] == EXPECTED


def test_a_value_can_still_be_moved_by_hand_after_a_rename(folders):
    model = tg.load_model(folders / "v2")
    value = model.variables["w"]
    model.graph.rename("w", "v")
    assert model.variables["w"] == value and "w" not in model.variables
    model.variables["v"] = model.variables.pop("w") + 1
    del model.variables["w"]
    assert model.variables["v"] == value + 1
