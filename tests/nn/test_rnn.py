import numpy as np
import pytest

import tensorgraph as tg
from tests.layers.legacy import check_layers, rnn_cell
from tests.ops.harness import session_for
from tests.reference import tf

pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated")
LENGTHS = [3, 0, 2]


def stack(cells):
    return cells.MultiRNNCell(
        [
            cells.BasicRNNCell(3),
            cells.ResidualWrapper(cells.GRUCell(3)),
            cells.DropoutWrapper(cells.BasicLSTMCell(2, 0.5)),
            cells.LSTMCell(4, True, 0.3, num_proj=2, proj_clip=0.05, name="last"),
        ]
    )


def test_every_cell_in_a_loop():
    def program(api, layers, cells, x):
        return api.nn.dynamic_rnn(stack(cells), x, LENGTHS, dtype=api.float32)

    check_layers(program, (3, 4, 2))


def test_both_directions():
    def program(api, layers, cells, x):
        pair = cells.GRUCell(2), cells.LSTMCell(3, state_is_tuple=False)
        return api.nn.bidirectional_dynamic_rnn(*pair, x, LENGTHS, dtype=api.float32)

    check_layers(program, (3, 4, 2))


def test_unrolled():
    def program(api, layers, cells, x):
        steps, cell = api.unstack(x, axis=1), cells.BasicRNNCell(2)
        flat = cells.MultiRNNCell([cells.GRUCell(2), cells.GRUCell(1)], state_is_tuple=False)
        both = api.nn.static_bidirectional_rnn
        return [
            api.nn.static_rnn(flat, steps, dtype=api.float32),
            both(cell, cell, steps, dtype=api.float32, sequence_length=[2, 0, 1]),
            both(
                cells.GRUCell(2),
                cells.GRUCell(1),
                steps,
                steps[0],
                dtype=api.float32,
                scope="other",
            ),
        ]

    check_layers(program, (3, 2, 2))


def test_cells_of_the_users_own():
    def program(api, layers, cells, x):
        class Old(cells.RNNCell):
            state_size = output_size = 2

            def __init__(self):
                pass

            def __call__(self, inputs, state, scope=None):
                with api.variable_scope(scope or "Old"):
                    return [api.tanh(inputs + state * api.get_variable("w", [2]))] * 2

        class TwoHeaded(cells.RNNCell):
            state_size, output_size = 2, (2, api.TensorShape([1, 2]))

            def call(self, inputs, state):
                y = layers.dense(inputs[0] * inputs[1] + state, 2)
                return (y, y[:, None]), api.tanh(y)

        return [
            api.nn.dynamic_rnn(Old(), x, dtype=api.float32, time_major=True),
            api.nn.dynamic_rnn(TwoHeaded(), (x, -x), initial_state=x[:, 0], scope="two"),
        ]

    check_layers(program, (3, 4, 2))


@pytest.mark.parametrize("variational", [False, True])
def test_dropout_has_tensorflows_masks(variational):
    def program(api, layers, cells, x):
        keep, lstm = api.placeholder_with_default(0.5, []), cells.BasicLSTMCell(8)
        cell = cells.DropoutWrapper(lstm, 0.8, keep, 0.6, variational, 5, api.float32, seed=3)
        return cell(x, cell.zero_state(2, api.float32))

    check_layers(program, (2, 5))


def test_a_checkpoint_of_tensorflows_restores(tmp_path):
    results, prefix = [], str(tmp_path / "model")
    for api, cells in (tf, rnn_cell), (tg, tg.nn.rnn_cell):
        with api.Graph().as_default() as graph:
            y, _ = api.nn.dynamic_rnn(stack(cells), api.ones([1, 3, 2]), dtype=api.float32)
            saver, start = api.train.Saver(), api.global_variables_initializer()
        with tg.Session(graph) if api is tg else session_for(graph) as session:
            if api is tf:
                session.run(start)
                saver.save(session, prefix, write_meta_graph=False)
            saver.restore(session, prefix)
            results.append(session.run(y))
    np.testing.assert_allclose(*results, atol=1e-6)


def test_training_and_feeding_the_state():
    with tg.Graph().as_default(), tg.Session() as session:
        x, cell = tg.placeholder(tg.float32, ["batch", "time", 2]), stack(tg.nn.rnn_cell)
        start = cell.zero_state(tg.shape(x)[0], tg.float32)
        y, state = tg.nn.dynamic_rnn(cell, x, initial_state=start)
        assert str(y.shape) == "(batch, time, 2)" and cell.variables == tg.global_variables()
        loss = tg.reduce_mean(tg.square(y - 0.04))
        step = tg.train.AdamOptimizer(0.01).minimize(loss)
        session.run(tg.global_variables_initializer())
        rows = np.ones((2, 4, 2))
        losses = [session.run([loss, step], {x: rows})[0] for _ in range(30)]
        assert losses[-1] < losses[0]
        half = session.run(state, {x: rows[:, :2]})
        whole = session.run(y, {x: rows})[:, 2:]
        np.testing.assert_allclose(session.run(y, {x: rows[:, 2:], start: half}), whole, atol=1e-6)


def test_mistakes():
    with tg.Graph().as_default(), tg.Session() as session:
        cell, x = tg.nn.rnn_cell.GRUCell(2), tg.ones([2, 3, 2])
        with pytest.raises(tg.Error, match="initial_state"):
            tg.nn.dynamic_rnn(cell, x)
        with pytest.raises(tg.Error, match="unstack"):
            tg.nn.static_rnn(cell, x)
        y, _ = tg.nn.dynamic_rnn(
            cell, x, tg.placeholder_with_default([1], [None]), dtype=tg.float32
        )
        session.run(tg.global_variables_initializer())
        with pytest.raises(tg.errors.InvalidArgumentError, match="one length"):
            session.run(y)


def test_zero_steps_give_no_outputs_and_the_first_state():
    with tg.Graph().as_default(), tg.Session() as session:
        x, start = (
            tg.placeholder(tg.float32, [None, None, 4]),
            tg.placeholder(tg.float32, [None, 3]),
        )
        results = tg.nn.dynamic_rnn(tg.nn.rnn_cell.GRUCell(3), x, initial_state=start)
        session.run(tg.global_variables_initializer())
        outputs, state = session.run(results, {x: np.zeros([2, 0, 4]), start: np.ones([2, 3])})
    assert outputs.shape == (2, 0, 3)
    np.testing.assert_array_equal(state, np.ones([2, 3]))
