import numpy as np
import pytest

from tests.ops.harness import check_program, check_rule, fed, longs

INDICES, VALUES, DENSE = longs([[0, 1], [1, 0], [3, 4]]), fed(3), np.array([4, 5])
SPARSE = [INDICES, VALUES, DENSE]
SETS = [INDICES, longs([1, 2, 3]), DENSE]

CASES = [
    ("SparseToDense", [INDICES, DENSE, VALUES, 0.0], {}),
    ("SparseAdd", [*SPARSE, *SPARSE, 0.0], {}),
    ("SparseReorder", SPARSE, {}),
    ("SparseSoftmax", SPARSE, {}),
    ("SparseSlice", [*SPARSE, [0, 0], [2, 2]], {}),
    ("SparseReshape", [INDICES, DENSE, [2, -1, 2]], {}),
    ("SparseFillEmptyRows", [*SPARSE, 0.0], {}),
    ("SparseConcat", [[INDICES, INDICES], [VALUES, VALUES], [DENSE, DENSE]], {"concat_dim": 0}),
    ("SparseSplit", [0, *SPARSE], {"num_split": 2}),
    ("SparseReduceSum", [*SPARSE, [-1]], {}),
    ("SparseReduceSumSparse", [*SPARSE, [0]], {}),
    ("SparseTensorDenseAdd", [*SPARSE, fed(4, 5)], {}),
    ("SparseTensorDenseMatMul", [*SPARSE, fed(5, 2)], {}),
    ("SparseTensorDenseMatMul", [*SPARSE, fed(2, 4)], {"adjoint_a": True, "adjoint_b": True}),
    ("SerializeManySparse", SPARSE, {}),
    ("DenseToDenseSetOperation", [longs([[1, 2]]), longs([[2]])], {"set_operation": "union"}),
    ("DenseToSparseSetOperation", [longs([[1]] * 4), *SETS], {"set_operation": "union"}),
    ("SparseToSparseSetOperation", [*SETS, *SETS], {"set_operation": "a-b"}),
    ("SetSize", SETS, {}),
]


@pytest.mark.parametrize(("op_type", "inputs", "attrs"), CASES, ids=[case[0] for case in CASES])
def test_against_inference_and_kernel(op_type, inputs, attrs):
    check_rule(op_type, *inputs, **attrs)


def test_sparse_to_dense_gradient():
    indices = [[0, 1], [2, 0]]
    check_program(
        lambda api, v, d: api.raw_ops.SparseToDense(
            sparse_indices=indices, output_shape=[3, 2], sparse_values=v, default_value=d
        ),
        fed(2),
        fed(),
    )
