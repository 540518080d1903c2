"""Wrong feeds, fetches, attrs and orders of calls give errors, and never a signal."""

import os
import warnings
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import tensorgraph as tg
from tensorgraph.registry import catalog
from tests.runtime.children import run_python

EXAMPLES = int(os.environ.get("TENSORGRAPH_MISUSE_EXAMPLES", 150))
# None of these touches a file or the network, whatever it is given.
OPS = """AddV2 AddN MatMul Reshape ConcatV2 Split Unpack GatherV2 Cast Fill Sum TopKV2 Transpose
    Tile OneHot Conv2D MaxPool StringJoin StringSplitV2 Softmax Const IdentityN VarHandleOp
    ReadVariableOp AssignVariableOp EmptyTensorList TensorListPushBack TensorListStack Switch
    PartitionedCall Bitcast EnsureShape Squeeze""".split()

names = st.sampled_from(["x", "x:0", "y:0", "y:7", "text:0", "v", "v:0", "init", "bad:0", "", "\0"])
small = st.integers(-3, 5)
dtypes = st.sampled_from([tg.float32, tg.int32, tg.string, tg.resource, tg.variant, tg.qint8, 999])
scalars = st.none() | st.booleans() | small | st.floats(-4, 4) | st.binary(max_size=3) | names
numeric = arrays.arrays(
    st.sampled_from(["f4", "i4", "i8", "?", ">f8"]),
    arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=3),
    elements=st.integers(0, 1),
)
values = numeric | st.recursive(scalars, lambda inner: st.lists(inner, max_size=3), max_leaves=5)
fetches = names | st.lists(names, max_size=3) | values
feeds = st.none() | st.dictionaries(names | small, values, max_size=2) | values
BY_KIND = {
    "int": small,
    "bool": st.booleans(),
    "type": dtypes,
    "string": st.sampled_from(["SAME", "VALID", "NHWC", "NCHW", ""]),
    "list(type)": st.lists(dtypes, max_size=2),
    "list(int)": st.lists(small, max_size=4),
    "shape": st.lists(small, max_size=2),
    "func": names,
}


def attrs_for(data, schema, with_inferred):
    return {
        name: data.draw(BY_KIND.get(spec.kind, values) if data.draw(small) > -3 else values)
        for name, spec in schema.attrs.items()
        if (with_inferred or name not in schema.inferred)
        and (spec.default is None or data.draw(st.booleans()))
    }


def use_session(data, graph, session):
    match data.draw(st.sampled_from(["run"] * 3 + ["add"] * 3 + ["other", "edit", "options"])):
        case "run":
            call = data.draw(
                st.sampled_from([session.run, session.profile, session.find_nonfinite])
            )
            call(data.draw(fetches), data.draw(feeds))
        case "add":  # Unchecked, as a node from a file is.
            schema = catalog.get_schema(data.draw(st.sampled_from(OPS)))
            tensors = st.sampled_from(["x:0", "y:0", "text:0", "v:0", "index:0"])
            inputs = [data.draw(tensors) for _ in schema.inputs]
            op = graph.add(schema.name, inputs, attrs_for(data, schema, with_inferred=True))
            session.run(op.outputs or op, {"x": [[1, 2]], "text": data.draw(values | names)})
        case "edit":
            graph.set_attr(data.draw(names), "dtype", data.draw(dtypes))
        case "options":
            options = tg.RunOptions(inter_op_thread_pool=data.draw(small), timeout_in_ms=-1)
            session.run("init", None, data.draw(st.just(options) | values), data.draw(scalars))
        case "other":
            data.draw(st.sampled_from([session.close, session.reload, session.list_devices]))()


@settings(max_examples=EXAMPLES, phases=[Phase.generate])
@given(st.data())
def misuse_a_session(data):
    with tg.Graph().as_default() as graph:
        variable = tg.Variable([1.0, 2.0], name="v")
        tg.add(tg.placeholder(tg.float32, [None, 2], name="x"), variable, name="y")
        tg.placeholder(tg.string, name="text")
        tg.constant(1, name="index")
        tg.group(variable.initializer, name="init")
        graph.add("NoSuchOp", name="bad")
    session = tg.Session(graph)
    for _ in range(6):
        with suppress(tg.Error):
            use_session(data, graph, session)


@settings(max_examples=EXAMPLES, phases=[Phase.generate])
@given(st.data())
def misuse_execute(data):
    variable = tg.execute("VarHandleOp", dtype=tg.float32, shape=[])
    tensor_list = tg.execute("EmptyTensorList", -1, -1, element_dtype=tg.float32)
    operands = numeric | small | values | st.sampled_from([variable, tensor_list])
    for _ in range(4):
        schema = catalog.get_schema(data.draw(st.sampled_from(OPS)))
        inputs = [
            data.draw(st.lists(operands, max_size=2) if arg.is_list else operands)
            for arg in schema.inputs
        ]
        with suppress(tg.Error):
            tg.execute(schema.name, *inputs, **attrs_for(data, schema, with_inferred=False))


def misuse_kernels_that_assert():
    def refused(call, *arguments, **attrs):
        with pytest.raises(tg.Error):
            call(*arguments, **attrs)

    wider, session = (np.float64(1), np.ones(2)), tg.Session()
    variable, handle = tg.Variable([1.0, 2.0]), tg.execute("VarHandleOp", tg.float32, [2])
    session.run(variable.initializer)
    tg.execute("AssignVariableOp", handle, [1.0, 2.0])
    refused(lambda: session.run(tg.raw_ops.ResourceApplyGradientDescent(variable.handle, *wider)))
    refused(tg.execute, "ResourceApplyGradientDescent", handle, *wider)

    index, array = tg.placeholder(tg.int32), tg.TensorArray(tg.float32, 1).write(0, 1.0)
    refused(session.run, array.read(index), {index: [0, 0]})
    refused(array.read, [0, 0])
    items = tg.execute("TensorListFromTensor", [1.0], -1)
    refused(tg.execute, "TensorListGetItem", items, [0, 0], -1, element_dtype=tg.float32)

    tg.function(tg.raw_ops.Abort)()
    (function,) = session.graph.functions.values()
    refused(tg.execute, "StatefulPartitionedCall", [], Tout=[tg.bool], f=function)


def misuse():
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        misuse_a_session()
        misuse_execute()
        misuse_kernels_that_assert()


def test_misuse_never_ends_in_a_signal():
    child = run_python("""
        import faulthandler, tests.conftest
        from tests.runtime.test_misuse import misuse
        faulthandler.enable()
        misuse()
        print("survived")
    """)
    assert child.stdout == "survived\n"


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("padding", None, "lacks the attr 'padding'"),
        ("padding", "same", "must be one of"),
        ("strides", None, "lacks the attr 'strides'"),
        ("T", None, "lacks the attr 'T'"),
        ("data_format", "HWCN", "must be one of"),
    ],
)
def test_a_node_with_a_bad_attr_is_not_sent(graph, session, name, value, cause):
    images = tg.placeholder(tg.float32, [1, 2, 2, 1])
    y = tg.nn.conv2d(images, np.ones((1, 1, 1, 1), "f"), [1, 1, 1, 1], "SAME", name="y")
    graph.set_attr("y", name, value)
    with pytest.raises(tg.errors.InvalidArgumentError, match=f"Conv2D 'y'.*{cause}"):
        session.run(y, {images: np.ones((1, 2, 2, 1))})
