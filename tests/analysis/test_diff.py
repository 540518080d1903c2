import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensorgraph as tg
from tensorgraph.cli import main
from tensorgraph.values.attrs import FunctionRef
from tests.reference import tf


def network(shift=0.0):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, ["batch", 4], name="x")
        for layer in ("first", "second"):
            with tg.name_scope(layer):
                weights = np.eye(4, dtype="float32") + shift * (layer == "second")
                x = tg.nn.relu(tg.matmul(x, tg.constant(weights, name="w")))
    return graph


def kinds(differences):
    return [(found.kind, found.node) for found in differences]


def test_order_defaults_and_encodings_do_not_count():
    a, b = network(), network()
    b.reorder(b.get_operations()[::-1])
    b.set_attr("first/MatMul", "grad_a", False)
    listed = tg.make_tensor_proto(np.eye(4, dtype="float32"))
    listed.float_val[:], listed.tensor_content = np.eye(4).flat, b""
    b.set_attr("first/w", "value", listed)
    assert tg.diff(a, b) == ()


def test_weights_within_the_tolerance_are_only_noted():
    strict, lenient = (tg.diff(network(), network(0.25), tolerance=t) for t in (0.2, 0.3))
    assert kinds(strict) == kinds(lenient) == [("weights", "second/w")]
    assert (bool(strict), bool(lenient), strict.largest) == (True, False, 0.25)


def test_structure():
    a, b = network(), network()
    b.update("first/Relu", type="Tanh", device="/cpu:0")
    b.set_attr("second/MatMul", "transpose_b", True)
    b.set_input("second/MatMul", 1, "first/w")
    b.remove("second/w")
    b.add("NoOp", name="new")
    assert kinds(tg.diff(a, b)) == [
        ("removed", "second/w"),
        ("op", "first/Relu"),
        ("device", "first/Relu"),
        ("inputs", "second/MatMul"),
        ("attr", "second/MatMul"),
        ("added", "new"),
    ]


@given(st.sets(st.integers(0, 6)), st.booleans())
def test_any_renames_are_recognized(positions, retrained):
    a, b = network(), network(retrained * 0.5)
    for position in positions:
        b.rename(b.get_operations()[position], f"renamed_{position}")
    found = [difference.kind for difference in tg.diff(a, b)]
    assert sorted(found) == ["renamed"] * len(positions) + ["weights"] * retrained


def test_functions_are_paired_through_their_callers():
    def traced(activation):
        with tf.Graph().as_default() as graph:
            function = tf.function(lambda x: activation(x, name="act"), autograph=False)
            function(tf.placeholder(tf.float32, name="x"))
        return tg.loads(graph.as_graph_def().SerializeToString())

    differences = tg.diff(traced(tf.tanh), traced(tf.sigmoid))
    assert kinds(differences) == [("renamed", ""), ("op", "act")]


def test_command(tmp_path, capsys):
    a, b, drawing = (str(tmp_path / name) for name in ("a.pb", "b.yaml", "changes.svg"))
    changed = network(1)
    changed.remove("second/Relu")
    tg.save(network(), a)
    tg.save(changed, b)
    assert main(["diff", a, a]) == 0
    capsys.readouterr()
    assert main(["diff", a, b, "--json", "--draw", drawing]) == 1
    assert [d["kind"] for d in json.loads(capsys.readouterr().out)] == ["removed", "weights"]
    assert all(word in (tmp_path / "changes.svg").read_text() for word in ("removed", "changed"))


def constant(value):
    with tg.Graph().as_default() as graph:
        tg.constant(value)
    return graph


def test_the_largest_difference_of_integers_is_exact():
    assert tg.diff(constant(np.int64(2**60)), constant(np.int64(2**60 + 1))).largest == 1
    assert tg.diff(constant(np.int8(-128)), constant(np.int8(127))).largest == 255


def test_a_long_string_is_cut_short():
    assert len(str(tg.diff(constant("a" * 5000), constant("b" * 5000)))) < 100


@pytest.mark.parametrize("tolerance", ["0.1", -1, float("nan")])
def test_a_tolerance_that_is_no_distance_is_refused(tolerance):
    with pytest.raises(tg.Error, match="tolerance"):
        tg.diff(network(), network(), tolerance=tolerance)


def test_arguments_that_trade_places():
    with tf.Graph().as_default() as reference:
        tf.function(lambda a, b: a - b, autograph=False)(tf.constant(1.0), tf.constant(2.0))
    graph_def = reference.as_graph_def()
    before = tg.loads(graph_def.SerializeToString())
    first, second = graph_def.library.function[0].signature.input_arg
    first.name, second.name = second.name, first.name
    differences = tg.diff(before, tg.loads(graph_def.SerializeToString()))
    assert [(found.node, found.detail) for found in differences] == [
        ("a", "argument 0 -> argument 1"),
        ("b", "argument 1 -> argument 0"),
    ]


def test_renamed_branches_are_paired_whatever_the_order_of_their_attrs():
    def branching(prefix, order):
        graph = tg.Graph()
        for name in order:
            graph.functions.add(graph.functions.create(prefix + name)).graph.add("NoOp", name=name)
        graph.add("If", attrs={f"{name}_branch": FunctionRef(prefix + name) for name in order})
        return graph

    differences = tg.diff(branching("a", ["then", "else"]), branching("b", ["else", "then"]))
    assert [found.kind for found in differences] == ["renamed"] * 2
