"""A graph whose batch is freed gives each row what the original gave it, or is refused."""

import numpy as np
import pytest
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

import tensorgraph as tg
from tensorgraph import transforms
from tensorgraph.graph.traversal import all_operations
from tests.reference import tf
from tests.transforms.helpers import built, placeholder, run, session, types, v1_control_flow
from tests.transforms.test_random_graphs import Program

W = np.arange(9, dtype="f").reshape(3, 3) / 9 - 0.4


def recurrent(x, b, step):
    steps = tf.stack([x, -x, x * x, x + 1])
    return tf.transpose(tf.scan(step, steps, tf.zeros([b, 3])), [1, 0, 2])[:, -1]


def indexed(x, b):
    def body(i, rows):
        return i + 1, rows.write(i, tf.sin(x[i]))

    start = [0, tf.TensorArray(tf.float32, b)]
    return tf.while_loop(lambda i, _: i < b, body, start)[1].stack()


def called(function, *arguments):
    with v1_control_flow(False):
        return tf.function(function, autograph=False)(*arguments)


def transposed(x, b):
    image = tf.reshape(x, [b, 1, 3, 1])
    return tf.nn.conv2d_transpose(image, tf.ones([2, 2, 1, 1]), [b, 2, 6, 1], 2)[:, 0, ::2, 0]


# Each takes a tensor of shape (b, 3) and gives one, in which a row depends on that row alone.
FREED = {
    "map_fn": lambda x, b: tf.map_fn(lambda row: row * tf.reduce_sum(row), x),
    "nested map_fn": lambda x, b: tf.map_fn(lambda row: tf.map_fn(tf.sin, row), x),
    "scan of rows": lambda x, b: tf.scan(lambda _, row: tf.sin(row), x, tf.zeros([3])),
    "indexed loop": indexed,
    "added state": lambda x, b: recurrent(x, b, lambda h, t: tf.tanh(h @ W + t)),
    "joined state": lambda x, b: recurrent(x, b, lambda h, t: tf.concat([t, h], 1) @ np.r_[W, W]),
    "two states": lambda x, b: recurrent(recurrent(x, b, tf.add), b, tf.subtract),
    "Fill": lambda x, b: tf.concat([tf.fill([b, 1], 2.0), x[:, 1:]], 1),
    "zeros": lambda x, b: tf.add_n([tf.zeros([b, 3]) @ W + 1, x]),
    "Tile": lambda x, b: tf.concat([tf.tile([[1.0, 2.0]], [b, 1]), x[:, :1]], 1),
    "BroadcastTo": lambda x, b: tf.broadcast_to(x[:, :1], [b, 3]) * tf.broadcast_to(W[0], [b, 3]),
    "Select": lambda x, b: tf.where(x[:, 0] > 0, x, tf.ones([b, 3])),
    "transposed convolution": transposed,
    "slices": lambda x, b: tf.slice(x, [0, 0], [b, 3]) + x[:b, ::-1],
    "scatter": lambda x, b: tf.scatter_nd(tf.where(x > 0), x[x > 0], [b, 3]),
    "EnsureShape": lambda x, b: tf.ensure_shape(x, [b, 3]),
    "Range": lambda x, b: (
        x
        + tf.gather_nd(x, tf.stack([tf.range(b), tf.argmax(x, 1, output_type="int32")], 1))[:, None]
    ),
    "mask": lambda x, b: x * tf.cast(tf.random.uniform([b, 3]) >= 0, tf.float32),
    "branch": lambda x, b: tf.concat(
        [x[:, 1:], tf.cond(tf.reduce_sum(x) > 1e9, lambda: x, lambda: tf.ones([b, 3]))[:, :1]], 1
    ),
    "argument": lambda x, b: called(lambda t, h: tf.concat([t, h], 1)[:, 1:4], x, tf.ones([b, 3])),
}
REFUSED = {
    "Reshape": lambda x, b: tf.reshape(x[x > -9], [b, -1]),
    "UnsortedSegmentSum": lambda x, b: tf.math.unsorted_segment_sum(
        x[x > 0], tf.where(x > 0)[:, 0], b
    ),
    "TensorScatterUpdate": lambda x, b: tf.while_loop(
        lambda i, _: i < b,
        lambda i, rows: (i + 1, tf.tensor_scatter_nd_update(rows, [[i]], [x[i]])),
        [0, tf.zeros([b, 3])],
    )[1],
    "Unpack": lambda x, b: tf.stack([tf.sin(row) for row in tf.unstack(x)]),
    "StridedSlice": lambda x, b: tf.stack([x[i] for i in range(b)]),
    "GatherV2": lambda x, b: tf.gather(x, list(range(b))),
    "LoopCond|While": lambda x, b: tf.scan(lambda _, row: row, x, tf.zeros([3]), reverse=True),
    "AssignVariableOp": lambda x, b: tf.Variable(tf.zeros([b, 3]), use_resource=True).assign(x),
}


def check_rows(graph, batch, new=None):
    x = np.random.default_rng(0).normal(size=(6, 3))
    freed = transforms.set_input_shapes(graph, {"x": [new, 3]})
    assert not tg.check(freed).faults
    with session(graph) as opened:
        wanted = np.concatenate([opened.run("y:0", {"x:0": p}) for p in np.split(x, 6 // batch)])
    with session(freed) as opened:
        for rows in [new] if new else [1, 5]:
            found = opened.run("y:0", {"x:0": x[:rows]})
            np.testing.assert_allclose(found, wanted[:rows], 1e-4, 1e-4, strict=True)


CONTROL_FLOW = ["map_fn", "nested map_fn", "indexed loop", "added state", "two states", "branch"]


@pytest.mark.parametrize(
    ("case", "v1"), [(case, False) for case in FREED] + [(case, True) for case in CONTROL_FLOW]
)
@pytest.mark.parametrize("batch", [1, 3])
def test_a_baked_batch_is_freed(case, v1, batch):
    check_rows(built(lambda: FREED[case](placeholder(batch, 3), batch), v1), batch)


@pytest.mark.parametrize("case", REFUSED)
@pytest.mark.parametrize(("batch", "v1"), [(1, False), (2, True)])
def test_a_batch_that_cannot_be_freed_is_refused_by_name(case, batch, v1):
    graph = built(lambda: REFUSED[case](placeholder(batch, 3), batch), v1)
    with pytest.raises(tg.Error, match=rf"baked into \w*({case}) '"):
        transforms.set_input_shapes(graph, {"x": [None, 3]})


@pytest.mark.parametrize(("case", "batch"), [("nested map_fn", 2), ("two states", 1)])
def test_lists_in_the_v1_loops_of_a_frozen_function_are_freed(case, batch):
    model = tf.function(lambda x: tf.identity(FREED[case](x, batch), "y"), autograph=False)
    frozen = convert_variables_to_constants_v2(
        model.get_concrete_function(tf.TensorSpec([batch, 3]))
    )
    graph = tg.loads(frozen.graph.as_graph_def().SerializeToString())
    assert types(graph)["Enter"] and types(graph)["TensorListReserve"]
    check_rows(graph, batch)


def test_a_pinned_batch_reaches_element_shapes_and_can_be_freed_again():
    def make():
        x = placeholder(None, 3)
        return recurrent(x, tf.shape(x)[0], lambda h, t: h + t)

    pinned = transforms.set_input_shapes(built(make), {"x": [2, 3]})
    lists = [op for op in all_operations(pinned) if op.type.startswith("TensorList") and op.users()]
    stated = [op.inputs[0 if "Reserve" in op.type else -1] for op in lists if "Set" not in op.type]
    assert [tensor.fact.ints() for tensor in stated] == [[2, 3]] * 4
    assert run(pinned, x=np.ones((2, 3))).shape == (2, 3)
    check_rows(pinned, 2)


class BakedProgram(Program):
    """Builds tensors of a fixed batch, in which no row depends on another."""

    def __init__(self, seed, batch):
        super().__init__(seed)
        self.batch = batch

    def __call__(self):
        return self.block([placeholder(self.batch, 3)], 3, depth=0)

    def block(self, values, length, depth):
        values = list(values)
        kinds = [self.arithmetic, self.identity, self.shaped, self.dense, *[self.baked] * 4]
        kinds += [self.cond, self.loop, self.call] * (depth < 2)
        for _ in range(length):
            a, b = values[-1], self.random.choice(values)
            values.append(self.random.choice(kinds)(a, b, depth + 1))
        return values[-1]

    def baked(self, a, b, _):
        # An argmax would turn rounding into another result.
        case = self.random.choice([name for name in FREED if name != "Range"])
        return FREED[case](tf.ensure_shape(tf.tanh(a), [self.batch, 3]), self.batch)

    def cond(self, a, b, depth):
        flag = tf.placeholder_with_default(self.random.random() < 0.5, [])
        return tf.cond(flag, lambda: self.block([b, a], 2, depth), lambda: b)


@pytest.mark.parametrize("seed", [100, 101, 102, 103, 154, 169])
def test_random_programs_keep_their_rows(seed):
    batch, new = 1 + seed % 3, 4 if seed % 5 == 4 else None
    check_rows(built(BakedProgram(seed, batch), v1=bool(seed % 2)), batch, new)
