import warnings

import networkx
import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.drawing.labels import value_text
from tensorgraph.layout.scene import Box, Group
from tensorgraph.views.diff_overlay import overlay
from tensorgraph.views.selection import View, figure_of
from tests.drawing import graphs


class Seen:
    def __init__(self, graph, **options):
        figure, self.closed = figure_of(graph, View(**options))
        items = [item for item, entering in figure.scene.root.walk() if entering]
        self.edges, self.legend = figure.scene.edges, figure.scene.legend
        boxes = [item for item in items if isinstance(item, Box)]
        self.ops = {box.properties["name"]: box for box in boxes if "name" in box.properties}
        self.collapsed = {
            box.properties["scope"]: box for box in boxes if "scope" in box.properties
        }
        self.groups = {item.properties["scope"]: item for item in items if isinstance(item, Group)}

    def edge(self, source, target):
        boxes = self.ops | self.collapsed
        (edge,) = [e for e in self.edges if (e.source, e.target) == (boxes[source], boxes[target])]
        return edge


def test_edges_tell_their_own_output_and_input():
    seen = Seen(graphs.mlp())
    edge = seen.edge("hidden/w", "hidden/MatMul")
    assert (edge.label, edge.port) == ("float32[3,5]", "1")
    assert seen.edge("x", "hidden/MatMul").label == "float32[?,3]"
    assert [box.title for box in seen.legend.children] == [
        "placeholder",
        "constant",
        "computation",
        "output",
    ]
    graph = graphs.mlp()
    graph.add("NoOp", name="after", control_inputs=["y"])
    unique = graph.add("Unique", ["hidden/b"], {"T": tg.float32}, name="u")
    graph.add("Other", unique.outputs[::-1], name="o")
    seen = Seen(graph)
    assert seen.edge("y", "after").control
    ends = [(e.label.partition("[")[0], e.port) for e in seen.edges if e.target is seen.ops["o"]]
    assert ends == [(":1 int32", "0"), (":0 float32", "1")]


def test_scopes_that_add_nothing_have_no_frame():
    rows = ["alone/it", "a/b/one", "a/b/two", "concat", "v", "v/Assign"]
    seen = Seen(graphs.from_nodes(*((name, "Op") for name in rows), ("concat/axis", "Const")))
    assert {path: group.title for path, group in seen.groups.items()} == {"a/b": "a/b", "v": "v"}
    assert seen.ops["alone/it"].caption.startswith("alone/it")
    assert seen.ops["v"].parent is seen.groups["v"]


def test_collapse_by_level_name_and_pattern():
    graph = graphs.mlp()
    seen = Seen(graph, depth=1)
    assert ({*seen.ops}, {*seen.collapsed}) == ({"x", "y"}, {"hidden", "logits"})
    assert seen.collapsed["hidden"].caption == "5 ops"
    assert seen.edge("x", "hidden").label == "float32[?,3]"
    assert {*Seen(graph, collapse=("hid*",)).collapsed} == {"hidden"}
    assert {*Seen(graph, depth=1, expand=("hidden",)).collapsed} == {"logits"}


def test_focus_and_outputs():
    graph = graphs.mlp()
    assert {*Seen(graph, focus=("hidden/add:0",), radius=1).ops} == {
        "hidden/MatMul",
        "hidden/b",
        "hidden/add",
        "hidden/Relu",
    }
    assert all(name.startswith("logits/") for name in Seen(graph, focus=("logits",), radius=0).ops)
    assert {*Seen(graph, outputs=(graph["hidden/MatMul"],)).ops} == {
        "x",
        "hidden/w",
        "hidden/MatMul",
    }


@pytest.mark.parametrize("name", ["hidden/add", "hidden/add:0", "^hidden/add"])
def test_every_spelling_of_a_name_is_taken(name):
    assert {*Seen(graphs.mlp(), focus=(name,), radius=0).ops} == {"hidden/add"}
    assert "hidden/Relu" not in Seen(graphs.mlp(), outputs=(name,)).ops
    assert Seen(graphs.mlp(), values={name: 7}).edge("hidden/add", "hidden/Relu").label[-1] == "7"


def test_a_removed_node_keeps_its_inputs_in_a_diff():
    kept = [("x", "Placeholder"), ("y", "Neg", "x")]
    a, b = graphs.from_nodes(*kept, ("z", "Add", "gone", "y", "^x")), graphs.from_nodes(*kept)
    both, marks = overlay(a, b, tg.diff(a, b))
    assert (list(both["z"].node_def.input), marks) == (["gone", "y", "^x"], {"z": "removed"})


def test_a_model_stands_for_its_graph(tmp_path):
    graph = graphs.mlp()
    model = tg.Model(graph)
    tg.draw(graph, tmp_path / "graph.dot")
    tg.draw(model, tmp_path / "model.dot", level="ops")
    assert (tmp_path / "model.dot").read_text() == (tmp_path / "graph.dot").read_text()
    assert tg.summarize(model) == tg.summarize(graph)
    graph.add("Unheard", name="odd")
    assert [finding.node for finding in tg.check(model).faults] == ["odd"]


def test_hiding():
    assert not [
        b for b in Seen(graphs.mlp(), hide=("constants",)).ops.values() if b.title == "Const"
    ]
    names = Seen(graphs.training(), hide=("training",)).ops
    assert {"x", "hidden/w", "loss"} <= names.keys()
    assert not [n for n in names if any(w in n for w in ("gradients", "Adam", "save", "init"))]


def test_functions_are_groups():
    graph = graphs.calls()
    (name,) = graph.functions
    seen = Seen(graph)
    assert seen.groups[name].title == f"function {name}"
    assert seen.ops["gap"].parent is seen.groups[name]
    assert {seen.ops["a"].title, seen.ops["identity_RetVal"].title} == {"argument", "result"}
    assert "gap" not in Seen(graph, hide=("functions",)).ops
    assert {*Seen(graph, focus=(f"{name}/neg",), radius=1).ops} == {"b", "neg", "mul"}


def test_a_missing_node_shows():
    seen = Seen(graphs.from_nodes(("a", "Neg", "gone")))
    assert seen.edge("gone", "a").source.title == "missing"


def test_an_overview_closes_machinery_and_opens_on_request():
    graph = graphs.training()
    seen = Seen(graph)
    assert "hidden/MatMul" in seen.ops and len(seen.ops) + len(seen.collapsed) < 50
    assert not [name for name in seen.ops if name.startswith(("gradients/", "save/"))]
    assert "save/SaveV2" in Seen(graph, expand=("save",)).ops
    everything = Seen(graph, expand=("*",))
    assert everything.closed is None and len(everything.ops) == len(graph)


def test_a_flat_overview_is_cut_between_blocks():
    rows = [("sum0", "Placeholder")]
    for i in range(100):
        rows += [(f"a{i}", "Neg", f"sum{i}"), (f"b{i}", "Neg", f"a{i}")]
        rows += [(f"sum{i + 1}", "Add", f"sum{i}", f"b{i}")]
    seen = Seen(graphs.from_nodes(*rows))
    assert {*seen.ops} == {"sum0", "sum100"} and 10 < len(seen.collapsed) < 25
    assert all(title.startswith("a") for title in seen.collapsed)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.float32(0.1), "= 0.1"),
        ([[1, 2], [3, 4]], "= [[1, 2], [3, 4]]"),
        (b"a\x1b", '= "a\\x1b"'),
        (np.zeros((0, 3)), "= []"),
        (np.zeros(101), "all 0"),
        (np.arange(101), "0 to 100\nmean 50"),
        ([np.nan] * 2 + [1.0] * 30, "1 to 1\nmean 1\n2 not finite"),
        (np.arange(40) < 4, "4 of 40 true"),
        (np.array([b"w"] * 30, object), '"w" and 29 more'),
    ],
)
def test_value_text(value, expected):
    assert value_text(np.asarray(value)) == expected


def test_values_go_on_edges_and_outputs():
    graph = graphs.mlp()
    seen = Seen(graph, values={"x": [[1, 2, 3]], graph["y"].output(): [[0.5, 0.5]]})
    assert seen.edge("x", "hidden/MatMul").label == "float32[1,3]\n= [[1, 2, 3]]"
    assert seen.ops["y"].caption.endswith("= [[0.5, 0.5]]")


def test_heat_sums_over_scopes():
    heat = {"hidden/MatMul": 6, "hidden/add": 3, "y": 1, "_SOURCE": 0}
    seen = Seen(graphs.mlp(), heat=heat, depth=1)
    assert seen.collapsed["hidden"].caption.endswith("90.0%")
    assert len({box.look.fill for box in (seen.ops["y"], *seen.collapsed.values())}) == 3


def test_heat_for_another_graph_is_noticed():
    with pytest.warns(tg.errors.Notice, match="none of 'other'"):
        Seen(graphs.mlp(), heat={"other": 1})


def test_marks_colour_and_open_what_changed():
    seen = Seen(graphs.training(), marks={"save/SaveV2": "added", "y": "removed"})
    fills = {box.title: box.look.fill for box in seen.legend.children}
    assert seen.ops["save/SaveV2"].look.fill == fills["added"]
    assert seen.ops["y"].look.fill == fills["removed"]
    assert seen.ops["x"].look.fill == fills["unchanged"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"collapse": ("hiden",)}, "Did you mean 'hidden'"),
        ({"focus": ("hidden/Matmul",)}, "Did you mean 'hidden/MatMul'"),
        ({"focus": ("x",), "radius": -1}, "radius"),
        ({"focus": (3,)}, "a tensor, an operation or a name"),
        ({"hide": ("weights",)}, "choices are"),
        ({"values": {"z": 1}}, "no operation 'z'"),
        ({"marks": {"x": "new"}}, "A mark is one of"),
        ({"heat": {"x": float("nan")}}, "finite"),
        ({"heat": {"x": "hot"}}, "finite"),
        ({"values": {"x": [[1], [1, 2]]}}, "no array"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(tg.Error, match=message):
        Seen(graphs.mlp(), **options)


@pytest.mark.parametrize(
    "options",
    [{"collapse": 1.5}, {"expand": True}, {"radius": "2"}, {"values": [1]}, {"hide": [1, "x"]}],
)
def test_an_option_of_the_wrong_type_is_named(options, tmp_path):
    with pytest.raises(tg.Error, match=f"`{next(iter(options))}` takes"):
        tg.draw(graphs.mlp(), tmp_path / "out.svg", **options)


def test_levels_may_be_a_numpy_integer(tmp_path):
    tg.draw(graphs.mlp(), tmp_path / "out.svg", collapse=np.int64(1))
    assert ">MatMul<" not in (tmp_path / "out.svg").read_text()


def test_only_an_edge_from_the_op_itself_has_the_number_of_its_output():
    graph = graphs.from_nodes(("s/a", "Op"), ("s/b", "Op"), ("c", "Neg", "s/a:2"))
    assert Seen(graph).edge("s/a", "c").label == ":2 ?"
    assert Seen(graph, collapse=("s",)).edge("s", "c").label == "?"


def test_an_overview_has_no_stray_constants():
    rows = [(f"big/n{i}", "Neg", "part/used") for i in range(130)]
    rows += [("part/used", "Const"), ("part/other", "Neg"), ("unused", "Const")]
    graph = graphs.from_nodes(*rows)
    assert "Const" not in [box.title for box in Seen(graph).ops.values()]
    opened = Seen(graph, expand=("part",))
    assert opened.ops["part/used"] in [edge.source for edge in opened.edges]


def test_an_overview_of_nothing_but_constants_stays_small():
    seen = Seen(graphs.from_nodes(*((f"c{i}", "Const") for i in range(130))))
    assert [box.caption for box in seen.collapsed.values()] == ["130 ops"]


def test_a_graph_shows_itself_in_a_notebook():
    graph = graphs.training()
    with warnings.catch_warnings(action="error"):
        assert ">MatMul<" in graphs.mlp()._repr_svg_()
        assert ">Dense " in graph._repr_svg_()
        assert tg.Graph()._repr_svg_().startswith("<svg")


def test_an_overview_opens_what_a_wrapper_calls_and_bundles_many_inputs():
    def function(name, *nodes):
        return {"signature": {"name": name}, "node_def": nodes}

    def call(name):
        return {"name": "call", "op": "PartitionedCall", "attr": {"f": {"func": {"name": name}}}}

    inputs = [{"name": f"x{i}", "op": "Placeholder"} for i in range(130)]
    functions = [function("wrapper", call("model")), function("model", {"name": "n", "op": "Neg"})]
    functions += [function(f"unused{i}", {"name": "m", "op": "Neg"}) for i in range(3)]
    graph_def = tg.GraphDef(node=[*inputs, call("wrapper")], library={"function": functions})
    seen = Seen(tg.loads(graph_def))
    assert {*seen.collapsed} == {"inputs", "wrapper", "3 other functions"}
    assert {*seen.ops} == {"call", "n"}


def test_an_overview_says_that_a_saver_uses_variables_and_draws_no_lines_for_it():
    seen = Seen(graphs.training())
    saver, weights = seen.collapsed["save"], seen.collapsed["hidden/w"]
    assert saver.caption.endswith("uses variables")
    assert saver not in [edge.target for edge in seen.edges if edge.source is weights]
    assert [edge for edge in seen.edges if edge.source is weights]


def has_cycle(edges):
    return not networkx.is_directed_acyclic_graph(
        networkx.DiGraph((edge.source, edge.target) for edge in edges)
    )


def layer_chain(prefix=""):
    rows = [(f"{prefix}l0/b", "Placeholder")]
    for i in range(1, 150):
        layer, before = f"{prefix}l{i}", f"{prefix}l{i - 1}"
        rows += [(f"{layer}/a", "Neg", f"{before}/b"), (f"{layer}/b", "Neg", f"{layer}/a")]
    return rows


@pytest.mark.parametrize("prefix", ["", "model/"])
def test_opening_members_of_a_run_makes_no_cycle(prefix):
    seen = Seen(graphs.from_nodes(*layer_chain(prefix)), expand=(f"{prefix}l61", f"{prefix}l63"))
    assert f"{prefix}l61/a" in seen.ops and len(seen.collapsed) < 30
    assert not has_cycle(seen.edges)


def test_no_level_gets_a_cycle_from_a_hub_or_an_initializer():
    rows = layer_chain() + [(f"use{i}", "Add", "l70/b", f"l{i}/b") for i in range(71, 99)]
    rows += [("Initializer/r", "RandomUniform"), ("Initializer/s", "Neg", "Initializer/r")]
    rows += [("w", "Add", "Initializer/s", "l3/b"), ("s", "SaveV2", "w")]
    rows += [
        (f"save/{op}_{i}", "Neg", f"save/{fed}_{i - (op == 'a')}")
        for i in range(90)
        for op, fed in ("ab", "ba")
    ]
    scene = figure_of(graphs.from_nodes(*rows), View(), nested=True)[0].scene
    assert not any(has_cycle(level.edges) for level in scene.levels())


def test_expand_and_focus_take_the_labels_that_are_printed():
    graph = graphs.from_nodes(*layer_chain("model/"))
    run = next(box for box in Seen(graph).collapsed.values() if " … " in box.title)
    first = run.title.partition(" ")[0]
    assert {*Seen(graph, focus=(run.title,), radius=0).ops} == {op.name for op in run.subjects}
    opened = Seen(graph, expand=(run.title,))
    assert f"model/{first}" in opened.collapsed | opened.groups
    later = [box.title for box in opened.collapsed.values() if " … " in box.title][-1]
    assert later not in Seen(graph, expand=(run.title, later)).collapsed
    assert "model/l70/a" in Seen(graph, expand=("l70",)).ops
    (function,) = graphs.calls().functions
    assert "gap" in Seen(graphs.calls(), depth=1, expand=(f"function {function}",)).ops


def keras_like():
    variables = [{"name": f"l{i}/{w}", "op": "VarHandleOp"} for i in range(150) for w in "kb"]
    call = {"name": "call", "op": "PartitionedCall", "attr": {"f": {"func": {"name": "f"}}}}
    body = [
        {"name": f"net_1/l{i}_1/{op}", "op": "Neg", "input": [f"net_1/l{fed}:y:0"] * bool(i)}
        for i in range(150)
        for op, fed in (("a", f"{i - 1}_1/b"), ("b", f"{i}_1/a"))
    ]
    nodes = [*variables, call | {"input": [variable["name"] for variable in variables]}]
    library = {"function": [{"signature": {"name": "f"}, "node_def": body}]}
    return tg.loads(tg.GraphDef(node=nodes, library=library))


@pytest.mark.parametrize("pattern", ["l77", "l77*"])
def test_expanding_a_layer_opens_its_ops_and_not_only_its_weights(pattern):
    assert {"l77/k", "net_1/l77_1/a"} <= Seen(keras_like(), expand=(pattern,)).ops.keys()


def test_the_variables_of_a_call_have_their_own_box():
    seen = Seen(keras_like())
    assert seen.collapsed["variables"].caption == "300 ops" and seen.edge("variables", "call")


def test_an_overview_opens_the_scope_with_the_flops():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [64, 64])
        for name, count, step in ("cheap", 80, tg.identity), ("costly", 50, lambda t: t @ t):
            with tg.name_scope(name):
                for _ in range(count):
                    x = step(x)
    seen = Seen(graph)
    assert "costly" in seen.groups and "cheap" in seen.collapsed


def test_attrs_are_properties_and_no_box_says_its_op_twice():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [1, 8, 8, 1])
        for _ in range(2):
            x = tg.nn.conv2d(x, np.ones((1, 1, 1, 1), np.float32), [1, 2, 2, 1], "SAME")
        tg.identity(x, name="y")
    first, second = (Seen(graph).ops[name] for name in ("Conv2D", "Conv2D_1"))
    assert (first.title, first.caption, second.caption) == ("Conv2D", "", "#1")
    assert {"strides: [1, 2, 2, 1]", "padding: SAME"} <= {*first.tooltip().splitlines()}
