import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tensorgraph as tg
from tensorgraph import errors
from tests.reference import tf

IMAGE = np.arange(32, dtype="f").reshape(1, 4, 4, 2)


def function_of(python_function):
    """The function in a graph of its own, always under the same name."""
    traced = tf.function(python_function).get_concrete_function(tf.TensorSpec([]))
    definition = type(traced.function_def)()
    definition.CopyFrom(traced.function_def)
    definition.signature.name = "same_name"
    return tg.Graph().functions.add(definition)


@pytest.mark.parametrize(
    ("op_type", "arguments"),
    [
        ("MatMul", {"a": [[1.0, 2.0]], "b": [[3.0, 4.0]], "transpose_b": True}),
        ("LeakyRelu", {"features": [-1.0, 1.0], "alpha": 0.5}),
        ("Cast", {"x": [1.5], "DstT": "int64"}),
        ("MaxPool", {"input": IMAGE, "ksize": [1, 2, 2, 1], "strides": [1] * 4, "padding": "SAME"}),
        ("Bucketize", {"input": [0.5, 2.5], "boundaries": [1.0, 2.0]}),
        ("EnsureShape", {"input": [[1, 2]], "shape": [None, 2]}),
        ("Squeeze", {"input": [[1, 2]]}),
        ("AddN", {"inputs": [[1, 2], [3, 4], [5, 6]]}),
        ("IdentityN", {"input": [1, "a", 2.0]}),
        ("Unpack", {"value": IMAGE, "num": 2, "axis": -1}),
        ("TopKV2", {"input": [1.0, 3.0, 2.0], "k": 2}),
        ("StringJoin", {"inputs": ["a", ["b", "c"]], "separator": "-"}),
        ("AddV2", {"x": np.float64(1), "y": 2}),
    ],
)
def test_ops_agree_with_tensorflow(op_type, arguments):
    actual = tg.execute(op_type, **arguments)
    expected = getattr(tf.raw_ops, op_type)(**arguments)
    assert isinstance(actual, list) == isinstance(expected, list)
    for ours, theirs in zip(tf.nest.flatten(actual), tf.nest.flatten(expected), strict=True):
        assert_array_equal(ours, theirs.numpy(), strict=True)


def test_several_outputs_have_names():
    assert tg.execute("TopKV2", [1, 3, 2], 1).indices == [1]
    assert tg.execute("NoOp") is None


def test_tensor_attrs_and_lists_of_strings_types_and_shapes():
    assert tg.execute("Const", value=np.array([7], "i8"), dtype=tg.int64) == [7]
    queue = tg.execute("FIFOQueueV2", [tg.int32, tg.string], shapes=[[2], []], shared_name="kinds")
    tg.execute("QueueEnqueueV2", queue, [[1, 2], "a"])
    numbers, text = tg.execute("QueueDequeueV2", queue, component_types=[tg.int32, tg.string])
    assert (numbers.tolist(), text) == ([1, 2], b"a")
    proto = tg.execute(
        "EncodeProto",
        [[1]],
        [np.array([[5]], "i8")],
        field_names=["seconds"],
        message_type="google.protobuf.Duration",
    )
    assert proto == [b"\x08\x05"]
    assert tg.execute("Neg", 1, _tensors=[np.ones(2)], _flags=[True]) == -1


def test_functions_are_told_apart_by_content():
    doubles, squares = function_of(lambda x: x * 2), function_of(lambda x: x * x)
    for function, expected in (doubles, 6), (squares, 9), (doubles, 6):
        assert tg.execute("PartitionedCall", [3.0], Tout=[tg.float32], f=function) == [expected]
    assert tg.execute("Case", 1, [3.0], Tout=[tg.float32], branches=[doubles, squares]) == [9]


def test_handles_are_passed_back_in():
    first, second = (tg.execute("VarHandleOp", dtype=tg.float32, shape=[2]) for _ in range(2))
    value = np.ones(2, "f")
    for handle in first, second:
        tg.execute("AssignVariableOp", handle, value)
    value[:] = 9
    tg.execute("AssignAddVariableOp", first, [1.0, 2.0])
    tg.execute("ReadVariableOp", first, dtype=tg.float32)[:] = 9
    assert_allclose(tg.execute("ReadVariableOp", first, dtype=tg.float32), [2, 3])
    assert_allclose(tg.execute("ReadVariableOp", second, dtype=tg.float32), [1, 1])
    items = tg.execute("TensorListFromTensor", [1, 2], -1)
    assert tg.execute("TensorListLength", tg.execute("TensorListPushBack", items, 3)) == 3
    with pytest.raises(errors.DTypeError):
        pickle.dumps(first)


def test_the_default_graph_is_left_alone_but_its_device_scope_applies(graph):
    with tg.name_scope("scope"), tg.control_dependencies([tg.no_op()]), tg.device("/cpu:0"):
        assert tg.execute("Neg", 1) == -1
    assert len(graph) == 1
    with tg.device("/job:nowhere"), pytest.raises(errors.OpError, match="nowhere"):
        tg.execute("Neg", 1)


def test_threads():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: tg.execute("Square", n), range(40))) == [
            n * n for n in range(40)
        ]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: tg.execute("Matmul", 1, 2), errors.UnknownNameError, "MatMul"),
        (lambda: tg.execute("MatMul", [[1.0]]), errors.GraphError, "needs the input 'b'"),
        (lambda: tg.execute("AddV2", [1, 2], [1, 2, 3]), errors.ShapeError, "broadcast"),
        (lambda: tg.execute("Neg", 1, colour=2), errors.GraphError, "no attr 'colour'"),
        (lambda: tg.execute("Div", 1, 0), errors.InvalidArgumentError, "division by zero"),
        (lambda: tg.execute("Switch", 1, True), errors.GraphError, "only in a graph"),
        (lambda: tg.execute("Neg", tg.constant(1)), errors.DTypeError, "part of a graph"),
    ],
)
def test_mistakes(graph, call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_resources_are_shared_only_by_name():
    for name, expected in ("", 0), ("common", 1):
        first, second = (tg.execute("FIFOQueueV2", [tg.int32], shared_name=name) for _ in range(2))
        tg.execute("QueueEnqueueV2", first, [1])
        assert tg.execute("QueueSizeV2", second) == expected
    first, second = (tg.execute("MutableHashTableV2", tg.int32, tg.int32) for _ in range(2))
    tg.execute("LookupTableInsertV2", first, [1], [2])
    assert [tg.execute("LookupTableSizeV2", table) for table in (first, second)] == [1, 0]
