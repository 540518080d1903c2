"""Implanting, input shapes, renaming, importing and tidying."""

import warnings

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph import transforms
from tensorgraph.errors import DTypeError, GraphError, Notice, ShapeError, UnknownNameError
from tests.reference import imported, tf
from tests.transforms.helpers import built, placeholder, run, session, sketch, types


@pytest.mark.parametrize("is_resource", [True, False])
def test_a_variable_is_implanted_from_a_file_and_others_stay(is_resource, tmp_path):
    def make():
        weights = tf.Variable(tf.random.normal([2, 3]), name="w", use_resource=is_resource)
        tf.Variable(1.0, name="other", use_resource=is_resource)
        tf.global_variables_initializer(), tf.train.Saver()
        return tf.cond(placeholder(dtype="bool"), lambda: weights * 2, lambda: -weights)

    np.savez(tmp_path / "w.npz", w=np.arange(6.0).reshape(3, 2).T)
    result = transforms.implant_constants(built(make, v1=not is_resource), tmp_path / "w.npz")
    assert not tg.check(result) and "RandomStandardNormal" not in types(result)
    assert (result["w"].type, result["w"].output().dtype) == ("Const", tg.float32)
    assert result["other"].type != "Const"
    assert run(result, ["y:0", "init"], x=True)[0].tolist() == [[0, 4, 8], [2, 6, 10]]


@pytest.mark.parametrize(
    ("values", "error", "text"),
    [
        ({"x": np.zeros((3, 2))}, ShapeError, r"\(None, 3\), but its value has \(3, 2\)"),
        ({"x": [["a", "b", "c"]]}, DTypeError, "The value for 'x'"),
        ({"y": 1}, GraphError, "with `extract`"),
        ({"xx": 1}, UnknownNameError, "Did you mean 'x'"),
    ],
)
def test_a_value_must_fit(values, error, text):
    with pytest.raises(error, match=text):
        transforms.implant_constants(built(lambda: placeholder(None, 3)), values)


RESHAPES = {
    "flatten": (lambda x, b: tf.reshape(x, [b, 24]), (4, 6)),
    "with -1": (lambda x, b: tf.reshape(x, [b, -1]), (4, 6)),
    "merged": (lambda x, b: tf.reshape(tf.reshape(x, [b * 4, 6]), [b, 2, 12]), (4, 6)),
    "split again": (lambda x, b: tf.reshape(tf.reshape(x, [b * 4, 6]), [b, 4, 6]), (4, 6)),
    "time first": (lambda x, b: tf.reshape(tf.transpose(x, [1, 0, 2]), [4, b, 2, 3]), (4, 6)),
    "blocks": (lambda x, b: tf.reshape(tf.concat([x, -x], 0), [2, b, 24]), (4, 6)),
    "time first, merged": (
        lambda x, b: tf.reshape(-tf.reshape(tf.transpose(x, [1, 0, 2]), [-1, 6]), [4, b, 6]),
        (4, 6),
    ),
    "behind a 1": (lambda x, b: tf.reshape(x[None], [1, b, 24]), (4, 6)),
    "free length": (lambda x, b: tf.reshape(x, [b, -1, 3]), (None, 6)),
    "in a call": (
        lambda x, b: tf.function(lambda t: tf.reshape(t, [b, 24]), autograph=False)(x),
        (4, 6),
    ),
}


@pytest.mark.parametrize("case", RESHAPES)
@pytest.mark.parametrize(("old", "new"), [(1, "batch"), (2, 5), (4, "batch")])
def test_a_baked_batch_size_is_mended(case, old, new):
    reshape, rest = RESHAPES[case]
    graph, wanted = (built(lambda b=b: reshape(placeholder(b, *rest), b)) for b in (old, 5))
    result = transforms.set_input_shapes(graph, {"x": [new, *rest]})
    x = np.arange(120.0).reshape(5, 4, 6)
    np.testing.assert_array_equal(run(result, x=x), run(wanted, x=x), strict=True)
    assert not tg.check(result)


def test_a_batch_that_fits_two_axes_gets_a_warning_only_if_it_was_1():
    def rows(b):
        return built(lambda: tf.reshape(tf.transpose(placeholder(b, 4, 6), [1, 0, 2]), [4, b * 6]))

    with pytest.warns(Notice, match="'Reshape', the batch fits more than one axis"):
        transforms.set_input_shapes(rows(1), {"x": [5, 4, 6]})
    with warnings.catch_warnings(action="error", category=Notice):
        result = transforms.set_input_shapes(rows(2), {"x": [5, 4, 6]})
    assert result["y"].output().shape == (4, 30)


@pytest.mark.parametrize(
    "baked",
    [
        lambda x: tf.concat([x, [[1.0], [2.0]]], 1),
        lambda x: tf.reshape(tf.matmul(x, x, transpose_b=True), [2, 2, 1]),
    ],
)
def test_a_freed_batch_that_stays_baked_in_is_refused(baked):
    with pytest.raises(GraphError, match="baked into"):
        transforms.set_input_shapes(built(lambda: baked(placeholder(2, 3))), {"x": ["n", 3]})


def test_a_shape_that_does_not_fit_gets_a_warning():
    graph = built(lambda: placeholder(1, 3) @ tf.ones([3, 2]))
    assert str(transforms.set_input_shapes(graph, {"x": ["n", 3]})["y"].output().shape) == "(n, 2)"
    with pytest.warns(Notice, match="do not fit 'matmul'"):
        transforms.set_input_shapes(graph, {"x": [1, 4]})


def test_names_swap_and_scopes_move():
    graph = sketch("a Placeholder", "b Neg a", "s/c Neg b", "s/d Neg s/c")
    graph.set_attr("s/d", "_class", ["loc:@a"])
    result = transforms.rename(graph, {"a": "b", "b:0": "a", "s/": "t/u", "s/d": "y"})
    assert [op.name for op in result] == ["b", "a", "t/u/c", "y"]
    assert result["y"].attrs.colocations == ["b"] and run(result, b=1) == -1
    with pytest.raises(GraphError, match="Two operations would be named 'b'"):
        transforms.rename(graph, {"a": "b"})


def _stateful(step):
    def make():
        variable = tf.Variable(0.0, name="v", use_resource=True)
        looped = tf.while_loop(lambda t: t < 10, lambda t: t + step, [placeholder()])
        with tf.control_dependencies([variable.assign(looped)]):
            return variable.read_value()

    graph = built(make, v1=True)
    # Two functions of one name that differ only in what they call.
    inner, outer = graph.functions.create("inner"), graph.functions.create("outer")
    argument = inner.add_input(graph["x"].output().fact)
    with inner.graph.as_default():
        inner.add_output(argument * step)
    graph.functions.add(inner)
    outer.add_output(outer.graph.add("inner", [outer.add_input(argument.fact)]).output())
    graph.functions.add(outer)
    graph.add("outer", ["y"], name="z")
    return graph


@pytest.mark.parametrize("name", [None, ""])
def test_imported_graphs_keep_their_loops_variables_and_functions_apart(name):
    with tg.Graph().as_default() as merged:
        x = tg.placeholder(tg.float32, [], name="start")
        ends = [
            tg.import_graph_def(_stateful(step).as_graph_def(), {"x:0": x}, ["z:0", "v"], name)
            for step in (3.0, 7.0, 3.0)
        ]
    assert ends[1][0].name == ("import_1/z:0" if name is None else "z_1:0")
    assert len({variable.attrs["shared_name"] for _, variable in ends}) == 3
    assert len({op.attrs["frame_name"] for op in merged if op.type == "Enter"}) == 3
    assert len(merged.functions) == 4 and not tg.check(merged)
    assert run(merged, [z.name for z, _ in ends], start=0) == [36, 98, 36]


def test_an_import_names_things_as_tensorflow_does_and_a_failed_one_leaves_nothing():
    graph_def = tf.GraphDef.FromString(tg.dumps(built(lambda: -placeholder(2)), "pb"))
    names = []
    for library in (tf, tg):
        with library.Graph().as_default() as graph, library.name_scope("outer"):
            with library.device("/cpu:0"):
                assert library.import_graph_def(graph_def) is None
            library.import_graph_def(graph_def, name="again")
        names.append([(op.name, op.device) for op in graph.get_operations()])
    assert names[0] == names[1]
    with graph.as_default():
        for wrong, error in (([1.0], ShapeError), (np.zeros(2, "i"), DTypeError)):
            with pytest.raises(error, match="Cannot map 'x'"):
                tg.import_graph_def(graph_def, {"x": wrong})
    assert len(graph) == 6


def test_a_prefix_reaches_all_that_goes_by_name():
    result = transforms.add_prefix(_stateful(3.0), "p")
    assert list(result.functions) == ["p_inner", "p_outer"]
    assert result["p/v"].attrs["shared_name"] == b"p/v"
    assert result["p/while/Enter"].attrs["frame_name"].startswith(b"p/")
    with session(result) as opened:
        assert opened.run("p/z:0", {"p/x:0": 0}) == 36


def test_tidying_reaches_into_functions():
    @tf.function(autograph=False)
    def square(x):
        with tf.device("/gpu:3"):
            return x @ x

    def matmul(graph):
        (function,) = graph.functions.values()
        return function.graph["matmul"]

    graph = built(lambda: square(placeholder(2, 2)), add_shapes=False)
    assert matmul(graph).device and not matmul(transforms.clear_devices(graph)).device
    stripped = transforms.strip_default_attrs(graph)
    assert "transpose_a" not in matmul(stripped).attrs
    assert matmul(transforms.add_default_attrs(stripped)).attrs["transpose_a"] is False
    assert matmul(transforms.write_shapes(graph)).attrs["_output_shapes"] == [(2, 2)]


def test_sorting_puts_inputs_first():
    graph = sketch("x Placeholder", "a Neg x", "y Neg x ^a")
    graph.reorder(["y", "a", "x"])
    assert [op.name for op in transforms.sort_operations(graph)] == ["x", "a", "y"]


def test_written_shapes_tell_tensorflow_what_it_cannot_infer():
    def make():
        x = placeholder(None, 4, 8)
        return tf.reshape(x, [tf.shape(x)[0], -1])

    data = tg.dumps(transforms.write_shapes(built(make)), "pb")
    assert imported(data).get_tensor_by_name("y:0").shape.as_list() == [None, 32]


def test_importing_an_old_graph_keeps_its_unknown_shapes_and_warns_of_removed_ops():
    old = b"""node { name: "x" op: "Placeholder" attr { key: "shape" value { shape {} } } }
              node { name: "y" op: "PlaceholderV2" }"""
    with tg.Graph().as_default(), pytest.warns(Notice, match="'PlaceholderV2' only in a graph"):
        (x,) = tg.import_graph_def(tg.loads(old), return_elements=["x:0"])
    assert x.shape.rank is None
