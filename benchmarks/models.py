"""The real models that the benchmarks share. TensorFlow makes each once, into build/benchmarks.

Nothing here imports tensorgraph, and only what makes a model imports TensorFlow.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.measure import new_process

FOLDER = Path(__file__).resolve().parent.parent / "build" / "benchmarks"

# InceptionV3's modules. A branch lists its convolutions as height, width, channels and stride.
_Branch = list[tuple[int, int, int, int]]
_STEM: _Branch = [(3, 3, 32, 2), (3, 3, 32, 1), (3, 3, 64, 2), (1, 1, 80, 1), (3, 3, 192, 2)]
_A: list[_Branch] = [
    [(1, 1, 64, 1)],
    [(1, 1, 48, 1), (5, 5, 64, 1)],
    [(1, 1, 64, 1), (3, 3, 96, 1), (3, 3, 96, 1)],
    [(1, 1, 64, 1)],
]
_SHRINK_A: list[_Branch] = [[(3, 3, 384, 2)], [(1, 1, 64, 1), (3, 3, 96, 1), (3, 3, 96, 2)], []]
_SEVENS: _Branch = [(1, 7, 160, 1), (7, 1, 160, 1)]
_B: list[_Branch] = [[(1, 1, 192, 1), *_SEVENS * count] for count in (0, 1, 2, 0)]
_SHRINK_B: list[_Branch] = [[(1, 1, 192, 1), *_SEVENS * n, (3, 3, 256, 2)] for n in (0, 1)] + [[]]
_THREES: _Branch = [(1, 3, 384, 1), (3, 1, 384, 1)]
_C: list[_Branch] = [
    [(1, 1, 320, 1)],
    [(1, 1, 384, 1), *_THREES],
    [(1, 1, 448, 1), (3, 3, 384, 1), *_THREES],
    [(1, 1, 192, 1)],
]
_MODULES = [_A] * 3 + [_SHRINK_A] + [_B] * 4 + [_SHRINK_B] + [_C] * 2


def _convolutions(tf: Any, x: Any, branch: _Branch) -> Any:
    for index, (height, width, channels, stride) in enumerate(branch):
        with tf.variable_scope(f"Conv2d_{index}"):
            kernel = tf.get_variable("weights", [height, width, x.shape[-1], channels])
            x = tf.nn.conv2d(x, kernel, [1, stride, stride, 1], "SAME")
            with tf.variable_scope("BatchNorm"):
                gamma, beta = (tf.get_variable(name, [channels]) for name in ("gamma", "beta"))
                x, *statistics = tf.nn.fused_batch_norm(x, gamma, beta)
                for name, value in zip(("moving_mean", "moving_variance"), statistics):
                    average = tf.get_variable(name, [channels], trainable=False)
                    tf.add_to_collection("update_ops", average.assign_sub((average - value) * 0.01))
            x = tf.nn.relu(x)
    return x


def author_inception(tf: Any) -> Any:
    """InceptionV3 with its loss, gradients and Adam. `tf` is tensorgraph or `tf.compat.v1`."""
    with tf.Graph().as_default() as graph:
        x = _convolutions(tf, tf.placeholder(tf.float32, [None, 299, 299, 3], name="x"), _STEM)
        for index, module in enumerate(_MODULES):
            ends = []
            for number, branch in enumerate(module):
                with tf.variable_scope(f"Mixed_{index}/Branch_{number}"):
                    step = 1 if branch else 2
                    is_pooled = number == len(module) - 1
                    y = (
                        tf.nn.avg_pool(x, [1, 3, 3, 1], [1, step, step, 1], "SAME")
                        if is_pooled
                        else x
                    )
                    ends.append(_convolutions(tf, y, branch))
            x = tf.concat(ends, 3, name=f"Mixed_{index}/concat")
        logits = tf.reduce_mean(x, [1, 2]) @ tf.get_variable("logits", [x.shape[-1], 1000])
        labels = tf.placeholder(tf.int64, [None], name="labels")
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
        tf.train.AdamOptimizer().minimize(tf.reduce_mean(losses))
    return graph


def _write_inception(path: Path) -> None:
    import tensorflow.compat.v1 as tf

    tf.disable_resource_variables()
    with author_inception(tf).as_default():
        tf.train.export_meta_graph(str(path))


def _write_lstms(path: Path, layers: int = 6, units: int = 32) -> None:
    import tensorflow.compat.v1 as tf

    def lstm(inputs: Any) -> Any:
        kernel = tf.get_variable("kernel", [2 * units, 4 * units])
        bias = tf.get_variable("bias", [4 * units])

        def step(state: Any, x: Any) -> Any:
            i, f, g, o = tf.split(tf.concat([x, state[0]], 1) @ kernel + bias, 4, 1)
            cell = tf.sigmoid(f) * state[1] + tf.sigmoid(i) * tf.tanh(g)
            return tf.sigmoid(o) * tf.tanh(cell), cell

        return tf.scan(step, inputs, (tf.zeros_like(inputs[0]),) * 2)[0]

    tf.disable_control_flow_v2()
    with tf.Graph().as_default() as graph:
        x = tf.placeholder(tf.float32, [None, None, units], name="x")
        for layer in range(layers):
            with tf.variable_scope(f"lstm_{layer}"):
                x = lstm(x)
        tf.train.AdamOptimizer().minimize(tf.reduce_mean(tf.square(x)))
        tf.train.Saver()
    path.write_bytes(graph.as_graph_def().SerializeToString())


def _write_graph_def(meta: Path, path: Path) -> None:
    import tensorflow.compat.v1 as tf

    path.write_bytes(tf.MetaGraphDef.FromString(meta.read_bytes()).graph_def.SerializeToString())


def _export(application: str, path: Path) -> None:
    import keras

    getattr(keras.applications, application)(weights=None).export(str(path), verbose=False)


def _write_frozen(folder: Path, path: Path) -> None:
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    model = tf.saved_model.load(str(folder))
    frozen = convert_variables_to_constants_v2(model.signatures["serving_default"])
    path.write_bytes(frozen.graph.as_graph_def().SerializeToString())


def made(name: str, write: Callable[[Path], None]) -> Path:
    """The file of this name, which a new process writes if it is not there."""
    path, draft = FOLDER / name, FOLDER / f"{name}.draft"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with new_process() as process:
            process.submit(write, draft).result()
        draft.rename(path)
    return path


def inception_meta_graph() -> Path:
    """A TF1 training graph of InceptionV3."""
    return made("inception.meta", _write_inception)


def inception_graph_def() -> Path:
    """The GraphDef in that MetaGraph."""
    return made("inception.pb", partial(_write_graph_def, inception_meta_graph()))


def lstms() -> Path:
    """Stacked LSTMs in v1 loops, with gradients, Adam and a saver."""
    return made("lstms.pb", _write_lstms)


def exported(application: str) -> Path:
    """The SavedModel of a model of `keras.applications`, with random weights."""
    return made(application, partial(_export, application))


def frozen(application: str) -> Path:
    """That model as TensorFlow freezes it."""
    return made(f"{application}.pb", partial(_write_frozen, exported(application)))
