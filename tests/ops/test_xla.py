import pytest

import tensorgraph as tg
from tests.ops.harness import check_rule, fed

CASES = [
    ("XlaPad", [fed(2, 3), 0.0, [1, 0], [2, -1], [0, 2]], {}, (5, 6)),
    ("XlaDynamicSlice", [fed(4, 5), [0, 0], [2, 3]], {}, (2, 3)),
    ("XlaKeyValueSort", [fed(4), fed(4)], {}, (4,)),
    (
        "XlaCallModule",
        [[fed(2)]],
        {"version": 9, "module": "", "Sout": [[2, 7]], "Tout": [tg.float32]},
        (2, 7),
    ),
]


@pytest.mark.parametrize(("op_type", "inputs", "attrs", "shape"), CASES, ids=[c[0] for c in CASES])
def test_rule(op_type, inputs, attrs, shape):
    assert check_rule(op_type, *inputs, run=False, **attrs)[0].fact.shape == shape
