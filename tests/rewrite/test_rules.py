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
        (lambda: rule(lambda x: x), "starts with an op"),
        (lambda: rule(op.Unique()[1]), "return a tuple"),
        (lambda: rule(op.Assert()), "has none"),
        (lambda: op(tensor()), "Name the op types"),
        (lambda: find(tg.Graph(), "Relu"), "Expected a rule, or a pattern"),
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
        (lambda x: (x, x), "returns 2 values"),
        (lambda x: x * tg.Variable(1.0), "makes a variable"),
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


@pytest.mark.parametrize("v1", [True, False])
def test_a_captured_constant_matches_and_a_loop_variable_does_not(v1):
    def make():
        alpha = tf.constant(0.5)

        def body(i, h, shrinking):
            h = tf.cond(i > 0, lambda: tf.maximum(h, h * alpha), lambda: h)
            return i + 1, tf.maximum(h, h * shrinking), shrinking / 2

        return tf.while_loop(lambda i, *_: i < 2, body, [0, placeholder(2), alpha])[1]

    graph = built(make, v1)
    result = tg.transforms.rewrite(graph, leaky_relu, "y")
    assert types(result)["LeakyRelu"] == types(result)["Maximum"] == 1
    assert run(result, x=X).tolist() == run(graph, x=X).tolist()


def test_a_check_before_a_matched_op_still_runs():
    def make():
        x = placeholder(2)
        with tf.control_dependencies([tf.Assert(x[0] > 0, [x])]):
            half = x * 0.5
        return tf.maximum(x, half)

    result = tg.transforms.rewrite(built(make), leaky_relu, "y")
    assert "LeakyRelu" in types(result)
    with pytest.raises(tf.errors.InvalidArgumentError, match="assertion failed"):
        run(result, x=X)


def test_explain_takes_short_names_and_the_keys_of_a_model():
    doubled = tf.function(lambda x: tf.maximum(x, x * 2.0, name="inner"), autograph=False)
    model = tg.Model(built(lambda: doubled(placeholder(2))), {"in": "x"}, {"out": "y"})
    assert "returns None" in explain(model, leaky_relu, "inner")
    assert "returns None" in explain(model, leaky_relu, find(model, leaky_relu)[0].root)
    assert "'y:0' is from Identity" in explain(model, leaky_relu, "out")
    assert repr(0 | op.Neg(tensor("x"))) == "(constant(None, 0) | op('Neg')(tensor('x')))"


def test_a_rule_takes_all_names_and_gives_a_list_of_outputs(x):
    tg.subtract(*tg.split(x, 2), name="y")
    sliced = rule(op.Split(0, tensor("x")))(lambda **all: [all["x"][:1], all["x"][1:]])
    result = tg.transforms.rewrite(x.graph, sliced, "y")
    assert "Split" not in types(result) and run(result, x=X) == -5


def test_a_rule_that_matches_what_it_builds_gets_a_notice(x):
    tg.nn.relu(x)
    with pytest.warns(tg.errors.Notice, match="still firing"):
        tg.transforms.rewrite(x.graph, rule(op.Relu(tensor("x")))(lambda x: tg.nn.relu(x)))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def f(:", "line 2: SyntaxError"),
        ("\0", "SyntaxError"),
        ("import absent", "line 2: ModuleNotFoundError"),
        ("op.Rellu", "line 2: There is no op"),
        ("RULES = [rule(op.Relu())(lambda: z)]", "NameError: name 'z' is not defined\nIn the rule"),
        ("x = 1", "defines no rule"),
    ],
)
def test_a_broken_file_of_rules_is_named(x, code, message, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    tg.nn.relu(x, name="y")
    tg.save(x.graph, "in.pb")
    (tmp_path / "rules.py").write_text(f"from tensorgraph.rewrite import *\n{code}\n")
    assert main("transform in.pb out.pb rewrite --rules rules.py".split()) == 2
    printed = capfd.readouterr().err
    assert "error: rules.py" in printed and message in printed
    assert not (tmp_path / "out.pb").exists()


def test_a_value_in_place_of_a_name_is_refused():
    with pytest.raises(tg.Error, match=r"constant\(value="):
        constant(2.0)
