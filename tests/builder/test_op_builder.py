import inspect
import threading

import numpy as np
import pytest

import tensorgraph as tg
from tensorgraph.ops.raw_functions import ALIASES, parameters
from tensorgraph.registry import catalog
from tests.reference import tf


@pytest.fixture
def x():
    with tg.Graph().as_default():
        yield tg.placeholder(tg.float32, ["batch", 3], name="x")


def scoped_program(api):
    with api.Graph().as_default() as graph:
        a = api.placeholder(api.float32, name="a")
        with api.name_scope("layer") as scope, api.device("/job:worker/gpu:1"):
            api.identity(a)
            with api.name_scope("layer"), api.device("/task:2/cpu:0"):
                b = api.identity(a, name="A")
            with api.name_scope(None), api.device(None), api.control_dependencies([b]):
                api.no_op(name="A")
                with api.control_dependencies(None):
                    api.no_op()
        with api.name_scope("layer"), api.colocate_with(b):
            api.identity(a)
        with api.name_scope(scope):
            api.identity(a)
    return [(n.name, n.input, n.device, "_class" in n.attr) for n in graph.as_graph_def().node]


def test_scopes_name_place_and_order_as_tensorflows():
    assert scoped_program(tg) == scoped_program(tf)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda x: x @ np.ones((4, 2)), r"MatMul(?s:.*)\(batch, 3\)(?s:.*)\(4, 2\)"),
        (lambda x: x + [1, 2], "do not broadcast"),  # noqa: RUF005
        (lambda x: x + "a", "Expected float32"),
        (lambda x: tg.raw_ops.AddV2(x=x, y=x > 0), "float32 and bool.*tg.cast"),
        (lambda x: tg.raw_ops.MatMull, "Did you mean 'MatMul'"),
        (lambda x: tg.raw_ops.Relu(feature=x), "Did you mean 'features'"),
        (lambda x: tg.raw_ops.Cast(x=[1]), "needs the attr 'DstT'"),
        (lambda x: tg.raw_ops.LeakyRelu(features=x, alhpa=1), "Did you mean 'alpha'"),
        (lambda x: tg.raw_ops.LeakyRelu(features=x, alpha="a"), "Expected float"),
        (lambda x: tg.raw_ops.MirrorPad(x, [[0, 0]] * 2, "WRAP"), "one of 'REFLECT', 'SYMMETRIC'"),
        (lambda x: tg.raw_ops.AddN(inputs=x), "must be a list"),
        (lambda x: tg.raw_ops.Reshape(x, x.shape), r"tg.shape\(x\)"),
        (lambda x: tg.identity(x, name="a b"), "not a valid name"),
        (lambda x: tg.raw_ops.ReadFile(["a"]), "must be a scalar"),
        (lambda x: bool(x), "tg.cond"),
        (lambda x: np.asarray(x), "Session.run"),
        (lambda x: list(x), "map_fn"),
        (lambda x: tg.device("gpu0").__enter__(), "not a device"),
    ],
)
def test_a_mistake_says_what_to_do_and_leaves_nothing(x, mistake, message):
    with pytest.raises(tg.Error, match=message):
        mistake(x)
    assert {op.type for op in x.graph} <= {"Placeholder", "Greater", "Const"}
    assert all(op.users() for op in x.graph if op.type == "Const")


def test_an_op_takes_its_graph_from_its_inputs(x):
    with tg.Graph().as_default() as other:
        assert (x * 2).graph is x.graph
        stranger = tg.constant(1.0)
        with pytest.raises(tg.Error, match="another graph"):
            x + stranger
    assert len(other) == 1


def test_each_thread_has_its_own_default_graph(x):
    seen = []
    thread = threading.Thread(target=lambda: seen.append(tg.get_default_graph()))
    thread.start()
    thread.join()
    assert seen[0] is not tg.get_default_graph() is x.graph


def test_python_values_take_the_dtype_beside_them(x):
    assert (np.ones(3) * x).op.inputs[0].dtype is tg.float32
    assert tg.convert_to_tensor([[x[0, 0], 1], [2, 3]]).shape == [2, 2]
    assert tg.raw_ops.Sqrt(x=4).dtype is tg.float32


def test_a_constant_does_not_follow_its_array(x):
    array = np.zeros(3)
    constant = tg.constant(array)
    array += 1
    assert not constant.op.get_attr("value").any()


def test_raw_ops_group_their_outputs(x):
    assert tg.raw_ops.TopKV2(input=x, k=2).indices.dtype is tg.int32
    assert len(tg.raw_ops.Unpack(value=x, num=3, axis=1)) == 3
    assert isinstance(tg.raw_ops.NoOp(), tg.Operation)


def test_every_op_is_known_with_tensorflows_argument_names():
    assert len(catalog.op_types()) >= 1800
    assert catalog.get_schema("_Arg").outputs[0].type_attr == "T"
    for name in catalog.op_types():
        assert getattr(tg.raw_ops, name).__name__ == name
        if hasattr(tf.raw_ops, name) and not name.startswith("_"):
            theirs = inspect.signature(getattr(tf.raw_ops, name)).parameters.keys() - {"name"}
            ours = {*parameters(catalog.get_schema(name)), *ALIASES.get(name, ())}
            assert theirs <= ours, name
