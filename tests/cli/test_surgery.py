import numpy as np
import pytest
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.eager.context import eager_mode

import tensorgraph as tg
from tensorgraph.cli import main
from tests.reference import tf
from tests.transforms.helpers import built, placeholder, run, types


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    def make():
        x, training = placeholder(1, 2, 3), placeholder(name="training", dtype="bool")
        hidden = tf.tanh(tf.reshape(x, [1, 6]), name="hidden")
        return tf.cond(training, lambda: tf.nn.dropout(hidden, rate=0.5), lambda: hidden * 2)

    def call(line, status=0):
        assert main(line.split()) == status
        return capfd.readouterr().err

    monkeypatch.chdir(tmp_path)
    tg.save(built(make, v1=True), "in.pb")
    return call


def test_extract_guesses_the_outputs_and_says_so(command):
    assert "Outputs, as guessed: 'y:0'" in command("extract in.pb out.yaml --input hidden=n,6")
    result = tg.load("out.yaml")
    assert "x" not in result and str(result["y"].output().shape) == "(n, 6)"


def test_optimize_binds_reshapes_and_verifies(command):
    told = command("optimize in.pb out.pb --value training=false --input x=n,2,3 --verify")
    assert "Branches resolved" in told and "Verified" in told
    result = tg.load("out.pb")
    assert "Switch" not in types(result) and run(result, x=np.ones((4, 2, 3))).shape == (4, 6)


def test_nothing_is_written_if_the_results_differ(command, tmp_path):
    line = "optimize in.pb out.pb --verify --feed training=true --input x=50,2,3"
    assert "Nothing was written" in command(line, 2)
    assert not (tmp_path / "out.pb").exists()
    assert "Dropouts removed: 1" in command(f"{line} --remove-dropout")


def test_several_outputs_of_one_op_are_cut_reshaped_and_verified(command):
    tg.save(built(lambda: tf.subtract(*tf.split(placeholder(2), 2, name="s"))), "split.pb")
    assert "Verified" in command("optimize split.pb out.pb --input s:0=n --input s:1=n --verify")
    assert run(tg.load("out.pb"), s_0=[5, 7], s_1=[1, 2]).tolist() == [4, 5]


def test_a_model_is_frozen_first_and_never_overwritten(command):
    module = tf.Module()
    module.weight = tf.Variable([2.0], use_resource=True)
    serve = tf.function(lambda x: {"scaled": x * module.weight}, autograph=False)
    signature = serve.get_concrete_function(tf.TensorSpec([None], name="x"))
    tf.saved_model.save(module, "model", signature)
    told = command("optimize model out.pb --verify --input x=3")
    assert "from the signature 'serving_default': 'scaled:0'" in told and "Frozen first" in told
    assert run(tg.load("out.pb"), "scaled:0", serving_default_x=[1, 2, 3]).tolist() == [2, 4, 6]
    assert "Verified" in command("optimize model out.pb --verify --feed x=[1,2]")
    command("optimize model bound.pb --value x=[4]")
    assert run(tg.load("bound.pb"), "scaled:0") == 8
    assert "would replace the model" in command("extract model model/saved_model.pb", 2)


def test_transforms_apply_in_order_and_outputs_follow_new_names(command):
    names = "implant_constants rename add_prefix remove_dead_branches remove-identities"
    options = "--value training=false --rename y=score --prefix net --output y"
    command(f"transform in.pb out.pb {names} {options}")
    result = tg.load("out.pb")
    assert result.get_operations()[-1].name == "net/score" and "Switch" not in types(result)


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ("fold_constant", "Did you mean 'fold_constants'"),
        ("add_prefix", "needs `--prefix`"),
        ("repair --value training=true", "is for the transform implant_constants"),
    ],
)
def test_a_wrong_list_is_refused(command, arguments, text):
    assert text in command(f"transform in.pb out.pb {arguments}", 2)


def test_verify_compares_with_the_graph_as_it_was_before_its_batch_was_freed(command):
    tg.save(built(lambda: tf.nn.softmax(tf.transpose(placeholder(1, 3)))), "mixing.pb")
    told = command("optimize mixing.pb out.pb --input x=n,3 --verify", 2)
    assert "at 3 rows" in told and "Nothing was written" in told
    told = command("optimize mixing.pb out.pb --input x=1,5 --verify")
    assert "compared only with the graph after `--input`" in told


def test_a_variable_that_an_initializer_sets_lacks_no_value(command):
    with tg.Graph().as_default() as graph:
        x, v = tg.placeholder(tg.float32, [], name="x"), tg.Variable(2.0)
        model = tg.Model(graph, [x], [x * v], initializers=[v.initializer])
    tg.save_model(model, "model")
    assert "no values" not in command("transform model out clear_devices --to savedmodel")


def test_an_asset_that_nothing_reads_is_no_variable_without_a_value(command, tmp_path):
    (tmp_path / "words.txt").write_text("a")
    with eager_mode():
        module = tf.Module()
        module.spare = tf.compat.v2.saved_model.Asset("words.txt")
        double = tf.function(lambda x: x * 2, [tf.TensorSpec([])], autograph=False)
        tf.compat.v2.saved_model.save(module, "whole", double)
    # As in a model from TensorFlow Transform, the init op does not assign it.
    file = tmp_path / "whole/saved_model.pb"
    saved = SavedModel.FromString(file.read_bytes())
    (init,) = [node for node in saved.meta_graphs[0].graph_def.node if node.op == "NoOp"]
    init.input.remove("^Variable/Assign")
    file.write_bytes(saved.SerializeToString())
    command("transform whole copy clear_devices --to savedmodel")
    assert (tmp_path / "copy/assets/words.txt").read_text() == "a"
