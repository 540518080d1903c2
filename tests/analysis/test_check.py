import json

import pytest
from google.protobuf import text_format

import tensorgraph as tg
from tensorgraph.cli import main
from tensorgraph.proto.graph_pb2 import OpList
from tensorgraph.registry.catalog import get_schema
from tests.reference import imported, tf

SOUND = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "shape" value { shape { dim { size: 2 } dim { size: 3 } } } } }
node { name: "y" op: "Neg" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
node { name: "i" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } } }
node { name: "v" op: "VarHandleOp" attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "shape" value { shape {} } } }
versions { producer: 2000 }
"""
T = 'attr { key: "T" value { type: DT_FLOAT } }'


def placeholder(dtype, shape):
    attrs = (
        f'attr {{ key: "dtype" value {{ {dtype} }} }} attr {{ key: "shape" value {{ {shape} }} }}'
    )
    return f'name: "n" op: "Placeholder" {attrs}'


# The kind of fault, a node that has it, and whether `repair` mends it.
FAULTS = [
    ("unknown-op", 'name: "n" op: "Negg"', False),
    ("dangling-input", f'name: "n" op: "Neg" input: "z" {T}', False),
    ("dangling-input", f'name: "n" op: "Neg" input: "x:1" {T}', False),
    (
        "dangling-colocation",
        'name: "n" op: "NoOp" attr { key: "_class" value { list { s: "loc:@z" } } }',
        True,
    ),
    ("bad-name", 'name: "_a b:0" op: "NoOp"', True),
    ("duplicate-name", 'name: "y" op: "NoOp"', False),
    ("cycle", f'name: "n" op: "Neg" input: "n" {T}', False),
    ("missing-attr", 'name: "n" op: "AddN" input: "x" input: "y"', True),
    ("bad-attr", 'name: "n" op: "Neg" input: "x" attr { key: "T" value { i: 1 } }', False),
    ("dtype", 'name: "n" op: "LogicalNot" input: "x"', False),
    ("shape", f'name: "n" op: "MatMul" input: "x" input: "y" {T}', False),
    ("input-count", f'name: "n" op: "Neg" input: "x" input: "y" {T}', False),
    ("input-order", f'name: "n" op: "Neg" input: "^y" input: "x" {T}', True),
    ("ref-input", f'name: "n" op: "AssignSub" input: "x" input: "y" {T}', True),
    ("ref-input", f'name: "n" op: "RefIdentity" input: "x" {T}', True),
    (
        "removed-op",
        f'name: "n" op: "TopK" input: "x" {T} attr {{ key: "k" value {{ i: 1 }} }}',
        False,
    ),
    (
        "stale-shapes",
        f'name: "n" op: "Neg" input: "x" {T} '
        'attr { key: "_output_shapes" value { list { shape {} } } }',
        True,
    ),
    ("shape", f'name: "n" op: "LinSpace" input: "x" input: "x" input: "i" {T}', False),
    ("bad-name", 'name: "a>_b" op: "NoOp"', True),
    ("bad-attr", f'name: "n" op: "Neg" input: "x" {T.replace("FLOAT", "FLOAT_REF")}', True),
    ("bad-attr", placeholder("type: DT_INVALID", "shape {}"), False),
    ("bad-attr", placeholder("type: DT_FLOAT", "shape { dim { size: -2 } }"), False),
    ("bad-attr", placeholder("type: DT_FLOAT", 'placeholder: "S"'), False),
    (
        "dtype",
        'name: "n" op: "ReadVariableOp" input: "v" attr { key: "dtype" value { type: DT_BOOL } }',
        False,
    ),
]


def with_nodes(*nodes):
    text = SOUND + "".join(f"node {{ {node} }}" for node in nodes)
    return text_format.Parse(text, tf.GraphDef()).SerializeToString()


@pytest.mark.parametrize(("kind", "node", "is_mended"), FAULTS)
def test_finds_what_tensorflow_refuses(kind, node, is_mended):
    data = with_nodes(node)
    with pytest.raises((ValueError, tf.errors.OpError)):
        imported(data)
    graph = tg.loads(data)
    assert {finding.kind for finding in tg.check(graph)} == {kind}
    changes = []
    mended = tg.transforms.repair(graph, report=changes.append)
    assert tg.dumps(graph, "pb") == data
    assert bool(changes) == is_mended == (not tg.check(mended))
    if is_mended:
        imported(tg.dumps(mended, "pb"))


def test_lists_all_faults_at_once():
    nodes = [node.replace('"n"', f'"n{index}"') for index, (_, node, _) in enumerate(FAULTS)]
    kinds = {finding.kind for finding in tg.check(tg.loads(with_nodes(*nodes)))}
    assert kinds == {kind for kind, _, _ in FAULTS}


def test_a_graph_with_loops_and_functions_is_sound():
    with tf.Graph().as_default() as reference:
        weights = tf.Variable([1.0, 2.0])
        result = tf.while_loop(lambda i, h: i < 3, lambda i, h: (i + 1, h * weights), [0, weights])
        tf.train.AdamOptimizer().minimize(result[1])
        tf.train.Saver()
    findings = tg.check(tg.loads(reference.as_graph_def(add_shapes=True).SerializeToString()))
    assert not findings
    assert {note.kind for note in findings.notes} == {"touches-files"}


def test_a_fault_in_a_function_names_the_function():
    graph = tg.Graph()
    function = graph.functions.add(graph.functions.create("f"))
    function.graph.add("Custom", name="inner")
    (finding,) = tg.check(graph)
    assert str(finding).startswith("fault [unknown-op] 'inner' in function 'f'")


def nested_calls():
    signature = [tf.TensorSpec(None)]
    inner = tf.function(lambda x: tf.matmul(x, tf.ones([3, 1])), signature, autograph=False)
    outer = tf.function(lambda x: inner(-x), signature, autograph=False)
    with tf.Graph().as_default() as reference:
        call = outer(tf.placeholder(tf.float32, [2, 3], name="x")).op.name
    graph = tg.loads(reference.as_graph_def().SerializeToString())
    assert not tg.check(graph)
    return graph, call


def test_a_conflict_that_only_the_arguments_of_a_call_show():
    graph, call = nested_calls()
    graph.set_attr("x", "shape", tg.TensorShape([2, 4]))
    (finding,) = tg.check(graph)
    assert (finding.kind, finding.node) == ("shape", call)
    assert "'MatMul' in function" in finding.problem


def test_a_call_that_departs_from_its_function():
    graph, call = nested_calls()
    graph.set_attr(call, "Tout", [tg.int32])
    (finding,) = tg.check(graph)
    assert "its Tout is [int32]" in finding.problem


def test_repair_is_only_promised_where_it_helps():
    scatter = 'name: "n" op: "ScatterUpdate" input: "x" input: "i" input: "y"'
    graph = tg.transforms.repair(tg.loads(with_nodes(scatter, 'name: "m" op: "Neg"')))
    assert {"ref-input", "missing-attr"} <= {finding.kind for finding in tg.check(graph)}
    assert not any("repair" in finding.cure for finding in tg.check(graph))


def test_against_an_older_runtime(tmp_path):
    older = OpList(op=[get_schema("Placeholder").op_def, get_schema("MatMul").op_def])
    del older.op[1].attr[-2:]
    (tmp_path / "ops.pb").write_bytes(older.SerializeToString())
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32)
        tg.raw_ops.MatMul(a=x, b=-x, grad_a=False)
    lacking = tg.check(graph, against=tmp_path / "ops.pb")
    assert ["no op 'Neg'" in lacking[0].problem, "strip_default" in lacking[1].cure] == [True] * 2


@pytest.mark.parametrize("analysis", [tg.check, tg.summarize, lambda g: tg.diff(g, g)])
def test_a_path_is_no_graph(analysis):
    with pytest.raises(tg.Error, match="but got str"):
        analysis("model.pb")


def test_a_shape_rule_that_raises_is_reported_unless_the_node_is_malformed(custom_op):
    tg.shape_rule(custom_op)(lambda node: node.inputs[0].no_such_field)
    graph = tg.loads(SOUND.encode())
    graph.add(custom_op, ["x"], name="sound")
    graph.add(custom_op, name="malformed")
    findings = tg.check(graph)
    assert [(finding.node, finding.kind) for finding in findings] == [
        ("sound", "shape-rule"),
        ("malformed", "input-count"),
    ]
    assert "AttributeError" in findings[0].problem


def test_commands(tmp_path, capsys):
    faulty, mended = tmp_path / "faulty.pb", tmp_path / "mended.pb"
    faulty.write_bytes(with_nodes(FAULTS[4][1]))
    assert main(["check", str(faulty), "--json"]) == 1
    assert json.loads(capsys.readouterr().out)[0]["kind"] == "bad-name"
    assert main(["repair", str(faulty), str(mended)]) == 0
    assert "'a_b': renamed from '_a b:0'" in capsys.readouterr().err
    assert main(["check", str(mended)]) == 0
    assert capsys.readouterr().out == "0 faults, 0 notes.\n"


@pytest.mark.parametrize("is_same", [True, False])
def test_two_functions_of_one_name_must_be_the_same(is_same):
    message = tf.GraphDef()
    for name in ("a", "a" if is_same else "b"):
        message.library.function.add(signature={"name": "f"}).node_def.add(name=name, op="NoOp")
    kinds = [finding.kind for finding in tg.check(tg.loads(message.SerializeToString(), "pb"))]
    assert kinds == ([] if is_same else ["duplicate-name"])


def test_a_function_that_always_calls_itself():
    graph, call = nested_calls()
    outer = graph[call].attrs["f"]
    body = graph.functions[outer.name].graph
    body.set_attr(next(op for op in body if op.type == "PartitionedCall"), "f", outer)
    assert [(each.kind, each.function) for each in tg.check(graph)] == [("cycle", outer.name)]
