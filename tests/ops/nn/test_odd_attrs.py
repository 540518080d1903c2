"""Attrs of the right kind but with impossible values are shape conflicts, not rule failures."""

import pytest

import tensorgraph as tg

IMAGE = [1, 4, 4, 2]
UNIFORM = {"Tlhs": tg.float32, "Trhs": tg.qint8, "Tout": tg.float32, "padding": "VALID"}
UNIFORM |= {"rhs_quantization_min_val": -128, "rhs_quantization_max_val": 127}
CASES = [
    ("Conv", [IMAGE, [2]], {"T": tg.float32, "strides": [1], "padding": "SAME"}, "strides"),
    ("FractionalAvgPool", [IMAGE], {"T": tg.float32, "pooling_ratio": [float("nan")] * 4}, "ratio"),
    *(
        ("UniformQuantizedConvolutionHybrid", [IMAGE, IMAGE, [], []], UNIFORM | attrs, word)
        for attrs, word in [
            ({"window_strides": [1]}, "strides"),
            ({"batch_group_count": 0}, "batch_group_count"),
            ({"dimension_numbers": b"a"}, "cannot be read"),
            ({"dimension_numbers": b"\x08\x07"}, "each of 4 axes"),
        ]
    ),
]


@pytest.mark.parametrize(("op_type", "shapes", "attrs", "word"), CASES)
def test_check_reports_a_shape_conflict(op_type, shapes, attrs, word):
    with tg.Graph().as_default() as graph:
        op = graph.add(op_type, attrs=attrs)
        graph.update(op, inputs=list(map(tg.placeholder, op.resolved.input_dtypes(), shapes)))
    assert [word in str(found) for found in tg.check(graph) if found.kind == "shape"] == [True]
