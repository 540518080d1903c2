from tests.ops.harness import check_rule


def test_a_restored_slice_has_its_shape():
    slices = ["4 6 0,2:-", "3 -"]
    check_rule("RestoreV2", "x", ["a", "b"], slices, dtypes=["float32"] * 2, run=False)
