"""Named dimensions through shape arithmetic, and soundness over partly known shapes."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensorgraph as tg
from tensorgraph.values.dims import substitute, visible
from tests.ops.harness import check_rule, fed, session_for


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("tg.reshape(x, [s[0], -1])", "(batch, 8*seq)"),
        ("tg.reshape(x, [-1, 8])", "(batch*seq, 8)"),
        ("tg.reshape(tg.reshape(x, [-1, 8]), [s[0], s[1], 2, -1])", "(batch, seq, 2, 4)"),
        ("tg.reshape(unnamed, [tg.shape(unnamed)[0], -1])", "(None, 32)"),
        ("tg.reshape(x, tg.concat([s[:-1], [2, 4]], 0))", "(batch, seq, 2, 4)"),
        ("tg.reshape(x, [n, 4])", "(2*batch*seq, 4)"),
        ("tg.reshape(x, [n, n])", "(None, None)"),
        ("tg.zeros(tg.gather(s, [1, 0]))", "(seq, batch)"),
        ("tg.zeros(tg.unstack(s)[::-1])", "(8, seq, batch)"),
        ("tg.zeros(tg.reverse(s, [0]))", "(8, seq, batch)"),
        ("tg.zeros(tg.split(s, [1, 2])[1])", "(seq, 8)"),
        ("tg.zeros(tg.slice(s, [1], [-1]))", "(seq, 8)"),
        ("tg.zeros(tg.tile(tg.expand_dims(tg.squeeze(s[:1]), 0), [2]))", "(batch, batch)"),
        ("tg.zeros(tg.pad(tg.fill([1], s[1]), [[1, 0]], constant_values=1))", "(1, seq)"),
        ("tg.zeros(tg.dynamic_stitch([[0, 1, 2], [1]], [s, [1]]))", "(batch, 1, 8)"),
        ("tg.zeros(tg.broadcast_dynamic_shape(s, [2, 1, 1, 1]))", "(2, batch, seq, 8)"),
        ("tg.zeros([tg.size(x), tg.rank(x)])", "(8*batch*seq, 3)"),
        ("tg.tile(x, [1, 2, s[0]])", "(batch, 2*seq, 8*batch)"),
        ("tg.concat([x, x[:, ::2]], 1)", "(batch, (seq + 1) // 2 + seq, 8)"),
        ("tg.split(x, [1, -1], 1)[1]", "(batch, seq - 1, 8)"),
        ("tg.pad(x, [[0, 0], [1, 2], [0, 0]])[:, 1:-2]", "(batch, seq, 8)"),
        ("x[:, : s[1]]", "(batch, seq, 8)"),
        ("x[s[0] // 2 :, : s[1] // 2]", "(batch - batch // 2, seq // 2, 8)"),
        ("tg.reshape(tg.tile(tg.fill(s[0], 1), 2), -1)", "(2*batch,)"),
        ("x[:1, 1:]", "(None, None, 8)"),
        ("tg.slice(x, [0, 0, 0], [n, -1, 2])", "(None, seq, 2)"),
        ("tg.eye(s[1], batch_shape=s[:1])", "(batch, seq, seq)"),
        ("tg.one_hot(tg.range(s[0]), s[1])", "(batch, seq)"),
        ("tg.gradients(tg.tile(x, [2, 1, 3]), x)[0]", "(batch, seq, 8)"),
        ("tg.gradients(tg.concat([x, x], 1), x)[0]", "(batch, seq, 8)"),
        ("tg.gradients(tg.slice(x, [0, 1, 0], [-1, 2, 3]), x)[0]", "(batch, seq, 8)"),
        ("tg.gradients(tg.gather(x, [0], axis=1), x)[0]", "(batch, seq, 8)"),
    ],
)
def test_names_flow(source, expected):
    with tg.Graph().as_default():
        x = tg.placeholder("float32", ["batch", "seq", 8])
        unnamed, n = tg.placeholder("float32", [None, 4, 8]), tg.placeholder("int32", [])
        result = eval(source, {"tg": tg, "x": x, "s": tg.shape(x), "n": n, "unnamed": unnamed})
    assert str(result.shape) == expected


@pytest.mark.parametrize("margin", [0, 2])
def test_slice_of_a_named_size_holds_for_every_size(margin):
    bounds = [None, -3, -1, 0, 2, lambda n: n, lambda n: -n - 1, lambda n: n // 2]

    def key(n, *parts):
        return slice(*[part(n) if callable(part) else part for part in parts])

    known = 0
    with tg.Graph().as_default():
        x = tg.placeholder("float32", [f"n + {margin}"])
        symbol = tg.shape(x)[0] - margin
        for parts in itertools.product(bounds, bounds, [1, 3, -2]):
            length = visible(x[key(symbol, *parts)].fact.shape[0])
            known += length is not None
            for n in range(8) if length is not None else ():
                assert substitute(length, {"n": n}) == len(range(n + margin)[key(n, *parts)]), parts
    assert known > 40


@st.composite
def strided_slices(draw):
    """A shape, and the inputs and masks of a subscript that fits it."""
    shape = draw(st.lists(st.integers(0, 4), max_size=4))
    used = draw(st.integers(0, len(shape)))
    front = draw(st.integers(0, used))
    rows = []
    for size in shape[:front] + shape[len(shape) - used + front :]:
        if size and draw(st.booleans()):
            rows.append((draw(st.integers(-size, size - 1)), 0, 1, {"shrink_axis_mask"}))
        else:
            start, stop = draw(st.integers(-6, 6)), draw(st.integers(-6, 6))
            masks = draw(st.sets(st.sampled_from(["begin_mask", "end_mask"])))
            rows.append((start, stop, draw(st.sampled_from([1, 1, 2, -1, -3])), masks))
    if front < used or draw(st.booleans()):
        rows.insert(front, (0, 0, 1, {"ellipsis_mask"}))
    for _ in range(draw(st.integers(0, 2))):
        # The kernel ignores a shrink on a new axis.
        masks = {"new_axis_mask", draw(st.sampled_from(["end_mask", "shrink_axis_mask"]))}
        rows.insert(draw(st.integers(0, len(rows))), (0, 0, 1, masks))
    attrs = {}
    for place, row in enumerate(rows):
        attrs.update({mask: attrs.get(mask, 0) | 1 << place for mask in row[3]})
    return shape, [np.array([row[part] for row in rows], "int32") for part in range(3)], attrs


@given(strided_slices(), st.booleans())
def test_strided_slice(case, is_constant):
    shape, bounds, masks = case
    values = fed(*shape, dtype="int32", high=99)
    check_rule("StridedSlice", values.value if is_constant else values, *bounds, **masks)


@given(st.lists(st.integers(1, 4), max_size=4), st.data())
def test_reshape(factors, data):
    def grouped(sizes):
        cuts = sorted(data.draw(st.lists(st.integers(0, len(sizes)), max_size=2)))
        return [int(part.prod()) for part in np.split(np.array(sizes, int), cuts)]

    wanted = grouped(data.draw(st.permutations(factors)))
    if data.draw(st.booleans()):
        wanted[data.draw(st.integers(0, len(wanted) - 1))] = -1
    hidden = [fed(dtype="int32", low=n, high=n) if data.draw(st.booleans()) else n for n in wanted]
    check_rule("Reshape", fed(*grouped(factors)), [*hidden, 1])


def test_sizes_that_cancel_in_a_reshape_hold_unless_the_result_is_empty():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder("float32", ["batch", "seq", 4], name="x")
        batch, seq, _ = tg.unstack(tg.shape(x))
        rows = tg.reshape(x, [-1, 4])
        # Where the source's own dimensions cancel and numbers are left, an empty one holds too.
        always = [
            rows,
            tg.reshape(x, [batch, seq, -1]),
            tg.reshape(x[..., :2], [batch, seq, 1, -1]),
        ]
        others = [tg.reshape(rows, [batch, -1]), tg.reshape(rows, [seq, batch, -1, 2])]
    with session_for(graph) as session:
        for sizes in itertools.product([0, 1, 3], repeat=2):
            names = dict(zip(["batch", "seq"], sizes))
            for y in always + (others if all(sizes) else []):
                ran = session.run(y.name, {"x:0": np.zeros((*sizes, 4))}).shape
                assert tuple(substitute(size, names) for size in y.fact.shape) == ran


@given(st.lists(st.integers(1, 3), min_size=1, max_size=4), st.data())
def test_gather(shape, data):
    axis = data.draw(st.integers(0, len(shape) - 1))
    batch = data.draw(st.integers(0, axis))
    picks = shape[:batch] + data.draw(st.lists(st.integers(0, 3), max_size=2))
    indices = fed(*picks, dtype="int32", high=shape[axis])
    axis -= data.draw(st.sampled_from([0, len(shape)]))
    check_rule("GatherV2", fed(*shape), indices, axis, batch_dims=batch)
