"""Lists, arrays, optionals and maps: rules beside TensorFlow's inference, kernels and gradients."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensorgraph as tg
from tensorgraph.builder import build, build_all
from tests.ops.harness import Fed, assert_sound, check_program, check_rule, fed, session_for

FLOATS = {"element_dtype": "float32"}
NO_SIZES = np.zeros(0, "int64")


def rows(raw, x):
    return raw.TensorListFromTensor(tensor=x, element_shape=-1)


def stack(raw, handle):
    return raw.TensorListStack(input_handle=handle, element_shape=[4], **FLOATS)


def got_and_set(raw, x):
    item = raw.TensorListGetItem(input_handle=rows(raw, x), index=2, element_shape=-1, **FLOATS)
    return stack(raw, raw.TensorListSetItem(input_handle=rows(raw, x), index=0, item=item * item))


def popped_and_pushed(raw, x):
    rest, last = raw.TensorListPopBack(input_handle=rows(raw, x), element_shape=-1, **FLOATS)
    return stack(raw, raw.TensorListPushBack(input_handle=rest, tensor=last * last))


def resized(raw, x):
    return [stack(raw, raw.TensorListResize(input_handle=rows(raw, x), size=n)) for n in (2, 5)]


def scattered_and_gathered(raw, x):
    handle = raw.TensorListScatterV2(tensor=x, indices=[4, 0, 2], element_shape=-1, num_elements=6)
    gathered = raw.TensorListGather(
        input_handle=handle, indices=[2, 1], element_shape=[4], **FLOATS
    )
    return gathered, stack(raw, handle), raw.TensorListLength(input_handle=handle)


def scattered_into(raw, x):
    scatter = raw.TensorListScatterIntoExistingList
    return stack(raw, scatter(input_handle=rows(raw, x), tensor=x * x, indices=[1, 2, 0]))


def split_and_joined(raw, x):
    handle = raw.TensorListSplit(tensor=x, element_shape=[-1, 4], lengths=[1, 0, 2])
    options = {"element_shape": [-1, 4], "leading_dims": NO_SIZES, **FLOATS}
    return list(raw.TensorListConcatV2(input_handle=handle, **options))


def wrapped(raw, x):
    optional = raw.OptionalFromValue(components=[x, x * x])
    shapes = [[None, 4]] * 2
    return raw.OptionalGetValue(
        optional=optional, output_types=["float32"] * 2, output_shapes=shapes
    )


@pytest.mark.parametrize(
    "program",
    [
        got_and_set,
        popped_and_pushed,
        resized,
        scattered_and_gathered,
        scattered_into,
        split_and_joined,
        wrapped,
    ],
)
def test_values_and_gradients(program):
    check_program(lambda api, x: program(api.raw_ops, x), fed(3, 4))


def test_an_element_that_is_gathered_twice_gets_both_gradients():
    with tg.Graph().as_default() as graph:
        x = tg.ones([3])
        y = build("TensorListGather", rows(tg.raw_ops, x), [2, 0, 2], -1, **FLOATS)
        (gradient,) = tg.gradients(y, x)
    assert session_for(graph).run(gradient.name).tolist() == [1, 0, 2]


def run_and_check(graph, tensors, feeds):
    with session_for(graph) as session:
        for tensor, value in zip(tensors, session.run([t.name for t in tensors], feeds)):
            assert_sound(tensor, value)


STEPS = st.tuples(st.sampled_from(["push", "pop", "set", "resize", "join"]), st.integers(1, 3))


@given(st.lists(STEPS, max_size=5))
def test_what_is_inferred_of_any_list_holds_in_a_run(steps):
    with tg.Graph().as_default() as graph:
        items = {size: tg.placeholder(tg.float32, [f"d{size}", 2]) for size in (1, 2, 3)}
        handle, sizes = build("EmptyTensorList", [-1, 2], -1, **FLOATS), []
        for step, size in steps:
            if step == "push":
                handle, sizes = build("TensorListPushBack", handle, items[size]), [*sizes, size]
            elif step == "set" and sizes:
                handle, sizes[0] = build("TensorListSetItem", handle, 0, items[size]), size
            elif step == "pop" and sizes:
                handle, sizes = build("TensorListPopBack", handle, [1, 2], **FLOATS), sizes[:-1]
            elif step == "resize" and size <= len(sizes):
                handle, sizes = build("TensorListResize", handle, size), sizes[:size]
            elif step == "join":
                handle, sizes = build("TensorListConcatLists", handle, handle, **FLOATS), sizes * 2
        reads = [build("TensorListGetItem", handle, i, -1, **FLOATS) for i in range(len(sizes))]
        reads += build_all("TensorListConcatV2", handle, [-1, 2], NO_SIZES, **FLOATS)
        reads += [build("TensorListLength", handle)]
        reads += [build("TensorListElementShape", handle, shape_type="int32")]
    assert reads[-2].fact.constant == len(sizes)
    run_and_check(graph, reads, {t.name: np.ones((size, 2)) for size, t in items.items()})


def test_an_unset_element_has_the_shape_that_is_asked_for():
    with tg.Graph().as_default() as graph:
        handle = build("TensorListSetItem", build("TensorListReserve", [-1], 2, **FLOATS), 0, [1.0])
        reads = [build("TensorListGetItem", handle, 1, asked, **FLOATS) for asked in ([5], [-1])]
    assert [read.shape for read in reads] == [[None], [1]]
    run_and_check(graph, reads, {})


def test_a_sum_of_lists_has_the_elements_of_one_that_is_unknown():
    with tg.Graph().as_default() as graph:
        blank = build("TensorListReserve", -1, 2, **FLOATS)
        known = build("TensorListSetItem", blank, 0, [1.0])
        other = tg.placeholder_with_default(build("TensorListSetItem", blank, 1, [1.0, 2.0]), [])
        read = build("TensorListGetItem", tg.add_n([known, other]), 1, -1, **FLOATS)
    run_and_check(graph, [read], {})


def test_what_cannot_run_is_refused():
    with tg.Graph().as_default():
        handle = build("TensorListReserve", [2], 3, **FLOATS)
        for mistake in [
            lambda: build("TensorListSetItem", handle, 0, [1.0]),
            lambda: build("TensorListStack", handle, -1, num_elements=4, **FLOATS),
            lambda: build("TensorListFromTensor", 1.0, -1),
            lambda: build("TensorListReserve", -1, -2, **FLOATS),
        ]:
            with pytest.raises(tg.errors.ShapeError):
                mistake()


def test_tensor_arrays():
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, ["d3", "d2", 4])
        handle, empty = build_all(
            "TensorArrayV3", tg.shape(x)[0], dtype="float32", clear_after_read=False
        )
        indices = tg.range(build("TensorArraySizeV3", handle, empty))
        flow = build("TensorArrayScatterV3", handle, indices, x, empty)
        other, _ = build_all("TensorArrayGradV3", handle, flow, source="g")
        reads = [
            build("TensorArrayReadV3", handle, 1, flow, dtype="float32"),
            build("TensorArrayGatherV3", handle, indices, flow, dtype="float32"),
            *build_all("TensorArrayConcatV3", handle, flow, dtype="float32"),
            build("TensorArraySizeV3", other, flow),
        ]
    expected = ["(d2, 4)", "(d3, d2, 4)", "(d2*d3, 4)", "(d3,)", "()"]
    assert [str(read.shape) for read in reads] == expected
    run_and_check(graph, reads, {x.name: np.ones((3, 2, 4))})


def test_tensor_maps():
    with tg.Graph().as_default() as graph:
        table = build("TensorMapInsert", build("EmptyTensorMap"), 7, [1.0, 2.0])
        table = build(
            "TensorMapErase",
            build("TensorMapInsert", table, 8, [3.0, 4.0]),
            7,
            value_dtype="float32",
        )
        reads = [
            build("TensorMapLookup", table, 8, value_dtype="float32"),
            build("TensorMapStackKeys", table, key_dtype="int32"),
            build("TensorMapSize", table),
            build("TensorMapHasKey", table, 7),
        ]
    assert [read.shape for read in reads] == [[2], [None], [], []]
    run_and_check(graph, reads, {})


def test_single_nodes():
    def stack_handle():
        return build("StackV2", -1, elem_type="float32")

    flag = Fed(np.array(True))
    check_rule("Switch", fed(2, 3), flag, run=False)
    check_rule("_SwitchN", fed(2, 3), 1, num_outs=3, run=False)
    check_rule("Merge", [fed(2, 3), fed(2, 4)], run=False)
    check_rule("LoopCond", flag, run=False)
    check_rule(
        "XlaCallModule", [fed(2)], version=9, module="", Sout=[[None, 3]], Tout=["int32"], run=False
    )
    check_rule(
        "XlaCustomCall",
        [fed(2)],
        target_name="f",
        backend_config="",
        dtype="int32",
        shape=[4],
        run=False,
    )
    check_rule("ToBool", fed(2))
    check_rule("FakeParam", dtype="float32", shape=[2, 3], run=False)
    check_rule("StackV2", 4, elem_type="float32")
    check_rule("StackPushV2", stack_handle, fed(2, 3), run=False)
    check_rule("OptionalHasValue", lambda: build("OptionalNone"))
    check_rule("GetSessionHandle", fed(2), run=False)
