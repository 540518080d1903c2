import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensorgraph as tg
from tensorgraph.builder import build
from tests.ops.harness import assert_sound, session_for

UNARY = ["Neg", "Abs", "Sign", "Square"]
BINARY = ["AddV2", "Sub", "Mul", "Maximum", "Minimum"]
DIVISIONS = ["FloorDiv", "FloorMod", "Div", "Mod", "TruncateDiv", "TruncateMod"]
COMPARISONS = ["Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual"]


def evaluate(source):
    with tg.Graph().as_default():
        s = tg.shape(tg.placeholder("float32", ["batch", "seq", 10]))
        names = {"tg": tg, "s": s, "batch": s[0], "seq": s[1], "ten": s[2]}
        return eval(source, {**names, "n": tg.placeholder("int32", [])})


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("tg.reduce_prod(s[:2])", "batch*seq"),
        ("tg.reduce_sum(s)", "batch + seq + 10"),
        ("tg.add_n([seq, seq, ten])", "2*seq + 10"),
        ("tg.cumprod(s, exclusive=True, reverse=True)[0]", "10*seq"),
        ("(seq + 1) // 2", "(seq + 1) // 2"),
        ("-(-seq // 2)", "seq - seq // 2"),
        ("seq * 4 % 2", "0"),
        ("seq ** 2", "seq*seq"),
        ("tg.maximum(seq, 0)", "seq"),
        ("tg.minimum(seq + 1, seq)", "seq"),
        ("tg.maximum(seq, 1)", "None"),
        ("tg.reduce_max([seq, seq * 2])", "2*seq"),
        ("tg.cast(tg.cast(seq, tg.int64) * 3, tg.int32)", "3*seq"),
        ("tg.where(tg.equal(s, -1), [1, 1, 1], s)[1]", "seq"),
        ("tg.where_v2(tg.reduce_all(s >= 0) & (ten > 3), seq, batch)", "seq"),
        ("tg.where_v2(seq > 3, seq, batch)", "None"),
        ("tg.size(tg.range(seq))", "seq"),
        ("tg.size(tg.range(1, seq, 2))", "seq // 2"),
        ("tg.size(tg.range(seq - 1, -1, -1))", "seq"),
        ("tg.size(tg.range(n, n + 5))", "5"),
        ("tg.range(seq, seq + 3)[2]", "seq + 2"),
        ("tg.cast(tg.ceil(tg.cast(ten, tg.float32) * 0.25), tg.int32)", "3"),
        ("tg.cast(ten / 4, tg.int32)", "2"),
        ("tg.cast(tg.sqrt(tg.cast(ten * ten, tg.float32)), tg.int32)", "10"),
        # Each of these may wrap around.
        ("tg.cast(tg.cast(seq, tg.int8), tg.int32)", "None"),
        ("seq * 1000000007 % 10", "None"),
        ("n * 6 % 3", "None"),
        ("tg.cast(n + 1 > n, tg.int32)", "None"),
        ("ten * 2**30 // 2**30", "None"),
        ("tg.cast(tg.cast(ten, tg.float32) * 1e9, tg.int32)", "None"),
        ("ten // 0", "None"),
    ],
)
def test_shape_arithmetic(source, expected):
    assert str(tg.zeros([evaluate(source)]).shape[0]) == expected


def check_against_a_run(graph, feeds):
    tensors = [tensor for op in graph for tensor in op.outputs]
    with session_for(graph) as session:
        for tensor, value in zip(tensors, session.run([t.name for t in tensors], feeds)):
            assert_sound(tensor, value)


@pytest.mark.parametrize("dtype", ["int32", "int64", "int16", "float32", "float64"])
def test_constants_are_computed_as_the_kernels_do(dtype):
    is_float = dtype.startswith("float")
    with tg.Graph().as_default() as graph:
        x = tg.constant(np.array([7.5, -7.5, 0, 2.5]).astype(dtype))
        y = tg.constant(np.array([[2], [-7]], dtype))
        unary = UNARY + ["Round"] + ["Floor", "Ceil", "Rint"] * is_float
        divisions = [op for op in DIVISIONS if dtype != "int16" or "Mod" not in op]
        binary = (
            BINARY + COMPARISONS + [op for op in divisions if not is_float or op != "TruncateDiv"]
        )
        results = [build(op, x) for op in unary if dtype != "int16" or op != "Round"]
        results += [build(op, x, y) for op in binary]
        results += [tg.cast(x, to) for to in ("int8", "int64", "float32", "bool")]
    assert [result for result in results if result.fact.constant is None] == []
    check_against_a_run(graph, {})


NUMBERS = st.integers(-4, 4) | st.sampled_from([2**31 - 1, -(2**31) + 1, 2**30, 1000003])
STEPS = st.tuples(
    st.sampled_from([*UNARY, *BINARY, *DIVISIONS, *COMPARISONS, "Cast", "Prod", "Min", "Cumsum"]),
    st.integers(0, 99),
    st.integers(0, 99),
)


@given(st.lists(NUMBERS, min_size=3, max_size=3), st.lists(STEPS, min_size=8, max_size=16))
def test_random_integer_programs_are_sound(numbers, steps):
    with tg.Graph().as_default() as graph:
        sizes = tg.shape(tg.placeholder("float32", ["d0", "d5", 3], name="x"))
        unknown = tg.placeholder("int32", [3], name="n")
        values = [sizes, sizes[::-1], unknown, tg.constant(numbers), tg.constant([-2, 3, 2])]
        for op_type, first, second in steps:
            x, y = values[first % len(values)], values[second % len(values)]
            if op_type in UNARY:
                result = build(op_type, x)
            elif op_type in BINARY:
                result = build(op_type, x, y)
            elif op_type in DIVISIONS:
                result = build(op_type, x, [-2, 3, 4] if second % 2 else sizes + 1)
            elif op_type in COMPARISONS:
                result = build("SelectV2", build(op_type, x[1], y[1]), x, y)
            elif op_type == "Cast":
                result = tg.cast(tg.cast(x, ["int8", "uint16", "int64"][second % 3]), "int32")
            else:
                result = build(op_type, x, 0) + y
            values.append(result)
    check_against_a_run(graph, {"x:0": np.zeros((0, 5, 3)), "n:0": numbers[::-1]})
