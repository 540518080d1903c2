import gc
import threading
import weakref
from collections import Counter, OrderedDict, defaultdict, namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tensorgraph as tg
from tensorgraph import errors
from tests.reference import tf


def counter(session, name="count"):
    variable = tg.Variable(0, name=name)
    session.run(variable.initializer)
    return variable, variable.assign_add(1)


def blocking_dequeue():
    queue = tg.raw_ops.FIFOQueueV2(component_types=[tg.int32])
    return queue, tg.raw_ops.QueueDequeueV2(queue, [tg.int32])[0]


def test_nested_fetches_keep_their_structure(session):
    Pair = namedtuple("Pair", "left right")
    a, b = tg.constant(1, name="a"), tg.constant("text", name="b")
    result = session.run({"z": [a, (b, "a:0")], "y": Pair(a.op, "b"), "x": OrderedDict(k=[])})
    assert result == {"z": [1, (b"text", 1)], "y": (None, None), "x": {"k": []}}
    assert list(result) == ["z", "y", "x"]
    assert (type(result["y"]), type(result["x"])) == (Pair, OrderedDict)
    assert type(result["z"][0]) is np.int32


def test_indexed_slices_are_fetched_and_fed_as_three_arrays(session):
    slices = tg.IndexedSlices(tg.constant([[1.0]]), tg.constant([2]), tg.constant([3, 1]))
    assert session.run(slices).indices == [2]
    fed = session.run(slices.values * 2, {slices: ([[5.0]], [0], [3, 1])})
    assert fed == [[10]]


def test_any_tensor_can_be_fed_and_then_fetched(session):
    x = tg.placeholder(tg.float32, name="x")
    middle = x + 1
    given = np.array([5], "f")
    doubled, echo = session.run([middle * 2, middle], {middle: given})
    assert (doubled, echo) == (10, 5)
    assert not np.shares_memory(echo, given)
    assert session.run(tg.constant(3), {"x": 1, middle: 2}) == 3


def test_variables_are_fetched_and_fed_without_growing_the_graph(graph, session):
    variable, _ = counter(session)
    assert session.run(variable) == 0
    size = len(graph)
    assert session.run([variable], {variable: 7}) == [7]
    assert variable.eval() == 0
    assert len(graph) == size


def test_the_default_session(graph):
    three = tg.constant(3)
    with pytest.raises(errors.FailedPreconditionError, match="no default session"):
        three.eval()
    session = tg.Session()
    with session.as_default():
        assert (three.eval(), three.op.run(), tg.get_default_session()) == (3, None, session)
    assert three.eval(session=session) == 3
    assert tg.get_default_session() is None


@pytest.mark.parametrize(
    ("fetch", "feeds", "error", "words"),
    [
        ("totl:0", {}, errors.UnknownNameError, "Did you mean 'total'"),
        ("total:1", {}, errors.UnknownNameError, "1 outputs"),
        (None, {}, errors.DTypeError, "Cannot fetch None"),
        (np.ones(2), {}, errors.DTypeError, "Cannot fetch"),
        ("total:0", [1], errors.DTypeError, "must be a dict"),
        ("total:0", {3: 1}, errors.DTypeError, "Cannot feed 3"),
        ("total:0", {"x": [[1, 2, 3]]}, errors.ShapeError, r"\(batch, 2\).*\(1, 3\)"),
        ("total:0", {"x": [["a", "b"]]}, errors.DTypeError, "Cannot feed 'x:0'"),
        ("total:0", {"ids": [0.5]}, errors.DTypeError, "Cannot feed 'ids:0'"),
        ("total:0", {"ids": np.array([2**40])}, errors.DTypeError, "does not fit"),
        ("total:0", {"x": [[1, 2]], "x:0": [[1, 2]]}, errors.GraphError, "fed twice"),
        ("total:0", {"x": [[1, 2]], "ids": [1, 2]}, errors.ShapeError, "batch: it is 1 in 'x:0'"),
        ("total:0", {"x": [[1, 2]], "twice": [1]}, errors.ShapeError, "make it 2"),
        ("total:0", {}, errors.InvalidArgumentError, "must feed a value"),
    ],
)
def test_mistakes_are_named(session, fetch, feeds, error, words):
    tg.reduce_sum(tg.placeholder(tg.float32, ["batch", 2], name="x"), name="total")
    tg.placeholder(tg.int32, ["batch"], name="ids")
    tg.placeholder(tg.int32, ["2*batch"], name="twice")
    tg.Variable(1.0, name="v")
    with pytest.raises(error, match=words):
        session.run(fetch, feeds)
    assert session.run("total:0", {"x": [[1, 2]], "ids": [1], "twice": [1, 2]}) == 3


def test_tensors_from_elsewhere_are_refused(graph, session):
    with tg.Graph().as_default():
        stranger = tg.constant(1)
    with pytest.raises(errors.GraphError, match="another graph"):
        session.run(stranger)
    removed = tg.constant(1)
    session.run(removed)
    graph.remove(removed.op)
    with pytest.raises(errors.GraphError, match="no longer"):
        session.run(removed)


def test_statuses_become_typed_errors(session):
    with pytest.raises(errors.FailedPreconditionError, match="never_set"):
        session.run(tg.Variable(1, name="never_set"))
    with pytest.raises(errors.NotFoundError):
        session.run(tg.raw_ops.ReadFile("no such file"))
    queue, item = blocking_dequeue()
    session.run(tg.raw_ops.QueueCloseV2(queue))
    with pytest.raises(errors.OutOfRangeError):
        session.run(item)


def test_growth_keeps_variables_and_random_streams(graph, session):
    _, step = counter(session)
    noise = tg.raw_ops.RandomUniform([4], tg.float32, seed=1, seed2=2)
    first = session.run([step, noise])
    inner = graph.add("Identity", [step], {"T": tg.int32}, name="late/inner")
    assert session.run(inner.output()) == 2
    with tg.colocate_with(step.op):
        named_as_a_scope = tg.identity(step, name="late")
    again = session.run([named_as_a_scope, noise])
    assert again[0] == 3
    assert not np.array_equal(first[1], again[1])


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("fault", ["device", "kernel", "unknown op", "dangling", "bad attr"])
def test_a_node_that_cannot_run_costs_nothing(fault, is_first):
    graph = tg.loads(b'node { name: "dangling" op: "NoOp" input: "^gone" }')
    with tg.Session(graph) as session:
        with tg.device("/job:nowhere"):
            tg.constant(1, name="device")
        tg.raw_ops.Cast(tg.constant("text"), tg.int32, name="kernel")
        graph.add("NoSuchOp", name="unknown_op")
        graph.add("Const", name="bad_attr")
        variable = tg.Variable(0)
        step = variable.assign_add(1)
        if not is_first:
            session.run(variable.initializer)
        for _ in range(2):
            with pytest.raises(tg.Error):
                session.run([fault.replace(" ", "_"), variable.op])
        if is_first:
            session.run(variable.initializer)
        assert session.run(step) == 1


def test_a_refused_node_can_be_mended(graph, session):
    with tg.device("/device:GPU:7"):
        one = tg.constant(1)
    with pytest.raises(errors.InvalidArgumentError, match="GPU:7"):
        session.run(one)
    graph.set_device(one.op, "")
    assert session.run(one) == 1


def test_an_edit_of_what_was_sent_needs_a_reload(graph, session):
    variable, step = counter(session)
    old = tg.raw_ops.VariableV2([2], tg.float32)
    tg.Variable(1, name="never_initialized").op.run()
    session.run([step, tg.raw_ops.Assign(old, [1.0, 2.0])])
    scale = tg.constant(10)
    result = variable * scale
    assert session.run(result) == 10
    graph.set_attr(scale.op, "value", np.int32(20))
    with pytest.raises(errors.GraphError, match=r"was edited.*reload"):
        session.run(result)
    assert session.run(step) == 2
    session.reload()
    assert session.run(result) == 40
    assert_array_equal(session.run(old), [1, 2])
    session.reload()
    assert session.run(step) == 3


def test_a_reload_says_which_values_it_drops(graph, session):
    variable, _ = counter(session)
    graph.rename(variable.op, "renamed")
    with pytest.warns(errors.Notice, match="'count' were not kept"):
        session.reload()


def test_a_failed_reload_keeps_the_session(graph, session):
    variable, step = counter(session)
    graph.set_device(variable.op, "/job:nowhere")
    with pytest.raises(errors.InvalidArgumentError):
        session.reload()
    graph.set_device(variable.op, "")
    assert session.run(step) == 1


def test_functions_are_sent_once_and_an_edit_of_one_is_noticed():
    with tf.Graph().as_default() as reference:
        inner = tf.function(lambda x: tf.add(x, 1.0, name="edited"))
        outer = tf.function(lambda x: inner(x) * 2)
        calls = [outer(tf.constant(value)).name for value in (1.0, 2.0)]
    graph = tg.loads(reference.as_graph_def().SerializeToString())
    with tg.Session(graph) as session:
        assert [session.run(call) for call in calls] == [4, 6]
        (body,) = [f.graph for f in graph.functions.values() if "edited" in f.graph]
        body.update("edited", type="Sub")
        with pytest.raises(errors.GraphError, match=r"function .* was edited"):
            session.run(calls[1])
        session.reload()
        assert session.run(calls[1]) == 2


def test_variables_without_a_shared_name_get_a_notice(session):
    handles = [tg.raw_ops.VarHandleOp(tg.float32, []) for _ in range(2)]
    with pytest.warns(errors.Notice, match="one variable"):
        session.run([handle.op for handle in handles])


def test_an_old_graph_keeps_its_meaning():
    """Up to version 21, a placeholder's scalar shape stood for an unknown one."""
    text = b"""
        node { name: "x" op: "Placeholder"
               attr { key: "dtype" value { type: DT_FLOAT } }
               attr { key: "shape" value { shape {} } } }
        node { name: "n" op: "Size" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
    """
    with tg.Session(tg.loads(text)) as session:
        assert session.run("n:0", {"x": [1, 2, 3]}) == 3


def test_many_threads_run_and_grow_one_session(graph, session):
    variable, _ = counter(session)
    step = variable.assign_add(1, read_value=False)
    x = tg.placeholder(tg.int32)
    sums = [x + offset for offset in range(8)]

    def work(offset):
        return [session.run([sums[offset], step], {x: n})[0] - offset for n in range(100)]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [list(range(100))] * 8
    assert session.run(variable) == 800


def test_a_blocked_run_lets_other_threads_work_and_ends_on_close(session):
    queue, item = blocking_dequeue()
    put, started = tg.raw_ops.QueueEnqueueV2(queue, [7]), threading.Event()

    def wait():
        started.set()
        return session.run(item)

    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(wait)
        started.wait()
        session.run(put)
        assert waiting.result(60) == 7
        waiting = pool.submit(wait)
        with pytest.raises(TimeoutError):
            waiting.result(0.2)
        session.close()
        with pytest.raises((errors.CancelledError, errors.FailedPreconditionError)):
            waiting.result(60)


def test_a_timeout_ends_the_run_and_keeps_the_session(graph, session):
    _, step = counter(session)
    _, item = blocking_dequeue()
    with pytest.raises(errors.DeadlineExceededError):
        session.run(item, timeout=0.02)
    with pytest.raises(errors.DeadlineExceededError):
        session.run(item, options=tf.RunOptions(timeout_in_ms=20))
    assert session.run(step) == 1
    with tg.Session(graph, timeout=0.02) as limited, pytest.raises(errors.DeadlineExceededError):
        limited.run(item)
    with pytest.raises(errors.InvalidArgumentError, match="positive number"):
        session.run(step, timeout=0)


def test_use_after_close_is_an_error(session):
    one = tg.constant(1)
    session.run(one)
    session.close()
    session.close()
    for use in lambda: session.run(one), session.list_devices, session.reload:
        with pytest.raises(errors.FailedPreconditionError, match="closed"):
            use()


def test_many_runs_of_one_kind_agree(session):
    """Quick ones move to the caller's thread."""
    x = tg.placeholder(tg.int32)
    doubled = x * 2
    assert [session.run(doubled, {x: n}) for n in range(300)] == list(range(0, 600, 2))


def test_the_first_argument_is_not_a_target():
    with pytest.raises(errors.DTypeError, match="target="):
        tg.Session("")


def test_closing_frees_the_librarys_session_at_once(session):
    _, step = counter(session)
    session.run(step)
    native = weakref.ref(session._runner.native)
    gc.disable()
    try:
        session.close()
        assert native() is None
    finally:
        gc.enable()


def test_feeding_past_an_op_that_cannot_run(session):
    variable, _ = counter(session)
    unused = tg.placeholder(tg.int32)
    (from_python,) = tg.raw_ops.PyFunc([unused], token="pyfunc_0", Tout=[tg.int32])
    from_python.set_shape([])
    step = variable.assign_add(from_python * 2)
    for total in 6, 12:
        assert session.run([step, from_python], {from_python: 3}) == [total, 3]
    assert session.run(variable) == 12
    with pytest.raises(errors.ShapeError, match="PyFunc:0"):
        session.run(step, {from_python: [3]})
    with pytest.raises(errors.InvalidArgumentError, match="PyFunc"):
        session.run(step, {unused: 1})


def test_a_model_is_restored_and_run_by_its_signatures(graph):
    x, spare = tg.placeholder(tg.float32, [], name="inner"), tg.placeholder(tg.float32)
    scale = tg.Variable(0.0, name="scale")
    model = tg.Model(graph, {"x": x, "spare": spare}, {"y": x * scale}, variables={"scale": 3})
    with tg.Session(model) as session:
        assert session.run_signature("serving_default", {"x": 2}) == {"y": 6}
        session.run(scale.assign(5.0))
        session.reload()
        assert session.run_signature(inputs={"x": 2}) == {"y": 10}
        with pytest.raises(errors.InvalidArgumentError, match=r"these:\n  x: float32 \(\)$"):
            session.run_signature("serving_default", {})
        with pytest.raises(errors.UnknownNameError, match="Its inputs are 'x', 'spare'"):
            session.run_signature("serving_default", {"inner": 2})
    with tg.Session(graph) as session, pytest.raises(errors.GraphError, match="no signatures"):
        session.run_signature("serving_default", {"x": 2})


def test_an_abort_is_refused(session):
    with pytest.raises(errors.GraphError, match="ends the whole process"):
        session.run(tg.group(tg.raw_ops.Abort()))


@pytest.mark.parametrize("use_resource", [True, False])
def test_an_uninitialized_variable_is_named_with_the_way_out(session, use_resource):
    if use_resource:
        variable = tg.Variable(1.0, name="layer/w")
    else:
        variable = tg.raw_ops.VariableV2(shape=[], dtype=tg.float32, name="layer/w")
    with pytest.raises(tg.errors.FailedPreconditionError, match=r"'layer/w' is unin.*initializer"):
        session.run(variable * 2)


def test_flags_may_be_fed_as_numbers_and_text_as_a_bytearray(session):
    mask, text = tg.placeholder(tg.bool), tg.placeholder(tg.string)
    inverse = tg.logical_not(mask)
    assert session.run(inverse, {mask: [0, 1]}).tolist() == [True, False]
    assert session.run(tg.identity(text), {text: bytearray(b"ab")}) == b"ab"
    with pytest.raises(tg.errors.DTypeError):
        session.run(inverse, {mask: [0, 2]})


def test_a_target_needs_its_scheme(graph):
    with pytest.raises(tg.Error, match="such as 'grpc://host:2222'"):
        tg.Session(graph, target="worker")


def test_a_shape_that_is_set_after_a_run_is_checked_in_the_next(session):
    x = tg.placeholder(tg.float32, [None])
    y = -x
    session.run(y, {x: [1, 2, 3]})
    x.set_shape([2])
    with pytest.raises(errors.ShapeError, match="Cannot feed"):
        session.run(y, {x: [1, 2, 3]})
    assert session.run(y, {x: [1, 2]}).tolist() == [-1, -2]


def test_a_function_of_a_refused_run_can_be_mended(graph, session):
    _, step = counter(session)
    result = tg.function(lambda x: tg.negative(x, name="inner"))(tg.constant(3))
    graph.set_device(result.op, "/job:nowhere")
    with pytest.raises(errors.InvalidArgumentError, match="nowhere"):
        session.run(result)
    graph.set_device(result.op, "")
    (function,) = graph.functions.values()
    function.graph.update(function.outputs[0].op, type="Square")
    with pytest.raises(errors.GraphError, match=r"function .* was edited.*reload"):
        session.run(result)
    session.reload()
    assert session.run([result, step]) == [9, 1]


def test_any_kind_of_dict_is_fetched(session):
    one = tg.constant(1)
    for nest in Counter(a=one), defaultdict(list, a=one), OrderedDict(a=one):
        result = session.run(nest)
        assert (type(result), dict(result), nest["a"]) == (type(nest), {"a": 1}, one)


def test_eval_takes_only_a_session(graph):
    with pytest.raises(errors.DTypeError, match="must be a `tg"):
        tg.constant(1).eval(session=graph)


def test_a_control_input_is_fetched_as_its_operation(session):
    variable, _ = counter(session)
    variable.assign_add(1, name="step", read_value=False)
    assert session.run(["^step", "step"]) == [None, None]
    assert session.run(variable) == 1
