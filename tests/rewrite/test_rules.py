import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.cli import main
from tensorgraph.rewrite import constant, explain, find, op, rule, tensor
from tests.reference import tf
from tests.transforms.helpers import built, placeholder, run, types

X = np.array([-2, 3], "f")


@rule(op.Maximum(tensor("x"), op.Mul(tensor("x"), constant("alpha"))))
def leaky_relu(x, alpha):
    return tg.nn.leaky_relu(x, float(alpha)) if alpha.ndim == 0 and alpha < 1 else None


@pytest.mark.parametrize("v1", [True, False])
def test_a_rule_fires_in_loops_and_branches_and_through_identities(v1):
    def make():
        h = placeholder(2)
        h = tf.maximum(0.5 * tf.identity(h), h)
        h = tf.while_loop(lambda i, h: i < 2, lambda i, h: (i + 1, tf.maximum(h, h * 0.5)), [0, h])[
            1
        ]
        return tf.cond(h[1] > 0, lambda: tf.maximum(h, h * 0.5), lambda: h)

    result = tg.transforms.rewrite(built(make, v1), [leaky_relu], "y")
    assert types(result)["LeakyRelu"] == 3 and "Maximum" not in types(result)
    assert run(result, x=X).tolist() == [-0.125, 3]


@pytest.fixture
def x():
    with tg.Graph().as_default():
        yield tg.placeholder(tg.float32, [2], name="x")


def test_a_rule_says_why_it_does_not_fire(x):
    for name, other in {
        "a": tg.tanh(x) * 0.5,
        "b": x * 2,
        "c": x * x,
        "d": x + 1,
        "e": x * 0.5,
    }.items():
        tg.maximum(x, other, name=name)
    size = len(x.graph)
    assert "'x' would be both 'x:0' and 'Tanh:0'" in explain(x.graph, leaky_relu, "a")
    assert "its function returns None" in explain(x.graph, leaky_relu, "b")
    assert "'x:0' is not a constant" in explain(x.graph, leaky_relu, "c")
    assert "is from AddV2, and not Mul" in explain(x.graph, leaky_relu, "d")
    assert explain(x.graph, leaky_relu, "e") == "leaky_relu fires at 'e'."
    assert [match.root.op.name for match in find(x.graph, leaky_relu)] == ["b", "e"]
    assert len(x.graph) == size


def test_alternatives_attrs_numbers_and_later_outputs(x):
    def roots(pattern):
        return [match.root.name for match in find(x.graph, pattern)]

    tg.raw_ops.Add(x=1.0, y=x, name="old")
    tg.add(x, [1.0, 1.0], name="wide")
    tg.nn.leaky_relu(x, 0.1, name="leaky")
    tg.cast(tg.unique(x, name="unique")[1], tg.float64, name="cast")
    assert roots(op.AddV2(tensor(), 1)) == ["old:0"] and roots(op.Add(tensor(), [1, 1])) == [
        "wide:0"
    ]
    assert roots(op.LeakyRelu(alpha=0.1) | op.Cast(DstT=tg.float64)) == ["leaky:0", "cast:0"]
    assert roots(op.LeakyRelu(alpha=lambda alpha: alpha > 0.5)) == []
    assert roots(op.Cast(op.Unique()[1])) == ["cast:0"] and roots(op.Cast(op.Unique())) == []
    (match,) = find(
        x.graph, op.Cast(op.Unique(...)[1].named("index").where(lambda t: t.shape.rank == 1))
    )
    assert match["index"].op.name == "unique" and len(match.operations) == 2


def test_only_numbers_commute_and_gradient_barriers_hold(x):
    tg.raw_ops.Add(x="a", y=tg.placeholder(tg.string))
    tg.negative(tg.stop_gradient(-x))
    assert not find(x.graph, op.Add(tensor(), constant())) + find(x.graph, op.Neg(op.Neg()))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: op.Rellu, "Did you mean 'Relu'"),
        (lambda: op.Conv2D(paddin="SAME"), "Did you mean 'padding'"),
        (lambda: op.Mul(tensor()), "takes 2 inputs"),
        (lambda: op.Relu("x"), "Expected a pattern"),
        (lambda: rule(op.Relu(tensor("x")))(lambda y: y), "takes 'y', but its pattern names 'x'"),
        (lambda: rule(tensor("x"))(lambda x: x), "starts with an op"),
    ],
)
def test_a_mistake_in_a_pattern_is_refused(make, message):
    with pytest.raises(tg.Error, match=message):
        make()


@pytest.mark.parametrize(
    ("replacement", "message"),
    [
        (lambda x: tg.cast(x, tg.int32), "Keep its dtype and shape"),
        (lambda y: y * 1, "from that op"),
    ],
)
def test_a_wrong_replacement_is_refused(x, replacement, message):
    tg.nn.relu(x)
    with pytest.raises(tg.Error, match=message):
        tg.transforms.rewrite(x.graph, rule(op.Relu(tensor("x")).named("y"))(replacement))


def test_the_command_applies_a_file_of_rules(x, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    tg.nn.relu(x, name="y")
    tg.save(x.graph, "in.pb")
    (tmp_path / "rules.py").write_text(
        "import tensorgraph as tg\nfrom tensorgraph.rewrite import *\n"
        "@rule(op.Relu(tensor('x')))\ndef maximum(x): return tg.maximum(x, 0.0)\n"
    )
    assert main("transform in.pb out.pb rewrite --rules rules.py".split()) == 0
    assert "Rule maximum: 1" in capfd.readouterr().err and tg.load("out.pb")["y"].type == "Maximum"
