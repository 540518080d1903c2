import numpy as np
import pytest

from tests.ops.harness import check_rule, longs, text

SPLITS = longs([0, 1, 3])

CASES = [
    ("StringSplit", [text(3), " "], {}),
    ("StringSplitV2", [text(3), " "], {}),
    ("StringJoin", [[text(2, 3), text(), text(2, 3)]], {}),
    ("ReduceJoin", [text(2, 3, 4), [-1, 0]], {}),
    ("ReduceJoin", [text(2, 3), 0], {"keep_dims": True}),
    ("Substr", [text(2, 3), 0, 1], {}),
    ("StringLength", [text(2, 3)], {}),
    (
        "StringNGrams",
        [text(3), SPLITS],
        {
            "separator": " ",
            "ngram_widths": [2],
            "left_pad": "",
            "right_pad": "",
            "pad_width": 0,
            "preserve_short_sequences": False,
        },
    ),
    ("UnicodeDecodeWithOffsets", [text(3)], {"input_encoding": "UTF-8"}),
    ("UnicodeEncode", [np.array([65, 66, 67], "int32"), SPLITS], {"output_encoding": "UTF-8"}),
]


@pytest.mark.parametrize(("op_type", "inputs", "attrs"), CASES, ids=[case[0] for case in CASES])
def test_against_inference_and_kernel(op_type, inputs, attrs):
    check_rule(op_type, *inputs, **attrs)
