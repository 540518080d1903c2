"""Differential checks of shape rules and functions against TensorFlow."""

from typing import NamedTuple

import numpy as np

import tensorgraph as tg
from tensorgraph.values.dims import SymbolicDim
from tests.reference import imported, tf

# How much the placeholders declare of their shapes.
KNOWLEDGE = ("full", "named", "partial", "unknown")

# These graphs run once, so optimizing them would only cost time.
_CONFIG = tf.ConfigProto(inter_op_parallelism_threads=-1, intra_op_parallelism_threads=1)
_CONFIG.graph_options.rewrite_options.disable_meta_optimizer = True
_CONFIG.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0


class Fed(NamedTuple):
    """An input that goes through a placeholder. Any other value is a constant."""

    value: np.ndarray


def fed(*shape, dtype="float32", low=0.1, high=0.9):
    """A placeholder input with repeatable random values; for integers, give the bounds."""
    if dtype == "string":
        return Fed(np.full(shape, b"1", object))
    values = np.random.default_rng(list(shape)).uniform(low, high, shape)
    if dtype.startswith("complex"):
        values = values + 1j * np.flip(values)
    return Fed(np.asarray(values > 0.5 if dtype == "bool" else values).astype(dtype))


def ints(*values, dtype="int32"):
    """A fed vector, whose entries inference cannot see."""
    return Fed(np.array(values, dtype))


def one(value):
    """A fed int32 scalar."""
    return Fed(np.array(value, "int32"))


def session_for(graph):
    """A TensorFlow session on our graph or on TensorFlow's."""
    if isinstance(graph, tg.Graph):
        graph = imported(graph.as_graph_def().SerializeToString())
    return tf.Session(graph=graph, config=_CONFIG)


def _declared(shape, knowledge, position):
    # Equal sizes share a name, so that dimensions that must match do so symbolically.
    return {
        "full": list(shape),
        "named": [f"d{size}" for size in shape],
        "partial": [None if (axis + position) % 2 == 0 else n for axis, n in enumerate(shape)],
        "unknown": None,
    }[knowledge]


def _place(api, values, knowledge, feeds):
    if isinstance(values, Fed):
        array = np.asarray(values.value)
        shape = _declared(array.shape, knowledge, len(feeds))
        if api is tf and knowledge == "named":
            shape = [None] * array.ndim
        dtype = tg.as_dtype(array.dtype).name
        tensor = api.placeholder(dtype, shape, name=f"fed_{len(feeds)}")
        feeds[tensor.name] = array
        return tensor
    if isinstance(values, list | tuple) and any(isinstance(value, Fed) for value in values):
        return [_place(api, value, knowledge, feeds) for value in values]
    return values


def assert_sound(tensor, value):
    """The inferred shape and value hold of a real result, with each name `dN` standing for N."""

    def concrete(item):
        if isinstance(item, SymbolicDim) and all(name[0] == "d" for name in item.symbols):
            return item.substitute({name: int(name[1:]) for name in item.symbols})
        return item

    fact, ran = tensor.fact, np.shape(value)
    if fact.shape is not None:
        sizes = list(map(concrete, fact.shape))
        fits = all(size == real for size, real in zip(sizes, ran) if isinstance(size, int))
        assert fits and len(sizes) == len(ran), f"{tensor} ran as {ran}"
    if fact.value is not None:
        assert fact.value.shape == ran, f"{tensor} has the value {fact.value}, but ran as {value}"
        for entry, real in zip(map(concrete, fact.value.flat), np.asarray(value, object).flat):
            same = isinstance(entry, SymbolicDim) or entry == real
            assert same or np.isclose(entry, real, equal_nan=True), f"{tensor}: {entry} != {real}"


def _follows_unranked_batch_norm(op):
    return any(
        "FusedBatchNorm" in source.type and source.outputs[0].shape.rank is None
        for source in tg.graph.traversal.ancestors([op])
    )


def assert_as_precise(ours, theirs):
    """Our static shape tells all that TensorFlow's does."""
    if ours.shape.rank is None and _follows_unranked_batch_norm(ours.op):
        return  # TensorFlow claims a rank, though the kernels take both four and five.
    shape = tf.TensorShape(None if ours.shape.rank is None else ours.shape.as_list())
    assert shape.is_subtype_of(theirs.shape), f"{ours}, but TensorFlow has {theirs.shape}"


def check_rule(op_type, *inputs, run=True, precise=True, knowledge=KNOWLEDGE, **attrs):
    """Compare one op's inferred outputs with TensorFlow's, and if `run`, with its kernel's.

    An input is `fed(...)`, `Fed(array)`, a constant value, a list of these, or a function that
    builds a tensor. Turn `precise` off where TensorFlow's inference is wrong. Returns the outputs
    built with the first kind of `knowledge`.
    """
    built, feeds = [], {}
    with tg.Graph().as_default() as graph:
        for known in knowledge:
            operands = [v() if callable(v) else _place(tg, v, known, feeds) for v in inputs]
            built.append(tg.builder.build_all(op_type, *operands, **attrs))
    outputs = [tensor for tensors in built for tensor in tensors]
    with session_for(graph) as session:
        for tensor in outputs:
            theirs = session.graph.get_tensor_by_name(tensor.name)
            assert tensor.dtype.name == theirs.dtype.base_dtype.name
            if precise:
                assert_as_precise(tensor, theirs)
        fetched = [t for t in outputs if t.dtype.is_numpy_compatible] if run else []
        for tensor, value in zip(fetched, session.run([t.name for t in fetched], feeds)):
            assert_sound(tensor, value)
    return built[0]


def _flatten(value):
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in _flatten(item)]
    return [value]


def _build(api, program, inputs, knowledge, order):
    results, feeds = [], {}
    with api.Graph().as_default() as graph:
        for known in knowledge:
            operands = [_place(api, value, known, feeds) for value in inputs]
            layer = [api.convert_to_tensor(value) for value in _flatten(program(api, *operands))]
            results += layer
            pairs = zip(_flatten(operands), _flatten(inputs))
            xs = [x for x, value in pairs if isinstance(value, Fed) and _is_inexact(x)]
            for _ in range(order):
                ys = [api.raw_ops.Sin(x=y) for y in layer if y is not None and _is_inexact(y)]
                found = api.gradients(ys, xs) if ys and xs else []
                layer = [None if g is None else api.convert_to_tensor(g) for g in found]
                results += layer
    return graph, results, feeds


def _is_inexact(tensor):
    return tensor.dtype.is_floating or tensor.dtype.is_complex


def check_program(program, *inputs, order=1, knowledge=("named", "unknown"), tolerance=1e-4):
    """`program(api, *inputs)` has the same values, gradients and static shapes in both.

    `order` is the highest derivative to compare, with respect to the fed inputs; 0 for none.
    """
    graph, ours, feeds = _build(tg, program, inputs, knowledge, order)
    reference, theirs, _ = _build(tf, program, inputs, knowledge, order)
    assert [t is None for t in ours] == [t is None for t in theirs], "other gradients are None"
    pairs = [(mine, other) for mine, other in zip(ours, theirs) if mine is not None]
    with session_for(graph) as session:
        actual = session.run([mine.name for mine, _ in pairs], feeds)
    with session_for(reference) as session:
        expected = session.run([other for _, other in pairs], feeds)
    for (mine, other), value, wanted in zip(pairs, actual, expected):
        assert mine.dtype.name == other.dtype.base_dtype.name
        assert np.shape(value) == np.shape(wanted), mine
        if _is_inexact(mine):
            np.testing.assert_allclose(
                value, wanted, rtol=tolerance, atol=tolerance, err_msg=mine.name
            )
        else:
            np.testing.assert_array_equal(value, wanted, err_msg=mine.name)
        assert_sound(mine, value)
        assert_as_precise(mine, other)


def text(*shape):
    return fed(*shape, dtype="string")


def longs(values):
    return Fed(np.array(values, "int64"))
