import numpy as np

import tensorgraph as tg
from tests.ops.harness import check_rule, text


def test_a_table_gives_one_value_for_each_key():
    def table():
        return tg.raw_ops.MutableHashTableOfTensorsV2("string", "float32", value_shape=[2])

    (found,) = check_rule("LookupTableFindV2", table, text(4, 3), np.zeros(2, "float32"))
    assert found.shape == [4, 3, 2]
