"""Every transform keeps the results, and the effects, of random programs."""

import random

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import tensorgraph as tg
from tensorgraph import transforms
from tensorgraph.graph.traversal import all_operations
from tensorgraph.rewrite import op, rule, tensor
from tensorgraph.rewrite.registry import TRANSFORMS, apply_transform
from tensorgraph.transforms.targets.table import TARGETS
from tests.reference import tf
from tests.transforms.helpers import OnCpu, built, placeholder, v1_control_flow

pytestmark = pytest.mark.filterwarnings("ignore:Variables are not compressed")

KEPT = ["y", "init", "count", "x", "flag"]
X = np.array([[0.5, -1, 2], [1.5, 0.25, -0.75]], np.float32)


@rule(op.Sub(tensor("a"), tensor("b")))
def subtraction_as_addition(a, b):
    return a + b * -tg.constant(1, b.dtype)


ARGUMENTS = {
    "rules": [subtraction_as_addition],
    "dtype": "float16",
    "prefix": "p",
    "names": {"counter": "total"},
    "shapes": {"x": X.shape},
    "values": {},
}


class Program:
    """Builds tensors of shape (batch, 3), and some constants that broadcast to it."""

    def __init__(self, seed, dtype="float32"):
        self.random, self.dtype = random.Random(seed), dtype

    def __call__(self):
        x, self.flag = placeholder(None, 3), placeholder(name="flag", dtype="bool")
        self.counter = tf.Variable(0, use_resource=True, name="counter")
        tf.group(self.counter.initializer, name="init")
        tf.identity(self.counter, name="count")
        return x + tf.cast(self.block([tf.cast(x, self.dtype)], 6, depth=0), x.dtype)

    def constant(self, *shape):
        values = [
            self.random.choice([0.0, 1.0, 1.0, -0.5, 2.0]) for _ in range(np.prod(shape, dtype=int))
        ]
        return tf.constant(values, self.dtype, shape)

    def block(self, values, length, depth):
        values = list(values)
        kinds = [self.arithmetic, self.folded, self.identity, self.shaped, self.dense, self.effect]
        kinds += [self.waiting] + [self.cond, self.cond, self.loop, self.call] * (depth < 2)
        for _ in range(length):
            a, b = values[-1], self.random.choice(values)
            values.append(self.random.choice(kinds)(a, b, depth + 1))
        return values[-1]

    def arithmetic(self, a, b, _):
        return self.random.choice([tf.tanh(a) * tf.tanh(a) - b, (a + b) - tf.sin(b + a), b - a])

    def folded(self, a, b, _):
        first, second = tf.unstack(tf.square(self.constant(2, 3)))
        return a * self.constant() + self.random.choice([first - second, self.constant()])

    def identity(self, a, b, _):
        return self.random.choice([tf.stop_gradient(a), *tf.identity_n([a, b]), tf.identity(a)])

    def shaped(self, a, b, _):
        flat = tf.reshape(a, [tf.shape(b)[0] * tf.shape(a)[1]])
        return tf.reshape(flat, tf.shape(b)) / tf.cast(tf.shape(a)[1], a.dtype)

    def dense(self, a, b, _):
        mean, offset, scale = (self.constant(3) for _ in range(3))
        hidden = tf.matmul(tf.tanh(a), self.constant(3, 3), transpose_b=self.random.random() < 0.5)
        return tf.nn.batch_normalization(hidden, mean, tf.square(scale), offset, scale, 1.0)

    def effect(self, a, b, _):
        step = self.random.randint(1, 1000) + tf.size(b)
        with tf.control_dependencies([self.counter.assign_add(step, read_value=False)]):
            return self.random.choice([tf.identity(a), a + tf.identity(tf.constant(1.0, a.dtype))])

    def waiting(self, a, b, _):
        with tf.control_dependencies([tf.group(tf.identity(b), self.constant())]):
            return tf.identity(a) + self.constant()

    def cond(self, a, b, depth):
        known = tf.constant(self.random.random() < 0.5)
        choices = [known, tf.logical_not(known), self.flag, tf.reduce_sum(a) > 0.123]
        other = self.random.choice([lambda: b, lambda: self.block([b], 1, depth)])
        return tf.cond(self.random.choice(choices), lambda: self.block([b, a], 2, depth), other)

    def loop(self, a, b, depth):
        def body(index, value):
            result = tf.tanh(self.block([b, value], 2, depth))
            return index + 1, tf.ensure_shape(result, [None, 3])

        times, shapes = self.random.randint(0, 2), [tf.TensorShape([]), tf.TensorShape([None, 3])]
        return tf.while_loop(lambda index, _: index < times, body, [0, a], shapes)[1]

    def call(self, a, b, depth):
        def body(first, second):
            with v1_control_flow(False):
                return self.block([second, first], 2, depth), second

        return self.random.choice(tf.function(body, autograph=False)(a, b))


def outcomes(graph, flags, prefix=""):
    config = tg.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tg.Session(tg.loads(tg.dumps(graph, "pb")), config=config, timeout=60) as session:
        session.run(f"{prefix}init")
        return [
            (
                session.run(f"{prefix}y:0", {f"{prefix}x": X, f"{prefix}flag": flag}),
                session.run(f"{prefix}count:0"),
            )
            for flag in flags
        ]


def imported_twice(graph):
    with tg.Graph().as_default() as merged:
        tg.import_graph_def(transforms.inline_functions(graph), name="other")
        tg.import_graph_def(graph, name="")
    return merged


def all_variants(graph):
    for name in TRANSFORMS:
        yield name, apply_transform(name, graph, outputs=KEPT, **ARGUMENTS)
    tidied = transforms.add_default_attrs(transforms.strip_default_attrs(graph))
    tidied = transforms.sort_operations(transforms.clear_devices(tidied))
    tidied = transforms.set_input_shapes(tidied, {"x": X.shape})
    yield "tidied", transforms.write_shapes(tidied)
    yield "pinned and optimized", transforms.optimize_for_inference(tidied, KEPT)
    for target in TARGETS:
        lines = []
        yield (
            target,
            transforms.optimize_for_inference(tidied, KEPT, target=target, report=lines.append),
        )
    yield "import_graph_def", imported_twice(graph)
    bound = transforms.implant_constants(graph, {"flag": True})
    yield "bound", transforms.optimize_for_inference(bound, KEPT)


def check_program(seed, v1):
    graph = built(Program(seed), v1)
    check_variants(graph, all_variants)


def check_variants(graph, variants, tolerance=1e-4):
    before, expected = tg.dumps(graph, "pb"), outcomes(graph, [True, False])
    seen = set()
    for name, result in variants(graph):
        if (data := tg.dumps(result, "pb")) in seen:
            continue  # Many transforms find nothing to do.
        seen.add(data)
        assert not tg.check(result).faults, name
        flags = [True] if name == "bound" else [True, False]
        found = outcomes(result, flags, "p/" * (name == "add_prefix"))
        for (value, count), (wanted, wanted_count) in zip(found, expected):
            np.testing.assert_allclose(value, wanted, tolerance, tolerance, err_msg=name)
            assert count == wanted_count, name
    assert tg.dumps(graph, "pb") == before


@settings(max_examples=4)
@given(st.integers(0, 10**6), st.booleans())
@example(15, False)  # An effect that only a branch's result waits for.
@example(22, True)  # An effect that only the next iteration waits for.
@example(33, False)  # An effect before an argument that a branch stops using.
@example(52, True)  # An effect that only a dead branch waits for.
@example(305, False)  # The same with an `If`.
def test_each_transform_keeps_results_and_effects(seed, v1):
    check_program(seed, v1)


def simplified(graph):
    for name in "optimize_for_inference", "fold_batch_norms", "fold_constants", "rewrite":
        yield name, apply_transform(name, graph, outputs=KEPT, **ARGUMENTS)


class Network(Program):
    """Its dense layers are small NCHW networks, with weights that float16 holds exactly."""

    def __init__(self, seed, layers=tf.raw_ops):
        super().__init__(seed)
        self.layers = layers

    def dense(self, a, b, _):
        def image(tensor):
            return tf.reshape(tf.tile(tf.tanh(tensor), [1, 16]), [-1, 12, 2, 2])

        kernel, first = self.constant(1, 2, 12, 12), {"data_format": "NCHW"}
        h = self.layers.Conv2D(
            input=image(a), filter=kernel, strides=[1] * 4, padding="SAME", **first
        )
        h = self.random.choice([self.effect, self.waiting, self.identity])(h, b, _)
        h = tf.nn.bias_add(h, self.constant(12), **first) * self.constant(12, 1, 1) + image(b)
        return tf.tanh(tf.reduce_mean(tf.split(h, 4, 1)[1], [2, 3]) / 8)

    folded = shaped = dense

    def identity(self, a, b, _):
        return tf.identity(a)


@settings(max_examples=1)
@given(st.integers(0, 10**6), st.booleans())
@example(22, True)
def test_layouts_and_compression_keep_results_and_effects(seed, v1):
    def variants(_):
        moved = transforms.to_channels_last(built(Network(seed), v1), KEPT)
        yield "to_channels_last", moved
        small = transforms.compress_weights(moved, "float16", KEPT)
        yield "compressed and optimized", transforms.optimize_for_inference(small, KEPT)

    check_variants(built(Network(seed, OnCpu()), v1), variants)


def edit_at_random(graph, seed):
    """Edits of what has been inferred already, in the graph and in its functions."""
    choose = random.Random(seed).choice
    assert not tg.check(graph).faults
    numbers = [
        n for n in all_operations(graph) if n.type == "Const" and n.output().dtype == tg.float32
    ]
    for number in [choose(numbers) for _ in range(3)] if numbers else ():
        value = np.full(number.output().shape.as_list(), choose([0, 1, 0.75]), np.float32)
        number.graph.set_attr(number, "value", tg.make_tensor_proto(value))
    for flag in [n for n in graph if n.type == "Const" and n.output().dtype == tg.bool]:
        graph.set_attr(flag, "value", tg.make_tensor_proto(choose([True, False])))
    with graph.as_default():
        for old in graph["x"].output(), graph["y"].inputs[0]:
            graph.rewire(old, tg.tanh(old * 1) - old * choose([0.0, 2.0]))
    renamed = choose([n for n in graph if n.name not in (*KEPT, "counter")])
    graph.rename(renamed, "renamed")


@settings(max_examples=3)
@given(st.integers(0, 10**6), st.booleans())
def test_transforms_follow_the_edits_before_them(seed, v1):
    graph = built(Program(seed), v1)
    edit_at_random(graph, seed)
    check_variants(graph, simplified)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float16", 0.02), ("bfloat16", 0.1)])
@settings(max_examples=2)
@given(seed=st.integers(0, 10**6), v1=st.booleans())
def test_half_precision_keeps_results_up_to_rounding(dtype, tolerance, seed, v1):
    check_variants(built(Program(seed, dtype), v1), simplified, tolerance)


def served(model):
    config = tg.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tg.Session(model, config=config, timeout=60) as session:
        ys = [session.run_signature("run", {"x": X, "flag": f})["y"] for f in (True, False)]
        return ys, session.run_signature("read")["count"]


@settings(max_examples=2)
@given(st.integers(0, 10**6), st.booleans())
def test_each_transform_keeps_the_signatures_and_the_state_of_a_model(seed, v1):
    model = tg.Model(built(Program(seed), v1), variables={"counter": np.int32(7)})
    model.add_signature("run", ["x", "flag"], ["y"])
    model.add_signature("read", [], ["count"])
    wanted, wanted_count = served(model)
    for name in TRANSFORMS:
        values, count = served(apply_transform(name, model, **ARGUMENTS))
        np.testing.assert_allclose(values, wanted, 1e-4, 1e-4, err_msg=name)
        assert count == wanted_count, name
