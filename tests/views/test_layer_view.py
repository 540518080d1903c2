import re
import warnings
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import tensorgraph as tg
from tensorgraph.layout import lay_out
from tensorgraph.layout.scene import Box, Group
from tensorgraph.views.blocks.texts import amount
from tensorgraph.views.scenes import scene_of
from tensorgraph.views.selection import View


def weights(*shape):
    return tg.constant(np.ones(shape, np.float32))


def conv(x, size, width, name, stride=1):
    with tg.name_scope(name):
        kernel = weights(size, size, x.shape[-1], width)
        return tg.nn.relu(tg.nn.conv2d(x, kernel, [1, stride, stride, 1], "SAME"))


def dense(x, width, name):
    with tg.name_scope(name):
        return x @ weights(x.shape[-1], width)


def residual_network(depths=(2, 3, 5, 2)):
    with tg.Graph().as_default() as graph:
        x = conv(tg.placeholder(tg.float32, [None, 64, 64, 3], name="x"), 7, 4, "stem", 2)
        for stage, depth in enumerate(depths, 2):
            x = conv(x, 1, 2**stage, f"stage{stage}_down", 2)
            for block in range(depth):
                y = conv(x, 1, 2, f"stage{stage}_block{block}_a")
                x = x + conv(y, 3, 2**stage, f"stage{stage}_block{block}_b")
        tg.identity(dense(tg.reduce_mean(x, [1, 2]), 10, "head"), name="y")
    return graph


def chain(widths):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [None, 2], name="x")
        for i, width in enumerate(widths):
            x = dense(x, width, f"dense_{i}")
    return graph


class Seen:
    def __init__(self, subject, nested=False, **options):
        self.scene, self.notice = scene_of(subject, View(**{"level": "layers"} | options), nested)
        lay_out(self.scene)
        items = [item for item, entering in self.scene.root.walk() if entering]
        self.boxes = [item for item in items if isinstance(item, Box)]
        self.frames = [item.title for item in items if isinstance(item, Group)]
        self.titles = [box.title for box in self.boxes]
        self.edges = {(edge.source, edge.target) for edge in self.scene.edges}

    def check_geometry(self):
        def meet(a, b):
            return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]

        bounds = {b: (b.x, b.y, b.x + b.width, b.y + b.height) for b in self.boxes}
        assert not any(meet(a, b) for a, b in combinations(bounds.values(), 2))
        for edge in self.scene.edges:
            others = [bounds[box] for box in bounds if box not in (edge.source, edge.target)]
            for (x, y), (u, v) in pairwise(edge.points):
                assert x == pytest.approx(u) or y == pytest.approx(v)
                assert 0 <= u <= self.scene.width
                assert 0 <= v <= self.scene.height
                line = min(x, u), min(y, v), max(x, u), max(y, v)
                assert not any(meet(line, box) for box in others)
            for (x, y), box in (edge.points[0], edge.source), (edge.points[-1], edge.target):
                assert meet((x - 1, y - 1, x + 1, y + 1), bounds[box])


def test_a_box_tells_its_settings_and_costs():
    seen = Seen(residual_network([1]))
    assert seen.titles[:2] == ["Input", "Conv2D 7×7 /2, 4, ReLU"]
    assert seen.boxes[1].caption == "588 parameters · 1.2 MFLOPs"
    assert [edge.label for edge in seen.scene.edges if edge.source is seen.boxes[1]] == ["32×32×4"]
    assert seen.titles[-1] == "Output"


@pytest.mark.parametrize(
    ("number", "text"),
    [(0, "0"), (999, "999"), (1000, "1k"), (9472, "9.5k"), (999_999, "1M"), (237e6, "237M")],
)
def test_amounts(number, text):
    assert amount(number) == text


def test_repeats_are_folded_with_their_skip_connections():
    seen = Seen(residual_network())
    assert [re.match(r"× \d", title)[0] for title in seen.frames if "×" in title] == [
        f"× {count}" for count in (2, 3, 5, 2)
    ]
    adds = [box for box in seen.boxes if box.title == "Add"]
    assert [len(box.subjects) for box in adds] == [2, 3, 5, 2]
    assert all(sum(target is box for _, target in seen.edges) == 2 for box in adds)


def test_the_last_block_folds_though_a_normalization_follows_it():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [None, 4], name="x")
        for i in range(3):
            x += dense(dense(x, 8, f"up{i}"), 4, f"down{i}")
        tg.nn.softmax(x)
    assert Seen(graph).frames == ["× 3"]


def test_blocks_that_are_wired_differently_do_not_fold():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [None, 4], name="x")
        x += dense(tg.tanh(dense(x, 4, "a")), 4, "b")
        y = tg.tanh(dense(x, 4, "c"))
        tg.add(y, dense(y, 4, "d"))
    assert Seen(graph).frames == []


def test_copies_with_the_same_weights_are_steps():
    with tg.Graph().as_default() as graph:
        x, w = tg.placeholder(tg.float32, [None, 4], name="x"), weights(4, 4)
        for _ in range(28):
            x = tg.nn.relu(x @ w)
    assert Seen(graph).frames == ["28 steps · matmul … matmul_27"]


def test_a_masked_and_clipped_cell_is_one_layer():
    with tg.Graph().as_default() as graph:
        w, state, output = weights(8, 16), *(tg.zeros([3, 4]) for _ in "ch")
        for step in range(5):
            x, mask = (tg.placeholder(tg.float32, [3, size]) for size in (4, 1))
            with tg.name_scope(f"step_{step}"):
                new, i, f, o = tg.split(tg.concat([x, output], 1) @ w, 4, 1)
                cell = tg.clip_by_value(tg.sigmoid(f) * state + tg.sigmoid(i) * tg.tanh(new), -1, 1)
                output = output * mask + tg.sigmoid(o) * tg.tanh(cell) * (1 - mask)
                state = state * mask + cell * (1 - mask)
    layers = tg.find_layers(graph, output)
    assert [layer.title for layer in layers if layer.family != "input"] == ["LSTM 4, 5 steps"]


def test_a_loop_is_a_frame_around_its_layers():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [None, 8, 8, 4], name="x")

        def body(i, y):
            return i + 1, conv(conv(y, 3, 6, "wide"), 1, 4, "narrow")

        _, y = tg.while_loop(lambda i, _: i < tg.shape(x)[0], body, [0, x])
        conv(y, 1, 2, "last")
    seen = Seen(graph)
    path = ["Input", "Loop", "Conv2D 3×3, 6, ReLU", "Conv2D 1×1, 4, ReLU", "Conv2D 1×1, 2, ReLU"]
    assert {(a.title, b.title) for a, b in seen.edges} == set(pairwise([*path, "Output"]))
    assert len(seen.frames) == 1


def test_ops_between_layers_share_a_box():
    with tg.Graph().as_default() as graph:
        x = dense(tg.placeholder(tg.float32, [None, 4], name="x"), 4, "first")
        dense(tg.floor(tg.cumsum(tg.sin(tg.cos(tg.abs(x))))), 2, "second")
    seen = Seen(graph)
    assert seen.titles == ["Input", "Dense 4", "5 ops", "Dense 2", "Output"]


@pytest.mark.parametrize("direction", ["auto", "down", "right"])
def test_a_long_chain_wraps_to_a_page(direction):
    seen = Seen(chain(range(2, 42)), direction=direction)
    seen.check_geometry()
    assert len(seen.boxes) == 42
    assert seen.scene.width < 1920
    assert seen.scene.height < 1200


def test_room_goes_to_the_costliest_blocks():
    seen = Seen(chain([*range(2, 200), 900, 901, *range(2, 100, 3)]))
    assert len(seen.boxes) < 80
    assert "Dense 901" in seen.titles
    assert "Dense 6" not in seen.titles
    assert "--expand" in seen.notice


def test_every_printed_name_opens_its_block():
    graph = chain(range(2, 200))
    closed = next(box for box in Seen(graph).boxes if box.title.endswith("layers"))
    for name in closed.properties["name"], closed.subjects[1].name:
        assert closed.subjects[1].title in Seen(graph, expand=(name,)).titles
    assert len(Seen(graph, expand=("*",)).boxes) == 200
    # It is no scope, and so it asks for layers.
    assert "Input" in Seen(residual_network(), level="auto", expand=("stage4_block0",)).titles
    with pytest.raises(tg.Error, match=r"no layer or block 'stage44'.*stage4"):
        Seen(residual_network(), expand=("stage44",))


def test_collapse_and_focus():
    graph = residual_network()
    assert "× 5 · stage4_block0 … 4" in Seen(graph, collapse=("stage4*",)).titles
    assert Seen(graph, depth=1).frames == []
    assert len(Seen(chain(range(2, 20)), focus=("dense_7",), radius=1).boxes) == 3


def test_folders_lead_to_every_op_once():
    graph = residual_network((3, 2))
    levels = Seen(graph, nested=True, collapse=("stage2*",)).scene.levels()
    boxes = [item for level in levels for item, _ in level.root.walk() if isinstance(item, Box)]
    ops = [op for box in boxes if not box.contents for op in box.subjects]
    assert sorted(op.name for op in ops) == sorted(op.name for op in graph)


def texts(drawing):
    root = etree.fromstring(drawing._repr_svg_())
    return [text.text for text in root.iter("{*}text")]


def test_the_default_level():
    small, large = chain([3]), residual_network((3, 4, 6, 3))
    assert "MatMul" in texts(tg.draw(small))
    assert "Dense 3" in texts(tg.draw(tg.Model(small)))
    assert "MatMul" in texts(tg.draw(tg.Model(small), hide="constants"))
    with pytest.warns(tg.errors.Notice, match="--level ops"):
        assert "Dense 10" in texts(tg.draw(large))
    assert "dense" not in texts(tg.draw(small, level="layers", legend=False))


def test_a_drawing_saves_what_draw_writes(tmp_path):
    model = tg.Model(residual_network())
    tg.draw(model).save(tmp_path / "a.graphml")
    assert tg.draw(model, tmp_path / "b.graphml") is None
    assert (tmp_path / "a.graphml").read_bytes() == (tmp_path / "b.graphml").read_bytes()


@pytest.mark.parametrize("level", ["layers", "ops"])
@pytest.mark.parametrize(
    ("heat", "shares"),
    [
        ("flops", ["25.0%", "75.0%"]),
        ("parameters", ["25.0%", "75.0%"]),
        ("activations", ["27.3%", "54.5%"]),
        ({"dense_0": 9, "dense_1/matmul": 1}, ["90.0%", "10.0%"]),
    ],
)
def test_heat(level, heat, shares):
    found = " ".join(texts(tg.draw(chain([3, 6]), level=level, heat=heat)))
    assert all(share in found for share in shares)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": "nodes"}, "`level` is one of"),
        ({"direction": "up"}, "`direction` is one of"),
        ({"heat": "time"}, "`heat` is one of"),
        ({"heat": {}, "marks": {}}, "only one"),
        ({"level": "layers", "hide": "constants"}, "apply to ops"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(tg.Error, match=message):
        tg.draw(chain([3]), **options)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(1, 6)), min_size=1, max_size=9),
    st.integers(1, 8),
    st.sampled_from(["down", "right"]),
)
def test_any_network_is_drawn_whole_and_without_cycles(steps, copies, direction):
    with tg.Graph().as_default() as graph:
        found = [tg.placeholder(tg.float32, [None, 4], name="x")]
        for i, (kind, back) in enumerate(steps * copies + steps[::-1] * 3):
            x, other = found[-1], found[-min(back, len(found))]
            choices = [lambda: dense(x, 4, f"d{i}"), lambda: x + other, lambda: tg.sin(x) * other]  # noqa: B023
            found.append(choices[kind]() if kind < 3 else tg.tanh(x))
    with warnings.catch_warnings(action="error"):
        seen = Seen(graph, direction=direction)
    seen.check_geometry()
    shown = [layer.name for box in seen.boxes for layer in box.subjects]
    assert sorted(shown) == sorted(layer.name for layer in tg.find_layers(graph))
    edges = seen.edges
    while free := {edge for edge in edges if edge[0] not in {b for _, b in edges}}:
        edges -= free
    assert not edges


def test_a_layer_opens_to_its_ops_and_not_to_one_box_for_them():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [None, None, 4], name="x")
        kernel = tg.constant(np.ones((4, 3), np.float32), name="weights/kernel")
        with tg.name_scope("call/model/dense"):
            for _ in range(24):
                kernel = tg.identity(kernel)
            tg.nn.gelu(tg.tensordot(x, kernel, 1))
    dense = next(box for box in Seen(graph, nested=True).boxes if box.title.startswith("Dense"))
    assert len(dense.subjects[0].operations) > 24
    shown = [item for item, entering in dense.contents.root.walk() if entering]
    assert "dense" in [item.title for item in shown if not isinstance(item, Box)]
