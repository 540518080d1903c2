from collections import defaultdict
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensorgraph.drawing import style
from tensorgraph.layout import lay_out, outlines, text
from tensorgraph.layout.layered_graph import Bundle, Junction, LayeredGraph, Port, Vertex
from tensorgraph.layout.routing import bends, route
from tensorgraph.layout.scene import Box, Edge, Group, Scene
from tensorgraph.views.selection import View, figure_of
from tests.drawing import graphs


def bounds(item):
    return item.x, item.y, item.x + item.width, item.y + item.height


def overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def segments(edge):
    for (x, y), (u, v) in pairwise(edge.points):
        assert x == u or y == v, "a line is slanted"
        yield min(x, u), min(y, v), max(x, u), max(y, v)


def holders(item):
    while item.parent:
        yield (item := item.parent)


def check(scene):
    items = [item for item, entering in scene.root.walk() if entering]
    for group in [scene.root, *(item for item in items if isinstance(item, Group))]:
        for a, b in combinations(group.children, 2):
            assert not overlap(bounds(a), bounds(b))
        left, top, right, bottom = bounds(group)
        for x, y, u, v in map(bounds, group.children):
            assert left < x < u < right and top + outlines.GROUP_HEADER <= y < v < bottom
    every = np.array([bounds(item) for item in items])
    for edge in scene.edges:
        fed = [other.target for other in scene.edges if other.bundle_key == edge.bundle_key]
        own = {edge.source, edge.target, *(g for box in (edge.source, *fed) for g in holders(box))}
        lines = list(segments(edge))
        (x, y), (u, v) = edge.points[0], edge.points[-1]
        assert edge.source.x < x < edge.source.x + edge.source.width and edge.points[1][1] > y
        assert edge.target.x < u < edge.target.x + edge.target.width and edge.points[-2][1] < v
        assert all(0 <= x <= scene.width and 0 <= y <= scene.height for x, y in edge.points)
        label = x, y + 8, x + text.width(edge.label, text.LABEL), y + text.LABEL.line_height
        others = every[[item not in own for item in items]]
        for line in (*lines, label):
            assert not ((others[:, :2] < line[2:]) & (others[:, 2:] > line[:2])).all(1).any()
    assert not coinciding(scene.edges)


def coinciding(edges):
    """Where vertical lines of edges with no end in common run over each other."""
    columns = defaultdict(list)
    for edge in edges:
        for x, top, right, bottom in segments(edge):
            if x == right:
                columns[round(x)].append((top, bottom, edge))
    return [
        (x, top)
        for x, column in columns.items()
        for (top, bottom, a), (other_top, other_bottom, b) in combinations(column, 2)
        if top < other_bottom and other_top < bottom
        if a.source is not b.source and a.target is not b.target
    ]


@st.composite
def scenes(draw):
    groups = [Group(None, "", style.SCOPE_LOOKS[0])]
    for _ in range(draw(st.integers(0, 5))):
        groups.append(
            Group(draw(st.sampled_from(groups)), "g" * draw(st.integers(0, 20)), groups[0].look)
        )
    looks = st.sampled_from(list(style.LOOKS.values()))
    boxes = [
        Box(draw(st.sampled_from(groups)), "b" * draw(st.integers(1, 12)), "c", draw(looks))
        for _ in range(draw(st.integers(1, 16)))
    ]
    scene = Scene(groups[0])
    for port in range(draw(st.integers(0, 30))):
        source, target = draw(st.sampled_from(boxes)), draw(st.sampled_from(boxes))
        output = draw(st.integers(-1, 1))
        edge = Edge(source, target, control=output < 0)
        if not edge.control:
            edge.output, edge.label, edge.port = output, "float32[?,3]", str(port)
        edge.weight = draw(st.sampled_from([0.25, 1, 3]))
        scene.edges.append(edge)
    return scene


@given(scenes())
def test_any_scene_is_tidy(scene):
    lay_out(scene)
    check(scene)


def laid_out(graph, **options):
    figure, _ = figure_of(graph, View(expand=("*",), **options))
    lay_out(figure.scene)
    return figure.scene, {op.name: box for op, box in figure.boxes.items()}


@pytest.mark.parametrize("make", [graphs.mlp, graphs.training, graphs.loop, graphs.calls])
def test_real_graphs_are_tidy(make):
    check(laid_out(make())[0])


def test_a_chain_is_straight_through_its_scopes():
    _, boxes = laid_out(graphs.mlp())
    chain = [box for box in boxes.values() if box.title != "Const"]
    assert len(chain) == 8 and len({box.x + box.width / 2 for box in chain}) == 1


def test_variables_stay_by_their_consumers_despite_an_initializer():
    rows = [("n0", "Placeholder"), ("init", "NoOp", *(f"^set{i}" for i in range(20)))]
    for i in range(20):
        rows += [(f"v{i}", "VariableV2"), (f"set{i}", "Assign", f"v{i}")]
        rows += [(f"n{i + 1}", "Mul", f"n{i}", f"v{i}")]
    _, boxes = laid_out(graphs.from_nodes(*rows))
    assert all(0 < boxes[f"n{i + 1}"].y - boxes[f"v{i}"].y < 100 for i in range(20))


def test_only_the_back_edge_of_a_loop_points_up():
    scene, _ = laid_out(graphs.loop())
    upward = [(e.source.title, e.target.title) for e in scene.edges if e.target.y < e.source.y]
    assert upward == [("NextIteration", "Merge")]


def test_a_tree_has_no_crossings():
    rows = [(f"n{i}", "Mul", f"n{2 * i}", f"n{2 * i + 1}") for i in range(1, 16)]
    rows += [(f"n{i * 7 % 16 + 16}", "Placeholder") for i in range(16)]
    scene, _ = laid_out(graphs.from_nodes(*rows))
    for a, b in combinations(scene.edges, 2):
        assert not any(overlap(p, q) for p in segments(a) for q in segments(b))


def crossings(scene):
    lines = {line for edge in scene.edges for line in segments(edge)}
    across = [line for line in lines if line[0] < line[2]]
    down = [line for line in lines if line[1] < line[3]]
    return len({(b[0], a[1]) for a in across for b in down if overlap(a, b)})


def test_lines_that_feed_a_scope_and_the_next_cross_a_few_times_each():
    rows = [("f0", "Placeholder"), ("back/g16", "Neg", "f16")]
    for i in range(16):
        rows += [(f"w{i}", "Placeholder"), (f"f{i + 1}", "Mul", f"f{i}", f"w{i}")]
        rows += [(f"back/g{i}", "Mul", f"back/g{i + 1}", f"w{i}")]
        rows += [(f"update/u{i}", "Sub", f"w{i}", f"back/g{i}")]
    scene, _ = laid_out(graphs.from_nodes(*rows))
    check(scene)
    assert crossings(scene) <= 4 * 16


def test_a_scope_is_mirrored_to_suit_its_neighbours():
    rows = [("a/p", "Placeholder"), ("a/q", "Neg", "a/p"), ("a/r", "Neg", "a/p")]
    rows += [("b/c/s", "Neg", "a/r"), ("b/c/t", "Neg", "a/q"), ("b/c/u", "Sub", "b/c/s", "b/c/t")]
    rows += [("b/v", "Neg", "b/c/u")]
    assert crossings(laid_out(graphs.from_nodes(*rows))[0]) == 0


def test_a_hub_takes_one_line():
    rows = [(f"c{i}", "Placeholder") for i in range(40)]
    scene, boxes = laid_out(graphs.from_nodes(*rows, ("all", "AddN", *(row[0] for row in rows))))
    assert len({edge.points[-1] for edge in scene.edges}) == 1 and boxes["all"].width < 100


def test_long_edges_take_the_margin_and_few_bends():
    rows = [("a/f0", "Placeholder"), ("b/g130", "Neg", "a/f130")]
    for i in range(130):
        rows += [(f"a/f{i + 1}", "Neg", f"a/f{i}"), (f"b/g{i}", "Mul", f"b/g{i + 1}", f"a/f{i}")]
    scene, boxes = laid_out(graphs.from_nodes(*rows))
    assert max(len(edge.points) for edge in scene.edges) <= 16
    for edge in scene.edges[::20]:
        others = [box for box in boxes.values() if box not in (edge.source, edge.target)]
        assert not any(overlap(line, bounds(box)) for line in segments(edge) for box in others)


def test_a_very_wide_layer_wraps():
    rows = [("x", "Placeholder")]
    for i in range(150):
        rows += [(f"c{i}", "Const"), (f"m{i}", "SomethingWithALongName", "x", f"c{i}")]
    scene, boxes = laid_out(graphs.from_nodes(*rows))
    assert scene.width < sum(boxes[f"m{i}"].width for i in range(150)) / 2
    assert all(0 < boxes[f"m{i}"].y - boxes[f"c{i}"].y < 100 for i in range(150))


def test_lines_that_swap_places_do_not_run_over_each_other():
    graph = LayeredGraph()
    graph.layers = [[Vertex(rank=rank) for _ in range(2)] for rank in range(2)]
    parts = []
    for upper, lower, x in zip(graph.layers[0], reversed(graph.layers[1]), (0, 50)):
        upper.x, lower.x = x, 50 - x
        bundle, junction = Bundle(1), Junction()
        bundle.graph, bundle.junctions[0] = graph, junction
        junction.uppers, junction.lowers = [Port(upper)], [Port(lower)]
        graph.bundles.append(bundle)
        parts.append((bundle, *junction.uppers, *junction.lowers))
    route(graph)
    edges = [Edge(object(), object()) for _ in parts]
    for edge, part in zip(edges, parts):
        edge.points = [(part[1].x, 0), *bends([part]), (part[2].x, graph.height)]
    assert not coinciding(edges)


def test_variables_stay_by_their_consumers_between_a_shared_source_and_a_saver():
    rows = [("n0", "Placeholder"), ("seed", "NoOp")]
    rows += [("saver", "SaveV2", *(f"v{i}" for i in range(6)))]
    for i in range(6):
        rows += [(f"v{i}", "VariableV2", "^seed"), (f"n{i + 1}", "Mul", f"n{i}", f"v{i}")]
    _, boxes = laid_out(graphs.from_nodes(*rows))
    assert all(0 < boxes[f"n{i + 1}"].y - boxes[f"v{i}"].y < 120 for i in range(6))
    assert boxes["saver"].y > boxes["v5"].y
