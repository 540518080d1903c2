"""`check` against what TensorFlow does when it runs a graph."""

from contextlib import nullcontext

import pytest

import tensorgraph as tg
from tensorgraph.analysis.check.kernels import kernel_faults
from tensorgraph.proto.config_pb2 import KernelList
from tests.analysis.mutations import failure, faults, mutated, originals, runtime
from tests.reference import tf

V1_LOOPS, V2_BRANCHES, V2_LOOPS = 4, 3, 5


def test_the_graphs_run_and_have_no_fault_before_they_are_mutated():
    assert [(failure(each), faults(each)) for each in originals()] == [(None, [])] * 6


def test_a_mutated_graph_that_fails_has_a_fault():
    found = [(change, failure(m), bool(faults(m))) for m, change in map(mutated, range(80))]
    assert [(change, why) for change, why, is_faulted in found if why and not is_faulted] == []
    running = [(change, is_faulted) for change, why, is_faulted in found if not why]
    assert 10 < len(running) < 40
    # TensorFlow overlooks a surplus result of some branches.
    assert all(change.startswith("signature") for change, is_faulted in running if is_faulted)


@pytest.mark.parametrize(
    ("original", "node", "attr", "value", "problem"),
    [
        (V1_LOOPS, "while/Enter_1", "frame_name", "other", "is inside the loop 'other'"),
        (V1_LOOPS, "while/Enter", "frame_name", "", "frame_name is empty"),
        (V1_LOOPS, "while/Enter", "is_constant", True, "in every iteration"),
        (V1_LOOPS, "while/while/mul/Enter_1", "is_constant", False, "only in the first"),
        (V1_LOOPS, "while/add/y", "value", tf.make_tensor_proto([1]), "must be a scalar"),
        (V2_BRANCHES, "Sum", "keep_dims", True, "must be a scalar"),
        (V2_BRANCHES, "cond", "Tout", [tg.float32, tg.int32], "its Tout is"),
        (V2_LOOPS, "while", "T", [tg.int32], "its T is"),
    ],
)
def test_broken_control_flow(original, node, attr, value, problem):
    graph = tg.loads(originals()[original].SerializeToString())
    graph.set_attr(node, attr, value)
    assert problem in " ".join(finding.problem for finding in tg.check(graph).faults)


def test_an_if_that_is_not_lowered_takes_any_predicate():
    graph = tg.loads(originals()[V2_BRANCHES].SerializeToString())
    graph.set_attr("Sum", "keep_dims", True)
    graph.set_attr("cond", "_lower_using_switch_merge", False)
    assert (failure(graph.as_graph_def()), tg.check(graph)) == (None, ())


@pytest.mark.parametrize(
    ("rest", "has_batch", "is_fault"),
    [([16], 1, 1), ([50], 1, 1), ([-1, 2], 1, 1), ([25], 1, 0), ([-1, 5], 1, 0), ([16], 0, 0)],
)
def test_a_reshape_that_fails_for_every_batch(rest, has_batch, is_fault):
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [None, 5, 5])
        tg.reshape(x, [tg.shape(x)[0] if has_batch else -1, *rest], name="y")
    assert [finding.node for finding in tg.check(graph)] == ["y"] * is_fault


@pytest.mark.parametrize(("is_square", "notes"), [(True, 0), (False, 1)])
def test_a_conflict_in_a_branch_is_no_fault_unless_it_is_taken(is_square, notes):
    was_v2 = tf.control_flow_v2_enabled()
    tf.enable_control_flow_v2()
    with tf.Graph().as_default() as reference:
        x = tf.placeholder(tf.float32, [None, None], "x")
        predicate = tf.equal(tf.shape(x)[0], 3) if is_square else x[0, 0] > 0
        tf.cond(predicate, lambda: x @ x, lambda: x)
    (tf.enable_control_flow_v2 if was_v2 else tf.disable_control_flow_v2)()
    graph = tg.loads(reference.as_graph_def().SerializeToString())
    graph.set_attr("x", "shape", tg.TensorShape([2, 3]))
    assert [finding.is_note for finding in tg.check(graph)] == [True] * notes
    graph.set_attr("x", "shape", tg.TensorShape([3, 2]))
    assert bool(tg.check(graph)) == is_square


def test_kernels_are_looked_up_by_dtype():
    with tf.Graph().as_default() as reference:
        x = tf.placeholder(tf.float32, [None, 4, 4], "x")
        tf.identity(tf.linalg.det(tf.cast(x, tf.float16), name="det"), "y")
        compiled = tf.function(lambda x: tf.linalg.det(x), jit_compile=True, autograph=False)
        compiled(tf.cast(x, tf.float16))
    assert "No OpKernel" in failure(reference.as_graph_def())
    graph = tg.loads(reference.as_graph_def().SerializeToString())
    (finding,) = tg.check(graph, against=tg.library_info().path)
    assert (finding.kind, finding.node) == ("no-kernel", "det")
    assert "MatrixDeterminant with T=float16" in finding.problem
    gpu = KernelList()
    gpu.CopyFrom(runtime()[1])
    for op_type in "MatMul", "MatrixDeterminant":
        gpu.kernel.add(op=op_type, device_type="GPU")
    (finding,) = kernel_faults(graph, runtime()[0], gpu)
    assert (finding.kind, finding.is_note) == ("needs-gpu", True)


POOL = {"padding": "VALID", "ksize": [1] * 4, "strides": [1] * 4}


@pytest.mark.parametrize(
    ("op_type", "inputs", "attrs", "problem"),
    [
        ("MaxPool", [], POOL | {"ksize": [2, 2, 2, 1]}, "1 for the batch"),
        ("AvgPool", [], POOL | {"strides": [2, 1, 1, 1]}, "1 for the batch"),
        ("MaxPool", [], POOL | {"ksize": [1, 1, 1, 2]}, "be its stride"),
        ("MaxPool", [], POOL | {"ksize": [1, 1, 1, 3], "strides": [1, 1, 1, 3]}, "not divide"),
        ("MaxPool", [], POOL | {"ksize": [1, 1, 1, 2], "strides": [1, 1, 1, 2]}, ""),
        ("ResizeBilinear", [[2, 2]], {"align_corners": True, "half_pixel_centers": True}, "both"),
        ("ResizeArea", [[0, 2]], {}, "has a 0"),
        ("GatherV2", [[0, 4], -1], {}, "index 4 is not in [0, 4)"),
        ("Gather", [-1], {}, "index -1"),
        ("GatherV2", [[0, 3], 1], {}, ""),
    ],
)
def test_what_only_a_kernel_refuses(op_type, inputs, attrs, problem):
    with tg.Graph().as_default() as graph:
        y = tg.builder.build(op_type, tg.ones([4] * 4), *inputs, **attrs)
    found = " ".join(finding.problem for finding in tg.check(graph).faults)
    assert problem in found and bool(found) == bool(problem)
    with pytest.raises(tg.Error) if problem else nullcontext(), tg.Session(graph) as session:
        session.run(y)
