"""TF1's layers and cells as the reference, and a comparison of programs that have variables."""

import numpy as np
from tf_keras.api._v1.keras.__internal__.legacy import layers, rnn_cell

import tensorgraph as tg
from tests.ops.harness import assert_as_precise, session_for
from tests.reference import tf


def _run(api, program, shapes):
    random = np.random.default_rng(0)
    with api.Graph().as_default() as graph:
        inputs = [api.placeholder(api.float32, [None, *shape[1:]]) for shape in shapes]
        # `tf.layers` itself needs a setting that would take Keras 3 from the other tests.
        modules = (tg.layers, tg.nn.rnn_cell) if api is tg else (layers, rnn_cell)
        outputs = tf.nest.flatten(program(api, *modules, *inputs))
        outputs += api.get_collection(api.GraphKeys.REGULARIZATION_LOSSES)
        loss = api.add_n([api.reduce_sum(api.sin(api.cast(y, api.float32))) for y in outputs])
        variables, trained = api.global_variables(), api.trainable_variables()
        gradients = api.gradients(loss, inputs + trained, unconnected_gradients="zero")
        updates = api.get_collection(api.GraphKeys.UPDATE_OPS)
    names = [(v.name, v.shape.as_list()) for v in variables + trained], len(updates)
    with tg.Session(graph) if api is tg else session_for(graph) as session:
        session.run([variable.initializer for variable in variables])
        starts = [v if v.min() == v.max() else None for v in session.run(variables)]
        for variable in variables:
            value = random.uniform(-0.5, 0.5, variable.shape.as_list())
            variable.load(value + ("variance" in variable.name), session)
        feeds = {x: random.normal(size=shape) for x, shape in zip(inputs, shapes)}
        values = session.run(outputs + gradients, feeds)
        session.run(updates, feeds)
        constant = [start for start in starts if start is not None and start.size > 1]
        return outputs, names, values + constant + session.run(variables)


def check_layers(program, *shapes):
    """`program(api, layers, rnn_cell, *inputs)` has the same variables, values and gradients."""
    ours, theirs = _run(tg, program, shapes), _run(tf, program, shapes)
    assert ours[1] == theirs[1]
    for mine, other in zip(ours[0], theirs[0], strict=True):
        assert_as_precise(mine, other)
    for value, expected in zip(ours[2], theirs[2], strict=True):
        np.testing.assert_allclose(value, expected, rtol=1e-3, atol=1e-4, strict=True)
