import numpy as np
import pytest

from tests.ops.harness import check_rule, fed, longs

SPLITS = longs([0, 1, 3])

CASES = [
    ("RaggedRange", [longs([0, 1]), longs(4), longs(1)], {}),
    ("RaggedGather", [[SPLITS], fed(3, 2), [1, 1, 0]], {"OUTPUT_RAGGED_RANK": 1}),
    ("RaggedTensorToSparse", [[SPLITS], fed(3, 2)], {}),
    (
        "RaggedTensorToTensor",
        [np.array([-1, 4, -1]), fed(3, 2), 0.0, [SPLITS]],
        {"row_partition_types": ["ROW_SPLITS"]},
    ),
    ("RaggedFillEmptyRows", [longs([0, 0, 2]), fed(3), 4, 0.0], {}),
]


@pytest.mark.parametrize(("op_type", "inputs", "attrs"), CASES, ids=[case[0] for case in CASES])
def test_against_inference_and_kernel(op_type, inputs, attrs):
    check_rule(op_type, *inputs, **attrs)
