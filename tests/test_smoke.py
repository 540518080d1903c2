"""What depends on the versions of Python and of our libraries. `make smoke` runs it on others."""

import importlib
import pkgutil

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.cli import main
from tensorgraph.values import dtypes

NUMERIC = [d for d in dtypes.ALL if d.is_numpy_compatible and d is not tg.string]


def test_every_module_imports():
    names = [module.name for module in pkgutil.walk_packages(tg.__path__, "tensorgraph.")]
    assert "tensorgraph.cli.commands.draw" in names
    for name in names:
        if not name.endswith("__main__"):
            importlib.import_module(name)


@pytest.mark.filterwarnings("ignore::tensorgraph.errors.Notice")
@pytest.mark.parametrize("suffix", ["pb", "pbtxt", "yaml", "graphml"])
def test_every_dtype_survives_every_format(suffix, tmp_path):
    arrays = [np.array(v).astype(d.numpy) for d in NUMERIC for v in (1, [1, 0, 1], [0, 1] * 200)]
    with tg.Graph().as_default() as graph:
        for array in arrays:
            tg.constant(array)
        tg.constant([b"\xff\0", "é漢"])
    tg.save(graph, tmp_path / f"graph.{suffix}")
    *read, text = (
        tg.make_ndarray(node.attr["value"].tensor)
        for node in tg.load(tmp_path / f"graph.{suffix}").as_graph_def().node
    )
    assert [(a.dtype, a.tobytes()) for a in read] == [(a.dtype, a.tobytes()) for a in arrays]
    assert text.tolist() == [b"\xff\0", "é漢".encode()]


def test_bfloat16_swaps_its_bytes():
    # Big-endian checkpoints need this, and ml_dtypes 0.5.0 gets it wrong.
    array = np.array([1.5, -3, 7], tg.bfloat16.numpy)
    assert array.byteswap().tobytes() == array.view(np.uint16).byteswap().tobytes()


def test_text_beyond_ascii():
    text = rb'node { name: "a" op: "NoOp" attr { key: "_s" value { s: "\u00e9\xff\101" } } }'
    assert tg.loads(text, "pbtxt").as_graph_def().node[0].attr["_s"].s == b"\xc3\xa9\xffA"
    with pytest.raises(tg.Error, match="Save the file as UTF-8"):
        tg.loads(b"<graphml><graph>\xe9g</graph></graphml>", "graphml")


def test_inference_overflows_to_unknown_or_to_what_a_run_gives():
    with tg.Graph().as_default(), tg.Session() as session:
        for dtype in tg.int8, tg.uint8, tg.int32, tg.int64:
            x = tg.constant([dtype.max, dtype.min, 7], dtype)
            for y in x + x, x * 3, x // 2, tg.cast(x, tg.int16), tg.cast(x, tg.bool), x > 7:
                known = [] if y.fact.value is None else y.fact.value.tolist()
                for ours, real in zip(known, session.run(y).tolist()):
                    assert not isinstance(ours, int) or ours == real, y


def test_a_trained_model_goes_through_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    images = np.random.default_rng(0).random((2, 6, 6, 1), np.float32)
    with tg.Graph().as_default(), tg.Session() as session:
        x = tg.placeholder(tg.float32, ["batch", 6, 6, 1], name="x")
        h = tg.nn.conv2d(x, tg.get_variable("filter", [3, 3, 1, 4]), 1, "SAME")
        h = tg.nn.fused_batch_norm(h, *[np.full(4, 0.5, np.float32)] * 4, is_training=False)[0]
        h = tg.where(h > 0, h, 0.1 * h)
        y = tg.nn.softmax(tg.reduce_mean(h, [1, 2]), name="y")
        step = tg.train.AdamOptimizer().minimize(tg.reduce_sum(y[:, 0]))
        session.run(tg.global_variables_initializer())
        session.run(step, {x: images})
        expected = session.run(y, {x: images})
        tg.train.Saver().save(session, "run/model")
        tg.save_model(tg.Model.from_session(session, [x], [y]), "saved")
    for command in (
        "inspect saved --layers",
        "check saved",
        "weights run/model weights.npz",
        "convert run/model.meta meta.yaml",
        "optimize saved small.pb --verify",
        "convert small.pb web --to tfjs",
        "draw saved view.svg",
        "tensorboard small.pb --logdir logs --write-only",
    ):
        assert main(command.split()) == 0, command
    with tg.Session(tg.load("web/model.json")) as session:
        np.testing.assert_allclose(session.run("y:0", {"x:0": images}), expected, rtol=1e-5)
