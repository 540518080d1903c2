import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.harness import check_rule, fed


def resource(*shape):
    return lambda: tg.raw_ops.VarHandleOp(dtype=tg.float32, shape=shape)


def ref(*shape):
    return lambda: tg.raw_ops.VariableV2(dtype=tg.float32, shape=shape)


IDS = fed(2, dtype="int32")
CASES = [
    ("ReadVariableOp", [resource(None, 3)], {"dtype": "float32"}),
    ("VariableShape", [resource(4, 3)], {}),
    ("ResourceGather", [resource(4, 3), fed(2, 5, dtype="int32")], {"dtype": "float32"}),
    ("ResourceGather", [resource(2, 4, 3), IDS], {"dtype": "float32", "batch_dims": 1}),
    ("ResourceGatherNd", [resource(4, 3), fed(5, 1, dtype="int32")], {"dtype": "float32"}),
    ("Assign", [ref(None, 3), fed(4, 3)], {}),
    ("Assign", [ref(2), fed(4, 3)], {"validate_shape": False}),
    ("AssignAdd", [ref(4, 3), fed(4, 3)], {}),
    ("ScatterAdd", [ref(4, 3), IDS, fed(2, 3)], {}),
    ("ApplyGradientDescent", [ref(4, None), 0.1, fed(4, 3)], {}),
    ("SparseApplyAdagrad", [ref(4, None), ref(4, None), 0.1, fed(2, 3), IDS], {}),
]


@pytest.mark.parametrize(("op_type", "inputs", "attrs"), CASES)
def test_as_precise_as_tensorflow(op_type, inputs, attrs):
    check_rule(op_type, *inputs, run=False, **attrs)


def test_an_update_of_another_shape_fails_when_built():
    with tg.Graph().as_default(), pytest.raises(tg.errors.ShapeError):
        tg.raw_ops.ResourceApplyGradientDescent(resource(4, 3)(), 0.1, np.ones((3, 4), "float32"))
