import pytest
from lxml import etree

from tensorgraph.drawing.folders import MOST_MEMBERS
from tensorgraph.drawing.yed import to_graphml
from tensorgraph.graph.traversal import all_operations
from tensorgraph.layout import lay_out
from tensorgraph.layout.scene import Box
from tensorgraph.views.selection import View, figure_of, ops_scene
from tests.drawing import graphs


def boxes(level):
    return [item for item, _ in level.root.walk() if isinstance(item, Box)]


def leaves(scene):
    return [box.subjects[0] for level in scene.levels() for box in boxes(level) if not box.contents]


@pytest.mark.parametrize(
    "make", [graphs.training, graphs.chain, graphs.wide, graphs.many_functions]
)
def test_every_op_is_in_one_small_level(make):
    graph = make()
    scene = figure_of(graph, View(), nested=True)[0].scene
    assert sorted(map(id, leaves(scene))) == sorted(map(id, all_operations(graph)))
    assert max(len(boxes(level)) for level in scene.levels()[1:]) <= MOST_MEMBERS
    assert len(figure_of(graph, View())[0].scene.levels()) == 1


def test_a_scene_of_some_ops_has_the_functions_that_they_call():
    graph = graphs.calls()
    (function,) = graph.functions.values()
    scene = ops_scene([op for op in graph if op.name != "y"])
    assert {*leaves(scene)} >= {graph["x"], *function.operations} and not scene.legend
    assert graph["y"] not in leaves(scene)
    hidden = ops_scene(op for op in graphs.mlp() if op.name.startswith("hidden/"))
    assert len(hidden.root.children) == 5 and len(hidden.edges) == 4


def test_yed_gets_closed_folders_with_edges_to_the_nodes_inside():
    scene = figure_of(graphs.mlp(), View(depth=1), nested=True)[0].scene
    lay_out(scene)
    root = etree.fromstring("".join(to_graphml(scene, {})).encode())
    nodes = {node.findtext("{*}data"): node for node in root.iter("{*}node")}
    folder, inner = nodes["hidden"], nodes["hidden/MatMul"]
    assert folder.get("yfiles.foldertype") == "folder"
    assert folder.find("{*}data//{*}Realizers").get("active") == "1"
    (x, y, width, height), closed, own = (
        [float(geometry.get(key)) for key in ("x", "y", "width", "height")]
        for node in (folder, inner)
        for geometry in node.iterfind("{*}data//{*}Geometry")
    )
    assert closed[:2] == [x, y]
    assert x < own[0] < x + width - own[2] and y < own[1] < y + height - own[3]
    assert len(folder.findall("{*}graph/{*}edge")) == 4
    edge = root.find(f"{{*}}graph/{{*}}edge[@target='{inner.get('id')}']")
    assert edge.get("source") == nodes["x"].get("id")
    assert float(edge.find(".//{*}Path").get("ty")) == -closed[3] / 2


def test_identical_folders_get_the_layout_that_each_would_get_alone():
    graph = graphs.training()
    shared, alone = (figure_of(graph, View(), nested=True)[0].scene for _ in range(2))
    lay_out(shared)
    levels = alone.levels()
    for level in levels:
        for box in boxes(level):
            box.contents = None
        lay_out(level)

    def geometry(level):
        places = [(box.x, box.y, box.width, box.height) for box in boxes(level)]
        return level.width, places, [edge.points for edge in level.edges]

    assert list(map(geometry, shared.levels())) == list(map(geometry, levels))
