import numpy as np
import pytest

from tests.ops.harness import Fed, check_rule, text

EXAMPLES = Fed(np.array([b"", b"", b""], object))
NO_NAMES = np.array([], object)
DEFAULT = np.zeros(2, "float32")

CASES = [
    ("DecodeCSV", [text(4), [[0.0]]], {}),
    ("DecodeRaw", [text(4)], {"out_type": "uint8"}),
    ("DecodePaddedRaw", [text(3), 8], {"out_type": "int32"}),
    (
        "ParseExample",
        [EXAMPLES, NO_NAMES, ["s"], ["d"], [DEFAULT]],
        {"sparse_types": ["int64"], "dense_shapes": [[2]]},
    ),
    (
        "ParseExampleV2",
        [EXAMPLES, NO_NAMES, ["s"], ["d"], ["r"], [DEFAULT]],
        {
            "num_sparse": 1,
            "sparse_types": ["int64"],
            "ragged_value_types": ["string"],
            "ragged_split_types": ["int64"],
            "dense_shapes": [[2]],
        },
    ),
    (
        "ParseSingleExample",
        ["", [DEFAULT]],
        {
            "num_sparse": 1,
            "sparse_keys": ["s"],
            "dense_keys": ["d"],
            "sparse_types": ["int64"],
            "dense_shapes": [[2]],
        },
    ),
    (
        "ParseSequenceExampleV2",
        [EXAMPLES, NO_NAMES, ["a"], ["b"], ["c"], ["d"], ["e"], ["f"], [True], [DEFAULT]],
        {
            "Ncontext_sparse": 1,
            "context_sparse_types": ["int64"],
            "context_ragged_value_types": ["int64"],
            "context_ragged_split_types": ["int64"],
            "context_dense_shapes": [[2]],
            "Nfeature_list_sparse": 1,
            "Nfeature_list_dense": 1,
            "feature_list_dense_types": ["float32"],
            "feature_list_sparse_types": ["int64"],
            "feature_list_ragged_value_types": ["int64"],
            "feature_list_ragged_split_types": ["int64"],
            "feature_list_dense_shapes": [[4]],
        },
    ),
]


@pytest.mark.parametrize(("op_type", "inputs", "attrs"), CASES, ids=[case[0] for case in CASES])
def test_against_inference_and_kernel(op_type, inputs, attrs):
    check_rule(op_type, *inputs, **attrs)
